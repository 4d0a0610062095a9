/* Forty seconds of bots over a poor connection, as player 1 sees and hears them. */
#include "duel.h"
#include "screen.h"

#include <inttypes.h>
#include <stdio.h>

/* Returns NULL, or the reason for a failure. */
static const tr_error *watch(Duel *duel, Screen *screen) {
    tr_world *world = tr_peer_world(duel->peers[0]);
    if (!screen_open(screen, world)) {
        return tr_world_error(world);
    }
    while (!duel_finished(duel)) {
        if (!duel_advance(duel)) {
            return &duel->error;
        }
        if (!screen_show(screen, world, tr_network_clock(duel->network, NULL))) {
            return tr_world_error(world);
        }
    }
    const tr_match_stats stats = tr_peer_get_stats(duel->peers[0]);
    printf("%" PRIu64 " rollbacks, the deepest of %" PRIu64 " ticks; %" PRIu64 " checksums agreed\n", stats.rollbacks,
           stats.deepest_rollback, stats.checksums_compared);
    return NULL;
}

int main(void) {
    const tr_conditions poor = {.latency_us = 100000, .jitter_us = 20000, .loss_ppm = 100000};
    Duel duel;
    Screen screen;
    const tr_error *error = duel_open(&duel, 1, 2400, poor) ? watch(&duel, &screen) : &duel.error;
    if (error) {
        (void)fprintf(stderr, "fighter: %s\n", error->message);
    }
    duel_close(&duel);
    return error != NULL;
}
