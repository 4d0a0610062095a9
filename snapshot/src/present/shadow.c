#include "shadow.h"

#include "sim/src/store/find.h"
#include "snapshot/src/rollback/as_of.h"
#include "switch.h"

typedef struct comparison {
    tr_shadow *shadow;
    const tr_world *world;
    tr_arena *arena;
    tr_as_of past; /* as of the tick that was shown; its arena is NULL if that cannot have changed */
    tr_changes *changes;
    const tr_external_source *source;
} comparison;

static tr_shown_node node_in(const tr_arena *arena, uint32_t row) {
    const tr_meta *meta = &arena->metas.items[row];
    return (tr_shown_node){arena->ids[row], arena->parents[row],           tr_arena_key(arena, row),
                           meta->owner,     meta->flags & TR_IS_COMPONENT, meta->flags & TR_IS_EXTERNAL};
}

static tr_change change_of(tr_change_kind kind, const tr_shown_node *node) {
    return (tr_change){.kind = kind,
                       .type = tr_type_of(node->id),
                       .node = node->id,
                       .parent = node->parent,
                       .key = node->key,
                       .role = node->component ? TR_COMPONENT : TR_CHILD,
                       .owner = node->owner};
}

tr_change tr_appearance(const tr_arena *arena, uint32_t row) {
    const tr_shown_node node = node_in(arena, row);
    tr_change change = change_of(TR_APPEARED, &node);
    change.after = tr_arena_value(arena, row);
    return change;
}

static bool add(comparison *c, const tr_change *change) {
    if (!TR_RESERVE(&c->world->allocator, *c->changes, c->changes->count + 1)) {
        return false;
    }
    c->changes->items[c->changes->count++] = *change;
    return true;
}

static bool differs(const tr_arena *arena, const uint8_t *a, const uint8_t *b) {
    const tr_layout *layout = &arena->info->layout;
    return tr_layout_differs(layout, (tr_leaves){0, layout->leaves.count}, a, b);
}

static const uint8_t *correction(const comparison *c, tr_id id, uint32_t shown_row, const uint8_t *shown) {
    if (!c->past.arena) {
        return NULL;
    }
    const bool in_place =
        shown_row < c->past.count && !tr_as_of_image(&c->past, shown_row) && tr_same(c->arena->ids[shown_row], id);
    const uint32_t row = in_place ? shown_row : tr_as_of_row(c->world, &c->past, id);
    const uint8_t *value = row == TR_NONE ? NULL : tr_as_of_value(&c->past, row);
    return value && differs(c->arena, shown, value) ? value : NULL;
}

static bool is_same_node(const comparison *c, uint32_t row) {
    return row < c->arena->count && row < c->shadow->nodes.count &&
           tr_same(c->shadow->nodes.items[row].id, c->arena->ids[row]);
}

/* Adds the change, if any, of the node that was in this row at the last frame. */
static bool compare_row(comparison *c, uint32_t shown_row) {
    const tr_shown_node *shown = &c->shadow->nodes.items[shown_row];
    const uint8_t *before = c->shadow->values.bytes + (size_t)shown_row * c->arena->size;
    const uint32_t row = is_same_node(c, shown_row) ? shown_row : tr_row_of(c->world, c->arena, shown->id);
    if (row == TR_NONE) {
        tr_change change = change_of(TR_VANISHED, shown);
        change.out_of_view = c->source && (c->source->emptied || c->source->has_left_view(c->source, shown->id));
        change.before = before;
        return add(c, &change);
    }
    if (row != shown_row && !tr_map_put(&c->shadow->moved_rows, &c->world->allocator, row)) {
        return false;
    }
    const tr_shown_node now = node_in(c->arena, row);
    tr_change change = change_of(TR_CHANGED, &now);
    change.moved = !tr_same(now.parent, shown->parent) || now.key != shown->key || now.owner != shown->owner ||
                   now.component != shown->component;
    change.after = tr_arena_value(c->arena, row);
    change.before = before;
    if (now.external != shown->external) {
        if (!TR_RESERVE(&c->world->allocator, c->shadow->switched, c->shadow->switched.count + 1)) {
            return false;
        }
        c->shadow->switched.items[c->shadow->switched.count++] = c->changes->count;
        return add(c, &change);
    }
    change.corrected = now.external ? NULL : correction(c, shown->id, shown_row, before);
    return !(change.moved || change.corrected || differs(c->arena, before, change.after)) || add(c, &change);
}

