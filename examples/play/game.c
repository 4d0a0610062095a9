#include "game.h"
#include "field.h"
#include "hud.h"

#include <math.h>
#include <string.h>

#define NOTICE_SECONDS 5.0F
enum { LATENCY_STEP_MS = 10, LOSS_STEP_PERCENT = 5 };

static cli_exit show_world(game *g) {
    tr_world *world = machine_world(&g->match.machines[0]);
    memset(&g->overlay, 0, sizeof g->overlay);
    memset(&g->stage, 0, sizeof g->stage);
    overlay_open(&g->overlay, world);
    return stage_open(&g->stage, world, true);
}

cli_exit game_open(game *g, match_open_fn *open, const match_options *options) {
    memset(g, 0, sizeof *g);
    g->match.options = *options;
    g->match.controls.pointer = to_window((tr_vec2){0});
    g->shows_overlay = true;
    const cli_exit code = open(&g->match);
    return code || cli_stopped() ? code : show_world(g);
}

cli_exit game_close(game *g) {
    return match_close(&g->match);
}

/* An option may have set it beyond the most. */
static void nudge(game *g, double *value, double by, double most) {
    *value = fmin(fmax(*value + by, 0), fmax(*value, most));
    g->conditions_changed = true;
}

static void handle(void *self, const SDL_Event *event) {
    game *g = self;
    conditions_options *conditions = &g->match.options.where.conditions;
    const SDL_Scancode key = event->type == SDL_KEYDOWN ? event->key.keysym.scancode : SDL_SCANCODE_UNKNOWN;
    if (key == SDL_SCANCODE_LEFT || key == SDL_SCANCODE_RIGHT) {
        nudge(g, &conditions->latency_ms, key == SDL_SCANCODE_LEFT ? -LATENCY_STEP_MS : LATENCY_STEP_MS,
              MATCH_MOST_LATENCY_MS);
    } else if (key == SDL_SCANCODE_DOWN || key == SDL_SCANCODE_UP) {
        nudge(g, &conditions->loss_percent, key == SDL_SCANCODE_DOWN ? -LOSS_STEP_PERCENT : LOSS_STEP_PERCENT,
              MATCH_MOST_LOSS_PERCENT);
    } else if (key == SDL_SCANCODE_TAB && !event->key.repeat) {
        g->shows_overlay = !g->shows_overlay;
    } else {
        controls_handle(&g->match.controls, event);
    }
}

static void post(game *g, const tr_match_event *event, uint64_t now_ns) {
    cli_complain(CLI_OK, "%s", event->message);
    memmove(g->notices + 1, g->notices, sizeof g->notices - sizeof *g->notices);
    g->notices[0] = (notice){*event, now_ns};
}

static void hear(game *g, const tr_match_event *event, uint64_t now_ns) {
    const bool is_client = g->match.machines[0].player.client != NULL;
    post(g, event, now_ns);
    g->dismissed |= is_client && (event->kind == TR_MATCH_DISCONNECTED || event->kind == TR_MATCH_REFUSED);
    g->started |= event->kind == TR_MATCH_STARTED;
    if (event->kind == TR_MATCH_STARTED) {
        /* A player who cannot record plays on, and sees a warning. */
        (void)match_record(&g->match);
    }
}

static cli_exit update(void *self, uint64_t now_ns) {
    game *g = self;
    machine *own = &g->match.machines[0];
    cli_exit code = g->conditions_changed ? match_apply_conditions(&g->match) : CLI_OK;
    g->conditions_changed = false;
    code = code ? code : match_update(&g->match, now_ns);
    for (tr_match_event event; !code && machine_poll(own, &event);) {
        if (!g->started && cli_is_refused(&own->player, &event)) {
            code = match_join_again(&g->match, &event);
            code = code || cli_stopped() ? code : show_world(g);
            return code || cli_stopped() ? code : stage_present(&g->stage, now_ns);
        }
        hear(g, &event, now_ns);
    }
    /* A host also hears who comes to its server. */
    for (tr_match_event event; g->match.server_end.udp && tr_server_poll(g->match.server, &event);) {
        post(g, &event, now_ns);
    }
    overlay_sample(&g->overlay, own, now_ns);
    return code ? code : stage_present(&g->stage, now_ns);
}

static void draw_keys(canvas *c) {
    static const char *const keys[][2] = {
        {"W A S D", "move"},
        {"mouse", "aim"},
        {"click, Space", "fire"},
        {"right click, Q", "laser"},
        {"F", "torch"},
        {"E", "use an item"},
        {"1, 2", "buy a perk"},
        {"left, right", "less or more latency"},
        {"down, up", "less or more loss"},
        {"Tab", "overlay and ghosts"},
        {"F11", "full screen"},
        {"Esc", "quit"},
    };
    canvas_text(c, PANEL_LEFT, 208, (text_style){.color = BRIGHT}, "KEYS");
    for (size_t i = 0; i < CLI_COUNT_OF(keys); i++) {
        const float y = 234 + 24 * (float)i;
        canvas_text(c, PANEL_LEFT, y, (text_style){.color = CYAN}, "%s", keys[i][0]);
        canvas_text(c, PANEL_LEFT + 140, y, (text_style){.color = DIM}, "%s", keys[i][1]);
    }
}

