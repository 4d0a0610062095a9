#include "crowd_play.h"
#include "bench.h"

#include <string.h>
#include <treering/checksum.h>
#include <treering/rollback.h>
#include <xxhash.h>

/* No seat turns in the last CROWD_DEPTH ticks of the warm-up, so `held` is the input of every tick that is re-run. */
enum { WARM_TICKS = 300, TURN_PHASE = WARM_TICKS % CROWD_DEPTH };

/* Gives the next seat another of the eight directions. */
static void turn(crowd_play *play) {
    CrowdInput *held = &play->held[play->turns++ % CROWD_SEATS];
    CrowdInput next;
    do {
        const int32_t way = (int32_t)tr_rng_below(&play->rng, 9);
        next = (CrowdInput){(int8_t)(way % 3 - 1), (int8_t)(way / 3 - 1)};
    } while ((!next.x && !next.y) || (next.x == held->x && next.y == held->y));
    *held = next;
}

static void step(crowd_play *play) {
    play->ticks++;
    if (play->world) {
        bench_require_ok(play->world, tr_step(play->world, play->held));
    } else {
        crowd_flat_step(play->flat, play->held);
    }
}

void crowd_play_tick(void *play) {
    if (((crowd_play *)play)->ticks % CROWD_DEPTH == TURN_PHASE) {
        turn(play);
    }
    step(play);
}

void crowd_play_roll_back(void *play) {
    crowd_play *p = play;
    CrowdInput inputs[CROWD_DEPTH][CROWD_SEATS];
    for (uint32_t i = 0; i < p->wrong_seats; i++) {
        turn(p);
    }
    for (uint32_t i = 0; i < CROWD_DEPTH; i++) {
        memcpy(inputs[i], p->held, sizeof p->held);
    }
    if (p->world) {
        const tr_rollback_desc rollback = {.tick = tr_now(p->world) - CROWD_DEPTH, .inputs = inputs};
        bench_require_ok(p->world, tr_roll_back(p->world, &rollback));
        return;
    }
    crowd_flat_rewind(p->flat);
    for (uint32_t i = 0; i < CROWD_DEPTH; i++) {
        crowd_flat_step(p->flat, inputs[i]);
    }
}

void crowd_play_end_frame(void *play) {
    crowd_play *p = play;
    step(p);
    if (p->world) {
        bench_require_ok(p->world, tr_checksum(p->world, tr_now(p->world), &p->checksum));
    } else {
        p->checksum = crowd_flat_checksum(p->flat);
    }
}

void crowd_play_frame(void *play) {
    crowd_play_roll_back(play);
    crowd_play_end_frame(play);
}

static crowd_play warm_up(crowd_play play, const crowd_load *load) {
    play.wrong_seats = load->wrong_seats;
    play.rng = tr_rng_seed(load->setup.seed, UINT64_MAX);
    while (play.turns < CROWD_SEATS) {
        turn(&play);
    }
    while (play.ticks < WARM_TICKS) {
        crowd_play_tick(&play);
    }
    return play;
}

crowd_play crowd_play_engine(const crowd_load *load, uint32_t history, const tr_allocator *allocator) {
    uint8_t setup[CROWD_SETUP_SIZE];
    crowd_pack_setup(load->setup, setup);
    const tr_match_desc match = {.game = &crowd_game, .seats = CROWD_SEATS, .setup = setup, .setup_size = sizeof setup};
    tr_error error;
    tr_world *world = tr_game_start(&match, history, allocator, &error);
    bench_require(world != NULL, error.message);
    return warm_up((crowd_play){.world = world}, load);
}

crowd_play crowd_play_flat(const crowd_load *load) {
    return warm_up((crowd_play){.flat = crowd_flat_create(load->setup)}, load);
}

void crowd_play_end(crowd_play *play) {
    if (play->world) {
        tr_world_destroy(play->world);
    } else {
        crowd_flat_destroy(play->flat);
    }
}

static uint64_t hash_enemy(const Position *p, const Velocity *v, const Health *h, const Brain *b) {
    const struct {
        Position position;
        Velocity velocity;
        Health health;
        Brain brain;
    } enemy = {*p, *v, *h, *b};
    return XXH3_64bits(&enemy, sizeof enemy);
}

static uint64_t digest_flat(const crowd_flat *f) {
    uint64_t sum = f->head->tick + XXH3_64bits(f->head->players, sizeof f->head->players);
    for (uint32_t i = 0; i < f->head->bullet_count; i++) {
        sum += XXH3_64bits(&f->head->bullets[i], sizeof(flat_bullet));
    }
    for (uint32_t i = 0; i < f->setup.enemies; i++) {
        sum += hash_enemy(&f->positions[i], &f->velocities[i], &f->healths[i], &f->brains[i]);
    }
    return sum;
}

static uint64_t digest_world(tr_world *w) {
    flat_player players[CROWD_SEATS];
    for (uint32_t seat = 1; seat <= CROWD_SEATS; seat++) {
        const tr_id id = crowd_player(w, (tr_seat)seat);
        players[seat - 1] =
            (flat_player){*TR_READ_AS(w, id, Player), *TR_READ_AS(w, id, Position), *TR_READ_AS(w, id, Score)};
    }
    uint64_t sum = tr_now(w) + XXH3_64bits(players, sizeof players);
    for (tr_id id = tr_first_child(w, tr_scene(w), BULLET); id.bits; id = tr_next_sibling(w, id)) {
        const flat_bullet bullet = {*TR_READ_AS(w, id, Bullet), *TR_READ_AS(w, id, Position)};
        sum += XXH3_64bits(&bullet, sizeof bullet);
    }
    for (tr_id id = tr_first_child(w, tr_scene(w), ENEMY); id.bits; id = tr_next_sibling(w, id)) {
        sum += hash_enemy(TR_READ_AS(w, id, Position), TR_READ_AS(w, id, Velocity), TR_READ_AS(w, id, Health),
                          TR_READ_AS(w, id, Brain));
    }
    return sum;
}

uint64_t crowd_play_digest(const crowd_play *play) {
    return play->world ? digest_world(play->world) : digest_flat(play->flat);
}
