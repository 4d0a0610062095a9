#include "relay_match.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)

enum { SERVER_FRAME_RATE = 240, SETTLING_SECONDS = 90, QUIET_TICKS = 60 };

static void take_events(follower *f) {
    for (tr_match_event event; tr_peer_poll(f->peer, &event);) {
        log_event(&f->events, &event);
        f->asked = event.kind == TR_MATCH_STARTED ? 0 : f->asked;
    }
}

static void supply_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    follower *f = user;
    relay_match *m = f->match;
    const relay_match_desc *desc = &m->desc;
    take_events(f);
    require(seat >= f->seat && seat < f->seat + f->seat_count && tick > tr_now(world) &&
                (seat == f->seat ? tick > f->asked : tick == f->asked) && tick <= desc->first_tick + desc->ticks,
            "seed %" PRIu64 ": seat %d was asked for tick %" PRIu64 " after %" PRIu64, desc->seed, seat, tick,
            f->asked);
    f->skipped += f->asked && tick > f->asked ? tick - f->asked - 1 : 0;
    f->asked = tick;
    f->asks++;
    uint64_t payload[TR_MAX_PAYLOAD / 8] = {0};
    tr_bot_turn turn = {.input = input, .payload = payload};
    if (desc->game) {
        desc->game->bot(world, seat, desc->seed, &turn, desc->game->context);
    } else {
        *(RollInput *)input = roll_turn(desc->seed, seat, tick);
    }
    if (desc->note_period && (tick + seat) % desc->note_period == 0 &&
        tick + QUIET_TICKS < desc->first_tick + desc->ticks) {
        turn.command = ROLL_NOTE;
        memcpy(payload, &(RollNote){++m->notes_sent[seat]}, sizeof(RollNote));
    }
    require(!turn.command.number ||
                !tr_peer_submit(f->peer, &(tr_command){turn.command, .seat = seat, .payload = payload}),
            "%s", tr_peer_error(f->peer)->message);
}

static tr_transport add_connection_layer(relay_match *m, const char *address, tr_udp **udp) {
    tr_datagrams datagrams;
    tr_error error;
    require(!tr_network_add_datagrams(m->network, address, &datagrams), "cannot add %s", address);
    *udp = tr_udp_create(&(tr_udp_desc){.max_connections = 256, .unencrypted = true, .datagrams = &datagrams}, &error);
    require(*udp, "%s", error.message);
    return tr_udp_transport(*udp);
}

follower *relay_match_add(relay_match *m, const relay_arrival *arrival) {
    follower *f = calloc(1, sizeof *f);
    require(f && m->follower_count < RELAY_MATCH_MAX_FOLLOWERS, "there is no room for a follower");
    m->followers[++m->follower_count] = f;
    f->match = m;
    f->context.has_foreign = m->desc.has_foreign;
    f->game = m->desc.game ? *m->desc.game : roll_game(&f->context);
    f->seat = arrival->seat;
    f->seat_count = arrival->seat_count ? arrival->seat_count : 1;
    f->frame_rate = 60;
    f->next_frame_ns = tr_network_clock(m->network, NULL) + m->follower_count * 7 % 16 * MILLISECOND_NS;
    (void)snprintf(f->address, sizeof f->address, "peer %" PRIu32, m->follower_count);
    tr_error error;
    tr_key key;
    const tr_seat usual = arrival->seat ? arrival->seat : TR_MAX_SEATS;
    const tr_seat identity = arrival->key_of ? arrival->key_of : usual;
    require(!m->desc.secure || !tr_key_for_seat(&m->secret, identity, &key, &error), "%s", error.message);
    f->tap.below = m->desc.over_datagrams
                       ? add_connection_layer(m, f->address, &f->udp)
                       : add_endpoint(m->network, m->desc.secure, f->address,
                                      (tr_secure_desc){.key = &key, .identity = identity}, &f->secure);
    tr_peer_desc desc = m->desc.peer;
    desc.match = m->match;
    desc.match.game = &f->game;
    desc.ticks = m->desc.ticks;
    desc.relay = "relay";
    desc.seat = arrival->seat;
    desc.seat_count = arrival->seat_count;
    desc.allocator = arrival->allocator;
    desc.rejoin = arrival->rejoin;
    desc.spectator_delay = arrival->spectator_delay;
    desc.transport = packet_tap_transport(&f->tap);
    desc.input = supply_input;
    desc.user = f;
    f->peer = tr_peer_create(&desc, &error);
    require(f->peer, "%s: %s", f->address, error.message);
    f->world = tr_peer_world(f->peer);
    if (m->desc.watched) {
        presenter_open(&f->presenter, f->world, m->desc.seed);
    }
    return f;
}

