/* Commands, joins and leaves. */
#include "support/button.h"

#include <string.h>

static const tr_type BUY = {4}, SAY = {5};
static tr_world *world;

static void buy(tr_world *w, tr_seat seat, const void *payload, void *user) {
    (void)user;
    log_call("buy%d/%d@%d", number_in(payload), seat, (int)tr_now(w));
    must_add_child(w, tr_scene(w), HEAD, number_in(payload));
}

static void say(tr_world *w, tr_seat seat, const void *payload, void *word) {
    (void)w, (void)seat;
    log_call("%s%d", (const char *)word, number_in(payload));
}

static void join(tr_world *w, tr_seat seat, void *user) {
    (void)user;
    log_call("join%d@%d", seat, (int)tr_now(w));
    must_create(w, &(tr_node_desc){.type = UNIT, .owner = seat, .key = seat});
}

static void leave(tr_world *w, tr_seat seat, void *user) {
    (void)user;
    log_call("leave%d@%d", seat, (int)tr_now(w));
    tr_dispose(w, tr_find_child(w, tr_scene(w), UNIT, seat));
}

static void fail_on_press(tr_world *w, void *user) {
    (void)user;
    if (button(w)) {
        tr_fail(w, "pressed");
    }
}

static void set_up(void) {
    world = button_world(0, NULL);
    register_as(world, BUY, "Buy", TR_COMMAND);
    register_as(world, SAY, "Say", TR_COMMAND);
    must_add_system(world, &(tr_system_desc){"buy", .type = BUY, .on_command = buy, .writes = {HEAD}});
    must_add_system(world, &(tr_system_desc){"say", .user = "say", .type = SAY, .on_command = say, .reads = {SAY}});
    must_add_system(world, &(tr_system_desc){"join", .on_join = join, .writes = {UNIT}});
    must_add_system(world, &(tr_system_desc){"leave", .on_leave = leave, .writes = {UNIT}});
    must_add_system(world, &(tr_system_desc){"fail", fail_on_press, .reads_input = true});
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(command, .init = set_up, .fini = tear_down);

static void submit(tr_type type, tr_seat seat, int32_t n) {
    require_ok(world, tr_submit(world, &(tr_command){type, seat, .payload = &(Number){n}}));
}

static tr_status submit_kind(tr_command_kind kind, tr_seat seat) {
    return tr_submit(world, &(tr_command){.kind = kind, .seat = seat});
}

static tr_status correct(const tr_command *commands, size_t count) {
    return tr_roll_back(world, &(tr_rollback_desc){.commands = commands, .command_count = count});
}

Test(command, is_copied_and_handled_once_in_the_next_step_by_each_system_in_turn) {
    must_add_system(world, &(tr_system_desc){"echo", .user = "echo", .type = SAY, .on_command = say});
    const uint64_t before = checksum_now(world);
    submit(SAY, 1, 1);
    submit(BUY, 2, 2);
    submit(SAY, 1, 3);
    require_ok(world, tr_submit(world, &(tr_command){BUY, .tick = 99}));
    cr_assert_eq(checksum_now(world), before);
    run_ticks(world, 3 * BUTTON_WINDOW);
    require_log("buy2/2@1 buy0/0@1 say1 say3 echo1 echo3");
}

Test(command, a_seat_joins_or_leaves_once_in_a_tick) {
    require_ok(world, submit_kind(TR_JOIN, 2));
    require_ok(world, submit_kind(TR_JOIN, 1));
    require_refusal(world, submit_kind(TR_JOIN, 2), TR_ERR_INVALID, "already joins or leaves");
    require_refusal(world, submit_kind(TR_LEAVE, 2), TR_ERR_INVALID, "already joins or leaves");
    run_ticks(world, 1);
    require_ok(world, submit_kind(TR_LEAVE, 2));
    run_ticks(world, 2);
    require_log("join2@1 join1@1 leave2@2");
    require_equal(tr_count(world, UNIT), 1);
}

Test(command, waits_through_a_failed_step_and_later_ones_queue_behind_it) {
    submit(BUY, 1, 1);
    require_ok(world, submit_kind(TR_JOIN, 1));
    require_refusal(world, step_with_button(world, 1), TR_ERR_GAME, "pressed");
    require_equal(tr_count(world, HEAD) + tr_count(world, UNIT), 0);
    call_log_clear();
    submit(BUY, 1, 2);
    run_ticks(world, 2);
    require_log("join1@1 buy1/1@1 buy2/1@1");
}

Test(command, is_dropped_by_a_rewind_or_a_load_and_waits_through_a_rollback) {
    submit(SAY, 1, 1);
    run_ticks(world, 1);
    require_log("say1");
    submit(SAY, 1, 2);
    require_ok(world, tr_rewind(world, 0));
    run_ticks(world, 1);
    submit(SAY, 1, 3);
    copy_world(world, world);
    run_ticks(world, 1);
    submit(SAY, 1, 4);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = 1, .full = true}));
    require_log("");
    run_ticks(world, 1);
    require_log("say4");
}

