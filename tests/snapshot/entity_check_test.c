/* The determinism check must name an entity system that cheats through its user pointer, even where every straight run
 * and every full rollback gives the same result. */
#include "support/sandbox.h"

enum { UNITS = 64 };

typedef enum cheat { HONEST, READS_A_COPY, COUNTS_ITS_CALLS } cheat;

static cheat chosen;
static int32_t shared;
static const tr_jobs *jobs;

/* This sets it in every tick before it is used, so no state passes from one tick or world to another. */
static void prepare(tr_world *world, void *user) {
    (void)user;
    const int32_t button = ((const Number *)tr_input(world, 2))->n & 0xFF;
    shared = chosen == READS_A_COPY ? button : 0;
}

static void suspect(tr_world *world, const tr_entity *entity, void *user) {
    (void)world;
    ((Number *)entity->write[0])->n += *(int32_t *)user;
    *(int32_t *)user += chosen == COUNTS_ITS_CALLS;
}

static void define(tr_world *world, void *context) {
    (void)context;
    register_number(world, &(tr_type_desc){.name = "Unit"});
    tr_add_system(world, &(tr_system_desc){"prepare", prepare});
    tr_add_system(world, &(tr_system_desc){"suspect", .user = &shared, .each = suspect,
                                           .query = &(tr_query_desc){{{UNIT, TR_WRITE}}}});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    for (int32_t i = 0; i < UNITS; i++) {
        must_add_unit(world, i);
    }
}

static tr_status check(cheat how, tr_check_report *report) {
    static const tr_game game = {"cheat", .input = {TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}},
                                 .define = define, .start = start};
    chosen = how;
    return tr_check(&(tr_check_desc){&game, .ticks = 40, .jobs = jobs}, report);
}

static void require_named(cheat how) {
    tr_check_report report;
    cr_assert_eq(check(how, &report), TR_ERR_DIVERGED, "%s", report.message);
    cr_assert_str_eq(report.system, "suspect", "%s", report.message);
}

Test(entity_check, passes_an_entity_system_that_only_reads_a_constant) {
    tr_check_report report;
    cr_assert_eq(check(HONEST, &report), TR_OK, "%s", report.message);
}

Test(entity_check, names_an_entity_system_that_reads_what_reuse_cannot_see) {
    require_named(READS_A_COPY);
}

Test(entity_check, names_an_entity_system_that_depends_on_the_order_of_its_calls) {
    require_named(COUNTS_ITS_CALLS);
}

/* Stands in for a thread that overwrites memory which the calls share. */
static void run_and_disturb(void *user, tr_task_fn *run_task, void *batch, uint32_t count) {
    for (uint32_t task = 0; task < count; task++) {
        run_task(batch, task);
        shared += *(int32_t *)user;
    }
}

Test(entity_check, names_an_entity_system_that_differs_only_on_the_callers_threads) {
    int32_t disturbance = 0;
    tr_check_report report;
    jobs = &(tr_jobs){run_and_disturb, &disturbance, .threads = 3};
    cr_assert_eq(check(HONEST, &report), TR_OK, "%s", report.message);
    require_named(COUNTS_ITS_CALLS);
    disturbance = 1;
    require_named(HONEST);
}

Test(entity_check, refuses_a_job_system_that_cannot_run) {
    tr_check_report report;
    jobs = &(tr_jobs){.threads = 2};
    cr_assert_eq(check(HONEST, &report), TR_ERR_INVALID);
    cr_assert(strstr(report.message, "job system"), "%s", report.message);
}
