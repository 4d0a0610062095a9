/* Running the ticks that are due, and sending the states that are. */
#include "state.h"

#include "net/src/isolate.h"
#include "sim/src/logic/commands.h"
#include "sim/src/store/guard.h"
#include "snapshot/src/present/source.h"

/* One try at the next tick. */
typedef struct attempt {
    tr_server *server;
    uint32_t own_from, own_to; /* where the server's own commands are among the submitted ones */
    uint32_t own_dropped;      /* bytes of them */
    bool mended;               /* something that failed the step has been removed */
} attempt;

static tr_status submit_seat_change(tr_world *world, const tr_chair *chair, tr_seat seat) {
    const tr_command change = {.seat = seat, .kind = chair->owes_leave ? TR_LEAVE : TR_JOIN};
    /* A seat can be in the world before its client comes: from a snapshot, or after a leave that failed. */
    return chair->owes_leave || (chair->caller && !tr_seatset_has(&world->history.current->present, seat))
               ? tr_commands_append(world, &world->logic->submitted, &change)
               : TR_OK;
}

/* Of two things that fail only together, the later is blamed. So what the clients say comes last. */
static tr_status gather(attempt *a) {
    tr_server *server = a->server;
    tr_world *world = server->world;
    tr_status status = TR_OK;
    world->logic->submitted.count = 0;
    memset(server->inputs.bytes, 0, tr_inputs_size(world));
    TR_EACH_CHAIR(seat, server) {
        status = status ? status : submit_seat_change(world, tr_chair_of(server, seat), seat);
    }
    a->own_from = world->logic->submitted.count;
    if (!status &&
        !tr_bytes_append(&world->logic->submitted, &world->allocator, server->commands.items, server->commands.count)) {
        status = tr_out_of_memory(world);
    }
    a->own_to = world->logic->submitted.count;
    TR_EACH_CHAIR(seat, server) {
        if (!status && tr_chair_is_playing(tr_chair_of(server, seat))) {
            status =
                tr_inbox_offer(server, seat, server->inputs.bytes + (size_t)(seat - 1) * world->registry.input.size);
        }
    }
    return status;
}

static void drop_own_command(attempt *a, const tr_culprit *culprit) {
    tr_bytes *commands = &a->server->commands;
    const uint32_t at = culprit->offset - a->own_from - a->own_dropped;
    commands->count -= culprit->size;
    memmove(commands->items + at, commands->items + at + culprit->size, commands->count - at);
    a->own_dropped += culprit->size;
}

static void remove_culprit(const tr_culprit *culprit, void *user) {
    attempt *a = user;
    tr_server *server = a->server;
    tr_port *port = &server->port;
    const tr_tick tick = server->world->history.now + 1;
    const tr_seat seat = culprit->seat;
    a->mended = true;
    if (culprit->offset >= a->own_from && culprit->offset < a->own_to) {
        drop_own_command(a, culprit);
        tr_port_notify(port, TR_MATCH_REFUSED, 0, tick, "the server's own %s is dropped: %.200s", culprit->what,
                       culprit->why)
            ->why = TR_BYE_HARMFUL;
        return;
    }
    tr_chair *chair = tr_chair_of(server, seat);
    const bool comes_with_input = !culprit->command || culprit->command->kind == TR_SEAT_LAG;
    if (culprit->command && culprit->command->kind == TR_LEAVE) {
        chair->owes_leave = chair->joined = false;
        tr_port_report_culprit(port, culprit, tick);
    } else if (chair->caller && comes_with_input && tr_inbox_stop_guessing(server, seat)) {
        tr_port_notify(port, TR_MATCH_REFUSED, 0, tick, "the guess of seat %d's input is dropped: %.200s", seat,
                       culprit->why)
            ->why = TR_BYE_HARMFUL;
    } else if (chair->caller) {
        tr_port_report_culprit(port, culprit, tick);
        tr_door_drop(server, chair->caller, TR_BYE_HARMFUL);
    }
}

/* A router may have submitted commands beyond the `handled` bytes meanwhile. */
static void note_step(tr_server *server, uint32_t handled) {
    tr_bytes_drop_front(&server->commands, handled);
    TR_EACH_CHAIR(seat, server) {
        tr_chair *chair = tr_chair_of(server, seat);
        if (tr_chair_is_playing(chair)) {
            tr_inbox_consume(server, seat);
        } else if (chair->owes_leave) {
            chair->owes_leave = chair->joined = false;
        } else if (chair->caller) {
            chair->joined = true;
            tr_port_notify(&server->port, TR_MATCH_JOINED, seat, server->world->history.now, "seat %d has joined",
                           seat);
        }
    }
}

