/* What a host or server starts its match from: a seed, or a saved state. */
#ifndef MATCH_START_H
#define MATCH_START_H

#include "common/options.h"

typedef struct match_start {
    /* Options. */
    uint64_t seats;
    bool has_seats;
    const char *path; /* of --from, or NULL */

    tr_match_desc match; /* a resumed one begins at the saved tick, so --ticks counts from there */
    tr_snapshot *from;   /* NULL for a new match */
    void *setup;
} match_start;

cli_option match_start_option(match_start *start);
/* Fills in `match` and `from`. A file must have from `min_seats` to `max_seats`. Release it even if this fails. */
cli_exit match_start_prepare(match_start *start, const cli_common *common, uint64_t seed, uint32_t min_seats,
                             uint32_t max_seats);
/* Prints the seed of a new match, or the tick at which a saved one resumes. */
void match_start_announce(const match_start *start, uint64_t seed);
void match_start_release(match_start *start);

#endif
