#include "rules.h"

void arena_register_types(tr_world *world) {
    tr_register(world, &(tr_type_desc){TR_STRUCT(Player), .handle = PLAYER, .awake = arena_equip_player,
                                       .fields = {TR_FIELD_AS(Player, name, TR_KIND_TEXT), TR_FIELD(Player, hits),
                                                  TR_FIELD(Player, kills), TR_FIELD(Player, deaths),
                                                  TR_FIELD(Player, pickups), TR_FIELD(Player, coins)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Position), .handle = POSITION, .fields = {TR_FIELD(Position, at)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Velocity), .handle = VELOCITY, .fields = {TR_FIELD(Velocity, by)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Aim), .handle = AIM, .fields = {TR_FIELD(Aim, direction)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Health), .handle = HEALTH,
                                       .fields = {TR_FIELD(Health, last_attacker), TR_FIELD(Health, points),
                                                  TR_FIELD(Health, shield)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Weapon), .handle = WEAPON,
                                       .fields = {TR_FIELD(Weapon, shots), TR_FIELD(Weapon, cooldown)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Magazine), .handle = MAGAZINE,
                                       .fields = {TR_FIELD(Magazine, rounds), TR_FIELD(Magazine, reload_ticks)}});
    tr_register(world, &(tr_type_desc){.name = "Respawn", .handle = RESPAWN, .category = TR_TIMER});
    tr_register(world, &(tr_type_desc){.name = "Bag", .handle = BAG});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Item), .handle = ITEM, .fields = {TR_FIELD_AS(Item, kind, TR_KIND_ENUM)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Pad), .handle = PAD,
                                       .fields = {TR_FIELD(Pad, at), TR_FIELD(Pad, rng), TR_FIELD(Pad, empty_ticks)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Bullet), .handle = BULLET,
                                       .fields = {TR_FIELD(Bullet, shooter), TR_FIELD(Bullet, damage),
                                                  TR_FIELD(Bullet, ticks_left)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Hit), .handle = HIT, .category = TR_EFFECT,
                                       .fields = {TR_FIELD(Hit, at), TR_FIELD(Hit, victim)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Pillar), .handle = PILLAR,
                                       .fields = {TR_FIELD(Pillar, at), TR_FIX_FIELD(Pillar, radius)}});
    tr_register(world, &(tr_type_desc){
                           TR_STRUCT(Storm), .handle = STORM,
                           .fields = {TR_FIELD(Storm, at), TR_FIX_FIELD(Storm, radius), TR_FIX_FIELD(Storm, angle)}});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Wind), .handle = WIND, .fields = {TR_FIELD(Wind, by), TR_FIELD(Wind, rng)}});
    tr_register(world, &(tr_type_desc){.name = "Mote", .handle = MOTE});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Drift), .handle = DRIFT,
                                       .fields = {TR_FIELD(Drift, at), TR_FIELD(Drift, by)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Perks), .handle = PERKS,
                                       .fields = {TR_ARRAY(Perks, levels), TR_FIELD(Perks, hasted)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Stats), .handle = STATS,
                                       .fields = {TR_FIELD(Stats, damage), TR_FIELD(Stats, cooldown)}});
    tr_register(world, &(tr_type_desc){.name = "Haste", .handle = HASTE, .category = TR_TIMER});
    tr_register(
        world, &(tr_type_desc){TR_STRUCT(Buy), .handle = BUY, .category = TR_COMMAND, .fields = {TR_FIELD(Buy, perk)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Damage), .handle = DAMAGE, .category = TR_EVENT});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Laser), .handle = LASER,
                                       .fields = {TR_FIELD(Laser, shots), TR_FIELD(Laser, cooldown)}});
    tr_register(world, &(tr_type_desc){"Zap", sizeof(Beam), _Alignof(Beam), .handle = ZAP, .category = TR_EVENT});
    tr_register(world, &(tr_type_desc){
                           TR_STRUCT(Beam), .handle = BEAM, .category = TR_EFFECT,
                           .fields = {TR_FIELD(Beam, from), TR_FIELD(Beam, direction), TR_FIX_FIELD(Beam, length)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Torch), .handle = TORCH,
                                       .fields = {TR_FIELD(Torch, charge), TR_FIELD(Torch, lit)}});
    tr_register_past(world,
                     &(tr_past_desc){"Whereabouts", .of = POSITION, .on = PLAYER, .ticks = 32, .handle = WHEREABOUTS});
}
