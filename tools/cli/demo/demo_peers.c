#include "common/memory_network.h"
#include "common/output.h"
#include "common/player.h"
#include "common/recording.h"
#include "demo.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct peer_demo {
    const demo_options *options;
    demo_result *result;
    tr_match_desc match;

    tr_network *network;
    cli_player players[TR_MAX_PEERS];
    uint8_t *inputs;            /* what the bots really gave, by tick and seat */
    cli_bot_command **commands; /* likewise; NULL where a bot sent none */
    bool desynced, out_of_memory;
} peer_demo;

static uint8_t *inputs_of(const peer_demo *d, tr_tick tick) {
    return d->inputs + (tick - 1) * d->match.seats * d->match.game->input.size;
}

static cli_bot_command **command_of(const peer_demo *d, tr_tick tick, tr_seat seat) {
    return &d->commands[(tick - 1) * d->match.seats + seat - 1];
}

static void run_and_log_bot(cli_player *player, tr_world *world, tr_tick tick, void *input) {
    peer_demo *d = player->user;
    const tr_seat seat = player->seat;
    const size_t size = d->match.game->input.size;
    const cli_bot_command sent = player_run_bot(player, world, input);
    memcpy(inputs_of(d, tick) + (seat - 1U) * size, input, size);
    if (sent.type.number) {
        cli_bot_command *kept = *command_of(d, tick, seat) = malloc(sizeof sent);
        d->out_of_memory |= !kept;
        if (kept) {
            *kept = sent;
        }
    }
}

static cli_exit start_peers(peer_demo *d) {
    for (uint32_t i = 0; i < d->match.seats; i++) {
        d->players[i] =
            (cli_player){.seed = d->options->seed, .input = run_and_log_bot, .user = d, .engine = d->options->engine};
    }
    const tr_peer_desc desc = {.match = d->match,
                               .window = (uint32_t)d->options->window,
                               .ticks = d->options->ticks,
                               .interruption_ms = UINT32_MAX,
                               .timeout_ms = UINT32_MAX};
    return memory_network_start_peers(d->network, CLI_PEERS, desc, d->players);
}

static cli_exit update(peer_demo *d, uint32_t index) {
    const cli_exit code = demo_update_player(d->result, d->players, index, d->network);
    if (code || d->out_of_memory) {
        return code ? code : cli_complain(CLI_CHECK_FAILED, "out of memory for the commands");
    }
    for (tr_match_event event; player_poll(&d->players[index], &event);) {
        if (event.kind != TR_MATCH_STARTED) {
            d->desynced = true;
            cli_complain(CLI_CHECK_FAILED, "seat %" PRIu32 ": %s", index + 1, event.message);
        }
    }
    return CLI_OK;
}

static cli_exit play(peer_demo *d) {
    uint64_t progress = 0;
    uint64_t progress_ns = 0;
    for (uint64_t turn = 0, finished = 0; finished < d->match.seats; turn++) {
        const uint32_t index = (uint32_t)(turn % d->match.seats);
        demo_take_turn(d->network, turn, d->match.seats);
        const cli_exit code = update(d, index);
        cli_watch_recording(d->options->recording);
        if (code != CLI_OK) {
            return code;
        }
        finished = tr_peer_finished(d->players[index].peer) ? finished + 1 : 0;
        if (tr_final_tick(tr_peer_world(d->players[index].peer)) > progress) {
            progress = tr_final_tick(tr_peer_world(d->players[index].peer));
            progress_ns = tr_network_clock(d->network, NULL);
            cli_progress("playing", progress, d->options->ticks);
        } else if (tr_network_clock(d->network, NULL) - progress_ns > DEMO_STALL_SECONDS * CLI_SECOND_NS) {
            return cli_complain(CLI_CHECK_FAILED,
                                "the match is stuck after tick %" PRIu64 ": too few packets get through", progress);
        }
    }

    return CLI_OK;
}

static cli_exit run_straight(const peer_demo *d) {
    tr_error error;
    tr_world *world = tr_game_start(&d->match, 0, NULL, &error);
    if (!world) {
        return cli_complain(CLI_CHECK_FAILED, "%s", error.message);
    }
    tr_status status = TR_OK;
    while (!status && tr_now(world) < d->options->ticks) {
        const tr_tick tick = tr_now(world) + 1;
        for (tr_seat seat = 1; seat <= tr_seat_count(world) && !status; seat++) {
            const cli_bot_command *sent = *command_of(d, tick, seat);
            status = sent ? tr_submit(world, &(tr_command){.type = sent->type, .seat = seat, .payload = sent->payload})
                          : TR_OK;
        }
        status = status ? status : tr_step(world, inputs_of(d, tick));
    }
    status = status ? status : tr_checksum(world, tr_now(world), &d->result->reference);
    const cli_exit code =
        status ? cli_complain(CLI_CHECK_FAILED, "the straight run: %s", tr_world_error(world)->message) : CLI_OK;
    tr_world_destroy(world);
    return code;
}

static cli_exit compare_checksums(const peer_demo *d) {
    demo_result *result = d->result;
    result->agreed = !d->desynced;
    for (uint32_t i = 0; i < d->match.seats; i++) {
        tr_world *world = tr_peer_world(d->players[i].peer);
        if (tr_checksum(world, d->options->ticks, &result->peers[i].checksum)) {
            return cli_complain(CLI_CHECK_FAILED, "seat %" PRIu32 ": %s", i + 1, tr_world_error(world)->message);
        }
        result->peers[i].stats = tr_peer_get_stats(d->players[i].peer);
        result->peers[i].confirmed = player_result(&d->players[i]).state == TR_RESULT_CONFIRMED;
        result->agreed = result->agreed && result->peers[i].checksum == result->reference;
        if (demo_add_rollbacks(result, world)) {
            return CLI_CHECK_FAILED;
        }
    }
    demo_count_nodes(result, tr_peer_world(d->players[0].peer));
    return CLI_OK;
}

cli_exit demo_play_peers(const demo_options *options, const tr_match_desc *match, tr_network *network,
                         demo_result *result) {
    peer_demo d = {.options = options, .result = result, .match = *match, .network = network};
    d.inputs = calloc(options->ticks * options->peers, options->game->input.size + 1);
    d.commands = calloc(options->ticks * options->peers, sizeof(cli_bot_command *));
    cli_exit code =
        d.inputs && d.commands ? start_peers(&d) : cli_complain(CLI_CHECK_FAILED, "out of memory for the inputs");
    code = code ? code : cli_start_recording(options->recording, tr_peer_world(d.players[0].peer));
    code = code ? code : play(&d);
    cli_stop_recording(options->recording);
    code = code ? code : run_straight(&d);
    code = code ? code : compare_checksums(&d);
    for (size_t i = 0; i < TR_MAX_PEERS; i++) {
        player_stop(&d.players[i]);
    }

    for (size_t i = 0; d.commands && i < options->ticks * options->peers; i++) {
        free(d.commands[i]);
    }
    free(d.commands);
    free(d.inputs);

    return code;
}
