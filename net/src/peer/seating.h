/* What this machine knows of who holds which seat, and of its own part in the match.
 *
 * A *member* holds seats, and sends their inputs to every other member. A *founder* is a member from the start. Any
 * other machine is a *guest*, which follows the ticks of one member, its *source*. */
#ifndef TR_PEER_SEATING_H
#define TR_PEER_SEATING_H

#include "stream.h"
#include "votes.h"

typedef enum tr_seat_status {
    TR_SEATED,
    TR_FROZEN, /* given up: its inputs now come only from the others, until all agree where they end */
    TR_VACANT
} tr_seat_status;

/* One machine's time in a seat. */
typedef struct tr_tenure {
    tr_seat_status status;
    uint64_t first; /* the tick of its join, or 0 for a founder; this tells tenures apart */
    uint64_t last;  /* if vacant, the tick of its last input; in a roster, otherwise the last that the sender has */
    bool left;      /* its holder has said that it leaves on purpose */
    bool leads;     /* it is the first seat of a machine that was admitted, which votes under that seat */
} tr_tenure;

typedef struct tr_seat_state {
    tr_tenure tenure;
    tr_tenure reported; /* what the events have told the game so far */
    uint64_t heard_ns;  /* when its inputs last came */
    bool interrupted;
    uint64_t interrupted_ns; /* the latest time at which it was, or its holder was silent before the start */
    tr_seat source;          /* whose admission began the tenure, if we saw that */
    bool met_as_guest;       /* since then, its holder has been heard as a guest */
    uint64_t met_ns;         /* for the first time, or since then with inputs that have overtaken its roster */
    bool guest_has_left;     /* one that wanted the seat has left on purpose, since we last bound a holder */
} tr_seat_state;

typedef struct tr_seating {
    tr_driver *driver;
    tr_seat own_seat, own_count;
    bool member, running;
    bool has_founders;   /* before the start: it has bound every founder, and they have bound it */
    bool had_founders;   /* that has been so, so no other process can have started in its seats */
    bool has_all_ticks;  /* a guest has a state, and every input from there to the end of the match */
    uint64_t resumed;    /* a fingerprint of the saved state that the match starts from, or 0 */
    uint64_t complete;   /* every seat's input is known up to this tick, and the admissions among them are decided */
    uint64_t admissions; /* how many have been granted */
    uint64_t version;    /* rises whenever the other machines need a new roster */
    tr_seat_state seats[TR_MAX_PEERS + 1];
    tr_votes votes;
} tr_seating;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the name is a declarator */
#define TR_EACH_OWN_SEAT(seat, seating) for (tr_seat seat = (seating)->own_seat; tr_is_own(seating, seat); seat++)

static inline bool tr_is_own(const tr_seating *seating, tr_seat seat) {
    return seat >= seating->own_seat && seat < seating->own_seat + seating->own_count;
}

static inline bool tr_is_playing(const tr_seating *seating) {
    return seating->member && seating->running;
}

static inline bool tr_is_seated_elsewhere(const tr_seating *seating, tr_seat seat) {
    return seating->seats[seat].tenure.status == TR_SEATED && !tr_is_own(seating, seat);
}

/* Every member has every seat's inputs up to this tick, or it could not have sent its own for the complete ones. */
static inline uint64_t tr_known_everywhere(const tr_seating *seating) {
    return seating->complete - TR_MIN(seating->complete, 2 * (uint64_t)seating->driver->window);
}

/* How far a tenure's stream goes: to its end, or as far as we know it. */
static inline uint64_t tr_seating_last_input(const tr_seating *seating, tr_seat seat) {
    const tr_tenure *tenure = &seating->seats[seat].tenure;
    return tenure->status == TR_VACANT ? tenure->last : tr_driver_known(seating->driver, seat);
}

void tr_seating_init(tr_seating *seating, tr_driver *driver, tr_seat own_seat, tr_seat own_count, bool rejoin);
/* Gives the game the events for what has changed in a tenure. */
void tr_seating_report(tr_seating *seating, tr_seat seat);
/* Begins to expect a seat's inputs, and writes its stream up to the tick of its join. */
void tr_seating_begin_tenure(tr_seating *seating, tr_seat seat);
/* Ends a frozen seat's tenure with the last input that we have. */
void tr_seating_vacate(tr_seating *seating, tr_seat seat);

/* Whether an event of that tick is an admission to seats that are empty. Every member that has all the inputs of the
 * tick gets the same answer. */
bool tr_seating_grants(const tr_seating *seating, uint64_t tick, tr_seat_event event);
/* Carries out an admission that is granted. */
void tr_seating_admit(tr_seating *seating, tr_seat source, uint64_t tick, tr_seat_event event);

#endif
