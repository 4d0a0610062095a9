#include "table.h"

#include "expect.h"
#include "guestbook.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)
#define PATIENCE_NS (600 * SECOND_NS)

enum { MS = 1000, PERCENT = 10000 };

const tr_conditions table_lossy = {.latency_us = 100 * MS, .loss_ppm = 25 * PERCENT};
const tr_conditions table_awful = {.latency_us = 80 * MS,
                                   .jitter_us = 60 * MS,
                                   .loss_ppm = 30 * PERCENT,
                                   .burst = 4,
                                   .duplicate_ppm = 10 * PERCENT,
                                   .reorder_ppm = 20 * PERCENT,
                                   .corrupt_ppm = 10 * PERCENT};

void table_give_seat_2_the_game(tr_peer_desc *desc, void *user) {
    desc->match.game = desc->seat == 2 ? user : desc->match.game;
}

typedef struct turn {
    uint8_t input[TR_MAX_INPUT_SIZE];
    uint64_t payload[TR_MAX_PAYLOAD / 8];
    tr_type command;
} turn;

static turn *turn_of(const chair *c, tr_seat seat, tr_tick tick) {
    return &c->turns[(tick - c->table->desc.first_tick - 1) * c->seat_count + seat - c->seat];
}

static void take_events(chair *c) {
    for (tr_match_event event; tr_peer_poll(c->peer, &event);) {
        c->events = realloc(c->events, (c->event_count + 1) * sizeof event); /* NOLINT(*realloc*): failure is fatal */
        require(c->events, "out of memory");
        c->events[c->event_count++] = event;
        if (event.kind == TR_MATCH_JOINED && event.seat == c->seat) {
            c->joined = event.tick;
            c->next_asked = event.tick + 1;
        }
    }
}

static void ask(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    chair *c = user;
    const table_desc *desc = &c->table->desc;
    take_events(c);
    require(tick == c->next_asked && tick <= desc->first_tick + desc->ticks &&
                seat == c->seat + c->asked % c->seat_count,
            "seed %" PRIu64 ": seat %d was asked for tick %" PRIu64 " when %" PRIu64 " was next", desc->seed, seat,
            tick, c->next_asked);
    c->next_asked += ++c->asked % c->seat_count == 0;
    turn *answer = turn_of(c, seat, tick);
    tr_bot_turn played = {.input = input, .payload = answer->payload};
    if (desc->input) {
        desc->input(world, seat, tick, input, desc->user);
    } else if (desc->game->bot) {
        desc->game->bot(world, seat, desc->seed, &played, desc->game->context);
    }
    memcpy(answer->input, input, desc->game->input.size);
    if (played.command.number) {
        const tr_status status =
            tr_peer_submit(c->peer, &(tr_command){played.command, seat, .payload = played.payload});
        require(!status, "%s", tr_peer_error(c->peer)->message);
        answer->command = played.command;
    }
}

static void sit_down(table *t, uint32_t number, const table_arrival *arrival) {
    chair *c = &t->chairs[number];
    tr_peer_desc desc = {.match = t->match,
                         .seat = arrival->seat,
                         .seat_count = arrival->seat_count,
                         .rejoin = arrival->rejoin,
                         .spectator_delay = arrival->spectator_delay,
                         .input = ask,
                         .user = c,
                         .window = t->desc.window,
                         .input_delay = t->desc.input_delay,
                         .ticks = t->desc.ticks,
                         .from = number < 32 && t->desc.bringers >> number & 1 ? t->desc.from : NULL};
    (void)snprintf(c->address, sizeof c->address, "chair %" PRIu32, number);
    if (arrival->in_place_of) {
        memcpy(c->address, t->chairs[arrival->in_place_of].address, sizeof c->address);
    }
    require(!tr_network_add(t->network, c->address, &desc.transport), "%s", tr_network_error(t->network)->message);
    for (uint32_t other = 1; other < number; other++) {
        const chair *known = &t->chairs[other];
        if (arrival->knows ? other == arrival->knows : known->peer && known->seat) {
            desc.addresses[known->seat - 1] = known->address;
        }
    }
    if (t->desc.tweak) {
        t->desc.tweak(&desc, t->desc.user);
    }
    tr_error error;
    c->table = t;
    c->seat = desc.seat;
    c->seat_count = desc.seat_count ? desc.seat_count : desc.seat != 0;
    c->frame_rate = arrival->frame_rate ? arrival->frame_rate : 60;
    c->frames = (tr_network_clock(t->network, NULL) * c->frame_rate + SECOND_NS - 1) / SECOND_NS;
    c->next_asked = (t->desc.from ? tr_snapshot_tick(t->desc.from) : desc.match.first_tick) + desc.input_delay + 1;
    c->turns = calloc(desc.ticks * c->seat_count + 1, sizeof *c->turns);
    require(c->turns, "out of memory");
    c->peer = tr_peer_create(&desc, &error);
    require(c->peer, "chair %" PRIu32 ": %s", number, error.message);
    c->world = tr_peer_world(c->peer);
}

