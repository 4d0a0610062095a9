/* Reading and writing values by id, one at a time or in batches. */
#include "find.h"
#include "journal.h"

/* The general case of row_for, which also says why there is no row. */
TR_NOINLINE static uint32_t search_row(tr_world *world, tr_id id, tr_type type, tr_access access) {
    const tr_node node = tr_may_use(world, type, access) ? tr_find(world, id, TR_MAY_READ) : (tr_node){0};
    if (!node.arena) {
        return TR_NONE;
    }
    if (node.arena->type == type.number) {
        return node.row;
    }
    const tr_link *link = tr_arena_link(world->arenas[type.number], node.arena->type, TR_COMPONENT);
    const uint32_t row = tr_link_get(link, tr_node_meta(node)->slot);
    if (row == TR_NONE) {
        tr_miss(world, TR_ERR_ABSENT, id, type.number);
    }
    return row;
}

/* The slot of a readable node in the id index, else TR_NONE. */
static inline uint32_t quick_slot(const tr_world *world, tr_id id) {
    const bool readable = tr_id_location(id) == world->location && world->access[tr_id_type(id)];
    return TR_LIKELY(readable) ? tr_indexed_slot(world->arenas[tr_id_type(id)], id) : TR_NONE;
}

static inline uint32_t quick_row(const tr_arena *arena, uint32_t node_type, uint32_t slot) {
    if (node_type == arena->type) {
        return slot == TR_NONE ? TR_NONE : arena->slot_rows.items[slot];
    }
    return tr_link_get(tr_arena_link(arena, node_type, TR_COMPONENT), slot);
}

static inline uint32_t row_for(tr_world *world, tr_id id, tr_type type, tr_access access) {
    if (TR_LIKELY(type.number - 1U < TR_MAX_TYPES && world->access[type.number] & access)) {
        const uint32_t row = quick_row(world->arenas[type.number], tr_id_type(id), quick_slot(world, id));
        if (TR_LIKELY(row != TR_NONE)) {
            return row;
        }
    }
    return search_row(world, id, type, access);
}

const void *tr_read(tr_world *world, tr_id node, tr_type type) {
    const uint32_t row = row_for(world, node, type, TR_MAY_READ);
    return row == TR_NONE ? NULL : tr_arena_value(world->arenas[type.number], row);
}

void *tr_write(tr_world *world, tr_id node, tr_type type) {
    const uint32_t row = row_for(world, node, type, TR_MAY_WRITE);
    if (row == TR_NONE) {
        return NULL;
    }
    tr_arena *arena = world->arenas[type.number];
    if (!tr_journal_save_value(world, arena, row)) {
        tr_out_of_memory(world);
        return NULL;
    }
    return tr_arena_value(arena, row);
}

/* A batch goes through each stage of the lookup together, so that its cache misses overlap. */
enum { BATCH = 128 };

typedef struct batch {
    const tr_id *nodes;
    uint32_t count;
    uint32_t slots[BATCH], rows[BATCH];
} batch;

static void find_slots(const tr_world *world, batch *b) {
    for (uint32_t i = 0; i < b->count; i++) {
        tr_arena *arena = world->arenas[tr_id_type(b->nodes[i])];
        const tr_index *index = arena ? tr_arena_id_index(arena, b->nodes[i]) : NULL;
        if (index && index->entries) {
            TR_PREFETCH(&index->entries[b->nodes[i].bits & index->mask]);
        }
    }
    for (uint32_t i = 0; i < b->count; i++) {
        b->slots[i] = quick_slot(world, b->nodes[i]);
    }
}

static void find_rows(tr_world *world, batch *b, tr_type type, tr_access access) {
    const tr_arena *arena = world->arenas[type.number];
    for (uint32_t i = 0; i < b->count; i++) {
        b->rows[i] = quick_row(arena, tr_id_type(b->nodes[i]), b->slots[i]);
    }
    for (uint32_t i = 0; i < b->count; i++) {
        if (b->rows[i] == TR_NONE) {
            b->rows[i] = search_row(world, b->nodes[i], type, access);
        } else {
            const uint8_t *value = arena->values + (size_t)b->rows[i] * arena->size;
            TR_PREFETCH(value);
            TR_PREFETCH(value + TR_MIN(arena->size, 64) - 1);
        }
    }
}

static bool save_rows(tr_world *world, const batch *b, tr_arena *arena) {
    if (!tr_journal_open(world, arena) || !tr_delta_reserve_values(arena, b->count)) {
        return false;
    }
    for (uint32_t i = 0; i < b->count; i++) {
        if (!tr_value_is_saved(arena, b->rows[i])) {
            tr_delta_add_value(arena, b->rows[i]);
        }
    }
    return true;
}

/* Exactly one of `read` and `write` is given. */
static inline tr_status find_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types,
                                  size_t type_count, const void **read, void **write) {
    const tr_access access = write ? TR_MAY_WRITE : TR_MAY_READ;
    tr_status status = TR_OK;
    if (type_count > TR_MAX_TERMS) {
        return tr_refuse(world, TR_ERR_LIMIT, "a batched lookup takes at most %d types", TR_MAX_TERMS);
    }
    for (size_t t = 0; t < type_count && !status; t++) {
        status = tr_may_use(world, types[t], access) ? TR_OK : world->error.status;
    }
    for (size_t from = 0; from < count; from += BATCH) {
        batch b;
        b.nodes = nodes + from;
        b.count = (uint32_t)TR_MIN(count - from, BATCH);
        find_slots(world, &b);
        for (size_t t = 0; t < type_count; t++) {
            tr_arena *arena = status ? NULL : world->arenas[types[t].number];
            if (arena) {
                find_rows(world, &b, types[t], access);
                status = write && !save_rows(world, &b, arena) ? tr_out_of_memory(world) : TR_OK;
            }
            for (uint32_t i = 0; i < b.count; i++) {
                uint8_t *value = status || b.rows[i] == TR_NONE ? NULL : tr_arena_value(arena, b.rows[i]);
                if (write) {
                    write[t * count + from + i] = value;
                } else {
                    read[t * count + from + i] = value;
                }
            }
        }
    }
    return status;
}

tr_status tr_read_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types, size_t type_count,
                       const void **values) {
    return find_many(world, nodes, count, types, type_count, values, NULL);
}

tr_status tr_write_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types, size_t type_count,
                        void **values) {
    return find_many(world, nodes, count, types, type_count, NULL, values);
}
