#include "join_log.h"

#include "expect.h"

static void add_entry(tr_world *world, tr_seat seat, bool joined) {
    tr_add_child(world, tr_scene(world), JOIN_LOG_ENTRY, &(JoinLogEntry){tr_now(world), (uint16_t)seat, joined});
}

static void log_join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    add_entry(world, seat, true);
}

static void log_leave(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    add_entry(world, seat, false);
}

static void take_tip(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)user;
    Tally *tally = tr_write(world, tr_find_child(world, tr_scene(world), TALLY, seat), TALLY);
    if (tally) {
        tally->mix = tally->mix * 31 + (uint32_t)((const Number *)payload)->n;
    }
}

static void define(tr_world *world, void *context) {
    tally_game.define(world, context);
    tr_register(world, &(tr_type_desc){TR_STRUCT(JoinLogEntry), .handle = JOIN_LOG_ENTRY,
                                       .fields = {TR_FIELD(JoinLogEntry, tick), TR_FIELD(JoinLogEntry, seat),
                                                  TR_FIELD(JoinLogEntry, joined)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}, .handle = TIP,
                                       .category = TR_COMMAND});
    tr_add_system(world, &(tr_system_desc){"sign in", .on_join = log_join, .writes = {JOIN_LOG_ENTRY}});
    tr_add_system(world, &(tr_system_desc){"sign out", .on_leave = log_leave, .writes = {JOIN_LOG_ENTRY}});
    tr_add_system(world, &(tr_system_desc){"tip", .type = TIP, .on_command = take_tip, .writes = {TALLY}});
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    tally_game.bot(world, seat, seed, turn, context);
    tr_rng rng = tr_rng_seed(~seed * TR_MAX_SEATS + seat, tr_now(world));
    if (tr_rng_below(&rng, 16) == 0) {
        turn->command = TIP;
        ((Number *)turn->payload)->n = (int32_t)tr_rng_below(&rng, 1000);
    }
}

tr_game join_log_game(void) {
    tr_game game = tally_game;
    game.name = "join_log";
    game.define = define;
    game.bot = bot;
    return game;
}

const JoinLogEntry *join_log_next(tr_world *world, tr_id *node) {
    *node = node->bits ? tr_next_sibling(world, *node) : tr_first_child(world, tr_scene(world), JOIN_LOG_ENTRY);
    return node->bits ? tr_read(world, *node, JOIN_LOG_ENTRY) : NULL;
}
