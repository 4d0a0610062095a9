/* What a client predicts, how it is put right, and what its presentation hears of that. */
#include "support/served_match.h"

#include <string.h>

static served_match *v;
static test_client *one, *two;

static void open_scripted(served_match_desc desc) {
    desc.conditions.latency_us = 100000;
    v = served_match_open(&desc);
    one = v->clients[1];
    two = v->clients[2];
    served_match_play(v, 1500);
    cr_assert_eq(count_events(&one->events, TR_MATCH_STARTED), 1);
}

static void converge(void) {
    cr_assert_eq(served_match_require_convergence(v), v->client_count);
}

static void close_scripted(void) {
    served_match_close(v);
}

TestSuite(prediction, .fini = close_scripted);

/* Plays until the client has predicted one tick with these buttons. */
static void tap(test_client *g, uint8_t buttons) {
    for (g->tapped.scripted.buttons = buttons; g->tapped.scripted.buttons;) {
        served_match_play(v, 1);
    }
}

static void on_server(scripted_fn *next_tick) {
    for (scripted.next_tick = next_tick; scripted.next_tick;) {
        served_match_play(v, 1);
    }
}

static void bruise(tr_world *world) {
    scripted_write_pawn(world, 1)->bruises += 3;
}

static void jam(tr_world *world) {
    scripted_write_pawn(world, 1)->jam = 1;
}

static void shove(tr_world *world) {
    scripted_write_pawn(world, 1)->x += TR_FIX(2);
}

static void nudge(tr_world *world) {
    scripted_write_pawn(world, 1)->x += TR_FIX(0.2);
}

Test(prediction, answers_input_at_once_and_needs_no_rollback_for_spawns_timers_or_commands) {
    open_scripted((served_match_desc){.bots = true, .ticks = 600});
    const uint32_t shots = scripted_pawn(one->world, 1).shots;
    tap(one, SCRIPTED_FIRE | SCRIPTED_LIGHT);
    cr_assert_eq(scripted_pawn(one->world, 1).shots, shots + 1);
    converge();
    const Pawn pawn = scripted_pawn(v->world, 1);
    cr_assert(pawn.shots > 1 && pawn.booms > 1 && pawn.notes > 1);
    cr_assert_eq(served_match_stats(one).rollbacks, 0, "%s", one->mistakes[0].field);
    cr_assert_eq(served_match_stats(one).discarded_writes, 0);
}

Test(prediction, reports_the_node_and_field_that_were_wrong_once) {
    open_scripted((served_match_desc){0});
    on_server(bruise);
    const tr_tick tick = tr_now(v->world);
    converge();
    const mistake *m = one->mistakes;
    cr_assert(one->mistake_count == 1 && served_match_stats(one).rollbacks == 1 && two->mistake_count == 0);
    cr_assert_str_eq(m->field, "bruises");
    cr_assert(tr_same(m->node, scripted_find(v->world, PAWN, 1)) && m->type.number == PAWN.number);
    cr_assert(m->tick - tick <= 1 && m->predicted.bruises == 0 && m->actual.bruises == 3);
}

static void tolerate(tr_world *world) {
    tr_replicate(world, &(tr_replication_desc){PAWN, TR_PREDICT_OWN, .fields = {{"x", .tolerance = TR_FIX(0.3)}}});
}

Test(prediction, leaves_an_error_within_the_tolerance_until_it_grows_or_the_match_ends) {
    scripted.define = tolerate;
    open_scripted((served_match_desc){0});
    on_server(nudge);
    served_match_play(v, 500);
    cr_assert(served_match_stats(one).rollbacks == 0 && scripted_pawn(one->world, 1).x == 0);
    on_server(nudge);
    served_match_play(v, 500);
    cr_assert(served_match_stats(one).rollbacks == 1 && scripted_pawn(one->world, 1).x == 2 * TR_FIX(0.2));
    on_server(nudge);
    converge();
    cr_assert_eq(served_match_stats(one).rollbacks, 2);
}

static tr_fix jump;

static void note_jump(tr_world *world, const tr_change *change, void *user) {
    (void)world, (void)user;
    jump += change->corrected ? ((const Pawn *)change->corrected)->x - ((const Pawn *)change->before)->x : 0;
}

