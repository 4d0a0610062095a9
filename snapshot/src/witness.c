#include "witness.h"

#include "annex.h"
#include "sim/src/foreign.h"
#include "sim/src/guard.h"

#include <treering/rollback.h>

/* Comparing all state after every system would take time in proportion to systems times state. So that is done at most
 * this often in a tick. In between, only the types that a system writes are compared, before it runs and after. */
enum { MAX_SWEEPS = 64 };

void tr_witness_announce(const tr_witness *witness, tr_tick tick, const char *system) {
    if (witness->desc->on_position) {
        witness->desc->on_position(witness->run, tick, system, witness->desc->user);
    }
}

static bool remember(tr_witness *witness, tr_ward *ward, const tr_arena *arena) {
    tr_memory *memory = &ward->memories.items[arena->type];
    if (!tr_values_reserve(&memory->values, &witness->allocator, arena->capacity, arena->size, 0)) {
        return false;
    }
    memcpy(memory->values.bytes, arena->values, (size_t)arena->count * arena->size);
    memory->count = arena->count;
    return true;
}

static bool pack(tr_witness *witness, tr_bytes *packed, const tr_layout *layout, const uint8_t *value) {
    const bool ok = TR_RESERVE(&witness->allocator, *packed, layout->packed_size);
    tr_layout_pack(layout, packed->items, value, ok);
    return ok;
}

/* Blames the systems that have finished since the type was last compared. */
static void note_bypass(tr_witness *witness, const tr_world *world, tr_id node) {
    tr_bypass *bypass = &witness->bypass;
    bypass->node = node;
    bypass->tick = world->now;
    bypass->rank = witness->finished - 1;
    bypass->first_rank = witness->compared_after[tr_id_type(node)];
}

/* A row may differ only if this system wrote the type, and the history has the row. */
static bool guard(tr_witness *witness, const tr_world *world, tr_ward *ward, uint32_t type, bool written) {
    const tr_arena *arena = ward->world->arenas[type];
    const tr_memory *memory = &ward->memories.items[arena->type];
    const tr_layout *layout = &arena->info->layout;
    const uint32_t count = TR_MIN(memory->count, arena->count);
    const bool same = memcmp(memory->values.bytes, arena->values, (size_t)count * arena->size) == 0;
    for (uint32_t row = 0; !same && row < count && !witness->bypass.node.bits; row++) {
        const uint8_t *before = memory->values.bytes + (size_t)row * arena->size;
        if (!(written && tr_value_is_saved(arena, row)) &&
            tr_layout_differs(layout, (tr_leaves){0, layout->leaves.count}, before, tr_arena_value(arena, row))) {
            tr_bypass *bypass = &witness->bypass;
            if (!pack(witness, &bypass->before, layout, before) ||
                !pack(witness, &bypass->after, layout, tr_arena_value(arena, row))) {
                return false;
            }
            note_bypass(witness, world, arena->ids[row]);
        }
    }
    return (same && memory->count == arena->count) || remember(witness, ward, arena);
}

static bool guard_foreign(tr_witness *witness, tr_world *world, const tr_arena *arena) {
    bool strayed = false;
    const bool ok = witness->bypass.node.bits || !tr_foreign_has_strayed(world, arena, &strayed);
    if (strayed) {
        note_bypass(witness, world, arena->ids[0]);
    }
    return ok;
}

/* Looks for bypassed writes to those of the types that have not been compared since the last system finished. */
static bool guard_types(tr_witness *witness, tr_world *world, const tr_typeset *types, bool written) {
    bool ok = true;
    TR_EACH_TYPE(type, types) {
        if (witness->compared_after[type] == witness->finished || !tr_typeset_has(&world->stateful, type)) {
            continue;
        }
        for (tr_ward *ward = witness->wards; ward < witness->wards + TR_WARDS; ward++) {
            ok = ok && (!ward->world || guard(witness, world, ward, type, written && ward->world == world));
        }
        if (!written && world->types[type]->category == TR_FOREIGN) {
            ok = ok && guard_foreign(witness, world, world->arenas[type]);
        }
        witness->compared_after[type] = (uint16_t)witness->finished;
    }
    return ok;
}

static bool remember_all(tr_witness *witness) {
    bool ok = true;
    for (tr_ward *ward = witness->wards; ward < witness->wards + TR_WARDS; ward++) {
        if (ward->world) {
            ok = ok && TR_RESERVE(&witness->allocator, ward->memories, ward->world->highest_type + 1);
            TR_EACH_TYPE(type, &ward->world->stateful) {
                ok = ok && remember(witness, ward, ward->world->arenas[type]);
            }
        }
    }
    return ok;
}

static bool guard_before(tr_witness *witness, tr_world *world) {
    const tr_system_info *system = world->system;
    if (world->rank == 0) {
        witness->finished = 0;
        memset(witness->compared_after, 0, sizeof witness->compared_after);
        return !witness->repeating || remember_all(witness);
    }
    /* A proper write would hide an earlier bypassed one to the same row. A system that declares nothing is taken to
     * write what it has written so far. */
    tr_typeset expected = system->declared ? system->writes : witness->touches[world->rank].writes;
    tr_typeset_add(&expected, system->type);
    return guard_types(witness, world, &expected, false);
}

static bool guard_after(tr_witness *witness, tr_world *world, const tr_typeset *written) {
    const uint32_t systems = world->systems.count;
    const uint32_t interval = witness->repeating ? 1 : (systems + MAX_SWEEPS - 1) / MAX_SWEEPS;
    witness->finished = world->rank + 1;
    const bool sweeps = witness->finished % interval == 0 || witness->finished == systems;
    return guard_types(witness, world, written, true) &&
           (!sweeps || guard_types(witness, world, &world->stateful, false));
}

