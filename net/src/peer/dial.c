#include "dial.h"

#include "net/src/session/result.h"

void tr_dial_learn_address(tr_mesh *mesh, tr_seat seat, uint64_t tenure, const char *text) {
    tr_seat_address *address = &mesh->addresses[seat];
    if (!text[0] || mesh->holders[seat] || tenure < address->tenure ||
        (tenure == address->tenure && address->from_game)) {
        return;
    }
    /* What came of dialing the old address no longer counts. */
    if (strcmp(address->text, text) != 0) {
        TR_EACH_REMOTE(remote, mesh) {
            remote->dialed = remote->dialed == seat ? 0 : remote->dialed;
        }
        address->refused = false;
        address->redial_ns = 0;
    }
    memcpy(address->text, text, strlen(text) + 1);
    address->tenure = tenure;
    address->from_game = false;
}

bool tr_dial_probes(const tr_mesh *mesh) {
    return mesh->seeks_majority && tr_is_playing(mesh->seating) && !tr_has_result(mesh->session) &&
           mesh->session->now_ns - mesh->decided_ns > mesh->session->interruption_ns;
}

/* Of two members the later one dials, and of two founders the higher. A guest dials everyone. */
static bool is_ours_to_dial(const tr_mesh *mesh, tr_seat seat) {
    const tr_seating *seating = mesh->seating;
    const tr_seat_address *address = &mesh->addresses[seat];
    const tr_tenure *theirs = &seating->seats[seat].tenure;
    const uint64_t first = seating->seats[seating->own_seat].tenure.first;
    if (!seating->member) {
        return !seating->has_all_ticks && !tr_has_result(mesh->session) &&
               (!mesh->source || theirs->status == TR_SEATED);
    }
    if (theirs->status != TR_SEATED) {
        return theirs->status == TR_VACANT && !theirs->left && tr_dial_probes(mesh);
    }
    return (address->from_game || address->tenure == theirs->first) && (!seating->running || first > 0) &&
           (theirs->first < first || (theirs->first == first && seat < seating->own_seat));
}

static bool is_probe(const tr_mesh *mesh, tr_seat seat) {
    return mesh->seating->member && mesh->seating->seats[seat].tenure.status != TR_SEATED;
}

static bool should_dial(const tr_mesh *mesh, tr_seat seat) {
    const tr_seat_address *address = &mesh->addresses[seat];
    if (!address->text[0] || address->refused || mesh->holders[seat] || tr_is_own(mesh->seating, seat) ||
        mesh->session->now_ns < address->redial_ns || !is_ours_to_dial(mesh, seat)) {
        return false;
    }
    /* A connection that has gone silent may lead to a machine that has since been started again. */
    TR_EACH_REMOTE(remote, mesh) {
        if (remote->dialed && remote->probe == is_probe(mesh, seat) &&
            (!remote->accepted || tr_is_live(mesh, remote)) &&
            strcmp(mesh->addresses[remote->dialed].text, address->text) == 0) {
            return false;
        }
    }
    return !tr_mesh_reaches(mesh, seat);
}

static tr_status dial(tr_mesh *mesh, tr_seat seat, tr_error *error) {
    tr_seat_address *address = &mesh->addresses[seat];
    tr_remote *remote = should_dial(mesh, seat) ? tr_mesh_make_room(mesh) : NULL;
    if (!remote) {
        return TR_OK;
    }
    const tr_status status = tr_channel_dial(mesh->session, &remote->channel, address->text, error);
    remote->dialed = status ? 0 : seat;
    remote->probe = !status && is_probe(mesh, seat);
    address->redial_ns = mesh->session->now_ns + TR_REDIAL_NS;
    return status;
}

/* A connection follows a machine that changes its address. Rosters and later calls must use the new one too. */
static void note_move(tr_mesh *mesh, tr_remote *remote) {
    char text[TR_MAX_ADDRESS + 1];
    if (!remote->bound || !tr_channel_has_moved(mesh->session, &remote->channel, text)) {
        return;
    }
    TR_EACH_CLAIMED_SEAT(seat, remote) {
        tr_seat_address *address = &mesh->addresses[seat];
        memcpy(address->text, text, strlen(text) + 1);
        address->tenure = mesh->seating->seats[seat].tenure.first;
        address->from_game = false;
    }
    mesh->seating->version++;
}

void tr_dial_missing(tr_mesh *mesh) {
    TR_EACH_REMOTE(remote, mesh) {
        note_move(mesh, remote);
    }
    TR_EACH_SEAT(seat, mesh->driver) {
        dial(mesh, seat, NULL);
    }
}

tr_status tr_dial_given(tr_mesh *mesh, const char *const *addresses, tr_error *error) {
    const tr_seating *seating = mesh->seating;
    tr_status status = TR_OK;
    TR_EACH_SEAT(seat, mesh->driver) {
        if (addresses[seat - 1]) {
            mesh->addresses[seat].from_game = true;
            memcpy(mesh->addresses[seat].text, addresses[seat - 1], strlen(addresses[seat - 1]));
        }
        status = status ? status : dial(mesh, seat, error);
    }
    if (!status && !tr_mesh_next(mesh, NULL) && !(seating->member && seating->own_seat == 1)) {
        return tr_error_set(error, TR_ERR_INVALID, "seat %d needs the address of %s", seating->own_seat,
                            seating->member ? "a seat below its own" : "a seat");
    }
    return status;
}
