#include "roll_game.h"

#include "expect.h"
#include "foreign_word.h"

#include <stdlib.h>

static tr_id entry_node(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), ROLL_ENTRY, seat);
}

const Entry *roll_entry(tr_world *world, tr_seat seat) {
    return tr_read(world, entry_node(world, seat), ROLL_ENTRY);
}

static Entry *note_deed(tr_world *world, roll_context *context, tr_command_kind kind, tr_seat seat, uint32_t number) {
    Entry *entry = tr_write(world, entry_node(world, seat ? seat : 1), ROLL_ENTRY);
    Entry *first = tr_write(world, entry_node(world, 1), ROLL_ENTRY);
    /* The place comes from the state, so a step that is undone takes back what it has written down. */
    if (first && context->inputs) {
        if (first->deeds >= context->deed_capacity) {
            context->deed_capacity = 2 * ((size_t)first->deeds + 1);
            /* NOLINTNEXTLINE(*realloc*): failure is fatal */
            context->deeds = realloc(context->deeds, context->deed_capacity * sizeof *context->deeds);
        }
        require(context->deeds, "out of memory");
        context->deeds[first->deeds] = (roll_deed){tr_now(world), kind, seat, number};
    }
    if (first) {
        first->deeds++;
    }
    if (entry) {
        entry->mix = entry->mix * 1000003 + tr_now(world) * 7 + kind + number;
    }
    return entry;
}

static void join(tr_world *world, tr_seat seat, void *user) {
    if (seat == ((roll_context *)user)->refused_seat) {
        tr_fail(world, "this seat is not welcome");
        return;
    }
    Entry *entry = note_deed(world, user, TR_JOIN, seat, 0);
    if (entry) {
        entry->joins++;
    }
}

static void leave(tr_world *world, tr_seat seat, void *user) {
    Entry *entry = note_deed(world, user, TR_LEAVE, seat, 0);
    if (entry) {
        entry->leaves++;
    }
}

static void take_note(tr_world *world, tr_seat seat, const void *payload, void *user) {
    const uint32_t number = ((const RollNote *)payload)->number;
    if (number == ROLL_BAD_NOTE) {
        tr_fail(world, "a bad note");
        return;
    }
    Entry *entry = note_deed(world, user, TR_DELIVER, seat, number);
    if (entry) {
        entry->notes++;
    }
}

static void take_letter(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)world, (void)node, (void)payload, (void)user;
}

static void mix_input(tr_world *world, tr_id node, void *value, void *user) {
    roll_context *context = user;
    Entry *entry = value;
    const tr_tick now = tr_now(world);
    const tr_seat seat = (tr_seat)tr_key_of(world, node);
    if (seat == 1) {
        context->deed_count = entry->deeds;
    }
    const RollInput input = *(const RollInput *)tr_input(world, seat);
    if (input.keys == ROLL_POISON || (entry->flaw && context->flaw_fails)) {
        tr_fail(world, entry->flaw ? "a flaw" : "a poisoned input");
        return;
    }
    entry->mix = entry->mix * 31 + input.keys + ((const RollInput *)tr_previous_input(world, seat))->keys / 2;
    entry->flaw += seat == 1 && (now == context->flaw_at || (context->flaw_period && now % context->flaw_period == 0));
    if (context->inputs) {
        context->inputs[(now - context->first_tick - 1) * tr_seat_count(world) + seat - 1] = input;
    }
}

static void chime(tr_world *world, void *user) {
    roll_context *context = user;
    context->steps++;
    if (context->fail_from && tr_now(world) >= context->fail_from) {
        tr_fail(world, "an asset is missing");
    } else if (tr_now(world) % ROLL_CHIME_PERIOD == 0) {
        tr_emit(world, &(tr_effect_desc){.type = ROLL_CHIME});
    }
}

static void mix_foreign(tr_world *world, void *user) {
    (void)user;
    uint64_t *word = tr_foreign_write(world, ROLL_FOREIGN);
    for (tr_seat seat = 1; word && seat <= tr_seat_count(world); seat++) {
        *word = *word * 31 + ((const RollInput *)tr_input(world, seat))->keys;
    }
}

