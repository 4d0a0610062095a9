/* tr_replay_walk_tick: the inputs and commands that a replay has recorded. */
#include "describe.h"
#include "replay_state.h"
#include "stored_command.h"

typedef struct tick_walker {
    const tr_snapshot *schema;
    tr_walk_entry_fn *on_entry;
    tr_value_visitor values;
} tick_walker;

static bool visit(const tick_walker *w, const tr_walk_entry *entry, const tr_layout *layout, uint32_t size,
                  const uint8_t *packed) {
    return w->on_entry(entry, w->values.user) &&
           (!w->values.on_value || !layout || tr_visit_values(&w->values, layout, size, packed));
}

static bool visit_inputs(const tick_walker *w, const uint8_t *inputs) {
    const tr_layout *layout = &w->schema->input;
    bool go_on = true;
    for (uint32_t i = 0; i < w->schema->seats && go_on; i++) {
        go_on = visit(w, &(tr_walk_entry){.is_input = true, .seat = (tr_seat)(i + 1)}, layout, layout->packed_size,
                      inputs + (size_t)i * layout->packed_size);
    }
    return go_on;
}

/* False if the commands make no sense. */
static bool visit_commands(const tick_walker *w, tr_reader commands) {
    tr_command c;
    for (bool go_on = true;
         go_on && tr_reader_has_more(&commands) && tr_stored_command_read(w->schema, &commands, &c);) {
        const tr_table *table = c.type.number ? w->schema->tables[c.type.number] : NULL;
        const tr_walk_entry entry = {
            .kind = c.kind, .seat = c.seat, .type_name = table ? table->name : NULL, .to = c.to, .lag = c.lag};
        go_on = visit(w, &entry, table ? &table->layout : NULL, table ? tr_payload_size(table) : 0, c.payload);
    }
    return !commands.failed;
}

/* The first tick was not run in the recording, but its keyframe holds the inputs that it was produced with. */
static tr_status visit_first_tick(const tick_walker *w, tr_replay *replay) {
    tr_snapshot *keyframe = tr_replay_stored_keyframe(replay, replay->ticks.items[0]);
    if (!keyframe) {
        return replay->error.status;
    }
    visit_inputs(w, keyframe->inputs + (size_t)keyframe->seats * keyframe->input.packed_size);
    tr_snapshot_destroy(keyframe);
    return TR_OK;
}

tr_status tr_replay_walk_tick(tr_replay *replay, tr_tick tick, tr_walk_entry_fn *on_entry, tr_walk_value_fn *on_value,
                              void *user) {
    _Static_assert((int)TR_MAX_INPUT_SIZE <= (int)TR_MAX_PAYLOAD, "the text has room for an input too");
    char text[4 * TR_MAX_PAYLOAD + TR_NUMBER_TEXT_SIZE];
    const tick_walker w = {replay->schema, on_entry, {on_value, user, text, sizeof text}};
    if (tr_replay_require_tick(replay, tick)) {
        return replay->error.status;
    }
    if (tick == replay->ticks.items[0]) {
        return visit_first_tick(&w, replay);
    }
    const tr_tick_entry *entry = tr_replay_entry(replay, tick);
    if (!entry) {
        return replay->error.status;
    }
    return !visit_inputs(&w, entry->inputs) || visit_commands(&w, entry->commands)
               ? TR_OK
               : tr_part_refuse(&replay->container, &replay->block_part, "has a command that makes no sense");
}
