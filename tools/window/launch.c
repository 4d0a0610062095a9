#include "launch.h"
#include "common/conditions.h"
#include "common/destinations.h"
#include "common/endpoint.h"
#include "common/key.h"
#include "common/options.h"
#include "common/process.h"
#include "common/real_time.h"
#include "common/replays.h"
#include "common/setup.h"
#include "match.h"
#include "match_screen.h"
#include "viewer.h"
#include "window.h"

#include <string.h>

static void print_other_forms(const char *command) {
    printf("\n`%s` is against bots. These have a --help of their own:\n", command);
    printf("  %s host               hosts a match over UDP\n", command);
    printf("  %s join HOST:PORT     joins one, or `treering host` or `treering serve`\n", command);
    printf("  %s FILE               shows a replay\n", command);
}

/* `form` follows the frontend's command in messages. False if the program should end with `*code`. */
static bool parse(const frontend *f, const char *form, int argc, char **argv, const cli_option *options, size_t count,
                  cli_exit *code) {
    char command[64];
    (void)snprintf(command, sizeof command, "%s%s", f->command, form);
    cli_parser p = {.command = command, .options = options, .count = count};
    if (!cli_read_arguments(&p, argc, argv, code)) {
        return false;
    }
    *code = cli_take_seats(&p, f->game);
    return *code == CLI_OK;
}

static cli_exit play(match_open_fn *open, const match_options *options) {
    static window w;
    static match_screen g;
    cli_exit code = engine_open(options->engine);
    code = code ? code : window_open(&w, options->frontend->game->name);
    code = code ? code : match_screen_open(&g, open, options);
    const screen shown = match_screen_of(&g);
    code = code ? code : window_run(&w, &shown);
    const cli_exit closed = match_screen_close(&g);
    window_close(&w);
    return engine_close(options->engine, code ? code : closed);
}

static cli_exit view(const frontend *f, int argc, char **argv, cli_engine *engine) {
    static window w;
    static viewer v;
    const char *path = NULL;
    uint64_t tick = 0;
    bool has_tick = false;
    const cli_option options[] = {
        {NULL, "FILE", "a replay or snapshot of this game", .text = &path, .file = CLI_READS_FILE},
        {"tick", "N", "start paused at this tick", .whole = &tick, .max = UINT64_MAX, .given = &has_tick}};
    const cli_table table = cli_replay_options(options, CLI_COUNT_OF(options), engine, ENGINE_PLAYS);
    cli_exit code;
    if (!parse(f, "", argc, argv, table.options, table.count, &code)) {
        return code;
    }
    code = engine_open(engine);
    code = code ? code : viewer_open(&v, f, path);
    code = code ? code : cli_attach_replay(engine, v.replay);
    code = code || !has_tick ? code : viewer_pause_at(&v, tick);
    code = code ? code : window_open(&w, f->game->name);
    const screen shown = viewer_screen(&v);
    code = code ? code : window_run(&w, &shown);
    window_close(&w);
    viewer_close(&v);
    return engine_close(engine, code);
}

static cli_exit join(int argc, char **argv, match_options options) {
    bool has_seat = false;
    const cli_option own[] = {
        {NULL, "HOST:PORT", "a server, a host, or once its match runs any peer", .text = &options.address},
        {"seat", "N", "take this seat, and not the first free one", .whole = &options.seat, .min = 1,
         .max = TR_MAX_SEATS, .given = &has_seat},
        {"record", "FILE", "save a match of peers as a replay", .text = &options.record, .file = CLI_WRITES_FILE},
    };
    cli_table table = {0};
    cli_table_add(&table, own, CLI_COUNT_OF(own));
    endpoint_add_options(&options.where, &table);
    engine_add_options(options.engine, &table, ENGINE_ROLLS_BACK);
    cli_exit code;
    if (!parse(options.frontend, " join", argc, argv, table.options, table.count, &code)) {
        return code;
    }
    code = key_require(&options.where.key, "join");
    code = code ? code : cli_require_file(options.record);
    return code ? code : play(match_open_join, &options);
}

static cli_exit start(int argc, char **argv, match_options options, bool hosts) {
    bool has_seed = false;
    const cli_option own[] = {
        cli_mode_option(&options.mode),
        {"peers", "N", "players, from 2 to 16", .whole = &options.seats, .min = 2, .max = TR_MAX_PEERS,
         .counts_seats = true},
        {"ticks", "N", "length of the match, or 0 for no end", .whole = &options.ticks, .max = CLI_MAX_TICKS},
        {"seed", "N", "for the game, the bots and the conditions (default: 1, or a host's fresh one)",
         .whole = &options.seed, .max = UINT64_MAX, .given = &has_seed},
        {"record", "FILE", "save the match as a replay", .text = &options.record, .file = CLI_WRITES_FILE},
    };
    cli_table table = {0};
    cli_table_add(&table, own, CLI_COUNT_OF(own));
    if (hosts) {
        options.where.port = ENDPOINT_DEFAULT_PORT;
        endpoint_add_options(&options.where, &table);
    } else {
        options.where.conditions = (conditions_options){.latency_ms = 50, .jitter_ms = 10, .loss_percent = 5};
        conditions_add_options(&options.where.conditions, &table);
    }
    engine_add_options(options.engine, &table, ENGINE_ROLLS_BACK);
    cli_exit code;
    if (!parse(options.frontend, hosts ? " host" : "", argc, argv, table.options, table.count, &code)) {
        if (!code && !hosts) {
            print_other_forms(options.frontend->command);
        }
        return code;
    }
    if (!hosts) {
        return play(match_open_practice, &options);
    }
    if (!has_seed && cli_draw_seed(&options.seed)) {
        return CLI_BAD_USAGE;
    }
    cli_announce_seed(options.seed);
    return play(match_open_host, &options);
}

/* Only the viewer has --tick, so that may come before the file. */
static bool names_a_replay(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (cli_is_option(argv[i], "tick")) {
            return true;
        }
    }
    return argc > 1 && argv[1][0] != '-';
}

cli_exit launch_window(const frontend *f, int argc, char **argv) {
    cli_engine engine = {0};
    const match_options defaults = {.frontend = f, .seats = 4, .seed = 1, .program = argv[0], .engine = &engine};
    const char *first = argc > 1 ? argv[1] : "-";
    cli_set_up_process();
    cli_catch_stop();
    if (strcmp(first, "host") == 0) {
        return start(argc - 1, argv + 1, defaults, true);
    }
    if (strcmp(first, "join") == 0) {
        return join(argc - 1, argv + 1, defaults);
    }
    return names_a_replay(argc, argv) ? view(f, argc, argv, &engine) : start(argc, argv, defaults, false);
}
