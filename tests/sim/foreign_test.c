#include "support/button.h"

#include <string.h>

enum { ROOM = 1 << 16, POISON = 0xEE };

/* Stands for a library's state. Its first byte is like an address: saved, but left out of `hash_the_rest`. */
typedef struct blob {
    size_t size;
    uint32_t saves, loads, releases;
    bool picky; /* refuses bytes that end in POISON */
    uint8_t bytes[ROOM];
} blob;

static const tr_type BLOB = {4};
static tr_world *world, *other;
static blob mine, theirs;
static heap memory = {.fill = 0xA5};
static tr_id unit;

static size_t save(const void *state, void *bytes, size_t capacity) {
    blob *t = (blob *)state;
    t->saves++;
    if (t->size <= capacity) {
        memcpy(bytes, t->bytes, t->size);
    }
    return t->size;
}

static bool load(void *state, const void *bytes, size_t size) {
    blob *t = state;
    t->loads++;
    if (t->picky && size > 0 && ((const uint8_t *)bytes)[size - 1] == POISON) {
        return false;
    }
    memcpy(t->bytes, bytes, size);
    t->size = size;
    return true;
}

static uint64_t hash_the_rest(const void *state) {
    const blob *t = state;
    uint64_t hash = 0;
    for (size_t i = 1; i < t->size; i++) {
        hash = hash * 257 + t->bytes[i] + 1;
    }
    return hash;
}

static void release(void *state) {
    ((blob *)state)->releases++;
}

static blob *write_blob(tr_world *w) {
    blob *t = tr_foreign_write(w, BLOB);
    require(t, "%s", tr_world_error(w)->message);
    return t;
}

static void record(tr_world *w, size_t size, uint8_t byte) {
    blob *t = write_blob(w);
    memset(t->bytes, byte, size);
    t->size = size;
}

static void require_blob(const blob *t, size_t size, uint8_t byte) {
    require_equal(t->size, size);
    for (size_t i = 0; i < size; i++) {
        require_equal(t->bytes[i], byte);
    }
}

/* The press gives the size and the content. A negative one fails the step once it has written. */
static void record_on_press(tr_world *w, void *user) {
    (void)user;
    if (button(w)) {
        record(w, button(w) < 0 ? 5000 : (size_t)button(w), (uint8_t)button(w));
    }
    if (button(w) < 0) {
        tr_fail(w, "told to");
    }
}

static const tr_system_desc recorder = {"record", record_on_press, .reads_input = true, .writes = {{4}}};

static tr_world *build(blob *state, uint64_t (*hash)(const void *), heap *h) {
    tr_world *w = button_world(0, h);
    require_equal(
        tr_register_foreign(w, &(tr_foreign_desc){"Blob", BLOB, state, save, load, hash, .release = release}).number,
        BLOB.number);
    unit = must_add_unit(w, 0);
    return w;
}

static void set_up(void) {
    mine = theirs = (blob){.size = 2, .bytes = {7, 7}};
    world = build(&mine, NULL, &memory);
    other = build(&theirs, NULL, NULL);
}

static void tear_down(void) {
    tr_world_destroy(world);
    tr_world_destroy(other);
}

TestSuite(foreign, .init = set_up, .fini = tear_down);

Test(foreign, rewinds_to_each_size_that_it_had_without_allocating) {
    const int32_t sizes[] = {2, 255, 256, 257, 9001, 1, 513};
    uint64_t checksums[COUNT_OF(sizes)] = {checksum_now(world)};
    must_add_system(world, &recorder);
    for (size_t i = 1; i < COUNT_OF(sizes); i++) {
        press(world, sizes[i]);
        checksums[i] = checksum_now(world);
        cr_assert_neq(checksums[i], checksums[i - 1]);
    }
    for (size_t i = COUNT_OF(sizes); i-- > 0;) {
        cr_assert_eq(checksum_at(world, i), checksums[i]);
        const uint64_t allocations = memory.allocations;
        require_ok(world, tr_rewind(world, i));
        require_equal(memory.allocations, allocations);
        require_blob(&mine, (size_t)sizes[i], i ? (uint8_t)sizes[i] : 7);
        cr_assert_eq(checksum_now(world), checksums[i]);
    }
}

Test(foreign, is_saved_only_after_a_tick_that_wrote_it_and_loaded_only_when_that_is_undone) {
    must_add_system(world, &recorder);
    press(world, 3);
    const uint32_t saves = mine.saves;
    run_ticks(world, 4);
    cr_assert_eq(tr_foreign_read(world, BLOB), &mine);
    checksum_now(world);
    require_ok(world, tr_rewind(world, 1));
    require_equal(mine.saves, saves);
    require_equal(mine.loads, 0);
    press(world, 4);
    require_equal(mine.saves, saves + 1);
}

static void flip_a_byte(tr_world *w, void *user) {
    (void)user;
    write_blob(w)->bytes[tr_now(w) * 1000]++;
}

