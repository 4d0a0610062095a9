/* Making an entity system's calls, in tasks that share nothing which they write. */
#include "entity_run.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/query_cache.h"

/* Several tasks for each thread even out the calls that take longer. */
enum { DEFAULT_MIN_CALLS = 256, TASKS_PER_THREAD = 4 };

tr_status tr_set_jobs(tr_world *world, const tr_jobs *jobs) {
    if (tr_require_idle(world, "tr_set_jobs")) {
        return TR_ERR_BUSY;
    }
    if (jobs && TR_REQUIRE_RESERVED(jobs, &world->run.error)) {
        return tr_raise(world);
    }
    if (jobs && (!jobs->run || jobs->threads - 1 >= TR_MAX_THREADS)) {
        return tr_refuse(world, jobs->threads > TR_MAX_THREADS ? TR_ERR_LIMIT : TR_ERR_INVALID,
                         "a job system needs a `run` function, and 1 to %d threads", TR_MAX_THREADS);
    }
    world->logic->jobs = jobs ? *jobs : (tr_jobs){0};
    return TR_OK;
}

/* By row, the entity that it belongs to. NULL if the type has both children and components. */
static const tr_id *entities_of(const tr_arena *arena) {
    if (!arena->has_children) {
        return arena->parents;
    }
    return arena->component_links.count == 0 ? arena->ids : NULL;
}

/* How many of `most` entities from a matching one on have parents of one type, and so are in the same indexes. */
static uint32_t length_in_same_indexes(const tr_entity_run *run, const uint32_t *rows, uint32_t most) {
    for (const tr_anchor *anchor = run->anchors; anchor < run->anchors + run->anchor_count; anchor++) {
        const tr_id *parents = anchor->arena->parents + rows[anchor->term];
        const bool checked = anchor > run->anchors && anchor[-1].term == anchor->term;
        uint64_t differences = 0;
        for (uint32_t i = 1; !checked && i < most; i++) {
            differences |= parents[i].bits ^ parents[0].bits;
        }
        for (uint32_t length = 1; differences >> TR_HASH_BITS && length < most; length++) {
            most = (parents[length].bits ^ parents[0].bits) >> TR_HASH_BITS ? length : most;
        }
    }
    return most;
}

/* How many entities from a matching one on lie side by side in every term, and in the same indexes. Components that
 * were added together stay so, and most calls then need no lookup. */
static uint32_t aligned_length(const tr_entity_run *run, const uint32_t *rows, uint32_t most) {
    const tr_id *first = entities_of(run->terms[0].arena);
    for (uint32_t t = 0; t < run->term_count; t++) {
        const tr_arena *arena = run->terms[t].arena;
        const tr_id *entities = entities_of(arena);
        if (!entities || rows[t] == TR_NONE || run->terms[t].output_kind == TR_OUTPUT_LIST) {
            return 1;
        }
        most = TR_MIN(most, arena->count - rows[t]);
        uint32_t length = t == 0 ? most : 1;
        /* One look at the far end spares the short runs a call. */
        if (length < most && tr_same(entities[rows[t] + most - 1], first[rows[0] + most - 1]) &&
            memcmp(entities + rows[t], first + rows[0], most * sizeof *first) == 0) {
            length = most;
        }
        while (length < most && tr_same(entities[rows[t] + length], first[rows[0] + length])) {
            length++;
        }
        most = length;
        for (length = 1; run->terms[t].may_await_start && length < most; length++) {
            most = arena->metas.items[rows[t] + length].flags & TR_AWAITS_START ? length : most;
        }
    }
    return length_in_same_indexes(run, rows, most);
}

/* The first anchor that has the entity, or NULL. */
static const tr_anchor *anchor_of(const tr_entity_run *run, const uint32_t *rows) {
    for (const tr_anchor *anchor = run->anchors; anchor < run->anchors + run->anchor_count; anchor++) {
        if (rows[anchor->term] != TR_NONE && tr_space_has(anchor->info, anchor->arena->parents[rows[anchor->term]])) {
            return anchor;
        }
    }
    return NULL;
}

