/* Mispredicts, rolls back, and prints the purse. */
#include <treering/treering.h>

#include <stdio.h>

/* So that a static link needs every library that treering depends on. */
tr_udp *(*volatile needs_sodium)(const tr_udp_desc *, tr_error *) = tr_udp_create;
tr_replay *(*volatile needs_zstd)(const tr_replay_desc *, tr_error *) = tr_replay_open;

int main(void) {
    const uint8_t guess = 1;
    const uint8_t truth = 40;
    const tr_match_desc match = {tr_game_entry(), 1};
    const tr_rollback_desc back = {1, &truth};
    tr_error error;
    tr_world *world = tr_game_start(&match, 4, NULL, &error);
    if (!world) {
        puts(error.message);
        return 1;
    }
    tr_status status = tr_step(world, &guess);
    status = status ? status : tr_step(world, &guess);
    status = status ? status : tr_roll_back(world, &back);
    const uint32_t *coins = (const uint32_t *)tr_read(world, tr_scene(world), tr_find_type(world, "Purse"));
    printf("%s, %u coins\n", tr_status_name(status), coins ? (unsigned)*coins : 0);
    tr_world_destroy(world);
    return 0;
}
