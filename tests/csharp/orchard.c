/* The game of bindings/csharp/Example in C, for the command to play against a C# peer. The members have C#'s names,
 * because machines compare their field tables. */
#include <treering/treering.h>

enum { TREES = 40, HALF_SIDE = 6, TICKS_TO_RIPEN = 90, NEAR = 8 };

typedef struct Pad {
    int8_t X, Y;
} Pad;
typedef struct Position {
    tr_vec2 At;
} Position;
typedef struct Stomach {
    int32_t Meals;
} Stomach;
typedef struct Item {
    char Name[32];
    int32_t Count;
} Item;
typedef struct Tree {
    uint32_t Fruit;
    bool Ripe;
} Tree;
typedef struct Eat {
    uint32_t Fruit;
} Eat, Picked;

static const tr_type HUMAN = {1}, HEAD = {2}, EYE = {3}, BAG = {4}, POSITION = {5}, STOMACH = {6}, ITEM = {7},
                     TREE = {8}, RIPEN = {9}, EAT = {10}, FED = {11}, PICKED = {12};
static const tr_space ORCHARD = {1};

static void plant(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)context;
    uint64_t seed = 0;
    for (size_t i = 0; setup_size >= sizeof seed && i < sizeof seed; i++) {
        seed |= (uint64_t)((const uint8_t *)setup)[i] << (8 * i);
    }
    tr_rng rng = tr_rng_seed(seed, 0);
    for (int i = 0; i < TREES; i++) {
        const tr_id tree = tr_add_child(world, tr_scene(world), TREE, &(Tree){1 + tr_rng_below(&rng, 3), true});
        const tr_fix x = tr_rng_fix(&rng, TR_FIX(-HALF_SIDE), TR_FIX(HALF_SIDE));
        const tr_fix y = tr_rng_fix(&rng, TR_FIX(-HALF_SIDE), TR_FIX(HALF_SIDE));
        tr_add_component(world, tree, POSITION, &(Position){{x, y}});
    }
}

static void arrive(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    if (tr_find_child(world, tr_scene(world), HUMAN, seat).bits) {
        return;
    }
    const tr_id human = tr_create(world, &(tr_node_desc){.type = HUMAN, .key = seat, .owner = seat});
    const tr_id head = tr_add_component(world, human, HEAD, NULL);
    tr_add_child(world, head, EYE, NULL);
    tr_add_child(world, head, EYE, NULL);
    tr_add_component(world, human, BAG, NULL);
    tr_add_component(world, human, STOMACH, NULL);
    tr_add_component(world, human, POSITION, &(Position){tr_vec2_rotate((tr_vec2){TR_FIX(3), 0}, TR_FIX(seat))});
}

static void walk(tr_world *world, const tr_entity *human, void *user) {
    (void)user;
    const Pad *pad = tr_input(world, tr_owner_of(world, human->id));
    Position *position = human->write[1];
    const tr_vec2 heading = tr_vec2_normalize((tr_vec2){TR_FIX(pad->X), TR_FIX(pad->Y)});
    const tr_vec2 at = tr_vec2_add(position->At, tr_vec2_scale(heading, tr_fix_div(TR_FIX_ONE, TR_FIX(12))));
    position->At.x = tr_fix_clamp(at.x, TR_FIX(-HALF_SIDE), TR_FIX(HALF_SIDE));
    position->At.y = tr_fix_clamp(at.y, TR_FIX(-HALF_SIDE), TR_FIX(HALF_SIDE));
}

static void store(tr_world *world, tr_id bag, uint32_t fruit) {
    static const Item empty[] = {{"", 0}, {"apple", 0}, {"pear", 0}, {"plum", 0}};
    tr_id item = tr_find_child(world, bag, ITEM, fruit);
    if (!item.bits) {
        item = tr_create(world, &(tr_node_desc){.type = ITEM, .parent = bag, .key = fruit, .value = &empty[fruit]});
    }
    ((Item *)tr_write(world, item, ITEM))->Count++;
}

