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
