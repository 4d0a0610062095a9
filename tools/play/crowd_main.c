/* `tools/run crowd`: the crowd in a window, and a viewer of its replays. */
#include "play/crowd/crowd_frontend.h"
#include "window/launch.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    static crowd_frontend crowd;
    const frontend *shown = crowd_frontend_init(&crowd);
    const char *first = argc > 1 ? argv[1] : "";
    if (strcmp(first, "--walls") == 0) {
        crowd_frontend_use_walls(&crowd);
        argv[1] = argv[0];
        argc--, argv++;
    }
    const cli_exit code = launch_window(shown, argc, argv);
    if (strcmp(first, "--help") == 0) {
        puts("Put --walls first in any of these for the map with walls.");
    }
    crowd_frontend_free(&crowd);
    return (int)code;
}
