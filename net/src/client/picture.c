#include "picture.h"

#include "sim/src/logic/drive.h"

enum { ITEM_ROOM = 160 /* for all but its value, which takes less than twice its size */ };

void tr_picture_clear(tr_picture *picture) {
    picture->nodes.count = picture->effects.count = picture->values.count = 0;
    tr_map_clear(&picture->by_id);
}

void tr_picture_release(tr_picture *picture, const tr_allocator *allocator) {
    tr_free(allocator, picture->nodes.items);
    tr_free(allocator, picture->effects.items);
    tr_free(allocator, picture->values.items);
    tr_map_release(&picture->by_id, allocator);
    *picture = (tr_picture){0};
}

uint8_t *tr_picture_add(tr_picture *picture, const tr_allocator *allocator, const tr_update *item, uint32_t size) {
    const bool is_effect = item->kind == TR_UPDATE_EFFECT;
    const tr_picture_item added = {item->record, picture->values.count};
    /* One byte more, so that an empty value has an address too. */
    if (!TR_RESERVE(allocator, picture->values, (uint64_t)picture->values.count + size + 1) ||
        !TR_RESERVE(allocator, picture->effects, picture->effects.count + is_effect) ||
        !TR_RESERVE(allocator, picture->nodes, picture->nodes.count + 1)) {
        return NULL;
    }
    if (is_effect) {
        picture->effects.items[picture->effects.count++] = added;
    } else {
        uint32_t *index = tr_map_put(&picture->by_id, allocator, item->record.id.bits);
        if (!index) {
            return NULL;
        }
        *index = picture->nodes.count;
        picture->nodes.items[picture->nodes.count++] = added;
    }
    picture->values.count += size;
    return picture->values.items + added.value;
}

const tr_picture_item *tr_picture_find(const tr_picture *picture, tr_id node) {
    const uint32_t *index = tr_map_get(&picture->by_id, node.bits);
    return index ? &picture->nodes.items[*index] : NULL;
}

static tr_update_context context_for(const tr_world *world, const tr_clip_frame *frame) {
    return (tr_update_context){.tick = frame->now, .location = tr_location_of(tr_scene(world))};
}

typedef struct encoder {
    const tr_world *world;
    tr_bytes *bytes;
    tr_bit_writer bits;
    tr_update_context context;
} encoder;

static bool make_room(encoder *e, uint32_t size) {
    if (!TR_RESERVE(tr_world_allocator(e->world), *e->bytes, (uint64_t)e->bytes->count + size)) {
        return false;
    }
    e->bits.at = e->bytes->items + e->bytes->count;
    e->bits.end = e->bits.at + size;
    return true;
}

static bool encode_item(encoder *e, tr_update update, const uint8_t *value, const uint8_t *baseline) {
    const tr_layout *layout = tr_layout_of_update(e->world, &update);
    if (!make_room(e, ITEM_ROOM + 2 * layout->packed_size)) {
        return false;
    }
    /* The clock can go back, as when the server has started again. */
    update.record.place.tick = TR_MIN(update.record.place.tick, e->context.tick);
    tr_put_update(&e->bits, &e->context, &update);
    tr_put_value(&e->bits, layout, NULL, value, baseline);
    e->bytes->count = (uint32_t)(e->bits.at - e->bytes->items);
    return true;
}

bool tr_picture_encode(const tr_world *world, const tr_picture *picture, const tr_picture *before,
                       tr_clip_frame *frame) {
    encoder e = {.world = world, .bytes = &frame->items, .context = context_for(world, frame)};
    bool ok = true;
    frame->items.count = 0;
    for (uint32_t i = 0; ok && i < picture->nodes.count; i++) {
        const tr_picture_item *node = &picture->nodes.items[i];
        const tr_picture_item *old = frame->key ? NULL : tr_picture_find(before, node->record.id);
        tr_update update = {.kind = TR_UPDATE_WHOLE, .record = node->record};
        if (old) {
            update.kind = tr_same_sent_record(&old->record, &node->record) ? TR_UPDATE_VALUE : TR_UPDATE_RECORD;
            update.handle = (uint32_t)(old - before->nodes.items);
        }
        ok = encode_item(&e, update, picture->values.items + node->value,
                         old ? before->values.items + old->value : NULL);
    }
    for (uint32_t i = 0; ok && i < picture->effects.count; i++) {
        const tr_picture_item *effect = &picture->effects.items[i];
        ok = encode_item(&e, (tr_update){.kind = TR_UPDATE_EFFECT, .record = effect->record},
                         picture->values.items + effect->value, NULL);
    }
    if (!ok || !make_room(&e, 1)) {
        return false;
    }
    frame->items.items[frame->items.count++] = (uint8_t)e.bits.held;
    return true;
}

tr_status tr_picture_decode(const tr_world *world, tr_picture *picture, const tr_picture *before,
                            const tr_clip_frame *frame, uint64_t most) {
    tr_bit_reader bits = {.bytes = tr_reader_of(frame->items.items, frame->items.count)};
    tr_update_context context = context_for(world, frame);
    tr_picture_clear(picture);
    for (tr_update update; tr_get_update(&bits, &context, &update);) {
        const bool has_baseline = update.kind <= TR_UPDATE_RECORD;
        if (update.kind > TR_UPDATE_EFFECT || (has_baseline && (frame->key || update.handle >= before->nodes.count))) {
            return TR_ERR_DAMAGED;
        }
        const tr_picture_item *old = has_baseline ? &before->nodes.items[update.handle] : NULL;
        update.record = old && update.kind == TR_UPDATE_VALUE ? old->record : update.record;
        const tr_layout *layout = tr_layout_of_update(world, &update);
        if (!layout || (old && !tr_same(old->record.id, update.record.id)) ||
            (update.kind != TR_UPDATE_EFFECT && tr_picture_find(picture, update.record.id))) {
            return TR_ERR_DAMAGED;
        }
        if ((uint64_t)picture->values.count + layout->packed_size > most) {
            return TR_ERR_LIMIT;
        }
        uint8_t *value = tr_picture_add(picture, tr_world_allocator(world), &update, layout->packed_size);
        if (!value) {
            return TR_ERR_NO_MEMORY;
        }
        memset(value, 0, layout->packed_size);
        if (old) {
            tr_copy(value, before->values.items + old->value, layout->packed_size);
        }
        tr_get_value(&bits, layout, NULL, value);
    }
    return bits.bytes.failed || tr_reader_left(&bits.bytes) > 0 ? TR_ERR_DAMAGED : TR_OK;
}

void tr_clip_frames_drop(tr_clip_frames *frames, const tr_allocator *allocator, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        tr_free(allocator, frames->items[i].items.items);
    }
    if (count > 0) {
        frames->count -= count;
        memmove(frames->items, frames->items + count, frames->count * sizeof *frames->items);
    }
}

void tr_clip_frames_release(tr_clip_frames *frames, const tr_allocator *allocator) {
    tr_clip_frames_drop(frames, allocator, frames->count);
    tr_free(allocator, frames->items);
    *frames = (tr_clip_frames){0};
}

bool tr_clip_frames_add(tr_clip_frames *frames, const tr_allocator *allocator, tr_clip_frame frame, tr_reader items) {
    const uint32_t size = (uint32_t)tr_reader_left(&items);
    frame.items = (tr_bytes){0};
    if (!TR_RESERVE(allocator, *frames, frames->count + 1) || !TR_RESIZE(allocator, frame.items, size) ||
        !tr_bytes_append(&frame.items, allocator, items.at, size)) {
        return false;
    }
    frames->items[frames->count++] = frame;
    return true;
}
