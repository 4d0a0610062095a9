/* Each misuse gives its named error, with a message that names the cause, and changes nothing. */
#include "support/sandbox.h"

static tr_world *world;
/* `unit` has `head` as a component, and `head` has `hat` as its child with key 7. `other` has the same. */
static tr_id unit, head, hat, other, other_head, stale;
static uint64_t before;

static void set_up(void) {
    world = sandbox_create(&(tr_world_desc){
        .history = 4, .first_tick = 100, .seats = 1, .input = {TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}}});
    stale = must_add_unit(world, 1);
    require_ok(world, tr_dispose(world, stale));
    unit = must_add_unit(world, 2);
    head = must_add_component(world, unit, HEAD, 3);
    hat = must_create(world, &(tr_node_desc){.type = HAT, .parent = head, .key = 7});
    other = must_add_unit(world, 4);
    other_head = must_add_component(world, other, HEAD, 5);
    must_create(world, &(tr_node_desc){.type = HAT, .parent = other_head, .key = 7});
    before = checksum_now(world);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(misuse, .init = set_up, .fini = tear_down);

/* Leaves an unrelated error behind, so that the next call cannot pass on this one's. */
static void require_unchanged(void) {
    require(checksum_now(world) == before, "a refused call changed the world");
    require_null(world, tr_component(world, tr_scene(world), HAT).bits, TR_ERR_ABSENT, "Scene");
}

static void require_refused(const char *call, bool failed, tr_status status, const char *words) {
    const tr_error *error = tr_world_error(world);
    require(failed && error_is(error, status, words), "%s should fail with %s and '%s'; the error is %s: %s", call,
            tr_status_name(status), words, tr_status_name(error->status), error->message);
    require_unchanged();
}

#define refused(call, status, words) require_refused(#call, (call) == (status), status, words)
#define gives_null(result, status, words) require_refused(#result, !(result), status, words)

static void require_gone_everywhere(tr_id id, const char *words) {
    require(!tr_alive(world, id), "it is alive");
    gives_null(tr_read(world, id, UNIT), TR_ERR_GONE, words);
    gives_null(tr_read_at(world, id, UNIT, 100), TR_ERR_GONE, words);
    gives_null(tr_parent_of(world, id).bits, TR_ERR_GONE, words);
    gives_null(tr_key_of(world, id), TR_ERR_GONE, words);
    gives_null(tr_owner_of(world, id), TR_ERR_GONE, words);
    gives_null(tr_component(world, id, HEAD).bits, TR_ERR_GONE, words);
    gives_null(tr_find_child(world, id, HAT, 7).bits, TR_ERR_GONE, words);
    gives_null(tr_first_child(world, id, HAT).bits, TR_ERR_GONE, words);
    gives_null(tr_next_sibling(world, id).bits, TR_ERR_GONE, words);
    gives_null(tr_children(world, id, NULL, 0), TR_ERR_GONE, words);
    gives_null(tr_components(world, id, NULL, 0), TR_ERR_GONE, words);
    gives_null(tr_write(world, id, HEAD), TR_ERR_GONE, words);
    gives_null(tr_add_child(world, id, HAT, NULL).bits, TR_ERR_GONE, words);
    gives_null(tr_add_component(world, id, HAT, NULL).bits, TR_ERR_GONE, words);
    refused(tr_dispose(world, id), TR_ERR_GONE, words);
    refused(tr_move(world, id, unit), TR_ERR_GONE, words);
    refused(tr_move(world, hat, id), TR_ERR_GONE, words);
    refused(tr_move_as(world, id, unit, TR_CHILD, 1), TR_ERR_GONE, words);
    refused(tr_set_owner(world, id, 1), TR_ERR_GONE, words);
}

Test(misuse, a_stale_id_is_gone_for_every_call_though_its_row_is_in_use) {
    require_gone_everywhere(stale, "Unit");
}

Test(misuse, a_null_or_made_up_id_is_gone_for_every_call) {
    require_gone_everywhere((tr_id){0}, "null");
    require_gone_everywhere((tr_id){UINT64_MAX}, "not of this scene");
}

Test(misuse, a_node_cannot_move_under_itself_or_a_descendant) {
    refused(tr_move(world, unit, unit), TR_ERR_CYCLE, "Unit");
    refused(tr_move(world, unit, head), TR_ERR_CYCLE, "Unit");
    refused(tr_move(world, unit, hat), TR_ERR_CYCLE, "Unit");
    refused(tr_move_as(world, head, hat, TR_CHILD, 1), TR_ERR_CYCLE, "Head");
}

