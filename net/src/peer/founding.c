#include "founding.h"

#include "followers.h"
#include "guest.h"
#include "net/src/replication/hash.h"
#include "roster.h"
#include "sim/src/base/hash.h"
#include "snapshot/src/files/recorder.h"

#include <treering/checksum.h>

#include <inttypes.h>

static void delay_inputs(const tr_founding *founding) {
    tr_driver *driver = founding->mesh->driver;
    TR_EACH_OWN_SEAT(seat, founding->mesh->seating) {
        tr_stream_fill(driver, seat, driver->reached + founding->input_delay, TR_SEAT_NO_EVENT);
    }
}

/* Who is present, and the messages that the snapshot carries, are no part of a checksum, but they decide what follows.
 */
static void adopt_saved_state(const tr_founding *founding) {
    tr_mesh *mesh = founding->mesh;
    const tr_driver *driver = mesh->driver;
    const tr_tick now = tr_now(driver->world);
    const tr_seatset *present = &tr_tick_record_at(driver->world, now)->present;
    const tr_bytes *carried = &tr_timeline_at(&driver->timeline, 0, driver->reached + 1)->commands;
    uint64_t words[] = {mesh->checksums->latest.checksum, now, tr_wire_hash(present->bytes, sizeof present->bytes),
                        carried->count ? tr_wire_hash(carried->items, carried->count) : 0};
    mesh->seating->resumed = tr_hash_words(words, TR_COUNT_OF(words)) | 1;
    mesh->seating->complete = driver->reached;
    mesh->seating->version++;
    delay_inputs(founding);
}

tr_status tr_founding_begin(tr_founding *founding, const tr_snapshot *from, tr_error *error) {
    tr_driver *driver = founding->mesh->driver;
    if (!from) {
        delay_inputs(founding);
        return TR_OK;
    }
    const tr_status status = tr_driver_resume(driver, from, error);
    uint64_t checksum = 0;
    if (status || tr_checksum(driver->world, tr_now(driver->world), &checksum)) {
        return status ? status : tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a peer");
    }
    tr_checksums_restart(founding->mesh->checksums, checksum);
    adopt_saved_state(founding);
    return TR_OK;
}

tr_status tr_founding_exchange_state(tr_founding *founding) {
    tr_mesh *mesh = founding->mesh;
    TR_EACH_REMOTE(remote, mesh) {
        if (remote->wants_first_state) {
            remote->wants_first_state = false;
            tr_followers_send_state(mesh, remote);
        }
        if (!mesh->seating->resumed && !mesh->source && remote->bound && remote->roster.resumed &&
            remote->roster.flags & TR_YOU_ARE_BOUND && tr_request_state(mesh, remote)) {
            mesh->source = remote;
        }
    }
    if (!mesh->source || !tr_transfer_is_whole(&mesh->source->incoming)) {
        return TR_OK;
    }
    const tr_status status = tr_load_source_state(mesh);
    if (!status) {
        mesh->source = NULL;
        adopt_saved_state(founding);
    }
    return status == TR_ERR_NO_MEMORY ? status : TR_OK;
}

/* A member that has no saved state yet can still get ours, unless it is already playing. */
static bool has_other_state(const tr_seating *seating, const tr_roster *theirs) {
    return seating->resumed && theirs->flags & TR_IS_MEMBER && theirs->resumed != seating->resumed &&
           (theirs->resumed || theirs->flags & TR_IS_RUNNING);
}

/* Our roster goes first, so that the other side can name the difference too. */
static void refuse_other_state(tr_mesh *mesh, tr_remote *remote) {
    const tr_roster ours = tr_roster_make(mesh);
    tr_roster_send(mesh, remote, &ours);
    TR_NOTIFY(mesh->driver, TR_MATCH_REFUSED, remote->seat, TR_BYE_MISMATCH, "seat %d %s", remote->seat,
              remote->roster.resumed ? "resumes from a different snapshot" : "is playing without the snapshot");
    tr_mesh_refuse(mesh, remote);
}

/* A seat that is taken may be held by the remote's own former process. The remote gets it if that stays silent. */
static void consider_claim(tr_mesh *mesh, tr_remote *remote) {
    bool taken = false;
    TR_EACH_CLAIMED_SEAT(seat, remote) {
        if (mesh->holders[seat] && !tr_is_live(mesh, mesh->holders[seat]) && tr_is_live(mesh, remote)) {
            tr_mesh_drop(mesh, mesh->holders[seat], TR_BYE_REPLACED);
        }
        taken |= mesh->holders[seat] != NULL;
    }
    if (!taken) {
        tr_mesh_bind(mesh, remote);
        mesh->founder_has_gone = false;
    } else if (mesh->session->now_ns - remote->hello_ns > 2 * mesh->session->interruption_ns) {
        tr_mesh_drop(mesh, remote, TR_BYE_SEAT);
    }
}

