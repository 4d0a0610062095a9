#include "tracer.h"

#include "sim/src/store/foreign.h"
#include "sim/src/store/guard.h"
#include "snapshot/src/checksum/digest.h"

#include <treering/rollback.h>

/* Comparing all state after every system would take time in proportion to systems times state. So that is done at most
 * this often in a tick. In between, only the types that a system writes are compared, before it runs and after. */
enum { MAX_SWEEPS = 64 };

void tr_tracer_report_position(const tr_tracer *tracer, tr_tick tick, const char *system) {
    if (tracer->desc->on_position) {
        tracer->desc->on_position(tracer->run, tick, system, tracer->desc->user);
    }
}

static bool copy_values(tr_tracer *tracer, tr_guarded_world *guarded, const tr_arena *arena) {
    tr_value_copy *copy = &guarded->copies.items[arena->type];
    if (!tr_values_reserve(&copy->values, &tracer->allocator, arena->capacity, arena->size, 0)) {
        return false;
    }
    memcpy(copy->values.bytes, arena->values, (size_t)arena->count * arena->size);
    copy->count = arena->count;
    return true;
}

static bool pack(tr_tracer *tracer, tr_bytes *packed, const tr_layout *layout, const uint8_t *value) {
    const bool ok = TR_RESERVE(&tracer->allocator, *packed, layout->packed_size);
    tr_layout_pack(layout, packed->items, value, ok);
    return ok;
}

/* Blames the systems that have finished since the type was last compared. */
static void note_bypass(tr_tracer *tracer, const tr_world *world, tr_id node) {
    tr_bypass *bypass = &tracer->bypass;
    bypass->node = node;
    bypass->tick = world->history.now;
    bypass->rank = tracer->finished - 1;
    bypass->first_rank = tracer->compared_after[tr_id_type(node)];
}

/* The values from before the running entity system, if it has replaced the type's buffer. Otherwise NULL. */
static const uint8_t *swapped_out(const tr_world *world, const tr_arena *arena) {
    const tr_delta *delta = arena->open ? arena->open->older : arena->newest;
    return delta && delta->swapped && delta->unsealed && delta->rank == world->run.rank ? delta->values.bytes : NULL;
}

/* A row may differ only if this system wrote the type, and the history has the row. */
static bool guard(tr_tracer *tracer, const tr_world *world, tr_guarded_world *guarded, uint32_t type, bool written) {
    const tr_arena *arena = guarded->world->store.arenas[type];
    const tr_value_copy *copy = &guarded->copies.items[arena->type];
    const tr_layout *layout = &arena->info->layout;
    const uint32_t count = TR_MIN(copy->count, arena->count);
    const uint8_t *former = written ? swapped_out(world, arena) : NULL;
    const uint8_t *values = former ? former : arena->values;
    const bool same = memcmp(copy->values.bytes, values, (size_t)count * arena->size) == 0;
    for (uint32_t row = 0; !same && row < count && !tracer->bypass.node.bits; row++) {
        const uint8_t *before = copy->values.bytes + (size_t)row * arena->size;
        const uint8_t *after = values + (size_t)row * arena->size;
        if (!(written && !former && tr_value_is_saved(arena, row)) &&
            tr_layout_differs(layout, (tr_leaves){0, layout->leaves.count}, before, after)) {
            tr_bypass *bypass = &tracer->bypass;
            if (!pack(tracer, &bypass->before, layout, before) || !pack(tracer, &bypass->after, layout, after)) {
                return false;
            }
            note_bypass(tracer, world, arena->ids[row]);
        }
    }
    return (same && !former && copy->count == arena->count) || copy_values(tracer, guarded, arena);
}

static bool guard_foreign(tr_tracer *tracer, tr_world *world, const tr_arena *arena) {
    bool bypassed = false;
    const bool ok = tracer->bypass.node.bits || !tr_foreign_was_bypassed(world, arena, &bypassed);
    if (bypassed) {
        note_bypass(tracer, world, arena->ids[0]);
    }
    return ok;
}

/* Looks for bypassed writes to those of the types that have not been compared since the last system finished. */
static bool guard_types(tr_tracer *tracer, tr_world *world, const tr_typeset *types, bool written) {
    bool ok = true;
    TR_EACH_TYPE(type, types) {
        if (tracer->compared_after[type] == tracer->finished || !tr_typeset_has(&world->registry.stateful, type)) {
            continue;
        }
        for (tr_guarded_world *guarded = tracer->guarded; guarded < tracer->guarded + TR_GUARDED_WORLDS; guarded++) {
            ok = ok && (!guarded->world || guard(tracer, world, guarded, type, written && guarded->world == world));
        }
        if (!written && world->registry.types[type]->category == TR_FOREIGN) {
            ok = ok && guard_foreign(tracer, world, world->store.arenas[type]);
        }
        tracer->compared_after[type] = (uint16_t)tracer->finished;
    }
    return ok;
}

