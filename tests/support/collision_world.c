#include "collision_world.h"

#include <string.h>

tr_world *collision_world(tr_fix cell_size) {
    tr_world *world = make_world(&(tr_world_desc){.history = 8});
    require(tr_add_collision(world, &(tr_collision_desc){"Collider", COLLIDER, cell_size}).number == SOLIDS.number,
            "%s", tr_world_error(world)->message);
    return world;
}

tr_id add_collider(tr_world *world, tr_collider collider) {
    const tr_id node = tr_add_child(world, tr_scene(world), COLLIDER, &collider);
    require(node.bits, "%s", tr_world_error(world)->message);
    return node;
}

double random_between(tr_rng *rng, double low, double high) {
    return tr_fix_to_double(tr_rng_fix(rng, fix(low), fix(high)));
}

tr_vec2 random_vector(tr_rng *rng, double most) {
    const tr_vec2 v = {tr_rng_fix(rng, fix(-most), fix(most)), tr_rng_fix(rng, fix(-most), fix(most))};
    const tr_vec2 straight[] = {{v.x, 0}, {0, v.y}, {v.x, v.x}};
    const uint32_t pick = tr_rng_below(rng, 12);
    return pick < COUNT_OF(straight) ? straight[pick] : v;
}

outline add_random_shape(tr_world *world, tr_rng *rng, double size) {
    outline o = {.count = 1 + tr_rng_below(rng, 4)};
    while (!o.shape.number) {
        const double wide = size * random_between(rng, .05, 1), high = size * random_between(rng, .05, 1);
        if (o.count <= 2) {
            o.points[0] = random_vector(rng, size / 3);
            o.points[1] = random_vector(rng, size / 3);
            o.radius = fix(wide / 2);
            o.shape = o.count == 1 ? tr_add_circle(world, o.points[0], o.radius)
                                   : tr_add_capsule(world, o.points[0], o.points[1], o.radius);
        } else if (o.count == 4) {
            for (int i = 0; i < 4; i++) {
                o.points[i] = vec(i % 3 ? wide * .7 : wide * -.7, i / 2 ? high * .7 : high * -.7);
            }
            o.shape = tr_add_box(world, o.points[2]);
        } else {
            /* Points on an ellipse. The engine gets half of these polygons clockwise. */
            tr_vec2 given[TR_MAX_POLYGON_POINTS];
            o.count = 3 + tr_rng_below(rng, TR_MAX_POLYGON_POINTS - 2);
            for (uint32_t i = 0; i < o.count; i++) {
                const double angle = (i + random_between(rng, 0, .8)) * 6.283 / o.count;
                given[wide > high ? i : o.count - 1 - i] = o.points[i] = vec(wide * cos(angle), high * sin(angle));
            }
            o.shape = tr_add_polygon(world, given, o.count);
        }
        require(o.shape.number || strstr(tr_world_error(world)->message, "1/256"), "%s",
                tr_world_error(world)->message);
    }
    return o;
}

void draw_map(tr_world *world, tr_vec2 origin, const char *text) {
    static const char symbols[] = " #/\\-~";
    const tr_tile kinds[] = {{{0}},
                             {tr_add_polygon(world, (tr_vec2[]){vec(-.5, -.5), vec(.5, -.5), vec(.5, .5)}, 3)},
                             {tr_add_polygon(world, (tr_vec2[]){vec(-.5, -.5), vec(.5, -.5), vec(-.5, .5)}, 3)},
                             {.one_way = true},
                             {.layers = 2}};
    const uint32_t columns = strcspn(text, "\n");
    const uint32_t rows = (strlen(text) + 1) / (columns + 1);
    uint8_t cells[1024];
    for (uint32_t i = 0; i < columns * rows; i++) {
        cells[i] = strchr(symbols, text[(rows - 1 - i / columns) * (columns + 1) + i % columns]) - symbols;
    }
    require_ok(world, tr_set_tile_map(world, SOLIDS,
                                      &(tr_tile_map_desc){cells, columns, rows, kinds, COUNT_OF(kinds), origin}));
}
