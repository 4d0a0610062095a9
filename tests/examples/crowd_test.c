/* The crowd. Its oracle is the benchmarks' baseline, which plays the same game on plain arrays without the engine. */
#include "bench/crowd_play.h"
#include "support/expect.h"
#include "support/live.h"

#include <stdlib.h>
#include <string.h>

#define LIBRARY " --game " TEST_BUILD_DIR "/examples/crowd/crowd.so"
#define SMALL LIBRARY " --game-arg 400"
#define WALLS " --game " TEST_BUILD_DIR "/examples/crowd/crowd_walls.so --game-arg 200"

TestSuite(crowd, .init = live_set_up, .fini = live_tear_down);

static void play_against_the_baseline(crowd_load load) {
    crowd_play flat = crowd_play_flat(&load), engine = crowd_play_engine(&load, CROWD_DEPTH, NULL);
    for (int frame = 0; frame < 24; frame++) {
        require(crowd_play_digest(&flat) == crowd_play_digest(&engine), "seed %d differs after %d frames",
                (int)load.setup.seed, frame);
        crowd_play_frame(&flat);
        crowd_play_frame(&engine);
    }
    Score sum = {0};
    for (int i = 0; i < CROWD_SEATS; i++) {
        sum.kills += flat.flat->head->players[i].score.kills;
        sum.bites += flat.flat->head->players[i].score.bites;
    }
    require(sum.kills > 10 && sum.bites > 10, "only %u kills and %u bites", sum.kills, sum.bites);
    require(tr_count(engine.world, ENEMY) == load.setup.enemies, "the dead were not replaced");
    crowd_play_end(&flat);
    crowd_play_end(&engine);
}

Test(crowd, has_the_values_of_the_baseline_after_every_rollback) {
    for (uint64_t seed = 1; seed <= seed_count(1); seed++) {
        play_against_the_baseline((crowd_load){{seed, 2000, CROWD_SIGHT}, 1});
        play_against_the_baseline((crowd_load){{seed, 1000, 4}, 4});
        play_against_the_baseline((crowd_load){{seed, 1000, 1000}, 1});
    }
}

Test(crowd, a_rollback_reruns_only_the_enemies_near_the_wrong_player) {
    crowd_play play = crowd_play_engine(&(crowd_load){{1, 3000, CROWD_SIGHT}, 1}, CROWD_DEPTH, NULL);
    for (int frame = 0; frame < CROWD_SEATS; frame++) {
        crowd_play_frame(&play);
    }
    int entity_systems = 0;
    for (tr_system system = {1}; system.number <= tr_system_count(play.world); system.number++) {
        const tr_call_stats calls = tr_calls_of_system(play.world, system);
        entity_systems += calls.rerun > 0;
        require(calls.reused >= 8 * calls.rerun, "%s reused %d calls and re-ran %d", tr_system_name(play.world, system),
                (int)calls.reused, (int)calls.rerun);
    }
    cr_assert_eq(entity_systems, 2);
    crowd_play_end(&play);
}

Test(crowd, the_bullets_of_a_player_who_has_left_still_kill) {
    crowd_play play = crowd_play_engine(&(crowd_load){{1, 1000, CROWD_SIGHT}, 1}, CROWD_DEPTH, NULL);
    tr_world *world = play.world;
    const tr_id victim = tr_first_child(world, tr_scene(world), ENEMY);
    TR_WRITE_AS(world, victim, Health)->points = 1;
    const tr_id bullet = tr_add_child(world, tr_scene(world), BULLET, &(Bullet){.ticks_left = 1, .shooter = 3});
    tr_add_component(world, bullet, POSITION, tr_read(world, victim, POSITION));
    require_ok(world, tr_submit(world, &(tr_command){.kind = TR_LEAVE, .seat = 3}));
    run_ticks(world, 1);
    require(!crowd_player(world, 3).bits && !tr_alive(world, victim), "the player or the enemy is still there");
    require(tr_count(world, ENEMY) == 1000, "the enemy was not replaced");
    crowd_play_end(&play);
}

