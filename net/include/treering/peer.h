/* A peer-to-peer match. Peers exchange inputs, and each simulates everything. A missing input is predicted, and a
 * wrong prediction is rolled back. The whole client loop is:
 *
 *     while (playing) {
 *         tr_peer_update(peer, now_ns());
 *         tr_present(tr_peer_world(peer));
 *         draw(tr_peer_world(peer));
 *     }
 *
 * The match starts once every seat but the late ones is connected. Whoever comes after that is a guest: it gets a
 * snapshot from one of the players, and follows their ticks. A guest without a seat is a spectator. One with a
 * seat takes it as soon as it has caught up and the seat is empty, so a peer that was killed can simply be started
 * again, with `rejoin`.
 *
 * Local play is a peer that holds every seat and has no transport, so the same loop serves it. So is a player
 * of a relay, which has one connection, to a tr_server, and never waits for another player. */
#ifndef TREERING_PEER_H
#define TREERING_PEER_H

#include <treering/command.h>
#include <treering/match.h>
#include <treering/snapshot.h>

TR_BEGIN_C

typedef struct tr_peer tr_peer;

typedef struct tr_peer_desc {
    tr_match_desc match; /* with 1 to TR_MAX_PEERS seats, unless there is a `relay` */
    tr_seat seat;        /* this machine's, or 0 for a spectator */
    /* addresses[s - 1] is where seat s is. One is enough if the transport has an `address` function, since peers
     * tell each other the rest. At the start, a peer connects to the seats below its own. */
    const char *addresses[TR_MAX_PEERS];
    tr_transport transport; /* none for local play, where `seat` is 1 and `seat_count` is all the seats */
    tr_input_fn *input;
    void *user;
    uint32_t window;      /* ticks that may be predicted before the peer waits; the same everywhere; default 32 */
    uint32_t input_delay; /* ticks between asking for an input and using it; at most the window */
    uint64_t ticks;       /* the length of the match; default endless */
    tr_allocator allocator;
    uint32_t seat_count;      /* this machine has so many seats, from `seat` on; default 1 */
    tr_predict_fn *predict;   /* default: the last input is repeated */
    bool rejoin;              /* the match is known to be running: connect to any address, also above our seat */
    uint32_t spectator_delay; /* for a spectator: ticks to stay behind the newest that it has */
    uint32_t max_spectators;  /* default 8; at most TR_MAX_SPECTATORS, or TR_NO_SPECTATORS */
    uint32_t interruption_ms; /* of silence before TR_MATCH_INTERRUPTED; default 750 */
    uint32_t timeout_ms;      /* of silence before a machine is given up; default 5000 */
    union {
        /* Resumes the match from this whole snapshot, which need only last for the call. One seat that starts the
         * match is enough: the others get the state from it. `ticks` still counts from `match.first_tick`. */
        const tr_snapshot *from;
        uint64_t from_room; /* keeps the size the same on 32-bit targets */
    };
    union {
        /* A player that is left in a minority keeps calling the others. When it finds that a majority has gone on, it
         * gives up its own ticks and comes back as a guest, with TR_MATCH_STARTED again. */
        bool seek_majority;
        uint64_t seek_majority_room;
    };
    union {
        /* The address of a server in relay mode, to play through in place of `addresses`. The match then has up to
         * TR_MAX_RELAY_SEATS seats, which all start empty. Each machine has its own `window`, and its input delay rises
         * by itself where the round trip would not fit that. A tick whose input could no longer reach the relay in time
         * is not asked for. In events and for the calls below, the relay's seat is TR_SERVER. */
        const char *relay;
        uint64_t relay_room;
    };
    uint64_t reserved[13];
} tr_peer_desc;

/* Starts the game, and begins to connect. For a rematch or another map, destroy the peer and create the next on the
 * same transport, whether or not the others have yet. Returns NULL on failure. */
TR_API tr_peer *tr_peer_create(const tr_peer_desc *desc, tr_error *error);
/* Leaves the match, and frees the peer and its world. NULL is harmless. */
TR_API void tr_peer_destroy(tr_peer *peer);
/* Returns why the latest call failed. */
TR_API const tr_error *tr_peer_error(const tr_peer *peer);

/* Receives, rolls back if need be, runs the ticks that are due, and sends. Call it once per frame, at any frame rate,
 * with a steady clock. A join, leave, input or command that fails a step is left out of it on every peer, with a
 * TR_MATCH_REFUSED event. After any other failure the world is whole, and the next call tries again. */
TR_API tr_status tr_peer_update(tr_peer *peer, uint64_t now_ns);

/* Sends a command or message from a local seat, by default the first. It goes with the next input that is asked
 * for, or from the input function with that one, and every peer handles it once, in that tick. A tick carries 512
 * bytes of a seat's commands, and the rest wait their turn. TR_ERR_FINAL if the match would end before that. */
TR_API tr_status tr_peer_submit(tr_peer *peer, const tr_command *command);

/* Sends up to TR_MAX_MATCH_MESSAGE bytes outside the simulation, before the start too: to the machine that has seat
 * `to`, to a spectator by its number, or to TR_EVERYONE who is connected now. It leaves with the next update. Nothing
 * is sent after TR_ERR_ABSENT, if there is no such machine, or TR_ERR_LIMIT, past 16 KiB a second and a burst of 64
 * KiB. */
TR_API tr_status tr_peer_send(tr_peer *peer, tr_seat to, const void *data, size_t size);
/* Takes the next message that another machine has sent. Returns false when there are no more. */
TR_API bool tr_peer_receive(tr_peer *peer, tr_match_message *message);

/* Changes the input delay, at any time. It moves by one in each tick, by asking for two inputs or for none. */
TR_API tr_status tr_peer_set_input_delay(tr_peer *peer, uint32_t ticks);

/* Returns the match's world, which the peer owns. Read it freely; edits of simulated nodes, steps and rewinds give
 * TR_ERR_BUSY. tr_final_tick is the last tick for which every input is known. A guest's can be recorded once it has
 * TR_MATCH_STARTED. */
TR_API tr_world *tr_peer_world(const tr_peer *peer);

/* Says whether the match is over: it has reached its length, every tick is final, no desync is still being explained,
 * and no other peer still needs this one. */
TR_API bool tr_peer_finished(const tr_peer *peer);

/* Returns the match's result. It is confirmed once a majority of the players' machines has backed this machine's last
 * checksum, and is never pending once the peer has finished. A guest whose result has TR_CUT_OFF will never finish.
 * With a relay, that is the only voter. */
TR_API tr_match_result tr_peer_get_result(const tr_peer *peer);

/* Takes the next event. Returns false when there are no more. */
TR_API bool tr_peer_poll(tr_peer *peer, tr_match_event *event);

/* Gives both states of a desync with that seat, for tr_diff or tr_snapshot_save. The peer owns them, and they last
 * until the next update. TR_ERR_ABSENT before the seat's TR_MATCH_DESYNC_EXPLAINED. */
TR_API tr_status tr_peer_get_desync(tr_peer *peer, tr_seat seat, const tr_snapshot **ours, const tr_snapshot **theirs);

/* Returns the counts of rollbacks, waits and packets so far. */
TR_API tr_match_stats tr_peer_get_stats(const tr_peer *peer);
/* Describes the connection to the machine that has that seat. */
TR_API tr_link_stats tr_peer_get_link_stats(const tr_peer *peer, tr_seat seat);

TR_END_C
#endif
