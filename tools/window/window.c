#include "window.h"
#include "common/output.h"
#include "common/real_time.h"
#include "theme.h"

#include <string.h>

/* Caps the frame rate on a display without vertical sync. */
#define SHORTEST_FRAME_NS (CLI_SECOND_NS / 250)

static cli_exit refuse(const char *why) {
    return cli_complain(CLI_BAD_USAGE, "cannot open a window: %s", why);
}

cli_exit window_open(window *w, const char *game_name) {
    *w = (window){0};
    if (SDL_Init(SDL_INIT_VIDEO) != 0) {
        return refuse(SDL_GetError());
    }
    /* SDL falls back on drivers that show nothing. */
    const char *driver = SDL_GetCurrentVideoDriver();
    if (!SDL_getenv("SDL_VIDEODRIVER") && (strcmp(driver, "offscreen") == 0 || strcmp(driver, "dummy") == 0)) {
        return refuse("there is no display");
    }
    char title[TR_MAX_NAME + 16];
    (void)snprintf(title, sizeof title, "treering %s", game_name);
    w->handle = SDL_CreateWindow(title, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, WINDOW_WIDTH, WINDOW_HEIGHT,
                                 SDL_WINDOW_HIDDEN | SDL_WINDOW_RESIZABLE | SDL_WINDOW_ALLOW_HIGHDPI);
    SDL_Renderer *renderer = w->handle ? SDL_CreateRenderer(w->handle, -1, SDL_RENDERER_PRESENTVSYNC) : NULL;
    w->canvas.renderer = renderer;
    w->canvas.font = renderer ? font_create_texture(renderer) : NULL;
    if (!w->canvas.font || SDL_RenderSetLogicalSize(renderer, WINDOW_WIDTH, WINDOW_HEIGHT) != 0 ||
        SDL_SetRenderDrawBlendMode(renderer, SDL_BLENDMODE_BLEND) != 0) {
        return refuse(SDL_GetError());
    }
    /* Otherwise an input method may take the keys. */
    SDL_StopTextInput();
    return CLI_OK;
}

void window_close(window *w) {
    if (w->canvas.renderer) {
        SDL_DestroyRenderer(w->canvas.renderer);
    }
    if (w->handle) {
        SDL_DestroyWindow(w->handle);
    }
    SDL_Quit();
}

cli_exit window_update(window *w, const screen *s, uint64_t now_ns) {
    for (SDL_Event event; SDL_PollEvent(&event);) {
        const SDL_Scancode key =
            event.type == SDL_KEYDOWN && !event.key.repeat ? event.key.keysym.scancode : SDL_SCANCODE_UNKNOWN;
        if (event.type == SDL_QUIT || key == SDL_SCANCODE_ESCAPE) {
            w->closed = true;
        } else if (key == SDL_SCANCODE_F11) {
            SDL_SetWindowFullscreen(
                w->handle, SDL_GetWindowFlags(w->handle) & SDL_WINDOW_FULLSCREEN ? 0 : SDL_WINDOW_FULLSCREEN_DESKTOP);
        } else {
            s->handle(s->self, &event);
        }
    }
    return s->update(s->self, now_ns);
}

void window_draw(window *w, const screen *s) {
    SDL_SetRenderDrawColor(w->canvas.renderer, NIGHT.r, NIGHT.g, NIGHT.b, NIGHT.a);
    SDL_RenderClear(w->canvas.renderer);
    s->draw(s->self, &w->canvas);
    canvas_flush(&w->canvas);
}

cli_exit window_run(window *w, const screen *s) {
    SDL_ShowWindow(w->handle);
    while (!w->closed && !cli_stopped()) {
        const uint64_t now = cli_now();
        const cli_exit code = window_update(w, s, now);
        /* An update that was stopped may have left nothing to draw. */
        if (code || cli_stopped()) {
            return code;
        }
        window_draw(w, s);
        SDL_RenderPresent(w->canvas.renderer);
        if (cli_now() - now < SHORTEST_FRAME_NS) {
            cli_next_frame();
        }
    }
    return CLI_OK;
}