Test(prediction, tells_presentation_just_the_jump_that_a_correction_makes) {
    open_scripted((served_match_desc){0});
    require_ok(one->world, tr_listen(one->world, &(tr_listener_desc){PAWN, .on_change = note_jump}));
    one->held.scripted.move = two->held.scripted.move = 1;
    served_match_play(v, 300);
    on_server(shove);
    converge();
    cr_assert_eq(jump, TR_FIX(2));
    cr_assert_eq(presenter_total(&one->presenter, PAWN).corrected, 1);
    cr_assert_eq(presenter_total(&two->presenter, PAWN).corrected, 0);
}

static void require_one_shot(tr_id shell) {
    converge();
    const report_log shells = presenter_total(&one->presenter, SHELL);
    cr_assert(tr_same(shells.id, shell) && tr_same(presenter_total(&v->presenter, SHELL).id, shell));
    cr_assert(shells.appeared == 1 && shells.sprites == 1 && shells.vanished == 1);
    for (uint32_t number = 1; number <= 2; number++) {
        const report_log bangs = presenter_total(&v->clients[number]->presenter, BANG);
        cr_assert(bangs.predicted == 1 && bangs.confirmed == 1 && bangs.cancelled == 0, "%u predicted, %u cancelled",
                  bangs.predicted, bangs.cancelled);
    }
}

Test(prediction, keeps_one_steady_projectile_through_a_rollback_before_its_confirmation) {
    open_scripted((served_match_desc){0});
    on_server(bruise);
    tap(one, SCRIPTED_FIRE);
    const tr_id shell = scripted_find(one->world, SHELL, 1);
    const tr_tick fired = one->asked;
    while (served_match_stats(one).rollbacks == 0) {
        served_match_play(v, 1);
    }
    cr_assert(tr_final_tick(one->world) < fired && tr_plan_of_type(one->world, SHELL).rewinds == 1);
    require_one_shot(shell);
    cr_assert_eq(presenter_find(&one->presenter, shell).corrected, 0);
    cr_assert_eq(served_match_stats(one).rollbacks, 1);
}

static void unjam(tr_world *world) {
    scripted_write_pawn(world, 1)->jam = 0;
}

static void fire_once_only(tr_world *world) {
    scripted.every_tick = scripted_pawn(world, 1).shots ? NULL : fire_once_only;
    scripted_write_pawn(world, 1)->jam = scripted_pawn(world, 1).shots;
}

/* The trigger is held for two ticks. The server has to guess the first, and fires in the second. */
Test(prediction, keeps_a_stamped_shot_and_its_sound_when_the_input_comes_a_tick_late) {
    open_scripted((served_match_desc){0});
    scripted.every_tick = fire_once_only;
    one->tap.mute = true;
    tap(one, SCRIPTED_FIRE);
    const tr_id shell = scripted_find(one->world, SHELL, 1);
    const tr_tick fired = one->asked;
    tap(one, SCRIPTED_FIRE);
    while (tr_now(v->world) + 6 < fired) {
        served_match_play(v, 1);
    }
    one->tap.mute = false;
    converge();
    const report_log bang = presenter_find(&v->presenter, presenter_total(&v->presenter, BANG).id);
    cr_assert_eq(bang.tick, fired + 1, "%d", (int)(bang.tick - fired));
    const report_log heard = presenter_find(&one->presenter, bang.id);
    const report_log seen = presenter_find(&one->presenter, shell);
    cr_assert(tr_same(presenter_total(&v->presenter, SHELL).id, shell) && seen.appeared == 1 && seen.sprites == 1);
    cr_assert(heard.predicted == 1 && heard.confirmed == 1 && heard.cancelled == 0);
    cr_assert_geq(served_match_stats(one).late_inputs, 1);
}

