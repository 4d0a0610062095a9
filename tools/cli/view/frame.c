#include "frame.h"
#include "common/output.h"
#include "common/replays.h"

#include <string.h>

enum { MOST_DIFFERENCES = 200 };

static bool nodes_differ(const cli_schema *schema, const cli_node *a, const cli_node *b) {
    return !tr_same(a->parent, b->parent) || a->key != b->key || a->owner != b->owner ||
           a->is_component != b->is_component || memcmp(a->packed, b->packed, schema->types[a->type.number].size) != 0;
}

static void mark(cli_branch *branch, uint32_t own, view_mark below) {
    branch->marks |= own;
    for (branch = branch->parent; branch && !(branch->marks & below); branch = branch->parent) {
        branch->marks |= below;
    }
}

static void mark_changes(view_frame *frame, const cli_schema *schema) {
    const cli_state *now = &frame->sides[0].state;
    const cli_state *before = &frame->before;
    for (uint32_t i = 0; before->snapshot && i < now->count; i++) {
        const cli_node *node = &now->nodes[i];
        const cli_node *was = i < before->count && tr_same(before->nodes[i].id, node->id)
                                  ? &before->nodes[i]
                                  : cli_state_find(before, node->id);
        if (!was || nodes_differ(schema, node, was)) {
            mark(&frame->tree.branches[i], was ? MARK_CHANGED : MARK_BORN, MARK_CHANGED_BELOW);
        }
    }
}

static bool list_difference(const tr_difference *d, void *user) {
    view_frame *frame = user;
    cli_branch *branch = cli_tree_find(&frame->tree, d->node);
    if (branch) {
        mark(branch, MARK_DIFFERS, MARK_DIFFERS_BELOW);
    }
    json_array_append_new(frame->differences,
                          json_pack("{s:o, s:o, s:o, s:o, s:o}", "id", cli_json_hex(d->node.bits), "path",
                                    cli_json_text(d->path), "field", cli_json_text(d->field), "a", cli_json_text(d->a),
                                    "b", cli_json_text(d->b)));
    return json_array_size(frame->differences) < MOST_DIFFERENCES;
}

/* tr_diff makes text of each difference, which is too slow for all of a large state, so the marks come from bytes. */
static cli_exit mark_differences(view_frame *frame, const cli_schema *schema) {
    const tr_snapshot *a = frame->sides[0].state.snapshot;
    const tr_snapshot *b = frame->sides[1].state.snapshot;
    tr_error error;
    frame->differences = json_array();
    if (tr_snapshot_checksum(a) && tr_snapshot_checksum(a) == tr_snapshot_checksum(b)) {
        return CLI_OK;
    }
    if (tr_diff(a, b, list_difference, frame, &error)) {
        return cli_complain(CLI_BAD_USAGE, "cannot compare them: %s", error.message);
    }
    for (cli_branch *branch = frame->tree.branches; branch < cli_tree_root(&frame->tree); branch++) {
        if (!branch->sides[0] || !branch->sides[1]) {
            mark(branch, MARK_DIFFERS | (branch->sides[0] ? MARK_ONLY_A : MARK_ONLY_B), MARK_DIFFERS_BELOW);
        } else if (nodes_differ(schema, branch->sides[0], branch->sides[1])) {
            mark(branch, MARK_DIFFERS, MARK_DIFFERS_BELOW);
        }
        frame->differing += (branch->marks & MARK_DIFFERS) != 0;
    }
    return CLI_OK;
}

static tr_tick tick_of_side(const view_file *file, tr_tick tick) {
    return file->info.is_snapshot ? file->info.first_tick : tick;
}

/* The tick of the state that changes are marked against. */
static tr_tick tick_before(const view_file *file, tr_tick tick) {
    return tr_replay_world(file->replay) ? tick - 1 : cli_keyframe_before(file->replay, tick - 1);
}

/* After a step forward, the state before is the one that was shown. Otherwise the world's history may hold it. */
static cli_exit renew_before(view_frame *frame, const view_file *file, tr_tick tick, view_source source) {
    cli_state *shown = &frame->sides[0].state;
    const bool back_on_record = frame->sides[0].source == VIEW_DIVERGED && source != VIEW_DIVERGED;
    cli_state_clear(&frame->before);
    frame->before_unknown = false;
    if (tick == file->info.first_tick) {
        return CLI_OK;
    }
    if (shown->snapshot && shown->tick == tick_before(file, tick) && !back_on_record) {
        frame->before = *shown;
        *shown = (cli_state){0};
    } else if ((source == VIEW_PLAYED || source == VIEW_DIVERGED) &&
               tr_oldest_tick(tr_replay_world(file->replay)) < tick) {
        tr_snapshot *snapshot = view_take(file->replay, file->path, tick - 1, source);
        return snapshot ? cli_state_set(&frame->before, snapshot) : CLI_BAD_USAGE;
    }
    return CLI_OK;
}

static cli_exit take_state(view_frame *frame, const viewer *v, uint32_t index, view_source source) {
    const view_file *file = &v->files[index];
    view_side *side = &frame->sides[index];
    tr_tick tick = tick_of_side(file, frame->candidate);
    tick = source == VIEW_EARLIER_KEYFRAME ? cli_keyframe_before(file->replay, tick) : tick;
    const bool held = side->state.snapshot && side->state.tick == tick && source != VIEW_UNREADABLE &&
                      (side->source == VIEW_DIVERGED) == (source == VIEW_DIVERGED);
    if (held) {
        side->source = source;
        return CLI_OK;
    }
    /* After a step back, the state is the one that was before. */
    cli_state kept = {0};
    if (index == 0 && source == VIEW_PLAYED && frame->before.snapshot && frame->before.tick == tick) {
        kept = frame->before;
        frame->before = (cli_state){0};
    }
    const cli_exit code = index == 0 ? renew_before(frame, file, tick, source) : CLI_OK;
    cli_state_clear(&side->state);
    side->state = kept;
    side->source = source;
    if (kept.snapshot) {
        return code;
    }
    tr_snapshot *snapshot = code ? NULL : view_take(file->replay, file->path, tick, source);
    return snapshot ? cli_state_set(&side->state, snapshot) : CLI_BAD_USAGE;
}

