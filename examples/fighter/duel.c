#include "duel.h"

#include <stdio.h>

static void ask_bot(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)tick;
    const Duel *duel = user;
    fighter_game.bot(world, seat, duel->seed, &(tr_bot_turn){.input = input}, fighter_game.context);
}

bool duel_open(Duel *duel, uint64_t seed, uint64_t ticks, tr_conditions conditions) {
    *duel = (Duel){.seed = seed};
    duel->network = tr_network_create(&(tr_network_desc){.seed = seed, .conditions = conditions}, &duel->error);
    if (!duel->network) {
        return false;
    }
    tr_peer_desc desc = {.match = {.game = &fighter_game, .seats = SEATS},
                         .addresses = {"left", "right"},
                         .input = ask_bot,
                         .user = duel,
                         .input_delay = 2,
                         .ticks = ticks};
    for (int i = 0; i < SEATS; i++) {
        desc.seat = (tr_seat)(i + 1);
        if (tr_network_add(duel->network, desc.addresses[i], &desc.transport)) {
            duel->error = *tr_network_error(duel->network);
            return false;
        }
        duel->peers[i] = tr_peer_create(&desc, &duel->error);
        if (!duel->peers[i]) {
            return false;
        }
    }
    return true;
}

bool duel_advance(Duel *duel) {
    tr_network_advance(duel->network, FRAME_NS);
    for (int i = 0; i < SEATS; i++) {
        if (tr_peer_update(duel->peers[i], tr_network_clock(duel->network, NULL))) {
            duel->error = *tr_peer_error(duel->peers[i]);
            return false;
        }
        for (tr_match_event event; tr_peer_poll(duel->peers[i], &event);) {
            if (event.kind == TR_MATCH_DESYNC || event.kind == TR_MATCH_DISCONNECTED) {
                duel->error.status = event.kind == TR_MATCH_DESYNC ? TR_ERR_DIVERGED : TR_ERR_TRANSPORT;
                (void)snprintf(duel->error.message, sizeof duel->error.message, "%.251s", event.message);
                return false;
            }
        }
    }
    return true;
}

bool duel_finished(const Duel *duel) {
    return tr_peer_finished(duel->peers[0]) && tr_peer_finished(duel->peers[1]);
}

void duel_close(Duel *duel) {
    for (int i = 0; i < SEATS; i++) {
        tr_peer_destroy(duel->peers[i]);
    }
    tr_network_destroy(duel->network);
}
