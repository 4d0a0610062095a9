#include "demo.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct table {
    const demo_options *options;
    demo_result *result;
    tr_match_desc match;

    tr_network *network;
    cli_player players[TR_MAX_PEERS];
    uint8_t *inputs;            /* the true ones, by tick and seat */
    cli_bot_command **commands; /* the same, or NULL */
    bool desynced, out_of_memory;
} table;

static uint8_t *inputs_of(const table *t, tr_tick tick) {
    return t->inputs + (tick - 1) * t->match.seats * t->match.game->input.size;
}

static cli_bot_command **command_of(const table *t, tr_tick tick, tr_seat seat) {
    return &t->commands[(tick - 1) * t->match.seats + seat - 1];
}

static void ask_bot(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    table *t = user;
    const tr_game *game = t->match.game;
    const cli_bot_command sent = cli_play_bot(&t->players[seat - 1], world, seat, input);
    memcpy(inputs_of(t, tick) + (size_t)(seat - 1) * game->input.size, input, game->input.size);
    if (sent.type.number) {
        cli_bot_command *kept = *command_of(t, tick, seat) = malloc(sizeof sent);
        t->out_of_memory |= !kept;
        if (kept) {
            *kept = sent;
        }
    }
}

static cli_exit seat_peers(table *t) {
    const demo_options *options = t->options;
    char addresses[TR_MAX_PEERS][16];
    tr_peer_desc desc = {.match = t->match,
                         .input = ask_bot,
                         .user = t,
                         .ticks = options->ticks,
                         .interruption_ms = UINT32_MAX,
                         .timeout_ms = UINT32_MAX};
    cli_exit code = CLI_OK;
    for (uint32_t i = 0; i < t->match.seats && !code; i++) {
        desc.seat = (tr_seat)(i + 1);
        desc.addresses[i] = addresses[i];
        (void)snprintf(addresses[i], sizeof addresses[i], "seat %d", desc.seat);
        t->players[i].seed = options->seed;
        code = cli_add_endpoint(t->network, addresses[i], &desc.transport);
        code = code ? code : cli_start_peer(&t->players[i], desc);
    }
    return code;
}

static cli_exit update(table *t, uint32_t index) {
    tr_peer *peer = t->players[index].peer;
    const uint64_t rollbacks = tr_peer_get_stats(peer).rollbacks;
    const tr_error *error = cli_update_player(&t->players[index], tr_network_clock(t->network, NULL));
    if (error || t->out_of_memory) {
        return cli_complain(CLI_CHECK_FAILED, "seat %" PRIu32 ": %s", index + 1,
                            error ? error->message : "out of memory");
    }
    if (tr_peer_get_stats(peer).rollbacks != rollbacks) {
        demo_note_plan(t->result, tr_peer_world(peer));
    }
    for (tr_match_event event; tr_peer_poll(peer, &event);) {
        if (event.kind != TR_MATCH_STARTED) {
            t->desynced = true;
            cli_complain(CLI_CHECK_FAILED, "seat %" PRIu32 ": %s", index + 1, event.message);
        }
    }
    return CLI_OK;
}

static cli_exit play(table *t) {

    uint64_t progress = 0;
    uint64_t progress_ns = 0;
    for (uint64_t turn = 0, finished = 0; finished < t->match.seats; turn++) {
        const uint32_t index = (uint32_t)(turn % t->match.seats);
        demo_take_turn(t->network, turn, t->match.seats);
        const cli_exit code = update(t, index);
        cli_watch_recording(t->options->recording);
        if (code != CLI_OK) {
            return code;
        }
        finished = tr_peer_finished(t->players[index].peer) ? finished + 1 : 0;
        if (tr_final_tick(tr_peer_world(t->players[index].peer)) > progress) {
            progress = tr_final_tick(tr_peer_world(t->players[index].peer));
            progress_ns = tr_network_clock(t->network, NULL);
            cli_progress("playing", progress, t->options->ticks);
        } else if (tr_network_clock(t->network, NULL) - progress_ns > DEMO_PATIENCE_SECONDS * CLI_SECOND_NS) {
            return cli_complain(CLI_CHECK_FAILED,
                                "the match is stuck after tick %" PRIu64 ": too few packets get through", progress);
        }
    }

    return CLI_OK;
}

static cli_exit run_straight(const table *t) {
    tr_error error;
    tr_world *world = tr_game_start(&t->match, 0, NULL, &error);
    if (!world) {
        return cli_complain(CLI_CHECK_FAILED, "%s", error.message);
    }
    tr_status status = TR_OK;
    while (!status && tr_now(world) < t->options->ticks) {
        const tr_tick tick = tr_now(world) + 1;
        for (tr_seat seat = 1; seat <= tr_seat_count(world) && !status; seat++) {
            const cli_bot_command *sent = *command_of(t, tick, seat);
            status = sent ? tr_submit(world, &(tr_command){.type = sent->type, .seat = seat, .payload = sent->payload})
                          : TR_OK;
        }
        status = status ? status : tr_step(world, inputs_of(t, tick));
    }
    status = status ? status : tr_checksum(world, tr_now(world), &t->result->reference);
    const cli_exit code =
        status ? cli_complain(CLI_CHECK_FAILED, "the straight run: %s", tr_world_error(world)->message) : CLI_OK;
    tr_world_destroy(world);
    return code;
}

static cli_exit judge(const table *t) {
    demo_result *result = t->result;
    result->agreed = !t->desynced;
    for (uint32_t i = 0; i < t->match.seats; i++) {
        tr_world *world = tr_peer_world(t->players[i].peer);
        if (tr_checksum(world, t->options->ticks, &result->peers[i].checksum)) {
            return cli_complain(CLI_CHECK_FAILED, "seat %" PRIu32 ": %s", i + 1, tr_world_error(world)->message);
        }
        result->peers[i].stats = tr_peer_get_stats(t->players[i].peer);
        result->agreed = result->agreed && result->peers[i].checksum == result->reference;
        demo_add_rewinds(result, world);
    }
    demo_count_nodes(result, tr_peer_world(t->players[0].peer));
    return CLI_OK;
}

cli_exit demo_play_peers(const demo_options *options, const tr_match_desc *match, tr_network *network,
                         demo_result *result) {
    table t = {.options = options, .result = result, .match = *match, .network = network};
    t.inputs = calloc(options->ticks * options->peers, options->game->input.size + 1);
    t.commands = calloc(options->ticks * options->peers, sizeof(cli_bot_command *));
    cli_exit code =
        t.inputs && t.commands ? seat_peers(&t) : cli_complain(CLI_CHECK_FAILED, "out of memory for the inputs");
    code = code ? code : cli_start_recording(options->recording, tr_peer_world(t.players[0].peer));
    code = code ? code : play(&t);
    cli_stop_recording(options->recording);
    code = code ? code : run_straight(&t);
    code = code ? code : judge(&t);
    for (size_t i = 0; i < TR_MAX_PEERS; i++) {
        tr_peer_destroy(t.players[i].peer);
    }

    for (size_t i = 0; t.commands && i < options->ticks * options->peers; i++) {
        free(t.commands[i]);
    }
    free(t.commands);
    free(t.inputs);

    return code;
}
