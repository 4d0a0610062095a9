#include "snapshot/src/files/recorder.h"
#include "snapshot/src/present/source.h"
#include "state.h"

enum { DEFAULT_WINDOW = 32, DEFAULT_SPECTATORS = 8 };

static tr_status check_delay(uint32_t delay, uint32_t window, tr_error *error) {
    return delay > window
               ? tr_error_set(error, TR_ERR_LIMIT, "the input delay of %" PRIu32 " is more than the window of %" PRIu32,
                              delay, window)
               : TR_OK;
}

static tr_status check_seats(const tr_peer_desc *desc, tr_error *error) {
    const uint32_t seats = desc->match.seats;
    const uint32_t founders = seats - TR_MIN(desc->match.late_seats, seats);
    const uint64_t last = (uint64_t)desc->seat + TR_MAX(desc->seat_count, 1) - 1;
    if (seats < 2 || seats > TR_MAX_PEERS) {
        return tr_error_set(error, seats < 2 ? TR_ERR_INVALID : TR_ERR_LIMIT,
                            "a peer match has 2 to %d seats, not %" PRIu32, TR_MAX_PEERS, seats);
    }
    if (last > seats || (desc->seat == 0 && desc->seat_count > 0)) {
        return tr_error_set(error, TR_ERR_INVALID, "there is no seat %" PRIu64 "; seats are 1 to %" PRIu32,
                            desc->seat ? last : 0, seats);
    }
    if (founders == 0 || (desc->seat <= founders && last > founders && !desc->rejoin)) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "some seat must start the match, and a machine's seats are all late or none");
    }
    for (uint32_t i = 0; i < seats; i++) {
        if (desc->addresses[i] && strlen(desc->addresses[i]) > TR_MAX_ADDRESS) {
            return tr_error_set(error, TR_ERR_LIMIT, "the address of seat %" PRIu32 " is longer than %d bytes", i + 1,
                                TR_MAX_ADDRESS);
        }
    }
    return TR_OK;
}

static tr_status check_desc(const tr_peer_desc *desc, uint32_t window, tr_error *error) {
    if (desc->seat && !desc->input) {
        return tr_error_set(error, TR_ERR_INVALID, "a peer needs an input function");
    }
    if (window > TR_MAX_WINDOW) {
        return tr_error_set(error, TR_ERR_LIMIT, "the window is %" PRIu32 "; the limit is %d", window, TR_MAX_WINDOW);
    }
    if (desc->max_spectators > TR_MAX_SPECTATORS) {
        return tr_error_set(error, TR_ERR_LIMIT, "a peer takes at most %d spectators", TR_MAX_SPECTATORS);
    }
    tr_status status = check_seats(desc, error);
    status = status ? status : check_delay(desc->input_delay, window, error);
    return status ? status : TR_REQUIRE_RESERVED(desc, error);
}

static void describe(tr_peer *peer, const tr_peer_desc *desc, uint32_t window) {
    peer->input = desc->input;
    peer->predict = desc->predict;
    peer->user = desc->user;
    peer->charter = (tr_charter){TR_PEER_MODE, desc->match.late_seats, window, desc->ticks};
    peer->seats = (tr_seat)desc->match.seats;
    peer->seat = peer->hello.seat = desc->seat;
    peer->seat_count = peer->hello.seat_count = (uint8_t)(desc->seat ? TR_MAX(desc->seat_count, 1) : 0);
    peer->window = window;
    peer->input_delay = desc->input_delay;
    peer->spectator_delay = desc->spectator_delay;
    peer->max_spectators = desc->max_spectators ? desc->max_spectators : DEFAULT_SPECTATORS;
    peer->first_tick = desc->match.first_tick;
    peer->last_tick = desc->ticks ? desc->ticks : UINT64_MAX;
    TR_EACH_SEAT(seat, peer) {
        tr_seat_state *state = tr_state_of(peer, seat);
        const char *address = desc->addresses[seat - 1];
        state->tenure.standing = seat > peer->seats - desc->match.late_seats ? TR_VACANT : TR_SEATED;
        state->address_given = address != NULL;
        memcpy(state->address, address ? address : "", address ? strlen(address) : 0);
    }
    peer->member = peer->seat && !desc->rejoin && tr_state_of(peer, peer->seat)->tenure.standing == TR_SEATED;
}

