/* The peer's public calls, and its policy for the driver. */
#include "ballots.h"
#include "dial.h"
#include "followers.h"
#include "inputs.h"
#include "local_input.h"
#include "membership.h"
#include "net/src/session/messages.h"
#include "net/src/session/result.h"
#include "packets.h"
#include "routing.h"
#include "snapshot/src/files/recorder.h"

#include <inttypes.h>

enum { DEFAULT_WINDOW = 32, DEFAULT_SPECTATORS = 8 };

static bool has_relay(const tr_peer *peer) {
    return peer->driver.config.mode == TR_RELAY_MODE;
}

/* Completing ticks can itself prove a guess wrong, as when a seat turns out to be empty. */
static tr_status confirm(void *user) {
    tr_peer *peer = user;
    tr_driver *driver = &peer->driver;
    tr_membership_update(&peer->mesh);
    TR_EACH_SEAT(seat, driver) {
        driver->timeline.tracks[seat].use_predict = peer->seating.seats[seat].tenure.status != TR_VACANT;
    }
    driver->limit = peer->seating.member ? UINT64_MAX : tr_guest_limit(&peer->guest);
    const tr_status status = tr_driver_confirm(driver, peer->seating.complete);
    return status ? status : tr_checksums_advance(&peer->checksums);
}

static tr_status supply(void *user, uint64_t tick) {
    tr_peer *peer = user;
    const uint64_t wanted = tick + TR_MIN(peer->input_delay, peer->driver.last_tick - tick);
    return peer->seating.member ? tr_local_input_supply(&peer->mesh, wanted) : TR_OK;
}

/* Only a run on known inputs is reported, since that is the tick's last. */
static void blame(const tr_culprit *culprit, void *user) {
    const tr_driver *driver = &((const tr_peer *)user)->driver;
    bool known = true;
    TR_EACH_SEAT(seat, driver) {
        known = known && tr_driver_known(driver, seat) > tr_driver_now(driver);
    }
    if (known) {
        tr_driver_report_culprit(driver, culprit);
    }
}

static const tr_policy peer_policy = {.prepare = confirm, .supply = supply, .stepped = confirm, .blame = blame};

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
    if (seats < 1 || seats > TR_MAX_PEERS) {
        return tr_error_set(error, seats < 1 ? TR_ERR_INVALID : TR_ERR_LIMIT,
                            "a peer match has 1 to %d seats, not %" PRIu32, TR_MAX_PEERS, seats);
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

static bool has_transport(const tr_peer_desc *desc) {
    const tr_transport *t = &desc->transport;
    return t->connect || t->disconnect || t->poll || t->send_reliable || t->send_unreliable;
}

static tr_status check_desc(const tr_peer_desc *desc, uint32_t window, tr_error *error) {
    if (desc->seat && !desc->input) {
        return tr_error_set(error, TR_ERR_INVALID, "a peer needs an input function");
    }
    if (window > TR_MAX_WINDOW) {
        return tr_error_set(error, TR_ERR_LIMIT, "the window is %" PRIu32 "; the limit is %d", window, TR_MAX_WINDOW);
    }
    if (desc->max_spectators > TR_MAX_SPECTATORS && desc->max_spectators != TR_NO_SPECTATORS) {
        return tr_error_set(error, TR_ERR_LIMIT, "a peer takes at most %d spectators", TR_MAX_SPECTATORS);
    }
    tr_status status = desc->relay ? tr_relay_player_check_desc(desc, error) : check_seats(desc, error);
    if (!status && !has_transport(desc) &&
        (desc->relay || desc->seat != 1 || TR_MAX(desc->seat_count, 1) != desc->match.seats - desc->match.late_seats ||
         desc->rejoin)) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "a peer needs a transport, unless it plays locally: with `seat` 1, and a `seat_count` of "
                            "all the seats that start the match");
    }
    status = status ? status : check_delay(desc->input_delay, window, error);
    return status ? status : TR_REQUIRE_RESERVED(desc, error);
}

static tr_status start_driver(tr_peer *peer, const tr_peer_desc *desc, uint32_t window, tr_error *error) {
    tr_driver *driver = &peer->driver;
    *driver = (tr_driver){.session = &peer->session,
                          .policy = &peer_policy,
                          .policy_user = peer,
                          .config = {.mode = TR_PEER_MODE, .window = window, .ticks = desc->ticks},
                          .window = window,
                          .input = desc->input,
                          .predict = desc->predict,
                          .user = desc->user};
    if (desc->relay) {
        return tr_relay_player_start(&peer->relayed, driver, desc, error);
    }
    /* The second window of history keeps a tick long enough to explain a desync in it. */
    const tr_status status = tr_driver_start(driver, &desc->match, 2 * window, NULL, &peer->mesh.hello, error);
    if (status) {
        return status;
    }
    /* Without a snapshot of its own, a founder may yet be sent one. */
    const bool provisional = !desc->from && has_transport(desc);
    bool ok = tr_checksums_init(&peer->checksums, driver) &&
              !tr_set_recordability(driver->world, provisional ? TR_PROVISIONAL : TR_RECORDABLE, NULL);
    TR_EACH_SEAT(seat, driver) {
        ok = ok && tr_timeline_open(&driver->timeline, seat, tr_stream_capacity(driver));
    }
    return ok ? TR_OK : tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a peer");
}