static void before_system(tr_probe *probe, tr_world *world) {
    tr_witness *witness = (tr_witness *)probe;
    if (witness->wards[0].world && !guard_before(witness, world)) {
        tr_out_of_memory(world);
    }
    memset(probe->touched, 0, sizeof probe->touched);
    probe->touched[TR_SCENE_TYPE] = TR_MAY_READ;
    probe->granted = (tr_typeset){0};
    probe->read_input = false;
    tr_witness_announce(witness, world->now, world->system->name);
}

static bool trace(tr_witness *witness, tr_world *world, uint32_t type) {
    tr_digests *digests = &world->annex->digests;
    if (type && world->arenas[type]->open) {
        tr_delta_publish(world->arenas[type]);
    }
    if (!TR_RESERVE(&witness->allocator, witness->traces, witness->traces.count + 1) ||
        (type && !tr_digest_update(digests, world, type, world->now))) {
        return false;
    }
    witness->traces.items[witness->traces.count++] =
        (tr_trace){world->now, (uint16_t)world->rank, (uint16_t)type, type ? digests->types.items[type].checksum : 0};
    return true;
}

/* Adds what the system has touched to its record, and returns the types that it wrote. */
static tr_typeset note_touches(tr_witness *witness, const tr_world *world) {
    const uint8_t *touched = witness->probe.touched;
    const tr_system_info *system = world->system;
    tr_touches *touches = &witness->touches[world->rank];
    tr_typeset written = {0};
    TR_EACH_TYPE(type, &witness->probe.granted) {
        if (tr_typeset_has(&world->stateful, type)) {
            tr_typeset_add(touched[type] & TR_MAY_ALTER ? &written : &touches->reads, type);
        }
    }
    touches->input |= witness->probe.read_input;
    tr_typeset_add_all(&touches->writes, &written);
    /* A system is handed the nodes of its own type without asking. */
    if (system->stage != TR_STAGE_WATCH && tr_typeset_has(&world->stateful, system->type)) {
        tr_typeset_add(&written, system->type);
    }
    return written;
}

static void after_system(tr_probe *probe, tr_world *world) {
    tr_witness *witness = (tr_witness *)probe;
    const tr_typeset written = note_touches(witness, world);
    bool ok = !tr_foreign_flush(world) && (!witness->wards[0].world || guard_after(witness, world, &written));
    if (world->now <= witness->traced_until) {
        ok = ok && trace(witness, world, 0);
        TR_EACH_TYPE(type, &written) {
            ok = ok && trace(witness, world, type);
        }
    }
    if (!ok) {
        tr_out_of_memory(world);
    }
}

bool tr_witness_attach(tr_witness *witness, tr_world *world) {
    witness->probe.before = before_system;
    witness->probe.after = after_system;
    world->probe = &witness->probe;
    return tr_annex_of(world) && !tr_foreign_flush(world);
}

bool tr_witness_guard(tr_witness *witness, tr_world *const worlds[TR_WARDS]) {
    for (size_t i = 0; i < TR_WARDS; i++) {
        witness->wards[i].world = worlds[i];
    }
    return remember_all(witness);
}

void tr_witness_narrow_bypass(tr_witness *witness, tr_world *world) {
    tr_bypass first = witness->bypass;
    if (!first.node.bits || first.first_rank == first.rank || first.tick != world->now) {
        return;
    }
    witness->bypass = (tr_bypass){0};
    witness->repeating = true;
    witness->traced_until = 0;
    (void)tr_roll_back(world, &(tr_rollback_desc){.tick = world->now - 1, .full = true});
    const tr_bypass *again = &witness->bypass;
    if (again->node.bits == first.node.bits && again->rank >= first.first_rank && again->rank <= first.rank) {
        first.first_rank = first.rank = again->rank;
    }
    tr_free(&witness->allocator, again->before.items);
    tr_free(&witness->allocator, again->after.items);
    witness->bypass = first;
}

void tr_witness_release(tr_witness *witness) {
    for (tr_ward *ward = witness->wards; ward < witness->wards + TR_WARDS; ward++) {
        for (uint32_t type = 0; type < ward->memories.capacity; type++) {
            tr_free(&witness->allocator, ward->memories.items[type].values.block);
        }
        tr_free(&witness->allocator, ward->memories.items);
    }
    tr_free(&witness->allocator, witness->traces.items);
    tr_free(&witness->allocator, witness->bypass.before.items);
    tr_free(&witness->allocator, witness->bypass.after.items);
}

/* Walks through one witness's traces of one tick, which are in the order of the systems. */
typedef struct trace_cursor {
    const tr_trace *next, *end;
    const tr_trace *latest[TR_TYPE_END]; /* by type: the last that has been passed, or NULL */
} trace_cursor;

static void open_cursor(trace_cursor *cursor, const tr_witness *witness, tr_tick tick) {
    *cursor = (trace_cursor){0};
    for (uint32_t i = 0; i < witness->traces.count; i++) {
        const tr_trace *t = &witness->traces.items[i];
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
static const tr_trace *find_different(const tr_trace *from, const tr_trace *to, const trace_cursor *rival,
                                      const tr_typeset *among) {
    for (const tr_trace *t = from; t != to; t++) {
        const tr_trace *counterpart = rival->latest[t->type];
        if (t->type && (counterpart ? counterpart->checksum != t->checksum : tr_typeset_has(among, t->type))) {
            return t;
        }
    }
    return NULL;
}

const tr_trace *tr_witness_first_difference(const tr_witness *reference, const tr_witness *other, tr_tick tick,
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