static void pick(tr_world *world, void *user) {
    (void)user;
    tr_hit near[NEAR];
    for (tr_id human = tr_first_child(world, tr_scene(world), HUMAN); human.bits;
         human = tr_next_sibling(world, human)) {
        const Position *position = tr_read(world, human, POSITION);
        const uint32_t count = tr_space_radius2(world, ORCHARD, position->At, TR_FIX_ONE, TR_ALL_LAYERS, near, NEAR);
        for (uint32_t i = 0; i < count; i++) {
            const Tree tree = *(const Tree *)tr_read(world, near[i].parent, TREE);
            if (tree.Ripe) {
                ((Tree *)tr_write(world, near[i].parent, TREE))->Ripe = false;
                tr_timer_start(world, &(tr_timer_desc){RIPEN, near[i].parent, .after = TICKS_TO_RIPEN});
                tr_emit(world, &(tr_effect_desc){PICKED, near[i].parent, .payload = &(Picked){tree.Fruit}});
                store(world, tr_component(world, human, BAG), tree.Fruit);
            }
        }
    }
}

static void ripen(tr_world *world, tr_id tree, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    ((Tree *)tr_write(world, tree, TREE))->Ripe = true;
}

static void eat(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)user;
    const tr_id human = tr_find_child(world, tr_scene(world), HUMAN, seat);
    const tr_id item = tr_find_child(world, tr_component(world, human, BAG), ITEM, ((const Eat *)payload)->Fruit);
    if (!item.bits) {
        return;
    }
    if (--((Item *)tr_write(world, item, ITEM))->Count == 0) {
        tr_dispose(world, item);
    }
    tr_publish(world, human, FED, NULL);
}

static void count_meal(tr_world *world, tr_id human, const void *payload, void *user) {
    (void)payload, (void)user;
    ((Stomach *)tr_write(world, human, STOMACH))->Meals++;
}

static void register_types(tr_world *world) {
    tr_register(world, &(tr_type_desc){.name = "Human"});
    tr_register(world, &(tr_type_desc){.name = "Head"});
    tr_register(world, &(tr_type_desc){.name = "Eye"});
    tr_register(world, &(tr_type_desc){.name = "Bag"});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Position), .fields = {TR_FIELD(Position, At)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Stomach), .fields = {TR_FIELD(Stomach, Meals)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Item),
                                       .fields = {TR_FIELD_AS(Item, Name, TR_KIND_TEXT), TR_FIELD(Item, Count)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Tree),
                                       .fields = {TR_FIELD_AS(Tree, Fruit, TR_KIND_ENUM), TR_FIELD(Tree, Ripe)}});
    tr_register(world, &(tr_type_desc){.name = "Ripen", .category = TR_TIMER});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Eat), .fields = {TR_FIELD_AS(Eat, Fruit, TR_KIND_ENUM)},
                                       .category = TR_COMMAND});
    tr_register(world, &(tr_type_desc){.name = "Fed", .category = TR_EVENT});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Picked), .fields = {TR_FIELD_AS(Picked, Fruit, TR_KIND_ENUM)},
                                       .category = TR_EFFECT});
}

static void define(tr_world *world, void *context) {
    (void)context;
    register_types(world);
    tr_add_space(world, &(tr_space_desc){"trees", POSITION, .on = TREE, .position = "At"});
    tr_add_system(world, &(tr_system_desc){"arrive", .on_join = arrive});
    tr_add_system(world, &(tr_system_desc){"eat", .type = EAT, .on_command = eat});
    tr_add_system(world, &(tr_system_desc){"ripen", .type = RIPEN, .on_timer = ripen});
    tr_add_system(world,
                  &(tr_system_desc){"walk", .reads_input = true, .each = walk,
                                    .query = &(tr_query_desc){.terms = {{HUMAN, TR_READ}, {POSITION, TR_WRITE}}}});
    tr_add_system(world, &(tr_system_desc){"pick", pick, .server_only = true, .spaces = {ORCHARD}});
    tr_subscribe(world, FED, count_meal, NULL);
    tr_replicate(world, &(tr_replication_desc){HUMAN, .predict = TR_PREDICT_OWN});
    tr_replicate(world, &(tr_replication_desc){POSITION, .predict = TR_PREDICT_OWN});
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(seed + seat, tr_now(world) / 10);
    Pad *pad = turn->input;
    pad->X = (int8_t)((int32_t)tr_rng_below(&rng, 3) - 1);
    pad->Y = (int8_t)((int32_t)tr_rng_below(&rng, 3) - 1);
    if (tr_now(world) % 20 == 0) {
        turn->command = EAT;
        ((Eat *)turn->payload)->Fruit = 1 + tr_rng_below(&rng, 3);
    }
}

const tr_game *tr_game_entry(void) {
    static const tr_game game = {.name = "orchard",
                                 .input = {TR_STRUCT(Pad), .fields = {TR_FIELD(Pad, X), TR_FIELD(Pad, Y)}},
                                 .define = define,
                                 .start = plant,
                                 .bot = bot};
    return &game;
}
