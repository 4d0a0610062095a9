#include "common/output.h"
#include "via.h"

#include <stdlib.h>
#include <string.h>

void via_add_options(via_options *options, cli_table *table) {
    const cli_option own[] = {
        {"via", "HOST:PORT", "get through NATs, with the `treering meet` at this address", .text = &options->address},
        {"stun", "HOST:PORT", "with --via, a STUN server", .text = &options->stun},
        {"turn", "HOST:PORT", "with --via, a TURN server; set " VIA_USER_VARIABLE " and " VIA_PASSWORD_VARIABLE,
         .text = &options->turn},
    };
    cli_table_add(table, own, CLI_COUNT_OF(own));
}

cli_exit via_check(via_options *options, bool port_is_given) {
    if (!options->address) {
        return options->stun || options->turn ? cli_complain(CLI_BAD_USAGE, "--stun and --turn need --via") : CLI_OK;
    }
    if (port_is_given) {
        return cli_complain(CLI_BAD_USAGE, "--port cannot go with --via, where each link has a port of its own");
    }
    if (!options->turn) {
        return CLI_OK;
    }
    options->turn_user = getenv(VIA_USER_VARIABLE);
    options->turn_password = getenv(VIA_PASSWORD_VARIABLE);
    return options->turn_user && options->turn_password
               ? CLI_OK
               : cli_complain(CLI_BAD_USAGE,
                              "--turn needs the variables " VIA_USER_VARIABLE " and " VIA_PASSWORD_VARIABLE);
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool via_is_local(const via_options *options) {
    const char *address = options->address;
    const bool numeric = address[strspn(address, "0123456789.")] == ':';
    return (numeric && starts_with(address, "127.")) || starts_with(address, "localhost:") ||
           starts_with(address, "[::1]:");
}

static void invite(const via_options *options, const endpoint *end, const cli_common *common) {
    FILE *to = common->json ? stderr : stdout;
    char hex[2 * sizeof end->key + 1];
    tr_key_format(&end->key, hex);
    (void)fprintf(to, "To join:\n  " KEY_VARIABLE "=%s", hex);
    if (options->turn) {
        cli_put_word(to, " " VIA_USER_VARIABLE "=", options->turn_user);
        cli_put_word(to, " " VIA_PASSWORD_VARIABLE "=", options->turn_password);
    }
    cli_put_word(to, " ", common->program);
    (void)fputs(" join", to);
    cli_put_option(to, "via", options->address);
    cli_put_option(to, "stun", options->stun);
    cli_put_option(to, "turn", options->turn);
    cli_put_game_options(to, common);
    (void)fputc('\n', to);
    (void)fflush(to);
}

void via_announce(const via_options *options, const endpoint *end, const cli_common *common, bool invites) {
    cli_complain(CLI_OK, "waiting at the rendezvous %s", options->address);
    if (via_is_local(options)) {
        cli_complain(CLI_OK, "that is a loopback address, so only this machine can join");
    } else if (!options->turn) {
        cli_complain(CLI_OK, "without --turn, players behind %s cannot be reached",
                     options->stun ? "some NATs" : "another NAT");
    }
    if (invites) {
        invite(options, end, common);
    }
}
