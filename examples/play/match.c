#include "match.h"

/* Machines in memory take turns this often however slow the frames are, so that a frame adds nothing to a round
 * trip. After a longer stall than the second, their time stands still. */
#define TURN_NS (CLI_SECOND_NS / 250)
#define LONGEST_FRAME_NS (CLI_SECOND_NS / 4)

tr_match_desc match_describe(const match *m, uint8_t seed[8]) {
    return (tr_match_desc){.game = &arena_game,
                           .seats = (uint32_t)m->options.seats,
                           .setup = seed,
                           .setup_size = tr_game_make_setup(&arena_game, m->options.seed, seed, 8)};
}

cli_exit match_start_server(match *m, tr_match_desc desc, tr_transport transport) {
    tr_error error;
    m->server = tr_server_create(
        &(tr_server_desc){.match = desc, .transport = transport, .ticks = m->options.ticks, .min_clients = 1}, &error);
    return m->server ? CLI_OK : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
}

/* NULL if there is none that has the whole match. */
static tr_world *whole_world(const match *m) {
    if (m->server) {
        return tr_server_world(m->server);
    }
    return m->machines[0].player.peer ? machine_world(&m->machines[0]) : NULL;
}

cli_exit match_record(match *m) {
    m->recording.path = m->options.record;
    return whole_world(m) ? cli_start_recording(&m->recording, whole_world(m)) : CLI_OK;
}

cli_exit match_close(match *m) {
    cli_stop_recording(&m->recording);
    for (size_t i = 0; i < CLI_COUNT_OF(m->machines); i++) {
        machine_stop(&m->machines[i]);
    }
    tr_server_destroy(m->server);
    tr_network_destroy(m->network);
    enquirer_release(&m->asking);
    endpoint_close(&m->end);
    endpoint_close(&m->server_end);
    return cli_recording_status(&m->recording, CLI_OK);
}

static cli_exit take_turns(match *m, uint64_t now_ns) {
    cli_exit code = CLI_OK;
    for (uint32_t i = 0; i < m->machine_count && !code; i++) {
        code = machine_update(&m->machines[i], now_ns);
    }
    if (!code && m->server && tr_server_update(m->server, now_ns)) {
        code = cli_complain(CLI_CHECK_FAILED, "the server: %s", tr_server_error(m->server)->message);
    }
    cli_watch_recording(&m->recording);
    return code;
}

cli_exit match_update(match *m, uint64_t now_ns) {
    if (!m->network) {
        return take_turns(m, now_ns);
    }
    uint64_t left = m->updated_ns ? SDL_min(now_ns - m->updated_ns, LONGEST_FRAME_NS) : 0;
    cli_exit code = CLI_OK;
    m->updated_ns = now_ns;
    while (left && !code) {
        const uint64_t turn = SDL_min(left, TURN_NS);
        left -= turn;
        tr_network_advance(m->network, turn);
        code = take_turns(m, tr_network_clock(m->network, NULL));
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
