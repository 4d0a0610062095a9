#include "foreign.h"

#include "attach.h"
#include "sim/src/base/hash.h"

const void *tr_foreign_read(tr_world *world, tr_type type) {
    const tr_type_info *info = tr_require_category(world, type, TR_FOREIGN);
    return info && tr_may_use(world, type, TR_MAY_READ) ? info->foreign.state : NULL;
}

void *tr_foreign_write(tr_world *world, tr_type type) {
    const tr_type_info *info = tr_require_category(world, type, TR_FOREIGN);
    if (!info || !tr_may_use(world, type, TR_MAY_ALTER)) {
        return NULL;
    }
    /* The delta, though empty so far, is what makes an undo load the state again. */
    if (!tr_journal_open(world, world->store.arenas[type.number])) {
        tr_out_of_memory(world);
        return NULL;
    }
    tr_foreign_mark_unsaved(world, type);
    return info->foreign.state;
}

bool tr_foreign_extend(tr_world *world, tr_arena *arena, uint32_t count) {
    if (count > arena->capacity) {
        if (!tr_arena_resize(arena, count + count / 4)) {
            return false;
        }
        tr_arena_merge(arena);
    }
    while (arena->count < count) {
        tr_record record = tr_foreign_record(world->store.location, arena->type, arena->count);
        record.meta.flags = arena->info->birth_flags;
        if (!tr_attach_reserve(world, arena, world->store.arenas[TR_SCENE_TYPE], &record)) {
            return false;
        }
        record.meta.slot = tr_arena_take_slot(arena);
        memset(tr_arena_value(arena, arena->count++), 0, TR_FOREIGN_ROW);
        tr_attach(world, arena, &record);
    }
    return true;
}

/* Fills world->store.foreign_bytes with what the rows should hold. */
static tr_status take_image(tr_world *world, const tr_type_info *info) {
    const tr_foreign_desc *foreign = &info->foreign;
    tr_bytes *image = &world->store.foreign_bytes;
    size_t size = 0;
    uint32_t rows = 1;
    do {
        if (!TR_RESERVE(&world->allocator, *image, (uint64_t)rows * TR_FOREIGN_ROW)) {
            return tr_out_of_memory(world);
        }
        size = foreign->save(foreign->state, image->items + TR_FOREIGN_ROW, image->capacity - TR_FOREIGN_ROW);
        if (size > TR_MAX_FOREIGN_SIZE) {
            return tr_refuse(world, TR_ERR_LIMIT, "%s needs more than the limit of %d bytes", info->name,
                             TR_MAX_FOREIGN_SIZE);
        }
        rows = 1 + ((uint32_t)size + TR_FOREIGN_ROW - 1) / TR_FOREIGN_ROW;
    } while (rows * TR_FOREIGN_ROW > image->capacity);
    uint8_t *saved = image->items + TR_FOREIGN_ROW;
    image->count = rows * TR_FOREIGN_ROW;
    memset(saved + size, 0, image->count - TR_FOREIGN_ROW - size);
    memset(image->items, 0, TR_FOREIGN_ROW);
    tr_store_le(tr_store_le(image->items, size, 8),
                foreign->hash ? foreign->hash(foreign->state) : XXH3_64bits(saved, size), 8);
    return TR_OK;
}

tr_status tr_foreign_save(tr_world *world, tr_arena *arena) {
    static const uint8_t zeros[TR_FOREIGN_ROW];
    if (take_image(world, arena->info)) {
        return world->run.error.status;
    }
    const uint32_t rows = world->store.foreign_bytes.count / TR_FOREIGN_ROW;
    tr_bytes *first = &world->registry.types[arena->type]->first_foreign_image;
    bool ok = (first->count > 0 || (TR_RESIZE(&world->allocator, *first, world->store.foreign_bytes.count) &&
                                    tr_bytes_append(first, &world->allocator, world->store.foreign_bytes.items,
                                                    world->store.foreign_bytes.count))) &&
              tr_foreign_extend(world, arena, rows);
    for (uint32_t row = 0; ok && row < arena->count; row++) {
        const uint8_t *wanted = row < rows ? world->store.foreign_bytes.items + (size_t)row * TR_FOREIGN_ROW : zeros;
        if (memcmp(tr_arena_value(arena, row), wanted, TR_FOREIGN_ROW) != 0) {
            ok = tr_journal_save_value(world, arena, row);
            memcpy(tr_arena_value(arena, row), wanted, ok ? TR_FOREIGN_ROW : 0);
        }
    }
    return ok ? TR_OK : tr_out_of_memory(world);
}

tr_status tr_foreign_save_all(tr_world *world) {
    TR_EACH_TYPE(type, &world->store.unsaved_foreign) {
        if (tr_foreign_save(world, world->store.arenas[type])) {
            return world->run.error.status;
        }
        tr_typeset_remove(&world->store.unsaved_foreign, type);
    }
    world->store.any_unsaved_foreign = false;
    return TR_OK;
}

tr_status tr_foreign_was_bypassed(tr_world *world, const tr_arena *arena, bool *bypassed) {
    const tr_status status = take_image(world, arena->info);
    *bypassed = !status && tr_foreign_hash(world->store.foreign_bytes.items) != tr_foreign_hash(arena->values);
    return status;
}
