/* The tree and the logic. Never change this file: see frozen.h.
 *
 *     Scene
 *     |- Ledger, Sums, Sampler...
 *     |- Hero[seat]: Body, Pulse (a timer), Bag: Item[key]...
 *     `- Shot: Body, Fuse (a timer) */
#include "frozen.h"

#include <stdlib.h>

typedef struct Hero {
    int32_t score;
    uint8_t rank;
    tr_fix heading;
    uint32_t shots;
} Hero;

typedef struct Body {
    tr_vec2 at, by;
} Body;

typedef struct Item {
    uint16_t worth;
} Item;

typedef struct Shot {
    uint8_t age;
    tr_id shooter;
} Shot;

typedef struct Ledger {
    uint64_t digest;
} Ledger;

typedef struct Hit {
    int32_t force;
} Hit;

typedef struct Pulse {
    uint16_t strength;
} Pulse;

/* Foreign state, whose saved size grows and shrinks across the engine's 256-byte pieces. */
enum { MOST_RIPPLES = 150 };
typedef struct Pond {
    uint32_t count;
    uint16_t ripples[MOST_RIPPLES];
} Pond;

static size_t save_pond(const void *state, void *bytes, size_t capacity) {
    const Pond *pond = state;
    const size_t size = 2 * (size_t)pond->count;
    for (size_t i = 0; size <= capacity && i < size; i++) {
        ((uint8_t *)bytes)[i] = (uint8_t)(pond->ripples[i / 2] >> (i % 2 * 8));
    }
    return size;
}

static bool load_pond(void *state, const void *bytes, size_t size) {
    Pond *pond = state;
    const uint8_t *from = bytes;
    if (size % 2 || size / 2 > MOST_RIPPLES) {
        return false;
    }
    pond->count = (uint32_t)(size / 2);
    for (size_t i = 0; i < pond->count; i++) {
        pond->ripples[i] = (uint16_t)(from[2 * i] | from[2 * i + 1] << 8);
    }
    return true;
}

static void enter(tr_world *world, uint64_t word) {
    Ledger *ledger = tr_write(world, tr_scene(world), LEDGER);
    if (ledger) {
        frozen_fold(&ledger->digest, word);
    }
}

static tr_id hero_of(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), HERO, seat);
}

static tr_seat rival_of(tr_seat seat) {
    return seat == 1 ? 2 : 1;
}

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    const tr_id hero = tr_create(world, &(tr_node_desc){.type = HERO, .key = seat, .owner = seat});
    tr_add_component(world, hero, BODY, &(Body){.at = {tr_fix_from_int(seat), 0}});
    tr_add_component(world, hero, BAG, NULL);
    tr_timer_start(world, &(tr_timer_desc){.type = PULSE,
                                           .node = hero,
                                           .role = TR_COMPONENT,
                                           .after = 3,
                                           .every = 7,
                                           .payload = &(Pulse){(uint16_t)(0x100 + seat)}});
}

static void leave(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_dispose(world, hero_of(world, seat));
}

/* Buys an item for an empty slot. A full one goes to the rival, or is thrown away if the rival has one too. */
static void trade(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)user;
    const Trade *order = payload;
    const uint64_t key = (order->slot + UINT64_C(1)) << 40;
    const tr_id bag = tr_component(world, hero_of(world, seat), BAG);
    const tr_id other = tr_component(world, hero_of(world, rival_of(seat)), BAG);
    const tr_id item = tr_find_child(world, bag, ITEM, key);
    enter(world, order->price);
    if (!item.bits) {
        tr_create(world,
                  &(tr_node_desc){.type = ITEM, .parent = bag, .key = key, .value = &(Item){(uint16_t)order->price}});
    } else if (other.bits && tr_move(world, item, other) == TR_OK) {
        tr_set_owner(world, item, rival_of(seat));
    } else {
        tr_dispose(world, item);
    }
}

