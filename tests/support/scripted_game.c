#include "scripted_game.h"

#include "expect.h"

#include <string.h>

struct scripted_script scripted;

tr_id scripted_find(tr_world *world, tr_type type, tr_seat owner) {
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{type, TR_READ}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            if (tr_owner_of(world, s.ids[i]) == owner) {
                return s.ids[i];
            }
        }
    }
    return (tr_id){0};
}

Pawn scripted_pawn(tr_world *world, tr_seat seat) {
    const Pawn *pawn = tr_read(world, scripted_find(world, PAWN, seat), PAWN);
    require(pawn, "seat %d has no pawn", seat);
    return *pawn;
}

Pawn *scripted_write_pawn(tr_world *world, tr_seat seat) {
    Pawn *pawn = tr_write(world, scripted_find(world, PAWN, seat), PAWN);
    require(pawn, "seat %d has no pawn", seat);
    return pawn;
}

tr_id scripted_add_crate(tr_world *world, uint64_t key, Crate crate) {
    return tr_create(world, &(tr_node_desc){.type = CRATE, .key = key, .value = &crate});
}

tr_id scripted_crate(tr_world *world, uint64_t key) {
    return tr_find_child(world, tr_scene(world), CRATE, key);
}

static ScriptedInput input_of(tr_world *world, tr_id node) {
    const tr_seat owner = tr_owner_of(world, node);
    return owner ? *(const ScriptedInput *)tr_input(world, owner) : (ScriptedInput){0};
}

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_add_component(world, tr_create(world, &(tr_node_desc){.type = PAWN, .owner = seat}), PURSE, NULL);
}

static void leave(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_dispose(world, scripted_find(world, PAWN, seat));
}

static void take_note(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)user;
    Pawn *pawn = tr_write(world, scripted_find(world, PAWN, seat), PAWN);
    if (pawn) {
        pawn->notes++;
        pawn->note_mix = pawn->note_mix * 1000003 + (uint64_t)((const Number *)payload)->n;
    }
}

static void check_note(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)seat, (void)user;
    if (((const Number *)payload)->n == SCRIPTED_BAD_NOTE) {
        tr_fail(world, "a bad note");
    }
}

static void boom(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    Pawn *pawn = tr_write(world, node, PAWN);
    if (pawn) {
        pawn->booms++;
    }
}

static void act(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Pawn *pawn = value;
    const ScriptedInput input = input_of(world, node);
    const tr_id nearest = tr_first_child(world, tr_scene(world), CART);
    const bool boards = input.buttons & SCRIPTED_BOARD && !pawn->jam && nearest.bits && !tr_move(world, node, nearest);
    pawn->ride = boards ? nearest : pawn->ride;
    Cart *cart = pawn->ride.bits ? tr_write(world, pawn->ride, CART) : NULL;
    if (cart) {
        cart->driver = node;
    }
    *(cart ? &cart->x : &pawn->x) += input.move * SCRIPTED_STEP;
    pawn->presses += input.buttons & SCRIPTED_PRESS;
    if (input.buttons & SCRIPTED_FIRE && !pawn->jam) {
        tr_create(world, &(tr_node_desc){.type = SHELL, .stamp = ++pawn->shots, .value = &(Shell){.x = pawn->x}});
        tr_emit(world, &(tr_effect_desc){BANG, .stamp = pawn->shots});
    }
    if (input.buttons & SCRIPTED_LIGHT) {
        tr_timer_start(world, &(tr_timer_desc){FUSE, node, .after = SCRIPTED_FUSE_TICKS});
    }
}

static void fly(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Shell *shell = value;
    shell->x += SCRIPTED_STEP;
    if (++shell->age == SCRIPTED_SHELL_TICKS) {
        tr_dispose(world, node);
    }
}

static void camp(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    const ScriptedInput input = input_of(world, node);
    const Pawn *pawn = tr_read(world, scripted_find(world, PAWN, tr_owner_of(world, node)), PAWN);
    ((Number *)value)->n += input.buttons & SCRIPTED_PRESS;
    if (input.buttons & SCRIPTED_STRIKE && pawn && !pawn->jam) {
        tr_dispose(world, node);
    }
}

static void slide(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    ((Crate *)value)->x += ((Crate *)value)->speed;
}

static void run_script(tr_world *world, void *user) {
    (void)user;
    scripted_fn *const calls[] = {scripted.next_tick, scripted.every_tick};
    scripted.next_tick = NULL;
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        if (calls[i]) {
            calls[i](world);
        }
    }
    for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
        if (((const ScriptedInput *)tr_input(world, seat))->buttons & SCRIPTED_POISON) {
            tr_fail(world, "a bad input");
        }
    }
}

static void register_types(tr_world *world) {
    tr_register(world, &(tr_type_desc){TR_STRUCT(Pawn),
                                       .fields = {TR_FIX_FIELD(Pawn, x), TR_FIELD(Pawn, ride), TR_FIELD(Pawn, note_mix),
                                                  TR_FIELD(Pawn, presses), TR_FIELD(Pawn, shots), TR_FIELD(Pawn, booms),
                                                  TR_FIELD(Pawn, notes), TR_FIELD(Pawn, bruises), TR_FIELD(Pawn, stash),
                                                  TR_FIELD(Pawn, jam)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Shell), .fields = {TR_FIX_FIELD(Shell, x), TR_FIELD(Shell, age)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Cart), .fields = {TR_FIX_FIELD(Cart, x), TR_FIELD(Cart, driver)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Crate), .fields = {TR_FIX_FIELD(Crate, x), TR_FIX_FIELD(Crate, speed),
                                                                    TR_FIELD(Crate, n), TR_FIELD(Crate, priority),
                                                                    TR_FIELD(Crate, hidden_from)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Slab), .fields = {TR_ARRAY(Slab, words)}});
    register_number(world, &(tr_type_desc){.name = "Tent"});
    register_number(world, &(tr_type_desc){.name = "Purse"});
    register_number(world, &(tr_type_desc){.name = "Plot"});
    register_number(world, &(tr_type_desc){"Fuse", .category = TR_TIMER});
    register_number(world, &(tr_type_desc){"Note", .category = TR_COMMAND});
    register_number(world, &(tr_type_desc){"Bang", .category = TR_EFFECT});
}

