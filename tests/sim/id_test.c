#include "sim/src/store/world.h"
#include "support/sandbox.h"

/* Two seats, each with a unit. A seat's input is the number of the shot to fire, or 0. */
typedef struct duel {
    tr_id units[2], bullets[2];
    bool stamped;
} duel;

/* The second seat fires first, so that a correction to it comes before the first seat's shot. */
static void fire(tr_world *world, void *user) {
    duel *d = user;
    for (tr_seat seat = 2; seat > 0; seat--) {
        const Number *shot = tr_input(world, seat);
        if (shot->n) {
            const tr_node_desc desc = {.type = HAT, .cause = d->units[seat - 1], .stamp = d->stamped ? shot->n : 0};
            d->bullets[seat - 1] = must_create(world, &desc);
            must_add_component(world, d->bullets[seat - 1], HEAD, seat);
        }
    }
}

static tr_world *two_seat_world(void) {
    return sandbox_create(
        &(tr_world_desc){.history = 8, .seats = 2, .input = {TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}}});
}

static duel game;
static tr_world *world;

static void set_up(void) {
    world = two_seat_world();
    must_add_system(world, &(tr_system_desc){.name = "fire", .run = fire, .user = &game});
    game.units[0] = must_add_unit(world, 1);
    game.units[1] = must_add_unit(world, 2);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(id, .init = set_up, .fini = tear_down);

static void shoot(int32_t first, int32_t second) {
    require_ok(world, tr_step(world, (Number[]){{first}, {second}}));
}

Test(id, stored_in_a_node_resolves_again_once_the_disposal_is_rewound) {
    typedef struct Aim {
        tr_id target;
    } Aim;
    const tr_type aim = tr_register(world, &(tr_type_desc){TR_STRUCT(Aim), .fields = {TR_FIELD(Aim, target)}});
    tr_add_component(world, game.units[0], aim, &(Aim){game.units[1]});
    run_ticks(world, 1);
    require_ok(world, tr_dispose(world, game.units[1]));
    must_add_unit(world, 3);
    cr_assert_not(tr_alive(world, game.units[1]));
    require_ok(world, tr_rewind(world, 0));
    require_equal(number_of(world, ((const Aim *)tr_read(world, game.units[0], aim))->target, UNIT), 2);
}

Test(id, survives_a_correction_in_which_another_fires_first) {
    shoot(1, 0);
    const tr_id predicted = game.bullets[0];
    const tr_id part = tr_component(world, predicted, HEAD);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = (Number[]){{1}, {1}}}));
    require_same(game.bullets[0], predicted);
    require_equal(number_of(world, part, HEAD), 1);
    require_equal(number_of(world, game.bullets[1], HEAD), 2);
}

Test(id, of_a_discarded_spawn_is_stale_at_once_and_later) {
    shoot(1, 0);
    const tr_id discarded = game.bullets[0];
    const tr_id part = tr_component(world, discarded, HEAD);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = (Number[]){{0}, {1}}}));
    require_equal(tr_count(world, HAT), 1);
    for (int tick = 0; tick < 100; tick++) {
        require(!tr_alive(world, discarded) && !tr_alive(world, part), "alive after %d ticks", tick);
        shoot(1, 1);
    }
}

Test(id, with_a_stamp_holds_when_the_spawn_slips_a_tick) {
    game.stamped = true;
    shoot(7, 0);
    shoot(0, 0);
    const tr_id predicted = game.bullets[0];
    const tr_id part = tr_component(world, predicted, HEAD);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = (Number[]){{0}, {7}, {7}, {0}}}));
    require_same(game.bullets[0], predicted);
    require_same(tr_component(world, predicted, HEAD), part);
    require_ok(world, tr_dispose(world, predicted));
    shoot(8, 0);
    cr_assert_not(tr_alive(world, predicted));
}

static void recreate_in_every_form(tr_world *w, void *user) {
    (void)user;
    const tr_node_desc forms[] = {{.type = HAT}, {.type = HAT, .key = 5}, {.type = HAT, .role = TR_COMPONENT}};
    for (size_t i = 0; i < 2 * COUNT_OF(forms); i++) {
        tr_node_desc desc = forms[i / 2];
        desc.parent = i % 2 ? must_add_unit(w, 0) : game.units[0];
        tr_id lives[3];
        for (int life = 0; life < 3; life++) {
            lives[life] = must_create(w, &desc);
            for (int earlier = 0; earlier < life; earlier++) {
                require(!tr_alive(w, lives[earlier]), "case %zu gave life %d an old id", i, life);
            }
            require_ok(w, tr_dispose(w, lives[life]));
        }
    }
}

