#include "served_match.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)

enum { SERVER_FRAME_RATE = 240, SETTLING_SECONDS = 10, TIMEOUT_SECONDS = 600 };

void log_event(event_log *log, const tr_match_event *event) {
    log->items = realloc(log->items, (log->count + 1) * sizeof *event); /* NOLINT(*realloc*): failure is fatal */
    require(log->items, "out of memory");
    log->items[log->count++] = *event;
}

uint32_t count_events(const event_log *log, tr_match_event_kind kind) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < log->count; i++) {
        count += log->items[i].kind == kind;
    }
    return count;
}

bool has_event(const event_log *log, tr_match_event_kind kind, tr_bye why, const char *words) {
    for (uint32_t i = 0; i < log->count; i++) {
        if (log->items[i].kind == kind && log->items[i].why == why && strstr(log->items[i].message, words)) {
            return true;
        }
    }
    return false;
}

static void take_events(test_client *g) {
    for (tr_match_event event; tr_client_poll(g->client, &event);) {
        log_event(&g->events, &event);
        g->asked = event.kind == TR_MATCH_STARTED ? 0 : g->asked;
    }
}

static void supply_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    test_client *g = user;
    const served_match_desc *desc = &g->served_match->desc;
    take_events(g);
    require(tick > g->asked && tick == tr_now(world) + 1 && tick <= desc->first_tick + desc->ticks &&
                seat == tr_client_seat(g->client),
            "seed %" PRIu64 ": seat %d was asked for tick %" PRIu64 " after %" PRIu64, desc->seed, seat, tick,
            g->asked);
    g->skipped += g->asked ? tick - g->asked - 1 : 0;
    g->asked = tick;
    g->asks++;
    uint64_t payload[TR_MAX_PAYLOAD / 8] = {0};
    tr_bot_turn turn = {.input = input, .payload = payload};
    if (desc->bots) {
        desc->game->bot(world, seat, desc->seed, &turn, desc->game->context);
    }
    for (size_t i = 0; i < TR_MIN(desc->game->input.size, sizeof g->held); i++) {
        ((uint8_t *)input)[i] |= g->held.bytes[i] | g->tapped.bytes[i];
        g->tapped.bytes[i] = 0;
    }
    /* The connection may have ended earlier in this update. */
    require(!turn.command.number || !tr_client_submit(g->client, &(tr_command){turn.command, .payload = payload}) ||
                g->may_fail || !tr_client_get_link_stats(g->client).connected,
            "%s", tr_client_error(g->client)->message);
}

static void record_misprediction(const tr_misprediction *m, void *user) {
    test_client *g = user;
    if (g->mistake_count++ >= SERVED_MATCH_MISTAKES) {
        return;
    }
    mistake *kept = &g->mistakes[g->mistake_count - 1];
    *kept = (mistake){m->tick, m->node, m->type, .was_predicted = m->predicted, .is_actual = m->actual};
    (void)snprintf(kept->field, sizeof kept->field, "%s", m->field);
    if (g->served_match->desc.game == &scripted_game && m->type.number == PAWN.number && m->predicted && m->actual) {
        kept->predicted = *(const Pawn *)m->predicted;
        kept->actual = *(const Pawn *)m->actual;
    }
}

tr_transport add_endpoint(tr_network *network, bool is_secure, const char *address, tr_secure_desc secure_desc,
                          tr_secure **secure) {
    tr_error error;
    require(!tr_network_add(network, address, &secure_desc.transport), "%s", tr_network_error(network)->message);
    if (!is_secure) {
        return secure_desc.transport;
    }
    *secure = tr_secure_create(&secure_desc, &error);
    require(*secure, "%s", error.message);
    return tr_secure_transport(*secure);
}

