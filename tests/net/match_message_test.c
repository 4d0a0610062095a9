/* Messages outside the simulation. */
#include "support/peer_match.h"
#include "support/served_match.h"

#include <string.h>

enum { MACHINES = 5, ROUNDS = 150 };

/* A message says who sent it and to whom, and which of that pair's it is. The rest of it follows from those. */
typedef struct chat {
    tr_peer *peer;
    tr_client *client;
    tr_server *server;
    tr_seat name;                               /* 0 for a spectator */
    uint8_t sent[MACHINES], received[MACHINES]; /* by the other machine */
    uint8_t broadcasts, broadcasts_received[MACHINES];
    tr_seat names[MACHINES]; /* of the others, as their messages have shown */
} chat;

static size_t write_text(uint8_t *text, uint8_t from, bool to_all, uint8_t number) {
    const size_t size = number % 16 == 0 ? TR_MAX_MATCH_MESSAGE : 3U + number % 40;
    memset(text, number ^ from, size);
    memcpy(text, (uint8_t[]){from, to_all, number}, 3);
    return size;
}

static tr_status send_text(const chat *c, tr_seat to, const void *text, size_t size) {
    if (c->peer) {
        return tr_peer_send(c->peer, to, text, size);
    }
    return c->client ? tr_client_send(c->client, to, text, size) : tr_server_send(c->server, to, text, size);
}

static bool receive_text(const chat *c, tr_match_message *message) {
    if (c->peer) {
        return tr_peer_receive(c->peer, message);
    }
    return c->client ? tr_client_receive(c->client, message) : tr_server_receive(c->server, message);
}

static void read_all(chat *chats) {
    for (chat *c = chats; c < chats + MACHINES; c++) {
        for (tr_match_message message; receive_text(c, &message);) {
            uint8_t expected[TR_MAX_MATCH_MESSAGE];
            const uint8_t from = message.data[0];
            const bool to_all = message.to == TR_EVERYONE;
            uint8_t *count = to_all ? &c->broadcasts_received[from] : &c->received[from];
            require(message.data[2] == *count, "machine %d gets message %d of machine %d in place of %d",
                    (int)(c - chats), message.data[2], from, *count);
            cr_assert_eq(message.size, write_text(expected, from, to_all, *count));
            ++*count;
            cr_assert_arr_eq(message.data, expected, message.size);
            cr_assert(chats[from].name ? message.from == chats[from].name : message.from >= TR_FIRST_SPECTATOR);
            c->names[from] = message.from;
        }
    }
}

static void say_something(chat *chats, tr_rng *rng) {
    const uint8_t from = (uint8_t)tr_rng_below(rng, MACHINES);
    const uint32_t to = tr_rng_below(rng, MACHINES);
    chat *c = &chats[from];
    uint8_t text[TR_MAX_MATCH_MESSAGE];
    if (to == from) {
        cr_assert_eq(send_text(c, TR_EVERYONE, text, write_text(text, from, true, c->broadcasts++)), TR_OK);
    } else if (chats[to].name || (c->name && c->names[to])) {
        const tr_seat name = chats[to].name ? chats[to].name : c->names[to];
        cr_assert_eq(send_text(c, name, text, write_text(text, from, false, c->sent[to]++)), TR_OK);
    }
}

static void require_all_arrived(chat *chats) {
    read_all(chats);
    for (uint32_t from = 0; from < MACHINES; from++) {
        for (uint32_t to = 0; to < MACHINES; to++) {
            cr_assert_eq(chats[to].received[from], chats[from].sent[to]);
            cr_assert_eq(chats[to].broadcasts_received[from], to == from ? 0 : chats[from].broadcasts);
        }
    }
}