static tr_status join_match(tr_peer *peer, const tr_peer_desc *desc, tr_error *error) {
    tr_mesh *mesh = &peer->mesh;
    mesh->session = &peer->session;
    mesh->driver = &peer->driver;
    mesh->seating = &peer->seating;
    mesh->checksums = &peer->checksums;
    mesh->hello.seat = desc->seat;
    mesh->hello.seat_count = (uint8_t)(desc->seat ? TR_MAX(desc->seat_count, 1) : 0);
    tr_seating_init(&peer->seating, &peer->driver, desc->seat, mesh->hello.seat_count, desc->rejoin);
    mesh->seeks_majority = desc->seek_majority;
    const uint32_t spectators = desc->max_spectators ? desc->max_spectators : DEFAULT_SPECTATORS;
    peer->acceptor = (tr_acceptor){.mesh = mesh, .max_spectators = spectators == TR_NO_SPECTATORS ? 0 : spectators};
    peer->guest = (tr_guest){.mesh = mesh, .delay = desc->spectator_delay};
    peer->founding = (tr_founding){.mesh = mesh, .input_delay = desc->input_delay};
    peer->timeouts.mesh = peer->desyncs.mesh = peer->verdict.mesh = mesh;
    peer->input_delay = desc->input_delay;

    tr_status status = TR_OK;
    if (peer->seating.member) {
        status = tr_founding_begin(&peer->founding, desc->from, error);
    } else if (desc->from) {
        status = tr_error_set(error, TR_ERR_INVALID,
                              "only a seat that starts the match can bring its snapshot: a spectator, a late seat and "
                              "one that rejoins get the state from the players");
    } else {
        tr_outboxes_abandon(peer->driver.world); /* a guest's world will come from the match */
        tr_guest_begin(mesh);
    }
    return status || !has_transport(desc) ? status : tr_dial_given(mesh, desc->addresses, error);
}

tr_peer *tr_peer_create(const tr_peer_desc *desc, tr_error *error) {
    const uint32_t window = desc->window ? desc->window : DEFAULT_WINDOW;
    tr_peer *peer = check_desc(desc, window, error)
                        ? NULL
                        : tr_session_create(sizeof *peer, has_transport(desc) ? &desc->transport : NULL,
                                            &desc->allocator, desc->interruption_ms, desc->timeout_ms, error);
    if (peer && (start_driver(peer, desc, window, error) || (!desc->relay && join_match(peer, desc, error)))) {
        tr_peer_destroy(peer);
        return NULL;
    }
    return peer;
}

void tr_peer_destroy(tr_peer *peer) {
    if (peer) {
        tr_relay_player_release(&peer->relayed);
        tr_leave_match(&peer->mesh);
        tr_desyncs_release(&peer->desyncs);
        tr_free(&peer->session.allocator, peer->guest.backlog.items);
        tr_free(&peer->session.allocator, peer->checksums.ring);
        tr_driver_release(&peer->driver);
        tr_session_destroy(&peer->session);
    }
}

static void add_time(tr_peer *peer, double seconds) {
    tr_driver *driver = &peer->driver;
    if (tr_is_playing(&peer->seating)) {
        peer->session.stats.speed = tr_clock_sync_speed(&peer->mesh);
        tr_driver_add_time(driver, seconds * driver->tick_rate * peer->session.stats.speed, 2.0 * driver->window);
    } else if (peer->seating.running) {
        tr_guest_add_time(&peer->guest, seconds);
    }
}

/* While no tick runs, the others may be waiting for a packet that was lost. But a machine whose steps keep failing
 * falls silent, or they would wait for it without end. */
static void send_inputs(tr_peer *peer, bool ticked) {
    const tr_session *session = &peer->session;
    const uint64_t pause = TR_MIN(2 * TR_SECOND_NS / peer->driver.tick_rate, TR_SECOND_NS / 10);
    if (ticked || (session->now_ns - peer->inputs_sent_ns >= pause &&
                   session->now_ns - peer->healthy_ns <= session->interruption_ns)) {
        tr_inputs_send(&peer->mesh, false);
        peer->inputs_sent_ns = session->now_ns;
    }
}

static tr_status play(tr_peer *peer) {
    const tr_seating *seating = &peer->seating;
    const uint64_t reached = peer->driver.reached;
    tr_status status = seating->member ? TR_OK : tr_guest_update(&peer->guest);
    if (tr_is_playing(seating)) {
        tr_followers_serve(&peer->mesh);
    } else if (seating->member) {
        status = tr_founding_exchange_state(&peer->founding);
    }
    status = status || !seating->running ? status : tr_driver_advance(&peer->driver);
    peer->healthy_ns = status ? peer->healthy_ns : peer->session.now_ns;
    if (tr_is_playing(seating)) {
        send_inputs(peer, peer->driver.reached != reached);
    }
    status = status ? status : tr_verdict_update(&peer->verdict);
    return status ? status : tr_desyncs_update(&peer->desyncs);
}

