/* Reading and writing values by id, one at a time or in batches. */
#include "call.h"
#include "find.h"
#include "journal.h"

/* The general case of a lookup, which also says why there is no row. */
TR_NOINLINE static uint32_t search_row(tr_world *world, tr_id id, tr_type type, tr_access access) {
    const tr_node node = tr_may_use_at(world, type, access, id)
                             ? tr_find_parent(world, world->store.arenas[type.number], id)
                             : (tr_node){0};
    if (!node.arena) {
        return TR_NONE;
    }
    if (node.arena->type == type.number) {
        return node.row;
    }
    const tr_link *link = tr_arena_link(world->store.arenas[type.number], node.arena->type, TR_COMPONENT);
    const uint32_t row = tr_link_get(link, tr_node_meta(node)->slot);
    if (row == TR_NONE) {
        tr_miss(world, TR_ERR_ABSENT, id, type.number);
    }
    return row;
}

/* Prefetches on the guess that the row equals the slot, as it does until disposals reorder rows. */
static TR_INLINE void prefetch_likely_value(const tr_arena *arena, uint32_t slot) {
    tr_prefetch_beyond(arena->values, (size_t)slot * arena->size);
}

/* The common case, or TR_NONE: an allowed access, through a node in the id index, to a row in the newest block. Every
 * instruction here counts, since the processor overlaps the cache misses of as many calls as it can hold. */
static TR_INLINE uint32_t common_row(const tr_world *world, const uint8_t *allowed, tr_id id, tr_type type,
                                     tr_access access) {
    const uint64_t node_type = tr_id_type_at(id, world->store.location);
    if (!TR_LIKELY((node_type | type.number) < TR_TYPE_END && allowed[type.number] & access && allowed[node_type])) {
        return TR_NONE;
    }
    const tr_arena *arena = world->store.arenas[type.number];
    if (!TR_LIKELY(node_type != type.number)) {
        const uint32_t slot =
            type.number - 1U < TR_MAX_TYPES ? tr_indexed_slot(world->store.arenas[node_type], id) : TR_NONE;
        if (!TR_LIKELY(slot != TR_NONE)) {
            return TR_NONE;
        }
        prefetch_likely_value(arena, slot);
        return arena->slot_rows.items[slot];
    }
    const tr_link *link = tr_arena_link(arena, (uint32_t)node_type, TR_COMPONENT);
    if (!TR_LIKELY(link)) {
        return TR_NONE;
    }
    const uint32_t slot = tr_indexed_slot(world->store.arenas[node_type], id);
    prefetch_likely_value(arena, slot);
    return tr_link_get(link, slot);
}

/* The step has failed and will be undone. Returns a copy to write to, because the system does not expect NULL. */
TR_COLD static void *discarded_value(tr_world *world, tr_id node, tr_type type) {
    const uint32_t row = search_row(world, node, type, TR_MAY_READ);
    tr_values *copy = &world->run.call->discarded;
    if (row == TR_NONE || !tr_values_reserve(copy, &world->allocator, 1, TR_MAX_VALUE_SIZE, 0)) {
        return NULL;
    }
    const tr_arena *arena = world->store.arenas[type.number];
    return memcpy(copy->bytes, tr_arena_value(arena, row), arena->size);
}

TR_NOINLINE static void *any_value(tr_world *world, tr_id node, tr_type type, tr_access access) {
    const uint32_t row = search_row(world, node, type, access);
    if (row == TR_NONE) {
        return world->run.call && access == TR_MAY_WRITE ? discarded_value(world, node, type) : NULL;
    }
    if (access == TR_MAY_WRITE && !tr_journal_save_value(world, world->store.arenas[type.number], row)) {
        tr_out_of_memory(world);
        return NULL;
    }
    return tr_arena_value(world->store.arenas[type.number], row);
}

TR_NOINLINE static const void *read_any_value(tr_world *world, tr_id node, tr_type type) {
    const uint32_t row =
        world->run.call ? common_row(world, tr_system_access(world), node, type, TR_MAY_READ) : TR_NONE;
    if (row == TR_NONE || tr_is_storage(world->registry.types[type.number])) {
        return any_value(world, node, type, TR_MAY_READ);
    }
    tr_call_note_read(world->run.call, TR_READ_AT_NODE, type.number, node.bits);
    return tr_arena_value(world->store.arenas[type.number], row);
}

const void *tr_read(tr_world *world, tr_id node, tr_type type) {
    const uint32_t row = common_row(world, world->run.access, node, type, TR_MAY_READ);
    if (TR_LIKELY(row != TR_NONE && row >= world->store.arenas[type.number]->split)) {
        const tr_arena *arena = world->store.arenas[type.number];
        return arena->values + (size_t)row * arena->size;
    }
    return read_any_value(world, node, type);
}

