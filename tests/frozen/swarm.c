/* The second frozen game, for entity systems and spatial indexes. It too is NEVER CHANGED.
 *
 * Bees fly over flowers, far from the origin. Each seat steers a queen, whose sting kills the bees in its way. */
#include "frozen.h"

enum { BEES = 240, FLOWERS = 40, HITS = 4 };

typedef struct Bee {
    uint8_t caste; /* its layer */
    tr_vec2 at;
    int16_t load;
    tr_fix size;
    uint64_t memory;
} Bee;

typedef struct Flower {
    tr_vec3 at, half_size;
    uint32_t visits;
    uint64_t memory;
} Flower;

typedef struct Crown {
    uint16_t stings;
} Crown;

typedef struct Wound {
    int8_t depth;
    tr_id by;
} Wound;

static const tr_type BEE = {1}, FLOWER = {2}, CROWN = {3}, WOUND = {4}, STING = {5}, VISIT = {6};
static const tr_space AIR = {1}, MEADOW = {2};
static const tr_vec2 hive = {TR_FIX(-1000000), TR_FIX(2000000)};

static void remember(uint64_t *memory, const tr_hit *hits, uint32_t count, bool with_distance) {
    for (uint32_t i = 0; i < count; i++) {
        frozen_fold(memory, hits[i].node.bits + (uint64_t)hits[i].at.y);
        frozen_fold(memory, with_distance ? (uint64_t)hits[i].distance : hits[i].parent.bits);
    }
}

static void reign(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    Crown *crown = entity->write[0];
    Bee *queen = entity->write[1];
    const tr_seat seat = tr_owner_of(world, entity->id);
    const Input *input = tr_input(world, seat);
    const Input *before = tr_previous_input(world, seat);
    const tr_vec2 way = tr_vec2_rotate((tr_vec2){TR_FIX_ONE, 0}, input->turn * TR_FIX(0.03125));
    queen->at = tr_vec2_add(queen->at, way);
    if (input->fire != before->fire) {
        tr_hit hits[HITS];
        const uint32_t count = tr_space_ray2(world, AIR, queen->at, way, TR_FIX(30), 3, hits, HITS);
        remember(&queen->memory, hits, count, true);
        for (uint32_t i = 0; i < count; i++) {
            tr_publish(world, hits[i].node, STING, &(Wound){(int8_t)(1 + crown->stings++ % 3), entity->id});
        }
    }
}

static void fly(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    Bee *bee = entity->write[0];
    Wound *wound = entity->write[1];
    tr_hit hits[HITS];
    uint32_t count = tr_space_radius2(world, AIR, bee->at, TR_FIX(2), bee->caste | 4U, hits, HITS);
    remember(&bee->memory, hits, count, false);
    for (uint32_t i = 0; i < count; i++) {
        bee->load = (int16_t)((bee->load + ((const Bee *)hits[i].value)->load) / 2);
    }
    const tr_vec3 above = {bee->at.x, bee->at.y, TR_FIX(1.5)};
    count = tr_space_nearest3(world, MEADOW, above, TR_FIX(5), TR_ALL_LAYERS, hits, 2);
    remember(&bee->memory, hits, count, true);
    if (count > 0 && bee->memory % 16 == 0) {
        bee->load = (int16_t)(bee->load - 7);
        tr_publish(world, hits[0].node, VISIT, NULL);
    }
    bee->at = tr_vec2_add(bee->at, tr_vec2_rotate((tr_vec2){TR_FIX(0.25), 0}, (tr_fix)(bee->memory >> 29)));
    if (wound && --wound->depth < 0) {
        frozen_fold(&bee->memory, tr_key_of(world, wound->by));
        tr_publish(world, (tr_id){0}, VISIT, NULL);
        tr_dispose(world, entity->id);
    }
}

static void sway(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    Flower *flower = entity->write[0];
    tr_hit hits[HITS];
    const tr_vec2 low = {flower->at.x - TR_FIX(2), flower->at.y - TR_FIX(3)};
    const tr_vec2 high = {flower->at.x + TR_FIX(3), flower->at.y + TR_FIX(2)};
    uint32_t count = tr_space_box2(world, AIR, low, high, 6, hits, HITS);
    remember(&flower->memory, hits, count, false);
    count = tr_space_nearest2(world, AIR, low, TR_FIX(3), 1, hits, 1);
    remember(&flower->memory, hits, count, true);
    count = tr_space_ray3(world, MEADOW, flower->at, (tr_vec3){30, -20, 1}, TR_FIX(9), TR_ALL_LAYERS, hits, HITS);
    remember(&flower->memory, hits, count, true);
    flower->at.z = (tr_fix)(flower->visits % 8) * TR_FIX(0.125);
}

static void sting(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)user;
    Wound *wound = tr_write(world, node, WOUND);
    if (wound) {
        *wound = *(const Wound *)payload;
    } else {
        tr_add_component(world, node, WOUND, payload);
    }
}

