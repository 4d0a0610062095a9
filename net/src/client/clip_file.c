#include "clip_file.h"

#include "snapshot/src/files/chunk.h"

#include <inttypes.h>

enum { VERSION = 1, IS_KEY = 1, IS_STALE = 2, FRACTION_PARTS = 1 << 16, NUMBERS_ROOM = 8 * TR_MAX_VARINT };

void tr_footage_release(tr_footage *footage, const tr_allocator *allocator) {
    tr_free(allocator, footage->origin.setup.items);
    tr_clip_frames_release(&footage->frames, allocator);
}

static bool put_match(tr_bytes *content, const tr_allocator *allocator, const tr_footage *footage) {
    const tr_origin *origin = &footage->origin;
    tr_writer writer =
        tr_writer_onto(content, allocator, (size_t)2 * NUMBERS_ROOM + sizeof origin->game + origin->setup.count);
    tr_put_varint(&writer, VERSION);
    tr_put_blob(&writer, origin->game, strlen(origin->game));
    tr_put_number(&writer, footage->fields, 8);
    tr_put_varint(&writer, origin->first_tick);
    tr_put_blob(&writer, origin->setup.items, origin->setup.count);
    tr_put_varint(&writer, footage->location);
    tr_put_varint(&writer, footage->seats);
    tr_put_varint(&writer, footage->seat);
    tr_put_varint(&writer, footage->frames.count);
    return tr_writer_commit(&writer, content);
}

static bool put_frame(tr_bytes *content, const tr_allocator *allocator, const tr_clip_frame *frame, uint64_t start_ns) {
    tr_writer writer = tr_writer_onto(content, allocator, (uint64_t)NUMBERS_ROOM + frame->items.count);
    tr_put_varint(&writer, (frame->key ? IS_KEY : 0U) | (frame->stale ? IS_STALE : 0U));
    tr_put_varint(&writer, frame->time_ns - start_ns);
    tr_put_varint(&writer, frame->now);
    tr_put_near(&writer, frame->drawn.tick, frame->now);
    tr_put_varint(&writer, (uint64_t)(frame->drawn.fraction * FRACTION_PARTS));
    tr_put_blob(&writer, frame->items.items, frame->items.count);
    return tr_writer_commit(&writer, content);
}

/* Each part has a keyframe and the frames after it. */
static tr_status write_parts(tr_container *c, const tr_footage *footage, tr_bytes *content) {
    const tr_allocator *allocator = &c->stream.allocator;
    const tr_clip_frames *frames = &footage->frames;
    tr_status status = put_match(content, allocator, footage) ? tr_part_write(c, TR_PART_GAME, 0, content)
                                                              : tr_container_out_of_memory(c);
    for (uint32_t i = 0; i < frames->count && !status; i++) {
        content->count = frames->items[i].key ? 0 : content->count;
        if (!put_frame(content, allocator, &frames->items[i], frames->items[0].time_ns)) {
            return tr_container_out_of_memory(c);
        }
        if (i + 1 == frames->count || frames->items[i + 1].key) {
            status = tr_part_write(c, TR_PART_STATE, frames->items[i].now, content);
        }
    }
    return status;
}

tr_status tr_footage_save(const tr_footage *footage, const tr_file *file, const tr_allocator *allocator,
                          tr_error *error) {
    tr_container c = {.error = error};
    tr_bytes content = {0};
    tr_status status = tr_stream_open(&c.stream, file, TR_STREAM_REPLACE, allocator, error);
    status = status ? status : tr_header_write(&c, TR_CLIP_FILE);
    status = status ? status : write_parts(&c, footage, &content);
    tr_free(allocator, content.items);
    return tr_container_close(&c, status);
}

typedef struct loader {
    tr_container container;
    tr_footage *footage;
    tr_part part; /* the latest */
    tr_bytes content;
    uint64_t room; /* bytes that may still be expanded */
} loader;

static tr_status read_part(loader *l, tr_part_kind kind, tr_reader *reader) {
    tr_container *c = &l->container;
    tr_status status = tr_part_find(c, l->part.next, TR_PART_HEADERS, &l->part);
    if (status) {
        return status == TR_ERR_ABSENT ? tr_error_set(c->error, TR_ERR_DAMAGED, "the clip is cut short") : status;
    }
    if (l->part.kind != kind) {
        return tr_part_refuse(c, &l->part, "is out of place");
    }
    if (l->part.size > l->room) {
        return tr_error_set(c->error, TR_ERR_LIMIT, "the clip expands to more than the file's `max_size` allows");
    }
    l->room -= l->part.size;
    status = tr_part_read(c, &l->part, &l->content);
    *reader = tr_reader_of(l->content.items, l->content.count);
    return status;
}

