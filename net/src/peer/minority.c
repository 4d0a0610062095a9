#include "minority.h"

#include "dial.h"

/* Those who stay on this side are not told why we go. They find the majority by themselves, or play on. */
static void become_guest(tr_guest *guest, const tr_remote *found) {
    tr_mesh *mesh = guest->mesh;
    tr_seating *seating = mesh->seating;
    TR_NOTIFY(mesh->driver, TR_MATCH_REJOINING, found->seat, TR_BYE_QUIETLY,
              "seat %d has gone on with a majority; rejoining it", found->seat);
    TR_EACH_REMOTE(remote, mesh) {
        if (!remote->probe) {
            tr_mesh_close(mesh, remote, TR_BYE_QUIETLY);
        }
        remote->probe = false;
    }
    /* This side's tenures mean nothing on the other, whose rosters have the addresses that count. */
    TR_EACH_SEAT(seat, mesh->driver) {
        mesh->addresses[seat].tenure = 0;
        mesh->checksums->mismatch[seat] = 0;
    }
    const uint64_t version = seating->version;
    tr_seating_init(seating, mesh->driver, seating->own_seat, seating->own_count, true);
    seating->version = version;
    *guest = (tr_guest){
        .mesh = mesh, .backlog = {guest->backlog.items, 0, guest->backlog.capacity}, .least_list = found->roster.list};
    tr_guest_begin(mesh);
}

void tr_minority_update(tr_guest *guest, tr_verdict *verdict) {
    tr_mesh *mesh = guest->mesh;
    tr_votes *votes = &mesh->seating->votes;
    if (!tr_is_playing(mesh->seating) || tr_votes_all_in_effect(votes)) {
        mesh->decided_ns = mesh->session->now_ns;
    }
    TR_EACH_REMOTE(remote, mesh) {
        /* Its later list may be one that we backed before the split, and then this side may be the majority. */
        if (remote->probe && tr_is_player(remote)) {
            tr_votes_learn_effect(votes, remote->roster.list_id);
        }
        if (remote->probe && !tr_dial_probes(mesh)) {
            tr_mesh_close(mesh, remote, TR_BYE_QUIETLY);
        } else if (remote->probe && tr_is_player(remote) && remote->roster.list > votes->decided) {
            verdict->kind = verdict->kind == TR_AGREED ? TR_AGREED : TR_NO_VERDICT;
            become_guest(guest, remote);
        }
    }
}
