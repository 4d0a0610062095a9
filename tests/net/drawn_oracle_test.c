/* Random games, links, budgets and frame rates. Each frame that a client draws must be the server's world at the drawn
 * time, or be reported as stale. The oracle is a plain copy of what the seat could see at each state. */
#include "support/served_match.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST = 96, SECONDS = 5, PERCENT = 10000, TURN = 16, MOST_STATES = 2048, MOST_POPS = 4096 };

typedef struct Body {
    tr_fix x, speed, heading;
    uint32_t n;
} Body;

/* A Rock is mirrored, a Tag is a component of one, and a Ball is predicted by its owner. Each is a Body. */
static const tr_type ROCK = {1}, TAG = {2}, BALL = {3}, POP = {4}, TRAIL = {5};

typedef struct copy {
    tr_id id, parent;
    tr_seat owner;
    Body body;
} copy;

typedef struct state {
    tr_tick tick;
    uint32_t count;
    copy nodes[MOST];
} state;

static struct trial {
    uint64_t seed, ticks;
    uint32_t edits, population, hidden_in_eight, view_ticks;
    bool has_past, client_reads_rocks;
    tr_fix quantum;
    state *states;
    uint32_t state_count;
    tr_tick pops[MOST_POPS]; /* the tick of each */
    uint8_t heard[MOST_POPS];
    uint32_t pop_count;
    double drawn;
    tr_tick started;
    uint32_t frames, fresh_frames;
} t;

static struct { uint64_t fresh_frames, stale_frames, fresh_nodes_in_stale_frames, pops, pinned, handovers; } sum;

#define check(condition) require(condition, "seed %" PRIu64 ", time %.2f: %s", t.seed, t.drawn, #condition)

static bool is(tr_id node, tr_type type) {
    return tr_type_of(node).number == type.number;
}

static uint32_t list_nodes(tr_world *world, tr_id *ids) {
    uint32_t count = 0;
    for (tr_type type = ROCK; type.number <= BALL.number; type.number++) {
        for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{type, TR_READ}}}); tr_next(&s);) {
            for (uint32_t i = 0; i < s.count; i++) {
                check(count < 4 * MOST);
                ids[count++] = s.ids[i];
            }
        }
    }
    return count;
}

static void glide(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    Body *body = value;
    body->x += body->speed;
    body->heading = (body->heading + body->speed / 8 + TR_FIX(TURN)) % TR_FIX(TURN);
}

static void edit(tr_world *world, tr_rng *rng) {
    tr_id ids[4 * MOST];
    const uint32_t count = list_nodes(world, ids);
    const tr_id node = count ? ids[tr_rng_below(rng, count)] : (tr_id){0};
    const tr_id other = count ? ids[tr_rng_below(rng, count)] : (tr_id){0};
    const tr_id parent = is(other, ROCK) && tr_rng_below(rng, 2) ? other : tr_scene(world);
    Body body = {.x = tr_rng_fix(rng, TR_FIX(-50), TR_FIX(50))};
    body.speed = tr_rng_below(rng, 2) ? tr_rng_fix(rng, -TR_FIX_ONE, TR_FIX_ONE) : 0;
    const uint32_t choice = tr_rng_below(rng, 10);
    if (choice < 3 && count < t.population) {
        const tr_id made = tr_add_child(world, parent, choice ? ROCK : BALL, &body);
        if (choice == 1) {
            tr_add_component(world, made, TAG, &body);
        }
    } else if (choice == 3 && count) {
        tr_dispose(world, node);
    } else if (choice == 4 && count && !is(node, TAG)) {
        bool cycle = false;
        for (tr_id above = parent; !tr_same(above, tr_scene(world)); above = tr_parent_of(world, above)) {
            cycle |= tr_same(above, node);
        }
        check(cycle || !tr_move(world, node, parent));
    } else if (choice == 5 && count) {
        tr_set_owner(world, node, (tr_seat)tr_rng_below(rng, 3));
    } else if (choice == 6 && t.pop_count < MOST_POPS) {
        t.pops[t.pop_count] = tr_now(world);
        tr_emit(world, &(tr_effect_desc){POP, .cause = tr_scene(world), .payload = &(Number){(int32_t)t.pop_count++}});
    } else if (count) {
        Body *changed = tr_write(world, node, tr_type_of(node));
        changed->speed = body.speed;
        changed->n++;
    }
}

