/* A game that is at the limits all at once, alone, among peers and with a server; and past each in turn. The limits of
 * nesting, of a tick's commands and of transports are tested with their subjects. */
#include "support/heap.h"
#include "support/peer_match.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/served_match.h"
#include "support/tally.h"

#include <stdio.h>
#include <string.h>

enum { MIB = 1 << 20, TICKS = 40 };

/* The one limit that the game goes past. */
static const char *excess = "";
#define AT(limit) ((uint32_t)TR_MAX_##limit + (strcmp(excess, #limit) == 0))

static const tr_type WIDE = {1}, SENT = {2}, HUGE = {3}, ORDER = {5}, FLASH = {6}, LAST = {TR_MAX_TYPES};
enum { FIRST_PLAIN = 7 };

static char field_names[TR_MAX_FIELDS][12];

static const char *long_name(char letter) {
    static char name[TR_MAX_NAME + 2];
    memset(name, letter, AT(NAME));
    name[AT(NAME)] = '\0';
    return name;
}

static tr_field bytes_field(uint32_t size) {
    return (tr_field){"bytes", TR_KIND_U8, 0, 1, .count = size};
}

/* The last field takes what the others leave. */
static tr_type_desc many_fields(tr_type_desc desc, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        (void)snprintf(field_names[i], sizeof field_names[i], "f%u", i);
        desc.fields[i] = (tr_field){field_names[i], TR_KIND_U8, i, 1, .count = i + 1 < count ? 1 : desc.size - i};
    }
    return desc;
}

static void register_types(tr_world *world) {
    const uint32_t payload_align = TR_MAX_PAYLOAD_ALIGN << (AT(PAYLOAD_ALIGN) - TR_MAX_PAYLOAD_ALIGN);
    const uint32_t value_align = TR_MAX_VALUE_ALIGN << (AT(VALUE_ALIGN) - TR_MAX_VALUE_ALIGN);
    const tr_type_desc wide = many_fields((tr_type_desc){long_name('t'), TR_MAX_FIELDS, .align = 1}, TR_MAX_FIELDS);
    const tr_type_desc order =
        many_fields((tr_type_desc){"Order", TR_MAX_PAYLOAD, payload_align, .category = TR_COMMAND}, AT(FIELDS) - 1);
    tr_register(world, &wide);
    tr_register(world, &(tr_type_desc){"Sent", AT(SENT_VALUE), 1, .fields = {bytes_field(AT(SENT_VALUE))}});
    tr_register(world, &(tr_type_desc){"Huge", AT(VALUE_SIZE), value_align, .fields = {bytes_field(AT(VALUE_SIZE))}});
    tr_register_past(world, &(tr_past_desc){"Past", SENT, .ticks = AT(RECALL)});
    tr_register(world, &order);
    tr_register(world, &(tr_type_desc){"Flash", AT(PAYLOAD), 1, {bytes_field(AT(PAYLOAD))}, .category = TR_EFFECT});
    for (uint32_t number = FIRST_PLAIN; number <= AT(TYPES); number++) {
        char name[16];
        (void)snprintf(name, sizeof name, "T%u", number);
        tr_register(world, &(tr_type_desc){name, sizeof(Number), .fields = {TR_FIELD(Number, n)}});
    }
}

static tr_id only(tr_world *world, tr_type type) {
    return tr_first_child(world, tr_scene(world), type);
}

static uint8_t *last_byte(tr_world *world, tr_type type, size_t size) {
    static uint8_t nowhere;
    uint8_t *value = tr_write(world, only(world, type), type);
    return value ? value + size - 1 : &nowhere;
}

static void idle(tr_world *world, void *user) {
    (void)world, (void)user;
}

static void obey(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)seat, (void)user;
    *last_byte(world, WIDE, TR_MAX_FIELDS) += ((const uint8_t *)payload)[TR_MAX_PAYLOAD - 1];
    tr_emit(world, &(tr_effect_desc){FLASH, .payload = payload});
}

