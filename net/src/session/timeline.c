#include "timeline.h"

#include <string.h>

/* One more than the capacity are allocated. The last is the latest known input. */
static tr_seat_tick *slot(const tr_timeline *timeline, const tr_track *track, uint64_t index) {
    return (tr_seat_tick *)(void *)(track->ring + (size_t)index * timeline->stride);
}

/* Keeps the room for commands. */
static void clear(const tr_timeline *timeline, tr_seat_tick *entry, uint64_t tick) {
    const tr_bytes commands = {entry->commands.items, 0, entry->commands.capacity};
    memset(entry, 0, timeline->stride);
    entry->tick = tick;
    entry->commands = commands;
}

bool tr_timeline_init(tr_timeline *timeline, const tr_allocator *allocator, tr_seat seats, uint32_t input_size) {
    const uint32_t stride = (uint32_t)sizeof(tr_seat_tick) + (input_size + 7) / 8 * 8;
    *timeline = (tr_timeline){allocator, input_size, stride, seats, NULL, NULL};
    timeline->tracks = tr_alloc_zero(allocator, seats + 1U, sizeof *timeline->tracks);
    timeline->blank = tr_alloc_zero(allocator, 1, stride);
    return timeline->tracks && timeline->blank;
}

static void close_track(const tr_timeline *timeline, tr_track *track) {
    for (uint32_t i = 0; i < track->capacity; i++) {
        tr_free(timeline->allocator, slot(timeline, track, i)->commands.items);
    }
    tr_free(timeline->allocator, track->ring);
}

void tr_timeline_release(tr_timeline *timeline) {
    for (uint32_t seat = 0; timeline->tracks && seat <= timeline->seats; seat++) {
        close_track(timeline, &timeline->tracks[seat]);
        tr_free(timeline->allocator, timeline->tracks[seat].pending.items);
    }
    tr_free(timeline->allocator, timeline->tracks);
    tr_free(timeline->allocator, timeline->blank);
}

bool tr_timeline_open(tr_timeline *timeline, tr_seat seat, uint32_t capacity) {
    tr_track *track = &timeline->tracks[seat];
    if (track->capacity < capacity) {
        close_track(timeline, track);
        track->ring = tr_alloc_zero(timeline->allocator, capacity + 1, timeline->stride);
        track->capacity = track->ring ? capacity : 0;
    }
    return track->ring != NULL;
}

void tr_timeline_restart(tr_timeline *timeline, tr_seat seat, uint64_t tick, const uint8_t *input) {
    tr_track *track = &timeline->tracks[seat];
    track->known = tick;
    if (!track->ring) {
        return;
    }
    for (uint32_t i = 0; i < track->capacity; i++) {
        clear(timeline, slot(timeline, track, i), 0);
    }
    tr_seat_tick *latest = tr_timeline_latest(timeline, seat);
    if (input) {
        memmove(latest->input, input, timeline->input_size);
    } else {
        clear(timeline, latest, 0);
    }
    latest->tick = tick;
}

tr_seat_tick *tr_timeline_edit(tr_timeline *timeline, tr_seat seat, uint64_t tick) {
    const tr_track *track = &timeline->tracks[seat];
    tr_seat_tick *entry = slot(timeline, track, tick % track->capacity);
    if (entry->tick != tick) {
        clear(timeline, entry, tick);
    }
    return entry;
}

tr_seat_tick *tr_timeline_put(tr_timeline *timeline, tr_seat seat, uint64_t tick, const uint8_t *input, uint32_t lag) {
    tr_seat_tick *entry = tr_timeline_edit(timeline, seat, tick);
    memcpy(entry->input, input ? input : timeline->blank->input, timeline->input_size);
    entry->lag = lag;
    entry->has_input = true;
    return entry;
}

void tr_timeline_advance(tr_timeline *timeline, tr_seat seat) {
    const tr_seat_tick *next = tr_timeline_at(timeline, seat, ++timeline->tracks[seat].known);
    if (next->has_input) {
        tr_seat_tick *latest = tr_timeline_latest(timeline, seat);
        latest->tick = next->tick;
        latest->lag = next->lag;
        memcpy(latest->input, next->input, timeline->input_size);
    }
}

const tr_seat_tick *tr_timeline_at(const tr_timeline *timeline, tr_seat seat, uint64_t tick) {
    const tr_track *track = &timeline->tracks[seat];
    const tr_seat_tick *entry = track->ring ? slot(timeline, track, tick % track->capacity) : timeline->blank;
    return entry->tick == tick ? entry : timeline->blank;
}

tr_seat_tick *tr_timeline_latest(const tr_timeline *timeline, tr_seat seat) {
    const tr_track *track = &timeline->tracks[seat];
    return track->ring ? slot(timeline, track, track->capacity) : timeline->blank;
}
