/* The character mover. Most tests run once for each of a box, a capsule and a circle, all 0.8 high. */
#include "support/collision_world.h"

#include <inttypes.h>

#define SKIN (1.0 / TR_SKIN_INVERSE)
#define GRAVITY 0.01
#define EACH_BODY(text) for (int form = 0; form < 3 && set_up(form, text); form++)

static tr_world *world;
static tr_collider body;
static tr_mover mover;
static tr_move_desc desc;

static void tear_down(void) {
    tr_world_destroy(world);
    world = NULL;
}

TestSuite(mover, .fini = tear_down);

static bool set_up(int form, const char *map) {
    tear_down();
    world = collision_world(0);
    const tr_shape shapes[] = {tr_add_box(world, vec(.3, .4)), tr_add_capsule(world, vec(0, -.1), vec(0, .1), fix(.3)),
                               tr_add_circle(world, vec(0, 0), fix(.4))};
    body = (tr_collider){.shape = shapes[form]};
    mover = (tr_mover){0};
    desc = (tr_move_desc){.up = vec(0, 1)};
    if (map) {
        draw_map(world, vec(0, 0), map);
    }
    return true;
}

static void move(void) {
    require_ok(world, tr_move_character(world, SOLIDS, (tr_id){0}, &body, &mover, &desc));
}

static void walk(double speed, int ticks) {
    while (ticks-- > 0) {
        mover.velocity = (tr_vec2){fix(speed), mover.velocity.y - fix(GRAVITY)};
        move();
    }
}

static void put_feet_at(double x, double y) {
    body.at = vec(x, y + .4);
    mover = (tr_mover){0};
}

static double x_now(void) {
    return tr_fix_to_double(body.at.x);
}

#define require_feet_at(height) require_near(body.at.y, (height) + .4 + SKIN, SKIN / 3)

/* Each tick must go the whole way, on the ground. */
static void walk_freely(double speed, double to) {
    while ((to - x_now()) / speed > 1) {
        const double expected = x_now() + speed;
        walk(speed, 1);
        require(mover.on_ground && !mover.on_wall && !mover.crushed, "shape %d at speed %g, at %g: ground %d, wall %d",
                body.shape.number, speed, x_now(), mover.on_ground, mover.on_wall);
        require_near(body.at.x, expected, 1e-6);
    }
}

static const double speeds[] = {.013, .05, .1, .125, .25, .3, .7, 1};

Test(mover, walks_over_the_seams_of_tiles_and_of_colliders_without_catching) {
    EACH_BODY("######") {
        const tr_shape block = tr_add_box(world, vec(.5, .5));
        for (int i = 6; i < 12; i++) {
            add_collider(world, (tr_collider){vec(i + .5, .5), .shape = block});
        }
        for (size_t i = 0; i < COUNT_OF(speeds); i++) {
            put_feet_at(.7, 1);
            walk_freely(speeds[i], 11.5);
            walk_freely(-speeds[i], .5);
            require_feet_at(1);
        }
    }
}

Test(mover, stands_on_the_lower_id_of_two_colliders_that_tie) {
    set_up(0, NULL);
    const tr_shape block = tr_add_box(world, vec(.5, .5));
    tr_id left = add_collider(world, (tr_collider){vec(-.5, -.5), .shape = block});
    for (int i = 0; i < 40; i++) {
        const tr_id right = add_collider(world, (tr_collider){vec(i + .5, -.5), .shape = block});
        put_feet_at(i, .05);
        walk(0, 5);
        require(mover.ground.bits == (left.bits < right.bits ? left : right).bits, "another ground at %d", i);
        left = right;
    }
}

Test(mover, falls_along_a_wall_of_tiles_as_fast_as_in_the_open) {
    EACH_BODY(" #\n #\n #\n #\n #\n #\n #\n #") {
        put_feet_at(.5, 7);
        walk(.2, 30);
        require(mover.on_wall && !mover.on_ground, "it caught on the wall");
        require_vec(mover.wall_normal, -1, 0, 1e-9);
        require_near(body.at.y, 7.4 - GRAVITY * 30 * 31 / 2, 1e-5);
    }
}

