#include "appointment.h"

#include "create.h"
#include "guard.h"
#include "journal.h"

#include <stdlib.h>

static const tr_field appointment_fields[] = {TR_FIELD(tr_appointment, to),    TR_FIELD(tr_appointment, due),
                                              TR_FIELD(tr_appointment, made),  TR_FIELD(tr_appointment, order),
                                              TR_FIELD(tr_appointment, every), TR_FIELD(tr_appointment, left)};

uint32_t tr_appointment_append(tr_field *fields, uint32_t payload_size) {
    const uint32_t offset = (payload_size + 7) / 8 * 8;
    while (fields->name) {
        fields++;
    }
    *fields = (tr_field){.name = "(pending)",
                         .kind = TR_KIND_STRUCT,
                         .offset = offset,
                         .size = sizeof(tr_appointment),
                         .fields = appointment_fields,
                         .field_count = TR_COUNT_OF(appointment_fields)};
    return offset + (uint32_t)sizeof(tr_appointment);
}

tr_id tr_appointment_make(tr_world *world, tr_node_desc desc, tr_node parent, tr_id to, uint32_t after,
                          uint32_t every) {
    const tr_type_info *info = world->types[desc.type.number];
    const tr_appointment appointment = {to,         tr_ticks_from_now(world, after),
                                        world->now, (uint64_t)world->rank << 32 | world->sequence->ordinal,
                                        every,      0};
    uint8_t value[TR_MAX_PAYLOAD + sizeof appointment] = {0};
    tr_layout_copy_clean(&info->payload, value, desc.value);
    memcpy(value + info->layout.size - sizeof appointment, &appointment, sizeof appointment);
    desc.value = value;
    /* Naming the cause keeps the id from being implied by the parent's, which a restarted timer would get again. */
    desc.cause = parent.arena->ids[parent.row];
    return tr_require_handler(world, info) ? (tr_id){0} : tr_create_under(world, &desc, parent);
}

tr_appointment *tr_appointment_write(tr_world *world, tr_node node) {
    if (!tr_journal_save_value(world, node.arena, node.row)) {
        tr_out_of_memory(world);
        return NULL;
    }
    tr_arena_alert(node.arena, node.row);
    return tr_appointment_of(node);
}

/* Pushes the due rows among 64 onto world->walk, and notes when to look there again. */
static bool survey(tr_world *world, tr_arena *arena, uint32_t group) {
    tr_tick soonest = UINT64_MAX;
    if (!TR_RESERVE(&world->allocator, world->walk, world->walk.count + 64)) {
        return false;
    }
    for (tr_node node = {arena, group * 64}; node.row < TR_MIN(group * 64 + 64, arena->count); node.row++) {
        const tr_appointment *appointment = tr_appointment_of(node);
        soonest = TR_MIN(soonest, appointment->due);
        if (appointment->due <= world->now) {
            world->walk.items[world->walk.count++] = node;
        }
    }
    arena->soonest.items[group] = soonest;
    arena->alerts.words[group] = 0;
    return true;
}

/* The same for 64 such groups. */
static bool survey_region(tr_world *world, tr_arena *arena, uint32_t region, uint32_t groups) {
    tr_tick soonest = UINT64_MAX;
    for (uint32_t group = region * 64; group < TR_MIN(region * 64 + 64, groups); group++) {
        if ((arena->alerts.words[group] || arena->soonest.items[group] <= world->now) && !survey(world, arena, group)) {
            return false;
        }
        soonest = TR_MIN(soonest, arena->soonest.items[group]);
    }
    arena->soonest_in_region.items[region] = soonest;
    arena->alerts.summary[region] = 0;
    return true;
}

static bool push_due(tr_world *world, tr_arena *arena) {
    const uint32_t groups = (arena->count + 63) / 64;
    const uint32_t regions = (groups + 63) / 64;
    bool ok = TR_RESERVE(&world->allocator, arena->soonest, groups) &&
              TR_RESERVE(&world->allocator, arena->soonest_in_region, regions);
    for (uint32_t region = 0; ok && region < regions; region++) {
        if (arena->alerts.summary[region] || arena->soonest_in_region.items[region] <= world->now) {
            ok = survey_region(world, arena, region, groups);
        }
    }
    return ok;
}

static int as_made(const void *a, const void *b) {
    const tr_node *nodes[] = {a, b};
    const tr_appointment *x = tr_appointment_of(*nodes[0]);
    const tr_appointment *y = tr_appointment_of(*nodes[1]);
    if (x->made != y->made) {
        return x->made < y->made ? -1 : 1;
    }
    if (x->order != y->order) {
        return x->order < y->order ? -1 : 1;
    }
    /* Only restored values can tie. */
    return (nodes[0]->row > nodes[1]->row) - (nodes[0]->row < nodes[1]->row);
}

static tr_status renew_or_dispose(tr_world *world, tr_node node) {
    if (tr_appointment_of(node)->every) {
        tr_appointment *appointment = tr_appointment_write(world, node);
        if (appointment) {
            appointment->due = tr_ticks_from_now(world, appointment->every);
        }
        return appointment ? TR_OK : TR_ERR_NO_MEMORY;
    }
    /* The handler need not declare the parent's type for this, since nothing about the parent is learned. */
    const uint8_t *declared = world->access;
    world->access = world->sim_access;
    const tr_status status = tr_dispose(world, node.arena->ids[node.row]);
    world->access = declared;
    return status;
}

void tr_appointments_keep(tr_world *world, const tr_system_info *system, tr_keep_fn *keep) {
    if (!push_due(world, world->arenas[system->type])) {
        tr_out_of_memory(world);
    }
    const uint32_t count = world->walk.count;
    if (count > 1) {
        qsort(world->walk.items, count, sizeof(tr_node), as_made);
    }
    for (uint32_t i = 0; i < count && !world->fault.status; i++) {
        /* An earlier one may have cancelled or paused it. */
        const tr_node node = world->walk.items[i];
        const tr_appointment *appointment = tr_appointment_of(node);
        if (!(tr_node_meta(node)->flags & (TR_IS_DEAD | TR_IS_MIRRORED)) && !appointment->left &&
            appointment->due <= world->now && !renew_or_dispose(world, node)) {
            keep(world, system, node.arena->ids[node.row], appointment->to, tr_arena_value(node.arena, node.row));
        }
    }
    world->walk.count = 0;
}
