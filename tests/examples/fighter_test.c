#include "examples/fighter/duel.h"
#include "support/command.h"
#include "support/expect.h"

#include <string.h>

#define LIBRARY " --game " TEST_BUILD_DIR "/examples/fighter/fighter.so"

enum { MOST_HEARD = 1024 };

typedef struct Heard {
    tr_id id;
    tr_tick tick;
    Sound sound;
    Call call;
} Heard;

/* The confirmed effects of one type, in order, and counts of the other reports. */
typedef struct Ear {
    Heard heard[MOST_HEARD];
    size_t count, predicted, cancelled, changed;
} Ear;

typedef struct Ears {
    Ear sounds, calls;
} Ears;

static void hear(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    Ear *ear = user;
    ear->predicted += effect->state == TR_PREDICTED;
    ear->cancelled += effect->state == TR_CANCELLED;
    if (effect->state != TR_CONFIRMED) {
        return;
    }
    require(ear->count < MOST_HEARD, "too many effects");
    ear->changed += effect->changed;
    Heard *heard = &ear->heard[ear->count++];
    *heard = (Heard){.id = effect->id, .tick = effect->tick};
    if (effect->type.number == SOUND.number) {
        heard->sound = *(const Sound *)effect->payload;
    } else {
        heard->call = *(const Call *)effect->payload;
    }
}

static void listen_to(tr_world *world, Ears *ears) {
    memset(ears, 0, sizeof *ears);
    const tr_listener_desc sounds = {.type = SOUND, .on_effect = hear, .user = &ears->sounds};
    const tr_listener_desc calls = {.type = CALL, .on_effect = hear, .user = &ears->calls, .confirmed_only = true};
    require_ok(world, tr_listen(world, &sounds));
    require_ok(world, tr_listen(world, &calls));
}

static tr_world *start_fight(Ears *ears) {
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &fighter_game, .seats = SEATS}, 0, NULL, &error);
    require(world, "%s", error.message);
    listen_to(world, ears);
    return world;
}

static void step(tr_world *world, Input left, Input right) {
    const Input inputs[SEATS] = {left, right};
    require_ok(world, tr_step(world, inputs));
    require_ok(world, tr_present(world));
}

static Fighter fighter_at(tr_world *world, tr_seat seat) {
    return *(const Fighter *)tr_read(world, fighter_of(world, seat), FIGHTER);
}

static Bout bout_of(tr_world *world) {
    return *(const Bout *)tr_read(world, tr_scene(world), BOUT);
}

/* The round is on, and the fighters have walked into each other. */
static tr_world *start_close(Ears *ears) {
    tr_world *world = start_fight(ears);
    for (int i = 0; i < 120; i++) {
        step(world, (Input){.walk = 1}, (Input){.walk = -1});
    }
    return world;
}

/* Seat 1 attacks. It returns in the tick of the blow. */
static void attack(tr_world *world, Move move, Input defence) {
    for (int i = 0; i <= MOVES[move].startup; i++) {
        step(world, (Input){.move = (uint8_t)move}, defence);
    }
    require(fighter_at(world, 1).landed, "the %s missed", MOVES[move].name);
}

static size_t count_of(const Ear *ear, Noise noise) {
    size_t count = 0;
    for (size_t i = 0; i < ear->count; i++) {
        count += ear->heard[i].sound.noise == noise;
    }
    return count;
}

Test(fighter, bots_land_hits_and_finish_rounds_and_a_bout) {
    static Ears ears;
    tr_world *world = start_fight(&ears);
    uint32_t knockouts[SEATS + 1] = {0};
    Call last = {0};
    for (size_t seen = 0; last.line != SAY_WINNER;) {
        require(tr_now(world) < 6000, "nobody has won");
        Input inputs[SEATS] = {{0}};
        for (tr_seat seat = 1; seat <= SEATS; seat++) {
            fighter_game.bot(world, seat, 1, &(tr_bot_turn){.input = &inputs[seat - 1]}, NULL);
        }
        step(world, inputs[0], inputs[1]);
        while (seen < ears.calls.count) {
            last = ears.calls.heard[seen++].call;
            if (last.line == SAY_KNOCKOUT) {
                knockouts[last.number]++;
            }
        }
    }
    const Call first = ears.calls.heard[0].call;
    require(first.line == SAY_ROUND && first.number == 1, "round 1 was not announced");
    require(knockouts[last.number] == ROUNDS_TO_WIN, "the winner has %u knockouts", knockouts[last.number]);
    require(count_of(&ears.sounds, THUD) >= 10 && count_of(&ears.sounds, CLACK) > 0, "too few hits or blocks");
    tr_world_destroy(world);
}

Test(fighter, a_round_without_a_blow_is_drawn_on_time) {
    static Ears ears;
    tr_world *world = start_close(&ears);
    run_ticks(world, bout_of(world).clock);
    require_ok(world, tr_present(world));
    const Call last = ears.calls.heard[ears.calls.count - 1].call;
    require(last.line == SAY_TIME && last.number == 0, "the last call is line %d", last.line);
    tr_world_destroy(world);
}

Test(fighter, a_guard_stops_a_kick_but_not_a_throw) {
    for (Move move = KICK; move <= THROW; move++) {
        static Ears ears;
        tr_world *world = start_close(&ears);
        attack(world, move, (Input){.guard = true});
        const int32_t damage = FULL_HEALTH - fighter_at(world, 2).health;
        require(damage == (move == KICK ? 0 : MOVES[THROW].damage), "the %s did %d", MOVES[move].name, damage);
        require(count_of(&ears.sounds, move == KICK ? CLACK : THUD) == 1, "it made the wrong sound");
        tr_world_destroy(world);
    }
}

