#include "json_report.h"
#include "common/output.h"

enum { TEXT_SIZE = 4096 };

json_t *cli_json_text(const char *text) {
    char copy[TEXT_SIZE];
    (void)snprintf(copy, sizeof copy, "%s", text);
    return json_string(cli_clean(copy));
}

json_t *cli_json_hex(uint64_t value) {
    return json_sprintf("%016" PRIx64, value);
}

json_t *cli_json_count(uint64_t value) {
    return value < UINT64_C(1) << 53 ? json_integer((json_int_t)value) : json_sprintf("%" PRIu64, value);
}

cli_exit cli_print_json(json_t *report, cli_exit code) {
    cli_wipe_progress();
    const bool failed = json_dumpf(report, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6)) != 0 ||
                        putchar('\n') == EOF;
    json_decref(report);
    return failed ? cli_complain(CLI_BAD_USAGE, "cannot write the report") : code;
}