/* The last system takes the last byte of the last seat's input to the end of everything. */
static void work(tr_world *world, void *user) {
    (void)user;
    const uint8_t pressed = ((const uint8_t *)tr_input(world, tr_seat_count(world)))[TR_MAX_INPUT_SIZE - 1];
    *last_byte(world, SENT, TR_MAX_SENT_VALUE) += pressed;
    *last_byte(world, HUGE, TR_MAX_VALUE_SIZE) += pressed;
    tr_create(world, &(tr_node_desc){LAST, tr_seat_count(world), .value = &(Number){pressed}});
    tr_query_desc query = {0};
    for (uint32_t i = 0; i < TR_MAX_TERMS; i++) {
        query.terms[i] = (tr_term){{(uint16_t)(TR_MAX_TYPES - 1 - i)}, TR_WRITE};
    }
    for (tr_span s = tr_query(world, &query); tr_next(&s);) {
        ((Number *)s.write[TR_MAX_TERMS - 1])->n += pressed;
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    register_types(world);
    tr_add_system(world, &(tr_system_desc){"obey", .type = ORDER, .on_command = obey, .writes = {WIDE}});
    for (uint32_t number = 3; number < AT(SYSTEMS); number++) {
        char name[16];
        (void)snprintf(name, sizeof name, "s%u", number);
        tr_add_system(world, &(tr_system_desc){name, idle, .reads = {{FIRST_PLAIN}}});
    }
    tr_system_desc last = {long_name('s'), work, .reads_input = true, .writes = {SENT, HUGE}};
    for (uint32_t i = 2; i < TR_MAX_TYPE_LIST; i++) {
        last.writes[i].number = (uint16_t)(TR_MAX_TYPES - TR_MAX_TYPE_LIST + 1 + i);
    }
    tr_add_system(world, &last);
    tr_replication_desc ruled = {WIDE, .predict = TR_PREDICT_ALL};
    for (uint32_t i = 0; i < TR_MAX_FIELD_RULES; i++) {
        ruled.fields[i] = (tr_field_rule){field_names[i], .audience = TR_TO_NOBODY};
    }
    tr_replicate(world, &ruled);
    tr_replicate(world, &(tr_replication_desc){HUGE, .audience = TR_TO_NOBODY});
    tr_replicate(world, &(tr_replication_desc){LAST, .predict = TR_PREDICT_OWN});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    uint8_t ones[TR_MAX_FIELDS];
    tr_add_child(world, tr_scene(world), WIDE, memset(ones, 1, sizeof ones));
    tr_add_child(world, tr_scene(world), SENT, NULL);
    const tr_id huge = tr_add_child(world, tr_scene(world), HUGE, NULL);
    for (uint32_t i = 0; i < TR_MAX_TERMS; i++) {
        tr_add_component(world, huge, (tr_type){(uint16_t)(TR_MAX_TYPES - 1 - i)}, NULL);
    }
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(seed + seat, tr_now(world));
    for (uint32_t i = 0; i < TR_MAX_INPUT_SIZE; i++) {
        ((uint8_t *)turn->input)[i] = (uint8_t)(1 + tr_rng_below(&rng, 255));
    }
    turn->command = tr_now(world) % 8 ? (tr_type){0} : ORDER;
    memset(turn->payload, 1, TR_MAX_PAYLOAD);
}

static tr_game game;

static tr_match_desc utmost_match(void) {
    static const uint8_t setup[TR_MAX_SETUP_SIZE + 1];
    game = (tr_game){"utmost",         .tick_rate = AT(TICK_RATE),
                     .define = define, .start = start,
                     .bot = bot,       .input = {"Keys", AT(INPUT_SIZE), 1, .fields = {bytes_field(AT(INPUT_SIZE))}}};
    return (tr_match_desc){&game, AT(SEATS), AT(LOCATION), .setup = setup, .setup_size = AT(SETUP_SIZE)};
}

Test(limits, are_each_refused_just_past_them_within_a_cap_on_memory) {
    const char *const rows[][2] = {
        {"TYPES", "1022"},          {"VALUE_SIZE", "Huge"},     {"VALUE_ALIGN", "Huge"}, {"PAYLOAD", "Flash"},
        {"PAYLOAD_ALIGN", "Order"}, {"FIELDS", "Order"},        {"NAME", "name"},        {"SYSTEMS", "4096 systems"},
        {"LOCATION", "location"},   {"SEATS", "seat"},          {"INPUT_SIZE", "input"}, {"HISTORY", "history"},
        {"RECALL", "Past"},         {"TICK_RATE", "tick rate"}, {"SETUP_SIZE", "setup"}, {"SENT_VALUE", "8192"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        excess = rows[i][0];
        heap h = {.cap = (size_t)32 * MIB};
        const tr_allocator allocator = heap_allocator(&h);
        const tr_match_desc match = utmost_match();
        tr_error error = {0};
        cr_assert_null(tr_game_start(&match, strcmp(excess, "HISTORY") ? 8 : AT(HISTORY), &allocator, &error), "%s",
                       excess);
        require_error(&error, TR_ERR_LIMIT, rows[i][1]);
        cr_assert_eq(h.bytes, 0);
    }
}

static void step_all_seats(tr_world *world) {
    static uint8_t inputs[TR_MAX_SEATS][TR_MAX_INPUT_SIZE];
    inputs[TR_MAX_SEATS - 1][TR_MAX_INPUT_SIZE - 1] = 1;
    require_ok(world, tr_step(world, inputs));
}

Test(limits, all_at_once_can_be_stepped_recorded_and_replayed) {
    heap h = {.cap = (size_t)96 * MIB};
    const tr_allocator allocator = heap_allocator(&h);
    const tr_match_desc match = utmost_match();
    tr_error error;
    tr_world *world = tr_game_start(&match, 8, &allocator, &error);
    require(world, "%s", error.message);
    memfile t = {0};
    require_ok(world, tr_record_start(world, &(tr_record_desc){memfile_io(&t), .keyframe_interval = TR_MAX_RECALL}));
    while (tr_now(world) < TR_MAX_RECALL + 2) {
        step_all_seats(world);
    }
    require_ok(world, tr_record_stop(world));
    require_equal(tr_system_count(world), TR_MAX_SYSTEMS);
    require_equal(tr_location_of(only(world, LAST)), TR_MAX_LOCATION);
    require_equal(tr_owner_of(world, only(world, LAST)), TR_MAX_SEATS);
    require_equal(number_of(world, only(world, HUGE), (tr_type){TR_MAX_TYPES - TR_MAX_TERMS}), TR_MAX_RECALL + 2);
    tr_replay *replay = must_open(&(tr_replay_desc){memfile_io(&t), &game, .allocator = allocator});
    require_equal(verify_all(replay), checksum_now(world));
    require_equal(seek_to(replay, TR_MAX_RECALL + 1), checksum_at(world, TR_MAX_RECALL + 1));
    tr_replay_close(replay);
    tr_world_destroy(world);
    memfile_free(&t);
}

/* One tick, since the check compares the whole state after every system. */
Test(limits, all_at_once_pass_the_determinism_check) {
    utmost_match();
    tr_check_report report;
    cr_assert_eq(tr_check(&(tr_check_desc){&game, .seats = TR_MAX_SEATS, .ticks = 1}, &report), TR_OK, "%s",
                 report.message);
}

static void cap_peer(tr_peer_desc *desc, void *user) {
    desc->allocator = heap_allocator(user);
}

Test(limits, all_at_once_hold_among_peers) {
    utmost_match();
    heap h = {.cap = (size_t)128 * MIB};
    peer_match *t =
        peer_match_open(&(peer_match_desc){&game, .seats = TR_MAX_PEERS, .ticks = TICKS, .conditions.latency_us = 5000,
                                           .seat_counts = {[0] = TR_MAX_PEERS - 1}, .tweak = cap_peer, .user = &h});
    peer_match_require_agreement(t);
    cr_assert_gt(peer_match_stats(t, 1).rollbacks, 0);
    peer_match_close(t);
}

static bool picks_all(tr_world *world, tr_seat seat, tr_id node, const void *user) {
    (void)seat, (void)user;
    return tr_same(tr_parent_of(world, node), tr_scene(world));
}

static tr_audience audience_of(tr_type type, const char *field, const void *user) {
    (void)user;
    const bool hidden = field ? type.number == WIDE.number && strtoul(field + 1, NULL, 10) < TR_MAX_FIELD_RULES
                              : type.number == HUGE.number;
    return hidden ? TR_TO_NOBODY : TR_TO_VIEWERS;
}

Test(limits, all_at_once_hold_with_a_server) {
    utmost_match();
    heap h = {.cap = (size_t)192 * MIB};
    served_match *v = served_match_open(
        &(served_match_desc){&game, &(oracle_rules){picks_all, audience_of}, TR_MAX_SEATS, TR_MAX_SEATS, .ticks = 250,
                             .location = TR_MAX_LOCATION, .bots = true, .unwatched = true,
                             .server = {.min_clients = 1, .allocator = heap_allocator(&h)},
                             .client = {.window = 128, .allocator = heap_allocator(&h)}});
    const test_client *g = served_match_add(v, &(served_match_arrival){.seat = TR_MAX_SEATS});
    require_equal(served_match_require_convergence(v), 1);
    cr_assert_gt(number_of(v->world, only(v->world, HUGE), (tr_type){TR_MAX_TYPES - TR_MAX_TERMS}), 0);
    cr_assert_neq(((const uint8_t *)tr_read(g->world, only(g->world, WIDE), WIDE))[TR_MAX_FIELDS - 1], 1);
    served_match_close(v);
}

Test(limits, of_a_batched_lookup_are_its_terms) {
    tr_world *world = sandbox_create(NULL);
    const tr_id unit = must_add_unit(world, 7);
    tr_type types[TR_MAX_TERMS + 1];
    const void *values[TR_MAX_TERMS + 1];
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        types[i] = UNIT;
    }
    require_ok(world, tr_read_many(world, &unit, 1, types, TR_MAX_TERMS, values));
    require_equal(((const Number *)values[TR_MAX_TERMS - 1])->n, 7);
    require_refusal(world, tr_read_many(world, &unit, 1, types, TR_MAX_TERMS + 1, values), TR_ERR_LIMIT, "8 types");
    tr_world_destroy(world);
}

Test(limits, of_history_can_be_rewound_to_its_last_tick) {
    heap h = {.cap = (size_t)8 * MIB};
    const tr_allocator allocator = heap_allocator(&h);
    tr_world *world = must_start(&tally_game, TR_MAX_HISTORY, &allocator);
    play_bots(world, &tally_game, 1, 1);
    const uint64_t first = checksum_now(world);
    play_bots(world, &tally_game, 1, TR_MAX_HISTORY);
    const uint64_t last = checksum_now(world);
    require_equal(tr_rewind(world, 0), TR_ERR_OUTSIDE_WINDOW);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = 1, .full = true}));
    require_equal(checksum_now(world), last);
    require_ok(world, tr_rewind(world, 1));
    require_equal(checksum_now(world), first);
    tr_world_destroy(world);
}