static tr_status read_match(loader *l, tr_reader *reader, uint32_t *frame_count) {
    tr_footage *footage = l->footage;
    const uint64_t version = tr_get_varint(reader);
    if (version != VERSION) {
        return tr_error_set(l->container.error, TR_ERR_FORMAT,
                            "the clip has version %" PRIu64 ", and this build reads %d", version, VERSION);
    }
    tr_get_text(reader, footage->origin.game, sizeof footage->origin.game);
    footage->fields = tr_get_number(reader, 8);
    footage->origin.first_tick = tr_get_varint(reader);
    const tr_reader setup = tr_get_blob(reader, TR_MAX_SETUP_SIZE);
    footage->location = tr_get_up_to(reader, UINT32_MAX);
    footage->seats = tr_get_up_to(reader, TR_MAX_SEATS);
    footage->seat = (tr_seat)tr_get_up_to(reader, footage->seats);
    *frame_count = tr_get_up_to(reader, UINT32_MAX);
    if (reader->failed || tr_reader_has_more(reader) || *frame_count == 0) {
        return tr_part_refuse(&l->container, &l->part, "describes no match");
    }
    return tr_bytes_append(&footage->origin.setup, &l->container.stream.allocator, setup.at, tr_reader_left(&setup))
               ? TR_OK
               : tr_container_out_of_memory(&l->container);
}

static tr_status read_frame(loader *l, tr_reader *reader) {
    tr_clip_frames *frames = &l->footage->frames;
    const uint32_t flags = tr_get_up_to(reader, IS_KEY | IS_STALE);
    tr_clip_frame frame = {.key = flags & IS_KEY, .stale = flags & IS_STALE, .time_ns = tr_get_varint(reader)};
    frame.now = tr_get_varint(reader);
    frame.drawn.tick = tr_get_near(reader, frame.now);
    frame.drawn.fraction = (double)tr_get_up_to(reader, FRACTION_PARTS - 1) / FRACTION_PARTS;
    const tr_reader items = tr_get_blob(reader, UINT32_MAX);
    const bool follows = frames->count ? frame.time_ns > frames->items[frames->count - 1].time_ns : frame.key;
    if (reader->failed || !follows || !tr_reader_has_more(&items)) {
        return tr_part_refuse(&l->container, &l->part, "has a frame that makes no sense");
    }
    return tr_clip_frames_add(frames, &l->container.stream.allocator, frame, items)
               ? TR_OK
               : tr_container_out_of_memory(&l->container);
}

static tr_status read_parts(loader *l) {
    tr_reader reader = {0};
    uint32_t frame_count = 0;
    tr_status status = read_part(l, TR_PART_GAME, &reader);
    status = status ? status : read_match(l, &reader, &frame_count);
    while (!status && l->footage->frames.count < frame_count) {
        status = tr_reader_has_more(&reader) ? read_frame(l, &reader) : read_part(l, TR_PART_STATE, &reader);
    }
    return status;
}

tr_status tr_footage_load(tr_footage *footage, const tr_file *file, const tr_allocator *allocator, tr_error *error) {
    loader l = {.container.error = error, .footage = footage, .part.next = TR_FILE_HEADER_SIZE};
    tr_file_kind kind = TR_CLIP_FILE;
    tr_status status = tr_stream_open(&l.container.stream, file, TR_STREAM_READ, allocator, error);
    status = status ? status : tr_header_read(&l.container, &kind);
    if (!status && kind != TR_CLIP_FILE) {
        status = tr_error_set(error, TR_ERR_FORMAT, "the file is a snapshot or replay, and not a client's clip");
    }
    l.room = footage->most_bytes =
        file->max_size ? file->max_size
                       : TR_MAX(TR_DEFAULT_MAX_SIZE, TR_DEFAULT_MAX_EXPANSION * l.container.stream.file.size);
    status = status ? status : read_parts(&l);
    tr_free(allocator, l.content.items);
    return tr_container_close(&l.container, status);
}
