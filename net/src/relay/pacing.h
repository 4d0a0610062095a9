/* A player's two times. Its inputs run ahead of the relay, so that each arrives just before its tick. Its world runs
 * the *input delay* behind them. That delay rises by itself until what is left to predict fits the window, so the
 * window caps the ticks that a frame re-runs, whatever the round trip. A spectator has no inputs, and predicts nothing.
 */
#ifndef TR_RELAY_PACING_H
#define TR_RELAY_PACING_H

#include "downlink.h"

/* Its times are in ticks. */
typedef struct tr_pacing {
    tr_downlink *downlink;
    uint32_t least_delay;     /* the game's input delay */
    uint32_t spectator_delay; /* the game's */
    bool running;             /* the seats give input on this connection */
    double input_time;
    double delay;
    double span; /* by which the inputs are ahead of a record as it arrives */
    uint64_t spanned_tick;
    uint64_t too_late; /* inputs up to this tick would not arrive in time */
} tr_pacing;

/* Lets `ticks` pass, and sets the driver's clock. `may_run` is false while a player's seats have not joined. After a
 * state that has `corrected` a desync, the world goes back to the present at once. */
void tr_pacing_advance(tr_pacing *pacing, double ticks, bool may_run, bool corrected);
/* The last tick that the world may run. */
uint64_t tr_pacing_limit(const tr_pacing *pacing);
/* Asks the game for the inputs that are due, up to `tick`. */
void tr_pacing_ask_inputs(const tr_pacing *pacing, uint64_t tick);

#endif