static void be_patient(tr_peer_desc *desc, void *user) {
    cap_peer(desc, user);
    desc->timeout_ms = 100000;
    desc->max_spectators = TR_MAX_SPECTATORS;
}

Test(limits, of_a_window_are_predicted_and_rolled_back_whole) {
    heap h = {.cap = (size_t)16 * MIB};
    peer_match *t = peer_match_open(
        &(peer_match_desc){.ticks = TR_MAX_WINDOW + 600, .window = TR_MAX_WINDOW, .tweak = be_patient, .user = &h});
    peer_match_play(t, 1000);
    peer_match_set_side(t, 2, 1);
    peer_match_play(t, 40000);
    require_equal(tr_now(t->peers[1].world) - tr_final_tick(t->peers[1].world), TR_MAX_WINDOW);
    peer_match_set_side(t, 2, 0);
    peer_match_require_agreement(t);
    cr_assert_gt(peer_match_stats(t, 1).deepest_rollback, TR_MAX_WINDOW - 10);
    peer_match_close(t);
}

Test(limits, of_a_clients_window_are_predicted_whole) {
    heap h = {.cap = (size_t)32 * MIB};
    served_match *v = served_match_open(&(served_match_desc){
        .seats = 1,
        .ticks = TR_MAX_WINDOW + 900,
        .bots = true,
        .unwatched = true,
        .server.timeout_ms = 100000,
        .client = {.window = TR_MAX_WINDOW, .timeout_ms = 100000, .allocator = heap_allocator(&h)}});
    test_client *g = v->clients[1];
    served_match_play(v, 1000);
    served_match_cut_off(g, true);
    served_match_play(v, 40000);
    require_equal(tr_now(g->world) - tr_final_tick(g->world), TR_MAX_WINDOW);
    served_match_cut_off(g, false);
    require_equal(served_match_require_convergence(v), 1);
    served_match_close(v);
}

