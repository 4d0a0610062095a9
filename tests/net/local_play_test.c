/* A peer that holds every seat, and has no transport. */
#include "support/expect.h"
#include "support/memfile.h"
#include "support/tally.h"

enum { TICKS = 90 };
#define SECOND UINT64_C(1000000000)

static const tr_type CLICK = {2}, BONUS = {3};

static void click(tr_world *world, void *user) {
    (void)user;
    if (tr_now(world) % 10 == 0) {
        tr_emit(world, &(tr_effect_desc){CLICK});
    }
}

static void give_bonus(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)user;
    tr_create(world,
              &(tr_node_desc){.type = TALLY, .key = 100 + seat, .value = &(Tally){((const Number *)payload)->n}});
}

static void define(tr_world *world, void *context) {
    tally_game.define(world, context);
    register_number(world, &(tr_type_desc){"Click", .category = TR_EFFECT, .handle = CLICK});
    register_number(world, &(tr_type_desc){"Bonus", .category = TR_COMMAND, .handle = BONUS});
    tr_add_system(world, &(tr_system_desc){"click", click});
    tr_add_system(world, &(tr_system_desc){"bonus", .type = BONUS, .on_command = give_bonus});
}

static tr_game game(void) {
    tr_game clicking = tally_game;
    clicking.define = define;
    return clicking;
}

static void press(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)user;
    *(TallyInput *)input = (TallyInput){(uint8_t)(tick * seat), tick % 3 == 0};
}

static void count_confirmed(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    cr_assert_neq(effect->state, TR_CANCELLED);
    *(uint32_t *)user += effect->state == TR_CONFIRMED;
}

static uint64_t stepped_by_hand(const tr_match_desc *match) {
    tr_world *world = tr_game_start(match, 0, NULL, NULL);
    require_ok(world, tr_submit(world, &(tr_command){BONUS, (tr_seat)match->seats, .payload = &(Number){7}}));
    while (tr_now(world) < TICKS) {
        TallyInput inputs[TR_MAX_PEERS];
        for (tr_seat seat = 1; seat <= match->seats; seat++) {
            press(world, seat, tr_now(world) + 1, &inputs[seat - 1], NULL);
        }
        require_ok(world, tr_step(world, inputs));
    }
    const uint64_t checksum = checksum_now(world);
    tr_world_destroy(world);
    return checksum;
}

Test(local_play, keeps_time_and_gives_the_result_effects_and_replay_of_stepping_by_hand) {
    const tr_game clicking = game();
    const uint32_t seat_counts[] = {1, 2, TR_MAX_PEERS};
    for (size_t i = 0; i < COUNT_OF(seat_counts); i++) {
        const tr_match_desc match = {&clicking, seat_counts[i]};
        tr_peer *peer = tr_peer_create(
            &(tr_peer_desc){match, .seat = 1, .seat_count = match.seats, .input = press, .ticks = TICKS}, NULL);
        tr_world *world = tr_peer_world(peer);
        uint32_t clicks = 0;
        uint32_t frames = 0;
        memfile file = {0};
        require_ok(world, tr_listen(world, &(tr_listener_desc){CLICK, .on_effect = count_confirmed, .user = &clicks}));
        require_ok(world, tr_record_start(world, &(tr_record_desc){.file = memfile_io(&file)}));
        cr_assert_eq(tr_peer_submit(peer, &(tr_command){BONUS, (tr_seat)match.seats, .payload = &(Number){7}}), TR_OK);
        for (; !tr_peer_finished(peer); frames++) {
            cr_assert_eq(tr_peer_update(peer, frames * SECOND / 144), TR_OK);
            require_ok(world, tr_present(world));
            cr_assert_eq(tr_final_tick(world), tr_now(world));
            cr_assert_float_eq((double)tr_now(world) + tr_tick_fraction(world), 1.5 + frames * 60.0 / 144, 1e-3);
        }
        tr_match_event event;
        cr_assert(tr_peer_poll(peer, &event) && event.kind == TR_MATCH_STARTED && !tr_peer_poll(peer, &event));
        cr_assert(clicks == TICKS / 10 && tr_peer_get_stats(peer).rollbacks == 0);
        cr_assert_eq(checksum_now(world), stepped_by_hand(&match));
        tr_peer_destroy(peer);

        tr_replay *replay = tr_replay_open(&(tr_replay_desc){.file = memfile_io(&file), .game = &clicking}, NULL);
        cr_assert(replay && tr_replay_get_info(replay).last_tick == TICKS && !tr_replay_verify(replay, TICKS));
        tr_replay_close(replay);
        memfile_free(&file);
    }
}

Test(local_play, goes_on_from_a_save) {
    tr_peer_desc desc = {{&tally_game, 1}, .seat = 1, .input = press, .ticks = TICKS};
    tr_snapshot *saved = NULL;
    uint64_t checksums[2];
    for (int run = 0; run < 2; run++) {
        tr_peer *peer = tr_peer_create(&desc, NULL);
        tr_world *world = tr_peer_world(peer);
        for (uint64_t frame = 0; !tr_peer_finished(peer); frame++) {
            cr_assert_eq(tr_peer_update(peer, frame * SECOND / 60), TR_OK);
            cr_assert(run == 0 || tr_now(world) > 40);
            desc.from = saved = !saved && tr_now(world) == 40 ? tr_snapshot_take(world, 40, NULL, 0) : saved;
        }
        checksums[run] = checksum_now(world);
        tr_peer_destroy(peer);
    }
    cr_assert_eq(checksums[0], checksums[1]);
    tr_snapshot_destroy(saved);
}

Test(local_play, is_refused_unless_the_peer_holds_every_seat) {
    const tr_peer_desc *const descs[] = {&(tr_peer_desc){{&tally_game, 2}, .seat = 1, .input = press},
                                         &(tr_peer_desc){{&tally_game, 2}, .seat = 2, .input = press},
                                         &(tr_peer_desc){{&tally_game, 1}},
                                         &(tr_peer_desc){{&tally_game, 1}, .seat = 1, .input = press, .rejoin = true}};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        tr_error error;
        cr_assert_null(tr_peer_create(descs[i], &error));
        require_error(&error, TR_ERR_INVALID, "needs a transport, unless it plays locally");
    }
}
