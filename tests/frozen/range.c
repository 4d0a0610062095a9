/* A frozen game for a server that is short of bytes. Its replay has lags with samplings, and every value that they
 * recall goes into the checksum. */
#include "frozen.h"

typedef struct Mark {
    tr_fix x;
} Mark;

typedef struct Digest {
    uint64_t bits;
} Digest;

static const tr_type MARK = {1}, DIGEST = {2}, MARKS = {3};
enum { MARK_COUNT = 10 };

/* Marks dodge, and now and then one takes the place of another. */
static void dodge(tr_world *world, void *user) {
    (void)user;
    tr_rng rng = tr_rng_seed(7, tr_now(world));
    for (uint64_t key = 1; key <= MARK_COUNT; key++) {
        const tr_id mark = tr_find_child(world, tr_scene(world), MARK, key);
        if (!mark.bits) {
            tr_create(world, &(tr_node_desc){.type = MARK, .key = key});
        } else if (tr_now(world) % 17 == 0 && tr_now(world) % MARK_COUNT == key) {
            tr_dispose(world, mark);
        } else {
            ((Mark *)tr_write(world, mark, MARK))->x += TR_FIX(0.01) * ((tr_fix)tr_rng_below(&rng, 101) - 50);
        }
    }
}

static void note_mark(tr_world *world, tr_id node, tr_id parent, const void *value, void *user) {
    (void)world, (void)parent;
    frozen_fold(user, node.bits ^ (uint64_t)((const Mark *)value)->x);
}

static void look_back(tr_world *world, void *user) {
    (void)user;
    Digest *digest = tr_write(world, tr_scene(world), DIGEST);
    tr_recall(world, MARKS, tr_seat_lag(world, 1), note_mark, &digest->bits);
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Mark), .fields = {TR_FIX_FIELD(Mark, x)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Digest), .fields = {TR_FIELD(Digest, bits)}});
    tr_replicate(world, &(tr_replication_desc){DIGEST, .audience = TR_TO_NOBODY});
    tr_register_past(world, &(tr_past_desc){"Marks", MARK, .ticks = 40});
    tr_add_system(world, &(tr_system_desc){"dodge", dodge, .server_only = true});
    tr_add_system(world, &(tr_system_desc){"look_back", look_back, .server_only = true});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_add_component(world, tr_scene(world), DIGEST, NULL);
}

const tr_game range_game = {.name = "range", .define = define, .start = start};
