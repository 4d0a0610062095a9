#include "digest.h"

#include "sim/src/base/hash.h"
#include "sim/src/store/foreign.h"
#include "snapshot/src/rollback/as_of.h"

enum { BLOCK_BYTES = 512, MAX_BLOCK_SHIFT = 4, RECORD_BLOCK_SHIFT = 1, MAX_RECORD_WORDS = 6, BATCH = 64 };

/* Small blocks waste less on scattered writes, and large ones hash faster when everything changes. */
static uint32_t value_block_shift(const tr_layout *layout) {
    uint32_t shift = MAX_BLOCK_SHIFT;
    while (shift > 0 && layout->packed_size << shift > BLOCK_BYTES) {
        shift--;
    }
    return shift;
}

static uint32_t blocks_for(uint32_t rows, uint32_t shift) {
    return (rows + (1U << shift) - 1) >> shift;
}

/* The first block from `block` on that has a stale row, or at least `end`. */
static uint32_t next_stale(tr_bitset *stale, uint32_t block, uint32_t shift) {
    return tr_bitset_next(stale, block << shift) >> shift;
}

static uint64_t term_of(uint32_t block, uint64_t hash) {
    return tr_mix(hash + (block + UINT64_C(1)) * TR_GOLDEN);
}

static void set_term(tr_column_digest *column, uint32_t block, uint64_t hash) {
    const uint64_t term = term_of(block, hash);
    column->sum += term - column->terms.items[block];
    column->terms.items[block] = term;
}

static void set_block_count(tr_column_digest *column, const tr_allocator *allocator, uint32_t blocks) {
    while (column->terms.count > blocks) {
        column->sum -= column->terms.items[--column->terms.count];
        column->terms.items[column->terms.count] = 0;
    }
    column->terms.count = blocks;
    if (allocator && blocks < column->terms.capacity / 4) {
        (void)TR_RESIZE(allocator, column->terms, blocks);
    }
}

/* Whole words, because XXH3 stalls on loading a word that was just stored in parts. */
static inline uint64_t *record_words(uint64_t *to, tr_id id, tr_id parent, const tr_meta *meta, const tr_place *places,
                                     uint32_t row) {
    *to++ = id.bits;
    *to++ = parent.bits;
    *to++ = (uint64_t)(meta->flags & TR_STATE_FLAGS) << 16 | meta->owner;
    if (!(meta->flags & TR_IS_COMPONENT)) {
        const tr_place *place = &places[row];
        *to++ = place->key;
        *to++ = place->tick;
        *to++ = (uint64_t)place->rank << 32 | place->ordinal;
    }
    return to;
}

/* Takes a batch of the stale blocks from `*next` up to `end`, so that their cache misses can overlap. */
static uint32_t take_stale(tr_bitset *stale, uint32_t shift, uint32_t *next, uint32_t end, uint32_t *blocks) {
    const uint64_t block_bits = (UINT64_C(1) << (1U << shift)) - 1;
    uint32_t count = 0;
    uint32_t block = *next;
    while (count < BATCH && block < end) {
        const uint32_t word = (block << shift) / 64;
        uint64_t rest = stale->words[word] >> (block << shift) % 64 << (block << shift) % 64;
        for (; rest && count < BATCH; rest &= ~(block_bits << (block++ << shift) % 64)) {
            block = (word * 64 + tr_lowest_bit(rest)) >> shift;
            if (block >= end) {
                break;
            }
            blocks[count++] = block;
        }
        block = next_stale(stale, block, shift);
    }
    *next = block;
    return count;
}

static uint64_t hash_record_block(const tr_as_of *past, const tr_record *const *images, uint32_t block) {
    const tr_arena *arena = past->arena;
    uint64_t words[MAX_RECORD_WORDS << RECORD_BLOCK_SHIFT];
    uint64_t *end = words;
    const uint32_t last = TR_MIN((block + 1) << RECORD_BLOCK_SHIFT, past->count);
    for (uint32_t row = block << RECORD_BLOCK_SHIFT; row < last; row++) {
        const tr_record *image = images ? images[row] : NULL;
        end = image ? record_words(end, image->id, image->parent, &image->meta, &image->place, 0)
                    : record_words(end, arena->ids[row], arena->parents[row], &arena->metas.items[row],
                                   arena->places.items, row);
    }
    return tr_hash_words(words, (size_t)(end - words));
}

static void hash_records(tr_column_digest *column, const tr_as_of *past, const tr_record *const *images,
                         tr_bitset *stale) {
    uint32_t blocks[BATCH];
    uint32_t next = next_stale(stale, 0, RECORD_BLOCK_SHIFT);
    while (next < column->terms.count) {
        const uint32_t count = take_stale(stale, RECORD_BLOCK_SHIFT, &next, column->terms.count, blocks);
        for (uint32_t i = 0; i < count; i++) {
            tr_arena_prefetch_record(past->arena, blocks[i] << RECORD_BLOCK_SHIFT);
            TR_PREFETCH(&column->terms.items[blocks[i]]);
        }
        for (uint32_t i = 0; i < count; i++) {
            set_term(column, blocks[i], hash_record_block(past, images, blocks[i]));
        }
    }
}

