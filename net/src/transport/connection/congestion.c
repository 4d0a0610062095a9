#include "congestion.h"

#include "sim/src/base/memory.h"

#include <treering/limits.h>

enum {
    /* In bytes a second. */
    MIN_CAPACITY = 8 * TR_SEGMENT_SIZE,
    INITIAL_CAPACITY = 240 * TR_SEGMENT_SIZE,
    MAX_CAPACITY = 1 << 27,
    /* Of the capacity. At the pace, what one flush sends has left the path's queue before the next inputs come. */
    PACE_PERCENT = 85,
    PROBE_PERCENT = 140,
    FOUND_PERCENT = 115, /* a probe that is delivered at this rate has found more capacity */
    FLOOR_PERCENT = 88,  /* one probe lowers the capacity no further, since it may just have been unlucky */
    /* In bytes. */
    MIN_SEGMENT = 400,
    MIN_WINDOW = 4 * TR_SEGMENT_SIZE,
    INITIAL_WINDOW = 10 * TR_SEGMENT_SIZE,
    LOSS_SAMPLE = 64 * TR_SEGMENT_SIZE,

    FRAME_MS = 16,
    SLOW_FRAME_MS = 100,
    MAX_FRAME_MS = 1000,
    FIRST_REST_MS = 125,
    LOSSY_REST_MS = 250,
    REDUCED_REST_MS = 1000,
    MAX_REST_MS = 4000,
    MAX_DRAIN_MS = 500,
    MAX_REDUCTIONS = 2
};

static uint32_t percent_of(uint32_t amount, uint32_t percent) {
    return (uint32_t)((uint64_t)amount * percent / 100);
}

static uint32_t bytes_in(uint32_t rate, uint64_t ms) {
    return (uint32_t)TR_MIN(rate * ms / 1000, TR_MAX_BACKLOG);
}

static uint32_t rate_of(uint32_t bytes, uint32_t ms) {
    return (uint32_t)TR_MIN(UINT64_C(1000) * bytes / TR_MAX(ms, 1), MAX_CAPACITY);
}

static uint32_t pace(const tr_congestion *control) {
    return percent_of(control->capacity, PACE_PERCENT);
}

static uint32_t probe_rate(const tr_rate_probe *probe) {
    return percent_of(probe->from, PROBE_PERCENT);
}

static uint32_t frame_ms(const tr_congestion *control) {
    return TR_MAX(FRAME_MS, control->frame / 8);
}

static uint32_t jitter_ms(const tr_congestion *control) {
    return control->queue.jitter / 8;
}

/* Limits a sample of a usual time, so that one pause does not pass for a low frame rate. */
static uint32_t without_pause(uint64_t sample_ms, uint32_t usual_ms) {
    return (uint32_t)TR_MIN(sample_ms, TR_MIN(TR_MAX(SLOW_FRAME_MS, 2 * usual_ms), MAX_FRAME_MS));
}

/* A rate is measured over a frame and a few segments at least, or it would only show where a burst happened to fall. */
static uint32_t least_span_ms(const tr_congestion *control) {
    return TR_MAX(frame_ms(control) - 1, 3 * TR_SEGMENT_SIZE * 1000 / control->capacity) + jitter_ms(control);
}

/* This is longer than the least if the receiver has the lower frame rate. */
static uint32_t span_ms(const tr_congestion *control) {
    return TR_MAX(least_span_ms(control), control->span / 8);
}

/* Pacing sets the rate. The window only bounds the queue when the path suddenly carries less. */
static uint32_t window(const tr_congestion *control) {
    const uint32_t bytes = bytes_in(control->capacity, control->round_trip_ms + 3 * span_ms(control));
    return control->measured ? TR_MAX(bytes, MIN_WINDOW) : INITIAL_WINDOW;
}

void tr_congestion_restart(tr_congestion *control, uint64_t now_ms) {
    *control = (tr_congestion){.capacity = INITIAL_CAPACITY,
                               .credit = bytes_in(INITIAL_CAPACITY, FRAME_MS),
                               .paced_ms = now_ms,
                               .frame = TR_MAX(control->frame, 8 * FRAME_MS)};
}

/* A probe is just long enough to fill one span of the receiver's, wherever that begins. */
static void begin_probe_if_due(tr_congestion *control, uint64_t now_ms) {
    tr_rate_probe *probe = &control->probe;
    const bool pausing = control->credit <= -TR_SEGMENT_SIZE;
    if (control->measured && !pausing && !probe->from && now_ms >= probe->ended_ms + probe->rest_ms) {
        probe->from = control->capacity;
        probe->left_ms = span_ms(control) + least_span_ms(control) * 2 / 3;
        probe->best = 0;
    }
}

