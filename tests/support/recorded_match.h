/* Plays and records a local match between bots, and keeps the checksum that each tick had as it was played. */
#ifndef RECORDED_MATCH_H
#define RECORDED_MATCH_H

#include "memfile.h"

#include <treering/treering.h>

typedef struct recorded_match_desc {
    const tr_game *game; /* default tally */
    uint64_t ticks, seed;
    tr_tick first_tick;
    uint32_t history;
    tr_record_desc record; /* by default, records to `memfile` */
} recorded_match_desc;

typedef struct recorded_match {
    const tr_game *game;
    memfile memfile;
    uint64_t *checksums; /* from the first tick */
} recorded_match;

recorded_match recorded_match_create(const recorded_match_desc *desc);
void recorded_match_free(recorded_match *t);
tr_replay *recorded_match_open(recorded_match *t);

/* Starts the game with two seats. */
tr_world *must_start(const tr_game *game, uint32_t history, const tr_allocator *allocator);
/* Runs one step with the bots' inputs and commands. */
tr_status step_bots(tr_world *world, const tr_game *game, uint64_t seed);
void play_bots(tr_world *world, const tr_game *game, uint64_t seed, uint64_t ticks);

tr_replay *must_open(const tr_replay_desc *desc);
void require_unopened(const tr_replay_desc *desc, tr_status status, const char *words);
/* Seeks, and returns the world's checksum. */
uint64_t seek_to(tr_replay *replay, tr_tick tick);
/* Verifies up to the last tick, and returns the world's checksum. */
uint64_t verify_all(tr_replay *replay);

#endif
