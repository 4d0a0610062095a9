/* The types whose values are the public structs of collision. */
#include "broad_phase.h"
#include "sim/src/logic/logic.h"
#include "sim/src/store/guard.h"

#include <treering/mover.h>

tr_space tr_add_collision(tr_world *world, const tr_collision_desc *desc) {
    static const tr_field shape_fields[] = {TR_FIELD(tr_shape, number)};
    if (tr_require_unstarted(world, "tr_add_collision") ||
        (TR_REQUIRE_RESERVED(desc, &world->run.error) && tr_raise(world))) {
        return (tr_space){0};
    }
    const tr_shapes *shapes = tr_shapes_get(world);
    const tr_type_desc colliders = {desc->name,
                                    sizeof(tr_collider),
                                    _Alignof(tr_collider),
                                    {TR_FIELD(tr_collider, at), TR_FIX_FIELD(tr_collider, angle),
                                     TR_FIX_FIELD(tr_collider, radius), TR_FIELD(tr_collider, motion),
                                     TR_NESTED(tr_collider, shape, shape_fields), TR_FIELD(tr_collider, one_way),
                                     TR_FIELD(tr_collider, disabled), TR_FIELD(tr_collider, layers),
                                     TR_FIELD(tr_collider, senses), TR_FIELD(tr_collider, tag)},
                                    .handle = desc->handle};
    const tr_type type = shapes ? tr_register(world, &colliders) : (tr_type){0};
    if (!type.number) {
        return (tr_space){0};
    }
    const tr_space space =
        tr_add_space(world, &(tr_space_desc){desc->name, type, .position = "at", .cell_size = desc->cell_size});
    if (space.number) {
        tr_index_colliders(world, space, shapes);
    } else {
        tr_type_remove(world, type);
    }
    return space;
}

tr_type tr_register_mover(tr_world *world, const char *name, tr_type handle) {
    return tr_register(world, &(tr_type_desc){name,
                                              sizeof(tr_mover),
                                              _Alignof(tr_mover),
                                              {TR_FIELD(tr_mover, velocity), TR_FIELD(tr_mover, ground_normal),
                                               TR_FIELD(tr_mover, wall_normal), TR_FIELD(tr_mover, ground),
                                               TR_FIELD(tr_mover, on_ground), TR_FIELD(tr_mover, on_wall),
                                               TR_FIELD(tr_mover, on_ceiling), TR_FIELD(tr_mover, crushed)},
                                              .handle = handle});
}