static void read_note(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)user;
    const Note *note = payload;
    Hero *hero = tr_write(world, node, HERO);
    if (hero) {
        hero->score += note->amount;
    }
    enter(world, note->from.bits);
}

static void pulse(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)user;
    const Note note = {(int16_t)(-(int32_t)((const Pulse *)payload)->strength), node};
    const tr_id rival = hero_of(world, rival_of(tr_owner_of(world, node)));
    /* A hero's twin in another scene. */
    tr_send(world, rival.bits && tr_now(world) % 3 ? rival : (tr_id){node.bits ^ UINT64_C(1) << 52}, NOTE, &note);
    enter(world, timer.bits + tr_timer_left(world, timer));
}

static void burst(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    const Shot *shot = tr_read(world, node, SHOT);
    const Body *body = tr_read(world, node, BODY);
    if (shot && body) {
        tr_publish(world, shot->shooter, HIT, &(Hit){300 + tr_fix_floor(body->at.x)});
        tr_emit(world, &(tr_effect_desc){.type = SPARK, .payload = &(Spark){(uint16_t)(shot->age * 300U), body->at}});
        /* It will be gone when this arrives. */
        tr_send(world, node, NOTE, &(Note){.amount = shot->age, .from = shot->shooter});
    }
    tr_dispose(world, node);
}

static void score(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)user;
    Hero *hero = tr_write(world, node, HERO);
    if (hero) {
        hero->score += ((const Hit *)payload)->force;
    }
}

static void wake_shot(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    const Body *from = tr_read(world, ((const Shot *)value)->shooter, BODY);
    if (from) {
        tr_add_component(world, node, BODY, &(Body){from->at, tr_vec2_normalize(from->by)});
    }
}

static void bury_shot(tr_world *world, tr_id node, const void *value, void *user) {
    (void)user;
    enter(world, node.bits + ((const Shot *)value)->age);
}

static void light(tr_world *world, tr_id node, void *value, void *user) {
    (void)value, (void)user;
    tr_timer_start(world,
                   &(tr_timer_desc){.type = FUSE, .node = node, .key = 9, .after = 2 + (uint32_t)(node.bits % 23)});
}

static void age(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    ((Shot *)value)->age++;
}

static void steer(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Hero *hero = value;
    const tr_seat seat = tr_owner_of(world, node);
    const Input *input = tr_input(world, seat);
    const Input *previous = tr_previous_input(world, seat);
    Body *body = tr_write(world, node, BODY);
    if (!input || !previous || !body) {
        return;
    }
    hero->heading += input->turn * (TR_FIX_ONE / 256);
    body->by = tr_vec2_rotate((tr_vec2){input->push * (TR_FIX_ONE / 4096), 0}, hero->heading);
    if (input->fire) {
        /* A held trigger gives shots without a stamp. */
        tr_create(world, &(tr_node_desc){.type = SHOT,
                                         .stamp = previous->fire ? 0 : ++hero->shots,
                                         .value = &(Shot){.shooter = node}});
    }
    tr_timer_pause(world, tr_component(world, node, PULSE), input->dice % 4 == 0);
}

static void drift(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{BODY, TR_WRITE}, {BAG, TR_WITHOUT}}});
    while (tr_next(&s)) {
        Body *bodies = s.write[0];
        for (uint32_t i = 0; i < s.count; i++) {
            bodies[i].at = tr_vec2_add(bodies[i].at, bodies[i].by);
        }
    }
}

/* Depends on the order of rows and of siblings. */
static void audit(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{BODY, TR_READ}, {BAG, TR_OPTIONAL_READ}}});
    while (tr_next(&s)) {
        const Body *bodies = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            const tr_id bag = tr_component(world, s.parents[i], BAG);
            enter(world, s.ids[i].bits + (uint64_t)bodies[i].at.y + tr_owner_of(world, s.ids[i]));
            for (tr_id item = tr_first_child(world, bag, ITEM); item.bits; item = tr_next_sibling(world, item)) {
                enter(world, item.bits + tr_key_of(world, item) + tr_owner_of(world, item));
            }
        }
    }
}

