/* Whether a snapshot and a world, or two snapshots, describe the same game. */
#include "state.h"

/* A name of NULL stands for a type that is not there. */
static tr_table_shape shape_in(const tr_snapshot *snapshot, uint32_t type) {
    return snapshot->tables[type] ? tr_shape_of_table(snapshot->tables[type]) : (tr_table_shape){0};
}

static tr_status require_same_type(tr_table_shape a, tr_table_shape b, tr_error *error) {
    if (!a.name || !b.name) {
        return tr_error_set(error, TR_ERR_MISMATCH, "only one side has the type %s", a.name ? a.name : b.name);
    }
    if (strcmp(a.name, b.name) != 0) {
        return tr_error_set(error, TR_ERR_MISMATCH, "the type that is %s on one side is %s on the other", a.name,
                            b.name);
    }
    if (a.category != b.category) {
        return tr_error_set(error, TR_ERR_MISMATCH, "%s is %s on one side and %s on the other", a.name,
                            tr_category_phrase(a.category), tr_category_phrase(b.category));
    }
    if (a.past.ticks != b.past.ticks) {
        return tr_error_set(error, TR_ERR_MISMATCH,
                            "%s keeps %" PRIu32 " ticks on one side, and %" PRIu32 " on the other", a.name,
                            a.past.ticks, b.past.ticks);
    }
    if (a.past.of.number != b.past.of.number || a.past.on.number != b.past.on.number) {
        return tr_error_set(error, TR_ERR_MISMATCH, "%s is the past of other nodes on each side", a.name);
    }
    const char *field = tr_layout_mismatch(a.layout, b.layout);
    return field ? tr_error_set(error, TR_ERR_MISMATCH, "the field tables of %s differ at %.100s", a.name, field)
                 : TR_OK;
}

static tr_status require_same_scene(const tr_snapshot *a, const tr_origin *origin, uint32_t location, tr_error *error) {
    if (a->origin.game[0] && origin->game[0] && strcmp(a->origin.game, origin->game) != 0) {
        return tr_error_set(error, TR_ERR_MISMATCH, "one side is of the game '%s', and the other of '%s'",
                            a->origin.game, origin->game);
    }
    if (a->location != location) {
        return tr_error_set(error, TR_ERR_MISMATCH, "one side is of location %" PRIu32 ", and the other of %" PRIu32,
                            a->location, location);
    }
    return TR_OK;
}

tr_status tr_require_seats(const tr_snapshot *snapshot, const tr_world *world, tr_error *error) {
    if (snapshot->seats != world->registry.seats) {
        return tr_error_set(error, TR_ERR_MISMATCH, "the snapshot has %" PRIu32 " seats, but the world %" PRIu32,
                            snapshot->seats, world->registry.seats);
    }
    return TR_OK;
}

tr_status tr_inputs_require_fit(const tr_snapshot *a, const tr_layout *input, uint32_t seats, tr_error *error) {
    const char *field = tr_layout_mismatch(&a->input, input);
    if (field) {
        return tr_error_set(error, TR_ERR_MISMATCH, "the field tables of the input differ at %.100s", field);
    }
    if (a->seats != seats) {
        return tr_error_set(error, TR_ERR_MISMATCH, "one side has %" PRIu32 " seats, and the other %" PRIu32, a->seats,
                            seats);
    }
    return TR_OK;
}

tr_status tr_snapshot_require_fit(const tr_snapshot *snapshot, const tr_world *world, const tr_typeset *types,
                                  tr_error *error) {
    tr_status status = require_same_scene(snapshot, &world->registry.origin, world->store.location, error);
    TR_EACH_TYPE(type, types) {
        const tr_table_shape registered =
            world->registry.types[type] ? tr_shape_of_type(world->registry.types[type]) : (tr_table_shape){0};
        status = status ? status : require_same_type(shape_in(snapshot, type), registered, error);
    }
    return status;
}

tr_status tr_snapshots_require_fit(const tr_snapshot *a, const tr_snapshot *b, const tr_typeset *types,
                                   tr_error *error) {
    tr_status status = require_same_scene(a, &b->origin, b->location, error);
    TR_EACH_TYPE(type, types) {
        status = status ? status : require_same_type(shape_in(a, type), shape_in(b, type), error);
    }
    return status;
}
