/* Running an entity system: choose the calls, make them, store what they wrote, and carry out what they queued. */
#include "dispatch.h"
#include "profile.h"
#include "reuse.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/journal.h"
#include "sim/src/store/query_cache.h"
#include "sim/src/store/run_diff.h"

#include <treering/effect.h>

/* A type gets a whole new buffer unless it has more than so many rows for each row of the first term. */
enum { MAX_ROWS_PER_CALL = 4 };

static void find_terms(tr_entity_run *run) {
    run->term_count = run->system->term_count;
    uint32_t t = 0;
    do {
        const tr_term_mode mode = run->system->terms[t].mode;
        tr_arena *arena = run->world->store.arenas[run->system->terms[t].type.number];
        run->terms[t] = (tr_run_term){.arena = arena,
                                      .required = mode == TR_READ || mode == TR_WRITE,
                                      .excluded = mode == TR_WITHOUT,
                                      .writes = tr_mode_writes(mode),
                                      .may_await_start = arena->info->birth_flags & TR_AWAITS_START};
        /* An observer learns of the access from this. */
        (void)tr_may(run->world, arena->type, tr_mode_writes(mode) ? TR_MAY_WRITE : TR_MAY_READ);
    } while (++t < run->term_count);
}

static void find_anchors(tr_entity_run *run) {
    for (uint32_t space = 1; run->system->spaces && space <= tr_space_count(run->world); space++) {
        const tr_space_info *info = tr_space_info_of(run->world, space);
        for (uint32_t t = 0; t < run->term_count && run->anchor_count < TR_MAX_ANCHORS; t++) {
            if (run->terms[t].arena->type == info->type && !run->terms[t].excluded) {
                run->anchors[run->anchor_count++] = (tr_anchor){info, run->terms[t].arena, space, t};
            }
        }
    }
}

static tr_output_kind choose_output(const tr_entity_run *run, const tr_run_term *term) {
    const uint32_t calls = run->terms[0].arena->count;
    if (!term->writes || term->arena->size == 0) {
        return TR_OUTPUT_NONE;
    }
    /* A partial world tells what a system wrote from the rows in the open deltas. */
    const bool few = calls == 0 || term->arena->count == 0 || term->arena->count / MAX_ROWS_PER_CALL > calls;
    return few || run->world->store.partial ? TR_OUTPUT_LIST : TR_OUTPUT_BUFFER;
}

static bool prepare_outputs(tr_entity_run *run) {
    tr_memo *memo = run->memo;
    const tr_allocator *allocator = &run->world->allocator;
    const uint32_t rows = run->terms[0].arena->count;
    const uint32_t kept = run->rows ? memo->called.count : 0;
    bool ok = TR_RESERVE(allocator, memo->called, rows);
    for (uint32_t t = 0; ok && t < run->term_count; t++) {
        tr_run_term *term = &run->terms[t];
        term->output_kind = memo->output_kinds[t] = run->rows ? memo->output_kinds[t] : choose_output(run, term);
        if (term->output_kind == TR_OUTPUT_LIST) {
            ok = tr_values_reserve(&memo->lists[t], allocator, memo->called.capacity, term->arena->size, kept);
        } else if (term->output_kind == TR_OUTPUT_BUFFER && !run->rows) {
            term->buffer = tr_delta_take_buffer(term->arena);
            ok = term->buffer != NULL;
            if (ok) {
                memcpy(term->buffer->values.bytes, term->arena->values, (size_t)term->arena->count * term->arena->size);
            }
        }
    }
    if (ok && run->rows) {
        tr_reuse_take_outputs(run);
    }
    for (uint32_t t = 0; ok && t < run->term_count; t++) {
        tr_run_term *term = &run->terms[t];
        term->output = term->output_kind == TR_OUTPUT_LIST ? memo->lists[t].bytes
                       : term->buffer                      ? term->buffer->values.bytes
                                                           : term->arena->values;
    }
    return ok;
}

