#include "viewer.h"
#include "common/output.h"
#include "common/real_time.h"
#include "common/replays.h"
#include "tick_entries.h"

#include <unistd.h>

static bool read_for_scanner(void *user, uint64_t offset, void *bytes, size_t size) {
    view_file *file = user;
    file->read_up_to = offset + size;
    for (size_t done = 0; done < size;) {
        /* Failing here is what ends a long comparison at Ctrl+C. */
        const ssize_t got =
            cli_stopped() ? 0 : pread(file->descriptor, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got <= 0) {
            return false;
        }
        done += (size_t)got;
    }
    return true;
}

tr_replay *viewer_scanner(viewer *v, view_file *file) {
    if (file->scanner) {
        return file->scanner;
    }
    const tr_replay_desc desc = {
        .file = {.read = read_for_scanner, .size = file->info.size, .user = file, .max_size = v->common.max_size},
        .game = tr_replay_world(file->replay) ? v->common.game : NULL,
        .history = 1,
        .trust_index = true};
    tr_error error;
    file->scanner = tr_replay_open(&desc, &error);
    if (!file->scanner) {
        cli_complain_of_file(file->path, &error);
    }
    return file->scanner && !cli_attach_replay(&v->engine, file->scanner) ? file->scanner : NULL;
}

static cli_exit open_file(viewer *v, view_file *file) {
    file->replay = cli_open_replay_to_watch(file->path, &v->common);
    if (!file->replay) {
        return CLI_BAD_USAGE;
    }
    file->info = tr_replay_get_info(file->replay);
    /* A finished replay ends on a keyframe, unless a check could not run its last tick. */
    const tr_tick last = file->info.last_tick;
    if (!file->info.cut && cli_keyframe_before(file->replay, last) < last && !viewer_stops_before(v, last)) {
        v->stop_before = last;
        v->has_stop = true;
    }
    file->first_entries = view_tick_entries(file, file->info.first_tick);
    return file->first_entries ? cli_attach_replay(&v->engine, file->replay) : CLI_BAD_USAGE;
}

static bool note_difference(const tr_difference *difference, void *differ) {
    (void)difference;
    *(bool *)differ = true;
    return false;
}

/* A snapshot is compared with another of any tick, or with a replay at the snapshot's tick. */
static cli_exit compare_with_snapshot(viewer *v) {
    const bool first_is_snapshot = v->files[0].info.is_snapshot;
    const view_file *snapshot = &v->files[!first_is_snapshot];
    const view_file *other = &v->files[first_is_snapshot];
    const tr_tick tick = other->info.is_snapshot ? other->info.first_tick : snapshot->info.first_tick;
    tr_snapshot *states[2] = {0};
    cli_exit code = cli_state_at(snapshot->replay, snapshot->path, snapshot->info.first_tick, &states[0]);
    code = code ? code : cli_state_at(other->replay, other->path, tick, &states[1]);
    if (!code && !states[1]) {
        code = cli_complain(CLI_BAD_USAGE,
                            "the replay's state at tick %" PRIu64 " needs a game (--game) that reproduces it", tick);
    }
    tr_error error;
    bool differ = false;
    if (!code && tr_diff(states[0], states[1], note_difference, &differ, &error)) {
        code = cli_complain(CLI_BAD_USAGE, "cannot compare them: %s", error.message);
    }
    tr_snapshot_destroy(states[0]);
    tr_snapshot_destroy(states[1]);
    if (!other->info.is_snapshot) {
        v->first = other->info.first_tick;
        v->last = other->info.last_tick;
    }
    v->parting = (tr_parting){.kind = differ ? TR_PART_IN_STATE : TR_NO_PARTING, .tick = snapshot->info.first_tick};
    return code;
}

static cli_exit compare_replays(viewer *v) {
    const tr_replay_info *other = &v->files[1].info;
    v->first = other->first_tick > v->first ? other->first_tick : v->first;
    v->last = other->last_tick < v->last ? other->last_tick : v->last;
    tr_replay *a = viewer_scanner(v, &v->files[0]);
    tr_replay *b = a ? viewer_scanner(v, &v->files[1]) : NULL;
    if (!b) {
        return CLI_BAD_USAGE;
    }
    v->files[0].read_up_to = 0;
    v->stage = VIEW_COMPARING;
    const tr_status status = tr_replay_compare(a, b, &v->parting);
    if (status) {
        /* Where only the last ticks could not be compared, the files can still be shown. */
        return cli_complain(status == TR_ERR_DIVERGED ? CLI_OK : CLI_BAD_USAGE, "cannot compare them: %s",
                            cli_stopped() ? "stopped" : tr_replay_error(a)->message);
    }
    return CLI_OK;
}

static cli_exit read_schema(viewer *v) {
    const view_file *file = &v->files[0];
    const tr_world *world = tr_replay_world(file->replay);
    /* Where there is a world, a copy of it is quicker than reading a keyframe again. */
    tr_snapshot *state = world ? tr_snapshot_take(tr_replay_world(file->replay), tr_now(world), NULL, 0) : NULL;
    state = state ? state : tr_replay_keyframe(file->replay, file->info.first_tick);
    if (!state) {
        return cli_complain_of_file(file->path, tr_replay_error(file->replay));
    }
    v->schema = cli_schema_create(state);
    tr_snapshot_destroy(state);
    return v->schema ? CLI_OK : CLI_BAD_USAGE;
}

static void keep_message(const char *message, void *messages) {
    json_array_append_new(messages, cli_json_text(message));
}

static cli_exit load(viewer *v) {
    cli_exit code = CLI_OK;
    for (uint32_t i = 0; i < v->file_count && !code; i++) {
        code = open_file(v, &v->files[i]);
    }
    v->first = v->files[0].info.first_tick;
    v->last = v->files[0].info.last_tick;
    if (!code && v->file_count == 2) {
        code = v->files[0].info.is_snapshot || v->files[1].info.is_snapshot ? compare_with_snapshot(v)
                                                                            : compare_replays(v);
    }
    if (!v->has_start) {
        v->start =
            v->parting.kind || v->files[0].info.is_snapshot != v->files[1].info.is_snapshot ? v->parting.tick : 0;
    }
    v->start = v->start < v->first ? v->first : v->start;
    v->start = v->start > v->last ? v->last : v->start;
    return code ? code : read_schema(v);
}

cli_exit viewer_load(viewer *v) {
    v->messages = json_array();
    cli_copy_complaints(keep_message, v->messages);
    const cli_exit code = load(v);
    cli_copy_complaints(NULL, NULL);
    v->stage = code ? VIEW_FAILED : VIEW_READY;
    return code;
}

void viewer_close(viewer *v) {
    for (uint32_t i = 0; i < v->file_count; i++) {
        view_file *file = &v->files[i];
        tr_replay_close(file->replay);
        tr_replay_close(file->scanner);
        json_decref(file->first_entries);
        if (file->descriptor > 0) {
            (void)close(file->descriptor);
        }
    }
    json_decref(v->messages);
    cli_schema_destroy(v->schema);
}
