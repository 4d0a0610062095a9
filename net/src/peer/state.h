/* The inside of a peer. Its ticks count from the start of the match, and the world's from match.first_tick.
 *
 * A *member* holds seats, and sends their inputs to every other member. A *guest* follows one member, its
 * *sponsor*. A *partner* is whoever is at the other end of a connection. */
#ifndef TR_PEER_STATE_H
#define TR_PEER_STATE_H

#include "input_log.h"
#include "net/src/greeting.h"
#include "transfer.h"

#include <treering/peer.h>

enum {
    TR_CHECK_INTERVAL = 4, /* ticks between compared checksums */
    TR_MAX_PARTNERS = 2 * TR_MAX_PEERS + TR_MAX_SPECTATORS + 16
};

typedef enum tr_standing {
    TR_SEATED,
    TR_FROZEN, /* given up: its inputs now come only from the others, until all agree where they end */
    TR_VACANT
} tr_standing;

/* One machine's hold on a seat. */
typedef struct tr_tenure {
    tr_standing standing;
    uint64_t first; /* the tick of its join, or 0 from the start; this tells tenures apart */
    uint64_t last;  /* if vacant, of its last input; in a roster, otherwise the last that the sender has */
} tr_tenure;

enum { TR_IS_MEMBER = 1, TR_IS_RUNNING = 2, TR_YOU_ARE_BOUND = 4, TR_YOU_ARE_SEATED = 8, TR_HAS_FOUNDERS = 16 };

/* What a machine knows of the seats. It is sent, reliably, whenever it changes. */
typedef struct tr_roster {
    uint32_t flags;
    uint64_t admissions;
    uint64_t resumed; /* as in tr_peer */
    tr_tenure tenures[TR_MAX_PEERS];
} tr_roster;

/* What a guest says in its pings. */
enum { TR_IS_READY = 1, TR_HAS_ALL = 2 };

/* How far a guest of ours has got. */
typedef enum tr_visit { TR_NO_VISIT, TR_HAS_ASKED, TR_IS_FED, TR_IS_PROPOSED, TR_IS_ADMITTED } tr_visit;

typedef struct tr_partner {
    tr_channel channel;
    tr_seat dialled; /* the seat that we connected to, if it was we who connected */
    bool connected, owes_hello, greeted, answered, owes_roster;
    tr_seat seat, seat_count;   /* that it claims */
    tr_seat identity;           /* that the transport vouches for, or 0 */
    bool founder;               /* it wants them for the start of the match */
    bool bound;                 /* it is the member that holds them */
    tr_roster roster;           /* its latest */
    uint64_t has[TR_MAX_PEERS]; /* of each frozen seat, it has the inputs up to here */
    uint64_t greeted_ns, pinged_ns;
    tr_transfer incoming, outgoing;
    bool wants_first_state; /* a founder, of a match that is resumed */

    uint64_t acknowledged;               /* it has our inputs up to here */
    uint64_t check_sent, check_received; /* the latest ticks */
    uint32_t packets;

    double lead; /* ticks by which its clock readings lag behind ours on arrival */
    uint32_t lead_samples;
    double clock; /* its latest reading, and when that came */
    uint64_t clock_ns;

    tr_visit visit;
    bool ready;   /* to take its seats */
    bool has_all; /* up to the end of the match */
    uint64_t welcomed, fed, fed_ns, proposed;
    tr_roster admission; /* as of the tick that admitted it */
} tr_partner;

typedef struct tr_seat_state {
    tr_tenure tenure;
    tr_tenure reported; /* what the events have said so far */
    tr_partner *holder;
    uint64_t heard_ns, offered_ns, redial_ns;
    bool interrupted, offered;
    tr_bytes queue; /* for a local seat: commands that have no tick yet */

    char address[TR_MAX_ADDRESS + 1];
    uint64_t address_first; /* of the tenure that it belongs to */
    bool address_given, unreachable, refused;
} tr_seat_state;

/* A checksum of a final tick. Tick 0 stands for none. */
typedef struct tr_tick_sum {
    uint64_t tick, checksum;
} tr_tick_sum;