Test(mover, keeps_its_speed_and_the_ground_over_slopes_crests_and_valleys) {
    EACH_BODY("    /\\      /#\\   \n"
              "   /##\\/\\  /###\\  \n"
              "##################") {
        for (size_t i = 0; i < COUNT_OF(speeds); i++) {
            put_feet_at(.5, 1);
            walk(0, 1);
            walk_freely(speeds[i], 17.6);
            walk_freely(-speeds[i], .5);
        }
    }
}

Test(mover, stands_still_on_a_slope) {
    EACH_BODY(" /\n/#") {
        put_feet_at(1, 2);
        walk(0, 40);
        const tr_vec2 rest = body.at;
        walk(0, 500);
        require(mover.on_ground, "it is not on the ground");
        require_vec(mover.ground_normal, -sqrt(.5), sqrt(.5), 1e-6);
        require_near(body.at.x, 1, 1e-6);
        require_near(body.at.y - rest.y, 0, 1e-5);
    }
}

Test(mover, cannot_climb_what_is_too_steep_and_slides_down_it) {
    EACH_BODY("     /\n    /#\n   /##\n######") {
        desc.max_slope = fix(.7);
        put_feet_at(1, 1);
        walk(.2, 100);
        require(mover.on_ground && mover.on_wall, "ground %d, wall %d", mover.on_ground, mover.on_wall);
        require_feet_at(1);
        put_feet_at(5, 3.6);
        walk(.05, 150);
        require_feet_at(1);
    }
}

Test(mover, can_jump_out_of_a_notch_between_steep_slopes) {
    EACH_BODY("\\  /\n#\\/#") {
        desc.max_slope = fix(.5);
        put_feet_at(1.2, 2.5);
        walk(0, 100);
        require(mover.on_ground, "it hangs in the notch");
        require_near(body.at.x, 2, 4 * SKIN);
    }
}

Test(mover, jumps_hits_its_head_and_lands) {
    EACH_BODY("###\n   \n   \n###") {
        put_feet_at(1, 1);
        walk(0, 1);
        mover.velocity.y = fix(.5);
        walk(0, 2);
        require(!mover.on_ground && !mover.on_ceiling, "it did not jump");
        walk(.1, 1);
        require(mover.on_ceiling && !mover.on_wall, "it did not meet the ceiling");
        require_vec(mover.velocity, .1, 0, 1e-9);
        require_vec(body.at, 1.1, 2.6 - SKIN, 1e-6);
        walk(0, 30);
        require_feet_at(1);
    }
}

Test(mover, falls_off_a_ledge_and_is_not_pulled_down_it) {
    EACH_BODY("##    \n##    \n######") {
        put_feet_at(1, 3);
        walk(0, 1);
        while (mover.on_ground) {
            walk(.1, 1);
        }
        require(body.at.y > fix(3), "it was pulled down to %g", tr_fix_to_double(body.at.y));
        walk(.05, 40);
        require_feet_at(1);
    }
}

Test(mover, jumps_up_through_a_one_way_platform_stands_on_it_and_drops) {
    EACH_BODY("------\n      \n######") {
        put_feet_at(1, 1);
        walk(0, 1);
        mover.velocity.y = fix(.22);
        walk(0, 60);
        require_feet_at(3);
        walk_freely(.1, 5);
        desc.drop = true;
        walk(0, 1);
        desc.drop = false;
        for (int tick = 0; tick < 40; tick++) {
            walk(-.1, 1);
            require(!mover.on_wall && (!mover.on_ground || body.at.y < fix(2)), "it caught at %g", x_now());
        }
        require_feet_at(1);
    }
}

static void shift(tr_id node, tr_vec2 by) {
    tr_collider *platform = tr_write(world, node, COLLIDER);
    platform->motion = by;
    platform->at = tr_vec2_add(platform->at, by);
}