Test(misuse, a_duplicate_key_is_refused_in_a_creation_or_a_move) {
    const char *words = "already has a Hat child with key 7";
    gives_null(tr_create(world, &(tr_node_desc){.type = HAT, .parent = head, .key = 7}).bits, TR_ERR_DUPLICATE_KEY,
               words);
    refused(tr_move(world, hat, other_head), TR_ERR_DUPLICATE_KEY, words);
    refused(tr_move_as(world, hat, other_head, TR_CHILD, 7), TR_ERR_DUPLICATE_KEY, words);
}

Test(misuse, a_second_component_is_refused_in_a_creation_or_a_move) {
    const char *words = "already has a Head component";
    gives_null(tr_add_component(world, unit, HEAD, NULL).bits, TR_ERR_DUPLICATE_COMPONENT, words);
    refused(tr_move(world, head, other), TR_ERR_DUPLICATE_COMPONENT, words);
    refused(tr_move_as(world, head, other, TR_COMPONENT, 0), TR_ERR_DUPLICATE_COMPONENT, words);
}

Test(misuse, a_refused_creation_does_not_shift_the_next_id) {
    tr_snapshot *start = must_snapshot(world);
    const tr_id expected = must_add_child(world, head, HAT, 0);
    require_ok(world, tr_snapshot_load(world, start, NULL, 0));
    gives_null(tr_create(world, &(tr_node_desc){.type = HAT, .parent = head, .key = 7}).bits, TR_ERR_DUPLICATE_KEY,
               "7");
    require_same(must_add_child(world, head, HAT, 0), expected);
    tr_snapshot_destroy(start);
}

Test(misuse, the_scene_cannot_be_disposed_moved_or_owned) {
    refused(tr_dispose(world, tr_scene(world)), TR_ERR_INVALID, "scene");
    refused(tr_move(world, tr_scene(world), unit), TR_ERR_INVALID, "scene");
    refused(tr_set_owner(world, tr_scene(world), 1), TR_ERR_INVALID, "scene");
}

Test(misuse, a_senseless_argument_is_invalid) {
    const tr_type unknown = {99};
    gives_null(tr_add_child(world, unit, unknown, NULL).bits, TR_ERR_INVALID, "type 99");
    gives_null(tr_read(world, unit, unknown), TR_ERR_INVALID, "type 99");
    gives_null(tr_read(world, unit, (tr_type){UINT16_MAX}), TR_ERR_INVALID, "type 65535");
    refused(tr_restore(world, 100, &unknown, 1), TR_ERR_INVALID, "type 99");
    refused(tr_move_as(world, hat, unit, TR_COMPONENT, 7), TR_ERR_INVALID, "component without a key");
    refused(tr_set_owner(world, unit, TR_MAX_SEATS + 1), TR_ERR_INVALID, "seat 257");
    gives_null(tr_create(world, &(tr_node_desc){.type = HAT, .reserved = {0, 1}}).bits, TR_ERR_INVALID, "reserved");
    gives_null(tr_input(world, 0), TR_ERR_INVALID, "seat 0");
    gives_null(tr_previous_input(world, 2), TR_ERR_INVALID, "seat 2");
}

/* To tick 106, so that the window is 102 to 106, with another state at each tick. */
static void pass_the_window(void) {
    for (int32_t n = 0; n < 6; n++) {
        run_ticks(world, 1);
        set_number(world, unit, UNIT, n);
    }
    before = checksum_now(world);
}

Test(misuse, a_tick_outside_the_window_is_refused_on_either_side) {
    const char *words = "is outside the window, which is 102 to 106";
    const tr_tick ticks[] = {0, 101, 107, UINT64_MAX};
    uint64_t checksum = 0;
    pass_the_window();
    for (size_t i = 0; i < COUNT_OF(ticks); i++) {
        refused(tr_rewind(world, ticks[i]), TR_ERR_OUTSIDE_WINDOW, words);
        refused(tr_roll_back(world, &(tr_rollback_desc){.tick = ticks[i], .full = true}), TR_ERR_OUTSIDE_WINDOW, words);
        refused(tr_restore(world, ticks[i], &UNIT, 1), TR_ERR_OUTSIDE_WINDOW, words);
        refused(tr_checksum(world, ticks[i], &checksum), TR_ERR_OUTSIDE_WINDOW, words);
        refused(tr_type_checksum(world, UNIT, ticks[i], &checksum), TR_ERR_OUTSIDE_WINDOW, words);
        gives_null(tr_read_at(world, unit, UNIT, ticks[i]), TR_ERR_OUTSIDE_WINDOW, words);
        gives_null(tr_input_at(world, 1, ticks[i]), TR_ERR_OUTSIDE_WINDOW, words);
        gives_null(tr_snapshot_take(world, ticks[i], NULL, 0), TR_ERR_OUTSIDE_WINDOW, words);
    }
    refused(tr_finalize(world, 107), TR_ERR_OUTSIDE_WINDOW, "tick 107");
    require_equal(tr_now(world), 106);
    require_ok(world, tr_rewind(world, 102));
}

