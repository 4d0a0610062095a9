#include "machine.h"

static void give_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    machine *m = user;
    (void)tick;
    m->player.seat = seat;
    if (m->is_bot) {
        cli_play_bot(&m->player, world, seat, input);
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
        cli_submit(&m->player, BUY, &order);
    }
}

cli_exit machine_start_peer(machine *m, tr_peer_desc desc) {
    desc.input = give_input;
    desc.user = m;
    return cli_start_peer(&m->player, desc);
}

cli_exit machine_start_client(machine *m, tr_client_desc desc) {
    desc.input = give_input;
    desc.user = m;
    return cli_start_client(&m->player, desc);
}

void machine_stop(machine *m) {
    tr_peer_destroy(m->player.peer);
    tr_client_destroy(m->player.client);
    *m = (machine){0};
}

cli_exit machine_update(machine *m, uint64_t now_ns) {
    const tr_error *error = cli_update_player(&m->player, now_ns);
    return error ? cli_complain(CLI_CHECK_FAILED, "%s", error->message) : CLI_OK;
}

bool machine_poll(machine *m, tr_match_event *event) {
    return m->player.peer ? tr_peer_poll(m->player.peer, event) : tr_client_poll(m->player.client, event);
}

tr_world *machine_world(const machine *m) {
    return m->player.peer ? tr_peer_world(m->player.peer) : tr_client_world(m->player.client);
}

bool machine_finished(const machine *m) {
    return m->player.peer ? tr_peer_finished(m->player.peer) : tr_client_finished(m->player.client);
}

tr_match_stats machine_stats(const machine *m) {
    return m->player.peer ? tr_peer_get_stats(m->player.peer) : tr_client_get_stats(m->player.client);
}

tr_link_stats machine_link(const machine *m) {
    if (m->player.client) {
        return tr_client_get_link_stats(m->player.client);
    }
    tr_link_stats furthest = {0};
    for (tr_seat seat = 1; seat <= tr_seat_count(machine_world(m)); seat++) {
        const tr_link_stats link = tr_peer_get_link_stats(m->player.peer, seat);
        furthest = link.connected && link.round_trip_ms >= furthest.round_trip_ms ? link : furthest;
    }
    return furthest;
}
