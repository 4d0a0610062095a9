#include "planted.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

typedef struct Keys {
    uint8_t push;
} Keys;

typedef struct Unit {
    uint64_t x;
} Unit;

typedef struct Stats {
    uint64_t age, luck;
    char motto[8];
} Stats;

/* What one world keeps outside its nodes. */
typedef struct outside {
    uint64_t count;
    Stats *kept;
} outside;

typedef struct bug {
    const char *name;
    void (*strike)(tr_world *world, outside *own); /* from PLANTED_TICK on */
    void (*start)(tr_world *world, const void *setup, size_t setup_size, void *context);
    tr_system_fn *run; /* or one of these is the whole system */
    tr_node_fn *update;
} bug;

static const tr_type UNIT = {1}, STATS = {2};
static Stats *kept_from_start, *kept_from_system;

static tr_id unit(tr_world *world, uint64_t key) {
    return tr_find_child(world, tr_scene(world), UNIT, key);
}

static Stats *victim(tr_world *world) {
    return tr_write(world, unit(world, 1002), STATS);
}

static void set_luck(tr_world *world, uint64_t luck) {
    Stats *stats = victim(world);
    if (stats) {
        stats->luck = luck;
    }
}

static void use_the_tick(tr_world *world, outside *own) {
    (void)own;
    set_luck(world, tr_now(world));
}

static void use_a_static(tr_world *world, outside *own) {
    static uint64_t count;
    (void)own;
    set_luck(world, ++count);
}

static void use_rand(tr_world *world, outside *own) {
    (void)own;
    set_luck(world, (uint64_t)rand()); /* NOLINT(cert-msc30-c,cert-msc50-cpp): the bug */
}

static void use_the_clock(tr_world *world, outside *own) {
    struct timespec now;
    (void)own;
    clock_gettime(CLOCK_MONOTONIC, &now);
    set_luck(world, (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec);
}

static void populate(tr_world *world, const Stats *second) {
    tr_add_component(world, tr_create(world, &(tr_node_desc){.type = UNIT, .key = 1001}), STATS, NULL);
    tr_add_component(world, tr_create(world, &(tr_node_desc){.type = UNIT, .key = 1002}), STATS, second);
    kept_from_start = victim(world);
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    populate(world, &(Stats){.motto = "\033[m\xc2\x9b"});
}

static void start_from_the_second(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    populate(world, &(Stats){.luck = (uint64_t)now.tv_sec});
}

static void use_the_minute(tr_world *world, outside *own) {
    (void)own;
    set_luck(world, (uint64_t)time(NULL) / 60);
}

static void forget_luck(Stats *stats) {
    stats->age = 0;
    stats->motto[0] = '\0';
}

/* Volatile, so that the compiler cannot see the bug and choose a value for it. */
static void (*volatile const fill_in)(Stats *) = forget_luck;

static void start_half_filled(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    Stats fresh;
    fill_in(&fresh);
    populate(world, &fresh);
}

static void run_half_filled(tr_world *world, void *user) {
    (void)user;
    Stats fresh;
    fill_in(&fresh);
    if (tr_now(world) >= PLANTED_TICK) {
        *victim(world) = fresh;
    }
}

static void update_half_filled(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Stats fresh;
    fill_in(&fresh);
    if (tr_now(world) >= PLANTED_TICK && tr_same(tr_parent_of(world, node), unit(world, 1002))) {
        *(Stats *)value = fresh;
    }
}

static void use_a_static_address(tr_world *world, outside *own) {
    (void)own;
    set_luck(world, (uintptr_t)&kept_from_start);
}

static void use_an_address(tr_world *world, outside *own) {
    (void)own;
    set_luck(world, (uintptr_t)tr_read(world, unit(world, 1001), UNIT));
}

static void use_a_stack_address(tr_world *world, outside *own) {
    set_luck(world, (uintptr_t)&own);
}

static void use_the_worlds_struct(tr_world *world, outside *own) {
    set_luck(world, ++own->count);
}

static void write_through_the_worlds_pointer(tr_world *world, outside *own) {
    (void)world;
    own->kept->luck++;
}

static void write_through_the_pointer_from_start(tr_world *world, outside *own) {
    (void)world, (void)own;
    kept_from_start->luck++;
}

static void write_through_the_pointer_from_a_system(tr_world *world, outside *own) {
    (void)world, (void)own;
    kept_from_system->luck++;
}

static void write_through_a_const_pointer(tr_world *world, outside *own) {
    (void)own;
    ((Stats *)tr_read(world, unit(world, 1002), STATS))->luck++;
}

/* The bugs that end a run need an input, so only a replay that has their tick's input can reproduce them. */
static bool is_pushed(tr_world *world) {
    return ((const Keys *)tr_input(world, 1))->push != 0;
}

static void crash(tr_world *world, outside *own) {
    (void)own;
    if (is_pushed(world)) {
        abort();
    }
}

static void crash_in_a_rollback(tr_world *world, outside *own) {
    if (tr_now(world) < own->count) {
        abort();
    }
    own->count = tr_now(world);
}

static void crash_in_start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)world, (void)setup, (void)setup_size, (void)context;
    abort();
}

static void exit_as_if_well(tr_world *world, outside *own) {
    (void)own;
    if (is_pushed(world)) {
        exit(0);
    }
}

