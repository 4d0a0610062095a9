#include "sim/src/logic/commands.h"
#include "sim/src/store/guard.h"
#include "snapshot/src/present/source.h"
#include "state.h"

#include <treering/history.h>
#include <treering/rollback.h>

void tr_prediction_restart(tr_peer *peer, uint64_t checksum) {
    const tr_world *world = peer->world;
    const uint64_t tick = tr_peer_now(peer);
    uint8_t packed[TR_MAX_PEERS * TR_MAX_INPUT_SIZE];
    tr_layout_pack(&world->registry.input, packed, world->history.current->inputs, peer->seats);
    tr_input_log_restart(&peer->log, tick, packed);
    peer->complete = peer->reached = tick;
    peer->wrong = peer->pruned = 0;
    peer->owed = 0;
    peer->latest_check = (tr_tick_sum){tick, checksum};
    memset(peer->checks, 0, peer->check_count * sizeof *peer->checks);
}

bool tr_prediction_learn(tr_peer *peer, tr_seat seat, const tr_run *run) {
    const uint64_t tick = peer->log.known[seat - 1] + 1;
    if (!tr_input_log_append(&peer->log, &peer->port.allocator, seat, run)) {
        return false;
    }
    if (tick <= tr_peer_now(peer) && (peer->wrong == 0 || tick < peer->wrong)) {
        const tr_layout *layout = &peer->world->registry.input;
        uint8_t used[TR_MAX_INPUT_SIZE];
        tr_layout_pack(
            layout, used,
            tr_tick_record_at(peer->world, peer->first_tick + tick)->inputs + (size_t)(seat - 1) * layout->size, 1);
        /* The prediction is always that there are no commands, and that nobody comes or goes. */
        if (tick <= peer->pruned || memcmp(used, tr_input_log_at(&peer->log, seat, tick), peer->log.size) != 0 ||
            tr_reader_left(&run->commands) > 0 || run->note.kind == TR_NOTE_JOIN || run->note.kind == TR_NOTE_LEAVE) {
            peer->wrong = tick;
        }
    }
    return true;
}

/* The best inputs for the ticks after `from` up to `to`, as the world takes them. */
static uint8_t *gather(tr_peer *peer, uint64_t from, uint64_t to) {
    const tr_layout *layout = &peer->world->registry.input;
    uint8_t *at = peer->inputs.bytes;
    for (uint64_t tick = from + 1; tick <= to; tick++) {
        TR_EACH_SEAT(seat, peer) {
            const uint64_t known = peer->log.known[seat - 1];
            tr_layout_unpack(layout, at, tr_input_log_at(&peer->log, seat, TR_MIN(tick, known)), 1);
            if (tick > known && peer->predict && tr_state_of(peer, seat)->tenure.standing != TR_VACANT) {
                peer->predict(seat, tick - known, at, peer->user);
            }
            at += layout->size;
        }
    }
    return peer->inputs.bytes;
}

/* Leaves the known commands of a tick, by seat, where the next step takes them from. `present` moves on from the
 * tick before to this one. A seat that a snapshot had does not join again when its player comes. */
static tr_status gather_commands(tr_peer *peer, uint64_t tick, tr_seatset *present) {
    tr_world *world = peer->world;
    tr_status status = TR_OK;
    world->logic->submitted.count = 0;
    TR_EACH_SEAT(seat, peer) {
        const tr_extras *extras =
            tick <= peer->log.known[seat - 1] ? tr_input_log_extras(&peer->log, seat, tick) : &(tr_extras){0};
        const bool joins = !tr_seatset_has(present, seat);
        if (!status && extras->note.kind == (joins ? TR_NOTE_JOIN : TR_NOTE_LEAVE)) {
            tr_seatset_put(present, seat, joins);
            status = tr_commands_append(world, &world->logic->submitted,
                                        &(tr_command){.seat = seat, .kind = joins ? TR_JOIN : TR_LEAVE});
        }
        if (!status && !tr_bytes_append(&world->logic->submitted, &world->allocator, extras->commands.items,
                                        extras->commands.count)) {
            status = tr_out_of_memory(world);
        }
    }
    return status;
}

