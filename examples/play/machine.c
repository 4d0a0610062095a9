#include "machine.h"

static void submit(machine *m, tr_type type, const void *payload) {
    const tr_command command = {.type = type, .payload = payload};
    if (type.number && !m->submitted) {
        m->submitted = m->peer ? tr_peer_submit(m->peer, &command) : tr_client_submit(m->client, &command);
    }
}

static void give_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    machine *m = user;
    (void)tick;
    m->seat = seat;
    if (m->is_bot) {
        const cli_bot_command sent = cli_ask_bot(&arena_game, world, seat, m->seed, input);
        submit(m, sent.type, sent.payload);
        /* Otherwise a newcomer is shot before having found the keys. */
        if (!m->controls->used) {
            ((ArenaInput *)input)->buttons &= (uint8_t) ~(ARENA_FIRE | ARENA_ZAP);
        }
        return;
    }
    const Position *position = tr_read(world, tr_find_child(world, tr_scene(world), PLAYER, seat), POSITION);
    *(ArenaInput *)input = controls_take_input(m->controls, to_window(position ? position->at : (tr_vec2){0}));
    Buy order;
    if (controls_take_order(m->controls, &order)) {
        submit(m, BUY, &order);
    }
}

cli_exit machine_start_peer(machine *m, tr_peer_desc desc) {
    tr_error error;
    desc.input = give_input;
    desc.user = m;
    m->peer = tr_peer_create(&desc, &error);
    return m->peer ? CLI_OK : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
}

cli_exit machine_start_client(machine *m, tr_client_desc desc) {
    tr_error error;
    desc.input = give_input;
    desc.user = m;
    m->client = tr_client_create(&desc, &error);
    return m->client ? CLI_OK : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
}

void machine_stop(machine *m) {
    tr_peer_destroy(m->peer);
    tr_client_destroy(m->client);
    *m = (machine){0};
}

cli_exit machine_update(machine *m, uint64_t now_ns) {
    if ((m->peer ? tr_peer_update(m->peer, now_ns) : tr_client_update(m->client, now_ns)) || m->submitted) {
        return cli_complain(CLI_CHECK_FAILED, "%s",
                            (m->peer ? tr_peer_error(m->peer) : tr_client_error(m->client))->message);
    }
    return CLI_OK;
}

bool machine_poll(machine *m, tr_match_event *event) {
    return m->peer ? tr_peer_poll(m->peer, event) : tr_client_poll(m->client, event);
}

tr_world *machine_world(const machine *m) {
    return m->peer ? tr_peer_world(m->peer) : tr_client_world(m->client);
}

bool machine_finished(const machine *m) {
    return m->peer ? tr_peer_finished(m->peer) : tr_client_finished(m->client);
}

tr_match_stats machine_stats(const machine *m) {
    return m->peer ? tr_peer_get_stats(m->peer) : tr_client_get_stats(m->client);
}

tr_link_stats machine_link(const machine *m) {
    if (m->client) {
        return tr_client_get_link_stats(m->client);
    }
    tr_link_stats furthest = {0};
    for (tr_seat seat = 1; seat <= tr_seat_count(machine_world(m)); seat++) {
        const tr_link_stats link = tr_peer_get_link_stats(m->peer, seat);
        furthest = link.connected && link.round_trip_ms >= furthest.round_trip_ms ? link : furthest;
    }
    return furthest;
}
