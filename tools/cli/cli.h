/* What the commands of `treering` share. */
#ifndef CLI_H
#define CLI_H

#include <treering/treering.h>

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

#define CLI_COUNT_OF(array) (sizeof(array) / sizeof *(array))

typedef enum cli_exit { CLI_OK = 0, CLI_CHECK_FAILED = 1, CLI_BAD_USAGE = 2 } cli_exit;

/* output.c */
/* Prints "treering: ..." on standard error, and returns `code`. */
cli_exit cli_complain(cli_exit code, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* One line on standard output. */
void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Replaces what is not printable UTF-8 with '?'. Names come from games and files, and must not drive a terminal. */
char *cli_clean(char *text);
json_t *cli_json_text(const char *text);
json_t *cli_json_hex(uint64_t value);
/* A tick or a seed: a number, or from 2^53 on a string, since many readers hold every number as a double. */
json_t *cli_json_count(uint64_t value);
/* Prints and frees the report. Returns `code` unless that fails. */
cli_exit cli_print_json(json_t *report, cli_exit code);
/* Writes `word` after a prefix, as a shell must be given it. With NULL, it writes neither. */
void cli_put_word(FILE *to, const char *before, const char *word);
/* Closes a stream. False if that, or any use of it, has failed. */
bool cli_close(FILE *stream);
void cli_tell_of_earlier(const char *path, const char *kept);
/* Moves a file that is in the way of an output to a numbered name, and says so. False once it has complained. */
bool cli_keep_earlier(const char *path);
/* Writes the whole of an open file to a path. On failure, errno says why. */
bool cli_copy(FILE *from, const char *path);
/* Shown on a terminal only, and wiped by the next output. */
void cli_progress(const char *what, uint64_t done, uint64_t total);
void cli_wipe_progress(void);

/* options.c */
typedef enum cli_file_use {
    CLI_NO_FILE,
    CLI_READS_FILE,
    CLI_READS_STATES, /* a replay or snapshot, for which the command also takes --max-size */
    CLI_WRITES_FILE
} cli_file_use;

/* One option of a command. Exactly one of `flag`, `whole`, `decimal`, `text` and `mode` says where its value goes. An
 * entry without a name is an operand. Operands come first. */
typedef struct cli_option {
    const char *name, *placeholder, *help;
    bool *flag;
    uint64_t *whole;
    double *decimal;
    const char **text;
    bool *mode; /* true for "server", and false for "peer" */
    uint64_t min, max;
    bool *given;        /* optional; the help then shows no default */
    cli_file_use file;  /* for `text` that is a path; an output may be no other file of the command */
    bool optional;      /* for the last operand: it may be left out */
    bool counts_seats;  /* it is both --seats and --peers, and its default gives way to what the game takes */
    const bool *served; /* optional, for such a count: if this ends up true, the range is a server's */
} cli_option;

/* The most that --ticks takes for a match. */
enum { CLI_MAX_TICKS = 10000000 };
cli_option cli_mode_option(bool *served);

/* For a command whose options come from several files. */
enum { CLI_MAX_OPTIONS = 24 };
typedef struct cli_table {
    cli_option options[CLI_MAX_OPTIONS];
    size_t count;
} cli_table;
void cli_table_add(cli_table *table, const cli_option *options, size_t count);

/* What every command takes. */
typedef struct cli_common {
    const char *program; /* as it was called */
    bool json;
    uint64_t max_size; /* as in tr_file */
    const char *game_path;
    const tr_game *game; /* from there, or else the bundled one */
} cli_common;

/* Reads the arguments after the command's name, argv[1], and loads the game. Names must be given in full. False if the
 * command should end with `*code`: they were bad, or asked for help. */
bool cli_parse(int argc, char **argv, const cli_option *own, size_t count, cli_common *common, cli_exit *code);
/* The same from argv[1] on, for a command without --game and --json. The last option must have a name. */
bool cli_parse_options(const char *command, int argc, char **argv, const cli_option *options, size_t count,
                       cli_exit *code);
/* Whether the argument is `--name` or `--name=...`. */
bool cli_is_option(const char *argument, const char *name);

/* games.c: each gives NULL once it has complained */
const tr_game *cli_load_game(const char *path);
/* The same game at other addresses, from a temporary copy of its library. NULL, quietly, if that cannot be had. */
const tr_game *cli_load_game_again(const char *path);
/* Draws a seed that players cannot know in advance. */
cli_exit cli_draw_seed(uint64_t *seed);
/* Prints the seed, as the option that repeats it. */
void cli_announce_seed(uint64_t seed);
/* The caller frees it. */
void *cli_make_setup(const tr_game *game, uint64_t seed, size_t *size);

/* replays.c */
/* Names the file once, and returns CLI_BAD_USAGE. */
cli_exit cli_complain_of_file(const char *path, const tr_error *error);
/* Whether a replay has failed for its file, and not for its game. */
bool cli_is_unreadable(tr_status status);
typedef enum cli_need { CLI_NO_WORLD, CLI_WORLD_IF_ANY, CLI_WORLD } cli_need;
/* NULL once it has complained. With CLI_WORLD_IF_ANY, a file of another game than the bundled one opens without a
 * world. */
tr_replay *cli_open_replay(const char *path, const cli_common *common, cli_need need);
/* Says so if it is cut short, or of another version than `game`, which may be NULL. */
void cli_warn_of_replay(const tr_replay *replay, const char *path, const tr_game *game);
/* The state at a tick of the file: its keyframe, or else the game's simulation unless that diverges from
 * the recording. Otherwise `*state` is NULL. The caller destroys it. */
cli_exit cli_state_at(tr_replay *replay, const char *path, tr_tick tick, tr_snapshot **state);
/* The first keyframe from `tick` on. False if there is none. */
bool cli_next_keyframe(const tr_replay *replay, tr_tick tick, tr_tick *keyframe);

/* player.c */
/* One seat's peer or client, and what feeds it. */
typedef struct cli_player {
    tr_peer *peer; /* one of these two, which the owner destroys */
    tr_client *client;
    const tr_game *game;
    uint64_t seed;       /* its bot's; set it first */
    tr_seat seat;        /* 0 until it has been asked for an input */
    tr_seat founder;     /* its seat, if it is a peer that starts the match with the others */
    tr_status submitted; /* the first failure, since an input function cannot return one */
} cli_player;
typedef struct cli_bot_command {
    tr_type type; /* null if it sends none */
    _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t payload[TR_MAX_PAYLOAD];
} cli_bot_command;
/* The game's bot fills in a seat's input. */
cli_bot_command cli_ask_bot(const tr_game *game, tr_world *world, tr_seat seat, uint64_t seed, void *input);
/* Without an input function in `desc`, the game's bot plays. The player must then stay where it is. */
cli_exit cli_start_peer(cli_player *player, tr_peer_desc desc);
cli_exit cli_start_client(cli_player *player, tr_client_desc desc);
/* The error if the update has failed, or a command in it, and otherwise NULL. */
const tr_error *cli_update_player(cli_player *player, uint64_t now_ns);
/* For an input function. */
void cli_submit(cli_player *player, tr_type type, const void *payload);
/* Likewise: asks the bot, and submits its command. */
cli_bot_command cli_play_bot(cli_player *player, tr_world *world, tr_seat seat, void *input);
/* Before its start, whether the event turns this player away, and not somebody who called it. */
bool cli_is_refused(const cli_player *player, const tr_match_event *event);

/* memory_network.c */
cli_exit cli_add_endpoint(tr_network *network, const char *address, tr_transport *transport);

/* recording.c: each does nothing without a path */
/* What --record asks for. It starts as zero but for `path`. A failure is complained of once, when it happens. */
typedef struct cli_recording {
    const char *path;
    tr_world *world; /* NULL unless it is running */
    tr_tick first_tick;
    bool told_of_earlier, failed;
} cli_recording;
/* Starts the recording, unless it is running or has failed. */
cli_exit cli_start_recording(cli_recording *recording, tr_world *world);
/* Call after each update. Tells where an earlier file has gone, and of a failure, which does not stop play. */
void cli_watch_recording(cli_recording *recording);
/* Call before the world is destroyed. */
void cli_stop_recording(cli_recording *recording);
/* The command's exit status: `code`, or if that is success, whether the recording has failed. */
cli_exit cli_recording_status(const cli_recording *recording, cli_exit code);

/* destinations.c */
/* Each complains if the path could not be written to, and passes NULL. */
cli_exit cli_require_folder(const char *path);
cli_exit cli_require_file(const char *path);
/* Complains if an output is also an input, another output or a standard stream, under whatever name. */
cli_exit cli_require_distinct_files(const cli_option *options, size_t count);

/* process.c */
/* Call first in main. Sets the locale, and makes sure that no file can become a standard stream. */
void cli_set_up_process(void);
/* From now on, a write to a pipe that has no reader fails, and does not end the process. */
void cli_outlive_readers(void);

/* clock.c: after each call, time() reads otherwise than before it */
void cli_advance_clock(void);

/* real_time.c */
#define CLI_SECOND_NS UINT64_C(1000000000)
/* On a steady clock. */
uint64_t cli_now(void);
/* From now on, SIGINT, SIGTERM and SIGHUP only make cli_stopped true, and SIGPIPE is ignored. */
void cli_catch_stop(void);
bool cli_stopped(void);
/* Sleeps between two updates of a match. False once it should stop. */
bool cli_next_frame(void);

/* statistics.c */
double cli_mean_depth(const tr_match_stats *stats);
/* Adds them to a JSON object. `served` is for a client. */
void cli_add_statistics(json_t *report, const tr_match_stats *stats, double seconds, bool served);

/* differences.c */
/* Prints the first few differences, or with `report` adds them to it. Sets `*count` to how many there are. */
cli_exit cli_list_differences(const tr_snapshot *a, const tr_snapshot *b, json_t *report, uint64_t *count);

typedef cli_exit cli_command_fn(int argc, char **argv);
cli_command_fn cli_demo, cli_host, cli_serve, cli_join, cli_info, cli_dump, cli_verify, cli_diff, cli_migrate,
    cli_check;

#endif