Test(mover, rides_a_platform_in_every_direction) {
    for (int one_way = 0; one_way < 2; one_way++) {
        EACH_BODY(NULL) {
            const tr_id lift =
                add_collider(world, (tr_collider){.shape = tr_add_box(world, vec(2, .1)), .one_way = one_way});
            put_feet_at(.5, .2);
            walk(0, 10);
            for (int tick = 0; tick < 200; tick++) {
                shift(lift, vec(1.5 * sin(tick / 7.0), 1.5 * cos(tick / 5.0)));
                walk(tick < 10 ? .1 : 0, 1);
                require(mover.on_ground && tr_same(mover.ground, lift), "it lost the platform in tick %d", tick);
            }
            const tr_collider *platform = tr_read(world, lift, COLLIDER);
            require_vec(tr_vec2_sub(body.at, platform->at), 1.5, .5 + SKIN, 1e-5);
        }
    }
}

Test(mover, is_caught_by_a_thin_one_way_platform_that_rises_fast) {
    EACH_BODY(NULL) {
        const tr_id lift = add_collider(world, (tr_collider){.shape = tr_add_box(world, vec(2, .01)), .one_way = true});
        put_feet_at(0, 2);
        for (int tick = 0; tick < 10; tick++) {
            shift(lift, vec(0, .7));
            walk(0, 1);
        }
        require_feet_at(7.01);
    }
}

Test(mover, is_pushed_by_a_thin_fast_wall_and_crushed_but_never_put_through_another) {
    EACH_BODY("      #\n#######") {
        const tr_id wall = add_collider(world, (tr_collider){vec(.5, 2), .shape = tr_add_box(world, vec(.01, .9))});
        put_feet_at(2, 1);
        for (int tick = 0; tick < 9; tick++) {
            shift(wall, vec(.5, 0));
            walk(0, 1);
            require(x_now() > 1.2 + tick * .5 && !mover.crushed, "it is at %g in tick %d", x_now(), tick);
        }
        shift(wall, vec(.5, 0));
        walk(0, 1);
        require(mover.crushed && x_now() < 5.7, "crushed %d, at %g", mover.crushed, x_now());
    }
}

Test(mover, is_lifted_straight_out_of_a_floor) {
    EACH_BODY("####\n####") {
        for (int step = 30; step < 50; step++) {
            const double x = step / 20.0;
            put_feet_at(x, 1.8);
            walk(0, 1);
            require_near(body.at.x, x, 1e-9);
            require_feet_at(2);
        }
    }
}

Test(mover, is_pushed_into_the_room_from_each_corner_of_its_thin_walls) {
    static const double depths[] = {0, .0005, .01, .2, .45};
    EACH_BODY("####\n#  #\n#  #\n####") {
        for (size_t i = 0; i < 4 * COUNT_OF(depths); i++) {
            const double out = .6 + depths[i / 4];
            body.at = vec(2 + (i & 1 ? 1 : -1) * (out + (form == 2 ? 0 : .1)), 2 + (i & 2 ? out : -out));
            mover = (tr_mover){0};
            move();
            require(!mover.crushed, "it is stuck at %d", (int)i);
            require_vec(body.at, 2, 2, .71);
        }
    }
}

Test(mover, drops_through_a_lift_that_sinks_and_a_slope_that_it_runs_down) {
    for (int sinks = 0; sinks < 2; sinks++) {
        EACH_BODY(NULL) {
            const tr_collider plank = {
                .angle = sinks ? 0 : fix(.7), .shape = tr_add_box(world, vec(30, .1)), .one_way = true};
            const tr_id lift = add_collider(world, plank);
            put_feet_at(0, .5);
            walk(0, 30);
            for (int tick = 0; tick < 60; tick++) {
                shift(lift, vec(0, sinks * -.1));
                desc.drop = tick == 5;
                walk(-.2, 1);
                require(mover.on_ground == (tick < 5), "ground %d in tick %d", mover.on_ground, tick);
            }
        }
    }
}

Test(mover, drops_through_a_one_way_slope_of_pieces_without_catching_on_the_next) {
    EACH_BODY(NULL) {
        const tr_shape piece = tr_add_polygon(world, (tr_vec2[]){vec(0, 0), vec(1, 0), vec(1, 1)}, 3);
        for (int i = -9; i < 2; i++) {
            add_collider(world, (tr_collider){vec(i, i), .shape = piece, .one_way = true});
        }
        put_feet_at(.2, 1);
        walk(0, 30);
        for (int tick = 0; tick < 40; tick++) {
            desc.drop = tick == 0;
            walk(-.1, 1);
            require(!mover.on_ground, "it caught in tick %d", tick);
        }
    }
}

