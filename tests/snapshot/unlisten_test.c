/* Removing listeners. */
#include "support/button.h"

static const tr_type BANG = {4}, POP = {5};
static tr_world *world;
static heap memory = {.fill = 0xA5};

/* A press spawns a Unit and emits both effects. A negative press disposes the oldest Unit. */
static void obey(tr_world *w, void *user) {
    (void)user;
    const tr_id first = tr_first_child(w, tr_scene(w), UNIT);
    if (button(w) > 0) {
        must_create(w, &(tr_node_desc){UNIT, .value = &(Number){button(w)}});
        require_ok(w, tr_emit(w, &(tr_effect_desc){BANG, .payload = &(Number){button(w)}}));
        require_ok(w, tr_emit(w, &(tr_effect_desc){POP, .payload = &(Number){-button(w)}}));
    } else if (button(w) < 0 && first.bits) {
        require_ok(w, tr_dispose(w, first));
    }
}

static tr_world *build(heap *h) {
    tr_world *w = button_world(0, h);
    register_as(w, BANG, "Bang", TR_EFFECT);
    register_as(w, POP, "Pop", TR_EFFECT);
    must_add_system(w, &(tr_system_desc){"obey", obey, .reads_input = true, .writes = {UNIT, HEAD}});
    return w;
}

