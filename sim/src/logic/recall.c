/* Reading a past, as it was or as a seat's client drew it. */
#include "commands.h"
#include "past.h"
#include "sim/src/schema/replicate.h"
#include "sim/src/store/call.h"
#include "sim/src/store/guard.h"
#include "step.h"

tr_fix tr_seat_lag(tr_world *world, tr_seat seat) {
    if (!tr_input_in(world, world->history.current, seat)) {
        return 0;
    }
    world->run.lag_seat = seat;
    return tr_lag_in(world, &world->history.current->commands, seat);
}

typedef struct recall {
    const tr_arena *arena;
    tr_tick now;
    uint32_t ago; /* the tick whose nodes are visited; the time is `fraction` of a tick later */
    tr_fix fraction;
    tr_sampling sampling; /* without states, the values are those of the two ticks around that time */
    uint32_t first_later; /* of its states */
    /* Most nodes keep their index from tick to tick. Those of a tick that do not are mapped when one is first missed.
     */
    tr_map shifted;
    bool is_mapped[TR_MAX_RECALL + 1];
    bool out_of_memory;
} recall;

/* A node's row, and how many ticks ago it was true. */
typedef struct sample {
    const uint8_t *kept;
    uint32_t ago;
} sample;

/* NULL past the last node of that tick. */
static const uint8_t *kept_row(const recall *r, uint32_t ago, uint32_t index) {
    const tr_tick tick = r->now - ago;
    const uint64_t row = tr_past_row(&r->arena->info->past, tick, index);
    const uint8_t *kept = row < r->arena->count ? tr_arena_value(r->arena, (uint32_t)row) : NULL;
    return kept && tr_load_le(kept + TR_PAST_TICK_AT, 8) == tick && tr_load_le(kept + TR_PAST_NODE_AT, 8) ? kept : NULL;
}

static tr_id node_of(const uint8_t *kept) {
    return (tr_id){tr_load_le(kept + TR_PAST_NODE_AT, 8)};
}

static bool is_row_of(const uint8_t *kept, tr_id node) {
    return kept && tr_same(node_of(kept), node);
}

static uint64_t shifted_key(tr_id node, uint32_t ago) {
    return (node.bits & TR_HASH_MASK) | (uint64_t)ago << TR_HASH_BITS;
}

static void map_shifted(recall *r, uint32_t ago) {
    const uint8_t *kept;
    r->is_mapped[ago] = true;
    for (uint32_t index = 0; !r->out_of_memory && (kept = kept_row(r, ago, index)); index++) {
        if (!is_row_of(kept_row(r, r->ago, index), node_of(kept))) {
            uint32_t *place = tr_map_put(&r->shifted, r->arena->allocator, shifted_key(node_of(kept), ago));
            r->out_of_memory = !place;
            if (place) {
                *place = index;
            }
        }
    }
}

/* The row of the visited node that has this index, in another tick. It is NULL if that tick lacks the node. */
static sample sample_at(recall *r, uint32_t index, tr_id node, uint32_t ago) {
    const uint8_t *kept = kept_row(r, ago, index);
    if (!is_row_of(kept, node)) {
        if (!r->is_mapped[ago]) {
            map_shifted(r, ago);
        }
        const uint32_t *place = tr_map_get(&r->shifted, shifted_key(node, ago));
        kept = place ? kept_row(r, ago, *place) : NULL;
    }
    return (sample){is_row_of(kept, node) ? kept : NULL, ago};
}

/* The last value that was sent up to the time. A node that is younger than that state was sent when it was new. */
static sample sent_before(recall *r, uint32_t index, tr_id node) {
    uint32_t at = r->first_later - 1;
    while (at > 0 && !tr_key_range_has(r->sampling.states[at].keys, node)) {
        at--;
    }
    sample found = {0};
    for (; !found.kept && at < r->first_later; at++) {
        found = sample_at(r, index, node, r->sampling.states[at].ticks_ago);
    }
    return found.kept ? found : (sample){kept_row(r, r->ago, index), r->ago};
}

/* The first value that was sent after the time, if any has been. A node's last value is sent with its removal. */
static sample sent_after(recall *r, uint32_t index, tr_id node) {
    const tr_sampled_state *states = r->sampling.states;
    uint32_t at = r->first_later;
    while (at + 1 < r->sampling.count && !tr_key_range_has(states[at].keys, node)) {
        at++;
    }
    sample found = sample_at(r, index, node, states[at].ticks_ago);
    if (found.kept && !tr_key_range_has(states[at].keys, node)) {
        return (sample){0};
    }
    while (!found.kept && at-- > r->first_later) {
        found = sample_at(r, index, node, states[at].ticks_ago);
    }
    return found;
}

