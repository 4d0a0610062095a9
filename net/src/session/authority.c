#include "authority.h"

#include "clients.h"
#include "sim/src/store/guard.h"

static tr_status supply(void *user, uint64_t tick) {
    const tr_clients *clients = user;
    tr_driver *driver = clients->driver;
    /* A copy, since the step may fail and be supplied again. A caller's seats are in a row. */
    tr_command_budget budget = {0};
    TR_EACH_SEAT(seat, driver) {
        const tr_server_seat *state = &clients->seats[seat];
        budget = state->caller && state->caller->seat == seat ? state->caller->budget : budget;
        if (!driver->timeline.tracks[seat].ring) {
            continue;
        }
        tr_seat_tick *next = tr_timeline_edit(&driver->timeline, seat, tick);
        next->commands.count = 0;
        next->event.kind = tr_seat_wants_to_play(state) ? TR_SEAT_JOINS : TR_SEAT_NO_EVENT;
        next->event.kind = state->leave_due ? TR_SEAT_LEAVES : next->event.kind;
        /* A seat gives input from the tick after its join. */
        next->has_input &= tr_seat_is_playing(state);
        if (tr_seat_is_playing(state) && !tr_inbox_supply(&state->inbox, &budget, next)) {
            return tr_out_of_memory(driver->world);
        }
    }
    return TR_OK;
}

static tr_status between_ticks(void *user) {
    const tr_clients *clients = user;
    return clients->service->between_ticks ? clients->service->between_ticks(clients->service_user) : TR_OK;
}

static tr_status stepped(void *user) {
    const tr_clients *clients = user;
    tr_driver *driver = clients->driver;
    TR_EACH_SEAT(seat, driver) {
        tr_server_seat *state = &clients->seats[seat];
        tr_timeline_advance(&driver->timeline, seat);
        if (tr_seat_is_playing(state)) {
            tr_inbox_consume(&state->inbox, &state->caller->budget);
        } else if (state->leave_due) {
            state->leave_due = state->joined = false;
        } else if (tr_seat_wants_to_play(state)) {
            state->joined = true;
            TR_NOTIFY(driver, TR_MATCH_JOINED, seat, TR_BYE_QUIETLY, "seat %d has joined", seat);
        }
    }
    return between_ticks(user);
}

static void list_sampling(void *user, tr_seat seat, tr_fix lag, tr_sampling *sampling) {
    const tr_clients *clients = user;
    if (clients->service->sampling && clients->seats[seat].caller) {
        clients->service->sampling(clients->service_user, clients->seats[seat].caller, lag, sampling);
    }
}

static void drop_own_command(tr_driver *driver, const tr_culprit *culprit) {
    tr_bytes *commands = &tr_timeline_edit(&driver->timeline, 0, tr_driver_now(driver) + 1)->commands;
    uint8_t *rest = commands->items + commands->count - culprit->unseated_after;
    memmove(rest - culprit->unseated_size, rest, culprit->unseated_after);
    commands->count -= culprit->unseated_size;
    tr_session_notify(driver->session, TR_MATCH_REFUSED, 0, tr_now(driver->world) + 1, TR_BYE_HARMFUL,
                      "the server's own %s is dropped: %.200s", culprit->what, culprit->why);
}

static void blame(const tr_culprit *culprit, void *user) {
    tr_clients *clients = user;
    tr_driver *driver = clients->driver;
    tr_server_seat *state = &clients->seats[culprit->seat];
    const bool comes_with_input = !culprit->command || culprit->command->kind == TR_SEAT_LAG;
    if (culprit->unseated_size > 0) {
        drop_own_command(driver, culprit);
    } else if (culprit->command && culprit->command->kind == TR_LEAVE) {
        state->leave_due = state->joined = false;
        tr_driver_report_culprit(driver, culprit);
    } else if (state->caller && comes_with_input && tr_inbox_stop_guessing(&state->inbox)) {
        tr_session_notify(driver->session, TR_MATCH_REFUSED, 0, tr_now(driver->world) + 1, TR_BYE_HARMFUL,
                          "the guess of seat %d's input is dropped: %.200s", culprit->seat, culprit->why);
    } else if (state->caller) {
        tr_driver_report_culprit(driver, culprit);
        tr_clients_drop(clients, state->caller, TR_BYE_HARMFUL);
    }
}

const tr_policy tr_server_policy = {.prepare = between_ticks,
                                    .supply = supply,
                                    .stepped = stepped,
                                    .sampling = list_sampling,
                                    .blame = blame,
                                    .authoritative = true};
