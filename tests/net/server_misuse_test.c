/* Bad descriptors, bad calls, bad packets and too little memory. */
#include "support/heap.h"
#include "support/served_match.h"

#include "net/src/replication/wire.h"
#include "net/src/session/channel.h"
#include "sim/src/store/world.h"

#include <string.h>

static void no_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

static void add_huge_type(tr_world *world) {
    const tr_field bytes = {.name = "bytes", .kind = TR_KIND_U8, .size = 1, .count = TR_MAX_SENT_VALUE + 1};
    tr_register(world, &(tr_type_desc){"Huge", bytes.count, 1, .fields = {bytes}});
}

static void require_no_server(tr_server_desc desc, tr_status status, const char *words) {
    tr_error error;
    cr_assert_null(tr_server_create(&desc, &error));
    require_error(&error, status, words);
}

static void require_no_client(tr_client_desc desc, tr_status status, const char *words) {
    tr_error error;
    cr_assert_null(tr_client_create(&desc, &error));
    require_error(&error, status, words);
}

Test(misuse, of_a_descriptor_is_refused_with_its_cause) {
    tr_network *network = tr_network_create(&(tr_network_desc){0}, NULL);
    const tr_match_desc match = {&scripted_game, .seats = 2};
    tr_transport t;
    cr_assert_eq(tr_network_add(network, "here", &t), TR_OK);
    require_no_server((tr_server_desc){.match = match}, TR_ERR_INVALID, "transport");
    require_no_server((tr_server_desc){{.game = &scripted_game}, .transport = t}, TR_ERR_INVALID, "needs a seat");
    require_no_server((tr_server_desc){{.seats = 1}, .transport = t}, TR_ERR_INVALID, "game");
    require_no_server((tr_server_desc){{&scripted_game, .seats = 257}, .transport = t}, TR_ERR_LIMIT, "256");
    require_no_server((tr_server_desc){match, t, .min_clients = 3}, TR_ERR_INVALID, "more clients");
    require_no_server((tr_server_desc){match, t, .reserved = {1}}, TR_ERR_INVALID, "reserved");
    require_no_client((tr_client_desc){match, .address = "there", .transport = t}, TR_ERR_INVALID, "input function");
    require_no_client((tr_client_desc){match, .transport = t, .input = no_input}, TR_ERR_INVALID, "address");
    tr_client_desc client = {match, .address = "there", .seat = 3, .transport = t, .input = no_input};
    require_no_client(client, TR_ERR_INVALID, "no seat 3");
    client.seat = 1;
    client.window = TR_MAX_WINDOW + 1;
    require_no_client(client, TR_ERR_LIMIT, "window");
    scripted.define = add_huge_type;
    require_no_server((tr_server_desc){match, .transport = t}, TR_ERR_LIMIT, "Huge");
    tr_server_destroy(NULL);
    tr_client_destroy(NULL);
    tr_network_destroy(network);
}

