/* `tools/run crowd`: the crowd in a window, and a viewer of its replays. */
#include "play/crowd/crowd_frontend.h"
#include "window/launch.h"

int main(int argc, char **argv) {
    static crowd_frontend crowd;
    const cli_exit code = launch_window(crowd_frontend_init(&crowd), argc, argv);
    crowd_frontend_free(&crowd);
    return (int)code;
}
