/* Reading the keyframes and ticks that a file has recorded, as they are. */
#include "codec.h"
#include "replay_state.h"

tr_status tr_replay_require_tick(tr_replay *replay, tr_tick tick) {
    if (tick < replay->ticks.items[0] || tick > replay->last_tick) {
        return tr_error_set(&replay->error, TR_ERR_OUTSIDE_WINDOW,
                            "tick %" PRIu64 " is outside the file, which has %" PRIu64 " to %" PRIu64, tick,
                            replay->ticks.items[0], replay->last_tick);
    }
    return TR_OK;
}

uint32_t tr_replay_keyframe_before(const tr_replay *replay, tr_tick tick) {
    uint32_t low = 0;
    for (uint32_t high = replay->ticks.count; high - low > 1;) {
        const uint32_t middle = low + (high - low) / 2;
        *(replay->ticks.items[middle] <= tick ? &low : &high) = middle;
    }
    return low;
}

/* The index says that the part exists, so reaching the end of the file means damage. */
static tr_status find_part(tr_replay *replay, uint64_t offset, tr_part *part) {
    const tr_status status = tr_part_find(&replay->container, offset, TR_PART_HEADERS, part);
    return status == TR_ERR_ABSENT ? tr_part_refuse(&replay->container, part, "is missing") : status;
}

/* `offset` is where the snapshot's state ends. */
static tr_status read_presence(tr_replay *replay, uint64_t offset, tr_snapshot *snapshot, tr_bytes *content) {
    tr_part part = {0};
    if (offset < replay->usable_size && find_part(replay, offset, &part)) {
        return replay->error.status;
    }
    if (part.kind != TR_PART_PRESENT) {
        snapshot->present = tr_snapshot_owners(snapshot);
        return TR_OK;
    }
    if (part.size != sizeof snapshot->present || part.tick != snapshot->tick) {
        return tr_part_refuse(&replay->container, &part, "is not the set of seats of the state before it");
    }
    const tr_status status = tr_part_read(&replay->container, &part, content);
    if (!status) {
        memcpy(&snapshot->present, content->items, sizeof snapshot->present);
    }
    return status;
}

static tr_status read_keyframe(tr_replay *replay, uint32_t number, tr_snapshot *snapshot, tr_bytes *content) {
    tr_container *c = &replay->container;
    tr_part part;
    if (find_part(replay, replay->offsets.items[number], &part) || tr_part_read(c, &part, content)) {
        return replay->error.status;
    }
    const char *problem = "is not the keyframe that the index names";
    tr_reader reader = tr_reader_of(content->items, content->count);
    snapshot->tick = replay->ticks.items[number];
    const tr_status status = part.kind == TR_PART_STATE && part.tick == snapshot->tick
                                 ? tr_state_read(snapshot, replay->schema, &reader, &problem)
                                 : TR_ERR_DAMAGED;
    if (status == TR_ERR_NO_MEMORY) {
        return tr_container_out_of_memory(c);
    }
    return status ? tr_part_refuse(c, &part, problem) : read_presence(replay, part.next, snapshot, content);
}

tr_snapshot *tr_replay_stored_keyframe(tr_replay *replay, tr_tick tick) {
    if (tr_replay_require_tick(replay, tick)) {
        return NULL;
    }
    tr_bytes content = {0};
    tr_snapshot *snapshot = tr_snapshot_create(&replay->allocator);
    const tr_status status = snapshot
                                 ? read_keyframe(replay, tr_replay_keyframe_before(replay, tick), snapshot, &content)
                                 : tr_container_out_of_memory(&replay->container);
    tr_free(&replay->allocator, content.items);
    if (status) {
        tr_snapshot_destroy(snapshot);
        return NULL;
    }
    return snapshot;
}

/* A part must follow on from the one before. If two overlapped, which of them gave a tick would depend on the seeks
 * before. */
static tr_status load_block(tr_replay *replay, tr_tick tick) {
    const uint32_t keyframe = tr_replay_keyframe_before(replay, tick - 1);
    const tr_tick latest = keyframe + 1 < replay->ticks.count ? replay->ticks.items[keyframe + 1] : replay->last_tick;
    tr_tick before = replay->ticks.items[keyframe];
    tr_part part = {.next = replay->offsets.items[keyframe]};
    if (replay->block_part.size > 0 && replay->block_part.tick > before && replay->block_part.tick < tick) {
        part = replay->block_part;
    }
    replay->block_part.size = 0;
    while (part.kind != TR_PART_TICKS || part.tick < tick) {
        before = part.kind == TR_PART_TICKS ? TR_MAX(before, part.tick) : before;
        if (find_part(replay, part.next, &part)) {
            return replay->error.status;
        }
    }
    if (tr_part_read(&replay->container, &part, &replay->block.bytes)) {
        return replay->error.status;
    }
    tr_tick_block_begin(&replay->block);
    if (replay->block.entry.tick != before || part.tick > latest) {
        return tr_part_refuse(&replay->container, &part, "lacks a tick that it should have, or has one of another's");
    }
    replay->block_part = part;
    replay->block_first = replay->block.entry.tick + 1;
    return TR_OK;
}

const tr_tick_entry *tr_replay_entry(tr_replay *replay, tr_tick tick) {
    tr_tick_block *block = &replay->block;
    if ((replay->block_part.size == 0 || tick < replay->block_first || tick > replay->block_part.tick) &&
        load_block(replay, tick)) {
        return NULL;
    }
    if (tick < block->entry.tick || block->reader.failed) {
        tr_tick_block_begin(block);
    }
    bool ok = !block->reader.failed;
    while (ok && block->entry.tick < tick) {
        ok = tr_tick_block_next(block);
    }
    if (!ok) {
        tr_part_refuse(&replay->container, &replay->block_part, "lacks a tick that it should have");
        return NULL;
    }
    return &block->entry;
}

tr_status tr_replay_checksum(tr_replay *replay, tr_tick tick, uint64_t *checksum) {
    if (tr_replay_require_tick(replay, tick)) {
        return replay->error.status;
    }
    const tr_tick_entry *entry = tick > replay->ticks.items[0] ? tr_replay_entry(replay, tick) : &(tr_tick_entry){0};
    if (!entry || entry->has_checksum) {
        *checksum = entry ? entry->checksum : 0;
        return entry ? TR_OK : replay->error.status;
    }
    if (!tr_replay_has_keyframe(replay, tick) || !replay->schema->whole) {
        return tr_error_set(&replay->error, TR_ERR_ABSENT, "tick %" PRIu64 " has no checksum", tick);
    }
    tr_snapshot *keyframe = tr_replay_stored_keyframe(replay, tick);
    const tr_status status = keyframe ? TR_OK : replay->error.status;
    *checksum = keyframe ? keyframe->checksum : 0;
    tr_snapshot_destroy(keyframe);
    return status;
}
