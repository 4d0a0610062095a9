/* Hashes of what a game's `define` has declared, for the handshake. docs/protocol.md gives the formulas. */
#ifndef TR_GAME_HASH_H
#define TR_GAME_HASH_H

#include "sim/src/base/hash.h"
#include "sim/src/base/memory.h"

#include <treering/world.h>

typedef struct tr_game_hash {
    uint64_t fields, systems, declarations, hooks, rules;
} tr_game_hash;

static inline uint64_t tr_hash_chain(uint64_t hash, uint64_t a, uint64_t b) {
    uint64_t words[] = {hash, a, b};
    return tr_hash_words(words, TR_COUNT_OF(words));
}

/* `served` is for a match with a server, whose clients may lack what only the server runs. */
tr_game_hash tr_hash_game(const tr_world *world, bool served);

#endif
