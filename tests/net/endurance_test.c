/* Long play on a bad network, while a third player keeps coming and going. A long run is ten hours. */
#include "support/expect.h"
#include "support/machine_group.h"

enum { SECOND = 60, VISIT = 20 * SECOND, STAY = 12 * SECOND, LATE = FEATURE_GAME_SEATS, QUARTERS = 4 };
enum { HEAPS = FEATURE_GAME_SEATS + 2, CAP = 4 << 20, IN_FLIGHT = 4096 };

/* What each machine, and then the network, held just before the last visit of each quarter of the match. */
static size_t held[QUARTERS][HEAPS];

static heap *heap_of(machine_group *p, uint32_t i) {
    return i <= FEATURE_GAME_SEATS ? &p->machines[i].memory : &p->memory;
}

static void visit(machine_group *p, size_t *bytes) {
    for (uint32_t i = 0; i < HEAPS; i++) {
        bytes[i] = heap_of(p, i)->bytes;
    }
    machine_group_add(p, LATE);
}

/* Pooled buffers creep up to the largest tick that each has met, so the second half may add a sixteenth. */
static void require_flat(machine_group *p) {
    for (uint32_t i = 0; i < HEAPS; i++) {
        if (held[0][i] > 0) {
            cr_log_info("%s, heap %d: %zu %zu %zu %zu bytes, and at most %zu", p->common.name, i, held[0][i],
                        held[1][i], held[2][i], held[3][i], heap_of(p, i)->peak);
            cr_expect_leq(held[3][i], held[1][i] + held[1][i] / 16 + IN_FLIGHT, "heap %d grew from %zu to %zu", i,
                          held[1][i], held[3][i]);
        }
    }
}

static void play(machine_group *p) {
    const uint64_t ticks = p->common.ticks;
    const machine *host = &p->machines[!p->common.served];
    for (uint64_t frame = 0; !machine_group_finished(p); frame++) {
        require(frame < 2 * ticks, "the match is stuck at tick %d", (int)tr_now(host->world));
        if (frame % VISIT == SECOND && tr_now(host->world) + VISIT < ticks) {
            visit(p, held[tr_now(host->world) * QUARTERS / ticks]);
        } else if (frame % VISIT == STAY && p->machines[LATE].world) {
            machine_group_remove(p, LATE, frame / VISIT % 2);
        }
        machine_group_frame(p);
    }
}

static void endure(bool served) {
    static const tr_key key = {{1}};
    const uint64_t ticks = (uint64_t)SECOND * 60 * (long_run() ? 600 : 12);
    machine_group p = {
        {served, .ticks = ticks, .window = 16, .key = &key, .name = served ? "served" : "peers"},
        {.latency_us = 40000, .jitter_us = 15000, .loss_ppm = 50000, .duplicate_ppm = 10000, .reorder_ppm = 10000}};
    for (uint32_t i = 0; i < HEAPS; i++) {
        heap_of(&p, i)->cap = CAP;
    }
    machine_group_open(&p);
    play(&p);
    const machine *host = &p.machines[!served];
    const machine *stayer = &p.machines[2];
    if (served) {
        require_machines_agree(p.machines);
    } else {
        cr_assert_eq(machine_checksum(&p.machines[1]), machine_checksum(&p.machines[2]));
    }
    cr_assert_geq(host->events[TR_MATCH_DISCONNECTED], ticks / VISIT - 2);
    cr_assert(stayer->sprites > ticks / 4 && stayer->effects[TR_CONFIRMED] > ticks / 4 && stayer->bets > ticks / 8);
    require_flat(&p);
    machine_group_close(&p);
}

Test(endurance, peers_hold_memory_flat) {
    endure(false);
}

Test(endurance, a_server_and_its_clients_hold_memory_flat) {
    endure(true);
}
