/* Random games with random declarations and views, served over a bad network to clients that come and go. */
#include "model/random_game.h"
#include "sim/src/logic/logic.h"
#include "support/heap.h"
#include "support/served_match.h"

#include <inttypes.h>

enum { SEATS = 3, TICKS = 360, PERCENT = 10000 };

typedef struct served_game {
    random_game random; /* first, since it is the game's context */
    tr_predict_mode predicted[RG_END];
    tr_audience audiences[RG_END], target_audiences[RG_END];
    uint32_t view_ticks, picked_in_eight;
} served_game;

static void define(tr_world *world, void *context) {
    const served_game *g = context;
    rg_define(world, context);
    /* A client must not run a system that writes foreign state. */
    for (uint32_t i = 0; i < world->logic->systems.count; i++) {
        const rg_routine *every_tick = world->logic->systems.items[i]->user;
        world->logic->systems.items[i]->server_only = every_tick->footprint.writes >> RG_FOREIGN & 1;
    }
    for (uint16_t type = 1; type < (uint16_t)RG_MESSAGES; type++) {
        tr_replicate(world, &(tr_replication_desc){{type},
                                                   g->predicted[type],
                                                   g->audiences[type],
                                                   .fields = {{"target", g->target_audiences[type]}}});
    }
    for (uint16_t type = RG_EFFECTS; type < (uint16_t)RG_END; type++) {
        tr_replicate(world, &(tr_replication_desc){{type}, .audience = g->audiences[type]});
    }
}

static uint32_t priority_of(const served_game *g, tr_world *world, tr_seat seat, tr_id node) {
    tr_rng rng = tr_rng_seed(node.bits + seat, (tr_now(world) + node.bits % 64) / g->view_ticks);
    const bool simulated = tr_type_of(node).number <= RG_TYPES;
    return simulated && tr_rng_below(&rng, 8) < g->picked_in_eight ? 1 + tr_rng_below(&rng, 20) : 0;
}

static void view(tr_world *world, tr_seat seat, tr_view *shown, void *context) {
    for (uint16_t type = 1; type <= (uint16_t)RG_TYPES; type++) {
        for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{{type}, TR_READ}}}); tr_next(&s);) {
            for (uint32_t i = 0; i < s.count; i++) {
                const uint32_t priority = priority_of(context, world, seat, s.ids[i]);
                if (priority) {
                    tr_view_add(shown, s.ids[i], priority);
                }
            }
        }
    }
}

static bool picks(tr_world *world, tr_seat seat, tr_id node, const void *user) {
    const served_game *g = user;
    return !g->random.game.view || priority_of(g, world, seat, node) > 0;
}

static tr_audience audience_of(tr_type type, const char *field, const void *user) {
    const served_game *g = user;
    if (field) {
        return strcmp(field, "target") == 0 ? g->target_audiences[type.number] : TR_TO_VIEWERS;
    }
    return g->audiences[type.number];
}

static tr_predict_mode predicted(tr_type type, const void *user) {
    return type.number < RG_MESSAGES ? ((const served_game *)user)->predicted[type.number] : TR_PREDICT_NONE;
}

static void make_game(served_game *g, tr_rng *rng, uint64_t seed) {
    random_game_make(&g->random, seed);
    g->random.game.define = define;
    g->random.game.view = tr_rng_below(rng, 3) ? view : NULL;
    g->view_ticks = 1U << tr_rng_below(rng, 8);
    g->picked_in_eight = 2 + tr_rng_below(rng, 6);
    const uint32_t predicted_in_four = tr_rng_below(rng, 5);
    for (uint32_t type = 1; type < RG_END; type++) {
        g->audiences[type] = (tr_audience)(tr_rng_below(rng, 6) ? 0 : 1 + tr_rng_below(rng, 2));
        g->target_audiences[type] = (tr_audience)tr_rng_below(rng, 3);
        const bool chosen = g->audiences[type] != TR_TO_NOBODY && tr_rng_below(rng, 4) < predicted_in_four;
        g->predicted[type] = (tr_predict_mode)(chosen ? 1 + tr_rng_below(rng, 2) : 0);
    }
}

