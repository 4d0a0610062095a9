/* One request of the page, and the functions that answer each kind. docs/viewer.md lists them. */
#ifndef VIEW_REQUEST_H
#define VIEW_REQUEST_H

#include "frame.h"

typedef struct view_request {
    viewer *viewer;
    view_frame *frame;
    view_slice slice;
    /* Gives a parameter of the address, or NULL. */
    const char *(*parameter)(void *connection, const char *name);
    void *connection;

    /* The answer is JSON, or else bytes from malloc. */
    json_t *json;
    void *bytes;
    size_t size;
} view_request;

/* Empty if the request lacks it. */
const char *view_text(const view_request *r, const char *name);
/* Each of these prints the reason if it returns false. A missing number or id leaves `*value` as it is. */
bool view_number(const view_request *r, const char *name, uint64_t most, uint64_t *value);
bool view_id(const view_request *r, const char *name, tr_id *value);
bool view_tick(const view_request *r, const char *name, tr_tick *value);
/* Brings the frame to the request's tick. */
view_result view_request_frame(view_request *r);

typedef view_result view_answer_fn(view_request *r);
view_answer_fn view_answer_info, view_answer_events, view_answer_frame, view_answer_before, view_answer_map,
    view_answer_series;

/* The parts of those answers that have files of their own. Those that can fail print the reason and return NULL. */
json_t *view_rows(const view_request *r, const cli_branch *selected);
json_t *view_details(const view_request *r, tr_id id);
json_t *view_layers(const cli_schema *schema);
/* What the page needs in order to name a node. */
json_t *view_label(const cli_branch *branch);

#endif
