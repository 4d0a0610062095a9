#include "presenter.h"
#include "sim/src/schema/replicate.h"
#include "sim/src/store/find.h"
#include "snapshot/src/rollback/as_of.h"

#include <treering/history.h>
#include <treering/present.h>

/* Whether a node that is not external is drawn between the previous tick and this one. */
static bool is_between_ticks(const tr_presenter *presenter, const tr_world *world) {
    return presenter && presenter->timing.driven && presenter->timing.fraction < 1 &&
           world->history.now > world->history.oldest;
}

/* False if there is nothing to draw but the present value. */
static bool pack_drawn(tr_world *world, tr_node node, uint8_t *packed) {
    const tr_type_info *info = node.arena->info;
    const tr_id id = node.arena->ids[node.row];
    const tr_presenter *presenter = tr_presenter_find(world);
    if (!presenter) {
        return false;
    }
    if (tr_node_meta(node)->flags & TR_IS_EXTERNAL) {
        return presenter->source->sample(presenter->source, id, presenter->source->time, packed);
    }
    const uint8_t *before =
        is_between_ticks(presenter, world) ? tr_read_at(world, id, tr_type_of(id), world->history.now - 1) : NULL;
    if (before) {
        /* From the present backwards, so that the fields which are not interpolated are the newest. */
        uint8_t earlier[TR_MAX_SENT_VALUE];
        tr_layout_pack(&info->layout, earlier, before, 1);
        tr_layout_pack(&info->layout, packed, tr_arena_value(node.arena, node.row), 1);
        tr_interpolate(info, packed, earlier, TR_FIX_ONE - (tr_fix)(presenter->timing.fraction * (double)TR_FIX_ONE));
    }
    return before != NULL;
}

tr_status tr_read_drawn(tr_world *world, tr_id node, tr_type type, void *value) {
    if (tr_require_idle(world, "tr_read_drawn") || !tr_require_category(world, type, TR_SIMULATED)) {
        return world->run.error.status;
    }
    const tr_node found =
        tr_read(world, node, type)
            ? tr_find_unchecked(world, tr_id_type(node) == type.number ? node : tr_component(world, node, type))
            : (tr_node){0};
    if (!found.arena) {
        return world->run.error.status;
    }
    const tr_layout *layout = &found.arena->info->layout;
    uint8_t packed[TR_MAX_SENT_VALUE];
    if (layout->size <= TR_MAX_SENT_VALUE && pack_drawn(world, found, packed)) {
        tr_layout_unpack(layout, value, packed, 1);
    } else {
        tr_copy(value, tr_arena_value(found.arena, found.row), layout->size);
    }
    return TR_OK;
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
