/* Starting a driver, and making it go on from another state. */
#include "driver.h"

#include "sim/src/schema/replicate.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/tracker.h"
#include "snapshot/src/files/transit.h"

#include <inttypes.h>

/* The clocks of a match count fractions of a tick in a double. */
#define MAX_RESUMED_TICK (UINT64_C(1) << 40)

tr_status tr_check_sent_types(const tr_world *world, tr_error *error) {
    TR_EACH_TYPE(type, tr_stateful_types(world)) {
        const tr_type_info *info = tr_type_info_at(world, type);
        if (tr_is_sent(info) && info->layout.size > TR_MAX_SENT_VALUE) {
            return tr_error_set(
                error, TR_ERR_LIMIT,
                "%s is past the limit of %d bytes for a value that is sent; split it, or send it to nobody", info->name,
                TR_MAX_SENT_VALUE);
        }
    }
    return TR_OK;
}

tr_status tr_driver_start(tr_driver *driver, const tr_match_desc *match, uint32_t history, tr_external_source *source,
                          tr_hello *hello, tr_error *error) {
    const tr_allocator *allocator = &driver->session->allocator;
    const bool served = driver->config.mode == TR_SERVER_MODE;
    tr_match_desc started = *match;
    started.late_seats = driver->config.late_seats =
        driver->config.mode == TR_PEER_MODE ? match->late_seats : match->seats;
    if (match->seats == 0) {
        return tr_error_set(error, TR_ERR_INVALID, "a match needs a seat");
    }
    if (driver->config.mode == TR_RELAY_MODE && match->seats > TR_MAX_RELAY_SEATS) {
        return tr_error_set(error, TR_ERR_LIMIT, "a relay match has 1 to %d seats, not %" PRIu32, TR_MAX_RELAY_SEATS,
                            match->seats);
    }
    tr_world *world = driver->world = tr_game_start(&started, history, allocator, error);
    if (!world || (served && tr_check_sent_types(world, error))) {
        return TR_ERR_GAME;
    }
    tr_set_controller(world, TR_BY_DRIVER);
    tr_sparse_saving_start(&driver->saving, world);
    driver->seats = tr_seat_count(world);
    driver->tick_rate = tr_origin_of(world)->tick_rate;
    driver->first_tick = match->first_tick;
    driver->last_tick = driver->config.ticks ? driver->config.ticks : UINT64_MAX;
    /* Track 0 has commands for the next tick, and a router may add those of the tick after while that one ends. */
    if (!tr_timeline_init(&driver->timeline, allocator, driver->seats, tr_input_layout(world)->packed_size) ||
        !tr_timeline_open(&driver->timeline, 0, 2) ||
        !tr_values_reserve(&driver->inputs, allocator, 1, tr_inputs_size(world), 0) ||
        tr_present_attach_driver(world, source) || tr_hello_make(hello, world, &driver->config)) {
        return tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a match");
    }
    return TR_OK;
}

void tr_driver_release(tr_driver *driver) {
    tr_world_destroy(driver->world);
    if (driver->timeline.allocator) {
        tr_timeline_release(&driver->timeline);
    }
    tr_free(&driver->session->allocator, driver->inputs.block);
}

/* The world's history has been reset, and the timeline follows it. Guesses start from the world's present inputs. */
static void restart(tr_driver *driver) {
    tr_world *world = driver->world;
    const tr_layout *layout = tr_input_layout(world);
    const uint8_t *inputs = tr_tick_record_at(world, tr_now(world))->inputs;
    driver->reached = tr_driver_now(driver);
    driver->mispredicted = driver->pruned = 0;
    tr_sparse_saving_start(&driver->saving, world);
    tr_timeline_restart(&driver->timeline, 0, driver->reached, NULL);
    TR_EACH_SEAT(seat, driver) {
        uint8_t packed[TR_MAX_INPUT_SIZE];
        tr_layout_pack(layout, packed, inputs + (size_t)(seat - 1) * layout->size, 1);
        tr_timeline_restart(&driver->timeline, seat, driver->reached, packed);
    }
    /* A load submits the messages from other scenes that the snapshot carries. They belong to the next tick. */
    tr_bytes *carried = &tr_timeline_edit(&driver->timeline, 0, driver->reached + 1)->commands;
    const tr_bytes empty = *carried;
    *carried = *tr_submitted(world);
    *tr_submitted(world) = empty;
}

tr_status tr_driver_load(tr_driver *driver, const tr_snapshot *snapshot) {
    const tr_controller controller = tr_set_controller(driver->world, TR_BY_CALLER);
    const tr_status status = tr_snapshot_load(driver->world, snapshot, NULL, 0);
    tr_set_controller(driver->world, controller);
    if (status) {
        return status;
    }
    restart(driver);
    /* Until the next step the world keeps a copy, so that a save has the messages too. */
    const tr_bytes *carried = &tr_timeline_at(&driver->timeline, 0, driver->reached + 1)->commands;
    return tr_bytes_append(tr_submitted(driver->world), tr_world_allocator(driver->world), carried->items,
                           carried->count)
               ? TR_OK
               : tr_out_of_memory(driver->world);
}

void tr_driver_skip_to(tr_driver *driver, uint64_t tick) {
    tr_world *world = driver->world;
    const tr_layout *layout = tr_input_layout(world);
    tr_history_reset(world, driver->first_tick + tick);
    tr_trackers_mark_undone(world, tr_stateful_types(world));
    TR_EACH_SEAT(seat, driver) {
        tr_layout_unpack(layout, driver->inputs.bytes + (size_t)(seat - 1) * layout->size,
                         tr_timeline_latest(&driver->timeline, seat)->input, 1);
    }
    tr_store_inputs(world, tr_tick_record_at(world, tr_now(world)), driver->inputs.bytes);
    restart(driver);
}

tr_status tr_driver_resume(tr_driver *driver, const tr_snapshot *from, tr_error *error) {
    tr_world *world = driver->world;
    if (!from->whole) {
        return tr_error_set(error, TR_ERR_INVALID, "cannot resume from a snapshot of only some types");
    }
    tr_status status = tr_driver_load(driver, from);
    status = status ? status : tr_seat_founders(world, driver->seats - driver->config.late_seats);
    if (status) {
        return tr_error_set(error, status, "cannot resume: %s", tr_world_error(world)->message);
    }
    if (from->tick < driver->first_tick || driver->reached > MAX_RESUMED_TICK) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "cannot resume: the snapshot is of tick %" PRIu64 ", and the match begins at %" PRIu64
                            "; give the `first_tick` of the match that was saved",
                            from->tick, driver->first_tick);
    }
    if (driver->reached >= driver->last_tick) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "cannot resume: the snapshot is %" PRIu64 " ticks into a match of %" PRIu64
                            "; the length counts from the first tick, so make it longer",
                            driver->reached, driver->last_tick);
    }
    return TR_OK;
}

tr_snapshot *tr_driver_take_snapshot(const tr_driver *driver) {
    tr_snapshot *snapshot = tr_snapshot_take(driver->world, tr_final_tick(driver->world), NULL, 0);
    const tr_seat_tick *next = tr_timeline_at(&driver->timeline, 0, tr_driver_final(driver) + 1);
    if (snapshot && !tr_transit_has_submitted(snapshot) &&
        !tr_transit_add_submitted(snapshot, driver->world, &next->commands)) {
        tr_snapshot_destroy(snapshot);
        return NULL;
    }
    return snapshot;
}
