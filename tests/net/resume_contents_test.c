/* Resuming from a snapshot that carries messages from other scenes, or that an earlier version of the game saved. */
#include "support/peer_match.h"
#include "support/served_match.h"
#include "support/tally.h"

enum { SAVED_AT = 20, TICKS = 200 };

static const tr_type PARCEL = {2}, WALLET = {3};

typedef struct OldWallet {
    int16_t coins;
} OldWallet;

typedef struct Wallet {
    int32_t gems, gold;
} Wallet;

static void deliver(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)user;
    Wallet *wallet = tr_write(world, node, WALLET);
    wallet->gold += ((const Number *)payload)->n;
}

static void define_common(tr_world *world) {
    tally_game.define(world, NULL);
    register_number(world, &(tr_type_desc){"Parcel", .category = TR_MESSAGE, .handle = PARCEL});
}

/* It never runs, since the first version is saved as soon as it has a parcel. */
static void deliver_old(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)node, (void)payload, (void)user;
    tr_fail(world, "the first version has got a parcel");
}

static void define_first(tr_world *world, void *context) {
    (void)context;
    define_common(world);
    tr_register(world,
                &(tr_type_desc){
                    "Wallet", sizeof(OldWallet), _Alignof(OldWallet), {TR_FIELD(OldWallet, coins)}, .handle = WALLET});
    tr_add_system(world, &(tr_system_desc){"deliver", .type = PARCEL, .on_message = deliver_old});
}

static void define_second(tr_world *world, void *context) {
    (void)context;
    define_common(world);
    tr_register(world, &(tr_type_desc){TR_STRUCT(Wallet), .fields = {TR_FIELD(Wallet, gems), TR_FIELD(Wallet, gold)},
                                       .handle = WALLET});
    tr_add_system(world, &(tr_system_desc){"deliver", .type = PARCEL, .on_message = deliver});
    tr_add_migration(world, &(tr_migration_desc){"Wallet", "coins", .renamed_to = "gold", .before_version = 2});
    tr_add_migration(world, &(tr_migration_desc){"Wallet", .defaults = &(Wallet){.gems = 3}});
}

static tr_game game_of(uint32_t version) {
    tr_game game = tally_game;
    game.version = version;
    game.define = version == 1 ? define_first : define_second;
    return game;
}

static tr_id wallet_id;

/* The wallet has 100, and two parcels are on their way to it. */
static tr_snapshot *save(uint32_t version, int32_t parcel) {
    const tr_game game = game_of(version);
    tr_world *world = tr_game_start(&(tr_match_desc){&game, 2}, 0, NULL, NULL);
    const void *value = version == 1 ? (const void *)&(OldWallet){100} : &(Wallet){3, 100};
    wallet_id = tr_create(world, &(tr_node_desc){.type = WALLET, .value = value});
    run_ticks(world, SAVED_AT);
    require_ok(world, tr_submit(world, &(tr_command){PARCEL, .payload = &(Number){parcel}, .to = wallet_id}));
    require_ok(world, tr_submit(world, &(tr_command){PARCEL, .payload = &(Number){20}, .to = wallet_id}));
    tr_snapshot *saved = tr_snapshot_take(world, SAVED_AT, NULL, 0);
    tr_world_destroy(world);
    return saved;
}

static void require_delivered_once(tr_world *world) {
    const Wallet *wallet = tr_read(world, wallet_id, WALLET);
    require(wallet && wallet->gold == 125 && wallet->gems == 3, "the wallet has %d gold", wallet ? wallet->gold : -1);
}

Test(resume_contents, every_peer_delivers_the_carried_messages_once_in_either_version) {
    const tr_game game = game_of(2);
    for (uint64_t seed = 0; seed < seed_count(12); seed++) {
        tr_snapshot *saved = save(1 + seed % 2, 5);
        peer_match *t =
            peer_match_open(&(peer_match_desc){&game, .ticks = TICKS, .seed = seed, .conditions = {seed % 4 * 30000},
                                               .from = saved, .snapshot_holders = (uint32_t)(1 + seed % 3) << 1});
        peer_match_add(t, &(peer_match_arrival){0});
        peer_match_require_agreement(t);
        for (uint32_t number = 1; number <= 3; number++) {
            require_delivered_once(t->peers[number].world);
        }
        peer_match_close(t);
        tr_snapshot_destroy(saved);
    }
}

static void give_each_its_own(tr_peer_desc *desc, void *user) {
    desc->from = ((tr_snapshot **)user)[desc->seat - 1];
}

Test(resume_contents, two_snapshots_that_differ_only_in_their_messages_are_refused) {
    const tr_game game = game_of(2);
    tr_snapshot *saved[] = {save(2, 5), save(2, 6)};
    peer_match *t = peer_match_open(&(peer_match_desc){&game, .tweak = give_each_its_own, .user = saved});
    peer_match_play(t, 1000);
    cr_assert_str_eq(peer_match_only_event(t, 1, TR_MATCH_REFUSED)->message,
                     "seat 2 resumes from a different snapshot");
    peer_match_close(t);
    tr_snapshot_destroy(saved[0]);
    tr_snapshot_destroy(saved[1]);
}

Test(resume_contents, a_server_delivers_the_carried_messages_once_in_either_version_and_records_them) {
    const tr_game game = game_of(2);
    for (uint32_t version = 1; version <= 2; version++) {
        tr_snapshot *saved = save(version, 5);
        served_match *v =
            served_match_open(&(served_match_desc){&game, .ticks = TICKS, .unwatched = true, .conditions = {30000},
                                                   .server = {.min_clients = 2, .from = saved}});
        memfile file = {0};
        require_ok(v->world, tr_record_start(v->world, &(tr_record_desc){.file = memfile_io(&file)}));
        served_match_finish(v);
        require_delivered_once(v->world);
        require_delivered_once(v->clients[1]->world);
        served_match_close(v);
        tr_replay *replay = tr_replay_open(&(tr_replay_desc){.file = memfile_io(&file), .game = &game}, NULL);
        cr_assert(replay && !tr_replay_verify(replay, TICKS));
        tr_replay_close(replay);
        memfile_free(&file);
        tr_snapshot_destroy(saved);
    }
}

Test(resume_contents, a_match_that_is_saved_again_before_its_first_tick_keeps_the_carried_messages) {
    const tr_game game = game_of(2);
    tr_snapshot *saved = save(2, 5);
    for (int round = 0; round < 2; round++) {
        served_match *v = served_match_open(&(served_match_desc){&game, .ticks = TICKS, .unwatched = true,
                                                                 .server = {.min_clients = 2, .from = saved}});
        tr_snapshot *again = tr_snapshot_take(v->world, SAVED_AT, NULL, 0);
        served_match_finish(v);
        require_delivered_once(v->world);
        served_match_close(v);
        tr_snapshot_destroy(saved);
        saved = again;
    }
    tr_snapshot_destroy(saved);
}
