/* The third frozen game, for collision. It too is NEVER CHANGED.
 *
 * Workers run and jump about a quarry, far from the origin, among lifts and turning rocks. Each seat steers one and
 * shoots. Gems are sensors that are collected, and gates are sensors that count who passes. */
#include "quarry.h"

#include "frozen.h"

enum { COLUMNS = 96, ROWS = 24, WORKERS = 40, LIFTS = 10, ROCKS = 14, GEMS = 24, GATES = 8, CONTACTS = 3 };
enum { LEVEL = 1, CREW = 2, PLAYERS = 4, GLASS = 8 };
enum { BOX = 1, CAPSULE, BALL, PLANK, ROCK, RISE, FALL, LEDGE };

typedef struct Lift {
    tr_vec2 home;
    tr_fix phase;
} Lift;

static const tr_type LIFT = {4}, GEM = {6}, TOUCH_EVENT = {9}, PAST = {10}, STRIKE = {11};
static const tr_space SOLIDS = {1};
static const tr_vec2 origin = {TR_FIX(-900000000), TR_FIX(70000000)};

static void remember(uint64_t *memory, const tr_contact *contacts, uint32_t count) {
    for (const tr_contact *c = contacts; c < contacts + count; c++) {
        const tr_fix words[] = {c->point.x, c->point.y, c->normal.x, c->normal.y, c->depth, c->distance, c->at.y};
        for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
            frozen_fold(memory, (uint64_t)words[i]);
        }
        frozen_fold(memory, c->node.bits + c->tile + ((uint64_t)c->row << 8) + ((uint64_t)c->column << 16));
    }
}

static void swing(tr_world *world, const tr_entity *entity, void *user) {
    (void)world, (void)user;
    Lift *lift = entity->write[0];
    tr_collider *collider = entity->write[1];
    lift->phase += TR_FIX(0.0625);
    const tr_vec2 next = tr_vec2_add(lift->home, tr_vec2_rotate((tr_vec2){TR_FIX(2), 0}, lift->phase));
    if (collider->shape.number == ROCK) {
        collider->angle = lift->phase;
    } else {
        collider->motion = tr_vec2_sub(next, collider->at);
        collider->at = next;
    }
}

static void work(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    Worker *worker = entity->write[0];
    tr_collider *collider = entity->write[1];
    tr_mover *mover = entity->write[2];
    const tr_seat seat = tr_owner_of(world, entity->id);
    const uint32_t whim = tr_rng_below(&worker->rng, 64);
    Input input = {(int8_t)(whim == 0 || mover->on_wall ? -worker->heading : worker->heading), whim, false, 0};
    if (seat) {
        input = *(const Input *)tr_input(world, seat);
    }
    worker->heading = input.turn;
    const bool jumps = mover->on_ground && input.dice % 8 == 1;
    mover->velocity = (tr_vec2){input.turn * TR_FIX(0.001953125), mover->velocity.y - TR_FIX(0.015625)};
    mover->velocity.y = jumps ? TR_FIX(0.375) : mover->velocity.y;
    const tr_move_desc desc = {.up = {0, TR_FIX(3)},
                               .max_slope = collider->shape.number == BALL ? TR_FIX(0.625) : 0,
                               .mask = seat ? LEVEL | GLASS : LEVEL | CREW | PLAYERS,
                               .drop = input.dice % 32 == 2};
    tr_move_character(world, SOLIDS, entity->id, collider, mover, &desc);
}

static void look(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    Sight *sight = entity->write[0];
    tr_collider shape = *(const tr_collider *)entity->read[1];
    const tr_filter filter = {.ignore = entity->id, .sensors = sight->memory % 2};
    const tr_vec2 by = tr_vec2_rotate((tr_vec2){TR_FIX(2), 0}, (tr_fix)(sight->memory >> 29));
    tr_contact contacts[CONTACTS];
    shape.angle = (tr_fix)(sight->memory >> 30);
    remember(&sight->memory, contacts, tr_overlap(world, SOLIDS, &shape, &filter, contacts, CONTACTS));
    remember(&sight->memory, contacts, tr_cast_shape(world, SOLIDS, &shape, by, &filter, contacts, CONTACTS));
    remember(&sight->memory, contacts, tr_cast_ray(world, SOLIDS, shape.at, by, &filter, contacts, 1));
    frozen_fold(&sight->memory, 1);
}

static void shoot(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    const tr_seat seat = tr_owner_of(world, entity->id);
    const Input *input = seat ? tr_input(world, seat) : NULL;
    if (input && input->fire) {
        const tr_filter filter = {entity->id, CREW | GLASS, .past = PAST, .ticks_ago = TR_FIX(2.5)};
        const tr_vec2 by = {input->turn * TR_FIX(0.5), input->push % 8 * TR_FIX_ONE};
        const tr_collider bullet = {((const tr_collider *)entity->read[1])->at, .radius = TR_FIX(0.25)};
        tr_contact hit;
        if (tr_cast_shape(world, SOLIDS, &bullet, by, &filter, &hit, 1)) {
            remember(&((Sight *)entity->write[0])->memory, &hit, 1);
            tr_publish(world, hit.parent, STRIKE, NULL);
        }
    }
}

