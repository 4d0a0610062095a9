/* What belongs to the code that is running now: one system in one tick, or the caller between steps. */
#ifndef TR_RUN_CONTEXT_H
#define TR_RUN_CONTEXT_H

#include "sim/src/base/bitset.h"
#include "sim/src/base/error.h"
#include "sim/src/base/map.h"

/* The bits of an access table, which has one byte for each type. */
typedef enum tr_access {
    TR_MAY_READ = 1,
    TR_MAY_WRITE = 2, /* change a node's value or owner, or dispose of it */
    TR_MAY_PLACE = 4, /* create or move a node */
    TR_MAY_ALTER = 8  /* change the type in any way; foreign state and pasts allow only this */
} tr_access;

/* Counts the attachments of one run: one system in one tick, or all the edits of one tick. */
typedef struct tr_sequence {
    uint32_t ordinal;
    uint32_t newborn_from; /* children attached from this ordinal on count as just created */
} tr_sequence;

/* Edits come after every system of their tick. */
enum { TR_EDIT_RANK = 0xFFFF };

/* Which refusals between steps fail the whole of what is running, such as a game's start. */
typedef enum tr_failure_policy {
    TR_FAIL_NOTHING,
    TR_FAIL_ON_FATAL, /* those that would fail a step */
    TR_FAIL_ON_ANY    /* all but a lookup that found nothing */
} tr_failure_policy;

/* An observer is called around each system, and learns which types the system touches. `touched` serves as the system's
 * access table. It starts empty, so each first access takes the slow path, which fills it in. A world without an
 * observer therefore pays nothing. */
typedef struct tr_run_observer {
    void (*before)(struct tr_run_observer *observer, tr_world *world);
    void (*after)(struct tr_run_observer *observer, tr_world *world);
    uint8_t touched[TR_TYPE_END];
    tr_typeset granted; /* gains each type that `touched` does */
    tr_typeset skipped; /* gains the types that a query was to write, if it skipped rows and can never have any */
    bool read_input;
} tr_run_observer;

typedef struct tr_run_context {
    const uint8_t *access; /* what the running code may touch; zero for unregistered types */
    uint32_t depth;        /* how many systems and hooks are on the stack */
    uint32_t rank;         /* the system's place in running order, or TR_EDIT_RANK */

    /* These describe the running system. Between steps they are all zero. */
    const struct tr_system_info *system;
    const char *name;
    uint64_t name_hash;
    const uint8_t *declared; /* its access table */
    uint32_t spaces;         /* a bit for each spatial index that it lists, by number */
    struct tr_call *call;    /* only in the world that an entity system's function is given; see call.h */
    tr_seat lag_seat;        /* whose lag it, or the entity's call, last asked for; tr_recall may need its sampling */
    bool awaits_calls;       /* in the real world meanwhile, which the function must not use */

    tr_sequence *sequence;
    tr_id cause;   /* the node whose hook, handler or update is running */
    tr_map births; /* how many nodes this run has made for each reason */
    tr_map walked; /* the rows whose ancestors this run's moves have checked */
    tr_run_observer *observer;

    /* Lookups miss often, so the message of a miss is only written when it is asked for. */
    struct {
        tr_id node;
        uint32_t type;
        bool pending;
    } miss;
    tr_failure_policy failure_policy;
    tr_error error; /* the latest refusal */
    tr_error fault; /* the first refusal that fails the run */
} tr_run_context;

#endif
