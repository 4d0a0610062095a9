#include "guest.h"

#include "clock_sync.h"
#include "inputs.h"
#include "net/src/session/result.h"
#include "snapshot/src/files/recorder.h"

#include <inttypes.h>

enum { MAX_BACKLOG = 1 << 24, MIN_CATCH_UP = 32 /* ticks in a frame */ };

void tr_guest_begin(tr_mesh *mesh) {
    TR_EACH_REMOTE(remote, mesh) {
        tr_mesh_unbind(mesh, remote);
        remote->follower.stage = TR_NOT_FOLLOWING;
    }
    mesh->seating->member = mesh->seating->has_founders = false;
    mesh->founder_version = mesh->seating->version++;
    mesh->hello.guest = true;
    tr_set_recordability(mesh->driver->world, TR_UNRECORDABLE,
                         "a guest has no state of the match until TR_MATCH_STARTED");
}

/* A guest takes no part in agreeing on seats. It believes its source. */
void tr_guest_adopt_roster(tr_guest *guest) {
    tr_seating *seating = guest->mesh->seating;
    const tr_roster *roster = &guest->mesh->source->roster;
    if (guest->admitted) {
        return;
    }
    TR_EACH_SEAT(seat, seating->driver) {
        tr_tenure *tenure = &seating->seats[seat].tenure;
        /* A player's own bye may have come before its source knew of it. */
        const bool left = tenure->left && tenure->first == roster->tenures[seat].first;
        *tenure = roster->tenures[seat];
        tenure->left |= left;
        if (!tr_is_own(seating, seat)) {
            tr_seating_report(seating, seat);
        }
    }
    guest->admitted = roster->flags & TR_YOU_ARE_SEATED && seating->own_seat && guest->has_state;
    seating->admissions = roster->admissions;
}

static void note_arrival(tr_guest *guest, uint64_t tick) {
    guest->newest = TR_MAX(guest->newest, tick);
    guest->mesh->seating->has_all_ticks = guest->has_state && guest->newest == guest->mesh->driver->last_tick;
}

tr_status tr_guest_receive_batch(tr_guest *guest, tr_reader batch) {
    tr_mesh *mesh = guest->mesh;
    uint64_t until;
    if (guest->admitted || !tr_batch_check(mesh, batch, &until)) {
        return TR_ERR_DAMAGED;
    }
    if (guest->backlog.count > MAX_BACKLOG) {
        tr_mesh_drop(mesh, mesh->source, TR_BYE_BEHIND);
        return TR_OK;
    }
    tr_writer writer =
        tr_writer_onto(&guest->backlog, &mesh->session->allocator, TR_MAX_VARINT + tr_reader_left(&batch));
    tr_put_blob(&writer, batch.at, tr_reader_left(&batch));
    if (!tr_writer_commit(&writer, &guest->backlog)) {
        return TR_ERR_NO_MEMORY;
    }
    note_arrival(guest, until);
    return TR_OK;
}

bool tr_request_state(tr_mesh *mesh, tr_remote *remote) {
    tr_packet packet;
    tr_packet_begin(&packet, TR_PACKET_STATE_REQUEST, true);
    return tr_channel_send(mesh->session, &remote->channel, &packet);
}

/* Higher is better, and 0 will not do. After a partition there may be members of several sides, of which a majority has
 * the latest list of voters. A founder that has yet to start will do only while no match is known to run. */
static uint64_t rank_as_source(const tr_guest *guest, const tr_remote *remote) {
    if (!(remote->roster.flags & TR_IS_MEMBER) || !tr_is_live(guest->mesh, remote) ||
        remote->roster.list < guest->least_list) {
        return 0;
    }
    return tr_is_player(remote) ? 2 + remote->roster.list : !guest->has_followed;
}

static tr_remote *best_source(const tr_guest *guest) {
    tr_remote *best = NULL;
    TR_EACH_REMOTE(remote, guest->mesh) {
        best = rank_as_source(guest, remote) > (best ? rank_as_source(guest, best) : 0) ? remote : best;
    }
    return best;
}

/* A guest goes on calling while anyone may answer. The players of a match with a length do not stay long after it. */
static void give_up_if_alone(const tr_guest *guest) {
    const tr_mesh *mesh = guest->mesh;
    const tr_driver *driver = mesh->driver;
    bool all_have_left = true;
    TR_EACH_SEAT(seat, driver) {
        all_have_left &= !tr_is_seated_elsewhere(mesh->seating, seat) || mesh->seating->seats[seat].tenure.left;
    }
    TR_EACH_REMOTE(remote, mesh) {
        all_have_left &= !(remote->accepted && remote->seat && tr_is_live(mesh, remote));
    }
    const uint64_t waited_ns = mesh->session->now_ns - guest->following_ns;
    const uint64_t spare_ns = waited_ns - TR_MIN(waited_ns, 2 * mesh->session->timeout_ns);
    if (all_have_left) {
        tr_result_cut_off(driver, "every player has left before this machine had the end of the match");
    } else if (spare_ns / TR_MILLISECOND_NS * driver->tick_rate / 1000 > driver->last_tick - guest->newest) {
        tr_result_cut_off(driver, "no player could be reached before the match must have ended");
    }
}

