#include "support/heap.h"
#include "support/sandbox.h"

#include <string.h>

/* One struct as three builds might lay it out. */
typedef struct Loose {
    uint8_t flag;
    uint64_t score;
    uint16_t ammo;
} Loose;

typedef struct Shuffled {
    uint64_t score;
    uint16_t ammo;
    uint8_t flag;
} Shuffled;

#pragma pack(push, 1)
typedef struct Tight {
    uint8_t flag;
    uint64_t score;
    uint16_t ammo;
} Tight;
#pragma pack(pop)

#define STATS(T)                          \
    ((tr_type_desc){.name = "Stats",      \
                    .size = sizeof(T),    \
                    .align = _Alignof(T), \
                    .fields = {TR_FIELD(T, flag), TR_FIELD(T, score), TR_FIELD(T, ammo)}})

/* 100 nodes, which is several blocks and a part of one. Every byte outside their fields is `garbage`. */
static uint64_t checksum_of_layout(const tr_type_desc *desc, uint8_t garbage) {
    heap memory = {.fill = garbage};
    tr_world *world = make_world(&(tr_world_desc){.allocator = heap_allocator(&memory)});
    const tr_type type = tr_register(world, desc);
    for (uint8_t i = 0; i < 100; i++) {
        const Loose stats = {i, i * UINT64_C(0x0102030405060708), (uint16_t)(i * 300)};
        uint8_t *value = tr_write(world, must_create(world, &(tr_node_desc){.type = type}), type);
        memset(value, garbage, desc->size);
        memcpy(value + desc->fields[0].offset, &stats.flag, sizeof stats.flag);
        memcpy(value + desc->fields[1].offset, &stats.score, sizeof stats.score);
        memcpy(value + desc->fields[2].offset, &stats.ammo, sizeof stats.ammo);
    }
    const uint64_t checksum = checksum_now(world);
    tr_world_destroy(world);
    return checksum;
}

Test(checksum, is_the_same_however_a_struct_is_packed) {
    const uint64_t expected = checksum_of_layout(&STATS(Loose), 0);
    require_equal(checksum_of_layout(&STATS(Tight), 0), expected);
    require_equal(checksum_of_layout(&STATS(Shuffled), 0), expected);
}

Test(checksum, ignores_garbage_in_padding_and_in_spare_memory) {
    const uint64_t expected = checksum_of_layout(&STATS(Loose), 0);
    require_equal(checksum_of_layout(&STATS(Loose), 0xA5), expected);
    require_equal(checksum_of_layout(&STATS(Shuffled), 0xFF), expected);
    require_equal(checksum_of_layout(&STATS(Tight), 0x5A), expected);
}

Test(checksum, ignores_text_after_its_first_nul) {
    typedef struct Label {
        char text[8];
    } Label;
    tr_world *world = make_world(NULL);
    const tr_type type =
        tr_register(world, &(tr_type_desc){TR_STRUCT(Label), .fields = {TR_FIELD_AS(Label, text, TR_KIND_TEXT)}});
    const tr_id node = tr_add_child(world, tr_scene(world), type, &(Label){"ab"});
    const uint64_t before = checksum_now(world);
    ((Label *)tr_write(world, node, type))->text[3] = 'd';
    require_equal(checksum_now(world), before);
    ((Label *)tr_write(world, node, type))->text[2] = 'c';
    cr_assert_neq(checksum_now(world), before);
    tr_world_destroy(world);
}

/* Adds as many nodes as the input says, and disposes the oldest. */
static void grow(tr_world *world, void *user) {
    (void)user;
    for (int32_t n = ((const Number *)tr_input(world, 1))->n; n > 0; n--) {
        must_add_unit(world, n);
    }
    tr_dispose(world, tr_first_child(world, tr_scene(world), UNIT));
}

enum { TICKS = 6 };
static const Number truth[TICKS] = {{40}, {0}, {3}, {70}, {0}, {1}};
static const Number guess[TICKS] = {{40}, {900}, {0}, {0}, {500}, {2}};

static tr_world *make_game(uint32_t capacity) {
    tr_world *world = make_world(
        &(tr_world_desc){.history = TICKS, .seats = 1, .input = {TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}}});
    register_number(world, &(tr_type_desc){.name = "Unit", .capacity = capacity});
    must_add_system(world, &(tr_system_desc){.name = "grow", .run = grow});
    return world;
}

Test(checksum, is_independent_of_capacity_of_rollbacks_and_of_when_it_is_asked_for) {
    uint64_t expected[TICKS + 1];
    tr_world *world = make_game(0);
    expected[0] = checksum_now(world);
    for (size_t tick = 1; tick <= TICKS; tick++) {
        require_ok(world, tr_step(world, &truth[tick - 1]));
        expected[tick] = checksum_now(world);
    }
    tr_world_destroy(world);
    const uint32_t capacities[] = {0, 1, 41, 5000};
    for (size_t i = 0; i < 2 * COUNT_OF(capacities); i++) {
        world = make_game(capacities[i / 2]);
        for (size_t tick = 0; tick < TICKS; tick++) {
            require_ok(world, tr_step(world, &guess[tick]));
        }
        if (i % 2) {
            cr_assert_neq(checksum_now(world), expected[TICKS]);
        }
        require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = 1, .inputs = &truth[1]}));
        const tr_tick order[] = {3, 6, 0, 5, 1, 4, 2, 6};
        for (size_t k = 0; k < COUNT_OF(order); k++) {
            require_equal(checksum_at(world, order[k]), expected[order[k]]);
        }
        tr_world_destroy(world);
    }
}

