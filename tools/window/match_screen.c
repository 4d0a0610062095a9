#include "match_screen.h"
#include "common/output.h"
#include "common/real_time.h"
#include "panel.h"
#include "theme.h"

#include <math.h>
#include <string.h>

#define NOTICE_SECONDS 5.0F
enum { LATENCY_STEP_MS = 10, LOSS_STEP_PERCENT = 5 };

static cli_exit attach_world(match_screen *s) {
    const frontend *f = s->match.options.frontend;
    tr_world *world = player_world(&s->match.players[0]);
    const cli_exit code = overlay_open(&s->overlay, world);
    return code ? code : f->attach(f->self, world, true);
}

cli_exit match_screen_open(match_screen *s, match_open_fn *open, const match_options *options) {
    memset(s, 0, sizeof *s);
    s->match.options = *options;
    s->pointer = (SDL_FPoint){FIELD.x + FIELD.w / 2, FIELD.y + FIELD.h / 2};
    s->shows_overlay = true;
    const cli_exit code = open(&s->match);
    return code || cli_stopped() ? code : attach_world(s);
}

cli_exit match_screen_close(match_screen *s) {
    const cli_player *own = &s->match.players[0];
    const tr_match_result result = own->ticks && (own->peer || own->client) ? player_result(own) : (tr_match_result){0};
    const cli_exit code = match_close(&s->match);
    return code || result.state != TR_RESULT_UNCONFIRMED
               ? code
               : cli_complain(CLI_CHECK_FAILED, "the result is unconfirmed: %s", result.message);
}

/* Changes the latency or the loss. A value that an option has set above `most` can only be lowered. */
static void adjust_condition(match_screen *s, double *value, double by, double most) {
    *value = fmin(fmax(*value + by, 0), fmax(*value, most));
    s->conditions_changed = true;
}

static void handle(void *self, const SDL_Event *event) {
    match_screen *s = self;
    const frontend *f = s->match.options.frontend;
    conditions_options *conditions = &s->match.options.where.conditions;
    const SDL_Scancode key = event->type == SDL_KEYDOWN ? event->key.keysym.scancode : SDL_SCANCODE_UNKNOWN;
    if (event->type == SDL_MOUSEMOTION) {
        s->pointer = (SDL_FPoint){(float)event->motion.x, (float)event->motion.y};
    }
    if (key == SDL_SCANCODE_LEFT || key == SDL_SCANCODE_RIGHT) {
        adjust_condition(s, &conditions->latency_ms, key == SDL_SCANCODE_LEFT ? -LATENCY_STEP_MS : LATENCY_STEP_MS,
                         MATCH_MOST_LATENCY_MS);
    } else if (key == SDL_SCANCODE_DOWN || key == SDL_SCANCODE_UP) {
        adjust_condition(s, &conditions->loss_percent,
                         key == SDL_SCANCODE_DOWN ? -LOSS_STEP_PERCENT : LOSS_STEP_PERCENT, MATCH_MOST_LOSS_PERCENT);
    } else if (key == SDL_SCANCODE_TAB && !event->key.repeat) {
        s->shows_overlay = !s->shows_overlay;
    } else {
        f->handle(f->self, event);
    }
}

static void add_notice(match_screen *s, const tr_match_event *event, uint64_t now_ns) {
    cli_complain(CLI_OK, "%s", event->message);
    memmove(s->notices + 1, s->notices, sizeof s->notices - sizeof *s->notices);
    s->notices[0] = (notice){*event, now_ns};
}

static void handle_match_event(match_screen *s, const tr_match_event *event, uint64_t now_ns) {
    const cli_player *own = &s->match.players[0];
    add_notice(s, event, now_ns);
    s->disconnected |= own->client && (event->kind == TR_MATCH_DISCONNECTED || event->kind == TR_MATCH_REFUSED);
    s->disconnected |= own->relayed && tr_peer_get_result(own->peer).reason == TR_CUT_OFF;
    s->started |= event->kind == TR_MATCH_STARTED;
    if (event->kind == TR_MATCH_STARTED) {
        /* A player who cannot record plays on, and sees a warning. */
        (void)match_record(&s->match);
    }
}

