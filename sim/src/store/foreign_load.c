/* Giving foreign state the bytes that its rows hold. */
#include "foreign.h"

bool tr_foreign_load_rows(const tr_foreign_desc *foreign, const uint8_t *rows, uint32_t count) {
    return count > 0 && tr_foreign_size(rows) <= (uint64_t)(count - 1) * TR_FOREIGN_ROW &&
           foreign->load(foreign->state, rows + TR_FOREIGN_ROW, (size_t)tr_foreign_size(rows));
}

bool tr_foreign_load(tr_world *world, const tr_arena *arena) {
    tr_typeset_remove(&world->store.unsaved_foreign, arena->type);
    return tr_foreign_load_rows(&arena->info->foreign, arena->values, arena->count);
}

const tr_type_info *tr_foreign_load_all(tr_world *world, const tr_typeset *types) {
    const tr_type_info *refused_by = NULL;
    TR_EACH_TYPE(type, types) {
        if (world->registry.types[type]->category == TR_FOREIGN && !tr_foreign_load(world, world->store.arenas[type])) {
            refused_by = refused_by ? refused_by : world->registry.types[type];
        }
    }
    return refused_by;
}
