/* A handler with nothing to handle, in either run, spreads no influence. Each handler here adds Pressed, which input
 * reaches, to Total. So a rollback must rewind Total exactly when the handler has work in the re-run ticks. */
#include "support/sandbox.h"

typedef enum handler { JOIN, LEAVE, COMMAND, SUBMITTED, SENT, TIMER, START, WATCH, HANDLERS } handler;

typedef struct Pad {
    uint8_t pressed;
} Pad;

static const tr_type PRESSED = {1}, TOTAL = {2}, SUBJECT = {3};
enum { TICKS = 8, LAST_RIGHT = 4, NEVER = 0 };

typedef struct game {
    handler handler;
    tr_tick due;   /* when the handler has work, whatever the input */
    bool on_press; /* a press also gives it work */
    bool declared;
    tr_system system;
} game;

static Number *number_in(tr_world *world, tr_type type) {
    return tr_write(world, tr_scene(world), type);
}

static bool is_pressed(tr_world *world) {
    return ((const Pad *)tr_input(world, 1))->pressed;
}

static void press(tr_world *world, void *user) {
    (void)user;
    number_in(world, PRESSED)->n += is_pressed(world);
}

static void handle(tr_world *world) {
    number_in(world, TOTAL)->n += 1 + number_of(world, tr_scene(world), PRESSED);
}

static void on_seat(tr_world *world, tr_seat seat, void *user) {
    (void)seat, (void)user;
    handle(world);
}

static void on_command(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)payload;
    on_seat(world, seat, user);
}

static void on_message(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)node;
    on_command(world, 0, payload, user);
}

static void on_timer(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)timer;
    on_message(world, node, payload, user);
}

static void on_start(tr_world *world, tr_id node, void *value, void *user) {
    on_message(world, node, value, user);
}

static void on_change(tr_world *world, tr_id node, const void *before, const void *after, void *user) {
    (void)before;
    on_message(world, node, after, user);
}

static bool is_submitted(handler h) {
    return h <= SUBMITTED;
}

/* Writes the subject in every tick, so that being written does not tell whether the handler had work. */
static void provoke(tr_world *world, void *user) {
    const game *g = user;
    const tr_tick due = tr_now(world) + (g->handler != WATCH);
    const int32_t times = (due == g->due) + (g->on_press && is_pressed(world));
    if (g->handler == TIMER) {
        tr_timer_start(world, &(tr_timer_desc){.type = SUBJECT, .after = times ? 1 : 100});
    } else if (g->handler == SENT && times) {
        tr_send(world, tr_scene(world), SUBJECT, NULL);
    } else if (g->handler == START || g->handler == WATCH) {
        number_in(world, SUBJECT)->n += times;
    }
    if (g->handler == START && times) {
        tr_add_child(world, tr_scene(world), SUBJECT, NULL);
    }
}

static tr_world *make_game(game *g) {
    static const tr_category categories[HANDLERS] = {
        [COMMAND] = TR_COMMAND, [SUBMITTED] = TR_MESSAGE, [SENT] = TR_MESSAGE, [TIMER] = TR_TIMER};
    const handler h = g->handler;
    tr_world *world = make_world(
        &(tr_world_desc){.history = TICKS, .seats = 1, .input = {TR_STRUCT(Pad), .fields = {TR_FIELD(Pad, pressed)}}});
    must_add_component(world, tr_scene(world), register_number(world, &(tr_type_desc){.name = "Pressed"}), 0);
    must_add_component(world, tr_scene(world), register_number(world, &(tr_type_desc){.name = "Total"}), 0);
    register_number(world, &(tr_type_desc){.name = "Subject", .category = categories[h]});
    if (categories[h] == TR_SIMULATED) {
        must_add_component(world, tr_scene(world), SUBJECT, 0);
    }
    must_add_system(world, &(tr_system_desc){"press", press, .reads_input = true, .writes = {PRESSED}});
    if (!is_submitted(h)) {
        must_add_system(world,
                        &(tr_system_desc){"provoke", provoke, g, .reads_input = g->on_press, .writes = {SUBJECT}});
    }
    tr_system_desc desc = {.name = "handle",
                           .type = h <= LEAVE ? (tr_type){0} : SUBJECT,
                           .on_join = h == JOIN ? on_seat : NULL,
                           .on_leave = h == LEAVE ? on_seat : NULL,
                           .on_command = h == COMMAND ? on_command : NULL,
                           .on_message = h == SUBMITTED || h == SENT ? on_message : NULL,
                           .on_timer = h == TIMER ? on_timer : NULL,
                           .start = h == START ? on_start : NULL,
                           .watch = h == WATCH ? on_change : NULL};
    if (g->declared) {
        desc.reads[0] = PRESSED;
        desc.writes[0] = TOTAL;
    }
    must_add_system(world, &desc);
    g->system.number = (uint16_t)tr_system_count(world);
    return world;
}

