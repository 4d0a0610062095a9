/* The level: its tile map, its lifts and its coins. */
#include "rules.h"

#include <treering/sensor.h>
#include <treering/timer.h>

enum { LIFT_PERIOD_TICKS = 360, RESPAWN_TICKS = 300 };

/* Tiles: # wall, u slope up, d slope down, = one-way ledge.
 * Entities: o coin, E enemy, H lift that goes sideways, V lift that goes up and down. */
static const char LEVEL[LEVEL_ROWS][LEVEL_COLUMNS + 1] = {
    "################################", /**/
    "#                              #", /**/
    "#                              #", /**/
    "# o                            #", /**/
    "#            o   o    E  o     #", /**/
    "#####          H    #######    #", /**/
    "#     ===                      #", /**/
    "#                              #", /**/
    "#  o                           #", /**/
    "# ====        o                #", /**/
    "#            u#d    E o        #", /**/
    "#       ####################   #", /**/
    "#====                          #", /**/
    "#                              #", /**/
    "#           o                V #", /**/
    "#  ====    u##d       o        #", /**/
    "#         u####d               #", /**/
    "#      o u######d  E      o    #", /**/
    "#####################  #########", /**/
    "#####################  #########",
};

char platformer_cell(uint32_t column, uint32_t row) {
    return LEVEL[LEVEL_ROWS - 1 - row][column];
}

void platformer_add_level(tr_world *world) {
    tr_add_box(world, BODY_HALF_SIZE);
    tr_add_box(world, LIFT_HALF_SIZE);
    const tr_fix half = TR_FIX(0.5);
    const tr_tile kinds[] = {
        {.layers = WALL_LAYER},
        {tr_add_polygon(world, (tr_vec2[]){{-half, -half}, {half, -half}, {half, half}}, 3), .layers = WALL_LAYER},
        {tr_add_polygon(world, (tr_vec2[]){{-half, -half}, {half, -half}, {-half, half}}, 3), .layers = WALL_LAYER},
        {.one_way = true, .layers = LEDGE_LAYER},
    };
    static const uint8_t KIND_OF[128] = {['#'] = 1, ['u'] = 2, ['d'] = 3, ['='] = 4};
    uint8_t cells[LEVEL_ROWS * LEVEL_COLUMNS];
    for (uint32_t i = 0; i < sizeof cells; i++) {
        cells[i] = KIND_OF[(uint8_t)platformer_cell(i % LEVEL_COLUMNS, i / LEVEL_COLUMNS)];
    }
    tr_set_tile_map(world, SOLIDS, &(tr_tile_map_desc){cells, LEVEL_COLUMNS, LEVEL_ROWS, kinds, .kind_count = 4});
}

static void create_lift(tr_world *world, tr_vec2 centre, tr_vec2 reach) {
    const tr_id lift = tr_add_child(world, tr_scene(world), TR_WITH(Lift, &(Lift){centre, reach}));
    tr_add_component(world, lift, COLLIDER, &(tr_collider){centre, .shape = LIFT_SHAPE, .layers = WALL_LAYER});
}

void platformer_fill_level(tr_world *world) {
    for (uint32_t row = 0; row < LEVEL_ROWS; row++) {
        for (uint32_t column = 0; column < LEVEL_COLUMNS; column++) {
            const tr_vec2 at = {column * TR_FIX_ONE + TR_FIX(0.5), row * TR_FIX_ONE + TR_FIX(0.5)};
            const char letter = platformer_cell(column, row);
            if (letter == 'o') {
                tr_add_component(world, tr_add_child(world, tr_scene(world), COIN, NULL), COLLIDER,
                                 &(tr_collider){at, .radius = COIN_RADIUS, .senses = PLAYER_LAYER});
            } else if (letter == 'E') {
                platformer_create_enemy(world, at);
            } else if (letter == 'H') {
                create_lift(world, at, (tr_vec2){TR_FIX(3), 0});
            } else if (letter == 'V') {
                create_lift(world, (tr_vec2){at.x, at.y + TR_FIX(2.25)}, (tr_vec2){0, TR_FIX(5.5)});
            }
        }
    }
}

static void swing(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    const Lift *lift = entity->read[0];
    tr_collider *collider = entity->write[1];
    const tr_fix angle = 2 * TR_FIX_PI * (tr_fix)(tr_now(world) % LIFT_PERIOD_TICKS) / LIFT_PERIOD_TICKS;
    const tr_vec2 next = tr_vec2_add(lift->centre, tr_vec2_scale(lift->reach, tr_fix_sin(angle)));
    collider->motion = tr_vec2_sub(next, collider->at); /* this is what carries a player */
    collider->at = next;
}

void platformer_add_lift_system(tr_world *world) {
    const tr_query_desc lifts = {.terms = {{LIFT, TR_READ}, {COLLIDER, TR_WRITE}}};
    tr_add_system(world, &(tr_system_desc){"swing", .each = swing, .query = &lifts, .writes = {COLLIDER}});
}

bool platformer_take_out(tr_world *world, tr_id entity) {
    tr_collider *collider = TR_WRITE_AS(world, entity, tr_collider);
    if (collider->disabled) {
        return false;
    }
    collider->disabled = true;
    tr_timer_start(world, &(tr_timer_desc){.type = RESPAWN, .node = entity, .after = RESPAWN_TICKS});
    return true;
}

static void respawn(tr_world *world, tr_id entity, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    TR_WRITE_AS(world, entity, tr_collider)->disabled = false;
}

/* Two players can enter a coin in one tick, and only the first gets it. */
static void collect(tr_world *world, const tr_touch *touch, void *user) {
    (void)user;
    if (platformer_take_out(world, touch->sensor_parent)) {
        TR_WRITE_AS(world, touch->visitor_parent, Score)->coins++;
    }
}

void platformer_add_coin_systems(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){"respawn", .type = RESPAWN, .on_timer = respawn, .reads = {COIN, ENEMY},
                                           .writes = {COLLIDER}});
    tr_add_sensors(world, &(tr_sensor_desc){"Touch", SOLIDS, TOUCH, TOUCH_EVENT, .on_enter = collect,
                                            .reads = {COIN, PLAYER}, .writes = {COLLIDER, RESPAWN, SCORE}});
}
