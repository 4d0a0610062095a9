#include "box2d_oracle.h"

#include <box2d/b2_circle_shape.h>
#include <box2d/b2_distance.h>
#include <box2d/b2_polygon_shape.h>

namespace {

/* One shape in each of the forms that Box2D takes. */
class forms {
  public:
    explicit forms(const oracle_shape *shape) : place({shape->x, shape->y}, b2Rot(shape->angle)) {
        for (int i = 0; i < shape->count; i++) {
            points[i] = {shape->points[i][0], shape->points[i][1]};
        }
        proxy.Set(points, shape->count, shape->radius);
        circle.m_p = points[0];
        circle.m_radius = polygon.m_radius = shape->radius;
        if (shape->count > 2) {
            polygon.Set(points, shape->count);
        }
    }

    /* NOLINTBEGIN(misc-non-private-member-variables-in-classes) */
    b2Transform place;
    b2Vec2 points[b2_maxPolygonVertices] = {};
    b2DistanceProxy proxy;
    b2CircleShape circle;
    b2PolygonShape polygon;
    /* NOLINTEND(misc-non-private-member-variables-in-classes) */
};

} // namespace

float box2d_distance(const oracle_shape *a, const oracle_shape *b) {
    const forms first(a), second(b);
    const b2DistanceInput input = {first.proxy, second.proxy, first.place, second.place, true};
    b2SimplexCache cache = {};
    b2DistanceOutput output;
    b2Distance(&output, &cache, &input);
    return output.distance;
}

bool box2d_overlap(const oracle_shape *a, const oracle_shape *b, oracle_contact *contact) {
    const forms first(a), second(b);
    b2Manifold manifold;
    if (b->count == 1) {
        b2CollideCircles(&manifold, &second.circle, second.place, &first.circle, first.place);
    } else {
        b2CollidePolygonAndCircle(&manifold, &second.polygon, second.place, &first.circle, first.place);
    }
    if (manifold.pointCount == 0) {
        return false;
    }
    b2WorldManifold placed;
    placed.Initialize(&manifold, second.place, b->radius, first.place, a->radius);
    *contact = {-placed.separations[0], placed.normal.x, placed.normal.y};
    return true;
}

bool box2d_cast_ray(float x, float y, float by_x, float by_y, const oracle_shape *b, oracle_contact *contact) {
    const forms target(b);
    const b2RayCastInput input = {{x, y}, {x + by_x, y + by_y}, 1};
    b2RayCastOutput output = {};
    const bool hits = b->count == 1 ? target.circle.RayCast(&output, input, target.place, 0)
                                    : target.polygon.RayCast(&output, input, target.place, 0);
    if (hits) {
        *contact = {output.fraction, output.normal.x, output.normal.y};
    }
    return hits;
}

bool box2d_cast_shape(const oracle_shape *a, float by_x, float by_y, const oracle_shape *b, oracle_contact *contact) {
    const forms first(a), second(b);
    b2ShapeCastInput input = {second.proxy, first.proxy, second.place, first.place, {by_x, by_y}};
    /* Box2D stops a cast when the shapes overlap by this much. */
    input.proxyA.m_radius += b2_polygonRadius;
    b2ShapeCastOutput output;
    const bool hits = b2ShapeCast(&output, &input);
    *contact = {output.lambda, output.normal.x, output.normal.y};
    return hits;
}
