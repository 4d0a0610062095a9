/* When two machines' checksums differ, each sends the other its state of one tick. The later of their two proposals
 * holds. If that tick has left a machine's history, it makes a further attempt, with a tick that is yet to come: any
 * that has passed might leave the other's history too before the proposal arrives. */
#include "state.h"

#include "snapshot/src/files/describe.h"

#include <treering/checksum.h>
#include <treering/diff.h>

#include <stdio.h>

enum { MOST_ATTEMPTS = 4, SMALL_STATE = 1 << 20, RECORD_BYTES = 48 };

static void propose(tr_dispute *dispute, uint32_t attempt, uint64_t tick) {
    tr_snapshot_destroy(dispute->ours);
    tr_snapshot_destroy(dispute->theirs);
    *dispute = (tr_dispute){.reported = dispute->reported,
                            .owes_state = attempt > 0 && attempt <= MOST_ATTEMPTS,
                            .attempt = attempt,
                            .tick = tick,
                            .active_ns = dispute->active_ns};
}

void tr_agreement_reset(tr_peer *peer, tr_seat seat) {
    propose(&peer->disputes[seat - 1], 0, 0);
    peer->disputes[seat - 1].reported = false;
}

void tr_agreement_forget(tr_peer *peer, tr_seat seat) {
    for (uint32_t i = 0; i < peer->check_count; i++) {
        peer->checks[i].known &= ~(1U << seat);
    }
}

static void report(tr_peer *peer, tr_seat seat, uint64_t tick) {
    tr_dispute *dispute = &peer->disputes[seat - 1];
    if (!dispute->reported) {
        dispute->reported = true;
        tr_port_notify(&peer->port, TR_MATCH_DESYNC, seat, peer->first_tick + tick,
                       "seat %d has another checksum at tick %" PRIu64, seat, peer->first_tick + tick);
    }
    if (dispute->attempt == 0) {
        propose(dispute, 1, tick);
    }
}

static void compare(tr_peer *peer, const tr_check_slot *slot, tr_seat seat) {
    if (slot->known & 1 && slot->known & 1U << seat) {
        peer->port.stats.checksums_compared++;
        if (slot->checksums[seat] != slot->checksums[0]) {
            report(peer, seat, slot->tick);
        }
    }
}

void tr_agreement_note(tr_peer *peer, tr_seat seat, tr_tick_sum check) {
    if ((check.tick % TR_CHECK_INTERVAL != 0 && check.tick != peer->last_tick) || check.tick > tr_log_horizon(peer)) {
        return;
    }
    tr_check_slot *slot = &peer->checks[(check.tick - 1) / TR_CHECK_INTERVAL % peer->check_count];
    if (slot->tick < check.tick) {
        *slot = (tr_check_slot){.tick = check.tick};
    }
    if (slot->tick != check.tick || slot->known & 1U << seat) {
        return;
    }
    slot->known |= 1U << seat;
    slot->checksums[seat] = check.checksum;
    TR_EACH_SEAT(other, peer) {
        if (seat == 0 || other == seat) {
            compare(peer, slot, other);
        }
    }
}

tr_status tr_agreement_advance(tr_peer *peer) {
    for (;;) {
        tr_tick_sum check = {
            TR_MIN((peer->latest_check.tick / TR_CHECK_INTERVAL + 1) * TR_CHECK_INTERVAL, peer->last_tick), 0};
        if (check.tick > tr_peer_final(peer) || check.tick == peer->latest_check.tick) {
            return TR_OK;
        }
        const tr_status status = tr_checksum(peer->world, peer->first_tick + check.tick, &check.checksum);
        if (status) {
            return status;
        }
        peer->latest_check = check;
        tr_agreement_note(peer, 0, check);
    }
}

/* The most bytes that another machine's state is allowed. */
static uint32_t state_limit(const tr_peer *peer) {
    uint64_t size = peer->world->registry.origin.setup.count;
    TR_EACH_TYPE(type, &peer->world->registry.stateful) {
        const tr_arena *arena = peer->world->store.arenas[type];
        size += (uint64_t)arena->count * (RECORD_BYTES + arena->size);
    }
    return (uint32_t)TR_MIN(2 * size + SMALL_STATE, TR_MAX_TRANSFER);
}

tr_status tr_agreement_hear_fragment(tr_peer *peer, tr_partner *partner, tr_reader *reader) {
    const tr_status status = tr_transfer_receive(&peer->port, &partner->incoming, reader, state_limit(peer));
    if (!status) {
        peer->disputes[partner->seat - 1].active_ns = peer->port.now_ns;
    }
    return status;
}

bool tr_agreement_is_pending(const tr_peer *peer, const tr_partner *partner) {
    const tr_dispute *dispute = &peer->disputes[partner->seat - 1];
    return partner->outgoing.size > 0 ||
           (dispute->reported && !dispute->closed && peer->port.now_ns - dispute->active_ns < peer->port.timeout_ns);
}

/* Each attempt allows a second more for its proposal to arrive. */
static uint64_t lead_of(const tr_peer *peer, uint32_t attempt) {
    return (uint64_t)(attempt - 1) * peer->world->registry.origin.tick_rate;
}

