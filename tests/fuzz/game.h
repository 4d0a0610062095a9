/* A small game with every feature. No value of any field, and no shape of the tree, makes its code undefined.
 *
 *     Scene
 *     |- Ledger, Cloud..., Pond (foreign), Trail (the past of heroes' bodies), Note... (messages)
 *     |- Hero[seat]: Body, Pulse (a timer), Bag: Item[key]...
 *     `- Shot: Body, Fuse (a timer) */
#ifndef FUZZ_GAME_H
#define FUZZ_GAME_H

#include <treering/treering.h>

enum { GAME_TICK_RATE = 20, GAME_LOCATION = 5, GAME_FIRST_TICK = 1000 };

static const tr_type HERO = {1}, BODY = {2}, BAG = {3}, ITEM = {4}, SHOT = {5}, LEDGER = {6}, CLOUD = {7}, PULSE = {8},
                     FUSE = {9}, NOTE = {10}, SPARK = {11}, POND = {12}, TRAIL = {13}, TRADE = {14}, SPRITE = {15};

typedef struct Input {
    int8_t push;
    bool fire;
} Input;

typedef struct Trade {
    uint8_t slot;
    char word[3];
} Trade;

/* The game's context, which may be NULL. */
typedef struct referee {
    /* Optional. Hears of each command and leave. `playing` is whether the seat has a hero. */
    void (*on_deed)(void *user, tr_seat seat, bool playing);
    void *user;
    bool cheats; /* the ledger goes wrong after a few ticks, which is a desync */
} referee;

tr_game game_with(referee *judge);
tr_match_desc match_of(const tr_game *game, uint32_t seats);

/* What a seat does in a tick. True if it also sends `trade`. */
bool game_turn(tr_seat seat, tr_tick tick, Input *input, Trade *trade);
/* One step of local play, with every seat's turn. */
tr_status game_step(tr_world *world);

/* Listens as a front end would: it reads every change and effect, and hangs sprites on what appears. */
void game_watch(tr_world *world);

#endif