Test(id, of_a_repeated_stamp_is_the_first_free_one_after_its_hash) {
    const tr_node_desc desc = {.type = HAT, .stamp = 1};
    const uint64_t first = must_create(world, &desc).bits;
    run_ticks(world, 1);
    for (uint64_t i = 1; i < 100; i++) {
        cr_assert_eq(must_create(world, &desc).bits, first + i);
    }
    require_ok(world, tr_dispose(world, (tr_id){first + 40}));
    cr_assert_eq(must_create(world, &desc).bits, first + 40);
    cr_assert_eq(must_create(world, &desc).bits, first + 100);
    require_ok(world, tr_rewind(world, 0));
    cr_assert_eq(must_create(world, &desc).bits, first + 1);
}

Test(id, differs_for_each_life_within_one_tick) {
    must_add_system(world, &(tr_system_desc){.name = "recreate", .run = recreate_in_every_form});
    recreate_in_every_form(world, NULL);
    run_ticks(world, 2);
}

Test(id, of_a_moved_component_is_not_given_to_its_replacement) {
    const tr_id hat = must_add_component(world, game.units[0], HAT, 1);
    require_ok(world, tr_move(world, hat, game.units[1]));
    require_ok(world, tr_dispose(world, hat));
    must_add_component(world, game.units[0], HAT, 2);
    cr_assert_not(tr_alive(world, hat));
}

Test(id, is_new_when_a_row_is_reused) {
    const void *row = tr_read(world, game.units[1], UNIT);
    require_ok(world, tr_dispose(world, game.units[1]));
    const tr_id heir = must_create(world, &(tr_node_desc){.type = UNIT});
    cr_assert_eq(tr_read(world, heir, UNIT), row);
    require_equal(number_of(world, heir, UNIT), 0);
    require_null(world, tr_read(world, game.units[1], UNIT), TR_ERR_GONE, "Unit");
}

Test(id, is_never_shared_between_locations) {
    tr_world *far = sandbox_create(&(tr_world_desc){.location = TR_MAX_LOCATION});
    const tr_id twin = must_add_unit(far, 1);
    const tr_id foreign[] = {tr_scene(far), twin, must_add_component(far, twin, HEAD, 0)};
    must_add_component(world, game.units[0], HEAD, 0);
    for (size_t i = 0; i < COUNT_OF(foreign); i++) {
        require_equal(tr_location_of(foreign[i]), TR_MAX_LOCATION);
        require_null(world, tr_read(world, foreign[i], HEAD), TR_ERR_GONE, "not of this scene");
    }
    tr_world_destroy(far);
}

/* Adds units with components, moves a component and disposes a unit, as the input dictates. */
static void churn(tr_world *w, void *user) {
    (void)user;
    tr_rng rng = tr_rng_seed(((const Number *)tr_input(w, 1))->n, tr_now(w));
    tr_id units[128];
    for (int i = 0; i < 3; i++) {
        must_add_component(w, must_add_unit(w, 0), HEAD, 0);
    }
    const uint32_t count = tr_children(w, tr_scene(w), units, COUNT_OF(units));
    const tr_id head = tr_component(w, units[tr_rng_below(&rng, count)], HEAD);
    tr_move_as(w, head, units[tr_rng_below(&rng, count)], TR_CHILD, 0);
    require_ok(w, tr_dispose(w, units[tr_rng_below(&rng, count)]));
}

/* Two nodes with one id could not both be found by it. */
static void require_unique_ids(tr_world *w, tr_type type) {
    tr_span s = tr_query(w, &(tr_query_desc){.terms = {{type, TR_READ}}});
    while (tr_next(&s)) {
        for (uint32_t i = 0; i < s.count; i++) {
            require(tr_read(w, s.ids[i], type) == (const Number *)s.read[0] + i, "an id names another node");
        }
    }
}

Test(id, stays_unique_and_rolls_back_exactly_when_hashes_clash) {
    for (uint64_t seed = 0; seed < seed_count(20); seed++) {
        tr_world *worlds[] = {two_seat_world(), two_seat_world()};
        for (int i = 0; i < 2; i++) {
            worlds[i]->store.hash_mask = 7;
            must_add_system(worlds[i], &(tr_system_desc){.name = "churn", .run = churn});
        }
        for (int32_t round = 1; round <= 10; round++) {
            const Number inputs[3][2] = {{{round}}, {{(int32_t)seed}}, {{-round}}};
            for (int tick = 0; tick < 3; tick++) {
                require_ok(worlds[0], tr_step(worlds[0], inputs[tick]));
            }
            run_ticks(worlds[1], 3);
            require_ok(worlds[1],
                       tr_roll_back(worlds[1], &(tr_rollback_desc){.tick = tr_now(worlds[1]) - 3, .inputs = inputs}));
            require_equal(checksum_now(worlds[1]), checksum_now(worlds[0]));
            require_unique_ids(worlds[1], UNIT);
            require_unique_ids(worlds[1], HEAD);
        }
        tr_world_destroy(worlds[0]);
        tr_world_destroy(worlds[1]);
    }
}
