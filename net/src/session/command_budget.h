/* A relay sends every command to every follower, so one player's commands could swell the stream until the others'
 * losses took longer to repair than their windows last. Each connection therefore has a budget of bytes. A player keeps
 * to it, so that it predicts the right tick, and the relay enforces it. */
#ifndef TR_COMMAND_BUDGET_H
#define TR_COMMAND_BUDGET_H

#include "driver.h"

enum { TR_COMMAND_BYTES_PER_SECOND = 8192, TR_COMMAND_BURST = 2048 };

/* A token bucket. Zero is a full one. */
typedef struct tr_command_budget {
    uint64_t spent; /* of all that the match's ticks have earned */
} tr_command_budget;

/* Pays for a command in that tick, or returns false if it must wait for a later one. Only a relay has a budget. */
static inline bool tr_command_budget_take(tr_command_budget *budget, const tr_driver *driver, uint64_t tick,
                                          size_t size) {
    const uint64_t earned = tick * TR_COMMAND_BYTES_PER_SECOND / driver->tick_rate;
    const uint64_t spent = TR_MAX(budget->spent, earned) + size;
    const bool fits = driver->config.mode != TR_RELAY_MODE || spent - earned <= TR_COMMAND_BURST;
    budget->spent = fits ? spent : budget->spent;
    return fits;
}

#endif
