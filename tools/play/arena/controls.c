#include "controls.h"

#include <math.h>

/* Keys go by their place on the keyboard, whatever its layout. */
static const struct {
    SDL_Scancode key;
    Uint8 button;
    ArenaInput gives;
} bindings[] = {
    {SDL_SCANCODE_W, .gives.move_y = -1},
    {SDL_SCANCODE_A, .gives.move_x = -1},
    {SDL_SCANCODE_S, .gives.move_y = 1},
    {SDL_SCANCODE_D, .gives.move_x = 1},
    {SDL_SCANCODE_SPACE, .gives.buttons = ARENA_FIRE},
    {.button = SDL_BUTTON_LEFT, .gives.buttons = ARENA_FIRE},
    {SDL_SCANCODE_Q, .gives.buttons = ARENA_ZAP},
    {.button = SDL_BUTTON_RIGHT, .gives.buttons = ARENA_ZAP},
    {SDL_SCANCODE_F, .gives.buttons = ARENA_SHINE},
    {SDL_SCANCODE_E, .gives.buttons = ARENA_USE},
};

static void press(controls *k, SDL_Scancode key, Uint8 button, bool down) {
    for (size_t i = 0; i < SDL_arraysize(bindings); i++) {
        if (bindings[i].key == key && bindings[i].button == button) {
            k->held = down ? k->held | 1U << i : k->held & ~(1U << i);
            k->used |= down;
            k->tapped |= (uint32_t)down << i;
        }
    }
    if (down && (key == SDL_SCANCODE_1 || key == SDL_SCANCODE_2)) {
        k->orders[key == SDL_SCANCODE_1 ? PERK_POWER : PERK_TRIGGER]++;
    }
}

void controls_handle(controls *k, const SDL_Event *event) {
    if ((event->type == SDL_KEYDOWN || event->type == SDL_KEYUP) && !event->key.repeat) {
        press(k, event->key.keysym.scancode, 0, event->type == SDL_KEYDOWN);
    } else if (event->type == SDL_MOUSEBUTTONDOWN || event->type == SDL_MOUSEBUTTONUP) {
        press(k, SDL_SCANCODE_UNKNOWN, event->button.button, event->type == SDL_MOUSEBUTTONDOWN);
    } else if (event->type == SDL_MOUSEMOTION) {
        k->pointer = (SDL_FPoint){(float)event->motion.x, (float)event->motion.y};
    }
}

ArenaInput controls_take_input(controls *k, SDL_FPoint at) {
    ArenaInput input = {.aim = (uint8_t)lroundf(256 * angle_between(at, k->pointer))};
    for (size_t i = 0; i < SDL_arraysize(bindings); i++) {
        if ((k->held | k->tapped) >> i & 1) {
            input.move_x = (int8_t)(input.move_x + bindings[i].gives.move_x);
            input.move_y = (int8_t)(input.move_y + bindings[i].gives.move_y);
            input.buttons |= bindings[i].gives.buttons;
        }
    }
    k->tapped = 0;
    return input;
}

bool controls_take_order(controls *k, Buy *order) {
    for (int perk = 0; perk < PERK_COUNT; perk++) {
        if (k->orders[perk]) {
            k->orders[perk]--;
            order->perk = (uint8_t)perk;
            return true;
        }
    }
    return false;
}
