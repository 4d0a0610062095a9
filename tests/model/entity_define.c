/* Registering a game of entity systems with a world. */
#include "entity_game.h"

#include "support/foreign_word.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t n_of(const void *value) {
    return ((const eg_value *)value)->n;
}

static void once(tr_world *world, void *user) {
    eg_run(world, user, (tr_id){0}, 0);
}

/* Half of these change nothing, so that only the Start flag tells a node that has started from one that has not. */
static void start_node(tr_world *world, tr_id node, void *value, void *user) {
    (void)world;
    ((eg_value *)value)->n += ((const eg_routine *)user)->salt % 2 * node.bits;
}

static void watch(tr_world *world, tr_id node, const void *before, const void *after, void *user) {
    const eg_routine *routine = user;
    const uint64_t change = n_of(before) * 3 + n_of(after) + node.bits;
    eg_value *tally = tr_write(world, tr_scene(world), eg_type(routine->realm, EG_TALLY));
    if (tally) {
        tally->n = tally->n * 31 + change;
    }
    eg_run(world, routine, node, change);
}

static void on_payload(tr_world *world, tr_id node, const void *payload, void *user) {
    eg_run(world, user, node, n_of(payload));
}

static void on_timer(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    eg_run(world, user, node, timer.bits ^ n_of(payload));
}

static void on_command(tr_world *world, tr_seat seat, const void *payload, void *user) {
    eg_run(world, user, (tr_id){0}, n_of(payload) - seat);
}

static void on_unit_destroyed(tr_world *world, tr_id node, const void *value, void *user) {
    (void)node;
    tr_emit(world, &(tr_effect_desc){eg_type(((const eg_routine *)user)->realm, EG_EFFECT), .payload = value});
}

static void register_type(tr_world *world, entity_game *g, uint32_t realm, eg_kind kind) {
    static const tr_field value_fields[] = {TR_FIELD(eg_value, n), TR_FIELD(eg_value, target)};
    static const char *const names[EG_KINDS] = {"Unit",    "Dense", "Sparse", "Item",    "Tag",
                                                "Group",   "Rules", "Tally",  "Timer",   "Message",
                                                "Foreign", "Past",  "Event",  "Command", "Effect"};
    static const tr_category categories[EG_KINDS] = {[EG_TIMER] = TR_TIMER,
                                                     [EG_MESSAGE] = TR_MESSAGE,
                                                     [EG_EVENT] = TR_EVENT,
                                                     [EG_COMMAND] = TR_COMMAND,
                                                     [EG_EFFECT] = TR_EFFECT};
    const tr_type type = eg_type(realm, kind);
    char name[24];
    (void)snprintf(name, sizeof name, "%s%u", names[kind], realm);
    tr_type_desc desc = {name, sizeof(eg_value), _Alignof(eg_value), {value_fields[0], value_fields[1]}};
    if (kind == EG_FOREIGN) {
        tr_register_foreign(
            world, &(tr_foreign_desc){name, type, calloc(1, sizeof(uint64_t)), save_word, load_word, .release = free});
        return;
    }
    if (kind == EG_PAST) {
        tr_register_past(world, &(tr_past_desc){name, eg_type(realm, EG_ITEM), .ticks = 3, .handle = type});
        return;
    }
    if (kind <= EG_DENSE) {
        desc =
            (tr_type_desc){name,
                           sizeof(eg_body),
                           _Alignof(eg_body),
                           {TR_NESTED(eg_body, value, value_fields), TR_FIELD(eg_body, layers), TR_FIELD(eg_body, at),
                            TR_FIX_FIELD(eg_body, radius), TR_FIELD(eg_body, at3), TR_FIELD(eg_body, half_size)},
                           .destroy = kind == EG_UNIT ? on_unit_destroyed : NULL,
                           .user = &g->subscribers[realm]};
    } else if (kind == EG_TAG) {
        desc = (tr_type_desc){name};
    }
    desc.handle = type;
    desc.category = categories[kind];
    desc.unpooled = (g->seed + type.number) % 3 == 0;
    tr_register(world, &desc);
    if (kind <= EG_TAG) {
        tr_replicate(world, &(tr_replication_desc){type, .predict = realm == 0 ? TR_PREDICT_ALL : TR_PREDICT_OWN});
    }
}

static void add_spaces(tr_world *world, uint32_t realm, uint64_t seed) {
    tr_space_desc flat = {realm ? "flat1" : "flat0", eg_type(realm, EG_UNIT), .position = "at"};
    tr_space_desc deep = {realm ? "deep1" : "deep0", eg_type(realm, EG_DENSE), .position = "at3"};
    flat.radius_field = seed % 4 ? "radius" : NULL;
    flat.layers_field = "layers";
    deep.half_size_field = seed % 5 ? "half_size" : NULL;
    deep.radius = seed % 5 ? 0 : TR_FIX_ONE;
    deep.on = seed % 3 ? eg_type(realm, EG_UNIT) : (tr_type){0};
    tr_add_space(world, &flat);
    tr_add_space(world, &deep);
}

