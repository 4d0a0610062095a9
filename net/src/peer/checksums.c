#include "checksums.h"

#include <treering/checksum.h>

#include <inttypes.h>

enum { INTERVAL = 4 /* ticks */, OURS = 0 };

/* The checksums of one tick, by machine, as far as they are known. */
typedef struct tr_checked_tick {
    uint64_t tick;
    uint32_t known;
    uint64_t checksums[TR_MAX_PEERS + 1];
} checked_tick;

bool tr_checksums_init(tr_checksums *checksums, tr_driver *driver) {
    *checksums = (tr_checksums){.driver = driver, .capacity = tr_stream_capacity(driver) / INTERVAL + 2};
    checksums->ring = tr_alloc_zero(&driver->session->allocator, checksums->capacity, sizeof *checksums->ring);
    return checksums->ring != NULL;
}

void tr_checksums_restart(tr_checksums *checksums, uint64_t checksum) {
    checksums->latest = (tr_tick_checksum){checksums->driver->reached, checksum};
    memset(checksums->ring, 0, checksums->capacity * sizeof *checksums->ring);
}

void tr_checksums_forget(tr_checksums *checksums, tr_seat machine) {
    for (uint32_t i = 0; i < checksums->capacity; i++) {
        checksums->ring[i].known &= ~(1U << machine);
    }
}

void tr_checksums_report(tr_checksums *checksums, tr_seat machine, uint64_t tick) {
    const tr_driver *driver = checksums->driver;
    if (!checksums->mismatch[machine]) {
        checksums->mismatch[machine] = TR_MAX(tick, 1);
        tr_session_notify(driver->session, TR_MATCH_DESYNC, machine, driver->first_tick + tick, TR_BYE_QUIETLY,
                          "seat %d has another checksum at tick %" PRIu64, machine, driver->first_tick + tick);
    }
}

static void compare(tr_checksums *checksums, const checked_tick *checked, tr_seat machine) {
    if (checked->known & 1U << OURS && checked->known & 1U << machine) {
        checksums->driver->session->stats.checksums_compared++;
        if (checked->checksums[machine] != checked->checksums[OURS]) {
            tr_checksums_report(checksums, machine, checked->tick);
        }
    }
}

void tr_checksums_add(tr_checksums *checksums, tr_seat machine, tr_tick_checksum theirs) {
    const tr_driver *driver = checksums->driver;
    if ((theirs.tick % INTERVAL != 0 && theirs.tick != driver->last_tick) || theirs.tick > tr_stream_horizon(driver)) {
        return;
    }
    checked_tick *checked = &checksums->ring[(theirs.tick - 1) / INTERVAL % checksums->capacity];
    if (checked->tick < theirs.tick) {
        *checked = (checked_tick){.tick = theirs.tick};
    }
    if (checked->tick != theirs.tick || checked->known & 1U << machine) {
        return;
    }
    checked->known |= 1U << machine;
    checked->checksums[machine] = theirs.checksum;
    TR_EACH_SEAT(other, driver) {
        if (machine == OURS || other == machine) {
            compare(checksums, checked, other);
        }
    }
}

tr_status tr_checksums_advance(tr_checksums *checksums) {
    const tr_driver *driver = checksums->driver;
    /* Local play has nobody to compare with. */
    if (!driver->session->transport.poll) {
        checksums->latest.tick = tr_driver_final(driver);
        return TR_OK;
    }
    for (;;) {
        tr_tick_checksum next = {TR_MIN((checksums->latest.tick / INTERVAL + 1) * INTERVAL, driver->last_tick), 0};
        if (next.tick > tr_driver_final(driver) || next.tick == checksums->latest.tick) {
            return TR_OK;
        }
        const tr_status status = tr_checksum(driver->world, driver->first_tick + next.tick, &next.checksum);
        if (status) {
            return status;
        }
        checksums->latest = next;
        tr_checksums_add(checksums, OURS, next);
    }
}
