/* A client shows its mirrored nodes at one time, and the server judges that time. */
#include "support/served_match.h"

#include <math.h>
#include <string.h>

static served_match *v;
static test_client *g;

static void open_alone(served_match_desc desc) {
    desc.seats = 1;
    desc.conditions.latency_us = desc.conditions.latency_us ? desc.conditions.latency_us : 50000;
    v = served_match_open(&desc);
    g = v->clients[1];
}

static void converge_and_close(void) {
    v->after_frame = NULL;
    cr_assert_eq(served_match_require_convergence(v), 1);
    served_match_close(v);
}

static double drawn_x(tr_id node) {
    union {
        Crate crate;
        Shell shell;
    } value;
    require_ok(g->world, tr_read_drawn(g->world, node, tr_type_of(node), &value));
    return tr_fix_to_double(value.crate.x);
}

enum { FIRED = 100, WALL = 40 };
static struct {
    double first, last, at_bang;
    uint32_t hovering;
    bool banged_while_alive;
} shot;

static void fire_at_wall(tr_world *world) {
    if (tr_now(world) == FIRED) {
        scripted_add_crate(world, 1, (Crate){.x = TR_FIX_ONE, .speed = TR_FIX_ONE});
    } else if (tr_now(world) == FIRED + WALL) {
        tr_emit(world, &(tr_effect_desc){BANG, .cause = scripted_crate(world, 1)});
        tr_dispose(world, scripted_crate(world, 1));
    }
}

static void follow_shot(test_client *client) {
    const tr_id node = scripted_crate(client->world, 1);
    const double x = node.bits ? drawn_x(node) : shot.last;
    shot.hovering += node.bits && x == shot.last;
    shot.first = shot.first ? shot.first : x;
    shot.last = x;
}

static void hear_bang(tr_world *world, const tr_effect *effect, void *user) {
    (void)user;
    shot.at_bang = shot.last;
    shot.banged_while_alive |= tr_alive(world, effect->cause) || effect->age > 1;
}

Test(timeline, has_a_mirrored_shell_appear_vanish_and_explode_when_that_is_drawn) {
    scripted.every_tick = fire_at_wall;
    open_alone((served_match_desc){0});
    require_ok(g->world, tr_listen(g->world, &(tr_listener_desc){BANG, .on_effect = hear_bang}));
    v->after_frame = follow_shot;
    served_match_play(v, 3000);
    cr_assert(shot.first < 3.01 && shot.hovering <= 1, "it hovered for %u frames", shot.hovering);
    cr_assert(shot.last >= WALL - 1 && shot.at_bang == shot.last && !shot.banged_while_alive, "%f", shot.at_bang);
    converge_and_close();
}

static void bang_on_pawn(tr_world *world) {
    scripted_write_pawn(world, 1)->bruises++;
    tr_emit(world, &(tr_effect_desc){BANG, .cause = scripted_find(world, PAWN, 1)});
}

Test(timeline, reports_an_effect_of_a_predicted_node_with_its_correction) {
    open_alone((served_match_desc){0});
    served_match_play(v, 1000);
    for (scripted.next_tick = bang_on_pawn; scripted_pawn(g->world, 1).bruises == 0;) {
        served_match_play(v, 1);
    }
    cr_assert_eq(presenter_total(&g->presenter, BANG).confirmed, 1);
    converge_and_close();
}

static tr_id shell;
static struct {
    double offset, last, worst;
    uint32_t jumps;
} ball;

static void pass_shell(tr_world *world) {
    shell = tr_now(world) == 1 ? tr_add_child(world, tr_scene(world), SHELL, &(Shell){.age = 100}) : shell;
    if (tr_now(world) > 120 && tr_now(world) % 41 == 0) {
        tr_set_owner(world, shell, !tr_owner_of(world, shell));
    }
}

static void add_up_jumps(tr_world *world, const tr_change *change, void *user) {
    (void)world, (void)user;
    if (change->corrected) {
        ball.offset += tr_fix_to_double(((const Shell *)change->before)->x - ((const Shell *)change->corrected)->x);
        ball.jumps++;
    }
}

/* With an offset that never shrinks, the ball must go on as if nothing had happened. */
static void follow_ball(test_client *client) {
    const double x = drawn_x(shell) + ball.offset;
    const double usual = tr_fix_to_double(SCRIPTED_STEP) * 60 / client->frame_rate;
    ball.worst = ball.last ? fmax(ball.worst, fabs((x - ball.last) / usual - 1)) : 0;
    ball.last = x;
}

