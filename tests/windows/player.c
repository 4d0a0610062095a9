/* One of two peers that play the frozen game over UDP. The first seat prints its port, and each prints its result.
 *
 *     udp_player KEY BIND            takes the first seat, and waits to be called
 *     udp_player KEY BIND ADDRESS    takes the second, and calls the first
 *
 * KEY is 64 hexadecimal digits, or "none". */
#include "frozen/frozen.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TICKS = 120, PATIENCE_MS = 60000 };

#ifdef _WIN32
#include <windows.h>

static uint64_t next_frame_ms(void) {
    Sleep(5);
    return GetTickCount64();
}
#else
#include <time.h>

static uint64_t next_frame_ms(void) {
    struct timespec now = {0, 5000000};
    (void)nanosleep(&now, NULL);
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}
#endif

static void require(bool condition, const char *problem) {
    if (!condition) {
        printf("FAILED: %s\n", problem);
        exit(1);
    }
}

static void read_pad(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world;
    tr_peer *peer = *(tr_peer **)user;
    Trade trade;
    if (frozen_script(seat, tick, input, &trade)) {
        require(!tr_peer_submit(peer, &(tr_command){.type = TRADE, .payload = &trade}), tr_peer_error(peer)->message);
    }
}

int main(int argc, char **argv) {
    require(argc == 3 || argc == 4, "usage: udp_player KEY BIND [ADDRESS]");
    const char *host = argv[3];
    const bool plain = strcmp(argv[1], "none") == 0;
    tr_error error = {0};
    tr_key key;
    require(plain || !tr_key_parse(argv[1], &key, &error), error.message);
    tr_udp *udp =
        tr_udp_create(&(tr_udp_desc){.bind = argv[2], .key = plain ? NULL : &key, .unencrypted = plain}, &error);
    require(udp != NULL, error.message);
    if (!host) {
        printf("%d\n", tr_udp_port(udp));
        (void)fflush(stdout);
    }

    tr_peer *peer = NULL;
    peer = tr_peer_create(&(tr_peer_desc){.match = frozen_match,
                                          .seat = host ? 2 : 1,
                                          .addresses = {host},
                                          .transport = tr_udp_transport(udp),
                                          .input = read_pad,
                                          .user = &peer,
                                          .ticks = TICKS,
                                          .timeout_ms = PATIENCE_MS},
                          &error);
    require(peer != NULL, error.message);
    for (const uint64_t began = next_frame_ms(); !tr_peer_finished(peer);) {
        const uint64_t now = next_frame_ms();
        require(now - began < PATIENCE_MS, "the match does not end");
        require(!tr_peer_update(peer, now * 1000000), tr_peer_error(peer)->message);
    }
    const tr_match_result result = tr_peer_get_result(peer);
    require(result.state == TR_RESULT_CONFIRMED, result.message);
    printf("confirmed %016" PRIX64 "\n", result.checksum);
    tr_peer_destroy(peer);
    tr_udp_destroy(udp);
    return 0;
}
