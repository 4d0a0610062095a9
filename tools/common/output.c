#include "output.h"
#include "real_time.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wctype.h>

enum { LINE_SIZE = 4096 };

static bool progress_shown;
static _Thread_local void (*complaint_copy)(const char *message, void *user);
static _Thread_local void *complaint_user;
static cli_message_fn *message_receiver;

char *cli_clean(char *text) {
    for (char *at = text; *at;) {
        wchar_t letter;
        const int size = mbtowc(&letter, at, MB_CUR_MAX);
        if (size > 0 && iswprint((wint_t)letter)) {
            at += size;
        } else {
            *at++ = '?';
        }
    }
    return text;
}

static void print_line(FILE *to, const char *prefix, char *line) {
    cli_wipe_progress();
    (void)fprintf(to, "%s%s\n", prefix, cli_clean(line));
    if (to == stderr && complaint_copy) {
        complaint_copy(line, complaint_user);
    }
}

void cli_copy_complaints(void (*copy)(const char *message, void *user), void *user) {
    complaint_copy = copy;
    complaint_user = user;
}

cli_exit cli_complain(cli_exit code, const char *format, ...) {
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    (void)fflush(stdout);
    if (message_receiver) {
        message_receiver(code, line);
    } else {
        print_line(stderr, "treering: ", line);
    }
    return code;
}

void cli_send_messages_to(cli_message_fn *receive) {
    message_receiver = receive;
}

void cli_say(const char *format, ...) {
    char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    print_line(stdout, "", line);
}

void cli_put_word(FILE *to, const char *before, const char *word) {
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789/._-:";
    if (word[0] && !word[strspn(word, plain)]) {
        (void)fprintf(to, "%s%s", before, word);
    } else {
        (void)fprintf(to, "%s'", before);
        for (; *word; word++) {
            (void)fprintf(to, *word == '\'' ? "'\\%c'" : "%c", *word);
        }
        (void)fputc('\'', to);
    }
}

void cli_put_option(FILE *to, const char *name, const char *value) {
    if (value) {
        (void)fprintf(to, " --%s", name);
        /* After a space, a value that starts with two dashes would be taken for an option. */
        cli_put_word(to, strncmp(value, "--", 2) == 0 ? "=" : " ", value);
    }
}

bool cli_close(FILE *stream) {
    const bool ok = !ferror(stream);
    return fclose(stream) == 0 && ok;
}

void cli_tell_of_earlier(const char *path, const char *kept) {
    cli_complain(CLI_OK, "the earlier '%s' is kept as '%s'", path, kept);
}

bool cli_keep_earlier(const char *path) {
    char kept[LINE_SIZE];
    tr_error error;
    if (tr_file_keep(path, kept, sizeof kept, &error)) {
        cli_complain(CLI_OK, "%s", error.message);
        return false;
    }
    if (kept[0]) {
        cli_tell_of_earlier(path, kept);
    }
    return true;
}

bool cli_copy(FILE *from, const char *path) {
    char bytes[4096];
    FILE *to = fseek(from, 0, SEEK_SET) == 0 ? fopen(path, "wb") : NULL;
    for (size_t size; to && (size = fread(bytes, 1, sizeof bytes, from)) > 0;) {
        (void)fwrite(bytes, size, 1, to);
    }
    return to && cli_close(to) && !ferror(from);
}

void cli_progress(const char *what, uint64_t done, uint64_t total) {
    static uint64_t shown_tenth;
    const uint64_t tenth = cli_now() / (CLI_SECOND_NS / 10);
    if (tenth != shown_tenth && !message_receiver && isatty(STDERR_FILENO)) {
        (void)fprintf(stderr, "\r%s: %.0f%%\033[K", what, total ? 100 * (double)done / (double)total : 100);
        progress_shown = true;
    }
    shown_tenth = tenth;
}

void cli_wipe_progress(void) {
    if (progress_shown) {
        (void)fputs("\r\033[K", stderr);
        progress_shown = false;
    }
}
