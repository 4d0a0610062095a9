/* Writes the files that the viewer's tests open into the working folder. Each replay has 400 ticks, and a keyframe in
 * every hundredth. Seat 1 climbs in the ticks that 3 divides, and sends an Order in tick 77. Seat 2 leaves in tick 150,
 * and joins in tick 220. A snapshot of each replay's tick 140 is saved beside it. */
#include "odd.h"

#include <stdio.h>
#include <stdlib.h>

static void check(tr_world *world, tr_status status) {
    if (status) {
        (void)fprintf(stderr, "%s\n", tr_world_error(world)->message);
        exit(1);
    }
}

static void play_tick(tr_world *world, tr_tick tick, tr_tick other_input_tick) {
    const OddInput inputs[2] = {{.climb = (int8_t)(tick % 3 == 0)},
                                {.climb = (int8_t)(tick == other_input_tick ? -5 : 0)}};
    if (tick == 77) {
        check(world, tr_submit(world, &(tr_command){.type = ORDER, .seat = 1, .payload = &(Order){12}}));
    }
    if (tick == 150 || tick == 220) {
        check(world, tr_submit(world, &(tr_command){.kind = tick == 150 ? TR_LEAVE : TR_JOIN, .seat = 2}));
    }
    check(world, tr_step(world, inputs));
}

static void record(const char *name, tr_tick stray_tick, tr_tick other_input_tick) {
    char path[64];
    tr_game game = odd_game;
    tr_error error;
    game.context = &stray_tick;
    tr_world *world = tr_game_start(&(tr_match_desc){.game = &game, .seats = 2}, 0, NULL, &error);
    if (!world) {
        (void)fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
    (void)snprintf(path, sizeof path, "%s.replay", name);
    check(world,
          tr_record_start(world, &(tr_record_desc){.file.path = path, .keyframe_interval = 100, .flush_interval = 10}));
    for (tr_tick tick = 1; tick <= 400; tick++) {
        play_tick(world, tick, other_input_tick);
        if (tick == 140) {
            tr_snapshot *snapshot = tr_snapshot_take(world, tick, NULL, 0);
            (void)snprintf(path, sizeof path, "%s.snapshot", name);
            check(world, snapshot ? tr_snapshot_save(snapshot, &(tr_file){.path = path}, NULL) : TR_ERR_NO_MEMORY);
            tr_snapshot_destroy(snapshot);
        }
    }
    check(world, tr_record_stop(world));
    tr_world_destroy(world);
}

int main(void) {
    record("odd", 0, 0);
    record("astray", 130, 0);
    record("steered", 0, 90);
    return 0;
}
