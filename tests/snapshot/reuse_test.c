/* Which calls of an entity system a rollback must make again, one rule at a time.
 *
 * Units stand in a row, far apart. An ordinary system changes something when the button is down, and then an entity
 * system folds what each unit sees into its Seen. Mostly only the first unit looks, so nothing but the rule under test
 * can make the engine call it again. A script has a character for each tick: a digit is the button of seat 1, 'b' is
 * that of seat 2, and 'L' and 'M' give those seats a lag. */
#include "support/button.h"

#include <stdlib.h>
#include <string.h>

enum { UNITS = 64, GAP = 100, HEADS = 32, FAILS = 9 };
static const tr_type PLACE = {4}, SEEN = {5}, BADGE = {6}, POKE = {7}, LIBRARY = {8}, PAST = {9};
static const tr_space PLACES = {1};
static const tr_system LOOK = {4}; /* after those of Hat, the past and `act` */

typedef struct Place {
    tr_vec2 at;
    tr_fix radius;
} Place;

typedef struct scenario {
    uint64_t (*look)(tr_world *world, const tr_entity *entity);
    void (*act)(tr_world *world, int32_t button);
    bool all_look;
    tr_term extra_term;
    bool writes_nothing;
} scenario;

/* These are the same in every world. */
static tr_id units[UNITS], places[UNITS], heads[HEADS], shelf;

static int32_t index_of(const tr_entity *entity) {
    return number_in(entity->read[1]);
}

static tr_vec2 place_of(const tr_entity *entity) {
    return ((const Place *)entity->read[2])->at;
}

static void look(tr_world *world, const tr_entity *entity, void *user) {
    const scenario *s = user;
    Number *seen = entity->write[0];
    const uint64_t sight = s->look && (s->all_look || index_of(entity) == 0) ? s->look(world, entity) : 0;
    if (seen) {
        seen->n = (int32_t)(tr_rng_seed(entity->id.bits + (uint64_t)seen->n, sight).state >> 34);
    }
    if (entity->write[3]) {
        ((Number *)entity->write[3])->n++;
    }
}

static void act(tr_world *world, void *user) {
    const scenario *s = user;
    if (s->act && button(world)) {
        s->act(world, button(world));
    }
}

static void fail_on_request(tr_world *world, void *user) {
    (void)user;
    if (button(world) == FAILS) {
        tr_fail(world, "on purpose");
    }
}

static void start_nothing(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)value, (void)user;
}

static void on_poke(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)user;
    set_number(world, node, HEAD, number_of(world, node, HEAD) % 1000 * 100 + number_in(payload));
}

static size_t save_number(const void *state, void *bytes, size_t capacity) {
    memcpy(bytes, state, capacity < sizeof(Number) ? 0 : sizeof(Number));
    return sizeof(Number);
}

static bool load_number(void *state, const void *bytes, size_t size) {
    return memcpy(state, bytes, size);
}

