/* An in-memory network on virtual time. The same seed and the same calls give the same deliveries, so a match
 * under bad conditions can be tested in an instant, and again. A tr_conditioner puts the same conditions on any other
 * transport. */
#ifndef TREERING_NETWORK_H
#define TREERING_NETWORK_H

#include <treering/transport.h>

TR_BEGIN_C

typedef struct tr_network tr_network;
typedef struct tr_conditioner tr_conditioner;

/* Chances are in parts per million, and apply to each message in each direction. A reliable message is never
 * harmed: each loss only delays it by a round trip. */
typedef struct tr_conditions {
    uint32_t latency_us; /* one way */
    uint32_t jitter_us;  /* each delay is up to this much more or less */
    uint32_t loss_ppm;
    uint32_t burst; /* losses come in runs of this mean length, or longer if loss_ppm needs it; default independent */
    uint32_t duplicate_ppm;
    uint32_t reorder_ppm; /* held back for up to 50 ms more */
    uint32_t corrupt_ppm; /* one bit flipped */
    uint32_t reserved[9];
} tr_conditions;

typedef struct tr_network_desc {
    uint64_t seed;
    tr_conditions conditions;
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_network_desc;

/* `desc` may be NULL for a perfect network. */
TR_API tr_network *tr_network_create(const tr_network_desc *desc, tr_error *error);
/* Destroy whatever uses its transports first. NULL is harmless. */
TR_API void tr_network_destroy(tr_network *network);
TR_API const tr_error *tr_network_error(const tr_network *network);

/* Adds an endpoint that others can connect to by `address`, and fills in its transport. */
TR_API tr_status tr_network_add(tr_network *network, const char *address, tr_transport *transport);
/* As when a process is killed: the endpoint's connections end, and the other sides are never told. What it had sent
 * may still arrive, and its clock and side stay. Calls to it end in TR_TRANSPORT_DISCONNECTED until it restarts, which
 * is when its transport next polls or connects, or its address is added again. */
TR_API tr_status tr_network_kill(tr_network *network, const char *address);

TR_API void tr_network_advance(tr_network *network, uint64_t nanoseconds);
/* An endpoint's own clock in nanoseconds, with its drift; or with NULL the true time. Both start at 0. */
TR_API uint64_t tr_network_clock(const tr_network *network, const char *address);

/* For messages sent from now on. */
TR_API tr_status tr_network_set_conditions(tr_network *network, const tr_conditions *conditions);
/* Makes an endpoint's clock run fast, or slow, by up to 500,000 parts per million. */
TR_API tr_status tr_network_set_drift(tr_network *network, const char *address, int32_t ppm);
/* A message gets through only if both endpoints are on the same side when it arrives, however late it is polled.
 * All start on side 0. Reliable messages wait for the heal. */
TR_API tr_status tr_network_set_side(tr_network *network, const char *address, uint32_t side);

typedef struct tr_conditioner_desc {
    tr_transport transport; /* the one below, which must outlive the layer */
    tr_conditions conditions;
    uint64_t seed;
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_conditioner_desc;

/* A layer that applies the conditions to what this side sends, on the time given to poll. Connecting is not delayed.
 * It holds up to TR_MAX_BACKLOG bytes of each kind of message for a connection, and loses further unreliable ones. */
TR_API tr_conditioner *tr_conditioner_create(const tr_conditioner_desc *desc, tr_error *error);
/* Hands on the reliable messages that it holds, and disconnects. NULL is harmless. */
TR_API void tr_conditioner_destroy(tr_conditioner *conditioner);
TR_API const tr_error *tr_conditioner_error(const tr_conditioner *conditioner);
TR_API tr_transport tr_conditioner_transport(tr_conditioner *conditioner);
/* For messages sent from now on. */
TR_API tr_status tr_conditioner_set_conditions(tr_conditioner *conditioner, const tr_conditions *conditions);

TR_END_C
#endif
