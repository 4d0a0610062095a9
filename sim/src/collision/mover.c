/* The character mover. It changes a position only by casts, so nothing can put a character through a wall.
 *
 * A character rests a whole skin from a surface, and is cast with half a skin around it. So a cast along a floor clears
 * it by the other half, and meets neither the floor nor a seam in it, whatever the rounding. */
#include "contact.h"
#include "sim/src/store/guard.h"

#include <treering/mover.h>
#include <treering/node.h>

#define SKIN (TR_FIX_ONE / TR_SKIN_INVERSE)
#define MAX_SLOPE (3 * TR_FIX_ONE / 2)
/* The unit vector at 50 degrees. */
#define DEFAULT_SLOPE ((tr_vec2){INT64_C(2760751762), INT64_C(3290135830)})

enum { MAX_SLIDES = 6, MAX_PUSHES = 6 };

typedef struct character {
    tr_collision_query query;
    tr_mover *mover;
    tr_vec2 up;    /* of length 1, or zero */
    tr_vec2 slope; /* the unit vector at the angle of the steepest ground */
    bool drop;
    tr_vec2 platform;    /* the motion of what displaces it; all that moves so is a part of that, and blocks nothing */
    bool prefers_ground; /* of two surfaces that are about as near, a cast takes the ground */
    bool escapes;        /* it has been put inside tiles, and those do not block its way out */
    bool passes;         /* it is on its way through a one-way platform */
    bool found;
    tr_contact contact; /* the result of a search; its `distance` is only for ranking */
    tr_fix distance;
    tr_vec2 motion;
    bool one_way;
} character;

static bool is_ground(const character *c, tr_vec2 normal) {
    return !tr_is_zero(c->up) && tr_dot(normal, c->up) >= c->slope.x - TR_TOLERANCE;
}

static tr_vec2 without(tr_vec2 v, tr_vec2 unit) {
    return tr_minus(v, tr_scaled(unit, tr_dot(v, unit)));
}

/* Takes out of a vector what leads into a surface. */
static tr_vec2 clipped(tr_vec2 v, tr_vec2 normal) {
    return tr_dot(v, normal) < 0 ? without(v, normal) : v;
}

static tr_vec2 within_limit(tr_vec2 by) {
    while (!tr_is_inside(by, TR_MAX_CAST)) {
        by = tr_scaled(by, TR_FIX_ONE / 2);
    }
    return by;
}

/* A node's value may be anything, and a motion past the limit counts as none. */
static tr_vec2 motion_of(const tr_collider *collider) {
    return collider && tr_is_inside(collider->motion, TR_MAX_CAST) ? collider->motion : (tr_vec2){0, 0};
}

static void keep_first(character *c, const tr_obstacle *obstacle, const tr_separation *found, tr_fix rank) {
    tr_contact contact = tr_contact_with(&c->query, obstacle, found);
    contact.distance = rank;
    if (!c->found || tr_contact_precedes(&contact, &c->contact)) {
        c->found = true;
        c->contact = contact;
        c->distance = found->distance;
        c->motion = motion_of(obstacle->value);
        c->one_way = obstacle->one_way;
    }
}

/* A one-way platform stops what comes down on it from outside. A character that is passing through one would also meet
 * the corners of the next piece that way, so then only sides count. */
static bool lands_on(const character *c, const tr_obstacle *platform, const tr_separation *found) {
    const tr_hull *hull = platform->placed.hull;
    bool counts = !c->passes;
    for (uint32_t i = 0; i < hull->sides; i++) {
        counts |= tr_dot(found->normal, hull->corners[i].normal) > TR_FIX_ONE - TR_TOLERANCE;
    }
    return counts && !c->drop && found->gap >= -SKIN / 2 - TR_TOLERANCE;
}

static void note_blocker(tr_collision_query *query, const tr_obstacle *obstacle) {
    character *c = (character *)query;
    tr_separation found;
    bool buried;
    if ((!tr_is_zero(c->platform) && tr_is_zero(tr_minus(c->platform, motion_of(obstacle->value)))) ||
        !tr_meets_obstacle(query, obstacle, &found, &buried) || !tr_leads_into(query->direction, found.normal) ||
        (c->escapes && obstacle->tile && found.gap < -SKIN)) {
        return;
    }
    const bool ground = is_ground(c, found.normal);
    if (!obstacle->one_way || (ground && !buried && lands_on(c, obstacle, &found))) {
        const tr_fix rank = found.distance + (c->prefers_ground && !ground ? SKIN : 0);
        keep_first(c, obstacle, &found, rank);
        query->length = TR_MIN(query->length, rank);
    }
}