/* Leaves in the memo only the calls that are reused. */
static void forget_calls(const tr_entity_run *run) {
    tr_memo *memo = run->memo;
    const uint32_t rows = run->terms[0].arena->count;
    if (!run->rows) {
        memo->calls = 0;
        tr_call_log_clear(&memo->log);
    }
    for (uint32_t i = 0; run->rows && i < run->row_count && run->rows[i] < memo->called.count; i++) {
        memo->calls -= memo->called.items[run->rows[i]];
    }
    for (uint32_t row = rows; run->rows && row < memo->called.count; row++) {
        memo->calls -= memo->called.items[row];
    }
    memo->called.count = rows;
}

static tr_request request_at(const tr_requests *queue, uint32_t at) {
    tr_request request;
    memcpy(&request, queue->items + at, sizeof request);
    return request;
}

/* Copies the memo's requests from `*at` on that are of reused calls in the rows below `end`. */
static void copy_reused(const tr_entity_run *run, tr_requests *merged, uint32_t *at, uint32_t end) {
    const tr_requests *old = &run->memo->log.requests;
    while (*at < old->count && request_at(old, *at).row < end) {
        const tr_request request = request_at(old, *at);
        if (!tr_bitset_has(&run->world->logic->reuse.marked, request.row)) {
            memcpy(merged->items + merged->count, old->items + *at, tr_request_words(&request) * sizeof *old->items);
            merged->count += tr_request_words(&request);
        }
        *at += tr_request_words(&request);
    }
}

/* Puts the requests of the reused and the new calls in the memo, in row order. */
static bool merge_requests(const tr_entity_run *run) {
    tr_logic *logic = run->world->logic;
    tr_requests merged = logic->reuse.requests;
    uint64_t words = run->memo->log.requests.count;
    for (uint32_t i = 0; i < run->task_count; i++) {
        words += logic->tasks.items[i]->call.log.requests.count;
    }
    if (!TR_RESERVE(&run->world->allocator, merged, words)) {
        return false;
    }
    uint32_t old_at = 0;
    merged.count = 0;
    for (uint32_t i = 0; i < run->task_count; i++) {
        const tr_requests *made = &logic->tasks.items[i]->call.log.requests;
        for (uint32_t at = 0; at < made->count;) {
            const tr_request request = request_at(made, at);
            copy_reused(run, &merged, &old_at, request.row);
            memcpy(merged.items + merged.count, made->items + at, tr_request_words(&request) * sizeof *made->items);
            merged.count += tr_request_words(&request);
            at += tr_request_words(&request);
        }
    }
    copy_reused(run, &merged, &old_at, run->terms[0].arena->count);
    logic->reuse.requests = run->memo->log.requests;
    run->memo->log.requests = merged;
    return true;
}

/* Returns how many calls were made. */
static uint32_t collect_logs(const tr_entity_run *run) {
    tr_world *world = run->world;
    tr_memo *memo = run->memo;
    uint32_t calls = 0;
    for (uint32_t i = 0; i < run->task_count; i++) {
        tr_call_log_add(&memo->log, &world->allocator, &world->logic->tasks.items[i]->call.log);
        calls += world->logic->tasks.items[i]->call.calls_before;
    }
    memo->calls += calls;
    memo->fresh_entries = run->rows ? memo->fresh_entries : memo->log.reads.count + memo->log.areas.count;
    if (world->run.observer) {
        world->run.observer->read_input |= memo->log.read_input;
        TR_EACH_TYPE(type, &memo->log.types) {
            (void)tr_may(world, type, TR_MAY_READ);
        }
    }
    return calls;
}

/* The memo must not keep an anchor's index as it was in the old run. */
static void update_kept_anchors(tr_entity_run *run) {
    for (uint32_t i = 0; i < run->anchor_count; i++) {
        const tr_anchor *anchor = &run->anchors[i];
        if (run->memo->versions[anchor->space - 1] && tr_run_diff_update(run->world, run->terms[anchor->term].arena)) {
            (void)tr_run_update_space(run, anchor->space);
        }
    }
}

/* A re-run will search these indexes for the entities that are within reach of a difference. */
static tr_status keep_anchors(tr_entity_run *run) {
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < run->anchor_count && !status; i++) {
        bool used = false;
        for (uint32_t space = 0; space < TR_MAX_SPACES; space++) {
            if (run->memo->log.reach[i][space]) {
                tr_space_note_reach(run->world, space + 1, run->memo->log.reach[i][space] - 1);
                used = true;
            }
        }
        if (used && tr_memos_are_kept(run->world) && !run->memo->versions[run->anchors[i].space - 1]) {
            status = tr_run_update_space(run, run->anchors[i].space);
        }
    }
    return status;
}

