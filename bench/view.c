/* `treering view` with 100,000 nodes: the time that the command takes to answer what its page asks for. view_page.mjs
 * times the same files in a browser. */
#include "bench.h"
#include "crowd/crowd.h"
#include "view_game.h"

#include <treering/treering.h>

#include <inttypes.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HOUR = 60 * 60 * 60, CROWD_TICKS = 120, CROWD_SIZE = 20000, STEPS = 5, ANSWER_SIZE = 4 << 20, POINT_SIZE = 24 };

typedef struct workload {
    const tr_game *game;
    const char *library, *replay;
    tr_tick ticks;
    size_t points; /* the fewest that the map has */
    bool *recorded;
} workload;

typedef struct client {
    const workload *load;
    pid_t command;
    uint16_t port;
    char token[64];
    tr_tick tick;
    bool backward;
} client;

static void record(const workload *load) {
    uint8_t setup[CROWD_SETUP_SIZE];
    tr_error error;
    crowd_pack_setup((CrowdSetup){1, CROWD_SIZE, CROWD_SIGHT}, setup);
    const tr_match_desc match = {.game = load->game, .seats = 1, .setup = setup, .setup_size = sizeof setup};
    tr_world *world = tr_game_start(&match, 0, NULL, &error);
    bench_require(world != NULL, error.message);
    (void)remove(load->replay);
    bench_require_ok(world, tr_record_start(world, &(tr_record_desc){.file.path = load->replay}));
    while (tr_now(world) < load->ticks) {
        uint8_t input[TR_MAX_INPUT_SIZE] = {0};
        load->game->bot(world, 1, 1, &(tr_bot_turn){.input = input}, NULL);
        bench_require_ok(world, tr_step(world, input));
    }
    bench_require_ok(world, tr_record_stop(world));
    tr_world_destroy(world);
    *load->recorded = true;
}

static void start_command(client *c) {
    int ends[2];
    char address[128] = "";
    bench_require(pipe(ends) == 0 && (c->command = fork()) >= 0, "cannot start the command");
    if (c->command == 0) {
        (void)dup2(ends[1], STDOUT_FILENO);
        execl(BENCH_COMMAND, "treering", "view", c->load->replay, "--game", c->load->library, "--no-open",
              (char *)NULL);
        _exit(1);
    }
    (void)close(ends[1]);
    bench_require(read(ends[0], address, sizeof address - 1) > 0 && strrchr(address, ':'),
                  "the command has printed no address");
    (void)close(ends[0]);
    char *token;
    c->port = (uint16_t)strtoul(strrchr(address, ':') + 1, &token, 10);
    (void)snprintf(c->token, sizeof c->token, "%.*s", (int)strcspn(token, "\n"), token);
}

static void stop_command(const client *c) {
    bench_require(kill(c->command, SIGTERM) == 0 && waitpid(c->command, NULL, 0) == c->command,
                  "cannot stop the command");
}

/* Asks until the work is done, as the page does. Returns the size of the answer. */
static size_t ask(const client *c, const char *what) {
    static char answer[ANSWER_SIZE];
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(c->port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    size_t size;
    do {
        const int connection = socket(AF_INET, SOCK_STREAM, 0);
        bench_require(connect(connection, (const struct sockaddr *)&address, sizeof address) == 0 &&
                          dprintf(connection, "GET %s%s&tick=%" PRIu64 " HTTP/1.0\r\nHost: 127.0.0.1:%d\r\n\r\n",
                                  c->token, what, c->tick, c->port) > 0,
                      "cannot reach the viewer");
        size = 0;
        for (ssize_t got; (got = read(connection, answer + size, sizeof answer - 1 - size)) > 0;) {
            size += (size_t)got;
        }
        answer[size] = '\0';
        (void)close(connection);
    } while (strncmp(answer + strlen("HTTP/1.x "), "202", 3) == 0);
    bench_require(strncmp(answer + strlen("HTTP/1.x "), "200", 3) == 0 && !strstr(answer, "\"diverged\":true"), answer);
    return size;
}

/* The largest group of siblings is open, which has the command sort them. Position is type 2 in both games. */
static void show_tick(const client *c) {
    ask(c, "frame?rows=80&open=0-1,0-6");
    bench_require(ask(c, "map?layers=2.0") >= c->load->points * POINT_SIZE, "the map lacks points");
}

static void open_and_show(void *state) {
    start_command(state);
    ask(state, "info?");
    show_tick(state);
}

static void step(void *state) {
    client *c = state;
    c->tick = c->backward ? c->tick - 1 : c->tick + 1;
    show_tick(c);
}

static double median_step(client *c) {
    double times[BENCH_BATCHES];
    for (size_t i = 0; i < BENCH_BATCHES; i++) {
        times[i] = bench_wall_time((bench_side){step, c}, STEPS);
    }
    return bench_median(times);
}

static bench_result measure(const workload *load, bool steps) {
    if (!BENCH_HAS_VIEWER) {
        return (bench_result){.skipped = "the command was built without libmicrohttpd"};
    }
    if (!*load->recorded) {
        record(load);
    }
    client c = {.load = load};
    double microseconds = bench_wall_time((bench_side){open_and_show, &c}, 1);
    if (steps) {
        c.tick = load->ticks / 2;
        show_tick(&c);
        const double forward = median_step(&c);
        c.backward = true;
        const double backward = median_step(&c);
        microseconds = forward > backward ? forward : backward;
    }
    stop_command(&c);
    return (bench_result){.value = microseconds / 1000};
}

static bench_result measure_opening(const void *load) {
    return measure(load, false);
}

static bench_result measure_step(const void *load) {
    return measure(load, true);
}

static bool recorded[2];
static const workload hour = {&view_game, BENCH_HERD_GAME, BENCH_FOLDER "/view-hour.replay", HOUR, 50000, &recorded[0]};
static const workload crowd = {&crowd_game, BENCH_CROWD_GAME, BENCH_FOLDER "/view-crowd.replay",
                               CROWD_TICKS, CROWD_SIZE,       &recorded[1]};

const bench_case view_cases[] = {
    {"view-open", 2000, measure_opening, &hour, .at_most = true, .unit = "ms"},
    {"view-step", 100, measure_step, &hour, .at_most = true, .unit = "ms"},
    {"view-crowd-open", 2000, measure_opening, &crowd, .at_most = true, .unit = "ms"},
    {"view-crowd-step", 100, measure_step, &crowd, .at_most = true, .unit = "ms"},
    {0},
};
