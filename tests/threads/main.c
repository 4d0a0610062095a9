/* Objects on separate threads share nothing, which the preset `thread` checks with ThreadSanitizer. Every kind of work
 * runs on two threads or more at once, and none is done beforehand, so first uses race too. */
#include "support/machine_group.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { TICKS = 120, PATIENCE_SECONDS = 120, MOST_THREADS = 16 };
#define SECOND_NS UINT64_C(1000000000)

static const tr_key key = {{1}};

typedef struct crew {
    pthread_t threads[MOST_THREADS];
    uint32_t count;
} crew;

static void hire(crew *c, void *(*work)(void *), void *user) {
    require(!pthread_create(&c->threads[c->count++], NULL, work, user), "a thread could not start");
}

static void wait_for(crew *c) {
    while (c->count > 0) {
        require(!pthread_join(c->threads[--c->count], NULL), "a thread could not be joined");
    }
}

/* Worlds */

typedef struct solo {
    const char *path;
    uint64_t checksum;
} solo;

static void *check_record_and_replay(void *user) {
    solo *s = user;
    tr_check_report report;
    require(!tr_check(&(tr_check_desc){.game = &feature_game, .ticks = TICKS}, &report), "%s", report.message);
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){&feature_game, .seats = 1}, 0, NULL, &error);
    require(world, "%s", error.message);
    tr_status status = tr_record_start(world, &(tr_record_desc){.file.path = s->path, .keyframe_interval = TICKS / 4});
    for (FeatureGameInput input; !status && tr_now(world) < TICKS; status = tr_step(world, &input)) {
        feature_game_turn(1, tr_now(world), &input);
    }
    require(!status && !tr_record_stop(world) && !tr_checksum(world, TICKS, &s->checksum), "%s",
            tr_world_error(world)->message);
    tr_world_destroy(world);
    tr_replay *replay = tr_replay_open(&(tr_replay_desc){.file.path = s->path, .game = &feature_game}, &error);
    require(replay, "%s", error.message);
    require(!tr_replay_verify(replay, TICKS), "%s", tr_replay_error(replay)->message);
    tr_replay_close(replay);
    require(!remove(s->path), "%s could not be removed", s->path);
    return NULL;
}

/* Whole matches, each with its own in-memory network */

static void *play_in_memory(void *user) {
    machine_group *p = user;
    machine_group_open(p);
    for (uint32_t frame = 0; !machine_group_finished(p); frame++) {
        require(frame < 100 * TICKS, "%s: the match is stuck", p->common.name);
        if (frame == TICKS / 4) {
            machine_group_add(p, FEATURE_GAME_SEATS);
        }
        machine_group_frame(p);
    }
    require_machines_agree(p->machines);
    machine_group_close(p);
    return NULL;
}

/* Matches over UDP on the loopback, with a thread for each machine */

typedef struct meeting {
    bool served;
    machine machines[FEATURE_GAME_SEATS + 1];
    tr_udp *sockets[FEATURE_GAME_SEATS + 1];
    /* Relaxed, so that they order nothing and hide no race. */
    atomic_uint port, unfinished;
} meeting;

typedef struct place {
    meeting *meeting;
    tr_seat seat;
} place;

static uint64_t nap(void) {
    struct timespec now;
    (void)nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    require(!clock_gettime(CLOCK_MONOTONIC, &now), "there is no clock");
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

static void *play_over_udp(void *user) {
    const place *at = user;
    meeting *all = at->meeting;
    machine *m = &all->machines[at->seat];
    tr_error error;
    tr_udp *udp = all->sockets[at->seat] = tr_udp_create(&(tr_udp_desc){.key = &key}, &error);
    require(udp, "%s", error.message);
    if (at->seat == !all->served) {
        atomic_store_explicit(&all->port, tr_udp_port(udp), memory_order_relaxed);
    }
    while (!atomic_load_explicit(&all->port, memory_order_relaxed)) {
        nap();
    }
    char host[32];
    (void)snprintf(host, sizeof host, "127.0.0.1:%u", atomic_load_explicit(&all->port, memory_order_relaxed));
    machine_start(m, &(machine_desc){all->served, at->seat, TICKS, .timeout_ms = PATIENCE_SECONDS * 1000, .host = host,
                                     .transport = tr_udp_transport(udp), .name = "udp"});
    const uint64_t end = nap() + PATIENCE_SECONDS * SECOND_NS;
    for (bool finished = false; atomic_load_explicit(&all->unfinished, memory_order_relaxed) > 0;) {
        const uint64_t now = nap();
        require(now < end, "seat %d is stuck at tick %d", at->seat, (int)tr_now(m->world));
        machine_frame(m, now);
        if (!finished && machine_finished(m)) {
            finished = true;
            atomic_fetch_sub_explicit(&all->unfinished, 1, memory_order_relaxed);
        }
    }
    return NULL;
}

int main(void) {
    static meeting meetings[] = {{.served = false, .unfinished = FEATURE_GAME_SEATS - 1},
                                 {.served = true, .unfinished = FEATURE_GAME_SEATS}};
    static machine_group parties[4];
    place places[] = {{&meetings[0], 1}, {&meetings[0], 2}, {&meetings[1], 0}, {&meetings[1], 1}, {&meetings[1], 2}};
    solo solos[] = {{.path = "threads-a.replay"}, {.path = "threads-b.replay"}};
    crew all = {0};
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        hire(&all, play_over_udp, &places[i]);
    }
    for (size_t i = 0; i < sizeof parties / sizeof *parties; i++) {
        parties[i].common = (machine_desc){i % 2, .ticks = TICKS, .window = 8, .key = &key, .name = "in memory"};
        parties[i].conditions = (tr_conditions){.latency_us = 20000, .loss_ppm = 50000};
        hire(&all, play_in_memory, &parties[i]);
    }
    hire(&all, check_record_and_replay, &solos[0]);
    hire(&all, check_record_and_replay, &solos[1]);
    wait_for(&all);

    require(solos[0].checksum == solos[1].checksum, "two worlds differ");
    require_machines_agree(meetings[0].machines);
    require_machines_agree(meetings[1].machines);
    for (size_t i = 0; i < sizeof places / sizeof *places; i++) {
        machine_stop(&places[i].meeting->machines[places[i].seat]);
        tr_udp_destroy(places[i].meeting->sockets[places[i].seat]);
    }
    return 0;
}
