/* The handshake. A caller repeats one message, the call, until it is accepted or refused. The listener answers a call
 * with a cookie, and keeps nothing until that cookie comes back from the same address. No answer is larger than a call.
 *
 * Failures are reported only on the caller's side, because anyone can make a listener's handshake fail. */
#include "packet.h"

enum { VERSION = 3, RETRY_MS = 200, COOKIE_LIFE_MS = 10000, KEYED_TIMEOUT_MS = 5000, RESOLVE_TIMEOUT_MS = 30000 };
/* A key exchange counts as this many datagrams, so that a burst of calls is spread over several frames. */
enum { KEY_EXCHANGE_COST = TR_LOOP_BUDGET / 64 };
typedef enum message_kind { OTHER_VERSION = 0, CALL = 1, COOKIE = 2, ACCEPT = 3, REFUSE = 4 } message_kind;
typedef enum refusal { WRONG_KEY = 1, FULL = 2, NEEDS_KEY = 3, HAS_NO_KEY = 4, ONLY_CALLS = 5 } refusal;

static const uint8_t magic[4] = {'T', 'R', 'C', 'N'};

/* These structs are the bytes on the wire, before the checksum. The header is the same in every version. */
typedef struct header {
    uint8_t magic[4], version, kind, caller_id[TR_ID_SIZE], nonce[TR_NONCE_SIZE];
} header;

typedef struct call_message {
    header head;
    uint8_t keyed, identity[2], public_key[TR_PUBLIC_KEY_SIZE], cookie[TR_COOKIE_SIZE], proof[TR_MAC_SIZE];
} call_message;

typedef struct cookie_message {
    header head;
    uint8_t cookie[TR_COOKIE_SIZE];
} cookie_message;

typedef struct accept_message {
    header head;
    uint8_t listener_id[TR_ID_SIZE], public_key[TR_PUBLIC_KEY_SIZE], proof[TR_MAC_SIZE];
} accept_message;

typedef struct refuse_message {
    header head;
    uint8_t reason;
} refuse_message;

typedef union message {
    header head;
    call_message call;
    cookie_message cookie;
    accept_message accept;
    refuse_message refuse;
} message;
_Static_assert(sizeof(call_message) == 89 && sizeof(message) == sizeof(call_message),
               "no answer is larger than a call");

/* What the listener's proof covers. */
typedef struct transcript {
    uint8_t accept[offsetof(accept_message, proof)], identity[2], callers_key[TR_PUBLIC_KEY_SIZE];
} transcript;

/* The checksum keeps damage on the way from passing for a wrong key or another version. */
static void send_message(tr_udp *udp, const tr_route *to, const void *body, size_t size) {
    uint8_t bytes[sizeof(message) + TR_CHECKSUM_SIZE];
    memcpy(bytes, body, size);
    tr_store_le(bytes + size, XXH3_64bits(bytes, size), TR_CHECKSUM_SIZE);
    tr_udp_send_datagram(udp, to, bytes, size + TR_CHECKSUM_SIZE);
}

static header answer_to(const header *call, message_kind kind) {
    header head = *call;
    head.version = VERSION;
    head.kind = (uint8_t)kind;
    return head;
}

static transcript transcript_of(const accept_message *accept, tr_seat identity, const uint8_t *callers_key) {
    transcript said;
    memcpy(said.accept, accept, sizeof said.accept);
    tr_store_le(said.identity, identity, sizeof said.identity);
    memcpy(said.callers_key, callers_key, sizeof said.callers_key);
    return said;
}

/* Without encryption, the public key is only random bytes that seed the checksums. */
static void make_key_pair(const tr_udp *udp, tr_key_pair *pair) {
    if (udp->encryption) {
        udp->encryption->make_key_pair(pair);
    } else {
        tr_crypto_random(pair->public_key, sizeof pair->public_key);
    }
}

static bool agree_on_keys(const tr_udp *udp, tr_link *link, const tr_key *key, const uint8_t *theirs) {
    tr_key_pair *own = &link->handshake.own;
    if (!udp->encryption) {
        memcpy(link->keys.send.bytes, theirs, TR_PUBLIC_KEY_SIZE);
        memcpy(link->keys.receive.bytes, own->public_key, TR_PUBLIC_KEY_SIZE);
        return true;
    }
    const bool strong = udp->encryption->agree(own, theirs, link->outgoing, key, &link->keys);
    tr_crypto_wipe(own->secret_key, sizeof own->secret_key);
    return strong;
}

/* The caller */