Test(timeline, reports_just_the_jump_that_a_handover_makes_either_way) {
    scripted.every_tick = pass_shell;
    for (uint32_t frame_rate = 30; frame_rate < 200; frame_rate += 57) {
        memset(&ball, 0, sizeof ball);
        open_alone((served_match_desc){.ticks = 400});
        g->frame_rate = frame_rate;
        require_ok(g->world, tr_listen(g->world, &(tr_listener_desc){SHELL, .on_change = add_up_jumps}));
        served_match_play(v, 1500);
        v->after_frame = follow_ball;
        served_match_play(v, 4400);
        cr_assert(ball.jumps == 6 && ball.worst < 0.12, "%u jumps, off by %f frames", ball.jumps, ball.worst);
        converge_and_close();
    }
}

static void add_gate(tr_world *world) {
    scripted_add_crate(world, 1, (Crate){0});
}

static void open_gate(tr_world *world) {
    ((Crate *)tr_write(world, scripted_crate(world, 1), CRATE))->n = 1;
    scripted_add_crate(world, 2, (Crate){0});
}

static void feel_gate(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    const Crate *gate = tr_read(world, scripted_crate(world, 1), CRATE);
    ((Pawn *)value)->bruises += gate->n + (scripted_crate(world, 2).bits != 0);
}

static void define_gate(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){"feel", .type = PAWN, .update = feel_gate, .reads = {CRATE}});
}

Test(timeline, still_gives_systems_the_newest_mirrored_nodes) {
    scripted = (struct scripted_script){define_gate, add_gate};
    open_alone((served_match_desc){0});
    served_match_play(v, 1000);
    for (scripted.next_tick = open_gate; scripted_pawn(g->world, 1).bruises == 0;) {
        served_match_play(v, 1);
    }
    cr_assert(tr_count(g->world, CRATE) == 1 &&
              ((const Crate *)tr_read(g->world, scripted_crate(g->world, 1), CRATE))->n == 0);
    served_match_finish(v);
    cr_assert_eq(served_match_stats(g).rollbacks, 1);
    converge_and_close();
}

static uint32_t looks;

static void add_moving_crate(tr_world *world) {
    scripted_add_crate(world, 1, (Crate){.speed = TR_FIX_ONE});
}

static void look_at_crate(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)seat, (void)seed, (void)turn, (void)context;
    const Crate *crate = tr_read(world, scripted_crate(world, 1), CRATE);
    require(crate->x == (tr_fix)tr_final_tick(world) * TR_FIX_ONE, "the crate is not the newest");
    looks += drawn_x(scripted_crate(world, 1)) < (double)tr_final_tick(world) - 3;
}

Test(timeline, gives_the_input_function_the_newest_values_even_of_a_type_that_no_system_reads) {
    scripted.start = add_moving_crate;
    tr_game game = scripted_game;
    game.bot = look_at_crate;
    open_alone((served_match_desc){&game, .bots = true});
    served_match_play(v, 2000);
    cr_assert_gt(looks, 50);
    converge_and_close();
}

static tr_id tent;

static void pitch_on_new_crate(tr_world *world) {
    const tr_id crate = scripted_add_crate(world, 1, (Crate){0});
    tr_add_component(world, crate, SLAB, NULL);
    tent = tr_create(world, &(tr_node_desc){.type = TENT, .parent = crate, .owner = 1});
    tr_add_component(world, tent, CRATE, NULL);
}

static void require_tent_whole(test_client *client) {
    const bool there = tr_alive(client->world, tent);
    require(tr_count(client->world, CRATE) == 2U * there && tr_count(client->world, SLAB) == there,
            "it is seen in part");
}

Test(timeline, shows_a_new_predicted_node_with_its_mirrored_parent_and_components) {
    open_alone((served_match_desc){0});
    served_match_play(v, 1000);
    scripted.next_tick = pitch_on_new_crate;
    v->after_frame = require_tent_whole;
    served_match_play(v, 1000);
    cr_assert(presenter_find(&g->presenter, tent).appeared == 1 && served_match_stats(g).rollbacks == 1);
    converge_and_close();
}

/* Lag compensation. Each input names a target, and where it was last drawn. */

typedef struct Aim {
    uint32_t key;
    float x;
} Aim;

