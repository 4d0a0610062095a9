/* The votes that make a result the only one of its match.
 *
 * A *list* names the voters, which are machines, each known by its first seat. The first list is the founders. A list's
 * successor is another list or the final checksum, and it takes effect once more than half of the list back it.
 *
 * Nobody chooses what to back. Each member derives its lists from the joins and leaves of the ticks that it has
 * completed. So it backs one successor of each list at most, and members who stay together back the same ones. A list's
 * id is a hash of all that led to it.
 *
 * A voter that leaves on purpose *retires*: it says that it backs nothing after its latest list, and no longer counts
 * towards the size of that list or later ones. Two majorities of what remains would still share a voter. */
#ifndef TR_PEER_VOTES_H
#define TR_PEER_VOTES_H

#include "sim/src/base/cursor.h"

#include <treering/command.h>

enum { TR_MAX_LISTS = 32 };

/* A set of seats. */
typedef uint16_t tr_voters;

static inline tr_voters tr_voter(tr_seat seat) {
    return (tr_voters)(1U << (seat - 1));
}

/* The final checksum counts as a list without voters. */
typedef struct tr_list {
    uint64_t id;
    tr_voters voters;
    tr_voters vacated; /* the seats that were left since the list before */
    tr_voters backers; /* among the voters of the list before */
    tr_voters retired;
    bool in_effect;
} tr_list;

typedef struct tr_votes {
    tr_voters own;
    /* Our latest lists, oldest first. There are none on a guest, nor once too many have failed to take effect. */
    tr_list lists[TR_MAX_LISTS];
    uint32_t count;
    uint64_t first;              /* the number of lists[0], counted from the founders' 0 */
    uint64_t decided;            /* the number of the latest list that has taken effect */
    bool closed;                 /* we have backed our final checksum */
    uint64_t version;            /* rises whenever the others need a new ballot */
    tr_list heard[TR_MAX_LISTS]; /* a ring of what others have said of lists that we have not reached */
    uint32_t heard_count;
} tr_votes;

/* The number of our latest list. */
static inline uint64_t tr_votes_latest(const tr_votes *votes) {
    return votes->first + votes->count - 1;
}

static inline bool tr_votes_all_in_effect(const tr_votes *votes) {
    return votes->count > 0 && votes->decided == tr_votes_latest(votes);
}

/* The id of the latest list that has taken effect, or 0 if we no longer have it. */
static inline uint64_t tr_votes_decided_id(const tr_votes *votes) {
    return votes->decided - votes->first < votes->count ? votes->lists[votes->decided - votes->first].id : 0;
}

/* Makes the first list. */
void tr_votes_begin(tr_votes *votes, tr_voters founders);
/* Backs the list that follows from a completed tick with a leave, an admission or a machine's first input. */
void tr_votes_change(tr_votes *votes, uint64_t tick, tr_voters vacated, tr_voters added);
/* Backs our final checksum. */
void tr_votes_close(tr_votes *votes, uint64_t checksum);
/* Retires this machine. It must not back anything afterwards. */
void tr_votes_retire(tr_votes *votes);
/* Retires a founder that has never started, and so has never voted. */
void tr_votes_retire_founder(tr_votes *votes, tr_seat seat);

/* Takes another machine's word that a list has taken effect, if that is one of ours. */
void tr_votes_learn_effect(tr_votes *votes, uint64_t id);

/* A *ballot* tells another machine what we know of the lists from the latest in effect, up to number `last`. */
void tr_votes_write(const tr_votes *votes, uint64_t last, tr_writer *writer);
/* Adds a ballot to what we know, or with `adopt` makes its lists ours. False, and no change, if it is damaged. */
bool tr_votes_read(tr_votes *votes, tr_reader reader, bool adopt);

#endif
