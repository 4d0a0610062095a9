/* The arena in the window. */
#ifndef ARENA_FRONTEND_H
#define ARENA_FRONTEND_H

#include "controls.h"
#include "presenter.h"
#include "window/frontend.h"

typedef struct arena_frontend {
    frontend frontend;
    presenter presenter;
    controls controls;
} arena_frontend;

/* Sets up the state, which must not move afterwards, and returns what the window takes. */
const frontend *arena_frontend_init(arena_frontend *arena);

#endif