table *table_open(const table_desc *desc) {
    table *t = calloc(1, sizeof *t);
    require(t, "out of memory");
    t->desc = *desc;
    t->guestbook = guestbook_game();
    t->desc.game = desc->guestbook ? &t->guestbook : desc->game;
    t->desc.game = t->desc.game ? t->desc.game : &tally_game;
    t->desc.seats = desc->seats ? desc->seats : 2;
    t->desc.ticks = desc->ticks ? desc->ticks : 120;
    t->chair_count = t->desc.seats;
    t->match = (tr_match_desc){
        .game = t->desc.game, .seats = t->desc.seats, .late_seats = desc->late_seats, .first_tick = desc->first_tick};
    tr_error error;
    t->network = tr_network_create(&(tr_network_desc){.seed = desc->seed, .conditions = desc->conditions}, &error);
    require(t->network, "%s", error.message);
    for (uint32_t seat = 1; seat <= t->desc.seats - desc->late_seats; seat += t->chairs[seat].seat_count) {
        sit_down(
            t, seat,
            &(table_arrival){(tr_seat)seat, desc->seat_counts[seat - 1], .frame_rate = desc->frame_rates[seat - 1]});
    }
    return t;
}

uint32_t table_add(table *t, const table_arrival *arrival) {
    require(t->chair_count < TABLE_MAX_CHAIRS, "there are no more chairs");
    sit_down(t, ++t->chair_count, arrival);
    return t->chair_count;
}

void table_leave(table *t, uint32_t number) {
    tr_peer_destroy(t->chairs[number].peer);
    t->chairs[number].peer = NULL;
    t->chairs[number].world = NULL;
}

void table_kill(table *t, uint32_t number) {
    require(!tr_network_kill(t->network, t->chairs[number].address), "%s", tr_network_error(t->network)->message);
    table_leave(t, number);
}

void table_set_side(table *t, uint32_t number, uint32_t side) {
    require(!tr_network_set_side(t->network, t->chairs[number].address, side), "%s",
            tr_network_error(t->network)->message);
}

void table_close(table *t) {
    for (uint32_t number = 1; number <= t->chair_count; number++) {
        table_leave(t, number);
        free(t->chairs[number].turns);
        free(t->chairs[number].events);
    }
    tr_network_destroy(t->network);
    free(t);
}

static uint64_t next_frame_ns(const chair *c) {
    return c->peer ? c->frames * SECOND_NS / c->frame_rate : UINT64_MAX;
}

static void update(table *t, chair *c) {
    c->status = tr_peer_update(c->peer, tr_network_clock(t->network, c->address));
    require(!c->status || c->may_fail, "seed %" PRIu64 ", %s: %s", t->desc.seed, c->address,
            tr_peer_error(c->peer)->message);
    take_events(c);
}

