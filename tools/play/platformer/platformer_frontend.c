#include "platformer_frontend.h"
#include "common/output.h"
#include "platformer/platformer.h"

#include <treering/present.h>

enum { LEFT_KEY = 1, RIGHT_KEY = 2, JUMP_KEY = 4, DROP_KEY = 8, FIRE_KEY = 16 };
static const SDL_Scancode CONTROLS[] = {SDL_SCANCODE_A, SDL_SCANCODE_D, SDL_SCANCODE_W, SDL_SCANCODE_S,
                                        SDL_SCANCODE_SPACE};

static cli_exit attach(void *self, tr_world *world, bool predicts) {
    (void)predicts;
    ((platformer_frontend *)self)->world = world;
    return CLI_OK;
}

static cli_exit present(void *self, uint64_t now_ns) {
    (void)now_ns;
    tr_world *world = ((platformer_frontend *)self)->world;
    return tr_present(world) ? cli_complain(CLI_CHECK_FAILED, "%s", tr_world_error(world)->message) : CLI_OK;
}

static void handle(void *self, const SDL_Event *event) {
    held_keys_handle(&((platformer_frontend *)self)->keys, event, CONTROLS, SDL_arraysize(CONTROLS));
}

static void fill_input(void *self, cli_player *player, tr_world *world, void *input) {
    (void)player, (void)world;
    const uint32_t bits = held_keys_take(&((platformer_frontend *)self)->keys);
    *(Keys *)input = (Keys){.run = (int8_t)(!!(bits & RIGHT_KEY) - !!(bits & LEFT_KEY)),
                            .jump = bits & JUMP_KEY,
                            .drop = bits & DROP_KEY,
                            .fire = bits & FIRE_KEY};
}

const frontend *platformer_frontend_init(platformer_frontend *platformer) {
    static const key_help keys[] = {{"A D", "run"}, {"W", "jump"}, {"S", "drop off a ledge"}, {"Space", "fire"}, {0}};
    *platformer = (platformer_frontend){.frontend = {.game = &platformer_game,
                                                     .command = "platformer",
                                                     .title = "PLATFORMER",
                                                     .hint = "WASD moves, Space fires, Tab: all keys",
                                                     .keys = keys,
                                                     .explained_type = COLLIDER,
                                                     .self = platformer,
                                                     .attach = attach,
                                                     .present = present,
                                                     .handle = handle,
                                                     .fill_input = fill_input,
                                                     .draw_field = platformer_draw_field,
                                                     .draw_hud = platformer_draw_hud}};
    return &platformer->frontend;
}
