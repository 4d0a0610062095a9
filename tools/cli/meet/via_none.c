/* Stands in for via.c in a build without ICE. */
#include "common/output.h"
#include "via.h"

static cli_exit refuse(void) {
    return cli_complain(CLI_BAD_USAGE, "--via needs a build with libnice and libsodium, and this one has not both");
}

cli_exit via_open(via **opened, const via_options *options, endpoint *end, const endpoint_options *where, uint64_t seed,
                  uint64_t timeout_ns) {
    (void)opened, (void)options, (void)end, (void)where, (void)seed, (void)timeout_ns;
    return refuse();
}

cli_exit via_find_player(via *v, uint64_t timeout_ns, const char **address) {
    (void)v, (void)timeout_ns, (void)address;
    return refuse();
}

void via_take_joiners(via *v, bool takes) {
    (void)v, (void)takes;
}

via_path via_path_to(const via *v, const char *address) {
    (void)v, (void)address;
    return VIA_NO_PATH;
}

void via_close(via *v) {
    (void)v;
}
