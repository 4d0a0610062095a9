/* tr_replay_compare: finds the first tick at which two replays differ. */
#include "codec.h"
#include "describe.h"
#include "replay_state.h"

#include <treering/diff.h>

typedef struct comparison {
    tr_replay *a, *b; /* every failure is reported through `a` */
    tr_tick first;
    /* The files are of different versions, so their checksums mean different things. They are compared in the form that
     * the game gives them, by playing both. */
    bool migrated;
    bool off_recording; /* a world has diverged, so playing shows nothing until the next keyframe that both have */
    tr_tick agreed;     /* the latest tick at which the states are known to be the same */
} comparison;

static tr_status copy_error(tr_replay *a, const tr_replay *b) {
    a->error = b->error;
    return a->error.status;
}

static bool find_input_difference(const tr_layout *input, uint32_t seats, const tr_tick_entry *x,
                                  const tr_tick_entry *y, tr_parting *parting) {
    for (uint32_t i = 0; i < seats; i++) {
        const uint8_t *a = x->inputs + (size_t)i * input->packed_size;
        const uint8_t *b = y->inputs + (size_t)i * input->packed_size;
        tr_element e;
        if (tr_element_differing(input, a, b, &e)) {
            parting->seat = (tr_seat)(i + 1);
            tr_describe_field(input, &e, parting->field, sizeof parting->field);
            tr_describe_value(e.leaf, a + e.at, parting->a, sizeof parting->a);
            tr_describe_value(e.leaf, b + e.at, parting->b, sizeof parting->b);
            return true;
        }
    }
    return false;
}

static tr_status read_tick(const comparison *c, tr_replay *replay, tr_tick tick, tr_tick_entry *entry) {
    if (c->migrated) {
        return tr_player_read(&replay->player, replay, tick, entry) ? copy_error(c->a, replay) : TR_OK;
    }
    const tr_tick_entry *stored = tr_replay_entry(replay, tick);
    if (!stored) {
        return copy_error(c->a, replay);
    }
    *entry = *stored;
    return TR_OK;
}

static tr_status compare_inputs_and_commands(const comparison *c, tr_parting *parting) {
    tr_tick_entry x = {0};
    tr_tick_entry y = {0};
    if (read_tick(c, c->a, parting->tick, &x) || read_tick(c, c->b, parting->tick, &y)) {
        return c->a->error.status;
    }
    const tr_layout *input = c->migrated ? &c->a->player.world->registry.input : &c->a->schema->input;
    const size_t size = tr_reader_left(&x.commands);
    if (find_input_difference(input, c->a->schema->seats, &x, &y, parting)) {
        parting->kind = TR_PART_IN_INPUT;
    } else if (size != tr_reader_left(&y.commands) || (size > 0 && memcmp(x.commands.at, y.commands.at, size) != 0)) {
        parting->kind = TR_PART_IN_COMMANDS;
    }
    return TR_OK;
}

static bool note_difference(const tr_difference *difference, void *user) {
    (void)difference;
    *(bool *)user = true;
    return false;
}

static bool note_value_difference(const tr_difference *difference, void *user) {
    *(bool *)user = !tr_is_order_difference(difference);
    return false;
}

/* The keyframe of that tick; or, if `simulated`, the present of the replay's world. NULL on failure. */
static tr_snapshot *take_state(const comparison *c, tr_replay *replay, tr_tick tick, bool simulated) {
    tr_world *world = replay->player.world;
    tr_snapshot *state = simulated ? tr_snapshot_take(world, tick, NULL, 0)
                                   : (c->migrated ? tr_replay_keyframe : tr_replay_stored_keyframe)(replay, tick);
    if (!state) {
        c->a->error = simulated ? *tr_world_error(world) : replay->error;
    } else if (c->migrated) {
        tr_keep_recorded_values(&c->a->player.migration, state);
        tr_keep_recorded_values(&c->b->player.migration, state);
    }
    return state;
}

static tr_status compare_states(const comparison *c, tr_tick tick, bool simulated, bool *differ) {
    tr_snapshot *x = take_state(c, c->a, tick, simulated);
    tr_snapshot *y = x ? take_state(c, c->b, tick, simulated) : NULL;
    const tr_status status =
        y ? tr_diff(x, y, c->migrated ? note_value_difference : note_difference, differ, &c->a->error)
          : c->a->error.status;
    tr_snapshot_destroy(x);
    tr_snapshot_destroy(y);
    return status;
}

/* Sets `*same` or `*differ` only if both have recorded a checksum for the tick. */
static tr_status compare_checksums(tr_replay *a, tr_replay *b, tr_tick tick, bool *same, bool *differ) {
    uint64_t x = 0;
    uint64_t y = 0;
    tr_status status = tr_replay_checksum(a, tick, &x);
    if (!status && tr_replay_checksum(b, tick, &y)) {
        status = copy_error(a, b);
    }
    *same = !status && x == y;
    *differ = !status && x != y;
    return status == TR_ERR_ABSENT ? TR_OK : status;
}

