/* Finding where two recordings part. */
#include "describe.h"
#include "replay_state.h"

#include <treering/diff.h>

static tr_status from_other(tr_replay *a, const tr_replay *b) {
    a->error = b->error;
    return a->error.status;
}

static bool part_in_input(const tr_snapshot *schema, const tr_tick_entry *x, const tr_tick_entry *y,
                          tr_parting *parting) {
    for (uint32_t i = 0; i < schema->seats; i++) {
        const uint8_t *a = x->inputs + (size_t)i * schema->input.packed_size;
        const uint8_t *b = y->inputs + (size_t)i * schema->input.packed_size;
        tr_element e;
        if (tr_element_differing(&schema->input, a, b, &e)) {
            parting->seat = (tr_seat)(i + 1);
            tr_describe_field(&schema->input, &e, parting->field, sizeof parting->field);
            tr_describe_value(e.leaf, a + e.at, parting->a, sizeof parting->a);
            tr_describe_value(e.leaf, b + e.at, parting->b, sizeof parting->b);
            return true;
        }
    }
    return false;
}

static tr_status compare_arrivals(tr_replay *a, tr_replay *b, tr_parting *parting) {
    const tr_tick_entry *x = tr_replay_entry(a, parting->tick);
    const tr_tick_entry *y = x ? tr_replay_entry(b, parting->tick) : NULL;
    if (!y) {
        return x ? from_other(a, b) : a->error.status;
    }
    const size_t size = tr_reader_left(&x->commands);
    if (part_in_input(a->schema, x, y, parting)) {
        parting->kind = TR_PART_IN_INPUT;
    } else if (size != tr_reader_left(&y->commands) ||
               (size > 0 && memcmp(x->commands.at, y->commands.at, size) != 0)) {
        parting->kind = TR_PART_IN_COMMANDS;
    }
    return TR_OK;
}

static bool note_difference(const tr_difference *difference, void *user) {
    (void)difference;
    *(bool *)user = true;
    return false;
}

static tr_status compare_keyframes(tr_replay *a, tr_replay *b, tr_tick tick, bool *differ) {
    tr_snapshot *x = tr_replay_stored_keyframe(a, tick);
    tr_snapshot *y = x ? tr_replay_stored_keyframe(b, tick) : NULL;
    if (x && !y) {
        from_other(a, b);
    }
    const tr_status status = y ? tr_diff(x, y, note_difference, differ, &a->error) : a->error.status;
    tr_snapshot_destroy(x);
    tr_snapshot_destroy(y);
    return status;
}

static tr_status compare_checksums(tr_replay *a, tr_replay *b, tr_tick tick, bool *differ) {
    uint64_t x = 0;
    uint64_t y = 0;
    tr_status status = tr_replay_checksum(a, tick, &x);
    if (!status && tr_replay_checksum(b, tick, &y)) {
        status = from_other(a, b);
    }
    *differ = !status && x != y;
    return status == TR_ERR_ABSENT ? TR_OK : status;
}

static tr_status require_comparable(tr_replay *a, const tr_replay *b) {
    tr_typeset types = a->schema->types;
    tr_typeset_add_all(&types, &b->schema->types);
    const bool both_replays = a->kind == TR_REPLAY_FILE && b->kind == TR_REPLAY_FILE;
    /* A snapshot does not describe commands. */
    TR_EACH_TYPE(type, &types) {
        const tr_table *table = a->schema->tables[type] ? a->schema->tables[type] : b->schema->tables[type];
        if (table->category == TR_COMMAND && !both_replays) {
            tr_typeset_remove(&types, type);
        }
    }
    if (tr_snapshots_require_fit(a->schema, b->schema, &types, &a->error) ||
        (both_replays && tr_inputs_require_fit(a->schema, &b->schema->input, b->schema->seats, &a->error))) {
        return a->error.status;
    }
    if (a->ticks.items[0] > b->last_tick || b->ticks.items[0] > a->last_tick) {
        return tr_error_set(&a->error, TR_ERR_OUTSIDE_WINDOW, "the two have no tick in common");
    }
    return TR_OK;
}

tr_status tr_replay_compare(tr_replay *a, tr_replay *b, tr_parting *parting) {
    const tr_tick first = TR_MAX(a->ticks.items[0], b->ticks.items[0]);
    tr_status status = require_comparable(a, b);
    for (*parting = (tr_parting){.tick = first}; !status; parting->tick++) {
        const tr_tick tick = parting->tick;
        bool differ = false;
        status = tick > first ? compare_arrivals(a, b, parting) : TR_OK;
        if (!status && !parting->kind) {
            status = (tr_replay_has_keyframe(a, tick) && tr_replay_has_keyframe(b, tick)
                          ? compare_keyframes
                          : compare_checksums)(a, b, tick, &differ);
            parting->kind = differ ? TR_PART_IN_STATE : TR_NO_PARTING;
        }
        if (parting->kind || tick == TR_MIN(a->last_tick, b->last_tick)) {
            break;
        }
    }
    return status;
}