/* For each row that has changed since the past tick, stores its oldest before-image; with `clear`, stores NULL again.
 */
static void index_images(const tr_as_of *past, const tr_record **images, bool clear) {
    for (const tr_delta *delta = past->arena->newest; delta != past->oldest->older; delta = delta->older) {
        for (uint32_t i = 0; i < delta->records.count; i++) {
            images[delta->records.items[i].row] = clear ? NULL : &delta->records.items[i];
        }
    }
}

static bool has_images(const tr_as_of *past) {
    const tr_delta *delta = past->oldest;
    while (delta && delta->records.count == 0) {
        delta = delta->newer;
    }
    return delta != NULL;
}

static bool needs_overlay(const tr_as_of *past) {
    return past->oldest && !past->oldest->whole && past->arena->size > 0;
}

/* Returns an array of values in which at least the stale blocks are as of the past tick. */
static const uint8_t *values_of(tr_digests *digests, const tr_as_of *past, uint32_t shift, tr_bitset *stale) {
    tr_arena *arena = past->arena;
    if (!needs_overlay(past)) {
        return past->oldest && past->oldest->whole ? past->oldest->values.bytes : arena->values;
    }
    const uint32_t end = blocks_for(arena->count, shift);
    for (uint32_t block = next_stale(stale, 0, shift); block < end; block = next_stale(stale, block + 1, shift)) {
        const size_t at = (size_t)(block << shift) * arena->size;
        const size_t rows = TR_MIN(1U << shift, arena->count - (block << shift));
        memcpy(digests->past_values.items + at, arena->values + at, rows * arena->size);
    }
    tr_as_of_overlay_values(past, digests->past_values.items);
    return digests->past_values.items;
}

static void hash_values(tr_digests *digests, tr_column_digest *column, const tr_as_of *past, uint32_t shift,
                        tr_bitset *stale) {
    const tr_layout *layout = &past->arena->info->layout;
    const uint8_t *values = values_of(digests, past, shift, stale);
    tr_block_hash_fn *hash = tr_block_hash_fastest();
    uint32_t blocks[BATCH];
    uint64_t hashes[BATCH];
    uint32_t block = next_stale(stale, 0, shift);
    /* Full blocks of a plain struct are hashed where they lie. */
    const uint32_t in_place = layout->plain ? past->count >> shift : 0;
    while (block < in_place) {
        const uint32_t count = take_stale(stale, shift, &block, in_place, blocks);
        hash(values, (size_t)layout->size << shift, blocks, count, hashes);
        for (uint32_t i = 0; i < count; i++) {
            set_term(column, blocks[i], hashes[i]);
        }
    }
    for (blocks[0] = 0; block < column->terms.count; block = next_stale(stale, block + 1, shift)) {
        const size_t rows = TR_MIN(1U << shift, past->count - (block << shift));
        tr_layout_pack(layout, digests->packed.items, values + (size_t)(block << shift) * layout->size, rows);
        hash(digests->packed.items, rows * layout->packed_size, blocks, 1, hashes);
        set_term(column, block, hashes[0]);
    }
}

static void mark_changed_since(const tr_as_of *past, tr_changed_rows *stale) {
    for (const tr_delta *delta = past->oldest; delta; delta = delta->newer) {
        tr_delta_mark_changed(delta, stale);
    }
}

static bool hash_rows(tr_digests *digests, tr_digest *digest, const tr_as_of *past) {
    tr_arena *arena = past->arena;
    const tr_allocator *allocator = arena->allocator;
    const uint32_t shift = value_block_shift(&arena->info->layout);
    const uint32_t value_blocks = arena->size > 0 ? blocks_for(past->count, shift) : 0;
    const uint32_t record_blocks = blocks_for(past->count, RECORD_BLOCK_SHIFT);
    const bool imaged = has_images(past);
    tr_changed_rows *stale = tr_tracked_rows(&digests->tracker, arena);
    if (!stale || !TR_RESERVE(allocator, digest->values.terms, value_blocks) ||
        !TR_RESERVE(allocator, digest->records.terms, record_blocks) ||
        !TR_RESERVE(allocator, digests->packed, arena->size << shift) ||
        (imaged && !TR_RESERVE(allocator, digests->images, arena->capacity)) ||
        (needs_overlay(past) &&
         !TR_RESERVE(allocator, digests->past_values, (uint64_t)arena->capacity * arena->size))) {
        return false;
    }

    mark_changed_since(past, stale);
    if (digest->count != past->count && past->count > 0) {
        const uint32_t from = TR_MIN(digest->count, past->count - 1);
        tr_bitset_add_range(&stale->values, from, past->count);
        tr_bitset_add_range(&stale->records, from, past->count);
    }
    digest->count = past->count;
    set_block_count(&digest->values, arena->info->unpooled ? allocator : NULL, value_blocks);
    set_block_count(&digest->records, arena->info->unpooled ? allocator : NULL, record_blocks);
    if (value_blocks > 0) {
        hash_values(digests, &digest->values, past, shift, &stale->values);
    }
    if (imaged) {
        index_images(past, digests->images.items, false);
        hash_records(&digest->records, past, digests->images.items, &stale->records);
        index_images(past, digests->images.items, true);
    } else {
        hash_records(&digest->records, past, NULL, &stale->records);
    }
    tr_bitset_clear(&stale->values);
    tr_bitset_clear(&stale->records);
    /* The digest is now of the past, so whatever has changed since stays stale. */
    mark_changed_since(past, stale);
    return true;
}