Test(misuse, of_a_declaration_is_refused_with_its_cause) {
    tr_world *world = make_world(NULL);
    const tr_type plain = register_number(world, &(tr_type_desc){.name = "Plain"});
    const tr_type effect = register_number(world, &(tr_type_desc){"Effect", .category = TR_EFFECT});
    const tr_type local = register_number(world, &(tr_type_desc){"Local", .category = TR_LOCAL});
    const struct {
        tr_replication_desc desc;
        const char *words;
    } cases[] = {{{.type = local}, "Local"},
                 {{plain, TR_PREDICT_OWN, .audience = TR_TO_NOBODY}, "cannot be predicted"},
                 {{plain, .predict = (tr_predict_mode)3}, "no valid prediction"},
                 {{effect, .predict = TR_PREDICT_ALL}, "only an audience"},
                 {{plain, .fields = {{.field = "m"}}}, "no field m"},
                 {{plain, .fields = {{"n", .tolerance = -1}}}, "Plain.n"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_refusal(world, tr_replicate(world, &cases[i].desc), TR_ERR_INVALID, cases[i].words);
    }
    run_ticks(world, 1);
    cr_assert_neq(tr_replicate(world, &(tr_replication_desc){.type = plain}), TR_OK);
    tr_world_destroy(world);
}

static served_match *v;

static const tr_type PHYSICS = {20};
static tr_system_desc physics_system;

static size_t save_nothing(const void *state, void *bytes, size_t capacity) {
    (void)state, (void)bytes, (void)capacity;
    return 0;
}

static bool load_nothing(void *state, const void *bytes, size_t size) {
    (void)state, (void)bytes, (void)size;
    return true;
}

static void step_physics(tr_world *world, void *user) {
    (void)user;
    tr_foreign_write(world, PHYSICS);
}

static void read_physics(tr_world *world, void *user) {
    (void)user;
    tr_foreign_read(world, PHYSICS);
}

static void add_physics(tr_world *world) {
    tr_register_foreign(world, &(tr_foreign_desc){"Physics", PHYSICS, .save = save_nothing, .load = load_nothing});
    tr_add_system(world, &physics_system);
}

Test(misuse, of_foreign_state_by_a_system_that_a_client_runs_is_refused_with_the_cure) {
    scripted.define = add_physics;
    const tr_system_desc harmless[] = {{"step", step_physics, .server_only = true, .writes = {PHYSICS, PAWN}},
                                       {"step", step_physics, .writes = {PHYSICS, CRATE}},
                                       {.name = "step", .run = read_physics}};
    for (size_t i = 0; i < COUNT_OF(harmless); i++) {
        physics_system = harmless[i];
        v = served_match_open(&(served_match_desc){.ticks = 60});
        cr_assert_eq(served_match_require_convergence(v), 2);
        served_match_close(v);
    }
    const char *const cure =
        "'step' writes the foreign state Physics, which a client cannot roll back; mark it `server_only`";

    /* One that declares nothing can be caught only in the act. */
    physics_system = (tr_system_desc){.name = "step", .run = step_physics};
    v = served_match_open(&(served_match_desc){.seats = 1});
    v->clients[1]->may_fail = true;
    served_match_play(v, 500);
    require_error(tr_client_error(v->clients[1]->client), TR_ERR_INVALID, cure);

    physics_system.writes[0] = PHYSICS;
    physics_system.writes[1] = PAWN;
    require_no_client(
        (tr_client_desc){v->match, .address = "server", .transport = v->clients[1]->tap.below, .input = no_input},
        TR_ERR_INVALID, cure);
    served_match_close(v);
}

static void call_from_a_system(tr_world *world) {
    (void)world;
    cr_assert_eq(tr_server_update(v->server, 0), TR_ERR_BUSY);
    cr_assert_eq(tr_server_kick(v->server, 1), TR_ERR_BUSY);
    cr_assert_eq(tr_server_submit(v->server, &(tr_command){.type = NOTE}), TR_ERR_BUSY);
}

Test(misuse, of_a_running_match_is_refused_and_does_no_harm) {
    v = served_match_open(&(served_match_desc){0});
    tr_client *client = v->clients[1]->client;
    cr_assert_eq(tr_client_submit(client, &(tr_command){.type = NOTE}), TR_ERR_BUSY);
    served_match_play(v, 500);
    scripted.next_tick = call_from_a_system;
    const tr_command bad[] = {{NOTE, .seat = 2}, {.type = PAWN}, {.kind = TR_LEAVE}, {.kind = TR_SEAT_LAG}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        cr_assert_eq(tr_client_submit(client, &bad[i]), TR_ERR_INVALID, "case %zu", i);
    }
    cr_assert_eq(tr_server_submit(v->server, &(tr_command){.seat = 1, .kind = TR_LEAVE}), TR_ERR_INVALID);
    cr_assert(tr_server_kick(v->server, 0) == TR_ERR_ABSENT && tr_server_kick(v->server, 3) == TR_ERR_ABSENT);
    tr_world *const worlds[] = {v->world, v->clients[1]->world};
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        cr_assert_eq(tr_step(worlds[i], NULL), TR_ERR_BUSY);
        cr_assert_eq(tr_dispose(worlds[i], scripted_find(worlds[i], PAWN, 1)), TR_ERR_BUSY);
    }
    memfile file = {0};
    cr_assert_neq(tr_record_start(worlds[1], &(tr_record_desc){.file = memfile_io(&file)}), TR_OK);
    cr_assert_not_null(strstr(tr_world_error(worlds[1])->message, "record the server"));
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert_null(scripted.next_tick);
    served_match_close(v);
}

static void stir(tr_world *world) {
    tr_rng rng = tr_rng_seed(3, tr_now(world));
    const uint64_t key = 1 + tr_rng_below(&rng, 12);
    if (tr_dispose(world, scripted_crate(world, key))) {
        const tr_id crate = scripted_add_crate(world, key, (Crate){.speed = 1});
        tr_add_component(world, crate, CART, NULL);
        tr_create(world, &(tr_node_desc){.type = TENT, .parent = crate, .owner = 1});
    }
}

