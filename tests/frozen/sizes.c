/* Values of every size of checksum block. Never change this file: see frozen.h. */
#include "frozen.h"

enum { TYPES = 4, NODES = 19, LARGEST = 600 };
static const uint32_t sizes[TYPES] = {64, 128, 256, LARGEST};

static void stir(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    uint8_t *bytes = value;
    bytes[tr_now(world) % sizes[0]] ^= (uint8_t)(node.bits + tr_now(world));
}

static void define(tr_world *world, void *context) {
    static const char *const names[TYPES] = {"Eight", "Four", "Two", "One"};
    (void)context;
    for (uint32_t i = 0; i < TYPES; i++) {
        const tr_field bytes = {.name = "bytes", .kind = TR_KIND_U8, .size = 1, .count = sizes[i]};
        const tr_type type = tr_register(world, &(tr_type_desc){names[i], sizes[i], 1, .fields = {bytes}});
        tr_add_system(world, &(tr_system_desc){.name = names[i], .type = type, .update = stir, .writes = {type}});
    }
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    for (uint32_t i = 0; i < NODES; i++) {
        uint8_t value[LARGEST] = {(uint8_t)i};
        const tr_id node = tr_add_child(world, tr_scene(world), (tr_type){1}, value);
        for (uint32_t type = 2; type <= TYPES; type++) {
            value[sizes[type - 1] - 1] = (uint8_t)(type + i);
            tr_add_component(world, node, (tr_type){(uint16_t)type}, value);
        }
        /* What came before is then no longer newborn. */
        if (i == NODES / 2) {
            tr_dispose(world, tr_component(world, node, (tr_type){2}));
        }
    }
}

const tr_game sizes_game = {.name = "sizes", .define = define, .start = start};

void sizes_grow(tr_world *world) {
    for (uint32_t i = 0; i < (1U << 20) / LARGEST; i++) {
        tr_add_child(world, tr_scene(world), (tr_type){TYPES}, NULL);
    }
}
