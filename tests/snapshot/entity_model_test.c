/* Entity systems against the reference model, over seeded random queries, trees and calls. An ordinary system before
 * each one lists what the model expects, and another after it checks that all of it has happened. */
#include "model/model_entity.h"
#include "model/model_pair.h"
#include "support/heap.h"
#include "support/serial_jobs.h"

#include <stdio.h>
#include <stdlib.h>

enum { SYSTEMS = 3, ROUNDS = 60 };
static const tr_type EVENT = {MODEL_TYPES + 1}, EFFECT = {MODEL_TYPES + 2};

/* How often the trials reached the cases that they are there for. */
typedef struct coverage {
    uint64_t calls, joins, events, events_of_the_dead, effects, rival_failures;
} coverage;

typedef struct trial {
    model_pair pair;
    heap heap;
    serial_jobs jobs;
    tr_query_desc queries[SYSTEMS];
    model_run runs[SYSTEMS];
    uint32_t system;         /* the entity system that is running, or is next */
    uint32_t failing_system; /* in this step, or none if it is past the last */
    uint32_t heard;          /* effects of this step */
    coverage *total;
} trial;

static uint32_t roll(trial *t, uint32_t bound) {
    return model_pair_roll(&t->pair, bound);
}

static void operate(trial *t, uint32_t most) {
    for (uint32_t n = roll(t, most + 1); n > 0; n--) {
        model_pair_operate(&t->pair);
    }
}

static void begin_system(model *m) {
    m->rank = m->rank == MODEL_EDIT_RANK ? 0 : m->rank + 1;
    m->ordinal = 0;
}

static void compare_query(trial *t, tr_world *world, const model_run *run) {
    tr_query_desc desc = t->queries[t->system];
    desc.entities = true;
    const model_call *call = run->calls;
    for (tr_span s = tr_query(world, &desc); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++, call++) {
            agree(&t->pair, call < run->calls + run->count && tr_same(s.ids[i], call->entity));
            for (uint32_t term = 0; desc.terms[term].type.number; term++) {
                const tr_type type = desc.terms[term].type;
                const uint8_t *values = s.read[term];
                model_pair_compare_value(&t->pair, type,
                                         values ? values + i * model_pair_struct_size[type.number] : NULL,
                                         call->terms[term]);
            }
        }
    }
    agree(&t->pair, call == run->calls + run->count);
}

static void before(tr_world *world, void *user) {
    trial *t = user;
    model *m = &t->pair.now;
    begin_system(m);
    model_run_begin(&t->runs[t->system], m, &t->queries[t->system]);
    compare_query(t, world, &t->runs[t->system]);
    begin_system(m);
}

static void make_request(trial *t, tr_world *world, model_call *call) {
    model_request request = {.kind = roll(t, 12) ? (model_request_kind)roll(t, 2) : MODEL_DISPOSE};
    request.node = roll(t, 2) ? model_pair_any_id(&t->pair) : (tr_id){0};
    request.payload = (int32_t)roll(t, INT32_MAX);
    const Number payload = {request.payload};
    if (request.kind == MODEL_PUBLISH) {
        require_ok(world, tr_publish(world, request.node, EVENT, &payload));
    } else if (request.kind == MODEL_EMIT) {
        require_ok(world, tr_emit(world, &(tr_effect_desc){EFFECT, request.node, &payload}));
    } else if (tr_same(call->entity, t->pair.now.scene)) {
        return;
    } else {
        require_ok(world, tr_dispose(world, call->entity));
    }
    call->requests[call->request_count++] = request;
}