static tr_world *make(const scenario *s) {
    tr_world *world = button_world(0, NULL);
    void *user = (void *)s;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Place), .fields = {TR_FIELD(Place, at), TR_FIX_FIELD(Place, radius)}});
    register_as(world, SEEN, "Seen", TR_SIMULATED);
    register_as(world, BADGE, "Badge", TR_SIMULATED);
    register_as(world, POKE, "Poke", TR_EVENT);
    tr_register_foreign(world, &(tr_foreign_desc){"Library", LIBRARY, calloc(1, sizeof(Number)), save_number,
                                                  load_number, .release = free});
    tr_register_past(world, &(tr_past_desc){"Past", HEAD, .ticks = 2, .handle = PAST});
    tr_add_space(world, &(tr_space_desc){"places", PLACE, .position = "at", .radius_field = "radius"});
    require_ok(world, tr_subscribe(world, POKE, on_poke, NULL));
    const tr_query_desc query = {
        .terms = {{SEEN, s->writes_nothing ? TR_READ : TR_WRITE}, {UNIT, TR_READ}, {PLACE, TR_READ}, s->extra_term}};
    must_add_system(world, &(tr_system_desc){"act", act, user});
    must_add_system(world, &(tr_system_desc){"look", .user = user, .each = look, .query = &query, .spaces = {PLACES}});
    must_add_system(world, &(tr_system_desc){"fail", fail_on_request});
    must_add_system(world, &(tr_system_desc){"start", .type = SEEN, .start = start_nothing});
    require(!strcmp(tr_system_name(world, LOOK), "look"), "the systems have other numbers");
    for (int32_t i = 0; i < UNITS; i++) {
        units[i] = must_add_unit(world, i);
        places[i] = tr_add_component(world, units[i], PLACE, &(Place){{tr_fix_from_int(i * GAP)}});
        if (i < UNITS - 1) {
            must_add_component(world, units[i], SEEN, 0);
        }
    }
    must_add_component(world, units[UNITS - 2], BADGE, 0);
    shelf = must_add_child(world, tr_scene(world), BADGE, 0);
    for (int32_t i = 0; i < HEADS; i++) {
        heads[i] = must_add_child(world, i < 3 ? shelf : tr_scene(world), HEAD, i);
    }
    return world;
}

static void decode(char c, Number inputs[2], tr_command *lag) {
    inputs[0].n = c >= '0' && c <= '9' ? c - '0' : 0;
    inputs[1].n = c == 'b';
    *lag = (tr_command){.kind = TR_SEAT_LAG, .seat = (tr_seat)(c == 'L' ? 1 : 2 * (c == 'M')), .lag = TR_FIX_ONE};
}

static void play(tr_world *world, const char *script) {
    while (script[tr_now(world)]) {
        Number inputs[2];
        tr_command lag;
        decode(script[tr_now(world)], inputs, &lag);
        require(!lag.seat || !tr_submit(world, &lag), "the lag was refused");
        require_ok(world, tr_step(world, inputs));
    }
}

static tr_status roll_back(tr_world *world, const char *guess, const char *truth) {
    Number inputs[BUTTON_WINDOW][2];
    tr_command lags[BUTTON_WINDOW];
    tr_rollback_desc desc = {.inputs = inputs, .commands = lags};
    while (guess[desc.tick] == truth[desc.tick]) {
        desc.tick++;
    }
    for (tr_tick at = desc.tick; truth[at]; at++) {
        decode(truth[at], inputs[at - desc.tick], &lags[desc.command_count]);
        lags[desc.command_count].tick = at + 1;
        desc.command_count += lags[desc.command_count].seat != 0;
    }
    return tr_roll_back(world, &desc);
}

static uint64_t outcome(tr_world *world, tr_type type) {
    uint64_t checksum = 0;
    require_ok(world, tr_type_checksum(world, type, tr_now(world), &checksum));
    return checksum;
}

/* The world must then equal a straight run of `truth`, and must have reused most calls. Returns the calls of this
 * rollback alone. */
static tr_call_stats correct(tr_world *world, const scenario *s, const char *guess, const char *truth) {
    const tr_call_stats before = tr_calls_of_system(world, LOOK);
    tr_world *straight = make(s);
    play(straight, truth);
    require_ok(world, roll_back(world, guess, truth));
    for (tr_tick tick = 0; tick <= tr_now(straight); tick++) {
        require(checksum_at(world, tick) == checksum_at(straight, tick), "from %s to %s, tick %d differs", guess, truth,
                (int)tick);
    }
    tr_world_destroy(straight);
    tr_call_stats calls = tr_calls_of_system(world, LOOK);
    calls.reused -= before.reused;
    calls.rerun -= before.rerun;
    for (size_t i = 0; i < TR_RERUN_CAUSES; i++) {
        calls.by_cause[i] -= before.by_cause[i];
    }
    require(calls.reused > 8 * calls.rerun, "%d calls were reused, and %d re-run", (int)calls.reused, (int)calls.rerun);
    return calls;
}