static void stir(tr_world *world, void *user) {
    (void)user;
    tr_rng rng = tr_rng_seed(t.seed, tr_now(world));
    for (uint32_t i = tr_now(world) == 1 ? 100 : tr_rng_below(&rng, t.edits); i > 0; i--) {
        edit(world, &rng);
    }
    /* The last state is compared exactly, so it leaves nothing to round. */
    tr_id ids[4 * MOST];
    for (uint32_t i = t.quantum && tr_now(world) == t.ticks ? list_nodes(world, ids) : 0; i-- > 0;) {
        Body *body = tr_write(world, ids[i], tr_type_of(ids[i]));
        body->x -= body->x % t.quantum;
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    static const char *const names[] = {"Rock", "Tag", "Ball"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const tr_type type = tr_register(world, &(tr_type_desc){names[i],
                                                                sizeof(Body),
                                                                _Alignof(Body),
                                                                {TR_FIX_FIELD(Body, x), TR_FIX_FIELD(Body, speed),
                                                                 TR_FIX_FIELD(Body, heading), TR_FIELD(Body, n)}});
        tr_replicate(
            world, &(tr_replication_desc){type, type.number == BALL.number ? TR_PREDICT_OWN : TR_PREDICT_NONE,
                                          .fields = {{"x", .quantum = t.quantum}, {"heading", .wrap = TR_FIX(TURN)}}});
    }
    register_number(world, &(tr_type_desc){"Pop", .category = TR_EFFECT});
    if (t.has_past) {
        tr_register_past(world, &(tr_past_desc){"Trail", ROCK, .ticks = 64, .handle = TRAIL});
    }
    for (tr_type type = ROCK; type.number <= BALL.number; type.number++) {
        tr_add_system(world, &(tr_system_desc){names[type.number - 1], .type = type, .update = glide, .writes = {type},
                                               .reads = {t.client_reads_rocks ? ROCK : type}});
    }
    tr_add_system(world, &(tr_system_desc){"stir", stir, .server_only = true});
}

/* A seat sees whole subtrees of the scene. */
static bool picks(tr_world *world, tr_seat seat, tr_id node, const void *user) {
    (void)seat, (void)user;
    tr_rng rng = tr_rng_seed(node.bits, (tr_now(world) + node.bits % 64) / t.view_ticks);
    return tr_same(tr_parent_of(world, node), tr_scene(world)) && tr_rng_below(&rng, 8) >= t.hidden_in_eight;
}

static tr_audience everyone(tr_type type, const char *field, const void *user) {
    (void)type, (void)field, (void)user;
    return TR_TO_VIEWERS;
}

static void view(tr_world *world, tr_seat seat, tr_view *shown, void *context) {
    check(t.state_count < MOST_STATES);
    state *s = &t.states[t.state_count++];
    s->tick = tr_now(world);
    s->count = 0;
    tr_id ids[4 * MOST];
    for (uint32_t i = list_nodes(world, ids); i-- > 0;) {
        tr_id root = ids[i];
        while (!tr_same(tr_parent_of(world, root), tr_scene(world))) {
            root = tr_parent_of(world, root);
        }
        if (picks(world, seat, root, context)) {
            tr_view_add(shown, root, 1 + root.bits % 3);
            s->nodes[s->count++] = (copy){ids[i], tr_parent_of(world, ids[i]), tr_owner_of(world, ids[i]),
                                          *(const Body *)tr_read(world, ids[i], tr_type_of(ids[i]))};
        }
    }
}

static const copy *find(const state *s, tr_id node) {
    for (uint32_t i = 0; i < s->count; i++) {
        if (tr_same(s->nodes[i].id, node)) {
            return &s->nodes[i];
        }
    }
    return NULL;
}

static const state *state_at(tr_tick tick) {
    const state *s = &t.states[t.state_count - 1];
    while (s > t.states && s->tick > tick) {
        s--;
    }
    return s;
}

/* Whether the client may be predicting it, by any state from the drawn one on. */
static bool may_be_predicted(const state *from, tr_id node) {
    for (; is(node, BALL) && from < t.states + t.state_count; from++) {
        const copy *c = find(from, node);
        if (c && c->owner == 1) {
            return true;
        }
    }
    return false;
}

static bool is_drawn_in_the_past(tr_world *world, tr_id node) {
    const tr_drawn_time time = tr_drawn_time_of(world, node);
    return (double)time.tick + time.fraction == t.drawn;
}

/* Whether a predicted node hangs under it, or under the node whose component it is. */
static bool carries_predicted(tr_world *world, tr_id node) {
    node = is(node, TAG) && tr_alive(world, node) ? tr_parent_of(world, node) : node;
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{BALL, TR_READ}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            tr_id above = is_drawn_in_the_past(world, s.ids[i]) ? tr_scene(world) : s.parents[i];
            while (!tr_same(above, tr_scene(world)) && !tr_same(above, node)) {
                above = tr_parent_of(world, above);
            }
            if (tr_same(above, node)) {
                return true;
            }
        }
    }
    return false;
}

