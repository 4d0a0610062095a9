/* A client keeps two times: the present that it predicts, ahead of the server so that its inputs arrive in time, and
 * the *view*, behind the newest state so that there is always one to interpolate towards. The driver has the first.
 * Both are kept at an offset from the steady clock of input_clock.h. */
#ifndef TR_CLIENT_CLOCK_H
#define TR_CLIENT_CLOCK_H

#include "net/src/replication/wire.h"
#include "net/src/session/input_clock.h"

/* Its times are in ticks. */
typedef struct tr_client_clock {
    tr_driver *driver;
    tr_input_clock input;
    uint32_t interpolation_ms;
    uint32_t judged_depth; /* as tr_judged_depth gives it */
    bool running;          /* the client has begun to predict on this connection */
    bool has_spacing;
    double lag;            /* the tick of a state, less the steady clock when it arrives */
    double spacing;        /* between states */
    double latest_backlog; /* how long the changes of nodes that have a past wait for the budget */
    double backlog;        /* the most that they have lately */
    double shortfall;      /* for how long, lately, the past has been too short */
    uint32_t past_needed;  /* once that has lasted a second, the depth that would have done; otherwise 0 */
    double view;
    double first_view;                 /* the tick of the state that it started from; earlier ones may be partial */
    uint64_t state_number, state_tick; /* of the newest state */
} tr_client_clock;

/* Call for the first packet to arrive of a new state. */
void tr_client_clock_time_state(tr_client_clock *clock, const tr_state_header *header);
/* Call for a state's packet of index 0, which alone has the backlog, and need not be the first to arrive. */
void tr_client_clock_take_backlog(tr_client_clock *clock, uint32_t backlog);
/* Sets the driver's clock after a jump to a state. Returns the last tick whose input can no longer arrive in time. */
uint64_t tr_client_clock_start(tr_client_clock *clock);
void tr_client_clock_advance(tr_client_clock *clock, double ticks);
void tr_client_clock_move_view(tr_client_clock *clock, double ticks);

/* The time at which mirrored nodes are drawn. */
static inline double tr_client_clock_drawn(const tr_client_clock *clock) {
    return TR_MAX(clock->view, clock->first_view);
}

#endif