/* Each script is once the guess and once the truth. The difference must show in Seen, through a call with this cause.
 */
static void require_noticed(const scenario *s, const char *a, const char *b, tr_rerun_cause cause) {
    uint64_t calls = 0;
    for (int turn = 0; turn < 2; turn++) {
        tr_world *world = make(s);
        play(world, turn ? b : a);
        const uint64_t guessed = outcome(world, SEEN);
        calls += correct(world, s, turn ? b : a, turn ? a : b).by_cause[cause];
        require(outcome(world, SEEN) != guessed, "the scripts make no difference");
        tr_world_destroy(world);
    }
    require(calls > 0, "no call was re-run as '%s'", tr_rerun_cause_name(cause));
}

static void require_press_noticed(const scenario *s, tr_rerun_cause cause) {
    require_noticed(s, "0000", "0100", cause);
}

static uint64_t reruns_between(const scenario *s, const char *guess, const char *truth) {
    tr_world *world = make(s);
    play(world, guess);
    const uint64_t reruns = correct(world, s, guess, truth).rerun;
    tr_world_destroy(world);
    return reruns;
}

#define LOOKS(name, expression)                                      \
    static uint64_t name(tr_world *world, const tr_entity *entity) { \
        (void)world, (void)entity;                                   \
        return (uint64_t)(expression);                               \
    }

#define ACTS(name, statement)                           \
    static void name(tr_world *world, int32_t button) { \
        (void)button;                                   \
        statement;                                      \
    }

/* Input */

LOOKS(at_input, button(world))
LOOKS(at_previous_input, number_in(tr_previous_input(world, 1)))
LOOKS(at_lag, tr_seat_lag(world, 1))

Test(reuse, records_reads_of_input_by_seat) {
    require_press_noticed(&(scenario){at_input}, TR_RERUN_INPUT);
    require_equal(reruns_between(&(scenario){at_input}, "0000", "0b00"), 0);
}

Test(reuse, records_reads_of_previous_input_by_seat) {
    require_press_noticed(&(scenario){at_previous_input}, TR_RERUN_INPUT);
    require_equal(reruns_between(&(scenario){at_previous_input}, "0000", "0b00"), 0);
}

Test(reuse, records_reads_of_lag_by_seat) {
    require_noticed(&(scenario){at_lag}, "0000", "0L00", TR_RERUN_INPUT);
    require_equal(reruns_between(&(scenario){at_lag}, "0000", "0M00"), 0);
}

/* Space */

static uint64_t within(tr_world *world, tr_vec2 centre, int32_t radius) {
    tr_hit hits[4];
    return tr_space_radius2(world, PLACES, centre, tr_fix_from_int(radius), TR_ALL_LAYERS, hits, COUNT_OF(hits));
}

static Place *place(tr_world *world, int32_t unit) {
    return tr_write(world, places[unit], PLACE);
}

static const tr_vec2 above = {0, TR_FIX(20)}, up = {0, TR_FIX_ONE}, far_off = {TR_FIX(-900), TR_FIX(700)};

LOOKS(nearby, within(world, place_of(entity), 1))
LOOKS(further_if_first, within(world, place_of(entity), index_of(entity) == 0 ? 40 : 1))
LOOKS(into_a_box, tr_space_box2(world, PLACES, up, above, TR_ALL_LAYERS, &(tr_hit){0}, 1))
LOOKS(for_the_nearest, tr_space_nearest2(world, PLACES, (tr_vec2){0, TR_FIX(50)}, TR_FIX(31), 1, &(tr_hit){0}, 1))
LOOKS(along_a_ray, tr_space_ray2(world, PLACES, up, up, TR_FIX(30), TR_ALL_LAYERS, &(tr_hit){0}, 1))
LOOKS(far_away, within(world, far_off, 1))
ACTS(grow_a_neighbour, place(world, 1)->radius = TR_FIX(GAP))
ACTS(bring_one_close, place(world, UNITS - 1)->at = above)
ACTS(send_one_far_away, place(world, UNITS - 1)->at = far_off)
ACTS(send_the_first_to_another, place(world, 0)->at = place(world, 40)->at)

