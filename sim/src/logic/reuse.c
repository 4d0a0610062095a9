#include "commands.h"
#include "reuse_search.h"
#include "sim/src/store/run_diff.h"

/* Past this many calls and half of all, the search stops. */
enum { ALWAYS_WORTH_IT = 64 };

void tr_reuse_begin(tr_world *world, const bool *rerun) {
    tr_logic *logic = world->logic;
    if (world->history.splits == 0 || !tr_memos_are_kept(world)) {
        return;
    }
    for (uint32_t rank = 0; rank < logic->systems.count; rank++) {
        if (rerun[rank] && logic->systems.items[rank]->state) {
            tr_typeset_add_all(&logic->compared, &logic->systems.items[rank]->state->compared);
            logic->systems.items[rank]->state->mostly_nearby = false;
        }
    }
    logic->reusing = true;
    TR_EACH_TYPE(type, &logic->compared) {
        if (!tr_run_diff_begin(world->store.arenas[type])) {
            tr_reuse_end(world);
            return;
        }
    }
}

void tr_reuse_note_edits(tr_world *world) {
    TR_EACH_TYPE(type, &world->logic->compared) {
        (void)tr_run_diff_update(world, world->store.arenas[type]);
    }
}

void tr_reuse_end(tr_world *world) {
    if (!world->logic->reusing) {
        return;
    }
    TR_EACH_TYPE(type, &world->logic->compared) {
        tr_run_diff_end(world, world->store.arenas[type]);
    }
    world->logic->compared = (tr_typeset){0};
    world->logic->reusing = false;
}

void tr_reuse_release(tr_world *world) {
    tr_reuse_scratch *scratch = &world->logic->reuse;
    void *const blocks[] = {scratch->marked.words, scratch->causes.items, scratch->rows.items,    scratch->inputs.items,
                            scratch->places.items, scratch->tiles.items,  scratch->requests.items};
    for (size_t i = 0; i < TR_COUNT_OF(blocks); i++) {
        tr_free(&world->allocator, blocks[i]);
    }
    tr_map_release(&scratch->keys, &world->allocator);
}

/* Each seat's input, previous input and lag, end to end. */
static size_t seat_size(const tr_world *world) {
    return 2 * (size_t)world->registry.input.size + sizeof(tr_fix);
}

static bool gather_inputs(tr_world *world, tr_bytes *all) {
    const size_t size = world->registry.input.size;
    all->count = (uint32_t)(world->registry.seats * seat_size(world));
    if (!TR_RESERVE(&world->allocator, *all, all->count)) {
        return false;
    }
    for (uint32_t i = 0; i < world->registry.seats; i++) {
        uint8_t *seat = all->items + i * seat_size(world);
        const tr_fix lag = tr_lag_in(world, &world->history.current->commands, (tr_seat)(i + 1));
        memcpy(seat, world->history.current->inputs + i * size, size);
        memcpy(seat + size, tr_tick_record_before(world, world->history.now)->inputs + i * size, size);
        memcpy(seat + 2 * size, &lag, sizeof lag);
    }
    return true;
}

bool tr_reuse_keep_inputs(tr_world *world, tr_memo *memo) {
    return !memo->log.read_input || gather_inputs(world, &memo->inputs);
}

static tr_entity_slot entity_of_record(const tr_arena *arena, const tr_record *record) {
    return record->meta.flags & TR_IS_COMPONENT ? (tr_entity_slot){tr_id_type(record->parent), record->meta.parent_slot}
                                                : (tr_entity_slot){arena->type, record->meta.slot};
}

static void mark_by_term(tr_reuse_search *s, tr_arena *arena) {
    const tr_run_diff *diff = tr_run_diff_update(s->world, arena);
    if (!diff) {
        return;
    }
    if (diff->saturated) {
        tr_reuse_give_up(s);
        return;
    }
    for (uint32_t i = 0; i < diff->rows.count; i++) {
        tr_prefetch_beyond(arena->metas.items, diff->rows.items[i] * sizeof(tr_meta));
        tr_prefetch_beyond(arena->parents, diff->rows.items[i] * sizeof(tr_id));
    }
    for (uint32_t i = 0; i < diff->rows.count; i++) {
        if (diff->rows.items[i] < arena->count) {
            tr_mark_entity(s, tr_entity_at(arena, diff->rows.items[i]), TR_RERUN_OWN_TERMS);
        }
    }
    for (uint32_t i = 0; i < diff->records.rows.count; i++) {
        tr_record old;
        tr_old_run_record(arena, diff->records.rows.items[i], &old);
        tr_mark_entity(s, entity_of_record(arena, &old), TR_RERUN_OWN_TERMS);
    }
}

