/* The limits that take gigabytes to reach. Only a long run tries them, one at a time. */
#include "support/heap.h"
#include "support/memfile.h"
#include "support/peer_match.h"
#include "support/sandbox.h"
#include "support/served_match.h"
#include "support/tally.h"

#include <string.h>

#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

static heap memory;

static void skip_unless_long(void) {
    if (!long_run()) {
        cr_skip_test("only in a long run");
    }
}

static void report_peak(void) {
    cr_log_info("the peak was %zu MiB", memory.peak / MIB);
}

TestSuite(heavy_limits, .fini = report_peak);

static tr_world *capped_world(size_t cap) {
    skip_unless_long();
    memory.cap = cap;
    return sandbox_create(&(tr_world_desc){.history = 1, .allocator = heap_allocator(&memory)});
}

static tr_status save_to(memfile *t, tr_world *world) {
    tr_snapshot *snapshot = must_snapshot(world);
    const tr_file file = memfile_io(t);
    tr_error error;
    const tr_status status = tr_snapshot_save(snapshot, &file, &error);
    tr_snapshot_destroy(snapshot);
    require(!status || error_is(&error, TR_ERR_LIMIT, "bytes in a file"), "%s", error.message);
    return status;
}

static void require_round_trip(tr_world *world) {
    const uint64_t checksum = checksum_now(world);
    memfile t = {0};
    require_equal(save_to(&t, world), TR_OK);
    const tr_file file = memfile_io(&t);
    const tr_allocator allocator = heap_allocator(&memory);
    tr_error error;
    tr_snapshot *read = tr_snapshot_open(&file, &allocator, &error);
    require(read, "%s", error.message);
    require_ok(world, tr_snapshot_load(world, read, NULL, 0));
    require_equal(checksum_now(world), checksum);
    tr_snapshot_destroy(read);
    memfile_free(&t);
}

Test(heavy_limits, of_nodes_are_reached_rewound_and_saved) {
    tr_world *world = capped_world(8 * GIB);
    tr_id last = {0};
    for (int32_t n = 1; n <= TR_MAX_NODES; n++) {
        last = must_add_unit(world, n);
    }
    require_null(world, tr_add_child(world, tr_scene(world), UNIT, NULL).bits, TR_ERR_LIMIT, "16777215 nodes");
    const uint64_t full = checksum_now(world);
    run_ticks(world, 1);
    require_ok(world, tr_dispose(world, last));
    must_add_unit(world, 0);
    require_ok(world, tr_rewind(world, 0));
    require_equal(checksum_now(world), full);
    require_round_trip(world);
    require_equal(number_of(world, last, UNIT), TR_MAX_NODES);
    tr_world_destroy(world);
}

/* So many bytes, of which only the last is not zero. */
typedef struct expanse {
    size_t size;
    uint8_t last;
} expanse;

static size_t save_expanse(const void *state, void *bytes, size_t capacity) {
    const expanse *e = state;
    if (e->size <= capacity) {
        ((uint8_t *)memset(bytes, 0, e->size))[e->size - 1] = e->last;
    }
    return e->size;
}

static bool load_expanse(void *state, const void *bytes, size_t size) {
    *(expanse *)state = (expanse){size, ((const uint8_t *)bytes)[size - 1]};
    return true;
}

static void widen(tr_world *world, void *user) {
    (void)user;
    expanse *e = tr_foreign_write(world, tr_find_type(world, "Expanse"));
    *e = (expanse){TR_MAX_FOREIGN_SIZE + (tr_now(world) > 2), (uint8_t)tr_now(world)};
}

Test(heavy_limits, of_foreign_state_are_reached_rewound_and_saved) {
    tr_world *world = capped_world(8 * GIB);
    expanse e = {.size = 1};
    cr_assert(
        tr_register_foreign(world, &(tr_foreign_desc){"Expanse", .state = &e, save_expanse, load_expanse}).number);
    must_add_system(world, &(tr_system_desc){"widen", .run = widen});
    run_ticks(world, 2);
    require_ok(world, tr_rewind(world, 1));
    cr_assert(e.size == TR_MAX_FOREIGN_SIZE && e.last == 1);
    run_ticks(world, 1);
    require_refusal(world, tr_step(world, NULL), TR_ERR_LIMIT, "Expanse");
    require_round_trip(world);
    cr_assert(e.size == TR_MAX_FOREIGN_SIZE && e.last == 2);
    tr_world_destroy(world);
}

