#include "membership.h"

#include "followers.h"

void tr_membership_freeze(tr_mesh *mesh, tr_seat seat, tr_bye why) {
    if (mesh->holders[seat]) {
        tr_mesh_drop(mesh, mesh->holders[seat], why);
    }
    mesh->seating->seats[seat].tenure.status = TR_FROZEN;
    mesh->seating->version++;
}

/* The remote has given us up, or has another end to some tenure, so our histories differ for good. */
static bool has_diverged(const tr_seating *seating, const tr_remote *remote) {
    bool diverged = false;
    TR_EACH_SEAT(seat, seating->driver) {
        const tr_tenure *theirs = &remote->roster.tenures[seat];
        const tr_tenure *ours = &seating->seats[seat].tenure;
        const uint64_t last = tr_seating_last_input(seating, seat);
        diverged |= theirs->first == ours->first && ((theirs->status != TR_SEATED && tr_is_own(seating, seat)) ||
                                                     (theirs->status == TR_VACANT && last > theirs->last) ||
                                                     (ours->status == TR_VACANT && theirs->last > last));
    }
    return diverged;
}

/* Two machines may have dialed each other. The one that came later picks the connection, and the other follows. */
static bool may_bind(const tr_mesh *mesh, const tr_remote *remote) {
    const tr_seating *seating = mesh->seating;
    if (remote->bound || remote->probe || !(remote->roster.flags & TR_IS_MEMBER)) {
        return false;
    }
    const uint64_t ours = seating->seats[seating->own_seat].tenure.first;
    const uint64_t theirs = seating->seats[remote->seat].tenure.first;
    const bool we_pick = ours > theirs || (ours == theirs && seating->own_seat > remote->seat);
    /* Two founders bind each other before the start or never. */
    bool may = (ours > 0 || theirs > 0) &&
               (we_pick ? tr_is_live(mesh, remote) : (remote->roster.flags & TR_YOU_ARE_BOUND) != 0);
    TR_EACH_CLAIMED_SEAT(seat, remote) {
        may = may && !mesh->holders[seat] && tr_is_seated_elsewhere(seating, seat) &&
              seating->seats[seat].tenure.first == remote->roster.tenures[seat].first;
    }
    return may && !has_diverged(seating, remote);
}

/* A founder that some have not bound can never start. It has taken the place of the one that they started with. */
static bool is_lost(const tr_mesh *mesh, tr_seat seat) {
    const tr_remote *holder = mesh->holders[seat];
    if (holder && !(holder->roster.flags & (TR_IS_RUNNING | TR_NEVER_STARTED))) {
        return true;
    }
    return (!holder || mesh->seating->seats[seat].interrupted) && !tr_mesh_awaits_binding(mesh, seat);
}

/* Takes over what one member has decided, or has frozen if we too have lost that seat. Otherwise the two are in
 * dispute. It may drop any remote. */
static void adopt_roster(tr_mesh *mesh, tr_remote *remote) {
    if (remote->bound && has_diverged(mesh->seating, remote)) {
        tr_mesh_drop(mesh, remote, TR_BYE_QUIETLY);
    }
    for (tr_seat seat = 1; seat <= mesh->driver->seats && remote->bound; seat++) {
        const tr_tenure theirs = remote->roster.tenures[seat];
        const tr_tenure *ours = &mesh->seating->seats[seat].tenure;
        if (theirs.first != ours->first || theirs.status == TR_SEATED) {
            continue;
        }
        if (ours->status == TR_SEATED && (is_lost(mesh, seat) || theirs.left || theirs.status == TR_VACANT)) {
            /* This roster may have overtaken the leaver's own bye. */
            tr_membership_freeze(mesh, seat, theirs.left ? TR_BYE_LEFT : TR_BYE_SILENT);
        }
        if (remote->bound && ours->status == TR_FROZEN && theirs.status == TR_VACANT &&
            tr_driver_known(mesh->driver, seat) == theirs.last) {
            tr_seating_vacate(mesh->seating, seat);
        }
    }
}

static bool all_have_frozen_alike(const tr_mesh *mesh) {
    const tr_seating *seating = mesh->seating;
    bool alike = true;
    TR_EACH_SEAT(seat, mesh->driver) {
        const tr_remote *holder = mesh->holders[seat];
        if (!tr_is_seated_elsewhere(seating, seat)) {
            continue;
        }
        alike = alike && holder && holder->roster.admissions == seating->admissions;
        TR_EACH_SEAT(other, mesh->driver) {
            alike = alike && (holder->roster.tenures[other].status == TR_SEATED) ==
                                 (seating->seats[other].tenure.status == TR_SEATED);
        }
    }
    return alike;
}

