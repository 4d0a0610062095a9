/* Two peers play through ICE, on loopback. The lobby is a function call. */
#include <treering/ice.h>
#include <treering/treering.h>

#include <stdio.h>
#include <threads.h>

enum { TICKS = 41, FRAME_NS = 4000000, MAX_FRAMES = 15000 };

typedef struct player {
    const char *name;
    struct player *other;
    tr_ice *ice;
    tr_udp *udp;
    tr_peer *peer;
} player;

static void send_signal(void *user, const char *to, const char *signal) {
    const player *p = user;
    (void)to;
    tr_ice_deliver(p->other->ice, p->name, signal, NULL);
}

static void grab(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)user;
    *(uint8_t *)input = 1;
}

static bool start(player *p, tr_seat seat, const tr_key *key, tr_error *error) {
    p->ice = tr_ice_create(&(tr_ice_desc){p->name, send_signal, p, .bind = "127.0.0.1"}, error);
    if (!p->ice) {
        return false;
    }
    const tr_datagrams datagrams = tr_ice_datagrams(p->ice);
    p->udp = tr_udp_create(&(tr_udp_desc){.datagrams = &datagrams, .key = key}, error);
    if (!p->udp) {
        return false;
    }
    const tr_peer_desc desc = {{tr_game_entry(), 2}, seat, {"ann"}, tr_udp_transport(p->udp), grab, .ticks = TICKS};
    p->peer = tr_peer_create(&desc, error);
    return p->peer != NULL;
}

int main(void) {
    player players[2] = {{"ann", &players[1]}, {"bob", &players[0]}};
    tr_key key;
    tr_error error;
    if (tr_key_generate(&key, &error) || !start(&players[0], 1, &key, &error) || !start(&players[1], 2, &key, &error)) {
        puts(error.message);
        return 1;
    }
    tr_status status = TR_OK;
    for (uint64_t frame = 0; !status && frame < MAX_FRAMES && !tr_peer_finished(players[1].peer); frame++) {
        status = tr_peer_update(players[0].peer, frame * FRAME_NS);
        status = status ? status : tr_peer_update(players[1].peer, frame * FRAME_NS);
        (void)thrd_sleep(&(struct timespec){.tv_nsec = FRAME_NS}, NULL);
    }
    tr_world *world = tr_peer_world(players[1].peer);
    const uint32_t *coins = tr_read(world, tr_scene(world), tr_find_type(world, "Purse"));
    printf("%s, %u coins\n", tr_status_name(status), coins ? (unsigned)*coins : 0);
    for (size_t i = 2; i-- > 0;) {
        tr_peer_destroy(players[i].peer);
        tr_udp_destroy(players[i].udp);
    }
    tr_ice_destroy(players[0].ice);
    tr_ice_destroy(players[1].ice);
    return 0;
}
