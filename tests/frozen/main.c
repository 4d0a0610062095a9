/* Holds the frozen game to its golden checksums and files. It needs only the library, so it runs on every target.
 *
 *     frozen GOLDEN SCRATCH    checks against the files in the first folder, and writes its own to the second
 *     frozen --write GOLDEN    writes the golden files, which only a new file format may call for */
#include "frozen.h"
#include "quarry.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The match, which local play follows and then carries on with what peers cannot do. */
#define SNAPSHOT_TICK (FROZEN_FIRST_TICK + 70)
#define MATCH_END (FROZEN_FIRST_TICK + 120)
#define LAST_TICK (FROZEN_FIRST_TICK + 160)

/* If one of these no longer holds, the engine has broken every file that its users have. */
#define GOLDEN_MATCH UINT64_C(0x2F6FE122917BB940)
#define GOLDEN_HEARD UINT64_C(0x6F6236632A7086F9)
#define GOLDEN_LAST UINT64_C(0x49FB9CB9B2D75FD2)
#define GOLDEN_SIZES UINT64_C(0x5B0D8A445B57C496)
#define GOLDEN_GROWN UINT64_C(0x4436254BECDBDC55)
#define GOLDEN_MIGRATED UINT64_C(0x0FC373415E6FEB7B)
#define GOLDEN_SWARM UINT64_C(0xADEDF59E73442300)
#define GOLDEN_QUARRY UINT64_C(0x120793E118AD7C63)
#define GOLDEN_RANGE UINT64_C(0x8D74ED02C85C5ADA)

enum { PATH_SIZE = 4096, MOST_FRAMES = 10000, SIZES_TICKS = 10, RANGE_TICKS = 150 };

static const char *stage = "";

static void require(bool condition, const char *problem) {
    if (!condition) {
        printf("FAILED %s: %s\n", stage, problem);
        exit(1);
    }
}

static void require_ok(tr_world *world, tr_status status) {
    require(status == TR_OK, tr_world_error(world)->message);
}

static void require_equal(const char *what, uint64_t actual, uint64_t golden) {
    char problem[128];
    (void)snprintf(problem, sizeof problem, "%s is %016" PRIX64 ", not %016" PRIX64, what, actual, golden);
    require(actual == golden, problem);
}

static void require_state(tr_world *world, tr_tick tick, uint64_t golden) {
    uint64_t checksum = 0;
    require_equal("the tick", tr_now(world), tick);
    require_ok(world, tr_checksum(world, tick, &checksum));
    require_equal("the checksum", checksum, golden);
}

typedef struct player {
    tr_peer *peer;
    uint64_t heard; /* confirmed effects and routed messages, in any order: no checksum covers them */
} player;

static void hear(player *p, const uint64_t words[4]) {
    uint64_t digest = 0;
    for (uint32_t i = 0; i < 4; i++) {
        frozen_fold(&digest, words[i]);
    }
    p->heard += digest;
}

static void on_spark(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    const Spark *spark = effect->payload;
    hear(user, (uint64_t[]){effect->id.bits, effect->tick, spark->heat, (uint64_t)spark->at.y});
}

static void route(tr_world *world, const tr_command *message, tr_status status, void *user) {
    (void)world;
    const Note *note = message->payload;
    hear(user, (uint64_t[]){message->to.bits, status == TR_OK, (uint64_t)note->amount, note->from.bits});
}

static void on_shot(tr_world *world, const tr_change *change, void *user) {
    (void)user;
    if (change->kind == TR_APPEARED && !tr_component(world, change->node, SPRITE).bits) {
        require(tr_add_component(world, change->node, SPRITE, NULL).bits != 0, "a shot got no sprite");
    }
}

static void read_pad(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world;
    tr_peer *peer = ((player *)user)->peer;
    Trade trade;
    if (frozen_script(seat, tick, input, &trade)) {
        require(!tr_peer_submit(peer, &(tr_command){.type = TRADE, .payload = &trade}), tr_peer_error(peer)->message);
    }
}

