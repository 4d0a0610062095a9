/* A game that uses every feature of the engine, and is NEVER CHANGED. Its checksums and the files in golden/ show
 * that every target, and every later version, gives the same bits. A new feature needs another game. */
#ifndef FROZEN_H
#define FROZEN_H

#include <treering/treering.h>

/* The clock passes 2^32 on the way, and ids have their top bit set. */
#define FROZEN_FIRST_TICK UINT64_C(0xFFFFFFD0)
enum { FROZEN_SEATS = 2, FROZEN_LOCATION = 0xABC };

typedef struct Input {
    int8_t turn;
    uint32_t dice;
    bool fire;
    int16_t push;
} Input;

typedef struct Trade {
    uint8_t slot;
    uint64_t price;
} Trade;

typedef struct Note {
    int16_t amount;
    tr_id from;
} Note;

typedef struct Spark {
    uint16_t heat;
    tr_vec2 at;
} Spark;

static const tr_type HERO = {1}, BODY = {2}, BAG = {3}, ITEM = {4}, SHOT = {5}, LEDGER = {6}, HIT = {7}, PULSE = {8},
                     FUSE = {9}, NOTE = {10}, SPARK = {11}, POND = {12}, SAMPLER = {13}, SUMS = {14}, SPRITE = {15},
                     TRAIL = {16}, TRADE = {1000};

extern const tr_game frozen_game;
extern const tr_match_desc frozen_match;

/* What a seat does in a tick depends on nothing else. True if it also sends `trade`. */
bool frozen_script(tr_seat seat, tr_tick tick, Input *input, Trade *trade);

/* samples.c: the part that no input reaches */
void frozen_define_samples(tr_world *world);
void frozen_start_samples(tr_world *world, uint64_t seed);

/* migration.c: version 2, which has no logic and only loads */
extern const tr_game patched_frozen_game;

/* sizes.c: another game, for the corners of the formats that the first does not reach */
extern const tr_game sizes_game;
/* Makes its state longer than one chunk. */
void sizes_grow(tr_world *world);

/* swarm.c: another game, for entity systems and spatial indexes. It takes the same input. */
extern const tr_game swarm_game;

/* range.c: another game, for lag compensation on a server that is short of bytes */
extern const tr_game range_game;

/* Folds a word into a digest, so that the last state depends on everything that happened. */
static inline void frozen_fold(uint64_t *digest, uint64_t word) {
    *digest = ((*digest << 7 | *digest >> 57) ^ word) * UINT64_C(0x100000001B3) + 1;
}

#endif
