/* Reading a snapshot by table, and a replay's ticks by entry. */
#include "support/feature_game.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"

#include <stdio.h>
#include <string.h>

typedef struct transcript {
    char text[4096];
} transcript;

#define note(t, ...) (void)snprintf((t)->text + strlen((t)->text), sizeof(t)->text - strlen((t)->text), __VA_ARGS__)

static bool note_value(const tr_walk_value *value, void *user) {
    note((transcript *)user, " %s=%s", value->field, value->text);
    return true;
}

typedef struct comparison {
    transcript walked, by_row; /* first, for note_value */
    const tr_snapshot *snapshot;
    uint32_t nodes;
} comparison;

static bool compare_node(const tr_walk_node *node, void *user) {
    comparison *c = user;
    require(strcmp(c->walked.text, c->by_row.text) == 0, "'%s' is not '%s'", c->by_row.text, c->walked.text);
    c->walked.text[0] = c->by_row.text[0] = '\0';
    const tr_walk_table table = tr_snapshot_table(c->snapshot, node->type);
    uint32_t row = 0;
    while (!tr_same(tr_snapshot_node(c->snapshot, node->type, row).id, node->id)) {
        require(++row < table.count, "no row has a node of the walk");
    }
    const tr_walk_node found = tr_snapshot_node(c->snapshot, node->type, row);
    require(tr_same(found.parent, node->parent) && found.key == node->key && found.owner == node->owner &&
                found.role == node->role && strcmp(table.name, node->type_name) == 0,
            "a row differs from its node");
    const uint8_t *packed = (const uint8_t *)table.packed + (size_t)row * table.size;
    require_equal(tr_snapshot_walk_value(c->snapshot, node->type, packed, note_value, &c->by_row, NULL), TR_OK);
    c->nodes++;
    return true;
}

Test(walk, tables_hold_the_nodes_and_values_of_the_walk) {
    tr_world *world = must_start(&feature_game, 0, NULL);
    while (tr_now(world) < 90) {
        FeatureGameInput inputs[FEATURE_GAME_SEATS] = {0};
        feature_game_turn(1, tr_now(world) + 1, inputs);
        require_equal(tr_step(world, inputs), TR_OK);
    }
    tr_snapshot *snapshot = must_snapshot(world);
    comparison c = {.snapshot = snapshot};
    require_equal(tr_snapshot_walk(snapshot, compare_node, note_value, &c, NULL), TR_OK);
    uint32_t rows = 0;
    for (uint32_t type = 0; type <= TR_MAX_TYPES + 1; type++) {
        const tr_walk_table table = tr_snapshot_table(snapshot, (tr_type){(uint16_t)type});
        rows += table.count;
        require_equal(tr_snapshot_node(snapshot, (tr_type){(uint16_t)type}, table.count).id.bits, 0);
    }
    cr_assert(rows > 5 && rows == c.nodes);
    tr_error error;
    require_equal(tr_snapshot_walk_value(snapshot, BET, "", note_value, &c, &error), TR_ERR_ABSENT);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(world);
}

Test(walk, a_row_says_when_its_child_was_attached) {
    tr_world *world = sandbox_create(NULL);
    const tr_id moved = must_add_unit(world, 1);
    require_equal(tr_step(world, NULL), TR_OK);
    const tr_id parent = must_add_unit(world, 2);
    must_add_unit(world, 3);
    require_equal(tr_step(world, NULL), TR_OK);
    require_equal(tr_move(world, moved, parent), TR_OK);
    tr_snapshot *snapshot = must_snapshot(world);
    const tr_walk_node rows[] = {tr_snapshot_node(snapshot, UNIT, 0), tr_snapshot_node(snapshot, UNIT, 1),
                                 tr_snapshot_node(snapshot, UNIT, 2)};
    cr_assert(rows[0].attached == 2 && !rows[0].created);
    cr_assert(rows[1].attached == 1 && rows[1].created);
    cr_assert(rows[2].attached == 1 && rows[2].attach_order > rows[1].attach_order);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(world);
}