static void end_probe(tr_rate_probe *probe, uint32_t rest_ms) {
    probe->from = probe->left_ms = 0;
    probe->rest_ms = TR_MIN(rest_ms, MAX_REST_MS);
}

/* A probe borrows from the flushes after it, so that whatever queue it has built is gone at once. */
static void credit_probe(tr_congestion *control, uint64_t now_ms, uint32_t elapsed_ms) {
    tr_rate_probe *probe = &control->probe;
    if (probe->left_ms == 0) {
        control->credit -= probe->borrowed;
        probe->borrowed = 0;
        return;
    }
    const uint32_t probing_ms = TR_MIN(elapsed_ms, probe->left_ms);
    const uint32_t extra = bytes_in(probe_rate(probe) - TR_MIN(pace(control), probe_rate(probe)), probing_ms);
    control->credit += extra;
    probe->borrowed += extra;
    probe->left_ms -= probing_ms;
    probe->ended_ms = now_ms;
}

/* A short frame counts for less. Otherwise a loop that flushes twice in quick succession would seem twice as fast as it
 * is, and would lose half of its credit. */
static void measure_frame(tr_congestion *control, uint64_t passed_ms) {
    const uint32_t usual_ms = frame_ms(control);
    const uint32_t sample_ms = without_pause(passed_ms, usual_ms);
    const uint32_t weight = TR_MIN(sample_ms, usual_ms);
    const uint32_t whole = 8 * usual_ms;
    control->frame = ((whole - weight) * control->frame + weight * 8 * sample_ms + whole / 2) / whole;
}

/* Credit is not saved up beyond a usual frame, or a long one would end in a burst. */
static void earn_credit(tr_congestion *control, uint64_t now_ms) {
    const uint64_t passed_ms = now_ms - control->paced_ms;
    if (control->limited) {
        measure_frame(control, passed_ms);
        begin_probe_if_due(control, now_ms);
    }
    const uint32_t elapsed_ms = (uint32_t)TR_MIN(passed_ms, frame_ms(control) + 2);
    const int64_t repaid = TR_MIN(control->credit, 0) + bytes_in(pace(control), passed_ms);
    control->credit = TR_MIN(repaid, (int64_t)bytes_in(pace(control), elapsed_ms));
    control->paced_ms = now_ms;
    credit_probe(control, now_ms, elapsed_ms);
}

uint32_t tr_congestion_allowance(tr_congestion *control, uint64_t now_ms, uint32_t in_flight) {
    if (now_ms > control->paced_ms) {
        earn_credit(control, now_ms);
    }
    /* With nothing in flight, the stream has no queue to wait for. */
    control->credit = in_flight == 0 ? TR_MAX(control->credit, TR_SEGMENT_SIZE) : control->credit;
    const bool full = in_flight >= window(control);
    control->full_ms = full && !control->full_ms ? now_ms : control->full_ms;
    control->limited = full || control->credit <= 0;
    return control->limited ? 0 : (uint32_t)TR_MAX(control->credit, MIN_SEGMENT);
}

void tr_congestion_on_send(tr_congestion *control, uint32_t size) {
    control->credit -= size;
}

void tr_congestion_on_idle(tr_congestion *control, uint64_t now_ms) {
    control->limited = false;
    control->idle_ms = now_ms;
    control->full_ms = 0;
}

/* The rest between probes doubles while they find nothing, because each such probe makes an input wait. */
static void follow_probe(tr_congestion *control, uint64_t sent_ms, uint32_t rate) {
    tr_rate_probe *probe = &control->probe;
    probe->best = TR_MAX(probe->best, TR_MIN(rate, probe_rate(probe)));
    control->capacity = TR_MAX(control->capacity, probe->best);
    if (probe->left_ms == 0 && sent_ms > probe->ended_ms) {
        const uint32_t least = TR_MAX(percent_of(probe->from, FLOOR_PERCENT), MIN_CAPACITY);
        const bool found = probe->best >= percent_of(probe->from, FOUND_PERCENT);
        control->capacity = TR_MAX(probe->best, least);
        end_probe(probe, found ? probe->rest_ms / 2 : 2 * probe->rest_ms + FIRST_REST_MS);
    }
}

