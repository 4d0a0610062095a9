/* The types, the first state, and the game as one value. */
#include "rules.h"

#include <treering/server.h>
#include <treering/type.h>

/* What a server shows a client: the enemies within this distance of its player, and all the rest. */
#define VIEW_REACH TR_FIX(24)
enum { FOR_ENEMIES = 4, FOR_PLAYERS = 16 };

static void register_types(tr_world *world) {
    tr_register(world, &(tr_type_desc){TR_STRUCT(Square), .handle = SQUARE, .fields = {TR_FIX_FIELD(Square, side)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Position), .handle = POSITION, .fields = {TR_FIELD(Position, at)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Player), .handle = PLAYER, .fields = {TR_FIELD(Player, facing)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Score), .handle = SCORE,
                                       .fields = {TR_FIELD(Score, kills), TR_FIELD(Score, bites)}});
    tr_register(world, &(tr_type_desc){
                           TR_STRUCT(Bullet), .handle = BULLET,
                           .fields = {TR_FIELD(Bullet, by), TR_FIELD(Bullet, ticks_left), TR_FIELD(Bullet, shooter)}});
    tr_register(world, &(tr_type_desc){.name = "Enemy", .handle = ENEMY});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Velocity), .handle = VELOCITY, .fields = {TR_FIELD(Velocity, heading)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Health), .handle = HEALTH,
                                       .fields = {TR_FIELD(Health, points), TR_FIELD(Health, last_shooter)}});
    tr_register(world, &(tr_type_desc){
                           TR_STRUCT(Brain), .handle = BRAIN,
                           .fields = {TR_FIELD(Brain, rng), TR_FIELD(Brain, ticks_to_turn), TR_FIELD(Brain, sight)}});
    tr_register(world, &(tr_type_desc){.name = "Bite", .handle = BITE, .category = TR_EVENT});
}

/* A client of a server predicts its player and its bullets. Of an enemy, it is sent only what it draws. */
static void choose_replication(tr_world *world) {
    tr_replicate(world, &(tr_replication_desc){PLAYER, .predict = TR_PREDICT_OWN});
    tr_replicate(world, &(tr_replication_desc){BULLET, .predict = TR_PREDICT_OWN});
    tr_replicate(world, &(tr_replication_desc){POSITION, .predict = TR_PREDICT_OWN,
                                               .fields = {{"at", .quantum = TR_FIX_ONE / 256}}});
    tr_replicate(world, &(tr_replication_desc){VELOCITY, .audience = TR_TO_NOBODY});
    tr_replicate(world, &(tr_replication_desc){BRAIN, .audience = TR_TO_NOBODY});
    tr_view_by_distance(
        world, &(tr_distance_view_desc){ENEMIES, .eye = PLAYER, .radius = VIEW_REACH, .priority = FOR_ENEMIES});
}

static void define(tr_world *world, void *context) {
    (void)context;
    register_types(world);
    tr_add_space(world, &(tr_space_desc){"players", POSITION, .on = PLAYER, .position = "at"});
    tr_add_space(world, &(tr_space_desc){"enemies", POSITION, .on = ENEMY, .position = "at"});
    crowd_add_player_systems(world);
    crowd_add_enemy_systems(world);
    choose_replication(world);
}

void crowd_pack_setup(CrowdSetup setup, uint8_t bytes[CROWD_SETUP_SIZE]) {
    const uint64_t words[] = {setup.seed, setup.enemies | (uint64_t)setup.sight << 32};
    for (uint32_t i = 0; i < CROWD_SETUP_SIZE; i++) {
        bytes[i] = (uint8_t)(words[i / 8] >> i % 8 * 8);
    }
}

static CrowdSetup unpack_setup(const uint8_t *bytes) {
    uint64_t words[2] = {0};
    for (uint32_t i = 0; i < CROWD_SETUP_SIZE; i++) {
        words[i / 8] |= (uint64_t)bytes[i] << i % 8 * 8;
    }
    return (CrowdSetup){words[0], (uint32_t)words[1], (uint32_t)(words[1] >> 32)};
}

static void start(tr_world *world, const void *bytes, size_t size, void *context) {
    (void)context;
    const CrowdSetup setup = size == CROWD_SETUP_SIZE ? unpack_setup(bytes) : (CrowdSetup){0};
    if (setup.enemies < 1 || setup.enemies > CROWD_MAX_ENEMIES || setup.sight > INT32_MAX) {
        tr_fail(world, "the setup of crowd is 16 bytes: a seed, from 1 to 1000000 enemies, and a sight below 2^31");
        return;
    }
    const Square square = {crowd_side(setup.enemies)};
    tr_add_component(world, tr_scene(world), TR_WITH(Square, &square));
    for (uint32_t i = 0; i < setup.enemies; i++) {
        crowd_create_enemy(world, crowd_newcomer(tr_rng_seed(setup.seed, i), setup.sight, square.side));
    }
}

/* `context` points to the number of enemies, or is NULL for the default. */
static size_t make_setup(uint64_t seed, void *setup, size_t capacity, void *context) {
    const uint32_t *enemies = context;
    if (capacity >= CROWD_SETUP_SIZE) {
        crowd_pack_setup((CrowdSetup){seed, enemies ? *enemies : CROWD_DEFAULT_ENEMIES, CROWD_SIGHT}, setup);
    }
    return CROWD_SETUP_SIZE;
}

static void show_all(tr_world *world, tr_view *view, tr_type type) {
    tr_span span = tr_query(world, &(tr_query_desc){.terms = {{type, TR_READ}}});
    while (tr_next(&span)) {
        for (uint32_t i = 0; i < span.count; i++) {
            tr_view_add(view, span.ids[i], FOR_PLAYERS);
        }
    }
}

static void choose_view(tr_world *world, tr_seat seat, tr_view *view, void *context) {
    (void)seat, (void)context;
    show_all(world, view, SQUARE);
    show_all(world, view, PLAYER);
    show_all(world, view, BULLET);
}

const tr_game crowd_game = {
    .name = "crowd",
    .version = 1,
    .input = {TR_STRUCT(CrowdInput), .fields = {TR_FIELD(CrowdInput, x), TR_FIELD(CrowdInput, y)}},
    .define = define,
    .start = start,
    .bot = crowd_bot,
    .make_setup = make_setup,
    .view = choose_view,
    .max_seats = CROWD_MAX_SEATS,
};
