/* `tools/run play`: the bundled game in a window, and a viewer of its replays. */
#include "play/arena/arena_frontend.h"
#include "window/launch.h"

int main(int argc, char **argv) {
    static arena_frontend arena;
    return (int)launch_window(arena_frontend_init(&arena), argc, argv);
}