static bool store_lists(const tr_entity_run *run) {
    uint32_t rows[TR_MAX_TERMS] = {0};
    for (uint32_t row = 0; row < run->memo->called.count; row++) {
        const bool called = run->memo->called.items[row] && tr_match_entity(run, row, rows);
        for (uint32_t t = 0; called && t < run->term_count; t++) {
            tr_arena *arena = run->terms[t].arena;
            if (run->terms[t].output_kind != TR_OUTPUT_LIST || rows[t] == TR_NONE) {
                continue;
            }
            const uint8_t *value = run->terms[t].output + (size_t)row * arena->size;
            if (memcmp(tr_arena_value(arena, rows[t]), value, arena->size) != 0) {
                if (!tr_journal_save_value(run->world, arena, rows[t])) {
                    return false;
                }
                tr_copy(tr_arena_value(arena, rows[t]), value, arena->size);
            }
        }
    }
    return true;
}

static bool store_outputs(tr_entity_run *run) {
    bool any_list = false;
    for (tr_run_term *term = run->terms; term < run->terms + run->term_count; term++) {
        any_list |= term->output_kind == TR_OUTPUT_LIST;
        if (term->buffer) {
            tr_journal_swap_in(run->world, term->arena, term->buffer);
            term->buffer->compared = run->rows != NULL;
            term->buffer = NULL;
        }
    }
    return !any_list || store_lists(run);
}

static void carry_out(tr_world *world, const tr_requests *queue) {
    for (uint32_t at = 0; at < queue->count && !world->run.fault.status;) {
        const tr_request request = request_at(queue, at);
        const void *payload = request.payload_words ? queue->items + at + sizeof request / sizeof *queue->items : NULL;
        world->run.cause = request.entity;
        world->run.error.status = TR_OK;
        if (request.kind == TR_REQUEST_PUBLISH) {
            (void)tr_publish(world, request.node, (tr_type){request.type}, payload);
        } else if (request.kind == TR_REQUEST_EMIT) {
            (void)tr_emit(world, &(tr_effect_desc){{request.type}, request.node, payload, .stamp = request.stamp});
        } else {
            (void)tr_dispose(world, request.entity);
        }
        at += tr_request_words(&request);
    }
}

static tr_status call_and_store(tr_entity_run *run) {
    tr_world *world = run->world;
    tr_memo *memo = run->memo;
    const bool reuses = memo->valid && tr_reuse_choose_calls(run);
    memo->valid = false;
    update_kept_anchors(run);
    run->row_count = reuses ? run->row_count : run->terms[0].arena->count;
    if (world->run.fault.status) {
        return world->run.fault.status;
    }
    if (!prepare_outputs(run)) {
        return tr_out_of_memory(world);
    }
    forget_calls(run);
    if (tr_make_calls(run)) {
        return world->run.error.status;
    }
    const uint32_t calls = collect_logs(run);
    tr_profile_calls(world, memo, run->rows, run->row_count, calls);
    if (keep_anchors(run)) {
        return world->run.error.status;
    }
    if (!merge_requests(run) || !store_outputs(run)) {
        return tr_out_of_memory(world);
    }
    memo->valid = tr_memos_are_kept(world) && !memo->log.incomplete && tr_reuse_keep_inputs(world, memo);
    return TR_OK;
}

void tr_dispatch_entities(tr_world *world, const tr_system_info *system) {
    tr_entity_run run = {
        .world = world, .system = system, .memo = system->state->memo, .updated_spaces = system->spaces};
    find_terms(&run);
    find_anchors(&run);
    if (!call_and_store(&run)) {
        carry_out(world, &run.memo->log.requests);
    }
    for (const tr_run_term *term = run.terms; term < run.terms + run.term_count; term++) {
        if (term->buffer) {
            tr_recycle(world, term->arena, term->buffer);
        }
    }
}
