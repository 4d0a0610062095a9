/* Registering a random game with a world. */
#include "random_game.h"

#include "sim/src/store/world.h"

#include <stdio.h>
#include <stdlib.h>

static uint64_t number_in(const void *value) {
    return ((const rg_value *)value)->n;
}

static void run_system(tr_world *world, void *user) {
    rg_run(world, user, 0);
}

static void run_awake(tr_world *world, tr_id node, void *value, void *user) {
    ((rg_value *)value)->n ^= node.bits;
    rg_run(world, &((rg_type *)user)->awake, node.bits);
}

static void run_destroy(tr_world *world, tr_id node, const void *value, void *user) {
    rg_run(world, &((rg_type *)user)->destroy, node.bits + number_in(value));
}

static void run_for_node(tr_world *world, tr_id node, void *value, void *user) {
    rg_routine *routine = user;
    routine->last_write = tr_now(world);
    ((rg_value *)value)->n += node.bits % 3;
    rg_run(world, routine, number_in(value));
}

static void run_watcher(tr_world *world, tr_id node, const void *before, const void *after, void *user) {
    rg_run(world, user, node.bits + number_in(before) * 3 + number_in(after));
}

static void run_timer(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    rg_run(world, user, node.bits + timer.bits + number_in(payload));
}

static void run_addressed(tr_world *world, tr_id node, const void *payload, void *user) {
    rg_run(world, user, node.bits + number_in(payload));
}

static void run_command(tr_world *world, tr_seat seat, const void *payload, void *user) {
    rg_run(world, user, seat + number_in(payload));
}

static void run_for_seat(tr_world *world, tr_seat seat, void *user) {
    rg_run(world, user, seat);
}

static size_t save_library(const void *state, void *bytes, size_t capacity) {
    const size_t size = offsetof(rg_library, words) + ((const rg_library *)state)->count * sizeof(uint64_t);
    if (bytes && size <= capacity) {
        memcpy(bytes, state, size);
    }
    return size;
}

static bool load_library(void *state, const void *bytes, size_t size) {
    rg_library loaded = {0};
    memcpy(&loaded, bytes, size <= sizeof loaded ? size : 0);
    if (loaded.count > sizeof loaded.words / sizeof *loaded.words || save_library(&loaded, NULL, 0) != size) {
        return false;
    }
    memcpy(state, bytes, size);
    ((rg_library *)state)->self = state;
    return true;
}

static uint64_t hash_library(const void *state) {
    const rg_library *library = state;
    uint64_t hash = library->count;
    for (uint32_t i = 0; i < library->count; i++) {
        hash = tr_rng_seed(hash, library->words[i]).state;
    }
    return hash;
}

static void register_library(tr_world *world) {
    rg_library *library = calloc(1, sizeof *library);
    if (library) {
        library->self = library;
        tr_register_foreign(
            world,
            &(tr_foreign_desc){"Library", {RG_FOREIGN}, library, save_library, load_library, hash_library, free});
    }
}

static tr_category category_of(uint32_t type) {
    static const struct {
        uint32_t end;
        tr_category category;
    } ranges[] = {{RG_TIMERS, TR_SIMULATED}, {RG_MESSAGES, TR_TIMER}, {RG_FOREIGN, TR_MESSAGE},
                  {RG_EVENTS, TR_FOREIGN},   {RG_COMMANDS, TR_EVENT}, {RG_EFFECTS, TR_COMMAND},
                  {RG_END, TR_EFFECT}};
    size_t i = 0;
    while (type >= ranges[i].end) {
        i++;
    }
    return ranges[i].category;
}

static void register_type(tr_world *world, random_game *g, uint32_t type) {
    char name[16];
    (void)snprintf(name, sizeof name, "T%u", type);
    tr_type_desc desc = {name,
                         sizeof(rg_value),
                         _Alignof(rg_value),
                         {TR_FIELD(rg_value, n), TR_FIELD(rg_value, target)},
                         .unpooled = (g->seed + type) % 4 == 0,
                         .category = category_of(type)};
    if (desc.category == TR_SIMULATED) {
        desc.awake = g->types[type].awake.count ? run_awake : NULL;
        desc.destroy = g->types[type].destroy.count ? run_destroy : NULL;
        desc.user = &g->types[type];
    }
    tr_register(world, &desc);
}

static void list_types(rg_types types, tr_type *list) {
    for (uint32_t type = 1; type <= RG_FOREIGN; type++) {
        if (types & 1U << type) {
            *list++ = (tr_type){(uint16_t)type};
        }
    }
}

static void add_system(tr_world *world, rg_routine *routine, const char *name) {
    const rg_form form = routine->form;
    tr_system_desc desc = {.name = name,
                           .user = routine,
                           .phase = form <= RG_UPDATE ? (tr_phase)(routine->salt % 2) : TR_UPDATE,
                           .reads_input = routine->footprint.input,
                           .type = routine->subject,
                           .run = form == RG_RUN ? run_system : NULL,
                           .update = form == RG_UPDATE ? run_for_node : NULL,
                           .start = form == RG_START ? run_for_node : NULL,
                           .watch = form == RG_WATCH ? run_watcher : NULL,
                           .field = form == RG_WATCH && routine->salt % 2 ? "target" : NULL,
                           .on_timer = form == RG_ON_TIMER ? run_timer : NULL,
                           .on_message = form == RG_ON_MESSAGE ? run_addressed : NULL,
                           .on_command = form == RG_ON_COMMAND ? run_command : NULL,
                           .on_join = form == RG_ON_JOIN ? run_for_seat : NULL,
                           .on_leave = form == RG_ON_LEAVE ? run_for_seat : NULL};
    list_types(routine->footprint.reads & ~routine->footprint.writes, desc.reads);
    list_types(routine->footprint.writes, desc.writes);
    tr_add_system(world, &desc);
}

void rg_define(tr_world *world, void *context) {
    random_game *g = context;
    world->store.hash_mask = g->hash_mask ? g->hash_mask : world->store.hash_mask;
    for (uint32_t type = 1; type < RG_END; type++) {
        if (type == RG_FOREIGN) {
            register_library(world);
        } else {
            register_type(world, g, type);
        }
    }
    for (uint32_t i = 0; i < 2 * RG_CLANS; i++) {
        tr_subscribe(world, (tr_type){(uint16_t)(RG_EVENTS + i / 2)}, run_addressed, &g->subscribers[i / 2][i % 2]);
    }
    for (uint32_t i = 0; i < g->system_count; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "s%u", i + 1);
        add_system(world, &g->systems[i], name);
    }
}
