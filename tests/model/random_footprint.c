/* What each action of a random game can touch, and no more. */
#include "random_game.h"

static rg_types children_of(const random_game *g, rg_types parents) {
    rg_types children = 0;
    for (uint32_t type = 1; type < RG_MESSAGES; type++) {
        children |= g->types[type].parents & parents ? 1U << type : 0;
    }
    return children;
}

static rg_types parents_of(const random_game *g, rg_types children) {
    rg_types parents = 0;
    for (uint32_t type = 1; type <= RG_TYPES; type++) {
        parents |= children & 1U << type ? g->types[type].parents : 0;
    }
    return parents;
}

static rg_types closure(const random_game *g, rg_types types, rg_types (*next)(const random_game *, rg_types)) {
    for (uint32_t i = 0; i < RG_TYPES; i++) {
        types |= next(g, types);
    }
    return types;
}

static void include(rg_footprint *f, const rg_footprint *other) {
    f->reads |= other->reads;
    f->writes |= other->writes;
    f->input |= other->input;
}

static rg_footprint of_disposal(const random_game *g, rg_types root) {
    const rg_types subtree = closure(g, root, children_of);
    rg_footprint f = {.reads = parents_of(g, root), .writes = subtree};
    for (uint32_t type = 1; type <= RG_TYPES; type++) {
        if (subtree & 1U << type) {
            include(&f, &g->types[type].destroy.footprint);
        }
    }
    return f;
}

static rg_footprint of_action(const random_game *g, const rg_action *a) {
    const rg_types type = 1U << a->type.number;
    const rg_types other = 1U << a->other.number;
    const rg_types target = 1U << g->types[a->type.number].target.number;
    rg_footprint f = {.reads = other, .writes = type};
    switch (a->verb) {
    case RG_READ_INPUT:
        return (rg_footprint){.input = true};
    case RG_READ_ALL:
        return (rg_footprint){.reads = type};
    case RG_READ_BELOW:
        return (rg_footprint){.reads = type | children_of(g, type)};
    case RG_FOLLOW:
        return (rg_footprint){.reads = type | target};
    case RG_WRITE_ONE:
        return (rg_footprint){.writes = type};
    case RG_POINT:
        return (rg_footprint){.reads = target, .writes = type};
    case RG_CREATE:
        include(&f, &g->types[a->type.number].awake.footprint);
        return f;
    case RG_DISPOSE:
        return of_disposal(g, type);
    case RG_MOVE:
        return (rg_footprint){.reads = parents_of(g, type) | closure(g, other, parents_of), .writes = type};
    case RG_GIVE:
        return (rg_footprint){.writes = closure(g, type, children_of)};
    case RG_START_TIMER:
    case RG_POKE_TIMER:
        return (rg_footprint){.reads = type, .writes = 1U << rg_of_clan(RG_TIMERS, a->type).number};
    case RG_SEND:
        return (rg_footprint){.reads = type, .writes = 1U << rg_of_clan(RG_MESSAGES, a->type).number};
    case RG_PUBLISH:
        f = (rg_footprint){.reads = type};
        include(&f, &g->subscribers[rg_clan_of(a->type)][0].footprint);
        include(&f, &g->subscribers[rg_clan_of(a->type)][1].footprint);
        return f;
    case RG_EMIT:
        return (rg_footprint){.reads = type};
    case RG_READ_FOREIGN:
        return (rg_footprint){.reads = 1U << RG_FOREIGN};
    case RG_WRITE_FOREIGN:
        return (rg_footprint){.writes = 1U << RG_FOREIGN};
    default:
        return f;
    }
}

static void trace(const random_game *g, rg_routine *routine) {
    for (uint32_t i = 0; i < routine->count; i++) {
        const rg_footprint f = of_action(g, &routine->actions[i]);
        include(&routine->footprint, &f);
    }
}

void rg_trace(random_game *g) {
    /* Hooks and events trigger each other, so each round reaches one further. */
    for (uint32_t round = 0; round < 2 * (RG_TYPES + RG_CLANS); round++) {
        for (uint32_t type = 1; type <= RG_TYPES; type++) {
            trace(g, &g->types[type].awake);
            trace(g, &g->types[type].destroy);
        }
        for (uint32_t i = 0; i < 2 * RG_CLANS; i++) {
            trace(g, &g->subscribers[i / 2][i % 2]);
        }
    }
    for (uint32_t i = 0; i < g->system_count; i++) {
        rg_routine *routine = &g->systems[i];
        trace(g, routine);
        /* The node that such a handler is called for, and so the cause of what it creates, is of its clan. */
        if (routine->form == RG_ON_TIMER || routine->form == RG_ON_MESSAGE) {
            routine->footprint.reads |= g->types[RG_TIMERS + (routine->subject.number - RG_TIMERS) % RG_CLANS].parents;
        }
    }
}