/* Returns whether something blocks the way, and then puts that in `contact`. `free` gets the part that can be gone. */
static bool cast(character *c, tr_vec2 by, tr_vec2 *free) {
    tr_collision_query *query = &c->query;
    c->found = false;
    *free = by;
    if (tr_is_zero(by)) {
        return false;
    }
    tr_collision_aim(query, by);
    tr_probe_grow(&query->probe, SKIN / 2);
    tr_visit_obstacles(query, note_blocker);
    tr_probe_grow(&query->probe, -SKIN / 2);
    if (c->found) {
        const tr_fix back = tr_fix_div(SKIN / 2, -tr_dot(query->direction, c->contact.normal));
        *free = tr_scaled(query->direction, c->distance - TR_MIN(back, c->distance));
    }
    return c->found;
}

/* Goes as much of `*by` as is free, and leaves the rest in it. Returns whether the character was blocked. */
static bool advance(character *c, tr_vec2 *by) {
    tr_vec2 free;
    const bool blocked = cast(c, *by, &free);
    c->query.at = tr_plus(c->query.at, free);
    *by = tr_minus(*by, free);
    return blocked;
}

/* Moves the character on account of something that has moved by `motion`. That leaves its velocity as it is. */
static void displace(character *c, tr_vec2 by, tr_vec2 motion) {
    c->platform = motion;
    if (advance(c, &by)) {
        by = clipped(by, c->contact.normal);
        advance(c, &by);
    }
    c->platform = (tr_vec2){0, 0};
}

/* If a platform has run into the character in this tick, describes the overlap by the side that it did that with. */
static bool was_run_into(const character *c, const tr_obstacle *obstacle, tr_separation *found) {
    const tr_vec2 motion = motion_of(obstacle->value);
    if (tr_is_zero(motion)) {
        return false;
    }
    tr_placed_hull before = obstacle->placed;
    before.offset = tr_minus(before.offset, motion);
    const tr_vec2 direction = tr_vec2_normalize(tr_negated(motion));
    const tr_fix length = tr_vec2_length(motion);
    tr_separation met;
    if (!tr_sweep(&c->query.probe, &before, direction, length, &met) || met.gap < 0) {
        return false;
    }
    found->normal = met.normal;
    found->gap = tr_times(length - met.distance, tr_dot(direction, met.normal));
    return true;
}

static void note_intruder(tr_collision_query *query, const tr_obstacle *obstacle) {
    character *c = (character *)query;
    tr_separation found;
    if (tr_overlaps_obstacle(query, obstacle, SKIN * 3 / 4, &found)) {
        const bool from_outside = found.gap >= -TR_TOLERANCE || was_run_into(c, obstacle, &found);
        c->passes |= obstacle->one_way && !from_outside;
        if (!obstacle->one_way || (from_outside && !c->drop && is_ground(c, found.normal))) {
            keep_first(c, obstacle, &found, found.gap);
        }
    }
}

/* Finds what is deepest in the character or its skin. */
static bool find_intruder(character *c) {
    tr_collision_query *query = &c->query;
    const tr_probe_shape probe = query->probe;
    c->found = false;
    tr_collision_aim(query, (tr_vec2){0, 0});
    /* Only the bounds grow, so that the search also reaches what is within the skin. */
    tr_probe_grow(&query->probe, SKIN);
    query->probe.radius = probe.radius;
    tr_visit_obstacles(query, note_intruder);
    query->probe.reach = probe.reach;
    query->probe.half_size = probe.half_size;
    return c->found;
}

