/* Registering a past, and the system that fills it. */
#include "past.h"

#include "dispatch.h"
#include "sim/src/store/create.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/journal.h"
#include "step.h"

#include <stdio.h>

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
        uint8_t *kept = tr_past_keeps(past, source, row)
                            ? row_to_write(world, world->store.arenas[past->handle.number],
                                           tr_past_row(past, world->history.now - 1, index++))
                            : NULL;
        if (kept) {
            tr_store_le(kept + TR_PAST_TICK_AT, world->history.now - 1, 8);
            tr_store_le(kept + TR_PAST_NODE_AT, source->ids[row].bits, 8);
            tr_store_le(kept + TR_PAST_PARENT_AT, source->parents[row].bits, 8);
            tr_layout_pack(&source->info->layout, kept + TR_PAST_VALUE_AT, tr_arena_value(source, row), 1);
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
