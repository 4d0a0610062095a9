#include "game.h"

#include "support/expect.h"

#include <stdlib.h>
#include <string.h>

typedef struct Hero {
    uint32_t score;
    uint16_t ammo[3];
    char name[5];
    bool armed;
} Hero;

typedef struct Body {
    tr_vec2 at;
} Body;

typedef struct Item {
    int16_t worth;
} Item;

typedef struct Shot {
    tr_id shooter;
} Shot;

typedef struct Ledger {
    uint64_t digest;
} Ledger;

typedef struct Cloud {
    tr_rng rng;
    double depth;
    float height;
    uint8_t shape;
} Cloud;

typedef struct Note {
    uint8_t amount;
} Note;

typedef struct Pond {
    uint8_t size, ripples[12];
} Pond;

static size_t save_pond(const void *state, void *bytes, size_t capacity) {
    const Pond *pond = state;
    if (pond->size > 0 && pond->size <= capacity) {
        memcpy(bytes, pond->ripples, pond->size);
    }
    return pond->size;
}

static bool load_pond(void *state, const void *bytes, size_t size) {
    Pond *pond = state;
    if (size > sizeof pond->ripples) {
        return false;
    }
    for (pond->size = 0; pond->size < size; pond->size++) {
        pond->ripples[pond->size] = ((const uint8_t *)bytes)[pond->size];
    }
    return true;
}

static void enter(tr_world *world, uint64_t word) {
    Ledger *ledger = tr_write(world, tr_scene(world), LEDGER);
    if (ledger) {
        ledger->digest = ledger->digest * 31 + word;
    }
}

static tr_id hero_of(tr_world *world, tr_seat seat) {
    return seat ? tr_find_child(world, tr_scene(world), HERO, seat) : (tr_id){0};
}

static void tell(tr_world *world, const referee *judge, tr_seat seat) {
    if (judge && judge->on_deed) {
        judge->on_deed(judge->user, seat, hero_of(world, seat).bits != 0);
    }
}

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    const tr_id hero =
        tr_create(world, &(tr_node_desc){.type = HERO, .key = seat, .owner = seat, .value = &(Hero){.name = "new"}});
    if (hero.bits) {
        tr_add_component(world, hero, BODY, &(Body){{tr_fix_from_int(seat), 0}});
        tr_add_component(world, hero, BAG, NULL);
        tr_timer_start(world, &(tr_timer_desc){.type = PULSE, .node = hero, .role = TR_COMPONENT, .every = 5});
    }
}

static void leave(tr_world *world, tr_seat seat, void *user) {
    tell(world, user, seat);
    tr_dispose(world, hero_of(world, seat));
}

/* Buys an item for an empty slot. A full one goes to the next seat, or is thrown away. */
static void trade(tr_world *world, tr_seat seat, const void *payload, void *user) {
    const Trade *order = payload;
    const uint64_t key = order->slot % 2 + 1U;
    const tr_seat next = seat % 2 + 1;
    const tr_id bag = tr_component(world, hero_of(world, seat), BAG);
    const tr_id other = tr_component(world, hero_of(world, next), BAG);
    const tr_id item = tr_find_child(world, bag, ITEM, key);
    Hero *hero = tr_write(world, hero_of(world, seat), HERO);
    tell(world, user, seat);
    if (!hero || !bag.bits) {
        return;
    }
    memcpy(hero->name, order->word, sizeof order->word);
    if (!item.bits) {
        tr_create(world, &(tr_node_desc){.type = ITEM, .parent = bag, .key = key, .value = &(Item){order->slot}});
    } else if (other.bits && tr_move(world, item, other) == TR_OK) {
        tr_set_owner(world, item, tr_owner_of(world, other));
    } else {
        tr_dispose(world, item);
    }
}

static void read_note(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)user;
    Hero *hero = tr_write(world, node, HERO);
    if (hero) {
        hero->score += ((const Note *)payload)->amount;
    }
}

static void pulse(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)payload, (void)user;
    tr_send(world, node, NOTE, &(Note){(uint8_t)tr_timer_left(world, timer)});
}