static void nudge_or_bring_close(tr_world *world, int32_t button) {
    place(world, 30)->at.y = TR_FIX_ONE;
    if (button == 2) {
        bring_one_close(world, button);
    }
}

Test(reuse, keeps_the_reach_of_reused_calls_after_a_partial_rerun) {
    const scenario s = {further_if_first, nudge_or_bring_close, .all_look = true};
    tr_world *world = make(&s);
    play(world, "0000");
    cr_assert_gt(correct(world, &s, "0000", "0100").rerun, 0);
    cr_assert_gt(correct(world, &s, "0100", "0200").by_cause[TR_RERUN_NEARBY], 0);
    tr_world_destroy(world);
}

Test(reuse, searches_as_far_as_the_old_and_the_new_extent_of_a_node) {
    require_press_noticed(&(scenario){nearby, grow_a_neighbour}, TR_RERUN_NEARBY);
}

Test(reuse, takes_the_reach_of_a_nearest_query_that_finds_nothing) {
    require_press_noticed(&(scenario){for_the_nearest, bring_one_close}, TR_RERUN_NEARBY);
}

Test(reuse, takes_the_reach_of_a_ray_that_finds_nothing) {
    require_press_noticed(&(scenario){along_a_ray, bring_one_close}, TR_RERUN_NEARBY);
}

Test(reuse, takes_the_reach_of_a_box) {
    require_press_noticed(&(scenario){into_a_box, bring_one_close}, TR_RERUN_NEARBY);
}

Test(reuse, follows_a_query_that_is_centred_away_from_its_entity) {
    require_press_noticed(&(scenario){far_away, send_one_far_away}, TR_RERUN_NEARBY);
}

Test(reuse, follows_an_entity_that_teleports) {
    require_press_noticed(&(scenario){nearby, send_the_first_to_another, .all_look = true}, TR_RERUN_NEARBY);
}

/* What makes a node differ */

LOOKS(at_a_value, number_of(world, heads[1], HEAD))
LOOKS(at_existence, tr_alive(world, heads[1]))
LOOKS(at_a_parent, tr_parent_of(world, heads[1]).bits)
LOOKS(at_a_role, tr_role_of(world, heads[1]))
LOOKS(at_a_key, tr_key_of(world, heads[1]))
LOOKS(at_an_owner, tr_owner_of(world, heads[1]))
LOOKS(at_the_next_sibling, tr_next_sibling(world, heads[0]).bits)
LOOKS(at_the_first_child, tr_first_child(world, shelf, HEAD).bits)
LOOKS(for_a_key, tr_find_child(world, shelf, HEAD, 7).bits)
LOOKS(for_a_component, tr_read(world, units[9], BADGE) != NULL)
ACTS(change_the_value, set_number(world, heads[1], HEAD, 99))
ACTS(dispose_it, tr_dispose(world, heads[1]))
ACTS(move_it, tr_move(world, heads[1], units[button]))
ACTS(change_the_role, tr_move_as(world, heads[1], shelf, button == 1 ? TR_COMPONENT : TR_CHILD, 0))
ACTS(change_the_key, tr_move_as(world, heads[1], shelf, TR_CHILD, button == 1 ? 7 : 8))
ACTS(change_the_owner, tr_set_owner(world, heads[1], 2))
ACTS(make_one_the_last, tr_move(world, heads[button - 1], shelf))
ACTS(add_a_badge, must_add_component(world, units[9], BADGE, 5))

Test(reuse, notices_a_value) {
    require_press_noticed(&(scenario){at_a_value, change_the_value}, TR_RERUN_READ_BY_ID);
}

