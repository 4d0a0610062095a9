#include "verifier.h"

#include "net/src/session/explain.h"
#include "net/src/session/result.h"
#include "snapshot/src/files/recorder.h"

#include <treering/checksum.h>

#include <inttypes.h>

static tr_driver *driver_of(const tr_verifier *verifier) {
    return verifier->downlink->uplink->driver;
}

static void replace(tr_snapshot **held, tr_snapshot *snapshot) {
    tr_snapshot_destroy(*held);
    *held = snapshot;
}

void tr_verifier_release(tr_verifier *verifier) {
    replace(&verifier->pending, NULL);
    replace(&verifier->ours, NULL);
    replace(&verifier->theirs, NULL);
}

static void begin_desync(tr_verifier *verifier) {
    verifier->desynced = verifier->request_due = verifier->downlink->awaits_correction = true;
    verifier->desync = verifier->checked;
}

/* Keeps our state of the tick that the relay's will be of, before that leaves the history. */
static tr_status keep_own_state(tr_verifier *verifier) {
    const tr_driver *driver = driver_of(verifier);
    const tr_transfer *incoming = &verifier->downlink->incoming;
    const uint64_t wanted = incoming->size ? incoming->tick : verifier->desync.tick;
    const tr_tick tick = driver->first_tick + wanted;
    if (!verifier->desynced || wanted > tr_driver_final(driver) || tick < tr_oldest_tick(driver->world) ||
        (verifier->pending && tr_snapshot_tick(verifier->pending) == tick)) {
        return TR_OK;
    }
    replace(&verifier->pending, tr_snapshot_take(driver->world, tick, NULL, 0));
    return verifier->pending ? TR_OK : tr_world_error(driver->world)->status;
}

static void report_seats(tr_verifier *verifier) {
    const tr_driver *driver = driver_of(verifier);
    const tr_hello *hello = &verifier->downlink->uplink->hello;
    const tr_tick tick = driver->first_tick + verifier->checked.tick;
    const tr_seatset *present = &tr_tick_record_at(driver->world, tick)->present;
    if (verifier->checked.tick < verifier->replay_until || !memcmp(present, &verifier->reported, sizeof *present)) {
        return;
    }
    TR_EACH_SEAT(seat, driver) {
        const bool joins = tr_seatset_has(present, seat);
        /* About our own seat, TR_MATCH_DISCONNECTED says that the connection has ended for good. */
        const bool own = seat >= hello->seat && seat < hello->seat + hello->seat_count;
        if (joins != tr_seatset_has(&verifier->reported, seat) && (joins || !own)) {
            tr_session_notify(driver->session, joins ? TR_MATCH_JOINED : TR_MATCH_DISCONNECTED, seat, tick,
                              TR_BYE_QUIETLY, joins ? "seat %d has joined" : "seat %d has left", seat);
        }
    }
    verifier->reported = *present;
}

tr_status tr_verifier_check(tr_verifier *verifier) {
    const tr_driver *driver = driver_of(verifier);
    while (verifier->checked.tick < tr_driver_final(driver)) {
        tr_log_position next = verifier->checked;
        tr_reader record = {0};
        tr_relayed_tick parts;
        tr_tick_log_next(&verifier->downlink->stream, &next, &record);
        tr_relayed_tick_read(driver, next.tick, record, &parts);
        const tr_tick tick = driver->first_tick + next.tick;
        const bool compares = parts.has_checksum && !verifier->desynced;
        uint64_t ours = 0;
        const tr_status status = compares ? tr_checksum(driver->world, tick, &ours) : TR_OK;
        if (status) {
            return status;
        }
        verifier->checked = next;
        verifier->last_checksum = parts.checksum;
        driver->session->stats.checksums_compared += compares;
        report_seats(verifier);
        if (compares && ours != parts.checksum) {
            begin_desync(verifier);
            tr_session_notify(driver->session, TR_MATCH_DESYNC, TR_SERVER, tick, TR_BYE_QUIETLY,
                              "the server has another checksum at tick %" PRIu64, tick);
        } else if (compares) {
            verifier->failures = 0;
        }
    }
    tr_tick_log_trim(&verifier->downlink->stream,
                     verifier->desynced ? verifier->desync.offset : verifier->checked.offset);
    return keep_own_state(verifier);
}