static void check_values(tr_world *world, const state *from, const copy *truth) {
    const state *to = from + 1 < t.states + t.state_count && t.drawn > (double)from->tick ? from + 1 : NULL;
    const copy *next = to ? find(to, truth->id) : NULL;
    const double share = next ? (t.drawn - (double)from->tick) / (double)(to->tick - from->tick) : 0;
    const double x = tr_fix_to_double(truth->body.x);
    const double heading = tr_fix_to_double(truth->body.heading);
    const double turned = next ? remainder(tr_fix_to_double(next->body.heading) - heading, TURN) : 0;
    const double slack = 1e-5 + tr_fix_to_double(t.quantum) / 2;
    Body drawn;
    check(!tr_read_drawn(world, truth->id, tr_type_of(truth->id), &drawn) && drawn.n == truth->body.n);
    check(fabs(tr_fix_to_double(drawn.x) - x - (next ? share * (tr_fix_to_double(next->body.x) - x) : 0)) < slack);
    check(fabs(tr_fix_to_double(drawn.heading) - heading - share * turned) < 1e-5);
    const Body *read = tr_read(world, truth->id, tr_type_of(truth->id));
    check(tr_fix_abs(read->x - truth->body.x) <= t.quantum / 2 && read->n == truth->body.n);
}

static void check_frame(test_client *g) {
    tr_world *world = g->world;
    if (!count_events(&g->events, TR_MATCH_STARTED)) {
        check(tr_count(world, ROCK) == 0);
        return;
    }
    const tr_drawn_time time = tr_drawn_time_of(world, tr_scene(world));
    check((double)time.tick + time.fraction >= t.drawn && time.tick <= tr_now(g->served_match->world));
    t.drawn = (double)time.tick + time.fraction;
    t.started = t.started ? t.started : time.tick;
    const state *from = state_at(time.tick);
    tr_id ids[4 * MOST];
    for (uint32_t i = list_nodes(world, ids); i-- > 0;) {
        const copy *truth = find(from, ids[i]);
        const bool fresh = !tr_drawn_time_of(world, ids[i]).stale;
        /* Until the client's clock is ahead, the two times can be the same. */
        if (may_be_predicted(from, ids[i]) &&
            (!is_drawn_in_the_past(world, ids[i]) || tr_now(world) <= time.tick + 1)) {
            continue;
        }
        /* A predicted node stays until a later state is complete. */
        if (time.stale && is(ids[i], BALL) && tr_owner_of(world, ids[i]) == 1 && !is_drawn_in_the_past(world, ids[i])) {
            continue;
        }
        const bool pinned = carries_predicted(world, ids[i]) || tr_now(world) <= time.tick + 1;
        if (!time.stale && !pinned) {
            check(truth && fresh && tr_same(tr_parent_of(world, ids[i]), truth->parent));
            check(tr_owner_of(world, ids[i]) == truth->owner);
        }
        if (fresh && !may_be_predicted(from - (from > t.states), ids[i])) {
            check(truth);
            check_values(world, from, truth);
        }
        sum.fresh_nodes_in_stale_frames += fresh && time.stale;
        sum.pinned += pinned;
    }
    for (uint32_t i = 0; i < from->count && !time.stale; i++) {
        check(tr_alive(world, from->nodes[i].id) || may_be_predicted(from, from->nodes[i].id));
    }
    for (uint32_t i = 0; i < t.pop_count && !time.stale; i++) {
        check(t.pops[i] <= t.started || t.heard[i] == (t.pops[i] <= from->tick));
    }
    t.frames++;
    t.fresh_frames += !time.stale;
}

