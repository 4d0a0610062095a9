/* The machines of a match: their transports, and their frames. */
#include "soak.h"

#include <stdarg.h>
#include <string.h>

void soak_log(const soak_machine *m, const char *format, ...) {
    if (m->match->verbose) {
        va_list arguments;
        va_start(arguments, format);
        printf("%7.3f machine %d (seat %d): ", (double)m->match->now_us / 1e6, m->number, m->seat);
        (void)vprintf(format, arguments);
        putchar('\n');
        (void)fflush(stdout);
        va_end(arguments);
    }
}

/* Every transport of the soak is made here. */
static tr_transport open_transport(soak_machine *m) {
    soak_match *match = m->match;
    tr_transport transport = {0};
    tr_datagrams datagrams;
    require(!(match->over_datagrams ? tr_network_add_datagrams(match->network, m->address, &datagrams)
                                    : tr_network_add(match->network, m->address, &transport)) &&
                !tr_network_set_drift(match->network, m->address, (int32_t)below(match, 40000) - 20000),
            "%s", tr_network_error(match->network)->message);
    if (!match->over_datagrams) {
        return transport;
    }
    /* Key exchanges take most of a short match's time, so only some matches have them. */
    tr_key key;
    tr_error error;
    const bool keyed = match->seed % 16 == 1 && !tr_key_for_seat(&(tr_key){{1}}, 1, &key, NULL);
    m->udp = tr_udp_create(&(tr_udp_desc){.key = keyed ? &key : NULL, .unencrypted = !keyed, .datagrams = &datagrams},
                           &error);
    require_of(m, m->udp, error.message);
    return tr_udp_transport(m->udp);
}

void soak_cut(const soak_machine *from, const soak_machine *to, bool cut) {
    tr_network *network = from->match->network;
    require(!tr_network_set_cut(network, from->address, to->address, cut), "%s", tr_network_error(network)->message);
}

/* A guest whose source has a fault may end up in a minority with it, and so may the guests of that guest. */
static void share_fault_of_source(soak_machine *m) {
    EACH_MACHINE(source, m->match) {
        const bool was_there = source->world || source->gone_us + UINT64_C(1000) * SOAK_INTERRUPTION_MS > m->started_us;
        m->faulty |= was_there && source->faulty && holds_seat(source, m->source);
    }
}

static void note_source(soak_machine *m, const char *message) {
    static const char words[] = "following seat ";
    const bool follows = strncmp(message, words, sizeof words - 1) == 0;
    m->source = follows ? (tr_seat)strtoul(message + sizeof words - 1, NULL, 10) : 0;
    share_fault_of_source(m);
}

static bool poll_event(const soak_machine *m, tr_match_event *event) {
    if (m->server) {
        return tr_server_poll(m->server, event);
    }
    return m->peer ? tr_peer_poll(m->peer, event) : tr_client_poll(m->client, event);
}

/* A newcomer whose source is lost before it has passed on a leaver's last inputs is told of that leave again. */
static void forget_corrected_leave(soak_machine *m, const tr_match_event *event) {
    for (uint32_t i = m->event_count; m->source && event->kind == TR_MATCH_DISCONNECTED && i-- > 0;) {
        if (m->events[i].seat == event->seat) {
            const bool corrected = m->events[i].kind == TR_MATCH_DISCONNECTED && m->events[i].tick > event->tick;
            m->events[i].kind = corrected ? 0 : m->events[i].kind;
            return;
        }
    }
}

static void take_events(soak_machine *m) {
    for (tr_match_event event; poll_event(m, &event);) {
        soak_log(m, "%s", event.message);
        require_of(m, event.kind != TR_MATCH_DESYNC, "has seen a desync");
        if (event.kind == TR_MATCH_STARTED) {
            m->started_us = m->match->now_us;
            note_source(m, event.message);
            m->match->totals->returns += m->match->mode == SOAK_PEERS && m->first_asked;
            m->dropped |= m->first_asked != 0;
            m->starts++;
            m->started = event.tick;
            m->first_asked = m->last_asked = 0;
            m->events_before_start = m->event_count;
        } else if (event.kind == TR_MATCH_JOINED || event.kind == TR_MATCH_DISCONNECTED) {
            forget_corrected_leave(m, &event);
            require_of(m, m->event_count < SOAK_MAX_EVENTS, "gets events without end");
            m->events[m->event_count++] = (seat_event){event.kind, event.seat, event.tick};
        }
    }
}