/* A predicted tick may pass once its inputs are known. A final one has passed on the relay, so the state is wrong. */
tr_status tr_verifier_excuse(tr_verifier *verifier, tr_status failure) {
    const tr_driver *driver = driver_of(verifier);
    if (!verifier->stuck && tr_driver_now(driver) < verifier->downlink->decoded.tick) {
        verifier->stuck = true;
        verifier->failures++;
        if (!verifier->desynced) {
            begin_desync(verifier);
            TR_NOTIFY(driver, TR_MATCH_DESYNC, TR_SERVER, TR_BYE_QUIETLY,
                      "a tick that the server has run fails here: %.200s", driver->session->error.message);
        }
    }
    return verifier->stuck && verifier->failures > 1 ? failure : TR_OK;
}

static void request_state(tr_verifier *verifier) {
    tr_uplink *uplink = verifier->downlink->uplink;
    if (verifier->request_due && uplink->state == TR_UPLINK_SEATED) {
        tr_packet packet;
        tr_put_varint(tr_packet_begin(&packet, TR_PACKET_STATE_REQUEST, true), verifier->desync.tick);
        verifier->request_due = !tr_channel_send(uplink->driver->session, &uplink->channel, &packet);
    }
}

/* Sets `*kept` if it takes over `theirs`. Only a lack of memory is a failure. */
static tr_status explain(tr_verifier *verifier, tr_snapshot *theirs, bool *kept) {
    if (!verifier->pending || tr_snapshot_tick(verifier->pending) != tr_snapshot_tick(theirs)) {
        return TR_OK;
    }
    const tr_status status = tr_explain_desync(driver_of(verifier), TR_SERVER, verifier->pending, theirs);
    if (!status) {
        replace(&verifier->ours, verifier->pending);
        replace(&verifier->theirs, theirs);
        verifier->pending = NULL;
        *kept = true;
    }
    return status == TR_ERR_NO_MEMORY ? status : TR_OK;
}

/* The world has loaded a state, and the stream goes on from there. */
static void go_on_from(tr_verifier *verifier, const tr_snapshot *snapshot, uint64_t final_before) {
    tr_downlink *downlink = verifier->downlink;
    const tr_driver *driver = driver_of(verifier);
    tr_log_position position = downlink->has_state ? verifier->desync : (tr_log_position){driver->reached, 0};
    for (tr_reader record; position.tick < driver->reached;) {
        tr_tick_log_next(&downlink->stream, &position, &record);
    }
    /* A state from long before is of a match that has begun anew, or for a spectator that the relay delays. */
    const bool replays = downlink->has_state || final_before <= position.tick + driver->tick_rate;
    verifier->replay_until = replays ? TR_MAX(verifier->replay_until, final_before) : 0;
    tr_downlink_restart(downlink, position);
    tr_transfer_release(driver->session, &downlink->incoming);
    verifier->checked = position;
    verifier->last_checksum = tr_snapshot_checksum(snapshot);
    verifier->desynced = verifier->request_due = verifier->stuck = downlink->awaits_correction = false;
    verifier->start_due = true;
}

