#include "rules.h"

static void define(tr_world *world, void *context) {
    (void)context;
    arena_register_types(world);
    arena_add_ambience(world);
    arena_add_movement(world);
    arena_add_combat(world);
    arena_add_laser(world);
    arena_add_lives(world);
    arena_add_items(world);
    arena_add_perks(world);
    arena_add_sight(world);
    arena_declare_replication(world);
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)context;
    uint64_t seed = 0;
    if (setup_size > sizeof seed) {
        tr_fail(world, "the setup of arena is a seed of at most 8 bytes");
        return;
    }
    for (size_t i = 0; i < setup_size; i++) {
        seed |= (uint64_t)((const uint8_t *)setup)[i] << (8 * i);
    }
    for (uint32_t i = 0; i < 4; i++) {
        const tr_vec2 pillar = {i & 1 ? TR_FIX(8) : TR_FIX(-8), i & 2 ? TR_FIX(5) : TR_FIX(-5)};
        tr_add_child(world, tr_scene(world), PILLAR, &(Pillar){pillar, TR_FIX(1.5)});
    }
    for (uint32_t key = 1; key <= 6; key++) {
        const Pad pad = {tr_vec2_rotate((tr_vec2){TR_FIX(5), 0}, TR_FIX_PI * key / 3), tr_rng_seed(seed, key), 0};
        tr_create(world, &(tr_node_desc){.type = PAD, .key = key, .value = &pad});
    }
    arena_start_ambience(world, seed);
}

const tr_game arena_game = {
    .name = "arena",
    .version = 1,
    .tick_rate = 60,
    .input = {TR_STRUCT(ArenaInput), .fields = {TR_FIELD(ArenaInput, move_x), TR_FIELD(ArenaInput, move_y),
                                                TR_FIELD(ArenaInput, aim), TR_FIELD(ArenaInput, buttons)}},
    .define = define,
    .start = start,
    .bot = arena_bot,
    .view = arena_view,
};