static void on_pop(tr_world *world, const tr_effect *effect, void *user) {
    (void)user;
    const int32_t number = ((const Number *)effect->payload)->n;
    const tr_tick drawn = tr_drawn_time_of(world, effect->cause).tick;
    check(effect->tick == t.pops[number] && effect->tick + effect->age == drawn && !t.heard[number]++);
    sum.pops++;
}

static void on_ball(tr_world *world, const tr_change *change, void *user) {
    (void)user;
    sum.handovers += change->corrected && is_drawn_in_the_past(world, change->node);
}

static void play(uint64_t seed) {
    static const uint32_t tick_rates[] = {20, 30, 60, 60, 128};
    tr_rng rng = tr_rng_seed(seed, 17);
    t = (struct trial){.seed = seed, .states = malloc(MOST_STATES * sizeof(state))};
    t.edits = 2 + tr_rng_below(&rng, 6);
    t.population = 10 + tr_rng_below(&rng, MOST - 12);
    t.hidden_in_eight = tr_rng_below(&rng, 4);
    t.view_ticks = 2U << tr_rng_below(&rng, 7);
    t.has_past = tr_rng_below(&rng, 2);
    t.client_reads_rocks = tr_rng_below(&rng, 2);
    t.quantum = seed % 7 < 3 ? TR_FIX_ONE / 64 : 0;
    const tr_game game = {.name = "rocks", .tick_rate = tick_rates[seed % 5], .define = define, .view = view};
    t.ticks = (uint64_t)SECONDS * game.tick_rate;
    served_match_desc desc = {&game, &(oracle_rules){picks, everyone}, 2, 1, t.ticks, .seed = seed};
    const bool lossy = seed % 3 == 1, short_of_bytes = seed % 4 >= 2;
    desc.conditions.latency_us = tr_rng_below(&rng, 150000);
    if (lossy) {
        desc.conditions.jitter_us = tr_rng_below(&rng, desc.conditions.latency_us / 2 + 1);
        desc.conditions.loss_ppm = tr_rng_below(&rng, 25 * PERCENT);
        desc.conditions.reorder_ppm = tr_rng_below(&rng, 10 * PERCENT);
        desc.conditions.duplicate_ppm = tr_rng_below(&rng, 10 * PERCENT);
    }
    desc.server.state_rate = 10 + tr_rng_below(&rng, 51);
    desc.server.bytes_per_second = short_of_bytes ? 3000U << tr_rng_below(&rng, 4) : 10000000;
    desc.client.interpolation_ms = tr_rng_below(&rng, 3) ? 0 : 150 + tr_rng_below(&rng, 300);
    served_match *v = served_match_open(&desc);
    test_client *g = v->clients[1];
    g->frame_rate = 20 + tr_rng_below(&rng, 130);
    require_ok(g->world, tr_listen(g->world, &(tr_listener_desc){POP, .on_effect = on_pop, .confirmed_only = true}));
    require_ok(g->world, tr_listen(g->world, &(tr_listener_desc){BALL, .on_change = on_ball}));
    v->after_frame = check_frame;
    check(served_match_require_convergence(v) == 1);
    /* So that calling every frame stale does not pass. */
    check(lossy || short_of_bytes || t.fresh_frames == t.frames);
    sum.fresh_frames += t.fresh_frames;
    sum.stale_frames += t.frames - t.fresh_frames;
    served_match_close(v);
    free(t.states);
}

Test(drawn, frame_is_the_servers_world_at_the_drawn_time_or_is_stale) {
    for (uint64_t seed = 1, seeds = seed_count(36); seed <= seeds; seed++) {
        play(seed);
    }
    cr_assert(sum.fresh_frames > sum.stale_frames && sum.stale_frames && sum.fresh_nodes_in_stale_frames && sum.pops &&
                  sum.pinned && sum.handovers,
              "the trials were too tame");
}