/* Whether no survivor has more of a frozen seat's stream than we do, nor can get more. */
static bool has_whole_stream(const tr_mesh *mesh, tr_seat seat) {
    bool whole = all_have_frozen_alike(mesh);
    TR_EACH_SEAT(other, mesh->driver) {
        const tr_remote *holder = mesh->holders[other];
        whole = whole && (!holder || holder->roster.tenures[seat].last <= tr_driver_known(mesh->driver, seat));
    }
    return whole;
}

static tr_seat_event event_of(const tr_mesh *mesh, tr_seat seat, uint64_t tick) {
    return tr_timeline_at(&mesh->driver->timeline, seat, tick)->event;
}

/* An admission wipes out the tenure before it, after which we could not help a member that lacks its end. */
static bool can_complete(tr_mesh *mesh, uint64_t tick) {
    bool can = true;
    TR_EACH_SEAT(seat, mesh->driver) {
        if (mesh->seating->seats[seat].tenure.status == TR_VACANT) {
            tr_stream_fill(mesh->driver, seat, tick, TR_SEAT_NO_EVENT);
        }
        can = can && tr_driver_known(mesh->driver, seat) >= tick;
    }
    TR_EACH_SEAT(proposer, mesh->driver) {
        const tr_seat_event event = event_of(mesh, proposer, tick);
        const bool granted = can && tr_seating_grants(mesh->seating, tick, event);
        for (tr_seat seat = event.first_seat; granted && seat < event.first_seat + event.seat_count; seat++) {
            can = can && tr_mesh_agrees_on_leave(mesh, seat);
        }
    }
    return can;
}

/* A newcomer votes from its first input on. Its admission would be too early, since it may never hear of that. But the
 * admission gets a list too, so that a newcomer who retires early does so at a list that no history without it has. */
static void back_new_voters(tr_mesh *mesh, uint64_t tick) {
    tr_voters vacated = 0;
    tr_voters added = 0;
    bool admits = false;
    TR_EACH_SEAT(seat, mesh->driver) {
        const tr_tenure *tenure = &mesh->seating->seats[seat].tenure;
        if (event_of(mesh, seat, tick).kind == TR_SEAT_LEAVES) {
            vacated |= tr_voter(seat);
        } else if (tenure->leads && tenure->first + 1 == tick) {
            added |= tr_voter(seat);
        }
        admits |= tr_seating_grants(mesh->seating, tick, event_of(mesh, seat, tick));
    }
    if (vacated || added || admits) {
        tr_votes_change(&mesh->seating->votes, tick, vacated, added);
    }
}

static void complete_tick(tr_mesh *mesh, uint64_t tick) {
    tr_seating *seating = mesh->seating;
    bool ours_granted = false;
    back_new_voters(mesh, tick);
    TR_EACH_SEAT(seat, mesh->driver) {
        const tr_seat_event event = event_of(mesh, seat, tick);
        if (tr_seating_grants(seating, tick, event)) {
            tr_seating_admit(seating, seat, tick, event);
            ours_granted |= seat == seating->own_seat;
        }
    }
    if (event_of(mesh, seating->own_seat, tick).kind == TR_SEAT_ADMITS) {
        tr_followers_decide(mesh, tick, ours_granted);
    }
}

void tr_membership_update(tr_mesh *mesh) {
    tr_seating *seating = mesh->seating;
    if (!tr_is_playing(seating)) {
        return;
    }
    TR_EACH_REMOTE(remote, mesh) {
        if (may_bind(mesh, remote)) {
            tr_mesh_bind(mesh, remote);
        }
        adopt_roster(mesh, remote);
    }
    TR_EACH_SEAT(seat, mesh->driver) {
        if (seating->seats[seat].tenure.status == TR_FROZEN && has_whole_stream(mesh, seat)) {
            tr_seating_vacate(seating, seat);
        }
    }
    while (seating->complete < tr_driver_known(mesh->driver, seating->own_seat) &&
           can_complete(mesh, seating->complete + 1)) {
        complete_tick(mesh, ++seating->complete);
    }
}
