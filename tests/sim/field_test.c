#include "support/sandbox.h"

#include <stdio.h>
#include <string.h>

static tr_world *world;

static void set_up(void) {
    world = make_world(NULL);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(field, .init = set_up, .fini = tear_down);

static tr_type accepted(const tr_type_desc *desc) {
    const tr_type type = tr_register(world, desc);
    require(type.number, "%s", tr_world_error(world)->message);
    return type;
}

static void refused(const tr_type_desc *desc, tr_status status, const char *words) {
    require_null(world, tr_register(world, desc).number, status, words);
    require_equal(tr_find_type(world, desc->name).number, 0);
}

typedef struct Slot {
    uint32_t item;
    uint8_t amount;
} Slot;
static const tr_field slot_fields[] = {TR_FIELD(Slot, item), TR_FIELD(Slot, amount)};

typedef struct Hero {
    tr_vec3 at;
    tr_vec2 path[2];
    tr_fix speed;
    tr_id target;
    tr_rng luck;
    double weight;
    enum { IDLE, RUNNING } mood;
    Slot hand, bag[3];
    int16_t ammo[3];
    bool alive;
    char name[9];
} Hero;

static const tr_type_desc hero = {TR_STRUCT(Hero),
                                  .fields = {TR_FIELD(Hero, at), TR_ARRAY(Hero, path), TR_FIX_FIELD(Hero, speed),
                                             TR_FIELD(Hero, target), TR_FIELD(Hero, luck), TR_FIELD(Hero, weight),
                                             TR_FIELD_AS(Hero, mood, TR_KIND_ENUM), TR_NESTED(Hero, hand, slot_fields),
                                             TR_NESTED_ARRAY(Hero, bag, slot_fields), TR_ARRAY(Hero, ammo),
                                             TR_FIELD(Hero, alive), TR_FIELD_AS(Hero, name, TR_KIND_TEXT)}};

Test(field, a_table_reaches_every_byte_but_the_padding) {
    const tr_type type = accepted(&hero);
    Hero value;
    memset(&value, 0, sizeof value);
    memset(value.name, 'x', sizeof value.name);
    const tr_id node = tr_add_child(world, tr_scene(world), type, &value);
    const uint64_t before = checksum_now(world);
    for (size_t at = 0; at < offsetof(Hero, name) + sizeof value.name; at++) {
        const bool in_slot = at >= offsetof(Hero, hand) && at < offsetof(Hero, ammo);
        const bool padding = in_slot && (at - offsetof(Hero, hand)) % sizeof(Slot) > offsetof(Slot, amount);
        ((uint8_t *)tr_write(world, node, type))[at] ^= 1;
        require((checksum_now(world) == before) == padding, "byte %zu", at);
        ((uint8_t *)tr_write(world, node, type))[at] ^= 1;
    }
}

typedef struct Row {
    int32_t a, b, c;
} Row;

Test(field, may_be_listed_in_any_order) {
    require_equal(
        accepted(&(tr_type_desc){TR_STRUCT(Row), .fields = {TR_FIELD(Row, c), TR_FIELD(Row, a), TR_FIELD(Row, b)}})
            .number,
        1);
}

Test(field, uncovered_bytes_are_refused_with_the_type_and_offset) {
    refused(&(tr_type_desc){TR_STRUCT(Row), .fields = {TR_FIELD(Row, b), TR_FIELD(Row, c)}}, TR_ERR_LAYOUT,
            "Row covers the 4 bytes at offset 0");
    refused(&(tr_type_desc){TR_STRUCT(Row), .fields = {TR_FIELD(Row, a), TR_FIELD(Row, c)}}, TR_ERR_LAYOUT,
            "Row covers the 4 bytes at offset 4");
    refused(&(tr_type_desc){TR_STRUCT(Row), .fields = {TR_FIELD(Row, a)}}, TR_ERR_LAYOUT,
            "Row covers the 8 bytes at offset 4");
    refused(&(tr_type_desc){TR_STRUCT(Number)}, TR_ERR_LAYOUT, "Number covers the 4 bytes at offset 0");
}

Test(field, a_hole_in_a_nested_struct_is_named_by_its_offset_in_the_value) {
    typedef struct Outer {
        int32_t first;
        Row row;
    } Outer;
    static const tr_field partial[] = {TR_FIELD(Row, a), TR_FIELD(Row, c)};
    refused(&(tr_type_desc){TR_STRUCT(Outer), .fields = {TR_FIELD(Outer, first), TR_NESTED(Outer, row, partial)}},
            TR_ERR_LAYOUT, "Outer covers the 4 bytes at offset 8");
}

Test(field, a_malformed_entry_is_refused_by_name) {
    const struct {
        tr_field entry;
        const char *words;
    } cases[] = {{{"b", TR_KIND_I32, 2, 4}, "Row.b overlaps"},
                 {{"a", TR_KIND_I32, 4, 4}, "Row.a is listed twice"},
                 {{"b", TR_KIND_I64, 4, 4}, "Row.b has a size"},
                 {{"b", TR_KIND_ENUM, 4, 8}, "Row.b has a size"},
                 {{"b", TR_KIND_STRUCT, 4, 8}, "Row.b"},
                 {{"b", TR_KIND_I32, 4, 4, 3}, "Row.b reaches past"},
                 {{"b", TR_KIND_I32, 4, 4, 1U << 30}, "Row.b reaches past"},
                 {{"b", TR_KIND_I32, UINT32_MAX - 3, 4}, "Row.b reaches past"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        refused(&(tr_type_desc){TR_STRUCT(Row), .fields = {TR_FIELD(Row, a), cases[i].entry}}, TR_ERR_LAYOUT,
                cases[i].words);
    }
}

Test(field, a_kind_that_the_c_type_leaves_open_must_be_named) {
    refused(&(tr_type_desc){TR_STRUCT(tr_vec2), .fields = {TR_FIELD(tr_vec2, x)}}, TR_ERR_LAYOUT,
            "tr_vec2.x needs its kind");
}

Test(field, values_may_reach_the_limits_of_size_and_alignment_but_not_pass_them) {
    tr_type_desc desc = {"Big", TR_MAX_VALUE_SIZE + 1, 1, {{"bytes", TR_KIND_U8, 0, 1, TR_MAX_VALUE_SIZE}}};
    refused(&desc, TR_ERR_LIMIT, "Big");
    desc.size = TR_MAX_VALUE_SIZE;
    desc.align = 2 * TR_MAX_VALUE_ALIGN;
    refused(&desc, TR_ERR_LIMIT, "Big");
    desc.align = 3;
    refused(&desc, TR_ERR_LAYOUT, "Big");
    desc.align = TR_MAX_VALUE_ALIGN;
    const tr_type type = accepted(&desc);
    for (int i = 0; i < 20; i++) {
        const uint8_t *value = tr_read(world, must_create(world, &(tr_node_desc){.type = type}), type);
        require_equal((uintptr_t)value % TR_MAX_VALUE_ALIGN, 0);
        require_equal(value[TR_MAX_VALUE_SIZE - 1], 0);
    }
}

Test(field, a_full_table_needs_no_terminator) {
    char names[TR_MAX_FIELDS][8];
    tr_type_desc desc = {"Wide", TR_MAX_FIELDS, 1};
    for (uint32_t i = 0; i < TR_MAX_FIELDS; i++) {
        (void)snprintf(names[i], sizeof names[i], "f%u", i);
        desc.fields[i] = (tr_field){names[i], TR_KIND_U8, i, 1};
    }
    require_equal(accepted(&desc).number, 1);
}

Test(field, the_longest_names_may_nest_to_the_limit_but_no_deeper) {
    char name[TR_MAX_NAME + 2] = {0};
    memset(name, 'n', TR_MAX_NAME + 1);
    tr_field chain[TR_MAX_FIELD_NESTING + 2] = {{name, TR_KIND_U8, 0, 1}};
    for (size_t i = 1; i < COUNT_OF(chain); i++) {
        chain[i] = (tr_field){name, TR_KIND_STRUCT, 0, 1, 1, &chain[i - 1], 1};
    }
    refused(&(tr_type_desc){"Deep", 1, 1, {chain[0]}}, TR_ERR_LIMIT, "field name");
    name[TR_MAX_NAME] = '\0';
    refused(&(tr_type_desc){"Deep", 1, 1, {chain[TR_MAX_FIELD_NESTING + 1]}}, TR_ERR_LIMIT, "TR_MAX_FIELD_NESTING");
    accepted(&(tr_type_desc){"Deep", 1, 1, {chain[TR_MAX_FIELD_NESTING]}});
}

Test(field, the_input_table_is_checked_too) {
    tr_error error;
    cr_assert_null(
        tr_world_create(&(tr_world_desc){.seats = 1, .input = {TR_STRUCT(Row), .fields = {TR_FIELD(Row, a)}}}, &error));
    require_error(&error, TR_ERR_LAYOUT, "Row covers the 8 bytes at offset 4");
}