static tr_command command_of(tr_world *world, const game *g) {
    if (g->handler <= LEAVE) {
        return (tr_command){.kind = g->handler == JOIN ? TR_JOIN : TR_LEAVE, .seat = 1, .tick = g->due};
    }
    return (tr_command){.type = SUBJECT, .to = tr_scene(world), .tick = g->due};
}

static void play(tr_world *world, const game *g, const Pad *inputs) {
    while (tr_now(world) < TICKS) {
        if (is_submitted(g->handler) && tr_now(world) + 1 == g->due) {
            const tr_command command = command_of(world, g);
            require_ok(world, tr_submit(world, &command));
        }
        require_ok(world, tr_step(world, &inputs[tr_now(world)]));
    }
}

static const Pad unpressed[TICKS], pressed[TICKS] = {[LAST_RIGHT] = {1}};

/* Plays `guess` without a press, and corrects it to `truth` with one. Returns whether the handler was re-run. */
static bool reruns_handler(game guess, game truth) {
    tr_world *straight = make_game(&truth);
    tr_world *world = make_game(&guess);
    play(straight, &truth, pressed);
    play(world, &guess, unpressed);
    const tr_command command = command_of(world, &truth);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = LAST_RIGHT,
                                                              .inputs = &pressed[LAST_RIGHT],
                                                              .commands = &command,
                                                              .command_count = is_submitted(truth.handler) &&
                                                                               truth.due > LAST_RIGHT}));
    require(checksum_now(world) == checksum_now(straight), "handler %d gives another result", guess.handler);
    const bool rerun = tr_plan_of_system(world, guess.system).rerun;
    require_equal(tr_plan_of_type(world, TOTAL).reason != TR_KEPT, rerun);
    tr_world_destroy(straight);
    tr_world_destroy(world);
    return rerun;
}

Test(idle_handler, is_skipped_unless_it_had_work_after_the_last_right_tick) {
    for (handler h = JOIN; h < HANDLERS; h++) {
        for (tr_tick due = NEVER; due <= TICKS; due += due == NEVER ? 2 : 1) {
            for (int declared = 0; declared < 2; declared++) {
                const game g = {h, due, .declared = declared};
                require(reruns_handler(g, g) == (due > LAST_RIGHT), "handler %d, due at %d", h, (int)due);
            }
        }
    }
}

Test(idle_handler, is_rerun_if_only_one_of_the_runs_has_its_command) {
    for (handler h = JOIN; is_submitted(h); h++) {
        const game without = {h, NEVER, .declared = true};
        const game with = {h, TICKS - 1, .declared = true};
        require(reruns_handler(without, with) && reruns_handler(with, without), "handler %d", h);
    }
}

Test(idle_handler, is_rerun_if_the_wrong_input_reaches_its_type) {
    for (handler h = SENT; h < HANDLERS; h++) {
        const game g = {h, NEVER, .on_press = true, .declared = true};
        require(reruns_handler(g, g), "handler %d", h);
    }
}

Test(idle_handler, of_leaves_is_skipped_when_only_a_join_was_wrong) {
    game g = {LEAVE, NEVER, .declared = true};
    tr_world *world = make_game(&g);
    play(world, &g, unpressed);
    const tr_command join = {.kind = TR_JOIN, .seat = 1, .tick = TICKS};
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.commands = &join, .command_count = 1}));
    require(!tr_plan_of_system(world, g.system).rerun, "the handler was re-run");
    tr_world_destroy(world);
}

Test(idle_handler, is_skipped_again_once_its_work_has_been_rolled_back) {
    static const tr_command none;
    game g = {COMMAND, TICKS, .declared = true};
    tr_world *world = make_game(&g);
    play(world, &g, unpressed);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = LAST_RIGHT, .commands = &none}));
    require(tr_plan_of_system(world, g.system).rerun, "the handler was skipped");
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = LAST_RIGHT, .inputs = &pressed[LAST_RIGHT]}));
    require(!tr_plan_of_system(world, g.system).rerun, "the handler was re-run");
    tr_world_destroy(world);
}
