#include "patched_game.h"

#include "game.h"
#include "support/expect.h"

typedef struct NewInput {
    int32_t push;
    bool fire, crouch;
} NewInput;

typedef struct Champion {
    double points;
    uint8_t ammo[2], mana;
    char name[3];
} Champion;

typedef struct Body {
    tr_vec3 at;
} Body;

typedef struct Shot {
    tr_id shooter, target;
} Shot;

typedef struct Cloud {
    tr_fix depth;
    int16_t height;
    uint16_t shape;
} Cloud;

typedef struct Parcel {
    float amount;
} Parcel;

typedef struct Order {
    uint16_t slot;
    char word[8];
} Order;

static bool is_drastic(const void *context) {
    return *(const patch_kind *)context == DRASTIC_PATCH;
}

static tr_type champion_type(const void *context) {
    return is_drastic(context) ? BAG : HERO;
}

static size_t save_nothing(const void *state, void *bytes, size_t capacity) {
    (void)state, (void)bytes, (void)capacity;
    return 0;
}

static bool load_anything(void *state, const void *bytes, size_t size) {
    (void)state, (void)bytes, (void)size;
    return true;
}

static void steer(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    const tr_seat seat = tr_owner_of(world, node);
    if (seat > 0 && seat <= tr_seat_count(world)) {
        ((Champion *)value)->mana += (uint8_t)((const NewInput *)tr_input(world, seat))->push;
        tr_send(world, node, NOTE, NULL);
    }
}

static void ring(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)world, (void)node, (void)timer, (void)payload, (void)user;
}

static void receive(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)world, (void)node, (void)payload, (void)user;
}

static void obey(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)world, (void)seat, (void)payload, (void)user;
}

/* `user` is the path of a field. A file may give it any kind, or lack it. */
static void read_old_field(tr_world *world, const tr_conversion *conversion, void *user) {
    (void)world;
    const tr_value old = tr_old_value(conversion, user);
    if (conversion->value) {
        *(uint8_t *)conversion->value = old.kind == TR_KIND_TEXT ? (uint8_t)old.length : (uint8_t)old.unsigned_integer;
    }
}

static void replace_bag(tr_world *world, const tr_conversion *conversion, void *user) {
    (void)user;
    if (conversion->parent.bits) {
        tr_add_child(world, conversion->parent, CLOUD, NULL);
    }
}

static void define_types(tr_world *world, const void *context) {
    static const tr_type_desc types[] = {
        {TR_STRUCT(Body), .fields = {TR_FIELD(Body, at)}, .handle = {2}},
        {TR_STRUCT(Shot), .fields = {TR_FIELD(Shot, target), TR_FIELD(Shot, shooter)}, .handle = {5}},
        {TR_STRUCT(Cloud), .handle = {7},
         .fields = {TR_FIX_FIELD(Cloud, depth), TR_FIELD(Cloud, height), TR_FIELD_AS(Cloud, shape, TR_KIND_ENUM)}},
        {"Pulse", sizeof(Parcel), 4, {TR_FIELD(Parcel, amount)}, {8}, .category = TR_TIMER},
        {"Fuse", .handle = {9}, .category = TR_TIMER},
        {"Note", sizeof(Parcel), 4, {TR_FIELD(Parcel, amount)}, {10}, .category = TR_MESSAGE},
        {"Weather", .handle = {20}},
        {TR_STRUCT(Order), .fields = {TR_FIELD(Order, slot), TR_FIELD_AS(Order, word, TR_KIND_TEXT)}, .handle = {21},
         .category = TR_COMMAND}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        tr_register(world, &types[i]);
    }
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Champion), .handle = champion_type(context),
                                .fields = {TR_FIELD(Champion, points), TR_ARRAY(Champion, ammo),
                                           TR_FIELD(Champion, mana), TR_FIELD_AS(Champion, name, TR_KIND_TEXT)}});
    tr_register_past(world, &(tr_past_desc){"Trail", BODY, champion_type(context), 2, TRAIL});
    if (!is_drastic(context)) {
        tr_register(world, &(tr_type_desc){"Bag", .handle = BAG});
        register_number(world, &(tr_type_desc){"Item", .handle = ITEM});
        tr_register_foreign(world, &(tr_foreign_desc){"Pond", POND, world, save_nothing, load_anything});
    }
}

static void add_lines(tr_world *world, const tr_migration_desc *lines, size_t count) {
    for (size_t i = 0; i < count; i++) {
        tr_migration_desc line = lines[i];
        line.before_version = 1;
        tr_add_migration(world, &line);
    }
}

static void define(tr_world *world, void *context) {
    static const Champion defaults = {.mana = 3};
    static const tr_migration_desc lines[] = {{"Hero", .renamed_to = "Champion"},
                                              {"Champion", "score", .renamed_to = "points"},
                                              {"Champion", "armed", .removed = true},
                                              {"Champion", .narrowed = true},
                                              {"Champion", .defaults = &defaults},
                                              {"Cloud", "rng", .removed = true},
                                              {"Cloud", .narrowed = true},
                                              {"Item", "worth", .renamed_to = "n"},
                                              {"Ledger", .removed = true},
                                              {"Trade", .renamed_to = "Order"}};
    static const tr_migration_desc drastic_lines[] = {
        {"Bag", .removed = true, .with_descendants = true, .convert = replace_bag},
        {"Item", .removed = true, .convert = read_old_field, .user = "n"},
        {"Pond", .removed = true},
        {"Champion", .convert = read_old_field, .user = "ammo[2]"},
        {"Note", .convert = read_old_field, .user = "amount"},
        {"Order", .convert = read_old_field, .user = "word"},
        {TR_INPUT_TYPE, .convert = read_old_field, .user = "push"}};
    define_types(world, context);
    add_lines(world, lines, COUNT_OF(lines));
    add_lines(world, drastic_lines, is_drastic(context) ? COUNT_OF(drastic_lines) : 0);
    tr_add_system(world, &(tr_system_desc){"steer", .type = champion_type(context), .update = steer});
    tr_add_system(world, &(tr_system_desc){"pulse", .type = PULSE, .on_timer = ring});
    tr_add_system(world, &(tr_system_desc){"burst", .type = FUSE, .on_timer = ring});
    tr_add_system(world, &(tr_system_desc){"read note", .type = NOTE, .on_message = receive});
    tr_add_system(world, &(tr_system_desc){"trade", .type = tr_find_type(world, "Order"), .on_command = obey});
}

tr_game game_patched_by(patch_kind patch) {
    static const patch_kind kinds[] = {MILD_PATCH, DRASTIC_PATCH};
    return (tr_game){.name = "fuzz",
                     .version = 1,
                     .input = {TR_STRUCT(NewInput), .fields = {TR_FIELD(NewInput, push), TR_FIELD(NewInput, fire),
                                                               TR_FIELD(NewInput, crouch)}},
                     .define = define,
                     .context = (void *)&kinds[patch]};
}