static const char *const addresses[FROZEN_SEATS] = {"one", "two"};

static void seat_player(player *p, tr_seat seat, tr_network *network) {
    tr_error error = {0};
    tr_peer_desc desc = {.match = frozen_match,
                         .seat = seat,
                         .addresses = {addresses[0], addresses[1]},
                         .input = read_pad,
                         .user = p,
                         .ticks = MATCH_END - FROZEN_FIRST_TICK};
    require(!tr_network_add(network, addresses[seat - 1], &desc.transport), tr_network_error(network)->message);
    *p = (player){.peer = tr_peer_create(&desc, &error)};
    require(p->peer != NULL, error.message);
    tr_world *world = tr_peer_world(p->peer);
    require_ok(world, tr_set_router(world, route, p));
    require_ok(world, tr_listen(world, &(tr_listener_desc){
                                           .type = SPARK, .on_effect = on_spark, .user = p, .confirmed_only = true}));
    /* Only one has local nodes, which must make no difference. */
    if (seat == 1) {
        require_ok(world, tr_listen(world, &(tr_listener_desc){.type = SHOT, .on_change = on_shot}));
    }
}

static void play_match(void) {
    stage = "the match";
    const tr_conditions poor = {.latency_us = 70000, .jitter_us = 20000, .loss_ppm = 100000, .corrupt_ppm = 20000};
    tr_error error = {0};
    tr_network *network = tr_network_create(&(tr_network_desc){.seed = 1, .conditions = poor}, &error);
    require(network != NULL, error.message);
    player players[FROZEN_SEATS];
    seat_player(&players[0], 1, network);
    seat_player(&players[1], 2, network);
    for (uint32_t frame = 0; !tr_peer_finished(players[0].peer) || !tr_peer_finished(players[1].peer); frame++) {
        require(frame < MOST_FRAMES, "it does not end");
        tr_network_advance(network, 1000000000 / 60);
        for (uint32_t i = 0; i < FROZEN_SEATS; i++) {
            tr_peer *peer = players[i].peer;
            require(!tr_peer_update(peer, tr_network_clock(network, addresses[i])), tr_peer_error(peer)->message);
            require_ok(tr_peer_world(peer), tr_present(tr_peer_world(peer)));
        }
    }
    for (uint32_t i = 0; i < FROZEN_SEATS; i++) {
        tr_world *world = tr_peer_world(players[i].peer);
        require_state(world, MATCH_END, GOLDEN_MATCH);
        require_equal("the digest of effects and messages", players[i].heard, GOLDEN_HEARD);
        require(tr_plan_of_type(world, HERO).rewinds >= 10, "a peer hardly rolled back");
        require(tr_plan_of_type(world, SAMPLER).rewinds == 0, "a rollback was not selective");
        tr_peer_destroy(players[i].peer);
    }
    tr_network_destroy(network);
}

static tr_world *start_world(const tr_match_desc *match) {
    tr_error error = {0};
    tr_world *world = tr_game_start(match, 4, NULL, &error);
    require(world != NULL, error.message);
    return world;
}

static void play_until(tr_world *world, tr_tick last) {
    for (tr_tick tick = tr_now(world) + 1; tick <= last; tick++) {
        Input inputs[FROZEN_SEATS];
        for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
            Trade trade;
            if (frozen_script(seat, tick, &inputs[seat - 1], &trade)) {
                require_ok(world, tr_submit(world, &(tr_command){.type = TRADE, .seat = seat, .payload = &trade}));
            }
        }
        if (tick == MATCH_END + 5 || tick == MATCH_END + 25) {
            require_ok(world,
                       tr_submit(world, &(tr_command){.seat = 2, .kind = tick == MATCH_END + 5 ? TR_LEAVE : TR_JOIN}));
        } else if (tick == MATCH_END + 10) {
            const Note note = {-12345, {UINT64_C(0x0102030405060708)}};
            const tr_id hero = tr_find_child(world, tr_scene(world), HERO, 1);
            require_ok(world, tr_submit(world, &(tr_command){.type = NOTE, .to = hero, .payload = &note}));
        } else if (tick > MATCH_END && tick % 4 == 0) {
            const tr_fix lag = TR_FIX(0.3125) * (tr_fix)(tick % 13);
            require_ok(world, tr_submit(world, &(tr_command){.seat = 1, .kind = TR_SEAT_LAG, .lag = lag}));
        }
        require_ok(world, tr_step(world, inputs));
    }
}

