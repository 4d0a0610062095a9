/* What a player sees: the fixtures always, others within a distance that a torch extends, and the motes close by. */
#include "rules.h"

enum { FOR_MOTES = 1, FOR_FIXTURES = 4, FOR_FIGHTERS = 16 };

/* A torch depends only on its owner's input, so no other correction rewinds it. */
static void shine(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Torch *torch = value;
    const bool wanted = arena_input_of(world, node)->buttons & ARENA_SHINE;
    torch->lit = wanted && torch->charge > 0;
    torch->charge = (uint16_t)(torch->charge - torch->lit + (!wanted && torch->charge < ARENA_FULL_CHARGE));
}

void arena_add_sight(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){.name = "shine", .type = TORCH, .update = shine, .reads_input = true});
}

static void show_all(tr_world *world, tr_view *view, tr_type type) {
    for (tr_id node = tr_first_child(world, tr_scene(world), type); node.bits; node = tr_next_sibling(world, node)) {
        tr_view_add(view, node, FOR_FIXTURES);
    }
}

static void show_fighters(tr_world *world, tr_seat seat, tr_view *view, tr_vec2 eye, tr_fix reach) {
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{POSITION, TR_READ}}});
    while (tr_next(&s)) {
        const Position *position = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            if (arena_within(position[i].at, eye, reach) || tr_owner_of(world, s.parents[i]) == seat) {
                tr_view_add(view, s.parents[i], FOR_FIGHTERS);
            }
        }
    }
}

static void show_motes(tr_world *world, tr_view *view, tr_vec2 eye) {
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{DRIFT, TR_READ}}});
    while (tr_next(&s)) {
        const Drift *drift = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            if (tr_fix_abs(drift[i].at.x - eye.x) < ARENA_MOTE_SIGHT &&
                arena_within(drift[i].at, eye, ARENA_MOTE_SIGHT)) {
                tr_view_add(view, s.parents[i], FOR_MOTES);
            }
        }
    }
}

void arena_view(tr_world *world, tr_seat seat, tr_view *view, void *context) {
    (void)context;
    const Position *position = tr_read(world, arena_player(world, seat), POSITION);
    const Torch *torch = tr_read(world, arena_player(world, seat), TORCH);
    if (position && torch) {
        show_fighters(world, seat, view, position->at, torch->lit ? ARENA_TORCH_SIGHT : ARENA_SIGHT);
        show_motes(world, view, position->at);
    }
    show_all(world, view, PILLAR);
    show_all(world, view, PAD);
    show_all(world, view, STORM);
}
