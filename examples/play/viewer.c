#include "viewer.h"
#include "field.h"
#include "hud.h"
#include "pick.h"

#include <string.h>

/* Ticks that can be stepped back without going to a keyframe. */
enum { HISTORY = 240 };

cli_exit viewer_open(viewer *v, const char *path) {
    tr_error error;
    memset(v, 0, sizeof *v);
    v->path = path;
    v->replay = tr_replay_open(&(tr_replay_desc){.file.path = path, .game = &arena_game, .history = HISTORY}, &error);
    if (!v->replay) {
        return cli_complain_of_file(path, &error);
    }
    v->timeline = timeline_of(tr_replay_get_info(v->replay));
    cli_warn_of_replay(v->replay, path, &arena_game);
    return stage_open(&v->stage, tr_replay_world(v->replay), false);
}

void viewer_close(viewer *v) {
    tr_replay_close(v->replay);
}

static cli_exit seek(const viewer *v, tr_tick tick) {
    const tr_status status = tr_replay_seek(v->replay, tick);
    /* A tick that the game does not reproduce is shown, and the panel says so. */
    return status && status != TR_ERR_DIVERGED ? cli_complain_of_file(v->path, tr_replay_error(v->replay)) : CLI_OK;
}

cli_exit viewer_pause_at(viewer *v, tr_tick tick) {
    v->timeline.at = tick - v->timeline.info.first_tick;
    v->timeline.paused = true;
    return seek(v, tick);
}

static void handle(void *self, const SDL_Event *event) {
    viewer *v = self;
    timeline_handle(&v->timeline, event);
    if (event->type == SDL_MOUSEMOTION) {
        v->pointer = (SDL_FPoint){(float)event->motion.x, (float)event->motion.y};
    } else if (event->type == SDL_MOUSEWHEEL) {
        inspector_scroll(&v->inspector, -3 * event->wheel.y);
    } else if (event->type == SDL_MOUSEBUTTONDOWN && event->button.button == SDL_BUTTON_LEFT) {
        const SDL_FPoint at = {(float)event->button.x, (float)event->button.y};
        if (inside(FIELD, at)) {
            inspector_select(&v->inspector, pick_node(&v->stage, at));
        } else {
            inspector_click(&v->inspector, at);
        }
    }
}

static cli_exit update(void *self, uint64_t now_ns) {
    viewer *v = self;
    const timeline *t = &v->timeline;
    timeline_advance(&v->timeline, now_ns);
    cli_exit code = seek(v, t->info.first_tick + t->at);
    /* The stage runs on the replay's time, so that effects pause and step with the rest. */
    code = code ? code : stage_present(&v->stage, (t->at + 1) * (CLI_SECOND_NS / arena_game.tick_rate));
    return code ? code : inspector_update(&v->inspector, v->stage.world);
}

static void draw(void *self, canvas *c) {
    const viewer *v = self;
    const tr_replay_info *info = &v->timeline.info;
    const char *slash = strrchr(v->path, '/');
    char about[48];
    if (tr_replay_fidelity(v->replay) == TR_FIDELITY_DIVERGED) {
        (void)snprintf(about, sizeof about, "NOT AS RECORDED");
    } else {
        (void)snprintf(about, sizeof about, "%" PRIu32 " seats%s", info->seats, info->cut ? ", cut short" : "");
    }
    field_draw(c, &v->stage, 0, false);
    if (inside(FIELD, v->pointer)) {
        pick_mark(c, &v->stage, pick_node(&v->stage, v->pointer), DIM);
    }
    pick_mark(c, &v->stage, v->inspector.node, BRIGHT);
    timeline_draw(c, &v->timeline, v->pointer);
    hud_draw_panel(c, "REPLAY", slash ? slash + 1 : v->path, about);
    inspector_draw(c, &v->inspector, v->stage.world, v->pointer);
    hud_draw_hint(c, "click a node, here or in the field");
}

screen viewer_screen(viewer *v) {
    return (screen){handle, update, draw, v};
}