static tr_status correct(tr_peer *peer) {
    const uint64_t now = tr_peer_now(peer);

    tr_status status = TR_OK;
    if (peer->wrong != 0 && peer->wrong <= now) {
        tr_seatset present = tr_tick_record_at(peer->world, peer->first_tick + peer->wrong - 1)->present;
        for (uint64_t tick = peer->wrong; tick <= now && !status; tick++) {
            status = gather_commands(peer, tick, &present);
            status = status ? status
                            : tr_commands_replace(peer->world, peer->first_tick + tick, &peer->world->logic->submitted);
        }
        status = status ? status
                        : tr_roll_back(peer->world, &(tr_rollback_desc){.tick = peer->first_tick + peer->wrong - 1,
                                                                        .inputs = gather(peer, peer->wrong - 1, now)});
        /* If a tick failed as it was re-run, the world is now just before it, and `step` goes on from there. */
        if (status && !(tr_is_game_failure(status) && tr_peer_now(peer) < now)) {
            return status;
        }
        tr_port_count_rollback(&peer->port, now - peer->wrong + 1);
    }
    peer->wrong = 0;
    return TR_OK;
}

/* Completing ticks can itself prove a prediction wrong, as when a seat turns out to be empty. */
static tr_status confirm(tr_peer *peer) {
    tr_membership_reconcile(peer);
    tr_status status = correct(peer);
    status = status ? status : tr_finalize(peer->world, peer->first_tick + TR_MIN(peer->complete, tr_peer_now(peer)));
    return status ? status : tr_agreement_advance(peer);
}

/* As many whole commands from the front of a queue as one tick can carry. */
static tr_reader first_commands(const tr_peer *peer, const uint8_t *queue, size_t queued) {
    size_t size = 0;
    for (tr_command_cursor c = tr_commands_in(queue, queued);
         tr_commands_next(peer->world, &c) && c.reader.at - queue <= TR_MAX_RUN_COMMANDS;) {
        size = (size_t)(c.reader.at - queue);
    }
    return tr_reader_of(queue, size);
}

bool tr_prediction_can_carry(const tr_peer *peer, tr_seat seat) {
    const tr_bytes *queue = &tr_state_of(peer, seat)->queue;
    size_t carried = 0;
    /* Any tick carries at least this much, so the queue is seldom walked. */
    const size_t least = TR_MAX_RUN_COMMANDS - TR_MAX_COMMAND_SIZE;
    for (uint64_t ticks = peer->last_tick - peer->log.known[seat - 1]; ticks > 0; ticks--) {
        if ((queue->count - carried) / least < ticks) {
            return true;
        }
        const tr_reader first = first_commands(peer, queue->items + carried, queue->count - carried);
        carried += tr_reader_left(&first);
    }
    return carried == queue->count;
}

static void ask_for_input(tr_peer *peer, tr_seat seat) {
    const uint64_t tick = peer->log.known[seat - 1] + 1;
    tr_bytes *queue = &tr_state_of(peer, seat)->queue;
    _Alignas(TR_MAX_VALUE_ALIGN) uint8_t input[TR_MAX_INPUT_SIZE] = {0};
    uint8_t packed[TR_MAX_INPUT_SIZE];
    tr_set_controller(peer->world, TR_BY_DRIVER);
    peer->input(peer->world, seat, peer->first_tick + tick, input, peer->user);
    tr_set_controller(peer->world, TR_BY_CALLER);
    tr_layout_pack(&peer->world->registry.input, packed, input, 1);
    const tr_run run = {1, packed, first_commands(peer, queue->items, queue->count),
                        seat == peer->seat ? tr_sponsor_propose(peer, tick) : (tr_note){0}};
    (void)tr_prediction_learn(peer, seat, &run);
    tr_bytes_drop_front(queue, tr_reader_left(&run.commands));
}