/* A seat that is dropped leaves in the same tick, which may fail in its turn. */
static tr_status step(tr_server *server) {
    tr_world *world = server->world;
    for (;;) {
        attempt a = {.server = server};
        const uint32_t handled = server->commands.count;
        if (tr_port_check(&server->port, world, gather(&a))) {
            return server->port.error.status;
        }
        const tr_status status = tr_port_check(&server->port, world, tr_step(world, server->inputs.bytes));
        if (!status) {
            note_step(server, handled);
            return TR_OK;
        }
        if (tr_is_game_failure(status)) {
            tr_isolate(world, server->inputs.bytes, remove_culprit, &a);
        }
        if (!a.mended) {
            return status;
        }
    }
}

static tr_status send_state(tr_server *server, tr_chair *chair) {
    tr_caller *caller = chair->caller;
    const bool last = tr_server_now(server) == server->last_tick;
    const tr_state_header header = {.flags = (caller->has_offset ? TR_HAS_OFFSET : 0) | (last ? TR_IS_SETTLED : 0),
                                    .tick = tr_server_now(server),
                                    .newest_input = TR_MAX(chair->inbox.newest, tr_server_now(server)),
                                    .late_inputs = chair->inbox.late,
                                    .offset = caller->has_offset ? caller->offset : 0};
    if (tr_port_check(&server->port, server->world,
                      tr_feed_survey(&chair->feed, &server->view, server->pick, server->context))) {
        return server->port.error.status;
    }
    caller->has_offset = false;
    return tr_feed_take_effects(&chair->feed, server->world) &&
                   tr_feed_send(&chair->feed, &server->view, &server->port, &caller->channel, header, server->share)
               ? TR_OK
               : tr_port_out_of_memory(&server->port);
}

/* The effects are kept until every seat has had its turn, or for a second if one's states keep failing. */
static void forget_effects(tr_server *server) {
    const tr_world *world = server->world;
    tr_tick taken = world->history.now;
    TR_EACH_CHAIR(seat, server) {
        const tr_chair *chair = tr_chair_of(server, seat);
        taken = chair->caller && world->history.now - chair->feed.effects_taken <= world->registry.origin.tick_rate
                    ? TR_MIN(taken, chair->feed.effects_taken)
                    : taken;
    }
    tr_outbox_finalize(&server->broadcast, taken);
    tr_outbox_drop_final(&server->broadcast);
}

static tr_status send_states(tr_server *server) {
    tr_status failure = TR_OK;
    TR_EACH_CHAIR(seat, server) {
        tr_chair *chair = tr_chair_of(server, seat);
        if (chair->due && chair->caller && tr_chair_is_playing(chair)) {
            const tr_status status = send_state(server, chair);
            failure = status ? status : failure;
        } else if (chair->due && chair->caller) {
            tr_packet packet;
            tr_meter_write(&server->port, &chair->caller->channel, tr_packet_begin(&packet, TR_PACKET_WAIT, false));
            tr_channel_send(&server->port, &chair->caller->channel, &packet);
        }
        chair->due = false;
    }
    forget_effects(server);
    return failure;
}

/* The seats take turns, so that every tick has about the same work. */
static void beat(tr_server *server) {
    const uint32_t tick_rate = server->world->registry.origin.tick_rate;
    server->beats++;
    server->owed--;
    TR_EACH_CHAIR(seat, server) {
        tr_chair_of(server, seat)->due |= (server->beats + seat) * server->state_rate % tick_rate < server->state_rate;
    }
}

static void start_if_ready(tr_server *server) {
    uint32_t clients = 0;
    TR_EACH_CHAIR(seat, server) {
        clients += tr_chair_of(server, seat)->caller != NULL;
    }
    if (clients >= server->min_clients) {
        server->running = true;
        tr_port_notify(&server->port, TR_MATCH_STARTED, 0, server->world->history.now, "the match has started");
    }
}

tr_status tr_server_advance(tr_server *server) {
    tr_status status = TR_OK;
    if (!server->running) {
        start_if_ready(server);
    }
    tr_set_controller(server->world, TR_BY_CALLER);
    bool overdue = false;
    while (server->owed >= 1 && !status) {
        overdue = !server->running || tr_server_now(server) == server->last_tick;
        status = overdue ? TR_OK : step(server);
        beat(server);
    }
    tr_set_controller(server->world, TR_BY_DRIVER);
    tr_present_set_fraction(server->world, server->owed, overdue);
    const tr_status sending = send_states(server);
    return sending ? sending : status;
}
