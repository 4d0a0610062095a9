/* A past is a ring of rows: the i-th node of tick T is in row i * depth + T % depth. So it grows by appending, and a
 * tick overwrites only its own rows. A row holds its tick, the node, the parent and the value, all in packed form. */
#include "commands.h"
#include "dispatch.h"
#include "sim/src/schema/replicate.h"
#include "sim/src/store/call.h"
#include "sim/src/store/create.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/journal.h"
#include "step.h"

#include <stdio.h>

enum { TICK_AT = 0, NODE_AT = 8, PARENT_AT = 16, VALUE_AT = 24 };

static bool is_kept(const tr_past_desc *past, const tr_arena *source, uint32_t row) {
    return !(source->metas.items[row].flags & TR_IS_DISPOSED) &&
           (!past->on.number || tr_id_type(source->parents[row]) == past->on.number);
}

static uint64_t row_for(const tr_past_desc *past, tr_tick tick, uint32_t index) {
    return (uint64_t)index * past->ticks + tick % past->ticks;
}

static uint8_t *row_to_write(tr_world *world, tr_arena *arena, uint64_t row) {
    const tr_node_desc desc = {.type = {arena->type}};
    while (arena->count <= row) {
        if (!tr_create_under(world, &desc, (tr_node){world->store.arenas[TR_SCENE_TYPE], 0}).bits) {
            return NULL;
        }
    }
    if (!tr_journal_save_value(world, arena, (uint32_t)row)) {
        tr_out_of_memory(world);
        return NULL;
    }
    return tr_arena_value(arena, (uint32_t)row);
}

static void store_last_tick(tr_world *world, void *user) {
    const tr_past_desc *past = user;
    const tr_arena *source = world->store.arenas[past->of.number];
    /* These calls tell a run observer which types the system touches. */
    if (!tr_may_use(world, past->of, TR_MAY_READ) || !tr_may_use(world, past->handle, TR_MAY_ALTER)) {
        return;
    }
    for (uint32_t row = 0, index = 0; row < source->count; row++) {
        uint8_t *kept = is_kept(past, source, row) ? row_to_write(world, world->store.arenas[past->handle.number],
                                                                  row_for(past, world->history.now - 1, index++))
                                                   : NULL;
        if (kept) {
            tr_store_le(kept + TICK_AT, world->history.now - 1, 8);
            tr_store_le(kept + NODE_AT, source->ids[row].bits, 8);
            tr_store_le(kept + PARENT_AT, source->parents[row].bits, 8);
            tr_layout_pack(&source->info->layout, kept + VALUE_AT, tr_arena_value(source, row), 1);
        }
    }
}

static bool build_layout(tr_layout *layout, const tr_allocator *allocator, const tr_layout *source) {
    bool ok = !tr_layout_add_stored(layout, allocator, "tick", TR_KIND_U64, 8, 0) &&
              !tr_layout_add_stored(layout, allocator, "node", TR_KIND_ID, 8, 0) &&
              !tr_layout_add_stored(layout, allocator, "parent", TR_KIND_ID, 8, 0);
    for (uint32_t i = 0; ok && i < source->leaves.count; i++) {
        const tr_leaf *leaf = &source->leaves.items[i];
        char path[TR_FIELD_PATH_SIZE];
        (void)snprintf(path, sizeof path, "value.%s", tr_leaf_name(source, leaf));
        ok = !tr_layout_add_stored(layout, allocator, path, leaf->kind, leaf->width, leaf->count);
    }
    layout->plain = true;
    return ok;
}

static tr_status check_desc(tr_world *world, const tr_past_desc *desc) {
    if (TR_REQUIRE_RESERVED(desc, &world->run.error) || tr_require_name(desc->name, "type", &world->run.error)) {
        return tr_raise(world);
    }
    const tr_type_info *source = tr_require_category(world, desc->of, TR_SIMULATED);
    if (!source || (desc->on.number && !tr_require_category(world, desc->on, TR_SIMULATED))) {
        return world->run.error.status;
    }
    if (desc->ticks == 0 || desc->ticks > TR_MAX_RECALL || source->layout.size > TR_MAX_SENT_VALUE) {
        return tr_refuse(world, desc->ticks ? TR_ERR_LIMIT : TR_ERR_INVALID,
                         "%s must keep 1 to %d ticks, of values of at most %d bytes", desc->name, TR_MAX_RECALL,
                         TR_MAX_SENT_VALUE);
    }
    return TR_OK;
}

tr_type tr_register_past(tr_world *world, const tr_past_desc *desc) {
    if (check_desc(world, desc)) {
        return (tr_type){0};
    }
    tr_layout layout = {0};
    tr_type type = {0};
    if (build_layout(&layout, &world->allocator, &world->registry.types[desc->of.number]->layout)) {
        const tr_field bytes = {.name = "bytes", .kind = TR_KIND_U8, .size = 1, .count = layout.size};
        type =
            tr_type_add(world, &(tr_type_desc){desc->name, layout.size, 1, {bytes}, desc->handle, .category = TR_PAST});
    } else {
        tr_out_of_memory(world);
    }
    tr_type_info *info = world->registry.types[type.number];
    tr_layout_release(type.number ? &info->layout : &layout, &world->allocator);
    if (!type.number) {
        return type;
    }
    info->layout = layout;
    info->past = (tr_past_desc){.of = desc->of, .on = desc->on, .ticks = desc->ticks, .handle = type};
    const tr_system_desc system = {desc->name, store_last_tick, &info->past, .reads = {desc->of}, .writes = {type}};
    if (!tr_add_system_at(world, &system, true).number) {
        tr_type_remove(world, type);
        return (tr_type){0};
    }
    world->logic->deepest_past = TR_MAX(world->logic->deepest_past, desc->ticks);
    return type;
}