Test(prediction, takes_back_a_shot_that_the_server_refuses_with_its_sprite_and_its_sound) {
    open_scripted((served_match_desc){0});
    on_server(jam);
    tap(one, SCRIPTED_FIRE);
    const tr_id shell = scripted_find(one->world, SHELL, 1);
    served_match_play(v, 2000);
    const report_log seen = presenter_find(&one->presenter, shell);
    const report_log bangs = presenter_total(&one->presenter, BANG);
    cr_assert(seen.appeared == 1 && seen.vanished == 1 && seen.left_view == 0 && !seen.sprite.bits);
    cr_assert(bangs.predicted == 1 && bangs.confirmed == 0 && bangs.cancelled == 1);
    cr_assert_eq(presenter_total(&two->presenter, BANG).predicted, 0);
    const mistake *m = &one->mistakes[!tr_same(one->mistakes[0].node, shell)];
    cr_assert(tr_same(m->node, shell) && !strcmp(m->field, "(exists)") && m->was_predicted && !m->is_actual);
    converge();
}

Test(prediction, gives_shots_of_one_tick_the_order_that_they_have_on_the_server_without_a_rollback) {
    open_scripted((served_match_desc){0});
    one->held.scripted.buttons = two->held.scripted.buttons = SCRIPTED_FIRE;
    converge();
    cr_assert(tr_count(v->world, SHELL) > 100 && served_match_stats(one).rollbacks == 0 &&
              served_match_stats(two).rollbacks == 0);
}

static void park_cart(tr_world *world) {
    tr_add_child(world, tr_scene(world), CART, NULL);
}

static void require_boarded(tr_world *world, bool boarded) {
    const tr_id pawn = scripted_find(world, PAWN, 1);
    const tr_id node = tr_first_child(world, tr_scene(world), CART);
    const Cart *cart = tr_read(world, node, CART);
    cr_assert(tr_same(tr_parent_of(world, pawn), boarded ? node : tr_scene(world)));
    cr_assert(tr_same(cart->driver, boarded ? pawn : (tr_id){0}) && (cart->x > 0) == boarded);
    cr_assert(tr_same(scripted_pawn(world, 1).ride, boarded ? node : (tr_id){0}) &&
              (scripted_pawn(world, 1).x > 0) != boarded);
    cr_assert(tr_component(world, pawn, PURSE).bits);
}

Test(prediction, puts_both_player_and_vehicle_right_when_the_server_refuses_a_ride) {
    scripted.start = park_cart;
    open_scripted((served_match_desc){0});
    on_server(jam);
    one->held.scripted.move = 1;
    tap(one, SCRIPTED_BOARD);
    require_boarded(one->world, true);
    served_match_play(v, 500);
    require_boarded(one->world, false);
    cr_assert(served_match_stats(one).rollbacks == 1 && presenter_total(&one->presenter, PAWN).vanished == 0);
    on_server(unjam);
    tap(one, SCRIPTED_BOARD);
    converge();
    cr_assert(tr_same(scripted_pawn(two->world, 1).ride, tr_first_child(two->world, tr_scene(two->world), CART)));
    cr_assert_eq(served_match_stats(one).rollbacks, 1);
}

static tr_id tent, crate;

static void pitch_tent(tr_world *world) {
    tent = tr_create(world, &(tr_node_desc){.type = TENT, .owner = 1});
    crate = tr_add_child(world, tent, CRATE, &(Crate){.n = 7});
}

static void strike_tent(scripted_fn *first) {
    open_scripted((served_match_desc){0});
    on_server(pitch_tent);
    on_server(first);
    served_match_play(v, 500);
    tap(one, SCRIPTED_STRIKE);
    cr_assert(!tr_alive(one->world, tent) && !tr_alive(one->world, crate) && tr_alive(v->world, crate));
    served_match_play(v, 1500);
}

Test(prediction, hides_a_mirrored_descendant_while_a_disposal_is_predicted_and_brings_both_back) {
    strike_tent(jam);
    const tr_id nodes[] = {tent, crate};
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        const report_log seen = presenter_find(&one->presenter, nodes[i]);
        cr_assert(seen.shown && seen.appeared == 2 && seen.sprites == 1, "%zu has had %u sprites", i, seen.sprites);
    }
    cr_assert_eq(served_match_stats(one).discarded_writes, 0);
    converge();
}

