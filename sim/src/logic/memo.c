#include "memo.h"

#include "sim/src/store/guard.h"
#include "sim/src/store/run_diff.h"

static tr_typeset compared_by(const tr_world *world, const tr_system_info *system) {
    tr_typeset types = {0};
    TR_EACH_TYPE(type, system->declared ? &system->reads : &world->registry.stateful) {
        if (system->term_count > 0 && !tr_is_storage(world->registry.types[type])) {
            tr_typeset_add(&types, type);
        }
    }
    for (uint32_t space = 1; space <= TR_MAX_SPACES; space++) {
        if (system->spaces >> space & 1) {
            tr_typeset_add(&types, tr_space_info_of(world, space)->type);
        }
    }
    return types;
}

void tr_memos_choose_types(tr_world *world) {
    tr_logic *logic = world->logic;
    for (uint32_t rank = 0; rank < logic->systems.count; rank++) {
        const tr_system_info *system = logic->systems.items[rank];
        if (system->state) {
            system->state->compared = compared_by(world, system);
            tr_typeset_add_all(&logic->split_types, &system->state->compared);
        }
    }
    logic->split_types_fixed = world->registry.started;
}

bool tr_memos_are_kept(const tr_world *world) {
    return world->history.length > 0 && !world->store.partial && !world->logic->full_rollbacks;
}

static void invalidate(tr_world *world, tr_memo *memo) {
    memo->valid = false;
    for (uint32_t i = 0; i < TR_MAX_SPACES; i++) {
        if (memo->versions[i]) {
            tr_space_version_release(world, memo->versions[i]);
            memo->versions[i] = NULL;
        }
    }
}

static tr_memo *take(tr_world *world) {
    tr_system_state *state = world->run.system->state;
    if (!state->memos) {
        state->memos = tr_alloc_zero(&world->allocator, world->history.record_count, sizeof(tr_memo *));
    }
    tr_memo **place = state->memos ? &state->memos[world->history.now % world->history.record_count] : NULL;
    if (place && !*place) {
        *place = state->spare_memos ? state->spare_memos : tr_alloc_zero(&world->allocator, 1, sizeof **place);
        state->spare_memos = *place ? (*place)->next_spare : NULL;
    }
    tr_memo *memo = place ? *place : NULL;
    if (memo && (memo->tick != world->history.now || !world->logic->reusing || !memo->valid)) {
        invalidate(world, memo);
        memo->tick = world->history.now;
    }
    return memo;
}

void tr_memo_skip(tr_world *world, const tr_system_state *state) {
    tr_memo *memo = state->memos ? state->memos[world->history.now % world->history.record_count] : NULL;
    if (memo && tr_typeset_common(&state->compared, &world->store.influenced) != TR_NONE) {
        invalidate(world, memo);
    }
}

static void drop(tr_world *world, tr_system_state *state, tr_memo **place) {
    invalidate(world, *place);
    (*place)->next_spare = state->spare_memos;
    state->spare_memos = *place;
    *place = NULL;
}

void tr_memos_drop_final(tr_world *world) {
    const tr_history *history = &world->history;
    const tr_tick ticks = TR_MIN(history->final - world->logic->memos_dropped_until, history->record_count);
    world->logic->memos_dropped_until = history->final;
    for (uint32_t rank = 0; history->splits > 0 && rank < world->logic->systems.count; rank++) {
        tr_system_state *state = world->logic->systems.items[rank]->state;
        for (tr_tick back = 0; state && state->memos && back < ticks; back++) {
            tr_memo **place = &state->memos[(history->final - back) % history->record_count];
            if (*place && (*place)->tick <= history->final) {
                drop(world, state, place);
            }
        }
    }
}

static void destroy(const tr_allocator *allocator, tr_memo *memo) {
    tr_call_log_release(&memo->log, allocator);
    tr_free(allocator, memo->called.items);
    tr_free(allocator, memo->inputs.items);
    for (uint32_t term = 0; term < TR_MAX_TERMS; term++) {
        tr_free(allocator, memo->lists[term].block);
    }
    tr_free(allocator, memo);
}

void tr_memos_destroy(tr_world *world) {
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        tr_system_state *state = world->logic->systems.items[rank]->state;
        if (!state || !state->memos) {
            continue;
        }
        for (uint32_t i = 0; i < world->history.record_count; i++) {
            if (state->memos[i]) {
                drop(world, state, &state->memos[i]);
            }
        }
        while (state->spare_memos) {
            tr_memo *memo = state->spare_memos;
            state->spare_memos = memo->next_spare;
            destroy(&world->allocator, memo);
        }
        tr_free(&world->allocator, (void *)state->memos);
    }
}

tr_status tr_memo_update_space(tr_world *world, tr_memo *memo, uint32_t space) {
    tr_space_version **version = &memo->versions[space - 1];
    tr_arena *arena = world->store.arenas[tr_space_info_of(world, space)->type];
    const tr_run_diff *diff = *version ? tr_run_diff_update(world, arena) : NULL;
    /* An index that has missed only single writes catches up faster than a saved version would. */
    const bool recent = world->logic->space_rewrites[space - 1] == arena->rewrites;
    const tr_status status =
        !*version || recent || (diff && diff->saturated)
            ? tr_space_refresh(world, space)
            : tr_space_restore(world, space, *version, diff ? diff->rows.items : NULL, diff ? diff->rows.count : 0);
    world->logic->space_rewrites[space - 1] = arena->rewrites;
    if (!*version || diff) {
        tr_space_version_release(world, *version);
        *version = !status && tr_memos_are_kept(world) ? tr_space_save(world, space) : NULL;
    }
    return status;
}

tr_status tr_memo_begin(tr_world *world) {
    const tr_system_info *system = world->run.system;
    tr_memo *memo = take(world);
    system->state->memo = memo;
    system->state->calls = system->state->reused = 0;
    if (!memo) {
        return tr_out_of_memory(world);
    }
    for (uint32_t space = 1; system->spaces >> space; space++) {
        if (system->spaces >> space & 1 && tr_memo_update_space(world, memo, space)) {
            return world->run.error.status;
        }
    }
    /* The indexes are all that an ordinary system's memo holds. */
    memo->valid |= system->term_count == 0;
    return TR_OK;
}