static void draw_notices(canvas *c, const game *g) {
    for (size_t i = 0; i < GAME_NOTICES && g->notices[i].event.kind; i++) {
        const float left = NOTICE_SECONDS - stage_seconds_since(&g->stage, g->notices[i].heard_ns);
        canvas_text(c, FIELD.x + 14, FIELD.y + FIELD.h - 28 - 18 * (float)i,
                    (text_style){faded(BRIGHT, 0.8F * fminf(left, 1)), .limit = 106}, "%s",
                    g->notices[i].event.message);
    }
}

static void draw_state(canvas *c, const game *g) {
    const machine *own = &g->match.machines[0];
    tr_world *world = g->stage.world;
    const tr_id player = stage_player(&g->stage, own->player.seat);
    const Health *health = tr_read(world, player, HEALTH);
    if (machine_finished(own)) {
        hud_draw_banner(c, "MATCH OVER", "Esc quits");
    } else if (g->dismissed) {
        hud_draw_banner(c, "DISCONNECTED", g->notices[0].event.message);
    } else if (!health) {
        hud_draw_banner(c, "WAITING", g->started ? "for the seat" : "for the match to start");
    } else if (g->match.network && !g->match.controls.used) {
        hud_draw_banner(c, "MOVE OR FIRE TO BEGIN",
                        "WASD moves, the mouse aims and fires, the arrow keys change the network");
    } else if (tr_component(world, player, RESPAWN).bits) {
        const Player *killer = tr_read(world, health->last_attacker, PLAYER);
        char detail[48] = "";
        if (killer) {
            (void)snprintf(detail, sizeof detail, "last hit by %.*s", (int)sizeof killer->name, killer->name);
        }
        hud_draw_banner(c, "YOU ARE DOWN", detail);
    }
}

/* A server tells a client of nobody beyond this. */
static void draw_sight(canvas *c, const game *g) {
    const tr_id player = stage_player(&g->stage, g->match.machines[0].player.seat);
    const Torch *torch = tr_read(g->stage.world, player, TORCH);
    SDL_FPoint at;
    if (g->match.options.served && torch && stage_locate(&g->stage, player, &at)) {
        enum { FAR = 700 };
        const float reach = to_pixels(torch->lit ? ARENA_TORCH_SIGHT : ARENA_SIGHT);
        canvas_clip(c, &(SDL_FRect){FIELD.x + 2, FIELD.y + 2, FIELD.w - 4, FIELD.h - 4});
        canvas_ring(c, at, reach + FAR / 2.0F, FAR, faded(NIGHT, 0.55F));
        canvas_clip(c, NULL);
    }
}

static void draw_crosshair(canvas *c, SDL_FPoint at) {
    for (int i = 0; i < 4 && inside(FIELD, at); i++) {
        canvas_line(c, polar(at, (float)i / 4, 5), polar(at, (float)i / 4, 11), 2, BRIGHT);
    }
    SDL_ShowCursor(inside(FIELD, at) ? SDL_DISABLE : SDL_ENABLE);
}

static void draw(void *self, canvas *c) {
    const game *g = self;
    const tr_seat own = g->match.machines[0].player.seat;
    char clock[48];
    (void)snprintf(clock, sizeof clock, "%s, tick %" PRIu64, g->match.network ? "bots" : "UDP", tr_now(g->stage.world));
    field_draw(c, &g->stage, own, g->shows_overlay);
    draw_sight(c, g);
    draw_notices(c, g);
    if (g->match.recording.failed) {
        canvas_text(c, FIELD.x + 14, FIELD.y + 14, (text_style){.color = BRIGHT}, "THE RECORDING HAS FAILED");
    }
    draw_state(c, g);
    draw_crosshair(c, g->match.controls.pointer);
    hud_draw_kit(c, &g->stage, own);
    hud_draw_panel(c, "ARENA", g->match.options.served ? "client and server" : "peer to peer", clock);
    hud_draw_scores(c, &g->stage, own);
    if (g->shows_overlay) {
        overlay_draw(c, &g->overlay, &g->match, &g->stage);
    } else {
        draw_keys(c);
    }
    hud_draw_hint(c, g->shows_overlay ? "WASD moves, the mouse aims, Tab: all keys" : "Tab: back to the overlay");
}

screen game_screen(game *g) {
    return (screen){handle, update, draw, g};
}
