#include "switch.h"

#include "sim/src/schema/replicate.h"
#include "sim/src/store/find.h"
#include "snapshot/src/rollback/as_of.h"

/* Packs a node's value at the nearest tick in the window, or else the present one. False if memory runs out. */
static bool pack_at(const tr_world *world, tr_node node, tr_tick tick, uint8_t *packed) {
    const tr_as_of past = tr_arena_as_of(node.arena, TR_MIN(TR_MAX(tick, world->history.oldest), world->history.now));
    if (!tr_as_of_index_records(&past) || !tr_as_of_index_values(&past)) {
        return false;
    }
    const uint32_t row = tr_as_of_row(world, &past, node.arena->ids[node.row]);
    tr_layout_pack(&node.arena->info->layout, packed,
                   row == TR_NONE ? tr_arena_value(node.arena, node.row) : tr_as_of_value(&past, row), 1);
    return true;
}

/* `before` was the value of a state, and what was drawn lay some way on from it. */
static bool pack_predicted(const tr_world *world, const tr_frame *frame, tr_node node, const void *before,
                           uint8_t *packed) {
    const tr_type_info *info = node.arena->info;
    uint8_t from[TR_MAX_SENT_VALUE];
    uint8_t to[TR_MAX_SENT_VALUE];
    if (!pack_at(world, node, frame->shown.tick, packed) ||
        !pack_at(world, node, frame->shown.tick - (frame->shown.tick > 0), to)) {
        return false;
    }
    tr_interpolate(info, packed, to, TR_FIX_ONE - (tr_fix)(frame->shown.fraction * (double)TR_FIX_ONE));
    if (frame->source->sample(frame->source, node.arena->ids[node.row], frame->shown.external, from)) {
        tr_layout_pack(&info->layout, to, before, 1);
        tr_add_difference(info, packed, from, to, TR_FIX_ONE);
    }
    return true;
}

/* `before` was the value of a tick, and what was drawn lay the rest of the tick fraction behind it. */
static void pack_external(const tr_frame *frame, tr_node node, uint8_t *packed) {
    const double ahead = frame->shown.external.fraction + 1 - frame->shown.fraction;
    const tr_instant time = {frame->shown.external.tick + (tr_tick)ahead, ahead - (double)(tr_tick)ahead};
    if (!frame->source->sample(frame->source, node.arena->ids[node.row], time, packed)) {
        tr_layout_pack(&node.arena->info->layout, packed, tr_arena_value(node.arena, node.row), 1);
    }
}

bool tr_correct_switch(const tr_world *world, const tr_frame *frame, const tr_change *change, uint8_t *corrected) {
    tr_arena *arena = world->store.arenas[tr_id_type(change->node)];
    const tr_node node = {arena, tr_row_of(world, arena, change->node)};
    uint8_t packed[TR_MAX_SENT_VALUE];
    if (tr_node_meta(node)->flags & TR_IS_EXTERNAL) {
        pack_external(frame, node, packed);
    } else if (!pack_predicted(world, frame, node, change->before, packed)) {
        return false;
    }
    tr_layout_unpack(&node.arena->info->layout, corrected, packed, 1);
    return true;
}
