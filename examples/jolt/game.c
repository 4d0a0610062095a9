#include "crates.h"

#include <treering/treering.h>

enum { MAX_BODIES = 128, FLOOR_SIDE = 8, STACKS_PER_SIDE = 3, STACK_HEIGHT = 4, THROW_TICKS = 20, BALL_TICKS = 90 };

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_create(world, &(tr_node_desc){PLAYER, .owner = seat, .key = seat});
}

/* Each seat throws from its own side of the floor. */
static void throw_ball(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    static const Vector sides[CRATES_SEATS] = {{1, 0, 0}, {0, 0, 1}, {-1, 0, 0}, {0, 0, -1}};
    Player *player = value;
    const tr_seat seat = tr_owner_of(world, node);
    const CratesInput *input = tr_input(world, seat);
    player->ticks_to_throw -= player->ticks_to_throw > 0;
    if (!input->throws || player->ticks_to_throw > 0) {
        return;
    }
    Physics *physics = tr_foreign_write(world, PHYSICS);
    Tally *tally = tr_write(world, tr_scene(world), TALLY);
    if (!physics || !tally) {
        return;
    }
    const Vector side = sides[seat - 1];
    const float aim = (float)input->aim / 32;
    const Body body = physics_add(physics, BODY_BALL, (Vector){side.x * FLOOR_SIDE, 2, side.z * FLOOR_SIDE},
                                  (Vector){side.z * aim - side.x * 16, 2, -side.x * aim - side.z * 16});
    if (body.slot) {
        tr_create(world, &(tr_node_desc){BALL, .key = body.slot, .value = &(Ball){BALL_TICKS}});
        player->ticks_to_throw = THROW_TICKS;
        tally->thrown++;
    }
}

static void burst(tr_world *world, tr_id ball) {
    Physics *physics = tr_foreign_write(world, PHYSICS);
    if (physics) {
        physics_remove(physics, (Body){(uint32_t)tr_key_of(world, ball)});
        tr_dispose(world, ball);
    }
}

static void age_ball(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Ball *ball = value;
    if (--ball->ticks_left == 0) {
        burst(world, node);
    }
}

static void score(tr_world *world, Hit hit) {
    /* The ball is gone if it has hit two crates at once. */
    const tr_id ball = tr_find_child(world, tr_scene(world), BALL, hit.ball.slot);
    if (!ball.bits) {
        return;
    }
    Player *player = tr_write(world, tr_find_child(world, tr_scene(world), PLAYER, tr_owner_of(world, ball)), PLAYER);
    if (player) {
        player->hits++;
    }
    burst(world, ball);
}

static float scatter(tr_rng *rng) {
    return (float)tr_rng_below(rng, 256) / 64 - 2;
}

/* The step's events are in no save, so they are all handled here, in the tick that made them. */
static void step(tr_world *world, void *user) {
    (void)user;
    Physics *physics = tr_foreign_write(world, PHYSICS);
    Tally *tally = tr_write(world, tr_scene(world), TALLY);
    StepEvents events;
    if (!physics || !tally) {
        return;
    }
    if (!physics_step(physics, &events)) {
        tr_fail(world, "Jolt has no room for more contacts");
        return;
    }
    for (size_t i = 0; i < events.hit_count; i++) {
        score(world, events.hits[i]);
    }
    for (size_t i = 0; i < events.fallen_count; i++) {
        const float x = scatter(&tally->rng);
        const float z = scatter(&tally->rng);
        physics_remove(physics, events.fallen[i]);
        physics_add(physics, BODY_CRATE, (Vector){x, 2 * STACK_HEIGHT, z}, (Vector){0});
        tally->fallen++;
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register_foreign(world, &(tr_foreign_desc){"Physics", PHYSICS, physics_create(MAX_BODIES, FLOOR_SIDE),
                                                  physics_save, physics_load, .release = physics_destroy});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Tally), .handle = TALLY,
                                .fields = {TR_FIELD(Tally, rng), TR_FIELD(Tally, thrown), TR_FIELD(Tally, fallen)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Player), .handle = PLAYER,
                                       .fields = {TR_FIELD(Player, hits), TR_FIELD(Player, ticks_to_throw)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Ball), .handle = BALL, .fields = {TR_FIELD(Ball, ticks_left)}});
    tr_add_system(world, &(tr_system_desc){"join", .on_join = join, .writes = {PLAYER}});
    tr_add_system(world, &(tr_system_desc){"throw", .type = PLAYER, .update = throw_ball, .reads_input = true,
                                           .writes = {PHYSICS, TALLY, BALL}});
    tr_add_system(world, &(tr_system_desc){"age", .type = BALL, .update = age_ball, .writes = {PHYSICS}});
    tr_add_system(world, &(tr_system_desc){"step", step, .writes = {PHYSICS, TALLY, PLAYER, BALL}});
}

static void start(tr_world *world, const void *setup, size_t size, void *context) {
    (void)context;
    uint64_t seed = 0;
    for (size_t i = 0; i < size; i++) {
        seed = seed * 257 + ((const uint8_t *)setup)[i];
    }
    tr_add_component(world, tr_scene(world), TALLY, &(Tally){.rng = tr_rng_seed(seed, 0)});
    Physics *physics = tr_foreign_write(world, PHYSICS);
    for (int32_t i = 0; physics && i < STACKS_PER_SIDE * STACKS_PER_SIDE * STACK_HEIGHT; i++) {
        const int32_t stack = i / STACK_HEIGHT;
        const int32_t row = stack / STACKS_PER_SIDE;
        const Vector at = {(float)(stack % STACKS_PER_SIDE - 1) * 2, (float)(i % STACK_HEIGHT) + 0.5F,
                           (float)(row - 1) * 2};
        physics_add(physics, BODY_CRATE, at, (Vector){0});
    }
}

/* Like a hand on a mouse, the bot moves its aim in every tick, so nearly every prediction of it is wrong. */
static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(seed + seat, tr_now(world));
    const int8_t aim = (int8_t)((int32_t)tr_rng_below(&rng, 255) - 127);
    *(CratesInput *)turn->input = (CratesInput){aim, tr_rng_below(&rng, 8) == 0};
}

const tr_game crates_game = {
    .name = "crates",
    .version = 1,
    .input = {TR_STRUCT(CratesInput), .fields = {TR_FIELD(CratesInput, aim), TR_FIELD(CratesInput, throws)}},
    .define = define,
    .start = start,
    .bot = bot,
    .max_seats = CRATES_SEATS,
};
