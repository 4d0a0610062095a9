#include "relay.h"

#include "feed.h"

#include <inttypes.h>

enum { DEFAULT_SPECTATORS = 8 };

/* The longest silence, for games whose ticks are further apart. */
#define KEEPALIVE_NS (TR_SECOND_NS / 10)
#define CORRECTION_INTERVAL_NS TR_SECOND_NS

typedef struct follower {
    tr_caller caller;
    bool has_stream; /* its first state has been chosen */
    tr_feed feed;

    tr_relay_keyframe *keyframe; /* that is being sent, or NULL */
    tr_transfer outgoing;        /* borrows its bytes */

    bool wants_correction, has_desynced;
    uint64_t desync_tick;
    uint64_t next_correction_ns;
} follower;

static follower *follower_at(const tr_relay *relay, uint32_t index) {
    return relay->clients->callers.items[index];
}

/* How far a follower may have the log. */
static tr_log_position visible_to(const tr_relay *relay, const follower *f) {
    return f->caller.seat ? (tr_log_position){relay->logged, tr_tick_log_end(&relay->log)} : relay->delayed;
}

/* The driver calls this after each step and before the next, so a tick whose record failed is never skipped. */
static tr_status log_tick(void *user) {
    tr_relay *relay = user;
    tr_driver *driver = relay->clients->driver;
    const uint64_t now = tr_driver_now(driver);
    if (relay->logged == now) {
        return TR_OK;
    }
    tr_status status = tr_driver_confirm(driver, now);
    status = status ? status : tr_relayed_tick_append(driver, &relay->log);
    relay->logged += !status;
    /* Once no more ticks will come, the delay has nothing left to hide. */
    const uint64_t delay = relay->logged == driver->last_tick ? 0 : relay->spectator_delay;
    for (tr_reader record; relay->delayed.tick + delay < relay->logged;) {
        tr_tick_log_next(&relay->log, &relay->delayed, &record);
    }
    return status;
}

static void end_transfer(void *user, tr_caller *caller) {
    (void)user;
    follower *f = (follower *)(void *)caller;
    if (f->keyframe) {
        f->keyframe->users--;
        f->keyframe = NULL;
    }
}

static tr_status receive_progress(tr_relay *relay, follower *f, tr_reader *reader) {
    tr_clients *clients = relay->clients;
    tr_caller *caller = &f->caller;
    const uint8_t *reading = tr_get_bytes(reader, TR_READING_SIZE);
    const tr_progress progress = tr_get_progress(reader);
    if (reader->failed || !tr_feed_is_plausible(&f->feed, &progress) ||
        progress.index >= TR_MAX(caller->seat_count, 1U) ||
        (caller->seat ? tr_inbox_receive_inputs(&clients->seats[caller->seat + progress.index].inbox,
                                                progress.last_input, progress.input_count, *reader) != TR_OK
                      : progress.input_count > 0 || tr_reader_has_more(reader))) {
        return TR_ERR_DAMAGED;
    }
    tr_clients_time_report(clients, caller, reading, progress.stamp);
    tr_feed_acknowledge(&f->feed, &progress);
    caller->ready |= progress.ready;
    caller->finished |= progress.finished;
    return TR_OK;
}

static tr_status receive_request(tr_relay *relay, follower *f, tr_reader *reader) {
    const tr_driver *driver = relay->clients->driver;
    const uint64_t tick = tr_get_varint(reader);
    if (reader->failed || tr_reader_has_more(reader) || !f->has_stream || f->keyframe || f->wants_correction ||
        tick > visible_to(relay, f).tick) {
        return TR_ERR_DAMAGED;
    }
    if (f->caller.seat && !f->has_desynced) {
        tr_session_notify(driver->session, TR_MATCH_DESYNC, f->caller.seat, driver->first_tick + tick, TR_BYE_QUIETLY,
                          "seat %d has desynced by tick %" PRIu64 ", and is sent a state", f->caller.seat,
                          driver->first_tick + tick);
    }
    f->wants_correction = f->has_desynced = true;
    f->desync_tick = tick;
    return TR_OK;
}