static void burst(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    if (tr_type_of(node).number == SHOT.number) {
        tr_emit(world, &(tr_effect_desc){.type = SPARK, .payload = &(Note){(uint8_t)node.bits}});
        tr_dispose(world, node);
    }
}

static void awake_shot(tr_world *world, tr_id node, void *value, void *user) {
    (void)value, (void)user;
    tr_add_component(world, node, BODY, NULL);
}

static void light(tr_world *world, tr_id node, void *value, void *user) {
    (void)value, (void)user;
    tr_timer_start(world, &(tr_timer_desc){.type = FUSE, .node = node, .key = 9, .after = 3});
}

static void steer(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Hero *hero = value;
    const tr_seat seat = tr_owner_of(world, node);
    Body *body = tr_write(world, node, BODY);
    if (!body || seat == 0 || seat > tr_seat_count(world)) {
        return;
    }
    const Input *input = tr_input(world, seat);
    const Input *previous = tr_previous_input(world, seat);
    body->at = tr_vec2_add(body->at, (tr_vec2){input->push * (TR_FIX_ONE / 16), 0});
    hero->armed = !hero->armed || input->fire;
    if (input->fire && !previous->fire) {
        tr_create(world, &(tr_node_desc){.type = SHOT, .stamp = ++hero->ammo[1], .value = &(Shot){node}});
        tr_emit(world, &(tr_effect_desc){.type = SPARK, .stamp = hero->ammo[1]});
    }
    tr_timer_pause(world, tr_component(world, node, PULSE), input->push == 0);
}

static void sight(tr_world *world, tr_id node, tr_id parent, const void *value, void *user) {
    (void)world;
    *(uint64_t *)user += node.bits + parent.bits + (uint64_t)((const Body *)value)->at.x;
}

/* Depends on the past, and on the order of rows and of siblings. */
static void audit(tr_world *world, void *user) {
    const referee *judge = user;
    uint64_t seen = judge && judge->cheats && tr_now(world) > GAME_FIRST_TICK + 5;
    tr_recall(world, TRAIL, tr_seat_lag(world, 1) + TR_FIX(1.5), sight, &seen);
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{BODY, TR_READ}, {BAG, TR_OPTIONAL_READ}}});
    while (tr_next(&s)) {
        for (uint32_t i = 0; i < s.count; i++) {
            const tr_id bag = tr_component(world, s.parents[i], BAG);
            seen = seen * 3 + s.ids[i].bits;
            for (tr_id item = tr_first_child(world, bag, ITEM); item.bits; item = tr_next_sibling(world, item)) {
                seen = seen * 3 + item.bits;
            }
        }
    }
    enter(world, seen);
}

static void drift(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    Cloud *cloud = value;
    cloud->height = (float)tr_rng_below(&cloud->rng, 100);
}

static void ripple(tr_world *world, void *user) {
    (void)user;
    Pond *pond = tr_foreign_write(world, POND);
    if (pond) {
        pond->size %= sizeof pond->ripples;
        pond->ripples[pond->size++] = (uint8_t)tr_now(world);
    }
}

static void promote(tr_world *world, tr_id node, const void *before, const void *after, void *user) {
    (void)node, (void)user;
    enter(world, ((const Hero *)after)->score - ((const Hero *)before)->score);
}

