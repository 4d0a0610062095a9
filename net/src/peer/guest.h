/* Being a guest: loading a member's state, following its ticks, and taking a seat. */
#ifndef TR_PEER_GUEST_H
#define TR_PEER_GUEST_H

#include "mesh.h"

typedef struct tr_guest {
    tr_mesh *mesh;
    uint32_t delay;      /* ticks that a spectator stays behind */
    tr_seat source_seat; /* of the latest source, even if it has gone */
    bool request_due, has_state;
    bool admitted;    /* it takes its seats once the backlog is used up */
    tr_bytes backlog; /* batches that the streams have no room for yet, each as a blob */
    uint32_t backlog_read;
    uint64_t newest;       /* the last tick that has arrived */
    uint64_t least_list;   /* a source must have this list of voters in effect, or a later one */
    bool has_followed;     /* it has had a source in a running match */
    uint64_t following_ns; /* when it last had one */
} tr_guest;

/* Makes this machine a guest, before it has started. */
void tr_guest_begin(tr_mesh *mesh);
/* Takes over the source's latest roster. */
void tr_guest_adopt_roster(tr_guest *guest);
tr_status tr_guest_receive_batch(tr_guest *guest, tr_reader batch);
/* Finds a source, loads its state, and moves what has arrived into the timeline. */
tr_status tr_guest_update(tr_guest *guest);
void tr_guest_add_time(tr_guest *guest, double seconds);
/* The last tick that may run. */
uint64_t tr_guest_limit(const tr_guest *guest);
/* Whether it has caught up, and is connected to every member. */
bool tr_guest_is_ready(const tr_guest *guest);

/* These two also serve a founder that lacks the snapshot of a resumed match. */

/* False if the transport did not take the request. */
bool tr_request_state(tr_mesh *mesh, tr_remote *remote);
/* Loads the state that has come from the source. After any failure but a lack of memory, the source is dropped. */
tr_status tr_load_source_state(tr_mesh *mesh);

#endif