static void ripple(tr_world *world, void *user) {
    (void)user;
    const Ledger *ledger = tr_read(world, tr_scene(world), LEDGER);
    Pond *pond = tr_foreign_write(world, POND);
    for (uint32_t i = 0; ledger && pond && i < 3; i++) {
        pond->count = pond->count == MOST_RIPPLES ? 100 : pond->count;
        const uint16_t before = pond->count ? pond->ripples[pond->count - 1] : 0;
        pond->ripples[pond->count++] = (uint16_t)(before + (ledger->digest >> (16 * i)));
    }
}

static void promote(tr_world *world, tr_id node, const void *before, const void *after, void *user) {
    (void)user;
    const bool rose = ((const Hero *)after)->score > ((const Hero *)before)->score;
    Hero *hero = tr_write(world, node, HERO);
    if (hero) {
        hero->rank = (uint8_t)(hero->rank * 3U + rose);
    }
}

static void note_trail(tr_world *world, tr_id node, tr_id parent, const void *value, void *digest) {
    (void)world;
    const Body *body = value;
    frozen_fold(digest, node.bits + parent.bits);
    frozen_fold(digest, (uint64_t)body->at.x);
    frozen_fold(digest, (uint64_t)body->by.y);
}

static void look_back(tr_world *world, void *user) {
    (void)user;
    Ledger *ledger = tr_write(world, tr_scene(world), LEDGER);
    tr_recall(world, TRAIL, TR_FIX(1.25) + tr_seat_lag(world, 1), note_trail, &ledger->digest);
}

static void define_types(tr_world *world) {
    tr_register(world, &(tr_type_desc){TR_STRUCT(Hero), .handle = HERO,
                                       .fields = {TR_FIELD(Hero, score), TR_FIELD(Hero, rank),
                                                  TR_FIX_FIELD(Hero, heading), TR_FIELD(Hero, shots)}});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Body), .handle = BODY, .fields = {TR_FIELD(Body, at), TR_FIELD(Body, by)}});
    tr_register(world, &(tr_type_desc){.name = "Bag", .handle = BAG});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Item), .handle = ITEM, .fields = {TR_FIELD(Item, worth)}, .unpooled = true});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Shot), .handle = SHOT,
                                       .fields = {TR_FIELD(Shot, age), TR_FIELD(Shot, shooter)}, .awake = wake_shot,
                                       .destroy = bury_shot});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Ledger), .handle = LEDGER, .fields = {TR_FIELD(Ledger, digest)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Hit), .handle = HIT, .category = TR_EVENT});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Pulse), .handle = PULSE, .category = TR_TIMER,
                                       .fields = {TR_FIELD(Pulse, strength)}});
    tr_register(world, &(tr_type_desc){.name = "Fuse", .handle = FUSE, .category = TR_TIMER});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Note), .handle = NOTE, .category = TR_MESSAGE,
                                       .fields = {TR_FIELD(Note, amount), TR_FIELD(Note, from)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Spark), .handle = SPARK, .category = TR_EFFECT,
                                       .fields = {TR_FIELD(Spark, heat), TR_FIELD(Spark, at)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Trade), .handle = TRADE, .category = TR_COMMAND,
                                       .fields = {TR_FIELD(Trade, slot), TR_FIELD(Trade, price)}});
    tr_register(world, &(tr_type_desc){.name = "Sprite", .handle = SPRITE, .category = TR_LOCAL});
    tr_register_past(world, &(tr_past_desc){"Trail", .of = BODY, .ticks = 5, .handle = TRAIL});
    Pond *pond = calloc(1, sizeof *pond);
    if (!pond) {
        tr_fail(world, "out of memory for the pond");
        return;
    }
    tr_register_foreign(
        world,
        &(tr_foreign_desc){
            .name = "Pond", .handle = POND, .state = pond, .save = save_pond, .load = load_pond, .release = free});
}

