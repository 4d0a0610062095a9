/* What bad conditions do to the messages that go one way over one connection. */
#ifndef TR_CONDITIONS_H
#define TR_CONDITIONS_H

#include <treering/network.h>
#include <treering/random.h>

typedef struct tr_path {
    tr_rng rng;
    bool losing;          /* in a burst */
    uint64_t reliable_at; /* when the latest reliable message arrives */
} tr_path;

tr_status tr_conditions_check(const tr_conditions *conditions, tr_error *error);

/* How many copies of an unreliable message arrive: 0, 1 or 2. */
uint32_t tr_path_copies(tr_path *path, const tr_conditions *conditions);
/* When one such copy arrives. It may damage the bytes. */
uint64_t tr_path_carry(tr_path *path, const tr_conditions *conditions, uint64_t now, uint8_t *bytes, size_t size);
uint64_t tr_path_carry_reliably(tr_path *path, const tr_conditions *conditions, uint64_t now);

#endif
