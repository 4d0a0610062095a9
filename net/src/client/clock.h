/* A client keeps two times: the present that it predicts, ahead of the server so that its inputs arrive in time, and
 * the *view*, behind the newest state so that there is always one to interpolate towards. The driver has the first.
 *
 * Both are kept at an offset from the *steady clock*, which is the caller's time in ticks and is never corrected. The
 * server measures each report against that, so there is no feedback loop that could swing. */
#ifndef TR_CLIENT_CLOCK_H
#define TR_CLIENT_CLOCK_H

#include "net/src/replication/wire.h"
#include "net/src/session/driver.h"

/* Its times are in ticks. */
typedef struct tr_client_clock {
    tr_driver *driver;
    uint32_t interpolation_ms;
    bool running; /* the client has begun to predict on this connection */
    bool has_lead, has_spacing, was_late;
    double lead;    /* what the server's clock reads when a report arrives, less the steady clock when it left */
    double spare;   /* more lead, since inputs have been late */
    double frame;   /* between updates */
    double lag;     /* the tick of a state, less the steady clock when it arrives */
    double spacing; /* between states */
    double view;    /* the time at which mirrored nodes are drawn */
    double advantage;
    uint64_t state_number, state_tick; /* of the newest state */
    uint64_t late_inputs;              /* as the server has counted them */
} tr_client_clock;

double tr_steady_clock(const tr_client_clock *clock);
/* Call for the first packet to arrive of a new state. */
void tr_client_clock_time_state(tr_client_clock *clock, const tr_state_header *header);
/* Call for a state's packet 0, which tells how the client's inputs are arriving. */
void tr_client_clock_steer(tr_client_clock *clock, const tr_state_header *header);
/* Sets the driver's clock after a jump to a state. Returns the last tick whose input can no longer arrive in time. */
uint64_t tr_client_clock_start(tr_client_clock *clock);
void tr_client_clock_advance(tr_client_clock *clock, double ticks);
void tr_client_clock_move_view(tr_client_clock *clock, double ticks);

#endif