static tr_status load_state(tr_verifier *verifier) {
    tr_downlink *downlink = verifier->downlink;
    tr_driver *driver = driver_of(verifier);
    const uint64_t final = tr_driver_final(driver);
    const bool had_recording = tr_recording_has_state(driver->world);
    tr_error error = {TR_ERR_DAMAGED, "it is older than the desync"};
    tr_snapshot *snapshot = downlink->has_state && downlink->incoming.tick < verifier->desync.tick
                                ? NULL
                                : tr_transfer_open(driver->session, &downlink->incoming, &error);
    bool kept = false;
    if (snapshot) {
        error = downlink->has_state && explain(verifier, snapshot, &kept) ? driver->session->error
                                                                          : tr_downlink_load(downlink, snapshot);
    }
    verifier->ended_recording |= had_recording && !tr_is_recording(driver->world);
    if (snapshot && !error.status) {
        go_on_from(verifier, snapshot, final);
    } else if (error.status != TR_ERR_NO_MEMORY) {
        tr_transfer_release(driver->session, &downlink->incoming);
        tr_uplink_refuse(downlink->uplink, "cannot use the state of the server:", error.message);
    }
    tr_snapshot_destroy(kept ? NULL : snapshot);
    return error.status == TR_ERR_NO_MEMORY ? tr_session_out_of_memory(driver->session) : TR_OK;
}

static void announce_start(tr_verifier *verifier) {
    const tr_driver *driver = driver_of(verifier);
    tr_set_recordability(driver->world, TR_RECORDABLE, NULL);
    tr_release_final(driver->world);
    TR_NOTIFY(driver, TR_MATCH_STARTED, verifier->downlink->uplink->hello.seat, TR_BYE_QUIETLY,
              "following the server from tick %" PRIu64 "%s", tr_now(driver->world),
              verifier->ended_recording ? ", which has ended the recording" : "");
    verifier->start_due = verifier->ended_recording = false;
    report_seats(verifier);
}

/* A later state than that of the desync waits until we have run its tick too, so that the two can be compared. */
static bool can_load(const tr_verifier *verifier) {
    const tr_downlink *downlink = verifier->downlink;
    const uint64_t reached = verifier->stuck ? downlink->arrived.tick : tr_driver_final(driver_of(verifier));
    return tr_transfer_is_whole(&downlink->incoming) && (!downlink->has_state || downlink->incoming.tick <= reached);
}

tr_status tr_verifier_update(tr_verifier *verifier, bool *corrected) {
    tr_downlink *downlink = verifier->downlink;
    /* A new connection begins with a state of its own. */
    verifier->desynced &= downlink->has_state;
    verifier->request_due &= downlink->has_state;
    const bool was_desynced = verifier->desynced;
    request_state(verifier);
    tr_status status = tr_driver_check(driver_of(verifier), keep_own_state(verifier));
    status = status || !can_load(verifier) ? status : load_state(verifier);
    if (!verifier->desynced) {
        replace(&verifier->pending, NULL);
    }
    *corrected = was_desynced && !verifier->desynced;
    tr_downlink_scan(downlink);
    if (verifier->start_due && downlink->has_state && (downlink->header.running || downlink->arrived.offset > 0)) {
        announce_start(verifier);
    }
    return status;
}

tr_status tr_verifier_conclude(tr_verifier *verifier) {
    const tr_downlink *downlink = verifier->downlink;
    const tr_driver *driver = driver_of(verifier);
    const bool closed = downlink->uplink->state == TR_UPLINK_CLOSED && !can_load(verifier);
    const bool played_out = !downlink->has_state || verifier->checked.tick == downlink->arrived.tick || verifier->stuck;
    if (tr_has_result(driver->session) || !played_out) {
        return TR_OK;
    }
    if (downlink->has_state && verifier->checked.tick == driver->last_tick && (closed || !verifier->desynced)) {
        uint64_t ours = 0;
        const tr_status status = tr_checksum(driver->world, tr_final_tick(driver->world), &ours);
        if (!status) {
            tr_result_compare(driver, ours, verifier->last_checksum);
        }
        return tr_driver_check(driver, status);
    }
    if (closed) {
        tr_result_cut_off(driver, "the server closed the connection before the end of the match");
    }
    return TR_OK;
}