tr_status tr_peer_update(tr_peer *peer, uint64_t now_ns) {
    if (tr_driver_require_idle(&peer->driver, "tr_peer_update")) {
        return TR_ERR_BUSY;
    }
    const double seconds = tr_session_begin_update(&peer->session, now_ns);
    if (has_relay(peer)) {
        return tr_session_end_update(&peer->session, tr_relay_player_update(&peer->relayed, seconds));
    }
    add_time(peer, seconds);
    tr_status status = tr_peer_receive_packets(peer);
    status = status ? status : play(peer);
    tr_peer_send_packets(peer);
    return tr_session_end_update(&peer->session, status);
}

tr_status tr_peer_submit(tr_peer *peer, const tr_command *command) {
    tr_error *error = &peer->session.error;
    tr_command own = *command;
    own.seat = command->seat ? command->seat : peer->seating.own_seat;
    if (tr_driver_require_outside_step(&peer->driver, "tr_peer_submit")) {
        return TR_ERR_BUSY;
    }
    if (has_relay(peer)) {
        return tr_relay_player_submit(&peer->relayed, command);
    }
    if (command->kind != TR_DELIVER || !tr_is_own(&peer->seating, own.seat)) {
        return tr_error_set(error, TR_ERR_INVALID, "a peer can submit only commands and messages, from its own seat");
    }
    return tr_local_input_submit(&peer->driver, &own);
}

tr_status tr_peer_send(tr_peer *peer, tr_seat to, const void *data, size_t size) {
    if (tr_driver_require_outside_step(&peer->driver, "tr_peer_send")) {
        return TR_ERR_BUSY;
    }
    return has_relay(peer) ? tr_relay_player_send(&peer->relayed, to, data, size)
                           : tr_routing_send(&peer->mesh, to, data, size);
}

bool tr_peer_receive(tr_peer *peer, tr_match_message *message) {
    return tr_messages_receive(&peer->session, message);
}

tr_status tr_peer_set_input_delay(tr_peer *peer, uint32_t ticks) {
    const tr_status status = check_delay(ticks, peer->driver.window, &peer->session.error);
    if (!status) {
        peer->input_delay = peer->founding.input_delay = peer->relayed.pacing.least_delay = ticks;
    }
    return status;
}

const tr_error *tr_peer_error(const tr_peer *peer) {
    return &peer->session.error;
}

tr_world *tr_peer_world(const tr_peer *peer) {
    return peer->driver.world;
}

static bool is_done_with(const tr_peer *peer, const tr_remote *remote) {
    const uint64_t last = peer->driver.last_tick;
    const tr_delivery *delivery = &remote->delivery;
    return (!remote->bound ||
            (delivery->acknowledged == last && delivery->checksum_sent == last && delivery->checksum_received == last &&
             !tr_desyncs_are_pending(&peer->desyncs, remote))) &&
           tr_verdict_is_done_with(&peer->verdict, remote);
}

bool tr_peer_finished(const tr_peer *peer) {
    bool finished = tr_has_result(&peer->session) && peer->session.result.reason != TR_CUT_OFF;
    TR_EACH_REMOTE(remote, &peer->mesh) {
        finished = finished && is_done_with(peer, remote);
    }
    return finished;
}

tr_match_result tr_peer_get_result(const tr_peer *peer) {
    return peer->session.result;
}

bool tr_peer_poll(tr_peer *peer, tr_match_event *event) {
    return tr_session_poll(&peer->session, event);
}

tr_status tr_peer_get_desync(tr_peer *peer, tr_seat seat, const tr_snapshot **ours, const tr_snapshot **theirs) {
    if (seat == TR_SERVER && peer->relayed.verifier.ours) {
        *ours = peer->relayed.verifier.ours;
        *theirs = peer->relayed.verifier.theirs;
        return TR_OK;
    }
    if (seat > TR_MAX_PEERS || !peer->desyncs.with[seat].explained) {
        return tr_error_set(&peer->session.error, TR_ERR_ABSENT, "no desync with seat %d has been explained", seat);
    }
    *ours = peer->desyncs.with[seat].ours;
    *theirs = peer->desyncs.with[seat].theirs;
    return TR_OK;
}

tr_match_stats tr_peer_get_stats(const tr_peer *peer) {
    return peer->session.stats;
}

tr_link_stats tr_peer_get_link_stats(const tr_peer *peer, tr_seat seat) {
    if (seat == TR_SERVER) {
        return peer->relayed.uplink.channel.stats;
    }
    TR_EACH_REMOTE(remote, &peer->mesh) {
        if (tr_claims(remote, seat) && (remote->bound || !peer->seating.member)) {
            return remote->channel.stats;
        }
    }
    return (tr_link_stats){0};
}