static Bee make_bee(tr_rng *rng) {
    Bee bee = {.caste = (uint8_t)(1 + tr_rng_below(rng, 2)), .at = hive};
    bee.at.x += tr_rng_fix(rng, TR_FIX(-60), TR_FIX(60));
    bee.at.y += tr_rng_fix(rng, TR_FIX(-60), TR_FIX(60));
    bee.size = tr_rng_fix(rng, 0, TR_FIX(1.5));
    bee.load = (int16_t)((int32_t)tr_rng_below(rng, 2000) - 1000);
    return bee;
}

/* A visit to no flower is a bee's last, and another is born on its account. */
static void visit(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)payload, (void)user;
    Flower *flower = tr_write(world, node, FLOWER);
    if (!flower) {
        tr_rng rng = tr_rng_seed(tr_now(world), 0);
        const Bee bee = make_bee(&rng);
        tr_add_child(world, tr_scene(world), BEE, &bee);
        return;
    }
    tr_hit hits[HITS];
    const tr_vec3 corner = tr_vec3_add(flower->at, (tr_vec3){TR_FIX(15), TR_FIX(15), TR_FIX(1)});
    const uint32_t count = flower->visits++ % 2
                               ? tr_space_box3(world, MEADOW, flower->at, corner, TR_ALL_LAYERS, hits, HITS)
                               : tr_space_radius3(world, MEADOW, flower->at, TR_FIX(12), TR_ALL_LAYERS, hits, HITS);
    remember(&flower->memory, hits, count, false);
}

static void hatch(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)user;
    ((Bee *)value)->memory = node.bits;
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Bee), .fields = {TR_FIELD(Bee, caste), TR_FIELD(Bee, at), TR_FIELD(Bee, load),
                                                           TR_FIX_FIELD(Bee, size), TR_FIELD(Bee, memory)}});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Flower), .fields = {TR_FIELD(Flower, at), TR_FIELD(Flower, half_size),
                                                              TR_FIELD(Flower, visits), TR_FIELD(Flower, memory)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Crown), .fields = {TR_FIELD(Crown, stings)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Wound), .fields = {TR_FIELD(Wound, depth), TR_FIELD(Wound, by)}});
    tr_register(
        world, &(tr_type_desc){.name = "Sting", .size = sizeof(Wound), .align = _Alignof(Wound), .category = TR_EVENT});
    tr_register(world, &(tr_type_desc){.name = "Visit", .category = TR_EVENT});
    tr_subscribe(world, STING, sting, NULL);
    tr_subscribe(world, VISIT, visit, NULL);
    tr_add_space(world,
                 &(tr_space_desc){
                     .name = "air", .type = BEE, .position = "at", .radius_field = "size", .layers_field = "caste"});
    tr_add_space(world,
                 &(tr_space_desc){.name = "meadow", .type = FLOWER, .position = "at", .half_size_field = "half_size"});
    const tr_query_desc queens = {.terms = {{CROWN, TR_WRITE}, {BEE, TR_WRITE}}};
    const tr_query_desc workers = {.terms = {{BEE, TR_WRITE}, {WOUND, TR_OPTIONAL_WRITE}, {CROWN, TR_WITHOUT}}};
    const tr_query_desc flowers = {.terms = {{FLOWER, TR_WRITE}}};
    const tr_system_desc systems[] = {
        {.name = "hatch", .type = BEE, .start = hatch, .writes = {BEE}},
        {.name = "reign", .each = reign, .query = &queens, .spaces = {AIR}, .reads_input = true, .writes = {WOUND}},
        {.name = "fly", .each = fly, .query = &workers, .spaces = {AIR, MEADOW}, .writes = {FLOWER}},
        {.name = "sway", .each = sway, .query = &flowers, .spaces = {AIR, MEADOW}, .phase = TR_LATE_UPDATE}};
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        tr_add_system(world, &systems[i]);
    }
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_rng rng = tr_rng_seed(2, 0);
    for (uint32_t i = 1; i <= BEES + FLOWERS; i++) {
        Bee bee = make_bee(&rng);
        const tr_seat seat = (tr_seat)(i <= FROZEN_SEATS ? i : 0);
        const Flower flower = {.at = {bee.at.x, bee.at.y, 0}, .half_size = {bee.size, TR_FIX(1), TR_FIX(0.5)}};
        bee.caste = seat ? 4 : bee.caste;
        bee.at = seat ? hive : bee.at;
        const tr_id node = i > BEES
                               ? tr_add_child(world, tr_scene(world), FLOWER, &flower)
                               : tr_create(world, &(tr_node_desc){.type = BEE, .owner = seat, .key = i, .value = &bee});
        if (seat) {
            tr_add_component(world, node, CROWN, NULL);
        }
    }
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    frozen_script(seat, tr_now(world) + seed, turn->input, turn->payload);
}

const tr_game swarm_game = {.name = "swarm",
                            .input = {TR_STRUCT(Input), .fields = {TR_FIELD(Input, turn), TR_FIELD(Input, dice),
                                                                   TR_FIELD(Input, fire), TR_FIELD(Input, push)}},
                            .define = define,
                            .start = start,
                            .bot = bot};