typedef struct file_pair {
    char snapshot[PATH_SIZE], replay[PATH_SIZE];
} file_pair;

static file_pair files_in(const char *folder, const char *stem) {
    file_pair files;
    (void)snprintf(files.snapshot, PATH_SIZE, "%s/%s.snapshot", folder, stem);
    (void)snprintf(files.replay, PATH_SIZE, "%s/%s.replay", folder, stem);
    return files;
}

/* With a `type`, of that one alone. */
static void save(tr_world *world, const tr_type *type, const tr_file *file) {
    tr_error error = {0};
    tr_snapshot *snapshot = tr_snapshot_take(world, tr_now(world), type, type != NULL);
    require(snapshot != NULL, tr_world_error(world)->message);
    require(!tr_snapshot_save(snapshot, file, &error), error.message);
    tr_snapshot_destroy(snapshot);
}

/* Returns the checksum that the file states. */
static uint64_t load(tr_world *world, const char *path) {
    stage = path;
    tr_error error = {0};
    tr_snapshot *snapshot = tr_snapshot_open(&(tr_file){.path = path}, NULL, &error);
    require(snapshot != NULL, error.message);
    require_ok(world, tr_snapshot_load(world, snapshot, NULL, 0));
    const uint64_t checksum = tr_snapshot_checksum(snapshot);
    tr_snapshot_destroy(snapshot);
    return checksum;
}

static void write_files(const file_pair *files, bool uncompressed) {
    stage = files->replay;
    tr_world *world = start_world(&frozen_match);
    require_ok(world,
               tr_record_start(world, &(tr_record_desc){.file = {.path = files->replay, .uncompressed = uncompressed},
                                                        .keyframe_interval = 128,
                                                        .flush_interval = 32}));
    play_until(world, SNAPSHOT_TICK);
    save(world, NULL, &(tr_file){.path = files->snapshot, .uncompressed = uncompressed});
    play_until(world, LAST_TICK);
    require_ok(world, tr_record_stop(world));
    tr_world_destroy(world);
}

static void run_on_from(const char *path) {
    tr_world *world = start_world(&frozen_match);
    require_state(world, SNAPSHOT_TICK, load(world, path));
    play_until(world, MATCH_END);
    require_state(world, MATCH_END, GOLDEN_MATCH);
    play_until(world, LAST_TICK);
    require_state(world, LAST_TICK, GOLDEN_LAST);
    tr_world_destroy(world);
}

static void migrate(const char *path) {
    tr_match_desc match = frozen_match;
    match.game = &patched_frozen_game;
    tr_world *world = start_world(&match);
    load(world, path);
    require_state(world, SNAPSHOT_TICK, GOLDEN_MIGRATED);
    tr_world_destroy(world);
}

static tr_replay *play_through(const char *path, const tr_game *game, tr_tick last, uint64_t golden) {
    stage = path;
    tr_error error = {0};
    tr_replay *replay = tr_replay_open(&(tr_replay_desc){.file.path = path, .game = game, .history = 4}, &error);
    require(replay != NULL, error.message);
    require(!tr_replay_get_info(replay).cut, "it lacks its ending");
    require(!tr_replay_verify(replay, last), tr_replay_error(replay)->message);
    require_state(tr_replay_world(replay), last, golden);
    return replay;
}

static void verify(const char *path) {
    tr_replay *replay = play_through(path, &frozen_game, LAST_TICK, GOLDEN_LAST);
    /* Past the history, so from a keyframe. */
    require(!tr_replay_seek(replay, MATCH_END), tr_replay_error(replay)->message);
    require_state(tr_replay_world(replay), MATCH_END, GOLDEN_MATCH);
    tr_replay_close(replay);
}