Test(reuse, notices_existence) {
    require_press_noticed(&(scenario){at_existence, dispose_it}, TR_RERUN_READ_BY_ID);
}

/* In these three the node moves in both runs, so the time of its attachment is the same. */
Test(reuse, notices_a_parent) {
    require_noticed(&(scenario){at_a_parent, move_it}, "0100", "0200", TR_RERUN_READ_BY_ID);
}

Test(reuse, notices_a_role) {
    require_noticed(&(scenario){at_a_role, change_the_role}, "0100", "0200", TR_RERUN_READ_BY_ID);
}

Test(reuse, notices_a_key) {
    require_noticed(&(scenario){at_a_key, change_the_key}, "0100", "0200", TR_RERUN_READ_BY_ID);
}

Test(reuse, notices_an_owner) {
    require_press_noticed(&(scenario){at_an_owner, change_the_owner}, TR_RERUN_READ_BY_ID);
}

/* Both runs move the same two nodes, in another order. */
static void make_two_the_last(tr_world *world, int32_t button) {
    tr_move(world, heads[button - 1], shelf);
    tr_move(world, heads[2 - button], shelf);
}

/* In the second case, the node that is asked about is itself untouched. */
Test(reuse, notices_a_place_among_siblings) {
    require_noticed(&(scenario){at_the_next_sibling, make_two_the_last}, "0100", "0200", TR_RERUN_OWN_TERMS);
    require_noticed(&(scenario){at_the_next_sibling, make_one_the_last}, "0000", "0200", TR_RERUN_OWN_TERMS);
    require_press_noticed(&(scenario){at_the_first_child, make_one_the_last}, TR_RERUN_OWN_TERMS);
}

Test(reuse, notices_a_node_where_a_lookup_found_none) {
    require_noticed(&(scenario){for_a_key, change_the_key}, "0100", "0200", TR_RERUN_OWN_TERMS);
    require_press_noticed(&(scenario){for_a_component, add_a_badge}, TR_RERUN_READ_BY_ID);
}

/* Start */

/* With a stamp, the component has the same id and record whichever tick adds it. */
ACTS(let_the_last_one_see,
     must_create(world, &(tr_node_desc){SEEN, .role = TR_COMPONENT, .parent = units[UNITS - 1], .stamp = 1}))

Test(reuse, notices_a_start_flag) {
    require_noticed(&(scenario){NULL, let_the_last_one_see}, "0100", "0010", TR_RERUN_OWN_TERMS);
}

Test(reuse, does_not_call_an_entity_that_waits_for_start) {
    const scenario s = {NULL, let_the_last_one_see};
    tr_world *world = make(&s);
    play(world, "0000");
    require_equal(correct(world, &s, "0000", "0001").rerun, 0);
    require_equal(number_of(world, units[UNITS - 1], SEEN), 0);
    tr_world_destroy(world);
}

Test(reuse, calls_an_entity_that_has_no_recorded_call) {
    require_equal(reruns_between(&(scenario){NULL, let_the_last_one_see}, "0001", "0010"), 1);
}

/* Whole types */

static uint64_t at_the_order(tr_world *world, const tr_entity *entity) {
    (void)entity;
    tr_span span = tr_query(world, &(tr_query_desc){.terms = {{HEAD, TR_READ}}});
    uint64_t digest = 0;
    while (tr_next(&span)) {
        for (uint32_t i = 0; i < span.count; i++) {
            digest = digest * 3 + span.ids[i].bits;
        }
    }
    return digest;
}

static uint64_t at_the_children(tr_world *world, const tr_entity *entity) {
    (void)entity;
    tr_id ids[4] = {0};
    return tr_children(world, shelf, ids, COUNT_OF(ids)) + ids[0].bits;
}

LOOKS(at_the_count, tr_count(world, HEAD))
LOOKS(at_the_components, tr_components(world, units[9], (tr_id[4]){0}, 4))
ACTS(add_a_head, must_add_child(world, units[20], HEAD, 0))
ACTS(add_a_child_of_another_type, must_add_child(world, shelf, BADGE, 0))

