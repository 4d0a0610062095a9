#include "hook.h"

#include "foreign.h"
#include "guard.h"
#include "journal.h"

tr_status tr_edit_begin(tr_world *world, tr_edit *edit) {
    if (tr_foreign_flush(world)) {
        return world->error.status;
    }
    tr_journal_seal(world);
    *edit = (tr_edit){true, *world->sequence, world->effects.posts.count, world->mail.posts.count};
    return TR_OK;
}

tr_status tr_edit_begin_hooked(tr_world *world, tr_edit *edit, const tr_type_info *hooked) {
    /* Once the limit is hit, no hook starts: one that makes two nodes would otherwise run 2^64 times. */
    if (world->busy >= TR_MAX_HOOK_DEPTH + (world->system ? 1U : 0U) || world->fault.status == TR_ERR_RECURSION) {
        const tr_status status =
            tr_refuse(world, TR_ERR_RECURSION, "hooks and events nest more than %d deep, at one of %s",
                      TR_MAX_HOOK_DEPTH, hooked->name);
        world->fault = world->fault.status == status ? world->fault : world->error;
        return status;
    }
    return world->busy ? TR_OK : tr_edit_begin(world, edit);
}

void tr_edit_abort(tr_world *world, const tr_edit *edit) {
    tr_journal_abort(world);
    world->effects.posts.count = edit->effects;
    world->mail.posts.count = edit->mail;
}

tr_status tr_edit_end_undoable(tr_world *world, const tr_edit *edit) {
    const tr_status status = world->fault.status;
    if (status) {
        tr_edit_abort(world, edit);
        *world->sequence = edit->sequence;
        tr_take_fault(world);
        tr_raise(world);
    }
    return status;
}
