/* Everything that the page's panels show of one tick, in one answer so that they never disagree. */
#include "cli/files/node_filter.h"
#include "common/output.h"
#include "request.h"
#include "tick_entries.h"

static json_t *describe_side(const view_request *r, uint32_t index) {
    const view_file *file = &r->viewer->files[index];
    const view_side *side = &r->frame->sides[index];
    const tr_tick tick = file->info.is_snapshot ? file->info.first_tick : r->frame->tick;
    json_t *earlier = tick > file->info.first_tick ? view_tick_entries(file, tick - 1) : json_array();
    json_t *entries = view_tick_entries(file, tick);
    return json_pack("{s:o, s:o, s:I, s:b, s:o?, s:b, s:o, s:o}", "tick", viewer_json_tick(r->viewer, side->state.tick),
                     "checksum", cli_json_hex(tr_snapshot_checksum(side->state.snapshot)), "nodes",
                     (json_int_t)side->state.count, "diverged", side->source == VIEW_DIVERGED, "problem",
                     side->problem.status ? cli_json_text(side->problem.message) : NULL, "stepFailed",
                     side->problem.status && side->problem.status != TR_ERR_DIVERGED, "entries", entries, "earlier",
                     earlier);
}

typedef struct path_finder {
    node_filter filter;
    tr_id found;
} path_finder;

static bool look_for_path(const tr_walk_node *node, void *user) {
    path_finder *finder = user;
    if (node_filter_visit(&finder->filter, node)) {
        finder->found = node->id;
    }
    return !finder->found.bits && !finder->filter.failed;
}

/* The id that a page without a selection starts with: the node at --path, or else the first that differs. */
static json_t *suggest_node(const view_request *r) {
    path_finder finder = {.filter.pattern = r->viewer->start_path};
    if (finder.filter.pattern) {
        (void)tr_snapshot_walk(r->frame->sides[0].state.snapshot, look_for_path, NULL, &finder, NULL);
        node_filter_release(&finder.filter);
        if (finder.found.bits) {
            return cli_json_hex(finder.found.bits);
        }
        cli_complain(CLI_OK, "--path: tick %" PRIu64 " has no node at '%s'", r->frame->sides[0].state.tick,
                     finder.filter.pattern);
    }
    return json_incref(json_object_get(json_array_get(r->frame->differences, 0), "id"));
}

view_result view_answer_frame(view_request *r) {
    const view_frame *frame = r->frame;
    tr_id selected = {0};
    const view_result result = view_id(r, "node", &selected) ? view_request_frame(r) : VIEW_REFUSED;
    if (result != VIEW_DONE) {
        return result;
    }
    json_t *sides = json_array();
    bool ok = true;
    for (uint32_t i = 0; i < r->viewer->file_count; i++) {
        ok = ok && json_array_append_new(sides, describe_side(r, i)) == 0;
    }
    r->json = json_pack("{s:o, s:o, s:o?, s:b, s:O?, s:I, s:o, s:o}", "tick", viewer_json_tick(r->viewer, frame->tick),
                        "sides", sides, "before",
                        frame->before.snapshot ? viewer_json_tick(r->viewer, frame->before.tick) : NULL, "lacksBefore",
                        view_frame_lacks_before(frame, r->viewer), "differences", frame->differences, "differing",
                        (json_int_t)frame->differing, "tree", view_rows(r, cli_tree_find(&frame->tree, selected)),
                        "node", selected.bits ? view_details(r, selected) : json_null());
    if (view_text(r, "suggest")[0]) {
        json_object_set_new(r->json, "suggested", suggest_node(r));
    }
    return ok && r->json ? VIEW_DONE : VIEW_REFUSED;
}

/* This never moves the frame, since the page may have gone on to another tick meanwhile. */
view_result view_answer_before(view_request *r) {
    tr_tick tick;
    if (!view_tick(r, "tick", &tick)) {
        return VIEW_REFUSED;
    }
    r->json = json_object();
    return tick == r->frame->tick ? view_frame_fetch_before(r->frame, r->viewer, &r->slice) : VIEW_DONE;
}
