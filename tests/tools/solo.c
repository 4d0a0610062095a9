/* A game for one player, in which nothing happens. */
#include <treering/treering.h>

typedef struct Keys {
    uint8_t push;
} Keys;

static void define(tr_world *world, void *context) {
    (void)world, (void)context;
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)world, (void)seat, (void)seed, (void)turn, (void)context;
}

const tr_game *tr_game_entry(void) {
    static const tr_game game = {.name = "solo",
                                 .max_seats = 1,
                                 .input = {TR_STRUCT(Keys), .fields = {TR_FIELD(Keys, push)}},
                                 .define = define,
                                 .bot = bot};
    return &game;
}