static void measure_capacity(tr_congestion *control, const tr_ack *ack) {
    const tr_delivery span =
        tr_delivery_meter_add(&control->delivery, ack->receiver_ms, ack->size, least_span_ms(control));
    if (span.ms == 0) {
        return;
    }
    control->span = (3 * control->span + 8 * without_pause(span.ms, span_ms(control))) / 4;
    /* Whole segments and jitter can each put more into a span than the path carries in that time. */
    const uint32_t rate =
        rate_of(span.bytes - TR_MIN(span.bytes, TR_SEGMENT_SIZE / 4), span.ms + jitter_ms(control) / 2);
    /* A slow path still holds much of the first window when the first span ends. Otherwise a low rate is the doing of
     * that window, or of long frames. */
    const bool held_back =
        (control->full_ms && ack->sent_ms >= control->full_ms) || control->delivery.bytes >= INITIAL_WINDOW * 3 / 4;
    if (!control->measured && !held_back && rate < control->capacity / 2) {
        control->capacity = TR_MAX(rate, MIN_CAPACITY);
    }
    control->measured = true;
    if (control->probe.from) {
        follow_probe(control, ack->sent_ms, rate);
    }
}

static void reduce(tr_congestion *control, uint64_t now_ms) {
    const tr_delivery lately = tr_delivery_meter_lately(&control->delivery);
    const uint32_t delivered = TR_MIN(rate_of(lately.bytes, lately.ms), pace(control));
    const uint32_t least = TR_MAX(control->capacity / 2, MIN_CAPACITY);
    control->capacity = TR_MAX(delivered, least);
    control->reduced_ms = control->probe.ended_ms = now_ms;
    end_probe(&control->probe, TR_MAX(2 * control->probe.rest_ms, REDUCED_REST_MS));
}

/* The receiver reads its socket once a frame, so the delay varies by a frame even on an idle path. */
static void react_to_queue(tr_congestion *control, uint64_t now_ms, uint32_t round_trip_ms) {
    const uint32_t wait_ms = tr_queue_meter_wait_ms(&control->queue);
    if (wait_ms <= frame_ms(control) * 5 / 4 + jitter_ms(control)) {
        /* A queue that has only dipped below the limit has not drained, and may well be other traffic's. */
        control->reductions = wait_ms <= frame_ms(control) / 2 + jitter_ms(control) ? 0 : control->reductions;
    } else if (control->reductions == MAX_REDUCTIONS) {
        /* Other traffic keeps this queue, or the route has changed. Slowing further would only starve the stream. */
        tr_queue_meter_rebase(&control->queue);
        control->round_trip_ms = round_trip_ms;
        control->reductions = control->probe.rest_ms = 0;
    } else {
        reduce(control, now_ms);
        if (++control->reductions == 1) {
            control->credit -= bytes_in(control->capacity, TR_MIN(wait_ms, MAX_DRAIN_MS)); /* lets the queue drain */
        }
    }
}

/* Radio links lose packets without being congested. So unless the loss is heavy, a probe decides: if the path is full,
 * it delivers no more than before. */
static void react_to_loss(tr_congestion *control, uint64_t now_ms) {
    const uint32_t sent = control->acked + control->lost;
    if (control->lost > sent / 4) {
        reduce(control, now_ms);
    } else if (control->lost > sent / 16) {
        control->probe.rest_ms = TR_MIN(control->probe.rest_ms, LOSSY_REST_MS);
    }
    control->acked = control->lost = 0;
}

void tr_congestion_on_ack(tr_congestion *control, uint64_t now_ms, const tr_ack *ack) {
    const uint32_t round_trip_ms = (uint32_t)TR_MAX(now_ms - ack->sent_ms, 1);
    control->round_trip_ms = control->round_trip_ms ? TR_MIN(control->round_trip_ms, round_trip_ms) : round_trip_ms;
    tr_queue_meter_add(&control->queue, ack->sent_ms, ack->receiver_ms, round_trip_ms - control->round_trip_ms);
    /* What was sent before the stream ran dry, or before a reduction, says nothing about the present pace. */
    if (ack->sent_ms <= control->idle_ms) {
        control->delivery = (tr_delivery_meter){0};
    } else {
        measure_capacity(control, ack);
    }
    if (ack->sent_ms <= TR_MAX(control->idle_ms, control->reduced_ms)) {
        control->queue.count = control->acked = control->lost = 0;
        return;
    }
    if (control->queue.count == TR_RECENT_DELAYS) {
        react_to_queue(control, now_ms, round_trip_ms);
    }
    control->acked += ack->size;
    if (control->acked + control->lost >= LOSS_SAMPLE && ack->sent_ms > control->reduced_ms) {
        react_to_loss(control, now_ms);
    }
}

void tr_congestion_on_loss(tr_congestion *control, uint32_t size) {
    control->lost += size;
}