Test(misuse, a_final_tick_cannot_be_undone_but_earlier_ones_can_be_read) {
    const char *words = "tick 103 is before tick 104, which is final";
    pass_the_window();
    require_ok(world, tr_finalize(world, 104));
    require_ok(world, tr_finalize(world, 102));
    refused(tr_rewind(world, 103), TR_ERR_FINAL, words);
    refused(tr_roll_back(world, &(tr_rollback_desc){.tick = 103, .full = true}), TR_ERR_FINAL, words);
    require_equal(((const Number *)tr_read_at(world, unit, UNIT, 103))->n, 2);
    require_ok(world, tr_rewind(world, 104));
}

static void do_nothing(tr_world *w, void *user) {
    (void)w, (void)user;
}

Test(misuse, a_name_or_handle_is_registered_once_and_before_the_first_step) {
    must_add_system(world, &(tr_system_desc){.name = "idle", .run = do_nothing});
    gives_null(tr_register(world, &(tr_type_desc){.name = "Hat"}).number, TR_ERR_DUPLICATE_NAME, "Hat");
    gives_null(tr_register(world, &(tr_type_desc){.name = "Cap", .handle = HAT}).number, TR_ERR_DUPLICATE_NAME, "Hat");
    gives_null(tr_add_system(world, &(tr_system_desc){.name = "idle", .run = do_nothing}).number, TR_ERR_DUPLICATE_NAME,
               "'idle'");
    run_ticks(world, 1);
    gives_null(tr_register(world, &(tr_type_desc){.name = "Cap"}).number, TR_ERR_BUSY, "before the first step");
    gives_null(tr_add_system(world, &(tr_system_desc){.name = "late", .run = do_nothing}).number, TR_ERR_BUSY,
               "before the first step");
    require_equal(tr_system_count(world), 1);
    require_equal(tr_next_type(world, HAT).number, 0);
}

static void meddle_with_time(tr_world *w, void *calls) {
    uint64_t checksum = 0;
    require_refusal(w, tr_step(w, NULL), TR_ERR_BUSY, "system 'meddle': tr_step");
    require_refusal(w, tr_rewind(w, 100), TR_ERR_BUSY, "tr_rewind");
    require_refusal(w, tr_roll_back(w, &(tr_rollback_desc){.tick = 100}), TR_ERR_BUSY, "tr_roll_back");
    require_refusal(w, tr_restore(w, 100, &UNIT, 1), TR_ERR_BUSY, "tr_restore");
    require_refusal(w, tr_finalize(w, 100), TR_ERR_BUSY, "tr_finalize");
    require_refusal(w, tr_checksum(w, 100, &checksum), TR_ERR_BUSY, "tr_checksum");
    require_null(w, tr_snapshot_take(w, 100, NULL, 0), TR_ERR_BUSY, "tr_snapshot_take");
    ++*(uint32_t *)calls;
}

Test(misuse, a_system_cannot_move_the_clock_or_use_the_history) {
    uint32_t calls = 0;
    must_add_system(world, &(tr_system_desc){.name = "meddle", .run = meddle_with_time, .user = &calls});
    run_ticks(world, 1);
    require_equal(calls, 1);
    require_equal(tr_now(world), 101);
    require_unchanged();
}

typedef enum deed {
    READ,
    WRITE,
    READ_MANY,
    WRITE_MANY,
    QUERY,
    QUERY_TO_WRITE,
    QUERY_WITHOUT,
    ASK_IF_ALIVE,
    COUNT,
    LIST_CHILDREN,
    LIST_COMPONENTS,
    CREATE,
    SPAWN,
    DISPOSE,
    SET_OWNER,
    MOVE,
    READ_INPUT,
    READ_PREVIOUS_INPUT
} deed;

static void commit(tr_world *w, void *user) {
    const void *read = NULL;
    void *written = NULL;
    switch (*(const deed *)user) {
    case READ:
        number_of(w, unit, HEAD);
        break;
    case WRITE:
        set_number(w, head, HEAD, -1);
        break;
    case READ_MANY:
        tr_read_many(w, &unit, 1, &HEAD, 1, &read);
        break;
    case WRITE_MANY:
        tr_write_many(w, &head, 1, &HEAD, 1, &written);
        break;
    case QUERY:
        tr_query(w, &(tr_query_desc){.terms = {{HEAD, TR_READ}}});
        break;
    case QUERY_TO_WRITE:
        tr_query(w, &(tr_query_desc){.terms = {{HEAD, TR_WRITE}}});
        break;
    case QUERY_WITHOUT:
        tr_query(w, &(tr_query_desc){.terms = {{HEAD, TR_READ}, {HAT, TR_WITHOUT}}});
        break;
    case ASK_IF_ALIVE:
        tr_alive(w, stale);
        break;
    case COUNT:
        tr_count(w, HEAD);
        break;
    case LIST_CHILDREN:
        tr_children(w, head, NULL, 0);
        break;
    case LIST_COMPONENTS:
        tr_components(w, unit, NULL, 0);
        break;
    case CREATE:
        tr_add_child(w, unit, HAT, NULL);
        break;
    case SPAWN:
        tr_spawn(w, head, HAT, NULL);
        break;
    case DISPOSE:
        tr_dispose(w, head);
        break;
    case SET_OWNER:
        tr_set_owner(w, head, 1);
        break;
    case MOVE:
        tr_move_as(w, hat, other_head, TR_CHILD, 8);
        break;
    case READ_INPUT:
        tr_input(w, 1);
        break;
    case READ_PREVIOUS_INPUT:
        tr_previous_input(w, 1);
        break;
    }
}