/* After losing a source, a guest first plays out what it has. */
static void find_source(tr_guest *guest) {
    tr_mesh *mesh = guest->mesh;
    const bool played_out =
        !guest->has_state || (guest->backlog.count == 0 && tr_driver_now(mesh->driver) >= mesh->seating->complete);
    if (!mesh->source && !guest->admitted && played_out && !mesh->seating->has_all_ticks &&
        !tr_has_result(mesh->session)) {
        mesh->source = best_source(guest);
        if (mesh->source) {
            guest->source_seat = mesh->source->seat;
            guest->request_due = true;
            guest->has_state = false;
            guest->newest = guest->backlog.count = guest->backlog_read = 0;
            tr_guest_adopt_roster(guest);
        } else if (guest->has_followed) {
            give_up_if_alone(guest);
        }
    }
    if (mesh->source && tr_is_player(mesh->source)) {
        guest->has_followed = true;
        guest->following_ns = mesh->session->now_ns;
    }
    /* Until it has our roster, the source may still take us for a founder. */
    if (mesh->source && guest->request_due && mesh->source->roster_sent > mesh->founder_version) {
        guest->request_due = !tr_request_state(mesh, mesh->source);
    }
}

static tr_error load(tr_mesh *mesh, const tr_snapshot *snapshot) {
    tr_driver *driver = mesh->driver;
    const tr_error error = tr_transfer_load(driver, snapshot);
    if (error.status) {
        return error;
    }
    mesh->seating->complete = driver->reached;
    tr_checksums_restart(mesh->checksums, tr_snapshot_checksum(snapshot));
    return (tr_error){0};
}

tr_status tr_load_source_state(tr_mesh *mesh) {
    tr_remote *source = mesh->source;
    tr_error error = {0};
    tr_snapshot *snapshot = tr_transfer_open(mesh->session, &source->incoming, &error);
    error = snapshot ? load(mesh, snapshot) : error;
    tr_snapshot_destroy(snapshot);
    if (!error.status) {
        tr_transfer_release(mesh->session, &source->incoming);
    } else if (error.status == TR_ERR_NO_MEMORY) {
        tr_session_out_of_memory(mesh->session);
    } else {
        TR_NOTIFY(mesh->driver, TR_MATCH_REFUSED, source->seat, TR_BYE_MISMATCH,
                  "cannot use the state of seat %d: %.200s", source->seat, error.message);
        mesh->addresses[source->dialed ? source->dialed : source->seat].refused = true;
        tr_mesh_drop(mesh, source, TR_BYE_QUIETLY);
    }
    return error.status;
}

static tr_status start_following(tr_guest *guest) {
    tr_mesh *mesh = guest->mesh;
    tr_world *world = mesh->driver->world;
    const bool was_recording = tr_is_recording(world);
    const tr_status status = tr_load_source_state(mesh);
    if (status) {
        return status == TR_ERR_NO_MEMORY ? status : TR_OK;
    }
    mesh->seating->resumed = mesh->source->roster.resumed;
    guest->has_state = mesh->seating->running = true;
    note_arrival(guest, mesh->driver->reached);
    tr_set_recordability(world, TR_RECORDABLE, NULL);
    tr_release_final(world);
    TR_NOTIFY(mesh->driver, TR_MATCH_STARTED, mesh->seating->own_seat, TR_BYE_QUIETLY,
              "following seat %d from tick %" PRIu64 "%s", guest->source_seat, tr_now(world),
              was_recording && !tr_is_recording(world) ? ", which has ended the recording" : "");
    return TR_OK;
}