static void send_call(tr_udp *udp, tr_link *link) {
    tr_link_handshake *state = &link->handshake;
    call_message call = {.head = {.version = VERSION, .kind = CALL}, .keyed = udp->encryption != NULL};
    memcpy(call.head.magic, magic, sizeof magic);
    tr_store_le(call.head.caller_id, link->id, TR_ID_SIZE);
    memcpy(call.head.nonce, state->nonce, sizeof call.head.nonce);
    tr_store_le(call.identity, udp->identity, sizeof call.identity);
    memcpy(call.public_key, state->own.public_key, sizeof call.public_key);
    memcpy(call.cookie, state->cookie, sizeof call.cookie);
    if (udp->encryption) {
        tr_crypto_mac(&udp->key, "treering call", &call, offsetof(call_message, proof), call.proof);
    }
    send_message(udp, &link->route, &call, sizeof call);
    state->retry_ms = udp->now_ms + RETRY_MS;
}

static tr_status resolve(tr_udp *udp, tr_link *link) {
    tr_link_handshake *state = &link->handshake;
    tr_address found = {{0}};
    tr_error error = {0};
    const tr_status status = udp->datagrams.resolve(udp->datagrams.user, state->text, state->attempts, &found, &error);
    if (!status) {
        link->route.remote = found;
    } else if (status != TR_ERR_BUSY) {
        tr_error_set(&udp->error, status, "%s", error.message);
    }
    return status;
}

tr_status tr_call_begin(tr_udp *udp, tr_link *link, const char *address) {
    tr_link_handshake *state = &link->handshake;
    link->outgoing = link->known = true;
    memcpy(state->text, address, strlen(address));
    tr_crypto_random(state->nonce, sizeof state->nonce);
    make_key_pair(udp, &state->own);
    const tr_status status = resolve(udp, link);
    return status == TR_ERR_BUSY ? TR_OK : status;
}

void tr_call_update(tr_udp *udp, tr_link *link) {
    tr_link_handshake *state = &link->handshake;
    const uint32_t timeout = udp->encryption ? KEYED_TIMEOUT_MS : TR_SILENCE_MS;
    if (state->started && udp->now_ms - state->started_ms >= (state->attempts ? timeout : RESOLVE_TIMEOUT_MS)) {
        tr_link_end(udp, link, TR_ERR_TRANSPORT,
                    state->attempts == 0 ? "timed out while its address was being looked up"
                    : state->has_cookie
                        ? "timed out in the handshake"
                        : "timed out: it is unreachable, or runs another version of treering, so compare versions");
        return;
    }
    if (udp->now_ms < state->retry_ms) {
        return;
    }
    const tr_status status = state->has_cookie ? TR_OK : resolve(udp, link);
    if (status == TR_OK) {
        state->started &= state->attempts > 0; /* the time that the lookup took does not count */
        state->tried[state->attempts++ % TR_MAX_TRIED] = link->route.remote;
        send_call(udp, link);
    } else if (status != TR_ERR_BUSY) {
        tr_link_end(udp, link, TR_OK, NULL);
    }
}

static bool was_tried(const tr_link_handshake *state, const tr_address *address) {
    bool tried = false;
    for (uint32_t i = 0; i < TR_MIN(state->attempts, TR_MAX_TRIED); i++) {
        tried |= tr_same_address(&state->tried[i], address);
    }
    return tried;
}

/* Only the first cookie is returned at once. Otherwise two sides that disagree would exchange them without pause. */
static void take_cookie(tr_udp *udp, tr_link *link, const tr_route *from, const cookie_message *answer) {
    tr_link_handshake *state = &link->handshake;
    if (!state->has_cookie || tr_same_address(&from->remote, &link->route.remote)) {
        memcpy(state->cookie, answer->cookie, sizeof state->cookie);
    }
    if (!state->has_cookie) {
        state->has_cookie = true;
        link->route.remote = from->remote;
        send_call(udp, link);
    }
}

/* An acceptance without the right proof is ignored, since the genuine one may follow. */
static void take_acceptance(tr_udp *udp, tr_link *link, const accept_message *accept) {
    const transcript said = transcript_of(accept, udp->identity, link->handshake.own.public_key);
    if (udp->encryption && !tr_crypto_verify(&udp->key, "treering accept", &said, sizeof said, accept->proof)) {
        return;
    }
    if (!agree_on_keys(udp, link, &udp->key, accept->public_key)) {
        tr_link_end(udp, link, TR_ERR_TRANSPORT, "failed: the other side sent a weak public key");
        return;
    }
    link->remote_id = (uint32_t)tr_load_le(accept->listener_id, TR_ID_SIZE);
    tr_link_set_state(udp, link, TR_LINK_OPEN);
    link->announce = link->packet_due = link->has_news = true;
    link->heard_ms = udp->now_ms;
}

