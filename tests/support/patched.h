/* A small game in many versions. Heroes walk by input, and shoot arrows that live a few ticks, on timers. */
#ifndef PATCHED_H
#define PATCHED_H

#include <treering/treering.h>

/* Version 2 is version 1 with any of these changes. */
typedef enum patch {
    ADDS_SYSTEM = 1 << 0,        /* one that does nothing, before all others */
    MOVES_SYSTEM = 1 << 1,       /* walking and shooting change places */
    ADDS_UNUSED_TYPE = 1 << 2,   /* with the highest number */
    ADDS_FIELDS = 1 << 3,        /* to the hero, the input and the command, and widens one of each; mana then grows */
    ADDS_START = 1 << 4,         /* a Start system for arrows, which does nothing */
    ADDS_COMPONENT = 1 << 5,     /* each arrow gets a trail */
    DROPS_FIELD = 1 << 6,        /* the hero's count of steps */
    FORGETS_LINE = 1 << 7,       /* it does not declare that */
    RENUMBERS = 1 << 8,          /* the hero and the command change numbers */
    RESCALES = 1 << 9,           /* the hero's x, the input's step and the command's distance are in tenths */
    WALKS_FASTER = 1 << 10,      /* from tick 30 on */
    STUMBLES = 1 << 11,          /* x is off in tick 33 alone */
    FAILS = 1 << 12,             /* the step of tick 33 */
    REFUSES_OLD_SETUP = 1 << 13, /* in `start` */
    OVERSHOOTS = 1 << 14,        /* with ADDS_FIELDS: x is fixed-point, and a quarter too high in tick 33 alone */
    TIRES = 1 << 15,             /* with ADDS_FIELDS: x grows by one when mana reaches 40 */
    DROPS_LEAP = 1 << 16,        /* the command, with no line */
    STAYS_FIRST = 1 << 17        /* the version is still 1 */
} patch;

/* `*patches` must outlive the game. With none, it is version 1. */
tr_game patched_game(const uint32_t *patches);

#endif
