/* A frame or an effect for which memory runs out is left out, since that must not fail the game's own frame. */
#include "frame_recorder.h"

#include "snapshot/src/present/drawn.h"

#define SHORTEST_FRAME_NS (TR_SECOND_NS / 80)
#define KEYFRAME_NS TR_SECOND_NS

static void note_effect(tr_frame_observer *observer, const tr_world *world, const tr_outbox_entry *effect) {
    tr_frame_recorder *recorder = (tr_frame_recorder *)observer;
    const tr_layout *layout = &tr_type_info_at(world, effect->type)->payload;
    const tr_update item = {.kind = TR_UPDATE_EFFECT, .record = {effect->id, effect->node, .place.tick = effect->tick}};
    uint8_t *value = tr_picture_add(&recorder->next, tr_world_allocator(world), &item, layout->packed_size);
    if (value) {
        tr_layout_pack(layout, value, effect->payload, 1);
    }
}

static bool add_nodes(tr_picture *picture, const tr_world *world, tr_arena *arena) {
    tr_drawn_rows rows;
    bool ok = tr_drawn_rows_begin(&rows, world, arena);
    for (uint32_t row = 0; ok && row < arena->count; row++) {
        tr_update item = {.kind = TR_UPDATE_WHOLE};
        tr_load_sent_record((tr_node){arena, row}, &item.record);
        uint8_t *value = tr_picture_add(picture, tr_world_allocator(world), &item, arena->info->layout.packed_size);
        if (value) {
            tr_pack_drawn(&rows, row, value);
        }
        ok = value != NULL;
    }
    return ok;
}

/* A frame cannot be decoded without its keyframe, so the oldest frame that is kept is always a keyframe. */
static void drop_old_frames(tr_frame_recorder *recorder, const tr_allocator *allocator, uint64_t now_ns) {
    const tr_clip_frame *frames = recorder->frames.items;
    uint32_t first = 0;
    for (uint32_t i = 0; i < recorder->frames.count && now_ns - frames[i].time_ns >= recorder->kept_ns; i++) {
        first = frames[i].key ? i : first;
    }
    tr_clip_frames_drop(&recorder->frames, allocator, first);
}

static bool take_frame(tr_frame_recorder *recorder, const tr_world *world, uint64_t now_ns) {
    const tr_drawn_time drawn = tr_drawn_time_of(world, tr_scene(world));
    tr_clip_frame frame = {.time_ns = now_ns,
                           .now = tr_now(world),
                           .drawn = {drawn.tick, drawn.fraction},
                           .stale = drawn.stale,
                           .key = recorder->frames.count == 0 || now_ns - recorder->keyframe_ns >= KEYFRAME_NS,
                           .items = recorder->scratch};
    bool ok = true;
    TR_EACH_TYPE(type, tr_stateful_types(world)) {
        ok = ok &&
             (!tr_is_sent(tr_type_info_at(world, type)) || add_nodes(&recorder->next, world, tr_arena_at(world, type)));
    }
    ok = ok && tr_picture_encode(world, &recorder->next, &recorder->last, &frame);
    recorder->scratch = frame.items;
    ok = ok && tr_clip_frames_add(&recorder->frames, tr_world_allocator(world), frame,
                                  tr_reader_of(frame.items.items, frame.items.count));
    recorder->keyframe_ns = ok && frame.key ? now_ns : recorder->keyframe_ns;
    return ok;
}

static void note_frame(tr_frame_observer *observer, const tr_world *world) {
    tr_frame_recorder *recorder = (tr_frame_recorder *)observer;
    const uint64_t now_ns = recorder->receiver->driver->session->now_ns;
    const tr_clip_frames *frames = &recorder->frames;
    if (!recorder->receiver->clock->running ||
        (frames->count > 0 && now_ns - frames->items[frames->count - 1].time_ns < SHORTEST_FRAME_NS)) {
        return;
    }
    if (take_frame(recorder, world, now_ns)) {
        const tr_picture older = recorder->last;
        recorder->last = recorder->next;
        recorder->next = older;
    }
    tr_picture_clear(&recorder->next);
    drop_old_frames(recorder, tr_world_allocator(world), now_ns);
}

void tr_frame_recorder_set(tr_frame_recorder *recorder, tr_external_source *source, uint32_t seconds) {
    const tr_allocator *allocator = &recorder->receiver->driver->session->allocator;
    recorder->observer = (tr_frame_observer){.on_effect = note_effect, .on_frame = note_frame};
    recorder->kept_ns = seconds * TR_SECOND_NS;
    source->observer = seconds ? &recorder->observer : NULL;
    if (!seconds) {
        tr_clip_frames_release(&recorder->frames, allocator);
        tr_picture_release(&recorder->last, allocator);
        tr_picture_release(&recorder->next, allocator);
        tr_free(allocator, recorder->scratch.items);
        recorder->scratch = (tr_bytes){0};
    }
}
