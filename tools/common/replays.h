/* Opening a replay or snapshot, and finding a state in it. */
#ifndef REPLAYS_H
#define REPLAYS_H

#include "engine.h"
#include "options.h"

/* Prints the error with the file's name, and returns CLI_BAD_USAGE. */
cli_exit cli_complain_of_file(const char *path, const tr_error *error);
/* Whether a replay's failure lies in its file, and not in its game. */
bool cli_is_unreadable(tr_status status);

typedef enum cli_need { CLI_NO_WORLD, CLI_WORLD_IF_ANY, CLI_WORLD } cli_need;
/* Opens the file, or prints why not and returns NULL. With CLI_WORLD_IF_ANY and no --game, a file that is not of the
 * bundled game opens without a world. */
tr_replay *cli_open_replay(const char *path, const cli_common *common, cli_need need);
/* Ticks that a viewer can step back without going to a keyframe. */
enum { CLI_WATCH_HISTORY = 240 };
/* Opens the file as CLI_WORLD_IF_ANY does, with that much history. */
tr_replay *cli_open_replay_to_watch(const char *path, const cli_common *common);
/* Makes the table of a command that plays replays: its own options, and then the engine's. */
cli_table cli_replay_options(const cli_option *own, size_t count, cli_engine *engine, engine_use use);
/* Applies the options to the replay's world, if it has one. */
cli_exit cli_attach_replay(cli_engine *engine, const tr_replay *replay);
/* Warns if the file is cut short, or is of another version than `game`, which may be NULL. */
void cli_warn_of_replay(const tr_replay *replay, const char *path, const tr_game *game);
/* Takes the state at a tick, from a keyframe or else by simulating. `*state` is NULL if there is no world, or if the
 * simulation diverges from the recording. The caller destroys it. */
cli_exit cli_state_at(tr_replay *replay, const char *path, tr_tick tick, tr_snapshot **state);
/* Finds the first keyframe from `tick` on. False if there is none. */
bool cli_next_keyframe(const tr_replay *replay, tr_tick tick, tr_tick *keyframe);
/* Moves `*tick` on to the next keyframe of either replay. False if both do not reach that far. */
bool cli_next_keyframe_of_either(const tr_replay *a, const tr_replay *b, tr_tick *tick);
/* Returns the last keyframe at or before a tick of the replay. */
tr_tick cli_keyframe_before(const tr_replay *replay, tr_tick tick);

#endif