static void hold_still(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

Test(match_message, reach_peers_and_spectators_once_and_in_order_and_cause_no_rollback) {
    for (uint64_t seed = 0; seed < seed_count(6); seed++) {
        peer_match *t = peer_match_open(&(peer_match_desc){.seats = 3,
                                                           .ticks = 1500,
                                                           .seed = seed,
                                                           .conditions = seed % 2 ? peer_match_awful : peer_match_lossy,
                                                           .input = hold_still});
        peer_match_add(t, &(peer_match_arrival){0});
        peer_match_add(t, &(peer_match_arrival){0});
        peer_match_play(t, 6000);
        chat chats[MACHINES];
        for (uint32_t i = 0; i < MACHINES; i++) {
            chats[i] = (chat){t->peers[i + 1].peer, .name = t->peers[i + 1].seat};
        }
        tr_rng rng = tr_rng_seed(seed, 1);
        for (uint32_t round = 0; round < ROUNDS; round++) {
            say_something(chats, &rng);
            peer_match_play(t, tr_rng_below(&rng, 50));
            read_all(chats);
        }
        peer_match_require_agreement(t);
        require_all_arrived(chats);
        cr_assert(peer_match_stats(t, 1).rollbacks == 0 && peer_match_stats(t, 1).messages_dropped == 0);
        peer_match_close(t);
    }
}

Test(match_message, reach_a_server_and_its_clients_once_and_in_order_before_the_first_tick_and_after) {
    for (uint64_t seed = 0; seed < seed_count(6); seed++) {
        served_match *v = served_match_open(&(served_match_desc){.seats = MACHINES,
                                                                 .empty_seats = 1,
                                                                 .ticks = 600,
                                                                 .seed = seed,
                                                                 .conditions = peer_match_lossy,
                                                                 .server.min_clients = seed % 2 * MACHINES});
        served_match_play(v, 4000);
        chat chats[MACHINES] = {{.server = v->server, .name = TR_SERVER}};
        for (uint32_t i = 1; i < MACHINES; i++) {
            chats[i] = (chat){.client = v->clients[i]->client, .name = tr_client_seat(v->clients[i]->client)};
        }
        tr_rng rng = tr_rng_seed(seed, 1);
        for (uint32_t round = 0; round < ROUNDS; round++) {
            say_something(chats, &rng);
            served_match_play(v, tr_rng_below(&rng, 30));
        }
        served_match_play(v, 5000);
        require_all_arrived(chats);
        cr_assert_eq(tr_now(v->world) == 0, seed % 2);
        served_match_close(v);
    }
}

Test(match_message, pass_between_founders_that_wait_for_another_and_from_one_that_leaves_at_once) {
    peer_match *t = peer_match_open(&(peer_match_desc){.seats = 3, .conditions.latency_us = 30000});
    tr_peer *first = t->peers[1].peer;
    peer_match_leave(t, 3);
    cr_assert_eq(tr_peer_send(first, 2, "early", 5), TR_ERR_ABSENT);
    peer_match_play(t, 500);
    cr_assert_eq(tr_peer_send(t->peers[2].peer, 1, NULL, 0), TR_OK);
    cr_assert_eq(tr_peer_send(t->peers[2].peer, TR_EVERYONE, "bye", 3), TR_OK);
    peer_match_leave(t, 2);
    peer_match_play(t, 500);
    tr_match_message m;
    cr_assert(tr_peer_receive(first, &m) && m.from == 2 && m.to == 1 && m.size == 0);
    cr_assert(tr_peer_receive(first, &m) && m.to == TR_EVERYONE && m.size == 3 && !memcmp(m.data, "bye", 3));
    cr_assert(!tr_peer_receive(first, &m) && peer_match_count_events(t, 1, TR_MATCH_STARTED) == 0);
    peer_match_close(t);
}

static const uint8_t longest[TR_MAX_MATCH_MESSAGE + 1];

Test(match_message, that_is_too_large_or_for_nobody_is_refused) {
    served_match *v = served_match_open(&(served_match_desc){.seats = 2, .empty_seats = 1});
    tr_client *client = v->clients[1]->client;
    cr_assert_eq(tr_client_send(client, TR_SERVER, "x", 1), TR_ERR_ABSENT);
    served_match_play(v, 500);
    cr_assert_eq(tr_client_send(client, TR_SERVER, longest, sizeof longest), TR_ERR_LIMIT);
    require_error(tr_client_error(client), TR_ERR_LIMIT, "1024 bytes");
    cr_assert_eq(tr_client_send(client, TR_SERVER, NULL, 1), TR_ERR_INVALID);
    cr_assert(tr_client_send(client, 1, "x", 1) == TR_ERR_ABSENT && tr_client_send(client, 3, "x", 1) == TR_ERR_ABSENT);
    cr_assert_eq(tr_server_send(v->server, 2, "x", 1), TR_ERR_ABSENT);
    cr_assert_eq(tr_client_send(client, 2, "x", 1), TR_OK);
    served_match_play(v, 500);
    cr_assert(tr_server_get_stats(v->server).messages_dropped == 1 &&
              !tr_server_receive(v->server, &(tr_match_message){0}));
    served_match_close(v);
}

Test(match_message, sent_as_fast_as_is_allowed_never_cost_the_seat_and_a_game_that_ignores_them_keeps_a_mebibyte) {
    served_match *v =
        served_match_open(&(served_match_desc){.seats = 1, .ticks = 6000, .conditions = peer_match_lossy});
    uint64_t sent = 0;
    served_match_play(v, 3000);
    for (uint32_t frame = 0; frame < 80 * 50; frame++) {
        while (!tr_client_send(v->clients[1]->client, TR_SERVER, longest, TR_MAX_MATCH_MESSAGE)) {
            sent++;
        }
        served_match_play(v, 20);
    }
    require_error(tr_client_error(v->clients[1]->client), TR_ERR_LIMIT, "again later");
    cr_assert_float_eq(sent, (64 + 80 * 16) * 1024.0 / (1024 + 64), 2);
    cr_assert_eq(served_match_require_convergence(v), 1);
    uint64_t kept = 0;
    while (tr_server_receive(v->server, &(tr_match_message){0})) {
        kept++;
    }
    cr_assert(kept > 1000 && kept <= 1024 && kept + tr_server_get_stats(v->server).messages_dropped == sent);
    served_match_close(v);
}

Test(match_message, from_a_client_that_ignores_the_rate_cost_it_the_seat_and_damaged_ones_are_rejected_whole) {
    served_match *v = served_match_open(&(served_match_desc){.seats = 1, .ticks = 6000});
    served_match_play(v, 500);
    packet_tap_send(&v->clients[1]->tap, (const uint8_t[]){10, 0, 0, 1, 'a', 0, 0, 5, 'b'}, 9);
    served_match_play(v, 100);
    cr_assert(tr_server_get_stats(v->server).packets_rejected == 1 &&
              !tr_server_receive(v->server, &(tr_match_message){0}));
    const uint8_t empty_messages[1 + 3 * 300] = {10};
    for (uint32_t i = 0; i < 20; i++) {
        packet_tap_send(&v->clients[1]->tap, empty_messages, sizeof empty_messages);
    }
    served_match_play(v, 100);
    cr_assert(has_event(&v->events, TR_MATCH_DISCONNECTED, TR_BYE_FLOOD, "too much"));
    served_match_close(v);
}
