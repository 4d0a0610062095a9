/* Making an entity system's calls, in tasks that share nothing which they write. */
#include "entity_run.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/query_cache.h"

/* Several tasks for each thread even out the calls that take longer. */
enum { DEFAULT_MIN_CALLS = 256, TASKS_PER_THREAD = 4 };
/* This bounds the comparisons that are wasted where only some terms are aligned. */
enum { MAX_ALIGNED = 64 };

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
        while (length < most && tr_same(entities[rows[t] + length], first[rows[0] + length])) {
            length++;
        }
        most = length;
        for (length = 1; run->terms[t].may_await_start && length < most; length++) {
            most = arena->metas.items[rows[t] + length].flags & TR_AWAITS_START ? length : most;
        }
    }
    for (const tr_anchor *anchor = run->anchors; anchor < run->anchors + run->anchor_count; anchor++) {
        const tr_id *parents = anchor->arena->parents + rows[anchor->term];
        const bool checked = anchor > run->anchors && anchor[-1].term == anchor->term;
        for (uint32_t length = 1; !checked && length < most; length++) {
            most = (parents[length].bits ^ parents[0].bits) >> TR_HASH_BITS ? length : most;
        }
    }
    return most;
}

/* Returns the size of the value that holds the position. */
static size_t choose_anchor(const tr_entity_run *run, const uint32_t *rows, tr_call *call) {
    call->dimensions = 0;
    for (uint32_t i = 0; call->recording && i < run->anchor_count; i++) {
        const tr_anchor *anchor = &run->anchors[i];
        const uint32_t row = rows[anchor->term];
        if (row != TR_NONE && tr_space_has(anchor->info, anchor->arena->parents[row])) {
            call->dimensions = anchor->info->dimensions;
            call->position = tr_arena_value(anchor->arena, row) + anchor->info->position_offset;
            call->reach = call->log.reach[i];
            return anchor->arena->size;
        }
    }
    return 0;
}

/* The entity that a task's calls are given, and how far each of its pointers moves for the next in a row. */
typedef struct cursor {
    tr_entity entity;
    size_t sizes[TR_MAX_TERMS];
    uint32_t written[TR_MAX_TERMS], written_count; /* the terms that write */
} cursor;

static void point_at_terms(const tr_entity_run *run, const uint32_t *rows, tr_entity *entity) {
    for (uint32_t t = 0; t < run->term_count; t++) {
        const tr_run_term *term = &run->terms[t];
        const size_t size = term->arena->size;
        uint8_t *value = NULL;
        if (rows[t] != TR_NONE && term->output_kind == TR_OUTPUT_LIST) {
            value = term->output + rows[0] * size;
            tr_copy(value, term->arena->values + rows[t] * size, term->arena->size);
        } else if (rows[t] != TR_NONE) {
            value = term->output + rows[t] * size;
        }
        entity->read[t] = value;
        entity->write[t] = term->writes ? value : NULL;
    }
}

/* Calls for `length` aligned entities, until one fails. */
static void call_aligned(const tr_entity_run *run, tr_task *task, cursor *c, const uint32_t *rows, uint32_t length) {
    tr_entity_fn *const each = run->system->call.entity;
    void *const user = run->system->user;
    const tr_arena *lead = run->terms[0].arena;
    const tr_id *entities = lead->metas.items[rows[0]].flags & TR_IS_COMPONENT ? lead->parents : lead->ids;
    const size_t anchor_size = choose_anchor(run, rows, &task->call);
    const uint32_t term_count = run->term_count;
    const uint32_t last = rows[0] + length - 1;
    point_at_terms(run, rows, &c->entity);
    for (uint32_t row = rows[0];; row++) {
        c->entity.id = task->call.entity = entities[row];
        task->call.row = row;
        task->world.run.error.status = TR_OK;
        each(&task->world, &c->entity, user);
        if (row == last || task->world.run.fault.status) {
            return;
        }
        for (uint32_t t = 0; t < term_count; t++) {
            c->entity.read[t] = (const uint8_t *)c->entity.read[t] + c->sizes[t];
        }
        for (uint32_t i = 0; i < c->written_count; i++) {
            c->entity.write[c->written[i]] = (uint8_t *)c->entity.write[c->written[i]] + c->sizes[c->written[i]];
        }
        if (anchor_size) {
            task->call.position += anchor_size;
        }
    }
}

static void enter_task(tr_task *task, const tr_entity_run *run) {
    task->world = *run->world;
    task->world.run.awaits_calls = false;
    task->world.run.observer = NULL;
    task->world.run.call = &task->call;
    task->call.recording = tr_memos_are_kept(run->world);
    task->call.allocator = &run->world->allocator;
    tr_call_log_clear(&task->call.log);
}

static void run_task(void *batch, uint32_t number) {
    const tr_entity_run *run = batch;
    tr_task *task = run->world->logic->tasks.items[number];
    const bool partial = run->world->store.partial;
    const uint32_t end = (uint32_t)((uint64_t)run->row_count * (number + 1) / run->task_count);
    uint32_t at = (uint32_t)((uint64_t)run->row_count * number / run->task_count);
    uint32_t rows[TR_MAX_TERMS] = {0};
    cursor c = {0};
    for (uint32_t t = 0; t < run->term_count; t++) {
        c.sizes[t] = run->terms[t].arena->size;
        c.written[c.written_count] = t;
        c.written_count += run->terms[t].writes;
    }
    enter_task(task, run);
    task->calls = 0;
    while (at < end && !task->world.run.fault.status) {
        const uint32_t row = run->rows ? run->rows[at] : at;
        const bool matches =
            tr_match_entity(run, row, rows) &&
            !(partial && tr_writes_only_external(run->world, run->system->terms, run->term_count, rows));
        const uint32_t length =
            matches && !run->rows && !partial ? aligned_length(run, rows, TR_MIN(end - at, MAX_ALIGNED)) : 1;
        run->memo->called.items[row] = matches;
        if (length > 1) {
            memset(run->memo->called.items + row, true, length);
        }
        if (matches) {
            call_aligned(run, task, &c, rows, length);
            task->calls += length;
        }
        at += length;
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
