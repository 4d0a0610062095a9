#include "peer_match.h"

#include "expect.h"
#include "join_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MILLISECOND_NS UINT64_C(1000000)
#define SECOND_NS (1000 * MILLISECOND_NS)
#define TIMEOUT_NS (600 * SECOND_NS)

enum { MS = 1000, PERCENT = 10000 };

const tr_conditions peer_match_lossy = {.latency_us = 100 * MS, .loss_ppm = 25 * PERCENT};
const tr_conditions peer_match_awful = {.latency_us = 80 * MS,
                                        .jitter_us = 60 * MS,
                                        .loss_ppm = 30 * PERCENT,
                                        .burst = 4,
                                        .duplicate_ppm = 10 * PERCENT,
                                        .reorder_ppm = 20 * PERCENT,
                                        .corrupt_ppm = 10 * PERCENT};

void peer_match_give_seat_2_the_game(tr_peer_desc *desc, void *user) {
    desc->match.game = desc->seat == 2 ? user : desc->match.game;
}

typedef struct turn {
    uint8_t input[TR_MAX_INPUT_SIZE];
    uint64_t payload[TR_MAX_PAYLOAD / 8];
    tr_type command;
} turn;

static turn *turn_of(const test_peer *c, tr_seat seat, tr_tick tick) {
    return &c->turns[(tick - c->peer_match->desc.first_tick - 1) * c->seat_count + seat - c->seat];
}

