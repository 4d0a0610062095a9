#include "timeouts.h"

#include "disputes.h"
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
        if (state->interrupted || (mesh->holders[seat] && !tr_is_live(mesh, mesh->holders[seat]))) {
            state->interrupted_ns = session->now_ns;
        }
    }
}

/* The holder is silent, and a machine that called after that wants its seat: it has been started again. A founder
 * that only answers our call is the holder itself. */
static bool is_replaced(const tr_mesh *mesh, tr_seat seat) {
    const tr_seat_state *state = &mesh->seating->seats[seat];
    bool replaced = false;
    for (const tr_remote *remote = NULL; state->interrupted && (remote = tr_mesh_next(mesh, remote));) {
        replaced |= tr_claims(remote, seat) &&
                    (remote->follower.stage == TR_FOLLOWING || (remote->founder && !remote->dialed)) &&
                    remote->hello_ns > state->heard_ns && tr_is_live(mesh, remote);
    }
    return replaced;
}

/* Whether the seat has been given to a machine that we still hear as a guest. */
static bool is_still_guest(const tr_mesh *mesh, tr_seat seat) {
    bool guest = false;
    TR_EACH_REMOTE(remote, mesh) {
        guest |= tr_claims(remote, seat) && tr_is_live(mesh, remote) && remote->has_roster &&
                 !(remote->roster.flags & TR_IS_MEMBER);
    }
    return guest && !mesh->holders[seat];
}

static bool may_await_admission(const tr_mesh *mesh, tr_seat seat) {
    const tr_seat source = mesh->seating->seats[seat].source;
    return is_still_guest(mesh, seat) ||
           (!mesh->holders[seat] && source && tr_is_seated_elsewhere(mesh->seating, source));
}

/* A source tells its guest of an admission, and a member sends a newcomer inputs, only once it has completed the tick
 * of the admission. A third machine's silence can hold that up for a whole timeout, so until then there is a second. */
static bool has_timed_out(const tr_mesh *mesh, tr_seat seat) {
    const uint64_t silence = mesh->session->now_ns - mesh->seating->seats[seat].heard_ns;
    return silence > mesh->session->timeout_ns &&
           (silence > 2 * mesh->session->timeout_ns ||
            !(tr_mesh_awaits_binding(mesh, seat) || may_await_admission(mesh, seat)));
}

/* A guest that was admitted by a member that has since gone may never have been told, or may have left. But one that we
 * have not met may only be slow to call us, as when we were both guests at once. */
static bool was_never_seated(const tr_mesh *mesh, tr_seat seat) {
    const tr_seat_state *state = &mesh->seating->seats[seat];
    const tr_seat_state *source = &mesh->seating->seats[state->source];
    /* The source's last packets may be what tells it. */
    const uint64_t waited_ns = mesh->session->now_ns - TR_MAX(state->met_ns, source->heard_ns);
    return state->source && source->tenure.status != TR_SEATED && (state->met_as_guest || state->guest_has_left) &&
           waited_ns > mesh->session->interruption_ns && !mesh->holders[seat] && !tr_mesh_reaches(mesh, seat);
}

static void note_meeting(tr_mesh *mesh, tr_seat seat) {
    tr_seat_state *state = &mesh->seating->seats[seat];
    if (!state->met_as_guest && is_still_guest(mesh, seat)) {
        state->met_as_guest = true;
        state->met_ns = mesh->session->now_ns;
    }
}

static bool hears_a_member(const tr_mesh *mesh) {
    const tr_seating *seating = mesh->seating;
    bool heard = false;
    TR_EACH_SEAT(seat, mesh->driver) {
        heard |= is_other_member(seating, seat) &&
                 mesh->session->now_ns - seating->seats[seat].heard_ns < mesh->session->timeout_ns / 2;
    }
    return heard;
}

/* After this machine has been cut off or asleep, the others are not all heard again at the same moment. Their silence
 * was not their fault, so they get a little longer. A machine whose every frame is that slow must still time out. */
static bool is_recovering(tr_timeouts *timeouts, bool any_heard) {
    const tr_session *session = timeouts->mesh->session;
    const bool slept = session->now_ns - timeouts->checked_ns > session->timeout_ns / 2;
    if ((slept && !timeouts->slept) || (timeouts->alone && any_heard)) {
        timeouts->grace_ns = session->now_ns + session->timeout_ns / 4;
    }
    timeouts->slept = slept;
    timeouts->alone = !any_heard;
    timeouts->checked_ns = session->now_ns;
    return session->now_ns < timeouts->grace_ns;
}

/* A machine that hears nobody is probably the one that is cut off. It gives up everyone at once, so that it has nobody
 * left to complain to. */
static void time_out_members(tr_timeouts *timeouts) {
    tr_mesh *mesh = timeouts->mesh;
    const bool any_heard = hears_a_member(mesh);
    bool any_late = false;
    if (!is_recovering(timeouts, any_heard)) {
        TR_EACH_SEAT(seat, mesh->driver) {
            any_late |= is_other_member(mesh->seating, seat) && has_timed_out(mesh, seat);
        }
    }
    TR_EACH_SEAT(seat, mesh->driver) {
        if (!is_other_member(mesh->seating, seat)) {
            continue;
        }
        note_meeting(mesh, seat);
        if ((any_late && (!any_heard || has_timed_out(mesh, seat))) || was_never_seated(mesh, seat)) {
            tr_membership_freeze(mesh, seat, TR_BYE_SILENT);
        } else if (is_replaced(mesh, seat)) {
            tr_membership_freeze(mesh, seat, TR_BYE_REPLACED);
        }
    }
}

void tr_timeouts_check(tr_timeouts *timeouts) {
    tr_mesh *mesh = timeouts->mesh;
    report_interruptions(mesh);
    time_out_members(timeouts);
    tr_membership_update(mesh);
    tr_disputes_settle(mesh);
    TR_EACH_REMOTE(remote, mesh) {
        if (!(remote->bound && mesh->seating->running) &&
            tr_channel_silence(mesh->session, &remote->channel) > mesh->session->timeout_ns) {
            tr_mesh_drop(mesh, remote, TR_BYE_SILENT);
        }
    }
}
