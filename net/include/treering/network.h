/* Simulated networks, for tests. A tr_network is an in-memory network on virtual time: the same seed and the same calls
 * give the same deliveries, so a match under bad conditions runs quickly and repeatably. A tr_conditioner applies the
 * same bad conditions to any other transport. */
#ifndef TREERING_NETWORK_H
#define TREERING_NETWORK_H

#include <treering/datagrams.h>
#include <treering/transport.h>

TR_BEGIN_C

typedef struct tr_network tr_network;         /* an in-memory network */
typedef struct tr_conditioner tr_conditioner; /* a layer that worsens another transport */

/* Describes how bad a network is. Chances are in parts per million, and apply to each message in each direction. A
 * reliable message is never lost or damaged: each loss only delays it by a round trip. */
typedef struct tr_conditions {
    uint32_t latency_us;    /* one way */
    uint32_t jitter_us;     /* each delay is up to this much more or less */
    uint32_t loss_ppm;      /* the chance that a message is lost */
    uint32_t burst;         /* the mean length of a run of losses, raised if loss_ppm needs it; default independent */
    uint32_t duplicate_ppm; /* the chance that a message arrives twice */
    uint32_t reorder_ppm;   /* the chance that a message is held back for up to 50 ms more */
    uint32_t corrupt_ppm;   /* the chance that one bit is flipped */
    uint32_t reserved[9];
} tr_conditions;

/* Describes an in-memory network. `seed` decides which messages the conditions affect. */
typedef struct tr_network_desc {
    uint64_t seed;
    tr_conditions conditions;
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_network_desc;

/* Creates an in-memory network without endpoints. `desc` may be NULL for a perfect network. Returns NULL on failure. */
TR_API tr_network *tr_network_create(const tr_network_desc *desc, tr_error *error);

/* Frees a network. First destroy every match and layer that uses its transports. `network` may be NULL. */
TR_API void tr_network_destroy(tr_network *network);

/* Returns the details of the latest failed call on the network or one of its transports. */
TR_API const tr_error *tr_network_error(const tr_network *network);

/* Adds an endpoint that other endpoints can connect to by `address`, and fills in its transport. The address is any
 * name of up to TR_MAX_NAME bytes that no running endpoint has. */
TR_API tr_status tr_network_add(tr_network *network, const char *address, tr_transport *transport);

/* Adds an endpoint as tr_network_add does, but one that exchanges datagrams with others of its kind, for
 * tr_udp_desc.datagrams. The conditions apply to each datagram as to an unreliable message. */
TR_API tr_status tr_network_add_datagrams(tr_network *network, const char *address, tr_datagrams *datagrams);

/* Simulates a killed process: the endpoint's connections end, and the other sides are never told. Messages that the
 * endpoint had sent may still arrive, and it keeps its clock and its side. Attempts to connect to it end in
 * TR_TRANSPORT_DISCONNECTED until it restarts. It restarts when its transport next polls or connects, or when its
 * address is added again. */
TR_API tr_status tr_network_kill(tr_network *network, const char *address);

/* Moves the network's virtual time forward. Messages that have arrived by then can be polled. */
TR_API void tr_network_advance(tr_network *network, uint64_t nanoseconds);

/* Returns an endpoint's own clock in nanoseconds, with its drift. NULL, or an unknown address, gives the true time.
 * Both clocks start at 0. */
TR_API uint64_t tr_network_clock(const tr_network *network, const char *address);

/* Changes the conditions for the messages that are sent from now on. */
TR_API tr_status tr_network_set_conditions(tr_network *network, const tr_conditions *conditions);

/* Makes an endpoint's clock run fast, or with a negative `ppm` slow, by up to 500,000 parts per million. */
TR_API tr_status tr_network_set_drift(tr_network *network, const char *address, int32_t ppm);

/* Partitions the network, by putting an endpoint on a numbered side. All endpoints start on side 0. A message gets
 * through only if both endpoints are on the same side when it arrives, however late it is polled. A reliable message
 * waits until they are. */
TR_API tr_status tr_network_set_side(tr_network *network, const char *address, uint32_t side);

/* Cuts or mends one direction of the path between two endpoints. While it is cut, messages from `from` to `to` fare as
 * in a partition, and those in the other direction get through. */
TR_API tr_status tr_network_set_cut(tr_network *network, const char *from, const char *to, bool cut);

/* Describes a conditioner. `seed` decides which messages the conditions affect. */
typedef struct tr_conditioner_desc {
    tr_transport transport; /* the transport to wrap, which must outlive the conditioner */
    tr_conditions conditions;
    uint64_t seed;
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_conditioner_desc;

/* Creates a layer that applies bad conditions to the messages that this side sends, using the time given to `poll`.
 * Connecting is not delayed. For each connection, the layer holds up to TR_MAX_BACKLOG bytes of each kind of message,
 * and drops unreliable messages beyond that. Returns NULL on failure. */
TR_API tr_conditioner *tr_conditioner_create(const tr_conditioner_desc *desc, tr_error *error);

/* Frees a conditioner, after it has sent the reliable messages that it holds and has disconnected. `conditioner` may be
 * NULL. */
TR_API void tr_conditioner_destroy(tr_conditioner *conditioner);

/* Returns the details of the latest failed call on the conditioner or its transport. */
TR_API const tr_error *tr_conditioner_error(const tr_conditioner *conditioner);

/* Returns the transport to use in place of the wrapped one. It is valid until the conditioner is destroyed. */
TR_API tr_transport tr_conditioner_transport(tr_conditioner *conditioner);

/* Changes the conditions for the messages that are sent from now on. */
TR_API tr_status tr_conditioner_set_conditions(tr_conditioner *conditioner, const tr_conditions *conditions);

TR_END_C
#endif
