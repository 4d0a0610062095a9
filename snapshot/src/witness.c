#include "witness.h"

#include "annex.h"
#include "sim/src/foreign.h"
#include "sim/src/guard.h"
#include "sim/src/journal.h"

static void before_system(tr_probe *probe, tr_world *world) {
    (void)world;
    memset(probe->touched, 0, sizeof probe->touched);
    probe->touched[TR_SCENE_TYPE] = TR_MAY_READ;
    probe->read_input = false;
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
            *bypass = (tr_bypass){arena->ids[row], world->now, world->rank, bypass->before, bypass->after};
        }
    }
    return (same && memory->count == arena->count) || remember(witness, ward, arena);
}

static bool guard_foreign(tr_witness *witness, tr_world *world, const tr_arena *arena) {
    tr_bypass *bypass = &witness->bypass;
    bool strayed = false;
    const bool ok = bypass->node.bits || !tr_foreign_has_strayed(world, arena, &strayed);
    if (strayed) {
        *bypass = (tr_bypass){arena->ids[0], world->now, world->rank, bypass->before, bypass->after};
    }
    return ok;
}

static bool trace(tr_witness *witness, tr_world *world, uint32_t type) {
    tr_digests *digests = &world->annex->digests;
    if (!TR_RESERVE(&witness->allocator, witness->traces, witness->traces.count + 1) ||
        (type && !tr_digest_update(digests, world, type, world->now))) {
        return false;
    }
    witness->traces.items[witness->traces.count++] =
        (tr_trace){world->now, (uint16_t)world->rank, (uint16_t)type, type ? digests->types.items[type].checksum : 0};
    return true;
}

static void after_system(tr_probe *probe, tr_world *world) {
    tr_witness *witness = (tr_witness *)probe;
    const tr_system_info *system = world->system;
    tr_touches *touches = &witness->touches[world->rank];
    const bool traced = world->now <= witness->traced_until;
    bool ok = !tr_foreign_flush(world) && (!traced || trace(witness, world, 0));
    if (traced) {
        tr_journal_publish(world);
    }
    touches->input |= probe->read_input;
    TR_EACH_TYPE(type, &world->stateful) {
        /* A system is handed the nodes of its own type without asking. */
        const bool written =
            probe->touched[type] & TR_MAY_ALTER || (type == system->type && system->stage != TR_STAGE_WATCH);
        if (probe->touched[type]) {
            tr_typeset_add(probe->touched[type] & TR_MAY_ALTER ? &touches->writes : &touches->reads, type);
        }
        for (tr_ward *ward = witness->wards; ward < witness->wards + TR_WARDS; ward++) {
            ok = ok && (!ward->world || guard(witness, world, ward, type, written && ward->world == world));
        }
        if (witness->wards[0].world && !written && world->types[type]->category == TR_FOREIGN) {
            ok = ok && guard_foreign(witness, world, world->arenas[type]);
        }
        ok = ok && (!traced || !written || trace(witness, world, type));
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
    bool ok = true;
    for (size_t i = 0; i < TR_WARDS; i++) {
        tr_ward *ward = &witness->wards[i];
        ward->world = worlds[i];
        if (ward->world) {
            ok = ok && TR_RESERVE(&witness->allocator, ward->memories, ward->world->highest_type + 1);
            TR_EACH_TYPE(type, &ward->world->stateful) {
                ok = ok && remember(witness, ward, ward->world->arenas[type]);
            }
        }
    }
    return ok;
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

/* What a type's checksum was once a system had returned, if any system up to that one wrote it in this tick. */
static const tr_trace *latest(const tr_witness *witness, const tr_trace *like) {
    const tr_trace *found = NULL;
    for (uint32_t i = 0; i < witness->traces.count; i++) {
        const tr_trace *t = &witness->traces.items[i];
        found = t->tick == like->tick && t->type == like->type && t->rank <= like->rank ? t : found;
    }
    return found;
}

static bool ran(const tr_witness *witness, const tr_trace *like) {
    const tr_trace *found = latest(witness, &(tr_trace){.tick = like->tick, .rank = like->rank});
    return found && found->rank == like->rank;
}

/* A write that only one run made may have changed nothing, so it counts only if the type ends up different. */
static bool is_different(const tr_trace *t, const tr_witness *rival, const tr_typeset *among) {
    const tr_trace *counterpart = latest(rival, t);
    return counterpart ? counterpart->checksum != t->checksum : tr_typeset_has(among, t->type);
}

const tr_trace *tr_witness_first_difference(const tr_witness *reference, const tr_witness *other, tr_tick tick,
                                            const tr_typeset *among) {
    const tr_trace *first = NULL;
    for (int side = 0; side < 2; side++) {
        const tr_witness *own = side ? other : reference;
        for (uint32_t i = 0; i < own->traces.count; i++) {
            const tr_trace *t = &own->traces.items[i];
            if (t->tick == tick && t->type && (!first || t->rank < first->rank) && ran(other, t) &&
                is_different(t, side ? reference : other, among)) {
                first = t;
            }
        }
    }
    return first;
}
