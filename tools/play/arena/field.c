#include "field.h"

#include <math.h>

static void draw_floor(canvas *c) {
    enum { TILE = 2 * PIXELS_PER_UNIT };
    const SDL_FPoint center = to_window((tr_vec2){0});
    const SDL_Color line = mixed(FLOOR, EDGE, 0.3F);
    canvas_box(c, FIELD, FLOOR);
    for (int x = TILE; x < (int)FIELD.w; x += TILE) {
        canvas_box(c, (SDL_FRect){FIELD.x + (float)x, FIELD.y, 1, FIELD.h}, line);
    }
    for (int y = TILE; y < (int)FIELD.h; y += TILE) {
        canvas_box(c, (SDL_FRect){FIELD.x, FIELD.y + (float)y, FIELD.w, 1}, line);
    }
    /* The rings of a tree. */
    for (int i = 1; i <= 5; i++) {
        const float ring = (float)i;
        canvas_ring(c, polar(center, 0.6F, (5 - ring) * 2), 22 * ring, i == 5 ? 2 : 1, faded(EDGE, 0.7F));
    }
}

static void draw_motes(canvas *c, tr_world *world) {
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{DRIFT, TR_READ}}});
    while (tr_next(&s)) {
        for (uint32_t i = 0; i < s.count; i++) {
            Drift drift;
            if (tr_read_drawn(world, s.ids[i], DRIFT, &drift) == TR_OK) {
                const SDL_FPoint at = to_window(drift.at);
                const float speed = fminf(to_pixels(drift.by.x), 1.1F);
                canvas_box(c, (SDL_FRect){at.x, at.y, 1 + 2 * speed, 1}, faded(DIM, 0.1F + 0.35F * speed));
            }
        }
    }
}

static void draw_storm(canvas *c, const Storm *storm, float seconds) {
    const SDL_FPoint at = to_window(storm->at);
    const float radius = to_pixels(storm->radius);
    canvas_glow(c, at, radius * 1.7F, faded(VIOLET, 0.5F));
    canvas_ring(c, at, radius, 1.5F, faded(VIOLET, 0.8F));
    for (int i = 0; i < 12; i++) {
        const float share = (float)(i % 6 + 1) / 7;
        const float angle = seconds * (0.9F - 0.7F * share) + (float)i * 0.29F + (i < 6 ? 0 : 0.76F);
        canvas_arc(c, at, radius * share, 2, angle, 0.25F, faded(mixed(BRIGHT, VIOLET, 0.4F + share), 0.75F));
    }
}

void field_draw_item(canvas *c, SDL_FPoint at, ItemKind kind) {
    if (kind == ITEM_MEDKIT) {
        canvas_glow(c, at, 22, faded(GREEN, 0.45F));
        canvas_box(c, (SDL_FRect){at.x - 7, at.y - 2, 14, 4}, GREEN);
        canvas_box(c, (SDL_FRect){at.x - 2, at.y - 7, 4, 14}, GREEN);
    } else if (kind == ITEM_SHIELD) {
        canvas_glow(c, at, 22, faded(CYAN, 0.45F));
        canvas_box(c, (SDL_FRect){at.x - 6, at.y - 7, 12, 9}, CYAN);
        canvas_triangle(c, (SDL_FPoint){at.x - 6, at.y + 2}, (SDL_FPoint){at.x + 6, at.y + 2},
                        (SDL_FPoint){at.x, at.y + 8}, CYAN);
    } else {
        canvas_glow(c, at, 22, faded(AMBER, 0.45F));
        canvas_triangle(c, (SDL_FPoint){at.x + 3, at.y - 10}, (SDL_FPoint){at.x - 7, at.y + 2},
                        (SDL_FPoint){at.x + 1, at.y + 2}, AMBER);
        canvas_triangle(c, (SDL_FPoint){at.x - 3, at.y + 10}, (SDL_FPoint){at.x + 7, at.y - 2},
                        (SDL_FPoint){at.x - 1, at.y - 2}, AMBER);
    }
}

static void draw_pad(canvas *c, tr_world *world, tr_id node) {
    const Pad *pad = tr_read(world, node, PAD);
    const Item *item = tr_read(world, tr_first_child(world, node, ITEM), ITEM);
    const SDL_FPoint at = to_window(pad->at);
    canvas_disc(c, at, 16, CARD);
    canvas_ring(c, at, 16, 2, item ? DIM : EDGE);
    if (item) {
        field_draw_item(c, at, item->kind);
    } else {
        canvas_arc(c, at, 16, 2, -0.25F, (float)pad->empty_ticks / ARENA_RESTOCK_TICKS, DIM);
    }
}

static void draw_pillar(canvas *c, const Pillar *pillar) {
    const SDL_FPoint at = to_window(pillar->at);
    const float radius = to_pixels(pillar->radius);
    canvas_disc(c, polar(at, 0.15F, 7), radius + 1, faded(NIGHT, 0.8F));
    canvas_disc(c, at, radius, EDGE);
    canvas_disc(c, at, radius - 6, mixed(EDGE, CARD, 0.55F));
    canvas_ring(c, at, radius / 3, 2, EDGE);
    canvas_arc(c, at, radius - 1, 2, 0.47F, 0.36F, faded(DIM, 0.8F));
}

void field_draw(canvas *c, const presenter *s, tr_seat own, bool ghosts) {
    tr_world *world = s->world;
    Storm storm;
    canvas_clip(c, &FIELD);
    draw_floor(c);
    draw_motes(c, world);
    EACH_IN_SCENE(pad, world, PAD) {
        draw_pad(c, world, pad);
    }
    if (tr_read_drawn(world, tr_first_child(world, tr_scene(world), STORM), STORM, &storm) == TR_OK) {
        draw_storm(c, &storm, (float)(s->now_ns % (3600 * CLI_SECOND_NS)) / CLI_SECOND_NS);
    }
    EACH_IN_SCENE(pillar, world, PILLAR) {
        draw_pillar(c, tr_read(world, pillar, PILLAR));
    }
    if (ghosts) {
        field_draw_ghosts(c, s);
    }
    field_draw_bullets(c, s);
    field_draw_players(c, s, own);
    field_draw_flashes(c, s);
    canvas_clip(c, NULL);
    canvas_frame(c, FIELD, 2, EDGE);
}