Test(checksum, notices_the_value_and_the_owner_of_every_row) {
    tr_world *world = sandbox_create(NULL);
    tr_id nodes[301];
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        nodes[i] = must_add_unit(world, 0);
    }
    const uint64_t before = checksum_now(world);
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        set_number(world, nodes[i], UNIT, 1);
        require(checksum_now(world) != before, "the value of row %zu is missed", i);
        set_number(world, nodes[i], UNIT, 0);
        require_ok(world, tr_set_owner(world, nodes[i], 1));
        require(checksum_now(world) != before, "the owner of row %zu is missed", i);
        require_ok(world, tr_set_owner(world, nodes[i], 0));
        require_equal(checksum_now(world), before);
    }
    tr_world_destroy(world);
}

Test(checksum, notices_which_of_two_distant_rows_has_a_value) {
    tr_world *world = sandbox_create(NULL);
    const tr_id first = must_add_unit(world, 1);
    tr_id last = first;
    for (int32_t row = 1; row <= 64; row++) {
        last = must_add_unit(world, 0);
    }
    for (int32_t row = 65; row < 128; row++) {
        must_add_unit(world, 0);
    }
    const uint64_t before = checksum_now(world);
    set_number(world, first, UNIT, 0);
    set_number(world, last, UNIT, 1);
    cr_assert_neq(checksum_now(world), before);
    tr_world_destroy(world);
}

/* Zero gives one tree, and each member changes one thing about it and nothing else. */
typedef struct variant {
    uint32_t location;
    uint64_t stamp, key;
    tr_role role;
    bool other_parent, siblings_swapped, rows_swapped;
} variant;

static uint64_t checksum_of_variant(variant v) {
    tr_world *world = sandbox_create(&(tr_world_desc){.location = v.location});
    const tr_id units[] = {must_add_unit(world, 0), must_add_unit(world, 0)};
    const tr_id head = must_create(world, &(tr_node_desc){.type = HEAD, .stamp = 1 + v.stamp});
    require_ok(world, tr_move_as(world, head, units[v.other_parent], v.role, v.key));
    tr_id hats[4];
    for (size_t i = 0; i < COUNT_OF(hats); i++) {
        hats[i] = must_add_child(world, units[0], HAT, 0);
    }
    /* Each hole is filled from the end, so the order of these two decides the rows of the others. */
    require_ok(world, tr_dispose(world, hats[v.rows_swapped]));
    require_ok(world, tr_dispose(world, hats[!v.rows_swapped]));
    require_ok(world, tr_move(world, hats[2 + v.siblings_swapped], units[0]));
    require_ok(world, tr_move(world, hats[3 - v.siblings_swapped], units[0]));
    const uint64_t checksum = checksum_now(world);
    tr_world_destroy(world);
    return checksum;
}

Test(checksum, notices_an_id_a_key_a_role_a_parent_sibling_order_and_row_order) {
    const variant variants[] = {{0},
                                {.location = 1},
                                {.stamp = 1},
                                {.key = 1},
                                {.key = UINT64_C(1) << 63},
                                {.role = TR_COMPONENT},
                                {.other_parent = true},
                                {.role = TR_COMPONENT, .other_parent = true},
                                {.siblings_swapped = true},
                                {.rows_swapped = true}};
    for (size_t a = 0; a < COUNT_OF(variants); a++) {
        for (size_t b = 0; b <= a; b++) {
            require((checksum_of_variant(variants[a]) == checksum_of_variant(variants[b])) == (a == b),
                    "variants %zu and %zu", a, b);
        }
    }
}

static uint64_t type_checksum(tr_world *world, tr_type type, tr_tick tick) {
    uint64_t checksum = 1;
    require_ok(world, tr_type_checksum(world, type, tick, &checksum));
    return checksum;
}

Test(checksum, of_a_type_follows_that_type_alone_and_is_zero_without_nodes) {
    tr_world *world = sandbox_create(NULL);
    const tr_id unit = must_add_unit(world, 1);
    const uint64_t alone = type_checksum(world, UNIT, 0);
    run_ticks(world, 1);
    const tr_id head = must_add_component(world, unit, HEAD, 2);
    require_equal(type_checksum(world, UNIT, 1), alone);
    cr_assert_neq(type_checksum(world, HEAD, 1), 0);
    require_equal(type_checksum(world, HEAD, 0), 0);
    require_ok(world, tr_dispose(world, head));
    require_equal(type_checksum(world, HEAD, 1), 0);
    set_number(world, unit, UNIT, 3);
    cr_assert_neq(type_checksum(world, UNIT, 1), alone);
    require_equal(type_checksum(world, UNIT, 0), alone);
    tr_world_destroy(world);
}
