#include "contract.h"

#include "sim/src/base/error.h"

tr_status tr_transport_check(const tr_transport *transport, tr_error *error) {
    if (!transport->connect || !transport->disconnect || !transport->poll || !transport->send_reliable ||
        !transport->send_unreliable) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "a transport needs connect, disconnect, poll, send_reliable and send_unreliable");
    }
    return TR_REQUIRE_RESERVED(transport, error);
}

tr_status tr_transport_check_send(bool open, bool reliable, size_t size, size_t overhead, tr_error *error) {
    if (!open) {
        return tr_error_set(error, TR_ERR_TRANSPORT, "the connection is not open");
    }
    if (size > (reliable ? TR_MAX_RELIABLE : TR_MAX_PACKET) + overhead) {
        return tr_error_set(error, TR_ERR_TRANSPORT, "the message is larger than %s",
                            reliable ? "TR_MAX_RELIABLE" : "TR_MAX_PACKET");
    }
    return TR_OK;
}

tr_status tr_identity_check(tr_seat identity, bool per_seat, tr_error *error) {
    if (identity > TR_MAX_SEATS) {
        return tr_error_set(error, TR_ERR_INVALID, "identity %d is past the last seat, %d", identity, TR_MAX_SEATS);
    }
    if (identity && per_seat) {
        return tr_error_set(error, TR_ERR_INVALID, "identity is for a client and per_seat for a server, so give one");
    }
    return TR_OK;
}

tr_status tr_backlog_check(uint32_t backlog, tr_error *error) {
    if (backlog >= TR_MAX_BACKLOG) {
        return tr_error_set(error, TR_ERR_LIMIT, "the connection has TR_MAX_BACKLOG bytes to deliver: try again later");
    }
    return TR_OK;
}
