/* Values as the declarations of tr_replicate treat them. All values here are in packed form. */
#ifndef TR_REPLICATE_H
#define TR_REPLICATE_H

#include "type.h"

static inline bool tr_is_replicable(tr_category category) {
    return category == TR_SIMULATED || category == TR_TIMER || category == TR_EFFECT;
}

static inline bool tr_is_sent(const tr_type_info *info) {
    return tr_is_replicable(info->category) && info->replication.audience != TR_TO_NOBODY;
}

static inline bool tr_is_audience(tr_audience audience, bool owns) {
    return audience == TR_TO_VIEWERS || (audience == TR_TO_OWNER && owns);
}

static inline bool tr_is_predicted(const tr_type_info *info, bool owns) {
    return info->replication.predict == TR_PREDICT_ALL || (info->replication.predict == TR_PREDICT_OWN && owns);
}

static inline bool tr_is_real(tr_kind kind) {
    return kind == TR_KIND_FIX || kind == TR_KIND_F32 || kind == TR_KIND_F64;
}

/* Packs a struct, with zero for the fields that a seat may not receive. */
void tr_pack_for_seat(const tr_type_info *info, uint8_t *packed, const uint8_t *value, bool owns);
/* The path of the first field that differs, by more than its tolerance unless `exactly`; or NULL. */
const char *tr_first_disagreement(const tr_type_info *info, const uint8_t *a, const uint8_t *b, bool exactly);
/* Moves the fixed-point and float fields of `value` a `share` of the way to those of `next`, unless one jumps. */
void tr_interpolate(const tr_type_info *info, uint8_t *value, const uint8_t *next, tr_fix share);
/* Adds to the fixed-point and float fields of `value` a `share` of the way from those of `from` to those of `to`. */
void tr_add_difference(const tr_type_info *info, uint8_t *value, const uint8_t *from, const uint8_t *to, tr_fix share);
/* The nearest whole number of quanta in a fixed-point or float element. False, and 0, if it is too large or a NaN. */
bool tr_count_quanta(const tr_leaf *leaf, const uint8_t *element, tr_fix quantum, int64_t *quanta);
void tr_store_quanta(const tr_leaf *leaf, uint8_t *element, tr_fix quantum, int64_t quanta);
/* Rounds the elements that have a quantum, except those that equal `earlier`, which may be NULL. The type has rules. */
void tr_quantize(const tr_type_info *info, uint8_t *value, const uint8_t *earlier);
/* A hash of the type's declarations, so that two machines can check that they agree. */
uint64_t tr_replication_hash(const tr_type_info *info);

#endif
