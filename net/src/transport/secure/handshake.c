/* The messages of the handshake. Failures are reported only on the caller's side, because anyone who connects can make
 * a listener's handshake fail. */
#include "layer.h"

#include "sim/src/base/cursor.h"
#include "sim/src/base/error.h"

#include <sodium.h>

enum { MAGIC = 'T' | 'R' << 8 | 'S' << 16 | 'L' << 24, VERSION = 1, HEADER_SIZE = 6 };
typedef enum message_kind { CHALLENGE = 1, ANSWER = 2, WELCOME = 3, WRONG_KEY = 4 } message_kind;

static tr_status send_message(const tr_secure *secure, const tr_secure_link *link, message_kind kind, const void *body,
                              size_t size) {
    uint8_t bytes[HEADER_SIZE + sizeof(tr_key_answer)];
    tr_writer writer = {bytes, bytes + sizeof bytes, false};
    tr_put_number(&writer, MAGIC, 4);
    tr_put_number(&writer, VERSION, 1);
    tr_put_number(&writer, kind, 1);
    tr_put_bytes(&writer, body, size);
    return secure->below.send_reliable(secure->below.user, link->connection, bytes, HEADER_SIZE + size);
}

static bool read_body(tr_reader reader, void *body, size_t size) {
    if (tr_reader_left(&reader) != size) {
        return false;
    }
    memcpy(body, reader.at, size);
    return true;
}

tr_status tr_secure_challenge(tr_secure *secure, tr_secure_link *link) {
    link->stage = TR_AWAITS_ANSWER;
    tr_key_exchange_challenge(&link->exchange);
    return send_message(secure, link, CHALLENGE, &link->exchange.challenge, sizeof link->exchange.challenge);
}

/* Answering this side's own challenge would let someone without the key connect this side to itself. */
static bool is_own_challenge(const tr_secure *secure, const tr_challenge *challenge) {
    for (uint32_t i = 0; i < secure->links.count; i++) {
        const tr_secure_link *each = secure->links.items[i];
        if (each->stage == TR_AWAITS_ANSWER && memcmp(&each->exchange.challenge, challenge, sizeof *challenge) == 0) {
            return true;
        }
    }
    return false;
}

static tr_status answer_challenge(tr_secure *secure, tr_secure_link *link) {
    tr_key_answer answer;
    if (is_own_challenge(secure, &link->exchange.challenge)) {
        return tr_error_set(&secure->error, TR_ERR_TRANSPORT, "the connection leads back to this side itself");
    }
    if (!tr_key_exchange_answer(&link->exchange, &secure->key, secure->identity, &answer, &link->cipher)) {
        return tr_error_set(&secure->error, TR_ERR_TRANSPORT, "the other side sent a weak challenge");
    }
    const tr_status status = send_message(secure, link, ANSWER, &answer, sizeof answer);
    if (status) {
        return tr_error_set(&secure->error, status, "the transport below could not send the handshake");
    }
    link->stage = TR_AWAITS_WELCOME;
    return TR_OK;
}

static tr_status verify_answer(tr_secure *secure, tr_secure_link *link, const tr_key_answer *answer) {
    const tr_seat claimed = (tr_seat)tr_load_le(answer->identity, sizeof answer->identity);
    tr_key key = secure->key;
    /* A key that all share proves no seat, and nor does a server's secret. */
    const bool proved = (claimed == 0 || (secure->per_seat && !tr_key_for_seat(&secure->key, claimed, &key, NULL))) &&
                        tr_key_exchange_accept(&link->exchange, &key, answer, &link->cipher);
    sodium_memzero(&key, sizeof key);
    if (!proved) {
        (void)send_message(secure, link, WRONG_KEY, NULL, 0);
        return TR_ERR_TRANSPORT;
    }
    const tr_status status =
        send_message(secure, link, WELCOME, &link->exchange.welcome, sizeof link->exchange.welcome);
    if (!status) {
        link->identity = claimed;
        link->stage = TR_AUTHENTICATED;
    }
    return status;
}

static tr_status receive_from_listener(tr_secure *secure, tr_secure_link *link, uint64_t kind, tr_reader body) {
    tr_welcome welcome;
    if (link->stage == TR_AWAITS_CHALLENGE) {
        if (kind == CHALLENGE && read_body(body, &link->exchange.challenge, sizeof link->exchange.challenge)) {
            return answer_challenge(secure, link);
        }
    } else if (kind == WELCOME && read_body(body, &welcome, sizeof welcome)) {
        if (!tr_key_exchange_is_welcome(&link->exchange, &welcome)) {
            return tr_error_set(&secure->error, TR_ERR_MISMATCH, "the other side could not prove that it has the key");
        }
        link->stage = TR_AUTHENTICATED;
        return TR_OK;
    } else if (kind == WRONG_KEY) {
        return tr_error_set(&secure->error, TR_ERR_MISMATCH, "the other side refused: wrong key%s",
                            secure->identity ? ", or wrong seat for it" : "");
    }
    return tr_error_set(&secure->error, TR_ERR_TRANSPORT, "the other side's handshake makes no sense");
}

tr_status tr_secure_receive_handshake(tr_secure *secure, tr_secure_link *link, const uint8_t *data, size_t size) {
    tr_reader reader = tr_reader_of(data, size);
    if (tr_get_number(&reader, 4) != MAGIC) {
        return TR_OK; /* an unreliable packet can overtake the welcome */
    }
    const uint64_t version = tr_get_number(&reader, 1);
    const uint64_t kind = tr_get_number(&reader, 1);
    if (link->stage == TR_AWAITS_ANSWER) {
        tr_key_answer answer;
        const bool well_formed = version == VERSION && kind == ANSWER && read_body(reader, &answer, sizeof answer);
        return well_formed ? verify_answer(secure, link, &answer) : TR_ERR_TRANSPORT;
    }
    if (version != VERSION) {
        return tr_error_set(&secure->error, TR_ERR_MISMATCH,
                            "the other side has version %" PRIu64 " of the secure layer, and this side has %d", version,
                            VERSION);
    }
    return receive_from_listener(secure, link, kind, reader);
}