/* The model does not change until all calls are made, so it shows the world as it was when the system began. */
static void each(tr_world *world, const tr_entity *entity, void *user) {
    trial *t = user;
    model_run *run = &t->runs[t->system];
    model_call *call = run->calls;
    while (call < run->calls + run->count && !tr_same(call->entity, entity->id)) {
        call++;
    }
    agree(&t->pair, call < run->calls + run->count && !call->made && !run->stored);
    call->made = true;
    for (const tr_term *term = t->queries[t->system].terms; term->type.number; term++) {
        const ptrdiff_t i = term - t->queries[t->system].terms;
        const bool writes = term->mode == TR_WRITE || term->mode == TR_OPTIONAL_WRITE;
        model_pair_compare_value(&t->pair, term->type, entity->read[i], call->terms[i]);
        agree(&t->pair, entity->write[i] == (writes ? entity->read[i] : NULL));
        if (entity->write[i] && roll(t, 3)) {
            call->values[i] = model_pair_fill(&t->pair, term->type, entity->write[i]);
        }
        t->total->joins += i > 0 && call->terms[i];
    }
    for (uint32_t n = roll(t, 3) ? 0 : roll(t, MODEL_REQUESTS + 1); n > 0; n--) {
        make_request(t, world, call);
    }
    model_pair_compare_one(&t->pair, world, entity->id);
    model_pair_compare_one(&t->pair, world, model_pair_any_id(&t->pair));
    if (roll(t, 200) == 0) {
        model_pair_compare(&t->pair, world);
    }
    if (t->failing_system == t->system && roll(t, 3) == 0) {
        char message[32];
        (void)snprintf(message, sizeof message, "call %d.", (int)(call - run->calls));
        tr_fail(world, message);
        call->failed = true;
    }
    t->total->calls++;
}

static void on_event(tr_world *world, tr_id node, const void *payload, void *user) {
    trial *t = user;
    model *m = &t->pair.now;
    model_run *run = &t->runs[t->system];
    const model_request *expected = model_run_next_event(run, m);
    agree(&t->pair, expected && !model_run_failure(run));
    agree(&t->pair, tr_same(node, expected->node) && ((const Number *)payload)->n == expected->payload);
    const tr_id entity = run->calls[run->next_call].entity;
    t->total->events++;
    t->total->events_of_the_dead += !tr_alive(world, entity);
    m->cause = node.bits ? node : entity;
    if (roll(t, 2)) {
        require_ok(world, tr_emit(world, &(tr_effect_desc){EFFECT, .payload = payload}));
        /* The event took up no room among the effects, so there is room for this one. */
        run->effects[run->effect_count++] = (model_request){MODEL_EMIT, m->cause, expected->payload};
    }
    model_pair_compare_one(&t->pair, world, run->calls[roll(t, run->count)].entity);
    operate(t, 3);
    m->cause = (tr_id){0};
}

static void after(tr_world *world, void *user) {
    trial *t = user;
    model *m = &t->pair.now;
    model_run *run = &t->runs[t->system];
    for (uint32_t i = 0; i < run->count; i++) {
        agree(&t->pair, run->calls[i].made);
    }
    agree(&t->pair, !model_run_failure(run) && !model_run_next_event(run, m));
    model_compact(m);
    begin_system(m);
    model_pair_compare(&t->pair, world);
    operate(t, 8);
    model_compact(m);
    t->system++;
}

static void on_effect(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    trial *t = user;
    uint32_t at = t->heard++;
    const model_run *run = t->runs;
    for (; run < t->runs + SYSTEMS && at >= run->effect_count; run++) {
        at -= run->effect_count;
    }
    agree(&t->pair, run < t->runs + SYSTEMS && tr_same(effect->cause, run->effects[at].node));
    agree(&t->pair, ((const Number *)effect->payload)->n == run->effects[at].payload);
    t->total->effects++;
}

static void make_query(trial *t, tr_query_desc *query) {
    const uint32_t first = roll(t, MODEL_TYPES);
    const uint32_t stride = 1 + roll(t, MODEL_TYPES - 1);
    for (uint32_t i = 0, count = 1 + roll(t, 4); i < count; i++) {
        query->terms[i].type.number = (uint16_t)(1 + (first + i * stride) % MODEL_TYPES);
        query->terms[i].mode = (tr_term_mode)roll(t, i == 0 ? 2 : TR_WITHOUT + 1);
    }
}

