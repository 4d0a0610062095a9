#include "drawing.h"

#include "effects.h"
#include "sim/src/store/hook.h"

static const tr_replica *replica_of(const tr_external_source *source) {
    return &((const tr_drawing *)source)->placement->receiver->replica;
}

static bool sample(const tr_external_source *source, tr_id node, tr_instant time, uint8_t *packed) {
    const tr_world *world = ((const tr_drawing *)source)->placement->world;
    return tr_slot_sample(tr_replica_find(replica_of(source), node), tr_type_info_at(world, tr_id_type(node)),
                          time.tick, time.fraction, packed);
}

static bool is_known_in(const tr_slot *slot, const tr_heard_state *state) {
    const tr_version *version = state->number ? tr_slot_version(slot, state->number) : NULL;
    return version && (state->whole || version->number == state->number || version->still >= state->tick);
}

static bool is_stale(const tr_external_source *source, tr_id node) {
    const tr_drawing *drawing = (const tr_drawing *)source;
    if (!node.bits) {
        return !drawing->from.whole || !drawing->to.whole;
    }
    const tr_slot *slot = tr_replica_find(replica_of(source), node);
    return !is_known_in(slot, &drawing->from) || !is_known_in(slot, &drawing->to) ||
           !tr_version_exists(tr_slot_version(slot, drawing->from.number));
}

/* A predicted node goes when the news arrives, and a mirrored one when that is drawn. */
static const tr_version *version_shown(const tr_external_source *source, tr_id node) {
    const tr_slot *slot = tr_replica_find(replica_of(source), node);
    const tr_version *drawn = tr_slot_version_at(slot, source->time.tick);
    return drawn && !tr_version_exists(drawn) ? drawn : tr_slot_newest(slot);
}

/* A node goes with an ancestor, whose news may come first. Versions of different ages can form a loop. */
static bool has_left_view(const tr_external_source *source, tr_id node) {
    const tr_version *version = version_shown(source, node);
    for (uint32_t depth = 0; depth < replica_of(source)->slots.count && tr_version_exists(version); depth++) {
        version = version_shown(source, version->record.parent);
    }
    return version && version->kind == TR_UPDATE_UNSEEN;
}

void tr_drawing_init(tr_drawing *drawing, tr_placement *placement) {
    *drawing = (tr_drawing){.source = {.sample = sample, .is_stale = is_stale, .has_left_view = has_left_view},
                            .placement = placement};
}

/* If the state after `from` was lost, `to` stays unknown, so the frame is stale. */
static void find_states(tr_drawing *drawing) {
    const tr_receiver *receiver = drawing->placement->receiver;
    const tr_instant time = drawing->source.time;
    const uint64_t kept = TR_COUNT_OF(receiver->heard);
    drawing->from = drawing->to = (tr_heard_state){0};
    for (uint64_t age = 0; age < TR_MIN(receiver->arriving.number, kept) && !drawing->from.number; age++) {
        const uint64_t number = receiver->arriving.number - age;
        const tr_heard_state *state = &receiver->heard[number % kept];
        if (state->number == number && state->tick <= time.tick) {
            drawing->from = *state;
        } else {
            drawing->to = state->number == number ? *state : (tr_heard_state){0};
        }
    }
    if (drawing->from.tick == time.tick && time.fraction == 0) {
        drawing->to = drawing->from;
    }
}

tr_status tr_drawing_update(tr_drawing *drawing) {
    tr_placement *placement = drawing->placement;
    tr_receiver *receiver = placement->receiver;
    const double drawn = tr_client_clock_drawn(receiver->clock);
    const tr_tick tick = receiver->driver->first_tick + (uint64_t)drawn;
    /* The report of a node that switches between mirrored and predicted looks back at the frame before. */
    receiver->replica.needed_tick = TR_MIN(drawing->source.time.tick, tick);
    drawing->source.time = (tr_instant){tick, drawn - (double)(uint64_t)drawn};
    find_states(drawing);
    const tr_controller controller = tr_set_controller(placement->world, TR_BY_CALLER);
    tr_status status = tr_place_drawn(placement, tick);
    tr_set_controller(placement->world, controller);
    placement->broken |= status != TR_OK;
    /* An effect comes in the same frame as the changes of its tick, which are drawn from the next state on. */
    status = status ? status : tr_release_effects(placement, drawing->from.number ? drawing->from.tick : tick);
    return tr_driver_check(receiver->driver, status);
}
