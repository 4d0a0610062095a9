#include "wire.h"

#include "hash.h"

/* A sum, since rows are in another order on each side. */
void tr_view_summary_add(tr_view_summary *summary, const tr_record *record, const uint8_t *packed, uint32_t size) {
    uint64_t words[] = {record->id.bits,
                        record->parent.bits,
                        record->place.key,
                        record->meta.owner,
                        record->meta.flags & TR_IS_COMPONENT,
                        tr_wire_hash(packed, size)};
    summary->checksum += tr_hash_words(words, TR_COUNT_OF(words));
    summary->nodes++;
}
