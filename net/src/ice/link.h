/* Keeps a path to one other machine.
 *
 * A path is found in a round of ICE, which either side begins by sending a signal with the next round's number. A side
 * begins one if it wants a path and has none, or if what it sends gets no answer, as when a NAT has changed a port. The
 * old path stays in use until the new one works. The connections above see one address throughout. */
#ifndef TR_ICE_LINK_H
#define TR_ICE_LINK_H

#include "agent.h"

/* Times are in milliseconds. */
typedef struct tr_ice_link {
    char name[TR_MAX_ADDRESS + 1];
    tr_address address;
    bool controlling; /* the ICE role, which is the other side's opposite */

    tr_ice_agent *current; /* has a path */
    tr_ice_agent *next;    /* looks for one */
    tr_ice_agent *newest;  /* the one of those two that runs `round`, or NULL if that was given up */
    uint32_t round;
    uint64_t may_begin_ms, give_up_ms; /* a new round, and the one of `next` */

    bool signal_due;
    uint64_t repeat_ms, repeat_until_ms;

    bool wanted;     /* a caller waits for a path */
    bool unanswered; /* datagrams have been sent from `unanswered_ms` to `sent_ms`, and none has come since */
    uint64_t unanswered_ms, sent_ms, used_ms;
    const char *failure; /* why the latest round failed, until a caller has been told */
} tr_ice_link;

void tr_ice_link_take(tr_ice_link *link, tr_ice_host *host, uint64_t now_ms, const tr_ice_signal *signal);
/* Begins and ends rounds. Returns true if `signal` should be sent. */
bool tr_ice_link_update(tr_ice_link *link, tr_ice_host *host, uint64_t now_ms, tr_ice_signal *signal);
bool tr_ice_link_send(tr_ice_link *link, uint64_t now_ms, const void *data, size_t size);
/* Returns whether it has not been used for so long that it can be freed. */
bool tr_ice_link_is_idle(const tr_ice_link *link, uint64_t now_ms);
void tr_ice_link_free(tr_ice_link *link);

#endif
