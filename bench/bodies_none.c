#include "bodies.h"

const bodies_library *box2d_bodies(void) {
    return NULL;
}