static tr_status send_state(tr_peer *peer, tr_partner *partner, tr_dispute *dispute) {
    if (!dispute->ours && peer->first_tick + dispute->tick < peer->world->history.oldest) {
        propose(dispute, dispute->attempt + 1,
                TR_MIN(tr_peer_final(peer) + lead_of(peer, dispute->attempt + 1), peer->last_tick));
        dispute->owes_proposal = dispute->owes_state;
        return TR_OK;
    }
    dispute->ours =
        dispute->ours ? dispute->ours : tr_snapshot_take(peer->world, peer->first_tick + dispute->tick, NULL, 0);
    const tr_status status = dispute->ours
                                 ? tr_transfer_begin(&peer->port, &partner->outgoing, dispute->ours, dispute->attempt)
                                 : tr_port_out_of_memory(&peer->port);
    dispute->owes_state = status == TR_ERR_NO_MEMORY;
    return status;
}

typedef struct summary {
    char types[96], first[176];
    tr_typeset seen;
    uint64_t count;
} summary;

static bool summarize(const tr_difference *difference, void *user) {
    summary *s = user;
    const size_t length = strlen(s->types);
    if (s->count++ == 0) {
        const size_t path = strlen(difference->path);
        char here[25];
        char there[25];
        tr_describe_excerpt(difference->a, difference->b, here, sizeof here);
        tr_describe_excerpt(difference->b, difference->a, there, sizeof there);
        (void)snprintf(s->first, sizeof s->first, "%s%.64s %.32s is %s here and %s there", path > 64 ? "..." : "",
                       difference->path + (path > 64 ? path - 61 : 0), difference->field, here, there);
    }
    if (!tr_typeset_has(&s->seen, tr_id_type(difference->node))) {
        tr_typeset_add(&s->seen, tr_id_type(difference->node));
        (void)snprintf(s->types + length, sizeof s->types - length, "%s%s", length ? ", " : "", difference->type);
    }
    return true;
}

static tr_status explain(tr_peer *peer, tr_seat seat, tr_dispute *dispute) {
    summary s = {0};
    tr_error error;
    const tr_status status = tr_diff(dispute->ours, dispute->theirs, summarize, &s, &error);
    if (status == TR_ERR_NO_MEMORY) {
        return tr_port_out_of_memory(&peer->port);
    }
    dispute->explained = !status;
    dispute->closed = true;
    if (dispute->explained) {
        const tr_tick tick = peer->first_tick + dispute->tick;
        tr_port_notify(&peer->port, TR_MATCH_DESYNC_EXPLAINED, seat, tick,
                       "tick %" PRIu64 " of seat %d differs in %s: %s", tick, seat, s.count ? s.types : "nothing",
                       s.count ? s.first : "the difference has passed");
    }
    return TR_OK;
}

static tr_status pursue(tr_peer *peer, tr_partner *partner, tr_dispute *dispute) {
    tr_transfer *incoming = &partner->incoming;
    if (incoming->purpose != TR_WELCOME && incoming->purpose <= MOST_ATTEMPTS &&
        incoming->tick <= TR_MIN(tr_log_horizon(peer) + lead_of(peer, incoming->purpose), peer->last_tick) &&
        (incoming->purpose > dispute->attempt ||
         (incoming->purpose == dispute->attempt && incoming->tick > dispute->tick && !dispute->proposed_later))) {
        report(peer, partner->seat, incoming->tick);
        propose(dispute, incoming->purpose, incoming->tick);
        dispute->proposed_later = true;
    }
    if (dispute->owes_state || partner->outgoing.size > 0) {
        dispute->active_ns = peer->port.now_ns;
    }
    tr_status status =
        dispute->owes_state && dispute->tick <= tr_peer_final(peer) ? send_state(peer, partner, dispute) : TR_OK;
    if (dispute->owes_proposal && dispute->owes_state) {
        dispute->owes_proposal =
            !tr_transfer_announce(&peer->port, &partner->channel, &partner->outgoing, dispute->attempt, dispute->tick);
    }
    if (!status && tr_transfer_is_whole(incoming)) {
        tr_error error = {0};
        if (!dispute->theirs && incoming->purpose == dispute->attempt && incoming->tick == dispute->tick) {
            dispute->theirs = tr_transfer_open(&peer->port, incoming, &error);
        }
        if (!dispute->theirs && error.status == TR_ERR_NO_MEMORY) {
            return tr_port_out_of_memory(&peer->port);
        }
        tr_transfer_release(&peer->port, incoming);
    }
    return status || !dispute->ours || !dispute->theirs || dispute->closed ? status
                                                                           : explain(peer, partner->seat, dispute);
}

tr_status tr_agreement_explain(tr_peer *peer) {
    tr_status status = TR_OK;
    TR_EACH_PARTNER(partner, peer) {
        tr_dispute *dispute = partner->bound ? &peer->disputes[partner->seat - 1] : NULL;
        status = status || !dispute || dispute->closed ? status : pursue(peer, partner, dispute);
    }
    return status;
}

tr_status tr_peer_get_desync(tr_peer *peer, tr_seat seat, const tr_snapshot **ours, const tr_snapshot **theirs) {
    if (seat == 0 || seat > peer->seats || !peer->disputes[seat - 1].explained) {
        return tr_error_set(&peer->port.error, TR_ERR_ABSENT, "no desync with seat %d has been explained", seat);
    }
    *ours = peer->disputes[seat - 1].ours;
    *theirs = peer->disputes[seat - 1].theirs;
    return TR_OK;
}