static tr_status receive(void *user, tr_caller *caller, uint8_t kind, tr_reader *reader) {
    follower *f = (follower *)(void *)caller;
    if (kind == TR_PACKET_STATE_REQUEST) {
        return receive_request(user, f, reader);
    }
    return kind == TR_PACKET_PROGRESS ? receive_progress(user, f, reader) : TR_ERR_DAMAGED;
}

static const tr_service relaying = {
    .caller_size = sizeof(follower), .release = end_transfer, .receive = receive, .between_ticks = log_tick};

tr_status tr_relay_check_desc(const tr_server_desc *desc, tr_error *error) {
    if (!desc->relay) {
        return desc->spectator_delay || desc->max_spectators || desc->seats_per_key
                   ? tr_error_set(error, TR_ERR_INVALID,
                                  "`spectator_delay`, `max_spectators` and `seats_per_key` are only for a relay")
                   : TR_OK;
    }
    if (desc->state_rate || desc->bytes_per_second) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "a relay sends inputs and not states, so it has no `state_rate` or `bytes_per_second`");
    }
    if (desc->max_spectators > TR_MAX_RELAY_SPECTATORS && desc->max_spectators != TR_NO_SPECTATORS) {
        return tr_error_set(error, TR_ERR_LIMIT, "a relay takes at most %d spectators", TR_MAX_RELAY_SPECTATORS);
    }
    if (desc->seats_per_key > TR_MAX_PEERS) {
        return tr_error_set(error, TR_ERR_LIMIT, "a machine has at most %d seats, and so does a key", TR_MAX_PEERS);
    }
    return TR_OK;
}

uint32_t tr_relay_history(const tr_game *game) {
    return TR_MAX(game ? TR_MIN(game->tick_rate, TR_MAX_TICK_RATE) : 0, TR_DEFAULT_TICK_RATE);
}

static tr_status save_for_spectators(tr_relay *relay) {
    return relay->spectator_delay ? tr_keyframes_save_periodic(&relay->keyframes, relay->spectator_delay) : TR_OK;
}

tr_status tr_relay_init(tr_relay *relay, tr_clients *clients, const tr_server_desc *desc) {
    const uint64_t now = tr_driver_now(clients->driver);
    const uint32_t spectators = desc->max_spectators ? desc->max_spectators : DEFAULT_SPECTATORS;
    clients->service = &relaying;
    clients->service_user = relay;
    clients->max_spectators = spectators == TR_NO_SPECTATORS ? 0 : spectators;
    clients->seats_per_key = TR_MAX(desc->seats_per_key, 1);
    *relay = (tr_relay){.clients = clients,
                        .logged = now,
                        .keyframes = {.driver = clients->driver, .log = &relay->log},
                        .spectator_delay = clients->max_spectators ? desc->spectator_delay : 0,
                        .delayed.tick = now};
    return save_for_spectators(relay);
}

void tr_relay_release(tr_relay *relay) {
    if (relay->clients) {
        tr_keyframes_release(&relay->keyframes);
        tr_free(&relay->clients->driver->session->allocator, relay->log.bytes.items);
    }
}

static tr_status choose_state(tr_relay *relay, follower *f) {
    const uint64_t now_ns = relay->clients->driver->session->now_ns;
    const uint64_t visible = visible_to(relay, f).tick;
    tr_relay_keyframe *keyframe = NULL;
    tr_status status = TR_OK;
    if (!f->has_stream) {
        status = tr_keyframes_for_joining(&relay->keyframes, visible, &keyframe);
    } else if (f->wants_correction && now_ns >= f->next_correction_ns) {
        status = tr_keyframes_for_correcting(&relay->keyframes, f->desync_tick, visible, &keyframe);
    }
    if (!keyframe) {
        return status;
    }
    if (f->has_stream) {
        f->next_correction_ns = now_ns + CORRECTION_INTERVAL_NS;
    } else {
        tr_feed_begin(&f->feed, keyframe->offset);
    }
    keyframe->users++;
    f->keyframe = keyframe;
    f->outgoing = keyframe->state;
    f->outgoing.purpose = f->has_stream ? TR_FOR_CORRECTING : TR_FOR_JOINING;
    f->has_stream = true;
    f->wants_correction = false;
    return TR_OK;
}