static void define(tr_world *world, void *context) {
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Entry), .handle = ROLL_ENTRY,
                                .fields = {TR_FIELD(Entry, mix), TR_FIELD(Entry, joins), TR_FIELD(Entry, leaves),
                                           TR_FIELD(Entry, notes), TR_FIELD(Entry, deeds), TR_FIELD(Entry, flaw)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(RollNote), .handle = ROLL_NOTE, .category = TR_COMMAND,
                                       .fields = {TR_FIELD(RollNote, number), TR_ARRAY(RollNote, padding)}});
    tr_register(world, &(tr_type_desc){"Chime", .handle = ROLL_CHIME, .category = TR_EFFECT});
    tr_register(world, &(tr_type_desc){"Letter", .handle = ROLL_LETTER, .category = TR_MESSAGE});
    tr_add_system(world, &(tr_system_desc){"join", .on_join = join, .user = context});
    tr_add_system(world, &(tr_system_desc){"leave", .on_leave = leave, .user = context});
    tr_add_system(world, &(tr_system_desc){"note", .type = ROLL_NOTE, .on_command = take_note, .user = context});
    tr_add_system(world, &(tr_system_desc){"letter", .type = ROLL_LETTER, .on_message = take_letter});
    tr_add_system(
        world, &(tr_system_desc){"mix", .type = ROLL_ENTRY, .update = mix_input, .reads_input = true, .user = context});
    tr_add_system(world, &(tr_system_desc){"chime", .run = chime, .user = context});
    if (((const roll_context *)context)->has_foreign) {
        tr_register_foreign(world, &(tr_foreign_desc){"Word", ROLL_FOREIGN, calloc(1, sizeof(uint64_t)), save_word,
                                                      load_word, .release = free});
        tr_add_system(world,
                      &(tr_system_desc){"foreign", .run = mix_foreign, .reads_input = true, .writes = {ROLL_FOREIGN}});
    }
}

static void start(tr_world *world, const void *setup, size_t size, void *context) {
    (void)setup, (void)size, (void)context;
    for (uint32_t seat = 1; seat <= tr_seat_count(world); seat++) {
        tr_create(world, &(tr_node_desc){.type = ROLL_ENTRY, .key = seat});
    }
}

tr_game roll_game(roll_context *context) {
    return (tr_game){.name = "roll",
                     .input = {TR_STRUCT(RollInput), .fields = {TR_FIELD(RollInput, keys)}},
                     .define = define,
                     .start = start,
                     .context = context};
}

RollInput roll_turn(uint64_t seed, tr_seat seat, tr_tick tick) {
    tr_rng rng = tr_rng_seed(seed * 1000 + seat, (tick + seat * UINT64_C(3)) / 10);
    return (RollInput){1 + tr_rng_below(&rng, 1U << 30)};
}

uint64_t roll_straight_checksum(const roll_context *written, tr_match_desc match, uint64_t ticks) {
    roll_context plain = {.has_foreign = written->has_foreign};
    const tr_game game = roll_game(&plain);
    tr_error error;
    match.game = &game;
    match.late_seats = match.seats;
    tr_world *world = tr_game_start(&match, 0, NULL, &error);
    require(world, "%s", error.message);
    size_t next = 0;
    for (uint64_t i = 0; i < ticks; i++) {
        for (; next < written->deed_count && written->deeds[next].tick == tr_now(world) + 1; next++) {
            const roll_deed *deed = &written->deeds[next];
            const RollNote note = {deed->number};
            require_ok(world,
                       tr_submit(world, &(tr_command){deed->kind == TR_DELIVER ? ROLL_NOTE : (tr_type){0},
                                                      .seat = deed->seat, .kind = deed->kind, .payload = &note}));
        }
        require_ok(world, tr_step(world, &written->inputs[i * match.seats]));
    }
    const uint64_t checksum = checksum_now(world);
    tr_world_destroy(world);
    return checksum;
}