static void take_events(test_peer *c) {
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

static void supply_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    test_peer *c = user;
    const peer_match_desc *desc = &c->peer_match->desc;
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

static void create_peer(peer_match *t, uint32_t number, const peer_match_arrival *arrival) {
    test_peer *c = &t->peers[number];
    tr_peer_desc desc = {.match = t->match,
                         .seat = arrival->seat,
                         .seat_count = arrival->seat_count,
                         .rejoin = arrival->rejoin,
                         .spectator_delay = arrival->spectator_delay,
                         .input = supply_input,
                         .user = c,
                         .window = t->desc.window,
                         .input_delay = t->desc.input_delay,
                         .ticks = t->desc.ticks,
                         .from = number < 32 && t->desc.snapshot_holders >> number & 1 ? t->desc.from : NULL};
    (void)snprintf(c->address, sizeof c->address, "peer %" PRIu32, number);
    if (arrival->in_place_of) {
        memcpy(c->address, t->peers[arrival->in_place_of].address, sizeof c->address);
    }
    require(!tr_network_add(t->network, c->address, &desc.transport), "%s", tr_network_error(t->network)->message);
    for (uint32_t other = 1; other < number; other++) {
        const test_peer *known = &t->peers[other];
        if (arrival->knows ? other == arrival->knows : known->peer && known->seat) {
            desc.addresses[known->seat - 1] = known->address;
        }
    }
    if (t->desc.tweak) {
        t->desc.tweak(&desc, t->desc.user);
    }
    tr_error error;
    c->peer_match = t;
    c->seat = desc.seat;
    c->seat_count = desc.seat_count ? desc.seat_count : desc.seat != 0;
    c->frame_rate = arrival->frame_rate ? arrival->frame_rate : 60;
    c->frames = (tr_network_clock(t->network, NULL) * c->frame_rate + SECOND_NS - 1) / SECOND_NS;
    c->next_asked = (t->desc.from ? tr_snapshot_tick(t->desc.from) : desc.match.first_tick) + desc.input_delay + 1;
    c->turns = calloc(desc.ticks * c->seat_count + 1, sizeof *c->turns);
    require(c->turns, "out of memory");
    c->peer = tr_peer_create(&desc, &error);
    require(c->peer, "peer %" PRIu32 ": %s", number, error.message);
    c->world = tr_peer_world(c->peer);
}

peer_match *peer_match_open(const peer_match_desc *desc) {
    peer_match *t = calloc(1, sizeof *t);
    require(t, "out of memory");
    t->desc = *desc;
    t->join_log = join_log_game();
    t->desc.game = desc->join_log ? &t->join_log : desc->game;
    t->desc.game = t->desc.game ? t->desc.game : &tally_game;
    t->desc.seats = desc->seats ? desc->seats : 2;
    t->desc.ticks = desc->ticks ? desc->ticks : 120;
    t->peer_count = t->desc.seats;
    t->match = (tr_match_desc){
        .game = t->desc.game, .seats = t->desc.seats, .late_seats = desc->late_seats, .first_tick = desc->first_tick};
    tr_error error;
    t->network = tr_network_create(&(tr_network_desc){.seed = desc->seed, .conditions = desc->conditions}, &error);
    require(t->network, "%s", error.message);
    for (uint32_t seat = 1; seat <= t->desc.seats - desc->late_seats; seat += t->peers[seat].seat_count) {
        create_peer(t, seat,
                    &(peer_match_arrival){(tr_seat)seat, desc->seat_counts[seat - 1],
                                          .frame_rate = desc->frame_rates[seat - 1]});
    }
    return t;
}

uint32_t peer_match_add(peer_match *t, const peer_match_arrival *arrival) {
    require(t->peer_count < PEER_MATCH_MAX_PEERS, "there is no room for another peer");
    create_peer(t, ++t->peer_count, arrival);
    return t->peer_count;
}

void peer_match_leave(peer_match *t, uint32_t number) {
    tr_peer_destroy(t->peers[number].peer);
    t->peers[number].peer = NULL;
    t->peers[number].world = NULL;
}

void peer_match_kill(peer_match *t, uint32_t number) {
    require(!tr_network_kill(t->network, t->peers[number].address), "%s", tr_network_error(t->network)->message);
    peer_match_leave(t, number);
}

void peer_match_set_side(peer_match *t, uint32_t number, uint32_t side) {
    require(!tr_network_set_side(t->network, t->peers[number].address, side), "%s",
            tr_network_error(t->network)->message);
}

void peer_match_close(peer_match *t) {
    for (uint32_t number = 1; number <= t->peer_count; number++) {
        peer_match_leave(t, number);
        free(t->peers[number].turns);
        free(t->peers[number].events);
    }
    tr_network_destroy(t->network);
    free(t);
}

static uint64_t next_frame_ns(const test_peer *c) {
    return c->peer ? c->frames * SECOND_NS / c->frame_rate : UINT64_MAX;
}

static void update(peer_match *t, test_peer *c) {
    c->status = tr_peer_update(c->peer, tr_network_clock(t->network, c->address));
    require(!c->status || c->may_fail, "seed %" PRIu64 ", %s: %s", t->desc.seed, c->address,
            tr_peer_error(c->peer)->message);
    take_events(c);
}

/* Plays the earliest frame, unless it comes after `end_ns`. */
static bool play_frame(peer_match *t, uint64_t end_ns) {
    test_peer *next = &t->peers[1];
    for (uint32_t number = 2; number <= t->peer_count; number++) {
        next = next_frame_ns(&t->peers[number]) < next_frame_ns(next) ? &t->peers[number] : next;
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

void peer_match_play(peer_match *t, uint64_t milliseconds) {
    const uint64_t end_ns = tr_network_clock(t->network, NULL) + milliseconds * MILLISECOND_NS;
    while (play_frame(t, end_ns)) {
    }
    tr_network_advance(t->network, end_ns - tr_network_clock(t->network, NULL));
}

tr_match_event peer_match_await(peer_match *t, uint32_t number, tr_match_event_kind kind) {
    const test_peer *c = &t->peers[number];
    const uint64_t end_ns = tr_network_clock(t->network, NULL) + 60 * SECOND_NS;
    for (uint32_t seen = c->event_count;; seen++) {
        while (seen == c->event_count) {
            require(play_frame(t, end_ns), "seed %" PRIu64 ": peer %" PRIu32 " gets no event of kind %d", t->desc.seed,
                    number, kind);
        }
        if (c->events[seen].kind == kind) {
            return c->events[seen];
        }
    }
}

void peer_match_start(peer_match *t) {
    for (uint32_t number = 1; number <= t->desc.seats; number++) {
        if (t->peers[number].peer && peer_match_count_events(t, number, TR_MATCH_STARTED) == 0) {
            peer_match_await(t, number, TR_MATCH_STARTED);
        }
    }
}

void peer_match_finish(peer_match *t) {
    const uint64_t end_ns = tr_network_clock(t->network, NULL) + TIMEOUT_NS;
    for (uint32_t number = 1; number <= t->peer_count; number++) {
        const test_peer *c = &t->peers[number];
        while (c->peer && !tr_peer_finished(c->peer)) {
            require(play_frame(t, end_ns), "seed %" PRIu64 ": peer %" PRIu32 " is stuck at tick %" PRIu64, t->desc.seed,
                    number, tr_now(c->world));
        }
    }
}

/* Returns the peer that took the seat at that tick, or NULL if that peer was gone before it could give an input. */
static const test_peer *holder_of(const peer_match *t, tr_seat seat, tr_tick joined) {
    for (const test_peer *c = t->peers + 1; c <= t->peers + t->peer_count; c++) {
        if (c->asked > 0 && c->joined == joined && seat >= c->seat && seat < c->seat + c->seat_count) {
            return c;
        }
    }
    return NULL;
}

static void step_straight(const peer_match *t, tr_world *world, const test_peer *const *holders) {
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

uint64_t peer_match_straight_checksum_for(const peer_match *t, uint32_t witness, tr_tick tick) {
    tr_error error;
    tr_world *world = tr_game_start(&t->match, 0, NULL, &error);
    require(world, "%s", error.message);
    require(!t->desc.from || !tr_snapshot_load(world, t->desc.from, NULL, 0), "%s", tr_world_error(world)->message);
    const tr_tick start = tr_now(world);
    const test_peer *holders[TR_MAX_PEERS + 1] = {0};
    for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
        holders[seat] = holder_of(t, seat, 0);
    }
    tr_id node = {0};
    const JoinLogEntry *next = t->desc.join_log ? join_log_next(t->peers[witness].world, &node) : NULL;
    while (tr_now(world) < tick) {
        for (; next && next->tick <= tr_now(world) + 1; next = join_log_next(t->peers[witness].world, &node)) {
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

uint64_t peer_match_straight_checksum(const peer_match *t, tr_tick tick) {
    uint32_t witness = 1;
    while (witness < t->peer_count && !t->peers[witness].peer) {
        witness++;
    }
    return peer_match_straight_checksum_for(t, witness, tick);
}

void peer_match_require_agreement(peer_match *t) {
    peer_match_finish(t);
    const tr_tick last = t->desc.first_tick + t->desc.ticks;
    const uint64_t straight = peer_match_straight_checksum(t, last);
    for (uint32_t number = 1; number <= t->peer_count; number++) {
        tr_world *world = t->peers[number].world;
        require(!world || (tr_now(world) == last && tr_final_tick(world) == last && checksum_now(world) == straight),
                "seed %" PRIu64 ": peer %" PRIu32 " differs from the straight run", t->desc.seed, number);
        require(peer_match_count_events(t, number, TR_MATCH_DESYNC) == 0,
                "seed %" PRIu64 ": peer %" PRIu32 " saw a desync", t->desc.seed, number);
    }
}

tr_match_stats peer_match_stats(const peer_match *t, uint32_t number) {
    return tr_peer_get_stats(t->peers[number].peer);
}

uint32_t peer_match_count_events(const peer_match *t, uint32_t number, tr_match_event_kind kind) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < t->peers[number].event_count; i++) {
        count += t->peers[number].events[i].kind == kind;
    }
    return count;
}

const tr_match_event *peer_match_only_event(const peer_match *t, uint32_t number, tr_match_event_kind kind) {
    const uint32_t count = peer_match_count_events(t, number, kind);
    require(count == 1, "peer %" PRIu32 " got %" PRIu32 " events of kind %d", number, count, kind);
    const tr_match_event *event = t->peers[number].events;
    while (event->kind != kind) {
        event++;
    }
    return event;
}