/* The checksums of one tick, as far as they are known: ours at 0, and the others' at their first seats. */
typedef struct tr_check_slot {
    uint64_t tick;
    uint32_t known;
    uint64_t checksums[TR_MAX_PEERS + 1];
} tr_check_slot;

/* A desync with one machine, and the exchange of states that explains it. */
typedef struct tr_dispute {
    bool reported, owes_proposal, owes_state, explained, closed;
    bool proposed_later; /* by the other side, which may do so once in an attempt */
    uint32_t attempt;
    uint64_t tick;
    uint64_t active_ns; /* when we last had something to send, or got something */
    tr_snapshot *ours, *theirs;
} tr_dispute;

typedef struct tr_guest {
    tr_partner *sponsor;
    tr_seat sponsor_seat; /* of the latest, even if it has gone */
    bool owes_ask, welcomed;
    tr_bytes backlog; /* relays that the log has no room for yet, each as a blob */
    uint32_t backlog_read;
    uint64_t newest; /* tick among them */
    bool seated;     /* once the backlog is used up */
} tr_guest;

struct tr_peer {
    tr_port port;
    tr_world *world;
    tr_input_fn *input;
    tr_predict_fn *predict;
    void *user;
    tr_charter charter;
    tr_hello hello;
    tr_seat seat, seat_count, seats;
    uint32_t window, input_delay, spectator_delay, max_spectators;
    tr_tick first_tick;
    uint64_t last_tick;

    bool member, running;
    uint64_t resumed;   /* a fingerprint of the saved state that the match starts from, or 0 */
    tr_partner *source; /* the founder that we have asked for that state */
    tr_guest guest;
    tr_partner partners[TR_MAX_PARTNERS];
    tr_seat_state states[TR_MAX_PEERS];
    uint64_t admissions;

    tr_input_log log;
    uint64_t complete; /* every seat's input is known up to here, and the admissions among them are made */
    tr_values inputs;  /* a window of them, as the world takes them */
    uint64_t reached;  /* the latest tick simulated; the world is behind it only after a failure */
    uint64_t wrong;    /* the first tick that was simulated with a wrong input, or 0 */
    uint64_t pruned;   /* the latest tick from which something was left out; any news up to there means a re-run */

    tr_check_slot *checks;
    uint32_t check_count;
    tr_tick_sum latest_check;
    tr_dispute disputes[TR_MAX_PEERS];

    double owed;  /* ticks of time not yet simulated */
    double drift; /* the steady part of the clock's correction */
    uint64_t sent_ns, announced_ns;
    uint64_t well_ns; /* the latest update in which no step failed */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the names are declarators */
#define TR_EACH_PARTNER(partner, peer) \
    for (tr_partner *partner = tr_next_partner(peer, NULL); partner; partner = tr_next_partner(peer, partner))
#define TR_EACH_SEAT(seat, peer) for (tr_seat seat = 1; seat <= (peer)->seats; seat++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline tr_partner *tr_next_partner(const tr_peer *peer, const tr_partner *after) {
    for (const tr_partner *partner = after ? after + 1 : peer->partners; partner < peer->partners + TR_MAX_PARTNERS;
         partner++) {
        if (partner->channel.connection.number) {
            return (tr_partner *)partner;
        }
    }
    return NULL;
}

static inline tr_seat_state *tr_state_of(const tr_peer *peer, tr_seat seat) {
    return (tr_seat_state *)&peer->states[seat - 1];
}

static inline bool tr_is_own(const tr_peer *peer, tr_seat seat) {
    return seat >= peer->seat && seat < peer->seat + peer->seat_count;
}

static inline bool tr_claims(const tr_partner *partner, tr_seat seat) {
    return seat >= partner->seat && seat < partner->seat + partner->seat_count;
}

static inline bool tr_is_listening(const tr_peer *peer, const tr_partner *partner) {
    return tr_channel_silence(&peer->port, &partner->channel) <= peer->port.interruption_ns;
}

static inline uint64_t tr_peer_now(const tr_peer *peer) {
    return peer->world->history.now - peer->first_tick;
}

static inline uint64_t tr_peer_final(const tr_peer *peer) {
    return peer->world->history.final - peer->first_tick;
}

/* Another member's inputs can be four windows past our final tick, and it can lack those of two windows before. */
static inline uint32_t tr_log_capacity(uint32_t window) {
    return 8 * window + 8;
}

