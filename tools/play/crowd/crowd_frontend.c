#include "crowd_frontend.h"
#include "common/output.h"
#include "crowd/crowd.h"

#include <treering/present.h>

static const SDL_Scancode WALKING_KEYS[] = {SDL_SCANCODE_A, SDL_SCANCODE_D, SDL_SCANCODE_W, SDL_SCANCODE_S};

static cli_exit attach(void *self, tr_world *world, bool predicts) {
    (void)predicts;
    crowd_frontend *crowd = self;
    crowd->world = world;
    reruns_free(&crowd->reruns);
    return CLI_OK;
}

static cli_exit present(void *self, uint64_t now_ns) {
    (void)now_ns;
    crowd_frontend *crowd = self;
    if (crowd->reruns.incomplete) {
        return cli_complain(CLI_CHECK_FAILED, "out of memory");
    }
    reruns_settle(&crowd->reruns);
    return tr_present(crowd->world) ? cli_complain(CLI_CHECK_FAILED, "%s", tr_world_error(crowd->world)->message)
                                    : CLI_OK;
}

static void handle(void *self, const SDL_Event *event) {
    crowd_frontend *crowd = self;
    held_keys_handle(&crowd->keys, event, WALKING_KEYS, SDL_arraysize(WALKING_KEYS));
}

static void fill_input(void *self, cli_player *player, tr_world *world, void *input) {
    (void)player, (void)world;
    crowd_frontend *crowd = self;
    const int32_t keys = (int32_t)held_keys_take(&crowd->keys);
    *(CrowdInput *)input =
        (CrowdInput){(int8_t)((keys >> 1 & 1) - (keys & 1)), (int8_t)((keys >> 3 & 1) - (keys >> 2 & 1))};
}

const frontend *crowd_frontend_init(crowd_frontend *crowd) {
    static const key_help keys[] = {{"W A S D", "walk and aim"}, {0}};
    *crowd = (crowd_frontend){.frontend = {.game = &crowd_game,
                                           .command = "crowd",
                                           .title = "CROWD",
                                           .hint = "WASD walks and aims, Tab: all keys",
                                           .keys = keys,
                                           .explained_type = POSITION,
                                           .self = crowd,
                                           .attach = attach,
                                           .present = present,
                                           .handle = handle,
                                           .fill_input = fill_input,
                                           .draw_field = crowd_draw_field,
                                           .profiler = reruns_profiler(&crowd->reruns),
                                           .draw_hud = crowd_draw_hud}};
    return &crowd->frontend;
}

void crowd_frontend_use_walls(crowd_frontend *crowd) {
    crowd->walled_game = crowd_walls_game();
    crowd->frontend.game = &crowd->walled_game;
    crowd->frontend.command = "crowd --walls";
}

void crowd_frontend_free(crowd_frontend *crowd) {
    reruns_free(&crowd->reruns);
}