static void read_files(const file_pair *files) {
    run_on_from(files->snapshot);
    verify(files->replay);
}

static void require_refusal(const file_pair *files) {
    stage = "the compressed files";
    tr_error errors[2] = {0};
    require(!tr_snapshot_open(&(tr_file){.path = files->snapshot}, NULL, &errors[0]) &&
                !tr_replay_open(&(tr_replay_desc){.file.path = files->replay, .game = &frozen_game}, &errors[1]),
            "a build without zstd opened one");
    for (uint32_t i = 0; i < 2; i++) {
        require(errors[i].status == TR_ERR_FORMAT && strstr(errors[i].message, "needs zstd"), errors[i].message);
    }
}

static const tr_match_desc sizes_match = {.game = &sizes_game, .seats = 1};

/* A replay in which most ticks have no checksum, a snapshot of one type, and one of several chunks. */
static void write_sizes(const char *folder) {
    const file_pair files = files_in(folder, "sizes");
    const file_pair grown = files_in(folder, "grown");
    tr_world *world = start_world(&sizes_match);
    require_ok(world, tr_record_start(world, &(tr_record_desc){.file.path = files.replay, .checksum_interval = 4}));
    while (tr_now(world) < SIZES_TICKS) {
        require_ok(world, tr_step(world, NULL));
    }
    require_ok(world, tr_record_stop(world));
    save(world, &(tr_type){3}, &(tr_file){.path = files.snapshot});
    sizes_grow(world);
    save(world, NULL, &(tr_file){.path = grown.snapshot});
    tr_world_destroy(world);
}

static void read_sizes(const char *folder) {
    const file_pair files = files_in(folder, "sizes");
    const file_pair grown = files_in(folder, "grown");
    tr_replay *replay = play_through(files.replay, &sizes_game, SIZES_TICKS, GOLDEN_SIZES);
    tr_world *world = tr_replay_branch(replay, 4);
    require(world != NULL, tr_replay_error(replay)->message);
    tr_replay_close(replay);
    *(uint8_t *)tr_write(world, tr_first_child(world, tr_scene(world), (tr_type){1}), (tr_type){3}) ^= 1;
    load(world, files.snapshot);
    require_state(world, SIZES_TICKS, GOLDEN_SIZES);
    require_equal("the stated checksum", load(world, grown.snapshot), GOLDEN_GROWN);
    require_state(world, SIZES_TICKS, GOLDEN_GROWN);
    tr_world_destroy(world);
}