static void open_stirred(served_match_desc desc) {
    scripted.every_tick = stir;
    desc.bots = true;
    desc.conditions.latency_us = 30000;
    v = served_match_open(&desc);
}

static void update_now(const test_client *g) {
    const tr_status status = tr_client_update(g->client, tr_network_clock(v->network, g->address));
    require(!status || g->may_fail, "%s", tr_client_error(g->client)->message);
}

Test(bad_packet, that_is_cut_short_changes_nothing_on_either_side) {
    open_stirred((served_match_desc){.capture_packets = true});
    test_client *g = v->clients[1];
    served_match_play(v, 1000);
    size_t size;
    size_t heard = g->tap.heard.size;
    size_t said = g->tap.said.size;
    uint64_t cuts = 0;
    for (int frame = 0; frame < 30; frame++) {
        served_match_play(v, 16);
        update_now(g);
        const uint64_t checksum = checksum_now(g->world);
        g->tap.keeps = false;
        for (const uint8_t *message; (message = packet_tap_next(&g->tap.heard, &heard, &size));) {
            for (size_t length = 1; length < size; length++, cuts++) {
                packet_tap_plant(&g->tap, message, length);
                update_now(g);
            }
        }
        g->tap.keeps = true;
        cr_assert_eq(checksum_now(g->world), checksum);
    }
    cr_assert(cuts > 500 && served_match_stats(g).packets_rejected == cuts);
    cuts = 0;
    for (const uint8_t *message; (message = packet_tap_next(&g->tap.said, &said, &size));) {
        for (size_t length = 1; length < size && message[0] == TR_PACKET_REPORT; length++, cuts++) {
            packet_tap_send(&g->tap, message, length);
        }
    }
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert(cuts > 300 && tr_server_get_stats(v->server).packets_rejected == cuts);
    served_match_close(v);
}

/* The latest message, with a few bytes changed and its kind kept. Returns its size. */
static size_t garble(tr_rng *rng, const memfile *t, size_t *at, uint8_t *bytes) {
    size_t size = 0;
    for (const uint8_t *message; (message = packet_tap_next(t, at, &size));) {
        memcpy(bytes, message, size);
    }
    for (uint32_t n = size > 1 ? 1 + tr_rng_below(rng, 3) : 0; n > 0; n--) {
        bytes[1 + tr_rng_below(rng, (uint32_t)size - 1)] ^=
            (uint8_t)(tr_rng_below(rng, 2) ? 1U << tr_rng_below(rng, 8) : tr_rng_next(rng));
    }
    return size;
}

Test(bad_packet, from_a_client_harms_no_other) {
    for (uint64_t seed = 1; seed <= seed_count(6); seed++) {
        open_stirred((served_match_desc){.ticks = 240, .seed = seed, .capture_packets = true});
        test_client *g = v->clients[1];
        tr_rng rng = tr_rng_seed(seed, 1);
        uint8_t bytes[TR_MAX_RELIABLE] = {0};
        g->may_fail = true;
        for (size_t at = 0; tr_now(v->world) < 230; served_match_play(v, 10)) {
            const size_t size = garble(&rng, &g->tap.said, &at, bytes);
            if (size > 0) {
                packet_tap_send(&g->tap, bytes, size);
            }
        }
        served_match_leave(g);
        cr_assert_eq(served_match_require_convergence(v), 1);
        cr_assert_gt(tr_server_get_stats(v->server).packets_rejected, 0);
        served_match_close(v);
    }
}

/* One that makes sense is the server's word, so the client may end anywhere. Its presenter checks its tree. */
Test(bad_packet, from_the_server_leaves_a_client_with_a_whole_tree) {
    uint64_t rejected = 0;
    for (uint64_t seed = 1; seed <= seed_count(40); seed++) {
        open_stirred((served_match_desc){.seats = 1, .seed = seed, .capture_packets = true});
        test_client *g = v->clients[1];
        tr_rng rng = tr_rng_seed(seed, 1);
        uint8_t bytes[TR_MAX_RELIABLE] = {0};
        g->may_fail = true;
        served_match_play(v, 300);
        for (size_t at = 0; tr_now(v->world) < 90; served_match_play(v, 10)) {
            const size_t size = garble(&rng, &g->tap.heard, &at, bytes);
            /* The next number, or it would be taken for a duplicate. */
            if (size > 4) {
                bytes[4]++;
                packet_tap_plant(&g->tap, bytes, size);
            }
        }
        rejected += served_match_stats(g).packets_rejected;
        served_match_close(v);
    }
    cr_assert_gt(rejected, 0);
}