static tr_status use_backlog(tr_guest *guest) {
    tr_mesh *mesh = guest->mesh;
    while (guest->backlog_read < guest->backlog.count) {
        tr_reader rest =
            tr_reader_of(guest->backlog.items + guest->backlog_read, guest->backlog.count - guest->backlog_read);
        const tr_reader batch = tr_get_blob(&rest, TR_MAX_RELIABLE);
        tr_reader head = batch;
        if (tr_get_varint(&head) > tr_stream_horizon(mesh->driver)) {
            break;
        }
        if (tr_batch_apply(mesh, guest->source_seat, batch)) {
            return tr_session_out_of_memory(mesh->session);
        }
        guest->backlog_read = (uint32_t)(rest.at - guest->backlog.items);
    }
    if (guest->backlog_read > guest->backlog.count / 2) {
        tr_bytes_drop_front(&guest->backlog, guest->backlog_read);
        guest->backlog_read = 0;
    }
    mesh->seating->complete = UINT64_MAX;
    TR_EACH_SEAT(seat, mesh->driver) {
        mesh->seating->complete = TR_MIN(mesh->seating->complete, tr_driver_known(mesh->driver, seat));
    }
    return TR_OK;
}

/* The streams should now end with the tick that admitted us, and the tenures be as of that tick. */
static bool admission_is_consistent(const tr_seating *seating) {
    const uint64_t join = seating->complete + seating->driver->window;
    bool consistent = true;
    TR_EACH_SEAT(seat, seating->driver) {
        const tr_tenure *tenure = &seating->seats[seat].tenure;
        consistent = consistent && tr_driver_known(seating->driver, seat) == seating->complete &&
                     tenure->first <= join &&
                     (!tr_is_own(seating, seat) || (tenure->status == TR_SEATED && tenure->first == join));
    }
    return consistent;
}

/* If it cannot, the others will give these seats up again, and it can then ask anew. */
static void take_seats(tr_guest *guest) {
    tr_mesh *mesh = guest->mesh;
    tr_seating *seating = mesh->seating;
    guest->admitted = false;
    if (mesh->source && !admission_is_consistent(seating)) {
        tr_mesh_drop(mesh, mesh->source, TR_BYE_QUIETLY);
    }
    if (!mesh->source) {
        return;
    }
    TR_EACH_SEAT(seat, mesh->driver) {
        tr_tenure *tenure = &seating->seats[seat].tenure;
        /* The inputs of a recent leaver are yet to come, as to any member. */
        if (tenure->status == TR_VACANT && tenure->last >= seating->complete && tenure->last > 0) {
            tenure->status = TR_FROZEN;
        }
        tr_seating_begin_tenure(seating, seat);
    }
    tr_clock_sync_adopt(mesh, mesh->source);
    seating->member = true;
    seating->had_founders = false;
    seating->votes.version++;
    mesh->source = NULL;
}

tr_status tr_guest_update(tr_guest *guest) {
    const tr_mesh *mesh = guest->mesh;
    find_source(guest);
    tr_status status = mesh->source && !guest->has_state && tr_transfer_is_whole(&mesh->source->incoming)
                           ? start_following(guest)
                           : TR_OK;
    status = status || !guest->has_state ? status : use_backlog(guest);
    if (!status && guest->admitted && guest->backlog.count == 0 &&
        mesh->seating->complete <= tr_driver_final(mesh->driver) + mesh->driver->window) {
        take_seats(guest);
    }
    return status;
}

/* A guest that wants a seat catches up as fast as a frame allows. */
void tr_guest_add_time(tr_guest *guest, double seconds) {
    const tr_mesh *mesh = guest->mesh;
    tr_driver *driver = mesh->driver;
    const bool more_will_come = mesh->source && !mesh->seating->has_all_ticks;
    mesh->session->stats.speed = tr_spectator_speed(driver, (double)guest->newest - guest->delay, more_will_come);
    if (mesh->seating->own_seat) {
        driver->accumulator = TR_MAX(driver->window, MIN_CATCH_UP);
    } else {
        tr_driver_add_time(driver, seconds * driver->tick_rate * mesh->session->stats.speed, 2.0 * driver->window);
    }
}

/* A guest predicts nothing. Once no more ticks will come, a spectator's delay has nothing left to hide. */
uint64_t tr_guest_limit(const tr_guest *guest) {
    const tr_mesh *mesh = guest->mesh;
    const bool delayed = !mesh->seating->own_seat && mesh->source && guest->newest < mesh->driver->last_tick;
    return TR_MIN(mesh->seating->complete, guest->newest - (delayed ? TR_MIN(guest->delay, guest->newest) : 0));
}

bool tr_guest_is_ready(const tr_guest *guest) {
    const tr_mesh *mesh = guest->mesh;
    bool ready = mesh->seating->own_seat && guest->has_state &&
                 guest->newest <= tr_driver_now(mesh->driver) + mesh->driver->window / 4;
    TR_EACH_SEAT(seat, mesh->driver) {
        ready = ready && (!tr_is_seated_elsewhere(mesh->seating, seat) || tr_mesh_reaches(mesh, seat));
    }
    return ready;
}
