/* `treering meet`: a rendezvous on a UDP port. */
#include "cli/command.h"
#include "cli/json_report.h"
#include "common/endpoint.h"
#include "common/output.h"
#include "common/real_time.h"
#include "rendezvous.h"

#include <stdlib.h>

enum { MAX_BLOCK = 32 * 1024 };

/* A connection's buffer could grow to megabytes, and anyone may connect. Members need only a few bytes of it. */
static void *allocate_small(void *user, size_t size) {
    const bool *running = user;
    return *running && size > MAX_BLOCK ? NULL : malloc(size);
}

static void release(void *user, void *block) {
    (void)user;
    free(block);
}

static cli_exit report(const cli_common *common, const rendezvous_stats *stats) {
    if (common->json) {
        return cli_print_json(json_pack("{s:o, s:o, s:o, s:o}", "entered", cli_json_count(stats->entered), "refused",
                                        cli_json_count(stats->refused), "passed", cli_json_count(stats->passed),
                                        "dropped", cli_json_count(stats->dropped)),
                              CLI_OK);
    }
    cli_say("%" PRIu64 " members entered and %" PRIu64 " were refused; %" PRIu64 " messages passed and %" PRIu64
            " were dropped",
            stats->entered, stats->refused, stats->passed, stats->dropped);
    return CLI_OK;
}

cli_exit cli_meet(int argc, char **argv) {
    static rendezvous service; /* too large for a stack */
    endpoint_options where = {.port = MEET_DEFAULT_PORT};
    cli_table table = {0};
    endpoint_add_address_options(&where, &table);
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &common, &code)) {
        return code;
    }
    bool running = false;
    tr_error error;
    tr_udp *udp = tr_udp_create(&(tr_udp_desc){.bind = where.bind,
                                               .port = (uint16_t)where.port,
                                               .max_connections = RENDEZVOUS_MAX_MEMBERS,
                                               .key = &meet_public_key,
                                               .allocator = {allocate_small, release, &running}},
                                &error);
    if (!udp) {
        return cli_complain(CLI_BAD_USAGE, "%s", error.message);
    }
    running = true;
    cli_catch_stop();
    endpoint_announce(&(endpoint){.options = &where, .udp = udp});
    service.transport = tr_udp_transport(udp);
    while (cli_next_frame()) {
        rendezvous_update(&service, cli_now());
    }
    tr_udp_destroy(udp);
    return report(&common, &service.stats);
}