Test(prediction, lets_a_predicted_disposal_stand_without_a_rollback) {
    strike_tent(unjam);
    const report_log seen = presenter_find(&one->presenter, crate);
    cr_assert(seen.appeared == 1 && seen.vanished == 1 && seen.left_view == 0 && !seen.sprite.bits);
    /* For the tent's arrival. */
    cr_assert_eq(served_match_stats(one).rollbacks, 1);
    converge();
}

static void give_tent(tr_world *world) {
    tr_set_owner(world, tent, 2);
}

static int32_t lead_in_presses(const test_client *g) {
    return number_of(g->world, tent, TENT) - number_of(v->world, tent, TENT);
}

Test(prediction, passes_with_a_node_to_its_new_owner) {
    open_scripted((served_match_desc){0});
    one->held.scripted.buttons = two->held.scripted.buttons = SCRIPTED_PRESS;
    on_server(pitch_tent);
    served_match_play(v, 700);
    cr_assert(lead_in_presses(one) > 5 && lead_in_presses(two) < -4);
    on_server(give_tent);
    served_match_play(v, 700);
    cr_assert(lead_in_presses(two) > 5 && lead_in_presses(one) < -4);
    cr_assert_eq(two->mistake_count, 1);
    cr_assert_str_eq(two->mistakes[0].field, "(mirrored)");
    converge();
    cr_assert(presenter_find(&one->presenter, tent).appeared == 1 &&
              presenter_find(&two->presenter, tent).appeared == 1);
}

static void light_fuse(tr_world *world) {
    tr_timer_start(world, &(tr_timer_desc){FUSE, scripted_find(world, PAWN, 1), .after = 60, .every = 20});
}

Test(prediction, takes_over_a_timer_that_the_server_started) {
    open_scripted((served_match_desc){0});
    on_server(light_fuse);
    converge();
    cr_assert(scripted_pawn(v->world, 1).booms > 5 && served_match_stats(one).rollbacks == 1 &&
              served_match_stats(two).rollbacks == 0);
}

static void add_crates(tr_world *world) {
    for (uint32_t key = 1; key <= 3; key++) {
        scripted_add_crate(world, key, (Crate){.n = key});
    }
}

static uint32_t crates_written;

static void meddle(tr_world *world, void *user) {
    (void)user;
    if (!(((const ScriptedInput *)tr_input(world, 1))->buttons & SCRIPTED_PRESS) || scripted_pawn(world, 1).jam) {
        return;
    }
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{CRATE, TR_WRITE}}}); tr_next(&s);) {
        crates_written += s.count;
    }
    ((Crate *)tr_write(world, scripted_crate(world, 1), CRATE))->n = 99;
    tr_move(world, scripted_crate(world, 2), scripted_crate(world, 1));
    tr_dispose(world, scripted_crate(world, 3));
    scripted_add_crate(world, 4, (Crate){0});
}

static void add_meddler(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){"meddle", meddle, .reads_input = true, .writes = {PAWN, CRATE}});
}

Test(prediction, discards_and_counts_writes_to_mirrored_nodes) {
    scripted = (struct scripted_script){add_meddler, .start = add_crates};
    open_scripted((served_match_desc){0});
    on_server(jam);
    tap(one, SCRIPTED_PRESS);
    cr_assert(served_match_stats(one).discarded_writes == 3 && crates_written == 0 && tr_count(one->world, CRATE) == 3);
    converge();
    const report_log crates = presenter_total(&one->presenter, CRATE);
    cr_assert(crates.appeared == 3 && crates.vanished == 0 && served_match_stats(one).rollbacks == 0);
}

static void query_to_write(tr_world *world, void *user) {
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{*(const tr_type *)user, TR_WRITE}}}); tr_next(&s);) {
    }
}

static void bruise_other(tr_world *world, void *user) {
    (void)user;
    if (scripted_find(world, PAWN, 2).bits) {
        scripted_write_pawn(world, 2)->bruises++;
        ((Crate *)tr_write(world, scripted_crate(world, 1), CRATE))->n++;
    }
}

static void add_writing_queries(tr_world *world) {
    static tr_type types[2];
    types[0] = CRATE;
    types[1] = PAWN;
    tr_add_system(world, &(tr_system_desc){"avoid", query_to_write, &types[0], .writes = {PAWN, CRATE}});
    tr_add_system(world, &(tr_system_desc){"steer", query_to_write, &types[1], .writes = {PAWN}});
    tr_add_system(world, &(tr_system_desc){"bruise", bruise_other, .writes = {PAWN, CRATE}});
    add_meddler(world);
}

