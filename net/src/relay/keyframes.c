#include "keyframes.h"

#define EXACT_INTERVAL_NS (TR_SECOND_NS / 4)

/* A delayed spectator starts at most a quarter of the delay further behind, and catches up from there. */
enum { PERIODS_IN_DELAY = 4 };

static void free_first(tr_session *session, tr_relay_keyframe **link) {
    tr_relay_keyframe *keyframe = *link;
    *link = keyframe->next;
    tr_transfer_release(session, &keyframe->state);
    tr_free(&session->allocator, keyframe);
}

void tr_keyframes_release(tr_keyframes *keyframes) {
    while (keyframes->first) {
        free_first(keyframes->driver->session, &keyframes->first);
    }
}

static tr_status save(tr_keyframes *keyframes, uint64_t tick, tr_relay_keyframe **saved) {
    const tr_driver *driver = keyframes->driver;
    tr_session *session = driver->session;
    tr_snapshot *snapshot = tr_snapshot_take(driver->world, driver->first_tick + tick, NULL, 0);
    if (!snapshot) {
        return tr_driver_check(driver, tr_world_error(driver->world)->status);
    }
    tr_relay_keyframe *keyframe = tr_alloc_zero(&session->allocator, 1, sizeof *keyframe);
    const tr_status status = keyframe ? tr_transfer_begin(session, &keyframe->state, snapshot, TR_FOR_JOINING)
                                      : tr_session_out_of_memory(session);
    tr_snapshot_destroy(snapshot);
    if (!keyframe || status) {
        tr_free(&session->allocator, keyframe);
        return status;
    }
    keyframe->has_offset = tick == tr_driver_now(driver);
    keyframe->offset = tr_tick_log_end(keyframes->log);
    keyframe->next = keyframes->first;
    *saved = keyframes->first = keyframe;
    return TR_OK;
}

static tr_relay_keyframe *newest_start(const tr_keyframes *keyframes, uint64_t visible) {
    tr_relay_keyframe *keyframe = keyframes->first;
    while (keyframe && !(keyframe->has_offset && keyframe->state.tick <= visible)) {
        keyframe = keyframe->next;
    }
    return keyframe;
}

tr_status tr_keyframes_for_joining(tr_keyframes *keyframes, uint64_t visible, tr_relay_keyframe **found) {
    const uint64_t now = tr_driver_now(keyframes->driver);
    *found = newest_start(keyframes, visible);
    if (visible < now || (*found && now - (*found)->state.tick <= keyframes->driver->tick_rate / 2)) {
        return TR_OK;
    }
    *found = NULL;
    return save(keyframes, now, found);
}

static uint64_t oldest_tick(const tr_driver *driver) {
    return tr_oldest_tick(driver->world) - driver->first_tick;
}

tr_status tr_keyframes_for_correcting(tr_keyframes *keyframes, uint64_t tick, uint64_t visible,
                                      tr_relay_keyframe **found) {
    const uint64_t now_ns = keyframes->driver->session->now_ns;
    if (tick < oldest_tick(keyframes->driver)) {
        const tr_status status = tr_keyframes_for_joining(keyframes, visible, found);
        *found = *found && (*found)->state.tick >= tick ? *found : NULL;
        return status;
    }
    for (*found = keyframes->first; *found && (*found)->state.tick != tick;) {
        *found = (*found)->next;
    }
    if (*found || now_ns < keyframes->next_exact_ns) {
        return TR_OK;
    }
    keyframes->next_exact_ns = now_ns + EXACT_INTERVAL_NS;
    return save(keyframes, tick, found);
}

tr_status tr_keyframes_save_periodic(tr_keyframes *keyframes, uint32_t delay) {
    const tr_driver *driver = keyframes->driver;
    const uint64_t now = tr_driver_now(driver);
    tr_relay_keyframe *keyframe = NULL;
    const tr_status status = now < keyframes->next_periodic ? TR_OK : save(keyframes, now, &keyframe);
    if (keyframe) {
        keyframe->periodic = true;
        keyframes->next_periodic = now + TR_MAX(delay / PERIODS_IN_DELAY, driver->tick_rate);
    }
    return status;
}

uint64_t tr_keyframes_prune(tr_keyframes *keyframes, uint64_t visible) {
    const uint64_t oldest = oldest_tick(keyframes->driver);
    uint64_t offset = tr_tick_log_end(keyframes->log);
    bool has_visible = false;
    for (tr_relay_keyframe **link = &keyframes->first; *link;) {
        const tr_relay_keyframe *keyframe = *link;
        const bool for_spectators = keyframe->periodic && !has_visible;
        has_visible |= keyframe->periodic && keyframe->state.tick <= visible;
        if (keyframe->users == 0 && keyframe->state.tick < oldest && !for_spectators) {
            free_first(keyframes->driver->session, link);
        } else {
            offset = keyframe->has_offset ? TR_MIN(offset, keyframe->offset) : offset;
            link = &(*link)->next;
        }
    }
    return offset;
}
