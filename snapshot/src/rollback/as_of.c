#include "as_of.h"

#include "sim/src/store/find.h"
#include "sim/src/store/foreign.h"

#include <treering/history.h>

tr_status tr_require_tick(tr_world *world, tr_tick tick, const char *call) {
    if (!world->run.depth && (tick < world->history.oldest || tick > world->history.now)) {
        return tr_refuse(world, TR_ERR_OUTSIDE_WINDOW,
                         "%s: tick %" PRIu64 " is outside the window, which is %" PRIu64 " to %" PRIu64, call, tick,
                         world->history.oldest, world->history.now);
    }
    return tr_require_idle(world, call);
}

tr_status tr_require_flushed(tr_world *world, tr_tick tick, const char *call) {
    return tr_require_tick(world, tick, call) ? world->run.error.status : tr_foreign_flush(world);
}

tr_status tr_require_rewindable(tr_world *world, tr_tick tick, const char *call) {
    if (tr_require_clock(world, call) || tr_require_tick(world, tick, call)) {
        return world->run.error.status;
    }
    if (tick < world->history.final) {
        return tr_refuse(world, TR_ERR_FINAL, "%s: tick %" PRIu64 " is before tick %" PRIu64 ", which is final", call,
                         tick, world->history.final);
    }
    return TR_OK;
}

tr_as_of tr_arena_as_of(tr_arena *arena, tr_tick tick) {
    tr_delta *oldest = tr_delta_after(arena, tick);
    return (tr_as_of){arena, oldest, oldest ? oldest->count : arena->count};
}

/* The kinds of key in a delta's `finder` map. The kind takes the place of an id's location, which never varies. */
typedef enum image_key_kind { VALUE_IN_ROW, RECORD_IN_ROW, RECORD_OF_ID, COMPONENT_OF_ID } image_key_kind;

static uint64_t key_for(image_key_kind kind, uint64_t what) {
    return (uint64_t)kind << TR_LOCATION_SHIFT | (what & ((UINT64_C(1) << TR_LOCATION_SHIFT) - 1));
}

static bool index_image(const tr_as_of *past, tr_delta *delta, image_key_kind kind, uint64_t what, uint32_t image) {
    uint32_t *value = tr_map_put(&delta->finder, past->arena->allocator, key_for(kind, what));
    if (value) {
        *value = image;
    }
    return value != NULL;
}

bool tr_as_of_index_records(const tr_as_of *past) {
    for (tr_delta *delta = past->oldest; delta; delta = delta->newer) {
        for (; delta->found_records < delta->records.count; delta->found_records++) {
            const uint32_t image = delta->found_records;
            const tr_record *record = &delta->records.items[image];
            if (!index_image(past, delta, RECORD_IN_ROW, record->row, image) ||
                !index_image(past, delta, RECORD_OF_ID, record->id.bits, image) ||
                (record->meta.flags & TR_IS_COMPONENT &&
                 !index_image(past, delta, COMPONENT_OF_ID, record->parent.bits, image))) {
                return false;
            }
        }
    }
    return true;
}

bool tr_as_of_index_values(const tr_as_of *past) {
    for (tr_delta *delta = past->oldest; delta && !delta->whole; delta = delta->newer) {
        for (; delta->found_rows < delta->rows.count; delta->found_rows++) {
            if (!index_image(past, delta, VALUE_IN_ROW, delta->rows.items[delta->found_rows], delta->found_rows)) {
                return false;
            }
        }
    }
    return true;
}

static const tr_record *first_image(const tr_as_of *past, image_key_kind kind, uint64_t what) {
    for (const tr_delta *delta = past->oldest; delta; delta = delta->newer) {
        const uint32_t *image = delta->records.count > 0 ? tr_map_get(&delta->finder, key_for(kind, what)) : NULL;
        if (image) {
            return &delta->records.items[*image];
        }
    }
    return NULL;
}

const tr_record *tr_as_of_image(const tr_as_of *past, uint32_t row) {
    return first_image(past, RECORD_IN_ROW, row);
}

void tr_as_of_record(const tr_as_of *past, uint32_t row, tr_record *record) {
    const tr_record *image = tr_as_of_image(past, row);
    if (image) {
        *record = *image;
    } else {
        tr_arena_load(past->arena, row, record);
    }
}

const uint8_t *tr_as_of_value(const tr_as_of *past, uint32_t row) {
    for (const tr_delta *delta = past->oldest; delta; delta = delta->newer) {
        const uint32_t *image = delta->whole ? &row : tr_map_get(&delta->finder, key_for(VALUE_IN_ROW, row));
        if (image) {
            return delta->values.bytes + (size_t)*image * past->arena->size;
        }
    }
    return tr_arena_value(past->arena, row);
}

void tr_as_of_overlay_values(const tr_as_of *past, uint8_t *values) {
    if (past->oldest) {
        for (const tr_delta *delta = tr_delta_first_applied(past->oldest); delta != past->oldest->older;
             delta = delta->older) {
            tr_delta_apply_values(delta, values, past->arena->size);
        }
    }
}

/* The row that the node with this id, or its component, had at the past tick; or TR_NONE. A node cannot leave its row
 * or its parent without an image, so the first image, or else the present row, is the only candidate. */
static uint32_t past_row(const tr_world *world, const tr_as_of *past, image_key_kind kind, tr_id id) {
    const tr_record *image = first_image(past, kind, id.bits);
    tr_arena *own = world->store.arenas[tr_id_type(id)];
    uint32_t row = image ? image->row : tr_row_of(world, own, id);
    if (!image && kind == COMPONENT_OF_ID && row != TR_NONE) {
        row = tr_link_get(tr_arena_link(past->arena, own->type, TR_COMPONENT), own->metas.items[row].slot);
    }
    if (row >= past->count) {
        return TR_NONE;
    }
    tr_record record;
    tr_as_of_record(past, row, &record);
    const bool found = kind == RECORD_OF_ID ? tr_same(record.id, id)
                                            : tr_same(record.parent, id) && record.meta.flags & TR_IS_COMPONENT;
    return found ? row : TR_NONE;
}

uint32_t tr_as_of_row(const tr_world *world, const tr_as_of *past, tr_id id) {
    return past_row(world, past, RECORD_OF_ID, id);
}

const void *tr_read_at(tr_world *world, tr_id node, tr_type type, tr_tick tick) {
    if (tr_require_tick(world, tick, "tr_read_at") || tr_require_stateful(world, type)) {
        return NULL;
    }
    tr_arena *own = tr_arena_of(world, node);
    if (!own) {
        tr_miss(world, TR_ERR_GONE, node, 0);
        return NULL;
    }
    const tr_as_of own_past = tr_arena_as_of(own, tick);
    const tr_as_of past = tr_arena_as_of(world->store.arenas[type.number], tick);
    if (!tr_as_of_index_records(&own_past) || !tr_as_of_index_records(&past) || !tr_as_of_index_values(&past)) {
        tr_out_of_memory(world);
        return NULL;
    }
    const uint32_t row = past_row(world, &past, own == past.arena ? RECORD_OF_ID : COMPONENT_OF_ID, node);
    if (row == TR_NONE) {
        tr_miss(world, tr_as_of_row(world, &own_past, node) == TR_NONE ? TR_ERR_GONE : TR_ERR_ABSENT, node,
                type.number);
        return NULL;
    }
    return tr_as_of_value(&past, row);
}
