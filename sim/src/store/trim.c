#include "trim.h"

#include "query_cache.h"

/* What must stay, so that undoing any delta still needs no allocation. */
typedef struct needs {
    uint32_t slot_end;
    tr_bitset pages; /* of the links, all together */
} needs;

static void need(needs *all, uint32_t slot, uint32_t parent_slot) {
    all->slot_end = TR_MAX(all->slot_end, slot + 1);
    tr_bitset_add(&all->pages, parent_slot / TR_LINK_PAGE);
}

static void trim_slots_and_links(tr_arena *arena) {
    needs all = {0};
    uint32_t page_count = 0;
    for (uint32_t i = 0; i < arena->links.capacity; i++) {
        page_count = TR_MAX(page_count, arena->links.items[i] ? arena->links.items[i]->pages.capacity : 0);
    }
    if (!tr_bitset_resize(&all.pages, arena->allocator, page_count + 1)) {
        return;
    }
    for (uint32_t row = 0; row < arena->count; row++) {
        need(&all, arena->metas.items[row].slot, arena->metas.items[row].parent_slot);
    }
    for (const tr_delta *delta = arena->newest; delta; delta = delta->older) {
        for (uint32_t i = 0; i < delta->records.count; i++) {
            need(&all, delta->records.items[i].meta.slot, delta->records.items[i].meta.parent_slot);
        }
        for (uint32_t i = 0; i < delta->splices.count; i++) {
            need(&all, delta->splices.items[i].slot, delta->splices.items[i].parent_slot);
        }
    }
    tr_arena_trim_slots(arena, all.slot_end);
    for (uint32_t i = 0; i < arena->links.capacity; i++) {
        if (arena->links.items[i]) {
            tr_link_free_pages(arena->links.items[i], arena->allocator, &all.pages);
        }
    }
    tr_free(arena->allocator, all.pages.words);
}

static void trim_index(tr_index *index, const tr_allocator *allocator, uint32_t images, uint32_t peak) {
    const uint32_t most = TR_MIN(index->count + images, peak);
    if (most < index->mask / 4) {
        (void)tr_index_resize(index, allocator, most);
    }
}

static void trim(tr_world *world, tr_arena *arena) {
    uint32_t peak = arena->count;
    uint64_t images = 0;
    for (const tr_delta *delta = arena->newest; delta; delta = delta->older) {
        peak = TR_MAX(peak, delta->count);
        images += delta->records.count;
    }
    const uint32_t capacity = TR_MAX(peak + peak / 4, TR_MAX(arena->info->capacity, 1));
    if (peak > arena->capacity / 2 || capacity >= arena->capacity || !tr_arena_resize(arena, capacity)) {
        return;
    }
    tr_arena_merge(arena);
    trim_slots_and_links(arena);
    for (uint32_t i = 0; i < TR_ID_INDEXES; i++) {
        trim_index(&arena->by_id[i], arena->allocator, (uint32_t)TR_MIN(images, peak), peak);
    }
    trim_index(&arena->by_key, arena->allocator, (uint32_t)TR_MIN(images, peak), peak);
    (void)TR_RESIZE(arena->allocator, arena->dead, 0);
    tr_selection_free_list(&arena->selections, arena->allocator);
    /* The world's scratch space grew with the nodes that have gone. */
    (void)TR_RESIZE(&world->allocator, world->store.walk, 0);
    tr_map_release(&world->run.births, &world->allocator);
    tr_map_release(&world->run.walked, &world->allocator);
}

void tr_trim(tr_world *world) {
    TR_EACH_TYPE(type, &world->store.to_trim) {
        trim(world, world->store.arenas[type]);
        tr_typeset_remove(&world->store.to_trim, type);
    }
}