Test(mover, keeps_a_jump_that_is_slower_than_the_slope_rises) {
    EACH_BODY("  /###\n /####\n######") {
        put_feet_at(1.2, 2.5);
        walk(0, 40);
        mover.velocity.y = fix(.3);
        walk(.5, 8);
        require_near(mover.velocity.y, .3 - 8 * GRAVITY, 1e-6);
        require(!mover.on_ground && body.at.y > fix(4), "the jump was lost");
    }
}

Test(mover, flies_off_a_low_ledge_at_speed) {
    EACH_BODY("##      \n########") {
        put_feet_at(1.5, 2);
        walk(0, 1);
        walk(1.5, 1);
        require(!mover.on_ground, "it was pulled down");
        require_near(body.at.y, 2.4, 2 * GRAVITY);
    }
}

Test(mover, gets_out_of_a_bend_in_a_wall_but_stays_where_it_cannot_fit) {
    EACH_BODY("####\n#   \n#   \n    \n####") {
        desc = (tr_move_desc){0};
        for (int i = 0; i < 100; i++) {
            body.at = vec(.03 + i % 10 * .1, 4.06 + i / 10 % 10 * .1);
            move();
            require(!mover.crushed && !tr_overlap(world, SOLIDS, &body, NULL, &(tr_contact){0}, 1), "it is stuck at %d",
                    i);
        }
        body = (tr_collider){vec(3, 2.6), .radius = fix(1.3), .shape = body.shape};
        move();
        require(mover.crushed, "it fits");
        require_vec(body.at, 3, 2.6, 1e-9);
    }
}

Test(mover, slides_along_walls_and_stops_in_corners_when_seen_from_above) {
    EACH_BODY("#######\n      #\n   -  #\n      #") {
        desc = (tr_move_desc){0};
        body.at = vec(1, 1.5);
        mover.velocity = vec(3, 0);
        move();
        require_vec(body.at, 4, 1.5, 1e-9);
        mover.velocity = vec(-2, 3);
        move();
        require_vec(body.at, 2, 2.6 - SKIN, 1e-6);
        require_vec(mover.velocity, -2, 0, 1e-9);
        require(mover.on_wall && !mover.on_ceiling && !mover.on_ground, "all is wall");
        mover.velocity = vec(30000, 30000);
        move();
        require_vec(body.at, form == 2 ? 5.6 : 5.7, 2.6, 2 * SKIN);
    }
}

Test(mover, comes_to_rest_in_a_blunt_corner) {
    EACH_BODY(NULL) {
        const tr_shape wall = tr_add_box(world, vec(1, 9));
        add_collider(world, (tr_collider){vec(3, 0), fix(.2), .shape = wall});
        add_collider(world, (tr_collider){vec(3, 0), fix(-.3), .shape = wall});
        desc = (tr_move_desc){0};
        body.at = vec(0, 1);
        for (int tick = 0; tick < 100; tick++) {
            const tr_vec2 before = body.at;
            mover.velocity = vec(.3, 0);
            move();
            require_near(tick < 60 ? 0 : tr_vec2_length(tr_vec2_sub(body.at, before)), 0, SKIN);
        }
    }
}

Test(mover, is_stripped_off_a_one_way_lift_by_a_ceiling_and_not_crushed) {
    EACH_BODY("####") {
        const tr_shape plank = tr_add_box(world, vec(2, .1));
        const tr_id lift = add_collider(world, (tr_collider){vec(2, -2), .shape = plank, .one_way = true});
        put_feet_at(2, -1.9);
        for (int tick = 0; tick < 20; tick++) {
            shift(lift, vec(0, .2));
            walk(0, 1);
            require(!mover.crushed && body.at.y < fix(-.4), "it was crushed in tick %d", tick);
        }
        require(!mover.on_ground, "it still stands on the lift");
    }
}