static const tr_type TARGET = {1}, EXTRA = {2}, PAST = {3};
static struct {
    uint32_t targets, extras, shots, misses;
    tr_fix quantum;
} range;
static uint32_t past_ticks = 72;

static void run_on(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    ((Shell *)value)->x += TR_FIX(1.01);
}

static void look(tr_world *world, tr_id node, tr_id parent, const void *value, void *user) {
    (void)parent;
    const Aim *aim = tr_input(world, 1);
    if (tr_same(node, *(const tr_id *)user)) {
        range.shots++;
        range.misses +=
            fabs(tr_fix_to_double(((const Shell *)value)->x) - aim->x) > 0.05 + tr_fix_to_double(range.quantum) / 2;
    }
}

static void judge(tr_world *world, void *user) {
    (void)user;
    tr_id target = tr_find_child(world, tr_scene(world), TARGET, ((const Aim *)tr_input(world, 1))->key);
    if (tr_now(world) > 180) {
        tr_recall(world, PAST, tr_seat_lag(world, 1), look, &target);
    }
}

static void define_range(tr_world *world, void *context) {
    (void)context;
    for (tr_type type = TARGET; type.number <= EXTRA.number; type.number++) {
        const char *name = type.number == EXTRA.number ? "Extra" : "Target";
        tr_register(world, &(tr_type_desc){
                               name, sizeof(Shell), _Alignof(Shell), {TR_FIX_FIELD(Shell, x), TR_FIELD(Shell, age)}});
        tr_add_system(world, &(tr_system_desc){name, .type = type, .update = run_on, .writes = {type}});
        tr_replicate(world, &(tr_replication_desc){type, .fields = {{"x", .quantum = range.quantum}}});
    }
    tr_register_past(world, &(tr_past_desc){"Past", TARGET, .ticks = past_ticks});
    tr_add_system(world,
                  &(tr_system_desc){"judge", judge, .reads_input = true, .reads = {PAST, TARGET}, .server_only = true});
}

static void fill_range(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    for (uint32_t key = 1; key <= range.extras + range.targets; key++) {
        tr_create(world, &(tr_node_desc){.type = key <= range.targets ? TARGET : EXTRA, .key = key});
    }
}

static void take_aim(test_client *client) {
    Aim aim = {.key = 1 + (uint32_t)(client->asks * 7 % range.targets)};
    const tr_id target = tr_find_child(client->world, tr_scene(client->world), TARGET, aim.key);
    aim.x = target.bits ? (float)drawn_x(target) : 0;
    memcpy(client->held.bytes, &aim, sizeof aim);
}

Test(timeline, is_judged_as_it_was_drawn_in_a_crowd_that_exceeds_the_budget_and_within_half_a_quantum) {
    const tr_game game = {.name = "range",
                          .input = {TR_STRUCT(Aim), .fields = {TR_FIELD(Aim, key), TR_FIELD(Aim, x)}},
                          .define = define_range,
                          .start = fill_range};
    const uint32_t crowds[][2] = {{1, 900}, {500, 0}, {300, 500}};
    for (size_t i = 0; i < 2 * COUNT_OF(crowds); i++) {
        memset(&range, 0, sizeof range);
        range.targets = crowds[i / 2][0];
        range.extras = crowds[i / 2][1];
        range.quantum = i % 2 ? TR_FIX_ONE / 8 : 0;
        open_alone((served_match_desc){&game, .ticks = 1000, .conditions = {50000, 5000}, .unwatched = true,
                                       .server.bytes_per_second = 20000});
        v->after_frame = take_aim;
        served_match_play(v, 7000);
        cr_expect(range.shots > 200 && range.misses == 0, "crowd %zu: %u of %u miss", i, range.misses, range.shots);
        cr_expect_lt(tr_server_get_stats(v->server).bytes_sent, 7 * UINT64_C(20100));
        cr_expect_not(tr_client_next_warning(g->client, &(tr_error){0}));
        served_match_close(v);
    }
}

/* Targets run straight, so none of these misses can come from a bend. */
static struct {
    uint32_t near_priority;
    bool hides, disposes;
    uint32_t drawn, misplaced, misplaced_fresh, misplaced_near;
} field;

enum { NEAR = 20, CYCLE = 120 };

static void view_range(tr_world *world, tr_seat seat, tr_view *view, void *context) {
    (void)seat, (void)context;
    for (uint32_t key = 1; key <= range.targets; key++) {
        if (!field.hides || key % 4 || (tr_now(world) + key) % CYCLE < CYCLE / 2) {
            tr_view_add(view, tr_find_child(world, tr_scene(world), TARGET, key),
                        key <= NEAR ? field.near_priority : 1);
        }
    }
}

