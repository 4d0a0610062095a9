#include "key.h"
#include "options.h"
#include "output.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { DIGITS = 2 * sizeof(tr_key), MOST_BYTES = 4096 };

void key_add_options(key_options *options, cli_table *table) {
    const cli_option own[] = {
        {"key", "HEX", "a match's or seat's key, or a server's secret: 64 hexadecimal digits", .text = &options->hex},
        {"key-file", "FILE", "the same from a file, which keeps it out of the process list", .text = &options->path,
         .file = CLI_READS_FILE},
    };
    cli_table_add(table, own, CLI_COUNT_OF(own));
}

bool key_is_given(const key_options *options) {
    return options->hex || options->path;
}

cli_exit key_require(key_options *options, const char *command) {
    if (!key_is_given(options)) {
        options->hex = getenv(KEY_VARIABLE);
        options->from_environment = true;
    }
    return key_is_given(options)
               ? CLI_OK
               : cli_complain(CLI_BAD_USAGE, "%s needs the match's key: set " KEY_VARIABLE ", or give --key-file",
                              command);
}

/* Editors add a byte order mark and line ends, and tools such as xxd and od break the digits up. */
static cli_exit parse(const char *source, const char *text, size_t size, tr_key *key) {
    char hex[DIGITS + 1] = {0};
    size_t count = 0;
    for (size_t i = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0; i < size; i++) {
        if (isxdigit((unsigned char)text[i])) {
            hex[count++ % DIGITS] = text[i];
        } else if (!isspace((unsigned char)text[i])) {
            return cli_complain(CLI_BAD_USAGE,
                                "%s: a key is %d hexadecimal digits in ASCII or UTF-8, and byte %zu is not one", source,
                                DIGITS, i + 1);
        }
    }
    return count != DIGITS || tr_key_parse(hex, key, NULL)
               ? cli_complain(CLI_BAD_USAGE, "%s: a key is %d hexadecimal digits, not %zu", source, DIGITS, count)
               : CLI_OK;
}

static cli_exit read_file(const char *path, tr_key *key) {
    char text[MOST_BYTES + 1];
    FILE *file = fopen(path, "rb");
    const size_t size = file ? fread(text, 1, sizeof text, file) : 0;
    if (!file || !cli_close(file)) {
        return cli_complain(CLI_BAD_USAGE, "cannot read the key from '%s': %s", path, strerror(errno));
    }
    return size > MOST_BYTES ? cli_complain(CLI_BAD_USAGE, "%s: the file is too long to be a key", path)
                             : parse(path, text, size, key);
}

cli_exit key_obtain(const key_options *options, tr_key *key) {
    tr_error error;
    if (options->hex && options->path) {
        return cli_complain(CLI_BAD_USAGE, "give --key or --key-file, not both");
    }
    if (key_is_given(options)) {
        return options->path
                   ? read_file(options->path, key)
                   : parse(options->from_environment ? KEY_VARIABLE : "--key", options->hex, strlen(options->hex), key);
    }
    return tr_key_generate(key, &error) ? cli_complain(CLI_BAD_USAGE, "%s", error.message) : CLI_OK;
}
