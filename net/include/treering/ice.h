/* NAT traversal with ICE, as a source of datagrams for tr_udp. Machines are known by their names in the game's lobby,
 * which also carries the signals that set up each path.
 *
 * This is a library of its own, treering_ice, on libnice. It takes memory from GLib, which aborts if there is none, and
 * libnice times its own retries by the system's clock. */
#ifndef TREERING_ICE_H
#define TREERING_ICE_H

#include <treering/datagrams.h>
#include <treering/limits.h>

TR_BEGIN_C

enum { TR_MAX_SIGNAL = 900 /* characters in a signal, without its NUL */ };

/* One machine's paths to the others. */
typedef struct tr_ice tr_ice;

/* Sends a signal, which is base64 text, through the lobby to the machine named `to`. That machine gives it to
 * tr_ice_deliver. Signals may be lost, repeated or reordered. This is called during a poll of the transport, and must
 * not block, or use that transport. */
typedef void tr_signal_fn(void *user, const char *to, const char *signal);

/* Describes one machine. No server is used but those that are named here. */
typedef struct tr_ice_desc {
    const char *name; /* this machine's in the lobby, which is its address; at most TR_MAX_ADDRESS bytes */
    tr_signal_fn *send_signal;
    void *user;
    const char *stun; /* "HOST:PORT" or "[IPV6]:PORT" of a STUN server; default none */
    const char *turn; /* the same of a TURN server, which is reached over UDP, and also does a STUN server's work */
    const char *turn_user, *turn_password; /* given if, and only if, `turn` is */
    const char *bind; /* numeric: the only local address to use; by default, or as a wildcard, all but loopback */
    uint64_t reserved[8];
} tr_ice_desc;

/* How datagrams get to another machine. */
typedef enum tr_ice_path {
    TR_ICE_NO_PATH = 0,
    TR_ICE_DIRECT = 1,
    TR_ICE_RELAYED = 2 /* through either side's TURN server */
} tr_ice_path;

/* Creates a machine's end. Nothing is sent until it calls another, or gets a signal. Returns NULL on failure. */
TR_API tr_ice *tr_ice_create(const tr_ice_desc *desc, tr_error *error);

/* Closes every path. Destroy the tr_udp first. It may wait for up to a second, to give relayed addresses back to the
 * TURN server. No other call blocks. `ice` may be NULL. */
TR_API void tr_ice_destroy(tr_ice *ice);

/* Returns the table for tr_udp_desc.datagrams. Its addresses are names, and all work is done in its polls. */
TR_API tr_datagrams tr_ice_datagrams(tr_ice *ice);

/* Takes a signal that the lobby has brought from the machine named `from`. Deliver only those of the match's members,
 * since the answer tells them this machine's addresses. Returns TR_ERR_INVALID for a bad name or signal,
 * TR_ERR_MISMATCH for a signal of another version, and TR_ERR_LIMIT if there are paths to TR_MAX_SEATS machines
 * already. */
TR_API tr_status tr_ice_deliver(tr_ice *ice, const char *from, const char *signal, tr_error *error);

/* Returns the kind of path that leads to the machine with this name now. */
TR_API tr_ice_path tr_ice_get_path(const tr_ice *ice, const char *name);

TR_END_C
#endif
