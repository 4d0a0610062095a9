/* Restoring one type and leaving another: a hero gets back an earlier position, but keeps the wounds taken since. */
#include <inttypes.h>
#include <stdio.h>
#include <treering/treering.h>

typedef struct Position {
    int32_t x;
} Position;

typedef struct Health {
    int32_t points;
} Health;

static const tr_type HERO = {1}, POSITION = {2}, HEALTH = {3};

static void walk(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    Position *position = value;
    position->x += 10;
}

static void bleed(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    Health *health = value;
    health->points -= 5;
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){.name = "Hero", .handle = HERO});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Position), .fields = {TR_FIELD(Position, x)}, .handle = POSITION});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Health), .fields = {TR_FIELD(Health, points)}, .handle = HEALTH});
    tr_add_system(world, &(tr_system_desc){.name = "walk", .type = POSITION, .update = walk, .writes = {POSITION}});
    tr_add_system(world, &(tr_system_desc){.name = "bleed", .type = HEALTH, .update = bleed, .writes = {HEALTH}});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    const tr_id hero = tr_add_child(world, tr_scene(world), HERO, NULL);
    tr_add_component(world, hero, POSITION, NULL);
    tr_add_component(world, hero, HEALTH, &(Health){100});
}

/* Prints the hero after a call, or why that call failed. */
static bool show(tr_world *world, const char *call, tr_status status) {
    if (status != TR_OK) {
        puts(tr_world_error(world)->message);
        return false;
    }
    const tr_id hero = tr_first_child(world, tr_scene(world), HERO);
    const Position *position = tr_read(world, hero, POSITION);
    const Health *health = tr_read(world, hero, HEALTH);
    printf("%-26s tick %" PRIu64 ", x %" PRId32 ", health %" PRId32 "\n", call, tr_now(world), position->x,
           health->points);
    return true;
}

int main(void) {
    const tr_game game = {.name = "restore", .define = define, .start = start};
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &game}, 8, NULL, &error); /* 8 ticks of history */
    if (!world) {
        puts(error.message);
        return 1;
    }

    bool ok = true;
    while (ok && tr_now(world) < 4) {
        ok = show(world, "step", tr_step(world, NULL));
    }
    ok = ok && show(world, "restore Position to tick 1", tr_restore(world, 1, &POSITION, 1));
    ok = ok && show(world, "step", tr_step(world, NULL));
    /* A rewind, in contrast, takes back every type and the clock. */
    ok = ok && show(world, "rewind to tick 1", tr_rewind(world, 1));

    tr_world_destroy(world);
    return !ok;
}