/* A later packet of a new state, with one item whose value is all zero. */
static void plant_item(test_client *g, const tr_update *prefix, tr_update_kind kind, uint16_t type) {
    const tr_type_info *info = g->world->registry.types[type];
    const tr_tick tick = tr_now(v->world);
    const tr_record record = {tr_id_make(0, type, 77), tr_scene(g->world), .place.tick = tick};
    static const uint8_t zeros[TR_MAX_SENT_VALUE];
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_STATE, true);
    tr_put_state_header(writer, &(tr_state_header){.index = 1, .sequence = 999, .number = 999, .tick = tick});
    tr_bit_writer bits = {writer->at, writer->end};
    if (prefix) {
        tr_put_update(&bits, &(tr_update_context){tick}, prefix);
    }
    tr_put_update(&bits, &(tr_update_context){tick}, &(tr_update){kind, 500, .record = record});
    if (kind == TR_UPDATE_EFFECT) {
        tr_put_small(&bits, 0);
    }
    if (info) {
        tr_put_value(&bits, kind == TR_UPDATE_EFFECT ? &info->payload : &info->layout, NULL, zeros, NULL);
    }
    *bits.at = (uint8_t)bits.held;
    packet_tap_plant(&g->tap, packet.bytes, (size_t)(bits.at + 1 - packet.bytes));
}

Test(bad_packet, with_an_item_that_its_type_cannot_be_is_rejected) {
    for (uint16_t type = 0; type <= BANG.number + 1; type++) {
        for (tr_update_kind kind = TR_UPDATE_WHOLE; kind <= TR_UPDATE_EFFECT; kind++) {
            v = served_match_open(&(served_match_desc){.seats = 1, .capture_packets = true});
            served_match_play(v, 300);
            plant_item(v->clients[1], NULL, kind, type);
            update_now(v->clients[1]);
            const bool fits =
                kind == TR_UPDATE_EFFECT ? type == BANG.number : type > 0 && type <= FUSE.number && type != PLOT.number;
            cr_assert_eq(served_match_stats(v->clients[1]).packets_rejected, !fits, "type %d, kind %d", type, kind);
            served_match_close(v);
        }
    }
}

Test(bad_packet, with_an_item_from_before_the_first_state_is_rejected) {
    for (uint64_t excess = 0; excess < 4; excess++) {
        v = served_match_open(&(served_match_desc){.seats = 1, .capture_packets = true});
        served_match_play(v, 300);
        const tr_update earlier = {TR_UPDATE_EARLIER, .age = 998 + excess % 2,
                                   .moved_for = tr_now(v->world) + excess / 2};
        plant_item(v->clients[1], &earlier, TR_UPDATE_WHOLE, CRATE.number);
        update_now(v->clients[1]);
        cr_assert_eq(served_match_stats(v->clients[1]).packets_rejected, excess > 0);
        served_match_close(v);
    }
}

static void fail_now_and_then(heap *h, tr_rng *rng) {
    h->recovers = true;
    h->fail_from = h->fail_from > h->allocations ? h->fail_from : h->allocations + 1 + tr_rng_below(rng, 12);
}

Test(no_memory, now_and_then_keeps_neither_side_from_converging) {
    uint32_t failures[2] = {0};
    for (uint64_t seed = 1; seed <= seed_count(30); seed++) {
        heap heaps[2] = {0};
        tr_rng rng = tr_rng_seed(seed, 1);
        open_stirred((served_match_desc){.seats = 1,
                                         .ticks = 180,
                                         .seed = seed,
                                         .unwatched = true,
                                         .server.allocator = heap_allocator(&heaps[0]),
                                         .client.allocator = heap_allocator(&heaps[1])});
        test_client *g = v->clients[1];
        v->may_fail = g->may_fail = true;
        for (; tr_now(v->world) < 150; served_match_play(v, 5)) {
            fail_now_and_then(&heaps[seed % 2], &rng);
        }
        heaps[seed % 2].fail_from = 0;
        require(served_match_require_convergence(v) == 1, "seed %d", (int)seed);
        failures[0] += v->failures;
        failures[1] += g->failures;
        served_match_close(v);
        cr_assert(heaps[0].bytes == 0 && heaps[1].bytes == 0);
    }
    cr_assert(failures[0] > 0 && failures[1] > 0);
}
