/* A snapshot is built in new arenas, and the old ones go only once that has worked. */
#include "load.h"

#include "node_index.h"
#include "sim/src/logic/entity_run.h"
#include "sim/src/logic/step.h"
#include "sim/src/store/find.h"
#include "sim/src/store/foreign_skip.h"
#include "sim/src/store/hook.h"
#include "sim/src/store/query_cache.h"
#include "sim/src/store/scene.h"
#include "transit.h"

#include <stdlib.h>

typedef struct loader {
    tr_world *world;
    const tr_snapshot *snapshot;
    tr_node_index node_index; /* a node's slot will be its row */
    TR_LIST(const tr_record *) children;
} loader;

static bool make_arena(loader *l, uint32_t type) {
    const tr_table *table = l->snapshot->tables[type];
    tr_arena *arena = l->world->store.arenas[type] =
        tr_arena_create(&l->world->allocator, l->world->registry.types[type], (uint16_t)type);
    if (!arena || (table->count > arena->capacity && !tr_arena_resize(arena, table->count))) {
        return false;
    }
    tr_arena_merge(arena);
    tr_layout_unpack(&arena->info->layout, arena->values, table->values, table->count);
    return true;
}

static bool put_record(loader *l, tr_arena *arena, tr_record record) {
    const uint32_t parent_type = tr_id_type(record.parent);
    const tr_role role = record.meta.flags & TR_IS_COMPONENT ? TR_COMPONENT : TR_CHILD;
    record.meta.slot = record.row;
    record.meta.flags |= arena->info->birth_flags & (uint16_t)~TR_STATE_FLAGS;
    if (parent_type != TR_SCENE_TYPE) {
        const tr_record *parent = tr_node_index_find(&l->node_index, record.parent);
        record.meta.parent_slot = parent->row;
        if (role == TR_COMPONENT && !(parent->meta.flags & TR_IS_COMPONENT) &&
            tr_same(record.id, tr_implied_id(l->world, arena->type, record.parent))) {
            record.meta.flags |= TR_IS_IMPLIED;
        }
    }
    tr_link *link = tr_arena_add_link(arena, l->world->store.arenas[parent_type], role);
    if (!link || !tr_arena_reserve_indexes(arena, link, &record)) {
        return false;
    }
    tr_arena_put(arena, &record);
    arena->slot_rows.count = ++arena->count;
    return true;
}

/* Only a file can have equal places. The row breaks the tie, because qsort is not stable. */
static int by_place(const void *a, const void *b) {
    const tr_record *x = *(const tr_record *const *)a;
    const tr_record *y = *(const tr_record *const *)b;
    const int order = tr_place_compare(&x->place, &y->place);
    return order ? order : (x->row > y->row) - (x->row < y->row);
}

static bool fill_arena(loader *l, uint32_t type) {
    const tr_table *table = l->snapshot->tables[type];
    tr_arena *arena = l->world->store.arenas[type];
    if (!TR_RESERVE(&l->world->allocator, l->children, table->count + 1)) {
        return false;
    }
    l->children.count = 0;
    for (uint32_t row = 0; row < table->count; row++) {
        if (!put_record(l, arena, table->records[row])) {
            return false;
        }
        if (!(table->records[row].meta.flags & TR_IS_COMPONENT)) {
            l->children.items[l->children.count++] = &table->records[row];
        }
    }
    qsort(l->children.items, l->children.count, sizeof(const tr_record *), by_place);
    for (uint32_t i = 0; i < l->children.count; i++) {
        const tr_meta *meta = &arena->metas.items[l->children.items[i]->row];
        tr_siblings_append(arena->siblings.items, tr_arena_link_of(arena, l->children.items[i]->parent, meta),
                           meta->parent_slot, meta->slot);
    }
    return true;
}

static bool build_arenas(tr_world *world, const tr_snapshot *snapshot) {
    loader l = {.world = world, .snapshot = snapshot};
    world->store.arenas[TR_SCENE_TYPE] = tr_scene_arena_create(world);
    bool ok = world->store.arenas[TR_SCENE_TYPE] && tr_node_index_build(&l.node_index, snapshot);
    TR_EACH_TYPE(type, &world->registry.stateful) {
        ok = ok && make_arena(&l, type);
    }
    TR_EACH_TYPE(type, &world->registry.stateful) {
        ok = ok && fill_arena(&l, type);
    }
    tr_node_index_release(&l.node_index);
    tr_free(&world->allocator, l.children.items);
    return ok;
}

static void restart_history(tr_world *world, const tr_snapshot *snapshot) {
    tr_history_reset(world, snapshot->tick);
    world->history.current->edits = snapshot->edits;
    world->history.current->present = snapshot->present;
    const size_t size = (size_t)world->registry.seats * world->registry.input.packed_size;
    tr_layout_unpack(&world->registry.input, tr_tick_record_before(world, world->history.now)->inputs, snapshot->inputs,
                     world->registry.seats);
    tr_layout_unpack(&world->registry.input, world->history.current->inputs, snapshot->inputs + size,
                     world->registry.seats);
}

static tr_status replace_arenas(tr_world *world, const tr_snapshot *snapshot) {
    tr_arena *old[TR_TYPE_END];
    tr_typeset replaced = world->registry.stateful;
    tr_typeset_add(&replaced, TR_SCENE_TYPE);
    /* A load that fails puts foreign state back from its rows. */
    if (tr_foreign_save_present(world) || tr_edit_begin(world, &(tr_edit){0})) {
        return world->run.error.status;
    }
    memcpy(old, world->store.arenas, sizeof old);
    TR_EACH_TYPE(type, &replaced) {
        world->store.arenas[type] = NULL;
    }
    const bool built = build_arenas(world, snapshot);
    const tr_type_info *refused_by = built ? tr_foreign_load_all(world, &world->registry.stateful) : NULL;
    TR_EACH_TYPE(type, &replaced) {
        tr_world_free_arena(built && !refused_by ? old[type] : world->store.arenas[type]);
    }
    if (!built || refused_by) {
        memcpy(world->store.arenas, old, sizeof old);
        tr_foreign_load_all(world, &world->registry.stateful);
        return refused_by ? tr_refuse(world, TR_ERR_MISMATCH, "%s refuses the snapshot's bytes", refused_by->name)
                          : tr_out_of_memory(world);
    }
    /* The deltas have gone with their arenas. */
    for (uint32_t i = 0; i < world->history.record_count; i++) {
        world->history.records[i].deltas = NULL;
    }
    /* Local nodes stay, but their queries may name the arenas that have gone. */
    TR_EACH_TYPE(type, &world->registry.registered) {
        if (world->store.arenas[type]) {
            tr_selection_free_list(&world->store.arenas[type]->selections, &world->allocator);
        }
    }
    /* So may the queries that the tasks of entity systems have cached. */
    tr_tasks_destroy(world);
    return TR_OK;
}

tr_status tr_load_whole(tr_world *world, const tr_snapshot *snapshot) {
    tr_bytes submitted = {0};
    tr_status status = tr_transit_prepare(world, snapshot, &submitted);
    status = status ? status : replace_arenas(world, snapshot);
    if (!status) {
        restart_history(world, snapshot);
        tr_transit_restore(world, snapshot, &submitted);
    }
    tr_free(&world->allocator, submitted.items);
    return status;
}
