/* A game with one entity system, whose name needs escaping. Input reaches two of its cows. With the argument "w", its
 * first call waits for a call on another thread, and says when that has come. With "t", it depends on its thread. */
#include <treering/treering.h>

#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

enum { COWS = 2000 };

typedef struct Cow {
    uint32_t seat, steps;
} Cow;

typedef struct Keys {
    uint8_t push;
} Keys;

static const tr_type COW = {1};
static atomic_bool awaits_thread;
static bool depends_on_thread;
static _Thread_local bool is_main_thread;

static void await_second_call(void) {
    static atomic_uint calls;
    if (atomic_fetch_add(&calls, 1) > 0) {
        return;
    }
    for (int ms = 0; ms < 20000 && atomic_load(&calls) == 1; ms++) {
        (void)nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    (void)fputs(atomic_load(&calls) > 1 ? "two calls ran at once\n" : "one call ran alone\n", stderr);
    atomic_store(&awaits_thread, false);
}

static void walk(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    if (atomic_load(&awaits_thread)) {
        await_second_call();
    }
    Cow *cow = entity->write[0];
    cow->steps += cow->seat ? ((const Keys *)tr_input(world, (tr_seat)cow->seat))->push : 1;
    cow->steps += depends_on_thread && !is_main_thread;
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Cow), .fields = {TR_FIELD(Cow, seat), TR_FIELD(Cow, steps)}});
    tr_add_system(world, &(tr_system_desc){.name = "w\"a\\l\033k\xff é",
                                           .each = walk,
                                           .query = &(tr_query_desc){.terms = {{COW, TR_WRITE}}},
                                           .reads_input = true});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    for (uint32_t n = 1; n <= COWS; n++) {
        tr_add_child(world, tr_scene(world), COW, &(Cow){.seat = n <= 2 ? n : 0});
    }
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)seat, (void)seed, (void)context;
    ((Keys *)turn->input)->push = (uint8_t)(tr_now(world) / 3);
}

const tr_game *tr_game_entry_with(const char *argument, tr_error *error) {
    static const tr_game game = {.name = "herd",
                                 .min_seats = 2,
                                 .max_seats = 2,
                                 .input = {TR_STRUCT(Keys), .fields = {TR_FIELD(Keys, push)}},
                                 .define = define,
                                 .start = start,
                                 .bot = bot};
    (void)error;
    atomic_store(&awaits_thread, argument && *argument == 'w');
    depends_on_thread = argument && *argument == 't';
    is_main_thread = true;
    return &game;
}
