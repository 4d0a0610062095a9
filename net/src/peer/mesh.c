#include "mesh.h"

#include <stdio.h>

tr_seat_name tr_name_of_seat(tr_seat seat) {
    tr_seat_name name = {"a spectator"};
    if (seat) {
        (void)snprintf(name.text, sizeof name.text, "seat %d", seat);
    }
    return name;
}

tr_remote *tr_mesh_find(tr_mesh *mesh, tr_connection connection) {
    for (size_t i = 0; i < TR_MAX_REMOTES; i++) {
        if (mesh->remotes[i].channel.connection.number == connection.number) {
            return &mesh->remotes[i];
        }
    }
    return NULL;
}

tr_remote *tr_mesh_make_room(tr_mesh *mesh) {
    tr_remote *room = tr_mesh_find(mesh, (tr_connection){0});
    if (room) {
        mesh->remotes_used = TR_MAX(mesh->remotes_used, (uint32_t)(room - mesh->remotes) + 1);
        return room;
    }
    TR_EACH_REMOTE(remote, mesh) {
        if (!remote->accepted && !remote->dialed && (!room || remote->channel.heard_ns < room->channel.heard_ns)) {
            room = remote;
        }
    }
    if (room) {
        tr_mesh_drop(mesh, room, TR_BYE_QUIETLY);
    }
    return room;
}

void tr_mesh_bind(tr_mesh *mesh, tr_remote *remote) {
    tr_seating *seating = mesh->seating;
    char text[TR_MAX_ADDRESS + 1];
    const bool has_address = tr_channel_address(mesh->session, &remote->channel, text);
    remote->bound = true;
    remote->binding = ++seating->version;
    remote->delivery.acknowledged = seating->seats[seating->own_seat].tenure.first;
    remote->clock.samples = 0;
    /* What it had as a guest says nothing of what it has now. */
    TR_EACH_SEAT(seat, mesh->driver) {
        remote->delivery.frozen[seat] = remote->roster.tenures[seat].last;
    }
    mesh->checksums->mismatch[remote->seat] = 0;
    TR_EACH_CLAIMED_SEAT(seat, remote) {
        tr_seat_address *address = &mesh->addresses[seat];
        const uint64_t tenure = seating->seats[seat].tenure.first;
        mesh->holders[seat] = remote;
        seating->seats[seat].heard_ns = mesh->session->now_ns;
        seating->seats[seat].guest_has_left = false;
        if (has_address && !(address->from_game && tenure == 0)) {
            memcpy(address->text, text, sizeof text);
            address->tenure = tenure;
        }
    }
}

void tr_mesh_unbind(tr_mesh *mesh, tr_remote *remote) {
    tr_seating *seating = mesh->seating;
    if (!remote->bound) {
        return;
    }
    TR_EACH_CLAIMED_SEAT(seat, remote) {
        mesh->holders[seat] = NULL;
        tr_checksums_forget(mesh->checksums, seat);
        seating->seats[seat].tenure.status = seating->running ? TR_FROZEN : TR_SEATED;
    }
    if (!seating->running) {
        /* A saved state that was on its way must not be taken for a guest's. */
        tr_transfer_release(mesh->session, &remote->incoming);
        tr_transfer_release(mesh->session, &remote->outgoing);
        mesh->source = mesh->source == remote ? NULL : mesh->source;
    }
    remote->bound = remote->wants_first_state = false;
    seating->version++;
}

void tr_mesh_withdraw_binding(tr_mesh *mesh, tr_remote *remote) {
    tr_mesh_unbind(mesh, remote);
    TR_EACH_CLAIMED_SEAT(seat, remote) {
        mesh->seating->seats[seat].tenure.status = TR_SEATED;
        mesh->seating->seats[seat].heard_ns = mesh->session->now_ns;
    }
}

/* A guest that we have had seated may be gone before anyone has bound it, and then only we can know. */
static void freeze_unbound_seats(tr_mesh *mesh, const tr_remote *remote) {
    TR_EACH_CLAIMED_SEAT(seat, remote) {
        tr_tenure *tenure = &mesh->seating->seats[seat].tenure;
        if (remote->follower.tenure && tenure->first == remote->follower.tenure && tenure->status == TR_SEATED &&
            !mesh->holders[seat]) {
            tenure->status = TR_FROZEN;
            mesh->seating->version++;
        }
    }
}

static void forget(tr_mesh *mesh, tr_remote *remote) {
    tr_mesh_unbind(mesh, remote);
    freeze_unbound_seats(mesh, remote);
    mesh->source = mesh->source == remote ? NULL : mesh->source;
    if (remote->dialed) {
        mesh->addresses[remote->dialed].redial_ns = mesh->session->now_ns + TR_REDIAL_NS;
    }
    tr_transfer_release(mesh->session, &remote->incoming);
    tr_transfer_release(mesh->session, &remote->outgoing);
    tr_channel_release(mesh->session, &remote->channel);
    *remote = (tr_remote){0};
}

