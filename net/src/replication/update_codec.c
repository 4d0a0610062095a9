/* The items of a state, and field-level differences. */
#include "wire.h"

#include "sim/src/logic/drive.h"

enum { ID_BITS = TR_LOCATION_SHIFT, QUANTA_LENGTH_BITS = 4, NOT_IN_QUANTA = (1 << QUANTA_LENGTH_BITS) - 1 };

typedef enum parent_code { ON_SCENE, ON_PREVIOUS, BESIDE_PREVIOUS, ON_OTHER } parent_code;

static tr_id scene_of(const tr_update_context *context) {
    return tr_id_make(context->location, TR_SCENE_TYPE, TR_SCENE_HASH);
}

static tr_id get_id(tr_bit_reader *reader, const tr_update_context *context) {
    return (tr_id){(uint64_t)context->location << TR_LOCATION_SHIFT | tr_get_bits(reader, ID_BITS)};
}

static void put_record(tr_bit_writer *writer, tr_update_context *context, const tr_record *record) {
    const tr_id known[] = {
        [ON_SCENE] = scene_of(context), [ON_PREVIOUS] = context->id, [BESIDE_PREVIOUS] = context->parent};
    uint32_t code = ON_SCENE;
    while (code < ON_OTHER && !tr_same(known[code], record->parent)) {
        code++;
    }
    tr_put_bits(writer, record->id.bits, ID_BITS);
    tr_put_bits(writer, code, 2);
    tr_put_bits(writer, record->parent.bits, code == ON_OTHER ? ID_BITS : 0);
    tr_put_small(writer, record->meta.owner);
    tr_put_bits(writer, (record->meta.flags & TR_AWAITS_START) != 0, 1);
    tr_put_bits(writer, record->meta.flags & TR_IS_COMPONENT, 1);
    if (!(record->meta.flags & TR_IS_COMPONENT)) {
        tr_put_small(writer, record->place.key);
        tr_put_small(writer, context->tick - record->place.tick);
        tr_put_small(writer, (record->place.rank + 1) & TR_EDIT_RANK);
        tr_put_small(writer, record->place.ordinal);
    }
    context->id = record->id;
    context->parent = record->parent;
}

static void get_record(tr_bit_reader *reader, tr_update_context *context, tr_record *record) {
    const tr_id known[] = {
        [ON_SCENE] = scene_of(context), [ON_PREVIOUS] = context->id, [BESIDE_PREVIOUS] = context->parent};
    record->id = get_id(reader, context);
    const uint64_t code = tr_get_bits(reader, 2);
    record->parent = code == ON_OTHER ? get_id(reader, context) : known[code];
    record->meta.owner = (tr_seat)tr_get_small_up_to(reader, TR_MAX_SEATS);
    record->meta.flags = tr_get_bits(reader, 1) ? TR_AWAITS_START : 0;
    if (tr_get_bits(reader, 1)) {
        record->meta.flags |= TR_IS_COMPONENT;
    } else {
        record->place.key = tr_get_small(reader);
        record->place.tick = context->tick - tr_get_small_up_to(reader, context->tick);
        record->place.rank = (uint32_t)(tr_get_small_up_to(reader, TR_MAX_SYSTEMS) - 1) & TR_EDIT_RANK;
        record->place.ordinal = (uint32_t)tr_get_small_up_to(reader, UINT32_MAX);
    }
    context->id = record->id;
    context->parent = record->parent;
}

static void put_effect(tr_bit_writer *writer, const tr_update_context *context, const tr_record *effect) {
    tr_put_bits(writer, effect->id.bits, ID_BITS);
    tr_put_wide(writer, effect->parent.bits, 64);
    tr_put_small(writer, context->tick - effect->place.tick);
    tr_put_bits(writer, effect->meta.flags != 0, 1);
}

static void get_effect(tr_bit_reader *reader, const tr_update_context *context, tr_record *effect) {
    effect->id = get_id(reader, context);
    effect->parent.bits = tr_get_wide(reader, 64);
    effect->place.tick = context->tick - tr_get_small_up_to(reader, context->tick);
    effect->meta.flags = tr_get_bits(reader, 1) ? TR_AWAITS_START : 0;
}

static void put_without_handle(tr_bit_writer *writer, tr_update_context *context, const tr_update *update) {
    if (update->kind == TR_UPDATE_EFFECT) {
        put_effect(writer, context, &update->record);
        return;
    }
    tr_put_small(writer, update->age);
    if (update->kind == TR_UPDATE_EARLIER) {
        tr_put_small(writer, update->moved_for);
    } else {
        put_record(writer, context, &update->record);
    }
}