static bool copy_all_values(tr_tracer *tracer) {
    bool ok = true;
    for (tr_guarded_world *guarded = tracer->guarded; guarded < tracer->guarded + TR_GUARDED_WORLDS; guarded++) {
        if (guarded->world) {
            ok = ok && TR_RESERVE(&tracer->allocator, guarded->copies, guarded->world->registry.highest_type + 1);
            TR_EACH_TYPE(type, &guarded->world->registry.stateful) {
                ok = ok && copy_values(tracer, guarded, guarded->world->store.arenas[type]);
            }
        }
    }
    return ok;
}

static bool guard_before(tr_tracer *tracer, tr_world *world) {
    const tr_system_info *system = world->run.system;
    if (world->run.rank == 0) {
        tracer->finished = 0;
        memset(tracer->compared_after, 0, sizeof tracer->compared_after);
        return !tracer->repeating || copy_all_values(tracer);
    }
    /* A proper write would hide an earlier bypassed one to the same row. A system that declares nothing is taken to
     * write what it has written so far. */
    tr_typeset expected = system->declared ? system->writes : tracer->touches[world->run.rank].writes;
    tr_typeset_add(&expected, system->type);
    return guard_types(tracer, world, &expected, false);
}

static bool guard_after(tr_tracer *tracer, tr_world *world, const tr_typeset *written) {
    const uint32_t systems = world->logic->systems.count;
    const uint32_t interval = tracer->repeating ? 1 : (systems + MAX_SWEEPS - 1) / MAX_SWEEPS;
    tracer->finished = world->run.rank + 1;
    const bool sweeps = tracer->finished % interval == 0 || tracer->finished == systems;
    return guard_types(tracer, world, written, true) &&
           (!sweeps || guard_types(tracer, world, &world->registry.stateful, false));
}

static void before_system(tr_run_observer *observer, tr_world *world) {
    tr_tracer *tracer = (tr_tracer *)observer;
    if (tracer->guarded[0].world && !guard_before(tracer, world)) {
        tr_out_of_memory(world);
    }
    memset(observer->touched, 0, sizeof observer->touched);
    observer->touched[TR_SCENE_TYPE] = TR_MAY_READ;
    observer->granted = (tr_typeset){0};
    observer->read_input = false;
    tr_tracer_report_position(tracer, world->history.now, world->run.system->name);
}

static bool trace(tr_tracer *tracer, tr_world *world, uint32_t type) {
    tr_digests *digests = tr_digests_of(world);
    if (type && world->store.arenas[type]->open) {
        tr_delta_publish(world->store.arenas[type]);
    }
    if (!TR_RESERVE(&tracer->allocator, tracer->traces, tracer->traces.count + 1) ||
        (type && !tr_digest_update(digests, world, type, world->history.now))) {
        return false;
    }
    tracer->traces.items[tracer->traces.count++] = (tr_trace){
        world->history.now, (uint16_t)world->run.rank, (uint16_t)type, type ? digests->types.items[type].checksum : 0};
    return true;
}

/* Adds what the system has touched to its record, and returns the types that it wrote. */
static tr_typeset note_touches(tr_tracer *tracer, const tr_world *world) {
    const uint8_t *touched = tracer->observer.touched;
    const tr_system_info *system = world->run.system;
    tr_touches *touches = &tracer->touches[world->run.rank];
    tr_typeset written = {0};
    TR_EACH_TYPE(type, &tracer->observer.granted) {
        if (tr_typeset_has(&world->registry.stateful, type)) {
            tr_typeset_add(touched[type] & TR_MAY_ALTER ? &written : &touches->reads, type);
        }
    }
    touches->input |= tracer->observer.read_input;
    tr_typeset_add_all(&touches->writes, &written);
    /* A system is handed the nodes of its own type without asking. */
    if (system->stage != TR_STAGE_WATCH && tr_typeset_has(&world->registry.stateful, system->type)) {
        tr_typeset_add(&written, system->type);
    }
    return written;
}

static void after_system(tr_run_observer *observer, tr_world *world) {
    tr_tracer *tracer = (tr_tracer *)observer;
    const tr_typeset written = note_touches(tracer, world);
    bool ok = !tr_foreign_flush(world) && (!tracer->guarded[0].world || guard_after(tracer, world, &written));
    if (world->history.now <= tracer->traced_until) {
        ok = ok && trace(tracer, world, 0);
        TR_EACH_TYPE(type, &written) {
            ok = ok && trace(tracer, world, type);
        }
    }
    if (!ok) {
        tr_out_of_memory(world);
    }
}