void relay_match_start_server(relay_match *m) {
    tr_error error;
    m->server = tr_server_create(&m->desc.server, &error);
    require(m->server, "%s", error.message);
    m->world = tr_server_world(m->server);
}

relay_match *relay_match_open(const relay_match_desc *given) {
    relay_match *m = calloc(1, sizeof *m);
    require(m, "out of memory");
    relay_match_desc *desc = &m->desc;
    *desc = *given;
    desc->seats = desc->seats ? desc->seats : 2;
    desc->ticks = desc->ticks ? desc->ticks : 300;
    m->context = (roll_context){.first_tick = desc->first_tick,
                                .has_foreign = desc->has_foreign,
                                .inputs = calloc(desc->ticks * desc->seats, sizeof(RollInput))};
    m->game = desc->game ? *desc->game : roll_game(&m->context);
    m->match = (tr_match_desc){&m->game, desc->seats, .first_tick = desc->first_tick, .setup = m->setup,
                               .setup_size = tr_game_make_setup(&m->game, desc->seed, m->setup, sizeof m->setup)};
    m->network = tr_network_create(&(tr_network_desc){desc->seed, desc->conditions}, NULL);
    require(m->network && m->context.inputs && m->match.setup_size <= sizeof m->setup, "cannot set up the match");
    m->secret = (tr_key){{1, 2, 3}};
    desc->server.match = m->match;
    desc->server.ticks = desc->ticks;
    desc->server.relay = true;
    desc->server.transport = desc->over_datagrams
                                 ? add_connection_layer(m, "relay", &m->udp)
                                 : add_endpoint(m->network, m->desc.secure, "relay",
                                                (tr_secure_desc){.key = &m->secret, .per_seat = true}, &m->secure);
    relay_match_start_server(m);
    for (uint32_t seat = 1; seat <= desc->seats - desc->empty_seats; seat++) {
        relay_match_add(m, &(relay_arrival){.seat = (tr_seat)seat});
    }
    return m;
}

void relay_match_leave(follower *f) {
    tr_peer_destroy(f->peer);
    if (f->peer && f->presenter.world) {
        presenter_close(&f->presenter);
    }
    tr_secure_destroy(f->secure);
    tr_udp_destroy(f->udp);
    f->udp = NULL;
    f->peer = NULL;
    f->world = NULL;
    f->secure = NULL;
}

void relay_match_kill(follower *f) {
    require(!tr_network_kill(f->match->network, f->address), "cannot kill %s", f->address);
    relay_match_leave(f);
}

void relay_match_cut_off(follower *f, bool cut) {
    require(!tr_network_set_side(f->match->network, f->address, cut), "cannot cut off %s", f->address);
}

void relay_match_stop_server(relay_match *m) {
    tr_server_destroy(m->server);
    m->server = NULL;
    m->world = NULL;
}

void relay_match_close(relay_match *m) {
    for (uint32_t i = 1; i <= m->follower_count; i++) {
        relay_match_leave(m->followers[i]);
        packet_tap_free(&m->followers[i]->tap);
        free(m->followers[i]->events.items);
        free(m->followers[i]);
    }
    relay_match_stop_server(m);
    tr_secure_destroy(m->secure);
    tr_udp_destroy(m->udp);
    tr_network_destroy(m->network);
    free(m->events.items);
    free(m->context.inputs);
    free(m->context.deeds);
    free(m);
}

