/* A small world of three Number types, and ways to build a tree in it that fail the test if they are refused. */
#ifndef SANDBOX_H
#define SANDBOX_H

#include "expect.h"

#define UNIT ((tr_type){1})
#define HEAD ((tr_type){2})
#define HAT ((tr_type){3})

#define require_same(a, b) require(tr_same(a, b), "%s is not %s", #a, #b)

#define require_equal(actual, expected)                                           \
    do {                                                                          \
        const long long got_ = (long long)(actual);                               \
        const long long wanted_ = (long long)(expected);                          \
        require(got_ == wanted_, "%s is %lld, not %lld", #actual, got_, wanted_); \
    } while (0)

/* For calls that return a result: it is null, and the world's error says why. */
#define require_null(world, result, expected, words)           \
    do {                                                       \
        require(!(result), "%s is not null", #result);         \
        require_error(tr_world_error(world), expected, words); \
    } while (0)

/* A world with Unit, Head and Hat. NULL gives 8 ticks of history. */
tr_world *sandbox_create(const tr_world_desc *desc);

tr_id must_create(tr_world *world, const tr_node_desc *desc);
tr_id must_add_child(tr_world *world, tr_id parent, tr_type type, int32_t n);
tr_id must_add_component(tr_world *world, tr_id parent, tr_type type, int32_t n);
/* A Unit under the scene. */
tr_id must_add_unit(tr_world *world, int32_t n);
void must_add_system(tr_world *world, const tr_system_desc *desc);
tr_snapshot *must_snapshot(tr_world *world);

#endif
