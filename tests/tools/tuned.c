/* A game whose argument is a number, which each tick adds to a total. */
#include <treering/treering.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Total {
    uint32_t sum;
} Total;

static const tr_type TOTAL = {1};
static uint32_t step = 1;

static void add(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    /* The argument 0 plants a bug, so that a check fails. */
    static uint32_t calls;
    ((Total *)value)->sum += step ? step : calls++;
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Total), .fields = {TR_FIELD(Total, sum)}, .handle = TOTAL});
    tr_add_system(world, &(tr_system_desc){.name = "add", .type = TOTAL, .update = add});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_add_component(world, tr_scene(world), TOTAL, NULL);
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)world, (void)seat, (void)seed, (void)turn, (void)context;
}

/* The number may stand among other text, so that the tests can try what needs quoting. */
const tr_game *tr_game_entry_with(const char *argument, tr_error *error) {
    static tr_game game = {.name = "tuned", .define = define, .start = start, .bot = bot};
    const char *digits = argument ? strpbrk(argument, "0123456789") : "1";
    if (!digits) {
        error->status = TR_ERR_INVALID;
        (void)snprintf(error->message, sizeof error->message, "no number in '%s'", argument);
        return NULL;
    }
    step = (uint32_t)strtoul(digits, NULL, 10);
    game.asset_hash = step;
    return &game;
}