static void define(tr_world *world, void *context) {
    (void)context;
    register_types(world);
    tr_add_system(world, &(tr_system_desc){"join", .on_join = join});
    tr_add_system(world, &(tr_system_desc){"leave", .on_leave = leave});
    tr_add_system(world, &(tr_system_desc){"take_note", .type = NOTE, .on_command = take_note, .writes = {PAWN}});
    tr_add_system(world, &(tr_system_desc){"vet_note", .type = NOTE, .on_command = check_note, .server_only = true});
    tr_add_system(world, &(tr_system_desc){"boom", .type = FUSE, .on_timer = boom, .writes = {PAWN}});
    tr_add_system(world, &(tr_system_desc){"act", .type = PAWN, .update = act, .reads_input = true,
                                           .writes = {SHELL, CART, FUSE}});
    tr_add_system(world, &(tr_system_desc){"fly", .type = SHELL, .update = fly, .writes = {SHELL}});
    tr_add_system(world, &(tr_system_desc){"camp", .type = TENT, .update = camp, .reads_input = true, .reads = {PAWN},
                                           .writes = {CRATE}});
    tr_add_system(world, &(tr_system_desc){"slide", .type = CRATE, .update = slide, .writes = {CRATE}});
    tr_add_system(world, &(tr_system_desc){"preside", .run = run_script, .server_only = true});
    const tr_replication_desc declarations[] = {
        {PAWN, TR_PREDICT_OWN, .fields = {{"stash", TR_TO_OWNER}, {"jam", TR_TO_NOBODY}}},
        {SHELL, .predict = TR_PREDICT_OWN},
        {TENT, .predict = TR_PREDICT_OWN},
        {FUSE, .predict = TR_PREDICT_OWN},
        {CART, .predict = TR_PREDICT_ALL},
        {CRATE, .fields = {{"x", .jump = TR_FIX(50)}, {"priority", TR_TO_NOBODY}, {"hidden_from", TR_TO_NOBODY}}},
        {PURSE, .audience = TR_TO_OWNER},
        {PLOT, .audience = TR_TO_NOBODY}};
    for (size_t i = 0; i < COUNT_OF(declarations); i++) {
        tr_replicate(world, &declarations[i]);
    }
    if (scripted.define) {
        scripted.define(world);
    }
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    if (scripted.start) {
        scripted.start(world);
    }
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(seed * TR_MAX_SEATS + seat, tr_now(world) / 4);
    ScriptedInput *keys = turn->input;
    keys->move = (int8_t)((int)tr_rng_below(&rng, 3) - 1);
    keys->buttons = (uint8_t)tr_rng_below(&rng, 2);
    rng = tr_rng_seed(seed * TR_MAX_SEATS + seat, tr_now(world));
    keys->buttons |= (tr_rng_below(&rng, 60) ? 0 : SCRIPTED_FIRE) | (tr_rng_below(&rng, 90) ? 0 : SCRIPTED_LIGHT);
    turn->command = tr_rng_below(&rng, 50) ? (tr_type){0} : NOTE;
}

static bool picks(tr_world *world, tr_seat seat, tr_id node, const void *user) {
    (void)user;
    const Crate *crate = tr_type_of(node).number == CRATE.number ? tr_read(world, node, CRATE) : NULL;
    return tr_same(tr_parent_of(world, node), tr_scene(world)) && !(crate && crate->hidden_from >> seat % 32 & 1);
}

static void view(tr_world *world, tr_seat seat, tr_view *shown, void *context) {
    for (tr_type type = {0}; (type = tr_next_type(world, type)).number;) {
        tr_id node = tr_category_of(world, type) ? (tr_id){0} : tr_first_child(world, tr_scene(world), type);
        for (; node.bits; node = tr_next_sibling(world, node)) {
            const Crate *crate = type.number == CRATE.number ? tr_read(world, node, CRATE) : NULL;
            if (picks(world, seat, node, context)) {
                tr_view_add(shown, node, crate ? crate->priority : 1);
            }
        }
    }
}

static tr_audience audience_of(tr_type type, const char *field, const void *user) {
    (void)user;
    if (field ? strcmp(field, "stash") == 0 : type.number == PURSE.number) {
        return TR_TO_OWNER;
    }
    return (field ? !strcmp(field, "jam") || !strcmp(field, "priority") || !strcmp(field, "hidden_from")
                  : type.number == PLOT.number)
               ? TR_TO_NOBODY
               : TR_TO_VIEWERS;
}

const oracle_rules scripted_rules = {picks, .audience = audience_of};

const tr_game scripted_game = {
    .name = "scripted",
    .input = {TR_STRUCT(ScriptedInput), .fields = {TR_FIELD(ScriptedInput, move), TR_FIELD(ScriptedInput, buttons)}},
    .define = define,
    .start = start,
    .bot = bot,
    .view = view,
};