/* Plays the earliest frame, unless it comes after `end_ns`. */
static bool play_frame(table *t, uint64_t end_ns) {
    chair *next = &t->chairs[1];
    for (uint32_t number = 2; number <= t->chair_count; number++) {
        next = next_frame_ns(&t->chairs[number]) < next_frame_ns(next) ? &t->chairs[number] : next;
    }
    if (next_frame_ns(next) > end_ns) {
        return false;
    }
    tr_network_advance(t->network, next_frame_ns(next) - tr_network_clock(t->network, NULL));
    next->frames++;
    if (!next->paused) {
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

tr_match_event table_await(table *t, uint32_t number, tr_match_event_kind kind) {
    const chair *c = &t->chairs[number];
    const uint64_t end_ns = tr_network_clock(t->network, NULL) + 60 * SECOND_NS;
    for (uint32_t seen = c->event_count;; seen++) {
        while (seen == c->event_count) {
            require(play_frame(t, end_ns), "seed %" PRIu64 ": chair %" PRIu32 " gets no event of kind %d", t->desc.seed,
                    number, kind);
        }
        if (c->events[seen].kind == kind) {
            return c->events[seen];
        }
    }
}

void table_start(table *t) {
    for (uint32_t number = 1; number <= t->desc.seats; number++) {
        if (t->chairs[number].peer && table_count_events(t, number, TR_MATCH_STARTED) == 0) {
            table_await(t, number, TR_MATCH_STARTED);
        }
    }
}

void table_finish(table *t) {
    const uint64_t end_ns = tr_network_clock(t->network, NULL) + PATIENCE_NS;
    for (uint32_t number = 1; number <= t->chair_count; number++) {
        const chair *c = &t->chairs[number];
        while (c->peer && !tr_peer_finished(c->peer)) {
            require(play_frame(t, end_ns), "seed %" PRIu64 ": chair %" PRIu32 " is stuck at tick %" PRIu64,
                    t->desc.seed, number, tr_now(c->world));
        }
    }
}

/* NULL if the machine that took the seat at that tick was gone before it could give an input. */
static const chair *holder_of(const table *t, tr_seat seat, tr_tick joined) {
    for (const chair *c = t->chairs + 1; c <= t->chairs + t->chair_count; c++) {
        if (c->asked > 0 && c->joined == joined && seat >= c->seat && seat < c->seat + c->seat_count) {
            return c;
        }
    }
    return NULL;
}

static void step_straight(const table *t, tr_world *world, const chair *const *holders) {
    static const turn idle;
    _Alignas(TR_MAX_VALUE_ALIGN) uint8_t inputs[TR_MAX_PEERS * TR_MAX_INPUT_SIZE];
    const size_t size = t->desc.game->input.size;
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        const turn *answer = holders[seat] ? turn_of(holders[seat], seat, tr_now(world) + 1) : &idle;
        memcpy(inputs + (seat - 1) * size, answer->input, size);
        if (answer->command.number) {
            require_ok(world, tr_submit(world, &(tr_command){answer->command, seat, .payload = answer->payload}));
        }
    }
    require_ok(world, tr_step(world, inputs));
}

uint64_t table_straight_checksum_for(const table *t, uint32_t witness, tr_tick tick) {
    tr_error error;
    tr_world *world = tr_game_start(&t->match, 0, NULL, &error);
    require(world, "%s", error.message);
    require(!t->desc.from || !tr_snapshot_load(world, t->desc.from, NULL, 0), "%s", tr_world_error(world)->message);
    const tr_tick start = tr_now(world);
    const chair *holders[TR_MAX_PEERS + 1] = {0};
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        holders[seat] = holder_of(t, seat, 0);
    }
    tr_id node = {0};
    const Signature *next = t->desc.guestbook ? guestbook_next(t->chairs[witness].world, &node) : NULL;
    while (tr_now(world) < tick) {
        for (; next && next->tick <= tr_now(world) + 1; next = guestbook_next(t->chairs[witness].world, &node)) {
            if (next->tick > start) {
                holders[next->seat] = next->joined ? holder_of(t, next->seat, next->tick) : NULL;
                require_ok(world, tr_submit(world, &(tr_command){.seat = next->seat,
                                                                 .kind = next->joined ? TR_JOIN : TR_LEAVE}));
            }
        }
        step_straight(t, world, holders);
    }
    const uint64_t checksum = checksum_now(world);
    tr_world_destroy(world);
    return checksum;
}

uint64_t table_straight_checksum(const table *t, tr_tick tick) {
    uint32_t witness = 1;
    while (witness < t->chair_count && !t->chairs[witness].peer) {
        witness++;
    }
    return table_straight_checksum_for(t, witness, tick);
}

void table_require_agreement(table *t) {
    table_finish(t);
    const tr_tick last = t->desc.first_tick + t->desc.ticks;
    const uint64_t straight = table_straight_checksum(t, last);
    for (uint32_t number = 1; number <= t->chair_count; number++) {
        tr_world *world = t->chairs[number].world;
        require(!world || (tr_now(world) == last && tr_final_tick(world) == last && checksum_now(world) == straight),
                "seed %" PRIu64 ": chair %" PRIu32 " differs from the straight run", t->desc.seed, number);
        require(table_count_events(t, number, TR_MATCH_DESYNC) == 0, "seed %" PRIu64 ": chair %" PRIu32 " saw a desync",
                t->desc.seed, number);
    }
}

tr_match_stats table_stats(const table *t, uint32_t number) {
    return tr_peer_get_stats(t->chairs[number].peer);
}

uint32_t table_count_events(const table *t, uint32_t number, tr_match_event_kind kind) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < t->chairs[number].event_count; i++) {
        count += t->chairs[number].events[i].kind == kind;
    }
    return count;
}

const tr_match_event *table_only_event(const table *t, uint32_t number, tr_match_event_kind kind) {
    const uint32_t count = table_count_events(t, number, kind);
    require(count == 1, "chair %" PRIu32 " got %" PRIu32 " events of kind %d", number, count, kind);
    const tr_match_event *event = t->chairs[number].events;
    while (event->kind != kind) {
        event++;
    }
    return event;
}
