#include "channel.h"

#include "net/src/replication/hash.h"

tr_writer *tr_packet_begin(tr_packet *packet, uint8_t kind, bool reliable) {
    packet->bytes[0] = kind;
    packet->reliable = reliable;
    packet->writer = (tr_writer){packet->bytes + 1,
                                 packet->bytes + (reliable ? TR_MAX_RELIABLE : TR_MAX_PACKET) - TR_SEAL_SIZE, false};
    return &packet->writer;
}

tr_status tr_channel_dial(tr_session *session, tr_channel *channel, const char *address, tr_error *error) {
    tr_connection connection = {0};
    const tr_status status =
        address ? session->transport.connect(session->transport.user, address, &connection) : TR_ERR_INVALID;
    *channel = (tr_channel){.connection = status ? (tr_connection){0} : connection, .heard_ns = session->now_ns};
    return status ? tr_error_set(error, status, "cannot connect to '%.100s'", address ? address : "") : TR_OK;
}

bool tr_channel_address(const tr_session *session, const tr_channel *channel, char text[TR_MAX_ADDRESS + 1]) {
    const tr_transport *transport = &session->transport;
    return transport->address && transport->address(transport->user, channel->connection, text, TR_MAX_ADDRESS + 1);
}

bool tr_channel_has_moved(const tr_session *session, tr_channel *channel, char text[TR_MAX_ADDRESS + 1]) {
    const uint64_t before = channel->address_hash;
    channel->address_hash = tr_channel_address(session, channel, text) ? tr_wire_hash_text(text) : before;
    return channel->address_hash != before;
}

void tr_channel_connected(const tr_session *session, tr_channel *channel, tr_connection connection) {
    char address[TR_MAX_ADDRESS + 1];
    channel->connection = connection;
    channel->heard_ns = session->now_ns;
    channel->address_hash = tr_channel_address(session, channel, address) ? tr_wire_hash_text(address) : 0;
    channel->stats.connected = true;
    channel->stats.connection = connection;
}

void tr_channel_release(const tr_session *session, tr_channel *channel) {
    tr_free(&session->allocator, channel->messages.outgoing.items);
    *channel = (tr_channel){.stats = channel->stats};
    channel->stats.connected = false;
    channel->stats.connection = (tr_connection){0};
}

/* A transport need not detect damage, and one wrong input would be a desync. So each packet ends in a hash. */
bool tr_channel_send(tr_session *session, tr_channel *channel, tr_packet *packet) {
    const tr_transport *transport = &session->transport;
    const size_t size = (size_t)(packet->writer.at - packet->bytes) + TR_SEAL_SIZE;
    tr_store_le(packet->writer.at, tr_wire_hash(packet->bytes, size - TR_SEAL_SIZE), TR_SEAL_SIZE);
    if (packet->writer.failed || (packet->reliable ? transport->send_reliable : transport->send_unreliable)(
                                     transport->user, channel->connection, packet->bytes, size)) {
        return false;
    }
    session->stats.packets_sent++;
    session->stats.bytes_sent += size;
    channel->stats.packets_sent++;
    channel->stats.bytes_sent += size;
    return true;
}

uint8_t tr_channel_unseal(tr_session *session, tr_channel *channel, const tr_transport_event *event,
                          tr_reader *reader) {
    const uint8_t *bytes = event->data;
    const size_t size = event->size;
    if (!session->retrying) {
        session->stats.packets_received++;
        session->stats.bytes_received += size;
        channel->stats.packets_received++;
        channel->stats.bytes_received += size;
    }
    if (size <= TR_SEAL_SIZE || size > TR_MAX_RELIABLE ||
        tr_load_le(bytes + size - TR_SEAL_SIZE, TR_SEAL_SIZE) != (uint32_t)tr_wire_hash(bytes, size - TR_SEAL_SIZE)) {
        return 0;
    }
    *reader = tr_reader_of(bytes + 1, size - 1 - TR_SEAL_SIZE);
    return bytes[0];
}
