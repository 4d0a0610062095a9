#include "schedule.h"

#include "dispatch.h"
#include "sim/src/store/create.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/journal.h"

#include <stdlib.h>

static const tr_field schedule_fields[] = {TR_FIELD(tr_schedule, to),    TR_FIELD(tr_schedule, due),
                                           TR_FIELD(tr_schedule, made),  TR_FIELD(tr_schedule, order),
                                           TR_FIELD(tr_schedule, every), TR_FIELD(tr_schedule, left)};

uint32_t tr_schedule_append_fields(tr_field *fields, uint32_t payload_size) {
    const uint32_t offset = (payload_size + 7) / 8 * 8;
    while (fields->name) {
        fields++;
    }
    *fields = (tr_field){.name = "(pending)",
                         .kind = TR_KIND_STRUCT,
                         .offset = offset,
                         .size = sizeof(tr_schedule),
                         .fields = schedule_fields,
                         .field_count = TR_COUNT_OF(schedule_fields)};
    return offset + (uint32_t)sizeof(tr_schedule);
}

tr_id tr_schedule_create(tr_world *world, tr_node_desc desc, tr_node parent, tr_id to, uint32_t after, uint32_t every) {
    const tr_type_info *info = world->registry.types[desc.type.number];
    const tr_schedule schedule = {to,
                                  tr_ticks_from_now(world, after),
                                  world->history.now,
                                  (uint64_t)world->run.rank << 32 | world->run.sequence->ordinal,
                                  every,
                                  0};
    uint8_t value[TR_MAX_PAYLOAD + sizeof schedule] = {0};
    tr_layout_copy_clean(&info->payload, value, desc.value);
    memcpy(value + info->layout.size - sizeof schedule, &schedule, sizeof schedule);
    desc.value = value;
    /* Naming the cause keeps the id from being implied by the parent's, which a restarted timer would get again. */
    desc.cause = parent.arena->ids[parent.row];
    return tr_require_handler(world, info) ? (tr_id){0} : tr_create_under(world, &desc, parent);
}

tr_schedule *tr_schedule_write(tr_world *world, tr_node node) {
    if (!tr_journal_save_value(world, node.arena, node.row)) {
        tr_out_of_memory(world);
        return NULL;
    }
    tr_arena_mark_pending(node.arena, node.row);
    return tr_schedule_of(node);
}

/* Pushes the due rows among 64 onto world->store.walk, and notes when to look there again. */
static bool scan(tr_world *world, tr_arena *arena, uint32_t group) {
    tr_tick earliest_due = UINT64_MAX;
    if (!TR_RESERVE(&world->allocator, world->store.walk, world->store.walk.count + 64)) {
        return false;
    }
    for (tr_node node = {arena, group * 64}; node.row < TR_MIN(group * 64 + 64, arena->count); node.row++) {
        const tr_schedule *schedule = tr_schedule_of(node);
        earliest_due = TR_MIN(earliest_due, schedule->due);
        if (schedule->due <= world->history.now) {
            world->store.walk.items[world->store.walk.count++] = node;
        }
    }
    arena->earliest_due.items[group] = earliest_due;
    arena->pending.words[group] = 0;
    return true;
}

/* The same for 64 such groups. */
static bool scan_region(tr_world *world, tr_arena *arena, uint32_t region, uint32_t groups) {
    tr_tick earliest_due = UINT64_MAX;
    for (uint32_t group = region * 64; group < TR_MIN(region * 64 + 64, groups); group++) {
        if ((arena->pending.words[group] || arena->earliest_due.items[group] <= world->history.now) &&
            !scan(world, arena, group)) {
            return false;
        }
        earliest_due = TR_MIN(earliest_due, arena->earliest_due.items[group]);
    }
    arena->earliest_due_in_region.items[region] = earliest_due;
    arena->pending.summary[region] = 0;
    return true;
}

static bool push_due(tr_world *world, tr_arena *arena) {
    const uint32_t groups = (arena->count + 63) / 64;
    const uint32_t regions = (groups + 63) / 64;
    bool ok = TR_RESERVE(&world->allocator, arena->earliest_due, groups) &&
              TR_RESERVE(&world->allocator, arena->earliest_due_in_region, regions);
    for (uint32_t region = 0; ok && region < regions; region++) {
        if (arena->pending.summary[region] || arena->earliest_due_in_region.items[region] <= world->history.now) {
            ok = scan_region(world, arena, region, groups);
        }
    }
    return ok;
}

static int in_creation_order(const void *a, const void *b) {
    const tr_node *nodes[] = {a, b};
    const tr_schedule *x = tr_schedule_of(*nodes[0]);
    const tr_schedule *y = tr_schedule_of(*nodes[1]);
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
    if (tr_schedule_of(node)->every) {
        tr_schedule *schedule = tr_schedule_write(world, node);
        if (schedule) {
            schedule->due = tr_ticks_from_now(world, schedule->every);
        }
        return schedule ? TR_OK : TR_ERR_NO_MEMORY;
    }
    /* The handler need not declare the parent's type for this, since nothing about the parent is learned. */
    const uint8_t *declared = world->run.access;
    world->run.access = world->registry.sim_access;
    const tr_status status = tr_dispose(world, node.arena->ids[node.row]);
    world->run.access = declared;
    return status;
}

void tr_run_due(tr_world *world, const tr_system_info *system, tr_due_fn *handle) {
    if (!push_due(world, world->store.arenas[system->type])) {
        tr_out_of_memory(world);
    }
    const uint32_t count = world->store.walk.count;
    tr_note_handled(world, count > 0);
    if (count > 1) {
        qsort(world->store.walk.items, count, sizeof(tr_node), in_creation_order);
    }
    for (uint32_t i = 0; i < count && !world->run.fault.status; i++) {
        /* An earlier handler may have cancelled or paused this one. */
        const tr_node node = world->store.walk.items[i];
        const tr_schedule *schedule = tr_schedule_of(node);
        if (!(tr_node_meta(node)->flags & (TR_IS_DISPOSED | TR_IS_EXTERNAL)) && !schedule->left &&
            schedule->due <= world->history.now && !renew_or_dispose(world, node)) {
            handle(world, system, node.arena->ids[node.row], schedule->to, tr_arena_value(node.arena, node.row));
        }
    }
    world->store.walk.count = 0;
}