static inline uint64_t tr_log_horizon(const tr_peer *peer) {
    return TR_MIN(tr_peer_final(peer) + UINT64_C(5) * peer->window + 4, peer->last_tick);
}

/* Every member has every seat's inputs up to here, or it could not have sent its own for the ticks that are complete.
 */
static inline uint64_t tr_log_floor(const tr_peer *peer) {
    return peer->complete - TR_MIN(peer->complete, 2 * (uint64_t)peer->window);
}

/* partners.c: connections, from dialling to dropping */
typedef struct tr_seat_name {
    char text[16];
} tr_seat_name;
tr_seat_name tr_name_of_seat(tr_seat seat);
tr_status tr_partners_dial_given(tr_peer *peer, tr_error *error);
tr_event_handler tr_partners_handle;
/* Times out the silent, and dials whom we lack. */
void tr_partners_tend(tr_peer *peer);
/* Hellos, rosters, pings and transfers. */
void tr_partners_send(tr_peer *peer);
/* Forgets a partner, after saying why if it is still connected. */
void tr_partner_drop(tr_peer *peer, tr_partner *partner, tr_bye why);
/* Drops a partner for good, and reports that it `differs`. */
void tr_partner_refuse(tr_peer *peer, tr_partner *partner, const char *differs);
void tr_partner_forget(tr_peer *peer, tr_partner *partner);
void tr_partner_greet(tr_peer *peer, tr_partner *partner);
/* The seat has a new address, so what came of dialling the old one no longer counts. */
void tr_partners_readdress(tr_peer *peer, tr_seat seat);
/* Some partner that we still hear says that it is the member with that seat. */
bool tr_partners_include(const tr_peer *peer, tr_seat seat);

/* hearing.c */
tr_status tr_partner_hear(tr_peer *peer, tr_partner *partner, const tr_transport_event *event);

/* roster.c: the roster as bytes */
tr_roster tr_roster_of(const tr_peer *peer);
bool tr_roster_send(tr_peer *peer, tr_partner *partner, const tr_roster *roster);
/* Also takes note of the addresses in it. */
bool tr_roster_read(tr_peer *peer, const tr_partner *partner, tr_reader *reader, tr_roster *roster);
void tr_roster_announce(tr_peer *peer);

/* founding.c: agreeing to start */
/* Gives zero input to the ticks before the first delayed one. */
void tr_founding_delay_inputs(tr_peer *peer);
void tr_founding_reconcile(tr_peer *peer);
/* Every other founder is bound. */
bool tr_founding_is_complete(const tr_peer *peer);

/* resume.c: agreeing on a saved state to start from */
tr_status tr_resume_from(tr_peer *peer, const tr_snapshot *from, tr_error *error);
/* Drops a partner that starts from another state than we do, and says whether it has. */
bool tr_resume_refuse(tr_peer *peer, tr_partner *partner);
/* Sends the state to the founders that have asked, and gets it if we lack it. */
tr_status tr_resume_advance(tr_peer *peer);

/* membership.c: agreeing on who holds which seat */
void tr_membership_bind(tr_peer *peer, tr_partner *partner);
void tr_membership_unbind(tr_peer *peer, tr_partner *partner);
void tr_membership_freeze(tr_peer *peer, tr_seat seat, tr_bye why);
/* Every member has said that it knows how the latest tenure of that vacant seat ended. */
bool tr_membership_is_settled(const tr_peer *peer, tr_seat seat);
/* Draws the conclusions from the partners' rosters and the log. It can be called at any time. */
void tr_membership_reconcile(tr_peer *peer);
/* Writes a seat's stream up to the tick of its join. */
void tr_membership_lead_in(tr_peer *peer, tr_seat seat);
/* Gives the events for what has changed in a tenure. */
void tr_membership_report(tr_peer *peer, tr_seat seat);

/* inputs.c: the packets that members send each other in every tick */
void tr_inputs_send(tr_peer *peer);
tr_status tr_inputs_receive(tr_peer *peer, tr_partner *partner, uint8_t head, tr_reader *reader);
/* Whether runs are whole, cover at most `ticks`, and say only what that seat could. Only those that are `fed` to a
 * guest may have joins and leaves. */
