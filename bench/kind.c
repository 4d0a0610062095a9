#include "kind.h"

kind register_kind(tr_world *world, const char *const names[5]) {
    tr_type_desc descs[] = {{0},
                            {TR_STRUCT(Position), .fields = {TR_FIELD(Position, at)}},
                            {TR_STRUCT(Velocity), .fields = {TR_FIELD(Velocity, by)}},
                            {TR_STRUCT(Health), .fields = {TR_FIELD(Health, points), TR_FIELD(Health, most)}},
                            {TR_STRUCT(Stats), .fields = {TR_ARRAY(Stats, values)}}};
    tr_type types[5];
    for (size_t i = 0; i < 5; i++) {
        descs[i].name = names[i];
        types[i] = tr_register(world, &descs[i]);
    }
    return (kind){types[0], types[1], types[2], types[3], types[4]};
}

kind register_units(tr_world *world) {
    return register_kind(world, (const char *[]){"Unit", "Position", "Velocity", "Health", "Stats"});
}

tr_id add_unit(tr_world *world, const kind *k, const unit *u) {
    const tr_id id = tr_add_child(world, tr_scene(world), k->unit, NULL);
    tr_add_component(world, id, k->position, &u->position);
    tr_add_component(world, id, k->velocity, &u->velocity);
    tr_add_component(world, id, k->health, &u->health);
    tr_add_component(world, id, k->stats, &u->stats);
    return id;
}

unit read_unit(tr_world *world, const kind *k, tr_id id) {
    return (unit){*(const Position *)tr_read(world, id, k->position),
                  *(const Velocity *)tr_read(world, id, k->velocity), *(const Health *)tr_read(world, id, k->health),
                  *(const Stats *)tr_read(world, id, k->stats)};
}
