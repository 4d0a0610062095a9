/* Watchers. A type's deltas already hold what every written row was when the step began, so watching costs
 * nothing for the rows that were left alone. */
#include "dispatch.h"
#include "sim/src/store/find.h"

#include <stdlib.h>

/* A delta that spans the step so far, or NULL. False if memory runs out. */
static bool find_step_delta(tr_world *world, const tr_arena *arena) {
    const tr_delta *oldest = NULL;
    for (const tr_delta *delta = arena->newest; delta && delta->unsealed; delta = delta->older) {
        oldest = delta;
    }
    const bool split = oldest && oldest->newer;
    world->logic->watch.delta = split ? &world->logic->watch.merged : oldest;
    return !split || tr_delta_merge(arena, oldest, &world->logic->watch.merged);
}

static const uint8_t *image_at(const tr_world *world, const tr_arena *arena, uint32_t image) {
    return world->logic->watch.delta->values.bytes + (size_t)image * arena->size;
}

static bool note(tr_world *world, uint64_t key, uint32_t value) {
    uint32_t *noted = tr_map_put(&world->logic->watch.finder, &world->allocator, key);
    if (noted) {
        *noted = value;
    }
    return noted != NULL;
}

/* The finder gives the record that a row started with, and the row of an id that is no longer indexed. */
static bool build_finder(tr_world *world, const tr_arena *arena) {
    const tr_delta *delta = world->logic->watch.delta;
    bool ok = true;
    tr_map_clear(&world->logic->watch.finder);
    for (uint32_t i = 0; ok && i < delta->records.count; i++) {
        ok = note(world, delta->records.items[i].row, i);
    }
    for (uint32_t i = 0; ok && i < arena->dead.count; i++) {
        ok = note(world, arena->ids[arena->dead.items[i]].bits, arena->dead.items[i]);
    }
    return ok;
}

/* Where the node that started the step in a row is now, or TR_NONE. */
static uint32_t row_now(const tr_world *world, tr_arena *arena, uint32_t start_row) {
    const tr_delta *delta = world->logic->watch.delta;
    const bool kept =
        delta == arena->open ? !tr_bitset_has(&arena->saved_records, start_row) : delta->records.count == 0;
    const uint32_t *image = kept ? NULL : tr_map_get(&world->logic->watch.finder, start_row);
    if (!image) {
        return start_row;
    }
    const tr_id id = delta->records.items[*image].id;
    const uint32_t *dead = tr_map_get(&world->logic->watch.finder, id.bits);
    return dead ? *dead : tr_row_of(world, arena, id);
}

/* Lists, in no particular order, the nodes that differ for a watcher. False if memory runs out. */
static bool collect_changes(tr_world *world, const tr_system_info *watcher) {
    tr_arena *arena = world->store.arenas[watcher->type];
    world->logic->watch.changes.count = 0;
    if (!find_step_delta(world, arena)) {
        return false;
    }
    const tr_delta *delta = world->logic->watch.delta;
    if (!delta) {
        return true;
    }
    const uint32_t images = delta->whole ? delta->count : delta->rows.count;
    if (!TR_RESERVE(&world->allocator, world->logic->watch.changes, images) || !build_finder(world, arena)) {
        return false;
    }
    for (uint32_t image = 0; image < images; image++) {
        const uint32_t start_row = delta->whole ? image : delta->rows.items[image];
        const uint32_t row = row_now(world, arena, start_row);
        if (row != TR_NONE && tr_layout_differs(&arena->info->layout, watcher->watched, image_at(world, arena, image),
                                                tr_arena_value(arena, row))) {
            world->logic->watch.changes.items[world->logic->watch.changes.count++] =
                (tr_watched_change){start_row, row, image};
        }
    }
    return true;
}

