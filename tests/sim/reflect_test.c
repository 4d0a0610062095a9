#include "support/expect.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct Leg {
    tr_vec2 at;
    uint8_t toes;
} Leg;

typedef struct Beast {
    bool tame;
    int16_t hp;
    uint32_t ammo[3];
    float weight;
    tr_id friend;
    char name[6];
    Leg legs[2];
} Beast;

static const tr_field leg_fields[] = {TR_FIELD(Leg, at), TR_FIELD(Leg, toes)};
static const tr_type UNIT = {1}, BEAST = {2}, ALARM = {3}, SPRITE = {4};
static tr_world *world;
static tr_id unit;

static void ring(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)w, (void)node, (void)timer, (void)payload, (void)user;
}

static void set_up(void) {
    world = make_world(&(tr_world_desc){.history = 4});
    tr_register(world, &(tr_type_desc){.name = "Unit"});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Beast),
                                       .fields = {TR_FIELD(Beast, tame), TR_FIELD(Beast, hp), TR_ARRAY(Beast, ammo),
                                                  TR_FIELD(Beast, weight), TR_FIELD(Beast, friend),
                                                  TR_FIELD_AS(Beast, name, TR_KIND_TEXT),
                                                  TR_NESTED_ARRAY(Beast, legs, leg_fields)}});
    register_number(world, &(tr_type_desc){.name = "Alarm", .category = TR_TIMER});
    tr_register(world, &(tr_type_desc){"Sprite", 8, 8, .handle = SPRITE, .category = TR_LOCAL});
    tr_add_system(world, &(tr_system_desc){"ring", .type = ALARM, .on_timer = ring});
    unit = tr_add_child(world, tr_scene(world), UNIT, NULL);
    const Beast beast = {true, -7, {1, 2, 3}, 1.5F, unit, "Rex", {{{0, 0}, 4}, {{TR_FIX(2.5), 0}, 5}}};
    cr_assert(tr_add_component(world, unit, BEAST, &beast).bits);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(reflect, .init = set_up, .fini = tear_down);

static tr_value read_field(const char *path) {
    tr_value value;
    require_ok(world, tr_read_field(world, unit, BEAST, path, &value));
    return value;
}

static tr_status write_field(const char *path, tr_value value) {
    return tr_write_field(world, unit, BEAST, path, &value);
}

static const Beast *beast(void) {
    return tr_read(world, unit, BEAST);
}

Test(reflect, lists_flattened_fields_with_their_places_in_the_struct) {
    char names[256] = "";
    tr_field field;
    for (uint32_t i = 0; (field = tr_type_field(world, BEAST, i)).name; i++) {
        (void)snprintf(names + strlen(names), sizeof names - strlen(names), "%s ", field.name);
    }
    cr_assert_str_eq(names, "tame hp ammo weight friend name legs[0].at.x legs[0].at.y legs[0].toes "
                            "legs[1].at.x legs[1].at.y legs[1].toes ");
    field = tr_type_field(world, BEAST, 2);
    cr_assert(field.kind == TR_KIND_U32 && field.offset == offsetof(Beast, ammo) && field.size == 4 &&
              field.count == 3);
    cr_assert_eq(tr_type_field(world, BEAST, 10).offset, offsetof(Beast, legs[1].at.y));
}

Test(reflect, lists_only_what_the_game_declared) {
    cr_assert_str_eq(tr_type_field(world, ALARM, 0).name, "n");
    cr_assert_null(tr_type_field(world, ALARM, 1).name);
    cr_assert_null(tr_type_field(world, SPRITE, 0).name);
    cr_assert_null(tr_type_field(world, (tr_type){0}, 0).name);
    cr_assert_null(tr_type_field(world, (tr_type){60000}, 0).name);
}

Test(reflect, reads_each_kind_by_its_path) {
    cr_assert(read_field("tame").kind == TR_KIND_BOOL && read_field("tame").integer == 1);
    cr_assert_eq(read_field("hp").integer, -7);
    cr_assert_eq(read_field("ammo[2]").unsigned_integer, 3);
    cr_assert_eq(read_field("weight").real, 1.5);
    cr_assert_eq(read_field("friend").id.bits, unit.bits);
    cr_assert(read_field("name").length == 3 && memcmp(read_field("name").text, "Rex", 3) == 0);
    cr_assert_eq(read_field("legs[1].at.x").fix, TR_FIX(2.5));
}

Test(reflect, writes_through_the_history_and_converts_numbers) {
    run_ticks(world, 1);
    require_ok(world, write_field("hp", (tr_value){TR_KIND_F64, .real = -32768}));
    require_ok(world, write_field("ammo[1]", (tr_value){TR_KIND_I64, .integer = UINT32_MAX}));
    require_ok(world, write_field("weight", (tr_value){TR_KIND_F64, .real = 0.1}));
    require_ok(world, write_field("legs[0].at.y", (tr_value){TR_KIND_I32, .integer = -3}));
    require_ok(world, write_field("name", (tr_value){TR_KIND_TEXT, 5, .text = "Fido!?"}));
    cr_assert(beast()->hp == -32768 && beast()->ammo[1] == UINT32_MAX && beast()->ammo[2] == 3);
    cr_assert(beast()->weight == 0.1F && beast()->legs[0].at.y == TR_FIX(-3));
    cr_assert_str_eq(beast()->name, "Fido!");
    require_ok(world, tr_rewind(world, 0));
    cr_assert_eq(beast()->hp, -7);
}

Test(reflect, refuses_a_value_that_does_not_fit_and_changes_nothing) {
    const struct {
        const char *path;
        tr_value value;
    } cases[] = {{"hp", {TR_KIND_I64, .integer = 32768}},
                 {"hp", {TR_KIND_FIX, .fix = TR_FIX(1.5)}},
                 {"hp", {TR_KIND_F64, .real = NAN}},
                 {"hp", {TR_KIND_ID, .id = {1}}},
                 {"hp", {(tr_kind)99, .integer = 1}},
                 {"tame", {TR_KIND_I8, .integer = 2}},
                 {"ammo[0]", {TR_KIND_I8, .integer = -1}},
                 {"weight", {TR_KIND_F64, .real = 1e39}},
                 {"legs[0].at.x", {TR_KIND_I64, .integer = INT64_C(1) << 31}},
                 {"friend", {TR_KIND_U64, .unsigned_integer = 1}},
                 {"name", {TR_KIND_TEXT, 6, .text = "Fluffy"}}};
    const uint64_t before = checksum_now(world);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_refusal(world, write_field(cases[i].path, cases[i].value), TR_ERR_INVALID, "does not fit Beast.");
    }
    cr_assert_eq(checksum_now(world), before);
}

Test(reflect, refuses_a_path_that_is_not_one_element_and_a_node_that_is_gone) {
    const char *const paths[] = {"",         "h",      "hp[0]",    "ammo", "ammo[3]",          "ammo[]",
                                 "ammo[-1]", "ammo[1", "ammo[1]x", "legs", "ammo[4294967296]", "legs[1].at"};
    tr_value value;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        require_refusal(world, tr_read_field(world, unit, BEAST, paths[i], &value), TR_ERR_INVALID, "Beast has no");
    }
    require_refusal(world, tr_read_field(world, unit, (tr_type){99}, "hp", &value), TR_ERR_INVALID, "type 99");
    require_ok(world, tr_dispose(world, unit));
    require_refusal(world, tr_read_field(world, unit, BEAST, "hp", &value), TR_ERR_GONE, "is gone");
    require_refusal(world, write_field("hp", (tr_value){TR_KIND_I8}), TR_ERR_GONE, "is gone");
}
