#include "find.h"
#include "journal.h"
#include "query_cache.h"

/* The number of terms, or 0 if they are refused. */
static uint32_t check_terms(tr_world *world, const tr_query_desc *desc) {
    const tr_term *terms = desc->terms;
    uint32_t count = 0;
    do {
        if ((uint32_t)terms[count].mode > (count == 0 ? TR_WRITE : TR_WITHOUT) || desc->reserved[0]) {
            tr_refuse(world, TR_ERR_INVALID,
                      "term %" PRIu32 " of a query is not valid; the first must be TR_READ or TR_WRITE", count);
            return 0;
        }
        if (!tr_may_use(world, terms[count].type, tr_mode_writes(terms[count].mode) ? TR_MAY_WRITE : TR_MAY_READ)) {
            return 0;
        }
        const tr_type_info *info = world->registry.types[terms[count].type.number];
        if (info->category > TR_LOCAL && terms[count].mode != TR_WITHOUT) {
            tr_refuse(world, TR_ERR_INVALID, "%s is %s, which a query can name only as TR_WITHOUT", info->name,
                      tr_category_phrase(info->category));
            return 0;
        }
        if (desc->entities && info->category == TR_LOCAL) {
            tr_refuse(world, TR_ERR_INVALID, "%s is local, which a query of entities cannot name", info->name);
            return 0;
        }
        count++;
    } while (count < TR_MAX_TERMS && terms[count].type.number);
    return count;
}

/* Saving everything up front means that tr_next cannot fail. */
static bool save_term(tr_world *world, const tr_selection *selection, uint32_t term) {
    tr_arena *arena = selection->arenas[term];
    if (!tr_journal_open(world, arena)) {
        return false;
    }
    if (selection->matched[term] >= (arena->count + 1) / 2) {
        return tr_delta_save_whole(arena);
    }
    if (!tr_delta_reserve_values(arena, selection->matched[term])) {
        return false;
    }
    for (uint32_t at = 0; at < selection->runs.count; at += selection->stride) {
        const uint32_t *run = &selection->runs.items[at];
        for (uint32_t i = 0; run[1 + term] != TR_NONE && i < run[0]; i++) {
            if (!tr_value_is_saved(arena, run[1 + term] + i)) {
                tr_delta_add_value(arena, run[1 + term] + i);
            }
        }
    }
    return true;
}

/* Skipping other seats' nodes is usual. A query that writes no predicted type at all is likely a mistake. */
TR_NOINLINE static void note_skipped(tr_run_observer *observer, const tr_selection *selection) {
    tr_typeset skipped = observer->skipped;
    for (uint32_t t = 0; t < selection->term_count; t++) {
        if (tr_mode_writes(selection->terms[t].mode)) {
            if (selection->arenas[t]->info->replication.predict) {
                return;
            }
            tr_typeset_add(&skipped, selection->arenas[t]->type);
        }
    }
    observer->skipped = skipped;
}

tr_span tr_query(tr_world *world, const tr_query_desc *desc) {
    /* Cleared in parts: compilers clear the whole with a string instruction that costs more than the query. */
    tr_span span;
    span.count = 0;
    span.ids = span.parents = NULL;
    memset(span.read, 0, sizeof span.read);
    memset(span.write, 0, sizeof span.write);
    memset(&span.cursor, 0, sizeof span.cursor);
    const uint32_t term_count = check_terms(world, desc);
    if (term_count == 0) {
        return span;
    }
    tr_selection *selection = tr_selection_for(world, desc, term_count);
    for (uint32_t t = 0; selection && t < term_count; t++) {
        if (tr_mode_writes(desc->terms[t].mode) && selection->matched[t] > 0 && !save_term(world, selection, t)) {
            selection = NULL;
        }
    }
    if (selection && selection->skips_external && world->run.observer) {
        note_skipped(world->run.observer, selection);
    }
    if (!selection) {
        tr_out_of_memory(world);
    } else if (selection->runs.count > 0) {
        selection->readers++;
        span.cursor.world = world;
        span.cursor.selection = selection;
        span.cursor.next = selection->runs.items;
        span.cursor.end = selection->runs.items + selection->runs.count;
        span.cursor.epoch = world->store.epoch;
    }
    return span;
}

static uint8_t *values_of(const tr_selection *selection, uint32_t term, uint32_t first, uint32_t count) {
    if (TR_LIKELY(first < TR_GATHERED)) {
        return tr_arena_value(selection->arenas[term], first);
    }
    return first == TR_NONE
               ? NULL
               : tr_gather_values(&selection->gathers[term], selection->arenas[term], first - TR_GATHERED, count);
}

static void translate_ids(tr_span *span, const tr_selection *selection, const uint32_t *run) {
    if (selection->entities) {
        span->ids = run[selection->stride - 1] == TR_NONE ? span->parents : span->ids;
        span->parents = NULL;
    } else {
        span->cursor.parent = tr_public_id(span->cursor.world, span->parents[0]);
        span->parents = &span->cursor.parent;
    }
}

TR_NOINLINE static bool enter_run(tr_span *span) {
    const uint32_t *run = span->cursor.next;
    if (span->cursor.epoch != span->cursor.world->store.epoch) {
        tr_refuse(span->cursor.world, TR_ERR_STALE_QUERY,
                  "a query was used after its system returned, or after an edit changed the tree");
        span->cursor.next = span->cursor.end;
        return false;
    }
    tr_selection *selection = span->cursor.selection;
    span->count = run[0];
    span->ids = selection->arenas[0]->ids + run[1];
    span->parents = selection->arenas[0]->parents + run[1];
    if (!TR_LIKELY(selection->ids_as_stored)) {
        translate_ids(span, selection, run);
    }
    for (uint32_t t = 0; t < selection->term_count; t++) {
        uint8_t *values = values_of(selection, t, run[1 + t], run[0]);
        span->read[t] = values;
        span->write[t] = tr_mode_writes(selection->terms[t].mode) ? values : NULL;
    }
    span->cursor.next += selection->stride;
    if (span->cursor.next == span->cursor.end && selection->runs.count > 0 &&
        span->cursor.end == selection->runs.items + selection->runs.count) {
        selection->readers -= selection->readers > 0;
    }
    return true;
}

bool tr_next(tr_span *span) {
    span->count = 0;
    return span->cursor.next != span->cursor.end && enter_run(span);
}