static view_source seek_side(view_frame *frame, const viewer *v, uint32_t index, view_slice *slice) {
    const view_file *file = &v->files[index];
    const tr_tick tick = tick_of_side(file, frame->candidate);
    if (file->info.is_snapshot || (tick != frame->tick && cli_keyframe_before(file->replay, tick) == tick)) {
        return VIEW_KEYFRAME;
    }
    const view_source source = view_seek(v, file->replay, tick, slice);
    if (tick == frame->tick && source != VIEW_PENDING) {
        const bool failed = !view_is_recorded(source) && tr_replay_world(file->replay) && !viewer_stops_before(v, tick);
        frame->sides[index].problem = failed ? *tr_replay_error(file->replay) : (tr_error){0};
    }
    return source;
}

/* After a desync the game reproduces at most one side, so what differs may have to come from a later keyframe. Returns
 * false if the candidate is the best that there is. */
static bool try_later_keyframe(view_frame *frame, const viewer *v) {
    if (v->file_count < 2 || v->files[0].info.is_snapshot || v->files[1].info.is_snapshot || !v->parting.kind ||
        frame->tick < v->parting.tick || frame->out_of_candidates) {
        return false;
    }
    if (!cli_next_keyframe_of_either(v->files[0].replay, v->files[1].replay, &frame->candidate)) {
        frame->out_of_candidates = true;
        frame->candidate = frame->tick;
    }
    return true;
}

static cli_exit assemble(view_frame *frame, const viewer *v, const view_source sources[2]) {
    cli_exit code = CLI_OK;
    cli_tree_clear(&frame->tree);
    json_decref(frame->differences);
    frame->differences = NULL;
    frame->differing = 0;
    for (uint32_t i = 0; i < v->file_count && !code; i++) {
        code = take_state(frame, v, i, sources[i]);
    }
    const bool compared = v->file_count == 2 && (frame->sides[0].state.tick == frame->sides[1].state.tick ||
                                                 v->files[0].info.is_snapshot || v->files[1].info.is_snapshot);
    code = code ? code : cli_tree_build(&frame->tree, &frame->sides[0].state, compared ? &frame->sides[1].state : NULL);
    code = code || !compared ? code : mark_differences(frame, v->schema);
    if (!code) {
        mark_changes(frame, v->schema);
    }
    return code;
}

view_result view_frame_move(view_frame *frame, viewer *v, tr_tick tick, view_slice *slice) {
    if (!frame->started || frame->tick != tick) {
        frame->started = true;
        frame->whole = frame->out_of_candidates = false;
        frame->tick = frame->candidate = tick;
    }
    while (!frame->whole) {
        view_source sources[2] = {VIEW_KEYFRAME, VIEW_KEYFRAME};
        for (uint32_t i = 0; i < v->file_count && i < 2; i++) {
            sources[i] = seek_side(frame, v, i, slice);
            if (sources[i] == VIEW_PENDING) {
                slice->progress = (i + slice->progress) / v->file_count;
                return VIEW_UNFINISHED;
            }
        }
        if ((view_is_recorded(sources[0]) && view_is_recorded(sources[1])) || !try_later_keyframe(frame, v)) {
            if (assemble(frame, v, sources)) {
                return VIEW_REFUSED;
            }
            frame->whole = true;
        }
    }
    return VIEW_DONE;
}

bool view_frame_lacks_before(const view_frame *frame, const viewer *v) {
    return frame->whole && !frame->before.snapshot && !frame->before_unknown &&
           frame->sides[0].state.tick > v->files[0].info.first_tick;
}

view_result view_frame_fetch_before(view_frame *frame, viewer *v, view_slice *slice) {
    view_file *file = &v->files[0];
    if (!view_frame_lacks_before(frame, v)) {
        return VIEW_DONE;
    }
    const tr_tick tick = tick_before(file, frame->sides[0].state.tick);
    tr_replay *scanner = viewer_scanner(v, file);
    const view_source source = scanner ? view_seek(v, scanner, tick, slice) : VIEW_UNREADABLE;
    if (source == VIEW_PENDING) {
        return VIEW_UNFINISHED;
    }
    frame->before_unknown = source == VIEW_DIVERGED || source == VIEW_EARLIER_KEYFRAME;
    if (frame->before_unknown) {
        return VIEW_DONE;
    }
    tr_snapshot *snapshot = scanner ? view_take(scanner, file->path, tick, source) : NULL;
    if (!snapshot || cli_state_set(&frame->before, snapshot)) {
        return VIEW_REFUSED;
    }
    mark_changes(frame, v->schema);
    return VIEW_DONE;
}

void view_frame_clear(view_frame *frame) {
    cli_tree_clear(&frame->tree);
    cli_state_clear(&frame->sides[0].state);
    cli_state_clear(&frame->sides[1].state);
    cli_state_clear(&frame->before);
    json_decref(frame->differences);
    *frame = (view_frame){0};
}