static void give_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world;
    soak_machine *m = user;
    take_events(m);
    if (seat == m->seat) {
        require_of(m,
                   !m->last_asked || (m->match->mode == SOAK_PEERS ? tick == m->last_asked + 1 : tick > m->last_asked),
                   "is asked for its inputs out of order");
        if (!m->first_asked) {
            share_fault_of_source(m);
        }
        m->match->totals->joins += !m->first_asked && !m->founder;
        m->first_asked = m->first_asked ? m->first_asked : tick;
        m->last_asked = tick;
        m->ever_asked = true;
    }
    const soak_turn turn = soak_turn_of(m->number, seat, tick);
    memcpy(input, &turn.input, sizeof turn.input);
    const tr_command tip = {TIP, seat, .payload = &turn.tip};
    const bool floods = m->command_flood_until_us > m->match->now_us;
    for (uint32_t count = floods ? 2 * TR_MAX_CLIENT_COMMANDS : turn.tip != 0; count > 0; count--) {
        const tr_status status = m->peer ? tr_peer_submit(m->peer, &tip) : tr_client_submit(m->client, &tip);
        /* A connection to a server may have ended earlier in this update. */
        require_of(m, !status || m->match->mode != SOAK_PEERS, tr_peer_error(m->peer)->message);
    }
}

/* A founder knows the founders below it. A guest knows one player, or all of them. */
static bool choose_addresses(soak_machine *m, tr_peer_desc *desc) {
    soak_match *match = m->match;
    const bool knows_all = one_in(match, 2);
    const soak_machine *known = NULL;
    uint32_t count = 0;
    EACH_MACHINE(other, match) {
        if (other->peer && other->seat && other->seat != m->seat && (other->founder || other->ever_asked) &&
            (!m->founder || other->seat < m->seat)) {
            known = one_in(match, ++count) ? other : known;
            desc->addresses[other->seat - 1] = knows_all ? other->address : NULL;
        }
    }
    if (known) {
        desc->addresses[known->seat - 1] = known->address;
    }
    /* Until the start, only the first seat is sure to hear where every founder is. */
    if (m->founder && m->seat > 1) {
        EACH_MACHINE(other, match) {
            desc->addresses[0] = other->peer && other->seat == 1 ? other->address : desc->addresses[0];
        }
    }
    return known || (m->founder && m->seat == 1);
}

static bool start_peer(soak_machine *m, tr_error *error) {
    soak_match *match = m->match;
    const bool relayed = match->mode == SOAK_RELAY;
    m->window = relayed && !one_in(match, 4) ? SOAK_ROOMY_WINDOW : match->window;
    m->input_delay = one_in(match, 2) ? 0 : below(match, m->window + 1);
    tr_peer_desc desc = {.match = match->desc,
                         .seat = m->seat,
                         .seat_count = m->seat_count,
                         .input = give_input,
                         .user = m,
                         .window = m->window,
                         .relay = relayed ? match->machines[0].address : NULL,
                         .input_delay = m->input_delay,
                         .ticks = match->ticks,
                         .rejoin = !m->founder,
                         .seek_majority = !one_in(match, 3),
                         .spectator_delay = one_in(match, 2) ? 0 : below(match, SOAK_TICK_RATE),
                         .interruption_ms = SOAK_INTERRUPTION_MS,
                         .timeout_ms = SOAK_TIMEOUT_MS};
    if (!relayed && !choose_addresses(m, &desc)) {
        return false;
    }
    desc.transport = relayed ? soak_flooding_transport(m, open_transport(m)) : open_transport(m);
    m->peer = tr_peer_create(&desc, error);
    m->world = m->peer ? tr_peer_world(m->peer) : NULL;
    return true;
}

