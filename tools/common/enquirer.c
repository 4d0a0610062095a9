#include "enquirer.h"
#include "output.h"
#include "real_time.h"

#include <string.h>

#define PAUSE_NS (CLI_SECOND_NS / 4)

void enquirer_release(enquirer *e) {
    tr_enquiry_destroy(e->enquiry);
    e->enquiry = NULL;
}

static cli_exit claim_seat(enquirer *e, const tr_key *key) {
    enquirer_release(e);
    e->claimed = true;
    return endpoint_claim_seat(e->end, e->spectates ? ENDPOINT_SPECTATOR : e->seat, key);
}

/* A key does not say whether it is a seat's, so one that is refused is tried again as the key of --seat, or as
 * a relay's key for spectators. */
static cli_exit retry_as_seat_key(enquirer *e, const char *refusal) {
    const bool wrong_key = strstr(refusal, "wrong key") != NULL;
    if (wrong_key && (e->seat || e->spectates) && !e->claimed) {
        return claim_seat(e, &e->end->key);
    }
    return cli_complain(CLI_CHECK_FAILED, "%s: %s%s", e->address, refusal,
                        e->seat || e->spectates || !wrong_key ? "" : "; a key for one seat of a server needs --seat");
}

/* Waits, but keeps polling so that the last connection closes properly. False if a signal has asked to stop. */
static bool wait_before_retry(const enquirer *e) {
    const tr_transport *transport = &e->end->transport;
    for (const uint64_t until = cli_now() + PAUSE_NS; cli_now() < until && cli_next_frame();) {
        for (tr_transport_event event = {0}; transport->poll(transport->user, cli_now(), &event);) {
            if (event.kind == TR_TRANSPORT_CONNECTED) {
                transport->disconnect(transport->user, event.connection);
            }
        }
    }
    return !cli_stopped();
}

static cli_exit ask_once(enquirer *e, bool wants_seat, uint64_t deadline, bool *answered) {
    const tr_error *udp_error = tr_udp_error(e->end->udp);
    tr_error error;
    enquirer_release(e);
    e->enquiry = tr_enquiry_create(
        &(tr_enquiry_desc){.transport = e->end->transport, .address = e->address, .wants_seat = wants_seat}, &error);
    if (!e->enquiry) {
        return cli_complain(CLI_BAD_USAGE, "%s", udp_error->status ? udp_error->message : error.message);
    }
    tr_status status;
    do {
        status = tr_enquiry_update(e->enquiry, cli_now());
        *answered = tr_enquiry_answer(e->enquiry) != NULL;
    } while (!status && !*answered && cli_awake() < deadline && cli_next_frame());
    e->has_answered |= *answered;
    e->answer = *answered ? *tr_enquiry_answer(e->enquiry) : (tr_answer){0};
    if (status == TR_ERR_TRANSPORT || (!status && !*answered)) {
        return udp_error->status == TR_ERR_MISMATCH ? retry_as_seat_key(e, udp_error->message) : CLI_OK;
    }
    if (status) {
        return cli_complain(CLI_CHECK_FAILED, "%s: %s", e->address, tr_enquiry_error(e->enquiry)->message);
    }
    return strcmp(e->answer.game, e->game->name) != 0
               ? cli_complain(CLI_CHECK_FAILED, "%s plays a different game, '%s' and not '%s'; name it with --game",
                              e->address, e->answer.game, e->game->name)
               : CLI_OK;
}

/* With `wants_seat`, it also waits until a seat is offered. */
static cli_exit ask(enquirer *e, bool wants_seat) {
    const uint64_t deadline = cli_awake() + e->timeout_ns;
    bool full = false;
    bool served = false;
    do {
        bool answered = false;
        const cli_exit code = ask_once(e, wants_seat, deadline, &answered);
        if (code || (answered && (!wants_seat || e->answer.seat))) {
            return code;
        }
        /* The seat of a process that was just killed takes a moment to come free. */
        if (answered && !full) {
            cli_complain(CLI_OK, "no seat is free; waiting for one");
        }
        full |= answered;
        served |= answered && enquirer_mode(e) == CLI_SERVER;
    } while (wait_before_retry(e) && cli_awake() < deadline);
    if (cli_stopped()) {
        return CLI_OK;
    }
    if (!full && e->has_answered) {
        return cli_complain(CLI_CHECK_FAILED, "cannot join: %s has stopped answering", e->address);
    }
    return full ? cli_complain(CLI_CHECK_FAILED, "the match at %s is full%s", e->address,
                               served ? "" : "; --spectate watches it")
                : cli_complain(CLI_CHECK_FAILED,
                               "nobody answered at %s within %g s; if it is running, compare versions with --version%s",
                               e->address, (double)e->timeout_ns / CLI_SECOND_NS,
                               e->end->options->bind || e->end->datagrams
                                   ? ""
                                   : "; to reach another machine, add --bind 0.0.0.0");
}

