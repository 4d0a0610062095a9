/* Migration must be linear: one save of a million nodes, against twenty of 50,000. The patch adds, renames and widens
 * fields, renumbers both types, and has a function that adds a component. */
#include "bench.h"

#include <treering/treering.h>

enum { SMALL = 50000, LARGE = 1000000 };

typedef struct OldUnit {
    tr_id target;
    int32_t hp;
    uint32_t level;
} OldUnit;

typedef struct Unit {
    int64_t health;
    tr_id target;
    uint32_t mana, level;
} Unit;

static const tr_type OLD_UNIT = {1}, OLD_TAG = {2}, TAG = {1}, UNIT = {2}, SHIELD = {3};

typedef struct side {
    uint32_t nodes, loads;
    tr_snapshot *save;
} side;

static void define_old(tr_world *world, void *context) {
    (void)context;
    tr_register(
        world, &(tr_type_desc){"Unit", sizeof(OldUnit), _Alignof(OldUnit), .handle = OLD_UNIT,
                               .fields = {TR_FIELD(OldUnit, target), TR_FIELD(OldUnit, hp), TR_FIELD(OldUnit, level)}});
    tr_register(world, &(tr_type_desc){.name = "Tag", .handle = OLD_TAG});
}

static void add_shield(tr_world *world, const tr_conversion *conversion, void *user) {
    (void)user;
    if (tr_old_value(conversion, "level").integer == 0) {
        tr_add_component(world, conversion->node, SHIELD, NULL);
    }
}

static void define_new(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Unit), .handle = UNIT,
                                       .fields = {TR_FIELD_AS(Unit, health, TR_KIND_I64), TR_FIELD(Unit, target),
                                                  TR_FIELD(Unit, mana), TR_FIELD(Unit, level)}});
    tr_register(world, &(tr_type_desc){.name = "Tag", .handle = TAG});
    tr_register(world, &(tr_type_desc){.name = "Shield", .handle = SHIELD});
    tr_add_migration(world, &(tr_migration_desc){"Unit", "hp", .renamed_to = "health", .before_version = 2});
    tr_add_migration(world, &(tr_migration_desc){"Unit", .before_version = 2, .convert = add_shield});
}

static tr_world *start(uint32_t version) {
    const tr_game game = {.name = "migration", .version = version, .define = version == 1 ? define_old : define_new};
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &game}, 0, NULL, &error);
    bench_require(world, error.message);
    return world;
}

static side make_side(uint32_t nodes) {
    tr_world *world = start(1);
    tr_id unit = {0};
    for (uint32_t i = 0; i < nodes / 2; i++) {
        unit = tr_add_child(world, tr_scene(world), OLD_UNIT, &(OldUnit){unit, (int32_t)i, i % 10});
        bench_require(tr_add_component(world, unit, OLD_TAG, NULL).bits, tr_world_error(world)->message);
    }
    const side made = {.nodes = nodes, .loads = LARGE / nodes, .save = tr_snapshot_take(world, 0, NULL, 0)};
    bench_require(made.save, tr_world_error(world)->message);
    tr_world_destroy(world);
    return made;
}

static void load(void *state) {
    const side *s = state;
    for (uint32_t i = 0; i < s->loads; i++) {
        tr_world *world = start(2);
        bench_require_ok(world, tr_snapshot_load(world, s->save, NULL, 0));
        const tr_id first = tr_first_child(world, tr_scene(world), UNIT);
        const Unit *second = tr_read(world, tr_next_sibling(world, first), UNIT);
        bench_require(second && second->health == 1 && tr_same(second->target, first) &&
                          tr_count(world, TAG) == s->nodes / 2 && tr_count(world, SHIELD) == s->nodes / 20,
                      "the migration gave the wrong nodes");
        tr_world_destroy(world);
    }
}

static bench_result measure(const void *parameters) {
    (void)parameters;
    side small = make_side(SMALL);
    side large = make_side(LARGE);
    const bench_result result = bench_compare_cost((bench_side){load, &small}, (bench_side){load, &large}, 1);
    tr_snapshot_destroy(small.save);
    tr_snapshot_destroy(large.save);
    return result;
}

const bench_case migration_cases[] = {{"growth-migration", 5, measure, .at_most = true}, {0}};