/* The same nodes are left either way, but in other rows. */
static void dispose_two_heads(tr_world *world, int32_t button) {
    tr_dispose(world, heads[10 + button]);
    tr_dispose(world, heads[13 - button]);
}

Test(reuse, takes_a_query_as_a_read_of_the_whole_type_and_its_order) {
    require_press_noticed(&(scenario){at_the_order, add_a_head}, TR_RERUN_WHOLE_TYPE);
    require_noticed(&(scenario){at_the_order, dispose_two_heads}, "0100", "0200", TR_RERUN_WHOLE_TYPE);
}

Test(reuse, takes_a_count_as_a_read_of_the_whole_type) {
    require_press_noticed(&(scenario){at_the_count, add_a_head}, TR_RERUN_WHOLE_TYPE);
}

Test(reuse, takes_a_list_as_a_read_of_every_type_that_could_be_in_it) {
    require_press_noticed(&(scenario){at_the_children, make_one_the_last}, TR_RERUN_WHOLE_TYPE);
    require_press_noticed(&(scenario){at_the_children, add_a_child_of_another_type}, TR_RERUN_WHOLE_TYPE);
    require_press_noticed(&(scenario){at_the_components, add_a_badge}, TR_RERUN_WHOLE_TYPE);
}

/* What is never reused */

static void add_up(tr_world *world, tr_id node, tr_id parent, const void *value, void *sum) {
    (void)world, (void)node, (void)parent;
    *(uint64_t *)sum += (uint64_t)number_in(value);
}

static uint64_t into_the_past(tr_world *world, const tr_entity *entity) {
    (void)entity;
    uint64_t sum = 0;
    require_ok(world, tr_recall(world, PAST, TR_FIX(2), add_up, &sum));
    return sum;
}

LOOKS(into_the_library, number_in(tr_foreign_read(world, LIBRARY)))
ACTS(write_the_library, ((Number *)tr_foreign_write(world, LIBRARY))->n++)

Test(reuse, never_reuses_a_call_that_read_foreign_state) {
    require_press_noticed(&(scenario){into_the_library, write_the_library}, TR_RERUN_UNTRACKED);
}

Test(reuse, never_reuses_a_call_that_read_a_past) {
    require_noticed(&(scenario){into_the_past, change_the_value}, "00000", "01000", TR_RERUN_UNTRACKED);
}

LOOKS(and_pass_it_on, tr_publish(world, heads[0], POKE, tr_read(world, heads[1], HEAD)))

/* The system only publishes, so its record is all that there is to reuse. */
Test(reuse, drops_the_record_of_a_step_that_failed) {
    const scenario s = {and_pass_it_on, change_the_value, .writes_nothing = true};
    tr_world *world = make(&s);
    play(world, "00");
    require_refusal(world, step_with_button(world, FAILS), TR_ERR_GAME, "on purpose");
    play(world, "0000");
    require_equal(number_of(world, heads[0], HEAD) % 10000, 101);
    correct(world, &s, "0000", "0010");
    correct(world, &s, "0010", "0000");
    require_refusal(world, roll_back(world, "0000", "0b90"), TR_ERR_GAME, "on purpose");
    require_equal(tr_now(world), 2);
    play(world, "0b00");
    correct(world, &s, "0b00", "0010");
    tr_world_destroy(world);
}

/* Rows and terms */

/* The newcomer gets the row and the slot of the old Seen, and its value too. */
static void replace_a_seen(tr_world *world, int32_t button) {
    if (button == 1) {
        tr_dispose(world, tr_component(world, units[UNITS - 2], SEEN));
    } else {
        must_add_component(world, units[UNITS - button + 1], SEEN, 0);
    }
}

