#include "machine_group.h"

static const char *const addresses[FEATURE_GAME_SEATS + 1] = {"server", "one", "two", "three"};

static void ran_out_of_memory(machine_group *p, const tr_error *error) {
    require(error->status == TR_ERR_NO_MEMORY && p->memory.fail_from, "%s: %s", p->common.name, error->message);
    p->memory.recovers = true;
}

void machine_group_open(machine_group *p) {
    const tr_network_desc desc = {p->seed, p->conditions, .allocator = heap_allocator(&p->memory)};
    for (tr_error error; !(p->network = tr_network_create(&desc, &error));) {
        ran_out_of_memory(p, &error);
    }
    for (tr_seat seat = !p->common.served; seat < (tr_seat)FEATURE_GAME_SEATS; seat++) {
        machine_group_add(p, seat);
    }
}

void machine_group_add(machine_group *p, tr_seat seat) {
    machine_desc desc = p->common;
    desc.seat = seat;
    desc.host = addresses[!desc.served];
    while (tr_network_add(p->network, addresses[seat], &desc.transport)) {
        ran_out_of_memory(p, tr_network_error(p->network));
    }
    desc.below = &p->memory;
    machine_start(&p->machines[seat], &desc);
}

void machine_group_remove(machine_group *p, tr_seat seat, bool killed) {
    if (!killed) {
        machine_stop(&p->machines[seat]);
    }
    require(!tr_network_kill(p->network, addresses[seat]), "%s", tr_network_error(p->network)->message);
    machine_stop(&p->machines[seat]);
}

void machine_group_frame(machine_group *p) {
    tr_network_advance(p->network, 1000000000 / 60);
    for (uint32_t seat = 0; seat <= FEATURE_GAME_SEATS; seat++) {
        machine_frame(&p->machines[seat], tr_network_clock(p->network, NULL));
    }
}

bool machine_group_finished(const machine_group *p) {
    bool finished = true;
    for (uint32_t seat = 0; seat <= FEATURE_GAME_SEATS; seat++) {
        finished = finished && machine_finished(&p->machines[seat]);
    }
    return finished;
}

void machine_group_close(machine_group *p) {
    for (uint32_t seat = 0; seat <= FEATURE_GAME_SEATS; seat++) {
        machine_stop(&p->machines[seat]);
    }
    tr_network_destroy(p->network);
    require(p->memory.bytes == 0, "%s: the network leaked %zu bytes", p->common.name, p->memory.bytes);
}

void require_machines_agree(machine machines[FEATURE_GAME_SEATS + 1]) {
    tr_server *server = machines[0].server;
    const uint64_t straight =
        server ? machine_checksum(&machines[0])
               : machine_straight_checksum(&machines[1].desc, feature_game_ledger(machines[1].world));
    for (tr_seat seat = 1; seat <= (tr_seat)FEATURE_GAME_SEATS; seat++) {
        machine *m = &machines[seat];
        require(!m->peer || machine_checksum(m) == straight, "%s: seat %d differs from the straight run", m->desc.name,
                seat);
        require(!m->client || tr_client_get_view(m->client).checksum == tr_server_get_view(server, seat).checksum,
                "%s: seat %d has not converged", m->desc.name, seat);
    }
}
