/* The whole of a window's program, for any game. */
#ifndef LAUNCH_H
#define LAUNCH_H

#include "frontend.h"

/* Reads the command line, and plays against bots, hosts, joins or shows a replay. Call it from main. */
cli_exit launch_window(const frontend *f, int argc, char **argv);

#endif
