#include "sparse_saving.h"

#include "sim/src/store/foreign_skip.h"
#include "sim/src/store/hook.h"
#include "snapshot/src/files/recompute.h"
#include "snapshot/src/rollback/rollback.h"

#include <treering/history.h>

/* A game that has read one skipped tick is likely to read more, and each read copies the whole world. */
enum { PAUSE_AFTER_READ = 256 /* rollbacks */ };

void tr_sparse_saving_start(tr_sparse_saving *saving, tr_world *world) {
    *saving = (tr_sparse_saving){.confirmed = tr_now(world), .pause = TR_SAVING_SAMPLES};
    world->store.skipping = (tr_foreign_skipping){.recompute = tr_recompute};
}

tr_tick tr_sparse_saving_begin(tr_sparse_saving *saving, tr_world *world, tr_tick right, tr_tick confirmed) {
    tr_foreign_skipping *skipping = &world->store.skipping;
    saving->pause = skipping->recomputed ? PAUSE_AFTER_READ : saving->pause;
    skipping->recomputed = false;
    saving->pending = right - TR_MIN(saving->confirmed, right);
    uint64_t longest = saving->pending;
    for (uint32_t i = 0; i < TR_SAVING_SAMPLES; i++) {
        longest = TR_MAX(longest, saving->held[i]);
    }
    skipping->enabled = saving->pause == 0 && longest < tr_now(world) - confirmed;
    skipping->after = confirmed + longest;
    return tr_foreign_last_saved(world, right);
}

void tr_sparse_saving_end(tr_sparse_saving *saving, tr_world *world, tr_tick confirmed) {
    const tr_typeset *rewound = &tr_plan_find(world)->rewound;
    if (tr_typeset_common(rewound, &world->store.foreign) != TR_NONE) {
        world->store.skipping.types = *rewound;
        saving->held[saving->next] = saving->pending;
        saving->next = (saving->next + 1) % TR_SAVING_SAMPLES;
        saving->confirmed = confirmed;
        saving->pause -= saving->pause > 0;
    }
}

tr_status tr_sparse_saving_catch_up(tr_world *world, tr_tick confirmed) {
    if (!world->store.skipping.used) {
        return TR_OK;
    }
    /* If this save fails, the re-run tries it again, as part of its tick. */
    if (confirmed == tr_now(world)) {
        (void)tr_foreign_save_present(world);
    }
    tr_rollback_cause cause = {.tick = tr_final_tick(world)};
    if (!tr_foreign_find_skipped(world, confirmed, &cause.unsaved)) {
        return TR_OK;
    }
    world->store.skipping.enabled = false;
    const tr_status status = tr_edit_begin(world, &(tr_edit){0});
    return status ? status : tr_roll_back_to(world, &cause, tr_now(world), &(tr_correction){0});
}

bool tr_sparse_saving_recover(tr_sparse_saving *saving, tr_world *world) {
    tr_foreign_skipping *skipping = &world->store.skipping;
    skipping->enabled = false;
    saving->pause = TR_MAX(saving->pause, TR_SAVING_SAMPLES);
    if (!skipping->lost) {
        return false;
    }
    skipping->lost = false;
    (void)tr_rewind(world, tr_foreign_last_saved(world, tr_now(world)));
    return true;
}
