#include "drawn.h"

#include "presenter.h"
#include "sim/src/schema/replicate.h"
#include "sim/src/store/find.h"
#include "snapshot/src/rollback/as_of.h"

#include <treering/present.h>

/* Whether a node that is not external is drawn between the previous tick and this one. */
static bool is_between_ticks(const tr_presenter *presenter, const tr_world *world) {
    return presenter && presenter->timing.driven && presenter->timing.fraction < 1 &&
           world->history.now > world->history.oldest;
}

bool tr_drawn_rows_begin(tr_drawn_rows *rows, const tr_world *world, tr_arena *arena) {
    const tr_presenter *presenter = tr_presenter_find(world);
    *rows = (tr_drawn_rows){.world = world, .arena = arena, .source = presenter ? presenter->source : NULL};
    if (!is_between_ticks(presenter, world) || arena->info->has_no_history) {
        return true;
    }
    rows->previous = tr_arena_as_of(arena, world->history.now - 1);
    rows->share = TR_FIX_ONE - (tr_fix)(presenter->timing.fraction * (double)TR_FIX_ONE);
    return tr_as_of_index_records(&rows->previous) && tr_as_of_index_values(&rows->previous);
}

void tr_pack_drawn(const tr_drawn_rows *rows, uint32_t row, uint8_t *packed) {
    const tr_arena *arena = rows->arena;
    const tr_id id = arena->ids[row];
    const bool external = rows->source && arena->metas.items[row].flags & TR_IS_EXTERNAL;
    if (external && rows->source->sample(rows->source, id, rows->source->time, packed)) {
        return;
    }
    tr_layout_pack(&arena->info->layout, packed, tr_arena_value(arena, row), 1);
    const uint32_t before =
        !external && rows->previous.arena ? tr_as_of_row(rows->world, &rows->previous, id) : TR_NONE;
    if (before != TR_NONE) {
        /* From the present backwards, so that the fields which are not interpolated are the newest. */
        uint8_t earlier[TR_MAX_SENT_VALUE];
        tr_layout_pack(&arena->info->layout, earlier, tr_as_of_value(&rows->previous, before), 1);
        tr_interpolate(arena->info, packed, earlier, rows->share);
    }
}

static void copy_drawn(const tr_drawn_rows *rows, uint32_t row, uint8_t *value) {
    const tr_layout *layout = &rows->arena->info->layout;
    uint8_t packed[TR_MAX_SENT_VALUE];
    if (layout->size > TR_MAX_SENT_VALUE) {
        tr_copy(value, tr_arena_value(rows->arena, row), layout->size);
    } else {
        tr_pack_drawn(rows, row, packed);
        tr_layout_unpack(layout, value, packed, 1);
    }
}

tr_status tr_read_drawn(tr_world *world, tr_id node, tr_type type, void *value) {
    if (tr_require_idle(world, "tr_read_drawn") || !tr_require_category(world, type, TR_SIMULATED)) {
        return world->run.error.status;
    }
    const tr_node found =
        tr_read(world, node, type)
            ? tr_find_unchecked(world, tr_id_type(node) == type.number ? node : tr_component(world, node, type))
            : (tr_node){0};
    tr_drawn_rows rows;
    if (!found.arena) {
        return world->run.error.status;
    }
    if (!tr_drawn_rows_begin(&rows, world, found.arena)) {
        return tr_out_of_memory(world);
    }
    copy_drawn(&rows, found.row, value);
    return TR_OK;
}

size_t tr_read_all_drawn(tr_world *world, tr_type type, void *values, tr_id *ids, tr_id *parents, size_t capacity) {
    if (tr_require_idle(world, "tr_read_all_drawn") || !tr_require_category(world, type, TR_SIMULATED)) {
        return 0;
    }
    tr_arena *arena = world->store.arenas[type.number];
    tr_drawn_rows rows;
    if (!tr_drawn_rows_begin(&rows, world, arena)) {
        tr_out_of_memory(world);
        return 0;
    }
    size_t count = 0;
    for (uint32_t row = 0; row < arena->count; row++) {
        if (arena->metas.items[row].flags & TR_IS_DISPOSED || count++ >= capacity) {
            continue;
        }
        if (values) {
            copy_drawn(&rows, row, (uint8_t *)values + (count - 1) * arena->info->layout.size);
        }
        if (ids) {
            ids[count - 1] = arena->ids[row];
        }
        if (parents) {
            parents[count - 1] = arena->parents[row];
        }
    }
    return count;
}

tr_drawn_time tr_drawn_time_of(const tr_world *world, tr_id node) {
    const tr_presenter *presenter = tr_presenter_find(world);
    const tr_external_source *source = presenter ? presenter->source : NULL;
    const tr_node found = source && tr_id_type(node) != TR_SCENE_TYPE ? tr_find_unchecked(world, node) : (tr_node){0};
    if (source && (!found.arena || tr_node_meta(found)->flags & TR_IS_EXTERNAL)) {
        return (tr_drawn_time){.tick = source->time.tick,
                               .fraction = source->time.fraction,
                               .stale = source->is_stale(source, found.arena ? node : (tr_id){0})};
    }
    return is_between_ticks(presenter, world)
               ? (tr_drawn_time){.tick = world->history.now - 1, .fraction = presenter->timing.fraction}
               : (tr_drawn_time){.tick = world->history.now};
}
