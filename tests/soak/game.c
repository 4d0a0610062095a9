#include "game.h"

typedef struct SoakInput SoakInput;

typedef struct Tip {
    uint32_t amount;
} Tip;

static uint64_t mix(uint64_t before, uint32_t value) {
    return before * 1000003 + value + 1;
}

soak_turn soak_turn_of(uint8_t machine, tr_seat seat, tr_tick tick) {
    const uint64_t player = (uint64_t)machine * TR_MAX_SEATS + seat;
    tr_rng held = tr_rng_seed(player, (tick + seat) / 8);
    tr_rng sudden = tr_rng_seed(~player, tick);
    return (soak_turn){{machine, (uint8_t)tr_rng_below(&held, 256)},
                       tr_rng_below(&sudden, 32) ? 0 : 1 + tr_rng_below(&sudden, 1000)};
}

uint64_t soak_expected_mix(uint8_t machine, tr_seat seat, tr_tick first, tr_tick last) {
    uint64_t result = 0;
    for (tr_tick tick = first; tick <= last; tick++) {
        const soak_turn turn = soak_turn_of(machine, seat, tick);
        result = mix(turn.tip ? mix(result, turn.tip) : result, turn.input.amount);
    }
    return result;
}

const Tenure *soak_next_tenure(tr_world *world, tr_id *node) {
    *node = node->bits ? tr_next_sibling(world, *node) : tr_first_child(world, tr_scene(world), TENURE);
    return node->bits ? tr_read(world, *node, TENURE) : NULL;
}

static Tenure *write_tenure(tr_world *world, tr_seat seat) {
    tr_id node = {0};
    for (const Tenure *tenure; (tenure = soak_next_tenure(world, &node));) {
        if (tenure->seat == seat && !tenure->left) {
            return tr_write(world, node, TENURE);
        }
    }
    return NULL;
}

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_add_child(world, tr_scene(world), TENURE, &(Tenure){.joined = tr_now(world), .seat = (uint16_t)seat});
}

static void leave(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    Tenure *tenure = write_tenure(world, seat);
    if (tenure) {
        tenure->left = tr_now(world);
    }
}

static void take_tip(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)user;
    Tenure *tenure = write_tenure(world, seat);
    if (tenure) {
        tenure->mix = mix(tenure->mix, ((const Tip *)payload)->amount);
    }
}

static void take_inputs(tr_world *world, void *user) {
    (void)user;
    for (tr_span span = tr_query(world, &(tr_query_desc){.terms = {{TENURE, TR_WRITE}}}); tr_next(&span);) {
        for (Tenure *tenure = span.write[0]; tenure < (Tenure *)span.write[0] + span.count; tenure++) {
            const SoakInput *input = tr_input(world, tenure->seat);
            if (!tenure->left && input->machine) {
                tenure->machine = input->machine;
                tenure->mix = mix(tenure->mix, input->amount);
            }
        }
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Tenure), .handle = TENURE,
                                .fields = {TR_FIELD(Tenure, joined), TR_FIELD(Tenure, left), TR_FIELD(Tenure, mix),
                                           TR_FIELD(Tenure, seat), TR_FIELD(Tenure, machine)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Tip), .fields = {TR_FIELD(Tip, amount)}, .handle = TIP,
                                       .category = TR_COMMAND});
    tr_add_system(world, &(tr_system_desc){"join", .on_join = join, .writes = {TENURE}});
    tr_add_system(world, &(tr_system_desc){"leave", .on_leave = leave, .writes = {TENURE}});
    tr_add_system(world, &(tr_system_desc){"tip", .type = TIP, .on_command = take_tip, .writes = {TENURE}});
    tr_add_system(world, &(tr_system_desc){"inputs", .run = take_inputs, .reads_input = true, .writes = {TENURE}});
}

const tr_game soak_game = {
    .name = "soak",
    .tick_rate = SOAK_TICK_RATE,
    .input = {TR_STRUCT(SoakInput), .fields = {TR_FIELD(SoakInput, machine), TR_FIELD(SoakInput, amount)}},
    .define = define,
};
