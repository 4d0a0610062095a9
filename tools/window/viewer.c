#include "viewer.h"
#include "common/replays.h"
#include "panel.h"
#include "theme.h"

#include <string.h>

cli_exit viewer_open(viewer *v, const frontend *f, const char *path) {
    tr_error error;
    memset(v, 0, sizeof *v);
    v->path = path;
    v->frontend = f;
    v->replay =
        tr_replay_open(&(tr_replay_desc){.file.path = path, .game = f->game, .history = CLI_WATCH_HISTORY}, &error);
    if (!v->replay) {
        return cli_complain_of_file(path, &error);
    }
    v->timeline = timeline_of(tr_replay_get_info(v->replay), f->game);
    cli_warn_of_replay(v->replay, path, f->game);
    return f->attach(f->self, tr_replay_world(v->replay), false);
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
            inspector_select(&v->inspector, v->frontend->pick ? v->frontend->pick(v->frontend->self, at) : (tr_id){0});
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
    /* The frontend runs on the replay's time, so that effects pause and step with the rest. */
    code = code ? code : v->frontend->present(v->frontend->self, (t->at + 1) * (CLI_SECOND_NS / t->tick_rate));
    return code ? code : inspector_update(&v->inspector, tr_replay_world(v->replay));
}

static void draw(void *self, canvas *c) {
    const viewer *v = self;
    const frontend *f = v->frontend;
    const tr_replay_info *info = &v->timeline.info;
    const char *slash = strrchr(v->path, '/');
    char about[48];
    if (tr_replay_fidelity(v->replay) == TR_FIDELITY_DIVERGED) {
        (void)snprintf(about, sizeof about, "NOT AS RECORDED");
    } else {
        (void)snprintf(about, sizeof about, "%" PRIu32 " seats%s", info->seats, info->cut ? ", cut short" : "");
    }
    f->draw_field(f->self, c, &(frame_info){.pointer = v->pointer});
    if (f->pick) {
        f->mark(f->self, c, inside(FIELD, v->pointer) ? f->pick(f->self, v->pointer) : (tr_id){0}, DIM);
        f->mark(f->self, c, v->inspector.node, BRIGHT);
    }
    timeline_draw(c, &v->timeline, v->pointer);
    panel_draw(c, "REPLAY", slash ? slash + 1 : v->path, about);
    inspector_draw(c, &v->inspector, tr_replay_world(v->replay), v->pointer);
    panel_draw_hint(c, "click a node, here or in the field");
}

screen viewer_screen(viewer *v) {
    return (screen){handle, update, draw, v};
}