static TR_INLINE void point_at_term(const tr_run_term *term, uint32_t t, const uint32_t *rows, tr_entity *entities,
                                    uint32_t length) {
    const size_t size = term->arena->size;
    if (rows[t] == TR_NONE) {
        entities->read[t] = entities->write[t] = NULL;
        return;
    }
    uint8_t *value = term->output + rows[term->output_kind == TR_OUTPUT_LIST ? 0 : t] * size;
    if (term->output_kind == TR_OUTPUT_LIST) {
        tr_copy(value, term->arena->values + rows[t] * size, term->arena->size);
    }
    TR_PREFETCH(value);
    for (uint32_t i = 0; term->writes && i < length; i++) {
        entities[i].read[t] = entities[i].write[t] = value + i * size;
    }
    for (uint32_t i = 0; !term->writes && i < length; i++) {
        entities[i].read[t] = value + i * size;
    }
}

/* Adds `length` aligned entities to the task's block. */
static TR_INLINE void add_to_block(const tr_entity_run *run, tr_task *task, const tr_anchor *anchor,
                                   const uint32_t *rows, uint32_t length) {
    const tr_arena *lead = run->terms[0].arena;
    const uint32_t first = rows[0];
    const tr_id *ids = lead->metas.items[first].flags & TR_IS_COMPONENT ? lead->parents : lead->ids;
    const size_t place = task->call.block_size;
    for (uint32_t i = 0; i < length; i++) {
        task->entities[place + i].id = ids[first + i];
        task->rows[place + i] = first + i;
    }
    for (uint32_t t = 0; t < run->term_count; t++) {
        point_at_term(&run->terms[t], t, rows, task->entities + place, length);
    }
    if (anchor) {
        const uint8_t *position = tr_arena_value(anchor->arena, rows[anchor->term]) + anchor->info->position_offset;
        const size_t size = anchor->arena->size;
        for (uint32_t i = 0; i < length; i++) {
            task->call.positions[place + i] = position + i * size;
        }
    }
    task->call.block_size += length;
}

/* Fills the task's block with the entities from place `at` of the run on, as long as they have the same anchor. Returns
 * the place after them. */
static uint32_t fill_block(const tr_entity_run *run, tr_task *task, uint32_t at, uint32_t end) {
    const bool partial = run->world->store.partial;
    tr_call *call = &task->call;
    const tr_anchor *anchor = NULL;
    uint32_t rows[TR_MAX_TERMS] = {0};
    call->block_size = 0;
    while (at < end && call->block_size < TR_CALL_BLOCK) {
        const uint32_t row = run->rows ? run->rows[at] : at;
        const bool matches =
            tr_match_entity(run, row, rows) &&
            !(partial && tr_writes_only_external(run->world, run->system->terms, run->term_count, rows));
        run->memo->called.items[row] = matches;
        if (!matches) {
            at++;
            continue;
        }
        const tr_anchor *own = anchor_of(run, rows);
        if (call->block_size > 0 && own != anchor) {
            break;
        }
        anchor = own;
        const uint32_t length =
            run->rows || partial ? 1 : aligned_length(run, rows, TR_MIN(end - at, TR_CALL_BLOCK - call->block_size));
        if (length == 1) {
            add_to_block(run, task, anchor, rows, 1);
        } else {
            add_to_block(run, task, anchor, rows, length);
            memset(run->memo->called.items + row, true, length);
        }
        at += length;
    }
    call->dimensions = anchor ? anchor->info->dimensions : 0;
    call->reach = anchor ? call->log.reach[anchor - run->anchors] : NULL;
    call->lookahead.foreseen = 0;
    return at;
}

