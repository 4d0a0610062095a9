/* The driver runs the world of a match. It owns the clock and the input timeline, guesses the inputs that are missing,
 * rolls back, and makes ticks final. Nothing else steps that world. A peer, a client and a server are each a *policy*,
 * which fills in the timeline, steers the clock, and may correct the state.
 *
 * A uint64_t tick counts from the start of the match, and a tr_tick is the world's own. */
#ifndef TR_DRIVER_H
#define TR_DRIVER_H

#include "handshake.h"
#include "isolate.h"
#include "sim/src/logic/drive.h"
#include "sim/src/logic/sampling.h"
#include "snapshot/src/present/source.h"
#include "snapshot/src/rollback/rollback.h"
#include "sparse_saving.h"
#include "timeline.h"

#include <treering/history.h>
#include <treering/snapshot.h>

/* The functions get the driver's `policy_user`, and leave a failure in the world's error. */
typedef struct tr_policy {
    /* Optional. Takes in what has arrived, before the ticks of an update. */
    tr_status (*prepare)(void *user);
    /* Puts into the timeline what this machine gives to the next tick. It is called again if the step fails. */
    tr_status (*supply)(void *user, uint64_t tick);
    /* Optional. Follows each step that has passed. */
    tr_status (*stepped)(void *user);
    /* Optional. Lists the states from which a seat drew the time that is `lag` before the next tick. */
    void (*sampling)(void *user, tr_seat seat, tr_fix lag, tr_sampling *sampling);
    /* Optional. With it, a step that fails is run again without its culprits, and this hears of each. */
    tr_culprit_fn *blame;
    /* The machine's word is final, as a server's is. So its `blame` removes a culprit for good, and its clock goes on
     * even when no tick can run. */
    bool authoritative;
} tr_policy;

typedef struct tr_driver {
    /* The policy sets these before tr_driver_start. */
    tr_session *session;
    const tr_policy *policy;
    void *policy_user;
    tr_match_config config;
    uint32_t window; /* how many ticks may run past the final one; 0 if every tick is final at once */
    tr_input_fn *input;
    tr_predict_fn *predict;
    void *user; /* the game's, for those two */

    tr_world *world;
    tr_seat seats;
    uint32_t tick_rate;
    tr_tick first_tick;
    uint64_t last_tick; /* UINT64_MAX in an endless match */
    tr_timeline timeline;
    tr_values inputs; /* of one tick, as the world takes them */

    uint64_t limit;        /* the policy lets no later tick run */
    double accumulator;    /* ticks of time that have not been simulated yet */
    uint64_t reached;      /* the latest tick that has run; the world is behind it only after a failure */
    uint64_t mispredicted; /* the first tick that ran on a wrong guess, or 0 */
    uint64_t pruned;       /* the latest tick that ran without a culprit, which any news up to there may clear */
    tr_sparse_saving saving;
} tr_driver;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the name is a declarator */
#define TR_EACH_SEAT(seat, driver) for (tr_seat seat = 1; seat <= (driver)->seats; seat++)

/* Starts the game with a history of so many ticks, and makes the hello for it. `source` is for a client. Release the
 * driver even if this fails. */
tr_status tr_driver_start(tr_driver *driver, const tr_match_desc *match, uint32_t history, tr_external_source *source,
                          tr_hello *hello, tr_error *error);
void tr_driver_release(tr_driver *driver);
/* Refuses a game with a type that is too large for a server to send. */
tr_status tr_check_sent_types(const tr_world *world, tr_error *error);

/* These three start the history and the timeline afresh. */

/* Goes on from a whole snapshot. A failure is in the world's error, and changes nothing. */
tr_status tr_driver_load(tr_driver *driver, const tr_snapshot *snapshot);
/* The same for a descriptor's `from`, after which the founders that the snapshot lacks join. After a failure the driver
 * is fit only to be released. */
tr_status tr_driver_resume(tr_driver *driver, const tr_snapshot *from, tr_error *error);
/* Sets the clock without simulating, for a policy that supplies the state itself. Each seat keeps its latest input. */
void tr_driver_skip_to(tr_driver *driver, uint64_t tick);

/* The final state, for another machine's tr_driver_load. NULL if memory runs out. */
tr_snapshot *tr_driver_take_snapshot(const tr_driver *driver);

/* Runs the ticks that are due. A failure is in the session's error, and the next call tries again. */
tr_status tr_driver_advance(tr_driver *driver);

/* Makes a seat's next tick known, once it has been put into the timeline, and notes whether it was guessed wrong. */
void tr_driver_commit(tr_driver *driver, tr_seat seat);
/* Asks the game for a local seat's next input, and puts it into the timeline, to be committed. */
tr_seat_tick *tr_driver_ask_input(tr_driver *driver, tr_seat seat, uint32_t lag);

/* For the policy's functions: rolls back from a wrong state, which `correction` replaces, and re-runs the ticks since.
 */
tr_status tr_driver_correct(tr_driver *driver, tr_rollback_cause *cause, const tr_correction *correction);
/* For the policy's functions: rolls back if a guess was wrong, and makes the ticks up to `tick` final. */
tr_status tr_driver_confirm(tr_driver *driver, uint64_t tick);

/* Checks a command from the game, and adds it to a queue, unless the match has `ended`. */
tr_status tr_driver_queue_command(tr_driver *driver, tr_bytes *queue, const tr_command *command, bool ended);
/* TR_ERR_BUSY if a system or hook is running. */
tr_status tr_driver_require_outside_step(const tr_driver *driver, const char *call);
/* TR_ERR_BUSY if an update, the world's own code or one of its listeners is running. */
tr_status tr_driver_require_idle(const tr_driver *driver, const char *call);
/* Copies the world's error to the session, if `status` is a failure. */
tr_status tr_driver_check(const tr_driver *driver, tr_status status);
/* Tells the game that something of a seat's is left out of the next tick. */
void tr_driver_report_culprit(const tr_driver *driver, const tr_culprit *culprit);

/* Queues an event of the present tick. */
#define TR_NOTIFY(driver, kind, seat, why, ...) \
    tr_session_notify((driver)->session, kind, seat, tr_now((driver)->world), why, __VA_ARGS__)

static inline uint64_t tr_driver_now(const tr_driver *driver) {
    return tr_now(driver->world) - driver->first_tick;
}

static inline uint64_t tr_driver_final(const tr_driver *driver) {
    return tr_final_tick(driver->world) - driver->first_tick;
}

static inline bool tr_driver_has_ended(const tr_driver *driver) {
    return tr_driver_now(driver) == driver->last_tick;
}

static inline uint64_t tr_driver_known(const tr_driver *driver, tr_seat seat) {
    return tr_timeline_known(&driver->timeline, seat);
}

/* The time in ticks, with its fraction. */
static inline double tr_driver_clock(const tr_driver *driver) {
    return (double)driver->reached + driver->accumulator;
}

/* How fast a spectator's clock should run, if it may see up to tick `newest`. It keeps a small cushion behind that, and
 * runs up to four times as fast when it has more. */
static inline double tr_spectator_speed(const tr_driver *driver, double newest, bool more_will_come) {
    const double cushion_seconds = 0.1;
    const double spare_seconds = (newest - tr_driver_clock(driver)) / driver->tick_rate - cushion_seconds;
    return 1 + tr_clamp(spare_seconds, more_will_come ? -0.1 : 0, 3);
}

/* Lets time pass. What would leave more than `most` ticks to run is given up. */
static inline void tr_driver_add_time(tr_driver *driver, double ticks, double most) {
    driver->accumulator = TR_MIN(driver->accumulator + ticks, most);
}

#endif
