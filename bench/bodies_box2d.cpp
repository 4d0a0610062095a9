/* The bodies in Box2D's dynamic tree, with no world or solver. Each pair gets the fastest routine that is right for it,
 * and only after a test of their tight boxes. */
#include "bodies.h"

#include <box2d/b2_circle_shape.h>
#include <box2d/b2_distance.h>
#include <box2d/b2_dynamic_tree.h>
#include <box2d/b2_polygon_shape.h>
#include <vector>

namespace {

struct outline {
    b2CircleShape circles[2]; /* a circle, or the ends of a capsule */
    b2PolygonShape polygon;   /* for a capsule, its line with its radius */
    b2PolygonShape middle;    /* of a capsule */
    b2DistanceProxy proxy;
    int32_t count;
};

struct item {
    b2Transform place;
    b2AABB box;
    const outline *shape;
    b2Vec2 by;
    float angle, spin;
    int32_t proxy;
};

struct scene {
    b2DynamicTree tree;
    outline shapes[BODY_SHAPES];
    std::vector<item> items;
    bodies_load load;
    bodies_tally tally;
};

void describe(outline &o, const body_shape &shape) {
    b2Vec2 *points = o.polygon.m_vertices;
    o.count = o.polygon.m_count = shape.count;
    o.polygon.m_radius = shape.radius;
    for (int32_t i = 0; i < shape.count; i++) {
        points[i] = {shape.points[i][0], shape.points[i][1]};
    }
    for (int32_t i = 0; i < shape.count; i++) {
        o.polygon.m_normals[i] = b2Cross(points[(i + 1) % shape.count] - points[i], 1);
        o.polygon.m_normals[i].Normalize();
    }
    for (int32_t i = 0; i < 2; i++) {
        o.circles[i].m_p = points[i % shape.count];
        o.circles[i].m_radius = shape.radius;
    }
    o.middle.SetAsBox(shape.radius, shape.points[1][1]);
    o.proxy.Set(points, shape.count, shape.radius);
}

float gap(const item &a, const item &b) {
    const b2DistanceInput input = {a.shape->proxy, b.shape->proxy, a.place, b.place, false};
    b2SimplexCache cache;
    cache.count = 0;
    b2DistanceOutput output;
    b2Distance(&output, &cache, &input);
    return output.distance - a.shape->proxy.m_radius - b.shape->proxy.m_radius;
}

/* `a` has at least as many points as `b`. */
bool overlaps_ordered(const item &a, const item &b) {
    b2Manifold manifold;
    if (a.shape->count == 1) {
        b2CollideCircles(&manifold, a.shape->circles, a.place, b.shape->circles, b.place);
    } else if (b.shape->count == 1) {
        b2CollidePolygonAndCircle(&manifold, &a.shape->polygon, a.place, b.shape->circles, b.place);
    } else if (b.shape->count > 2) {
        b2CollidePolygons(&manifold, &a.shape->polygon, a.place, &b.shape->polygon, b.place);
    } else {
        return gap(a, b) <= 0;
    }
    return manifold.pointCount > 0;
}

bool overlaps(const item &a, const item &b) {
    return b2TestOverlap(a.box, b.box) &&
           (a.shape->count >= b.shape->count ? overlaps_ordered(a, b) : overlaps_ordered(b, a));
}

bool contains(const item &target, b2Vec2 point) {
    const outline &o = *target.shape;
    if (!b2TestOverlap(target.box, {point, point})) {
        return false;
    }
    return o.count > 2 ? o.polygon.TestPoint(target.place, point)
                       : o.circles[0].TestPoint(target.place, point) ||
                             (o.count == 2 &&
                              (o.circles[1].TestPoint(target.place, point) || o.middle.TestPoint(target.place, point)));
}

/* One body's query. Box2D's tree calls the two callbacks. */
class query {
  public:
    query(const scene &in, const item &from) : s(in), self(from), way(in.load.ticks_ahead * from.by), swept(from.box) {
    }