/* An input is asked for only once, so its commands get their room first. tr_peer_submit does the same for new ones. */
static bool ask_for_inputs(tr_peer *peer) {
    for (tr_seat seat = peer->seat; tr_is_own(peer, seat); seat++) {
        if (!tr_input_log_reserve(&peer->log, &peer->port.allocator, seat, tr_state_of(peer, seat)->queue.count)) {
            return false;
        }
    }
    for (tr_seat seat = peer->seat; tr_is_own(peer, seat); seat++) {
        ask_for_input(peer, seat);
    }
    return true;
}

/* Only a run on known inputs is reported, since that is the tick's last. */
static void note_culprit(const tr_culprit *culprit, void *user) {
    tr_peer *peer = user;
    const uint64_t tick = tr_peer_now(peer) + 1;
    bool known = true;
    TR_EACH_SEAT(seat, peer) {
        known = known && peer->log.known[seat - 1] >= tick;
    }
    peer->pruned = TR_MAX(peer->pruned, tick);
    if (known) {
        tr_port_report_culprit(&peer->port, culprit, peer->first_tick + tick);
    }
}

/* Every machine leaves out the same commands and inputs, once it has them all. */
static tr_status step_without_culprits(tr_peer *peer, uint8_t *inputs) {
    tr_status status = tr_step(peer->world, inputs);
    if (tr_is_game_failure(status)) {
        status = tr_isolate(peer->world, inputs, note_culprit, peer);
        status = status ? status : tr_step(peer->world, inputs);
    }
    return status;
}

static tr_status step(tr_peer *peer) {
    const uint64_t tick = tr_peer_now(peer) + 1;
    const uint64_t wanted = tick + TR_MIN(peer->input_delay, peer->last_tick - tick);
    for (int asked = 0; peer->member && asked < 2 && peer->log.known[peer->seat - 1] < wanted; asked++) {
        if (!ask_for_inputs(peer)) {
            return tr_out_of_memory(peer->world);
        }
    }
    tr_seatset present = peer->world->history.current->present;
    tr_status status = gather_commands(peer, tick, &present);
    status = status ? status : step_without_culprits(peer, gather(peer, tick - 1, tick));
    if (!status && tick > peer->reached) {
        peer->reached = tick;
        peer->owed--;
    }
    return status ? status : confirm(peer);
}

/* A guest predicts nothing. Once its feed has ended, a spectator's delay has nothing left to hide. */
static uint64_t furthest_allowed(const tr_peer *peer) {
    const tr_guest *guest = &peer->guest;
    if (peer->member) {
        return TR_MIN(tr_peer_final(peer) + peer->window, peer->last_tick);
    }
    const bool delayed = !peer->seat && guest->sponsor && guest->newest < peer->last_tick;
    return TR_MIN(peer->complete, guest->newest - (delayed ? TR_MIN(peer->spectator_delay, guest->newest) : 0));
}

tr_status tr_prediction_advance(tr_peer *peer) {
    tr_set_controller(peer->world, TR_BY_CALLER);
    tr_status status = confirm(peer);
    bool overdue = false;
    while (!status && (tr_peer_now(peer) < peer->reached || peer->owed >= 1)) {
        overdue = tr_peer_now(peer) >= furthest_allowed(peer);
        if (overdue) {
            /* Time spent waiting is given up. Making it up would only fill the window again. */
            peer->port.stats.waits += peer->member && tr_peer_now(peer) != peer->last_tick;
            peer->owed = TR_MIN(peer->owed, 0.5);
            break;
        }
        status = step(peer);
    }
    tr_set_controller(peer->world, TR_BY_DRIVER);
    tr_present_set_fraction(peer->world, peer->owed, overdue);
    return tr_port_check(&peer->port, peer->world, status);
}
