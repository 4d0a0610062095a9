/* What each action of a random game does. random_footprint.c says what it touches. */
#include "random_game.h"

enum { MAX_DEPTH = 3, MAX_LISTED = 64 };

typedef struct run {
    tr_world *world;
    rg_routine *routine;
    tr_rng mind;
} run;

static void learn(run *r, uint64_t fact) {
    r->mind = tr_rng_seed(r->mind.state, fact);
}

static uint32_t choose(run *r, uint32_t bound) {
    return tr_rng_below(&r->mind, bound);
}

static void note_write(run *r, bool wrote) {
    r->routine->last_write = wrote ? tr_now(r->world) : r->routine->last_write;
}

/* By row, so that row order matters to the outcome. */
static tr_id pick(run *r, tr_type type) {
    if (type.number == 0) {
        return tr_scene(r->world);
    }
    uint32_t row = choose(r, tr_count(r->world, type));
    for (tr_span s = tr_query(r->world, &(tr_query_desc){.terms = {{type, TR_READ}}}); tr_next(&s); row -= s.count) {
        if (row < s.count) {
            return s.ids[row];
        }
    }
    return (tr_id){0};
}

static void read_input(run *r, const rg_action *a) {
    const tr_seat seat = 1 + a->type.number % RG_SEATS;
    learn(r, ((const rg_input *)(a->other.number % 2 ? tr_input : tr_previous_input)(r->world, seat))->buttons);
}

