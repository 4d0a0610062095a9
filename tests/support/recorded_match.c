#include "recorded_match.h"

#include "expect.h"
#include "tally.h"

#include <stdlib.h>

enum { SEATS = 2 };

static tr_world *start(const tr_match_desc *match, uint32_t history, const tr_allocator *allocator) {
    tr_error error;
    tr_world *world = tr_game_start(match, history, allocator, &error);
    require(world, "%s", error.message);
    return world;
}

tr_world *must_start(const tr_game *game, uint32_t history, const tr_allocator *allocator) {
    return start(&(tr_match_desc){.game = game, .seats = SEATS}, history, allocator);
}

tr_status step_bots(tr_world *world, const tr_game *game, uint64_t seed) {
    _Alignas(max_align_t) uint8_t inputs[SEATS * TR_MAX_INPUT_SIZE] = {0};
    tr_status status = TR_OK;
    for (tr_seat seat = 1; seat <= SEATS && !status; seat++) {
        _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t payload[TR_MAX_PAYLOAD] = {0};
        tr_bot_turn turn = {.input = inputs + (size_t)(seat - 1) * game->input.size, .payload = payload};
        game->bot(world, seat, seed, &turn, game->context);
        if (turn.command.number) {
            status = tr_submit(world, &(tr_command){.type = turn.command, .seat = seat, .payload = payload});
        }
    }
    return status ? status : tr_step(world, inputs);
}

void play_bots(tr_world *world, const tr_game *game, uint64_t seed, uint64_t ticks) {
    for (uint64_t i = 0; i < ticks; i++) {
        require_ok(world, step_bots(world, game, seed));
    }
}

recorded_match recorded_match_create(const recorded_match_desc *desc) {
    recorded_match t = {.game = desc->game ? desc->game : &tally_game,
                        .checksums = calloc(desc->ticks + 1, sizeof(uint64_t))};
    tr_world *world =
        start(&(tr_match_desc){.game = t.game, .seats = SEATS, .first_tick = desc->first_tick}, desc->history, NULL);
    tr_record_desc record = desc->record;
    record.file.write = memfile_io(&t.memfile).write;
    record.file.user = &t.memfile;
    require(t.checksums, "out of memory");
    require_ok(world, tr_record_start(world, &record));
    for (uint64_t i = 0; i <= desc->ticks; i++) {
        play_bots(world, t.game, desc->seed, i > 0);
        t.checksums[i] = checksum_now(world);
    }
    require_ok(world, tr_record_stop(world));
    tr_world_destroy(world);
    return t;
}

void recorded_match_free(recorded_match *t) {
    memfile_free(&t->memfile);
    free(t->checksums);
}

tr_replay *recorded_match_open(recorded_match *t) {
    return must_open(&(tr_replay_desc){.file = memfile_io(&t->memfile), .game = t->game});
}

tr_replay *must_open(const tr_replay_desc *desc) {
    tr_error error;
    tr_replay *replay = tr_replay_open(desc, &error);
    require(replay, "%s", error.message);
    return replay;
}

void require_unopened(const tr_replay_desc *desc, tr_status status, const char *words) {
    tr_error error;
    require(!tr_replay_open(desc, &error), "it opened, in place of failing with '%s'", words);
    require_error(&error, status, words);
}

uint64_t seek_to(tr_replay *replay, tr_tick tick) {
    require(!tr_replay_seek(replay, tick), "%s", tr_replay_error(replay)->message);
    require(tr_now(tr_replay_world(replay)) == tick, "the seek ended at another tick");
    return checksum_now(tr_replay_world(replay));
}

uint64_t verify_all(tr_replay *replay) {
    const tr_tick last = tr_replay_get_info(replay).last_tick;
    require(!tr_replay_verify(replay, last), "%s", tr_replay_error(replay)->message);
    require(tr_now(tr_replay_world(replay)) == last, "verifying ended early");
    return checksum_now(tr_replay_world(replay));
}