/* Makes the block's calls, until one fails. */
static void call_block(const tr_entity_run *run, tr_task *task) {
    tr_entity_fn *const each = run->system->call.entity;
    void *const user = run->system->user;
    tr_call *call = &task->call;
    for (uint32_t place = 0, size = call->block_size; place < size && !task->world.run.fault.status; place++) {
        call->place = place;
        call->entity = task->entities[place].id;
        call->row = task->rows[place];
        task->world.run.error.status = TR_OK;
        task->world.run.lag_seat = 0;
        each(&task->world, &task->entities[place], user);
    }
    call->calls_before += call->block_size;
}

static void enter_task(tr_task *task, const tr_entity_run *run) {
    task->world = *run->world;
    task->world.run.awaits_calls = false;
    task->world.run.observer = NULL;
    task->world.run.call = &task->call;
    task->call.recording = tr_memos_are_kept(run->world);
    task->call.allocator = &run->world->allocator;
    task->call.calls_before = task->call.lookahead.next_call = 0;
    task->call.lookahead.space = (tr_space){0};
    tr_call_log_clear(&task->call.log);
    memset(task->entities, 0, TR_MIN(run->row_count, TR_CALL_BLOCK) * sizeof *task->entities);
}

static void run_task(void *batch, uint32_t number) {
    const tr_entity_run *run = batch;
    tr_task *task = run->world->logic->tasks.items[number];
    const uint32_t end = (uint32_t)((uint64_t)run->row_count * (number + 1) / run->task_count);
    uint32_t at = (uint32_t)((uint64_t)run->row_count * number / run->task_count);
    enter_task(task, run);
    while (at < end && !task->world.run.fault.status) {
        at = fill_block(run, task, at, end);
        call_block(run, task);
    }
}

static bool reserve_tasks(tr_world *world, uint32_t count) {
    tr_logic *logic = world->logic;
    while (logic->tasks.count < count) {
        tr_task *task = TR_RESERVE(&world->allocator, logic->tasks, count)
                            ? tr_alloc_zero(&world->allocator, 1, sizeof *task)
                            : NULL;
        if (!task) {
            return false;
        }
        logic->tasks.items[logic->tasks.count++] = task;
    }
    return true;
}

tr_status tr_make_calls(tr_entity_run *run) {
    tr_world *world = run->world;
    const tr_jobs *jobs = &world->logic->jobs;
    const uint32_t most = jobs->threads > 1 ? jobs->threads * TASKS_PER_THREAD : 1;
    const uint32_t worthwhile = run->row_count / (jobs->min_calls ? jobs->min_calls : DEFAULT_MIN_CALLS);
    run->task_count = run->row_count > 0 ? TR_MAX(TR_MIN(worthwhile, most), 1) : 0;
    if (!reserve_tasks(world, run->task_count)) {
        return tr_out_of_memory(world);
    }
    static const uint8_t no_access[TR_TYPE_END];
    const uint8_t *const access = world->run.access;
    world->run.access = no_access;
    world->run.awaits_calls = true;
    if (run->task_count > 1) {
        jobs->run(jobs->user, run_task, run, run->task_count);
    } else if (run->task_count == 1) {
        run_task(run, 0);
    }
    world->run.access = access;
    world->run.awaits_calls = false;
    for (uint32_t i = 0; i < run->task_count; i++) {
        const tr_error *fault = &world->logic->tasks.items[i]->world.run.fault;
        if (fault->status) {
            world->run.error = *fault;
            return tr_raise(world);
        }
    }
    return TR_OK;
}

void tr_tasks_destroy(tr_world *world) {
    for (uint32_t i = 0; i < world->logic->tasks.count; i++) {
        tr_task *task = world->logic->tasks.items[i];
        tr_call_log_release(&task->call.log, &world->allocator);
        tr_selection_free_list(&task->call.selections, &world->allocator);
        tr_map_release(&task->call.recalled, &world->allocator);
        tr_free(&world->allocator, task->call.discarded.block);
        tr_free(&world->allocator, task);
    }
    tr_free(&world->allocator, (void *)world->logic->tasks.items);
    memset(&world->logic->tasks, 0, sizeof world->logic->tasks);
}
