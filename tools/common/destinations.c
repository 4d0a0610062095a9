#include "destinations.h"
#include "output.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* If not, errno says why. */
static bool is_writable(const char *path, bool as_folder) {
    struct stat about;
    if (stat(path, &about) != 0) {
        return false;
    }
    if ((S_ISDIR(about.st_mode) != 0) != as_folder) {
        errno = as_folder ? ENOTDIR : EISDIR;
        return false;
    }
    return access(path, as_folder ? W_OK | X_OK : W_OK) == 0;
}

cli_exit cli_require_folder(const char *path) {
    return !path || is_writable(path, true)
               ? CLI_OK
               : cli_complain(CLI_BAD_USAGE, "cannot write into '%s': %s", path, strerror(errno));
}

cli_exit cli_require_file(const char *path) {
    if (!path || is_writable(path, false)) {
        return CLI_OK;
    }
    if (errno == ENOENT && path[0] && path[strlen(path) - 1] != '/') {
        char copy[4096];
        (void)snprintf(copy, sizeof copy, "%s", path);
        if (is_writable(dirname(copy), true)) {
            return CLI_OK;
        }
    }
    return cli_complain(CLI_BAD_USAGE, "cannot write '%s': %s", path, strerror(errno));
}

enum { MAX_LINKS = 40 };

/* A file that exists, or else a name in a folder that does. */
typedef struct file_identity {
    struct stat about; /* of the file, or else of the folder */
    char name[PATH_MAX];
} file_identity;

static bool identify(const char *path, file_identity *identity) {
    char target[PATH_MAX];
    char link[PATH_MAX];
    identity->name[0] = '\0';
    if (stat(path, &identity->about) == 0) {
        return true;
    }
    /* Writing through a dangling link creates the file that it names. */
    (void)snprintf(target, sizeof target, "%s", path);
    ssize_t length;
    for (int links = 0; links < MAX_LINKS && (length = readlink(target, link, sizeof link)) > 0; links++) {
        const char *slash = link[0] == '/' ? NULL : strrchr(target, '/');
        const size_t folder = slash ? (size_t)(slash + 1 - target) : 0;
        (void)snprintf(target + folder, sizeof target - folder, "%.*s", (int)length, link);
    }
    const char *slash = strrchr(target, '/');
    (void)snprintf(identity->name, sizeof identity->name, "%s", slash ? slash + 1 : target);
    return stat(dirname(target), &identity->about) == 0;
}

/* A terminal or /dev/null can be shared without harm. */
static bool clash(const file_identity *a, const file_identity *b) {
    return a->about.st_dev == b->about.st_dev && a->about.st_ino == b->about.st_ino && strcmp(a->name, b->name) == 0 &&
           !S_ISCHR(a->about.st_mode);
}

static bool identify_option(const cli_option *option, file_identity *identity) {
    return option->file && *option->text && identify(*option->text, identity);
}

static cli_exit refuse(const cli_option *option, const char *prefix, const char *other) {
    return cli_complain(CLI_BAD_USAGE, "%s%s '%s' and %s%s are the same file, which writing would damage",
                        option->name ? "--" : "", option->name ? option->name : option->placeholder, *option->text,
                        prefix, other);
}

static cli_exit require_no_standard_stream(const cli_option *option, const file_identity *own) {
    file_identity stream = {0};
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fstat(descriptor, &stream.about) == 0 && clash(own, &stream) &&
            (option->file == CLI_WRITES_FILE || S_ISREG(own->about.st_mode))) {
            return refuse(option, "standard ", descriptor == STDOUT_FILENO ? "output" : "error");
        }
    }
    return CLI_OK;
}

cli_exit cli_require_distinct_files(const cli_option *options, size_t count) {
    file_identity own;
    file_identity theirs;
    for (const cli_option *option = options; option < options + count; option++) {
        if (!identify_option(option, &own)) {
            continue;
        }
        if (require_no_standard_stream(option, &own)) {
            return CLI_BAD_USAGE;
        }
        for (const cli_option *other = options; option->file == CLI_WRITES_FILE && other < options + count; other++) {
            if (other != option && identify_option(other, &theirs) && clash(&own, &theirs)) {
                return refuse(option, other->name ? "--" : "", other->name ? other->name : other->placeholder);
            }
        }
    }
    return CLI_OK;
}