/* Two keys that clash only cause a call that was not needed. */
static uint64_t key_of(uint64_t id, uint32_t type) {
    return id + type * TR_GOLDEN;
}

static bool add_keys(tr_reuse_search *s, uint32_t type, tr_id id, tr_id parent) {
    return tr_map_put(&s->scratch->keys, &s->world->allocator, key_of(id.bits, type)) &&
           tr_map_put(&s->scratch->keys, &s->world->allocator, key_of(parent.bits, type));
}

/* What differs among the things that the memo's calls read. */
typedef struct differences {
    tr_typeset types, saturated;
    bool tree, input;
} differences;

static bool add_type(tr_reuse_search *s, uint32_t type, differences *found) {
    tr_arena *arena = s->world->store.arenas[type];
    const tr_run_diff *diff = arena ? tr_run_diff_update(s->world, arena) : NULL;
    bool ok = true;
    if (diff) {
        tr_typeset_add(&found->types, type);
        found->tree |= diff->saturated || diff->records.rows.count > 0 || diff->old_count != arena->count;
    }
    if (diff && diff->saturated) {
        tr_typeset_add(&found->saturated, type);
        return true;
    }
    for (uint32_t i = 0; ok && diff && i < diff->rows.count; i++) {
        const uint32_t row = diff->rows.items[i];
        ok = row >= arena->count || add_keys(s, type, arena->ids[row], arena->parents[row]);
    }
    for (uint32_t i = 0; ok && diff && i < diff->records.rows.count; i++) {
        tr_record old;
        tr_old_run_record(arena, diff->records.rows.items[i], &old);
        ok = add_keys(s, type, old.id, old.parent);
    }
    return ok;
}

/* TR_RERUN_CAUSES if the read would give the same. */
static tr_rerun_cause judge(const tr_reuse_search *s, const differences *found, const tr_call_read *read) {
    const size_t size = seat_size(s->world);
    switch (read->kind) {
    case TR_READ_AT_NODE:
        return tr_typeset_has(&found->types, read->type) &&
                       (tr_typeset_has(&found->saturated, read->type) ||
                        tr_map_get(&s->scratch->keys, key_of(read->key, read->type)))
                   ? TR_RERUN_READ_BY_ID
                   : TR_RERUN_CAUSES;
    case TR_READ_OF_TYPE:
        return tr_typeset_has(&found->types, read->type) ? TR_RERUN_WHOLE_TYPE : TR_RERUN_CAUSES;
    case TR_READ_OF_TREE:
        return found->tree ? TR_RERUN_WHOLE_TYPE : TR_RERUN_CAUSES;
    case TR_READ_OF_SEAT:
        return found->input && memcmp(s->scratch->inputs.items + (read->key - 1) * size,
                                      s->run->memo->inputs.items + (read->key - 1) * size, size) != 0
                   ? TR_RERUN_INPUT
                   : TR_RERUN_CAUSES;
    default:
        return TR_RERUN_UNTRACKED;
    }
}

static void mark_by_reads(tr_reuse_search *s) {
    const tr_memo *memo = s->run->memo;
    const tr_call_log *log = &memo->log;
    differences found = {0};
    bool untracked = false;
    bool ok = !log->read_input || gather_inputs(s->world, &s->scratch->inputs);
    tr_map_clear(&s->scratch->keys);
    TR_EACH_TYPE(type, log->read_tree ? &s->run->system->state->compared : &log->types) {
        ok = ok && add_type(s, type, &found);
    }
    TR_EACH_TYPE(type, &log->types) {
        untracked |= tr_is_storage(s->world->registry.types[type]);
    }
    if (!ok) {
        tr_reuse_give_up(s);
        return;
    }
    found.input = log->read_input && memcmp(s->scratch->inputs.items, memo->inputs.items, memo->inputs.count) != 0;
    if (!found.input && !untracked && tr_typeset_next(&found.types, 0) == TR_NONE) {
        return;
    }
    for (uint32_t i = 0; i < log->reads.count && !tr_reuse_is_over(s); i++) {
        const tr_call_read *read = &log->reads.items[i];
        const tr_rerun_cause cause = judge(s, &found, read);
        for (uint32_t row = read->first; cause != TR_RERUN_CAUSES && row <= read->last && !tr_reuse_is_over(s); row++) {
            tr_mark_call(s, row, cause);
        }
    }
}

