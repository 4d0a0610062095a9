#include "peer_state.h"

#include "sim/src/commands.h"
#include "sim/src/guard.h"

#include <treering/history.h>
#include <treering/rollback.h>

void tr_prediction_learn(tr_peer *peer, tr_seat seat, const uint8_t *packed) {
    const uint64_t tick = peer->log.known[seat - 1] + 1;
    if (tick <= tr_peer_now(peer) && (peer->wrong == 0 || tick < peer->wrong)) {
        uint8_t used[TR_MAX_INPUT_SIZE];
        tr_layout_pack(&peer->world->input, used, tr_input_at(peer->world, seat, peer->first_tick + tick), 1);
        /* The prediction is always that there are no commands. */
        if (memcmp(used, packed, peer->log.size) != 0 || tr_input_log_commands(&peer->log, seat, tick)->count > 0) {
            peer->wrong = tick;
        }
    }
    tr_input_log_append(&peer->log, seat, packed);
}

/* The best inputs for the ticks after `from` up to `to`, as the world takes them. */
static const void *gather(tr_peer *peer, uint64_t from, uint64_t to) {
    const tr_layout *layout = &peer->world->input;
    uint8_t *at = peer->inputs;
    for (uint64_t tick = from + 1; tick <= to; tick++) {
        for (tr_seat seat = 1; seat <= peer->seats; seat++, at += layout->size) {
            tr_layout_unpack(layout, at, tr_input_log_best(&peer->log, seat, tick), 1);
        }
    }
    return peer->inputs;
}

/* Leaves the known commands of a tick, by seat, where the next step takes them from. */
static tr_status gather_commands(tr_peer *peer, uint64_t tick) {
    tr_bytes *all = &peer->world->submitted;
    all->count = 0;
    for (tr_seat seat = 1; seat <= peer->seats; seat++) {
        const tr_bytes *own = tr_input_log_commands(&peer->log, seat, tick);
        if (tick <= peer->log.known[seat - 1] && !tr_bytes_append(all, &peer->allocator, own->items, own->count)) {
            return tr_out_of_memory(peer->world);
        }
    }
    return TR_OK;
}

static tr_status replace_commands(tr_peer *peer, uint64_t from, uint64_t to) {
    tr_status status = TR_OK;
    for (uint64_t tick = from + 1; tick <= to && !status; tick++) {
        status = gather_commands(peer, tick);
        status = status ? status : tr_commands_replace(peer->world, peer->first_tick + tick, &peer->world->submitted);
    }
    return status;
}

static tr_status correct(tr_peer *peer) {
    const uint64_t now = tr_peer_now(peer);
    if (peer->wrong != 0 && peer->wrong <= now) {
        const uint64_t depth = now - peer->wrong + 1;
        const tr_rollback_desc desc = {.tick = peer->first_tick + peer->wrong - 1,
                                       .inputs = gather(peer, peer->wrong - 1, now)};
        tr_status status = replace_commands(peer, peer->wrong - 1, now);
        status = status ? status : tr_roll_back(peer->world, &desc);
        if (status) {
            return status;
        }
        peer->stats.rollbacks++;
        peer->stats.rollback_ticks += depth;
        peer->stats.deepest_rollback = TR_MAX(peer->stats.deepest_rollback, depth);
    }
    peer->wrong = 0;
    return TR_OK;
}

static tr_status confirm(tr_peer *peer) {
    const uint64_t final = TR_MIN(tr_input_log_complete(&peer->log), tr_peer_now(peer));
    const tr_status status = tr_finalize(peer->world, peer->first_tick + final);
    return status ? status : tr_agreement_advance(peer);
}

static bool window_is_full(const tr_peer *peer) {
    const uint64_t next = tr_peer_now(peer) + 1;
    bool full = next > tr_peer_final(peer) + peer->window;
    /* Our own inputs must stay in the log until every peer has them. */
    for (uint32_t i = 0; i < peer->seats; i++) {
        const tr_remote *remote = &peer->remotes[i];
        full = full ||
               (remote->connection.number && next + peer->input_delay >= remote->acknowledged + peer->log.capacity);
    }
    return full;
}

/* Moves as many whole commands from the queue as one tick can carry. Without memory, they wait. */
static void take_commands(tr_peer *peer, tr_bytes *taken) {
    tr_bytes *queue = &peer->queue;
    uint32_t size = 0;
    for (tr_command_cursor c = tr_commands_of(queue);
         tr_commands_next(peer->world, &c) && c.reader.at - queue->items <= TR_MAX_RUN_COMMANDS;) {
        size = (uint32_t)(c.reader.at - queue->items);
    }
    if (size > 0 && tr_bytes_append(taken, &peer->allocator, queue->items, size)) {
        queue->count -= size;
        memmove(queue->items, queue->items + size, queue->count);
    }
}

static void ask_for_input(tr_peer *peer, uint64_t tick) {
    _Alignas(TR_MAX_VALUE_ALIGN) uint8_t input[TR_MAX_INPUT_SIZE] = {0};
    uint8_t packed[TR_MAX_INPUT_SIZE];
    tr_world_hold(peer->world, TR_HOLD_MATCH);
    peer->input(peer->world, peer->seat, peer->first_tick + tick, input, peer->user);
    tr_world_hold(peer->world, TR_HOLD_NONE);
    tr_layout_pack(&peer->world->input, packed, input, 1);
    take_commands(peer, tr_input_log_next_commands(&peer->log, peer->seat));
    tr_input_log_append(&peer->log, peer->seat, packed);
}

static tr_status step(tr_peer *peer) {
    const uint64_t tick = tr_peer_now(peer) + 1;
    const uint64_t asked = TR_MIN(tick + peer->input_delay, peer->last_tick);
    if (peer->log.known[peer->seat - 1] < asked) {
        ask_for_input(peer, asked);
    }
    tr_status status = gather_commands(peer, tick);
    status = status ? status : tr_step(peer->world, gather(peer, tick - 1, tick));
    if (!status && tick > peer->reached) {
        peer->reached = tick;
        peer->owed -= TR_WHOLE_TICK;
    }
    return status ? status : confirm(peer);
}

tr_status tr_prediction_advance(tr_peer *peer) {
    tr_world_hold(peer->world, TR_HOLD_NONE);
    tr_status status = correct(peer);
    status = status ? status : confirm(peer);
    while (!status && (tr_peer_now(peer) < peer->reached || peer->owed >= TR_WHOLE_TICK)) {
        if (tr_peer_now(peer) == peer->last_tick || window_is_full(peer)) {
            /* Time spent waiting is given up. Making it up would only fill the window again. */
            peer->stats.waits += tr_peer_now(peer) != peer->last_tick;
            peer->owed = TR_MIN(peer->owed, TR_WHOLE_TICK / 2);
            break;
        }
        status = step(peer);
    }
    tr_world_hold(peer->world, TR_HOLD_MATCH);
    peer->world->fraction = (double)TR_MIN(peer->owed, TR_WHOLE_TICK - 1) / (double)TR_WHOLE_TICK;
    return status;
}
