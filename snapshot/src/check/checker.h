/* The private state of the determinism check. */
#ifndef TR_CHECKER_H
#define TR_CHECKER_H

#include "poison.h"
#include "snapshot/src/files/player.h"
#include "tracer.h"

#include <treering/check.h>

enum { TR_CHECK_RUNS = TR_CHECK_SELECTIVE + 1 };

typedef struct tr_compared_run {
    tr_tracer tracer;
    tr_poisoner poisoner;
    tr_world *world;
} tr_compared_run;

typedef struct tr_checker {
    const tr_check_desc *desc;
    tr_check_report *report;
    tr_allocator allocator;
    tr_bytes setup;
    tr_compared_run runs[TR_CHECK_RUNS];
    tr_player player;     /* feeds a replay to the straight run */
    tr_world *idle_world; /* is started but never stepped, to catch writes through pointers kept from `start` */
    tr_touches *touches;
    tr_values inputs; /* scratch, for as many ticks as a rollback takes */
    tr_rng rng;
    /* The straight run's checksum that was last asked for, since each of the other runs asks for the same. */
    struct {
        bool known;
        tr_tick tick;
        uint64_t checksum;
    } expected;
    bool seated[TR_MAX_SEATS]; /* by seat - 1: known to be occupied before and after the tick being checked */
} tr_checker;

/* check_report.c. Each fills in the report, and returns its status. */
tr_status tr_check_fail(tr_checker *checker, tr_check_run run, const tr_error *error);
tr_status tr_check_report_bypass(tr_checker *checker);
/* For a run whose checksum at `tick` differs. If the tick was not run, `phase`, such as "(load)", is reported as the
 * system. */
tr_status tr_check_report_difference(tr_checker *checker, tr_check_run run, tr_tick tick, const char *phase);
void tr_check_report_touches(const tr_checker *checker);

#endif