static cli_exit update(void *self, uint64_t now_ns) {
    match_screen *s = self;
    const frontend *f = s->match.options.frontend;
    cli_player *own = &s->match.players[0];
    cli_exit code = s->conditions_changed ? match_apply_conditions(&s->match) : CLI_OK;
    s->conditions_changed = false;
    code = code ? code : match_update(&s->match, now_ns);
    for (tr_match_event event; !code && player_poll(own, &event);) {
        if (!s->started && player_is_refused(own, &event)) {
            code = match_join_again(&s->match, &event);
            code = code || cli_stopped() ? code : attach_world(s);
            return code || cli_stopped() ? code : f->present(f->self, now_ns);
        }
        handle_match_event(s, &event, now_ns);
    }
    /* A host also shows its server's events, such as who has joined. */
    for (tr_match_event event; s->match.server_end.udp && tr_server_poll(s->match.server, &event);) {
        add_notice(s, &event, now_ns);
    }
    overlay_sample(&s->overlay, own, now_ns);
    return code ? code : f->present(f->self, now_ns);
}

/* Returns where the next row goes. */
static float draw_key_rows(canvas *c, const key_help *rows, float y) {
    for (; rows->keys; rows++) {
        canvas_text(c, PANEL_LEFT, y, (text_style){.color = CYAN}, "%s", rows->keys);
        canvas_text(c, PANEL_LEFT + 140, y, (text_style){.color = DIM}, "%s", rows->action);
        y += 24;
    }
    return y;
}

static void draw_keys(canvas *c, const frontend *f) {
    static const key_help window_keys[] = {
        {"left, right", "less or more latency"},
        {"down, up", "less or more loss"},
        {"Tab", "overlay and ghosts"},
        {"F11", "full screen"},
        {"Esc", "quit"},
        {0},
    };
    canvas_text(c, PANEL_LEFT, 208, (text_style){.color = BRIGHT}, "KEYS");
    draw_key_rows(c, window_keys, draw_key_rows(c, f->keys, 234));
}

static void draw_notices(canvas *c, const match_screen *s) {
    for (size_t i = 0; i < MATCH_SCREEN_NOTICES && s->notices[i].event.kind; i++) {
        const float left = NOTICE_SECONDS - seconds_between(s->notices[i].posted_ns, s->overlay.now_ns);
        canvas_text(c, FIELD.x + 14, FIELD.y + FIELD.h - 28 - 18 * (float)i,
                    (text_style){faded(BRIGHT, 0.8F * fminf(left, 1)), .limit = 106}, "%s",
                    s->notices[i].event.message);
    }
}

/* False if the state of the match needs no banner. */
static bool draw_banner(canvas *c, const match_screen *s) {
    const cli_player *own = &s->match.players[0];
    const tr_match_result result = player_result(own);
    if (result.state == TR_RESULT_CONFIRMED) {
        panel_draw_banner(c, "MATCH OVER", "The result is confirmed. Esc quits.");
    } else if (s->disconnected) {
        panel_draw_banner(c, "DISCONNECTED", s->notices[0].event.message);
    } else if (result.state == TR_RESULT_UNCONFIRMED) {
        panel_draw_banner(c, "RESULT UNCONFIRMED", result.message);
    } else if (!own->seat) {
        panel_draw_banner(c, "WAITING", s->started ? "for the seat" : "for the match to start");
    } else {
        return false;
    }
    return true;
}

static void draw(void *self, canvas *c) {
    const match_screen *s = self;
    const frontend *f = s->match.options.frontend;
    const cli_player *own = &s->match.players[0];
    frame_info frame = {.seat = own->seat,
                        .served = s->match.options.mode == CLI_SERVER,
                        .against_bots = s->match.network != NULL,
                        .shows_overlay = s->shows_overlay,
                        .pointer = s->pointer};
    static const char *const modes[] = {
        [CLI_PEERS] = "peer to peer", [CLI_SERVER] = "client and server", [CLI_RELAY] = "through a relay"};
    char clock[48];
    (void)snprintf(clock, sizeof clock, "%s, tick %" PRIu64, frame.against_bots ? "bots" : "UDP",
                   tr_now(player_world(own)));
    f->draw_field(f->self, c, &frame);
    draw_notices(c, s);
    if (s->match.recording.failed) {
        canvas_text(c, FIELD.x + 14, FIELD.y + 14, (text_style){.color = BRIGHT}, "THE RECORDING HAS FAILED");
    }
    frame.shows_banner = draw_banner(c, s);
    panel_draw(c, f->title, modes[s->match.options.mode], clock);
    if (f->draw_hud) {
        f->draw_hud(f->self, c, &frame);
    }
    if (s->shows_overlay) {
        overlay_draw(c, &s->overlay, &s->match, s->pointer);
    } else {
        draw_keys(c, f);
    }
    panel_draw_hint(c, s->shows_overlay ? f->hint : "Tab: back to the overlay");
}

screen match_screen_of(match_screen *s) {
    return (screen){handle, update, draw, s};
}