static void play_frame(follower *f) {
    const relay_match *m = f->match;
    const uint64_t steps = f->context.steps;
    const tr_status status = tr_peer_update(f->peer, tr_network_clock(m->network, f->address));
    require(!status || f->may_fail, "seed %" PRIu64 ", %s: %s", m->desc.seed, f->address,
            tr_peer_error(f->peer)->message);
    f->failures += status != TR_OK;
    f->most_steps = TR_MAX(f->most_steps, f->context.steps - steps);
    take_events(f);
    if (f->presenter.world) {
        presenter_watch(&f->presenter);
    }
}

void relay_match_play(relay_match *m, uint64_t milliseconds) {
    for (uint64_t elapsed = 0; elapsed < milliseconds; elapsed++) {
        tr_network_advance(m->network, MILLISECOND_NS);
        const uint64_t now = tr_network_clock(m->network, NULL);
        if (now >= m->next_frame_ns && m->server && !m->paused) {
            require(!tr_server_update(m->server, now) || m->may_fail, "seed %" PRIu64 ": %s", m->desc.seed,
                    tr_server_error(m->server)->message);
            for (tr_match_event event; tr_server_poll(m->server, &event);) {
                log_event(&m->events, &event);
            }
        }
        m->next_frame_ns += now >= m->next_frame_ns ? SECOND_NS / SERVER_FRAME_RATE : 0;
        for (uint32_t i = 1; i <= m->follower_count; i++) {
            follower *f = m->followers[i];
            if (now >= f->next_frame_ns && f->peer && !f->paused) {
                play_frame(f);
            }
            f->next_frame_ns += now >= f->next_frame_ns ? SECOND_NS / f->frame_rate : 0;
        }
    }
}

static const follower *first_pending(const relay_match *m) {
    for (uint32_t i = 1; i <= m->follower_count; i++) {
        if (m->followers[i]->peer && tr_peer_get_result(m->followers[i]->peer).state == TR_RESULT_PENDING) {
            return m->followers[i];
        }
    }
    return NULL;
}

void relay_match_finish(relay_match *m) {
    const uint64_t most = m->desc.ticks * 1000 / 60 + SETTLING_SECONDS * UINT64_C(1000);
    for (uint64_t played = 0; (m->server && !tr_server_finished(m->server)) || first_pending(m); played += 10) {
        require(played < most, "seed %" PRIu64 ": %s does not finish", m->desc.seed,
                first_pending(m) ? first_pending(m)->address : "the relay");
        relay_match_play(m, 10);
    }
}

uint32_t relay_match_require_agreement(relay_match *m) {
    relay_match_finish(m);
    const tr_match_result truth = tr_server_get_result(m->server);
    require(truth.state == TR_RESULT_CONFIRMED && truth.checksum == checksum_now(m->world), "the relay has no result");
    require(m->desc.game || m->desc.server.from ||
                truth.checksum == roll_straight_checksum(&m->context, m->match, m->desc.ticks),
            "seed %" PRIu64 ": the relay differs from the straight run", m->desc.seed);
    uint32_t confirmed = 0;
    for (uint32_t i = 1; i <= m->follower_count; i++) {
        follower *f = m->followers[i];
        const tr_match_result result = f->peer ? tr_peer_get_result(f->peer) : (tr_match_result){.reason = TR_CUT_OFF};
        const bool flawed = f->context.flaw_at || f->context.flaw_period || f->context.fail_from;
        /* One that has lost its connection at the end can no longer be put right. */
        const bool stranded =
            flawed && result.reason == TR_OTHER_CHECKSUM && count_events(&f->events, TR_MATCH_DROPPED);
        if (result.reason != TR_CUT_OFF && !stranded) {
            require(result.state == TR_RESULT_CONFIRMED && result.checksum == truth.checksum &&
                        result.tick == truth.tick && checksum_now(f->world) == truth.checksum &&
                        tr_peer_finished(f->peer),
                    "seed %" PRIu64 ": %s has another result: %s", m->desc.seed, f->address, result.message);
            require(flawed || !count_events(&f->events, TR_MATCH_DESYNC), "seed %" PRIu64 ": %s has desynced",
                    m->desc.seed, f->address);
            confirmed++;
        }
    }
    return confirmed;
}

tr_match_stats follower_stats(const follower *f) {
    return tr_peer_get_stats(f->peer);
}