/* Returns whether the character is then free. */
static bool push_out(character *c) {
    tr_vec2 kept = c->query.at; /* an escape that fails is taken back */
    bool has_escaped = false;
    for (uint32_t push = 0; find_intruder(c); push++) {
        const tr_contact intruder = c->contact;
        if (push == MAX_PUSHES) {
            const bool free = intruder.depth <= SKIN || c->one_way;
            c->query.at = free ? c->query.at : kept;
            return free;
        }
        c->escapes = intruder.tile && intruder.depth > SKIN;
        has_escaped |= c->escapes;
        /* The ground pushes straight up, or a character would creep down a slope. */
        const tr_vec2 away = is_ground(c, intruder.normal) ? c->up : intruder.normal;
        const tr_fix way = tr_fix_div(intruder.depth + SKIN, tr_dot(away, intruder.normal));
        displace(c, tr_scaled(away, TR_MIN(way, TR_MAX_CAST * TR_FIX_ONE)), c->motion);
        c->escapes = false;
        kept = has_escaped ? kept : c->query.at;
    }
    return true;
}

static void stand(character *c, tr_vec2 normal, tr_id node) {
    c->mover->on_ground = true;
    c->mover->ground_normal = normal;
    c->mover->ground = node;
    c->mover->velocity = without(c->mover->velocity, c->up);
}

/* The way along the ground that goes as far sideways as `by` does. */
static tr_vec2 along_ground(const character *c, tr_vec2 by, tr_vec2 normal) {
    const tr_vec2 level = without(by, c->up);
    return within_limit(tr_minus(level, tr_scaled(c->up, tr_fix_div(tr_dot(level, normal), tr_dot(c->up, normal)))));
}

/* What a wall leaves of a velocity. A slope that is too steep stops only what goes sideways into it. So running at it
 * gains no height, and a slide down it gathers speed even if the game sets the sideways speed in every tick. */
static tr_vec2 after_wall(const character *c, tr_vec2 v, tr_vec2 normal) {
    const tr_vec2 level = without(v, c->up);
    if (tr_dot(normal, c->up) <= 0) {
        return clipped(v, normal);
    }
    return tr_dot(level, normal) < 0 ? tr_minus(v, level) : v;
}

static void note_wall(character *c, tr_vec2 normal) {
    if (!tr_is_zero(c->up) && is_ground(c, tr_negated(normal))) {
        c->mover->on_ceiling = true;
    } else {
        c->mover->on_wall = true;
        c->mover->wall_normal = normal;
    }
}

/* Whether two surfaces together hold a character up. */
static bool is_notch(const character *c, tr_vec2 a, tr_vec2 b) {
    return tr_times(tr_cross(c->up, a), tr_cross(c->up, b)) < 0 && tr_dot(tr_plus(a, b), c->up) > 0;
}

/* Moves by the velocity. Returns whether the character has met the ground. */
static bool slide(character *c) {
    tr_mover *mover = c->mover;
    tr_vec2 by = mover->velocity;
    tr_vec2 aim = by;          /* it never slides against this, or it would shake in a blunt corner */
    tr_vec2 previous = {0, 0}; /* the normal that it slides along */
    bool landed = false;
    tr_vec2 from = c->query.at;
    for (uint32_t i = 0; i < MAX_SLIDES && advance(c, &by); i++) {
        const tr_vec2 normal = c->contact.normal;
        /* Once it has moved on, the last surface may have ended. */
        previous = tr_vec2_length(tr_minus(c->query.at, from)) > SKIN ? (tr_vec2){0, 0} : previous;
        from = c->query.at;
        if (is_ground(c, normal)) {
            /* A jump goes on, even up a slope that rises faster. */
            landed = tr_dot(mover->velocity, c->up) <= TR_TOLERANCE;
            mover->velocity = landed ? without(mover->velocity, c->up) : mover->velocity;
            by = along_ground(c, by, normal);
            previous = normal;
            continue;
        }
        note_wall(c, normal);
        by = clipped(after_wall(c, by, normal), normal);
        mover->velocity = after_wall(c, mover->velocity, normal);
        aim = tr_dot(normal, c->up) > 0 ? after_wall(c, aim, normal) : aim;
        if (landed || tr_dot(by, previous) < -TR_TOLERANCE || tr_dot(tr_vec2_normalize(aim), by) < -TR_TOLERANCE) {
            /* It is in a corner. One that is open upwards holds it as the ground would. */
            mover->velocity = (tr_vec2){0, 0};
            if (!landed && is_notch(c, normal, previous) && tr_dot(by, c->up) < 0) {
                stand(c, c->up, c->contact.node);
            }
            break;
        }
        previous = normal;
    }
    return landed;
}

