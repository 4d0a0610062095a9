#include "hash_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The file travels between machines, so its line endings and blank lines count for nothing. */
static void advance(hash_file *file) {
    size_t length = 0;
    while (length == 0 && fgets(file->line, sizeof file->line, file->stream)) {
        for (length = strlen(file->line); length > 0 && strchr(" \t\r\n", file->line[length - 1]);) {
            length--;
        }
    }
    file->line[length] = '\0';
}

cli_exit hash_file_open(hash_file *file, bool write, const char *heading) {
    if (!file->path) {
        return CLI_OK;
    }
    file->stream = fopen(file->path, write ? "w" : "r");
    if (!file->stream) {
        return cli_complain(CLI_BAD_USAGE, "cannot open '%s': %s", file->path, strerror(errno));
    }
    if (write) {
        (void)fprintf(file->stream, "%s\n", heading);
        return CLI_OK;
    }
    advance(file);
    /* An editor may have put a byte order mark before it. */
    const char *found = strstr(file->line, heading);
    if (!found || strcmp(found, heading) != 0) {
        return cli_complain(CLI_BAD_USAGE, "'%s' should begin with \"%s\", but begins with \"%s\"", file->path, heading,
                            file->line);
    }
    advance(file);
    return CLI_OK;
}

cli_exit hash_file_close(hash_file *file) {
    if (file->stream && !cli_close(file->stream)) {
        return cli_complain(CLI_BAD_USAGE, "cannot use '%s': %s", file->path, strerror(errno));
    }
    return CLI_OK;
}

void hash_line_format(char line[HASH_LINE_SIZE], uint64_t seed, tr_tick tick, const char *system, const char *type,
                      uint64_t checksum) {
    (void)snprintf(line, HASH_LINE_SIZE, "%" PRIu64 " %" PRIu64 " %016" PRIx64 " '%s' -> '%s'", seed, tick, checksum,
                   system, type);
    cli_clean(line);
}

hash_verdict hash_file_compare(hash_file *file, uint64_t seed, const char *line) {
    while (file->line[0] && strtoull(file->line, NULL, 10) < seed) {
        advance(file);
    }
    if (!file->line[0] || strtoull(file->line, NULL, 10) != seed) {
        return HASH_UNCOVERED;
    }
    if (strcmp(file->line, line) != 0) {
        return HASH_DIFFERENT;
    }
    advance(file);
    return HASH_SAME;
}
