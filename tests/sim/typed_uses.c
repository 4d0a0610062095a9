/* Every right use of typed.h, in C and in C++. typed_test.py runs this, and then has each wrong use compiled here. */
#include <treering/treering.h>
#include <treering/typed.h>

#include <stdio.h>

typedef struct Position {
    int32_t x;
} Position;
typedef struct Velocity {
    int32_t x;
} Velocity;
typedef struct Mass {
    int32_t x;
} Mass;

static tr_type position_type, velocity_type, mass_type, frozen_type;
TR_TYPED(Position, position_type);
TR_TYPED(Velocity, velocity_type);
TR_TYPED(Mass, mass_type);
TR_TYPED(Frozen, frozen_type);

static tr_type register_type(tr_world *world, const char *name) {
    static tr_type_desc desc;
    const tr_field field = TR_FIELD(Position, x);
    desc.name = name;
    desc.size = desc.align = sizeof(int32_t);
    desc.fields[0] = field;
    return tr_register(world, &desc);
}

static tr_id add_body(tr_world *world, uint64_t key, int32_t x) {
    static tr_node_desc desc;
    const Mass mass = {x};
    Position position = {10 * x};
    const Velocity velocity = {x};
    desc.key = key;
    const tr_id body = tr_create_with(world, &desc, TR_WITH(Mass, &mass));
    tr_add_component(world, body, TR_WITH(Position, &position));
    tr_add_component(world, body, TR_WITH(Velocity, &velocity));
    return body;
}

int main(void) {
    static tr_world_desc desc;
    tr_world *world = tr_world_create(&desc, NULL);
    position_type = register_type(world, "Position");
    velocity_type = register_type(world, "Velocity");
    mass_type = register_type(world, "Mass");
    frozen_type = register_type(world, "Frozen");
    const tr_id node = add_body(world, 7, 1), frozen = add_body(world, 8, 2);
    tr_add_component(world, frozen, frozen_type, NULL);
    TR_WRITE_AS(world, node, Velocity)->x += 2;

    TR_QUERY(s, world, (Velocity, TR_READ), (Position, TR_WRITE), (Mass, TR_OPTIONAL_WRITE), (Frozen, TR_WITHOUT));
    while (tr_next(&s)) {
        Position *p = TR_SPAN_WRITE(s, Position);
        const Velocity *v = TR_SPAN_READ(s, Velocity);
        for (uint32_t i = 0; i < s.count; i++) {
            p[i].x += v[i].x;
        }
        printf("%d %d ", TR_SPAN_READ(s, Position)->x, TR_SPAN_WRITE(s, Mass) == NULL);
    }
    TR_QUERY(masses, world, (Mass, TR_READ));
    while (tr_next(&masses)) {
        printf("%d ", TR_SPAN_READ(masses, Mass)[masses.count - 1].x);
    }
    const Position *moved = TR_READ_AS(world, node, Position);
    printf("%d %d %d\n", moved->x, TR_READ_AS(world, frozen, Position)->x, (int)tr_key_of(world, node));
#ifdef USE
    USE;
#endif
    tr_world_destroy(world);
    return 0;
}
