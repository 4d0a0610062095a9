/* What an entity system may not do, and descriptors that make no sense. */
#include "support/button.h"
#include "support/memfile.h"

static const tr_type TIMER = {4}, MESSAGE = {5}, EVENT = {6}, COMMAND = {7}, LIBRARY = {8}, SPRITE = {9}, PLACE = {10},
                     EFFECT = {11};
static const tr_space PLACES = {1}, UNLISTED = {2};

typedef struct Place {
    tr_vec2 at;
} Place;

/* Returns whether the call was refused. */
typedef bool attempt_fn(tr_world *world, tr_id self);

static tr_world *outer;
static tr_id other, timer;
static tr_snapshot *snapshot;
static attempt_fn *attempt;
static uint32_t refusals;

static void each(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    ((Number *)entity->write[0])->n++;
    refusals += attempt && tr_same(entity->id, tr_parent_of(world, timer)) && attempt(world, entity->id);
}

static void never(tr_world *world, void *user) {
    (void)world, (void)user;
    fail_test("this must not run");
}

static void write_a_head(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)payload, (void)user;
    tr_write(world, node, HEAD);
}

static void on_change(tr_world *world, const tr_change *change, void *user) {
    (void)change;
    never(world, user);
}

static size_t save_nothing(const void *state, void *bytes, size_t capacity) {
    (void)state, (void)bytes, (void)capacity;
    return 0;
}

static bool load_nothing(void *state, const void *bytes, size_t size) {
    (void)state, (void)bytes;
    return size == 0;
}

static const tr_query_desc all_units = {.terms = {{UNIT, TR_WRITE}}};
static const tr_listener_desc listener = {UNIT, .on_change = on_change};

static tr_world *make_types(void) {
    tr_world *world = button_world(0, NULL);
    register_as(world, TIMER, "Timer", TR_TIMER);
    register_as(world, MESSAGE, "Message", TR_MESSAGE);
    register_as(world, EVENT, "Event", TR_EVENT);
    register_as(world, COMMAND, "Command", TR_COMMAND);
    tr_register_foreign(world, &(tr_foreign_desc){"Library", LIBRARY, &other, save_nothing, load_nothing});
    register_as(world, SPRITE, "Sprite", TR_LOCAL);
    tr_register(world, &(tr_type_desc){TR_STRUCT(Place), .handle = PLACE, .fields = {TR_FIELD(Place, at)}});
    register_as(world, EFFECT, "Effect", TR_EFFECT);
    tr_add_space(world, &(tr_space_desc){"places", PLACE, .position = "at"});
    tr_add_space(world, &(tr_space_desc){"unlisted", PLACE, .position = "at"});
    return world;
}

static void on_timer(tr_world *world, tr_id node, tr_id fired, const void *payload, void *user) {
    (void)node, (void)fired, (void)payload;
    never(world, user);
}

/* It has run one tick, in which nothing was attempted. */
static tr_world *make(bool declares) {
    tr_world *world = outer = make_types();
    tr_system_desc desc = {"rogue", .each = each, .query = &all_units, .spaces = {PLACES}};
    desc.reads[0] = declares ? TIMER : (tr_type){0};
    must_add_system(world, &desc);
    must_add_system(world, &(tr_system_desc){"timer", .type = TIMER, .on_timer = on_timer});
    require_ok(world, tr_listen(world, &listener));
    other = must_add_unit(world, 0);
    timer = tr_timer_start(world, &(tr_timer_desc){TIMER, must_add_unit(world, 0), .after = 100});
    attempt = NULL;
    refusals = 0;
    press(world, 0);
    return world;
}

static void require_broken(attempt_fn *call, bool declares, const char *words) {
    tr_world *world = make(declares);
    const uint64_t before = checksum_now(world);
    attempt = call;
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, words);
    require_error(tr_world_error(world), TR_ERR_UNDECLARED, "'rogue'");
    require(tr_now(world) == 1 && checksum_now(world) == before, "the step was not undone");
    attempt = NULL;
    press(world, 0);
    tr_world_destroy(world);
}

