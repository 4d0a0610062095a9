#include "arena_frontend.h"
#include "field.h"
#include "hud.h"
#include "pick.h"
#include "window/panel.h"

static cli_exit attach(void *self, tr_world *world, bool predicts) {
    return presenter_open(&((arena_frontend *)self)->presenter, world, predicts);
}

static cli_exit present(void *self, uint64_t now_ns) {
    return presenter_update(&((arena_frontend *)self)->presenter, now_ns);
}

static void handle(void *self, const SDL_Event *event) {
    controls_handle(&((arena_frontend *)self)->controls, event);
}

static void fill_input(void *self, cli_player *player, tr_world *world, void *input) {
    arena_frontend *arena = self;
    const Position *position = tr_read(world, tr_find_child(world, tr_scene(world), PLAYER, player->seat), POSITION);
    *(ArenaInput *)input = controls_take_input(&arena->controls, to_window(position ? position->at : (tr_vec2){0}));
    Buy order;
    if (controls_take_order(&arena->controls, &order)) {
        player_submit(player, BUY, &order);
    }
}

/* Bots hold their fire at first, or a newcomer would be shot before having found the keys. */
static void adjust_bot(void *self, void *input) {
    if (!((const arena_frontend *)self)->controls.used) {
        ((ArenaInput *)input)->buttons &= (uint8_t) ~(ARENA_FIRE | ARENA_ZAP);
    }
}

/* Darkens the part of the field in which a server tells a client of no other player. */
static void draw_sight(canvas *c, const presenter *s, tr_seat seat) {
    const tr_id player = presenter_player(s, seat);
    const Torch *torch = tr_read(s->world, player, TORCH);
    SDL_FPoint at;
    if (torch && presenter_locate(s, player, &at)) {
        enum { FAR = 700 };
        const float reach = to_pixels(torch->lit ? ARENA_TORCH_SIGHT : ARENA_SIGHT);
        canvas_clip(c, &(SDL_FRect){FIELD.x + 2, FIELD.y + 2, FIELD.w - 4, FIELD.h - 4});
        canvas_ring(c, at, reach + FAR / 2.0F, FAR, faded(NIGHT, 0.55F));
        canvas_clip(c, NULL);
    }
}

static void draw_field(void *self, canvas *c, const frame_info *frame) {
    const presenter *s = &((const arena_frontend *)self)->presenter;
    field_draw(c, s, frame->seat, frame->shows_overlay);
    if (frame->served) {
        draw_sight(c, s, frame->seat);
    }
}

static void draw_banner(canvas *c, const arena_frontend *arena, const frame_info *frame) {
    tr_world *world = arena->presenter.world;
    const tr_id player = presenter_player(&arena->presenter, frame->seat);
    const Health *health = tr_read(world, player, HEALTH);
    if (!health) {
        panel_draw_banner(c, "WAITING", "for the seat");
    } else if (frame->against_bots && !arena->controls.used) {
        panel_draw_banner(c, "MOVE OR FIRE TO BEGIN",
                          "WASD moves, the mouse aims and fires, the arrow keys change the network");
    } else if (tr_component(world, player, RESPAWN).bits) {
        const Player *killer = tr_read(world, health->last_attacker, PLAYER);
        char detail[48] = "";
        if (killer) {
            (void)snprintf(detail, sizeof detail, "last hit by %.*s", (int)sizeof killer->name, killer->name);
        }
        panel_draw_banner(c, "YOU ARE DOWN", detail);
    }
}

static void draw_crosshair(canvas *c, SDL_FPoint at) {
    for (int i = 0; i < 4 && inside(FIELD, at); i++) {
        canvas_line(c, polar(at, (float)i / 4, 5), polar(at, (float)i / 4, 11), 2, BRIGHT);
    }
    SDL_ShowCursor(inside(FIELD, at) ? SDL_DISABLE : SDL_ENABLE);
}

static void draw_hud(void *self, canvas *c, const frame_info *frame) {
    const arena_frontend *arena = self;
    if (!frame->shows_banner) {
        draw_banner(c, arena, frame);
    }
    draw_crosshair(c, frame->pointer);
    hud_draw_equipment(c, &arena->presenter, frame->seat);
    hud_draw_scores(c, &arena->presenter, frame->seat);
}

static tr_id pick(void *self, SDL_FPoint at) {
    return pick_node(&((const arena_frontend *)self)->presenter, at);
}

static void mark(void *self, canvas *c, tr_id node, SDL_Color color) {
    pick_mark(c, &((const arena_frontend *)self)->presenter, node, color);
}

const frontend *arena_frontend_init(arena_frontend *arena) {
    static const key_help keys[] = {
        {"W A S D", "move"}, {"mouse", "aim"},     {"click, Space", "fire"}, {"right click, Q", "laser"},
        {"F", "torch"},      {"E", "use an item"}, {"1, 2", "buy a perk"},   {0},
    };
    arena->controls = (controls){.pointer = to_window((tr_vec2){0})};
    arena->frontend = (frontend){.game = &arena_game,
                                 .command = "play",
                                 .title = "ARENA",
                                 .hint = "WASD moves, the mouse aims, Tab: all keys",
                                 .keys = keys,
                                 .explained_type = POSITION,
                                 .self = arena,
                                 .attach = attach,
                                 .present = present,
                                 .handle = handle,
                                 .fill_input = fill_input,
                                 .draw_field = draw_field,
                                 .draw_hud = draw_hud,
                                 .adjust_bot = adjust_bot,
                                 .pick = pick,
                                 .mark = mark};
    return &arena->frontend;
}
