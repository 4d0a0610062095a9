#include "codec.h"
#include "replay_state.h"

enum { END_SIZE = TR_CHUNK_HEADER_SIZE + 8, ENTRY_SIZE = 16 };

static tr_status read_schema(tr_replay *replay, tr_bytes *content) {
    tr_container *c = &replay->container;
    tr_part part;
    tr_status status = tr_part_find(c, TR_FILE_HEADER_SIZE, TR_PART_HEADERS, &part);
    status = status ? status : tr_part_read(c, &part, content);
    if (status) {
        return status;
    }
    const char *problem = "should describe the game";
    tr_reader reader = tr_reader_of(content->items, content->count);
    status = part.kind == TR_PART_GAME ? tr_schema_read(replay->schema, &reader, &problem) : TR_ERR_DAMAGED;
    replay->usable_size = part.next;
    if (status == TR_ERR_NO_MEMORY) {
        return tr_container_out_of_memory(c);
    }
    return status || (replay->kind == TR_REPLAY_FILE && !replay->schema->whole) ? tr_part_refuse(c, &part, problem)
                                                                                : TR_OK;
}

/* A replay's systems, or a snapshot's messages in transit, directly follow the game. */
static tr_status read_optional_part(tr_replay *replay, tr_bytes *content) {
    tr_container *c = &replay->container;
    const bool is_replay = replay->kind == TR_REPLAY_FILE;
    tr_part part;
    tr_status status = tr_part_find(c, replay->usable_size, TR_PART_HEADERS, &part);
    if (status || part.kind != (is_replay ? TR_PART_SYSTEMS : TR_PART_TRANSIT)) {
        return status;
    }
    status = tr_part_read(c, &part, content);
    if (status) {
        return status;
    }
    tr_reader reader = tr_reader_of(content->items, content->count);
    status = (is_replay ? tr_systems_read : tr_transit_read)(replay->schema, &reader);
    if (status == TR_ERR_NO_MEMORY) {
        return tr_container_out_of_memory(c);
    }
    return status ? tr_part_refuse(c, &part, is_replay ? "is no list of systems" : "is no list of messages") : TR_OK;
}

static tr_status add_keyframe(tr_replay *replay, tr_tick tick, uint64_t offset) {
    if (!TR_RESERVE(&replay->allocator, replay->ticks, replay->ticks.count + 1) ||
        !TR_RESERVE(&replay->allocator, replay->offsets, replay->offsets.count + 1)) {
        return tr_container_out_of_memory(&replay->container);
    }
    replay->ticks.items[replay->ticks.count++] = tick;
    replay->offsets.items[replay->offsets.count++] = offset;
    return TR_OK;
}

static bool follows_keyframes(const tr_replay *replay, tr_tick tick) {
    return replay->ticks.count == 0 || tick > replay->ticks.items[replay->ticks.count - 1];
}

/* Reads the index that the end part points to. With `adopt` it takes the entries, and otherwise checks them. */
static tr_status read_index(tr_replay *replay, const tr_part *end, bool adopt, tr_bytes *content) {
    tr_container *c = &replay->container;
    tr_part index;
    tr_status status = tr_part_read(c, end, content);
    if (status || content->count != 8 || end->next != c->stream.file.size) {
        return status ? status : tr_part_refuse(c, end, "is not where the file ends");
    }
    status = tr_part_find(c, tr_load_le(content->items, 8), TR_PART_HEADERS, &index);
    status = status ? status : tr_part_read(c, &index, content);
    bool valid = !status && index.kind == TR_PART_INDEX && content->count % ENTRY_SIZE == 0 &&
                 (adopt || content->count / ENTRY_SIZE == replay->ticks.count);
    for (uint32_t i = 0; valid && !status && i < content->count / ENTRY_SIZE; i++) {
        const tr_tick tick = tr_load_le(content->items + (size_t)i * ENTRY_SIZE, 8);
        const uint64_t offset = tr_load_le(content->items + (size_t)i * ENTRY_SIZE + 8, 8);
        valid = adopt ? follows_keyframes(replay, tick) && tick <= end->tick
                      : tick == replay->ticks.items[i] && offset == replay->offsets.items[i];
        status = adopt ? add_keyframe(replay, tick, offset) : TR_OK;
    }
    if (status == TR_ERR_ABSENT || (!status && (!valid || (!adopt && end->tick != replay->last_tick)))) {
        return tr_part_refuse(c, end, "points to no valid index");
    }
    if (!status) {
        replay->last_tick = end->tick;
        replay->usable_size = end->next;
        replay->cut = false;
    }
    return status;
}