Test(crowd, refuses_a_bad_setup_or_argument) {
    const CrowdSetup bad[] = {{1, 0, 12}, {1, CROWD_MAX_ENEMIES + 1, 12}, {1, 10, UINT32_MAX}};
    for (size_t i = 0; i <= COUNT_OF(bad); i++) {
        uint8_t bytes[CROWD_SETUP_SIZE];
        tr_error error;
        crowd_pack_setup(i < COUNT_OF(bad) ? bad[i] : (CrowdSetup){1, 10, 12}, bytes);
        const tr_match_desc match = {&crowd_game, 2, .setup = bytes, .setup_size = sizeof bytes - (i == COUNT_OF(bad))};
        require(!tr_game_start(&match, 0, NULL, &error), "setup %zu started", i);
        require_error(&error, TR_ERR_GAME, "the setup of crowd");
    }
    require_command("demo --game-arg 0" LIBRARY, 2, "the number of enemies");
    require_command("demo --game-arg 5k" LIBRARY, 2, "the number of enemies");
    require_command("demo --game-arg 4294967297" LIBRARY, 2, "the number of enemies");
    require_command("demo --mode server --peers 129" LIBRARY, 2, "takes at most 128");
}

Test(crowd, passes_the_determinism_check) {
    require_command("check --ticks 150" SMALL, 0, "1 of 1 checks passed");
}

Test(crowd, agrees_in_the_demo_in_both_modes_and_in_its_replay) {
    require_command("demo --ticks 200 --loss 20 --record a.replay" SMALL, 0, "Every peer agrees");
    require_command("verify a.replay" LIBRARY, 0, "as recorded");
    require_command("demo --ticks 200 --loss 20 --mode server" SMALL, 0, "Every client has converged");
}

Test(crowd, walls_keep_out_bodies_and_stop_bullets) {
    const tr_game game = crowd_walls_game();
    uint8_t setup[CROWD_SETUP_SIZE];
    crowd_pack_setup((CrowdSetup){1, 600, CROWD_SIGHT}, setup);
    tr_world *world = tr_game_start(&(tr_match_desc){&game, CROWD_SEATS, .setup = setup, sizeof setup}, 0, NULL, NULL);
    const int32_t across = (int32_t)crowd_tiles_across(TR_READ_AS(world, tr_scene(world), Square)->side);
    uint32_t in_walls = 0, newborn_in_walls = 0;
    for (int tick = 0; tick <= 200; tick++) {
        CrowdInput inputs[CROWD_SEATS];

        tr_span span = tr_query(world, &(tr_query_desc){.terms = {{POSITION, TR_READ}}});
        while (tr_next(&span)) {
            for (uint32_t i = 0; i < span.count; i++) {
                const tr_vec2 at = ((const Position *)span.read[0])[i].at;
                const int32_t x = tr_fix_floor(at.x), y = tr_fix_floor(at.y);
                const bool in_wall = x >= 0 && y >= 0 && x < across && y < across && crowd_is_wall(x, y);
                const Velocity *velocity = TR_READ_AS(world, span.parents[i], Velocity);
                *(velocity && !velocity->heading.x && !velocity->heading.y ? &newborn_in_walls : &in_walls) +=
                    in_wall && tick;
            }
        }
        for (tr_seat seat = 1; seat <= (tr_seat)CROWD_SEATS; seat++) {
            game.bot(world, seat, 1, &(tr_bot_turn){&inputs[seat - 1]}, NULL);
        }
        require_ok(world, tr_step(world, inputs));
    }
    require(in_walls == 0 && newborn_in_walls > 0, "%u in walls, and %u born there", in_walls, newborn_in_walls);
    tr_world_destroy(world);
}

Test(crowd, with_walls_passes_the_check_and_agrees_in_both_modes) {
    require_command("check --ticks 60" WALLS, 0, "1 of 1 checks passed");
    require_command("demo --peers 2 --ticks 100 --loss 20" WALLS, 0, "Every peer agrees");
    require_command("demo --peers 2 --ticks 100 --loss 20 --mode server" WALLS, 0, "Every client has converged");
}

Test(crowd, plays_through_a_relay_with_64_players_and_reuses_calls_there) {
    const command_result played = require_command(
        "demo --mode relay --peers 64 --ticks 40 --latency 20 --loss 0 --window 4 --game-arg 400" LIBRARY, 0,
        "Every player agrees");
    char *counts = strstr(played.out, "\nseparate ");
    require(counts, "no calls are listed");
    const uint64_t reused = strtoull(counts + strlen("\nseparate "), &counts, 10);
    cr_assert_gt(reused, 2 * strtoull(counts, NULL, 10));
}

#ifdef WITH_UDP
/* The joiner has no --game-arg, and so must learn the number of enemies from the match's setup. */
Test(crowd, is_hosted_and_joined) {
    require_hosted_match("--peers 2 --wait 60 --ticks 90 --latency 40" SMALL, LIBRARY);
}

Test(crowd, is_served_and_joined) {
    require_served_match("--peers 2 --min-clients 1 --ticks 90 --latency 40" SMALL, LIBRARY);
}
#endif
