#include "search.h"

#include "sim/src/store/journal.h"

const tr_space_index *tr_search_open(tr_world *world, tr_space space, uint32_t dimensions) {
    const tr_space_info *info = tr_space_info_of(world, space.number);
    if (!info) {
        tr_refuse(world, TR_ERR_INVALID, "there is no spatial index %d", space.number);
        return NULL;
    }
    if (info->dimensions != dimensions) {
        tr_refuse(world, TR_ERR_INVALID, "spatial index '%s' is %" PRIu32 "D, but the query is %" PRIu32 "D",
                  info->name, info->dimensions, dimensions);
        return NULL;
    }
    if (world->run.system && !(world->run.spaces >> space.number & 1)) {
        tr_refuse(world, TR_ERR_UNDECLARED, "queries spatial index '%s', which it does not list in `spaces`",
                  info->name);
        return NULL;
    }
    /* Each refresh compares all the rows of an open delta again, so close that if no write can follow. */
    if (!world->run.depth && world->store.arenas[info->type]->open && !world->store.may_be_writing &&
        !world->store.any_unsaved_foreign) {
        tr_journal_seal(world);
    }
    /* An entity system's call reads only an area, and not the whole type. */
    if ((!world->run.call && !tr_may(world, info->type, TR_MAY_READ)) ||
        (!world->run.system && tr_space_refresh(world, space.number))) {
        return NULL;
    }
    /* An index lacks a version only after a refresh has failed. */
    const tr_space_index *index = world->spaces->indexes[space.number];
    return index->current ? index : NULL;
}

uint32_t tr_search_refuse(tr_world *world, const tr_space_index *index, const char *fault) {
    tr_refuse(world, TR_ERR_INVALID, "a query of spatial index '%s' has %s", index->format.info.name, fault);
    return 0;
}

static bool is_after(const tr_hit *a, const tr_hit *b) {
    return tr_hit_is_after(a, b->distance, b->node);
}

/* Replaces the top of a heap. */
static void sift_down(tr_hit *heap, size_t count, tr_hit hit) {
    size_t at = 0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && is_after(&heap[child + 1], &heap[child]);
        if (!is_after(&heap[child], &hit)) {
            break;
        }
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = hit;
}

void tr_search_add_to_heap(tr_search *search, const tr_member *member, tr_fix distance) {
    tr_hit *heap = search->hits;
    tr_hit hit;
    /* Hits in reverse order are a heap. */
    for (uint32_t i = 0; !search->is_heap && i < search->count / 2; i++) {
        hit = heap[i];
        heap[i] = heap[search->count - 1 - i];
        heap[search->count - 1 - i] = hit;
    }
    search->is_heap = true;
    tr_hit_fill(&hit, search->arena, search->index->format.info.dimensions, member, distance);
    if (search->count < search->capacity) {
        uint32_t at = search->count++;
        for (; at > 0 && is_after(&hit, &heap[(at - 1) / 2]); at = (at - 1) / 2) {
            heap[at] = heap[(at - 1) / 2];
        }
        heap[at] = hit;
    } else if (is_after(&heap[0], &hit)) {
        sift_down(heap, search->count, hit);
    }
}

void tr_search_sort_heap(tr_search *search) {
    for (uint32_t count = search->count; count-- > 1;) {
        const tr_hit moved = search->hits[count];
        search->hits[count] = search->hits[0];
        sift_down(search->hits, count, moved);
    }
    search->is_heap = false;
}