tr_fix tr_seat_lag(tr_world *world, tr_seat seat) {
    return tr_input_in(world, world->history.current, seat) ? tr_lag_in(world, &world->history.current->commands, seat)
                                                            : 0;
}

/* NULL past the last node of that tick. */
static const uint8_t *kept_row(const tr_arena *arena, tr_tick tick, uint32_t index) {
    const uint64_t row = row_for(&arena->info->past, tick, index);
    const uint8_t *kept = row < arena->count ? tr_arena_value(arena, (uint32_t)row) : NULL;
    return kept && tr_load_le(kept + TICK_AT, 8) == tick && tr_load_le(kept + NODE_AT, 8) ? kept : NULL;
}

static tr_id node_of(const uint8_t *kept) {
    return (tr_id){tr_load_le(kept + NODE_AT, 8)};
}

/* Maps each node of `tick` whose index differs from the tick before to its new index. False if memory runs out. */
static bool find_shifted(const tr_arena *arena, tr_tick tick, tr_map *places) {
    const uint8_t *kept;
    for (uint32_t index = 0; (kept = kept_row(arena, tick, index)); index++) {
        const uint8_t *earlier = kept_row(arena, tick - 1, index);
        if (earlier && tr_same(node_of(earlier), node_of(kept))) {
            continue;
        }
        uint32_t *place = tr_map_put(places, arena->allocator, node_of(kept).bits);
        if (!place) {
            return false;
        }
        *place = index;
    }
    return true;
}

/* The node's row in `tick`, or NULL. */
static const uint8_t *kept_again(const tr_arena *arena, tr_tick tick, uint32_t index, tr_id node,
                                 const tr_map *places) {
    const uint32_t *place = tr_map_get(places, node.bits);
    const uint8_t *kept = kept_row(arena, tick, place ? *place : index);
    return kept && tr_same(node_of(kept), node) ? kept : NULL;
}

static void visit_present(tr_world *world, const tr_past_desc *past, tr_recall_fn *visit, void *user) {
    const tr_arena *source = world->store.arenas[past->of.number];
    for (uint32_t row = 0, count = source->count; row < count && row < source->count; row++) {
        if (is_kept(past, source, row)) {
            visit(world, source->ids[row], source->parents[row], tr_arena_value(source, row), user);
        }
    }
}

tr_status tr_recall(tr_world *world, tr_type past, tr_fix ticks_ago, tr_recall_fn *visit, void *user) {
    const tr_type_info *info = tr_require_category(world, past, TR_PAST);
    if (!info || !tr_may_use(world, past, TR_MAY_READ)) {
        return world->run.error.status;
    }
    if (world->store.partial) {
        visit_present(world, &info->past, visit, user);
        return TR_OK;
    }
    const tr_arena *arena = world->store.arenas[past.number];
    const tr_type_info *source = world->registry.types[info->past.of.number];
    const tr_fix ago = tr_fix_clamp(ticks_ago, TR_FIX_ONE, TR_FIX_ONE * info->past.ticks);
    const tr_fix whole = (ago + TR_FIX_ONE - 1) / TR_FIX_ONE;
    const tr_tick tick = world->history.now - (tr_tick)whole;
    const tr_fix share = whole * TR_FIX_ONE - ago;
    /* The scratch map is taken out of its place, because `visit` may call tr_recall again. */
    tr_map *scratch = world->run.call ? &world->run.call->recalled : &world->logic->recalled;
    tr_map places = *scratch;
    *scratch = (tr_map){0};
    tr_map_clear(&places);
    const bool ok = !share || find_shifted(arena, tick + 1, &places);
    const uint8_t *kept;
    for (uint32_t index = 0; ok && (kept = kept_row(arena, tick, index)); index++) {
        const uint8_t *next = share ? kept_again(arena, tick + 1, index, node_of(kept), &places) : NULL;
        uint8_t packed[TR_MAX_SENT_VALUE];
        _Alignas(TR_MAX_VALUE_ALIGN) uint8_t value[TR_MAX_SENT_VALUE];
        tr_copy(packed, kept + VALUE_AT, source->layout.packed_size);
        if (next) {
            tr_interpolate(source, packed, next + VALUE_AT, share);
        }
        tr_layout_unpack(&source->layout, value, packed, 1);
        visit(world, node_of(kept), (tr_id){tr_load_le(kept + PARENT_AT, 8)}, value, user);
    }
    tr_map_release(scratch, &world->allocator);
    *scratch = places;
    return ok ? TR_OK : tr_out_of_memory(world);
}