static bool all_have_our_state(const tr_mesh *mesh) {
    bool all = true;
    TR_EACH_REMOTE(remote, mesh) {
        all = all && (!remote->bound || remote->roster.resumed == mesh->seating->resumed);
    }
    return all;
}

/* With only two machines, there is no third that might start with another process in our seats. */
static void note_founders(tr_founding *founding) {
    tr_mesh *mesh = founding->mesh;
    tr_seating *seating = mesh->seating;
    const bool bound_by_all = tr_mesh_has_founders(mesh, TR_YOU_ARE_BOUND);
    tr_voters voters = tr_voter(seating->own_seat);
    uint32_t others = 0;
    TR_EACH_REMOTE(remote, mesh) {
        voters |= remote->bound ? tr_voter(remote->seat) : 0;
        others += remote->bound;
        if (remote->bound && bound_by_all) {
            mesh->addresses[remote->seat].founder_hash = remote->channel.address_hash;
        }
    }
    const bool has_founders = bound_by_all || (others == 1 && tr_mesh_has_founders(mesh, 0));
    seating->version += has_founders != seating->has_founders;
    seating->has_founders = has_founders;
    seating->had_founders |= bound_by_all;
    founding->voters = bound_by_all ? voters : founding->voters;
}

/* A founder that we have lost since is given up, as it would be a moment later. */
static void start(const tr_founding *founding) {
    tr_mesh *mesh = founding->mesh;
    tr_seating *seating = mesh->seating;
    tr_driver *driver = mesh->driver;
    const uint32_t founders = driver->seats - driver->config.late_seats;
    seating->running = true;
    seating->version++;
    TR_EACH_SEAT(seat, driver) {
        seating->seats[seat].heard_ns = mesh->session->now_ns;
        if (tr_is_seated_elsewhere(seating, seat) && !mesh->holders[seat]) {
            seating->seats[seat].tenure.status = TR_FROZEN;
        }
    }
    seating->has_founders = true;
    tr_votes_begin(&seating->votes, founding->voters);
    tr_set_recordability(driver->world, TR_RECORDABLE, NULL);
    tr_release_final(driver->world);
    /* The extra half keeps frames that run at the tick rate away from the edge between two ticks, where the least
     * jitter would give some frames none and others two. */
    driver->accumulator = 1.5;
    TR_NOTIFY(driver, TR_MATCH_STARTED, seating->own_seat, TR_BYE_QUIETLY,
              founders == seating->own_count ? "the match has started" : "all %" PRIu32 " seats are connected",
              founders);
}

/* The roster that we still lack may never come, and those who have started would give us up for waiting. */
static bool another_has_started(const tr_mesh *mesh) {
    bool started = false;
    TR_EACH_REMOTE(remote, mesh) {
        started |= remote->bound && tr_is_player(remote) && remote->roster.resumed == mesh->seating->resumed;
    }
    return started && mesh->seating->had_founders;
}

void tr_founding_update(tr_founding *founding) {
    tr_mesh *mesh = founding->mesh;
    if (!mesh->seating->member || mesh->seating->running) {
        return;
    }
    TR_EACH_REMOTE(remote, mesh) {
        const uint32_t flags = remote->roster.flags;
        if (has_other_state(mesh->seating, &remote->roster)) {
            refuse_other_state(mesh, remote);
        } else if (flags & TR_IS_MEMBER && flags & TR_IS_RUNNING && !(flags & TR_YOU_ARE_BOUND)) {
            tr_guest_begin(mesh);
            return;
        } else if (remote->founder && !remote->bound) {
            consider_claim(mesh, remote);
        }
    }
    note_founders(founding);
    founding->whole_ns = mesh->founder_has_gone ? founding->whole_ns : mesh->session->now_ns;
    if ((tr_mesh_has_founders(mesh, TR_YOU_ARE_BOUND | TR_HAS_FOUNDERS) && all_have_our_state(mesh)) ||
        another_has_started(mesh)) {
        start(founding);
    } else if (mesh->founder_has_gone && mesh->session->now_ns - founding->whole_ns > mesh->session->interruption_ns) {
        /* Whoever has started is not connected to us, or we would have heard by now. */
        tr_guest_begin(mesh);
    } else if (mesh->session->now_ns - founding->repeated_ns >= TR_SECOND_NS) {
        /* A founder ignores a seat's new address for as long as it holds a connection to the old one. */
        founding->repeated_ns = mesh->session->now_ns;
        mesh->seating->version++;
    }
}
