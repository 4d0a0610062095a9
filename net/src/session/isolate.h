/* Finding the commands and inputs that make a step fail, so that the match can go on without them. */
#ifndef TR_ISOLATE_H
#define TR_ISOLATE_H

#include <treering/command.h>

/* The pointers are valid during the callback. */
typedef struct tr_culprit {
    tr_seat seat;
    const tr_command *command; /* NULL if it is the seat's input */
    const char *what;          /* "input", "join", "leave", "lag", or the name of the command's type */
    const char *why;           /* the step's error */
    /* For a command of the timeline's track 0: its size, and how many bytes of that track's follow it. Otherwise 0. */
    uint32_t unseated_size, unseated_after;
} tr_culprit;

typedef void tr_culprit_fn(const tr_culprit *culprit, void *user);

static inline bool tr_is_game_failure(tr_status status) {
    return status && status != TR_ERR_NO_MEMORY;
}

/* Call after a step has failed. It takes the submitted commands in order and then the seats' inputs, and keeps each
 * with which a trial step still passes. The others are reported, and removed or zeroed. The result is the same on every
 * machine. It fails, with the world's error, if the step does even with no command and no input.
 *
 * The submitted commands begin with the joins and leaves, which `unseated_size` bytes from track 0 follow. */
tr_status tr_isolate(tr_world *world, uint8_t *inputs, uint32_t unseated_size, tr_culprit_fn *report, void *user);

#endif
