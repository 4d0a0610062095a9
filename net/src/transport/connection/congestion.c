#include "congestion.h"

#include "sim/src/base/memory.h"

#include <treering/limits.h>

#include <string.h>

enum {
    MIN_WINDOW = 4 * TR_SEGMENT_SIZE,
    INITIAL_WINDOW = 16 * TR_SEGMENT_SIZE, /* the largest message fits */
    /* Each side reads its socket once a frame, so a round trip varies by a frame even on an idle path. */
    FRAME_MS = 20,
    UNMEASURED_MS = 250,
    MAX_BACKOFF_MS = 500
};

static uint32_t round_trip(const tr_congestion *control) {
    return control->smoothed ? control->smoothed / 8 : UNMEASURED_MS;
}

/* A side that runs at a low frame rate measures round trips in longer steps, and must not take one for a queue. */
static uint32_t frame_ms(const tr_congestion *control) {
    return TR_MAX(FRAME_MS, control->frame * 6 / 5 / 8);
}

static uint32_t distance(uint32_t a, uint32_t b) {
    return a > b ? a - b : b - a;
}

static void set_window(tr_congestion *control, uint64_t window) {
    control->window = (uint32_t)TR_MIN(TR_MAX(window, MIN_WINDOW), TR_MAX_BACKLOG);
}

void tr_congestion_restart(tr_congestion *control, uint64_t now_ms) {
    *control = (tr_congestion){.window = INITIAL_WINDOW,
                               .credit = INITIAL_WINDOW,
                               .paced_ms = now_ms,
                               .slow_start = true,
                               .base_ms = UINT32_MAX,
                               .smoothed = control->smoothed,
                               .variation = control->variation,
                               .jitter = control->jitter,
                               .frame = control->frame};
}

/* Pacing spreads a window over 4/5 of a round trip. Credit is not saved up, or a pause would end in a burst. */
static void earn_credit(tr_congestion *control, uint64_t now_ms) {
    const uint64_t elapsed = TR_MIN(now_ms - control->paced_ms, UINT64_C(5) * FRAME_MS);
    control->frame = control->limited ? (7 * control->frame + 8 * (uint32_t)elapsed) / 8 : control->frame;
    const uint64_t earned = elapsed * control->window * 5 / 4 / round_trip(control);
    const uint32_t kept = TR_MIN(control->credit, TR_SEGMENT_SIZE);
    control->credit = (uint32_t)TR_MIN(TR_MAX(kept + earned, control->credit), control->window);
    control->paced_ms = earned ? now_ms : control->paced_ms;
}

bool tr_congestion_take(tr_congestion *control, uint64_t now_ms, uint32_t in_flight, uint32_t size) {
    if (now_ms > control->paced_ms) {
        earn_credit(control, now_ms);
    }
    if (in_flight == 0) {
        control->credit = TR_MAX(control->credit, TR_MIN(control->window, INITIAL_WINDOW));
    }
    control->limited = in_flight + size > control->window || size > control->credit;
    control->credit -= control->limited ? 0 : size;
    return !control->limited;
}

/* Returns the least of the recent round trips, which a single late packet does not raise. */
static uint32_t add_sample(tr_congestion *control, uint32_t sample) {
    if (control->smoothed) {
        control->variation = (3 * control->variation + distance(control->smoothed, 8 * sample)) / 4;
        control->smoothed = (7 * control->smoothed + 8 * sample) / 8;
    } else {
        /* A match sends few reliable messages, so a cautious first guess would slow its repeats for a long time. */
        control->variation = sample;
        control->smoothed = 8 * sample;
    }
    /* A queue changes the round trip gradually, so the step from one sample to the next is mostly noise. */
    if (control->recent_ms[0]) {
        control->jitter = (15 * control->jitter + 8 * distance(control->recent_ms[0], sample)) / 16;
    }
    memmove(control->recent_ms + 1, control->recent_ms, sizeof control->recent_ms - sizeof *control->recent_ms);
    control->recent_ms[0] = sample;
    control->base_ms = TR_MIN(control->base_ms, sample);
    uint32_t least = sample;
    for (uint32_t i = 1; i < TR_RECENT_SAMPLES; i++) {
        least = TR_MIN(least, TR_MAX(control->recent_ms[i], control->base_ms));
    }
    return least;
}

void tr_congestion_on_ack(tr_congestion *control, uint64_t now_ms, uint64_t sent_ms, uint32_t size) {
    const uint32_t recent = add_sample(control, (uint32_t)TR_MAX(now_ms - sent_ms, 1));
    const uint32_t noise = control->jitter / 4;
    const uint64_t window = control->window;
    control->startup_acked += size;
    if (!control->limited) {
        return;
    }
    if (recent <= control->base_ms + frame_ms(control) + noise) {
        set_window(control,
                   window + (control->slow_start ? size / 4 : size / 16 + (uint64_t)size * TR_SEGMENT_SIZE / window));
    } else if (sent_ms > control->reduced_ms) {
        /* A delay that outlasts the smallest window is not this stream's doing, so it becomes the new base. */
        control->base_ms = window == MIN_WINDOW ? recent : control->base_ms;
        /* The window goes well below what the path holds, so that the queue is empty for most of the time. */
        const uint64_t held = TR_MAX(window * (control->base_ms + noise) / (recent + noise), window / 2);
        set_window(control, held * 3 / 5);
        control->reduced_ms = now_ms;
        control->slow_start = false;
    }
}

/* Radio links lose packets without being congested, so a loss costs only its own size. The window then shrinks once
 * more than about a sixteenth is lost. */
void tr_congestion_on_loss(tr_congestion *control, uint32_t size) {
    set_window(control, control->window - size);
    control->startup_lost += size;
    control->slow_start &= 8 * control->startup_lost <= control->startup_acked + INITIAL_WINDOW;
}

void tr_congestion_on_outage(tr_congestion *control) {
    control->window = MIN_WINDOW;
    control->slow_start = true;
}

uint32_t tr_congestion_loss_delay(const tr_congestion *control) {
    const uint32_t longest = TR_MAX(round_trip(control), control->recent_ms[0]);
    return longest + TR_MAX(longest / 8, control->jitter / 2);
}

/* The backoff is bounded, so that the stream resumes soon after an outage. */
uint32_t tr_congestion_timeout(const tr_congestion *control, uint32_t timeouts) {
    const uint32_t first = round_trip(control) + TR_MAX(control->variation / 2, 2 * FRAME_MS);
    return TR_MIN(first << TR_MIN(timeouts, 4), TR_MAX(first, MAX_BACKOFF_MS));
}
