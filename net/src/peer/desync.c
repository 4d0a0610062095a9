#include "desync.h"

#include "net/src/session/explain.h"

enum { MAX_ATTEMPTS = 4, SMALL_STATE = 1 << 20, RECORD_BYTES = 48 };

/* Attempt 0 is none. */
static void begin_attempt(tr_desync *desync, uint32_t attempt, uint64_t tick) {
    tr_snapshot_destroy(desync->ours);
    tr_snapshot_destroy(desync->theirs);
    *desync = (tr_desync){.binding = desync->binding,
                          .attempt = attempt,
                          .tick = tick,
                          .state_due = attempt > 0 && attempt <= MAX_ATTEMPTS,
                          .active_ns = desync->active_ns};
}

void tr_desyncs_release(tr_desyncs *desyncs) {
    for (size_t i = 0; i < TR_COUNT_OF(desyncs->with); i++) {
        begin_attempt(&desyncs->with[i], 0, 0);
    }
}

/* The most bytes that another machine's state is allowed. */
static uint32_t state_limit(const tr_world *world) {
    uint64_t size = tr_origin_of(world)->setup.count;
    TR_EACH_TYPE(type, tr_stateful_types(world)) {
        const tr_arena *arena = tr_arena_at(world, type);
        size += (uint64_t)arena->count * (RECORD_BYTES + arena->size);
    }
    return (uint32_t)TR_MIN(2 * size + SMALL_STATE, TR_MAX_TRANSFER);
}

tr_status tr_desyncs_receive_fragment(tr_desyncs *desyncs, tr_remote *remote, tr_reader *reader) {
    const tr_mesh *mesh = desyncs->mesh;
    const tr_status status =
        tr_transfer_receive(mesh->session, &remote->incoming, reader, state_limit(mesh->driver->world));
    if (!status) {
        desyncs->with[remote->seat].active_ns = mesh->session->now_ns;
    }
    return status;
}

bool tr_desyncs_are_pending(const tr_desyncs *desyncs, const tr_remote *remote) {
    const tr_mesh *mesh = desyncs->mesh;
    const tr_desync *desync = &desyncs->with[remote->seat];
    return remote->outgoing.size > 0 || (mesh->checksums->mismatch[remote->seat] && !desync->closed &&
                                         mesh->session->now_ns - desync->active_ns < mesh->session->timeout_ns);
}

/* Each attempt allows a second more for its proposal to arrive. */
static uint64_t lead_of(const tr_driver *driver, uint32_t attempt) {
    return (uint64_t)(attempt - 1) * driver->tick_rate;
}

static tr_status send_state(tr_mesh *mesh, tr_remote *remote, tr_desync *desync) {
    const tr_driver *driver = mesh->driver;
    const tr_tick tick = driver->first_tick + desync->tick;
    if (!desync->ours && tick < tr_oldest_tick(driver->world)) {
        begin_attempt(desync, desync->attempt + 1,
                      TR_MIN(tr_driver_final(driver) + lead_of(driver, desync->attempt + 1), driver->last_tick));
        desync->proposal_due = desync->state_due;
        return TR_OK;
    }
    desync->ours = desync->ours ? desync->ours : tr_snapshot_take(driver->world, tick, NULL, 0);
    const tr_status status = desync->ours
                                 ? tr_transfer_begin(mesh->session, &remote->outgoing, desync->ours, desync->attempt)
                                 : tr_session_out_of_memory(mesh->session);
    desync->state_due = status == TR_ERR_NO_MEMORY;
    return status;
}

static tr_status explain(const tr_driver *driver, tr_seat seat, tr_desync *desync) {
    const tr_status status = tr_explain_desync(driver, seat, desync->ours, desync->theirs);
    desync->explained = !status;
    desync->closed = status != TR_ERR_NO_MEMORY;
    return desync->closed ? TR_OK : status;
}

/* The state that is arriving is the other side's proposal. */
static void follow_proposal(tr_mesh *mesh, const tr_remote *remote, tr_desync *desync) {
    const tr_driver *driver = mesh->driver;
    const tr_transfer *incoming = &remote->incoming;
    if (incoming->purpose != TR_FOR_JOINING && incoming->purpose <= MAX_ATTEMPTS &&
        incoming->tick <= TR_MIN(tr_stream_horizon(driver) + lead_of(driver, incoming->purpose), driver->last_tick) &&
        (incoming->purpose > desync->attempt ||
         (incoming->purpose == desync->attempt && incoming->tick > desync->tick && !desync->proposed_later))) {
        tr_checksums_report(mesh->checksums, remote->seat, incoming->tick);
        begin_attempt(desync, incoming->purpose, incoming->tick);
        desync->proposed_later = true;
    }
}

static tr_status exchange_states(tr_mesh *mesh, tr_remote *remote, tr_desync *desync) {
    tr_session *session = mesh->session;
    tr_transfer *incoming = &remote->incoming;
    if (desync->attempt == 0 && mesh->checksums->mismatch[remote->seat]) {
        begin_attempt(desync, 1, mesh->checksums->mismatch[remote->seat]);
    }
    follow_proposal(mesh, remote, desync);
    if (desync->state_due || remote->outgoing.size > 0) {
        desync->active_ns = session->now_ns;
    }
    const tr_status status =
        desync->state_due && desync->tick <= tr_driver_final(mesh->driver) ? send_state(mesh, remote, desync) : TR_OK;
    if (desync->proposal_due && desync->state_due) {
        desync->proposal_due =
            !tr_transfer_announce(session, &remote->channel, &remote->outgoing, desync->attempt, desync->tick);
    }
    if (!status && tr_transfer_is_whole(incoming)) {
        tr_error error = {0};
        if (!desync->theirs && incoming->purpose == desync->attempt && incoming->tick == desync->tick) {
            desync->theirs = tr_transfer_open(session, incoming, &error);
        }
        if (!desync->theirs && error.status == TR_ERR_NO_MEMORY) {
            return tr_session_out_of_memory(session);
        }
        tr_transfer_release(session, incoming);
    }
    return status || !desync->ours || !desync->theirs ? status : explain(mesh->driver, remote->seat, desync);
}

tr_status tr_desyncs_update(tr_desyncs *desyncs) {
    tr_status status = TR_OK;
    TR_EACH_REMOTE(remote, desyncs->mesh) {
        if (!remote->bound) {
            continue;
        }
        tr_desync *desync = &desyncs->with[remote->seat];
        if (desync->binding != remote->binding) {
            desync->binding = remote->binding;
            begin_attempt(desync, 0, 0);
        }
        status = status || desync->closed ? status : exchange_states(desyncs->mesh, remote, desync);
    }
    return status;
}
