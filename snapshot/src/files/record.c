#include "codec.h"
#include "file_writer.h"
#include "recorder.h"
#include "sim/src/store/extension.h"
#include "sim/src/store/guard.h"
#include "tick_block.h"

#include <treering/checksum.h>
#include <treering/history.h>
#include <treering/record.h>

enum { DEFAULT_KEYFRAME_INTERVAL = 1800, DEFAULT_FLUSH_INTERVAL = 60 };

typedef struct tr_recorder {
    tr_file_writer writer;
    tr_tick_block block;
    uint8_t *packed; /* one tick's inputs */
    uint32_t keyframe_interval, checksum_interval, flush_interval;
    tr_tick added, flushed, keyframe;
    bool local;     /* no match drives the world, so no tick is a prediction */
    bool stateless; /* it has no first keyframe yet, since the world is provisional */
    tr_error error; /* the first failure, after which nothing more is recorded */
} tr_recorder;

/* What a world keeps about being recorded. */
typedef struct recording {
    tr_extension extension;
    tr_recordability recordability;
    const char *why_not;
    tr_recorder *recorder; /* NULL unless it is being recorded */
} recording;

static tr_extension_fn on_final, on_close;
static const tr_extension_kind recording_kind = {sizeof(recording),
                                                 {[TR_ON_FINAL] = on_final, [TR_ON_CLOSE] = on_close}};

static tr_recorder *recorder_of(const tr_world *world) {
    const recording *state = tr_extension_find(world, &recording_kind);
    return state ? state->recorder : NULL;
}

bool tr_is_recording(const tr_world *world) {
    return recorder_of(world) != NULL;
}

bool tr_recording_has_state(const tr_world *world) {
    return recorder_of(world) && !recorder_of(world)->stateless;
}

tr_status tr_set_recordability(tr_world *world, tr_recordability recordability, const char *why) {
    recording *state = tr_extension_get(world, &recording_kind);
    if (!state) {
        return TR_ERR_NO_MEMORY;
    }
    state->recordability = recordability;
    state->why_not = why;
    return TR_OK;
}

static tr_status copy_world_error(tr_recorder *recorder, tr_world *world) {
    recorder->error = *tr_world_error(world);
    return recorder->error.status;
}

static tr_status flush(tr_recorder *recorder) {
    const tr_status status =
        tr_part_write(&recorder->writer.container, TR_PART_TICKS, recorder->added, &recorder->block.bytes);
    recorder->block.bytes.count = 0;
    recorder->flushed = recorder->added;
    return status;
}

static tr_status add_keyframe(tr_recorder *recorder, tr_world *world) {
    if (flush(recorder)) {
        return recorder->error.status;
    }
    tr_snapshot *snapshot = tr_snapshot_take(world, recorder->added, NULL, 0);
    const tr_status status =
        snapshot ? tr_file_add_state(&recorder->writer, snapshot) : copy_world_error(recorder, world);
    tr_snapshot_destroy(snapshot);
    recorder->keyframe = recorder->added;
    return status;
}

static tr_status commit(tr_recorder *recorder) {
    return tr_stream_commit(&recorder->writer.container.stream, &recorder->error);
}

static tr_status add_tick(tr_recorder *recorder, tr_world *world) {
    if (commit(recorder)) {
        return recorder->error.status;
    }
    const tr_tick tick = ++recorder->added;
    const tr_tick_record *tick_record = tr_tick_record_at(world, tick);
    tr_tick_entry entry = {tick, recorder->packed,
                           tr_reader_of(tick_record->commands.items, tick_record->commands.count),
                           tick % recorder->checksum_interval == 0, 0};
    tr_layout_pack(&world->registry.input, recorder->packed, tick_record->inputs, world->registry.seats);
    if (entry.has_checksum && tr_checksum(world, tick, &entry.checksum)) {
        return copy_world_error(recorder, world);
    }
    if (!tr_tick_block_add(&recorder->block, &world->allocator, &entry)) {
        return tr_container_out_of_memory(&recorder->writer.container);
    }
    if (tick % recorder->keyframe_interval == 0) {
        return add_keyframe(recorder, world);
    }
    return tick - recorder->flushed == recorder->flush_interval || recorder->block.bytes.count > TR_MAX_CHUNK
               ? flush(recorder)
               : TR_OK;
}

static void add_first_state(tr_recorder *recorder, tr_world *world) {
    if (recorder->stateless) {
        recorder->stateless = false;
        tr_lock_edits(world, true);
        recorder->added = world->history.final;
        add_keyframe(recorder, world);
    }
}

static void on_final(tr_world *world, tr_extension *extension) {
    tr_recorder *recorder = ((recording *)extension)->recorder;
    if (!recorder) {
        return;
    }
    add_first_state(recorder, world);
    while (recorder->added < world->history.final && !recorder->error.status) {
        add_tick(recorder, world);
    }
}

static tr_status report(tr_world *world, const tr_error *error) {
    if (error->status) {
        world->run.error = *error;
        return tr_raise(world);
    }
    return TR_OK;
}

static tr_status finish(tr_world *world) {
    recording *state = tr_extension_find(world, &recording_kind);
    tr_recorder *recorder = state->recorder;
    add_first_state(recorder, world);
    while (recorder->local && recorder->added < world->history.now && !recorder->error.status) {
        add_tick(recorder, world);
    }
    /* The last state lets a tool without the game see how it all ended. */
    if (!recorder->error.status && recorder->keyframe != recorder->added) {
        add_keyframe(recorder, world);
    }
    /* A replay with no tick is still written, unless that would move an earlier file. */
    const tr_output_file *output = recorder->writer.container.stream.output;
    if (!recorder->error.status && output && !output->occupied) {
        commit(recorder);
    }
    tr_file_end(&recorder->writer, recorder->error.status, recorder->added);
    const tr_status status = report(world, &recorder->error);
    tr_tick_block_release(&recorder->block, &world->allocator);
    tr_free(&world->allocator, recorder->packed);
    tr_free(&world->allocator, recorder);
    state->recorder = NULL;
    tr_lock_edits(world, false);
    return status;
}

