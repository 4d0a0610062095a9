/* Times the inputs of a machine that plays through a server, so that each arrives just before its tick.
 *
 * The inputs are kept at an offset from the *steady clock*, which is the caller's time in ticks and is never corrected.
 * The server measures each report against that, so there is no feedback loop that could swing. If the two clocks
 * run at different rates, the offset moves on by that difference between measurements. */
#ifndef TR_INPUT_CLOCK_H
#define TR_INPUT_CLOCK_H

#include "drift.h"
#include "driver.h"

/* An error of more than this is a jump, which is not worth steering away. */
#define TR_LEAP_SECONDS 0.25

/* Its times are in ticks. */
typedef struct tr_input_clock {
    tr_driver *driver;
    bool has_lead, was_late;
    double lead;          /* what the server's clock reads when a report arrives, less the steady clock when it left */
    double spare;         /* more lead, since inputs have been late */
    double frame;         /* between updates, at the most that recurs */
    double longest_frame; /* of late */
    double advantage;     /* by which the inputs are ahead of where they should be */
    uint64_t late_inputs; /* as the server has counted them */
    tr_drift drift;       /* of the server's clock */
} tr_input_clock;

double tr_steady_clock(const tr_driver *driver);
/* Moves an estimate quickly towards a worse sample and slowly towards a better one, so it rides on top of the jitter.
 */
void tr_follow_sample(double *estimate, double sample, bool worse);
/* The speed at which a clock makes up for being `error` ticks behind. */
double tr_speed_for_error(const tr_driver *driver, double error);

/* By how much the server's clock runs faster than the steady clock: 0.01 is 1%. */
double tr_input_clock_drift(const tr_input_clock *clock);
/* Takes what the server says of the arrival of our inputs, in a packet whose reading the channel has just accepted.
 * `offset` is as in tr_caller. */
void tr_input_clock_steer(tr_input_clock *clock, const tr_channel *channel, bool has_offset, uint64_t offset,
                          uint64_t late_inputs);
/* The time at which the inputs should be now. It needs `has_lead`. */
double tr_input_clock_goal(const tr_input_clock *clock);
/* By how much the goal is ahead of the last input that can still arrive in time. */
double tr_input_clock_margin(const tr_input_clock *clock);
/* Lets `ticks` of the caller's time pass, and returns by how much the inputs' time moves on from `present`. That is 0
 * unless they are `running`. */
double tr_input_clock_advance(tr_input_clock *clock, double present, double ticks, bool running);

#endif