static void take_refusal(tr_udp *udp, tr_link *link, uint8_t reason) {
    static const struct {
        tr_status status;
        const char *words;
    } reasons[] = {{TR_ERR_TRANSPORT, "no reason"},
                   [WRONG_KEY] = {TR_ERR_MISMATCH, "wrong key"},
                   [FULL] = {TR_ERR_LIMIT, "it is full"},
                   [NEEDS_KEY] = {TR_ERR_MISMATCH, "it needs a key, and this side is unencrypted"},
                   [HAS_NO_KEY] = {TR_ERR_MISMATCH, "it is unencrypted, and this side has a key"},
                   [ONLY_CALLS] = {TR_ERR_TRANSPORT, "it is a client, which accepts no connections"}};
    const size_t known = reason < TR_COUNT_OF(reasons) ? reason : 0;
    tr_error_set(&udp->error, reasons[known].status, "the other side refused: %s%s", reasons[known].words,
                 reason == WRONG_KEY && udp->identity ? ", or wrong seat for it" : "");
    tr_link_end(udp, link, TR_OK, NULL);
}

/* An answer counts only if it repeats the call's nonce, which nobody off the path knows. */
static tr_link *receive_answer(tr_udp *udp, const tr_route *from, const message *answer, size_t size) {
    const header *head = &answer->head;
    tr_link *link = tr_link_of_id(udp, (uint32_t)tr_load_le(head->caller_id, TR_ID_SIZE));
    if (!link || link->state != TR_LINK_CALLING || memcmp(head->nonce, link->handshake.nonce, TR_NONCE_SIZE) != 0 ||
        !was_tried(&link->handshake, &from->remote)) {
        return NULL;
    }
    if (head->version != VERSION) {
        tr_error_set(&udp->error, TR_ERR_MISMATCH,
                     "the other side has version %d of the connection protocol, and this side has %d: compare "
                     "versions of treering",
                     head->version, VERSION);
        tr_link_end(udp, link, TR_OK, NULL);
    } else if (head->kind == COOKIE && size == sizeof answer->cookie) {
        take_cookie(udp, link, from, &answer->cookie);
    } else if (head->kind == ACCEPT && size == sizeof answer->accept && link->handshake.has_cookie) {
        take_acceptance(udp, link, &answer->accept);
    } else if (head->kind == REFUSE && size == sizeof answer->refuse) {
        take_refusal(udp, link, answer->refuse.reason);
    }
    return link;
}

/* The listener */

/* What a cookie's code covers. */
typedef struct cookie_contents {
    uint8_t issued_ms[4];
    tr_address caller;
    header head;
} cookie_contents;

static bool has_valid_cookie(const tr_udp *udp, const tr_route *from, const call_message *call) {
    cookie_contents contents = {.caller = from->remote, .head = call->head};
    memcpy(contents.issued_ms, call->cookie, sizeof contents.issued_ms);
    return (uint32_t)(udp->now_ms - tr_load_le(call->cookie, 4)) <= COOKIE_LIFE_MS &&
           tr_crypto_verify(&udp->cookie_key, "treering cookie", &contents, sizeof contents, call->cookie + 4);
}

static void send_cookie(tr_udp *udp, const tr_route *to, const call_message *call) {
    cookie_message answer = {.head = answer_to(&call->head, COOKIE)};
    cookie_contents contents = {.caller = to->remote, .head = call->head};
    tr_store_le(contents.issued_ms, udp->now_ms, 4);
    tr_store_le(answer.cookie, udp->now_ms, 4);
    tr_crypto_mac(&udp->cookie_key, "treering cookie", &contents, sizeof contents, answer.cookie + 4);
    send_message(udp, to, &answer, sizeof answer);
}

static void send_refusal(tr_udp *udp, const tr_route *to, const call_message *call, refusal reason) {
    send_message(udp, to, &(refuse_message){answer_to(&call->head, REFUSE), (uint8_t)reason}, sizeof(refuse_message));
}

/* Returns the connection that has this public key as its caller's, in either direction. */
static tr_link *find_caller(const tr_udp *udp, const call_message *call, bool outgoing) {
    for (uint32_t i = 0; i < udp->slot_end; i++) {
        tr_link *link = udp->slots[i];
        if (link && link->outgoing == outgoing &&
            memcmp(outgoing ? link->handshake.own.public_key : link->handshake.callers_key, call->public_key,
                   TR_PUBLIC_KEY_SIZE) == 0) {
            return link;
        }
    }
    return NULL;
}