Test(limits, of_spectators_let_in_all_but_the_next) {
    heap h = {.cap = (size_t)64 * MIB};
    peer_match *t = peer_match_open(&(peer_match_desc){.late_seats = 1, .ticks = 240, .tweak = be_patient, .user = &h});
    for (int i = 0; i < TR_MAX_SPECTATORS; i++) {
        peer_match_await(t, peer_match_add(t, &(peer_match_arrival){0}), TR_MATCH_STARTED);
    }
    const uint32_t late = peer_match_add(t, &(peer_match_arrival){0});
    peer_match_await(t, late, TR_MATCH_REFUSED);
    peer_match_leave(t, late);
    peer_match_require_agreement(t);
    peer_match_close(t);
}

Test(limits, of_seats_can_all_be_taken_on_a_server) {
    heap h = {.cap = (size_t)128 * MIB};
    served_match *v = served_match_open(
        &(served_match_desc){.seats = TR_MAX_SEATS,
                             .ticks = 20,
                             .bots = true,
                             .unwatched = true,
                             .server = {.min_clients = TR_MAX_SEATS, .allocator = heap_allocator(&h)}});
    served_match_play(v, 100);
    const test_client *late = served_match_add(v, &(served_match_arrival){0});
    require_equal(served_match_require_convergence(v), TR_MAX_SEATS);
    cr_assert(served_match_turned_away(late));
    served_match_close(v);
}

