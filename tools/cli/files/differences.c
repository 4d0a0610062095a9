#include "differences.h"
#include "common/output.h"

enum { MOST_PRINTED = 40, MOST_IN_JSON = 10000 };

typedef struct listing {
    json_t *array;
    uint64_t count;
} listing;

static bool add(const tr_difference *d, void *user) {
    listing *list = user;
    list->count++;
    if (list->array && list->count <= MOST_IN_JSON) {
        json_array_append_new(list->array,
                              json_pack("{s:o, s:o, s:o, s:o, s:o, s:o}", "id", cli_json_hex(d->node.bits), "type",
                                        cli_json_text(d->type), "path", cli_json_text(d->path), "field",
                                        cli_json_text(d->field), "a", cli_json_text(d->a), "b", cli_json_text(d->b)));
    } else if (!list->array && list->count <= MOST_PRINTED) {
        cli_say("  %s %s: %s, %s", d->path, d->field, d->a, d->b);
    }
    return true;
}

cli_exit cli_list_differences(const tr_snapshot *a, const tr_snapshot *b, json_t *report, uint64_t *count) {
    listing list = {report ? json_array() : NULL, 0};
    tr_error error;
    const tr_status status = tr_diff(a, b, add, &list, &error);
    if (report) {
        json_object_set_new(report, "fields_tick", cli_json_count(tr_snapshot_tick(a)));
        json_object_set_new(report, "field_count", cli_json_count(list.count));
        json_object_set_new(report, "fields", list.array);
    } else if (list.count > MOST_PRINTED) {
        cli_say("  and %" PRIu64 " more; --json lists up to %d", list.count - MOST_PRINTED, MOST_IN_JSON);
    }
    *count = list.count;
    return status ? cli_complain(CLI_BAD_USAGE, "%s", error.message) : CLI_OK;
}