cli_mode enquirer_mode(const enquirer *e) {
    if (e->answer.is_relay) {
        return CLI_RELAY;
    }
    return e->answer.is_server ? CLI_SERVER : CLI_PEERS;
}

tr_peer_desc enquirer_describe_peer(const enquirer *e) {
    const tr_answer *answer = &e->answer;
    tr_peer_desc desc = {.match = answer->match,
                         .seat = e->seat ? e->seat : answer->seat,
                         .transport = e->end->transport,
                         .window = answer->window,
                         .ticks = answer->ticks};
    desc.match.game = e->game;
    if (answer->is_relay) {
        desc.seat = e->spectates ? 0 : desc.seat;
        desc.relay = e->address;
        return desc;
    }
    desc.rejoin = answer->running || desc.seat > answer->match.seats - answer->match.late_seats;
    desc.addresses[answer->own_seat - 1] = e->address;
    return desc;
}

tr_client_desc enquirer_describe_client(const enquirer *e) {
    const tr_answer *answer = &e->answer;
    tr_client_desc desc = {.match = answer->match,
                           .ticks = answer->ticks,
                           .address = e->address,
                           .seat = e->seat,
                           .transport = e->end->transport};
    desc.match.game = e->game;
    return desc;
}

static cli_exit check_seat(const enquirer *e) {
    const tr_answer *answer = &e->answer;
    if (!answer->own_seat && !answer->is_server) {
        return cli_complain(CLI_CHECK_FAILED, "%s is only a spectator; give a player's address", e->address);
    }
    if (e->seat > answer->match.seats) {
        return cli_complain(CLI_CHECK_FAILED, "the match has no seat %d, only 1 to %" PRIu32, e->seat,
                            answer->match.seats);
    }
    return e->seat && e->seat == answer->own_seat
               ? cli_complain(CLI_CHECK_FAILED, "seat %d is taken by %s itself", e->seat, e->address)
               : CLI_OK;
}

static cli_exit prepare_for_server(enquirer *e) {
    if (e->spectates && !e->answer.is_relay) {
        return cli_complain(CLI_BAD_USAGE, "%s is a server, which has no spectators", e->address);
    }
    if (e->records && !e->answer.is_relay) {
        return cli_complain(CLI_BAD_USAGE,
                            "%s is a server, and a client sees too little to --record; give that to `serve`",
                            e->address);
    }
    if (!e->seat || e->claimed) {
        return CLI_OK;
    }
    /* The key is the server's secret. Use the seat's own key, which can take the seat over from a dead connection. */
    tr_key key;
    tr_error error;
    return tr_key_for_seat(&e->end->key, e->seat, &key, &error) ? cli_complain(CLI_CHECK_FAILED, "%s", error.message)
                                                                : claim_seat(e, &key);
}

cli_exit enquirer_begin(enquirer *e) {
    /* Ask for no seat yet, since the host reserves one for whoever asks, even with the wrong game. */
    const cli_exit code = ask(e, false);
    return code || cli_stopped() || !e->answer.is_server ? code : prepare_for_server(e);
}

cli_exit enquirer_find_seat(enquirer *e) {
    const cli_exit code = cli_stopped() ? CLI_OK : ask(e, !e->seat && !e->spectates);
    return code || cli_stopped() ? code : check_seat(e);
}

/* A seat may come free, since the others keep a killed process's seat for some seconds. A mismatch is permanent. */
cli_exit enquirer_retry(enquirer *e, const tr_match_event *refusal) {
    if (refusal->why == TR_BYE_MISMATCH || (e->retry_until_ns && cli_awake() >= e->retry_until_ns)) {
        return cli_complain(CLI_CHECK_FAILED, "cannot join: %s", refusal->message);
    }
    if (!e->retry_until_ns) {
        cli_complain(CLI_OK, "%s; trying again", refusal->message);
        e->retry_until_ns = cli_awake() + e->timeout_ns;
    }
    wait_before_retry(e);
    return CLI_OK;
}