static tr_type register_block(tr_world *world, uint32_t capacity) {
    const tr_field bytes = {"bytes", TR_KIND_U8, 0, 1, .count = TR_MAX_VALUE_SIZE};
    return tr_register(world, &(tr_type_desc){"Block", TR_MAX_VALUE_SIZE, 1, {bytes}, .capacity = capacity});
}

Test(heavy_limits, of_a_stored_state_are_reached_to_within_one_value) {
    enum { RECORD = 41, FITTING = TR_MAX_STORED_STATE / (TR_MAX_VALUE_SIZE + RECORD) }; /* as docs/formats.md has it */
    tr_world *world = capped_world(10 * GIB);
    const tr_type block = register_block(world, FITTING + 1);
    for (uint32_t i = 0; i < FITTING; i++) {
        must_create(world, &(tr_node_desc){.type = block});
    }
    require_round_trip(world);
    must_create(world, &(tr_node_desc){.type = block});
    memfile t = {0};
    require_equal(save_to(&t, world), TR_ERR_LIMIT);
    memfile_free(&t);
    tr_world_destroy(world);
}

static uint32_t noisy_blocks;

static void define_noise(tr_world *world, void *context) {
    tally_game.define(world, context);
    const tr_type block = register_block(world, noisy_blocks);
    tr_rng rng = tr_rng_seed(1, 1);
    static uint64_t words[TR_MAX_VALUE_SIZE / 8];
    for (uint32_t i = 0; i < noisy_blocks; i++) {
        for (size_t at = 0; at < COUNT_OF(words); at++) {
            words[at] = tr_rng_next(&rng);
        }
        tr_add_child(world, tr_scene(world), block, words);
    }
}

static void cap_peer(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->allocator = heap_allocator(&memory);
}

Test(heavy_limits, of_a_transfer_are_reached_to_within_a_thousandth) {
    skip_unless_long();
    memory.cap = 3 * GIB;
    tr_game game = tally_game;
    game.define = define_noise;
    for (int past = 0; past <= 1; past++) {
        noisy_blocks = TR_MAX_TRANSFER / TR_MAX_VALUE_SIZE - (past ? 0 : 4);
        peer_match *t = peer_match_open(
            &(peer_match_desc){&game, .late_seats = 1, .ticks = 3600, .tweak = cap_peer, .frame_rates = {240}});
        const uint32_t watcher = peer_match_add(t, &(peer_match_arrival){.frame_rate = 240});
        peer_match_await(t, watcher, past ? TR_MATCH_REFUSED : TR_MATCH_STARTED);
        if (past) {
            peer_match_leave(t, watcher);
        }
        peer_match_require_agreement(t);
        peer_match_close(t);
    }
}

static void fill_view(tr_world *world) {
    for (uint32_t i = 0; i < TR_MAX_VIEW - 2; i++) { /* the pawn and its purse are the rest */
        tr_add_child(world, tr_scene(world), TENT, NULL);
    }
}

static void add_tent(tr_world *world) {
    tr_add_child(world, tr_scene(world), TENT, NULL);
}

Test(heavy_limits, of_a_view_are_sent_whole_and_one_more_node_is_refused) {
    skip_unless_long();
    memory.cap = 3 * GIB;
    const tr_allocator allocator = heap_allocator(&memory);
    scripted.start = fill_view;
    for (int past = 0; past <= 1; past++) {
        served_match *v = served_match_open(
            &(served_match_desc){.seats = 1,
                                 .ticks = past ? 10 : 4,
                                 .unwatched = true,
                                 .client.allocator = allocator,
                                 .server = {.min_clients = 1, .bytes_per_second = 100000000, .allocator = allocator}});
        scripted.next_tick = past ? add_tent : NULL;
        v->may_fail = past;
        if (past) {
            served_match_play(v, 150);
            require_error(tr_server_error(v->server), TR_ERR_LIMIT, "seat 1 sees more");
        } else {
            require_equal(served_match_require_convergence(v), 1);
            require_equal(tr_client_get_view(v->clients[1]->client).nodes, TR_MAX_VIEW);
        }
        served_match_close(v);
    }
}
