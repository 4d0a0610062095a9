/* Entity systems in the reference model: which entities match, and what happens once all calls have been made. */
#ifndef MODEL_ENTITY_H
#define MODEL_ENTITY_H

#include "model.h"

#include <treering/query.h>

enum { MODEL_REQUESTS = 3 };

typedef enum model_request_kind { MODEL_PUBLISH, MODEL_EMIT, MODEL_DISPOSE } model_request_kind;

typedef struct model_request {
    model_request_kind kind;
    tr_id node; /* that an event is about, or an effect's cause; null for the default */
    int32_t payload;
} model_request;

/* One entity that matches, and what its call did. */
typedef struct model_call {
    tr_id entity;
    model_node *terms[TR_MAX_TERMS];
    uint8_t values[TR_MAX_TERMS]; /* as the call leaves them */
    uint32_t request_count;
    model_request requests[MODEL_REQUESTS];
    bool made, failed;
} model_call;

/* One run of an entity system. */
typedef struct model_run {
    uint32_t count;
    model_call calls[MODEL_ROWS]; /* in the row order of the first term */
    bool stored;
    uint32_t next_call, next_request;
    uint32_t effect_count;
    model_request effects[MODEL_ROWS * MODEL_REQUESTS]; /* emitted so far, each with its cause */
} model_run;

/* Lists the entities that match. The model must not change until every call has been made. */
void model_run_begin(model_run *run, model *m, const tr_query_desc *query);
/* Stores the values, and carries out the queue up to its next event, which is for the caller to handle. Returns that
 * event, whose call is `calls[next_call]`, or NULL once the queue is empty. */
const model_request *model_run_next_event(model_run *run, model *m);
/* The call whose failure is reported, or NULL. */
const model_call *model_run_failure(const model_run *run);

#endif