static void define(trial *t, tr_world *world) {
    model_pair_register_types(world, 0);
    register_number(world, &(tr_type_desc){"Event", .handle = EVENT, .category = TR_EVENT});
    register_number(world, &(tr_type_desc){"Effect", .handle = EFFECT, .category = TR_EFFECT});
    require_ok(world, tr_subscribe(world, EVENT, on_event, t));
    require_ok(world, tr_listen(world, &(tr_listener_desc){EFFECT, .on_effect = on_effect, .user = t,
                                                           .confirmed_only = true}));
    for (uint32_t i = 0; i < 3 * SYSTEMS; i++) {
        const char name[] = {(char)('a' + i), 0};
        tr_system_desc desc = {.name = name, .run = i % 3 == 0 ? before : after, .user = t};
        if (i % 3 == 1) {
            make_query(t, &t->queries[i / 3]);
            desc = (tr_system_desc){.name = name, .each = each, .query = &t->queries[i / 3], .user = t};
        }
        require(tr_add_system(world, &desc).number, "%s", tr_world_error(world)->message);
    }
}

static void require_lowest_failure(trial *t, const model_run *run) {
    const model_call *failure = model_run_failure(run);
    char words[32];
    agree(&t->pair, failure);
    (void)snprintf(words, sizeof words, "call %d.", (int)(failure - run->calls));
    require_error(tr_world_error(t->pair.world), TR_ERR_GAME, words);
    while (++failure < run->calls + run->count) {
        t->total->rival_failures += failure->failed;
    }
}

static void step(trial *t) {
    tr_world *world = t->pair.world;
    model *m = &t->pair.now;
    const model past = *m;
    m->now++;
    t->system = t->heard = 0;
    t->failing_system = roll(t, 8 * SYSTEMS);
    t->pair.in_step = true;
    const tr_status status = tr_step(world, NULL);
    t->pair.in_step = false;
    m->rank = MODEL_EDIT_RANK;
    m->ordinal = 0;
    if (status) {
        require_lowest_failure(t, &t->runs[t->system]);
        *m = past;
    } else if (roll(t, 6) == 0) {
        require_ok(world, tr_rewind(world, past.now));
        *m = past;
    } else {
        agree(&t->pair, checksum_at(world, past.now) == model_checksum(&past));
        require_ok(world, tr_finalize(world, m->now));
        require_ok(world, tr_present(world));
        for (uint32_t i = 0; i < SYSTEMS; i++) {
            t->heard -= t->runs[i].effect_count;
        }
        agree(&t->pair, t->heard == 0);
    }
}

static void run_trial(uint64_t seed, coverage *total) {
    trial *t = calloc(1, sizeof *t);
    require(t, "out of memory");
    t->total = total;
    t->heap.fill = (uint8_t)seed;
    t->jobs = (serial_jobs){.shuffles = seed % 3 == 1, .rng = {seed}};
    tr_world *world = make_world(&(tr_world_desc){.history = 1 + seed % 4, .allocator = heap_allocator(&t->heap)});
    t->pair = (model_pair){world, {.scene = tr_scene(world), .rank = MODEL_EDIT_RANK}, tr_rng_seed(seed, 0), seed};
    define(t, world);
    const tr_jobs jobs = serial_jobs_of(&t->jobs);
    require_ok(world, tr_set_jobs(world, seed % 3 ? &jobs : NULL));
    for (int round = 0; round < ROUNDS; round++) {
        operate(t, 12);
        step(t);
        model_pair_compare(&t->pair, world);
        agree(&t->pair, roll(t, 2) || checksum_now(world) == model_checksum(&t->pair.now));
    }
    tr_world_destroy(world);
    require(t->heap.bytes == 0, "seed %" PRIu64 " leaked", seed);
    free(t);
}

Test(entity_model, agrees_with_the_engine) {
    const uint64_t seeds = seed_count(60);
    coverage total = {0};
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        run_trial(seed, &total);
    }
    const uint64_t cases[] = {total.calls,   total.joins,         total.events, total.events_of_the_dead,
                              total.effects, total.rival_failures};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_geq(cases[i], seeds, "case %zu came up only %" PRIu64 " times", i, cases[i]);
    }
}