Test(mover, takes_any_direction_as_up_and_heeds_its_mask) {
    EACH_BODY("####\n~~~~\n    \n    ") {
        desc = (tr_move_desc){.up = vec(0, -5), .mask = 1};
        body.at = vec(1, .5);
        mover.velocity = vec(1, 9);
        move();
        require(mover.on_ground, "it is not on the ground");
        require_vec(body.at, 2, 2.6 - SKIN, 1e-6);
    }
}

Test(mover, never_ends_in_anything_on_random_walks_at_any_speed) {
    for (uint64_t seed = 1; seed <= seed_count(6); seed++) {
        tr_rng rng = tr_rng_seed(seed, 0);
        set_up((int)(seed % 3), "############\n#          #\n#  -- \\    #\n#     #  / #\n#  /#      #\n"
                                "# /##  --  #\n#/###\\    /#\n############");
        const tr_shape plank = tr_add_box(world, vec(.7, .002));
        for (int i = 0; i < 6; i++) {
            add_collider(world, (tr_collider){{tr_rng_fix(&rng, fix(4), fix(11)), tr_rng_fix(&rng, 0, fix(7))},
                                              tr_rng_fix(&rng, 0, fix(7)),
                                              i % 2 * fix(.1),
                                              .shape = plank});
        }
        desc.up = seed % 2 ? vec(0, 1) : vec(0, 0);
        body.at = vec(1.5, 6.5);
        double travelled = 0;
        for (int tick = 0; tick < 3000; tick++) {
            const tr_fix most = TR_FIX_ONE << tr_rng_below(&rng, 22) >> 7;
            if (tr_rng_below(&rng, 4) == 0) {
                mover.velocity = (tr_vec2){tr_rng_fix(&rng, -most, most), tr_rng_fix(&rng, -most, most)};
            }
            const tr_vec2 before = body.at;
            move();
            travelled += tr_fix_to_double(tr_vec2_length(tr_vec2_sub(body.at, before)));
            tr_contact contacts[16];
            const uint32_t count = tr_overlap(world, SOLIDS, &body, NULL, contacts, 16);
            for (uint32_t i = 0; i < count; i++) {
                require(contacts[i].tile == 4, "seed %" PRIu64 ", tick %d: %g deep", seed, tick,
                        tr_fix_to_double(contacts[i].depth));
            }
            require(!mover.on_ground || tr_cast_shape(world, SOLIDS, &body, vec(0, -.05), NULL, contacts, 1) ||
                        body.shape.number == 1,
                    "seed %" PRIu64 ", tick %d: it stands on air", seed, tick);
            require(x_now() > 1 && x_now() < 11 && body.at.y > fix(1) && body.at.y < fix(7) && !mover.crushed,
                    "seed %" PRIu64 ", tick %d: it got out", seed, tick);
        }
        require(travelled > 200, "seed %" PRIu64 ": it was stuck, and went only %g", seed, travelled);
    }
}

Test(mover, refuses_what_is_out_of_range_and_changes_nothing) {
    set_up(0, NULL);
    mover.velocity.x = TR_MAX_CAST * TR_FIX_ONE + 1;
    require_refusal(world, tr_move_character(world, SOLIDS, (tr_id){0}, &body, &mover, NULL), TR_ERR_LIMIT, "velocity");
    mover.velocity.x--;
    desc.max_slope = fix(1.51);
    require_refusal(world, tr_move_character(world, SOLIDS, (tr_id){0}, &body, &mover, &desc), TR_ERR_INVALID,
                    "max_slope");
    cr_assert_eq(body.at.x, 0);
    require_ok(world, tr_move_character(world, SOLIDS, (tr_id){0}, &body, &mover, NULL));
    require_near(body.at.x, TR_MAX_CAST, 0);
    body.at.y = -TR_MAX_COORDINATE * TR_FIX_ONE - 1;
    require_refusal(world, tr_move_character(world, SOLIDS, (tr_id){0}, &body, &mover, NULL), TR_ERR_LIMIT,
                    "a character has");
}
