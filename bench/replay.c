/* An hour of the bundled game between four bots, recorded with the default settings. */
#include "arena.h"
#include "bench.h"

#include <stdio.h>

enum { SEATS = 4, TICKS = 60 * 60 * 60, SEED = 1, SEEKS = 200 };

typedef struct hour {
    FILE *stream;
    uint64_t size;
    uint64_t checksums[TICKS + 1];
    tr_replay *replay;
    tr_rng rng;
} hour;

static bool write_bytes(void *user, const void *bytes, size_t size) {
    hour *h = user;
    h->size += size;
    return fwrite(bytes, size, 1, h->stream) == 1;
}

static bool read_bytes(void *user, uint64_t offset, void *bytes, size_t size) {
    const hour *h = user;
    return fseeko(h->stream, (off_t)offset, SEEK_SET) == 0 && fread(bytes, size, 1, h->stream) == 1;
}

static void step_bots(tr_world *world) {
    ArenaInput inputs[SEATS] = {0};
    for (tr_seat seat = 1; seat <= (tr_seat)SEATS; seat++) {
        _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t payload[TR_MAX_PAYLOAD] = {0};
        tr_bot_turn turn = {.input = &inputs[seat - 1], .payload = payload};
        arena_game.bot(world, seat, SEED, &turn, arena_game.context);
        if (turn.command.number) {
            bench_require_ok(world,
                             tr_submit(world, &(tr_command){.type = turn.command, .seat = seat, .payload = payload}));
        }
    }
    bench_require_ok(world, tr_step(world, inputs));
}

/* Both cases use the same file, which lasts until the program ends. */
static hour *recorded_hour(void) {
    static hour h;
    if (h.stream) {
        return &h;
    }
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &arena_game, .seats = SEATS}, 0, NULL, &error);
    bench_require(world != NULL, error.message);
    h.stream = tmpfile();
    bench_require(h.stream != NULL, "cannot make a temporary file");
    bench_require_ok(world, tr_record_start(world, &(tr_record_desc){.file = {.write = write_bytes, .user = &h}}));
    for (tr_tick tick = 0; tick <= TICKS; tick++) {
        if (tick > 0) {
            step_bots(world);
        }
        bench_require_ok(world, tr_checksum(world, tick, &h.checksums[tick]));
    }
    bench_require_ok(world, tr_record_stop(world));
    tr_world_destroy(world);
    return &h;
}

static void open_replay(hour *h) {
    tr_error error;
    h->replay = tr_replay_open(
        &(tr_replay_desc){.file = {.read = read_bytes, .size = h->size, .user = h}, .game = &arena_game}, &error);
    bench_require(h->replay != NULL, error.message);
}

static void seek(const hour *h, tr_tick tick) {
    bench_require(!tr_replay_seek(h->replay, tick), tr_replay_error(h->replay)->message);
}

static void require_as_played(const hour *h) {
    tr_world *world = tr_replay_world(h->replay);
    uint64_t checksum = 0;
    bench_require_ok(world, tr_checksum(world, tr_now(world), &checksum));
    bench_require(checksum == h->checksums[tr_now(world)], "the replay differs from the match");
}

static void play_through(void *state) {
    for (tr_tick tick = 1; tick <= TICKS; tick++) {
        seek(state, tick);
    }
    require_as_played(state);
}

static void seek_at_random(void *state) {
    hour *h = state;
    seek(h, tr_rng_below(&h->rng, TICKS + 1));
    require_as_played(h);
}

static bench_result measure_bytes(const void *parameters) {
    (void)parameters;
    hour *h = recorded_hour();
    open_replay(h);
    seek(h, TICKS - 1);
    require_as_played(h);
    tr_replay_close(h->replay);
    return (bench_result){.value = (double)h->size};
}

/* Playing the hour takes seconds, so it is timed once, between two halves of the seeks. */
static bench_result measure_seek(const void *parameters) {
    (void)parameters;
    hour *h = recorded_hour();
    const bench_side seeking = {seek_at_random, h};
    open_replay(h);
    h->rng = tr_rng_seed(SEED, 0);
    const double before = bench_time(seeking, SEEKS / 2);
    seek(h, 0);
    const double playing = bench_time((bench_side){play_through, h}, 1);
    const double one_seek = (before + bench_time(seeking, SEEKS / 2)) / 2;
    tr_replay_close(h->replay);
    return (bench_result){playing, one_seek, .value = one_seek / playing};
}

const bench_case replay_cases[] = {
    {"replay-bytes", 10000000, measure_bytes, .at_most = true, .unit = "bytes"},
    {"replay-seek", 0.01, measure_seek, .at_most = true},
    {0},
};