/* Skipping the other seat's pawn, or hitting a mirrored node, is usual, and no cause for a warning. */
Test(prediction, names_once_each_system_and_type_that_is_queried_in_vain) {
    scripted = (struct scripted_script){add_writing_queries, .start = add_crates};
    open_scripted((served_match_desc){0});
    tr_error warning;
    cr_assert(served_match_stats(one).discarded_writes > 0 && tr_client_next_warning(one->client, &warning));
    cr_assert(strstr(warning.message, "'avoid' queries Crate") && strstr(warning.message, "TR_READ"));
    cr_assert_not(tr_client_next_warning(one->client, &warning));
    on_server(jam);
    tap(one, SCRIPTED_PRESS);
    converge();
    cr_assert(tr_client_next_warning(one->client, &warning) && strstr(warning.message, "'meddle' queries Crate"));
    cr_assert_not(tr_client_next_warning(one->client, &warning));
}

enum { SYSTEM, SUBSCRIBER, AWAKE, DESTROY, KINDS };
static const tr_type SPARK = {20}, SMOKE = {21}, FLASH = {22};
static uint32_t calls[2][KINDS][2]; /* by server-only, kind, and whether on the server */

static void count_call(const tr_world *world, void *user, int kind) {
    ((uint32_t(*)[2])user)[kind][world == v->world]++;
}

static void count_system(tr_world *world, void *user) {
    count_call(world, user, SYSTEM);
}

static void count_subscriber(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)node, (void)payload;
    count_call(world, user, SUBSCRIBER);
}

static void count_awake(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)value;
    count_call(world, user, AWAKE);
}

static void count_destroy(tr_world *world, tr_id node, const void *value, void *user) {
    (void)node, (void)value;
    count_call(world, user, DESTROY);
}

static void flash(tr_world *world, void *user) {
    (void)user;
    if (((const ScriptedInput *)tr_input(world, 1))->buttons & SCRIPTED_PRESS) {
        tr_dispose(world, tr_spawn(world, scripted_find(world, PAWN, 1), SPARK, NULL));
        tr_dispose(world, tr_spawn(world, scripted_find(world, PAWN, 1), SMOKE, NULL));
        tr_publish(world, (tr_id){0}, FLASH, NULL);
    }
}

static void add_counters(tr_world *world) {
    register_number(world, &(tr_type_desc){"Flash", .handle = FLASH, .category = TR_EVENT});
    for (int only = 0; only < 2; only++) {
        const tr_type type = register_number(
            world, &(tr_type_desc){only ? "Smoke" : "Spark", .handle = only ? SMOKE : SPARK, .awake = count_awake,
                                   .destroy = count_destroy, .user = calls[only]});
        tr_replicate(world, &(tr_replication_desc){type, TR_PREDICT_OWN, .server_only_awake = only,
                                                   .server_only_destroy = only});
        (only ? tr_subscribe_server_only : tr_subscribe)(world, FLASH, count_subscriber, calls[only]);
        tr_add_system(world, &(tr_system_desc){only ? "only" : "both", count_system, calls[only], .writes = {type},
                                               .server_only = only});
    }
    tr_add_system(world, &(tr_system_desc){"flash", .run = flash});
}

static void open_counted_scripted(void) {
    v = served_match_open(&(served_match_desc){.seats = 1, .conditions.latency_us = 50000});
    served_match_play(v, 1000);
}

Test(prediction, skips_just_the_systems_hooks_and_subscribers_that_are_server_only) {
    scripted.define = add_counters;
    open_counted_scripted();
    tap(v->clients[1], SCRIPTED_PRESS);
    converge();
    for (int kind = 0; kind < KINDS; kind++) {
        cr_assert(calls[false][kind][true] > 0 && calls[false][kind][false] > 0, "kind %d", kind);
        cr_assert(calls[true][kind][true] == calls[false][kind][true] && calls[true][kind][false] == 0, "kind %d",
                  kind);
    }
}
