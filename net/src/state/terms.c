#include "wire.h"

#include "sim/src/base/hash.h"
#include "sim/src/logic/commands.h"

tr_world *tr_served_world_start(const tr_match_desc *match, uint32_t history, const tr_allocator *allocator,
                                tr_error *error) {
    tr_match_desc empty = *match;
    empty.late_seats = match->seats;
    if (match->seats == 0) {
        tr_error_set(error, TR_ERR_INVALID, "a server's match needs a seat");
        return NULL;
    }
    tr_world *world = tr_game_start(&empty, history, allocator, error);
    if (!world) {
        return NULL;
    }
    TR_EACH_TYPE(type, &world->registry.stateful) {
        const tr_type_info *info = world->registry.types[type];
        if (tr_is_sent(info) && info->layout.size > TR_MAX_SENT_VALUE) {
            tr_error_set(error, TR_ERR_LIMIT,
                         "%s is past the limit of %d bytes for a value that is sent; split it, or send it to nobody",
                         info->name, TR_MAX_SENT_VALUE);
            tr_world_destroy(world);
            return NULL;
        }
    }
    tr_set_controller(world, TR_BY_DRIVER);
    return world;
}

tr_status tr_submit_lag(tr_world *world, tr_seat seat, uint32_t lag) {
    const tr_command command = {.kind = TR_SEAT_LAG,
                                .seat = seat,
                                .lag = TR_MIN((tr_fix)lag << TR_LAG_SHIFT, world->logic->deepest_past * TR_FIX_ONE)};
    return command.lag ? tr_commands_append(world, &world->logic->submitted, &command) : TR_OK;
}

/* A sum, since rows are in another order on each side. */
void tr_view_summary_add(tr_view_summary *summary, const tr_record *record, const uint8_t *packed, uint32_t size) {
    uint64_t words[] = {record->id.bits,
                        record->parent.bits,
                        record->place.key,
                        record->meta.owner,
                        record->meta.flags & TR_IS_COMPONENT,
                        XXH3_64bits(packed, size)};
    summary->checksum += tr_hash_words(words, TR_COUNT_OF(words));
    summary->nodes++;
}
