/* Assertions about a world, and the small steps that most tests share. */
#ifndef EXPECT_H
#define EXPECT_H

#include "require.h"

#include <treering/treering.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The call returns TR_OK. */
#define require_ok(world, call) require((call) == TR_OK, "%s: %s", #call, tr_world_error(world)->message)

/* The error has this status, and its message contains `words`. */
#define require_error(error, expected, words)                                                                    \
    require(error_is(error, expected, words), "expected %s with '%s', but got %s: %s", tr_status_name(expected), \
            words, tr_status_name((error)->status), (error)->message)

/* The call returns this status, and the world's message contains `words`. */
#define require_refusal(world, call, expected, words)                                 \
    do {                                                                              \
        const tr_status status_ = (call);                                             \
        require(status_ == (expected), "%s gave %s", #call, tr_status_name(status_)); \
        require_error(tr_world_error(world), expected, words);                        \
    } while (0)

bool error_is(const tr_error *error, tr_status status, const char *words);

tr_world *make_world(const tr_world_desc *desc);
uint64_t checksum_at(tr_world *world, tr_tick tick);
uint64_t checksum_now(tr_world *world);
/* Steps with zero inputs. */
void run_ticks(tr_world *world, uint32_t count);

/* A type with one field, `n`. Only the descriptor's layout is filled in for it. */
typedef struct Number {
    int32_t n;
} Number;
tr_type register_number(tr_world *world, const tr_type_desc *desc);
int32_t number_of(tr_world *world, tr_id node, tr_type type);
void set_number(tr_world *world, tr_id node, tr_type type, int32_t n);

/* How many seeds a random test tries: `quick`, or the environment's TREERING_SEEDS. */
uint64_t seed_count(uint64_t quick);
/* TREERING_SEEDS also asks for the tests that are too heavy for every run. */
bool long_run(void);

#endif
