#include "pick.h"

#include <math.h>

typedef struct outline {
    SDL_FPoint at;
    float radius; /* 0 for a node that is not drawn */
} outline;

static outline outline_of(const presenter *s, tr_id node) {
    const Pad *pad = tr_read(s->world, node, PAD);
    const Pillar *pillar = tr_read(s->world, node, PILLAR);
    const Storm *storm = tr_read(s->world, node, STORM);
    const Drift *drift = tr_read(s->world, node, DRIFT);
    SDL_FPoint at;
    if (presenter_locate(s, node, &at)) {
        const tr_id body = tr_type_of(node).number == POSITION.number ? tr_parent_of(s->world, node) : node;
        return (outline){at, tr_type_of(body).number == PLAYER.number ? 20 : 9};
    }
    if (pillar || storm) {
        return (outline){to_window(pillar ? pillar->at : storm->at),
                         to_pixels(pillar ? pillar->radius : storm->radius)};
    }
    if (pad) {
        return (outline){to_window(pad->at), 17};
    }
    return drift ? (outline){to_window(drift->at), 4} : (outline){0};
}

static tr_id nearest(const presenter *s, tr_id parent, tr_type type, SDL_FPoint at) {
    tr_id best = {0};
    float least = INFINITY;
    for (tr_id node = tr_first_child(s->world, parent, type); node.bits; node = tr_next_sibling(s->world, node)) {
        const outline shape = outline_of(s, node);
        const float distance = hypotf(at.x - shape.at.x, at.y - shape.at.y);
        if (distance < shape.radius && distance < least) {
            best = node;
            least = distance;
        }
    }
    return best;
}

tr_id pick_node(const presenter *s, SDL_FPoint at) {
    const tr_type front_to_back[] = {PLAYER, BULLET, PILLAR, PAD, STORM};
    const tr_id scene = tr_scene(s->world);
    for (size_t i = 0; i < CLI_COUNT_OF(front_to_back); i++) {
        const tr_id node = nearest(s, scene, front_to_back[i], at);
        if (node.bits) {
            return node;
        }
    }
    return nearest(s, tr_first_child(s->world, scene, WIND), MOTE, at);
}

void pick_mark(canvas *c, const presenter *s, tr_id node, SDL_Color color) {
    outline shape = {0};
    for (; node.bits && shape.radius <= 0; node = tr_parent_of(s->world, node)) {
        shape = outline_of(s, node);
    }
    canvas_clip(c, &FIELD);
    for (int i = 0; i < 4 && shape.radius > 0; i++) {
        canvas_arc(c, shape.at, shape.radius + 5, 2, 0.055F + (float)i / 4, 0.14F, color);
    }
    canvas_clip(c, NULL);
}
