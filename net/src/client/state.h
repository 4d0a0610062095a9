/* The inside of a client. Ticks count from the start of the match unless they are a tr_tick. */
#ifndef TR_CLIENT_STATE_H
#define TR_CLIENT_STATE_H

#include "mirror.h"
#include "replica.h"
#include "sim/src/store/find.h"
#include "snapshot/src/rollback/as_of.h"

#include <treering/client.h>

typedef enum tr_client_phase {
    TR_CLIENT_APART, /* it will call again */
    TR_CLIENT_CALLING,
    TR_CLIENT_GREETING,
    TR_CLIENT_SEATED,
    TR_CLIENT_DONE
} tr_client_phase;

/* An item of a packet that has been read, but not yet taken in. */
typedef struct tr_received {
    tr_update update;
    uint32_t value, size; /* in the client's `received_values` */
} tr_received;

/* A state whose core is arriving, or has. */
typedef struct tr_arrival {
    uint64_t number, tick;
    uint64_t packets[TR_MAX_STATE_PACKETS / 64];
    uint32_t core_count; /* 0 until its last core packet is here */
    bool settled;
} tr_arrival;

/* clock.c. All in ticks. The steady clock is the caller's, and the others are kept at an offset from it. */
typedef struct tr_client_clock {
    bool has_lead, has_spacing, was_late;
    double lead;    /* what the server's clock reads when a report arrives, less the steady clock when it left */
    double spare;   /* more lead, since inputs have been late */
    double frame;   /* between updates */
    double lag;     /* the tick of a state, less the steady clock when it arrives */
    double spacing; /* between states */
    double view;    /* the time at which mirrored nodes are drawn */
    double owed;
} tr_client_clock;

/* All that belongs to one connection. */
typedef struct tr_stay {
    tr_replica replica;
    tr_acks acks;
    tr_arrival arriving, complete;
    TR_LIST(tr_outbox_entry) arriving_effects, effects; /* the second are the server's word, up to the complete state */
    uint64_t compared;                                  /* the number of the state that the prediction rests on */
    uint64_t newest_input, late_inputs;                 /* as the server has said */
    bool running;
    bool cleared; /* the world has been emptied of the stay before */
    tr_client_clock clock;
} tr_stay;

struct tr_client {
    tr_mirror mirror; /* first, so that its callbacks can find the rest */
    tr_run_observer probe;
    tr_port port;
    tr_world *world;
    tr_input_fn *input;
    tr_misprediction_fn *on_misprediction;
    void *user;
    char address[TR_MAX_ADDRESS + 1];
    tr_hello hello;
    tr_seat seat;
    uint64_t last_tick;
    uint32_t window, interpolation_ms;

    tr_client_phase phase;
    tr_channel channel;
    bool owes_hello, interrupted, finished;
    uint64_t call_ns, sent_ns;
    uint32_t refusals; /* of its seat, since it last had it */
    tr_stay stay;

    uint64_t reached, asked; /* the present, and the last tick that has an input */
    tr_seat_input *inputs;   /* a ring of the window and one */
    tr_values step_inputs;
    tr_bytes commands;  /* that wait for a tick */
    tr_typeset doubted; /* predicted types to put right, whatever the comparison says */
    bool misordered;    /* a node was predicted right, but for its turn among those attached with it */
    bool broken;        /* a rollback or a step has failed */
    uint64_t round;

    TR_LIST(tr_received) received;
    tr_bytes received_values;
    TR_LIST(tr_id) phantoms;
    tr_as_of pasts[TR_TYPE_END]; /* during a comparison */
};

static inline tr_tick tr_client_tick(const tr_client *client, uint64_t tick) {
    return client->world->registry.origin.first_tick + tick;
}

static inline tr_seat_input *tr_client_input(const tr_client *client, uint64_t tick) {
    return &client->inputs[tick % (client->window + 1)];
}

static inline bool tr_client_predicts(const tr_client *client, tr_id node, tr_seat owner) {
    return tr_is_predicted(client->world->registry.types[tr_id_type(node)], owner == client->seat);
}

/* uplink.c */
tr_event_handler tr_uplink_handle;
tr_status tr_uplink_call(tr_client *client, tr_error *error);
void tr_uplink_tend(tr_client *client);
void tr_uplink_report(tr_client *client);
void tr_stay_release(tr_stay *stay, const tr_allocator *allocator);

/* receiver.c. TR_ERR_DAMAGED, and no change, for a packet that makes no sense. */
tr_status tr_receive_state(tr_client *client, tr_reader *reader);

/* placement.c. Failures are the world's. */
/* Brings the mirrored nodes in line with their newest versions, as far as the tree allows. */
tr_status tr_place_mirrored(tr_client *client);
/* Also gives the predicted nodes of those types their versions in the complete state. `user` is the client. */
tr_status tr_place_predicted(const tr_typeset *types, void *user);
/* Gives the predicted nodes the server's order among the siblings that one system attached in one tick. A client cannot
 * foresee it, since it makes only some of them, so it is no reason to roll back. */
tr_status tr_place_in_order(tr_client *client);
/* Removes a subtree. What the server still has of it comes back when it can. */
tr_status tr_expel(tr_client *client, tr_node root);
tr_status tr_expel_all(tr_client *client);
/* The version in the complete state of a node that the client predicts, or NULL. */
const tr_version *tr_predicted_version(const tr_client *client, const tr_slot *slot);
/* Whether the server's latest word is that the node exists and is not for this client to predict. */
bool tr_is_for_mirroring(const tr_client *client, const tr_slot *slot);

/* discard.c */
/* Fails, with the world's error, if the client would run a system whose writes cannot be taken back. */
tr_status tr_discard_begin(tr_client *client);

/* comparison.c. Adds the types that differ from the complete state. A failure is the world's. */
tr_status tr_compare_prediction(tr_client *client, tr_typeset *wrong);

/* prediction.c */
tr_status tr_client_advance(tr_client *client);

/* clock.c */
double tr_steady_clock(const tr_client *client);
/* For the first packet to arrive of a new state, and for a state's own first packet. */
void tr_client_clock_hear(tr_client *client, const tr_state_header *header);
void tr_client_clock_steer(tr_client *client, const tr_state_header *header);
/* Returns the tick before the first whose input can arrive in time. */
uint64_t tr_client_clock_start(tr_client *client);
void tr_client_clock_advance(tr_client *client, double ticks);
void tr_client_clock_move_view(tr_client *client, double ticks);

#endif