bool tr_runs_are_valid(const tr_peer *peer, tr_seat seat, tr_reader runs, uint64_t ticks, bool fed);
/* Adds what is new in valid runs that start at `first`. */
tr_status tr_runs_learn(tr_peer *peer, tr_seat seat, uint64_t first, tr_reader runs);

/* relay.c: passing on the inputs of other seats */
/* False if the partner still lacks some of a frozen seat. */
bool tr_relay_frozen(tr_peer *peer, tr_partner *partner);
/* Feeds a guest up to `until`. */
void tr_relay_feed(tr_peer *peer, tr_partner *partner, uint64_t until);
/* Checks a relay, and finds the last tick in it. */
bool tr_relay_check(const tr_peer *peer, tr_reader relay, uint64_t *until);
tr_status tr_relay_learn(tr_peer *peer, tr_reader relay);

/* sponsor.c: serving guests */
void tr_sponsor_serve(tr_peer *peer);
/* Begins to send the final state. If it cannot, it drops the partner and returns false. */
bool tr_sponsor_send_state(tr_peer *peer, tr_partner *partner);
/* The note for our own next input. */
tr_note tr_sponsor_propose(tr_peer *peer, uint64_t tick);
/* Our proposal of that tick has been decided. */
void tr_sponsor_decide(tr_peer *peer, uint64_t tick, bool admitted);

/* guest.c: being one */
void tr_guest_begin(tr_peer *peer);
void tr_guest_hear_roster(tr_peer *peer, const tr_roster *roster);
tr_status tr_guest_hear_relay(tr_peer *peer, tr_reader relay);
tr_status tr_guest_advance(tr_peer *peer);
/* Loads the state that a partner has sent. After any failure but a lack of memory, the partner is dropped. */
tr_status tr_guest_load_state(tr_peer *peer, tr_partner *sender, uint64_t *checksum);
bool tr_guest_is_ready(const tr_peer *peer);
/* It has a state, and every input from there to the end of the match. */
bool tr_guest_has_all(const tr_peer *peer);

/* clock.c: keeping the clocks together */
void tr_clock_start(tr_peer *peer);
void tr_clock_advance(tr_peer *peer, uint64_t elapsed_ns);
void tr_clock_write(tr_peer *peer, tr_partner *partner, tr_writer *writer, uint64_t base);
typedef struct tr_timing {
    const uint8_t *reading;
    double clock, lead;
} tr_timing;
tr_timing tr_clock_read(tr_reader *reader, uint64_t base);
void tr_clock_note(tr_peer *peer, tr_partner *partner, const tr_timing *timing);
/* Jumps to where a partner's clock is by now. */
void tr_clock_adopt(tr_peer *peer, const tr_partner *partner);

/* agreement.c: comparing checksums, and explaining a difference */
/* `seat` is the first of the machine that it came from. */
void tr_agreement_note(tr_peer *peer, tr_seat seat, tr_tick_sum check);
/* Hashes the ticks that have become final. A failure is the world's. */
tr_status tr_agreement_advance(tr_peer *peer);
tr_status tr_agreement_explain(tr_peer *peer);
/* States are still on their way between us and that member. */
bool tr_agreement_is_pending(const tr_peer *peer, const tr_partner *partner);
tr_status tr_agreement_hear_fragment(tr_peer *peer, tr_partner *partner, tr_reader *reader);
/* For a machine that is new in that seat. */
void tr_agreement_reset(tr_peer *peer, tr_seat seat);
/* Drops a leaver's checksums. It may have made ticks final on inputs that no survivor has. */
void tr_agreement_forget(tr_peer *peer, tr_seat seat);

/* prediction.c: driving the world */
/* Forgets all inputs, and goes on from the world's present state. */
void tr_prediction_restart(tr_peer *peer, uint64_t checksum);
/* Adds a seat's next tick. False if memory runs out. */
bool tr_prediction_learn(tr_peer *peer, tr_seat seat, const tr_run *run);
/* The ticks that are left can carry all the commands in a local seat's queue. */
bool tr_prediction_can_carry(const tr_peer *peer, tr_seat seat);
/* Rolls back if need be, and runs the ticks that are owed. */
tr_status tr_prediction_advance(tr_peer *peer);

#endif