Test(foreign, history_keeps_only_the_parts_that_changed) {
    must_add_system(world, &(tr_system_desc){"flip", .run = flip_a_byte});
    record(world, ROOM, 1);
    run_ticks(world, 1);
    const size_t before = memory.bytes;
    run_ticks(world, BUTTON_WINDOW);
    cr_assert_lt(memory.bytes - before, ROOM / 2);
}

Test(foreign, is_put_back_when_a_step_fails_and_keeps_the_edit_before_it) {
    must_add_system(world, &recorder);
    record(world, 300, 9);
    require_refusal(world, step_with_button(world, -1), TR_ERR_GAME, "told to");
    require_blob(&mine, 300, 9);
    record(other, 300, 9);
    cr_assert_eq(checksum_now(world), checksum_now(other));
}

Test(foreign, an_edit_belongs_to_the_tick_on_the_clock) {
    run_ticks(world, 1);
    record(world, 0, 0);
    require_ok(world, tr_rewind(world, 1));
    run_ticks(world, 1);
    record(world, 600, 4);
    require_ok(world, tr_rewind(world, 1));
    require_blob(&mine, 0, 0);
    require_ok(world, tr_rewind(world, 0));
    require_blob(&mine, 2, 7);
}

Test(foreign, a_restore_is_an_ordinary_write_of_that_type_alone) {
    must_add_system(world, &recorder);
    press(world, 700);
    press(world, 5);
    run_ticks(world, 1);
    set_number(world, unit, UNIT, 1);
    require_ok(world, tr_restore(world, 1, &BLOB, 1));
    require_blob(&mine, 700, (uint8_t)700);
    require_ok(world, tr_restore(world, 0, &BLOB, 1));
    require_blob(&mine, 2, 7);
    require_equal(number_of(world, unit, UNIT), 1);
    require_ok(world, tr_rewind(world, 2));
    require_blob(&mine, 5, 5);
}

Test(foreign, checksums_and_diffs_follow_its_content_and_not_the_sizes_that_it_has_had) {
    record(world, 4000, 1);
    log_differences(world, other);
    require_log("Blob.(hash)");
    record(world, 2, 7);
    log_differences(world, other);
    require_log("");
}

Test(foreign, with_a_hash_of_its_own_only_that_counts) {
    tear_down();
    world = build(&mine, hash_the_rest, NULL);
    other = build(&theirs, hash_the_rest, NULL);
    write_blob(world)->bytes[0]++;
    log_differences(world, other);
    require_log("");
    write_blob(world)->bytes[1]++;
    log_differences(world, other);
    require_log("Blob.(hash)");
}

Test(foreign, changes_no_id_by_growing) {
    record(world, 4000, 1);
    checksum_now(world);
    require_same(must_add_unit(world, 0), must_add_unit(other, 0));
    require_equal(tr_children(world, tr_scene(world), NULL, 0), 3);
}

Test(foreign, a_snapshot_of_any_tick_carries_it_to_another_world_whole_or_alone) {
    must_add_system(world, &recorder);
    press(world, 900);
    press(world, 3);
    tr_snapshot *snapshot = tr_snapshot_take(world, 1, NULL, 0);
    run_ticks(other, 1);
    require_ok(other, tr_snapshot_load(other, snapshot, &BLOB, 1));
    require_blob(&theirs, 900, (uint8_t)900);
    cr_assert_eq(checksum_now(other), checksum_at(world, 1));
    require_ok(other, tr_rewind(other, 0));
    require_blob(&theirs, 2, 7);
    copy_world(other, world);
    require_blob(&theirs, 3, 3);
    cr_assert_eq(checksum_now(other), checksum_now(world));
    tr_snapshot_destroy(snapshot);
}

Test(foreign, that_refuses_a_snapshot_leaves_every_type_as_it_was) {
    static blob spares[2];
    const tr_type types[] = {UNIT, BLOB, {5}};
    tr_register_foreign(world, &(tr_foreign_desc){"Spare", types[2], &spares[0], save, .load = load});
    tr_register_foreign(other, &(tr_foreign_desc){"Spare", types[2], &spares[1], save, .load = load});
    spares[0] = (blob){.size = 1, .bytes = {POISON}};
    spares[1].picky = true;
    record(world, 600, 1);
    set_number(world, unit, UNIT, 5);
    tr_snapshot *snapshot = must_snapshot(world);
    const uint64_t before = checksum_now(other);
    for (size_t count = 0; count <= COUNT_OF(types); count += COUNT_OF(types)) {
        require_refusal(other, tr_snapshot_load(other, snapshot, types, count), TR_ERR_MISMATCH, "Spare refuses");
        require_equal(number_of(other, unit, UNIT), 0);
        require_blob(&theirs, 2, 7);
        cr_assert_eq(checksum_now(other), before);
    }
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(other);
    other = NULL;
}

static void measure(tr_world *w, void *user) {
    (void)user;
    const blob *t = tr_foreign_read(w, BLOB);
    set_number(w, unit, UNIT, number_of(w, unit, UNIT) + (int32_t)t->size);
}

