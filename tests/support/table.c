#include "table.h"

#include "expect.h"
#include "tally.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)
#define PATIENCE_NS (600 * SECOND_NS)

static uint8_t *inputs_of(const table *t, tr_tick tick) {
    return t->inputs + (tick - t->desc.first_tick - 1) * t->desc.seats * t->desc.game->input.size;
}

static void ask(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    chair *c = user;
    const table_desc *desc = &c->table->desc;
    require(tick == c->next_asked && tick <= desc->first_tick + desc->ticks,
            "seat %d was asked for tick %" PRIu64 " when %" PRIu64 " was next", seat, tick, c->next_asked);
    c->next_asked++;
    c->asked++;
    if (desc->input) {
        desc->input(world, seat, tick, input, desc->user);
    } else if (desc->game->bot) {
        /* The table keeps only inputs, so a bot's command is not sent. */
        uint64_t payload[TR_MAX_PAYLOAD / 8] = {0};
        desc->game->bot(world, seat, desc->seed, &(tr_bot_turn){.input = input, .payload = payload},
                        desc->game->context);
    }
    const size_t size = desc->game->input.size;
    memcpy(inputs_of(c->table, tick) + (seat - 1) * size, input, size);
}

static void sit_down(table *t, tr_seat seat) {
    chair *c = &t->chairs[seat];
    tr_peer_desc desc = {.match = t->match,
                         .seat = seat,
                         .input = ask,
                         .user = c,
                         .window = t->desc.window,
                         .input_delay = t->desc.input_delay,
                         .ticks = t->desc.ticks};
    (void)snprintf(c->address, sizeof c->address, "seat %d", seat);
    require(!tr_network_add(t->network, c->address, &desc.transport), "%s", tr_network_error(t->network)->message);
    for (tr_seat below = 1; below < seat; below++) {
        desc.addresses[below - 1] = t->chairs[below].address;
    }
    if (t->desc.tweak) {
        t->desc.tweak(&desc, t->desc.user);
    }
    tr_error error;
    c->table = t;
    c->next_asked = desc.match.first_tick + desc.input_delay + 1;
    c->peer = tr_peer_create(&desc, &error);
    require(c->peer, "seat %d: %s", seat, error.message);
    c->world = tr_peer_world(c->peer);
}

table *table_open(const table_desc *desc) {
    table *t = calloc(1, sizeof *t);
    require(t, "out of memory");
    t->desc = *desc;
    t->desc.game = desc->game ? desc->game : &tally_game;
    t->desc.seats = desc->seats ? desc->seats : 2;
    t->desc.ticks = desc->ticks ? desc->ticks : 120;
    for (size_t i = 0; i < TR_MAX_PEERS; i++) {
        t->desc.frame_rates[i] = desc->frame_rates[i] ? desc->frame_rates[i] : 60;
    }
    t->match = (tr_match_desc){.game = t->desc.game, .seats = t->desc.seats, .first_tick = desc->first_tick};
    /* The spare byte is for a game without input. */
    t->inputs = calloc(t->desc.ticks * t->desc.seats * t->desc.game->input.size + 1, 1);
    require(t->inputs, "out of memory");
    tr_error error;
    t->network = tr_network_create(&(tr_network_desc){.seed = desc->seed, .conditions = desc->conditions}, &error);
    require(t->network, "%s", error.message);
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        sit_down(t, seat);
    }
    return t;
}

void table_leave(table *t, tr_seat seat) {
    tr_peer_destroy(t->chairs[seat].peer);
    t->chairs[seat].peer = NULL;
    t->chairs[seat].world = NULL;
}

void table_close(table *t) {
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        table_leave(t, seat);
    }
    tr_network_destroy(t->network);
    free(t->inputs);
    free(t);
}

static uint64_t next_frame_ns(const table *t, tr_seat seat) {
    return t->chairs[seat].frames * SECOND_NS / t->desc.frame_rates[seat - 1];
}

static void update(table *t, tr_seat seat) {
    chair *c = &t->chairs[seat];
    c->status = tr_peer_update(c->peer, tr_network_clock(t->network, c->address));
    require(!c->status || c->may_fail, "seat %d: %s", seat, tr_peer_error(c->peer)->message);
    for (tr_match_event event; tr_peer_poll(c->peer, &event);) {
        require(c->event_count < TABLE_MAX_EVENTS, "seat %d has too many events", seat);
        c->events[c->event_count++] = event;
    }
}

/* Plays the earliest frame, unless it comes after `end_ns`. */
static bool play_frame(table *t, uint64_t end_ns) {
    tr_seat next = 1;
    for (tr_seat seat = 2; seat <= t->desc.seats; seat++) {
        next = next_frame_ns(t, seat) < next_frame_ns(t, next) ? seat : next;
    }
    if (next_frame_ns(t, next) > end_ns) {
        return false;
    }
    tr_network_advance(t->network, next_frame_ns(t, next) - tr_network_clock(t->network, NULL));
    t->chairs[next].frames++;
    if (t->chairs[next].peer) {
        update(t, next);
    }
    return true;
}

void table_play(table *t, uint64_t milliseconds) {
    const uint64_t end_ns = tr_network_clock(t->network, NULL) + milliseconds * MILLISECOND_NS;
    while (play_frame(t, end_ns)) {
    }
    tr_network_advance(t->network, end_ns - tr_network_clock(t->network, NULL));
}

void table_finish(table *t) {
    const uint64_t end_ns = tr_network_clock(t->network, NULL) + PATIENCE_NS;
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        const chair *c = &t->chairs[seat];
        while (c->peer && !tr_peer_finished(c->peer)) {
            require(play_frame(t, end_ns), "seed %" PRIu64 ": seat %d is stuck at tick %" PRIu64, t->desc.seed, seat,
                    tr_now(c->world));
        }
    }
}

uint64_t table_straight_checksum(const table *t, tr_tick tick) {
    tr_error error;
    tr_world *world = tr_game_start(&t->match, 0, NULL, &error);
    require(world, "%s", error.message);
    while (tr_now(world) < tick) {
        require_ok(world, tr_step(world, inputs_of(t, tr_now(world) + 1)));
    }
    const uint64_t checksum = checksum_now(world);
    tr_world_destroy(world);
    return checksum;
}

void table_require_agreement(table *t) {
    table_finish(t);
    const tr_tick last = t->desc.first_tick + t->desc.ticks;
    const uint64_t straight = table_straight_checksum(t, last);
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        tr_world *world = t->chairs[seat].world;
        require(!world || (tr_now(world) == last && tr_final_tick(world) == last && checksum_now(world) == straight),
                "seed %" PRIu64 ": seat %d differs from the straight run", t->desc.seed, seat);
        require(table_count_events(t, seat, TR_MATCH_DESYNC) == 0, "seed %" PRIu64 ": seat %d saw a desync",
                t->desc.seed, seat);
    }
}

tr_match_stats table_stats(const table *t, tr_seat seat) {
    return tr_peer_get_stats(t->chairs[seat].peer);
}

uint32_t table_count_events(const table *t, tr_seat seat, tr_match_event_kind kind) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < t->chairs[seat].event_count; i++) {
        count += t->chairs[seat].events[i].kind == kind;
    }
    return count;
}

const tr_match_event *table_only_event(const table *t, tr_seat seat, tr_match_event_kind kind) {
    const uint32_t count = table_count_events(t, seat, kind);
    require(count == 1, "seat %d got %" PRIu32 " events of kind %d", seat, count, kind);
    const tr_match_event *event = t->chairs[seat].events;
    while (event->kind != kind) {
        event++;
    }
    return event;
}