bool tr_tracer_attach(tr_tracer *tracer, tr_world *world) {
    tracer->observer.before = before_system;
    tracer->observer.after = after_system;
    world->run.observer = &tracer->observer;
    return tr_digests_of(world) && !tr_foreign_flush(world);
}

bool tr_tracer_guard(tr_tracer *tracer, tr_world *const worlds[TR_GUARDED_WORLDS]) {
    for (size_t i = 0; i < TR_GUARDED_WORLDS; i++) {
        tracer->guarded[i].world = worlds[i];
    }
    return copy_all_values(tracer);
}

void tr_tracer_narrow_bypass(tr_tracer *tracer, tr_world *world) {
    tr_bypass first = tracer->bypass;
    if (!first.node.bits || first.first_rank == first.rank || first.tick != world->history.now) {
        return;
    }
    tracer->bypass = (tr_bypass){0};
    tracer->repeating = true;
    tracer->traced_until = 0;
    (void)tr_roll_back(world, &(tr_rollback_desc){.tick = world->history.now - 1, .full = true});
    const tr_bypass *again = &tracer->bypass;
    if (again->node.bits == first.node.bits && again->rank >= first.first_rank && again->rank <= first.rank) {
        first.first_rank = first.rank = again->rank;
    }
    tr_free(&tracer->allocator, again->before.items);
    tr_free(&tracer->allocator, again->after.items);
    tracer->bypass = first;
}

void tr_tracer_release(tr_tracer *tracer) {
    for (tr_guarded_world *guarded = tracer->guarded; guarded < tracer->guarded + TR_GUARDED_WORLDS; guarded++) {
        for (uint32_t type = 0; type < guarded->copies.capacity; type++) {
            tr_free(&tracer->allocator, guarded->copies.items[type].values.block);
        }
        tr_free(&tracer->allocator, guarded->copies.items);
    }
    tr_free(&tracer->allocator, tracer->traces.items);
    tr_free(&tracer->allocator, tracer->bypass.before.items);
    tr_free(&tracer->allocator, tracer->bypass.after.items);
}

/* Walks through one tracer's traces of one tick, which are in the order of the systems. */
typedef struct trace_cursor {
    const tr_trace *next, *end;
    const tr_trace *latest[TR_TYPE_END]; /* by type: the last that has been passed, or NULL */
} trace_cursor;

static void open_cursor(trace_cursor *cursor, const tr_tracer *tracer, tr_tick tick) {
    *cursor = (trace_cursor){0};
    for (uint32_t i = 0; i < tracer->traces.count; i++) {
        const tr_trace *t = &tracer->traces.items[i];
        if (t->tick == tick) {
            cursor->next = cursor->next ? cursor->next : t;
            cursor->end = t + 1;
        }
    }
}

/* Passes the traces of the systems up to that rank. Returns the first that it passed. */
static const tr_trace *pass_rank(trace_cursor *cursor, uint32_t rank) {
    const tr_trace *from = cursor->next;
    for (; cursor->next != cursor->end && cursor->next->rank <= rank; cursor->next++) {
        cursor->latest[cursor->next->type] = cursor->next;
    }
    return from;
}

/* A write that only one run made may have changed nothing, so it counts only if the type ends up different. */
static const tr_trace *find_different(const tr_trace *from, const tr_trace *to, const trace_cursor *other,
                                      const tr_typeset *among) {
    for (const tr_trace *t = from; t != to; t++) {
        const tr_trace *counterpart = other->latest[t->type];
        if (t->type && (counterpart ? counterpart->checksum != t->checksum : tr_typeset_has(among, t->type))) {
            return t;
        }
    }
    return NULL;
}

const tr_trace *tr_tracer_first_difference(const tr_tracer *reference, const tr_tracer *other, tr_tick tick,
                                           const tr_typeset *among) {
    trace_cursor expected;
    trace_cursor actual;
    const tr_trace *found = NULL;
    open_cursor(&expected, reference, tick);
    open_cursor(&actual, other, tick);
    /* Only the systems that the other run did not skip. */
    while (!found && actual.next != actual.end) {
        const uint32_t rank = actual.next->rank;
        if (rank > 0) {
            pass_rank(&expected, rank - 1);
        }
        const tr_trace *expected_from = pass_rank(&expected, rank);
        const tr_trace *actual_from = pass_rank(&actual, rank);
        found = find_different(expected_from, expected.next, &actual, among);
        found = found ? found : find_different(actual_from, actual.next, &expected, among);
    }
    return found;
}
