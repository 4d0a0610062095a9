/* The fuzz targets. Each runs one script, and aborts if an invariant breaks. */
#ifndef FUZZ_TARGETS_H
#define FUZZ_TARGETS_H

#include "script.h"

/* True if the script got past the parser: a state was loaded, ticks were played, or a handshake ended well. */
typedef bool target_fn(uint8_t options, script s);
target_fn fuzz_snapshot, fuzz_replay, fuzz_member, fuzz_guest, fuzz_client, fuzz_server, fuzz_follower, fuzz_relay,
    fuzz_secure, fuzz_connection, fuzz_meet;

/* Appends a target's seed of that number, made from a real file or match. False if there is none. */
typedef bool seed_fn(memfile *out, uint32_t number);
seed_fn seed_snapshot, seed_replay, seed_member, seed_guest, seed_client, seed_server, seed_follower, seed_relay,
    seed_secure, seed_connection, seed_meet;

typedef struct target {
    const char *name;
    target_fn *run;
    seed_fn *seed;
} target;

/* Exits if there is none. */
const target *target_named(const char *name);
bool target_run(const target *t, const uint8_t *bytes, size_t size);

#endif
