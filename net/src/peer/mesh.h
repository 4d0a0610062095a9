/* The mesh is a peer's connections. A *remote* is the machine at the other end of one. It is *bound* while we take it
 * for the member that holds the seats that it claims. */
#ifndef TR_PEER_MESH_H
#define TR_PEER_MESH_H

#include "checksums.h"
#include "net/src/session/drift.h"
#include "net/src/session/transfer.h"
#include "seating.h"

enum { TR_MAX_REMOTES = 2 * TR_MAX_PEERS + TR_MAX_SPECTATORS + 16 };

/* TR_NEVER_STARTED comes from a founder that all have bound, and that has not played since. */
enum {
    TR_IS_MEMBER = 1,
    TR_IS_RUNNING = 2,
    TR_YOU_ARE_BOUND = 4,
    TR_YOU_ARE_SEATED = 8,
    TR_HAS_FOUNDERS = 16,
    TR_NEVER_STARTED = 32
};

/* A machine's seating, as it tells the others. */
typedef struct tr_roster {
    uint32_t flags;
    uint64_t admissions, resumed;
    uint64_t list;    /* the number of its latest list of voters that has taken effect */
    uint64_t list_id; /* unless that is 0 */
    tr_tenure tenures[TR_MAX_PEERS + 1];
} tr_roster;

/* What inputs.c keeps for a remote: how far it has each thing. */
typedef struct tr_delivery {
    uint64_t acknowledged;             /* our own inputs */
    uint64_t frozen[TR_MAX_PEERS + 1]; /* the inputs of each frozen seat */
    uint64_t checksum_sent, checksum_received;
    uint32_t packets;
} tr_delivery;

/* What clock_sync.c keeps for a remote. */
typedef struct tr_remote_clock {
    double lead; /* ticks by which its clock readings lag behind ours on arrival */
    uint32_t samples;
    double reading; /* its latest, in ticks */
    uint64_t reading_ns;
    tr_drift drift;
} tr_remote_clock;

typedef enum tr_follower_stage {
    TR_NOT_FOLLOWING,
    TR_WANTS_STATE,
    TR_FOLLOWING,
    TR_PROPOSED, /* an admission for it is in our stream */
    TR_ADMITTED
} tr_follower_stage;

/* What followers.c keeps for a remote: a guest whose source we are. */
typedef struct tr_follower {
    tr_follower_stage stage;
    bool ready;              /* to take its seats */
    bool has_state, has_end; /* by its pings; the end is the last tick and our verdict */
    uint64_t state_tick, sent_tick, proposed_tick;
    uint64_t sent_ns;
    tr_roster admission;     /* as of the tick that admitted it */
    uint64_t admission_list; /* our latest list of voters then */
    uint64_t tenure;         /* the `first` of the one that it was given, or 0 */
} tr_follower;

typedef enum tr_verdict_kind { TR_NO_VERDICT, TR_NOT_AGREED, TR_AGREED } tr_verdict_kind;

/* What ballots.c and verdict.c keep for a remote. */
typedef struct tr_remote_voter {
    uint64_t ballot_sent; /* the version of our votes that it has */
    tr_verdict_kind verdict_sent;
    bool has_voted, closed, has_verdict; /* it has sent us a ballot; one with its last checksum; and its verdict */
} tr_remote_voter;

typedef struct tr_remote {
    tr_channel channel;
    tr_seat dialed;      /* the seat whose address we dialed, or 0 */
    tr_seat proven;      /* the seat that the transport vouches for, or 0 */
    tr_hello hello;      /* its own */
    uint64_t hello_ns;   /* when that came */
    bool hello_withheld; /* it gets our hello only in answer to its own */
    bool hello_due;      /* ours has yet to be sent */
    bool hello_waiting;  /* its hello has come, and has not been judged yet */
    bool accepted, answered_enquiry;
    bool probe; /* we have given it up, and call as a guest only to see whether it is in a majority */

    tr_seat seat, seat_count; /* that it claims */
    tr_seat name;             /* for the game's messages: its seat, or a spectator's number */
    bool founder;             /* it wants those seats for the start of the match */
    bool bound;
    bool wants_first_state; /* it is a founder of a resumed match, and has no snapshot */
    uint64_t binding;       /* tells this time that it was bound from any other */
    bool has_roster;
    tr_roster roster;     /* its latest */
    uint64_t roster_sent; /* the version of our seating that it has */
    uint64_t list_sent;   /* the `list` in that roster */
    uint64_t pinged_ns;

    tr_transfer incoming, outgoing;
    tr_delivery delivery;
    tr_remote_clock clock;
    tr_follower follower;
    tr_remote_voter voter;
} tr_remote;

/* Where a seat is, and what has come of dialing it. */
typedef struct tr_seat_address {
    char text[TR_MAX_ADDRESS + 1];
    uint64_t tenure; /* the `first` of the tenure that the address belongs to */
    uint64_t redial_ns;
    uint64_t founder_hash; /* of the address of the founder that we started with, or 0 */
    bool from_game, unreachable, refused;
} tr_seat_address;