static void define_types(tr_world *world) {
    static const tr_type_desc types[] = {
        {TR_STRUCT(Hero), .fields = {TR_FIELD(Hero, score), TR_ARRAY(Hero, ammo), TR_FIELD_AS(Hero, name, TR_KIND_TEXT),
                                     TR_FIELD(Hero, armed)}},
        {TR_STRUCT(Body), .fields = {TR_FIELD(Body, at)}},
        {.name = "Bag"},
        {TR_STRUCT(Item), .fields = {TR_FIELD(Item, worth)}, .unpooled = true},
        {TR_STRUCT(Shot), .fields = {TR_FIELD(Shot, shooter)}, .awake = awake_shot},
        {TR_STRUCT(Ledger), .fields = {TR_FIELD(Ledger, digest)}},
        {TR_STRUCT(Cloud), .fields = {TR_FIELD(Cloud, rng), TR_FIELD(Cloud, depth), TR_FIELD(Cloud, height),
                                      TR_FIELD_AS(Cloud, shape, TR_KIND_ENUM)}},
        {.name = "Pulse", .category = TR_TIMER},
        {.name = "Fuse", .category = TR_TIMER},
        {TR_STRUCT(Note), .fields = {TR_FIELD(Note, amount)}, .category = TR_MESSAGE},
        {"Spark", sizeof(Note), 1, {TR_FIELD(Note, amount)}, .category = TR_EFFECT}};
    static const tr_type_desc trade_type = {TR_STRUCT(Trade),
                                            .fields = {TR_FIELD(Trade, slot), TR_FIELD_AS(Trade, word, TR_KIND_TEXT)},
                                            .category = TR_COMMAND};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        tr_register(world, &types[i]);
    }
    Pond *pond = calloc(1, sizeof *pond);
    require(pond, "out of memory");
    tr_register_foreign(world,
                        &(tr_foreign_desc){"Pond", POND, pond, .save = save_pond, .load = load_pond, .release = free});
    tr_register_past(world, &(tr_past_desc){"Trail", BODY, HERO, 2, TRAIL});
    tr_register(world, &trade_type);
    tr_register(world, &(tr_type_desc){.name = "Sprite", .handle = SPRITE, .category = TR_LOCAL});
}

static void define(tr_world *world, void *context) {
    define_types(world);
    const tr_system_desc *const systems[] = {
        &(tr_system_desc){.name = "join", .on_join = join, .writes = {HERO, BODY, BAG, PULSE}},
        &(tr_system_desc){.name = "leave", .on_leave = leave, .user = context},
        &(tr_system_desc){.name = "trade",
                          .type = TRADE,
                          .on_command = trade,
                          .user = context,
                          .reads = {BAG},
                          .writes = {HERO, ITEM}},
        &(tr_system_desc){.name = "read note", .type = NOTE, .on_message = read_note, .writes = {HERO}},
        &(tr_system_desc){.name = "pulse", .type = PULSE, .on_timer = pulse, .reads = {HERO}, .writes = {NOTE}},
        &(tr_system_desc){.name = "burst", .type = FUSE, .on_timer = burst, .writes = {SHOT, BODY}},
        &(tr_system_desc){.name = "light", .type = SHOT, .start = light, .writes = {FUSE}},
        &(tr_system_desc){
            .name = "steer", .type = HERO, .update = steer, .reads_input = true, .writes = {BODY, SHOT, PULSE}},
        &(tr_system_desc){.name = "drift", .type = CLOUD, .update = drift, .writes = {CLOUD}},
        &(tr_system_desc){.name = "ripple", .run = ripple, .writes = {POND}},
        &(tr_system_desc){.name = "audit",
                          .run = audit,
                          .user = context,
                          .phase = TR_LATE_UPDATE,
                          .reads_input = true,
                          .reads = {HERO, SHOT, BODY, BAG, ITEM, TRAIL},
                          .writes = {LEDGER}},
        &(tr_system_desc){.name = "promote", .type = HERO, .field = "score", .watch = promote, .writes = {LEDGER}}};
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        tr_add_system(world, systems[i]);
    }
    const tr_replication_desc rules[] = {
        {HERO, TR_PREDICT_OWN, .fields = {{"ammo", .audience = TR_TO_OWNER}}},
        {BODY, TR_PREDICT_OWN, .fields = {{"at", .tolerance = TR_FIX(0.01), .jump = TR_FIX(2)}}},
        {SHOT, TR_PREDICT_OWN},
        {FUSE, TR_PREDICT_OWN},
        {PULSE, TR_PREDICT_OWN, TR_TO_OWNER},
        {ITEM, TR_PREDICT_ALL},
        {CLOUD, .fields = {{"rng", .audience = TR_TO_NOBODY}}}};
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        tr_replicate(world, &rules[i]);
    }
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)context;
    const uint8_t seed = setup_size > 0 ? ((const uint8_t *)setup)[setup_size - 1] : 0;
    tr_add_component(world, tr_scene(world), LEDGER, &(Ledger){seed});
    tr_add_child(world, tr_scene(world), CLOUD, &(Cloud){tr_rng_seed(seed, 0), .depth = 0.5, .shape = 2});
}

