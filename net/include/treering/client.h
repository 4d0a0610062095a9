/* A client. It predicts the types that the game selects (replicate.h), and mirrors the rest. The whole loop is:
 *
 *     while (playing) {
 *         tr_client_update(client, now_ns());
 *         tr_present(tr_client_world(client));
 *         draw(tr_client_world(client));      with tr_read_drawn
 *     }
 *
 * Its world is empty until TR_MATCH_STARTED, which waits for all of the first view. Between updates, the mirrored nodes
 * are those of one time in the past (tr_drawn_time_of). Its systems and callbacks see the newest instead. Its systems
 * see zero as the input of every other seat. A connection that is lost is made again, unless the server has ended or
 * refused it. */
#ifndef TREERING_CLIENT_H
#define TREERING_CLIENT_H

#include <treering/command.h>
#include <treering/game.h>
#include <treering/match.h>
#include <treering/transport.h>

TR_BEGIN_C

typedef struct tr_client tr_client;

/* Describes a node that the client predicted wrongly. The pointers are valid during the callback. */
typedef struct tr_misprediction {
    tr_tick tick;
    tr_id node;
    tr_type type;
    /* The first field that differs, such as "at.x"; or "(exists)", "(place)", "(owner)" or "(started)"; or "(mirrored)"
     * for a node that has only now become predicted. */
    const char *field;
    const void *predicted, *actual; /* the node's value on each side; NULL where it does not exist */
    uint64_t reserved[4];
} tr_misprediction;

/* Hears of each node that differs from the server's, before the rollback. It must not use the world, except for its
 * type names. */
typedef void tr_misprediction_fn(const tr_misprediction *misprediction, void *user);

typedef struct tr_client_desc {
    tr_match_desc match; /* as the server has it; an enquiry can tell */
    uint64_t ticks;      /* the same */
    const char *address;
    tr_seat seat; /* default: the one that the transport proves, else any */
    tr_transport transport;
    /* Is asked once for each tick, except those that a client skips to catch up with the server. */
    tr_input_fn *input;
    tr_misprediction_fn *on_misprediction; /* optional */
    void *user;
    uint32_t window;           /* ticks predicted past the latest complete state; default a second's, and at least 32 */
    uint32_t interpolation_ms; /* how far mirrored nodes are drawn behind the newest state; default three states */
    uint32_t interruption_ms, timeout_ms; /* as in tr_peer_desc */
    tr_allocator allocator;
    uint64_t reserved[16];
} tr_client_desc;

/* Starts the game with an empty world, and begins to connect. Returns NULL on failure, as when a system that a client
 * runs writes foreign state. */
TR_API tr_client *tr_client_create(const tr_client_desc *desc, tr_error *error);
/* Leaves the match, and frees the client and its world. NULL is harmless. */
TR_API void tr_client_destroy(tr_client *client);
/* Returns why the latest call failed. */
TR_API const tr_error *tr_client_error(const tr_client *client);

/* Receives, corrects the prediction, runs the ticks that are due, and sends. Call it once per frame, at any frame rate,
 * with a steady clock. After a failure the tree is whole, and a later call puts
 * the prediction right. */
TR_API tr_status tr_client_update(tr_client *client, uint64_t now_ns);
/* Sends a command with the next input that is asked for, and predicts it in that tick. While the connection lasts, the
 * server handles it once: then, or as soon as it arrives. TR_ERR_BUSY while the client has no seat, and TR_ERR_FINAL
 * once it will not call again. */
TR_API tr_status tr_client_submit(tr_client *client, const tr_command *command);

/* Sends up to TR_MAX_MATCH_MESSAGE bytes outside the simulation, before the first tick too: to TR_SERVER, to another
 * seat, or to TR_EVERYONE, which includes the server. It leaves with the next update. Nothing is sent after
 * TR_ERR_ABSENT, while the client has no seat, or TR_ERR_LIMIT, past 16 KiB a second and a burst of 64 KiB. */
TR_API tr_status tr_client_send(tr_client *client, tr_seat to, const void *data, size_t size);
/* Takes the next message from the server or another client. Returns false when there are no more. */
TR_API bool tr_client_receive(tr_client *client, tr_match_message *message);

/* Returns the client's world, which it owns. Read it freely. tr_final_tick is that of the newest state that has been
 * compared. */
TR_API tr_world *tr_client_world(const tr_client *client);
/* Returns the client's seat, or 0 until the server has given it one. */
TR_API tr_seat tr_client_seat(const tr_client *client);
/* Says whether the match is over: it has reached its length, and the client has drawn all of its last state. */
TR_API bool tr_client_finished(const tr_client *client);
/* Returns the match's result. It is confirmed once the client has finished, and unconfirmed if the server ends or
 * refuses the connection before that. It is pending while the client calls again. */
TR_API tr_match_result tr_client_get_result(const tr_client *client);
/* Takes the next event. Returns false when there are no more. */
TR_API bool tr_client_poll(tr_client *client, tr_match_event *event);
/* Takes the next warning, and returns false when there are no more. Each is told once. TR_ERR_INVALID names a
 * system whose query finds nothing on this client, and the type that it would write. TR_ERR_LIMIT says that the
 * past is too short for the link and the budget, so shots miss. Print them while you develop a game. */
TR_API bool tr_client_next_warning(tr_client *client, tr_error *warning);
/* Returns the counts of rollbacks, late inputs and packets so far. */
TR_API tr_match_stats tr_client_get_stats(const tr_client *client);
/* Describes the connection to the server. */
TR_API tr_link_stats tr_client_get_link_stats(const tr_client *client);
/* Sums up the client's world. Once the client has finished, this equals tr_server_get_view. */
TR_API tr_view_summary tr_client_get_view(const tr_client *client);

TR_END_C

#endif