static void step_with(deed what, tr_system_desc desc, const char *complaint) {
    tear_down();
    set_up();
    desc.name = "rogue";
    desc.run = commit;
    desc.user = &what;
    must_add_system(world, &desc);
    if (complaint) {
        require(tr_step(world, NULL) == TR_ERR_UNDECLARED, "deed %d passed, though it %s", what, complaint);
        require_error(tr_world_error(world), TR_ERR_UNDECLARED, "tick 101, system 'rogue'");
        require_error(tr_world_error(world), TR_ERR_UNDECLARED, complaint);
        require_equal(tr_now(world), 100);
        require_unchanged();
    } else {
        require(tr_step(world, NULL) == TR_OK, "deed %d: %s", what, tr_world_error(world)->message);
    }
}

Test(misuse, an_undeclared_access_fails_the_step_and_declaring_what_is_named_cures_it) {
    const struct {
        deed what;
        const char *complaint;
        tr_system_desc too_little, enough;
    } cases[] = {
        {READ, "reads Head", {.reads = {UNIT}}, {.reads = {UNIT, HEAD}}},
        {READ, "reads Unit", {.reads = {HEAD}}, {.reads = {HEAD}, .writes = {UNIT}}},
        {WRITE, "writes Head", {.reads = {HEAD}}, {.writes = {HEAD}}},
        {READ_MANY, "reads Head", {.reads = {UNIT}}, {.reads = {UNIT, HEAD}}},
        {READ_MANY, "reads Unit", {.reads = {HEAD}}, {.reads = {UNIT, HEAD}}},
        {WRITE_MANY, "writes Head", {.reads = {HEAD}}, {.writes = {HEAD}}},
        {QUERY, "reads Head", {.reads_input = true}, {.reads = {HEAD}}},
        {QUERY_TO_WRITE, "writes Head", {.reads = {HEAD}}, {.writes = {HEAD}}},
        {QUERY_WITHOUT, "reads Hat", {.reads = {HEAD}}, {.reads = {HEAD, HAT}}},
        {ASK_IF_ALIVE, "reads Unit", {.reads = {HAT}}, {.reads = {UNIT}}},
        {COUNT, "reads Head", {.reads = {HAT}}, {.reads = {HEAD}}},
        {LIST_CHILDREN, "reads Hat", {.reads = {HEAD}}, {.reads = {HEAD, HAT}}},
        {LIST_COMPONENTS, "reads Head", {.reads = {UNIT}}, {.reads = {UNIT, HEAD}}},
        {CREATE, "writes Hat", {.reads = {UNIT, HAT}}, {.reads = {UNIT}, .writes = {HAT}}},
        {CREATE, "reads Unit", {.writes = {HAT}}, {.reads = {UNIT}, .writes = {HAT}}},
        {SPAWN, "reads Head", {.writes = {HAT}}, {.reads = {HEAD}, .writes = {HAT}}},
        {DISPOSE, "writes Hat", {.reads = {UNIT, HAT}, .writes = {HEAD}}, {.reads = {UNIT}, .writes = {HEAD, HAT}}},
        {DISPOSE, "reads Unit", {.writes = {HEAD, HAT}}, {.reads = {UNIT}, .writes = {HEAD, HAT}}},
        {SET_OWNER, "writes Hat", {.writes = {HEAD}}, {.writes = {HEAD, HAT}}},
        {MOVE, "reads Unit", {.reads = {HEAD}, .writes = {HAT}}, {.reads = {HEAD, UNIT}, .writes = {HAT}}},
        {READ_INPUT, "reads_input", {.reads = {UNIT}}, {.reads_input = true}},
        {READ_PREVIOUS_INPUT, "reads_input", {.reads = {UNIT}}, {.reads_input = true}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        step_with(cases[i].what, cases[i].too_little, cases[i].complaint);
        step_with(cases[i].what, cases[i].enough, NULL);
        step_with(cases[i].what, (tr_system_desc){0}, NULL);
    }
}
