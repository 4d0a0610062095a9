/* How the time of the determinism check grows with the number of types and systems. */
#include "bench.h"

#include <treering/treering.h>

#include <stdio.h>

enum { TICKS = 64 };

typedef struct Total {
    uint32_t sum;
} Total;

typedef struct Press {
    uint8_t amount;
} Press;

typedef struct game_size {
    uint32_t types, systems;
} game_size;

static void add_press(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    ((Total *)value)->sum += ((const Press *)tr_input(world, 1))->amount;
}

/* Each type has one node, and the systems take the types in turn. */
static void define(tr_world *world, void *context) {
    const game_size *size = context;
    char name[TR_MAX_NAME + 1];
    bench_require(size->types > 0, "the systems need a type");
    for (uint32_t i = 0; i < size->types; i++) {
        (void)snprintf(name, sizeof name, "Total%u", (unsigned)i);
        const tr_type_desc desc = {name, sizeof(Total), _Alignof(Total), .fields = {TR_FIELD(Total, sum)}};
        tr_add_child(world, tr_scene(world), tr_register(world, &desc), NULL);
    }
    for (uint32_t i = 0; i < size->systems; i++) {
        const tr_type type = {(uint16_t)(i % size->types + 1)};
        (void)snprintf(name, sizeof name, "add%u", (unsigned)i);
        tr_add_system(world, &(tr_system_desc){name, .reads_input = true, .type = type, .update = add_press});
    }
}

static void check_game(void *size) {
    const tr_game game = {"totals", .input = {TR_STRUCT(Press), .fields = {TR_FIELD(Press, amount)}}, .define = define,
                          .context = size};
    tr_check_report report;
    bench_require(!tr_check(&(tr_check_desc){.game = &game, .ticks = TICKS}, &report), report.message);
}

static bench_result measure_growth(const void *parameters) {
    (void)parameters;
    game_size large = {TR_MAX_TYPES, TR_MAX_SYSTEMS};
    game_size small = {large.types / 10, large.systems / 10};
    return bench_compare_cost((bench_side){check_game, &small}, (bench_side){check_game, &large}, 1);
}

const bench_case check_cases[] = {
    {"growth-check", 15, measure_growth, .at_most = true},
    {0},
};
