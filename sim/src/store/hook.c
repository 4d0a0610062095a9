#include "hook.h"

#include "foreign.h"
#include "guard.h"
#include "journal.h"

tr_status tr_edit_begin(tr_world *world, tr_edit *edit) {
    if (tr_foreign_flush(world)) {
        return world->run.error.status;
    }
    tr_journal_seal(world);
    *edit =
        (tr_edit){true, *world->run.sequence, world->outboxes.effects.entries.count,
                  world->outboxes.messages.entries.count, world->outboxes.tap ? world->outboxes.tap->entries.count : 0};
    return TR_OK;
}

tr_status tr_edit_begin_hooked(tr_world *world, tr_edit *edit, const tr_type_info *hooked) {
    /* Once the limit is hit, no hook starts: one that makes two nodes would otherwise run 2^64 times. */
    if (world->run.depth >= TR_MAX_HOOK_DEPTH + (world->run.system ? 1U : 0U) ||
        world->run.fault.status == TR_ERR_RECURSION) {
        const tr_status status =
            tr_refuse(world, TR_ERR_RECURSION, "hooks and events nest more than %d deep, at one of %s",
                      TR_MAX_HOOK_DEPTH, hooked->name);
        world->run.fault = world->run.fault.status == status ? world->run.fault : world->run.error;
        return status;
    }
    return world->run.depth ? TR_OK : tr_edit_begin(world, edit);
}

void tr_edit_abort(tr_world *world, const tr_edit *edit) {
    tr_journal_abort(world);
    world->outboxes.effects.entries.count = edit->effects;
    world->outboxes.messages.entries.count = edit->messages;
    if (world->outboxes.tap) {
        world->outboxes.tap->entries.count = edit->tapped;
    }
}

tr_status tr_edit_end_undoable(tr_world *world, const tr_edit *edit) {
    const tr_status status = world->run.fault.status;
    if (status) {
        tr_edit_abort(world, edit);
        *world->run.sequence = edit->sequence;
        tr_take_fault(world);
        tr_raise(world);
    }
    return status;
}