Test(foreign, is_rolled_back_as_one_type_with_those_that_read_it) {
    must_add_system(world, &recorder);
    must_add_system(world, &(tr_system_desc){"measure", measure, .reads = {BLOB}, .writes = {UNIT}});
    press(world, 900);
    run_ticks(world, 2);
    correct_press(world, 0, 3, 10);
    require_blob(&mine, 10, 10);
    require_equal(number_of(world, unit, UNIT), 2 + 2 + 10);
    require_reason(world, BLOB, TR_REWOUND_INPUT);
    require_reason(world, UNIT, TR_REWOUND_INFLUENCE);
    require_reason(world, HAT, TR_KEPT);
}

static void count_presses(tr_world *w, void *user) {
    (void)user;
    set_number(w, unit, UNIT, number_of(w, unit, UNIT) + button(w));
}

Test(foreign, is_neither_loaded_nor_saved_by_a_rollback_that_does_not_reach_it) {
    must_add_system(world, &(tr_system_desc){"flip", flip_a_byte, .writes = {BLOB}});
    must_add_system(world, &(tr_system_desc){"count", count_presses, .reads_input = true, .writes = {UNIT}});
    run_ticks(world, 3);
    const uint32_t saves = mine.saves;
    correct_press(world, 0, 1, 1);
    require_reason(world, UNIT, TR_REWOUND_INPUT);
    require_reason(world, BLOB, TR_KEPT);
    require_equal(mine.saves, saves);
    require_equal(mine.loads, 0);
}

Test(foreign, an_undeclared_read_or_write_fails_the_step_and_is_undone) {
    must_add_system(world, &(tr_system_desc){"record", record_on_press, .reads_input = true, .reads = {BLOB}});
    must_add_system(other, &(tr_system_desc){"measure", measure, .writes = {UNIT}});
    require_refusal(world, step_with_button(world, 9), TR_ERR_UNDECLARED, "writes Blob");
    require_blob(&mine, 2, 7);
    require_refusal(other, tr_step(other, NULL), TR_ERR_UNDECLARED, "reads Blob");
}

static void outgrow_the_limit(tr_world *w, void *user) {
    (void)user;
    write_blob(w)->size = (size_t)TR_MAX_FOREIGN_SIZE + 1;
}

Test(foreign, that_outgrows_the_limit_fails_the_step) {
    must_add_system(world, &(tr_system_desc){"outgrow", .run = outgrow_the_limit});
    require_refusal(world, tr_step(world, NULL), TR_ERR_LIMIT, "Blob");
    require_blob(&mine, 2, 7);
}

Test(foreign, is_released_once_with_its_world_or_when_its_registration_is_refused) {
    tr_foreign_desc desc = {"Blob", .state = &mine, .save = save, .release = release};
    require_null(world, tr_register_foreign(world, &desc).number, TR_ERR_INVALID, "load");
    desc.load = load;
    require_null(world, tr_register_foreign(world, &desc).number, TR_ERR_DUPLICATE_NAME, "Blob");
    desc.name = "Late";
    run_ticks(world, 1);
    require_null(world, tr_register_foreign(world, &desc).number, TR_ERR_BUSY, "before the first step");
    require_equal(mine.releases, 3);
    tr_world_destroy(world);
    world = NULL;
    require_equal(mine.releases, 4);
}

Test(foreign, misuse_is_refused_with_the_cause) {
    require_null(world, tr_foreign_read(world, UNIT), TR_ERR_INVALID, "not foreign state");
    require_null(world, tr_foreign_write(world, UNIT), TR_ERR_INVALID, "not foreign state");
    require_null(world, tr_spawn(world, unit, BLOB, NULL).bits, TR_ERR_INVALID, "calls of its own");
    const tr_type_desc desc = {"Plain", .category = TR_FOREIGN};
    require_null(world, tr_register(world, &desc).number, TR_ERR_INVALID, "tr_register_foreign");
}

static bool note_id(const tr_walk_node *node, void *user) {
    *(tr_id *)user = node->id;
    return node->category != TR_FOREIGN;
}

Test(foreign, has_no_nodes_to_count_find_write_or_dispose) {
    const uint64_t checksum = checksum_now(world);
    tr_snapshot *snapshot = tr_snapshot_take(world, tr_now(world), NULL, 0);
    tr_id row = {0};
    cr_assert(!tr_snapshot_walk(snapshot, note_id, NULL, &row, NULL) && tr_type_of(row).number == BLOB.number);
    tr_snapshot_destroy(snapshot);
    cr_assert_eq(tr_count(world, BLOB), 0);
    require_error(tr_world_error(world), TR_ERR_INVALID, "calls of its own");
    cr_assert(!tr_first_child(world, tr_scene(world), BLOB).bits && !tr_write(world, row, BLOB));
    require_refusal(world, tr_dispose(world, row), TR_ERR_INVALID, "calls of its own");
    require_refusal(world, tr_set_owner(world, row, 1), TR_ERR_INVALID, "calls of its own");
    cr_assert_eq(checksum_now(world), checksum);
}
