/* What a client predicts, and what a server keeps from it. Peers take no notice of this. */
#include "rules.h"

void arena_declare_replication(tr_world *world) {
    const tr_type own[] = {VELOCITY, AIM, HEALTH, WEAPON, LASER, TORCH, BULLET, RESPAWN, HASTE};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++) {
        tr_replicate(world, &(tr_replication_desc){own[i], .predict = TR_PREDICT_OWN});
    }
    const tr_type secret[] = {MAGAZINE, PERKS, STATS};
    for (size_t i = 0; i < sizeof secret / sizeof *secret; i++) {
        tr_replicate(world, &(tr_replication_desc){secret[i], .predict = TR_PREDICT_OWN, .audience = TR_TO_OWNER});
    }
    tr_replicate(world, &(tr_replication_desc){PLAYER, .predict = TR_PREDICT_OWN,
                                               .fields = {{"coins", .audience = TR_TO_OWNER}}});
    /* A player who comes back to life does not glide to the spawn point. */
    tr_replicate(world,
                 &(tr_replication_desc){POSITION, .predict = TR_PREDICT_OWN, .fields = {{"at", .jump = TR_FIX(5)}}});

    /* These types push or hurt a player, so a client that did not predict them would keep being corrected. */
    tr_replicate(world, &(tr_replication_desc){STORM, .predict = TR_PREDICT_ALL});
    tr_replicate(world, &(tr_replication_desc){PAD, .predict = TR_PREDICT_ALL});
    tr_replicate(world, &(tr_replication_desc){ITEM, .predict = TR_PREDICT_ALL});

    tr_replicate(world, &(tr_replication_desc){WIND, .fields = {{"rng", .audience = TR_TO_NOBODY}}});
}