/* A bit for each type, from bit 0. */
typedef struct footprint {
    uint32_t reads, writes, spaces;
    bool input;
} footprint;

static uint32_t bit(uint32_t realm, eg_kind kind) {
    return 1U << (eg_type(realm, kind).number - 1);
}

static uint32_t tree_of(uint32_t realm) {
    return bit(realm, EG_MESSAGE) - bit(realm, EG_UNIT) - bit(realm, EG_TALLY) - bit(realm, EG_RULES);
}

static void trace(footprint *f, const eg_routine *routine) {
    for (const eg_action *a = routine->actions; a < routine->actions + routine->count; a++) {
        const uint32_t tree = tree_of(a->realm);
        if (a->verb == EG_READ_INPUT) {
            f->input = true;
        } else if (a->verb == EG_READ_SPACE) {
            f->spaces |= 3U << 2 * a->realm;
        } else if (a->verb == EG_READ_RULES) {
            f->reads |= bit(a->realm, EG_RULES);
        } else if (a->verb == EG_READ_UNTRACKED) {
            f->reads |= bit(a->realm, EG_FOREIGN) | bit(a->realm, EG_PAST);
        } else if (a->verb == EG_WRITE_FOREIGN) {
            f->writes |= bit(a->realm, EG_FOREIGN) | bit(a->realm, EG_RULES);
        } else if (a->verb != EG_EMIT) {
            f->reads |= tree | tree_of(routine->realm);
            f->writes |= a->verb == EG_SEND ? bit(a->realm, EG_MESSAGE) : 0;
            f->writes |= a->verb == EG_WRITE || a->verb == EG_WRITE_ALL ? bit(a->realm, a->kind) : 0;
            f->writes |= a->verb == EG_DISPOSE_SELF || (a->verb >= EG_CREATE && a->verb <= EG_SET_TIMER) ? tree : 0;
        }
    }
}

static void declare(tr_system_desc *desc, const eg_routine *routine) {
    const uint32_t realm = routine->realm;
    footprint f = {.writes = routine->form == EG_WATCH ? bit(realm, EG_TALLY) : 0,
                   .reads = routine->form == EG_ON_MESSAGE || routine->form == EG_ON_TIMER ? tree_of(realm) : 0};
    trace(&f, routine);
    for (uint32_t i = 0; i < routine->count; i++) {
        if (routine->actions[i].verb == EG_PUBLISH) {
            trace(&f, &routine->game->subscribers[realm]);
        }
    }
    desc->server_only = f.writes & bit(realm, EG_FOREIGN);
    tr_space *space = desc->spaces;
    for (uint16_t number = 1; number <= (uint16_t)(2 * EG_REALMS); number++) {
        if (f.spaces >> (number - 1) & 1) {
            space++->number = number;
        }
    }
    if (routine->game->seed % 7 == 0 && routine->salt % 3 == 0 && routine->form <= EG_RUN) {
        return;
    }
    /* The rules are listed so that every system declares something. */
    f.reads |= f.reads || f.writes ? 0 : bit(realm, EG_RULES);
    desc->reads_input = f.input;
    tr_type *reads = desc->reads;
    tr_type *writes = desc->writes;
    for (uint16_t number = 1; number <= (uint16_t)EG_TYPES; number++) {
        if (f.writes >> (number - 1) & 1) {
            writes++->number = number;
        } else if (f.reads >> (number - 1) & 1) {
            reads++->number = number;
        }
    }
}

static void add_system(tr_world *world, eg_routine *routine, uint32_t number) {
    char name[16];
    (void)snprintf(name, sizeof name, "s%u", number);
    tr_system_desc desc = {.name = name, .user = routine, .type = routine->subject};
    desc.phase = routine->form <= EG_RUN && routine->salt % 5 == 0 ? TR_LATE_UPDATE : TR_UPDATE;
    desc.each = routine->form == EG_EACH ? eg_each : NULL;
    desc.query = routine->form == EG_EACH ? &routine->query : NULL;
    desc.run = routine->form == EG_RUN ? once : NULL;
    desc.start = routine->form == EG_START ? start_node : NULL;
    desc.watch = routine->form == EG_WATCH ? watch : NULL;
    desc.on_timer = routine->form == EG_ON_TIMER ? on_timer : NULL;
    desc.on_message = routine->form == EG_ON_MESSAGE ? on_payload : NULL;
    desc.on_command = routine->form == EG_ON_COMMAND ? on_command : NULL;
    declare(&desc, routine);
    tr_add_system(world, &desc);
}

void eg_define(tr_world *world, void *context) {
    entity_game *g = context;
    for (uint32_t realm = 0; realm < EG_REALMS; realm++) {
        for (eg_kind kind = EG_UNIT; kind < EG_KINDS; kind++) {
            register_type(world, g, realm, kind);
        }
        add_spaces(world, realm, g->seed);
        tr_subscribe(world, eg_type(realm, EG_EVENT), on_payload, &g->subscribers[realm]);
    }
    for (uint32_t i = 0; i < g->system_count; i++) {
        add_system(world, &g->systems[i], i);
    }
}
