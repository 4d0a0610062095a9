#include "peer_state.h"

#include "sim/src/commands.h"

/* Every command is one that the game takes, and comes from the sender's own seat. */
static bool has_valid_commands(const tr_peer *peer, tr_seat seat, tr_reader runs) {
    bool valid = true;
    for (tr_run run; valid && tr_run_read(&runs, peer->log.size, &run);) {
        tr_command_cursor c = tr_commands_in(run.commands, run.commands_size);
        while (valid && tr_commands_next(peer->world, &c)) {
            valid = c.command.seat == seat && c.command.kind == TR_DELIVER;
        }
        valid = valid && !c.reader.failed;
    }
    return valid;
}

static bool receive_inputs(tr_peer *peer, tr_seat seat, tr_inputs_packet *packet) {
    tr_remote *remote = &peer->remotes[seat - 1];
    if (packet->acknowledged > peer->log.known[peer->seat - 1] || !has_valid_commands(peer, seat, packet->runs)) {
        return false;
    }
    remote->acknowledged = TR_MAX(remote->acknowledged, packet->acknowledged);
    remote->owes_ack = remote->owes_ack || tr_reader_has_more(&packet->runs);
    /* Inputs after a gap, past the room in the log, or with commands that find no memory, will come again. */
    const uint64_t limit = TR_MIN(tr_peer_final(peer) + peer->log.capacity - 1, peer->last_tick);
    const uint64_t *known = &peer->log.known[seat - 1];
    tr_run run;
    for (uint64_t tick = packet->first; tick <= *known + 1 && tr_run_read(&packet->runs, peer->log.size, &run);
         tick += run.length) {
        while (*known + 1 < tick + run.length && *known < limit &&
               tr_bytes_append(tr_input_log_next_commands(&peer->log, seat), &peer->allocator, run.commands,
                               *known + 1 == tick ? run.commands_size : 0)) {
            tr_prediction_learn(peer, seat, run.input);
        }
    }
    if (packet->check.tick) {
        tr_agreement_note(peer, seat, packet->check);
    }
    return true;
}

static bool receive_packet(tr_peer *peer, tr_caller *caller, const tr_transport_event *event) {
    tr_reader reader;
    tr_hello hello;
    tr_inputs_packet packet;
    const uint8_t kind = tr_packet_open(event->data, event->size, &reader);
    if (kind == TR_PACKET_HELLO && !caller->seat && tr_hello_read(&reader, &hello)) {
        tr_handshake_receive(peer, caller, &hello);
        return true;
    }
    if ((kind != TR_PACKET_INPUTS && kind != TR_PACKET_INPUTS_AND_CHECK) ||
        !tr_inputs_read(&reader, kind, peer->log.size, &packet)) {
        return false;
    }
    /* Inputs may overtake the hello. They will come again. */
    return !caller->seat || receive_inputs(peer, caller->seat, &packet);
}

void tr_exchange_receive(tr_peer *peer, uint64_t now_ns) {
    tr_transport_event event = {0};
    while (peer->transport.poll(peer->transport.user, now_ns, &event)) {
        tr_caller *caller = event.connection.number ? tr_handshake_caller(peer, event.connection) : NULL;
        if (event.kind == TR_TRANSPORT_CONNECTED) {
            tr_handshake_connected(peer, event.connection);
        } else if (caller && event.kind == TR_TRANSPORT_DISCONNECTED) {
            tr_handshake_disconnected(peer, caller);
        } else if (caller && event.kind == TR_TRANSPORT_RECEIVED) {
            peer->stats.packets_received++;
            peer->stats.bytes_received += event.size;
            peer->stats.packets_rejected += !receive_packet(peer, caller, &event);
        }
    }
}

/* A send that fails is tried again, or covered by the next. */
static bool send_bytes(tr_peer *peer, tr_connection connection, const uint8_t *bytes, size_t size, bool reliable) {
    const tr_transport *transport = &peer->transport;
    if ((reliable ? transport->send_reliable : transport->send_unreliable)(transport->user, connection, bytes, size)) {
        return false;
    }
    peer->stats.packets_sent++;
    peer->stats.bytes_sent += size;
    return true;
}

void tr_exchange_greet(tr_peer *peer) {
    for (size_t i = 0; i < TR_MAX_CALLERS; i++) {
        tr_caller *caller = &peer->callers[i];
        if (caller->owes_hello) {
            uint8_t bytes[TR_MAX_PACKET];
            caller->owes_hello =
                !send_bytes(peer, caller->connection, bytes, tr_hello_write(&peer->hello, bytes), true);
        }
    }
}

/* Every packet repeats all the inputs that have not been acknowledged, so a loss costs no round trip. */
static void send_inputs(tr_peer *peer, tr_seat seat) {
    tr_remote *remote = &peer->remotes[seat - 1];
    const uint64_t last = peer->log.known[peer->seat - 1];
    tr_inputs_packet packet = {.first = remote->acknowledged + 1, .acknowledged = peer->log.known[seat - 1]};
    if (peer->latest_check.tick > remote->check_sent) {
        packet.check = peer->latest_check;
    }
    while (packet.first <= last || remote->owes_ack || packet.check.tick) {
        uint8_t bytes[TR_MAX_PACKET];
        const size_t size = tr_inputs_write(&packet, &peer->log, peer->seat, bytes);
        /* A lost checksum is made up for by the next, except at the end of the match. */
        if (send_bytes(peer, remote->connection, bytes, size, packet.check.tick == peer->last_tick)) {
            remote->check_sent = TR_MAX(remote->check_sent, packet.check.tick);
        }
        remote->owes_ack = false;
        packet.check.tick = 0;
    }
}

void tr_exchange_send(tr_peer *peer) {
    for (size_t i = 0; i < TR_MAX_CALLERS; i++) {
        if (peer->callers[i].seat && !peer->callers[i].owes_hello) {
            send_inputs(peer, peer->callers[i].seat);
        }
    }
}
