#include "endpoint.h"
#include "output.h"

#include <string.h>

#define LOOPBACK "127.0.0.1"
#define EVERYWHERE "0.0.0.0"

void endpoint_add_address_options(endpoint_options *options, cli_table *table) {
    const cli_option own[] = {
        {"port", "P", "UDP port to listen on, or 0 for any free one", .whole = &options->port, .max = UINT16_MAX},
        {"bind", "ADDRESS", EVERYWHERE " lets others in, by IPv4 and IPv6 (default " LOOPBACK ")",
         .text = &options->bind},
    };
    cli_table_add(table, own, CLI_COUNT_OF(own));
}

void endpoint_add_options(endpoint_options *options, cli_table *table) {
    key_add_options(&options->key, table);
    endpoint_add_address_options(options, table);
    conditions_add_options(&options->conditions, table);
}

static cli_exit open_layers(endpoint *end, tr_udp_desc desc) {
    const endpoint_options *options = end->options;
    tr_error error;
    desc.datagrams = end->datagrams;
    if (!end->datagrams) {
        desc.bind = options->bind;
        desc.port = (uint16_t)options->port;
    }
    end->udp = tr_udp_create(&desc, &error);
    if (!end->udp) {
        return cli_complain(CLI_BAD_USAGE, "%s", error.message);
    }
    /* The port keeps processes with the same command line from losing the same packets. */
    end->conditioner = tr_conditioner_create(&(tr_conditioner_desc){.transport = tr_udp_transport(end->udp),
                                                                    .conditions = conditions_of(&options->conditions),
                                                                    .seed = end->seed + tr_udp_port(end->udp)},
                                             &error);
    if (!end->conditioner) {
        return cli_complain(CLI_CHECK_FAILED, "%s", error.message);
    }
    end->transport = tr_conditioner_transport(end->conditioner);
    return CLI_OK;
}

cli_exit endpoint_open(endpoint *end, const endpoint_options *options, tr_udp_desc desc, uint64_t seed) {
    *end = (endpoint){.options = options, .seed = seed};
    desc.key = &end->key;
    const cli_exit code = key_obtain(&options->key, &end->key);
    return code ? code : open_layers(end, desc);
}

cli_exit endpoint_open_over(endpoint *end, const endpoint_options *options, const tr_key *key,
                            const tr_datagrams *datagrams, uint64_t seed) {
    *end = (endpoint){.options = options, .seed = seed, .key = *key, .datagrams = datagrams};
    return open_layers(end, (tr_udp_desc){.key = key});
}

cli_exit endpoint_claim_seat(endpoint *end, tr_seat seat, const tr_key *key) {
    endpoint_close(end);
    return open_layers(end, (tr_udp_desc){.key = key, .identity = seat});
}

void endpoint_close(endpoint *end) {
    if (end->udp && tr_udp_get_stats(end->udp).calls_of_other_versions > 0) {
        cli_complain(CLI_OK, "another version of treering called, and could not join; compare versions with --version");
    }
    tr_conditioner_destroy(end->conditioner);
    tr_udp_destroy(end->udp);
    end->conditioner = NULL;
    end->udp = NULL;
}

static const char *bound_address(const endpoint *end) {
    return end->options->bind ? end->options->bind : LOOPBACK;
}

bool endpoint_is_wildcard(const char *bind) {
    return strcmp(bind, EVERYWHERE) == 0 || strcmp(bind, "::") == 0;
}

endpoint_address endpoint_address_at(const endpoint *end, const char *host) {
    endpoint_address address;
    (void)snprintf(address.text, sizeof address.text, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host,
                   tr_udp_port(end->udp));
    return address;
}

endpoint_address endpoint_own_address(const endpoint *end) {
    return endpoint_address_at(end, bound_address(end));
}

void endpoint_announce(const endpoint *end) {
    cli_complain(CLI_OK, "listening on %s", endpoint_own_address(end).text);
}

static void invite(const endpoint *end, const cli_common *common, tr_seat seat, bool spectates, const tr_key *key) {
    const char *bind = bound_address(end);
    const bool everywhere = endpoint_is_wildcard(bind);
    const bool local = strncmp(bind, "127.", 4) == 0 || strcmp(bind, "localhost") == 0;
    FILE *to = common->json ? stderr : stdout;
    char hex[2 * sizeof *key + 1];
    tr_key_format(key, hex);
    if (seat <= 1 || spectates) {
        (void)fprintf(to, "To %s%s:\n", spectates ? "watch" : "join",
                      everywhere ? ", with this machine's address for HOST" : "");
    }
    (void)fprintf(to, "  " KEY_VARIABLE "=%s", hex);
    cli_put_word(to, " ", common->program);
    cli_put_word(to, " join ", endpoint_address_at(end, everywhere ? "HOST" : bind).text);
    if (spectates) {
        (void)fputs(" --spectate", to);
    } else if (seat) {
        (void)fprintf(to, " --seat %d", seat);
    }
    (void)fputs(local ? "" : strcmp(bind, "::1") == 0 ? " --bind ::1" : " --bind " EVERYWHERE, to);
    cli_put_game_options(to, common);
    (void)fputc('\n', to);
    (void)fflush(to);
}

void endpoint_invite(const endpoint *end, const cli_common *common, tr_seat seat, const tr_key *key) {
    invite(end, common, seat, false, key);
}

static cli_exit invite_with_own_key(const endpoint *end, const cli_common *common, tr_seat seat, bool spectates) {
    tr_key key;
    tr_error error;
    if (tr_key_for_seat(&end->key, seat, &key, &error)) {
        return cli_complain(CLI_CHECK_FAILED, "%s", error.message);
    }
    invite(end, common, seat, spectates, &key);
    return CLI_OK;
}

cli_exit endpoint_invite_spectators(const endpoint *end, const cli_common *common) {
    return invite_with_own_key(end, common, ENDPOINT_SPECTATOR, true);
}

cli_exit endpoint_invite_seats(const endpoint *end, const cli_common *common, uint32_t seats) {
    cli_exit code = CLI_OK;
    endpoint_announce(end);
    for (uint32_t seat = 1; seat <= seats && !code; seat++) {
        code = invite_with_own_key(end, common, (tr_seat)seat, false);
    }
    return code;
}
