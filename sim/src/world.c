#include "guard.h"
#include "local.h"
#include "selection.h"

tr_arena *tr_scene_arena_create(tr_world *world) {
    tr_arena *arena = tr_arena_create(&world->allocator, world->types[TR_SCENE_TYPE], TR_SCENE_TYPE);
    if (!arena) {
        return NULL;
    }
    const tr_record scene = {.id = tr_scene(world), .meta = {.slot = tr_arena_take_slot(arena), .flags = TR_WAS_MOVED}};
    if (!TR_RESIZE(&world->allocator, arena->places, 1) ||
        !tr_index_reserve_one(tr_arena_id_index(arena, scene.id), &world->allocator)) {
        tr_arena_destroy(arena);
        return NULL;
    }
    /* It is marked as moved so that it never counts as just born. */
    tr_arena_put(arena, &scene);
    arena->count = 1;
    return arena;
}

void tr_world_free_arena(tr_arena *arena) {
    if (arena) {
        tr_delta_free_all(arena);
        tr_selection_free_all(arena);
        tr_arena_destroy(arena);
    }
}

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
    world->moment_count = world->history + 3;
    world->moments = tr_alloc_zero(allocator, world->moment_count, sizeof *world->moments);
    world->types[TR_SCENE_TYPE] = tr_alloc_zero(allocator, 1, sizeof(tr_type_info));
    if (!world->moments || !world->types[TR_SCENE_TYPE] ||
        !tr_values_reserve(&world->input_bytes, allocator, world->moment_count, tr_inputs_size(world), 0)) {
        return false;
    }
    memset(world->input_bytes.bytes, 0, world->input_bytes.capacity);
    for (uint32_t i = 0; i < world->moment_count; i++) {
        world->moments[i].inputs = world->input_bytes.bytes + i * tr_inputs_size(world);
    }
    *world->types[TR_SCENE_TYPE] = (tr_type_info){.name = "Scene"};
    world->arenas[TR_SCENE_TYPE] = tr_scene_arena_create(world);
    return world->arenas[TR_SCENE_TYPE] && tr_anchors_create(world);
}

/* With `layout`, that is the input's, and the descriptor's fields are not used. */
static tr_world *create(const tr_world_desc *desc, const tr_layout *layout, tr_error *error) {
    tr_allocator allocator;
    if (check_desc(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_world *world = tr_alloc_zero(&allocator, 1, sizeof *world);
    if (!world) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a world");
        return NULL;
    }
    world->allocator = allocator;
    world->location = desc->location;
    world->history = desc->history;
    world->seats = desc->seats;
    world->now = world->oldest = world->final = world->furthest = desc->first_tick;
    world->hash_mask = TR_HASH_MASK;
    world->rank = TR_EDIT_RANK;
    world->access = world->idle_access;
    world->sim_access[TR_SCENE_TYPE] = world->idle_access[TR_SCENE_TYPE] = world->view_access[TR_SCENE_TYPE] =
        TR_MAY_READ;

    const tr_input_desc *input = &desc->input;
    tr_status status = layout ? TR_OK
                              : tr_layout_build(&world->input, &allocator, input->name ? input->name : "the input",
                                                input->size, input->align, input->fields, error);
    if (!status && ((layout && !tr_layout_copy(&world->input, &allocator, layout)) || !allocate_parts(world))) {
        status = tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a world");
    }
    if (status) {
        tr_world_destroy(world);
        return NULL;
    }
    world->moment = tr_moment_at(world, world->now);
    world->sequence = &world->moment->edits;
    return world;
}

tr_world *tr_world_create(const tr_world_desc *desc, tr_error *error) {
    static const tr_world_desc defaults;
    return create(desc ? desc : &defaults, NULL, error);
}

static bool borrow_type(tr_world *world, const tr_world *original, uint32_t type) {
    world->types[type] = original->types[type];
    world->idle_access[type] = world->sim_access[type] = original->sim_access[type];
    world->view_access[type] = original->view_access[type];
    tr_typeset_add(&world->named, type);
    if (original->arenas[type]) {
        world->arenas[type] = tr_arena_create(&world->allocator, world->types[type], (uint16_t)type);
    }
    return world->arenas[type] || !original->arenas[type];
}

tr_world *tr_world_create_scratch(const tr_world *original, tr_error *error) {
    const tr_world_desc desc = {
        .location = original->location, .seats = original->seats, .allocator = original->allocator};
    tr_world *world = create(&desc, &original->input, error);
    if (!world) {
        return NULL;
    }
    world->borrows_types = world->started = true;
    world->stateful = original->stateful;
    bool ok = tr_origin_copy(&world->origin, &world->allocator, &original->origin);
    TR_EACH_TYPE(type, &original->named) {
        ok = ok && (original->types[type]->category == TR_LOCAL || borrow_type(world, original, type));
    }
    if (!ok) {
        tr_world_destroy(world);
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a world");
        return NULL;
    }
    return world;
}

void tr_world_destroy(tr_world *world) {
    if (!world) {
        return;
    }
    const tr_allocator allocator = world->allocator;
    tr_locals_destroy(world);
    if (world->annex) {
        world->release_annex(world);
    }
    for (uint32_t type = 0; type < TR_TYPE_END; type++) {
        tr_world_free_arena(world->arenas[type]);
        if (!world->borrows_types || !tr_typeset_has(&world->named, type)) {
            tr_type_info_free(world->types[type], &allocator);
        }
    }
    for (uint32_t i = 0; world->moments && i < world->moment_count; i++) {
        tr_free(&allocator, world->moments[i].commands.items);
    }
    for (uint32_t i = 0; i < world->systems.count; i++) {
        tr_free(&allocator, world->systems.items[i]);
    }
    tr_selection_free_retired(world);
    tr_layout_release(&world->input, &allocator);
    tr_map_release(&world->recalled, &allocator);
    tr_map_release(&world->births, &allocator);
    tr_map_release(&world->system_names, &allocator);
    tr_map_release(&world->walked, &allocator);
    tr_map_release(&world->watch.finder, &allocator);
    void *const blocks[] = {world->systems.items,       world->retired.items,
                            world->walk.items,          world->moments,
                            world->input_bytes.block,   world->submitted.items,
                            world->effects.posts.items, world->mail.posts.items,
                            world->foreign_bytes.items, world->watch.sightings.items,
                            world->watch.before.block,  world->watch.earlier.items,
                            world->origin.setup.items,  world};
    for (size_t i = 0; i < TR_COUNT_OF(blocks); i++) {
        tr_free(&allocator, blocks[i]);
    }
}

tr_hold tr_world_hold(tr_world *world, tr_hold hold) {
    const tr_hold former = world->hold;
    world->hold = hold;
    world->access = hold > TR_HOLD_SETUP || world->record ? world->view_access : world->idle_access;
    return former;
}

tr_tick tr_now(const tr_world *world) {
    return world->now;
}

tr_seat tr_seat_count(const tr_world *world) {
    return (tr_seat)world->seats;
}

tr_id tr_scene(const tr_world *world) {
    return tr_id_make(world->location, TR_SCENE_TYPE, TR_SCENE_HASH);
}