/* A member that leaves a running match is reported later, once its last tick is agreed. */
static void report_loss(tr_mesh *mesh, const tr_remote *remote, tr_bye reason) {
    const tr_driver *driver = mesh->driver;
    const tr_seat seat = remote->seat;
    const char *phrase = tr_bye_phrase(reason);
    const tr_bye why = tr_bye_for_game(reason);
    tr_seat_address *dialed = &mesh->addresses[remote->dialed];
    if (why == TR_BYE_FULL || why == TR_BYE_SEAT) {
        dialed->refused = true;
        TR_NOTIFY(driver, TR_MATCH_REFUSED, seat, why, "%s: %s", tr_name_of_seat(seat).text, phrase);
    } else if (remote->bound && !mesh->seating->running) {
        TR_NOTIFY(driver, TR_MATCH_DISCONNECTED, seat, why, "seat %d has disconnected before the start", seat);
    } else if (remote == tr_mesh_followed(mesh) && !mesh->seating->has_all_ticks) {
        TR_NOTIFY(driver, TR_MATCH_DROPPED, seat, why, "no longer following seat %d: %s", seat, phrase);
    } else if (remote->follower.stage && remote->follower.sent_tick < driver->last_tick) {
        TR_NOTIFY(driver, TR_MATCH_DROPPED, seat, why, "a guest has gone: %s", phrase);
    } else if (remote->dialed && !remote->accepted && !dialed->unreachable && !dialed->refused) {
        const bool later = reason == TR_BYE_LATER;
        dialed->unreachable = true;
        TR_NOTIFY(driver, TR_MATCH_UNREACHABLE, remote->dialed, later ? why : TR_BYE_QUIETLY,
                  later ? "seat %d is in another match for now; to go back into that one, use `rejoin`"
                        : "cannot reach seat %d",
                  remote->dialed);
    }
}

static void note_departure(tr_mesh *mesh, const tr_remote *remote) {
    tr_seating *seating = mesh->seating;
    const bool never_started = remote->founder && !(remote->roster.flags & TR_IS_RUNNING);
    if (never_started && remote->bound && !remote->voter.has_voted &&
        remote->roster.flags & (TR_HAS_FOUNDERS | TR_NEVER_STARTED)) {
        tr_votes_retire_founder(&seating->votes, remote->seat);
    }
    /* A founder that leaves as the others start has not seen this match, and may well come back for it. */
    if (never_started && seating->running) {
        return;
    }
    tr_departures_add(&mesh->departures, tr_remote_key(remote));
    TR_EACH_CLAIMED_SEAT(seat, remote) {
        tr_tenure *tenure = &seating->seats[seat].tenure;
        tenure->left |= seating->member ? remote->bound && seating->running
                                        : tr_is_player(remote) && remote->roster.tenures[seat].first == tenure->first;
        seating->seats[seat].guest_has_left |= tr_is_playing(seating) && !remote->bound;
    }
}

void tr_mesh_remove(tr_mesh *mesh, tr_remote *remote, tr_bye why) {
    if (why == TR_BYE_LEFT && remote->accepted) {
        note_departure(mesh, remote);
    }
    if (!remote->probe) {
        report_loss(mesh, remote, why);
    }
    forget(mesh, remote);
}

void tr_mesh_drop(tr_mesh *mesh, tr_remote *remote, tr_bye why) {
    tr_bye_send(mesh->session, &remote->channel, remote->channel.stats.connected ? why : TR_BYE_QUIETLY);
    tr_mesh_remove(mesh, remote, why);
}

void tr_mesh_refuse(tr_mesh *mesh, tr_remote *remote) {
    mesh->addresses[remote->dialed].refused = true;
    tr_mesh_unbind(mesh, remote);
    tr_mesh_drop(mesh, remote, TR_BYE_QUIETLY);
}

void tr_mesh_close(tr_mesh *mesh, tr_remote *remote, tr_bye why) {
    tr_bye_send(mesh->session, &remote->channel, why);
    forget(mesh, remote);
}

bool tr_mesh_reaches(const tr_mesh *mesh, tr_seat seat) {
    bool found = false;
    TR_EACH_REMOTE(remote, mesh) {
        found |= tr_claims(remote, seat) && !remote->probe && remote->roster.flags & TR_IS_MEMBER &&
                 tr_is_live(mesh, remote) &&
                 remote->roster.tenures[seat].first >= mesh->seating->seats[seat].tenure.first;
    }
    return found;
}

bool tr_mesh_awaits_binding(const tr_mesh *mesh, tr_seat seat) {
    const tr_remote *holder = mesh->holders[seat];
    return !(holder && holder->roster.flags & TR_YOU_ARE_BOUND) && tr_mesh_reaches(mesh, seat);
}

bool tr_mesh_has_founders(const tr_mesh *mesh, uint32_t flags) {
    bool all = true;
    TR_EACH_SEAT(seat, mesh->driver) {
        const tr_remote *holder = mesh->holders[seat];
        all = all &&
              (!tr_is_seated_elsewhere(mesh->seating, seat) || (holder && (holder->roster.flags & flags) == flags));
    }
    return all;
}

bool tr_mesh_agrees_on_leave(const tr_mesh *mesh, tr_seat seat) {
    const uint64_t first = mesh->seating->seats[seat].tenure.first;
    bool all = true;
    TR_EACH_SEAT(other, mesh->driver) {
        if (tr_is_seated_elsewhere(mesh->seating, other)) {
            const tr_tenure *theirs = mesh->holders[other] ? &mesh->holders[other]->roster.tenures[seat] : NULL;
            all = all && theirs && (theirs->first > first || (theirs->first == first && theirs->status == TR_VACANT));
        }
    }
    return all;
}
