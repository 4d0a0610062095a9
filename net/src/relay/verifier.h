/* Keeps a follower's world true to its relay's. It loads the first state, and compares the checksum of final ticks.
 * After a desync the follower plays on while it fetches the relay's state, and then runs the ticks since again. */
#ifndef TR_RELAY_VERIFIER_H
#define TR_RELAY_VERIFIER_H

#include "downlink.h"

typedef struct tr_verifier {
    tr_downlink *downlink;
    tr_log_position checked; /* the world's final tick, once it has been looked at */
    uint64_t replay_until;   /* the game has had the effects and events up to this tick already */
    tr_seatset reported;     /* the seats that the game has been told are taken */
    bool start_due;          /* TR_MATCH_STARTED has yet to be given for the latest state */
    bool ended_recording;    /* and loading that state did */
    uint64_t last_checksum;  /* the relay's, once `checked` is at the last tick */

    bool desynced, request_due;
    bool stuck;                 /* a tick that the relay has run fails here */
    uint32_t failures;          /* of that kind, since a checksum was last equal */
    tr_log_position desync;     /* the stream is kept from here */
    tr_snapshot *pending;       /* our own state, to compare with the one that comes */
    tr_snapshot *ours, *theirs; /* of the latest desync that was explained */
} tr_verifier;

void tr_verifier_release(tr_verifier *verifier);
/* Asks for a state, or loads one that has come. `*corrected` tells whether that has put a desync right. A failure is in
 * the session's error. */
tr_status tr_verifier_update(tr_verifier *verifier, bool *corrected);
/* Looks at the ticks that have become final. A failure is the world's. */
tr_status tr_verifier_check(tr_verifier *verifier);
/* Call when a step has failed even without its inputs and commands. Returns the failure if no state can cure it. */
tr_status tr_verifier_excuse(tr_verifier *verifier, tr_status failure);
/* Sets the match's result, if that is settled. A failure is in the session's error. */
tr_status tr_verifier_conclude(tr_verifier *verifier);

#endif
