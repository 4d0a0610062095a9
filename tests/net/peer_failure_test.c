/* Misuse of a peer, failed steps, and lack of memory. */
#include "support/expect.h"
#include "support/heap.h"
#include "support/peer_match.h"
#include "support/tally.h"

#include <string.h>

enum { MS = 1000 };

static void require_read_only(tr_world *world) {
    const tr_id node = tr_first_child(world, tr_scene(world), TALLY);
    require(tr_read(world, node, TALLY), "reading is refused");
    require(!tr_write(world, node, TALLY) && tr_world_error(world)->status == TR_ERR_BUSY, "a write is allowed");
    require(!tr_add_child(world, node, TALLY, NULL).bits, "a birth is allowed");
    require_refusal(world, tr_dispose(world, node), TR_ERR_BUSY, "match");
    require_refusal(world, tr_set_owner(world, node, 1), TR_ERR_BUSY, "match");
    require_refusal(world, tr_step(world, NULL), TR_ERR_BUSY, "match");
    require_refusal(world, tr_rewind(world, tr_now(world)), TR_ERR_BUSY, "match");
    require_refusal(world, tr_restore(world, tr_now(world), &TALLY, 1), TR_ERR_BUSY, "match");
    require_refusal(world, tr_finalize(world, tr_now(world)), TR_ERR_BUSY, "match");
    require_refusal(world, tr_roll_back(world, &(tr_rollback_desc){.tick = tr_now(world)}), TR_ERR_BUSY, "match");
}

static void meddle(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    const peer_match *t = *(peer_match **)user;
    require_read_only(world);
    require(tr_peer_update(t->peers[seat].peer, 0) == TR_ERR_BUSY, "an update inside an update is allowed");
    ((TallyInput *)input)->amount = (uint8_t)tick;
}

Test(peer_failure, refuses_edits_to_its_world_between_updates_and_in_the_input_function) {
    peer_match *t = NULL;
    t = peer_match_open(&(peer_match_desc){.conditions = peer_match_lossy, .input = meddle, .user = &t});
    require_read_only(t->peers[1].world);
    peer_match_play(t, 1500);
    require_read_only(t->peers[1].world);
    peer_match_require_agreement(t);
    peer_match_close(t);
}

Test(peer_failure, leaves_a_whole_world_when_a_step_fails_and_goes_on_once_it_passes) {
    for (int in_a_rollback = 0; in_a_rollback <= 1; in_a_rollback++) {
        tally_faults faults = {0};
        tr_game game = tally_game;
        game.context = &faults;
        peer_match *t = peer_match_open(&(peer_match_desc){.ticks = 400,
                                                           .conditions = {.latency_us = 150 * MS},
                                                           .tweak = peer_match_give_seat_2_the_game,
                                                           .user = &game});
        test_peer *c = &t->peers[2];
        c->may_fail = true;
        /* Seat 2 starts later, and predicts only once the clocks have come together. */
        peer_match_play(t, 4000);
        faults.fail_at = tr_now(c->world) + 5 - (in_a_rollback ? 6 : 0);
        peer_match_play(t, 1000);
        cr_assert_eq(c->status, TR_ERR_GAME);
        require_error(tr_peer_error(c->peer), TR_ERR_GAME, "told to fail");
        cr_assert_eq(tr_now(c->world), faults.fail_at - 1);
        cr_assert_eq(checksum_now(c->world), peer_match_straight_checksum(t, faults.fail_at - 1));
        require_read_only(c->world);
        faults.fail_at = 0;
        peer_match_require_agreement(t);
        peer_match_close(t);
    }
}

Test(peer_failure, a_machine_whose_steps_keep_failing_is_given_up_by_the_others) {
    tr_game game = tally_game;
    game.context = &(tally_faults){.fail_at = 50};
    peer_match *t =
        peer_match_open(&(peer_match_desc){.seats = 3, .tweak = peer_match_give_seat_2_the_game, .user = &game});
    t->peers[2].may_fail = true;
    const tr_match_event event = peer_match_await(t, 1, TR_MATCH_DISCONNECTED);
    cr_assert(event.seat == 2 && event.tick == 50);
    peer_match_leave(t, 2);
    peer_match_require_agreement(t);
    peer_match_close(t);
}

static void give_seat_2_the_heap(tr_peer_desc *desc, void *user) {
    desc->allocator = desc->seat == 2 ? heap_allocator(user) : desc->allocator;
}

Test(peer_failure, recovers_whichever_allocation_fails_in_play) {
    for (uint64_t n = 1, failed = true; failed; n++) {
        heap h = {.fill = 0xA5};
        peer_match *t = peer_match_open(&(peer_match_desc){
            .ticks = 24, .conditions = {.latency_us = 50 * MS}, .tweak = give_seat_2_the_heap, .user = &h});
        h.fail_from = h.allocations + n;
        t->peers[2].may_fail = true;
        peer_match_play(t, 1000);
        failed = h.allocations >= h.fail_from;
        require(failed || n > 1, "play allocates nothing");
        require(t->peers[2].status == TR_OK || t->peers[2].status == TR_ERR_NO_MEMORY, "another failure");
        h.fail_from = 0;
        peer_match_require_agreement(t);
        peer_match_close(t);
        require(h.bytes == 0, "%zu bytes leaked", h.bytes);
    }
}

