#include "handshake.h"

#include "game_hash.h"
#include "messages.h"
#include "net/src/replication/hash.h"
#include "sim/src/collision/assets.h"
#include "sim/src/logic/drive.h"

#include <treering/checksum.h>

enum { PROTOCOL = 2, IS_GUEST = 1, IS_REDIAL = 2 };

tr_status tr_hello_make(tr_hello *hello, tr_world *world, const tr_match_config *config) {
    const tr_origin *origin = tr_origin_of(world);
    const tr_game_hash game = tr_hash_game(world, config->mode == TR_SERVER_MODE);
    *hello =
        (tr_hello){.identity = {[TR_AGREE_PROTOCOL] = PROTOCOL,
                                [TR_AGREE_MODE] = config->mode,
                                [TR_AGREE_GAME] = tr_wire_hash_text(origin->game),
                                [TR_AGREE_VERSION] = origin->version,
                                [TR_AGREE_TICK_RATE] = origin->tick_rate,
                                [TR_AGREE_FIELDS] = game.fields,
                                [TR_AGREE_SYSTEMS] = game.systems,
                                [TR_AGREE_DECLARATIONS] = game.declarations,
                                [TR_AGREE_HOOKS] = game.hooks,
                                [TR_AGREE_RULES] = game.rules,
                                [TR_AGREE_ASSETS] = tr_with_collision_assets(world, origin->asset_hash),
                                [TR_AGREE_SEATS] = tr_hash_chain(0, tr_seat_count(world), config->late_seats),
                                [TR_AGREE_TICKS] = tr_hash_chain(0, origin->first_tick, config->ticks),
                                [TR_AGREE_WINDOW] = config->window,
                                [TR_AGREE_SETUP] =
                                    origin->setup.count ? tr_wire_hash(origin->setup.items, origin->setup.count) : 0}};
    return tr_checksum(world, tr_now(world), &hello->identity[TR_AGREE_STATE]);
}

bool tr_hello_send(tr_session *session, tr_channel *channel, const tr_hello *hello) {
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_HELLO, true);
    for (size_t i = 0; i < TR_AGREE_COUNT; i++) {
        tr_put_number(writer, hello->identity[i], 8);
    }
    tr_put_number(writer, hello->seat, 2);
    tr_put_number(writer, hello->seat_count, 1);
    tr_put_number(writer, (hello->guest ? IS_GUEST : 0U) | (hello->redial ? IS_REDIAL : 0U), 1);
    return tr_channel_send(session, channel, &packet);
}

bool tr_hello_read(tr_reader *reader, tr_hello *hello) {
    for (size_t i = 0; i < TR_AGREE_COUNT; i++) {
        hello->identity[i] = tr_get_number(reader, 8);
    }
    hello->seat = (tr_seat)tr_get_number(reader, 2);
    hello->seat_count = (uint8_t)tr_get_number(reader, 1);
    const uint64_t flags = tr_get_number(reader, 1);
    hello->guest = flags & IS_GUEST;
    hello->redial = flags & IS_REDIAL;
    /* Another protocol's hello may be of any length, and must still get as far as being refused by name. */
    const uint64_t protocol = hello->identity[TR_AGREE_PROTOCOL];
    return !reader->failed || (protocol && protocol != PROTOCOL);
}

static uint32_t first_difference(const tr_hello *ours, const tr_hello *theirs) {
    uint32_t field = 0;
    while (field < TR_AGREE_COUNT && ours->identity[field] == theirs->identity[field]) {
        field++;
    }
    return field;
}

const char *tr_hello_difference(const tr_hello *ours, const tr_hello *theirs) {
    static const char *const names[TR_AGREE_COUNT + 1] = {
        [TR_AGREE_PROTOCOL] = "protocol version",
        [TR_AGREE_MODE] = "mode (peers, relay, or client and server)",
        [TR_AGREE_GAME] = "game",
        [TR_AGREE_VERSION] = "game version",
        [TR_AGREE_TICK_RATE] = "tick rate",
        [TR_AGREE_FIELDS] = "set of field tables",
        [TR_AGREE_SYSTEMS] = "set of systems",
        [TR_AGREE_DECLARATIONS] = "spatial index, or phase, type, terms, watched field or declaration of a system",
        [TR_AGREE_HOOKS] = "set of hooks or subscribers",
        [TR_AGREE_RULES] = "replication rule, such as a jump",
        [TR_AGREE_ASSETS] = "asset hash",
        [TR_AGREE_SEATS] = "seat count",
        [TR_AGREE_TICKS] = "first or last tick",
        [TR_AGREE_WINDOW] = "window",
        [TR_AGREE_SETUP] = "setup",
        [TR_AGREE_STATE] = "first state"};
    return names[first_difference(ours, theirs)];
}

bool tr_hello_is_other_match(const tr_hello *ours, const tr_hello *theirs) {
    const uint32_t field = first_difference(ours, theirs);
    return field >= TR_AGREE_ASSETS && field < TR_AGREE_COUNT;
}

void tr_bye_send(tr_session *session, tr_channel *channel, tr_bye why) {
    tr_messages_flush(session, channel, true);
    if (why != TR_BYE_QUIETLY) {
        tr_packet packet;
        tr_put_varint(tr_packet_begin(&packet, TR_PACKET_BYE, true), why);
        tr_channel_send(session, channel, &packet);
    }
    tr_session_disconnect(session, channel->connection);
}

const char *tr_bye_phrase(tr_bye why) {
    static const char *const phrases[] = {[TR_BYE_QUIETLY] = "the connection was closed",
                                          [TR_BYE_FULL] = "there is no room",
                                          [TR_BYE_SEAT] = "the seat is taken, or is not the caller's to have",
                                          [TR_BYE_SILENT] = "it was silent for too long",
                                          [TR_BYE_BEHIND] = "it fell too far behind",
                                          [TR_BYE_REPLACED] = "another connection has taken the seat",
                                          [TR_BYE_ENDED] = "the match has ended",
                                          [TR_BYE_FLOOD] = "it sent too much",
                                          [TR_BYE_HARMFUL] = "its join, input or commands failed a step",
                                          [TR_BYE_KICKED] = "the server has turned it out",
                                          [TR_BYE_LEFT] = "the connection was closed",
                                          [TR_BYE_LATER] = "it is in another match for now"};
    return phrases[why];
}

void tr_departures_remove(tr_departures *departures, uint64_t machine) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < departures->count; i++) {
        departures->machines[kept] = departures->machines[i];
        kept += departures->machines[i] != machine;
    }
    departures->count = kept;
}

void tr_departures_add(tr_departures *departures, uint64_t machine) {
    if (departures->count == TR_COUNT_OF(departures->machines)) {
        tr_departures_remove(departures, departures->machines[0]);
    }
    departures->machines[departures->count++] = machine;
}

bool tr_departures_have(const tr_departures *departures, uint64_t machine) {
    bool found = false;
    for (uint32_t i = 0; i < departures->count; i++) {
        found |= departures->machines[i] == machine;
    }
    return found;
}