static tr_status set_up(tr_peer *peer, const tr_peer_desc *desc, tr_error *error) {
    const tr_allocator *allocator = &peer->port.allocator;
    /* The second window keeps a tick long enough to explain a desync in it. */
    peer->world = tr_game_start(&desc->match, 2 * peer->window, allocator, error);
    if (!peer->world) {
        return TR_ERR_GAME;
    }
    tr_set_controller(peer->world, TR_BY_DRIVER);
    const uint32_t capacity = tr_log_capacity(peer->window);
    peer->check_count = capacity / TR_CHECK_INTERVAL + 2;
    peer->checks = tr_alloc_zero(allocator, peer->check_count, sizeof *peer->checks);
    if (!peer->checks ||
        !tr_input_log_init(&peer->log, allocator, peer->seats, peer->world->registry.input.packed_size, capacity) ||
        !tr_values_reserve(&peer->inputs, allocator, peer->window, tr_inputs_size(peer->world), 0) ||
        tr_hello_make(&peer->hello, peer->world, &peer->charter)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a peer");
    }
    tr_founding_delay_inputs(peer);
    /* After the hello, which is of the first state that the others can build too. */
    const tr_status status = desc->from ? tr_resume_from(peer, desc->from, error) : TR_OK;
    if (status) {
        return status;
    }
    if (tr_present_attach_driver(peer->world, NULL) ||
        tr_set_recordability(peer->world, desc->from ? TR_RECORDABLE : TR_PROVISIONAL, NULL)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a peer");
    }
    if (!peer->member) {
        tr_outboxes_abandon(peer->world); /* a guest's world will come from the match */
        tr_guest_begin(peer);
    }
    return tr_partners_dial_given(peer, error);
}

