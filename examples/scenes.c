/* A message between two scenes: a mine sends gold to a chest in a town, and later to a chest that is gone. */
#include <inttypes.h>
#include <stdio.h>
#include <treering/treering.h>

typedef struct Chest {
    uint32_t gold;
} Chest;

typedef struct Deposit {
    uint32_t gold;
} Deposit;

static const tr_type CHEST = {1}, DEPOSIT = {2};
enum { MINE, TOWN, SCENES }; /* the locations */

static void receive(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)user;
    const Deposit *deposit = payload;
    Chest *chest = tr_write(world, node, CHEST);
    if (chest) {
        chest->gold += deposit->gold;
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Chest), .fields = {TR_FIELD(Chest, gold)}, .handle = CHEST});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Deposit), .fields = {TR_FIELD(Deposit, gold)}, .handle = DEPOSIT,
                                       .category = TR_MESSAGE});
    tr_add_system(world,
                  &(tr_system_desc){.name = "receive", .type = DEPOSIT, .on_message = receive, .writes = {CHEST}});
}

/* An id holds its scene's location, so the address alone says where a message must go. */
static void route(tr_world *world, const tr_command *message, tr_status status, void *user) {
    (void)world;
    tr_world **scenes = user;
    const Deposit *deposit = message->payload;
    const uint32_t location = tr_location_of(message->to);
    if (status == TR_OK) {
        status = location < SCENES ? tr_submit(scenes[location], message) : TR_ERR_GONE;
    }
    printf("  router: %" PRIu32 " gold for location %" PRIu32 ": %s\n", deposit->gold, location,
           tr_status_name(status));
}

/* Neither scene keeps history, so each tick is final at once, and its messages leave at once. */
static bool step_both(tr_world **scenes) {
    return tr_step(scenes[MINE], NULL) == TR_OK && tr_step(scenes[TOWN], NULL) == TR_OK;
}

static bool trade(tr_world **scenes) {
    const tr_id chest = tr_add_child(scenes[TOWN], tr_scene(scenes[TOWN]), CHEST, NULL);

    puts("The mine sends 25 gold.");
    if (tr_send(scenes[MINE], chest, DEPOSIT, &(Deposit){25}) != TR_OK || !step_both(scenes)) {
        return false;
    }
    const Chest *filled = tr_read(scenes[TOWN], chest, CHEST);
    printf("The chest holds %" PRIu32 ".\n", filled ? filled->gold : 0);

    puts("The chest is disposed, and the mine sends 10 more.");
    return tr_dispose(scenes[TOWN], chest) == TR_OK && tr_send(scenes[MINE], chest, DEPOSIT, &(Deposit){10}) == TR_OK &&
           step_both(scenes);
}

int main(void) {
    const tr_game game = {.name = "scenes", .define = define};
    tr_world *scenes[SCENES] = {0};
    bool ok = true;
    for (uint32_t location = 0; ok && location < SCENES; location++) {
        scenes[location] = tr_game_start(&(tr_match_desc){.game = &game, .location = location}, 0, NULL, NULL);
        ok = scenes[location] && tr_set_router(scenes[location], route, scenes) == TR_OK;
    }
    ok = ok && trade(scenes);

    tr_world_destroy(scenes[MINE]);
    tr_world_destroy(scenes[TOWN]);
    return !ok;
}
