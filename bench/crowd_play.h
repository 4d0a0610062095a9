/* Plays the crowd from one script, on the engine or on the baseline. */
#ifndef CROWD_PLAY_H
#define CROWD_PLAY_H

#include "crowd_flat.h"

typedef struct crowd_load {
    CrowdSetup setup;
    uint32_t wrong_seats; /* in each frame */
} crowd_load;

/* One side of a comparison. It has a `world` or a `flat`, and never both. */
typedef struct crowd_play {
    tr_world *world;
    crowd_flat *flat;
    uint32_t wrong_seats;
    tr_rng rng;
    uint32_t turns, ticks;
    CrowdInput held[CROWD_SEATS];
    uint64_t checksum;
} crowd_play;

/* Each starts a match, and plays its first 300 ticks. `allocator` may be NULL. */
crowd_play crowd_play_engine(const crowd_load *load, uint32_t history, const tr_allocator *allocator);
crowd_play crowd_play_flat(const crowd_load *load);
void crowd_play_end(crowd_play *play);

/* These take a crowd_play, so that they can be timed. */
/* Runs a tick with no rollback. One seat turns in every eighth tick. */
void crowd_play_tick(void *play);
/* Changes the wrong seats' directions for the last CROWD_DEPTH ticks, and runs those ticks again. */
void crowd_play_roll_back(void *play);
/* Runs a new tick, and takes a checksum. */
void crowd_play_end_frame(void *play);
/* Rolls back, and ends the frame. */
void crowd_play_frame(void *play);

/* A hash of the tick and of every value, which does not depend on the side or on the order of the entities. */
uint64_t crowd_play_digest(const crowd_play *play);

#endif
