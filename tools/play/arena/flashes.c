/* Effects. One starts as soon as it is predicted. A hit gets its marker only when it is confirmed, and whatever is
 * cancelled turns grey. */
#include "field.h"
#include "presenter.h"
#include "projection.h"
#include "window/theme.h"

#include <math.h>

#define SPARK_SECONDS 0.35F
#define BEAM_SECONDS 0.45F
#define VERDICT_SECONDS 0.4F

/* From 1 at the start down to 0, and 0 outside that time. */
static float life_left(const presenter *s, uint64_t start_ns, float seconds) {
    const float age = presenter_seconds_since(s, start_ns);
    return age < 0 ? 0 : fmaxf(1 - age / seconds, 0);
}

static void draw_rays(canvas *c, SDL_FPoint at, int count, float angle, float from, float to, SDL_Color color) {
    for (int i = 0; i < count; i++) {
        const float own = angle + (float)i / (float)count;
        canvas_line(c, polar(at, own, from), polar(at, own, to), 2, color);
    }
}

static void draw_hit(canvas *c, const presenter *s, const Flash *flash) {
    const SDL_FPoint at = to_window(flash->hit.at);
    const float spark = life_left(s, flash->born_ns, SPARK_SECONDS);
    const float verdict = life_left(s, flash->settled_ns, VERDICT_SECONDS);
    if (spark > 0 && flash->state != TR_CANCELLED) {
        const SDL_Color color = flash->hit.victim.bits ? mixed(seat_color(flash->seat), BRIGHT, spark / 2) : AMBER;
        const float reach = (flash->hit.victim.bits ? 30.0F : 16.0F) * (1 - spark * spark);
        canvas_glow(c, at, 26, faded(color, 0.7F * spark));
        draw_rays(c, at, 7, at.x, reach, reach + 7 * spark, faded(color, spark));
    }
    if (verdict > 0 && flash->state == TR_CONFIRMED && flash->hit.victim.bits) {
        draw_rays(c, at, 4, 0.125F, 7, 14, faded(BRIGHT, verdict));
    } else if (verdict > 0 && flash->state == TR_CANCELLED) {
        canvas_ring(c, at, 4 + 8 * verdict, 1.5F, faded(DIM, verdict));
    }
}

static void draw_beam(canvas *c, const presenter *s, const Flash *flash) {
    const bool cancelled = flash->state == TR_CANCELLED;
    const float life = life_left(s, cancelled ? flash->settled_ns : flash->born_ns, BEAM_SECONDS);
    const float angle = angle_of(flash->beam.direction);
    const SDL_FPoint from = polar(to_window(flash->beam.from), angle, to_pixels(ARENA_PLAYER_RADIUS));
    const SDL_FPoint to = polar(to_window(flash->beam.from), angle, to_pixels(flash->beam.length));
    const SDL_Color color = seat_color(flash->seat);
    if (life > 0 && cancelled) {
        canvas_line(c, from, to, 1, faded(DIM, life / 2));
    } else if (life > 0) {
        canvas_line(c, from, to, 14 * life, faded(color, 0.22F * life));
        canvas_line(c, from, to, 6 * life, faded(color, life));
        canvas_line(c, from, to, 2 * life, faded(BRIGHT, life));
        canvas_glow(c, to, 22, faded(color, life));
    }
}

void field_draw_flashes(canvas *c, const presenter *s) {
    EACH_IN_SCENE(node, s->world, s->flash) {
        const Flash *flash = tr_read(s->world, node, s->flash);
        (flash->type.number == HIT.number ? draw_hit : draw_beam)(c, s, flash);
    }
}
