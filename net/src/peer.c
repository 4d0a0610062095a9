#include "peer_state.h"

#include "sim/src/commands.h"

#include <stdarg.h>
#include <stdio.h>

enum { DEFAULT_WINDOW = 32 };
#define SECOND_NS UINT64_C(1000000000)

static tr_status check_desc(const tr_peer_desc *desc, uint32_t window, tr_error *error) {
    const tr_transport *transport = &desc->transport;
    if (desc->match.seats < 2 || desc->match.seats > TR_MAX_PEERS) {
        return tr_error_set(error, desc->match.seats < 2 ? TR_ERR_INVALID : TR_ERR_LIMIT,
                            "a peer match has 2 to %d seats, not %" PRIu32, TR_MAX_PEERS, desc->match.seats);
    }
    if (desc->seat == 0 || desc->seat > desc->match.seats) {
        return tr_error_set(error, TR_ERR_INVALID, "there is no seat %d; seats are 1 to %" PRIu32, desc->seat,
                            desc->match.seats);
    }
    if (!desc->input) {
        return tr_error_set(error, TR_ERR_INVALID, "a peer needs an input function");
    }
    if (!transport->connect || !transport->disconnect || !transport->poll || !transport->send_reliable ||
        !transport->send_unreliable) {
        return tr_error_set(error, TR_ERR_INVALID, "the transport lacks one of its five functions");
    }
    if (window > TR_MAX_HISTORY) {
        return tr_error_set(error, TR_ERR_LIMIT, "the window is %" PRIu32 "; the limit is %d", window, TR_MAX_HISTORY);
    }
    if (desc->input_delay > window) {
        return tr_error_set(error, TR_ERR_LIMIT, "the input delay of %" PRIu32 " is more than the window of %" PRIu32,
                            desc->input_delay, window);
    }
    const tr_status status = TR_CHECK_RESERVED(transport, error);
    return status ? status : TR_CHECK_RESERVED(desc, error);
}

static tr_status allocate_parts(tr_peer *peer, tr_error *error) {
    /* Another peer can be a window ahead of us while it lacks a window of our inputs. */
    const uint32_t capacity = 2 * (peer->window + peer->input_delay) + 8;
    peer->log = (tr_input_log){.seats = peer->seats, .size = peer->world->input.packed_size, .capacity = capacity};
    peer->log.bytes = tr_alloc_zero(&peer->allocator, capacity, (size_t)peer->seats * peer->log.size);
    peer->inputs = tr_alloc(&peer->allocator, peer->window, tr_inputs_size(peer->world));
    peer->check_count = 2 * capacity / TR_CHECK_INTERVAL + 2;
    peer->checks = tr_alloc_zero(&peer->allocator, peer->check_count, sizeof *peer->checks);
    peer->log.commands = tr_alloc_zero(&peer->allocator, (size_t)capacity * peer->seats, sizeof(tr_bytes));
    if (!peer->log.bytes || !peer->log.commands || !peer->inputs || !peer->checks) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a peer");
    }
    /* The ticks before the first delayed input have none. */
    peer->log.known[peer->seat - 1] = TR_MIN(peer->input_delay, peer->last_tick);
    return TR_OK;
}