test_client *served_match_add(served_match *v, const served_match_arrival *arrival) {
    test_client *g = calloc(1, sizeof *g);
    require(g && v->client_count < SERVED_MATCH_MAX_CLIENTS, "there is no room for a client");
    v->clients[++v->client_count] = g;
    g->served_match = v;
    g->frame_rate = 60;
    g->next_frame_ns = tr_network_clock(v->network, NULL) + v->client_count * 7 % 16 * MILLISECOND_NS;
    (void)snprintf(g->address, sizeof g->address, "client %" PRIu32, v->client_count);
    tr_error error;
    tr_key key;
    const tr_seat identity = arrival->identity ? arrival->identity : arrival->seat;
    require(!v->desc.secure || !tr_key_for_seat(&v->secret, arrival->key_of ? arrival->key_of : identity, &key, &error),
            "%s", error.message);
    g->tap.below = add_endpoint(v->network, v->desc.secure, g->address,
                                (tr_secure_desc){.key = &key, .identity = identity}, &g->secure);
    g->tap.keeps = v->desc.capture_packets;
    tr_client_desc desc = v->desc.client;
    desc.match = arrival->match ? *arrival->match : v->match;
    desc.ticks = v->desc.ticks;
    desc.address = "server";
    desc.seat = arrival->seat;
    desc.transport = packet_tap_transport(&g->tap);
    desc.input = supply_input;
    desc.on_misprediction = record_misprediction;
    desc.user = g;
    g->client = tr_client_create(&desc, &error);
    require(g->client, "%s: %s", g->address, error.message);
    g->world = tr_client_world(g->client);
    if (!v->desc.unwatched) {
        presenter_open(&g->presenter, g->world, v->desc.seed);
    }
    return g;
}

static void start_server(served_match *v) {
    tr_error error;
    v->server = tr_server_create(&v->server_desc, &error);
    require(v->server, "%s", error.message);
    v->world = tr_server_world(v->server);
    if (!v->desc.unwatched) {
        presenter_open(&v->presenter, v->world, v->desc.seed);
    }
}

void served_match_restart_server(served_match *v) {
    tr_server_destroy(v->server);
    presenter_close(&v->presenter);
    start_server(v);
}

served_match *served_match_open(const served_match_desc *desc) {
    served_match *v = calloc(1, sizeof *v);
    require(v, "out of memory");
    v->desc = *desc;
    v->desc.game = desc->game ? desc->game : &scripted_game;
    v->desc.rules = desc->rules ? desc->rules : &scripted_rules;
    v->desc.seats = desc->seats ? desc->seats : 2;
    v->desc.ticks = desc->ticks ? desc->ticks : 300;
    v->match = (tr_match_desc){v->desc.game, v->desc.seats, desc->location, .first_tick = desc->first_tick};
    tr_error error;
    v->network = tr_network_create(&(tr_network_desc){.seed = desc->seed, .conditions = desc->conditions}, &error);
    require(v->network && !(desc->secure && tr_key_generate(&v->secret, &error)), "%s", error.message);
    tr_server_desc server = desc->server;
    server.match = v->match;
    server.ticks = v->desc.ticks;
    server.transport = add_endpoint(v->network, v->desc.secure, "server",
                                    (tr_secure_desc){.key = &v->secret, .per_seat = true}, &v->secure);
    v->server_desc = server;
    start_server(v);
    for (uint32_t seat = 1; seat <= v->desc.seats - desc->empty_seats; seat++) {
        served_match_add(v, &(served_match_arrival){.seat = (tr_seat)seat});
    }
    return v;
}

void served_match_leave(test_client *g) {
    tr_client_destroy(g->client);
    tr_secure_destroy(g->secure);
    g->client = NULL;
    g->secure = NULL;
    g->world = NULL;
}

void served_match_kill(test_client *g) {
    require(!tr_network_kill(g->served_match->network, g->address), "%s",
            tr_network_error(g->served_match->network)->message);
    served_match_leave(g);
}

void served_match_cut_off(test_client *g, bool cut) {
    require(!tr_network_set_side(g->served_match->network, g->address, cut), "%s",
            tr_network_error(g->served_match->network)->message);
}

void served_match_close(served_match *v) {
    for (uint32_t number = 1; number <= v->client_count; number++) {
        test_client *g = v->clients[number];
        served_match_leave(g);
        presenter_close(&g->presenter);
        packet_tap_free(&g->tap);
        free(g->events.items);
        free(g);
    }
    tr_server_destroy(v->server);
    presenter_close(&v->presenter);
    tr_secure_destroy(v->secure);
    tr_network_destroy(v->network);
    free(v->events.items);
    free(v);
}

