#include "scene.h"

#include "query_cache.h"
#include "run_diff.h"

tr_arena *tr_scene_arena_create(tr_world *world) {
    tr_arena *arena = tr_arena_create(&world->allocator, world->registry.types[TR_SCENE_TYPE], TR_SCENE_TYPE);
    if (!arena) {
        return NULL;
    }
    const tr_record scene = {.id = tr_scene_id(world),
                             .meta = {.slot = tr_arena_take_slot(arena), .flags = TR_WAS_MOVED}};
    if (!TR_RESIZE(&world->allocator, arena->places, 1) ||
        !tr_index_reserve_one(tr_arena_id_index(arena, scene.id), &world->allocator)) {
        tr_arena_destroy(arena);
        return NULL;
    }
    /* It is marked as moved so that it never counts as just created. */
    tr_arena_put(arena, &scene);
    arena->count = 1;
    return arena;
}

void tr_world_free_arena(tr_arena *arena) {
    if (arena) {
        tr_delta_free_all(arena);
        tr_run_diff_destroy(arena);
        tr_selection_free_list(&arena->selections, arena->allocator);
        tr_arena_destroy(arena);
    }
}