/* Puts the character on the ground, if there is any within `reach` below it. Ground that lies behind a wall, as seen
 * from there towards `start`, is the foot of a ledge, and the character has to fall to it. */
static void settle(character *c, tr_vec2 start, tr_fix reach) {
    const tr_vec2 above = c->query.at;
    tr_vec2 free;
    c->prefers_ground = true;
    if (!cast(c, tr_scaled(c->up, -TR_MIN(reach, TR_MAX_CAST * TR_FIX_ONE)), &free) ||
        !is_ground(c, c->contact.normal)) {
        return;
    }
    const tr_contact ground = c->contact;
    c->query.at = tr_plus(above, free);
    if (tr_dot(free, c->up) < -SKIN && cast(c, within_limit(tr_minus(start, c->query.at)), &free) &&
        !is_ground(c, c->contact.normal)) {
        c->query.at = above;
    } else {
        stand(c, ground.normal, ground.node);
    }
}

/* A character that drops keeps the speed at which it was sinking with its ground, or that would catch it again. */
static void start_drop(character *c, tr_vec2 motion) {
    tr_mover *mover = c->mover;
    const tr_vec2 normal = tr_vec2_normalize(mover->ground_normal);
    const tr_vec2 along = is_ground(c, normal) ? along_ground(c, mover->velocity, normal) : (tr_vec2){0, 0};
    const tr_fix rise = tr_dot(along, c->up) + TR_MIN(tr_dot(motion, c->up), 0);
    mover->velocity = within_limit(tr_plus(mover->velocity, tr_scaled(c->up, TR_MIN(rise, 0))));
}

static tr_status check_move(tr_world *world, tr_vec2 at, const tr_mover *mover, const tr_move_desc *desc) {
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    if (desc->max_slope < 0 || desc->max_slope > MAX_SLOPE) {
        return tr_refuse(world, TR_ERR_INVALID, "the `max_slope` of a move is from 0 to 1.5 radians");
    }
    if (!tr_is_inside(at, TR_MAX_COORDINATE)) {
        return tr_refuse(world, TR_ERR_LIMIT,
                         "a character has a coordinate beyond %d units; has it fallen off the map?", TR_MAX_COORDINATE);
    }
    return tr_check_way(world, "a character's velocity", mover->velocity);
}

tr_status tr_move_character(tr_world *world, tr_space space, tr_id self, tr_collider *collider, tr_mover *mover,
                            const tr_move_desc *desc) {
    static const tr_move_desc defaults;
    desc = desc ? desc : &defaults;
    character c = {.mover = mover, .up = tr_vec2_normalize(desc->up), .drop = desc->drop};
    if (check_move(world, collider->at, mover, desc) ||
        !tr_collision_open(&c.query, world, space, collider, &(tr_filter){self, .mask = desc->mask})) {
        return world->run.error.status;
    }
    c.slope = desc->max_slope ? tr_turn_of(desc->max_slope) : DEFAULT_SLOPE;
    const tr_type type = {(uint16_t)tr_collider_type(world, space)};
    const bool rides = mover->on_ground && tr_type_of(mover->ground).number == type.number;
    const tr_vec2 motion = motion_of(rides ? tr_read(world, mover->ground, type) : NULL);
    displace(&c, motion, motion);
    const bool falls = tr_dot(mover->velocity, c.up) <= TR_TOLERANCE;
    const bool walks = mover->on_ground && falls;
    if (walks && c.drop) {
        start_drop(&c, motion);
    }
    const tr_fix stride = tr_absolute(tr_cross(c.up, mover->velocity));
    *mover = (tr_mover){mover->velocity, .crushed = !push_out(&c)};
    const tr_vec2 start = c.query.at;
    const bool landed = slide(&c);
    if (!tr_is_zero(c.up) && (landed || falls) && !mover->on_ground) {
        /* On foot, it follows the ground down a slope, and over a crest that it has overshot. */
        const tr_fix rise = tr_dot(tr_minus(c.query.at, start), c.up);
        const tr_fix dip = landed || walks ? tr_times(stride, c.slope.y) + tr_times(TR_MAX(rise, 0), c.slope.x) : 0;
        settle(&c, start, tr_fix_div(dip + SKIN, c.slope.x));
    }
    collider->at = c.query.at;
    return TR_OK;
}
