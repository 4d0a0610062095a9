/* A user's game. It is both C17 and C++17, so it has no designated initializers. */
#include <treering/treering.h>

typedef struct Input {
    uint8_t grab;
} Input;

typedef struct Purse {
    uint32_t coins;
} Purse;

static const tr_type PURSE = {1};

static void collect(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    ((Purse *)value)->coins += ((const Input *)tr_input(world, 1))->grab;
}

static void define(tr_world *world, void *context) {
    const tr_type_desc purse = {TR_STRUCT(Purse), {TR_FIELD(Purse, coins)}, PURSE};
    tr_system_desc collecting = {0};
    (void)context;
    collecting.name = "collect";
    collecting.type = PURSE;
    collecting.update = collect;
    collecting.reads_input = true;
    tr_register(world, &purse);
    tr_add_system(world, &collecting);
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_add_component(world, tr_scene(world), PURSE, NULL);
}

const tr_game *tr_game_entry(void) {
    static const tr_game game = {"coins", 1, 60, {TR_STRUCT(Input), {TR_FIELD(Input, grab)}}, define, start};
    return &game;
}
