#include "odd.h"

#include <stdio.h>

typedef struct Ship {
    tr_vec3 at;
    tr_id target;
    char motto[40];
} Ship;

typedef struct Hull {
    int32_t points;
} Hull;

typedef struct Spark {
    float x, y;
    uint32_t age;
} Spark;

typedef struct Rock {
    tr_vec3 at;
} Rock;

static void fly(tr_world *world, tr_id node, void *value, void *stray_tick) {
    Ship *ship = value;
    const tr_seat seat = tr_owner_of(world, node);
    ship->at.x += TR_FIX_ONE;
    ship->at.z += ((const OddInput *)tr_input(world, seat))->climb * TR_FIX_ONE;
    if (tr_now(world) % 50 == 0) {
        ((Hull *)tr_write(world, node, HULL))->points--;
    }
    if (seat == 1 && tr_now(world) % 10 == 0) {
        const Spark spark = {(float)tr_now(world), 0.5F, 0};
        ship->target =
            tr_create(world, &(tr_node_desc){.type = SPARK, .parent = node, .key = tr_now(world), .value = &spark});
    }
    if (seat == 2 && stray_tick && tr_now(world) == *(const tr_tick *)stray_tick) {
        ship->at.y += 40 * TR_FIX_ONE;
        tr_dispose(world, tr_find_child(world, tr_scene(world), ROCK, 7));
    }
}

static void burn(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    if (++((Spark *)value)->age == 25) {
        tr_dispose(world, node);
    }
}

static void obey(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)world, (void)seat, (void)payload, (void)user;
}

static void define(tr_world *world, void *context) {
    tr_register(world, &(tr_type_desc){"<img src=x onerror=alert(1)>Ship", sizeof(Ship), _Alignof(Ship),
                                       .fields = {TR_FIELD(Ship, at), TR_FIELD(Ship, target),
                                                  TR_FIELD_AS(Ship, motto, TR_KIND_TEXT)}});
    tr_register(world,
                &(tr_type_desc){"=Hull \"A\", b.c", sizeof(Hull), _Alignof(Hull), .fields = {TR_FIELD(Hull, points)}});
    tr_register(world, &(tr_type_desc){"Spark\033\xff é", sizeof(Spark), _Alignof(Spark),
                                       .fields = {TR_FIELD(Spark, x), TR_FIELD(Spark, y), TR_FIELD(Spark, age)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Rock), .fields = {TR_FIELD(Rock, at)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Order), .fields = {TR_FIELD(Order, amount)}, .category = TR_COMMAND});
    tr_add_system(world, &(tr_system_desc){.name = "burn", .type = SPARK, .update = burn});
    tr_add_system(world, &(tr_system_desc){.name = "fly", .type = SHIP, .update = fly, .user = context});
    tr_add_system(world, &(tr_system_desc){.name = "obey", .type = ORDER, .on_command = obey});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    static const char *const mottos[] = {"=1+1,\"<b>é</b>\"", "-two\nlines\033[2J;=2\n@3"};
    (void)setup, (void)setup_size, (void)context;
    for (tr_seat seat = 1; seat <= 2; seat++) {
        Ship ship = {.at.y = seat * TR_FIX_ONE};
        (void)snprintf(ship.motto, sizeof ship.motto, "%s", mottos[seat - 1]);
        const tr_id id = tr_create(world, &(tr_node_desc){.type = SHIP, .owner = seat, .key = seat, .value = &ship});
        tr_add_component(world, id, HULL, &(Hull){2});
    }
    for (int32_t n = 0; n < 300; n++) {
        const Rock rock = {{tr_fix_from_int(n % 20 * 20), tr_fix_from_int(n / 20 * 20 + 60), tr_fix_from_int(n)}};
        tr_create(world, &(tr_node_desc){.type = ROCK, .key = (uint64_t)n + 1, .value = &rock});
    }
}

const tr_game odd_game = {
    .name = "odd <i>game</i>",
    .input = {TR_STRUCT(OddInput), .fields = {TR_FIELD(OddInput, climb), TR_FIELD(OddInput, boost)}},
    .define = define,
    .start = start};

const tr_game *tr_game_entry(void) {
    return &odd_game;
}
