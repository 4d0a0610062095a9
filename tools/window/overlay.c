#include "overlay.h"
#include "common/output.h"
#include "theme.h"

#include <math.h>
#include <string.h>

#define SAMPLE_NS (CLI_SECOND_NS / 20)
#define LAMP_SECONDS 0.5F
enum { CONDITIONS_Y = 206, ROUND_TRIP_Y = 254, DEPTH_Y = 342, LAMPS_Y = 430, EFFECTS_Y = 660, GRAPH_HEIGHT = 58 };

static void count_effect(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    ((overlay *)user)->effects[effect->state]++;
}

cli_exit overlay_open(overlay *o, tr_world *world) {
    *o = (overlay){0};
    for (tr_type type = {0}; (type = tr_next_type(world, type)).number;) {
        const tr_category category = tr_category_of(world, type);
        const bool has_state = category == TR_SIMULATED || category == TR_TIMER || category == TR_PAST;
        if (has_state && o->lamp_count < OVERLAY_TYPES) {
            o->lamps[o->lamp_count++].type = type;
        }
        if (category == TR_EFFECT &&
            tr_listen(world, &(tr_listener_desc){type, .on_effect = count_effect, .user = o})) {
            return cli_complain(CLI_CHECK_FAILED, "%s", tr_world_error(world)->message);
        }
    }
    return CLI_OK;
}

void overlay_sample(overlay *o, const cli_player *player, uint64_t now_ns) {
    const tr_match_stats stats = player_stats(player);
    const uint64_t sample = now_ns / SAMPLE_NS;
    o->now_ns = now_ns;
    o->link = player_link(player);
    for (o->newest = sample - o->newest > OVERLAY_SAMPLES ? sample - OVERLAY_SAMPLES : o->newest;
         o->newest != sample;) {
        o->newest++;
        o->round_trip_ms[o->newest % OVERLAY_SAMPLES] = (float)o->link.round_trip_ms;
        o->depth[o->newest % OVERLAY_SAMPLES] = 0;
    }
    if (stats.rollbacks > o->stats.rollbacks) {
        float *depth = &o->depth[sample % OVERLAY_SAMPLES];
        *depth = fmaxf(*depth, (float)(stats.rollback_ticks - o->stats.rollback_ticks) /
                                   (float)(stats.rollbacks - o->stats.rollbacks));
    }
    o->stats = stats;
    for (type_lamp *lamp = o->lamps; lamp < o->lamps + o->lamp_count; lamp++) {
        const uint64_t rewinds = tr_plan_of_type(player_world(player), lamp->type).rewinds;
        lamp->lit_ns = rewinds != lamp->rewinds ? now_ns : lamp->lit_ns;
        lamp->rewinds = rewinds;
    }
}

static float highest(const float *samples) {
    float most = 0;
    for (size_t i = 0; i < OVERLAY_SAMPLES; i++) {
        most = fmaxf(most, samples[i]);
    }
    return most;
}

/* The scale is `step`, doubled until all fits. */
static void draw_graph(canvas *c, float y, const float *samples, uint64_t newest, float step, SDL_Color color) {
    const SDL_FRect box = {PANEL_LEFT, y + 19, PANEL_RIGHT - PANEL_LEFT, GRAPH_HEIGHT};
    const float width = box.w / OVERLAY_SAMPLES;
    const float top = step * exp2f(ceilf(log2f(fmaxf(highest(samples) * 1.1F / step, 1))));
    canvas_box(c, box, NIGHT);
    canvas_box(c, (SDL_FRect){box.x, box.y + box.h / 2, box.w, 1}, faded(EDGE, 0.6F));
    for (size_t i = 0; i < OVERLAY_SAMPLES; i++) {
        const float height = roundf(box.h * samples[(newest + 1 + i) % OVERLAY_SAMPLES] / top);
        const SDL_FRect bar = {box.x + (float)i * width, box.y + box.h - height, width, height};
        if (height > 0) {
            canvas_box(c, bar, faded(color, 0.3F));
            canvas_box(c, (SDL_FRect){bar.x, bar.y, bar.w, fminf(2, height)}, color);
        }
    }
    canvas_text(c, box.x + 4, box.y + 1, (text_style){.color = DIM}, "%g", top);
}

static void draw_condition(canvas *c, float y, const char *name, const char *keys, float share) {
    canvas_text(c, PANEL_LEFT, y, (text_style){.color = DIM}, "%s", name);
    canvas_bar(c, (SDL_FRect){PANEL_LEFT + 128, y + 5, 108, 5}, share, BRIGHT);
    canvas_text(c, PANEL_RIGHT, y, (text_style){DIM, .align = ALIGN_RIGHT}, "%s", keys);
}

