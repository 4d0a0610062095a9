/* One machine of a match, whatever its role. The targets and the matches that make their seeds both use it, so a
 * machine that is given a seed does just what it did when the seed was made. */
#ifndef FUZZ_MACHINE_H
#define FUZZ_MACHINE_H

#include "game.h"
#include "invariants.h"
#include "support/memfile.h"

typedef enum role { AS_MEMBER, AS_GUEST, AS_CLIENT, AS_SERVER, AS_FOLLOWER, AS_RELAY } role;

/* A script's options. The low two bits choose the seat. */
enum {
    OPTION_SEAT = 3, /* a member's, less 1; a guest's, follower's or client's, with 0 for a spectator or any */
    OPTION_ENDS = 4, /* the match has a length */
    /* A member or follower has two seats, a guest the next, a client only enquires, a server has little budget, and a
       relay delays its spectators. */
    OPTION_OTHER = 8,
    OPTION_CHEATS = 16 /* for seeds only */
};

enum { MATCH_SEATS = 4, MATCH_TICKS = 16 };

typedef struct machine {
    role role;
    tr_seat seat, seat_count;
    referee judge;
    tr_game game;
    heap memory;
    tr_peer *peer; /* one of these four */
    tr_client *client;
    tr_server *server;
    tr_enquiry *enquiry;
    tr_world *world; /* NULL for an enquiry */
    memfile recording;
    bool silent; /* it sends no commands, so any that comes from its seat is forged */
} machine;

/* A peer of seat 2 is at the address "2", and a server or relay at "1". */
void machine_open(machine *m, role as, uint8_t options, tr_transport transport, bool under_test);
void machine_update(machine *m, uint64_t now_ns);
/* Checks the invariants. True if it played some ticks, or got its answer. */
bool machine_close(machine *m);

#endif