    void run(bodies_tally &tally) {
        if (s.load.query == BODY_RAY) {
            s.tree.RayCast(this, {self.place.p, self.place.p + way, 1});
        } else {
            sweep(s.load.query == BODY_CAST ? 1 : 0);
            s.tree.Query(this, b2AABB(swept));
        }
        tally.contacts += s.load.query == BODY_OVERLAP ? contacts : static_cast<int32_t>(fraction < 1);
        tally.distance += fraction < 1 ? fraction * way.Length() : 0;
    }

    bool QueryCallback(int32_t proxy) {
        const item &other = *static_cast<const item *>(s.tree.GetUserData(proxy));
        if (&other == &self || !b2TestOverlap(swept, other.box)) {
            return true;
        }
        if (overlaps(self, other)) {
            contacts++;
            fraction = s.load.query == BODY_CAST ? 0 : 1;
        } else if (s.load.query == BODY_CAST) {
            const b2ShapeCastInput input = {other.shape->proxy, self.shape->proxy, other.place, self.place,
                                            fraction * way};
            b2ShapeCastOutput output;
            if (b2ShapeCast(&output, &input)) {
                fraction *= output.lambda;
                sweep(fraction);
            }
        }
        return fraction > 0;
    }

    float RayCastCallback(b2RayCastInput input, int32_t proxy) {
        const item &other = *static_cast<const item *>(s.tree.GetUserData(proxy));
        const outline &o = *other.shape;
        if (&other == &self) {
            return fraction;
        }
        fraction = contains(other, input.p1) ? 0 : fraction;
        b2RayCastOutput output;
        for (int32_t i = 0; o.count <= 2 && i < o.count; i++) {
            input.maxFraction = fraction;
            fraction = o.circles[i].RayCast(&output, input, other.place, 0) ? output.fraction : fraction;
        }
        input.maxFraction = fraction;
        if (o.count > 1 && (o.count > 2 ? o.polygon : o.middle).RayCast(&output, input, other.place, 0)) {
            fraction = output.fraction;
        }
        return fraction;
    }

  private:
    void sweep(float part) {
        swept.Combine(self.box, {self.box.lowerBound + part * way, self.box.upperBound + part * way});
    }

    const scene &s;
    const item &self;
    b2Vec2 way;
    b2AABB swept;
    float fraction = 1;
    int32_t contacts = 0;
};

void *create(const bodies_load *load) {
    auto *s = new scene;
    s->load = *load;
    for (uint32_t i = 0; i < BODY_SHAPES; i++) {
        describe(s->shapes[i], load->shapes[i]);
    }
    s->items.resize(BODIES);
    for (uint32_t i = 0; i < BODIES; i++) {
        const body &b = load->bodies[i];
        item &it = s->items[i];
        it = {{{b.x, b.y}, b2Rot(b.angle)}, {}, &s->shapes[b.shape], {b.by_x, b.by_y}, b.angle, b.spin, 0};
        it.shape->polygon.ComputeAABB(&it.box, it.place, 0);
        it.proxy = s->tree.CreateProxy(it.box, &it);
    }
    return s;
}

void tick(void *state) {
    scene &s = *static_cast<scene *>(state);
    for (item &it : s.items) {
        b2Vec2 &at = it.place.p;
        at += it.by;
        it.by = {at.x < 0 || at.x > float{BODIES_SIDE} ? -it.by.x : it.by.x,
                 at.y < 0 || at.y > float{BODIES_SIDE} ? -it.by.y : it.by.y};
        if (it.spin != 0) {
            it.place.q.Set(it.angle += it.spin);
        }
        it.shape->polygon.ComputeAABB(&it.box, it.place, 0);
        s.tree.MoveProxy(it.proxy, it.box, it.by);
    }
    s.tally = {};
    for (const item &it : s.items) {
        query(s, it).run(s.tally);
    }
}

bodies_tally finish(void *state) {
    const bodies_tally tally = static_cast<scene *>(state)->tally;
    delete static_cast<scene *>(state);
    return tally;
}

} // namespace

const bodies_library *box2d_bodies(void) {
    static const bodies_library library = {create, tick, finish};
    return &library;
}
