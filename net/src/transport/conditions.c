#include "conditions.h"

#include "sim/src/base/error.h"
#include "sim/src/base/memory.h"

enum { MILLION = 1000000, MAX_DELAY_US = 60 * MILLION, REORDER_US = 50000, RETRY_US = 20000, MAX_RETRIES = 32 };

tr_status tr_conditions_check(const tr_conditions *conditions, tr_error *error) {
    if (TR_MAX(TR_MAX(conditions->loss_ppm, conditions->duplicate_ppm),
               TR_MAX(conditions->reorder_ppm, conditions->corrupt_ppm)) > MILLION) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "a chance in the network conditions is over a million parts per million");
    }
    if (TR_MAX(conditions->latency_us, conditions->jitter_us) > MAX_DELAY_US) {
        return tr_error_set(error, TR_ERR_LIMIT, "latency and jitter are limited to a minute");
    }
    return TR_REQUIRE_RESERVED(conditions, error);
}

static bool chance(tr_path *path, uint64_t ppm) {
    return tr_rng_below(&path->rng, MILLION) < ppm;
}

/* A Gilbert model: the path is either losing or not. The odds of switching give both the mean burst length and the
 * overall loss. */
static bool is_lost(tr_path *path, const tr_conditions *conditions) {
    const uint64_t loss = conditions->loss_ppm;
    if (conditions->burst <= 1 || loss == MILLION || loss == 0) {
        return chance(path, loss);
    }
    /* At least one message gets through between two bursts, so a heavy loss needs longer bursts than were asked for. */
    const uint64_t stop = TR_MIN(MILLION / conditions->burst, (MILLION - loss) * MILLION / loss);
    const uint64_t start = loss * MILLION / ((MILLION - loss) * conditions->burst);
    path->losing = path->losing ? !chance(path, stop) : chance(path, start);
    return path->losing;
}

static uint64_t delay_us(tr_path *path, const tr_conditions *conditions) {
    const uint32_t raised = conditions->latency_us + tr_rng_below(&path->rng, 2 * conditions->jitter_us + 1);
    return raised - TR_MIN(raised, conditions->jitter_us);
}

uint32_t tr_path_roll_copies(tr_path *path, const tr_conditions *conditions) {
    return is_lost(path, conditions) ? 0 : 1U + chance(path, conditions->duplicate_ppm);
}

uint64_t tr_path_send_unreliable(tr_path *path, const tr_conditions *conditions, uint64_t now, uint8_t *bytes,
                                 size_t size) {
    uint64_t delay = delay_us(path, conditions);
    if (chance(path, conditions->reorder_ppm)) {
        delay += tr_rng_below(&path->rng, REORDER_US);
    }
    if (chance(path, conditions->corrupt_ppm) && size > 0) {
        const uint32_t bit = tr_rng_below(&path->rng, (uint32_t)size * 8);
        bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
    }
    return now + delay * 1000;
}

uint64_t tr_path_send_reliable(tr_path *path, const tr_conditions *conditions, uint64_t now) {
    uint64_t delay = delay_us(path, conditions);
    for (int retry = 0; retry < MAX_RETRIES && is_lost(path, conditions); retry++) {
        delay += 2 * conditions->latency_us + RETRY_US;
    }
    path->reliable_at = TR_MAX(path->reliable_at, now + delay * 1000);
    return path->reliable_at;
}
