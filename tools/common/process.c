#include "process.h"
#include "cli.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

void cli_set_up_process(void) {
    /* The next file or socket would take the number of a closed descriptor, and get all that is printed. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) != descriptor) {
            _exit(CLI_BAD_USAGE);
        }
    }
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    /* A limit on file size is then reported as a full disk is. */
    (void)signal(SIGXFSZ, SIG_IGN);
}

void cli_ignore_broken_pipes(void) {
    (void)signal(SIGPIPE, SIG_IGN);
}
