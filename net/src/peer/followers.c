#include "followers.h"

#include "ballots.h"
#include "inputs.h"
#include "roster.h"

#define BATCH_INTERVAL_NS (TR_SECOND_NS / 20)

/* A guest that cannot be served must not hold up the match. After a lack of memory, it will call again. */
bool tr_followers_send_state(tr_mesh *mesh, tr_remote *remote) {
    tr_snapshot *snapshot = tr_driver_take_snapshot(mesh->driver);
    const tr_status status =
        snapshot ? tr_transfer_begin(mesh->session, &remote->outgoing, snapshot, TR_FOR_JOINING) : TR_ERR_NO_MEMORY;
    tr_snapshot_destroy(snapshot);
    if (status || remote->outgoing.size > TR_MAX_TRANSFER) {
        tr_mesh_drop(mesh, remote, status == TR_ERR_NO_MEMORY ? TR_BYE_QUIETLY : TR_BYE_FULL);
        return false;
    }
    return true;
}

static bool has_fallen_behind(const tr_driver *driver, const tr_follower *follower) {
    bool behind = false;
    TR_EACH_SEAT(seat, driver) {
        behind |= !tr_stream_holds(driver, seat, follower->sent_tick + 1);
    }
    return behind;
}

/* Only final ticks are sent, so that the last of a match goes with its checksum. */
static void send_ticks(tr_mesh *mesh, tr_remote *remote) {
    const tr_driver *driver = mesh->driver;
    tr_follower *follower = &remote->follower;
    const uint64_t final = tr_driver_final(driver);
    if (has_fallen_behind(driver, follower)) {
        tr_mesh_drop(mesh, remote, TR_BYE_BEHIND);
    } else if (follower->stage == TR_ADMITTED) {
        tr_batches_send_all(mesh, remote, follower->proposed_tick);
        if (follower->sent_tick == follower->proposed_tick && tr_ballot_send_admission(mesh, remote) &&
            tr_roster_send(mesh, remote, &follower->admission)) {
            follower->stage = TR_NOT_FOLLOWING;
        }
    } else if (mesh->session->now_ns - follower->sent_ns >= BATCH_INTERVAL_NS ||
               final >= TR_MIN(follower->sent_tick + driver->window, driver->last_tick)) {
        follower->sent_ns = mesh->session->now_ns;
        tr_batches_send_all(mesh, remote, final);
    }
}

void tr_followers_serve(tr_mesh *mesh) {
    TR_EACH_REMOTE(remote, mesh) {
        tr_follower *follower = &remote->follower;
        if (follower->stage > TR_WANTS_STATE) {
            send_ticks(mesh, remote);
        } else if (follower->stage == TR_WANTS_STATE && tr_followers_send_state(mesh, remote)) {
            follower->stage = TR_FOLLOWING;
            follower->state_tick = follower->sent_tick = tr_driver_final(mesh->driver);
            remote->roster_sent = 0;
        }
    }
}

tr_seat_event tr_followers_propose(tr_mesh *mesh, uint64_t tick) {
    TR_EACH_REMOTE(remote, mesh) {
        tr_follower *follower = &remote->follower;
        const tr_seat_event admission = {TR_SEAT_ADMITS, (uint8_t)remote->seat, (uint8_t)remote->seat_count};
        /* As a member it may have to pass on inputs from two windows back, so it must have been sent those. */
        bool due = follower->stage == TR_FOLLOWING && follower->ready && tr_is_live(mesh, remote) &&
                   (follower->state_tick == 0 || tick > follower->state_tick + 2 * (uint64_t)mesh->driver->window);
        /* The roster with the leave goes out first, or other guests would never hear of it. */
        due = due && remote->roster_sent == mesh->seating->version && tr_seating_grants(mesh->seating, tick, admission);
        TR_EACH_CLAIMED_SEAT(seat, remote) {
            due = due && tr_mesh_agrees_on_leave(mesh, seat);
        }
        if (due) {
            follower->stage = TR_PROPOSED;
            follower->proposed_tick = tick;
            return admission;
        }
    }
    return (tr_seat_event){0};
}

void tr_followers_decide(tr_mesh *mesh, uint64_t tick, bool granted) {
    tr_seating *seating = mesh->seating;
    TR_EACH_REMOTE(remote, mesh) {
        tr_follower *follower = &remote->follower;
        if (follower->stage == TR_PROPOSED && follower->proposed_tick == tick) {
            follower->stage = granted ? TR_ADMITTED : TR_FOLLOWING;
            follower->admission = tr_roster_make(mesh);
            follower->admission.flags |= TR_YOU_ARE_SEATED;
            follower->admission_list = tr_votes_latest(&seating->votes);
            follower->tenure = granted ? seating->seats[remote->seat].tenure.first : 0;
            return;
        }
    }
    /* The guest has gone since we proposed it, so nobody need wait for it. */
    const tr_seat_event event = tr_timeline_at(&mesh->driver->timeline, seating->own_seat, tick)->event;
    for (tr_seat seat = event.first_seat; granted && seat < event.first_seat + event.seat_count; seat++) {
        seating->seats[seat].tenure.status = TR_FROZEN;
    }
}