static void on_close(tr_world *world, tr_extension *extension) {
    if (((recording *)extension)->recorder) {
        finish(world);
    }
}

tr_status tr_recorder_finish_with_next_tick(tr_world *world) {
    tr_recorder *recorder = recorder_of(world);
    if (recorder->error.status || (recorder->keyframe != recorder->added && add_keyframe(recorder, world))) {
        return finish(world);
    }
    /* There is no state to store for this tick, so it counts as having its keyframe. */
    recorder->keyframe = ++recorder->added;
    const tr_tick_entry entry = {recorder->added, recorder->packed,
                                 tr_reader_of(world->logic->submitted.items, world->logic->submitted.count), false, 0};
    tr_layout_pack(&world->registry.input, recorder->packed, tr_tick_record_at(world, entry.tick)->inputs,
                   world->registry.seats);
    if (tr_tick_block_add(&recorder->block, &world->allocator, &entry)) {
        flush(recorder);
    } else {
        tr_container_out_of_memory(&recorder->writer.container);
    }
    return finish(world);
}

static bool has_edits_that_are_not_final(const tr_world *world) {
    bool edited = false;
    for (tr_tick tick = world->history.now; tick > world->history.final; tick--) {
        const tr_tick_record *tick_record = tr_tick_record_at(world, tick);
        edited |= tick_record->edits.ordinal > 0;
        for (const tr_delta *delta = tick_record->deltas; delta; delta = delta->next) {
            edited |= delta->edit && tr_typeset_has(&world->registry.stateful, delta->type);
        }
    }
    return edited;
}

/* A world that a match drives may be recorded, although its caller may not step it. */
static tr_status require_recordable(tr_world *world, const char *call) {
    return world->history.controller == TR_BY_DRIVER ? tr_require_idle(world, call) : tr_require_clock(world, call);
}

static tr_status check_start(tr_world *world, const recording *state, const tr_record_desc *desc) {
    if (require_recordable(world, "tr_record_start")) {
        return world->run.error.status;
    }
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    if (state->recorder) {
        return tr_refuse(world, TR_ERR_BUSY, "the world is being recorded already");
    }
    if (state->recordability == TR_UNRECORDABLE) {
        return tr_refuse(world, TR_ERR_BUSY, "cannot record: %s", state->why_not);
    }
    if (has_edits_that_are_not_final(world)) {
        return tr_refuse(world, TR_ERR_BUSY, "edits cannot be recorded, so make them final with tr_finalize first");
    }
    return TR_OK;
}

tr_status tr_record_start(tr_world *world, const tr_record_desc *desc) {
    /* The call of an entity system has a copy of the world, which would lose the extension. */
    recording *state = tr_require_idle(world, "tr_record_start") ? NULL : tr_extension_get(world, &recording_kind);
    if (!state || check_start(world, state, desc)) {
        return world->run.error.status;
    }
    tr_snapshot *schema = tr_recording_schema(world);
    tr_recorder *recorder = schema ? tr_alloc(&world->allocator, 1, sizeof *recorder) : NULL;
    if (!recorder) {
        tr_snapshot_destroy(schema);
        return tr_out_of_memory(world);
    }
    *recorder = (tr_recorder){
        .packed = tr_alloc(&world->allocator, world->registry.seats, world->registry.input.packed_size),
        .keyframe_interval = desc->keyframe_interval ? desc->keyframe_interval : DEFAULT_KEYFRAME_INTERVAL,
        .checksum_interval = TR_MAX(desc->checksum_interval, 1),
        .flush_interval = desc->flush_interval ? desc->flush_interval : DEFAULT_FLUSH_INTERVAL,
        .added = world->history.final};
    state->recorder = recorder;
    tr_status status = tr_file_begin_recording(&recorder->writer, &desc->file, schema, &recorder->error);
    tr_snapshot_destroy(schema);
    if (!status && (!recorder->packed || !tr_tick_block_init(&recorder->block, &world->allocator, world->registry.seats,
                                                             world->registry.input.packed_size))) {
        status = tr_container_out_of_memory(&recorder->writer.container);
    }
    const bool local = world->history.controller == TR_BY_CALLER;
    /* A match may never start, so it leaves the path alone until it has a tick to record. */
    const bool waits = !local && world->history.now == world->history.final;
    recorder->stateless = !status && state->recordability == TR_PROVISIONAL;
    if (status || (!recorder->stateless && add_keyframe(recorder, world)) || (!waits && commit(recorder))) {
        return finish(world);
    }
    recorder->local = local;
    world->registry.started = true;
    tr_lock_edits(world, !recorder->stateless);
    return TR_OK;
}

tr_status tr_record_status(tr_world *world) {
    return tr_is_recording(world) ? report(world, &recorder_of(world)->error)
                                  : tr_refuse(world, TR_ERR_INVALID, "the world is not being recorded");
}

const char *tr_record_kept_path(const tr_world *world) {
    const tr_output_file *output = tr_is_recording(world) ? recorder_of(world)->writer.container.stream.output : NULL;
    return output && output->kept[0] ? output->kept : NULL;
}

tr_status tr_record_stop(tr_world *world) {
    if (!tr_is_recording(world)) {
        return tr_record_status(world);
    }
    if (require_recordable(world, "tr_record_stop") ||
        (world->history.controller == TR_BY_CALLER && tr_finalize(world, world->history.now))) {
        return world->run.error.status;
    }
    return finish(world);
}