void *tr_write(tr_world *world, tr_id node, tr_type type) {
    const uint32_t row = common_row(world, world->run.access, node, type, TR_MAY_WRITE);
    if (TR_LIKELY(row != TR_NONE && row >= world->store.arenas[type.number]->split)) {
        tr_arena *arena = world->store.arenas[type.number];
        uint8_t *value = arena->values + (size_t)row * arena->size;
        world->store.may_be_writing = true;
        if (tr_value_is_saved(arena, row)) {
            return value;
        }
        if (TR_LIKELY(arena->open && tr_delta_has_room(arena, 1))) {
            return tr_delta_add_image(arena, row, value);
        }
    }
    return any_value(world, node, type, TR_MAY_WRITE);
}

/* A batch goes through each stage of the lookup together, so that its cache misses overlap. */
enum { BATCH = 128 };

typedef struct batch {
    const tr_id *nodes;
    uint32_t count;
    uint32_t node_type; /* of the first; any others take the general path */
    uint32_t slots[BATCH], rows[BATCH];
} batch;

static void find_slots(const tr_world *world, batch *b) {
    const tr_id *nodes = b->nodes;
    const uint32_t count = b->count;
    const uint64_t kind = nodes[0].bits >> TR_HASH_BITS;
    tr_arena *arena = tr_arena_of(world, nodes[0]);
    b->node_type = tr_id_type(nodes[0]);
    if (!arena || !world->run.access[b->node_type]) {
        memset(b->slots, 0xFF, sizeof b->slots);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        tr_arena_prefetch_id(arena, nodes[i]);
    }
    for (uint32_t i = 0; i < count; i++) {
        b->slots[i] = nodes[i].bits >> TR_HASH_BITS == kind ? tr_indexed_slot(arena, nodes[i]) : TR_NONE;
    }
}

static void find_rows(tr_world *world, batch *b, const tr_arena *arena, tr_access access) {
    const tr_link *shared = tr_arena_link(arena, b->node_type, TR_COMPONENT);
    const tr_link link = shared ? *shared : (tr_link){0};
    const uint32_t count = b->count;
    if (b->node_type == arena->type) {
        for (uint32_t i = 0; i < count; i++) {
            b->rows[i] = b->slots[i] == TR_NONE ? TR_NONE : arena->slot_rows.items[b->slots[i]];
        }
    } else {
        for (uint32_t i = 0; i < count; i++) {
            b->rows[i] = tr_link_get(&link, b->slots[i]);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        if (TR_LIKELY(b->rows[i] != TR_NONE)) {
            tr_arena_prefetch_value(arena, b->rows[i]);
        } else {
            b->rows[i] = search_row(world, b->nodes[i], (tr_type){arena->type}, access);
        }
    }
}

static TR_INLINE tr_status find_values(tr_world *world, batch *b, tr_arena *arena, tr_access access, void **values) {
    const uint32_t count = b->count;
    find_rows(world, b, arena, access);
    if (access == TR_MAY_WRITE) {
        if (!tr_journal_open(world, arena) || !tr_delta_reserve_values(arena, count)) {
            return tr_out_of_memory(world);
        }
        tr_delta_add_values(arena, b->rows, count);
    }
    uint8_t *const base = arena->values;
    const size_t size = arena->size;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = b->rows[i] == TR_NONE ? NULL : base + b->rows[i] * size;
    }
    for (uint32_t i = 0; arena->split > 0 && i < count; i++) {
        values[i] = values[i] ? tr_arena_value(arena, b->rows[i]) : NULL;
    }
    return TR_OK;
}

/* `values` is an array of pointers, const or not. If this fails, those that it did not reach are NULL. */
static TR_INLINE tr_status find_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types,
                                     size_t type_count, tr_access access, void *values) {
    tr_status status = TR_OK;
    if (type_count > TR_MAX_TERMS) {
        return tr_refuse(world, TR_ERR_LIMIT, "a batched lookup takes at most %d types", TR_MAX_TERMS);
    }
    for (size_t t = 0; t < type_count && !status; t++) {
        status = tr_may_use_at(world, types[t], access, (tr_id){0}) ? TR_OK : world->run.error.status;
    }
    for (size_t from = 0; from < count; from += BATCH) {
        batch b;
        b.nodes = nodes + from;
        b.count = (uint32_t)TR_MIN(count - from, BATCH);
        find_slots(world, &b);
        for (size_t t = 0; t < type_count; t++) {
            void *found[BATCH];
            status = status ? status : find_values(world, &b, world->store.arenas[types[t].number], access, found);
            for (uint32_t i = 0; status && i < b.count; i++) {
                found[i] = NULL;
            }
            memcpy((void **)values + t * count + from, found, b.count * sizeof *found);
        }
    }
    return status;
}

tr_status tr_read_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types, size_t type_count,
                       const void **values) {
    return find_many(world, nodes, count, types, type_count, TR_MAY_READ, (void *)values);
}

tr_status tr_write_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types, size_t type_count,
                        void **values) {
    return find_many(world, nodes, count, types, type_count, TR_MAY_WRITE, values);
}