typedef struct tr_mesh {
    tr_session *session;
    tr_driver *driver;
    tr_seating *seating;
    tr_checksums *checksums;

    tr_hello hello;
    tr_remote remotes[TR_MAX_REMOTES];
    uint32_t remotes_used; /* none from here on has ever had a connection */
    tr_remote *holders[TR_MAX_PEERS + 1];
    tr_remote *source; /* that we have asked for a state, as a guest or as a founder without the snapshot */
    tr_seat_address addresses[TR_MAX_PEERS + 1];
    tr_departures departures;

    uint64_t founder_version; /* the last version of our seating before we became a guest */
    bool founder_has_gone;    /* before the start: one has become a guest, so it has found the match running */
    bool seeks_majority;
    uint64_t decided_ns;    /* the latest time at which all our lists of voters had taken effect */
    uint64_t undisputed_ns; /* the same for no two members being in dispute */
} tr_mesh;

#define TR_REDIAL_NS (TR_SECOND_NS / 2)

/* NOLINTBEGIN(bugprone-macro-parentheses): the names are declarators */
#define TR_EACH_REMOTE(remote, mesh) \
    for (tr_remote *remote = tr_mesh_next(mesh, NULL); remote; remote = tr_mesh_next(mesh, remote))
#define TR_EACH_CLAIMED_SEAT(each, remote) for (tr_seat each = (remote)->seat; tr_claims(remote, each); each++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline tr_remote *tr_mesh_next(const tr_mesh *mesh, const tr_remote *after) {
    for (const tr_remote *remote = after ? after + 1 : mesh->remotes; remote < mesh->remotes + mesh->remotes_used;
         remote++) {
        if (remote->channel.connection.number) {
            return (tr_remote *)remote;
        }
    }
    return NULL;
}

/* Whether a remote says that it is a member of a running match. */
static inline bool tr_is_player(const tr_remote *remote) {
    return remote->roster.flags & TR_IS_MEMBER && remote->roster.flags & TR_IS_RUNNING;
}

static inline bool tr_claims(const tr_remote *remote, tr_seat seat) {
    return seat >= remote->seat && seat < remote->seat + remote->seat_count;
}

/* Whether we have heard from a remote lately. */
static inline bool tr_is_live(const tr_mesh *mesh, const tr_remote *remote) {
    return tr_channel_silence(mesh->session, &remote->channel) <= mesh->session->interruption_ns;
}

/* The member that we follow, if we are a guest and have one. */
static inline tr_remote *tr_mesh_followed(const tr_mesh *mesh) {
    return mesh->seating->member ? NULL : mesh->source;
}

static inline uint64_t tr_remote_key(const tr_remote *remote) {
    return tr_machine_key(&remote->channel, remote->hello.seat);
}

/* NULL if there is none. */
tr_remote *tr_mesh_find(tr_mesh *mesh, tr_connection connection);
/* An unused remote. If there is none, the caller that has been nameless longest is dropped. NULL if all have names. */
tr_remote *tr_mesh_make_room(tr_mesh *mesh);

void tr_mesh_bind(tr_mesh *mesh, tr_remote *remote);
/* In a running match this freezes the remote's seats. */
void tr_mesh_unbind(tr_mesh *mesh, tr_remote *remote);
/* The same, but the remote keeps its seats, and another connection to it has a whole timeout to be bound. */
void tr_mesh_withdraw_binding(tr_mesh *mesh, tr_remote *remote);
/* Tells the game that a connection has ended, and forgets the remote. */
void tr_mesh_remove(tr_mesh *mesh, tr_remote *remote, tr_bye why);
/* The same, after a bye. */
void tr_mesh_drop(tr_mesh *mesh, tr_remote *remote, tr_bye why);
/* Drops a remote that does not fit this match, and never dials it again. The caller has told the game why. */
void tr_mesh_refuse(tr_mesh *mesh, tr_remote *remote);
/* Ends a connection without telling the game. */
void tr_mesh_close(tr_mesh *mesh, tr_remote *remote, tr_bye why);

/* Whether a live remote says that it is the member with that seat. */
bool tr_mesh_reaches(const tr_mesh *mesh, tr_seat seat);
/* Whether it reaches that member, but one of the two has yet to bind the other, so that no inputs can come. */
bool tr_mesh_awaits_binding(const tr_mesh *mesh, tr_seat seat);
/* Whether every founder is bound, and has these flags in its roster. */
bool tr_mesh_has_founders(const tr_mesh *mesh, uint32_t flags);
/* Whether every member has said that it knows how the latest tenure of a vacant seat ended. */
bool tr_mesh_agrees_on_leave(const tr_mesh *mesh, tr_seat seat);

typedef struct tr_seat_name {
    char text[16];
} tr_seat_name;

/* "seat 3", or "a spectator" for 0. */
tr_seat_name tr_name_of_seat(tr_seat seat);

#endif
