#include "disputes.h"

#include "membership.h"

static bool has_given_up(const tr_mesh *mesh, const tr_remote *accuser, tr_seat seat) {
    const tr_tenure *theirs = &accuser->roster.tenures[seat];
    return theirs->status != TR_SEATED && theirs->first == mesh->seating->seats[seat].tenure.first;
}

static bool are_in_dispute(const tr_mesh *mesh, const tr_remote *a, const tr_remote *b) {
    return a != b && a->bound && b->bound && (has_given_up(mesh, a, b->seat) || has_given_up(mesh, b, a->seat));
}

static uint32_t count_disputes(const tr_mesh *mesh, const tr_remote *member) {
    uint32_t count = 0;
    TR_EACH_REMOTE(other, mesh) {
        count += are_in_dispute(mesh, member, other);
    }
    return count;
}

/* When the member was last interrupted, if that was lately; otherwise 0. A newcomer is given up after two timeouts. */
static uint64_t trouble_ns(const tr_mesh *mesh, const tr_remote *member) {
    const uint64_t interrupted_ns = mesh->seating->seats[member->seat].interrupted_ns;
    return mesh->session->now_ns - interrupted_ns < 2 * mesh->session->timeout_ns ? interrupted_ns : 0;
}

/* Of two members with as many disputes, the one that goes. */
static bool is_worse(const tr_mesh *mesh, const tr_remote *a, const tr_remote *b) {
    return trouble_ns(mesh, a) != trouble_ns(mesh, b) ? trouble_ns(mesh, a) > trouble_ns(mesh, b) : a->seat > b->seat;
}

/* A member that is in more disputes than any other goes at once. A tie waits for more rosters to come. Then the
 * onlookers take turns by seat, so that the first one's choice has broken the tie before the next must make one. */
void tr_disputes_settle(tr_mesh *mesh) {
    const tr_session *session = mesh->session;
    const tr_remote *worst = NULL;
    uint32_t most = 0;
    uint32_t turn = 1;
    bool tie = false;
    TR_EACH_REMOTE(remote, mesh) {
        const uint32_t count = remote->bound && mesh->seating->running ? count_disputes(mesh, remote) : 0;
        turn += remote->bound && count == 0 && remote->seat < mesh->seating->own_seat;
        tie = count == most || (tie && count < most);
        worst = count > most || (worst && count == most && is_worse(mesh, remote, worst)) ? remote : worst;
        most = TR_MAX(most, count);
    }
    if (worst && tie && session->now_ns - mesh->undisputed_ns < turn * session->interruption_ns) {
        return;
    }
    if (worst) {
        tr_membership_freeze(mesh, worst->seat, TR_BYE_SILENT);
    }
    mesh->undisputed_ns = session->now_ns;
}