static bool correct_switched(const comparison *c, const tr_frame *frame) {
    tr_shadow *shadow = c->shadow;
    bool ok = shadow->switched.count == 0 ||
              tr_values_reserve(&shadow->corrections, c->arena->allocator, shadow->switched.count, c->arena->size, 0);
    for (uint32_t i = 0; ok && i < shadow->switched.count; i++) {
        tr_change *change = &c->changes->items[shadow->switched.items[i]];
        uint8_t *corrected = shadow->corrections.bytes + (size_t)i * c->arena->size;
        ok = tr_correct_switch(c->world, frame, change, corrected);
        change->corrected = corrected;
    }
    return ok;
}

/* Returns the rows that may have changed. NULL if memory runs out. */
static tr_bitset *prepare(tr_shadow *shadow, tr_arena *arena, const tr_tracker *tracker) {
    tr_changed_rows *rows = tr_tracked_rows(tracker, arena);
    if (!rows || !TR_RESERVE(arena->allocator, shadow->nodes, arena->count) ||
        !tr_values_reserve(&shadow->values, arena->allocator, shadow->nodes.capacity, arena->size,
                           shadow->nodes.count)) {
        return NULL;
    }
    tr_bitset_move_all(&rows->values, &rows->records);
    tr_bitset_add_range(&rows->values, shadow->nodes.count, arena->count);
    return &rows->values;
}

bool tr_shadow_compare(tr_shadow *shadow, tr_world *world, uint32_t type, const tr_frame *frame, tr_changes *changes) {
    tr_arena *arena = world->store.arenas[type];
    tr_bitset *dirty = prepare(shadow, arena, frame->tracker);
    if (!dirty) {
        return false;
    }
    comparison c = {.shadow = shadow, .world = world, .arena = arena, .changes = changes, .source = frame->source};
    bool ok = true;
    if (tr_typeset_has(&frame->tracker->undone, type) && frame->shown.tick >= world->history.oldest &&
        frame->shown.tick <= world->history.now) {
        c.past = tr_arena_as_of(arena, frame->shown.tick);
        ok = tr_as_of_index_records(&c.past) && tr_as_of_index_values(&c.past);
    }
    tr_map_clear(&shadow->moved_rows);
    shadow->switched.count = 0;
    const uint32_t shared = TR_MIN(shadow->nodes.count, arena->count);
    for (uint32_t row = tr_bitset_next(dirty, 0); ok && row < shared; row = tr_bitset_next(dirty, row + 1)) {
        ok = compare_row(&c, row);
    }
    for (uint32_t row = shared; ok && row < shadow->nodes.count; row++) {
        ok = compare_row(&c, row);
    }
    for (uint32_t row = tr_bitset_next(dirty, 0); ok && row < arena->count; row = tr_bitset_next(dirty, row + 1)) {
        if (!is_same_node(&c, row) && !tr_map_get(&shadow->moved_rows, row)) {
            const tr_change change = tr_appearance(arena, row);
            ok = add(&c, &change);
        }
    }
    return ok && correct_switched(&c, frame);
}

void tr_shadow_catch_up(tr_shadow *shadow, tr_arena *arena, const tr_tracker *tracker) {
    tr_bitset *dirty = &tr_tracked_rows(tracker, arena)->values;
    for (uint32_t row = tr_bitset_next(dirty, 0); row < arena->count; row = tr_bitset_next(dirty, row + 1)) {
        shadow->nodes.items[row] = node_in(arena, row);
        tr_copy(shadow->values.bytes + (size_t)row * arena->size, tr_arena_value(arena, row), arena->size);
    }
    shadow->nodes.count = arena->count;
    tr_bitset_clear(dirty);
}

void tr_shadow_release(tr_shadow *shadow, const tr_allocator *allocator) {
    tr_free(allocator, shadow->nodes.items);
    tr_free(allocator, shadow->values.block);
    tr_free(allocator, shadow->switched.items);
    tr_free(allocator, shadow->corrections.block);
    tr_map_release(&shadow->moved_rows, allocator);
}