static void start_server(soak_machine *m, tr_error *error) {
    soak_match *match = m->match;
    const bool relay = match->mode == SOAK_RELAY;
    const uint32_t spectator_delay = relay && one_in(match, 2) ? below(match, 2 * SOAK_TICK_RATE) : 0;
    m->server = tr_server_create(&(tr_server_desc){.match = match->desc,
                                                   .transport = open_transport(m),
                                                   .ticks = match->ticks,
                                                   .min_clients = below(match, 2),
                                                   .state_rate = relay ? 0 : SOAK_TICK_RATE / 2,
                                                   .relay = relay,
                                                   .spectator_delay = spectator_delay,
                                                   .interruption_ms = SOAK_INTERRUPTION_MS,
                                                   .timeout_ms = SOAK_TIMEOUT_MS},
                                 error);
    m->world = m->server ? tr_server_world(m->server) : NULL;
}

static void start_client(soak_machine *m, tr_error *error) {
    const soak_match *match = m->match;
    m->client = tr_client_create(&(tr_client_desc){.match = match->desc,
                                                   .ticks = match->ticks,
                                                   .address = match->machines[0].address,
                                                   .seat = m->seat,
                                                   .transport = soak_flooding_transport(m, open_transport(m)),
                                                   .input = give_input,
                                                   .user = m,
                                                   .interruption_ms = SOAK_INTERRUPTION_MS,
                                                   .timeout_ms = SOAK_TIMEOUT_MS},
                                 error);
    m->world = m->client ? tr_client_world(m->client) : NULL;
}

/* A restarted program often has the address of the one that crashed. */
static void choose_own_address(soak_machine *m) {
    (void)snprintf(m->address, sizeof m->address, "m%d", m->number);
    EACH_MACHINE(former, m->match) {
        if (former->address_free && former->seat == m->seat && !former->cut_until_us && one_in(m->match, 2)) {
            memcpy(m->address, former->address, sizeof m->address);
            former->address_free = false;
            return;
        }
    }
}

soak_machine *soak_start(soak_match *match, soak_arrival arrival) {
    static const uint32_t frame_rates[] = {20, 30, 30, 30, 30, 48};
    if (match->machine_count == SOAK_MAX_MACHINES) {
        return NULL;
    }
    soak_machine *m = &match->machines[match->machine_count];
    *m = (soak_machine){.match = match,
                        .number = (uint8_t)(match->machine_count + 1),
                        .seat = arrival.seat,
                        .seat_count = arrival.seat_count,
                        .founder = arrival.founder,
                        .lingers = one_in(match, 4)};
    m->frame_us = 1000000 / (arrival.serves ? SOAK_TICK_RATE : frame_rates[below(match, 6)]);
    m->next_frame_us = match->now_us + below(match, (uint32_t)m->frame_us);
    choose_own_address(m);
    tr_error error = {0};
    if (arrival.serves) {
        start_server(m, &error);
    } else if (match->mode == SOAK_SERVER) {
        start_client(m, &error);
    } else if (!start_peer(m, &error)) {
        return NULL;
    }
    require_of(m, m->world, error.message);
    match->machine_count++;
    EACH_MACHINE(other, match) {
        if (other->cut_until_us && other->world) {
            soak_cut(other, m, other->unheard);
            soak_cut(m, other, other->deaf);
        }
    }
    soak_log(m, "starts at %s%s", m->address, m->founder ? ", as a founder" : "");
    return m;
}