static tr_vec2 random_place(tr_rng *rng) {
    const tr_fix x = tr_rng_fix(rng, TR_FIX(4), TR_FIX(COLUMNS - 4));
    return tr_vec2_add(origin, (tr_vec2){x, tr_rng_fix(rng, TR_FIX(3), TR_FIX(8))});
}

static void add_worker(tr_world *world, tr_rng *rng, tr_seat seat) {
    Worker worker = {.heading = (int8_t)(40 + tr_rng_below(rng, 80))};
    worker.rng = tr_rng_seed(tr_rng_below(rng, 1000000), 0);
    tr_collider collider = {random_place(rng), .layers = seat ? PLAYERS : CREW};
    collider.shape.number = (uint16_t)(BOX + tr_rng_below(rng, 3));
    const tr_seat owner = seat ? seat : (tr_seat)TR_UNOWNED;
    const tr_id node = tr_create(world, &(tr_node_desc){WORKER, owner, .key = seat, .value = &worker});
    tr_add_component(world, node, COLLIDER, &collider);
    tr_add_component(world, node, MOVER, NULL);
    tr_add_component(world, node, SIGHT, NULL);
}

/* A worker who is struck is replaced, perhaps while inside a gate. */
static void strike(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)payload, (void)user;
    const Worker *worker = tr_read(world, node, WORKER);
    if (worker) {
        tr_rng rng = worker->rng;
        add_worker(world, &rng, 0);
        tr_dispose(world, node);
    }
}

static void enter(tr_world *world, const tr_touch *touch, void *user) {
    (void)user;
    Gate *gate = tr_write(world, touch->sensor_parent, GATE);
    Worker *worker = gate ? NULL : tr_write(world, touch->visitor_parent, WORKER);
    if (gate) {
        gate->entered++;
        frozen_fold(&gate->memory, touch->visitor.bits);
    } else if (worker) {
        worker->gems++;
        tr_dispose(world, touch->sensor_parent);
    }
}

static void leave(tr_world *world, const tr_touch *touch, void *user) {
    (void)user;
    Gate *gate = tr_write(world, touch->sensor_parent, GATE);
    if (gate) {
        gate->left++;
        frozen_fold(&gate->memory, touch->visitor_parent.bits);
    }
}

static void add_level(tr_world *world) {
    const tr_fix half = TR_FIX(0.5);
    tr_add_box(world, (tr_vec2){TR_FIX(0.25), TR_FIX(0.375)});
    tr_add_capsule(world, (tr_vec2){0, TR_FIX(-0.25)}, (tr_vec2){0, TR_FIX(0.125)}, TR_FIX(0.25));
    tr_add_circle(world, (tr_vec2){TR_FIX(0.0625), 0}, TR_FIX(0.375));
    tr_add_box(world, (tr_vec2){TR_FIX(1.5), TR_FIX(0.125)});
    tr_add_polygon(world, (tr_vec2[]){{-half, half}, {half / 3, 2 * half}, {half, 0}, {half, -half}, {-half, -half}},
                   5);
    tr_add_polygon(world, (tr_vec2[]){{-half, -half}, {half, -half}, {half, half}}, 3);
    tr_add_polygon(world, (tr_vec2[]){{-half, -half}, {half, -half}, {-half, half}}, 3);
    tr_add_polygon(world, (tr_vec2[]){{-half, 0}, {half, 0}, {half, half}, {-half, half}}, 4);
    const tr_tile kinds[] = {{{0}, false, LEVEL},
                             {{RISE}, false, LEVEL},
                             {{FALL}, false, LEVEL},
                             {{LEDGE}, true, LEVEL},
                             {{BALL}, false, GLASS}};
    static const uint8_t ground[] = {0, 0, 2, 1, 1, 3, 0, 0, 0, 2, 3, 0, 0, 1, 0, 0, 0};
    uint8_t cells[ROWS][COLUMNS] = {{0}};
    for (uint32_t x = 0; x < COLUMNS; x++) {
        cells[1][x] = ground[x % sizeof ground];
        cells[3][x] = x % 13 < 5 ? 4 : 0;
        cells[4][x] = x % 11 == 7 ? 5 : 0;
        for (uint32_t y = 0; y < ROWS; y++) {
            cells[y][x] = x % (COLUMNS - 1) == 0 || y % (ROWS - 1) == 0 ? 1 : cells[y][x];
        }
    }
    tr_set_tile_map(world, SOLIDS,
                    &(tr_tile_map_desc){(const uint8_t *)cells, COLUMNS, ROWS, kinds, 5, .origin = origin});
}

