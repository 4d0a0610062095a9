/* Applies delay, loss and damage to the messages that go one way over one connection. */
#ifndef TR_CONDITIONS_H
#define TR_CONDITIONS_H

#include <treering/network.h>
#include <treering/random.h>

/* The state of one direction of a connection. */
typedef struct tr_path {
    tr_rng rng;
    bool losing;          /* in a burst of losses */
    uint64_t reliable_at; /* when the latest reliable message arrives */
} tr_path;

/* Checks that the conditions are within their limits. */
tr_status tr_conditions_check(const tr_conditions *conditions, tr_error *error);

/* Decides how many copies of an unreliable message arrive: 0, 1 or 2. */
uint32_t tr_path_roll_copies(tr_path *path, const tr_conditions *conditions);
/* Returns the time at which one copy of an unreliable message arrives. It may flip a bit in `bytes`. */
uint64_t tr_path_send_unreliable(tr_path *path, const tr_conditions *conditions, uint64_t now, uint8_t *bytes,
                                 size_t size);
/* Returns the time at which a reliable message arrives, which is never before the previous one. */
uint64_t tr_path_send_reliable(tr_path *path, const tr_conditions *conditions, uint64_t now);

#endif
