/* A game of entity systems, made up from a seed. Its world is large, and most of what its systems read is local, so a
 * misprediction reaches few entities. It copes with any call that fails, and needs no test framework. */
#ifndef ENTITY_GAME_H
#define ENTITY_GAME_H

#include <treering/treering.h>

/* The game has two realms with the same kinds of type. The second never reads the first, so plans can skip it. */
typedef enum eg_kind {
    EG_UNIT,   /* a child of the scene or of a group, with an eg_body */
    EG_DENSE,  /* a component of nearly every unit, with an eg_body */
    EG_SPARSE, /* a component of some nodes */
    EG_ITEM,   /* a child of some units */
    EG_TAG,    /* a component without a value */
    EG_GROUP,
    EG_RULES, /* a component of the scene, which entities read */
    EG_TALLY, /* a component of the scene, which the watcher writes */
    EG_TIMER,
    EG_MESSAGE,
    EG_FOREIGN,
    EG_PAST,
    EG_EVENT,
    EG_COMMAND,
    EG_EFFECT,
    EG_KINDS
} eg_kind;

enum { EG_REALMS = 2, EG_TYPES = EG_REALMS * EG_KINDS, EG_SEATS = 3, EG_ACTIONS = 5, EG_SYSTEMS = 40 };

/* An input with these buttons fails the step of any call that reads it. */
enum { EG_POISON = 0xFF };

static inline tr_type eg_type(uint32_t realm, eg_kind kind) {
    return (tr_type){(uint16_t)(1 + realm * EG_KINDS + kind)};
}

static inline eg_kind eg_kind_of(tr_type type) {
    return (eg_kind)((type.number - 1U) % EG_KINDS);
}

/* Each realm has a 2D index of its units, and a 3D index of their dense components. */
static inline tr_space eg_space(uint32_t realm, bool is_3d) {
    return (tr_space){(uint16_t)(1 + 2 * realm + is_3d)};
}

typedef struct eg_input {
    uint8_t buttons;
} eg_input;

/* Every value and payload begins with this. */
typedef struct eg_value {
    uint64_t n;
    tr_id target;
} eg_value;

typedef struct eg_body {
    eg_value value;
    uint8_t layers;
    tr_vec2 at;
    tr_fix radius;
    tr_vec3 at3, half_size;
} eg_body;

typedef enum eg_verb {
    /* Reads */
    EG_READ_INPUT,
    EG_READ_VALUE,
    EG_READ_PLACE,
    EG_READ_BELOW,
    EG_READ_RULES,
    EG_READ_TIMER,
    EG_READ_SPACE,
    EG_READ_LIST,
    EG_READ_TYPE,
    EG_READ_UNTRACKED,
    /* What an entity system can queue */
    EG_PUBLISH,
    EG_EMIT,
    EG_DISPOSE_SELF,
    /* Only for ordinary code */
    EG_WRITE,
    EG_WRITE_ALL,
    EG_CREATE,
    EG_BURST,
    EG_DISPOSE,
    EG_MOVE,
    EG_GIVE,
    EG_SET_TIMER,
    EG_SEND,
    EG_WRITE_FOREIGN,
    EG_VERBS
} eg_verb;

typedef struct eg_action {
    eg_verb verb;
    uint32_t variant; /* chooses among the calls that the verb stands for, and its subject */
    uint32_t realm;
    eg_kind kind;
    uint32_t odds;  /* it happens one time in this many */
    bool by_entity; /* the same entities do it in every tick, whatever their state */
} eg_action;

typedef enum eg_form { EG_EACH, EG_RUN, EG_START, EG_WATCH, EG_ON_TIMER, EG_ON_MESSAGE, EG_ON_COMMAND } eg_form;

typedef struct eg_routine {
    const struct entity_game *game;
    uint64_t salt;
    uint32_t realm, count;
    eg_action actions[EG_ACTIONS];
    eg_form form;
    tr_type subject;     /* the system's `type` */
    tr_query_desc query; /* for EG_EACH */
} eg_routine;

typedef struct entity_game {
    tr_game game;
    uint64_t seed;
    uint32_t units; /* that the first realm starts with */
    eg_routine subscribers[EG_REALMS];
    eg_routine systems[EG_SYSTEMS];
    uint32_t system_count;
} entity_game;

/* The game points into `g`, which must stay where it is. Worlds only read it, so they can share it. */
void entity_game_make(entity_game *g, uint64_t seed, uint32_t units);
/* The calls of all of the world's entity systems, added up. */
tr_call_stats entity_game_calls(const tr_world *world);
/* Makes a few random changes to a realm. With `only_values`, it writes only its units' values. */
void entity_game_edit(const entity_game *g, tr_world *world, uint32_t realm, bool only_values, uint64_t seed);

/* Registers the types and systems. */
void eg_define(tr_world *world, void *context);
void eg_start(tr_world *world, const void *setup, size_t setup_size, void *context);
/* Runs a routine as ordinary code, about the node `self` if that is not null. */
void eg_run(tr_world *world, const eg_routine *routine, tr_id self, uint64_t number);
tr_entity_fn eg_each;

#endif
