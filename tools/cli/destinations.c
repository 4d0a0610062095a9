/* Finding out before a long run that its results could not be written. Nothing is made or changed. */
#include "cli.h"

#include <errno.h>
#include <libgen.h>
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