tr_peer *tr_peer_create(const tr_peer_desc *desc, tr_error *error) {
    const uint32_t window = desc->window ? desc->window : DEFAULT_WINDOW;
    tr_allocator allocator;
    if (check_desc(desc, window, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_peer *peer = tr_alloc_zero(&allocator, 1, sizeof *peer);
    if (!peer) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a peer");
        return NULL;
    }
    describe(peer, desc, window);
    if (tr_port_init(&peer->port, &desc->transport, &allocator, desc->interruption_ms, desc->timeout_ms, error) ||
        set_up(peer, desc, error)) {
        tr_peer_destroy(peer);
        return NULL;
    }
    return peer;
}

void tr_peer_destroy(tr_peer *peer) {
    if (!peer) {
        return;
    }
    const tr_allocator allocator = peer->port.allocator;
    TR_EACH_PARTNER(partner, peer) {
        tr_bye_send(&peer->port, &partner->channel, TR_BYE_QUIETLY);
        tr_partner_forget(peer, partner);
    }
    tr_port_flush(&peer->port);
    TR_EACH_SEAT(seat, peer) {
        tr_snapshot_destroy(peer->disputes[seat - 1].ours);
        tr_snapshot_destroy(peer->disputes[seat - 1].theirs);
        tr_free(&allocator, tr_state_of(peer, seat)->queue.items);
    }
    tr_world_destroy(peer->world);
    tr_input_log_release(&peer->log, &allocator);
    tr_port_release(&peer->port);
    tr_free(&allocator, peer->guest.backlog.items);
    tr_free(&allocator, peer->inputs.block);
    tr_free(&allocator, peer->checks);
    tr_free(&allocator, peer);
}

/* While no tick runs, the others may be waiting for a packet that was lost. But a machine whose steps keep failing
 * falls silent, or they would wait for it without end. */
static void send_inputs(tr_peer *peer, bool ticked) {
    const tr_port *port = &peer->port;
    const uint64_t pause = TR_MIN(2 * TR_SECOND_NS / peer->world->registry.origin.tick_rate, TR_SECOND_NS / 10);
    if (ticked || (port->now_ns - peer->sent_ns >= pause && port->now_ns - peer->well_ns <= port->interruption_ns)) {
        tr_inputs_send(peer);
        peer->sent_ns = port->now_ns;
    }
}

static tr_status play(tr_peer *peer) {
    const uint64_t reached = peer->reached;
    tr_status status = peer->member ? TR_OK : tr_guest_advance(peer);
    if (peer->member && peer->running) {
        tr_sponsor_serve(peer);
    } else if (peer->member) {
        status = tr_resume_advance(peer);
    }
    status = status || !peer->running ? status : tr_prediction_advance(peer);
    peer->well_ns = status ? peer->well_ns : peer->port.now_ns;
    if (peer->member && peer->running) {
        send_inputs(peer, peer->reached != reached);
    }
    return status ? status : tr_agreement_explain(peer);
}

tr_status tr_peer_update(tr_peer *peer, uint64_t now_ns) {
    if (tr_port_require_idle(&peer->port, peer->world, "tr_peer_update")) {
        return TR_ERR_BUSY;
    }
    peer->port.updating = true;
    tr_clock_advance(peer, tr_port_set_time(&peer->port, now_ns));
    tr_status status = tr_port_receive(&peer->port, tr_partners_handle, peer);
    if (!status) {
        tr_partners_tend(peer);
        tr_membership_reconcile(peer);
        status = play(peer);
    }
    tr_partners_send(peer);
    tr_port_flush(&peer->port);
    peer->port.updating = false;
    return status;
}

tr_status tr_peer_submit(tr_peer *peer, const tr_command *command) {
    tr_error *error = &peer->port.error;
    tr_command own = *command;
    own.seat = command->seat ? command->seat : peer->seat;
    if (peer->world->run.depth) {
        return tr_error_set(error, TR_ERR_BUSY, "tr_peer_submit cannot be called from a system or hook");
    }
    if (command->kind != TR_DELIVER || !tr_is_own(peer, own.seat)) {
        return tr_error_set(error, TR_ERR_INVALID, "a peer can submit only commands and messages, from its own seat");
    }
    tr_bytes *queue = &tr_state_of(peer, own.seat)->queue;
    const uint32_t before = queue->count;
    if (tr_port_queue_command(&peer->port, peer->world, queue, &own,
                              peer->log.known[own.seat - 1] == peer->last_tick)) {
        return error->status;
    }
    if (!tr_prediction_can_carry(peer, own.seat)) {
        queue->count = before;
        return tr_error_set(error, TR_ERR_FINAL, "the commands that wait already fill the match's last ticks");
    }
    if (!tr_input_log_reserve(&peer->log, &peer->port.allocator, own.seat, queue->count)) {
        queue->count = before;
        return tr_port_out_of_memory(&peer->port);
    }
    return TR_OK;
}

tr_status tr_peer_set_input_delay(tr_peer *peer, uint32_t ticks) {
    const tr_status status = check_delay(ticks, peer->window, &peer->port.error);
    peer->input_delay = status ? peer->input_delay : ticks;
    return status;
}

const tr_error *tr_peer_error(const tr_peer *peer) {
    return &peer->port.error;
}

tr_world *tr_peer_world(const tr_peer *peer) {
    return peer->world;
}

bool tr_peer_finished(const tr_peer *peer) {
    const uint64_t last = peer->last_tick;
    bool finished = peer->running && peer->latest_check.tick == last;
    TR_EACH_PARTNER(partner, peer) {
        finished = finished &&
                   (!partner->bound || (partner->acknowledged == last && partner->check_sent == last &&
                                        partner->check_received == last && !tr_agreement_is_pending(peer, partner))) &&
                   (partner->visit == TR_NO_VISIT || !tr_is_listening(peer, partner) || partner->has_all);
    }
    return finished;
}

bool tr_peer_poll(tr_peer *peer, tr_match_event *event) {
    return tr_port_take_notice(&peer->port, event);
}

tr_match_stats tr_peer_get_stats(const tr_peer *peer) {
    return peer->port.stats;
}

tr_link_stats tr_peer_get_link_stats(const tr_peer *peer, tr_seat seat) {
    TR_EACH_PARTNER(partner, peer) {
        if (tr_claims(partner, seat) && (partner->bound || !peer->member)) {
            return partner->channel.stats;
        }
    }
    return (tr_link_stats){0};
}