Test(fighter, hit_stop_freezes_both_fighters_and_the_clock_for_the_ticks_of_the_move) {
    for (Move move = JAB; move < MOVE_COUNT; move++) {
        static Ears ears;
        tr_world *world = start_close(&ears);
        attack(world, move, (Input){0});
        const Fighter hit[SEATS] = {fighter_at(world, 1), fighter_at(world, 2)};
        const uint32_t clock = bout_of(world).clock;
        for (int tick = 1; tick <= MOVES[move].hit_stop + 1; tick++) {
            step(world, (Input){.walk = -1}, (Input){.walk = 1});
            const int passed = tick > MOVES[move].hit_stop;
            require(bout_of(world).clock == clock - passed, "the clock is wrong %d ticks on", tick);
            for (tr_seat seat = 1; seat <= SEATS; seat++) {
                const Fighter now = fighter_at(world, seat);
                require(now.x == hit[seat - 1].x && now.ticks_left == hit[seat - 1].ticks_left - passed,
                        "seat %d is wrong %d ticks on", seat, tick);
            }
        }
        tr_world_destroy(world);
    }
}

static void require_same(const Ear *ear, const Ear *straight) {
    require(straight->count > 0 && ear->count == straight->count, "%zu were confirmed, of %zu", ear->count,
            straight->count);
    for (size_t i = 0; i < ear->count; i++) {
        require(memcmp(&ear->heard[i], &straight->heard[i], sizeof(Heard)) == 0, "effect %zu differs", i);
    }
}

/* The straight run follows the final ticks of seat 1. */
static void play_duel(uint64_t seed, Ears ears[SEATS], Ears *straight_ears) {
    const tr_conditions awful = {.latency_us = 120000, .jitter_us = 30000, .loss_ppm = 250000, .duplicate_ppm = 50000};
    Duel duel;
    require(duel_open(&duel, seed, 2400, awful), "%s", duel.error.message);
    tr_world *straight = start_fight(straight_ears);
    tr_world *worlds[SEATS] = {tr_peer_world(duel.peers[0]), tr_peer_world(duel.peers[1])};
    listen_to(worlds[0], &ears[0]);
    listen_to(worlds[1], &ears[1]);
    while (!duel_finished(&duel)) {
        require(duel_advance(&duel), "%s", duel.error.message);
        require_ok(worlds[0], tr_present(worlds[0]));
        require_ok(worlds[1], tr_present(worlds[1]));
        for (tr_tick tick = tr_now(straight) + 1; tick <= tr_final_tick(worlds[0]); tick++) {
            step(straight, *(const Input *)tr_input_at(worlds[0], 1, tick),
                 *(const Input *)tr_input_at(worlds[0], 2, tick));
        }
    }
    require(checksum_now(straight) == checksum_now(worlds[1]), "the straight run ends elsewhere");
    tr_world_destroy(straight);
    duel_close(&duel);
}

Test(fighter, under_loss_each_sound_and_call_is_confirmed_once_as_in_a_straight_run) {
    size_t cancelled = 0, changed = 0;
    for (uint64_t seed = 1; seed <= seed_count(4); seed++) {
        static Ears ears[SEATS], straight;
        play_duel(seed, ears, &straight);
        for (int i = 0; i < SEATS; i++) {
            const Ear *sounds = &ears[i].sounds;
            require_same(sounds, &straight.sounds);
            require_same(&ears[i].calls, &straight.calls);
            require(sounds->predicted == sounds->count + sounds->cancelled,
                    "a predicted sound was neither confirmed nor cancelled");
            require(ears[i].calls.predicted + ears[i].calls.cancelled == 0, "the announcer guessed");
            cancelled += sounds->cancelled;
            changed += sounds->changed;
        }
    }
    require(cancelled > 0 && changed > 0, "no guess was wrong: %zu cancelled, %zu changed", cancelled, changed);
}

Test(fighter, passes_the_determinism_check) {
    tr_check_report report;
    require(!tr_check(&(tr_check_desc){.game = &fighter_game, .seed = 1, .ticks = 1800}, &report), "%s",
            report.message);
}

Test(fighter, refuses_other_than_two_seats) {
    tr_error error;
    require(!tr_game_start(&(tr_match_desc){.game = &fighter_game, .seats = 3}, 0, NULL, &error), "it started");
    require_error(&error, TR_ERR_INVALID, "at most 2 seats");
    require(!tr_game_start(&(tr_match_desc){.game = &fighter_game, .seats = 1}, 0, NULL, &error), "it started");
    require_error(&error, TR_ERR_INVALID, "at least 2 seats");
}

Test(fighter, agrees_in_the_demo_in_both_modes) {
    require_command("demo --peers 3" LIBRARY, 2, "takes at most 2");
    require_command("demo --loss 20" LIBRARY, 0, "Every peer agrees");
    require_command("demo --peers 2 --loss 20 --mode server" LIBRARY, 0, "Every client has converged");
}

Test(fighter, its_program_presents_sounds_corrections_and_calls) {
    const command_result result = run_shell("'" TEST_BUILD_DIR "/examples/fighter/fighter'");
    require(result.status == 0, "%s", result.err);
    const char *const expected[] = {"\"Round 1\"", "whoosh", "THUD", "[that ", "\"K.O.!", "checksums agreed"};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        require(strstr(result.out, expected[i]), "it never printed %s", expected[i]);
    }
}