static void hang(tr_world *world, outside *own) {
    (void)own;
    if (is_pushed(world)) {
        sleep(100);
    }
}

static void fail_the_step(tr_world *world, outside *own) {
    (void)own;
    if (is_pushed(world)) {
        tr_fail(world, "pushed too far");
    }
}

static const bug bugs[] = {
    {"none", use_the_tick},
    {"static", use_a_static},
    {"rand", use_rand},
    {"clock", use_the_clock},
    {"minutes", use_the_minute},
    {"seconds", use_the_tick, start_from_the_second},
    {"uninitialized", .run = run_half_filled},
    {"uninitialized_update", .update = update_half_filled},
    {"uninitialized_start", use_the_tick, start_half_filled},
    {"address", use_an_address},
    {"static_address", use_a_static_address},
    {"stack_address", use_a_stack_address},
    {"world_struct", use_the_worlds_struct},
    {"kept_pointer", write_through_the_worlds_pointer},
    {"kept_from_start", write_through_the_pointer_from_start},
    {"kept_from_system", write_through_the_pointer_from_a_system},
    {"const_pointer", write_through_a_const_pointer},
    {"hostile_names", use_a_static},
    {"crash", crash},
    {"crash_in_rollback", crash_in_a_rollback},
    {"crash_in_start", use_the_tick, crash_in_start},
    {"exit", exit_as_if_well},
    {"hang", hang},
    {"failed_step", fail_the_step},
};

static bool is_hostile(const bug *planted) {
    return strcmp(planted->name, "hostile_names") == 0;
}

static void walk(tr_world *world, void *user) {
    (void)user;
    for (uint32_t seat = 1; seat <= tr_seat_count(world); seat++) {
        const Keys *keys = tr_input(world, (tr_seat)seat);
        Unit *own = tr_write(world, unit(world, 1001 + seat % 2), UNIT);
        if (own) {
            own->x += keys->push;
        }
    }
}

static void grow_older(tr_world *world, tr_id node, void *value, void *user) {
    ((Stats *)value)->age++;
    if (tr_key_of(world, tr_parent_of(world, node)) == 1002) {
        ((outside *)user)->kept = value;
        kept_from_system = tr_now(world) == 60 ? value : kept_from_system;
    }
}

static const bug *chosen;

static void suspect(tr_world *world, void *user) {
    if (tr_now(world) >= PLANTED_TICK) {
        chosen->strike(world, user);
    }
}

/* The damage spreads to an earlier type within the tick, so that the first difference in a diff is not the cause. */
static void spread(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    ((Unit *)value)->x += ((const Stats *)tr_read(world, node, STATS))->luck;
}

static size_t save_nothing(const void *state, void *bytes, size_t capacity) {
    (void)state, (void)bytes, (void)capacity;
    return 0;
}

static bool load_nothing(void *state, const void *bytes, size_t size) {
    (void)state, (void)bytes;
    return size == 0;
}

static void define(tr_world *world, void *context) {
    (void)context;
    outside *own = calloc(1, sizeof *own);
    tr_type_desc stats = {TR_STRUCT(Stats), .fields = {TR_FIELD(Stats, age), TR_FIELD(Stats, luck),
                                                       TR_FIELD_AS(Stats, motto, TR_KIND_TEXT)}};
    if (is_hostile(chosen)) {
        stats.name = "St\033[2Jats<&>";
        stats.fields[1].name = "lu\033]0;\ack\xff\"";
    }
    tr_register(world, &(tr_type_desc){TR_STRUCT(Unit), .fields = {TR_FIELD(Unit, x)}});
    tr_register(world, &stats);
    /* It is foreign state only so that the world frees it. */
    tr_register_foreign(
        world, &(tr_foreign_desc){
                   .name = "Outside", .state = own, .save = save_nothing, .load = load_nothing, .release = free});
    tr_add_system(world, &(tr_system_desc){.name = "walk", .run = walk, .reads_input = true, .writes = {UNIT}});
    tr_add_system(world, &(tr_system_desc){.name = "age", .type = STATS, .update = grow_older, .user = own});
    tr_add_system(world, &(tr_system_desc){.name = is_hostile(chosen) ? "sus]]>\n\xc2\x9bpect" : "suspect",
                                           .run = chosen->strike ? suspect : chosen->run,
                                           .type = chosen->update ? STATS : (tr_type){0},
                                           .update = chosen->update,
                                           .user = own});
    tr_add_system(world, &(tr_system_desc){.name = "spread", .type = UNIT, .update = spread, .reads = {STATS}});
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(seed + seat, tr_now(world) / 2);
    ((Keys *)turn->input)->push = (uint8_t)tr_rng_next(&rng);
}

const tr_game *planted_game(const char *name) {
    static tr_game game = {.input = {TR_STRUCT(Keys), .fields = {TR_FIELD(Keys, push)}}, .define = define, .bot = bot};
    if (strcmp(name, "crash_in_entry") == 0) {
        abort();
    }
    for (chosen = bugs; chosen < bugs + sizeof bugs / sizeof *bugs; chosen++) {
        if (strcmp(chosen->name, name) == 0) {
            game.name = is_hostile(chosen) ? "<plan\033[31mted> & \"co\"" : "planted";
            game.start = chosen->start ? chosen->start : start;
            return &game;
        }
    }
    return NULL;
}
