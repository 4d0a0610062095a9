#include "model_entity.h"

/* A component's value belongs to its parent, so only a child has a value of its own. */
static model_node *term_of(model *m, tr_id entity, tr_type type) {
    model_node *self = model_find(m, entity);
    if (self && self->role == TR_CHILD && tr_type_of(entity).number == type.number) {
        return self;
    }
    for (model_node *node = m->rows[type.number]; node < m->rows[type.number] + m->counts[type.number]; node++) {
        if (!node->died && node->role == TR_COMPONENT && tr_same(node->parent, entity)) {
            return node;
        }
    }
    return NULL;
}

static bool match(model *m, const tr_query_desc *query, model_call *call) {
    for (uint32_t i = 0; i < TR_MAX_TERMS && query->terms[i].type.number; i++) {
        const tr_term_mode mode = query->terms[i].mode;
        model_node *node = term_of(m, call->entity, query->terms[i].type);
        if (node ? mode == TR_WITHOUT : mode == TR_READ || mode == TR_WRITE) {
            return false;
        }
        call->terms[i] = node;
        call->values[i] = node ? node->value : 0;
    }
    return true;
}

void model_run_begin(model_run *run, model *m, const tr_query_desc *query) {
    const uint32_t lead = query->terms[0].type.number;
    *run = (model_run){0};
    for (model_node *node = m->rows[lead]; node < m->rows[lead] + m->counts[lead]; node++) {
        model_call call = {.entity = node->role == TR_CHILD ? node->id : node->parent};
        if (match(m, query, &call) && call.terms[0] == node) {
            run->calls[run->count++] = call;
        }
    }
}

static void store(model_run *run) {
    for (const model_call *call = run->calls; call < run->calls + run->count; call++) {
        for (uint32_t i = 0; i < TR_MAX_TERMS; i++) {
            if (call->terms[i]) {
                call->terms[i]->value = call->values[i];
            }
        }
    }
    run->stored = true;
}

const model_request *model_run_next_event(model_run *run, model *m) {
    if (!run->stored) {
        store(run);
    }
    for (; run->next_call < run->count; run->next_call++, run->next_request = 0) {
        const model_call *call = &run->calls[run->next_call];
        while (run->next_request < call->request_count) {
            const model_request *request = &call->requests[run->next_request++];
            if (request->kind == MODEL_PUBLISH) {
                return request;
            }
            if (request->kind == MODEL_DISPOSE) {
                model_dispose(m, call->entity);
            } else {
                run->effects[run->effect_count++] =
                    (model_request){MODEL_EMIT, request->node.bits ? request->node : call->entity, request->payload};
            }
        }
    }
    return NULL;
}

const model_call *model_run_failure(const model_run *run) {
    for (const model_call *call = run->calls; call < run->calls + run->count; call++) {
        if (call->failed) {
            return call;
        }
    }
    return NULL;
}
