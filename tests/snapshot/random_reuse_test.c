/* Rollback by entity on random games: a world that reuses calls, one that rolls back in full and a straight run give
 * the same nodes, checksums, confirmed effects and outgoing messages. */
#include "model/entity_trial.h"
#include "support/expect.h"
#include "support/serial_jobs.h"

#include <inttypes.h>

enum { UNITS = 150, TICKS = 32 };

Test(random_reuse, equals_a_straight_run_and_full_rollbacks_at_every_tick) {
    const uint64_t games = seed_count(32);
    entity_coverage total = {0};
    for (uint64_t seed = 1; seed <= games; seed++) {
        entity_trial_run(&(entity_trial_desc){seed, seed % 3 ? 8 : 4, UNITS, TICKS}, &total);
    }
    cr_log_info("%" PRIu64 " calls were reused and %" PRIu64 " re-run; %" PRIu64 " of %" PRIu64 " rollbacks did both",
                total.reused, total.rerun, total.partial_rollbacks, total.rollbacks);
    cr_assert_geq(total.reused, total.rerun / 2);
    cr_assert_geq(total.partial_rollbacks, total.rollbacks / 2);
    for (tr_rerun_cause cause = 0; cause < TR_RERUN_CAUSES; cause++) {
        cr_assert_geq(total.by_cause[cause], games, "few calls were re-run as '%s'", tr_rerun_cause_name(cause));
    }
    const uint64_t cases[] = {total.skipped_systems, total.failed_steps, total.failed_rollbacks,
                              total.corrections,     total.edits,        total.rewinds,
                              total.loads,           total.effects,      total.messages};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_geq(cases[i], games / 8, "case %zu came up only %" PRIu64 " times", i, cases[i]);
    }
}

Test(random_reuse, equals_a_straight_run_with_a_history_of_0_or_1) {
    entity_coverage total = {0};
    for (uint64_t seed = 1; seed <= seed_count(8); seed++) {
        entity_trial_run(&(entity_trial_desc){seed, seed / 2 % 2, UNITS, TICKS}, &total);
    }
    cr_assert_gt(total.reused, 0);
}

/* Types run empty here, and a few rows are a large share. */
Test(random_reuse, equals_a_straight_run_in_small_worlds) {
    entity_coverage total = {0};
    for (uint64_t seed = 1; seed <= seed_count(30); seed++) {
        entity_trial_run(&(entity_trial_desc){seed, 6, 3 + seed % 30, 2 * TICKS}, &total);
    }
    cr_assert_gt(total.reused, 0);
}

/* Only here is a quarter of the rows more than the engine always compares. */
Test(random_reuse, equals_a_straight_run_in_large_worlds) {
    entity_coverage total = {0};
    for (uint64_t seed = 1; seed <= 1 + seed_count(16) / 8; seed++) {
        entity_trial_run(&(entity_trial_desc){1000 + seed, 12, 4 * UNITS, TICKS}, &total);
    }
    cr_assert_geq(total.reused, total.rerun);
}

Test(random_reuse, gives_the_same_bits_when_tasks_run_in_reverse_or_shuffled) {
    entity_coverage total = {0};
    for (uint64_t seed = 1; seed <= seed_count(8); seed++) {
        serial_jobs order = {.shuffles = seed / 2 % 2, .rng = {seed}};
        const tr_jobs jobs = serial_jobs_of(&order);
        entity_trial_run(&(entity_trial_desc){~seed, 8, UNITS, TICKS, &jobs}, &total);
        cr_assert_gt(order.split_batches, TICKS);
    }
    cr_assert_gt(total.reused, 0);
}