static void press_nothing(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

/* What a server sends may change between versions, so only the stored replay has a golden checksum. */
static void write_range(const char *folder) {
    const file_pair files = files_in(folder, "range");
    stage = "the served match";
    tr_error error = {0};
    tr_network *network = tr_network_create(&(tr_network_desc){.conditions.latency_us = 20000}, &error);
    tr_server_desc serving = {
        .match = {.game = &range_game, .seats = 1}, .ticks = RANGE_TICKS, .bytes_per_second = 1200};
    tr_client_desc playing = {.match = serving.match, .ticks = RANGE_TICKS, .address = "one", .input = press_nothing};
    require(network && !tr_network_add(network, "one", &serving.transport) &&
                !tr_network_add(network, "two", &playing.transport),
            "no network");
    tr_server *server = tr_server_create(&serving, &error);
    tr_client *client = server ? tr_client_create(&playing, &error) : NULL;
    require(client != NULL, error.message);
    tr_world *world = tr_server_world(server);
    require_ok(world, tr_record_start(world, &(tr_record_desc){.file = {.path = files.replay, .uncompressed = true}}));
    while (tr_now(world) < RANGE_TICKS) {
        tr_network_advance(network, 1000000000 / 60);
        const uint64_t now = tr_network_clock(network, NULL);
        require(!tr_server_update(server, now) && !tr_client_update(client, now), "an update failed");
    }
    require_ok(world, tr_record_stop(world));
    tr_client_destroy(client);
    tr_server_destroy(server);
    tr_network_destroy(network);
}

static void read_range(const char *folder) {
    const file_pair files = files_in(folder, "range");
    tr_replay_close(play_through(files.replay, &range_game, RANGE_TICKS, GOLDEN_RANGE));
}

static void run_in_reverse(void *user, tr_task_fn *run_task, void *batch, uint32_t count) {
    (void)user;
    while (count > 0) {
        run_task(batch, --count);
    }
}

/* With a `delay`, seat 2 is taken to do nothing, and that is corrected every so many ticks. */
static void play_entities(const tr_game *game, uint64_t golden, uint32_t delay, const tr_jobs *jobs) {
    stage = game->name;
    tr_world *world = start_world(&(tr_match_desc){
        .game = game, .seats = FROZEN_SEATS, .location = FROZEN_LOCATION, .first_tick = FROZEN_FIRST_TICK});
    require_ok(world, tr_set_jobs(world, jobs));
    Input truth[MATCH_END - FROZEN_FIRST_TICK][FROZEN_SEATS];
    for (uint32_t done = 0; tr_now(world) < MATCH_END;) {
        for (tr_seat seat = 1; seat <= (tr_seat)FROZEN_SEATS; seat++) {
            frozen_script(seat, tr_now(world) + 1, &truth[done][seat - 1], &(Trade){0});
        }
        const Input guess[FROZEN_SEATS] = {truth[done][0]};
        require_ok(world, tr_step(world, delay ? guess : truth[done]));
        done++;
        if (delay && done % delay == 0) {
            const tr_rollback_desc desc = {.tick = tr_now(world) - delay, .inputs = truth[done - delay]};
            require_ok(world, tr_roll_back(world, &desc));
        }
    }
    require_state(world, MATCH_END, golden);
    /* In both games, the third system moves the many entities. */
    const tr_call_stats moves = tr_calls_of_system(world, (tr_system){3});
    require(!delay || (moves.reused > moves.rerun && moves.by_cause[TR_RERUN_NEARBY] > 0), "few calls were reused");
    tr_world_destroy(world);
}

static void play_entities_each_way(const tr_game *game, uint64_t golden) {
    play_entities(game, golden, 0, NULL);
    play_entities(game, golden, 4, NULL);
    play_entities(game, golden, 3, &(tr_jobs){.run = run_in_reverse, .threads = 7, .min_calls = 8});
}

static void check_determinism(void) {
    stage = "the determinism check";
    tr_check_report report;
    require(!tr_check(&(tr_check_desc){.game = &frozen_game, .seed = 1, .ticks = 40}, &report), report.message);
    require(!tr_check(&(tr_check_desc){.game = &swarm_game, .seed = 1, .ticks = 10}, &report), report.message);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fputs("usage: frozen GOLDEN SCRATCH, or frozen --write GOLDEN\n", stderr);
        return 2;
    }
    const bool write = strcmp(argv[1], "--write") == 0;
    const file_pair raw = files_in(argv[write ? 2 : 1], "raw");
    const file_pair zstd = files_in(argv[write ? 2 : 1], "zstd");
    const file_pair own = files_in(argv[2], "own");
    if (write) {
        write_files(&raw, true);
        write_files(&zstd, false);
        write_sizes(argv[2]);
        write_range(argv[2]);
        return 0;
    }
    play_match();
    read_files(&raw);
    migrate(raw.snapshot);
    (FROZEN_HAS_ZSTD ? read_files : require_refusal)(&zstd);
    /* The reader has just proved itself on files from x86-64, so it can judge this target's writer. */
    write_files(&own, false);
    read_files(&own);
    if (FROZEN_HAS_ZSTD) {
        read_sizes(argv[1]);
    }
    write_sizes(argv[2]);
    read_sizes(argv[2]);
    read_range(argv[1]);
    play_entities_each_way(&swarm_game, GOLDEN_SWARM);
    play_entities_each_way(&quarry_game, GOLDEN_QUARRY);
    check_determinism();
    puts("the same bits");
    return 0;
}