/* Clouds go out of view and come back. */
static void view(tr_world *world, tr_seat seat, tr_view *picks, void *context) {
    (void)context;
    tr_id nodes[64];
    const size_t count = tr_children(world, tr_scene(world), nodes, COUNT_OF(nodes));
    for (size_t i = 0; i < count && i < COUNT_OF(nodes); i++) {
        if (tr_type_of(nodes[i]).number != CLOUD.number || (tr_now(world) / 6 + seat) % 2) {
            tr_view_add(picks, nodes[i], 1 + (tr_owner_of(world, nodes[i]) == seat));
        }
    }
    tr_view_add(picks, tr_component(world, tr_scene(world), LEDGER), 1);
}

tr_game game_with(referee *judge) {
    return (tr_game){.name = "fuzz",
                     .tick_rate = GAME_TICK_RATE,
                     .input = {TR_STRUCT(Input), .fields = {TR_FIELD(Input, push), TR_FIELD(Input, fire)}},
                     .define = define,
                     .start = start,
                     .view = view,
                     .context = judge};
}

tr_match_desc match_of(const tr_game *game, uint32_t seats) {
    return (tr_match_desc){game, seats, GAME_LOCATION, GAME_FIRST_TICK, "go", 2};
}

bool game_turn(tr_seat seat, tr_tick tick, Input *input, Trade *trade) {
    /* An input is held for three ticks, so some predictions are right. */
    tr_rng held = tr_rng_seed(seat, (tick + seat) / 3);
    input->push = (int8_t)((int32_t)tr_rng_below(&held, 7) - 3);
    input->fire = tr_rng_below(&held, 2) == 0;
    *trade = (Trade){(uint8_t)(tick / 8 + seat), {(char)('a' + tick % 26), 'z'}};
    return (tick + seat) % 4 == 0;
}

tr_status game_step(tr_world *world) {
    Input inputs[TR_MAX_SEATS];
    for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
        Trade order;
        if (game_turn(seat, tr_now(world) + 1, &inputs[seat - 1], &order)) {
            tr_submit(world, &(tr_command){TRADE, seat, .payload = &order});
        }
    }
    return tr_step(world, inputs);
}

static void require_bool(const void *value, size_t at) {
    require(!value || ((const uint8_t *)value)[at] <= 1, "the game was given a bool that is neither true nor false");
}

static void see_change(tr_world *world, const tr_change *change, void *user) {
    (void)user;
    const bool exists = change->kind != TR_VANISHED;
    require(tr_alive(world, change->node) == exists, "a change of kind %d is not what the world shows", change->kind);
    if (change->type.number == HERO.number) {
        require_bool(change->before, offsetof(Hero, armed));
        require_bool(change->after, offsetof(Hero, armed));
    }
    if (change->kind == TR_APPEARED && change->type.number == BODY.number) {
        tr_add_component(world, change->node, SPRITE, NULL);
    }
    _Alignas(TR_MAX_VALUE_ALIGN) uint8_t drawn[64];
    require(!exists || tr_read_drawn(world, change->node, change->type, drawn) == TR_OK, "cannot draw a node: %s",
            tr_world_error(world)->message);
}

static void see_effect(tr_world *world, const tr_effect *effect, void *user) {
    (void)world, (void)user;
    require(effect->type.number == SPARK.number && effect->payload, "an effect is of type %d", effect->type.number);
}

void game_watch(tr_world *world) {
    const tr_type shown[] = {HERO, BODY, ITEM, CLOUD};
    for (size_t i = 0; i < COUNT_OF(shown); i++) {
        require_ok(world, tr_listen(world, &(tr_listener_desc){shown[i], see_change}));
    }
    require_ok(world, tr_listen(world, &(tr_listener_desc){SPARK, .on_effect = see_effect}));
}