static void define(tr_world *world, void *context) {
    (void)context;
    define_types(world);
    frozen_define_samples(world);
    tr_subscribe(world, HIT, score, NULL);
    const tr_system_desc systems[] = {
        {.name = "join", .on_join = join, .writes = {HERO, BODY, BAG, PULSE}},
        {.name = "leave", .on_leave = leave, .writes = {HERO, BODY, BAG, PULSE, ITEM}},
        {.name = "trade", .type = TRADE, .on_command = trade, .reads = {HERO, BAG}, .writes = {ITEM, LEDGER}},
        {.name = "read note", .type = NOTE, .on_message = read_note, .reads = {SHOT}, .writes = {HERO, LEDGER}},
        {.name = "pulse", .type = PULSE, .on_timer = pulse, .reads = {HERO}, .writes = {NOTE, LEDGER}},
        {.name = "burst", .type = FUSE, .on_timer = burst, .writes = {SHOT, BODY, HERO, NOTE, LEDGER}},
        {.name = "light", .type = SHOT, .start = light, .writes = {FUSE}},
        {.name = "age", .type = SHOT, .update = age, .writes = {SHOT}},
        {.name = "steer", .type = HERO, .update = steer, .reads_input = true, .writes = {BODY, SHOT, PULSE}},
        {.name = "drift", .run = drift, .reads = {BAG}, .writes = {BODY}},
        {.name = "audit",
         .run = audit,
         .phase = TR_LATE_UPDATE,
         .reads = {HERO, SHOT, BODY, BAG, ITEM},
         .writes = {LEDGER}},
        {.name = "look back", .run = look_back, .reads_input = true, .reads = {TRAIL}, .writes = {LEDGER}},
        {.name = "ripple", .run = ripple, .phase = TR_LATE_UPDATE, .reads = {LEDGER}, .writes = {POND}},
        {.name = "promote", .type = HERO, .field = "score", .watch = promote, .writes = {HERO}}};
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        tr_add_system(world, &systems[i]);
    }
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)context;
    uint64_t seed = 0;
    for (size_t i = 0; i < setup_size; i++) {
        frozen_fold(&seed, ((const uint8_t *)setup)[i]);
    }
    tr_add_component(world, tr_scene(world), LEDGER, &(Ledger){seed});
    frozen_start_samples(world, seed);
}

bool frozen_script(tr_seat seat, tr_tick tick, Input *input, Trade *trade) {
    /* An input is held for three ticks, so some predictions are right. */
    tr_rng held = tr_rng_seed(seat, (tick + seat) / 3);
    input->turn = (int8_t)((int32_t)tr_rng_below(&held, 256) - 128);
    input->dice = (uint32_t)tr_rng_next(&held);
    input->fire = tr_rng_below(&held, 3) == 0;
    input->push = (int16_t)((int32_t)tr_rng_below(&held, 65536) - 32768);
    tr_rng once = tr_rng_seed(seat + UINT64_C(1000), tick);
    trade->slot = (uint8_t)tr_rng_below(&once, 4);
    trade->price = tr_rng_next(&once);
    return tr_rng_below(&once, 6) == 0;
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    if (frozen_script(seat, tr_now(world) + seed, turn->input, turn->payload)) {
        turn->command = TRADE;
    }
}

const tr_game frozen_game = {.name = "frozen",
                             .version = 1,
                             .tick_rate = 50,
                             .input = {TR_STRUCT(Input), .fields = {TR_FIELD(Input, turn), TR_FIELD(Input, dice),
                                                                    TR_FIELD(Input, fire), TR_FIELD(Input, push)}},
                             .define = define,
                             .start = start,
                             .bot = bot,
                             .asset_hash = UINT64_C(0x0123456789ABCDEF)};

const tr_match_desc frozen_match = {.game = &frozen_game,
                                    .seats = FROZEN_SEATS,
                                    .location = FROZEN_LOCATION,
                                    .first_tick = FROZEN_FIRST_TICK,
                                    .setup = "rings",
                                    .setup_size = 5};