static tr_status take_part(tr_replay *replay, const tr_part *part, tr_bytes *content) {
    const bool first = replay->ticks.count == 0;
    const bool is_replay = replay->kind == TR_REPLAY_FILE;
    if (part->kind == TR_PART_STATE &&
        (first || (part->tick == replay->last_tick && follows_keyframes(replay, part->tick)))) {
        replay->last_tick = part->tick;
        return add_keyframe(replay, part->tick, part->offset);
    }
    /* Every tick takes at least a byte. */
    if (part->kind == TR_PART_TICKS && is_replay && !first && part->tick > replay->last_tick &&
        part->tick - replay->last_tick < part->size) {
        replay->last_tick = part->tick;
        return TR_OK;
    }
    if (part->kind == TR_PART_END && !first) {
        return read_index(replay, part, false, content);
    }
    return part->kind == TR_PART_INDEX || part->kind >= TR_FIRST_OPTIONAL_PART
               ? TR_OK
               : tr_part_refuse(&replay->container, part, "is out of place");
}

static tr_status scan(tr_replay *replay, tr_bytes *content) {
    tr_status status = TR_OK;
    while (!status && replay->cut) {
        tr_part part;
        status = tr_part_find(&replay->container, replay->usable_size, TR_PART_CHECKED, &part);
        status = status ? status : take_part(replay, &part, content);
        replay->usable_size = status ? replay->usable_size : part.next;
    }
    return status;
}

static bool find_end(tr_container *c, tr_part *end) {
    const uint64_t size = c->stream.file.size;
    return size >= END_SIZE && !tr_part_find(c, size - END_SIZE, TR_PART_HEADERS, end) && end->kind == TR_PART_END;
}

/* False if the file has no usable ending, and must be scanned after all. */
static bool adopt_index(tr_replay *replay, tr_bytes *content) {
    tr_part end;
    if (find_end(&replay->container, &end) && !read_index(replay, &end, true, content)) {
        return true;
    }
    replay->ticks.count = replay->offsets.count = 0;
    return false;
}

tr_status tr_replay_scan(tr_replay *replay, const tr_replay_desc *desc) {
    tr_bytes content = {0};
    tr_part end;
    replay->cut = true;
    replay->usable_size = TR_FILE_HEADER_SIZE;
    tr_status status = tr_header_read(&replay->container, &replay->kind);
    if (!status && replay->kind == TR_CLIP_FILE) {
        return tr_error_set(replay->container.error, TR_ERR_FORMAT,
                            "the file is a client's clip, which only its game can open, with tr_clip_open");
    }
    status = status ? status : read_schema(replay, &content);
    status = status ? status : read_optional_part(replay, &content);
    if (!status && !(desc->trust_index && adopt_index(replay, &content))) {
        status = scan(replay, &content);
    }
    tr_free(&replay->allocator, content.items);
    if (status == TR_ERR_ABSENT && find_end(&replay->container, &end)) {
        status = tr_part_refuse(&replay->container, &(tr_part){.offset = replay->usable_size},
                                "has a size that runs past the end of a finished file");
    }
    const bool usable = replay->kind == TR_REPLAY_FILE && replay->ticks.count > 0;
    if (status == TR_ERR_ABSENT && !usable) {
        return tr_error_set(&replay->error, TR_ERR_DAMAGED, "the file is cut short at %" PRIu64 " bytes, before %s",
                            replay->container.stream.file.size,
                            replay->kind == TR_REPLAY_FILE ? "its first state is whole" : "the snapshot ends");
    }
    return usable && (status == TR_ERR_ABSENT || (status == TR_ERR_DAMAGED && desc->salvage)) ? TR_OK : status;
}
