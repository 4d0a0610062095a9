/* Random games of entity systems among peers, in a replay, and on a server whose clients predict. */
#include "model/entity_game.h"
#include "support/memfile.h"
#include "support/peer_match.h"
#include "support/serial_jobs.h"
#include "support/served_match.h"

enum { UNITS = 90, TICKS = 90 };

static const tr_conditions poor = {.latency_us = 50000, .jitter_us = 20000, .loss_ppm = 100000};

/* The ticks are visited out of order, near enough to step back and far enough to need a keyframe. */
static void require_replay_plays(const peer_match *match, memfile *file) {
    static const tr_tick visits[] = {TICKS, TICKS - 2, TICKS - 1, 7, 41, 40, 38, 45, 0, 66};
    tr_error error;
    tr_replay *replay = tr_replay_open(&(tr_replay_desc){memfile_io(file), match->desc.game, .history = 4}, &error);
    require(replay, "%s", error.message);
    require(!tr_replay_verify(replay, TICKS), "%s", tr_replay_error(replay)->message);
    for (size_t i = 0; i < COUNT_OF(visits); i++) {
        uint64_t recorded = 0;
        require(!tr_replay_seek(replay, visits[i]) && !tr_replay_checksum(replay, visits[i], &recorded), "%s",
                tr_replay_error(replay)->message);
        require(checksum_now(tr_replay_world(replay)) == recorded, "tick %d differs", (int)visits[i]);
    }
    require(checksum_now(tr_replay_world(replay)) == peer_match_straight_checksum(match, 66), "the replay is wrong");
    tr_replay_close(replay);
}

Test(entity_match, ends_where_a_straight_run_does_on_peers_that_reuse_calls_or_do_not_and_in_their_replay) {
    uint64_t reused_plain = 0, reused_split = 0, rerun_full = 0;
    for (uint64_t seed = 1; seed <= seed_count(2); seed++) {
        entity_game game;
        memfile file = {0};
        serial_jobs order = {.shuffles = true};
        const tr_jobs jobs = serial_jobs_of(&order);
        entity_game_make(&game, seed, UNITS);
        peer_match *match = peer_match_open(
            &(peer_match_desc){&game.game, .seats = EG_SEATS, .ticks = TICKS, .seed = seed, .conditions = poor});
        tr_world *plain = match->peers[1].world, *split = match->peers[2].world, *full = match->peers[3].world;
        require_ok(plain, tr_record_start(plain, &(tr_record_desc){memfile_io(&file), .keyframe_interval = 32}));
        require_ok(split, tr_set_jobs(split, &jobs));
        require_ok(full, tr_set_full_rollbacks(full, true));
        peer_match_require_agreement(match);
        cr_assert_eq(entity_game_calls(full).reused, 0);
        reused_plain += entity_game_calls(plain).reused;
        reused_split += entity_game_calls(split).reused;
        rerun_full += entity_game_calls(full).rerun;
        require_ok(plain, tr_record_stop(plain));
        require_replay_plays(match, &file);
        peer_match_close(match);
        memfile_free(&file);
    }
    cr_assert(reused_plain && reused_split && rerun_full, "the games were too tame");
}

Test(entity_match, converges_on_clients_that_predict_and_never_reuse) {
    uint64_t rerun = 0;
    for (uint64_t seed = 1; seed <= seed_count(4); seed++) {
        entity_game game;
        entity_game_make(&game, seed, UNITS / 3);
        served_match *match = served_match_open(&(served_match_desc){&game.game, &oracle_hides_nothing, .ticks = TICKS,
                                                                     .seed = seed, .conditions = poor, .bots = true});
        cr_assert_eq(served_match_require_convergence(match), 2);
        const tr_call_stats calls = entity_game_calls(match->clients[1]->world);
        cr_assert(calls.reused == 0 && calls.by_cause[TR_RERUN_ALL] == calls.rerun);
        rerun += calls.rerun;
        served_match_close(match);
    }
    cr_assert(rerun, "the games were too tame");
}

Test(entity_match, passes_the_determinism_check) {
    for (uint64_t seed = 1; seed <= seed_count(4); seed++) {
        entity_game game;
        tr_check_report report;
        entity_game_make(&game, seed, UNITS);
        require(!tr_check(&(tr_check_desc){&game.game, seed, EG_SEATS, .ticks = 40}, &report), "%s", report.message);
    }
}
