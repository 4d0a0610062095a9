#include "logic.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/hook.h"
#include "step.h"

#include <treering/game.h>

static tr_status check_match(const tr_match_desc *match, tr_error *error) {
    const tr_game *game = match ? match->game : NULL;
    if (!game || !game->define) {
        return tr_error_set(error, TR_ERR_INVALID, "a match needs a game with a define function");
    }
    if (match->setup_size > 0 && !match->setup) {
        return tr_error_set(error, TR_ERR_INVALID, "the match has a setup size but no setup");
    }
    if (match->late_seats > match->seats) {
        return tr_error_set(error, TR_ERR_INVALID, "the match has more late seats than seats");
    }
    if (match->seats < game->min_seats || (game->max_seats && match->seats > game->max_seats)) {
        const bool few = match->seats < game->min_seats;
        return tr_error_set(error, TR_ERR_INVALID, "the game takes at %s %" PRIu32 " seats, not %" PRIu32,
                            few ? "least" : "most", few ? game->min_seats : game->max_seats, match->seats);
    }
    if (match->setup_size > TR_MAX_SETUP_SIZE) {
        return tr_error_set(error, TR_ERR_LIMIT, "the setup is past the limit of %d bytes", TR_MAX_SETUP_SIZE);
    }
    if (game->tick_rate > TR_MAX_TICK_RATE) {
        return tr_error_set(error, TR_ERR_LIMIT, "the tick rate is %" PRIu32 "; the limit is %d", game->tick_rate,
                            TR_MAX_TICK_RATE);
    }
    tr_status status = tr_require_name(game->name, "game", error);
    status = status ? status : TR_REQUIRE_RESERVED(game, error);
    return status ? status : TR_REQUIRE_RESERVED(match, error);
}

static bool note_origin(tr_world *world, const tr_match_desc *match) {
    const tr_game *game = match->game;
    world->registry.origin = (tr_origin){.version = game->version,
                                         .tick_rate = game->tick_rate ? game->tick_rate : TR_DEFAULT_TICK_RATE,
                                         .asset_hash = game->asset_hash,
                                         .first_tick = match->first_tick};
    memcpy(world->registry.origin.game, game->name, strlen(game->name));
    return tr_bytes_append(&world->registry.origin.setup, &world->allocator, match->setup, match->setup_size);
}

/* These joins are edits, so that the first tick already has its players. */
tr_status tr_seat_founders(tr_world *world, uint32_t founders) {
    tr_seatset *present = &world->history.current->present;
    const tr_controller controller = tr_set_controller(world, TR_BY_SETUP);
    world->run.failure_policy = TR_FAIL_ON_FATAL;
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        const tr_system_info *system = world->logic->systems.items[rank];
        for (uint32_t seat = 1; seat <= founders && system->stage == TR_STAGE_JOIN && !world->run.fault.status;
             seat++) {
            tr_edit edit;
            if (!tr_seatset_has(present, seat) && !tr_edit_begin(world, &edit)) {
                const tr_caller_frame outer = tr_hook_enter(world, world->registry.types[TR_SCENE_TYPE], (tr_id){0});
                system->call.seat(world, (tr_seat)seat, system->user);
                tr_hook_leave(world, outer);
                tr_edit_end(world, &edit);
            }
        }
    }
    for (uint32_t seat = 1; seat <= founders; seat++) {
        tr_seatset_put(present, seat, true);
    }
    tr_set_controller(world, controller);
    world->run.failure_policy = TR_FAIL_NOTHING;
    return tr_take_fault(world);
}

tr_world *tr_game_start(const tr_match_desc *match, uint32_t history, const tr_allocator *allocator, tr_error *error) {
    if (check_match(match, error)) {
        return NULL;
    }
    const tr_game *game = match->game;
    const tr_world_desc desc = {.history = history,
                                .location = match->location,
                                .first_tick = match->first_tick,
                                .seats = match->seats,
                                .input = game->input,
                                .allocator = allocator ? *allocator : (tr_allocator){0}};
    tr_world *world = tr_world_create(&desc, error);
    if (!world) {
        return NULL;
    }
    world->run.failure_policy = TR_FAIL_ON_ANY;
    tr_set_controller(world, TR_BY_SETUP);
    if (note_origin(world, match)) {
        game->define(world, game->context);
    } else {
        tr_out_of_memory(world);
    }
    if (game->start && !world->run.fault.status) {
        game->start(world, match->setup, match->setup_size, game->context);
    }
    const tr_status status = tr_seat_founders(world, match->seats - match->late_seats);
    tr_set_controller(world, TR_BY_CALLER);
    world->registry.started = true;
    if (status) {
        tr_error_set(error, status, "%s", world->run.error.message);
        tr_world_destroy(world);
        return NULL;
    }
    return world;
}

size_t tr_game_make_setup(const tr_game *game, uint64_t seed, void *setup, size_t capacity) {
    if (game->make_setup) {
        return game->make_setup(seed, setup, capacity, game->context);
    }
    if (capacity >= sizeof seed) {
        tr_store_le(setup, seed, sizeof seed);
    }
    return sizeof seed;
}