static void register_types(tr_world *world, tr_fix cell_size) {
    tr_add_collision(world, &(tr_collision_desc){"Collider", COLLIDER, .cell_size = cell_size});
    tr_register_mover(world, "Mover", MOVER);
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Worker), .handle = WORKER,
                                .fields = {TR_FIELD(Worker, rng), TR_FIELD(Worker, heading), TR_FIELD(Worker, gems)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Lift), .handle = LIFT,
                                       .fields = {TR_FIELD(Lift, home), TR_FIX_FIELD(Lift, phase)}});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Gate), .handle = GATE,
                                .fields = {TR_FIELD(Gate, entered), TR_FIELD(Gate, left), TR_FIELD(Gate, memory)}});
    tr_register(world, &(tr_type_desc){.name = "Gem", .handle = GEM});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Sight), .handle = SIGHT, .fields = {TR_FIELD(Sight, memory)}});
    tr_register(world, &(tr_type_desc){.name = "Strike", .handle = STRIKE, .category = TR_EVENT});
    tr_register_past(world, &(tr_past_desc){"Past", COLLIDER, WORKER, .ticks = 3, .handle = PAST});
}

/* `context` may point to a cell size, which must change nothing. */
static void define(tr_world *world, void *context) {
    register_types(world, context ? *(const tr_fix *)context : 0);
    add_level(world);
    tr_subscribe(world, STRIKE, strike, NULL);
    const tr_query_desc lifts = {.terms = {{LIFT, TR_WRITE}, {COLLIDER, TR_WRITE}}};
    const tr_query_desc workers = {.terms = {{WORKER, TR_WRITE}, {COLLIDER, TR_WRITE}, {MOVER, TR_WRITE}}};
    const tr_query_desc seers = {.terms = {{SIGHT, TR_WRITE}, {COLLIDER, TR_READ}}};
    const tr_system_desc systems[] = {
        {"swing", .each = swing, .query = &lifts, .writes = {LIFT}},
        {"work", .each = work, .query = &workers, .spaces = {SOLIDS}, .reads_input = true},
        {"look", .each = look, .query = &seers, .spaces = {SOLIDS}, .writes = {SIGHT}},
        {"shoot", .each = shoot, .query = &seers, .spaces = {SOLIDS}, .reads_input = true, .reads = {PAST},
         .writes = {WORKER, COLLIDER, MOVER}}};
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        tr_add_system(world, &systems[i]);
    }
    tr_add_sensors(world, &(tr_sensor_desc){"Touch", SOLIDS, TOUCH, TOUCH_EVENT, enter, leave,
                                            .writes = {GATE, GEM, COLLIDER, WORKER}});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(3, setup_size ? *(const uint8_t *)setup : 0);
    const tr_id scene = tr_scene(world);
    for (uint32_t i = 1; i <= WORKERS; i++) {
        add_worker(world, &rng, (tr_seat)(i <= FROZEN_SEATS ? i : 0));
    }
    for (uint32_t i = 0; i < LIFTS + ROCKS; i++) {
        const Lift lift = {random_place(&rng), 0};
        const tr_collider collider = {tr_vec2_add(lift.home, (tr_vec2){TR_FIX(2), 0}), .radius = i % 3 * TR_FIX(0.0625),
                                      .shape = {i < LIFTS ? PLANK : ROCK}, .one_way = i < LIFTS / 2};
        tr_add_component(world, tr_add_child(world, scene, LIFT, &lift), COLLIDER, &collider);
    }
    for (uint32_t i = 0; i < GEMS + GATES; i++) {
        const bool gem = i < GEMS;
        const tr_collider collider = {random_place(&rng),         i * TR_FIX_ONE,  gem ? TR_FIX(0.5) : TR_FIX(2),
                                      .shape = {gem ? 0 : PLANK}, .layers = GLASS, .senses = CREW | PLAYERS};
        tr_add_component(world, tr_add_child(world, scene, gem ? GEM : GATE, NULL), COLLIDER, &collider);
    }
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(seed + seat, tr_now(world) / 6);
    const uint32_t dice = tr_rng_below(&rng, UINT32_MAX);
    *(Input *)turn->input = (Input){(int8_t)((int32_t)(dice >> 24) - 128), dice, dice % 5 == 0, (int16_t)(dice % 9)};
}

const tr_game quarry_game = {.name = "quarry",
                             .input = {TR_STRUCT(Input), .fields = {TR_FIELD(Input, turn), TR_FIELD(Input, dice),
                                                                    TR_FIELD(Input, fire), TR_FIELD(Input, push)}},
                             .define = define,
                             .start = start,
                             .bot = bot};