void tr_put_update(tr_bit_writer *writer, tr_update_context *context, const tr_update *update) {
    tr_bit_run start = {1, 1};
    tr_run_add_small(&start, update->kind);
    if (update->kind == TR_UPDATE_EFFECT || update->kind == TR_UPDATE_EARLIER || update->kind == TR_UPDATE_AWAITED) {
        tr_put_run(writer, start);
        put_without_handle(writer, context, update);
        return;
    }
    _Static_assert(TR_MAX_VIEW <= 1 << 22, "the step to a handle fits the run");
    tr_run_add_small(&start, tr_fold(update->handle - context->handle - 1, 32));
    context->handle = update->handle;
    const bool has_baseline = update->kind <= TR_UPDATE_RECORD;
    const bool unusual = has_baseline && (update->age != context->age || update->moved_for != 0);
    tr_run_add(&start, unusual, has_baseline);
    tr_put_run(writer, start);
    if (unusual) {
        tr_put_small(writer, update->age == context->age ? 0 : update->age);
        tr_put_small(writer, update->moved_for);
        context->age = update->age;
    }
    if (unusual && update->moved_for) {
        tr_put_small(writer, update->rest_after);
    }
    if (update->kind == TR_UPDATE_RECORD || update->kind == TR_UPDATE_WHOLE) {
        put_record(writer, context, &update->record);
    }
}

bool tr_get_update(tr_bit_reader *reader, tr_update_context *context, tr_update *update) {
    if (!tr_get_bits(reader, 1)) {
        return false;
    }
    *update = (tr_update){.kind = (tr_update_kind)tr_get_small_up_to(reader, TR_UPDATE_EARLIER)};
    if (update->kind == TR_UPDATE_EFFECT) {
        get_effect(reader, context, &update->record);
        return !reader->bytes.failed;
    }
    if (update->kind == TR_UPDATE_EARLIER) {
        update->age = tr_get_small(reader);
        update->moved_for = tr_get_small(reader);
        return !reader->bytes.failed;
    }
    if (update->kind == TR_UPDATE_AWAITED) {
        update->age = tr_get_small(reader);
        get_record(reader, context, &update->record);
        return !reader->bytes.failed;
    }
    update->handle = context->handle += (uint32_t)tr_unfold(tr_get_small_up_to(reader, UINT32_MAX)) + 1;
    if (update->kind <= TR_UPDATE_RECORD) {
        const bool usual = !tr_get_bits(reader, 1);
        const uint64_t age = usual ? 0 : tr_get_small(reader);
        update->age = context->age = age ? age : context->age;
        update->moved_for = usual ? 0 : tr_get_small_up_to(reader, context->tick);
        update->rest_after = update->moved_for ? tr_get_small_up_to(reader, update->age) : 0;
    }
    if (update->kind == TR_UPDATE_RECORD || update->kind == TR_UPDATE_WHOLE) {
        get_record(reader, context, &update->record);
    }
    reader->bytes.failed |= update->handle >= TR_MAX_VIEW;
    return !reader->bytes.failed;
}

const tr_layout *tr_layout_of_update(const tr_world *world, const tr_update *update) {
    const tr_type_info *info = tr_type_info_at(world, tr_id_type(update->record.id));
    const bool effect = update->kind == TR_UPDATE_EFFECT;
    if (!info || tr_id_type(update->record.id) == TR_SCENE_TYPE || effect != (info->category == TR_EFFECT) ||
        !(effect || tr_is_sent(info))) {
        return NULL;
    }
    return effect ? &info->payload : &info->layout;
}

static uint32_t element_width(const tr_leaf *leaf) {
    return leaf->kind == TR_KIND_TEXT ? 1 : leaf->width;
}

/* How many bits give the length of an element's difference. A width is a power of two. */
static uint32_t length_bits(uint32_t width) {
    return tr_lowest_bit(8 * (uint64_t)width);
}

/* After the run, a difference that is not zero: its length in bits less one, and then its bits without the top one. */
static TR_INLINE void put_difference(tr_bit_writer *writer, tr_bit_run run, uint64_t difference, uint32_t width) {
    const uint64_t folded = tr_fold(difference, 8 * width);
    const uint32_t rest = tr_bit_length(folded) - 1;
    tr_run_add(&run, rest, length_bits(width));
    if (TR_LIKELY(run.count + rest <= 56)) {
        tr_run_add(&run, folded, rest);
        tr_put_run(writer, run);
    } else {
        tr_put_run(writer, run);
        tr_put_wide(writer, folded, rest);
    }
}

static uint64_t get_difference(tr_bit_reader *reader, uint32_t width) {
    const uint32_t rest = (uint32_t)tr_get_bits(reader, length_bits(width));
    return tr_unfold(UINT64_C(1) << rest | tr_get_wide(reader, rest));
}

