/* A sandbox whose input is one button, so that a test can mispredict a press and correct it. */
#ifndef BUTTON_H
#define BUTTON_H

#include "call_log.h"
#include "heap.h"
#include "sandbox.h"

enum { BUTTON_WINDOW = 8 };

/* The latest rollback gave this reason for the type. */
#define require_reason(world, type, expected) require_equal(tr_plan_of_type(world, type).reason, expected)

/* Two seats, of which the first has the button. A system adds one to each Hat in every tick, so Hat is always written
 * and belongs in no plan. `memory` may be NULL. */
tr_world *button_world(uint32_t location, heap *memory);

/* Seat 1's input: zero unless the button is down. */
int32_t button(tr_world *world);
tr_status step_with_button(tr_world *world, int32_t value);
void press(tr_world *world, int32_t value);
/* Rolls back to `from`, with the button at `value` in tick `at` and up in every other. */
tr_status try_correct_press(tr_world *world, tr_tick from, tr_tick at, int32_t value);
void correct_press(tr_world *world, tr_tick from, tr_tick at, int32_t value);

/* A type of any category, whose struct is a Number. */
void register_as(tr_world *world, tr_type handle, const char *name, tr_category category);
int32_t number_in(const void *value);
/* Loads a snapshot of all of `from`. */
void copy_world(tr_world *to, tr_world *from);

#endif
