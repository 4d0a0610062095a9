#include "resume.h"

#include "sim/src/logic/step.h"
#include "snapshot/src/files/state.h"

#include <inttypes.h>

/* The clocks of a match count fractions of a tick in a double. */
#define MOST_TICKS (UINT64_C(1) << 40)

static tr_status check_tick(tr_tick tick, tr_tick first_tick, uint64_t ticks, tr_error *error) {
    if (tick < first_tick || tick - first_tick > MOST_TICKS) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "cannot resume: the snapshot is of tick %" PRIu64 ", and the match begins at %" PRIu64
                            "; give the `first_tick` of the match that was saved",
                            tick, first_tick);
    }
    if (ticks && tick - first_tick >= ticks) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "cannot resume: the snapshot is %" PRIu64 " ticks into a match of %" PRIu64
                            "; the length counts from the first tick, so make it longer",
                            tick - first_tick, ticks);
    }
    return TR_OK;
}

tr_status tr_resume(tr_world *world, const tr_snapshot *from, uint64_t ticks, uint32_t founders, tr_error *error) {
    if (!from->whole) {
        return tr_error_set(error, TR_ERR_INVALID, "cannot resume from a snapshot of only some types");
    }
    const tr_controller hold = tr_set_controller(world, TR_BY_CALLER);
    tr_status status = tr_snapshot_load(world, from, NULL, 0);
    status = status ? status : tr_seat_founders(world, founders);
    tr_set_controller(world, hold);
    return status ? tr_error_set(error, status, "cannot resume: %s", tr_world_error(world)->message)
                  : check_tick(from->tick, world->registry.origin.first_tick, ticks, error);
}