void soak_stop(soak_machine *m, bool crashes) {
    tr_network *network = m->match->network;
    require(!crashes || !tr_network_kill(network, m->address), "%s", tr_network_error(network)->message);
    tr_peer_destroy(m->peer);
    tr_server_destroy(m->server);
    tr_client_destroy(m->client);
    tr_udp_destroy(m->udp);
    m->udp = NULL;
    /* What it has sent may still arrive, but nobody answers at its address. */
    require(!tr_network_kill(network, m->address), "%s", tr_network_error(network)->message);
    m->address_free = crashes;
    m->gone_us = m->match->now_us;
    m->peer = NULL;
    m->server = NULL;
    m->client = NULL;
    m->world = NULL;
}

static tr_match_result update(const soak_machine *m, bool *finished) {
    const uint64_t now_ns = tr_network_clock(m->match->network, m->address);
    if (m->peer) {
        require_of(m, !tr_peer_update(m->peer, now_ns), tr_peer_error(m->peer)->message);
        *finished = tr_peer_finished(m->peer);
        return tr_peer_get_result(m->peer);
    }
    if (m->server) {
        require_of(m, !tr_server_update(m->server, now_ns), tr_server_error(m->server)->message);
        *finished = tr_server_finished(m->server);
        return tr_server_get_result(m->server);
    }
    require_of(m, !tr_client_update(m->client, now_ns), tr_client_error(m->client)->message);
    *finished = tr_client_finished(m->client);
    return tr_client_get_result(m->client);
}

static void play_frame(soak_machine *m) {
    soak_match *match = m->match;
    bool finished;
    const tr_match_result result = update(m, &finished);
    take_events(m);
    require_of(m,
               !m->result.state || (result.state == m->result.state && result.reason == m->result.reason &&
                                    result.checksum == m->result.checksum),
               "has changed its result");
    require_of(m, result.state || !finished, "has finished without a result");
    if (result.state && !m->result.state) {
        m->result = result;
        soak_log(m, "has the result %016" PRIx64 ": %s", result.checksum, result.reason ? result.message : "confirmed");
        soak_judge_machine(m);
    }
    if (!m->voted_us && m->first_asked && tr_final_tick(m->world) >= m->first_asked) {
        m->voted_us = match->now_us;
    }
    if (!m->first_asked || m->result.state || m->final_tick != tr_final_tick(m->world)) {
        m->final_tick = tr_final_tick(m->world);
        m->moved_us = match->now_us;
    }
    require_of(m,
               match->storm || match->victim || match->lost_voters ||
                   match->now_us - m->moved_us < UINT64_C(900) * SOAK_TIMEOUT_MS,
               "has stood still for about the timeout, though nothing has failed");
    m->waits = m->peer ? tr_peer_get_stats(m->peer).waits : 0;
    const uint64_t ticks = tr_now(m->world) - match->desc.first_tick;
    match->furthest = ticks > match->furthest ? ticks : match->furthest;
    m->finished |= finished || result.reason == TR_CUT_OFF;
    if (m->finished && !m->lingers) {
        soak_log(m, "exits");
        soak_stop(m, false);
    }
}

static void mend_links(soak_machine *m) {
    soak_log(m, "has its links back");
    m->cut_until_us = 0;
    m->deaf = m->unheard = false;
    EACH_MACHINE(other, m->match) {
        soak_cut(m, other, false);
        soak_cut(other, m, false);
    }
}

void soak_play(soak_match *match, uint64_t milliseconds) {
    for (const uint64_t end_us = match->now_us + 1000 * milliseconds; match->now_us < end_us;) {
        soak_machine *next = NULL;
        EACH_MACHINE(m, match) {
            next = m->world && m->next_frame_us < (next ? next->next_frame_us : end_us) ? m : next;
        }
        const uint64_t now_us = next ? next->next_frame_us : end_us;
        tr_network_advance(match->network, 1000 * (now_us - match->now_us));
        match->now_us = now_us;
        EACH_MACHINE(m, match) {
            if (m->cut_until_us && m->cut_until_us <= now_us) {
                mend_links(m);
            }
        }
        if (next) {
            next->next_frame_us += next->frame_us;
        }
        if (next && next->frozen_until_us <= now_us) {
            play_frame(next);
        }
    }
}
