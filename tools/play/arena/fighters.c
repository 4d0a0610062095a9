/* Players, their ghosts and their bullets. */
#include "field.h"
#include "presenter.h"
#include "projection.h"
#include "window/theme.h"

#include <math.h>

#define HURT_SECONDS 0.2F

void field_draw_ghosts(canvas *c, const presenter *s) {
    EACH_IN_SCENE(player, s->world, PLAYER) {
        const SDL_Color color = seat_color(tr_owner_of(s->world, player));
        const float radius = to_pixels(ARENA_PLAYER_RADIUS);
        SDL_FPoint ghost;
        if (!tr_component(s->world, player, RESPAWN).bits && presenter_locate_confirmed(s, player, &ghost)) {
            canvas_disc(c, ghost, radius, faded(color, 0.16F));
            for (int i = 0; i < 8; i++) {
                canvas_arc(c, ghost, radius, 1.5F, (float)i / 8, 0.075F, faded(color, 0.85F));
            }
        }
    }
}

void field_draw_bullets(canvas *c, const presenter *s) {
    EACH_IN_SCENE(bullet, s->world, BULLET) {
        const Velocity *velocity = tr_read(s->world, bullet, VELOCITY);
        const SDL_Color color = seat_color(tr_owner_of(s->world, bullet));
        SDL_FPoint at;
        if (velocity && presenter_locate(s, bullet, &at)) {
            const float angle = angle_of(velocity->by);
            canvas_glow(c, at, 13, faded(color, 0.6F));
            canvas_line(c, polar(at, angle, -20), at, 2, faded(color, 0.35F));
            canvas_line(c, polar(at, angle, -9), at, 3, color);
            canvas_disc(c, at, 2.2F, BRIGHT);
        }
    }
}

static void draw_wreck(canvas *c, SDL_FPoint at, SDL_Color color, uint32_t ticks_left) {
    const float gone = 1 - fminf((float)ticks_left / ARENA_RESPAWN_TICKS, 1);
    const float burst = fminf(gone * 2.5F, 1), reach = 58 * sqrtf(burst);
    canvas_glow(c, at, 70, faded(color, 0.7F * (1 - burst)));
    canvas_ring(c, at, 12 + reach, 2, faded(color, 1 - burst));
    for (int i = 0; i < 14; i++) {
        const float angle = (float)i * 0.382F, distance = reach * (0.45F + 0.18F * (float)(i % 4));
        canvas_line(c, polar(at, angle, distance), polar(at, angle, distance + 7), 2, faded(color, 1 - gone));
    }
    canvas_arc(c, at, 10, 2, -0.25F, 1 - gone, faded(color, 0.6F));
}

static void draw_body(canvas *c, const presenter *s, tr_id player, SDL_FPoint at, SDL_Color color) {
    const Torch *torch = tr_read(s->world, player, TORCH);
    const Sprite *sprite = tr_read(s->world, player, s->sprite);
    const float radius = to_pixels(ARENA_PLAYER_RADIUS);
    const float since = sprite && sprite->hurt_ns ? presenter_seconds_since(s, sprite->hurt_ns) : -1;
    const SDL_Color skin = since >= 0 ? mixed(BRIGHT, color, since / HURT_SECONDS) : color;
    Aim aim;
    const float angle = tr_read_drawn(s->world, player, AIM, &aim) ? 0 : angle_of(aim.direction);
    if (torch && torch->lit) {
        canvas_cone(c, at, 260, angle - 0.07F, 0.14F, faded(mixed(AMBER, BRIGHT, 0.6F), 0.3F));
    }
    canvas_glow(c, at, 3 * radius, faded(color, 0.4F));
    canvas_line(c, at, polar(at, angle, radius + 9), 6, mixed(skin, BRIGHT, 0.55F));
    canvas_disc(c, at, radius, skin);
    canvas_disc(c, at, radius - 3.5F, mixed(skin, NIGHT, 0.7F));
    canvas_disc(c, polar(at, angle, 3), 4, mixed(skin, BRIGHT, 0.7F));
    if (tr_component(s->world, player, HASTE).bits) {
        canvas_arc(c, at, radius + 8, 2, angle + 0.35F, 0.3F, AMBER);
    }
}

static void draw_label(canvas *c, const presenter *s, tr_id player, SDL_FPoint at, SDL_Color color, bool own) {
    const Player *who = tr_read(s->world, player, PLAYER);
    const Health *health = tr_read(s->world, player, HEALTH);
    /* By the top wall, it goes underneath. */
    const float y = at.y - 46 < FIELD.y ? at.y + 26 : at.y - 46;
    canvas_text(c, at.x, y, (text_style){own ? BRIGHT : color, .align = ALIGN_CENTER}, "%.*s", (int)sizeof who->name,
                own ? "YOU" : who->name);
    if (health) {
        canvas_bar(c, (SDL_FRect){at.x - 16, y + 17, 32, 3}, (float)health->points / ARENA_FULL_HEALTH, color);
    }
    if (health && health->shield > 0) {
        canvas_ring(c, at, to_pixels(ARENA_PLAYER_RADIUS) + 4, 1.5F, faded(BRIGHT, 0.8F));
    }
}

void field_draw_players(canvas *c, const presenter *s, tr_seat own) {
    EACH_IN_SCENE(player, s->world, PLAYER) {
        const tr_seat seat = tr_owner_of(s->world, player);
        const tr_id respawn = tr_component(s->world, player, RESPAWN);
        SDL_FPoint at;
        if (!presenter_locate(s, player, &at)) {
            continue;
        }
        if (respawn.bits) {
            draw_wreck(c, at, seat_color(seat), tr_timer_left(s->world, respawn));
        } else {
            draw_body(c, s, player, at, seat_color(seat));
            draw_label(c, s, player, at, seat_color(seat), own && seat == own);
        }
    }
}