tr_peer *tr_peer_create(const tr_peer_desc *desc, tr_error *error) {
    if (!desc) {
        tr_error_set(error, TR_ERR_INVALID, "a peer needs a descriptor");
        return NULL;
    }
    const uint32_t window = desc->window ? desc->window : DEFAULT_WINDOW;
    tr_allocator allocator;
    if (check_desc(desc, window, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_world *world = tr_game_start(&desc->match, window, &allocator, error);
    if (!world) {
        return NULL;
    }
    tr_peer *peer = tr_alloc(&allocator, 1, sizeof *peer);
    if (!peer) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a peer");
        tr_world_destroy(world);
        return NULL;
    }
    *peer = (tr_peer){.allocator = allocator,
                      .world = world,
                      .transport = desc->transport,
                      .input = desc->input,
                      .user = desc->user,
                      .seat = desc->seat,
                      .seats = (tr_seat)desc->match.seats,
                      .window = window,
                      .input_delay = desc->input_delay,
                      .tick_rate = world->origin.tick_rate,
                      .first_tick = desc->match.first_tick,
                      .last_tick = desc->ticks ? desc->ticks : UINT64_MAX};
    tr_world_hold(world, TR_HOLD_MATCH);
    if (allocate_parts(peer, error) || tr_handshake_begin(peer, desc, error)) {
        tr_peer_destroy(peer);
        return NULL;
    }
    return peer;
}

void tr_peer_destroy(tr_peer *peer) {
    if (!peer) {
        return;
    }
    for (size_t i = 0; i < TR_MAX_CALLERS; i++) {
        if (peer->callers[i].connection.number) {
            peer->transport.disconnect(peer->transport.user, peer->callers[i].connection);
        }
    }
    const tr_allocator allocator = peer->allocator;
    tr_world_destroy(peer->world);
    for (size_t i = 0; peer->log.commands && i < (size_t)peer->log.capacity * peer->seats; i++) {
        tr_free(&allocator, peer->log.commands[i].items);
    }
    tr_free(&allocator, peer->log.commands);
    tr_free(&allocator, peer->queue.items);
    tr_free(&allocator, peer->log.bytes);
    tr_free(&allocator, peer->inputs);
    tr_free(&allocator, peer->checks);
    tr_free(&allocator, peer);
}

static void add_time(tr_peer *peer, uint64_t now_ns, bool was_started) {
    /* A peer cannot run more than a window at once anyway, and the cap keeps the product in range. */
    const uint64_t elapsed =
        now_ns > peer->updated_ns ? TR_MIN(now_ns - peer->updated_ns, TR_MAX_HISTORY * SECOND_NS) : 0;
    peer->owed += was_started ? elapsed * peer->tick_rate : TR_FIRST_TICK_OWED;
}

tr_status tr_peer_update(tr_peer *peer, uint64_t now_ns) {
    if (peer->updating || peer->world->busy || peer->world->hold == TR_HOLD_REPORT) {
        return tr_error_set(&peer->error, TR_ERR_BUSY, "tr_peer_update cannot be called from a callback");
    }
    const bool was_started = peer->started;
    const uint64_t reached = peer->reached;
    tr_status status = TR_OK;
    peer->updating = true;
    tr_exchange_receive(peer, now_ns);
    tr_exchange_greet(peer);
    if (peer->started) {
        add_time(peer, now_ns, was_started);
        status = tr_prediction_advance(peer);
        /* While no tick runs, the others may be waiting for a packet that was lost. */
        if (peer->reached != reached || now_ns - peer->sent_ns >= 2 * SECOND_NS / peer->tick_rate) {
            tr_exchange_send(peer);
            peer->sent_ns = now_ns;
        }
    }
    peer->updated_ns = now_ns;
    peer->updating = false;
    if (status) {
        peer->error = *tr_world_error(peer->world);
    }
    return status;
}

tr_status tr_peer_submit(tr_peer *peer, const tr_command *command) {
    tr_command own = *command;
    own.seat = peer->seat;
    if (peer->world->busy) {
        return tr_error_set(&peer->error, TR_ERR_BUSY, "tr_peer_submit cannot be called from a system or hook");
    }
    if (command->kind != TR_DELIVER || (command->seat && command->seat != peer->seat)) {
        return tr_error_set(&peer->error, TR_ERR_INVALID,
                            "a peer can submit only commands and messages, from its own seat");
    }
    if (peer->log.known[peer->seat - 1] == peer->last_tick) {
        return tr_error_set(&peer->error, TR_ERR_FINAL, "the match has no tick left for a command");
    }
    if (peer->queue.count > TR_MAX_QUEUED_COMMANDS - TR_MAX_COMMAND_SIZE) {
        return tr_error_set(&peer->error, TR_ERR_LIMIT,
                            "the commands that wait for a tick are at the limit of %d bytes", TR_MAX_QUEUED_COMMANDS);
    }
    const tr_status status = tr_commands_append(peer->world, &peer->queue, &own);
    if (status) {
        peer->error = *tr_world_error(peer->world);
    }
    return status;
}

const tr_error *tr_peer_error(const tr_peer *peer) {
    return &peer->error;
}

tr_world *tr_peer_world(const tr_peer *peer) {
    return peer->world;
}

bool tr_peer_finished(const tr_peer *peer) {
    bool finished = peer->latest_check.tick == peer->last_tick;
    for (uint32_t i = 0; i < peer->seats; i++) {
        const tr_remote *remote = &peer->remotes[i];
        finished = finished && (!remote->connection.number ||
                                (remote->acknowledged == peer->last_tick && remote->check_sent == peer->last_tick &&
                                 remote->check_received == peer->last_tick));
    }
    return finished;
}

tr_peer_stats tr_peer_get_stats(const tr_peer *peer) {
    return peer->stats;
}

void tr_peer_report(tr_peer *peer, tr_peer_event_kind kind, tr_seat seat, uint64_t tick, const char *format, ...) {
    /* Only refusals can come without end, so they may not take the room that the other kinds need. */
    if (kind == TR_PEER_REFUSED && peer->event_count >= TR_MAX_PEERS) {
        return;
    }
    tr_peer_event *event = &peer->events[(peer->first_event + peer->event_count++) % TR_MAX_PEER_EVENTS];
    *event = (tr_peer_event){.kind = kind, .seat = seat, .tick = peer->first_tick + tick};
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(event->message, sizeof event->message, format, arguments);
    va_end(arguments);
}

bool tr_peer_poll(tr_peer *peer, tr_peer_event *event) {
    if (peer->event_count == 0) {
        return false;
    }
    *event = peer->events[peer->first_event];
    peer->first_event = (peer->first_event + 1) % TR_MAX_PEER_EVENTS;
    peer->event_count--;
    return true;
}