static tr_link *add_caller(tr_udp *udp, const call_message *call, tr_seat identity, const tr_key *key) {
    tr_link *link = tr_link_create(udp, TR_LINK_ACCEPTED, identity);
    if (!link) {
        return NULL;
    }
    udp->read_count += udp->encryption ? KEY_EXCHANGE_COST : 0;
    link->remote_id = (uint32_t)tr_load_le(call->head.caller_id, TR_ID_SIZE);
    memcpy(link->handshake.callers_key, call->public_key, TR_PUBLIC_KEY_SIZE);
    make_key_pair(udp, &link->handshake.own);
    if (!agree_on_keys(udp, link, key, call->public_key)) {
        tr_link_destroy(udp, link);
        return NULL;
    }
    return link;
}

/* For a call that has proved its address and its key. If memory runs out there is no answer, so the call is repeated.
 */
static void accept_call(tr_udp *udp, const tr_route *from, const call_message *call, tr_seat identity,
                        const tr_key *key) {
    /* Accepting this side's own call would let someone without the key connect this side to itself. */
    tr_link *link = udp->encryption ? find_caller(udp, call, true) : NULL;
    if (link) {
        if (link->state == TR_LINK_CALLING) {
            tr_link_end(udp, link, TR_ERR_TRANSPORT, "leads back to this side itself");
        }
        return;
    }
    link = find_caller(udp, call, false);
    if (!link && udp->count == udp->max_connections) {
        send_refusal(udp, from, call, FULL);
        return;
    }
    link = link ? link : add_caller(udp, call, identity, key);
    if (!link || link->state != TR_LINK_ACCEPTED || link->identity != identity) {
        return;
    }
    accept_message accept = {.head = answer_to(&call->head, ACCEPT)};
    tr_store_le(accept.listener_id, link->id, TR_ID_SIZE);
    memcpy(accept.public_key, link->handshake.own.public_key, sizeof accept.public_key);
    if (udp->encryption) {
        const transcript said = transcript_of(&accept, identity, call->public_key);
        tr_crypto_mac(key, "treering accept", &said, sizeof said, accept.proof);
    }
    link->route = *from;
    send_message(udp, from, &accept, sizeof accept);
}

/* Finds the key for the seat that the call claims, and checks the proof. A key that all share proves no seat, and nor
 * does a server's secret. */
static bool proves_key(const tr_udp *udp, const call_message *call, tr_seat identity, tr_key *key) {
    *key = udp->key;
    return (identity == 0 || (udp->per_seat && !tr_key_for_seat(&udp->key, identity, key, NULL))) &&
           (!udp->encryption ||
            tr_crypto_verify(key, "treering call", call, offsetof(call_message, proof), call->proof));
}

static void receive_call(tr_udp *udp, const tr_route *from, const call_message *call) {
    const tr_seat identity = (tr_seat)tr_load_le(call->identity, sizeof call->identity);
    tr_key key;
    if (!has_valid_cookie(udp, from, call)) {
        send_cookie(udp, from, call);
    } else if (udp->identity) {
        send_refusal(udp, from, call, ONLY_CALLS);
    } else if (call->keyed != (udp->encryption != NULL)) {
        send_refusal(udp, from, call, udp->encryption ? NEEDS_KEY : HAS_NO_KEY);
    } else if (!proves_key(udp, call, identity, &key)) {
        send_refusal(udp, from, call, WRONG_KEY);
    } else {
        accept_call(udp, from, call, identity, &key);
    }
    tr_crypto_wipe(&key, sizeof key);
}

tr_link *tr_handshake_receive(tr_udp *udp, const tr_route *from, size_t size) {
    const uint8_t *bytes = udp->datagram;
    if (size < sizeof(header) + TR_CHECKSUM_SIZE || memcmp(bytes, magic, sizeof magic) != 0) {
        return NULL;
    }
    size -= TR_CHECKSUM_SIZE;
    if ((uint32_t)XXH3_64bits(bytes, size) != tr_load_le(bytes + size, TR_CHECKSUM_SIZE)) {
        return NULL;
    }
    message received = {.call = {.keyed = 0}};
    memcpy(&received, bytes, TR_MIN(size, sizeof received));
    if (received.head.kind != CALL) {
        return receive_answer(udp, from, &received, size);
    }
    if (received.head.version != VERSION) {
        const header answer = answer_to(&received.head, OTHER_VERSION);
        udp->stats.calls_of_other_versions++;
        send_message(udp, from, &answer, sizeof answer);
    } else if (size == sizeof received.call) {
        receive_call(udp, from, &received.call);
    }
    return NULL;
}