static bool note_entry(const tr_walk_entry *entry, void *user) {
    static const char *const kinds[] = {"deliver", "join", "leave", "lag"};
    note((transcript *)user, "; %s %d %s %d", entry->is_input ? "input" : kinds[entry->kind], entry->seat,
         entry->type_name ? entry->type_name : "-", (int)(entry->lag / TR_FIX_ONE));
    return true;
}

static bool stop_at_once(const tr_walk_entry *entry, void *count) {
    (void)entry;
    return ++*(int *)count == 0;
}

/* Plays one random tick, and writes down what went into it. */
static void play_tick(tr_world *world, tr_rng *rng, transcript *t) {
    FeatureGameInput inputs[2];
    for (int i = 0; i < 2; i++) {
        inputs[i] = (FeatureGameInput){(int8_t)((int)tr_rng_below(rng, 3) - 1), tr_rng_below(rng, 2)};
        note(t, "; input %d - 0 move=%d fire=%s", i + 1, inputs[i].move, inputs[i].fire ? "true" : "false");
    }
    if (tr_now(world) % 7 == 3) {
        const bool leaves = tr_now(world) % 14 == 3;
        require_equal(tr_submit(world, &(tr_command){.kind = leaves ? TR_LEAVE : TR_JOIN, .seat = 2}), TR_OK);
        note(t, "; %s 2 - 0", leaves ? "leave" : "join");
    }
    for (uint32_t n = tr_rng_below(rng, 3); n > 0; n--) {
        const tr_command bet = {.type = BET, .seat = 1};
        const tr_command lag = {.kind = TR_SEAT_LAG, .seat = 1, .lag = 3 * TR_FIX_ONE};
        require_equal(tr_submit(world, n == 1 ? &bet : &lag), TR_OK);
        note(t, n == 1 ? "; deliver 1 %s 0" : "; lag 1 %s 3", n == 1 ? tr_type_name(world, BET) : "-");
    }
    require_equal(tr_step(world, inputs), TR_OK);
}

Test(walk, a_tick_lists_what_went_into_it_in_any_order_and_without_the_game) {
    enum { FIRST = 5, LAST = 100 };
    static transcript played[LAST + 1];
    memfile file = {0};
    tr_rng rng = tr_rng_seed(1, 0);
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &feature_game, .seats = 2}, 0, NULL, NULL);
    while (tr_now(world) < LAST) {
        if (tr_now(world) == FIRST) {
            const tr_record_desc desc = {.file = memfile_io(&file), .keyframe_interval = 40, .flush_interval = 9};
            require_equal(tr_record_start(world, &desc), TR_OK);
        }
        play_tick(world, &rng, &played[tr_now(world) + 1]);
    }
    require_equal(tr_record_stop(world), TR_OK);
    tr_world_destroy(world);
    char *commands = strchr(strstr(played[FIRST].text, "input 2"), ';');
    if (commands) {
        *commands = '\0';
    }

    tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(&file)});
    for (int i = 0; i < 400; i++) {
        const tr_tick tick = i ? FIRST + tr_rng_below(&rng, LAST - FIRST + 1) : FIRST;
        transcript read = {0};
        require_equal(tr_replay_walk_tick(replay, tick, note_entry, note_value, &read), TR_OK);
        require(strcmp(read.text, played[tick].text) == 0, "'%s' is not '%s'", read.text, played[tick].text);
    }
    int count = 0;
    require_equal(tr_replay_walk_tick(replay, 11, stop_at_once, NULL, &count), TR_OK);
    require_equal(count, 1);
    require_equal(tr_replay_walk_tick(replay, FIRST - 1, note_entry, NULL, NULL), TR_ERR_OUTSIDE_WINDOW);
    require_equal(tr_replay_walk_tick(replay, LAST + 1, note_entry, NULL, NULL), TR_ERR_OUTSIDE_WINDOW);
    tr_replay_close(replay);
    memfile_free(&file);
}