static tr_conditions make_conditions(tr_rng *rng) {
    tr_conditions conditions = {.latency_us = tr_rng_below(rng, 120000)};
    conditions.jitter_us = tr_rng_below(rng, conditions.latency_us / 2 + 1);
    conditions.loss_ppm = tr_rng_below(rng, 30 * PERCENT);
    conditions.burst = tr_rng_below(rng, 4);
    conditions.duplicate_ppm = tr_rng_below(rng, 10 * PERCENT);
    conditions.reorder_ppm = tr_rng_below(rng, 20 * PERCENT);
    conditions.corrupt_ppm = tr_rng_below(rng, 3 * PERCENT);
    return conditions;
}

static void disturb(served_match *v, tr_rng *rng, test_client **seated) {
    const tr_seat seat = (tr_seat)(1 + tr_rng_below(rng, SEATS));
    test_client *g = seated[seat];
    const uint32_t choice = tr_rng_below(rng, 10);
    const uint32_t milliseconds = 50 + tr_rng_below(rng, 1400);
    if (!g || served_match_turned_away(g)) {
        seated[seat] = served_match_add(v, &(served_match_arrival){.seat = seat});
        seated[seat]->frame_rate = 25 + tr_rng_below(rng, 70);
    } else if (choice < 2 && seat != 1) {
        (choice ? served_match_kill : served_match_leave)(g);
        seated[seat] = NULL;
    } else if (choice < 5) {
        g->paused = choice == 2;
        served_match_cut_off(g, choice > 2);
        served_match_play(v, milliseconds);
        served_match_cut_off(g, g->paused = false);
    } else if (choice == 5) {
        const tr_conditions conditions = make_conditions(rng);
        require(!tr_network_set_conditions(v->network, &conditions), "%s", tr_network_error(v->network)->message);
    }
}

/* Returns how many there are. */
static uint32_t require_effects_of_the_server(const served_match *v, const test_client *g, const served_game *game) {
    uint32_t confirmed = 0;
    for (uint32_t i = 0; i < g->presenter.report_logs.count; i++) {
        const report_log *heard = &g->presenter.report_logs.items[i];
        const report_log truth = presenter_find(&v->presenter, heard->id);
        /* A client has its own word for an effect that is sent to nobody. */
        const bool sent = game->audiences[heard->type.number] != TR_TO_NOBODY;
        require(!heard->confirmed || !sent ||
                    (heard->confirmed == 1 && truth.confirmed == 1 && truth.tick == heard->tick &&
                     truth.value == heard->value && tr_same(truth.parent, heard->parent)),
                "seed %" PRIu64 ", %s: an effect of tick %" PRIu64 " was confirmed %u times, and is the server's %u",
                v->desc.seed, g->address, heard->tick, heard->confirmed, truth.confirmed);
        require(heard->state != TR_PREDICTED || !g->client || !tr_client_finished(g->client),
                "seed %" PRIu64 ", %s: an effect of tick %" PRIu64 " is left hanging", v->desc.seed, g->address,
                heard->tick);
        confirmed += sent && heard->confirmed;
    }
    return confirmed;
}

static tr_map values_had; /* on the server: a hash of each id with each of its values */

static uint64_t pair(tr_id node, const void *value) {
    return tr_rng_seed(node.bits, ((const rg_value *)value)->n).state;
}

static void note_value(tr_world *world, const tr_change *change, void *user) {
    (void)world;
    require(!change->after || tr_map_put(&values_had, user, pair(change->node, change->after)), "out of memory");
}

