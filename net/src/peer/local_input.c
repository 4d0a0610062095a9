#include "local_input.h"

#include "followers.h"
#include "sim/src/logic/commands.h"
#include "sim/src/store/guard.h"

/* The bytes of as many whole commands from the front of a queue as one tick can carry. */
static size_t first_commands(const tr_driver *driver, const uint8_t *queue, size_t queued) {
    size_t size = 0;
    for (tr_command_cursor c = tr_commands_in(queue, queued);
         tr_commands_next(driver->world, &c) && c.reader.at - queue <= TR_MAX_RUN_COMMANDS;) {
        size = (size_t)(c.reader.at - queue);
    }
    return size;
}

static bool fits_in_remaining_ticks(const tr_driver *driver, tr_seat seat) {
    const tr_bytes *pending = &driver->timeline.tracks[seat].pending;
    size_t carried = 0;
    /* Any tick carries at least this much, so the queue is seldom walked. */
    const size_t least = TR_MAX_RUN_COMMANDS - TR_MAX_COMMAND_SIZE;
    for (uint64_t ticks = driver->last_tick - tr_driver_known(driver, seat); ticks > 0; ticks--) {
        if ((pending->count - carried) / least < ticks) {
            return true;
        }
        carried += first_commands(driver, pending->items + carried, pending->count - carried);
    }
    return carried == pending->count;
}

/* An input is asked for only once, so the commands that go with it get their room first. */
static bool reserve_next_tick(tr_driver *driver, tr_seat seat) {
    tr_timeline *timeline = &driver->timeline;
    tr_seat_tick *next = tr_timeline_edit(timeline, seat, tr_driver_known(driver, seat) + 1);
    return TR_RESERVE(timeline->allocator, next->commands,
                      TR_MIN(timeline->tracks[seat].pending.count, (uint32_t)TR_MAX_RUN_COMMANDS));
}

tr_status tr_local_input_submit(tr_driver *driver, const tr_command *command) {
    tr_error *error = &driver->session->error;
    tr_bytes *pending = &driver->timeline.tracks[command->seat].pending;
    const uint32_t before = pending->count;
    if (tr_driver_queue_command(driver, pending, command,
                                tr_driver_known(driver, command->seat) == driver->last_tick)) {
        return error->status;
    }
    const bool fits = fits_in_remaining_ticks(driver, command->seat);
    if (fits && reserve_next_tick(driver, command->seat)) {
        return TR_OK;
    }
    pending->count = before;
    return fits ? tr_session_out_of_memory(driver->session)
                : tr_error_set(error, TR_ERR_FINAL, "the commands that wait already fill the match's last ticks");
}

static void ask(tr_mesh *mesh, tr_seat seat) {
    tr_driver *driver = mesh->driver;
    tr_bytes *pending = &driver->timeline.tracks[seat].pending;
    tr_seat_tick *next = tr_driver_ask_input(driver, seat, 0);
    const size_t size = first_commands(driver, pending->items, pending->count);
    (void)tr_bytes_append(&next->commands, driver->timeline.allocator, pending->items, size);
    tr_bytes_drop_front(pending, size);
    if (seat == mesh->seating->own_seat) {
        next->event = tr_followers_propose(mesh, next->tick);
    }
    tr_driver_commit(driver, seat);
}

tr_status tr_local_input_supply(tr_mesh *mesh, uint64_t wanted) {
    const tr_seating *seating = mesh->seating;
    for (int asked = 0; asked < 2 && tr_driver_known(mesh->driver, seating->own_seat) < wanted; asked++) {
        TR_EACH_OWN_SEAT(seat, seating) {
            if (!reserve_next_tick(mesh->driver, seat)) {
                return tr_out_of_memory(mesh->driver->world);
            }
        }
        TR_EACH_OWN_SEAT(seat, seating) {
            ask(mesh, seat);
        }
    }
    return TR_OK;
}
