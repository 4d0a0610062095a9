#include "as_of.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/journal.h"

#include "sim/src/logic/step.h"

#include <treering/history.h>

tr_tick tr_oldest_tick(const tr_world *world) {
    return world->history.oldest;
}

tr_tick tr_final_tick(const tr_world *world) {
    return world->history.final;
}

tr_status tr_finalize(tr_world *world, tr_tick tick) {
    if (tr_require_clock(world, "tr_finalize") ||
        tr_require_tick(world, TR_MAX(tick, world->history.final), "tr_finalize")) {
        return world->run.error.status;
    }
    world->history.final = TR_MAX(tick, world->history.final);
    tr_release_final(world);
    return TR_OK;
}

tr_status tr_rewind(tr_world *world, tr_tick tick) {
    if (tr_require_rewindable(world, tick, "tr_rewind")) {
        return world->run.error.status;
    }
    tr_journal_seal(world);
    tr_journal_undo(world, tick, world->history.now, NULL);
    tr_outboxes_retract(world, tick, NULL);
    world->logic->submitted.count = 0;
    tr_set_clock(world, tick);
    return TR_OK;
}

const void *tr_input_at(tr_world *world, tr_seat seat, tr_tick tick) {
    return tr_require_tick(world, tick, "tr_input_at") ? NULL
                                                       : tr_input_in(world, tr_tick_record_at(world, tick), seat);
}