Test(command, is_handled_again_in_its_own_tick_by_a_rerun) {
    run_ticks(world, 1);
    submit(BUY, 2, 5);
    require_ok(world, submit_kind(TR_JOIN, 1));
    run_ticks(world, 2);
    const uint64_t before = checksum_now(world);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.full = true}));
    require_log("join1@2 buy5/2@2 join1@2 buy5/2@2");
    cr_assert_eq(checksum_now(world), before);
}

Test(command, a_change_of_its_payload_seat_tick_or_order_reruns_only_its_own_handler) {
    const Number one = {1}, two = {2};
    const tr_command said = {SAY, 1, .payload = &one, .tick = 1};
    const struct {
        tr_command commands[3];
        size_t count;
        const char *log;
    } cases[] = {
        {{said, {BUY, 1, .payload = &one, .tick = 1}}, 2, "buy1/1@1"},
        {{{BUY, 1, .payload = &two, .tick = 1}, said}, 2, "buy2/1@1"},
        {{said, {BUY, 2, .payload = &two, .tick = 1}}, 2, "buy2/2@1"},
        {{{BUY, 2, .payload = &two, .tick = 2}, said}, 2, "buy2/2@2"},
        {{said, {BUY, 2, .payload = &two, .tick = 2}, {BUY, 1, .payload = &one, .tick = 2}}, 3, "buy2/2@2 buy1/1@2"},
        {{said, {BUY, 1, .payload = &one, .tick = 2}, {BUY, 2, .payload = &two, .tick = 2}}, 3, "buy1/1@2 buy2/2@2"},
        {{said, {BUY, 1, .payload = &one, .tick = 2}}, 2, "buy1/1@2"},
        {{said}, 1, ""}};
    submit(SAY, 1, 1);
    run_ticks(world, 2);
    require_log("say1");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_ok(world, correct(cases[i].commands, cases[i].count));
        require_log(cases[i].log);
        require_equal(tr_count(world, HEAD), cases[i].count - 1);
        require_reason(world, HEAD, TR_REWOUND_COMMAND);
        require_reason(world, UNIT, TR_KEPT);
        require_reason(world, HAT, TR_KEPT);
        require_ok(world, correct(cases[i].commands, cases[i].count));
        require_reason(world, HEAD, TR_KEPT);
    }
}

Test(command, a_corrected_join_or_leave_reruns_only_the_seat_handlers) {
    const tr_command truth[] = {
        {BUY, .tick = 1}, {.kind = TR_JOIN, .seat = 2, .tick = 1}, {.kind = TR_LEAVE, .seat = 2, .tick = 3}};
    require_ok(world, tr_submit(world, &truth[0]));
    run_ticks(world, 3);
    call_log_clear();
    require_ok(world, correct(truth, 3));
    require_log("join2@1 leave2@3");
    require_reason(world, UNIT, TR_REWOUND_COMMAND);
    require_reason(world, HEAD, TR_KEPT);
    require_ok(world, correct(truth, 0));
    require_equal(tr_count(world, HEAD), 0);
}

Test(command, a_rollback_that_refuses_one_replaces_none) {
    submit(BUY, 1, 1);
    run_ticks(world, 2);
    tr_command commands[] = {{BUY, 2, .tick = 1}, {BUY, 3, .tick = 2}};
    require_refusal(world, correct(commands, 2), TR_ERR_INVALID, "no such seat");
    commands[1] = (tr_command){BUY, .tick = 3};
    require_refusal(world, correct(commands, 2), TR_ERR_INVALID, "tick 3, which is not re-run");
    commands[1].tick = 0;
    require_refusal(world, correct(commands, 2), TR_ERR_INVALID, "tick 0, which is not re-run");
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.full = true}));
    require_log("buy1/1@1 buy1/1@1");
}

typedef struct Name {
    char text[5]; /* padding follows */
    int32_t n;
} Name;

