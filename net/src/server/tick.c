/* Running the ticks that are due, and sending the states that are. */
#include "state.h"

#include "sim/src/commands.h"
#include "sim/src/guard.h"
#include "sim/src/step.h"

static tr_status submit_seat_change(tr_world *world, const tr_chair *chair, tr_seat seat) {
    const tr_command change = {.seat = seat, .kind = chair->owes_leave ? TR_LEAVE : TR_JOIN};
    /* A seat that a snapshot had is in the world before its client comes. */
    return chair->owes_leave || (chair->caller && !tr_seatset_has(&world->moment->present, seat))
               ? tr_commands_append(world, &world->submitted, &change)
               : TR_OK;
}

/* Steps with nothing from the seats past `heard`. A trial is run, and then taken back. */
static tr_status try_step(tr_server *server, uint32_t heard, bool trial) {
    tr_world *world = server->world;
    const uint32_t posts = server->broadcast.posts.count;
    world->submitted.count = 0;
    memset(server->inputs.bytes, 0, tr_inputs_size(world));
    tr_status status =
        tr_bytes_append(&world->submitted, &world->allocator, server->commands.items, server->commands.count)
            ? TR_OK
            : tr_out_of_memory(world);
    TR_EACH_CHAIR(seat, server) {
        const tr_chair *chair = tr_chair_of(server, seat);
        status = status ? status : submit_seat_change(world, chair, seat);
        if (!status && tr_chair_is_playing(chair) && seat <= heard) {
            status = tr_inbox_offer(server, seat, server->inputs.bytes + (size_t)(seat - 1) * world->input.size);
        }
    }
    status = status ? status : (trial ? tr_try_step : tr_step)(world, server->inputs.bytes);
    server->broadcast.posts.count = status || trial ? posts : server->broadcast.posts.count;
    return status;
}

static bool is_game_failure(tr_status status) {
    return status && status != TR_ERR_NO_MEMORY;
}

/* After a step has failed: the first seat that makes it fail, or 0 if it fails whatever the clients say. */
static tr_seat find_culprit(tr_server *server) {
    uint32_t good = 0;
    uint32_t bad = server->world->seats;
    tr_status status = try_step(server, good, true);
    while (!status && bad - good > 1) {
        const uint32_t middle = (good + bad) / 2;
        status = try_step(server, middle, true);
        *(status ? &bad : &good) = middle;
        status = is_game_failure(status) ? TR_OK : status;
    }
    return status || !tr_chair_is_playing(tr_chair_of(server, (tr_seat)bad)) ? 0 : (tr_seat)bad;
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
            tr_port_notify(&server->port, TR_MATCH_JOINED, seat, server->world->now, "seat %d has joined", seat);
        }
    }
}

static tr_status step(tr_server *server) {
    tr_port *port = &server->port;
    const uint32_t handled = server->commands.count;
    for (;;) {
        const tr_status status = tr_port_check(port, server->world, try_step(server, server->world->seats, false));
        const tr_seat culprit = is_game_failure(status) ? find_culprit(server) : 0;
        if (!status) {
            note_step(server, handled);
        }
        if (!culprit) {
            return status;
        }
        tr_port_notify(port, TR_MATCH_REFUSED, culprit, server->world->now, "seat %d has caused this: %.200s", culprit,
                       port->error.message)
            ->why = TR_BYE_HARMFUL;
        tr_door_drop(server, tr_chair_of(server, culprit)->caller, TR_BYE_HARMFUL);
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
    tr_tick taken = world->now;
    TR_EACH_CHAIR(seat, server) {
        const tr_chair *chair = tr_chair_of(server, seat);
        taken = chair->caller && world->now - chair->feed.effects_taken <= world->origin.tick_rate
                    ? TR_MIN(taken, chair->feed.effects_taken)
                    : taken;
    }
    tr_outbox_settle(&server->broadcast, taken);
    tr_outbox_drop_settled(&server->broadcast);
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
    const uint32_t tick_rate = server->world->origin.tick_rate;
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
        tr_port_notify(&server->port, TR_MATCH_STARTED, 0, server->world->now, "the match has started");
    }
}

tr_status tr_server_advance(tr_server *server) {
    tr_status status = TR_OK;
    if (!server->running) {
        start_if_ready(server);
    }
    tr_world_hold(server->world, TR_HOLD_NONE);
    bool overdue = false;
    while (server->owed >= 1 && !status) {
        overdue = !server->running || tr_server_now(server) == server->last_tick;
        status = overdue ? TR_OK : step(server);
        beat(server);
    }
    tr_world_hold(server->world, TR_HOLD_MATCH);
    tr_world_set_pace(server->world, server->owed, overdue);
    const tr_status sending = send_states(server);
    return sending ? sending : status;
}
