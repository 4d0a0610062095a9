/* A later version of the frozen game, which migrates its snapshots. Never change this file: see frozen.h. */
#include "frozen.h"

/* Each number has another kind than in version 1, which its name still gives. */
typedef struct Sampler {
    double u64, f32[3];
    int64_t i16;
    tr_fix i8, u32, f64;
    tr_id self;
    float i64, i32, fix;
    uint32_t small_mood;
    int8_t u16;
    bool u8;
    char name[4];
} Sampler;

typedef struct Champion {
    int64_t points;
    double heading;
    uint16_t shots, mana;
    uint8_t rank;
} Champion;

typedef struct Body {
    tr_vec3 at;
    tr_vec2 by;
} Body;

typedef struct Pulse {
    float strength;
} Pulse;

typedef struct WideInput {
    uint64_t dice;
    tr_fix turn;
    int32_t push;
    bool fire;
} WideInput;

static const tr_type CHAMPION = {20};

static void define_types(tr_world *world) {
    tr_register(world, &(tr_type_desc){
                           TR_STRUCT(Sampler), .handle = SAMPLER,
                           .fields = {TR_FIELD(Sampler, u64), TR_ARRAY(Sampler, f32),
                                      TR_FIELD_AS(Sampler, i16, TR_KIND_I64), TR_FIX_FIELD(Sampler, i8),
                                      TR_FIX_FIELD(Sampler, u32), TR_FIX_FIELD(Sampler, f64), TR_FIELD(Sampler, self),
                                      TR_FIELD(Sampler, i64), TR_FIELD(Sampler, i32), TR_FIELD(Sampler, fix),
                                      TR_FIELD_AS(Sampler, small_mood, TR_KIND_ENUM), TR_FIELD(Sampler, u16),
                                      TR_FIELD(Sampler, u8), TR_FIELD_AS(Sampler, name, TR_KIND_TEXT)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Champion), .handle = CHAMPION,
                                       .fields = {TR_FIELD_AS(Champion, points, TR_KIND_I64),
                                                  TR_FIELD(Champion, heading), TR_FIELD(Champion, shots),
                                                  TR_FIELD(Champion, mana), TR_FIELD(Champion, rank)}});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Body), .handle = BODY, .fields = {TR_FIELD(Body, at), TR_FIELD(Body, by)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Pulse), .handle = PULSE, .category = TR_TIMER,
                                       .fields = {TR_FIELD(Pulse, strength)}});
    tr_register(world, &(tr_type_desc){.name = "Fuse", .handle = FUSE, .category = TR_TIMER});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Note), .handle = NOTE, .category = TR_MESSAGE,
                                       .fields = {TR_FIELD(Note, from), TR_FIELD(Note, amount)}});
    tr_register_past(world, &(tr_past_desc){"Trail", .of = BODY, .ticks = 5, .handle = TRAIL});
}

static void remove_all(tr_world *world, const char *type, const char *const *names) {
    for (; *names; names++) {
        tr_add_migration(world, &(tr_migration_desc){.type = type ? type : *names,
                                                     .field = type ? *names : NULL,
                                                     .removed = true,
                                                     .with_descendants = !type});
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    define_types(world);
    remove_all(world, NULL, (const char *[]){"Bag", "Item", "Shot", "Ledger", "Sums", "Pond", NULL});
    remove_all(world, "Sampler",
               (const char *[]){"flag", "tiny_mood", "mood", "tags", "rng", "flat", "deep", "arm", "legs", NULL});
    tr_add_migration(world, &(tr_migration_desc){.type = "Sampler", .narrowed = true});
    tr_add_migration(world, &(tr_migration_desc){.type = "Hero", .renamed_to = "Champion"});
    tr_add_migration(world, &(tr_migration_desc){.type = "Champion", .field = "score", .renamed_to = "points"});
    tr_add_migration(world, &(tr_migration_desc){.type = "Champion", .narrowed = true});
    tr_add_migration(world, &(tr_migration_desc){.type = "Champion", .defaults = &(Champion){.mana = 0x102}});
}

const tr_game patched_frozen_game = {
    .name = "frozen",
    .version = 2,
    .input = {TR_STRUCT(WideInput), .fields = {TR_FIELD(WideInput, dice), TR_FIX_FIELD(WideInput, turn),
                                               TR_FIELD(WideInput, push), TR_FIELD(WideInput, fire)}},
    .define = define};
