/* What both kinds of demo share: updating the machines in turn, and counting by type. */
#include "common/output.h"
#include "common/player.h"
#include "demo.h"

enum { FRAME_RATE = 60 };

void demo_take_turn(tr_network *network, uint64_t turn, uint32_t machines) {
    const uint64_t per_second = (uint64_t)FRAME_RATE * machines;
    const uint64_t time =
        turn / per_second * CLI_SECOND_NS + (turn % per_second * CLI_SECOND_NS + per_second - 1) / per_second;
    tr_network_advance(network, time - tr_network_clock(network, NULL));
}

/* Leaves out the types that have no state to rewind. */
static tr_type next_stateful(const tr_world *world, tr_type type) {
    for (;;) {
        type = tr_next_type(world, type);
        const tr_category category = tr_category_of(world, type);
        if (category != TR_LOCAL && category != TR_EVENT && category != TR_COMMAND && category != TR_EFFECT) {
            return type;
        }
    }
}

static void note_rewind_reasons(demo_result *result, const tr_world *world) {
    type_result *row = result->types;
    for (tr_type type = {0}; (type = next_stateful(world, type)).number; row++) {
        const tr_type_plan plan = tr_plan_of_type(world, type);
        if (plan.reason != TR_KEPT) {
            tr_plan_explain(world, &plan, row->reason, sizeof row->reason);
        }
    }
}

cli_exit demo_update_player(demo_result *result, cli_player *players, uint32_t index, tr_network *network) {
    cli_player *player = &players[index];
    const uint64_t rollbacks = player_stats(player).rollbacks;
    const tr_error *error = player_update(player, tr_network_clock(network, NULL));
    if (error) {
        return cli_complain(CLI_CHECK_FAILED, "seat %" PRIu32 ": %s", index + 1, error->message);
    }
    if (player_stats(player).rollbacks != rollbacks) {
        note_rewind_reasons(result, player_world(player));
    }
    return CLI_OK;
}

cli_exit demo_add_rollbacks(demo_result *result, const tr_world *world) {
    type_result *row = result->types;
    for (tr_type type = {0}; (type = next_stateful(world, type)).number; row++) {
        row->rewinds += tr_plan_of_type(world, type).rewinds;
    }
    return call_report_add(&result->calls, world);
}

void demo_count_nodes(demo_result *result, tr_world *world) {
    for (tr_type type = {0}; (type = next_stateful(world, type)).number;) {
        type_result *row = &result->types[result->type_count++];
        (void)snprintf(row->name, sizeof row->name, "%s", tr_type_name(world, type));
        cli_clean(row->name);
        cli_clean(row->reason);
        row->nodes = tr_count(world, type);
    }
}