LOOKS(at_the_extra_term, entity->read[3] != NULL)
LOOKS(at_the_id_of_a_badge, tr_component(world, units[9], BADGE).bits)
ACTS(add_a_stamped_badge,
     must_create(world, &(tr_node_desc){BADGE, .role = TR_COMPONENT, .parent = units[9], .stamp = (uint64_t)button}))
ACTS(take_the_last_seen_away, tr_dispose(world, tr_component(world, units[UNITS - 2], SEEN)))
ACTS(take_a_place_away, tr_dispose(world, places[9]))

Test(reuse, tells_apart_the_nodes_that_have_held_one_slot) {
    require_noticed(&(scenario){NULL, replace_a_seen}, "012000", "013000", TR_RERUN_OWN_TERMS);
    require_noticed(&(scenario){at_the_id_of_a_badge, add_a_stamped_badge}, "0100", "0200", TR_RERUN_READ_BY_ID);
}

Test(reuse, follows_an_entity_that_gains_or_loses_a_term) {
    require_press_noticed(&(scenario){NULL, take_a_place_away}, TR_RERUN_OWN_TERMS);
    require_press_noticed(&(scenario){NULL, add_a_badge, false, {BADGE, TR_WITHOUT}}, TR_RERUN_OWN_TERMS);
    require_press_noticed(&(scenario){at_the_extra_term, add_a_badge, true, {BADGE, TR_OPTIONAL_READ}},
                          TR_RERUN_OWN_TERMS);
}

Test(reuse, leaves_the_other_terms_of_an_entity_that_has_lost_its_first_alone) {
    const scenario s = {NULL, take_the_last_seen_away, false, {BADGE, TR_OPTIONAL_WRITE}};
    require_press_noticed(&s, TR_RERUN_OWN_TERMS);
}

ACTS(add_the_button, set_number(world, heads[1], HEAD, number_of(world, heads[1], HEAD) * 3 + button))

Test(reuse, survives_a_second_rollback_over_rerun_ticks_and_then_a_deeper_one) {
    static const char *const scripts[] = {"0000000", "0000100", "0000120", "0000200", "0300200", "0000000"};
    const scenario s = {at_a_value, add_the_button};
    tr_world *world = make(&s);
    play(world, scripts[0]);
    for (size_t i = 1; i < COUNT_OF(scripts); i++) {
        correct(world, &s, scripts[i - 1], scripts[i]);
    }
    tr_world_destroy(world);
}

/* The last two rows swap places as they fill the holes, and neither entity differs otherwise. */
static void dispose_two_seens(tr_world *world, int32_t button) {
    tr_dispose(world, tr_component(world, units[10 + button], SEEN));
    tr_dispose(world, tr_component(world, units[13 - button], SEEN));
}

LOOKS(and_poke, index_of(entity) >= UNITS - 3 && tr_publish(world, heads[0], POKE, entity->read[1]))

Test(reuse, carries_out_two_events_for_one_target_in_their_new_order) {
    const scenario s = {and_poke, dispose_two_seens, .all_look = true};
    tr_world *world = make(&s);
    play(world, "0100");
    const int32_t guessed = number_of(world, heads[0], HEAD);
    correct(world, &s, "0100", "0200");
    require_equal(guessed % 10000 + number_of(world, heads[0], HEAD) % 10000, 6162 + 6261);
    tr_world_destroy(world);
}

/* Spreading */

LOOKS(at_a_value_in_vain, number_of(world, heads[1], HEAD) < 0)

Test(reuse, spreads_nothing_from_a_call_that_yields_the_recorded_values) {
    /* The unit is called in each of the three ticks for what it read, and never for its own terms. */
    const scenario s = {at_a_value_in_vain, change_the_value};
    tr_world *world = make(&s);
    play(world, "0000");
    const tr_call_stats calls = correct(world, &s, "0000", "0100");
    require_equal(calls.rerun, 3);
    require_equal(calls.by_cause[TR_RERUN_READ_BY_ID], 3);
    require_equal(calls.reused, 3 * (UNITS - 2));
    tr_world_destroy(world);
}
