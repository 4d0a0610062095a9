#include "guard.h"

#include <treering/game.h>

static tr_status check_match(const tr_match_desc *match, tr_error *error) {
    const tr_game *game = match ? match->game : NULL;
    if (!game || !game->define) {
        return tr_error_set(error, TR_ERR_INVALID, "a match needs a game with a define function");
    }
    if (match->setup_size > 0 && !match->setup) {
        return tr_error_set(error, TR_ERR_INVALID, "the match has a setup size but no setup");
    }
    if (game->tick_rate > TR_MAX_TICK_RATE) {
        return tr_error_set(error, TR_ERR_LIMIT, "the tick rate is %" PRIu32 "; the limit is %d", game->tick_rate,
                            TR_MAX_TICK_RATE);
    }
    tr_status status = tr_check_name(game->name, "game", error);
    status = status ? status : TR_CHECK_RESERVED(game, error);
    return status ? status : TR_CHECK_RESERVED(match, error);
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
    world->scope = TR_SCOPE_ALL;
    tr_world_hold(world, TR_HOLD_SETUP);
    game->define(world, game->context);
    if (game->start && !world->fault.status) {
        game->start(world, match->setup, match->setup_size, game->context);
    }
    tr_world_hold(world, TR_HOLD_NONE);
    world->scope = TR_SCOPE_NONE;
    world->started = true;
    if (world->fault.status) {
        tr_error_set(error, world->fault.status, "%s", world->fault.message);
        tr_world_destroy(world);
        return NULL;
    }
    return world;
}