static void read_all(run *r, const rg_action *a) {
    for (tr_span s = tr_query(r->world, &(tr_query_desc){.terms = {{a->type, TR_READ}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            learn(r, ((const rg_value *)s.read[0])[i].n ^ s.ids[i].bits);
            learn(r, s.parents[i].bits + tr_owner_of(r->world, s.ids[i]) + tr_key_of(r->world, s.ids[i]));
        }
    }
}

static void read_below(run *r, const rg_action *a) {
    tr_id ids[MAX_LISTED];
    const tr_id node = pick(r, a->type);
    const size_t count = (choose(r, 2) ? tr_children : tr_components)(r->world, node, ids, MAX_LISTED);
    for (size_t i = 0; i < count && i < MAX_LISTED; i++) {
        learn(r, ids[i].bits);
    }
}

static void follow(run *r, const rg_action *a) {
    const rg_value *value = tr_read(r->world, pick(r, a->type), a->type);
    const rg_value *target =
        value ? tr_read(r->world, value->target, r->routine->game->types[a->type.number].target) : NULL;
    learn(r, target ? target->n : 0);
}

static void write_one(run *r, const rg_action *a) {
    rg_value *value = tr_write(r->world, pick(r, a->type), a->type);
    if (value) {
        value->n += tr_rng_next(&r->mind);
        value->target = a->verb == RG_POINT ? pick(r, r->routine->game->types[a->type.number].target) : value->target;
    }
    note_write(r, value);
}

static void write_joined(run *r, const rg_action *a) {
    const tr_query_desc desc = {.terms = {{a->type, TR_WRITE}, {a->other, TR_OPTIONAL_READ}}};
    for (tr_span s = tr_query(r->world, &desc); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            ((rg_value *)s.write[0])[i].n +=
                tr_rng_next(&r->mind) + (s.read[1] ? ((const rg_value *)s.read[1])[i].n : 0);
        }
        note_write(r, true);
    }
}

static void create(run *r, const rg_action *a) {
    const rg_value value = {.n = tr_rng_next(&r->mind)};
    tr_node_desc desc = {.type = a->type, .parent = pick(r, a->other), .value = &value};
    desc.role = (tr_role)choose(r, 2);
    desc.key = desc.role == TR_CHILD ? choose(r, 3) : 0;
    desc.cause = choose(r, 3) ? (tr_id){0} : pick(r, a->type);
    desc.stamp = choose(r, 4) ? 0 : value.n;
    if (desc.parent.bits && tr_count(r->world, a->type) < RG_CROWD) {
        const tr_id id = tr_create(r->world, &desc);
        learn(r, id.bits);
        note_write(r, id.bits);
    }
}

static void dispose(run *r, const rg_action *a) {
    note_write(r, tr_dispose(r->world, pick(r, a->type)) == TR_OK);
}

static void move(run *r, const rg_action *a) {
    const tr_id node = pick(r, a->type);
    const tr_id parent = pick(r, a->other);
    const tr_status status = tr_move_as(r->world, node, parent, (tr_role)choose(r, 2), 0);
    learn(r, status);
    note_write(r, status == TR_OK);
}

static void give(run *r, const rg_action *a) {
    const tr_id node = pick(r, a->type);
    note_write(r, tr_set_owner(r->world, node, (tr_seat)choose(r, RG_SEATS + 1)) == TR_OK);
}

static void start_timer(run *r, const rg_action *a) {
    const rg_value value = {.n = tr_rng_next(&r->mind)};
    tr_timer_desc desc = {.type = rg_of_clan(RG_TIMERS, a->type), .node = pick(r, a->type), .payload = &value};
    desc.after = choose(r, 5);
    desc.every = choose(r, 3) ? 0 : 1 + choose(r, 6);
    desc.role = (tr_role)choose(r, 2);
    if (desc.node.bits && tr_count(r->world, desc.type) < RG_CROWD) {
        learn(r, tr_timer_start(r->world, &desc).bits);
    }
}

static void poke_timer(run *r, const rg_action *a) {
    const tr_id node = pick(r, a->type);
    const tr_id timer = (choose(r, 2) ? tr_first_child : tr_component)(r->world, node, rg_of_clan(RG_TIMERS, a->type));
    learn(r, tr_timer_left(r->world, timer));
    learn(r, choose(r, 4) ? tr_timer_pause(r->world, timer, !tr_timer_paused(r->world, timer))
                          : tr_dispose(r->world, timer));
}

static void send(run *r, const rg_action *a) {
    const tr_type message = rg_of_clan(RG_MESSAGES, a->type);
    const rg_value value = {.n = tr_rng_next(&r->mind)};
    tr_id to = pick(r, a->type);
    to.bits ^= choose(r, 3) ? 0 : UINT64_C(1) << 60; /* another location */
    if (tr_count(r->world, message) < RG_CROWD) {
        tr_send(r->world, to, message, &value);
    }
}

static void publish(run *r, const rg_action *a) {
    const rg_value value = {.n = tr_rng_next(&r->mind)};
    tr_publish(r->world, pick(r, a->type), rg_of_clan(RG_EVENTS, a->type), &value);
}

static void emit(run *r, const rg_action *a) {
    const rg_value value = {.n = tr_rng_next(&r->mind)};
    tr_effect_desc desc = {rg_of_clan(RG_EFFECTS, a->type), .payload = &value};
    desc.cause = choose(r, 2) ? pick(r, a->type) : (tr_id){0};
    tr_emit(r->world, &desc);
}

static void read_foreign(run *r, const rg_action *a) {
    (void)a;
    const rg_library *library = tr_foreign_read(r->world, (tr_type){RG_FOREIGN});
    learn(r, library->count ? library->words[choose(r, library->count)] : 0);
}

static void write_foreign(run *r, const rg_action *a) {
    (void)a;
    rg_library *library = tr_foreign_write(r->world, (tr_type){RG_FOREIGN});
    if (!library) {
        return;
    }
    const uint32_t count = choose(r, 4) && library->count ? library->count : 1 + choose(r, 100);
    while (library->count < count) {
        library->words[library->count++] = 0;
    }
    library->count = count;
    const uint32_t at = choose(r, count);
    library->words[at] += tr_rng_next(&r->mind);
    note_write(r, true);
}

void rg_run(tr_world *world, rg_routine *routine, uint64_t number) {
    static void (*const verbs[RG_VERBS])(run *, const rg_action *) = {[RG_READ_INPUT] = read_input,
                                                                      [RG_READ_ALL] = read_all,
                                                                      [RG_READ_BELOW] = read_below,
                                                                      [RG_FOLLOW] = follow,
                                                                      [RG_WRITE_ONE] = write_one,
                                                                      [RG_WRITE_JOINED] = write_joined,
                                                                      [RG_POINT] = write_one,
                                                                      [RG_CREATE] = create,
                                                                      [RG_DISPOSE] = dispose,
                                                                      [RG_MOVE] = move,
                                                                      [RG_GIVE] = give,
                                                                      [RG_START_TIMER] = start_timer,
                                                                      [RG_POKE_TIMER] = poke_timer,
                                                                      [RG_SEND] = send,
                                                                      [RG_PUBLISH] = publish,
                                                                      [RG_EMIT] = emit,
                                                                      [RG_READ_FOREIGN] = read_foreign,
                                                                      [RG_WRITE_FOREIGN] = write_foreign};
    run r = {world, routine, tr_rng_seed(routine->salt + number, tr_now(world))};
    routine->game->depth++;
    for (uint32_t i = 0; i < routine->count && routine->game->depth <= MAX_DEPTH; i++) {
        if (choose(&r, routine->actions[i].odds) == 0) {
            verbs[routine->actions[i].verb](&r, &routine->actions[i]);
        }
    }
    routine->game->depth--;
}
