#include "match.h"
#include "common/output.h"
#include "common/server.h"
#include "common/setup.h"

#include <stdlib.h>

/* Machines in memory are updated this often however slow the frames are, so that a frame adds nothing to a round trip.
 */
#define TURN_NS (CLI_SECOND_NS / 250)
/* A longer frame advances their clock by only this much. */
#define LONGEST_FRAME_NS (CLI_SECOND_NS / 4)

cli_exit match_describe(match *m, tr_match_desc *desc) {
    *desc = (tr_match_desc){.game = m->options.frontend->game, .seats = (uint32_t)m->options.seats};
    desc->setup = m->setup = cli_make_setup(desc->game, m->options.seed, &desc->setup_size);
    return m->setup ? CLI_OK : CLI_CHECK_FAILED;
}

tr_server_desc match_describe_server(const match *m, tr_match_desc desc) {
    return (tr_server_desc){
        .match = desc, .ticks = m->options.ticks, .min_clients = 1, .relay = m->options.mode == CLI_RELAY};
}

static void give_input(cli_player *player, tr_world *world, tr_tick tick, void *input) {
    const match *m = player->user;
    const frontend *f = m->options.frontend;
    (void)tick;
    if (player == &m->players[0]) {
        f->fill_input(f->self, player, world, input);
        return;
    }
    player_run_bot(player, world, input);
    if (f->adjust_bot) {
        f->adjust_bot(f->self, input);
    }
}

cli_player *match_add_player(match *m) {
    cli_player *player = &m->players[m->player_count++];
    *player = (cli_player){.seed = m->options.seed, .input = give_input, .user = m, .engine = m->options.engine};
    player->profiler = player == &m->players[0] ? &m->options.frontend->profiler : NULL;
    return player;
}

/* The world that holds the whole match. NULL on a client of a server in another process. */
static tr_world *whole_world(const match *m) {
    if (m->server) {
        return tr_server_world(m->server);
    }
    return m->players[0].peer ? player_world(&m->players[0]) : NULL;
}

cli_exit match_record(match *m) {
    m->recording.path = m->options.record;
    return whole_world(m) ? cli_start_recording(&m->recording, whole_world(m)) : CLI_OK;
}

cli_exit match_close(match *m) {
    cli_stop_recording(&m->recording);
    for (size_t i = 0; i < CLI_COUNT_OF(m->players); i++) {
        player_stop(&m->players[i]);
    }
    tr_server_destroy(m->server);
    tr_network_destroy(m->network);
    enquirer_release(&m->enquirer);
    endpoint_close(&m->end);
    endpoint_close(&m->server_end);
    free(m->setup);
    return cli_recording_status(&m->recording, CLI_OK);
}

static cli_exit update_machines(match *m, uint64_t now_ns) {
    cli_exit code = CLI_OK;
    for (uint32_t i = 0; i < m->player_count && !code; i++) {
        const tr_error *error = player_update(&m->players[i], now_ns);
        code = error ? cli_complain(CLI_CHECK_FAILED, "%s", error->message) : CLI_OK;
    }
    code = code || !m->server ? code : server_update(m->server, now_ns);
    cli_watch_recording(&m->recording);
    return code;
}

cli_exit match_update(match *m, uint64_t now_ns) {
    if (!m->network) {
        return update_machines(m, now_ns);
    }
    uint64_t left = m->updated_ns ? SDL_min(now_ns - m->updated_ns, LONGEST_FRAME_NS) : 0;
    cli_exit code = CLI_OK;
    m->updated_ns = now_ns;
    while (left && !code) {
        const uint64_t turn = SDL_min(left, TURN_NS);
        left -= turn;
        tr_network_advance(m->network, turn);
        code = update_machines(m, tr_network_clock(m->network, NULL));
    }
    return code;
}

cli_exit match_apply_conditions(match *m) {
    const tr_conditions conditions = conditions_of(&m->options.where.conditions);
    if (m->network ? tr_network_set_conditions(m->network, &conditions)
                   : tr_conditioner_set_conditions(m->end.conditioner, &conditions)) {
        return cli_complain(
            CLI_CHECK_FAILED, "%s",
            (m->network ? tr_network_error(m->network) : tr_conditioner_error(m->end.conditioner))->message);
    }
    return CLI_OK;
}
