#include "timeouts.h"

#include "membership.h"

static bool is_other_member(const tr_seating *seating, tr_seat seat) {
    return tr_is_playing(seating) && tr_is_seated_elsewhere(seating, seat);
}

static void report_interruptions(tr_mesh *mesh) {
    tr_seating *seating = mesh->seating;
    const tr_session *session = mesh->session;
    const tr_remote *source = seating->running && !seating->has_all_ticks ? tr_mesh_followed(mesh) : NULL;
    TR_EACH_SEAT(seat, mesh->driver) {
        tr_seat_state *state = &seating->seats[seat];
        const bool followed = source && tr_claims(source, seat);
        const uint64_t heard_ns = followed ? source->channel.heard_ns : state->heard_ns;
        if (!followed && !is_other_member(seating, seat)) {
            state->interrupted = false;
        } else if (state->interrupted != (session->now_ns - heard_ns > session->interruption_ns)) {
            state->interrupted = !state->interrupted;
            TR_NOTIFY(mesh->driver, state->interrupted ? TR_MATCH_INTERRUPTED : TR_MATCH_RESUMED, seat, TR_BYE_QUIETLY,
                      "seat %d %s", seat, state->interrupted ? "has gone silent" : "is back");
        }
    }
}

/* The holder is silent, and a machine that called after that wants its seat: it has been started again. */
static bool is_replaced(const tr_mesh *mesh, tr_seat seat) {
    const tr_seat_state *state = &mesh->seating->seats[seat];
    bool replaced = false;
    for (const tr_remote *remote = NULL; state->interrupted && (remote = tr_mesh_next(mesh, remote));) {
        replaced |= tr_claims(remote, seat) && (remote->follower.stage == TR_FOLLOWING || remote->founder) &&
                    remote->hello_ns > state->heard_ns && tr_is_live(mesh, remote);
    }
    return replaced;
}

/* A member sends no inputs to one that has just joined until it has completed the tick of the admission, which a third
 * machine's silence can hold up for a whole timeout. So one that we hear, and have yet to bind, gets a second timeout.
 */
static bool has_timed_out(const tr_mesh *mesh, tr_seat seat) {
    const uint64_t silence = mesh->session->now_ns - mesh->seating->seats[seat].heard_ns;
    return silence > mesh->session->timeout_ns &&
           (mesh->holders[seat] || silence > 2 * mesh->session->timeout_ns || !tr_mesh_reaches(mesh, seat));
}

/* A machine that hears nobody is probably the one that is cut off. It gives up everyone at once, so that its
 * complaints cannot make the others give up each other. */
static void time_out_members(tr_mesh *mesh) {
    const tr_seating *seating = mesh->seating;
    const tr_session *session = mesh->session;
    bool any_late = false;
    bool any_heard = false;
    TR_EACH_SEAT(seat, mesh->driver) {
        const uint64_t silence = session->now_ns - seating->seats[seat].heard_ns;
        any_late |= is_other_member(seating, seat) && has_timed_out(mesh, seat);
        any_heard |= is_other_member(seating, seat) && silence < session->timeout_ns / 2;
    }
    TR_EACH_SEAT(seat, mesh->driver) {
        if (!is_other_member(seating, seat)) {
            continue;
        }
        if (any_late && (!any_heard || has_timed_out(mesh, seat))) {
            tr_membership_freeze(mesh, seat, TR_BYE_SILENT);
        } else if (is_replaced(mesh, seat)) {
            tr_membership_freeze(mesh, seat, TR_BYE_REPLACED);
        }
    }
}

void tr_timeouts_check(tr_mesh *mesh) {
    report_interruptions(mesh);
    time_out_members(mesh);
    TR_EACH_REMOTE(remote, mesh) {
        if (!(remote->bound && mesh->seating->running) &&
            tr_channel_silence(mesh->session, &remote->channel) > mesh->session->timeout_ns) {
            tr_mesh_drop(mesh, remote, TR_BYE_SILENT);
        }
    }
}
