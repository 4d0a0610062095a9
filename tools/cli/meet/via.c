#include "via.h"

#include "common/output.h"
#include "common/real_time.h"
#include "room.h"

#include <treering/ice.h>

#include <stdlib.h>
#include <string.h>

#define ASK_NS (CLI_SECOND_NS / 10)

_Static_assert((int)TR_MAX_SIGNAL <= (int)ROOM_MAX_TEXT, "a signal fits in a message");

struct via {
    room room;
    tr_ice *ice;
    tr_datagrams inner, outer; /* ICE's table, and ours around it, which also polls the room */
    bool takes_joiners, was_entered;
    char player[ROOM_NAME_SIZE]; /* the first member that said that it takes joiners */
    tr_error told;               /* the latest failure that was printed */
};

static void send_signal(void *user, const char *to, const char *signal) {
    via *v = user;
    room_send(&v->room, to, ROOM_SIGNAL, signal);
}

/* A match calls again and again, and shows no reason. */
static void tell_once(via *v, const tr_error *error) {
    if (strcmp(error->message, v->told.message) != 0) {
        v->told = *error;
        cli_complain(CLI_OK, "%s", error->message);
    }
}

static void poll_room(via *v, uint64_t now_ns) {
    tr_error error;
    for (room_message message; room_poll(&v->room, now_ns, &message);) {
        if (message.topic == ROOM_SIGNAL && tr_ice_deliver(v->ice, message.from, message.text, &error)) {
            tell_once(v, &error);
        } else if (message.topic == ROOM_WHO_PLAYS && v->takes_joiners) {
            room_send(&v->room, message.from, ROOM_I_PLAY, "");
        } else if (message.topic == ROOM_I_PLAY && !v->player[0]) {
            memcpy(v->player, message.from, sizeof v->player);
        }
    }
    if (v->was_entered && !v->room.entered) {
        cli_complain(CLI_OK, "lost the rendezvous: %s; nobody can join or change address until it is back",
                     v->room.trouble);
    }
    v->was_entered = v->room.entered;
}

static bool via_receive(void *user, uint64_t now_ns, tr_route *route, void *data, size_t *size) {
    via *v = user;
    poll_room(v, now_ns);
    return v->inner.receive(v->ice, now_ns, route, data, size);
}

static tr_status via_resolve(void *user, const char *text, uint32_t attempt, tr_address *address, tr_error *error) {
    via *v = user;
    const tr_status status = v->inner.resolve(v->ice, text, attempt, address, error);
    if (status && status != TR_ERR_BUSY) {
        tell_once(v, error);
    }
    return status;
}

static bool via_send(void *user, const tr_route *route, const void *data, size_t size) {
    const via *v = user;
    return v->inner.send(v->ice, route, data, size);
}

static bool via_format(void *user, const tr_address *address, char *text, size_t size) {
    const via *v = user;
    return v->inner.format(v->ice, address, text, size);
}

static void via_wait(void *user, uint32_t milliseconds) {
    const via *v = user;
    v->inner.wait(v->ice, milliseconds);
}

/* Does a frame's work while there is no match to do it. False once a signal has asked to stop. */
static bool idle(via *v) {
    uint8_t ignored[TR_MAX_DATAGRAM];
    size_t size;
    for (tr_route route; via_receive(v, cli_now(), &route, ignored, &size);) {
    }
    return cli_next_frame();
}

static cli_exit enter_room(via *v, uint64_t timeout_ns) {
    const room *r = &v->room;
    for (const uint64_t deadline = cli_now() + timeout_ns; idle(v) && !r->entered;) {
        if (cli_now() >= deadline) {
            return cli_complain(CLI_CHECK_FAILED, "cannot use the rendezvous at %s: %s", r->address,
                                r->trouble[0] ? r->trouble : "it did not answer");
        }
    }
    return CLI_OK;
}

static cli_exit open_ice(via *v, const via_options *options, const char *bind) {
    tr_error error;
    v->ice = tr_ice_create(&(tr_ice_desc){.name = v->room.name,
                                          .send_signal = send_signal,
                                          .user = v,
                                          .stun = options->stun,
                                          .turn = options->turn,
                                          .turn_user = options->turn_user,
                                          .turn_password = options->turn_password,
                                          .bind = bind},
                           &error);
    if (!v->ice) {
        return cli_complain(CLI_BAD_USAGE, "%s", error.message);
    }
    v->inner = tr_ice_datagrams(v->ice);
    v->outer = (tr_datagrams){.resolve = via_resolve,
                              .send = via_send,
                              .receive = via_receive,
                              .format = via_format,
                              .wait = via_wait,
                              .user = v};
    return CLI_OK;
}

cli_exit via_open(via **opened, const via_options *options, endpoint *end, const endpoint_options *where, uint64_t seed,
                  uint64_t timeout_ns) {
    via *v = *opened = calloc(1, sizeof *v);
    if (!v) {
        return cli_complain(CLI_CHECK_FAILED, "out of memory");
    }
    const char *loopback = options->address[0] == '[' ? "::1" : "127.0.0.1";
    const char *usual = via_is_local(options) ? loopback : "0.0.0.0";
    const char *bind = where->bind ? where->bind : usual;
    tr_key key;
    cli_exit code = key_obtain(&where->key, &key);
    code = code ? code : room_open(&v->room, options->address, bind, &key);
    code = code ? code : open_ice(v, options, bind);
    /* As a port does, the name keeps processes with the same command line from losing the same packets. */
    code = code ? code : endpoint_open_over(end, where, &key, &v->outer, seed + v->room.entry.name.bytes[0]);
    return code ? code : enter_room(v, timeout_ns);
}

cli_exit via_find_player(via *v, uint64_t timeout_ns, const char **address) {
    const uint64_t deadline = cli_now() + timeout_ns;
    *address = v->player;
    for (uint64_t ask_ns = 0; idle(v) && !v->player[0];) {
        if (cli_now() >= deadline) {
            return cli_complain(CLI_CHECK_FAILED, "no match with this key answered at %s within %g s", v->room.address,
                                (double)timeout_ns / CLI_SECOND_NS);
        }
        if (cli_now() >= ask_ns) {
            room_send(&v->room, NULL, ROOM_WHO_PLAYS, "");
            ask_ns = cli_now() + ASK_NS;
        }
    }
    tr_error error;
    tr_status status = TR_ERR_BUSY;
    for (tr_address found; status == TR_ERR_BUSY && idle(v);) {
        status = v->inner.resolve(v->ice, v->player, 0, &found, &error);
    }
    return status && status != TR_ERR_BUSY ? cli_complain(CLI_CHECK_FAILED, "%s", error.message) : CLI_OK;
}

void via_take_joiners(via *v, bool takes) {
    v->takes_joiners = takes;
}

via_path via_path_to(const via *v, const char *address) {
    static const via_path paths[] = {
        [TR_ICE_NO_PATH] = VIA_NO_PATH, [TR_ICE_DIRECT] = VIA_DIRECT, [TR_ICE_RELAYED] = VIA_RELAYED};
    return paths[tr_ice_get_path(v->ice, address)];
}

void via_close(via *v) {
    if (v) {
        room_close(&v->room);
        tr_ice_destroy(v->ice);
        free(v);
    }
}