static uint64_t type_checksum(uint32_t type, uint32_t rows, uint64_t values, uint64_t records) {
    uint64_t words[] = {type, rows, values, records};
    return rows > 0 ? tr_hash_words(words, TR_COUNT_OF(words)) : 0;
}

/* Saved bytes may hold addresses or padding, so only the state's own hash counts. */
static uint64_t foreign_checksum(uint32_t type, const uint8_t *first_row) {
    return type_checksum(type, 1, tr_foreign_hash(first_row), 0);
}

uint64_t tr_world_checksum_of(uint32_t location, uint64_t sum) {
    uint64_t words[] = {location, sum};
    return tr_hash_words(words, TR_COUNT_OF(words));
}

uint64_t tr_packed_rows_checksum(const tr_packed_rows *table) {
    if (table->foreign) {
        return foreign_checksum(table->type, table->values);
    }
    const uint32_t shift = value_block_shift(table->layout);
    uint64_t values = 0;
    uint64_t records = 0;
    for (uint32_t row = 0; table->layout->packed_size > 0 && row < table->count; row += 1U << shift) {
        const size_t size = (size_t)TR_MIN(1U << shift, table->count - row) * table->layout->packed_size;
        values += term_of(row >> shift, XXH3_64bits(table->values + (size_t)row * table->layout->packed_size, size));
    }
    for (uint32_t block = 0; block < blocks_for(table->count, RECORD_BLOCK_SHIFT); block++) {
        uint64_t words[MAX_RECORD_WORDS << RECORD_BLOCK_SHIFT];
        uint64_t *end = words;
        const uint32_t last = TR_MIN((block + 1) << RECORD_BLOCK_SHIFT, table->count);
        for (uint32_t row = block << RECORD_BLOCK_SHIFT; row < last; row++) {
            const tr_record *record = &table->records[row];
            end = record_words(end, record->id, record->parent, &record->meta, &record->place, 0);
        }
        records += term_of(block, tr_hash_words(words, (size_t)(end - words)));
    }
    return type_checksum(table->type, table->count, values, records);
}

bool tr_digest_update(tr_digests *digests, tr_world *world, uint32_t type, tr_tick tick) {
    const tr_as_of past = tr_arena_as_of(world->store.arenas[type], tick);
    const bool foreign = past.arena->info->category == TR_FOREIGN;
    if (!TR_RESERVE(&world->allocator, digests->types, type + 1) ||
        !(foreign ? tr_as_of_index_values(&past) : hash_rows(digests, &digests->types.items[type], &past))) {
        return false;
    }
    if (past.oldest) {
        tr_typeset_add(&digests->tracker.changed, type);
    } else {
        tr_typeset_remove(&digests->tracker.changed, type);
    }
    tr_digest *digest = &digests->types.items[type];
    const uint64_t checksum = foreign && past.count > 0
                                  ? foreign_checksum(type, tr_as_of_value(&past, 0))
                                  : type_checksum(type, past.count, digest->values.sum, digest->records.sum);
    digests->sum += checksum - digest->checksum;
    digest->checksum = checksum;
    return true;
}

/* Also serves as a reset, so it leaves the digests empty and usable. */
static void release(tr_world *world, tr_extension *extension) {
    tr_digests *digests = (tr_digests *)extension;
    const tr_allocator *allocator = &world->allocator;
    for (uint32_t type = 0; type < digests->types.capacity; type++) {
        tr_free(allocator, digests->types.items[type].values.terms.items);
        tr_free(allocator, digests->types.items[type].records.terms.items);
    }
    tr_free(allocator, digests->types.items);
    tr_free(allocator, digests->past_values.items);
    tr_free(allocator, digests->images.items);
    tr_free(allocator, digests->packed.items);
    *digests = (tr_digests){.extension = digests->extension, .tracker = digests->tracker};
}

tr_digests *tr_digests_of(tr_world *world) {
    static const tr_extension_kind kind = {sizeof(tr_digests), {[TR_ON_RESET] = release, [TR_ON_RELEASE] = release}};
    tr_digests *digests = tr_extension_get(world, &kind);
    if (digests) {
        tr_tracker_attach(world, &digests->tracker);
    }
    return digests;
}