/* False if the element must follow as a plain difference, since it is no multiple of the quantum, or has moved far. */
static bool put_quanta(tr_bit_writer *writer, const tr_leaf *leaf, tr_fix quantum, const uint8_t *element,
                       const uint8_t *baseline) {
    int64_t from;
    int64_t to;
    uint8_t rounded[sizeof(uint64_t)];
    (void)tr_count_quanta(leaf, baseline, quantum, &from);
    (void)tr_count_quanta(leaf, element, quantum, &to);
    tr_store_quanta(leaf, rounded, quantum, to);
    const uint64_t folded = tr_fold((uint64_t)to - (uint64_t)from, 64);
    const bool exact = tr_load_le(rounded, leaf->width) == tr_load_le(element, leaf->width);
    const uint32_t length = exact ? TR_MIN(tr_bit_length(folded), NOT_IN_QUANTA) : NOT_IN_QUANTA;
    tr_put_bits(writer, length, QUANTA_LENGTH_BITS);
    tr_put_bits(writer, folded, length > 0 && length < NOT_IN_QUANTA ? length - 1 : 0);
    return length < NOT_IN_QUANTA;
}

static bool get_quanta(tr_bit_reader *reader, const tr_leaf *leaf, tr_fix quantum, uint8_t *element) {
    const uint32_t length = (uint32_t)tr_get_bits(reader, QUANTA_LENGTH_BITS);
    if (length == NOT_IN_QUANTA) {
        return false;
    }
    int64_t from;
    (void)tr_count_quanta(leaf, element, quantum, &from);
    const uint64_t folded = length ? UINT64_C(1) << (length - 1) | tr_get_bits(reader, length - 1) : 0;
    tr_store_quanta(leaf, element, quantum, (int64_t)((uint64_t)from + tr_unfold(folded)));
    return true;
}

static TR_INLINE void put_element(tr_bit_writer *writer, const tr_leaf *leaf, tr_fix quantum, const uint8_t *element,
                                  const uint8_t *baseline) {
    const uint32_t width = element_width(leaf);
    const uint64_t difference = tr_load_le(element, width) - tr_load_le(baseline, width);
    if (difference && !quantum) {
        put_difference(writer, (tr_bit_run){1, 1}, difference, width);
        return;
    }
    tr_put_bits(writer, difference != 0, 1);
    if (difference && !put_quanta(writer, leaf, quantum, element, baseline)) {
        put_difference(writer, (tr_bit_run){0}, difference, width);
    }
}

static TR_INLINE void put_fields(tr_bit_writer *writer, const tr_layout *layout, const tr_field_rule *rules,
                                 const uint8_t *value, const uint8_t *baseline) {
    static const uint8_t zeros[TR_MAX_SENT_VALUE];
    baseline = baseline ? baseline : zeros;
    for (uint32_t i = 0; i < layout->leaves.count; i++) {
        const uint32_t size = tr_leaf_size(&layout->leaves.items[i]);
        const uint32_t width = element_width(&layout->leaves.items[i]);
        const bool changed = size == width || memcmp(value, baseline, size) != 0;
        if (size > width) {
            tr_put_bits(writer, changed, 1);
        }
        for (uint32_t at = 0; changed && at < size; at += width) {
            put_element(writer, &layout->leaves.items[i], rules ? rules[i].quantum : 0, value + at, baseline + at);
        }
        value += size;
        baseline += size;
    }
}

TR_NOINLINE static void put_with_rules(tr_bit_writer *writer, const tr_layout *layout, const tr_field_rule *rules,
                                       const uint8_t *value, const uint8_t *baseline) {
    put_fields(writer, layout, rules, value, baseline);
}

/* Without rules, through a copy that stays in registers: each byte that is stored might alias the caller's. */
void tr_put_value(tr_bit_writer *writer, const tr_layout *layout, const tr_field_rule *rules, const uint8_t *value,
                  const uint8_t *baseline) {
    if (rules) {
        put_with_rules(writer, layout, rules, value, baseline);
        return;
    }
    tr_bit_writer copy = *writer;
    put_fields(&copy, layout, NULL, value, baseline);
    *writer = copy;
}

void tr_get_value(tr_bit_reader *reader, const tr_layout *layout, const tr_field_rule *rules, uint8_t *value) {
    for (uint32_t i = 0; i < layout->leaves.count; i++) {
        const uint32_t size = tr_leaf_size(&layout->leaves.items[i]);
        const uint32_t width = element_width(&layout->leaves.items[i]);
        const bool changed = size == width || tr_get_bits(reader, 1);
        for (uint32_t at = 0; changed && at < size; at += width) {
            if (tr_get_bits(reader, 1) &&
                !(rules && rules[i].quantum &&
                  get_quanta(reader, &layout->leaves.items[i], rules[i].quantum, value + at))) {
                tr_store_le(value + at, tr_load_le(value + at, width) + get_difference(reader, width), width);
            }
        }
        value += size;
    }
}