/* Brings a replay's world to the tick. A game that goes another way, or fails, is a result and not an error. */
static tr_status play(const comparison *c, tr_replay *replay, tr_tick tick, bool seek, tr_fidelity *fidelity) {
    const tr_status status = (seek ? tr_replay_seek : tr_replay_verify)(replay, tick);
    const bool diverged = status == TR_ERR_DIVERGED || tr_is_step_failure(status);
    *fidelity = diverged ? TR_FIDELITY_DIVERGED : replay->fidelity;
    return status && !diverged ? copy_error(c->a, replay) : TR_OK;
}

/* Both worlds have run the same inputs from states that agree. So if the game reproduces only one of the recordings,
 * they differ. */
static tr_status compare_by_playing(comparison *c, tr_tick tick, bool seek, bool *same, bool *differ) {
    tr_fidelity x;
    tr_fidelity y;
    if (play(c, c->a, tick, seek, &x) || play(c, c->b, tick, seek, &y)) {
        return c->a->error.status;
    }
    *differ = !seek && TR_MAX(x, y) == TR_FIDELITY_DIVERGED && TR_MIN(x, y) <= TR_FIDELITY_KEYFRAMES;
    c->off_recording = TR_MAX(x, y) == TR_FIDELITY_DIVERGED;
    *same = TR_MAX(x, y) <= TR_FIDELITY_KEYFRAMES;
    return *same ? compare_states(c, tick, true, differ) : TR_OK;
}

static tr_status compare_state(comparison *c, tr_tick tick, bool *differ) {
    const bool keyframes = tr_replay_has_keyframe(c->a, tick) && tr_replay_has_keyframe(c->b, tick);
    bool same = false;
    if (!c->migrated) {
        return keyframes ? compare_states(c, tick, false, differ) : compare_checksums(c->a, c->b, tick, &same, differ);
    }
    tr_status status = TR_OK;
    if (keyframes || !c->off_recording) {
        status = compare_by_playing(c, tick, keyframes || tick == c->first, &same, differ);
    }
    if (!status && keyframes) {
        same = true;
        status = compare_states(c, tick, false, differ);
    } else if (!status && !same) {
        /* Across versions, equal checksums still show agreement, but unequal ones show nothing. */
        bool unequal;
        status = compare_checksums(c->a, c->b, tick, &same, &unequal);
        *differ &= !same;
    }
    c->agreed = same ? tick : c->agreed;
    return status;
}

static tr_status require_same_schema(const tr_snapshot *a, const tr_snapshot *b, bool both_replays, tr_error *error) {
    tr_typeset types = a->types;
    tr_typeset_add_all(&types, &b->types);
    /* A snapshot does not describe commands. */
    TR_EACH_TYPE(type, &types) {
        const tr_table *table = a->tables[type] ? a->tables[type] : b->tables[type];
        if (table->category == TR_COMMAND && !both_replays) {
            tr_typeset_remove(&types, type);
        }
    }
    const tr_status status = tr_snapshots_require_fit(a, b, &types, error);
    return status || !both_replays ? status : tr_inputs_require_fit(a, &b->input, b->seats, error);
}

/* Decides whether the files are compared as they are, or migrated. That takes the same game on both sides. */
static tr_status choose_form(comparison *c) {
    tr_replay *a = c->a;
    const tr_replay *b = c->b;
    const bool both_replays = a->kind == TR_REPLAY_FILE && b->kind == TR_REPLAY_FILE;
    const tr_status as_recorded = require_same_schema(a->schema, b->schema, both_replays, &a->error);
    if (!a->player.world || !b->player.world ||
        (!as_recorded && a->schema->origin.version == b->schema->origin.version)) {
        return as_recorded;
    }
    tr_snapshot *x = tr_recording_schema(a->player.world);
    tr_snapshot *y = x ? tr_recording_schema(b->player.world) : NULL;
    tr_status status = y ? require_same_schema(x, y, true, &a->error) : tr_container_out_of_memory(&a->container);
    c->migrated = y && !status && x->origin.version == y->origin.version;
    if (!c->migrated && y) {
        status = require_same_schema(a->schema, b->schema, both_replays, &a->error);
    }
    tr_snapshot_destroy(x);
    tr_snapshot_destroy(y);
    return status;
}

tr_status tr_replay_compare(tr_replay *a, tr_replay *b, tr_parting *parting) {
    const tr_tick first = TR_MAX(a->ticks.items[0], b->ticks.items[0]);
    const tr_tick last = TR_MIN(a->last_tick, b->last_tick);
    comparison c = {.a = a, .b = b, .first = first, .agreed = first};
    tr_status status = choose_form(&c);
    if (!status && first > last) {
        status = tr_error_set(&a->error, TR_ERR_OUTSIDE_WINDOW, "the two have no tick in common");
    }
    for (*parting = (tr_parting){.tick = first}; !status; parting->tick++) {
        bool differ = false;
        status = parting->tick > first ? compare_inputs_and_commands(&c, parting) : TR_OK;
        if (!status && !parting->kind) {
            status = compare_state(&c, parting->tick, &differ);
            parting->kind = differ ? TR_PART_IN_STATE : TR_NO_PARTING;
        }
        if (parting->kind || parting->tick == last) {
            break;
        }
    }
    if (!status && !parting->kind && c.migrated && c.agreed < last) {
        return tr_error_set(&a->error, TR_ERR_DIVERGED,
                            "the states cannot be compared after tick %" PRIu64
                            ": the game is not known to reproduce them, and they have no later keyframe in common",
                            c.agreed);
    }
    return status;
}
