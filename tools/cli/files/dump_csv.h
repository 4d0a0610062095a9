/* `treering dump --csv`: chosen fields over a range of ticks. */
#ifndef DUMP_CSV_H
#define DUMP_CSV_H

#include "node_filter.h"

typedef struct csv_request {
    const char *fields; /* the option's text */
    tr_tick from, to;
    uint64_t every;
} csv_request;

cli_exit dump_csv(tr_replay *replay, const char *path, const csv_request *request, node_filter *filter);

#endif
