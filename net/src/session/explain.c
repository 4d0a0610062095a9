#include "explain.h"

#include "snapshot/src/files/describe.h"

#include <treering/diff.h>

#include <inttypes.h>
#include <stdio.h>

typedef struct summary {
    char types[96], first[176];
    tr_typeset seen;
    uint64_t count;
} summary;

static bool summarize(const tr_difference *difference, void *user) {
    summary *s = user;
    const size_t length = strlen(s->types);
    if (s->count++ == 0) {
        const size_t path = strlen(difference->path);
        char here[25];
        char there[25];
        tr_describe_excerpt(difference->a, difference->b, here, sizeof here);
        tr_describe_excerpt(difference->b, difference->a, there, sizeof there);
        (void)snprintf(s->first, sizeof s->first, "%s%.64s %.32s is %s here and %s there", path > 64 ? "..." : "",
                       difference->path + (path > 64 ? path - 61 : 0), difference->field, here, there);
    }
    if (!tr_typeset_has(&s->seen, tr_id_type(difference->node))) {
        tr_typeset_add(&s->seen, tr_id_type(difference->node));
        (void)snprintf(s->types + length, sizeof s->types - length, "%s%s", length ? ", " : "", difference->type);
    }
    return true;
}

tr_status tr_explain_desync(const tr_driver *driver, tr_seat seat, const tr_snapshot *ours, const tr_snapshot *theirs) {
    summary s = {0};
    tr_error error;
    const tr_status status = tr_diff(ours, theirs, summarize, &s, &error);
    if (status) {
        return status == TR_ERR_NO_MEMORY ? tr_session_out_of_memory(driver->session) : status;
    }
    char other[16] = "the server";
    if (seat != TR_SERVER) {
        (void)snprintf(other, sizeof other, "seat %d", seat);
    }
    const tr_tick tick = tr_snapshot_tick(ours);
    tr_session_notify(driver->session, TR_MATCH_DESYNC_EXPLAINED, seat, tick, TR_BYE_QUIETLY,
                      "tick %" PRIu64 " of %s differs in %s: %s", tick, other, s.count ? s.types : "nothing",
                      s.count ? s.first : "the difference has passed");
    return TR_OK;
}
