#include "greeting.h"

#include <treering/checksum.h>

enum { PROTOCOL = 2 };

tr_status tr_hello_make(tr_hello *hello, tr_world *world, const tr_charter *charter) {
    const tr_origin *origin = &world->registry.origin;
    uint64_t *terms = hello->terms;
    terms[TR_AGREE_PROTOCOL] = PROTOCOL;
    terms[TR_AGREE_MODE] = charter->mode;
    terms[TR_AGREE_GAME] = tr_hash_text(origin->game);
    terms[TR_AGREE_VERSION] = origin->version;
    terms[TR_AGREE_TICK_RATE] = origin->tick_rate;
    tr_hello_describe_game(hello, world, charter->mode);
    terms[TR_AGREE_ASSETS] = origin->asset_hash;
    terms[TR_AGREE_SEATS] = tr_term_chain(0, world->registry.seats, charter->late_seats);
    terms[TR_AGREE_TICKS] = tr_term_chain(0, origin->first_tick, charter->ticks);
    terms[TR_AGREE_WINDOW] = charter->window;
    terms[TR_AGREE_SETUP] = origin->setup.count > 0 ? XXH3_64bits(origin->setup.items, origin->setup.count) : 0;
    return tr_checksum(world, world->history.now, &terms[TR_AGREE_STATE]);
}

bool tr_hello_send(tr_port *port, tr_channel *channel, const tr_hello *hello) {
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_HELLO, true);
    for (size_t i = 0; i < TR_AGREE_COUNT; i++) {
        tr_put_number(writer, hello->terms[i], 8);
    }
    tr_put_number(writer, hello->seat, 2);
    tr_put_number(writer, hello->seat_count, 1);
    tr_put_number(writer, hello->guest, 1);
    return tr_channel_send(port, channel, &packet);
}

bool tr_hello_read(tr_reader *reader, tr_hello *hello) {
    for (size_t i = 0; i < TR_AGREE_COUNT; i++) {
        hello->terms[i] = tr_get_number(reader, 8);
    }
    hello->seat = (tr_seat)tr_get_number(reader, 2);
    hello->seat_count = (uint8_t)tr_get_number(reader, 1);
    hello->guest = tr_get_number(reader, 1) != 0;
    /* Another protocol's hello may be of any length, and must still get as far as being refused by name. */
    return !reader->failed || (hello->terms[TR_AGREE_PROTOCOL] && hello->terms[TR_AGREE_PROTOCOL] != PROTOCOL);
}

const char *tr_hello_disagreement(const tr_hello *ours, const tr_hello *theirs) {
    static const char *const names[TR_AGREE_COUNT] = {[TR_AGREE_PROTOCOL] = "protocol version",
                                                      [TR_AGREE_MODE] = "mode (peers, or client and server)",
                                                      [TR_AGREE_GAME] = "game",
                                                      [TR_AGREE_VERSION] = "game version",
                                                      [TR_AGREE_TICK_RATE] = "tick rate",
                                                      [TR_AGREE_FIELDS] = "set of field tables",
                                                      [TR_AGREE_SYSTEMS] = "set of systems",
                                                      [TR_AGREE_DECLARATIONS] =
                                                          "phase, type, watched field or declaration of a system",
                                                      [TR_AGREE_HOOKS] = "set of hooks or subscribers",
                                                      [TR_AGREE_RULES] = "replication rule, such as a jump",
                                                      [TR_AGREE_ASSETS] = "asset hash",
                                                      [TR_AGREE_SEATS] = "seat count",
                                                      [TR_AGREE_TICKS] = "first or last tick",
                                                      [TR_AGREE_WINDOW] = "window",
                                                      [TR_AGREE_SETUP] = "setup",
                                                      [TR_AGREE_STATE] = "first state"};
    for (size_t i = 0; i < TR_AGREE_COUNT; i++) {
        if (ours->terms[i] != theirs->terms[i]) {
            return names[i];
        }
    }
    return NULL;
}

void tr_bye_send(tr_port *port, tr_channel *channel, tr_bye why) {
    if (why != TR_BYE_QUIETLY) {
        tr_packet packet;
        tr_put_varint(tr_packet_begin(&packet, TR_PACKET_BYE, true), why);
        tr_channel_send(port, channel, &packet);
    }
    port->transport.disconnect(port->transport.user, channel->connection);
}

const char *tr_bye_phrase(tr_bye why) {
    static const char *const phrases[TR_BYE_COUNT] = {[TR_BYE_QUIETLY] = "the connection was closed",
                                                      [TR_BYE_FULL] = "there is no room",
                                                      [TR_BYE_SEAT] =
                                                          "the seat is taken, or is not the caller's to have",
                                                      [TR_BYE_SILENT] = "it was silent for too long",
                                                      [TR_BYE_BEHIND] = "it fell too far behind",
                                                      [TR_BYE_REPLACED] = "another connection has taken the seat",
                                                      [TR_BYE_ENDED] = "the match has ended",
                                                      [TR_BYE_FLOOD] = "it sent too much",
                                                      [TR_BYE_HARMFUL] = "its join, input or commands failed a step",
                                                      [TR_BYE_KICKED] = "the server has turned it out"};
    return phrases[why];
}
