/* A take is a local match between bots, recorded, with the checksum that each tick had as it was played. */
#ifndef TAKE_H
#define TAKE_H

#include "tape.h"

#include <treering/treering.h>

typedef struct take_desc {
    const tr_game *game; /* default tally */
    uint64_t ticks, seed;
    tr_tick first_tick;
    uint32_t history;
    tr_record_desc record; /* by default to the take's tape */
} take_desc;

typedef struct take {
    const tr_game *game;
    tape tape;
    uint64_t *checksums; /* from the first tick */
} take;

take take_record(const take_desc *desc);
void take_free(take *t);
tr_replay *take_open(take *t);

/* A world with two seats. */
tr_world *must_start(const tr_game *game, uint32_t history, const tr_allocator *allocator);
/* One step, with the bots' inputs and commands. */
tr_status step_bots(tr_world *world, const tr_game *game, uint64_t seed);
void play_bots(tr_world *world, const tr_game *game, uint64_t seed, uint64_t ticks);

tr_replay *must_open(const tr_replay_desc *desc);
void require_unopened(const tr_replay_desc *desc, tr_status status, const char *words);
/* Seeks, and returns the world's checksum. */
uint64_t seek_to(tr_replay *replay, tr_tick tick);
/* Verifies up to the last tick, and returns the world's checksum. */
uint64_t verify_all(tr_replay *replay);

#endif
