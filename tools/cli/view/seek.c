#include "seek.h"
#include "common/output.h"
#include "common/real_time.h"
#include "common/replays.h"

/* Strides grow while they take less than this, since each one ends with a checksum. */
enum { SHORT_STRIDE_NS = 5000000 };

/* Rewinds or loads a keyframe, if running on from where the world is would not do, or would take longer. */
static tr_status jump(tr_replay *replay, tr_tick tick, tr_tick keyframe) {
    const tr_world *world = tr_replay_world(replay);
    const tr_tick now = tr_now(world);
    if (tick <= now) {
        return tr_replay_seek(replay, tick >= tr_final_tick(world) ? tick : keyframe);
    }
    return keyframe > now && keyframe - now > CLI_WATCH_HISTORY ? tr_replay_seek(replay, keyframe) : TR_OK;
}

static bool has_run(tr_status status) {
    return !status || status == TR_ERR_DIVERGED;
}

view_source view_seek(const viewer *v, tr_replay *replay, tr_tick tick, view_slice *slice) {
    const tr_world *world = tr_replay_world(replay);
    const tr_tick keyframe = cli_keyframe_before(replay, tick);
    if (!world || viewer_stops_before(v, tick)) {
        return keyframe == tick ? VIEW_KEYFRAME : VIEW_EARLIER_KEYFRAME;
    }
    tr_status status = jump(replay, tick, keyframe);
    for (uint64_t stride = 1; has_run(status) && tr_now(world) < tick;) {
        const uint64_t started_ns = cli_now();
        status = tr_replay_seek(replay, tick - tr_now(world) > stride ? tr_now(world) + stride : tick);
        /* A step that fails before the keyframe does not bar the way. */
        if (!has_run(status) && tr_now(world) < keyframe) {
            status = tr_replay_seek(replay, keyframe);
        }
        if (has_run(status) && tr_now(world) < tick && cli_now() > slice->deadline_ns) {
            slice->progress =
                tr_now(world) > keyframe ? (double)(tr_now(world) - keyframe) / (double)(tick - keyframe) : 0;
            return VIEW_PENDING;
        }
        stride *= cli_now() - started_ns < SHORT_STRIDE_NS ? 2 : 1;
    }
    if (has_run(status)) {
        return status ? VIEW_DIVERGED : VIEW_PLAYED;
    }
    return cli_is_unreadable(status) ? VIEW_UNREADABLE : VIEW_EARLIER_KEYFRAME;
}

tr_snapshot *view_take(tr_replay *replay, const char *path, tr_tick tick, view_source source) {
    tr_world *world = source == VIEW_PLAYED || source == VIEW_DIVERGED ? tr_replay_world(replay) : NULL;
    tr_snapshot *state = NULL;
    if (source != VIEW_UNREADABLE) {
        state = world ? tr_snapshot_take(world, tick, NULL, 0) : tr_replay_keyframe(replay, tick);
    }
    if (!state) {
        cli_complain_of_file(path, world ? tr_world_error(world) : tr_replay_error(replay));
    }
    return state;
}
