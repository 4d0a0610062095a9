/* The crowd's baseline: the game as a user of GGPO writes it, on plain arrays and a uniform grid. */
#ifndef CROWD_FLAT_H
#define CROWD_FLAT_H

#include "crowd/crowd.h"

enum {
    CROWD_DEPTH = 8, /* of a rollback, in ticks */
    CROWD_MOST_BULLETS = CROWD_SEATS * (CROWD_BULLET_TICKS / CROWD_FIRE_TICKS + 1)
};

typedef struct flat_player {
    Player player;
    Position position;
    Score score;
} flat_player;

typedef struct flat_bullet {
    Bullet bullet;
    Position position;
} flat_bullet;

/* The start of the state's one block. The enemies' arrays follow it. */
typedef struct flat_head {
    tr_tick tick;
    uint64_t bullet_count;
    flat_player players[CROWD_SEATS];
    flat_bullet bullets[CROWD_MOST_BULLETS];
} flat_head;

typedef struct flat_member {
    tr_vec2 at;
    uint32_t enemy;
} flat_member;

typedef struct crowd_flat {
    CrowdSetup setup;
    tr_fix side;

    flat_head *head;
    Position *positions;
    Velocity *velocities;
    Health *healths;
    Brain *brains;
    size_t size;   /* of the state */
    uint8_t *ring; /* the last CROWD_DEPTH + 1 states */

    /* The grid, which is rebuilt in every tick. */
    uint32_t columns;     /* and as many rows */
    uint32_t *cell_of;    /* by enemy */
    uint32_t *starts;     /* by cell, into `members` */
    flat_member *members; /* sorted by cell */
    Velocity *courses;    /* by enemy */
    uint8_t *seats_near;  /* for each column and then each row, a bit for every player that may be in sight */
} crowd_flat;

crowd_flat *crowd_flat_create(CrowdSetup setup);
void crowd_flat_destroy(crowd_flat *f);
/* Runs a tick and saves its state. */
void crowd_flat_step(crowd_flat *f, const CrowdInput inputs[CROWD_SEATS]);
/* Restores the state of CROWD_DEPTH ticks ago. */
void crowd_flat_rewind(crowd_flat *f);
uint64_t crowd_flat_checksum(const crowd_flat *f);

#endif
