/* Matches whose programs stall, or do not poll. */
#include "support/expect.h"

typedef struct Cargo {
    uint8_t bytes[TR_MAX_PAYLOAD];
} Cargo;

static const tr_type CARGO = {1};
static tr_network *network;
static tr_server *server;
static tr_client *client;
static uint32_t submitted, handled;

static void handle(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)seat, (void)payload, (void)user;
    handled += server && world == tr_server_world(server);
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Cargo), .fields = {TR_ARRAY(Cargo, bytes)}, .category = TR_COMMAND});
    tr_add_system(world, &(tr_system_desc){"handle", .type = CARGO, .on_command = handle});
}

static const tr_game game = {"cargo", .tick_rate = 120, .define = define};
static const tr_game newer_game = {"cargo", 1, .tick_rate = 120, .define = define};

static void send_all_allowed(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
    for (int i = 0; i < TR_MAX_CLIENT_COMMANDS && submitted < 1600; i++, submitted++) {
        cr_assert_eq(tr_client_submit(client, &(tr_command){CARGO}), TR_OK);
    }
}

static tr_transport endpoint(const char *address) {
    tr_transport transport;
    network = network ? network : tr_network_create(&(tr_network_desc){.conditions.latency_us = 20000}, NULL);
    cr_assert_eq(tr_network_add(network, address, &transport), TR_OK);
    return transport;
}

static void open_server(const tr_game *played) {
    server = tr_server_create(&(tr_server_desc){{played, 1}, endpoint("server")}, NULL);
    cr_assert(server);
}

static void open_client(void) {
    client = tr_client_create(
        &(tr_client_desc){{&game, 1}, .address = "server", .transport = endpoint("client"), .input = send_all_allowed},
        NULL);
    cr_assert(client);
}

static void play(uint32_t milliseconds, bool serving) {
    for (uint32_t at = 0; at < milliseconds; at += 4) {
        tr_network_advance(network, 4000000);
        require(!serving || !tr_server_update(server, tr_network_clock(network, NULL)), "the server failed");
        require(!tr_client_update(client, tr_network_clock(network, NULL)), "the client failed");
    }
}

static void close_all(void) {
    tr_client_destroy(client);
    tr_server_destroy(server);
    tr_network_destroy(network);
}

TestSuite(unattended, .fini = close_all);

Test(unattended, a_server_that_stalls_does_not_take_what_piled_up_for_a_flood) {
    open_server(&game);
    open_client();
    play(1000, true);
    play(900, false);
    play(6000, true);
    cr_assert(tr_server_get_link_stats(server, 1).connected);
    cr_assert(submitted == 1600 && handled == submitted, "%u of %u", handled, submitted);
}

Test(unattended, a_refusal_is_kept_after_more_failed_calls_than_can_wait) {
    open_server(&newer_game);
    open_client();
    cr_assert_eq(tr_network_set_side(network, "client", 1), TR_OK);
    play(3600 * 1000, false);
    cr_assert_eq(tr_network_set_side(network, "client", 0), TR_OK);
    play(8000, true);
    tr_match_event event = {0};
    uint32_t count = 0;
    while (tr_client_poll(client, &event)) {
        count++;
    }
    cr_assert_eq(count, 512);
    cr_assert(event.kind == TR_MATCH_REFUSED && event.why == TR_BYE_MISMATCH);
}

Test(unattended, refusals_do_not_push_out_other_events) {
    open_server(&newer_game);
    for (int i = 0; i < 600; i++) {
        tr_client_destroy(client);
        tr_network_kill(network, "client");
        open_client();
        play(120, true);
    }
    tr_match_event event;
    uint32_t refusals = 0;
    cr_assert(tr_server_poll(server, &event) && event.kind == TR_MATCH_STARTED);
    while (tr_server_poll(server, &event)) {
        refusals += event.kind == TR_MATCH_REFUSED;
    }
    cr_assert_eq(refusals, 511);
}

Test(unattended, the_network_takes_nothing_before_a_connection_is_reported) {
    const tr_transport caller = endpoint("caller");
    tr_connection connection;
    endpoint("other");
    cr_assert_eq(caller.connect(caller.user, "other", &connection), TR_OK);
    cr_assert_eq(caller.send_reliable(caller.user, connection, "x", 1), TR_ERR_TRANSPORT);
    cr_assert_eq(caller.send_unreliable(caller.user, connection, "x", 1), TR_ERR_TRANSPORT);
}