static void update_server(served_match *v) {
    const tr_tick before = tr_now(v->world);
    v->failures += tr_server_update(v->server, tr_network_clock(v->network, "server")) != TR_OK;
    require(!v->failures || v->may_fail, "seed %" PRIu64 ", the server: %s", v->desc.seed,
            tr_server_error(v->server)->message);
    for (tr_match_event event; tr_server_poll(v->server, &event);) {
        log_event(&v->events, &event);
    }
    if (v->presenter.world && tr_now(v->world) != before) {
        presenter_watch(&v->presenter);
    }
}

static void require_converged(const test_client *g) {
    const served_match *v = g->served_match;
    const oracle_verdict verdict = oracle_judge(v->desc.rules, v->world, g->world, tr_client_seat(g->client));
    require(!verdict.difference[0], "seed %" PRIu64 ", %s: %s", v->desc.seed, g->address, verdict.difference);
    require(verdict.visible == tr_client_get_view(g->client).nodes && tr_now(g->world) == tr_now(v->world),
            "seed %" PRIu64 ", %s: its summary or its clock is wrong", v->desc.seed, g->address);
}

static void update_client(served_match *v, test_client *g) {
    const bool had_finished = tr_client_finished(g->client);
    g->failures += tr_client_update(g->client, tr_network_clock(v->network, g->address)) != TR_OK;
    require(!g->failures || g->may_fail, "seed %" PRIu64 ", %s: %s", v->desc.seed, g->address,
            tr_client_error(g->client)->message);
    take_events(g);
    if (g->presenter.world && !g->blind) {
        presenter_watch(&g->presenter);
    }
    if (!had_finished && tr_client_finished(g->client) && !g->may_fail) {
        require_converged(g);
    }
    if (v->after_frame) {
        v->after_frame(g);
    }
}

void served_match_play(served_match *v, uint64_t milliseconds) {
    const uint64_t end_ns = tr_network_clock(v->network, NULL) + milliseconds * MILLISECOND_NS;
    for (;;) {
        test_client *next = NULL;
        uint64_t next_ns = v->frames * SECOND_NS / SERVER_FRAME_RATE;
        for (uint32_t number = 1; number <= v->client_count; number++) {
            if (v->clients[number]->client && v->clients[number]->next_frame_ns < next_ns) {
                next = v->clients[number];
                next_ns = next->next_frame_ns;
            }
        }
        tr_network_advance(v->network, TR_MIN(next_ns, end_ns) - tr_network_clock(v->network, NULL));
        if (next_ns > end_ns) {
            return;
        }
        *(next ? &next->next_frame_ns : &v->frames) += next ? SECOND_NS / next->frame_rate : 1;
        if (next && !next->paused) {
            update_client(v, next);
        } else if (!next && !v->paused) {
            update_server(v);
        }
    }
}

bool served_match_turned_away(const test_client *g) {
    return !tr_client_finished(g->client) &&
           count_events(&g->events, TR_MATCH_REFUSED) + count_events(&g->events, TR_MATCH_DISCONNECTED) > 0;
}

static const char *first_unfinished(const served_match *v) {
    for (uint32_t number = 1; number <= v->client_count; number++) {
        const test_client *g = v->clients[number];
        if (g->client && !g->paused && !tr_client_finished(g->client) && !served_match_turned_away(g)) {
            return g->address;
        }
    }
    return tr_server_finished(v->server) ? NULL : "the server";
}

void served_match_finish(served_match *v) {
    for (uint32_t tenths = 0; tr_now(v->world) < v->desc.first_tick + v->desc.ticks; tenths++) {
        require(tenths < 10 * TIMEOUT_SECONDS, "seed %" PRIu64 ": the server is stuck", v->desc.seed);
        served_match_play(v, 100);
    }
    for (uint32_t tenths = 0; first_unfinished(v); tenths++) {
        require(tenths < 10 * SETTLING_SECONDS, "seed %" PRIu64 ": %s does not finish", v->desc.seed,
                first_unfinished(v));
        served_match_play(v, 100);
    }
}

uint32_t served_match_require_convergence(served_match *v) {
    uint32_t count = 0;
    served_match_finish(v);
    for (uint32_t number = 1; number <= v->client_count; number++) {
        const test_client *g = v->clients[number];
        if (g->client && tr_client_finished(g->client)) {
            require_converged(g);
            count++;
        }
    }
    return count;
}

tr_match_stats served_match_stats(const test_client *g) {
    return tr_client_get_stats(g->client);
}