static void take_name(tr_world *w, tr_seat seat, const void *payload, void *user) {
    (void)w, (void)seat, (void)user;
    const uint8_t clean[sizeof(Name)] = "ab";
    log_call("%s", memcmp(payload, clean, sizeof clean) == 0 ? "clean" : "dirty");
}

Test(command, loses_its_padding_and_the_text_after_its_end) {
    const tr_type type =
        tr_register(world, &(tr_type_desc){TR_STRUCT(Name), .category = TR_COMMAND,
                                           .fields = {TR_FIELD_AS(Name, text, TR_KIND_TEXT), TR_FIELD(Name, n)}});
    must_add_system(world, &(tr_system_desc){"name", .type = type, .on_command = take_name, .writes = {HEAD}});
    _Alignas(Name) uint8_t bytes[sizeof(Name)] = "ab\0xxxxx";
    const tr_command command = {type, .payload = bytes, .tick = 1};
    require_ok(world, tr_submit(world, &command));
    run_ticks(world, 1);
    bytes[4] = bytes[6] = 'y';
    require_ok(world, correct(&command, 1));
    require_log("clean");
}

static void count(tr_world *w, tr_seat seat, const void *payload, void *handled) {
    (void)w, (void)seat;
    require_equal(number_in(payload), (*(int32_t *)handled)++);
}

Test(command, a_full_tick_refuses_more_and_handles_all_that_it_took) {
    const tr_type type = register_number(world, &(tr_type_desc){.name = "Count", .category = TR_COMMAND});
    int32_t handled = 0;
    Number taken = {0};
    must_add_system(world, &(tr_system_desc){"count", .user = &handled, .type = type, .on_command = count});
    while (tr_submit(world, &(tr_command){type, .payload = &taken}) == TR_OK) {
        require(++taken.n < TR_MAX_TICK_COMMANDS, "there is no limit");
    }
    require_error(tr_world_error(world), TR_ERR_LIMIT, "commands of one tick");
    run_ticks(world, 1);
    require_equal(handled, taken.n);
    submit(SAY, 1, 1);
}

static void submit_from_inside(tr_world *w, void *user) {
    (void)user;
    log_call("%s", tr_status_name(tr_submit(w, &(tr_command){.type = SAY})));
}

Test(command, misuse_is_refused_with_the_cause_and_queues_nothing) {
    const tr_type idle = register_number(world, &(tr_type_desc){.name = "Idle", .category = TR_COMMAND});
    const struct {
        tr_command command;
        const char *words;
    } cases[] = {{{.type = idle}, "no system handles"},
                 {{.type = UNIT}, "not a command or message type"},
                 {{.type = {0}}, "not a command or message type"},
                 {{.type = {UINT16_MAX}}, "not a command or message type"},
                 {{BUY, .seat = 3}, "no such seat"},
                 {{BUY, .reserved = {0, 1}}, "reserved"},
                 {{.kind = TR_JOIN}, "a seat and no type"},
                 {{BUY, 1, .kind = TR_LEAVE}, "a seat and no type"},
                 {{.seat = 1, .kind = (tr_command_kind)4}, "a seat and no type"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_refusal(world, tr_submit(world, &cases[i].command), TR_ERR_INVALID, cases[i].words);
    }
    must_add_system(world, &(tr_system_desc){"inside", .run = submit_from_inside});
    run_ticks(world, 2);
    require_log("TR_ERR_BUSY TR_ERR_BUSY");
}

static void define(tr_world *w, void *context) {
    (void)context;
    register_as(w, UNIT, "Unit", TR_SIMULATED);
    tr_add_system(w, &(tr_system_desc){"join", .on_join = join, .writes = {UNIT}});
}

static void start(tr_world *w, const void *setup, size_t setup_size, void *context) {
    (void)w, (void)setup, (void)setup_size, (void)context;
    log_call("start");
}

Test(command, every_seat_of_a_game_has_joined_by_its_first_tick) {
    const tr_game game = {"joining", .define = define, .start = start};
    tr_world *w = tr_game_start(&(tr_match_desc){&game, 3, .first_tick = 7}, 4, NULL, NULL);
    cr_assert(w);
    run_ticks(w, 2);
    require_ok(w, tr_roll_back(w, &(tr_rollback_desc){.tick = 7, .full = true}));
    require_log("start join1@7 join2@7 join3@7");
    require_equal(tr_count(w, UNIT), 3);
    tr_world_destroy(w);
}
