#include "targets.h"

#include <string.h>

const target *target_named(const char *name) {
    static const target targets[] = {{"snapshot", fuzz_snapshot, seed_snapshot},
                                     {"replay", fuzz_replay, seed_replay},
                                     {"member", fuzz_member, seed_member},
                                     {"guest", fuzz_guest, seed_guest},
                                     {"client", fuzz_client, seed_client},
                                     {"server", fuzz_server, seed_server},
                                     {"follower", fuzz_follower, seed_follower},
                                     {"relay", fuzz_relay, seed_relay},
                                     {"secure", fuzz_secure, seed_secure},
                                     {"connection", fuzz_connection, seed_connection},
                                     {"meet", fuzz_meet, seed_meet}};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        if (strcmp(targets[i].name, name) == 0) {
            return &targets[i];
        }
    }
    (void)fprintf(stderr, "there is no fuzz target '%s'\n", name);
    exit(2);
}

bool target_run(const target *t, const uint8_t *bytes, size_t size) {
    script s = {bytes, size};
    const uint8_t options = (uint8_t)script_number(&s, 1);
    return t->run(options, s);
}
