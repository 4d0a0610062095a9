/* Queries over components whose rows are in different orders. */
#include "support/heap.h"
#include "support/sandbox.h"

enum { UNITS = 1000, HAT_BONUS = 5000 };

static tr_world *world;
static heap memory;
static tr_id units[UNITS];

/* Unit n has a Head of n and, unless it is among the first ten, a Hat of n + HAT_BONUS. */
static void set_up(void) {
    world = sandbox_create(&(tr_world_desc){.history = 8, .allocator = heap_allocator(&memory)});
    for (int32_t n = 0; n < UNITS; n++) {
        units[n] = must_add_unit(world, n);
        must_add_component(world, units[n], HEAD, n);
    }
    for (int32_t i = 0; i < UNITS; i++) {
        const int32_t n = i * 37 % UNITS;
        if (n >= 10) {
            must_add_component(world, units[n], HAT, n + HAT_BONUS);
        }
    }
}

static void tear_down(void) {
    tr_world_destroy(world);
    require_equal(memory.bytes, 0);
}

TestSuite(gather, .init = set_up, .fini = tear_down);

typedef struct survey {
    uint32_t spans, rows;
    const Number *hats[UNITS]; /* by the number of the head */
} survey;

static void take_survey(tr_world *w, void *user) {
    survey *seen = user;
    *seen = (survey){0};
    tr_span s = tr_query(w, &(tr_query_desc){.terms = {{HEAD}, {HAT, TR_OPTIONAL_READ}}});
    for (; tr_next(&s); seen->spans++) {
        const Number *heads = s.read[0];
        const Number *hats = s.read[1];
        for (uint32_t i = 0; i < s.count; i++, seen->rows++) {
            const Number *hat = tr_read(w, s.parents[i], HAT);
            require_equal(hats ? hats[i].n : -1, hat ? hat->n : -1);
            seen->hats[heads[i].n] = hats ? &hats[i] : NULL;
        }
    }
}

static void raise_hats(tr_world *w, void *user) {
    take_survey(w, user);
    for (int32_t n = 10; n < UNITS; n++) {
        const int32_t raised = ++((Number *)tr_write(w, units[n], HAT))->n;
        require_equal(((const survey *)user)->hats[n]->n, raised);
    }
}

Test(gather, a_reader_gets_long_spans_of_current_values_and_a_writer_gets_the_values_themselves) {
    static survey reader;
    static survey writer;
    must_add_system(world, &(tr_system_desc){"read", take_survey, &reader, .reads = {UNIT, HEAD, HAT}});
    must_add_system(world, &(tr_system_desc){"write", raise_hats, &writer, .reads = {UNIT, HEAD}, .writes = {HAT}});
    run_ticks(world, 3);
    require_ok(world, tr_rewind(world, 1));
    run_ticks(world, 1);
    require_equal(reader.rows, UNITS);
    require_equal(writer.rows, UNITS);
    require(reader.spans < 10, "%u spans", reader.spans);
}

static void hold_spans_while_heads_go(tr_world *w, void *user) {
    static survey first;
    static survey later;
    (void)user;
    take_survey(w, &first);
    require(first.spans < 10, "%u spans", first.spans);
    for (uint32_t gone = 1; gone <= 2; gone++) {
        require_ok(w, tr_dispose(w, tr_component(w, units[10 * tr_now(w) + gone], HEAD)));
        take_survey(w, &later);
        require_equal(later.rows, first.rows - gone);
    }
    for (int32_t n = 0; n < UNITS; n++) {
        require(!first.hats[n] || first.hats[n]->n == n + HAT_BONUS, "the pointer to hat %d went stale", n);
    }
}

Test(gather, spans_outlast_later_spans_and_later_queries_of_a_changed_tree) {
    must_add_system(world,
                    &(tr_system_desc){"hold", hold_spans_while_heads_go, .reads = {UNIT, HAT}, .writes = {HEAD}});
    run_ticks(world, 3);
}

static void put_on_hats(tr_world *w, void *user) {
    (void)user;
    tr_span s = tr_query(w, &(tr_query_desc){.terms = {{HEAD, TR_WRITE}, {HAT}}});
    while (tr_next(&s)) {
        for (uint32_t i = 0; i < s.count; i++) {
            ((Number *)s.write[0])[i].n += ((const Number *)s.read[1])[i].n;
        }
    }
}

Test(gather, a_step_that_runs_out_of_memory_can_be_retried_and_rewound) {
    must_add_system(world, &(tr_system_desc){"put on", put_on_hats, .reads = {HAT}, .writes = {HEAD}});
    const uint64_t before = checksum_now(world);
    tr_status status = TR_ERR_NO_MEMORY;
    /* What a failed step allocated is kept, so with one more each time, every allocation fails in turn. */
    for (int tries = 0; tries < 100 && status == TR_ERR_NO_MEMORY; tries++) {
        memory.fail_from = memory.allocations + 2;
        status = tr_step(world, NULL);
    }
    memory.fail_from = 0;
    require_ok(world, status);
    for (int32_t n = 0; n < UNITS; n++) {
        require_equal(number_of(world, units[n], HEAD), n < 10 ? n : 2 * n + HAT_BONUS);
    }
    require_ok(world, tr_rewind(world, 0));
    require_equal(checksum_now(world), before);
}