/* Entries of calls that were made again stay in the log, so it must start afresh now and then. */
static bool is_worn(const tr_memo *memo, uint32_t rows) {
    return (uint64_t)memo->log.reads.count + memo->log.areas.count > UINT64_C(2) * memo->fresh_entries + rows + 1024;
}

static bool has_outputs(const tr_entity_run *run) {
    bool all = true;
    for (uint32_t t = 0; t < run->term_count; t++) {
        all = all && (run->memo->output_kinds[t] != TR_OUTPUT_BUFFER ||
                      tr_run_diff_has_output(run->world, run->terms[t].arena));
    }
    return all;
}

bool tr_reuse_choose_calls(tr_entity_run *run) {
    tr_world *world = run->world;
    const tr_arena *lead = run->terms[0].arena;
    tr_reuse_scratch *scratch = &world->logic->reuse;
    tr_reuse_search s = {run, world, scratch, lead, 0, TR_MAX(lead->count / 2, ALWAYS_WORTH_IT)};
    if (is_worn(run->memo, lead->count) || !TR_RESERVE(&world->allocator, scratch->causes, lead->count) ||
        !tr_bitset_resize(&scratch->marked, &world->allocator, scratch->causes.capacity)) {
        return false;
    }
    tr_bitset_clear(&scratch->marked);
    for (uint32_t t = 0; t < run->term_count && !tr_reuse_is_over(&s); t++) {
        mark_by_term(&s, run->terms[t].arena);
    }
    if (!tr_reuse_is_over(&s)) {
        mark_by_reads(&s);
    }
    for (uint32_t space = 1; space <= TR_MAX_SPACES && !tr_reuse_is_over(&s); space++) {
        if (run->system->spaces >> space & 1) {
            tr_mark_nearby(&s, space);
        }
    }
    if (tr_reuse_is_over(&s) || !has_outputs(run) || !TR_RESERVE(&world->allocator, scratch->rows, s.marked + 1)) {
        return false;
    }
    run->rows = scratch->rows.items;
    run->row_count = 0;
    for (uint32_t row = tr_bitset_next(&scratch->marked, 0); row != TR_NONE;
         row = tr_bitset_next(&scratch->marked, row + 1)) {
        scratch->rows.items[run->row_count++] = row;
    }
    return true;
}

/* Entities are looked up in batches, so that their cache misses overlap. */
enum { RESET_BATCH = 64 };

static void reset_entities(const tr_entity_run *run, const tr_entity_slot *entities, uint32_t count) {
    for (const tr_run_term *term = run->terms; term < run->terms + run->term_count; term++) {
        uint32_t rows[2 * RESET_BATCH];
        uint32_t found = 0;
        for (uint32_t i = 0; term->buffer && i < count; i++) {
            uint32_t own[2];
            tr_find_entity_rows(term->arena, entities[i], own);
            rows[found] = own[0];
            found += own[0] != TR_NONE;
            rows[found] = own[1];
            found += own[1] != TR_NONE;
        }
        tr_run_diff_reset_outputs(term->arena, term->buffer, rows, found);
    }
}

void tr_reuse_take_outputs(tr_entity_run *run) {
    const tr_arena *lead = run->terms[0].arena;
    for (tr_run_term *term = run->terms; term < run->terms + run->term_count; term++) {
        if (term->output_kind == TR_OUTPUT_BUFFER) {
            term->buffer = tr_run_diff_take_output(term->arena);
        }
    }
    tr_entity_slot entities[RESET_BATCH] = {0};
    for (uint32_t at = 0; at < run->row_count;) {
        uint32_t count = 0;
        for (; at < run->row_count && count < RESET_BATCH; at++) {
            entities[count] = tr_entity_at(lead, run->rows[at]);
            count += entities[count].type != lead->type || tr_entity_row(lead, entities[count]) == run->rows[at];
        }
        reset_entities(run, entities, count);
    }
    /* An entity that has lost its first term has no row to be marked by. */
    for (uint32_t i = 0; lead->diff && i < lead->diff->records.rows.count; i++) {
        tr_record old;
        tr_old_run_record(lead, lead->diff->records.rows.items[i], &old);
        entities[0] = entity_of_record(lead, &old);
        reset_entities(run, entities, 1);
    }
}
