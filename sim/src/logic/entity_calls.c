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

/* As a query does, a partial world leaves out an entity whose written terms are all external. */
static bool writes_only_external(const tr_entity_run *run, const uint32_t *rows) {
    bool any = false;
    for (uint32_t t = 0; t < run->term_count; t++) {
        if (run->terms[t].writes && rows[t] != TR_NONE) {
            if (!(run->terms[t].arena->metas.items[rows[t]].flags & TR_IS_EXTERNAL)) {
                return false;
            }
            any = true;
        }
    }
    return any;
}

static TR_INLINE void point_at_terms(const tr_entity_run *run, const uint32_t *rows, tr_entity *entity) {
    for (uint32_t t = 0; t < run->term_count; t++) {
        const tr_run_term *term = &run->terms[t];
        const size_t size = term->arena->size;
        uint8_t *value = rows[t] == TR_NONE ? NULL : term->output + rows[t] * size;
        if (term->output_kind == TR_OUTPUT_LIST && value) {
            value = term->output + rows[0] * size;
            tr_copy(value, term->arena->values + rows[t] * size, term->arena->size);
        }
        entity->read[t] = value;
        entity->write[t] = term->writes ? value : NULL;
    }
}

static void enter_task(tr_task *task, const tr_entity_run *run) {
    task->world = *run->world;
    task->world.run.awaits_calls = false;
    task->world.run.observer = NULL;
    task->world.run.call = &task->call;
    task->call.recording = tr_memos_are_kept(run->world);
    task->call.anchors = run->anchors;
    task->call.anchor_count = run->anchor_count;
    task->call.allocator = &run->world->allocator;
    tr_call_log_clear(&task->call.log);
}

static void run_task(void *batch, uint32_t number) {
    const tr_entity_run *run = batch;
    tr_task *task = run->world->logic->tasks.items[number];
    tr_world *world = &task->world;
    tr_call *call = &task->call;
    tr_entity_fn *const each = run->system->call.entity;
    uint8_t *const called = run->memo->called.items;
    const uint32_t end = (uint32_t)((uint64_t)run->row_count * (number + 1) / run->task_count);
    tr_entity entity = {0};
    uint32_t calls = 0;
    enter_task(task, run);
    for (uint32_t i = (uint32_t)((uint64_t)run->row_count * number / run->task_count);
         i < end && !world->run.fault.status; i++) {
        const uint32_t row = run->rows ? run->rows[i] : i;
        const bool matches =
            tr_match_entity(run, row, call->rows) && !(world->store.partial && writes_only_external(run, call->rows));
        called[row] = matches;
        if (matches) {
            point_at_terms(run, call->rows, &entity);
            entity.id = call->entity = tr_entity_id(run->terms[0].arena, row);
            world->run.error.status = TR_OK;
            each(world, &entity, run->system->user);
            calls++;
        }
    }
    task->calls = calls;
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
