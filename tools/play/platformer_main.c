/* `tools/run platformer`: the platformer in a window, and a viewer of its replays. */
#include "play/platformer/platformer_frontend.h"
#include "window/launch.h"

int main(int argc, char **argv) {
    static platformer_frontend platformer;
    return (int)launch_window(platformer_frontend_init(&platformer), argc, argv);
}
