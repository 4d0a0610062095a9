#include "request.h"
#include "common/output.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

const char *view_text(const view_request *r, const char *name) {
    const char *text = r->parameter(r->connection, name);
    return text ? text : "";
}

static bool read_digits(const view_request *r, const char *name, int base, uint64_t most, uint64_t *value) {
    const char *text = view_text(r, name);
    if (!text[0]) {
        return true;
    }
    char *end;
    errno = 0;
    *value = strtoull(text, &end, base);
    if (!isxdigit((unsigned char)text[0]) || *end || errno || *value > most) {
        cli_complain(CLI_BAD_USAGE, "'%.64s' is no valid %s", text, name);
        return false;
    }
    return true;
}

bool view_number(const view_request *r, const char *name, uint64_t most, uint64_t *value) {
    return read_digits(r, name, 10, most, value);
}

bool view_id(const view_request *r, const char *name, tr_id *value) {
    return read_digits(r, name, 16, UINT64_MAX, &value->bits);
}

bool view_tick(const view_request *r, const char *name, tr_tick *value) {
    const viewer *v = r->viewer;
    const tr_tick origin = viewer_origin(v);
    *value = v->first - origin;
    if (!view_number(r, name, UINT64_MAX - origin, value)) {
        return false;
    }
    *value += origin;
    if (*value < v->first || *value > v->last) {
        cli_complain(CLI_BAD_USAGE, "tick %" PRIu64 " is outside the timeline, which has %" PRIu64 " to %" PRIu64,
                     *value, v->first, v->last);
        return false;
    }
    return true;
}

view_result view_request_frame(view_request *r) {
    tr_tick tick;
    return view_tick(r, "tick", &tick) ? view_frame_move(r->frame, r->viewer, tick, &r->slice) : VIEW_REFUSED;
}

json_t *view_label(const cli_branch *branch) {
    const cli_node *node = cli_branch_node(branch);
    return json_pack("{s:o, s:i, s:o, s:i, s:b, s:i}", "id", cli_json_hex(node->id.bits), "type",
                     (int)node->type.number, "key", json_sprintf("%" PRIu64, node->key), "owner", (int)node->owner,
                     "component", node->is_component, "marks", (int)branch->marks);
}