static void set_up(void) {
    world = build(&memory);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(unlisten, .init = set_up, .fini = tear_down);

typedef struct listener {
    const char *name;
    tr_listener_desc desc;
    struct listener *removes; /* in its next call */
    bool active;
    int64_t sum; /* of the values of the nodes that it knows of */
} listener;

static void stop(listener *l) {
    require_ok(world, tr_unlisten(world, &l->desc));
    l->active = false;
}

static void note_call(listener *l, char mark, const void *value) {
    require(l->active, "a removed listener was called");
    if (l->name) {
        log_call("%s%c%d", l->name, mark, number_in(value));
    }
    if (l->removes && l->removes->active) {
        stop(l->removes);
    }
    l->removes = NULL;
}

static void on_change(tr_world *w, const tr_change *change, void *user) {
    listener *l = user;
    (void)w;
    l->sum += (change->after ? number_in(change->after) : 0) - (change->before ? number_in(change->before) : 0);
    note_call(l, change->after ? '+' : '-', change->after ? change->after : change->before);
}

static void on_effect(tr_world *w, const tr_effect *effect, void *user) {
    listener *l = user;
    (void)w;
    l->sum += effect->state == TR_PREDICTED ? 1 : -1;
    require(l->sum >= 0, "an effect was confirmed or cancelled that was not predicted");
    note_call(l, " ?!x"[effect->state], effect -> payload);
}

static void start(listener *l, const char *name, tr_type type) {
    const bool of_nodes = type.number == UNIT.number;
    *l = (listener){name, {type, of_nodes ? on_change : NULL, of_nodes ? NULL : on_effect, l}, .active = true};
    require_ok(world, tr_listen(world, &l->desc));
}

#define require_frame(expected)               \
    do {                                      \
        require_ok(world, tr_present(world)); \
        require_log(expected);                \
    } while (0)

static listener a, b, c;

Test(unlisten, removes_one_listener_and_a_later_one_starts_afresh) {
    start(&a, "a", UNIT);
    start(&b, "b", UNIT);
    press(world, 1);
    require_frame("a+1 b+1");
    start(&c, "c", UNIT);
    stop(&a);
    press(world, 2);
    require_frame("b+2 c+1 c+2");
    stop(&b);
    stop(&c);
    press(world, -1);
    require_frame("");
    start(&a, "a", UNIT);
    require_frame("a+2");
}

Test(unlisten, a_listener_can_remove_itself_or_another_in_the_middle_of_a_frame) {
    start(&a, "a", UNIT);
    start(&b, "b", UNIT);
    start(&c, "c", BANG);
    require_frame("");
    a.removes = &a;
    b.removes = &c;
    press(world, 1);
    press(world, 2);
    require_frame("a+1 b+1 b+2");
    start(&c, "c", BANG);
    c.removes = &c;
    press(world, 3);
    press(world, 4);
    require_frame("b+3 b+4 c?3");
}

Test(unlisten, the_other_listeners_hear_of_each_pending_effect_once) {
    start(&a, "a", POP);
    start(&b, "b", BANG);
    press(world, 1);
    require_frame("b?1 a?-1");
    start(&c, "c", BANG);
    stop(&a);
    require_frame("c?1");
    require_ok(world, tr_finalize(world, 1));
    require_frame("b!1 c!1");
}

Test(unlisten, frees_the_copy_of_the_nodes) {
    start(&a, NULL, UNIT);
    stop(&a);
    for (int i = 0; i < 5000; i++) {
        must_add_unit(world, 1);
    }
    require_frame("");
    const size_t before = memory.bytes;
    start(&a, NULL, UNIT);
    require_frame("");
    cr_assert_gt(memory.bytes, before + 100000);
    stop(&a);
    cr_assert_eq(memory.bytes, before);
    start(&a, NULL, UNIT);
    a.removes = &a;
    require_frame("");
    cr_assert_eq(memory.bytes, before);
}

static void emit_ticks(int count) {
    for (int i = 0; i < count; i++) {
        press(world, 1);
        press(world, -1);
    }
}

Test(unlisten, frees_the_queued_effects_and_queues_no_more) {
    start(&a, NULL, BANG);
    stop(&a);
    emit_ticks(100);
    require_frame("");
    const size_t before = memory.bytes;
    start(&a, NULL, BANG);
    emit_ticks(500);
    require_frame("");
    emit_ticks(500);
    cr_assert_gt(memory.bytes, before + 50000);
    stop(&a);
    emit_ticks(1000);
    cr_assert_eq(memory.bytes, before);
    start(&a, "a", BANG);
    require_frame("");
}

Test(unlisten, local_nodes_are_still_parked_when_nobody_listens) {
    const tr_type type = register_number(world, &(tr_type_desc){.name = "Sprite", .category = TR_LOCAL});
    start(&a, NULL, UNIT);
    press(world, 1);
    const tr_id sprite = must_add_component(world, tr_first_child(world, tr_scene(world), UNIT), type, 0);
    require_frame("");
    stop(&a);
    press(world, -1);
    require_frame("");
    cr_assert(tr_is_parked(world, sprite));
}

static void stop_from_a_system(tr_world *w, void *user) {
    log_call("%s", tr_status_name(tr_unlisten(w, &((listener *)user)->desc)));
}

Test(unlisten, misuse_is_refused_with_the_cause) {
    require_refusal(world, tr_unlisten(world, &(tr_listener_desc){UNIT, on_change}), TR_ERR_ABSENT, "no listener");
    start(&a, "a", UNIT);
    require_refusal(world, tr_unlisten(world, &(tr_listener_desc){UNIT, on_change}), TR_ERR_ABSENT, "no listener");
    require_refusal(world, tr_unlisten(world, &(tr_listener_desc){0}), TR_ERR_INVALID, "either");
    must_add_system(world, &(tr_system_desc){"inside", .run = stop_from_a_system, .user = &a});
    press(world, 1);
    require_frame("TR_ERR_BUSY a+1");
}

static int64_t sum_of_units(tr_world *w) {
    int64_t sum = 0;
    for (tr_id node = tr_first_child(w, tr_scene(w), UNIT); node.bits; node = tr_next_sibling(w, node)) {
        sum += number_of(w, node, UNIT);
    }
    return sum;
}

/* The oracles are a world without listeners, and the nodes themselves. */
Test(unlisten, random_listening_never_changes_the_simulation_or_loses_a_report) {
    enum { COUNT = 6 };
    static listener all[COUNT];
    const tr_type types[] = {UNIT, BANG, POP};
    tr_world *plain = build(NULL);
    tr_rng rng = tr_rng_seed(1, 0);
    for (int round = 0; round < 4000; round++) {
        const uint32_t index = tr_rng_below(&rng, COUNT);
        const int32_t value = (int32_t)tr_rng_below(&rng, 12) - 6;
        const tr_tick now = tr_now(world);
        if (!all[index].active) {
            start(&all[index], NULL, types[index % 3]);
        } else if (tr_rng_below(&rng, 2)) {
            stop(&all[index]);
        } else {
            all[index].removes = &all[tr_rng_below(&rng, COUNT)];
        }
        if (now > tr_final_tick(world) + 3 && tr_rng_below(&rng, 4) == 0) {
            correct_press(world, now - 3, now - 1, value);
            correct_press(plain, now - 3, now - 1, value);
        } else {
            press(world, value);
            press(plain, value);
        }
        require(checksum_now(world) == checksum_now(plain), "round %d differs", round);
        if (tr_rng_below(&rng, 2)) {
            require_frame("");
            for (size_t i = 0; i < COUNT; i += 3) {
                require(!all[i].active || all[i].sum == sum_of_units(plain), "round %d has lost a change", round);
            }
        }
    }
    tr_world_destroy(plain);
}
