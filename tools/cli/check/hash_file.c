#include "hash_file.h"
#include "common/output.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The file travels between machines, so its line endings, blank lines and outer spaces count for nothing. */
static void advance(hash_file *file) {
    char line[HASH_LINE_SIZE];
    file->line[0] = '\0';
    while (!file->line[0] && fgets(line, sizeof line, file->stream)) {
        const char *start = line + strspn(line, " \t");
        size_t length = strlen(start);
        while (length > 0 && strchr(" \t\r\n", start[length - 1])) {
            length--;
        }
        (void)snprintf(file->line, sizeof file->line, "%.*s", (int)length, start);
        file->line_number++;
    }
}

/* False unless it has the form that hash_line_format gives. */
static bool parse(const char *text, hash_entry *entry) {
    char again[HASH_LINE_SIZE];
    char *rest = NULL;
    *entry = (hash_entry){.seed = strtoull(text, &rest, 10)};
    entry->tick = strtoull(rest, &rest, 10);
    entry->checksum = strtoull(rest, &rest, 16);
    const char *arrow = strstr(rest, "' -> '");
    if (!arrow || arrow - rest < 2 || !arrow[6]) {
        return false;
    }
    (void)snprintf(entry->system, sizeof entry->system, "%.*s", (int)(arrow - rest - 2), rest + 2);
    (void)snprintf(entry->type, sizeof entry->type, "%.*s", (int)strlen(arrow + 7), arrow + 6);
    hash_line_format(again, entry);
    return strcmp(again, text) == 0;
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
        return fprintf(file->stream, "%s\n", heading) < 0 || fflush(file->stream) != 0 ? hash_file_close(file) : CLI_OK;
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
    const bool ok = !file->stream || cli_close(file->stream);
    file->stream = NULL;
    return ok ? CLI_OK : cli_complain(CLI_BAD_USAGE, "cannot use '%s': %s", file->path, strerror(errno));
}

void hash_line_format(char line[HASH_LINE_SIZE], const hash_entry *entry) {
    (void)snprintf(line, HASH_LINE_SIZE, "%" PRIu64 " %" PRIu64 " %016" PRIx64 " '%s' -> '%s'", entry->seed,
                   entry->tick, entry->checksum, entry->system, entry->type);
    cli_clean(line);
}

static bool is_end(const hash_entry *entry) {
    return strcmp(entry->system, HASH_END) == 0;
}

hash_verdict hash_file_compare(hash_file *file, const hash_entry *ours, hash_entry *theirs) {
    char line[HASH_LINE_SIZE];
    for (; file->line[0]; advance(file)) {
        if (!parse(file->line, theirs)) {
            cli_complain(CLI_BAD_USAGE, "line %" PRIu64 " of '%s' is not SEED TICK CHECKSUM 'SYSTEM' -> 'TYPE': %s",
                         file->line_number, file->path, file->line);
            return HASH_UNUSABLE;
        }
        if (theirs->seed >= ours->seed) {
            break;
        }
    }
    if (!file->line[0] || theirs->seed != ours->seed || (is_end(theirs) && theirs->tick < ours->tick)) {
        cli_complain(CLI_BAD_USAGE, "'%s' has no hashes for tick %" PRIu64 " of seed %" PRIu64, file->path, ours->tick,
                     ours->seed);
        return HASH_UNUSABLE;
    }
    if (is_end(ours) && (is_end(theirs) || theirs->tick > ours->tick)) {
        return HASH_SAME;
    }
    hash_line_format(line, ours);
    if (strcmp(file->line, line) != 0) {
        return HASH_DIFFERENT;
    }
    advance(file);
    return HASH_SAME;
}

bool hash_file_is_ahead(hash_file *file, const hash_entry *ours, const hash_entry *theirs) {
    if (is_end(ours) || theirs->tick != ours->tick) {
        return theirs->tick <= ours->tick;
    }
    hash_entry next;
    bool found = false;
    for (advance(file); !found && parse(file->line, &next) && next.seed == ours->seed && next.tick == ours->tick;
         advance(file)) {
        found = strcmp(next.system, ours->system) == 0 && strcmp(next.type, ours->type) == 0;
    }
    return found;
}
