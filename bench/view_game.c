#include "view_game.h"

#include <treering/treering.h>

enum { ANIMALS = 50000, WALKING = 64, WALK_TICKS = 600, FIELD_SIDE = 500 };

typedef struct Place {
    tr_vec2 at;
} Place;

typedef struct Whistle {
    int8_t direction;
} Whistle;

static const tr_type ANIMAL = {1}, PLACE = {2};

static void walk(tr_world *world, void *user) {
    (void)user;
    const Whistle *whistle = tr_input(world, 1);
    for (uint64_t i = 0; i < WALKING; i++) {
        const uint64_t key = 1 + (tr_now(world) / WALK_TICKS * WALKING + i) % ANIMALS;
        Place *place = tr_write(world, tr_find_child(world, tr_scene(world), ANIMAL, key), PLACE);
        place->at.x += whistle->direction * (TR_FIX_ONE / 32);
        place->at.y += TR_FIX_ONE / 64;
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){.name = "Animal", .handle = ANIMAL});
    tr_register(world, &(tr_type_desc){.name = "Position",
                                       .size = sizeof(Place),
                                       .align = _Alignof(Place),
                                       .fields = {TR_FIELD(Place, at)},
                                       .handle = PLACE});
    tr_add_system(world, &(tr_system_desc){.name = "walk", .run = walk});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_rng rng = tr_rng_seed(1, 0);
    for (uint64_t key = 1; key <= ANIMALS; key++) {
        Place place;
        place.at.x = tr_rng_fix(&rng, 0, FIELD_SIDE * TR_FIX_ONE);
        place.at.y = tr_rng_fix(&rng, 0, FIELD_SIDE * TR_FIX_ONE);
        tr_add_component(world, tr_create(world, &(tr_node_desc){.type = ANIMAL, .key = key}), PLACE, &place);
    }
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)seat, (void)seed, (void)context;
    ((Whistle *)turn->input)->direction = (int8_t)(tr_now(world) / 45 % 2 ? 1 : -1);
}

const tr_game view_game = {.name = "herd",
                           .input = {TR_STRUCT(Whistle), .fields = {TR_FIELD(Whistle, direction)}},
                           .define = define,
                           .start = start,
                           .bot = bot};

const tr_game *tr_game_entry(void) {
    return &view_game;
}