static void recall_value(recall *r, const tr_type_info *source, uint32_t index, const uint8_t *kept, uint8_t *packed) {
    sample from = {kept, r->ago};
    sample to = {0};
    if (r->sampling.count > 0) {
        from = sent_before(r, index, node_of(kept));
        to = sent_after(r, index, node_of(kept));
    } else if (r->fraction) {
        to = sample_at(r, index, node_of(kept), r->ago - 1);
    }
    tr_copy(packed, from.kept + TR_PAST_VALUE_AT, source->layout.packed_size);
    if (to.kept) {
        const tr_fix share = ((from.ago - r->ago) * TR_FIX_ONE + r->fraction) / (from.ago - to.ago);
        tr_interpolate(source, packed, to.kept + TR_PAST_VALUE_AT, share);
    }
}

/* The sampling that goes with a lag, if the running code has asked for any. Of seats with the same lag, the one that it
 * last asked for counts, or else the first. */
static tr_reader sampling_for(const tr_world *world, tr_fix ticks_ago) {
    tr_reader found = {0};
    for (tr_command_cursor c = tr_commands_of(&world->history.current->commands);
         world->run.lag_seat && tr_commands_next_of(world, &c, TR_LAG_TOPIC);) {
        if (c.command.lag == ticks_ago && (c.command.seat == world->run.lag_seat || !found.at)) {
            found = c.sampling;
        }
    }
    return found;
}

/* Takes the sampling of the seat whose lag this is, as far as the past reaches, if it has a state on either side. */
static void take_sampling(recall *r, const tr_world *world, tr_fix ticks_ago) {
    tr_sampling *sampling = &r->sampling;
    const uint32_t count = tr_get_sampling(sampling_for(world, ticks_ago), sampling) ? sampling->count : 0;
    sampling->count = r->first_later = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (sampling->states[i].ticks_ago <= r->arena->info->past.ticks) {
            r->first_later += sampling->states[i].ticks_ago >= r->ago;
            sampling->states[sampling->count++] = sampling->states[i];
        }
    }
    sampling->count = r->first_later > 0 && r->first_later < sampling->count ? sampling->count : 0;
}

static void visit_present(tr_world *world, const tr_past_desc *past, tr_recall_fn *visit, void *user) {
    const tr_arena *source = world->store.arenas[past->of.number];
    for (uint32_t row = 0, count = source->count; row < count && row < source->count; row++) {
        if (tr_past_keeps(past, source, row)) {
            visit(world, source->ids[row], source->parents[row], tr_arena_value(source, row), user);
        }
    }
}

static void visit_kept(recall *r, tr_world *world, tr_recall_fn *visit, void *user) {
    const tr_type_info *source = world->registry.types[r->arena->info->past.of.number];
    const uint8_t *kept;
    for (uint32_t index = 0; (kept = kept_row(r, r->ago, index)); index++) {
        uint8_t packed[TR_MAX_SENT_VALUE];
        _Alignas(TR_MAX_VALUE_ALIGN) uint8_t value[TR_MAX_SENT_VALUE];
        recall_value(r, source, index, kept, packed);
        if (r->out_of_memory) {
            return;
        }
        tr_layout_unpack(&source->layout, value, packed, 1);
        visit(world, node_of(kept), (tr_id){tr_load_le(kept + TR_PAST_PARENT_AT, 8)}, value, user);
    }
}

tr_status tr_recall(tr_world *world, tr_type past, tr_fix ticks_ago, tr_recall_fn *visit, void *user) {
    const tr_type_info *info = tr_require_category(world, past, TR_PAST);
    if (!info || !tr_may_use(world, past, TR_MAY_READ)) {
        return world->run.error.status;
    }
    if (world->store.partial) {
        visit_present(world, &info->past, visit, user);
        return TR_OK;
    }
    const tr_fix ago = tr_fix_clamp(ticks_ago, TR_FIX_ONE, TR_FIX_ONE * info->past.ticks);
    const uint32_t whole = (uint32_t)((ago + TR_FIX_ONE - 1) / TR_FIX_ONE);
    /* The scratch map is taken out of its place, because `visit` may call tr_recall again. */
    tr_map *scratch = world->run.call ? &world->run.call->recalled : &world->logic->recalled;
    recall r = {world->store.arenas[past.number], world->history.now, whole, whole * TR_FIX_ONE - ago,
                .shifted = *scratch};
    *scratch = (tr_map){0};
    tr_map_clear(&r.shifted);
    take_sampling(&r, world, ticks_ago);
    visit_kept(&r, world, visit, user);
    tr_map_release(scratch, &world->allocator);
    *scratch = r.shifted;
    return r.out_of_memory ? tr_out_of_memory(world) : TR_OK;
}