static tr_ticks_header header_for(const tr_relay *relay, const tr_caller *caller, uint64_t tick) {
    const tr_clients *clients = relay->clients;
    tr_ticks_header header = {.running = tr_server_has_started(clients->driver),
                              .has_offset = caller->seat && caller->has_offset,
                              .tick = tick,
                              .newest_input = caller->seat ? UINT64_MAX : tick,
                              .offset = caller->offset};
    TR_EACH_SEAT_OF(seat, caller) {
        const tr_inbox *inbox = &clients->seats[seat].inbox;
        header.newest_input = TR_MIN(header.newest_input, TR_MAX(inbox->newest, tick));
        header.late_inputs += inbox->late;
    }
    return header;
}

static void send_to(tr_relay *relay, follower *f) {
    const tr_driver *driver = relay->clients->driver;
    tr_caller *caller = &f->caller;
    const tr_log_position visible = visible_to(relay, f);
    if (f->keyframe && f->keyframe->state.size > TR_MAX_TRANSFER) {
        tr_clients_drop(relay->clients, caller, TR_BYE_FULL);
        return;
    }
    if (f->has_stream && visible.offset - f->feed.acknowledged > TR_MAX_STREAM_BACKLOG &&
        !tr_driver_has_ended(driver)) {
        tr_clients_drop(relay->clients, caller, TR_BYE_BEHIND);
        return;
    }
    const tr_ticks_header header = header_for(relay, caller, visible.tick);
    caller->has_offset = false;
    tr_feed_send(&f->feed, driver->session, &caller->channel, &relay->log, f->has_stream ? visible.offset : 0, &header);
    if (f->keyframe && tr_transfer_send(driver->session, &caller->channel, &f->outgoing)) {
        end_transfer(relay, caller);
    }
}

static void trim(tr_relay *relay) {
    uint64_t needed = TR_MIN(tr_keyframes_prune(&relay->keyframes, relay->delayed.tick), relay->delayed.offset);
    for (uint32_t i = 0; i < relay->clients->callers.count; i++) {
        const follower *f = follower_at(relay, i);
        needed = f->has_stream ? TR_MIN(needed, f->feed.acknowledged) : needed;
    }
    tr_tick_log_trim(&relay->log, needed);
}

/* A state that cannot be saved holds up only those who need it. */
tr_status tr_relay_update(tr_relay *relay, uint32_t periods) {
    const tr_driver *driver = relay->clients->driver;
    if (periods == 0 && driver->session->now_ns - relay->sent_ns < KEEPALIVE_NS) {
        return TR_OK;
    }
    relay->sent_ns = driver->session->now_ns;
    const bool logged = relay->logged == tr_driver_now(driver);
    tr_status status = logged ? save_for_spectators(relay) : TR_OK;
    for (uint32_t i = relay->clients->callers.count; i-- > 0;) {
        follower *f = follower_at(relay, i);
        if (f->caller.name && !f->caller.hello_due) {
            status = status || !logged ? status : choose_state(relay, f);
            send_to(relay, f);
        }
    }
    trim(relay);
    return status;
}

bool tr_relay_is_done(const tr_relay *relay) {
    bool done = true;
    for (uint32_t i = 0; i < relay->clients->callers.count; i++) {
        const tr_caller *caller = &follower_at(relay, i)->caller;
        done = done && (!caller->name || caller->finished);
    }
    return done;
}
