#include "reuse.h"
#include "sim/src/store/extension.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/local.h"
#include "sim/src/store/query_cache.h"
#include "sim/src/store/scene.h"

static tr_status check_desc(const tr_world_desc *desc, tr_error *error) {
    const struct {
        const char *name;
        uint32_t value, limit;
    } limits[] = {{"history", desc->history, TR_MAX_HISTORY},
                  {"location", desc->location, TR_MAX_LOCATION},
                  {"seat count", desc->seats, TR_MAX_SEATS},
                  {"input size", desc->input.size, TR_MAX_INPUT_SIZE}};
    for (size_t i = 0; i < TR_COUNT_OF(limits); i++) {
        if (limits[i].value > limits[i].limit) {
            return tr_error_set(error, TR_ERR_LIMIT, "the %s is %" PRIu32 "; the limit is %" PRIu32, limits[i].name,
                                limits[i].value, limits[i].limit);
        }
    }
    return TR_REQUIRE_RESERVED(desc, error);
}

static bool allocate_parts(tr_world *world) {
    const tr_allocator *allocator = &world->allocator;
    /* The window, the tick being produced, and the tick before the oldest for its input. */
    world->history.record_count = world->history.length + 3;
    world->history.records = tr_alloc_zero(allocator, world->history.record_count, sizeof *world->history.records);
    world->registry.types[TR_SCENE_TYPE] = tr_alloc_zero(allocator, 1, sizeof(tr_type_info));
    if (!world->history.records || !world->registry.types[TR_SCENE_TYPE] ||
        !tr_values_reserve(&world->history.input_bytes, allocator, world->history.record_count, tr_inputs_size(world),
                           0)) {
        return false;
    }
    memset(world->history.input_bytes.bytes, 0, world->history.input_bytes.capacity);
    for (uint32_t i = 0; i < world->history.record_count; i++) {
        world->history.records[i].inputs = world->history.input_bytes.bytes + i * tr_inputs_size(world);
    }
    *world->registry.types[TR_SCENE_TYPE] = (tr_type_info){.name = "Scene"};
    world->store.arenas[TR_SCENE_TYPE] = tr_scene_arena_create(world);
    return world->store.arenas[TR_SCENE_TYPE] && tr_proxies_create(world);
}

