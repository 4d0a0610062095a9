#include "tally.h"

static tr_id node_of(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), TALLY, seat);
}

const Tally *tally_of(tr_world *world, tr_seat seat) {
    return tr_read(world, node_of(world, seat), TALLY);
}

static void count(tr_world *world, void *user) {
    const tally_faults *faults = user;
    const tr_seat seats = (tr_seat)tr_seat_count(world);
    for (tr_seat seat = 1; seat <= seats; seat++) {
        const TallyInput *input = tr_input(world, seat);
        const TallyInput *before = tr_previous_input(world, seat);
        Tally *tally = tr_write(world, node_of(world, seat), TALLY);
        if (tally) {
            tally->mix = tally->mix * 1000003 + input->amount + (input->button ? 256 : 0);
            tally->mix += faults && faults->diverge_at == tr_now(world);
            tally->presses += input->button && !before->button;
        }
    }
    if (faults && faults->fail_at == tr_now(world)) {
        tr_fail(world, "the tally was told to fail");
    }
}

static void define(tr_world *world, void *context) {
    tr_register(world, &(tr_type_desc){TR_STRUCT(Tally), .handle = TALLY,
                                       .fields = {TR_FIELD(Tally, mix), TR_FIELD(Tally, presses)}});
    tr_add_system(world, &(tr_system_desc){
                             .name = "count", .run = count, .user = context, .reads_input = true, .writes = {TALLY}});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    for (uint32_t seat = 1; seat <= tr_seat_count(world); seat++) {
        tr_create(world, &(tr_node_desc){.type = TALLY, .key = seat});
    }
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(seed * TR_MAX_SEATS + seat, (tr_now(world) + seat) / 3);
    TallyInput *keys = turn->input;
    keys->amount = (uint8_t)tr_rng_below(&rng, 256);
    keys->button = tr_rng_below(&rng, 2) == 0;
}

const tr_game tally_game = {
    .name = "tally",
    .input = {TR_STRUCT(TallyInput), .fields = {TR_FIELD(TallyInput, amount), TR_FIELD(TallyInput, button)}},
    .define = define,
    .start = start,
    .bot = bot,
};
