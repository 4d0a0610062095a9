/* A peer-to-peer match. Peers exchange inputs, and each simulates everything. A missing input is predicted by
 * repeating the last one, and a wrong prediction is rolled back. The whole client loop is:
 *
 *     while (playing) {
 *         tr_peer_update(peer, now_ns());
 *         tr_present(tr_peer_world(peer));
 *         draw(tr_peer_world(peer));
 *     }
 */
#ifndef TREERING_PEER_H
#define TREERING_PEER_H

#include <treering/command.h>
#include <treering/game.h>
#include <treering/transport.h>

TR_BEGIN_C

typedef struct tr_peer tr_peer;

/* Called exactly once for each tick after the first `input_delay`, in order. `input` starts as zero. The world may be
 * read. */
typedef void tr_input_fn(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user);

typedef struct tr_peer_desc {
    tr_match_desc match; /* with 2 to TR_MAX_PEERS seats */
    tr_seat seat;        /* this machine's */
    /* addresses[s - 1] is where seat s is. A peer connects to the seats below its own, and needs only those. */
    const char *addresses[TR_MAX_PEERS];
    tr_transport transport;
    tr_input_fn *input;
    void *user;
    uint32_t window;      /* ticks that may be predicted before the peer waits; default 32 */
    uint32_t input_delay; /* ticks between asking for an input and using it; at most the window */
    uint64_t ticks;       /* the length of the match; default endless */
    tr_allocator allocator;
    uint64_t reserved[16];
} tr_peer_desc;

/* Starts the game, and begins to connect. */
TR_API tr_peer *tr_peer_create(const tr_peer_desc *desc, tr_error *error);
/* Disconnects. NULL is harmless. */
TR_API void tr_peer_destroy(tr_peer *peer);
TR_API const tr_error *tr_peer_error(const tr_peer *peer);

/* Call once per frame, at any frame rate, with a steady clock. It receives, rolls back if need be, runs the ticks
 * that are due, and sends. After a failure the world is whole, and the next call tries again. */
TR_API tr_status tr_peer_update(tr_peer *peer, uint64_t now_ns);

/* Sends a command or message from this seat. It goes with the next input that is asked for, or from the input
 * function with that one, and every peer handles it once, in that tick. A tick carries 512 bytes of a seat's
 * commands, and the rest wait their turn. */
TR_API tr_status tr_peer_submit(tr_peer *peer, const tr_command *command);

/* The peer owns it. Read it freely; edits of simulated nodes, steps and rewinds give TR_ERR_BUSY. tr_final_tick is the
 * last tick for which every input is known. */
TR_API tr_world *tr_peer_world(const tr_peer *peer);

/* A match with a length has reached it, every tick is final, and no other peer still needs this one. */
TR_API bool tr_peer_finished(const tr_peer *peer);

typedef enum tr_peer_event_kind {
    TR_PEER_STARTED = 1,      /* every seat is connected, and ticks begin */
    TR_PEER_REFUSED = 2,      /* a connection was closed because its match is not this one */
    TR_PEER_DISCONNECTED = 3, /* `seat` has gone; the match stops a window after its last input */
    TR_PEER_DESYNC = 4        /* `seat` has another checksum for the final `tick`; reported once per seat */
} tr_peer_event_kind;

typedef struct tr_peer_event {
    tr_peer_event_kind kind;
    tr_seat seat;
    tr_tick tick;
    char message[128];
    uint64_t reserved[8];
} tr_peer_event;

/* False when there are no more. */
TR_API bool tr_peer_poll(tr_peer *peer, tr_peer_event *event);

typedef struct tr_peer_stats {
    uint64_t rollbacks;
    uint64_t rollback_ticks; /* their depths, added up */
    uint64_t deepest_rollback;
    uint64_t waits; /* updates in which a tick was due but the window was full */
    uint64_t packets_sent, bytes_sent;
    uint64_t packets_received, bytes_received;
    uint64_t packets_rejected; /* damaged or senseless */
    uint64_t checksums_compared;
    uint64_t reserved[22];
} tr_peer_stats;

TR_API tr_peer_stats tr_peer_get_stats(const tr_peer *peer);

TR_END_C
#endif