static void require_mirrored_values_of_the_server(test_client *g) {
    const served_game *game = g->served_match->desc.game->context;
    for (tr_type type = {1}; type.number <= RG_TYPES; type.number++) {
        tr_span s = tr_query(g->world, &(tr_query_desc){.terms = {{type, TR_READ}}});
        while (!game->predicted[type.number] && tr_next(&s)) {
            for (uint32_t i = 0; i < s.count; i++) {
                require(tr_map_get(&values_had, pair(s.ids[i], (const rg_value *)s.read[0] + i)),
                        "seed %" PRIu64 ", %s: a T%d has a value that it never had on the server", game->random.seed,
                        g->address, type.number);
            }
        }
    }
}

static void watch_values(served_match *v) {
    for (tr_type type = {1}; type.number <= RG_TYPES; type.number++) {
        require_ok(v->world,
                   tr_listen(v->world, &(tr_listener_desc){type, note_value, .user = &v->presenter.allocator}));
    }
    presenter_watch(&v->presenter);
    v->after_frame = require_mirrored_values_of_the_server;
}

/* Plays with one allocation in a few failing, on any side. */
static void play_short_of_memory(served_match *v, heap *h, tr_rng *rng) {
    v->may_fail = true;
    for (uint32_t number = 1; number <= v->client_count; number++) {
        v->clients[number]->may_fail = true;
    }
    for (int i = 0; i < 60; i++) {
        h->fail_from = h->fail_from > h->allocations ? h->fail_from : h->allocations + 1 + tr_rng_below(rng, 10);
        served_match_play(v, 5);
    }
    h->fail_from = 0;
}

typedef struct tally {
    uint64_t converged, rollbacks, discarded, effects, reconnections, failures;
} tally;

static void soak(uint64_t seed, tally *sum) {
    static served_game game;
    tr_rng rng = tr_rng_seed(seed, 6);
    make_game(&game, &rng, seed);
    served_match_desc desc = {&game.random.game,
                              &(oracle_rules){picks, audience_of, &game, predicted},
                              SEATS,
                              .empty_seats = 1,
                              .ticks = TICKS,
                              .location = RG_LOCATION,
                              .seed = seed,
                              .bots = true};
    desc.first_tick = seed % 3 ? 0 : UINT32_MAX - TICKS / 2;
    desc.conditions = make_conditions(&rng);
    desc.server.state_rate = 10 + tr_rng_below(&rng, 51);
    desc.server.bytes_per_second = 2000U << tr_rng_below(&rng, 7);
    desc.server.timeout_ms = desc.client.timeout_ms = seed % 2 ? 1000 : 2500;
    heap h = {.recovers = true};
    const bool short_of_memory = desc.unwatched = seed % 5 == 0;
    desc.server.allocator = desc.client.allocator = heap_allocator(&h);
    served_match *v = served_match_open(&desc);
    if (!short_of_memory) {
        watch_values(v);
    }
    test_client *seated[SEATS + 1] = {NULL, v->clients[1], v->clients[2]};
    while (tr_now(v->world) < desc.first_tick + TICKS - 100) {
        if (short_of_memory) {
            play_short_of_memory(v, &h, &rng);
        } else {
            served_match_play(v, 300);
        }
        disturb(v, &rng, seated);
    }
    sum->converged += served_match_require_convergence(v);
    for (uint32_t number = 1; number <= v->client_count; number++) {
        const test_client *g = v->clients[number];
        sum->effects += require_effects_of_the_server(v, g, &game);
        sum->rollbacks += g->client ? served_match_stats(g).rollbacks : 0;
        sum->discarded += g->client ? served_match_stats(g).discarded_writes : 0;
        sum->reconnections += count_events(&g->events, TR_MATCH_STARTED) > 1;
        sum->failures += g->failures;
    }
    tr_map_release(&values_had, &v->presenter.allocator);
    served_match_close(v);
    require(h.bytes == 0, "seed %" PRIu64 ": memory has leaked", seed);
}

Test(server_soak, every_client_that_stays_converges) {
    const uint64_t seeds = seed_count(20);
    tally sum = {0};
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        soak(seed, &sum);
    }
    cr_assert(sum.converged >= seeds && sum.rollbacks && sum.discarded && sum.effects && sum.reconnections &&
                  sum.failures,
              "the soak was too tame");
}