/* If `layout` is given, it describes the input in place of the descriptor's fields. */
static tr_world *create(const tr_world_desc *desc, const tr_layout *layout, tr_error *error) {
    tr_allocator allocator;
    if (check_desc(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_logic *logic = tr_alloc_zero(&allocator, 1, sizeof *logic);
    tr_world *world = logic ? tr_alloc_zero(&allocator, 1, sizeof *world) : NULL;
    if (!world) {
        tr_free(&allocator, logic);
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a world");
        return NULL;
    }
    world->allocator = allocator;
    world->logic = logic;
    world->store.location = desc->location;
    world->history.length = desc->history;
    world->registry.seats = desc->seats;
    world->history.now = world->history.oldest = world->history.final = world->history.furthest = desc->first_tick;
    world->store.hash_mask = TR_HASH_MASK;
    world->run.rank = TR_EDIT_RANK;
    world->run.access = world->registry.idle_access;
    world->registry.sim_access[TR_SCENE_TYPE] = world->registry.idle_access[TR_SCENE_TYPE] =
        world->registry.view_access[TR_SCENE_TYPE] = TR_MAY_READ;

    const tr_input_desc *input = &desc->input;
    tr_status status =
        layout ? TR_OK
               : tr_layout_build(&world->registry.input, &allocator, input->name ? input->name : "the input",
                                 input->size, input->align, input->fields, error);
    if (!status &&
        ((layout && !tr_layout_copy(&world->registry.input, &allocator, layout)) || !allocate_parts(world))) {
        status = tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a world");
    }
    if (status) {
        tr_world_destroy(world);
        return NULL;
    }
    world->history.current = tr_tick_record_at(world, world->history.now);
    world->run.sequence = &world->history.current->edits;
    return world;
}

tr_world *tr_world_create(const tr_world_desc *desc, tr_error *error) {
    static const tr_world_desc defaults;
    return create(desc ? desc : &defaults, NULL, error);
}

static bool borrow_type(tr_world *world, const tr_world *original, uint32_t type) {
    world->registry.types[type] = original->registry.types[type];
    world->registry.idle_access[type] = world->registry.sim_access[type] = original->registry.sim_access[type];
    world->registry.view_access[type] = original->registry.view_access[type];
    tr_typeset_add(&world->registry.registered, type);
    if (original->store.arenas[type]) {
        world->store.arenas[type] = tr_arena_create(&world->allocator, world->registry.types[type], (uint16_t)type);
    }
    return world->store.arenas[type] || !original->store.arenas[type];
}

tr_world *tr_world_create_scratch(const tr_world *original, tr_error *error) {
    const tr_world_desc desc = {
        .location = original->store.location, .seats = original->registry.seats, .allocator = original->allocator};
    tr_world *world = create(&desc, &original->registry.input, error);
    if (!world) {
        return NULL;
    }
    world->registry.borrows_types = world->registry.started = true;
    world->registry.stateful = original->registry.stateful;
    bool ok = tr_origin_copy(&world->registry.origin, &world->allocator, &original->registry.origin);
    TR_EACH_TYPE(type, &original->registry.registered) {
        ok = ok && (original->registry.types[type]->category == TR_LOCAL || borrow_type(world, original, type));
    }
    if (!ok) {
        tr_world_destroy(world);
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a world");
        return NULL;
    }
    return world;
}

bool tr_world_copy_systems(tr_world *scratch, const tr_world *original) {
    tr_logic *logic = scratch->logic;
    const uint32_t count = original->logic->systems.count;
    scratch->registry.highest_type = original->registry.highest_type;
    scratch->history.splits = original->history.splits;
    scratch->store.hash_mask = original->store.hash_mask;
    logic->deepest_past = original->logic->deepest_past;
    logic->jobs = original->logic->jobs;
    bool ok = tr_extensions_borrow_assets(scratch, original) && tr_spaces_copy(scratch, original) &&
              TR_RESERVE(&scratch->allocator, logic->systems, count);
    for (uint32_t rank = 0; ok && rank < count; rank++) {
        tr_system_info *system = tr_alloc(&scratch->allocator, 1, sizeof *system);
        if (!system) {
            return false;
        }
        *system = *original->logic->systems.items[rank];
        logic->systems.items[logic->systems.count++] = system;
        if (system->state) {
            system->state = tr_alloc_zero(&scratch->allocator, 1, sizeof *system->state);
            ok = system->state != NULL;
        }
    }
    return ok;
}

void tr_world_destroy(tr_world *world) {
    if (!world) {
        return;
    }
    const tr_allocator allocator = world->allocator;
    tr_locals_destroy(world);
    tr_memos_destroy(world);
    tr_tasks_destroy(world);
    tr_reuse_release(world);
    tr_extensions_destroy(world);
    for (uint32_t type = 0; type < TR_TYPE_END; type++) {
        tr_world_free_arena(world->store.arenas[type]);
        if (!world->registry.borrows_types || !tr_typeset_has(&world->registry.registered, type)) {
            tr_type_info_free(world->registry.types[type], &allocator);
        }
    }
    for (uint32_t i = 0; world->history.records && i < world->history.record_count; i++) {
        tr_free(&allocator, world->history.records[i].commands.items);
    }
    for (uint32_t i = 0; i < world->logic->systems.count; i++) {
        tr_free(&allocator, world->logic->systems.items[i]->state);
        tr_free(&allocator, world->logic->systems.items[i]);
    }
    tr_selection_free_retired(world);
    tr_layout_release(&world->registry.input, &allocator);
    tr_map_release(&world->logic->recalled, &allocator);
    tr_map_release(&world->run.births, &allocator);
    tr_map_release(&world->logic->system_names, &allocator);
    tr_map_release(&world->run.walked, &allocator);
    tr_map_release(&world->logic->watch.finder, &allocator);
    tr_delta_release(&world->logic->watch.merged, &allocator);
    void *const blocks[] = {world->logic->systems.items,
                            world->store.retired.items,
                            world->store.walk.items,
                            world->history.records,
                            world->history.input_bytes.block,
                            world->logic->submitted.items,
                            world->outboxes.effects.entries.items,
                            world->outboxes.messages.entries.items,
                            world->store.foreign_bytes.items,
                            world->logic->watch.changes.items,
                            world->logic->watch.before.block,
                            world->logic->watch.earlier.items,
                            world->registry.origin.setup.items,
                            world->logic,
                            world};
    for (size_t i = 0; i < TR_COUNT_OF(blocks); i++) {
        tr_free(&allocator, blocks[i]);
    }
}

tr_tick tr_now(const tr_world *world) {
    return world->history.now;
}

tr_seat tr_seat_count(const tr_world *world) {
    return (tr_seat)world->registry.seats;
}

tr_id tr_scene(const tr_world *world) {
    return tr_scene_id(world);
}