/* Sums up all that a watcher would hear of now. */
static bool take_fingerprint(tr_world *world, const tr_system_info *watcher, uint64_t *fingerprint) {
    const tr_arena *arena = world->store.arenas[watcher->type];
    const bool ok = collect_changes(world, watcher);
    *fingerprint = 0;
    for (uint32_t i = 0; i < world->logic->watch.changes.count; i++) {
        const tr_watched_change *change = &world->logic->watch.changes.items[i];
        *fingerprint += tr_layout_hash_value(&arena->info->layout, watcher->watched, tr_arena_value(arena, change->row),
                                             change->start_row);
    }
    return ok;
}

/* Takes the fingerprints of the earlier watchers whose types the running one may write, or checks that they are
 * still the same. Two watchers of different fields can then share a type. */
static bool guard_earlier(tr_world *world, bool check) {
    uint32_t count = 0;
    for (uint32_t rank = world->run.rank; rank-- > 0 && world->logic->systems.items[rank]->stage == TR_STAGE_WATCH;) {
        const tr_system_info *earlier = world->logic->systems.items[rank];
        uint64_t fingerprint;
        if (!(tr_system_access(world)[earlier->type] & TR_MAY_WRITE)) {
            continue;
        }
        if (!take_fingerprint(world, earlier, &fingerprint) ||
            !TR_RESERVE(&world->allocator, world->logic->watch.earlier, count + 1)) {
            return false;
        }
        if (check && world->logic->watch.earlier.items[count] != fingerprint) {
            tr_refuse(world, TR_ERR_UNDECLARED, "changes what the earlier watcher '%s' watches in %s", earlier->name,
                      world->registry.types[earlier->type]->name);
        }
        world->logic->watch.earlier.items[count++] = fingerprint;
    }
    world->logic->watch.earlier.count = count;
    return true;
}

static int by_start_row(const void *a, const void *b) {
    const uint32_t x = ((const tr_watched_change *)a)->start_row;
    const uint32_t y = ((const tr_watched_change *)b)->start_row;
    return (x > y) - (x < y);
}

static bool report(tr_world *world, const tr_system_info *watcher) {
    const tr_arena *arena = world->store.arenas[watcher->type];
    const uint32_t count = world->logic->watch.changes.count;
    /* The old values are copied out, since the delta moves if the watcher writes more of this type. */
    if ((uint64_t)count * arena->size > world->logic->watch.before.capacity &&
        !tr_values_reserve(&world->logic->watch.before, &world->allocator, count + count / 2, arena->size, 0)) {
        return false;
    }
    if (!world->logic->watch.delta->whole) {
        qsort(world->logic->watch.changes.items, count, sizeof(tr_watched_change), by_start_row);
    }
    for (uint32_t i = 0; i < count; i++) {
        tr_copy(world->logic->watch.before.bytes + (size_t)i * arena->size,
                image_at(world, arena, world->logic->watch.changes.items[i].image), arena->size);
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = world->logic->watch.changes.items[i].row;
        const uint8_t *before = world->logic->watch.before.bytes + (size_t)i * arena->size;
        const uint8_t *after = tr_arena_value(arena, row);
        if (!(arena->metas.items[row].flags & TR_IS_DISPOSED) &&
            tr_layout_differs(&arena->info->layout, watcher->watched, before, after)) {
            world->run.cause = arena->ids[row];
            watcher->call.watch(world, world->run.cause, before, after, watcher->user);
        }
    }
    return true;
}

void tr_dispatch_watcher(tr_world *world, const tr_system_info *system) {
    bool ok = collect_changes(world, system);
    tr_note_handled(world, world->logic->watch.changes.count > 0);
    if (ok && world->logic->watch.changes.count > 0) {
        /* Taking fingerprints uses the list of changes too. */
        ok = guard_earlier(world, false) &&
             (world->logic->watch.earlier.count == 0 || collect_changes(world, system)) && report(world, system) &&
             guard_earlier(world, true);
    }
    if (!ok) {
        tr_out_of_memory(world);
    }
}