SDL_FRect overlay_lamp_box(size_t index) {
    const size_t row = index / 3;
    return (SDL_FRect){PANEL_LEFT + 110 * (float)(index % 3), LAMPS_Y + 20 + 21 * (float)row, 108, 19};
}

/* Draws why the type was rewound, on two lines. */
static void draw_reason(canvas *c, const tr_world *world, tr_type type) {
    const tr_type_plan plan = tr_plan_of_type(world, type);
    const float y = overlay_lamp_box(OVERLAY_TYPES).y + 4;
    char why[160];
    const int named = snprintf(why, sizeof why, "%s: ", tr_type_name(world, type));
    tr_plan_explain(world, &plan, why + named, sizeof why - (size_t)named);
    size_t cut = SDL_min(strlen(why), PANEL_LETTERS);
    while (cut > 0 && why[cut] && why[cut] != ' ') {
        cut--;
    }
    const text_style style = {DIM, .limit = PANEL_LETTERS};
    canvas_text(c, PANEL_LEFT, y, style, "%.*s", (int)cut, why);
    canvas_text(c, PANEL_LEFT, y + 15, style, "%s", why + cut + (why[cut] == ' '));
}

static void draw_lamps(canvas *c, const overlay *o, const match *m, SDL_FPoint pointer) {
    const tr_world *world = player_world(&m->players[0]);
    tr_type explained = m->options.frontend->explained_type;
    for (size_t i = 0; i < o->lamp_count; i++) {
        const type_lamp *lamp = &o->lamps[i];
        const SDL_FRect box = overlay_lamp_box(i);
        const float light = lamp->lit_ns ? 1 - seconds_between(lamp->lit_ns, o->now_ns) / LAMP_SECONDS : 0;
        explained = inside(box, pointer) ? lamp->type : explained;
        canvas_box(c, box, mixed(NIGHT, AMBER, 0.25F * light));
        canvas_box(c, (SDL_FRect){box.x, box.y, 4, box.h}, mixed(EDGE, AMBER, light));
        canvas_text(c, box.x + 10, box.y + 2, (text_style){mixed(faded(DIM, 0.75F), AMBER, 2 * light), .limit = 12},
                    "%s", tr_type_name(world, lamp->type));
    }
    draw_reason(c, world, explained);
}

void overlay_draw(canvas *c, const overlay *o, const match *m, SDL_FPoint pointer) {
    const conditions_options *conditions = &m->options.where.conditions;
    const text_style title = {.color = BRIGHT}, value = {BRIGHT, .align = ALIGN_RIGHT};
    draw_condition(c, CONDITIONS_Y, "latency", "left/right", (float)conditions->latency_ms / MATCH_MOST_LATENCY_MS);
    canvas_text(c, PANEL_LEFT + 118, CONDITIONS_Y, value, "%.0f ms", conditions->latency_ms);
    draw_condition(c, CONDITIONS_Y + 19, "loss", "down/up", (float)conditions->loss_percent / MATCH_MOST_LOSS_PERCENT);
    canvas_text(c, PANEL_LEFT + 118, CONDITIONS_Y + 19, value, "%.0f %%", conditions->loss_percent);

    canvas_text(c, PANEL_LEFT, ROUND_TRIP_Y, title, "ROUND TRIP");
    canvas_text(c, PANEL_RIGHT, ROUND_TRIP_Y, (text_style){CYAN, .align = ALIGN_RIGHT}, "%.0f ms, %.0f%% lost",
                o->link.round_trip_ms, 100 * o->link.loss);
    draw_graph(c, ROUND_TRIP_Y, o->round_trip_ms, o->newest, 50, CYAN);

    canvas_text(c, PANEL_LEFT, DEPTH_Y, title, "ROLLBACK DEPTH");
    canvas_text(c, PANEL_RIGHT, DEPTH_Y, (text_style){AMBER, .align = ALIGN_RIGHT}, "up to %.0f ticks",
                highest(o->depth));
    draw_graph(c, DEPTH_Y, o->depth, o->newest, 8, AMBER);

    canvas_text(c, PANEL_LEFT, LAMPS_Y, title, "TYPES REWOUND");
    canvas_text(c, PANEL_RIGHT, LAMPS_Y, (text_style){DIM, .align = ALIGN_RIGHT}, "%" PRIu64 " rollbacks",
                o->stats.rollbacks);
    draw_lamps(c, o, m, pointer);

    canvas_text(c, PANEL_LEFT, EFFECTS_Y, title, "EFFECTS");
    canvas_text(c, PANEL_RIGHT, EFFECTS_Y, (text_style){DIM, .align = ALIGN_RIGHT},
                "%" PRIu64 " confirmed, %" PRIu64 " cancelled", o->effects[TR_CONFIRMED], o->effects[TR_CANCELLED]);
}
