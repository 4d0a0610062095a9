#include "annex.h"
#include "codec.h"
#include "file_writer.h"
#include "sim/src/guard.h"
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
    tr_error error; /* sticks */
} tr_recorder;

static tr_status pass_on(tr_recorder *recorder, tr_world *world) {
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
    const tr_status status = snapshot ? tr_file_add_state(&recorder->writer, snapshot) : pass_on(recorder, world);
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
    const tr_moment *moment = tr_moment_at(world, tick);
    tr_tick_entry entry = {tick, recorder->packed, tr_reader_of(moment->commands.items, moment->commands.count),
                           tick % recorder->checksum_interval == 0, 0};
    tr_layout_pack(&world->input, recorder->packed, moment->inputs, world->seats);
    if (entry.has_checksum && tr_checksum(world, tick, &entry.checksum)) {
        return pass_on(recorder, world);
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
        recorder->added = world->final;
        add_keyframe(recorder, world);
    }
}

static void add_final_ticks(tr_world *world) {
    tr_recorder *recorder = world->annex->recorder;
    add_first_state(recorder, world);
    while (recorder->added < world->final && !recorder->error.status) {
        add_tick(recorder, world);
    }
}

static tr_status report(tr_world *world, const tr_error *error) {
    if (error->status) {
        world->error = *error;
        return tr_raise(world);
    }
    return TR_OK;
}

tr_status tr_recorder_finish(tr_world *world) {
    tr_recorder *recorder = world->annex->recorder;
    add_first_state(recorder, world);
    while (recorder->local && recorder->added < world->now && !recorder->error.status) {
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
    world->annex->recorder = NULL;
    world->record = NULL;
    tr_world_hold(world, world->hold);
    return status;
}

tr_status tr_recorder_finish_with_next_tick(tr_world *world) {
    tr_recorder *recorder = world->annex->recorder;
    if (recorder->error.status || (recorder->keyframe != recorder->added && add_keyframe(recorder, world))) {
        return tr_recorder_finish(world);
    }
    /* There is no state to store for this tick, so it counts as having its keyframe. */
    recorder->keyframe = ++recorder->added;
    const tr_tick_entry entry = {recorder->added, recorder->packed,
                                 tr_reader_of(world->submitted.items, world->submitted.count), false, 0};
    tr_layout_pack(&world->input, recorder->packed, tr_moment_at(world, entry.tick)->inputs, world->seats);
    if (tr_tick_block_add(&recorder->block, &world->allocator, &entry)) {
        flush(recorder);
    } else {
        tr_container_out_of_memory(&recorder->writer.container);
    }
    return tr_recorder_finish(world);
}

static bool has_unsettled_edits(const tr_world *world) {
    bool edited = false;
    for (tr_tick tick = world->now; tick > world->final; tick--) {
        const tr_moment *moment = tr_moment_at(world, tick);
        edited |= moment->edits.ordinal > 0;
        for (const tr_delta *delta = moment->deltas; delta; delta = delta->next) {
            edited |= delta->edit && tr_typeset_has(&world->stateful, delta->type);
        }
    }
    return edited;
}

/* The player of a match may record it, though not move its clock. */
static tr_status require_recordable(tr_world *world, const char *call) {
    return world->hold == TR_HOLD_MATCH ? tr_require_idle(world, call) : tr_require_clock(world, call);
}

static tr_status check_start(tr_world *world, const tr_record_desc *desc) {
    if (require_recordable(world, "tr_record_start") || !tr_annex_of(world)) {
        return world->error.status;
    }
    if (TR_REQUIRE_RESERVED(desc, &world->error)) {
        return tr_raise(world);
    }
    if (world->record) {
        return tr_refuse(world, TR_ERR_BUSY, "the world is being recorded already");
    }
    if (world->unrecordable) {
        return tr_refuse(world, TR_ERR_BUSY, "cannot record: %s", world->unrecordable);
    }
    if (has_unsettled_edits(world)) {
        return tr_refuse(world, TR_ERR_BUSY, "edits cannot be recorded, so make them final with tr_finalize first");
    }
    return TR_OK;
}

tr_status tr_record_start(tr_world *world, const tr_record_desc *desc) {
    if (check_start(world, desc)) {
        return world->error.status;
    }
    tr_snapshot *outline = tr_recording_outline(world);
    tr_recorder *recorder = outline ? tr_alloc(&world->allocator, 1, sizeof *recorder) : NULL;
    if (!recorder) {
        tr_snapshot_destroy(outline);
        return tr_out_of_memory(world);
    }
    *recorder = (tr_recorder){.packed = tr_alloc(&world->allocator, world->seats, world->input.packed_size),
                              .keyframe_interval =
                                  desc->keyframe_interval ? desc->keyframe_interval : DEFAULT_KEYFRAME_INTERVAL,
                              .checksum_interval = TR_MAX(desc->checksum_interval, 1),
                              .flush_interval = desc->flush_interval ? desc->flush_interval : DEFAULT_FLUSH_INTERVAL,
                              .added = world->final};
    world->annex->recorder = recorder;
    tr_status status = tr_file_begin_recording(&recorder->writer, &desc->file, outline, &recorder->error);
    tr_snapshot_destroy(outline);
    if (!status && (!recorder->packed ||
                    !tr_tick_block_init(&recorder->block, &world->allocator, world->seats, world->input.packed_size))) {
        status = tr_container_out_of_memory(&recorder->writer.container);
    }
    const bool local = world->hold == TR_HOLD_NONE;
    /* A match may never start, so it leaves the path alone until it has a tick to record. */
    const bool waits = !local && world->now == world->final;
    recorder->stateless = !status && world->provisional;
    if (status || (!recorder->stateless && add_keyframe(recorder, world)) || (!waits && commit(recorder))) {
        return tr_recorder_finish(world);
    }
    recorder->local = local;
    world->started = true;
    world->record = add_final_ticks;
    tr_world_hold(world, world->hold);
    return TR_OK;
}

tr_status tr_record_status(tr_world *world) {
    return world->record ? report(world, &world->annex->recorder->error)
                         : tr_refuse(world, TR_ERR_INVALID, "the world is not being recorded");
}

const char *tr_record_kept_path(const tr_world *world) {
    const tr_output_file *output = world->record ? world->annex->recorder->writer.container.stream.output : NULL;
    return output && output->kept[0] ? output->kept : NULL;
}

tr_status tr_record_stop(tr_world *world) {
    if (!world->record) {
        return tr_record_status(world);
    }
    if (require_recordable(world, "tr_record_stop") ||
        (world->hold == TR_HOLD_NONE && tr_finalize(world, world->now))) {
        return world->error.status;
    }
    return tr_recorder_finish(world);
}
