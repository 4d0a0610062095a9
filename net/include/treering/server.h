/* A server. It simulates everything, never rewinds, and sends each client what that client's seat sees. The whole
 * loop is:
 *
 *     while (!tr_server_finished(server)) {
 *         tr_server_update(server, now_ns());
 *         sleep_a_millisecond();
 *     }
 *
 * Every seat starts empty. If the transport proves who a caller is, as the secure layer does with `per_seat`, a client
 * gets that seat only, and takes it over from its own earlier connection. Otherwise it may have any empty one.
 *
 * With `relay`, it sends inputs instead, to peers that simulate everything themselves. */
#ifndef TREERING_SERVER_H
#define TREERING_SERVER_H

#include <treering/command.h>
#include <treering/game.h>
#include <treering/match.h>
#include <treering/snapshot.h>
#include <treering/space.h>
#include <treering/transport.h>

TR_BEGIN_C

typedef struct tr_server tr_server;

typedef struct tr_server_desc {
    tr_match_desc match; /* with 1 to TR_MAX_SEATS seats; `late_seats` is ignored. Clients know the setup. */
    tr_transport transport;
    uint64_t ticks;       /* the length of the match; default endless */
    uint32_t min_clients; /* the first tick waits for so many; default none */
    uint32_t state_rate;  /* states a second to each client; default 30, and at most the tick rate */
    /* The budget of each client; default 100,000. What it predicts, and effects, are sent even if they alone are more,
     * and the other nodes always have a quarter. */
    uint32_t bytes_per_second;
    tr_predict_fn *predict; /* for an input that is late; default: the last one is repeated */
    void *user;
    uint32_t interruption_ms, timeout_ms; /* as in tr_peer_desc */
    tr_allocator allocator;
    union {
        /* Resumes the match from this whole snapshot, which need only last for the call. A seat that was present in it
         * keeps what it had until its client comes. `ticks` still counts from `match.first_tick`. */
        const tr_snapshot *from;
        uint64_t from_room; /* keeps the size the same on 32-bit targets */
    };
    /* Makes the server a relay, with up to TR_MAX_RELAY_SEATS seats. It sends each tick's inputs in place of states,
     * and its clients are each a tr_peer with `relay`. The three members after this are only for a relay. */
    bool relay;
    uint32_t spectator_delay; /* ticks by which the relay holds back all that spectators get of the match */
    uint32_t max_spectators;  /* default 8, at most TR_MAX_RELAY_SPECTATORS, or TR_NO_SPECTATORS */
    /* With per-seat keys, the seats form groups of so many, and a key also opens the rest of its seat's group, for a
     * machine with several players; default 1. The key of a number above the seats lets its holder watch. */
    uint32_t seats_per_key;
    uint64_t reserved[13];
} tr_server_desc;

/* Starts the game, with every seat empty, and takes clients from the first update on. Returns NULL on failure. */
TR_API tr_server *tr_server_create(const tr_server_desc *desc, tr_error *error);
/* Tells the clients that the match has ended, and frees the server and its world. NULL is harmless. */
TR_API void tr_server_destroy(tr_server *server);
/* Returns why the latest call failed. */
TR_API const tr_error *tr_server_error(const tr_server *server);

/* Receives, runs the ticks that are due, and sends. Call it at least once a tick, with a steady clock. Whatever fails a
 * step is left out of it, with a TR_MATCH_REFUSED event, and a client whose join, input or command that was is dropped.
 * After any other failure the world is whole, and the next call tries again. */
TR_API tr_status tr_server_update(tr_server *server, uint64_t now_ns);
/* Queues a command or message of the server's own for the next tick. If it fails that step, it is dropped, and
 * tr_server_poll gives TR_MATCH_REFUSED with seat 0 and TR_BYE_HARMFUL. */
TR_API tr_status tr_server_submit(tr_server *server, const tr_command *command);
/* Sends up to TR_MAX_MATCH_MESSAGE bytes outside the simulation, before the first tick too: to the client in seat `to`,
 * or to TR_EVERYONE who has a seat now. It leaves with the next update. Nothing is sent after TR_ERR_ABSENT, if the
 * seat has no client, or TR_ERR_LIMIT, if 256 KiB are waiting for one. */
TR_API tr_status tr_server_send(tr_server *server, tr_seat to, const void *data, size_t size);
/* Takes the next message that a client has sent to TR_SERVER or TR_EVERYONE. Returns false when there are no more. */
TR_API bool tr_server_receive(tr_server *server, tr_match_message *message);
/* Ends a seat's connection, and tells the client not to come back. TR_ERR_ABSENT if it has none. */
TR_API tr_status tr_server_kick(tr_server *server, tr_seat seat);
/* Takes no more newcomers, as before a shutdown: they are told that the match has ended. The match goes on, and a seat
 * that has had a client can still be taken again. */
TR_API void tr_server_drain(tr_server *server);

/* Returns the match's world, which the server owns. Read and record it freely; every tick is final. */
TR_API tr_world *tr_server_world(const tr_server *server);
/* Says whether the match is over: it has reached its length, and every connected client has all of its last state. */
TR_API bool tr_server_finished(const tr_server *server);
/* Returns the match's result, which is confirmed once the last tick has run: a server needs nobody's agreement. */
TR_API tr_match_result tr_server_get_result(const tr_server *server);
/* Takes the next event. Returns false when there are no more. */
TR_API bool tr_server_poll(tr_server *server, tr_match_event *event);
/* Returns the counts of late inputs and packets so far. */
TR_API tr_match_stats tr_server_get_stats(const tr_server *server);
/* Describes the connection to a seat's client. */
TR_API tr_link_stats tr_server_get_link_stats(const tr_server *server, tr_seat seat);
/* Sums up what a connected seat could see when its latest state was made. */
TR_API tr_view_summary tr_server_get_view(const tr_server *server, tr_seat seat);

/* Describes a view by distance: a seat sees the members of a spatial index that are near a node of its own. */
typedef struct tr_distance_view_desc {
    tr_space space; /* a member that is a component is shown with its parent's whole subtree */
    /* A seat looks from each node of this type that it owns. Its position is that of the index's type, as the node's
     * own value or a component. If it has neither, the first other index of as many dimensions that fits is used. */
    tr_type eye;
    tr_fix radius;     /* a member comes into view when any of its shape is this near */
    tr_fix margin;     /* and leaves it only this much further off; default an eighth of the radius */
    uint32_t priority; /* at the eye, falling to 1 at the edge; default 8 */
    uint64_t reserved[4];
} tr_distance_view_desc;

/* Declares a view by distance, in the game's `define`. Only a server heeds it. It adds the eyes and what they see to
 * what the game's `view` function picks. Without such a function, a seat also sees the rest of the scene: every
 * node but the members, the nodes that have one as a component, and what is under those. */
TR_API tr_status tr_view_by_distance(tr_world *world, const tr_distance_view_desc *desc);

TR_END_C

#endif