static tr_status dial_anything(void *length, const char *address, tr_connection *connection) {
    *(size_t *)length = strlen(address);
    connection->number = 1;
    return TR_OK;
}

static void hang_up(void *user, tr_connection connection) {
    (void)user, (void)connection;
}

static bool hear_nothing(void *user, uint64_t now_ns, tr_transport_event *event) {
    (void)user, (void)now_ns, (void)event;
    return false;
}

static tr_status send_nowhere(void *user, tr_connection connection, const void *data, size_t size) {
    (void)user, (void)connection, (void)data, (void)size;
    return TR_OK;
}

static void press_nothing(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

Test(limits, of_an_address_reach_the_transport_whole) {
    const tr_match_desc match = {&tally_game, .seats = 2};
    for (size_t length = TR_MAX_ADDRESS; length <= TR_MAX_ADDRESS + 1; length++) {
        char address[TR_MAX_ADDRESS + 2] = {0};
        memset(address, 'a', length);
        for (int served = 0; served <= 1; served++) {
            size_t dialled = 0;
            const tr_transport transport = {dial_anything, hang_up, hear_nothing, send_nowhere, send_nowhere, &dialled};
            tr_error error = {0};
            if (served) {
                tr_client_destroy(
                    tr_client_create(&(tr_client_desc){match, 0, address, 0, transport, press_nothing}, &error));
            } else {
                tr_peer_destroy(tr_peer_create(&(tr_peer_desc){match, 2, {address}, transport, press_nothing}, &error));
            }
            require_equal(dialled, length == TR_MAX_ADDRESS ? length : 0);
            require_equal(error.status, length == TR_MAX_ADDRESS ? TR_OK : TR_ERR_LIMIT);
        }
    }
}

Test(limits, of_queued_commands_refuse_the_next_and_lose_none_on_a_server_or_a_client) {
    for (int on_server = 0; on_server <= 1; on_server++) {
        served_match *v = served_match_open(&(served_match_desc){.seats = 1, .ticks = 3600, .unwatched = true});
        tr_client *client = v->clients[1]->client;
        const tr_command note = {NOTE, .seat = 1};
        served_match_play(v, 500);
        uint32_t taken = 0;
        while (!(on_server ? tr_server_submit(v->server, &note) : tr_client_submit(client, &note))) {
            require(++taken < TR_MAX_QUEUED_COMMANDS, "there is no limit");
        }
        require_error(on_server ? tr_server_error(v->server) : tr_client_error(client), TR_ERR_LIMIT, "65536 bytes");
        require_equal(served_match_require_convergence(v), 1);
        cr_assert_gt(taken, TR_MAX_QUEUED_COMMANDS / 16);
        require_equal(scripted_pawn(v->world, 1).notes, taken);
        served_match_close(v);
    }
}

Test(limits, stand_in_the_manual_each_with_its_row) {
    memfile header = memfile_load(TEST_SOURCE_DIR "/sim/include/treering/limits.h");
    memfile manual = memfile_load(TEST_SOURCE_DIR "/docs/errors.md");
    uint32_t rows = 0;
    for (const char *at = (const char *)header.bytes; (at = strstr(at, "\n    TR_MAX_")); at++, rows++) {
        char row[64];
        (void)snprintf(row, sizeof row, "\n| `%.*s` |", (int)strcspn(at + 5, " "), at + 5);
        require(strstr((const char *)manual.bytes, row), "there is no row%s", row);
    }
    cr_assert_gt(rows, 0);
    memfile_free(&header);
    memfile_free(&manual);
}
