#include "poison.h"

/* Bytes of stack, for a function that runs once in a tick, and for one that may run for every node. */
enum { DEEP = 16 * 1024, SHALLOW = 1024 };

#ifdef __GNUC__
#define WITHOUT_RED_ZONES __attribute__((no_sanitize_address))
#else
#define WITHOUT_RED_ZONES
#endif

static void *allocate(void *user, size_t size) {
    const tr_poisoner *poisoner = user;
    void *block = tr_alloc(&poisoner->allocator, 1, size);
    return block ? memset(block, poisoner->fill_byte, size) : NULL;
}

static void release(void *user, void *block) {
    tr_free(&((const tr_poisoner *)user)->allocator, block);
}

tr_allocator tr_poisoned_allocator(tr_poisoner *poisoner) {
    return (tr_allocator){allocate, release, poisoner};
}

static tr_poisoner *poisoner_of(const tr_world *world) {
    return world->allocator.user;
}

TR_NOINLINE WITHOUT_RED_ZONES static void poison_stack(const tr_world *world, size_t depth) {
    /* Through a volatile pointer, or the compiler would drop a store that nothing reads. */
    static void *(*volatile const fill)(void *, int, size_t) = memset;
    uint8_t area[DEEP];
    fill(area + DEEP - depth, poisoner_of(world)->fill_byte, depth);
}

/* The engine's own calls overwrite the stack, so it is poisoned just before each call into the game. The last line
 * prevents a tail call, which would put the game's frame over the caller's, where there is no poison. */
#define CALL_ON_POISONED_STACK(depth, function, ...) \
    do {                                             \
        volatile bool returned = false;              \
        poison_stack(world, depth);                  \
        (function)(world, __VA_ARGS__);              \
        (void)returned;                              \
    } while (0)

static tr_any_fn *running(const tr_world *world) {
    return poisoner_of(world)->calls.items[world->run.rank];
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    CALL_ON_POISONED_STACK(DEEP, poisoner_of(world)->game->start, setup, setup_size, context);
}

static void run(tr_world *world, void *user) {
    CALL_ON_POISONED_STACK(DEEP, (tr_system_fn *)running(world), user);
}

static void on_node(tr_world *world, tr_id node, void *value, void *user) {
    CALL_ON_POISONED_STACK(SHALLOW, (tr_node_fn *)running(world), node, value, user);
}

static void on_entity(tr_world *world, const tr_entity *entity, void *user) {
    CALL_ON_POISONED_STACK(SHALLOW, (tr_entity_fn *)running(world), entity, user);
}

static void watch(tr_world *world, tr_id node, const void *before, const void *after, void *user) {
    CALL_ON_POISONED_STACK(SHALLOW, (tr_watch_fn *)running(world), node, before, after, user);
}

static void on_timer(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    CALL_ON_POISONED_STACK(SHALLOW, (tr_timer_fn *)running(world), node, timer, payload, user);
}

static void on_message(tr_world *world, tr_id node, const void *payload, void *user) {
    CALL_ON_POISONED_STACK(SHALLOW, (tr_message_fn *)running(world), node, payload, user);
}

static void on_command(tr_world *world, tr_seat seat, const void *payload, void *user) {
    CALL_ON_POISONED_STACK(DEEP, (tr_command_fn *)running(world), seat, payload, user);
}

static void on_seat(tr_world *world, tr_seat seat, void *user) {
    CALL_ON_POISONED_STACK(DEEP, (tr_seat_fn *)running(world), seat, user);
}

tr_game tr_poisoned_game(tr_poisoner *poisoner, const tr_game *game) {
    tr_game poisoned = *game;
    poisoner->game = game;
    poisoned.start = game->start ? start : NULL;
    return poisoned;
}

static void intercept(tr_system_info *system) {
    switch (system->stage) {
    case TR_STAGE_JOIN:
    case TR_STAGE_LEAVE:
        system->call.seat = on_seat;
        break;
    case TR_STAGE_COMMAND:
        system->call.command = on_command;
        break;
    case TR_STAGE_MESSAGE:
        system->call.message = on_message;
        break;
    case TR_STAGE_TIMER:
        system->call.timer = on_timer;
        break;
    case TR_STAGE_WATCH:
        system->call.watch = watch;
        break;
    default:
        if (system->term_count > 0) {
            system->call.entity = on_entity;
        } else if (system->type) {
            system->call.node = on_node;
        } else {
            system->call.run = run;
        }
    }
}

bool tr_poison_systems(tr_world *world) {
    tr_poisoner *poisoner = poisoner_of(world);
    if (!TR_RESERVE(&poisoner->allocator, poisoner->calls, world->logic->systems.count)) {
        return false;
    }
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        poisoner->calls.items[rank] = (tr_any_fn *)world->logic->systems.items[rank]->call.run;
        intercept(world->logic->systems.items[rank]);
    }
    return true;
}

void tr_poisoner_release(tr_poisoner *poisoner) {
    tr_free(&poisoner->allocator, poisoner->calls.items);
}
