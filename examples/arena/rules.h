/* What the game's source files share. */
#ifndef ARENA_RULES_H
#define ARENA_RULES_H

#include "arena.h"

void arena_register_types(tr_world *world);

/* Each adds its systems, which run in this order. */
void arena_add_ambience(tr_world *world);
void arena_add_movement(tr_world *world);
void arena_add_combat(tr_world *world);
void arena_add_laser(tr_world *world);
void arena_add_lives(tr_world *world);
void arena_add_items(tr_world *world);
void arena_add_perks(tr_world *world);
void arena_add_sight(tr_world *world);

void arena_declare_replication(tr_world *world);
void arena_view(tr_world *world, tr_seat seat, tr_view *view, void *context);

tr_awake_fn arena_equip_player;
Stats arena_stats_for(const Perks *perks);
void arena_hasten(tr_world *world, tr_id player);
void arena_start_ambience(tr_world *world, uint64_t seed);
void arena_bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context);

static inline bool arena_within(tr_vec2 a, tr_vec2 b, tr_fix distance) {
    const tr_vec2 apart = tr_vec2_sub(a, b);
    return tr_vec2_dot(apart, apart) < tr_fix_mul(distance, distance);
}

static inline tr_id arena_player(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), PLAYER, seat);
}

static inline const ArenaInput *arena_input_of(tr_world *world, tr_id player) {
    return tr_input(world, tr_owner_of(world, player));
}

#endif