static void dispose_a_target(tr_world *world, void *user) {
    (void)user;
    if (field.disposes && tr_now(world) > 180 && tr_now(world) % 4 == 0) {
        tr_dispose(world, tr_find_child(world, tr_scene(world), TARGET, tr_now(world) / 4));
    }
}

static void define_field(tr_world *world, void *context) {
    define_range(world, context);
    tr_add_system(world, &(tr_system_desc){"dispose", dispose_a_target, .server_only = true});
}

/* A target may stand still only between the last state that had it and the next, which is two ticks. */
static void check_targets(test_client *client) {
    take_aim(client);
    const tr_drawn_time time = tr_drawn_time_of(client->world, tr_scene(client->world));
    for (uint32_t key = 1; key <= range.targets && time.tick > 180; key++) {
        const tr_id target = tr_find_child(client->world, tr_scene(client->world), TARGET, key);
        const bool misplaced = target.bits && fabs(drawn_x(target) / 1.01 - (double)time.tick - time.fraction) > 2.01;
        field.drawn += target.bits != 0;
        field.misplaced += misplaced;
        field.misplaced_near += misplaced && key <= NEAR;
        field.misplaced_fresh += misplaced && !tr_drawn_time_of(client->world, target).stale;
    }
}

/* Returns whether the client warned that the past is too short. */
static bool play_field(uint32_t bytes_per_second, uint32_t latency_us) {
    const tr_game game = {.name = "range",
                          .input = {TR_STRUCT(Aim), .fields = {TR_FIELD(Aim, key), TR_FIELD(Aim, x)}},
                          .define = define_field,
                          .start = fill_range,
                          .view = view_range};
    memset(&range, 0, sizeof range);
    range.targets = 300;
    field.drawn = field.misplaced = field.misplaced_near = 0;
    open_alone((served_match_desc){&game, .ticks = 1000, .conditions = {latency_us}, .unwatched = true,
                                   .server.bytes_per_second = bytes_per_second});
    v->after_frame = check_targets;
    served_match_play(v, 10000);
    tr_error warning;
    const bool warned = tr_client_next_warning(g->client, &warning);
    cr_expect(!warned || (warning.status == TR_ERR_LIMIT && strstr(warning.message, "40 ticks") &&
                          strstr(warning.message, "the view")));
    cr_expect_not(tr_client_next_warning(g->client, &warning));
    cr_expect(field.drawn > 10000 && field.misplaced_fresh == 0 && served_match_stats(g).packets_rejected == 0);
    served_match_close(v);
    return warned;
}

Test(timeline, draws_a_target_where_it_is_judged_until_it_leaves_the_view_or_is_disposed) {
    field.near_priority = 1;
    for (int disposes = 0; disposes <= 1; disposes++) {
        field.hides = !disposes;
        field.disposes = disposes;
        cr_expect_not(play_field(12000, 50000));
        cr_expect_eq(field.misplaced, 0, "disposes %d: %u of %u", disposes, field.misplaced, field.drawn);
    }
}

Test(timeline, keeps_no_target_waiting_beyond_the_past_for_one_of_higher_priority) {
    field.near_priority = 50;
    cr_expect_not(play_field(8000, 50000));
    cr_expect(field.misplaced == 0 && range.shots > 200 && range.misses == 0, "%u of %u miss", range.misses,
              range.shots);
}

Test(timeline, warns_of_a_past_that_is_too_short_for_the_budget_and_then_favours_priority) {
    past_ticks = 40;
    field.near_priority = 50;
    cr_expect(play_field(3000, 50000));
    cr_expect(range.misses > 0 && field.misplaced_near * range.targets < field.misplaced * NEAR / 4,
              "%u of %u are near", field.misplaced_near, field.misplaced);
}

Test(timeline, warns_of_a_past_that_is_too_short_for_the_link_just_when_shots_miss) {
    past_ticks = 40;
    field.near_priority = 1;
    for (uint32_t latency_us = 200000; latency_us <= 300000; latency_us += 100000) {
        const bool warned = play_field(1000000, latency_us);
        cr_expect(warned == (latency_us == 300000) && warned == (range.misses > 0), "%u: %u miss", latency_us,
                  range.misses);
    }
}
