/* Ten seconds of crates among three peers on a poor network, one of whom joins late. Then the match's replay is
 * verified, and put through the determinism check. The one argument is where to write that replay. */
#include "crates.h"

#include <treering/treering.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { SEATS = 3, LATE_SEAT = 3, TICKS = 600, ARRIVAL = 200, MAX_FRAMES = 4 * TICKS, FRAME_NS = 16666667 };

typedef struct Match {
    tr_network *network;
    tr_peer *peers[SEATS + 1]; /* by seat */
    tr_tick joined;            /* of the late seat */
} Match;

static void require(bool ok, const char *why_not) {
    if (!ok) {
        (void)fprintf(stderr, "crates: %s\n", why_not);
        exit(1);
    }
}

static void ask_bot(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)tick, (void)user;
    crates_game.bot(world, seat, 1, &(tr_bot_turn){.input = input}, NULL);
}

static void add_peer(Match *match, tr_seat seat) {
    tr_peer_desc desc = {.match = {.game = &crates_game, .seats = SEATS, .late_seats = 1},
                         .seat = seat,
                         .addresses = {"one", "two", "three"},
                         .input = ask_bot,
                         .ticks = TICKS};
    tr_error error = {0};
    require(!tr_network_add(match->network, desc.addresses[seat - 1], &desc.transport),
            tr_network_error(match->network)->message);
    match->peers[seat] = tr_peer_create(&desc, &error);
    require(match->peers[seat], error.message);
}

/* Returns whether every peer has finished. */
static bool play_frame(Match *match) {
    bool finished = true;
    tr_network_advance(match->network, FRAME_NS);
    for (tr_seat seat = 1; seat <= SEATS && match->peers[seat]; seat++) {
        tr_peer *peer = match->peers[seat];
        require(!tr_peer_update(peer, tr_network_clock(match->network, NULL)), tr_peer_error(peer)->message);
        for (tr_match_event event; tr_peer_poll(peer, &event);) {
            require(event.kind != TR_MATCH_DESYNC && event.kind != TR_MATCH_REFUSED, event.message);
            match->joined = event.kind == TR_MATCH_JOINED && event.seat == LATE_SEAT ? event.tick : match->joined;
        }
        finished = finished && tr_peer_finished(peer);
    }
    return finished;
}

static uint64_t last_checksum(tr_world *world) {
    uint64_t checksum = 0;
    require(!tr_checksum(world, TICKS, &checksum), tr_world_error(world)->message);
    return checksum;
}

static void report(const Match *match, uint64_t checksum) {
    for (uint32_t seat = 1; seat <= SEATS; seat++) {
        tr_world *world = tr_peer_world(match->peers[seat]);
        const Player *player = tr_read(world, tr_find_child(world, tr_scene(world), PLAYER, seat), PLAYER);
        const tr_match_stats stats = tr_peer_get_stats(match->peers[seat]);
        require(player && last_checksum(world) == checksum, "the peers have ended in different states");
        require(stats.rollbacks > 0 && player->hits > 0, "a peer has had no rollback or no hit");
        printf("seat %" PRIu32 ": %" PRIu32 " hits, %" PRIu64 " rollbacks, checksum %016" PRIx64 "\n", seat,
               player->hits, stats.rollbacks, checksum);
    }
    tr_world *world = tr_peer_world(match->peers[1]);
    const Tally *tally = tr_read(world, tr_scene(world), TALLY);
    require(tally->fallen > 0, "no crate has fallen");
    printf("seat %d joined in tick %" PRIu64 "; %" PRIu32 " balls were thrown, and %" PRIu32 " crates were replaced\n",
           LATE_SEAT, match->joined, tally->thrown, tally->fallen);
}

/* Returns the checksum at the end. */
static uint64_t play(const char *path) {
    const tr_conditions poor = {.latency_us = 80000, .jitter_us = 10000, .loss_ppm = 50000};
    tr_error error = {0};
    Match match = {.network = tr_network_create(&(tr_network_desc){.seed = 1, .conditions = poor}, &error)};
    require(match.network, error.message);
    add_peer(&match, 1);
    add_peer(&match, 2);
    tr_world *world = tr_peer_world(match.peers[1]);
    require(!tr_record_start(world, &(tr_record_desc){.file = {.path = path}, .keyframe_interval = TICKS / 4}),
            tr_world_error(world)->message);
    for (uint32_t frame = 0; !play_frame(&match); frame++) {
        require(frame < MAX_FRAMES, "the match does not end");
        if (frame == ARRIVAL) {
            add_peer(&match, LATE_SEAT);
        }
    }
    require(!tr_record_stop(world), tr_world_error(world)->message);
    const uint64_t checksum = last_checksum(world);
    report(&match, checksum);
    for (uint32_t seat = 1; seat <= SEATS; seat++) {
        tr_peer_destroy(match.peers[seat]);
    }
    tr_network_destroy(match.network);
    return checksum;
}

static void watch_and_check(const char *path, uint64_t checksum) {
    tr_error error = {0};
    tr_replay *replay = tr_replay_open(&(tr_replay_desc){.file = {.path = path}, .game = &crates_game}, &error);
    require(replay, error.message);
    require(!tr_replay_verify(replay, TICKS), tr_replay_error(replay)->message);
    require(last_checksum(tr_replay_world(replay)) == checksum, "the replay ends in another state");
    require(!tr_replay_seek(replay, TICKS / 3), tr_replay_error(replay)->message);
    puts("the replay has every recorded checksum, and seeks");

    tr_check_report result;
    require(!tr_check(&(tr_check_desc){&crates_game, .replay = replay}, &result), result.message);
    puts("the determinism check passes");
    tr_replay_close(replay);
}

int main(int argc, char **argv) {
    if (argc != 2 || argv[1][0] == '-') {
        (void)fputs("usage: crates REPLAY\n", stderr);
        return 2;
    }
    watch_and_check(argv[1], play(argv[1]));
    return 0;
}
