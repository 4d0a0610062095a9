/* Entity systems and spatial indexes when each allocation fails in turn, also in the middle of reuse. The call that
 * fails is made again, and every tick must end as if none had failed. */
#include "model/entity_game.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/serial_jobs.h"

#include <inttypes.h>

enum { UNITS = 36, TICKS = 4, ROLLBACKS = 2 };

typedef struct play {
    entity_game game;
    heap memory;
    serial_jobs order;
    tr_world *world;
    eg_input inputs[TICKS + 1][EG_SEATS];
    uint64_t digest;   /* of the checksums of all ticks, after each rollback */
    uint64_t reused;   /* calls */
    bool in_rollback;  /* is where memory ran out */
    uint64_t at_start; /* allocations */
} play;

static bool ran_out(play *p, tr_status status, const tr_error *error) {
    require(!status || (status == TR_ERR_NO_MEMORY && p->memory.fail_from),
            "seed %" PRIu64 ", allocation %" PRIu64 ": %s", p->game.seed, p->memory.fail_from, error->message);
    p->memory.recovers |= status != TR_OK;
    return status != TR_OK;
}

#define retry(p, call)                                     \
    while (ran_out(p, call, tr_world_error((p)->world))) { \
    }

static void catch_up(play *p) {
    while (tr_now(p->world) < TICKS) {
        retry(p, tr_step(p->world, p->inputs[tr_now(p->world) + 1]));
    }
    for (tr_tick tick = 0; tick <= TICKS; tick++) {
        uint64_t checksum = 0;
        retry(p, tr_checksum(p->world, tick, &checksum));
        p->digest = p->digest * 31 + checksum;
    }
}

/* A rollback that fails may leave the world at an earlier tick. */
static void roll_back(play *p, tr_tick from, tr_seat seat) {
    p->inputs[from + 1][seat - 1].buttons++;
    const tr_rollback_desc desc = {.tick = from, .inputs = p->inputs[from + 1]};
    while (ran_out(p, tr_roll_back(p->world, &desc), tr_world_error(p->world))) {
        p->in_rollback = true;
    }
    catch_up(p);
}

/* With `only_one`, later allocations succeed even if the engine has not reported the failure. */
static void run(play *p, uint64_t seed, uint64_t failing, bool only_one) {
    *p = (play){.memory = {.fail_from = failing, .fill = 0xA5, .recovers = only_one}};
    entity_game_make(&p->game, seed, UNITS);
    const tr_allocator allocator = heap_allocator(&p->memory);
    const tr_jobs jobs = serial_jobs_of(&p->order);
    for (tr_error error;
         !(p->world = tr_game_start(&(tr_match_desc){&p->game.game, EG_SEATS}, TICKS, &allocator, &error));) {
        ran_out(p, error.status, &error);
    }
    p->at_start = p->memory.allocations;
    retry(p, tr_set_jobs(p->world, seed % 2 ? NULL : &jobs));
    catch_up(p);
    for (tr_seat seat = 1; seat <= (tr_seat)EG_SEATS; seat++) {
        roll_back(p, (EG_SEATS - seat) % ROLLBACKS, seat);
    }
    p->reused = entity_game_calls(p->world).reused;
    tr_world_destroy(p->world);
    require(p->memory.bytes == 0, "seed %" PRIu64 ", allocation %" PRIu64 ": a leak", seed, failing);
}

Test(entity_memory, is_reported_leaks_nothing_and_changes_no_result_whichever_allocation_fails) {
    static play whole, starved;
    uint64_t in_rollbacks = 0;
    uint64_t reused = 0;
    for (uint64_t seed = 1; seed <= seed_count(2); seed++) {
        run(&whole, seed, 0, false);
        reused += whole.reused;
        /* The games all start alike. */
        for (uint64_t n = seed == 1 ? 1 : whole.at_start; n <= whole.memory.allocations; n++) {
            run(&starved, seed, n, (n + seed / 2) % 2);
            require(starved.digest == whole.digest, "seed %" PRIu64 ", allocation %" PRIu64 ": another result", seed,
                    n);
            in_rollbacks += starved.in_rollback;
        }
    }
    cr_log_info("memory ran out in %" PRIu64 " rollbacks", in_rollbacks);
    cr_assert(reused > 0 && in_rollbacks > 10);
}