/* Seat 2 of a new match, on the first match's network. */
static tr_peer_desc good_desc(const peer_match *t) {
    tr_peer_desc desc = {.match = t->match, .seat = 2, .addresses = {t->peers[1].address}, .input = meddle};
    cr_assert_eq(tr_network_add(t->network, "newcomer", &desc.transport), TR_OK);
    return desc;
}

Test(peer_failure, leaks_nothing_whichever_allocation_fails_in_its_creation) {
    peer_match *t = peer_match_open(&(peer_match_desc){0});
    tr_peer_desc desc = good_desc(t);
    for (uint64_t n = 1, created = false; !created; n++) {
        heap h = {.fail_from = n, .fill = 0xA5};
        tr_error error;
        desc.allocator = heap_allocator(&h);
        tr_peer *peer = tr_peer_create(&desc, &error);
        created = peer != NULL;
        require(created || error.status == TR_ERR_NO_MEMORY, "%s", error.message);
        tr_peer_destroy(peer);
        require(h.bytes == 0, "%zu bytes leaked", h.bytes);
    }
    peer_match_close(t);
}

#define require_bad_desc(good, member, value, expected, words) \
    do {                                                       \
        tr_peer_desc bad = good;                               \
        tr_error error;                                        \
        bad.member = value;                                    \
        cr_assert_null(tr_peer_create(&bad, &error));          \
        require_error(&error, expected, words);                \
    } while (0)

Test(peer_failure, refuses_a_bad_descriptor_and_names_the_cause) {
    peer_match *t = peer_match_open(&(peer_match_desc){0});
    const tr_peer_desc good = good_desc(t);
    require_bad_desc(good, match.game, NULL, TR_ERR_INVALID, "game");
    require_bad_desc(good, match.seats, 0, TR_ERR_INVALID, "1 to 16 seats");
    require_bad_desc(good, match.seats, 17, TR_ERR_LIMIT, "1 to 16 seats");
    require_bad_desc(good, seat_count, 2, TR_ERR_INVALID, "no seat 3");
    require_bad_desc(good, match.late_seats, 2, TR_ERR_INVALID, "must start the match");
    require_bad_desc(good, max_spectators, TR_MAX_SPECTATORS + 1, TR_ERR_LIMIT, "spectators");
    require_bad_desc(good, seat, 3, TR_ERR_INVALID, "no seat 3");
    require_bad_desc(good, input, NULL, TR_ERR_INVALID, "input function");
    require_bad_desc(good, transport.poll, NULL, TR_ERR_INVALID, "transport");
    require_bad_desc(good, addresses[0], NULL, TR_ERR_INVALID, "address of a seat below");
    require_bad_desc(good, addresses[0], "nowhere", TR_ERR_TRANSPORT, "'nowhere'");
    require_bad_desc(good, input_delay, 33, TR_ERR_LIMIT, "input delay");
    require_bad_desc(good, window, TR_MAX_WINDOW + 1, TR_ERR_LIMIT, "window");
    require_bad_desc(good, reserved[12], 1, TR_ERR_INVALID, "reserved");
    peer_match_close(t);
}

typedef struct shortage {
    const char *address;
    heap memory;
} shortage;

static void give_the_heap(tr_peer_desc *desc, void *user) {
    shortage *s = user;
    const test_peer *c = desc->user;
    desc->allocator = strcmp(c->address, s->address) == 0 ? heap_allocator(&s->memory) : desc->allocator;
}

static void press_nothing(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

Test(peer_failure, a_join_succeeds_whichever_allocation_fails_in_the_source_or_the_guest) {
    for (int in_the_guest = 0; in_the_guest <= 1; in_the_guest++) {
        for (uint64_t n = 1, failed = true; failed; n++) {
            shortage s = {in_the_guest ? "peer 3" : "peer 1", {.fill = 0xA5, .recovers = true}};
            peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                               .late_seats = 1,
                                                               .ticks = 90,
                                                               .window = 4,
                                                               .input = press_nothing,
                                                               .tweak = give_the_heap,
                                                               .user = &s});
            peer_match_play(t, 300);
            const uint32_t guest = peer_match_add(t, &(peer_match_arrival){.seat = 2});
            t->peers[1].may_fail = t->peers[guest].may_fail = true;
            s.memory.fail_from = s.memory.allocations + n;
            peer_match_await(t, guest, TR_MATCH_JOINED);
            failed = s.memory.allocations >= s.memory.fail_from;
            require(failed || n > 1, "a join allocates nothing");
            s.memory.fail_from = 0;
            peer_match_require_agreement(t);
            peer_match_close(t);
            require(s.memory.bytes == 0, "%zu bytes leaked", s.memory.bytes);
        }
    }
}