#define ATTEMPT(name, refused)                      \
    static bool name(tr_world *world, tr_id self) { \
        (void)world, (void)self;                    \
        return refused;                             \
    }

#define BREAKS(name, declares, words, refused)                \
    ATTEMPT(attempt_##name, refused)                          \
    Test(entity_misuse, fails_the_step_of_a_call_to_##name) { \
        require_broken(attempt_##name, declares, words);      \
    }

static bool yields_nothing(tr_span span) {
    return !tr_next(&span);
}

static uint32_t near_the_origin(tr_world *world, tr_space space) {
    return tr_space_radius2(world, space, (tr_vec2){0}, 1, TR_ALL_LAYERS, &(tr_hit){0}, 1);
}

static const tr_value one = {TR_KIND_I32, .integer = 1};

BREAKS(write_another, false, "rule 1", !tr_write(world, other, UNIT))
BREAKS(write_itself_by_id, false, "rule 1", !tr_write(world, self, UNIT))
BREAKS(write_many, false, "rule 1", tr_write_many(world, &other, 1, &UNIT, 1, (void *[1]){0}))
BREAKS(write_a_field, false, "rule 1", tr_write_field(world, other, UNIT, "n", &one))
BREAKS(write_in_a_query, false, "rule 1", yields_nothing(tr_query(world, &all_units)))
BREAKS(write_foreign_state, false, "rule 1", !tr_foreign_write(world, LIBRARY))

BREAKS(read_an_undeclared_type, true, "Hat", !tr_read(world, other, HAT))
BREAKS(count_an_undeclared_type, true, "Hat", !tr_count(world, HAT))
BREAKS(read_undeclared_input, true, "input", !tr_input(world, 1))
BREAKS(query_an_unlisted_index, false, "unlisted", !near_the_origin(world, UNLISTED))
BREAKS(read_through_the_outer_world, false, "rule 2", !tr_read(outer, other, UNIT))
BREAKS(count_through_the_outer_world, false, "rule 2", !tr_count(outer, UNIT))
BREAKS(read_input_through_the_outer_world, false, "rule 2", !tr_input(outer, 1))
BREAKS(read_lag_through_the_outer_world, false, "rule 2", !tr_seat_lag(outer, 1))
BREAKS(query_an_index_through_the_outer_world, false, "rule 2", !near_the_origin(outer, PLACES))
BREAKS(write_through_the_outer_world, false, "rule 2", !tr_write(outer, other, UNIT))
BREAKS(publish_through_the_outer_world, false, "rule 2", tr_publish(outer, self, EVENT, NULL))
BREAKS(emit_through_the_outer_world, false, "rule 2", tr_emit(outer, &(tr_effect_desc){EFFECT}))

BREAKS(create, false, "rule 3", !tr_create(world, &(tr_node_desc){UNIT}).bits)
BREAKS(add_a_component, false, "rule 3", !tr_add_component(world, self, HEAD, NULL).bits)
BREAKS(add_a_child, false, "rule 3", !tr_add_child(world, self, HEAD, NULL).bits)
BREAKS(spawn, false, "rule 3", !tr_spawn(world, self, HEAD, NULL).bits)
BREAKS(dispose_another, false, "rule 3", tr_dispose(world, other))
BREAKS(move, false, "rule 3", tr_move(world, self, other))
BREAKS(move_as, false, "rule 3", tr_move_as(world, self, other, TR_COMPONENT, 0))
BREAKS(set_an_owner, false, "rule 1", tr_set_owner(world, self, 1))
BREAKS(start_a_timer, false, "rule 3", !tr_timer_start(world, &(tr_timer_desc){TIMER, self}).bits)
BREAKS(pause_a_timer, false, "rule 3", tr_timer_pause(world, timer, true))
BREAKS(cancel_a_timer, false, "rule 3", tr_dispose(world, timer))
BREAKS(send, false, "rule 3", tr_send(world, self, MESSAGE, NULL))

static memfile recording;

ATTEMPT(step, tr_step(world, NULL))
ATTEMPT(submit, tr_submit(world, &(tr_command){COMMAND}))
ATTEMPT(go_back, tr_rewind(world, 0))
ATTEMPT(roll_back, tr_roll_back(world, &(tr_rollback_desc){.full = true}))
ATTEMPT(restore, tr_restore(world, 0, &UNIT, 1))
ATTEMPT(finalize, tr_finalize(world, 1))
ATTEMPT(checksum, tr_checksum(world, 1, &(uint64_t){0}))
ATTEMPT(type_checksum, tr_type_checksum(world, UNIT, 1, &(uint64_t){0}))
ATTEMPT(read_at, !tr_read_at(world, other, UNIT, 0))
ATTEMPT(input_at, !tr_input_at(world, 1, 1))
ATTEMPT(read_drawn, tr_read_drawn(world, other, UNIT, &(Number){0}))
ATTEMPT(take_snapshot, !tr_snapshot_take(world, 1, NULL, 0))
ATTEMPT(load_snapshot, tr_snapshot_load(world, snapshot, NULL, 0))
ATTEMPT(present, tr_present(world))
ATTEMPT(add_listener, tr_listen(world, &(tr_listener_desc){HAT, .on_change = on_change}))
ATTEMPT(remove_listener, tr_unlisten(world, &listener))
ATTEMPT(record, tr_record_start(world, &(tr_record_desc){memfile_io(&recording)}))
ATTEMPT(set_router, tr_set_router(world, NULL, NULL))
ATTEMPT(set_jobs, tr_set_jobs(world, NULL))
ATTEMPT(set_profiler, tr_set_profiler(world, NULL))
ATTEMPT(set_full_rollbacks, tr_set_full_rollbacks(world, true))
ATTEMPT(register_local, !tr_register(world, &(tr_type_desc){"Late", .category = TR_LOCAL}).number)
ATTEMPT(register_past, !tr_register_past(world, &(tr_past_desc){"Late", UNIT, .ticks = 1}).number)
ATTEMPT(register_foreign,
        !tr_register_foreign(world, &(tr_foreign_desc){"Late", {0}, NULL, save_nothing, load_nothing}).number)
ATTEMPT(add_system, !tr_add_system(world, &(tr_system_desc){"late", never}).number)
ATTEMPT(add_space, !tr_add_space(world, &(tr_space_desc){"late", PLACE, .position = "at"}).number)
ATTEMPT(subscribe, tr_subscribe(world, EVENT, write_a_head, NULL))
ATTEMPT(replicate, tr_replicate(world, &(tr_replication_desc){UNIT}))
ATTEMPT(add_local, !tr_add_component(world, self, SPRITE, NULL).bits)

/* As in any system, some of these fail the step and some only return an error. */
Test(entity_misuse, refuses_every_call_that_belongs_between_steps) {
    static attempt_fn *const attempts[] = {step,
                                           submit,
                                           go_back,
                                           roll_back,
                                           restore,
                                           finalize,
                                           checksum,
                                           type_checksum,
                                           read_at,
                                           input_at,
                                           read_drawn,
                                           take_snapshot,
                                           load_snapshot,
                                           present,
                                           add_listener,
                                           remove_listener,
                                           record,
                                           set_router,
                                           set_jobs,
                                           set_profiler,
                                           register_past,
                                           register_foreign,
                                           register_local,
                                           add_system,
                                           add_space,
                                           subscribe,
                                           replicate,
                                           add_local,
                                           set_full_rollbacks};
    tr_world *world = make(false);
    snapshot = must_snapshot(world);
    press(world, 0);
    const uint64_t expected = checksum_now(world);
    tr_world_destroy(world);
    for (size_t i = 0; i < COUNT_OF(attempts); i++) {
        world = make(false);
        attempt = attempts[i];
        const tr_status status = tr_step(world, NULL);
        require(refusals == 1, "attempt %zu was not refused", i);
        attempt = NULL;
        if (status) {
            press(world, 0);
        }
        require(tr_now(world) == 2 && tr_final_tick(world) == 0 && checksum_now(world) == expected,
                "attempt %zu changed the world", i);
        tr_world_destroy(world);
    }
    tr_snapshot_destroy(snapshot);
}

static void publish(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    tr_publish(world, entity->id, EVENT, NULL);
}

Test(entity_misuse, holds_a_subscriber_to_the_declaration_of_the_system) {
    tr_world *world = make_types();
    require_ok(world, tr_subscribe(world, EVENT, write_a_head, NULL));
    must_add_system(world, &(tr_system_desc){"rogue", .reads = {HEAD}, .each = publish, .query = &all_units});
    must_add_component(world, must_add_unit(world, 0), HEAD, 0);
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, "Head");
    tr_world_destroy(world);
}

Test(entity_misuse, refuses_a_descriptor_that_makes_no_sense) {
    const tr_query_desc queries[] = {{{{{0}}}},
                                     {{{UNIT, TR_OPTIONAL_READ}}},
                                     {{{UNIT, TR_WITHOUT}}},
                                     {{{UNIT, TR_READ}, {UNIT, TR_WRITE}}},
                                     {{{UNIT, TR_READ}, {HEAD, (tr_term_mode)5}}},
                                     {{{{99}, TR_READ}}},
                                     {{{UNIT, TR_READ}, {{99}, TR_WITHOUT}}},
                                     {{{TIMER, TR_READ}}},
                                     {{{UNIT, TR_READ}, {TIMER, TR_OPTIONAL_WRITE}}},
                                     {{{EVENT, TR_READ}}},
                                     {{{LIBRARY, TR_READ}}},
                                     {{{SPRITE, TR_WRITE}}},
                                     {{{UNIT, TR_READ}, {SPRITE, TR_WITHOUT}}},
                                     {{{UNIT, TR_READ}}, .reserved = {1}}};
    const tr_system_desc systems[] = {{"bad", .each = each},
                                      {"bad", .query = &all_units},
                                      {"bad", never, .query = &all_units},
                                      {"bad", never, .each = each, .query = &all_units},
                                      {"bad", .type = UNIT, .each = each, .query = &all_units},
                                      {"bad", .field = "n", .each = each, .query = &all_units},
                                      {"bad", .each = each, .query = &all_units, .spaces = {{3}}}};
    tr_world *world = make_types();
    const uint32_t count = tr_system_count(world);
    for (size_t i = 0; i < COUNT_OF(queries) + COUNT_OF(systems); i++) {
        const tr_system_desc desc = i < COUNT_OF(queries) ? (tr_system_desc){"bad", .each = each, .query = &queries[i]}
                                                          : systems[i - COUNT_OF(queries)];
        const tr_system added = tr_add_system(world, &desc);
        const tr_error *error = tr_world_error(world);
        require(!added.number && tr_system_count(world) == count, "descriptor %zu was taken", i);
        require(error->status == TR_ERR_INVALID || error->status == TR_ERR_UNDECLARED, "descriptor %zu: %s", i,
                error->message);
    }
    tr_world_destroy(world);
}

static void run_nothing(void *user, tr_task_fn *run_task, void *batch, uint32_t count) {
    (void)run_task, (void)batch, (void)count;
    never(NULL, user);
}

Test(entity_misuse, refuses_a_job_system_that_makes_no_sense) {
    tr_world *world = make(false);
    require_refusal(world, tr_set_jobs(world, &(tr_jobs){.threads = 2}), TR_ERR_INVALID, "run");
    cr_assert(tr_set_jobs(world, &(tr_jobs){run_nothing, .threads = TR_MAX_THREADS + 1}));
    cr_assert(tr_set_jobs(world, &(tr_jobs){run_nothing, .threads = 2, .reserved = {1}}));
    press(world, 0);
    tr_world_destroy(world);
}
