#include "peer_state.h"

#include <treering/checksum.h>

static void compare(tr_peer *peer, const tr_check_slot *slot, tr_seat seat) {
    const uint32_t both = 1U << (peer->seat - 1) | 1U << (seat - 1);
    tr_remote *remote = &peer->remotes[seat - 1];
    if (seat == peer->seat || (slot->known & both) != both) {
        return;
    }
    peer->stats.checksums_compared++;
    if (slot->checksums[seat - 1] != slot->checksums[peer->seat - 1] && !remote->desynced) {
        remote->desynced = true;
        tr_peer_report(peer, TR_PEER_DESYNC, seat, slot->tick,
                       "seat %d has checksum %016" PRIx64 " at tick %" PRIu64 ", and we have %016" PRIx64, seat,
                       slot->checksums[seat - 1], peer->first_tick + slot->tick, slot->checksums[peer->seat - 1]);
    }
}

void tr_agreement_note(tr_peer *peer, tr_seat seat, tr_tick_sum check) {
    const bool expected = check.tick % TR_CHECK_INTERVAL == 0 || check.tick == peer->last_tick;
    /* No tick can be final before our own input for it exists. */
    if (!expected || check.tick > peer->log.known[peer->seat - 1]) {
        return;
    }
    tr_remote *remote = &peer->remotes[seat - 1];
    tr_check_slot *slot = &peer->checks[(check.tick - 1) / TR_CHECK_INTERVAL % peer->check_count];
    remote->check_received = TR_MAX(remote->check_received, check.tick);
    if (slot->tick < check.tick) {
        *slot = (tr_check_slot){.tick = check.tick};
    }
    if (slot->tick != check.tick || slot->known & 1U << (seat - 1)) {
        return;
    }
    slot->known |= 1U << (seat - 1);
    slot->checksums[seat - 1] = check.checksum;
    for (tr_seat other = 1; other <= peer->seats; other++) {
        if (seat == peer->seat || other == seat) {
            compare(peer, slot, other);
        }
    }
}

tr_status tr_agreement_advance(tr_peer *peer) {
    for (;;) {
        tr_tick_sum check = {TR_MIN(peer->latest_check.tick + TR_CHECK_INTERVAL, peer->last_tick), 0};
        if (check.tick > tr_peer_final(peer) || check.tick == peer->latest_check.tick) {
            return TR_OK;
        }
        const tr_status status = tr_checksum(peer->world, peer->first_tick + check.tick, &check.checksum);
        if (status) {
            return status;
        }
        peer->latest_check = check;
        tr_agreement_note(peer, peer->seat, check);
    }
}
