#include "room.h"

#include "common/output.h"

#include <sodium.h>
#include <string.h>

enum { NONCE_SIZE = crypto_secretbox_NONCEBYTES, OVERHEAD = NONCE_SIZE + crypto_secretbox_MACBYTES };
enum { TOKEN_SUBKEY = 1, MESSAGE_SUBKEY = 2 };

/* A message's body, before encryption. */
typedef struct plain_body {
    uint8_t topic;
    meet_name from, to;
    char text[ROOM_MAX_TEXT]; /* without a NUL, and only the part that is used */
} plain_body;

enum { PLAIN_HEAD = offsetof(plain_body, text) };
_Static_assert(sizeof(plain_body) + OVERHEAD <= MEET_MAX_BODY, "the longest text fits");

static tr_status call(room *r) {
    return r->transport.connect(r->transport.user, r->address, &r->connection);
}

cli_exit room_open(room *r, const char *address, const char *bind, const tr_key *match_key) {
    tr_error error;
    *r = (room){.address = address, .entry = {.kind = MEET_ENTER, .version = MEET_VERSION}};
    /* This also starts libsodium. */
    r->udp = tr_udp_create(&(tr_udp_desc){.bind = bind, .key = &meet_public_key}, &error);
    if (!r->udp) {
        return cli_complain(CLI_BAD_USAGE, "%s", error.message);
    }
    r->transport = tr_udp_transport(r->udp);
    crypto_kdf_derive_from_key(r->entry.room.bytes, sizeof r->entry.room, TOKEN_SUBKEY, "treemeet", match_key->bytes);
    crypto_kdf_derive_from_key(r->key.bytes, sizeof r->key, MESSAGE_SUBKEY, "treemeet", match_key->bytes);
    randombytes_buf(&r->entry.name, sizeof r->entry.name);
    sodium_bin2hex(r->name, sizeof r->name, r->entry.name.bytes, sizeof r->entry.name);
    return call(r) ? cli_complain(CLI_BAD_USAGE, "--via: %s", tr_udp_error(r->udp)->message) : CLI_OK;
}

void room_close(room *r) {
    tr_udp_destroy(r->udp);
    sodium_memzero(r, sizeof *r);
}

void room_send(room *r, const char *to, room_topic topic, const char *text) {
    plain_body plain = {.topic = (uint8_t)topic, .from = r->entry.name};
    const size_t length = strlen(text);
    if (!r->entered || length > sizeof plain.text ||
        (to && sodium_hex2bin(plain.to.bytes, sizeof plain.to, to, strlen(to), NULL, NULL, NULL) != 0)) {
        return;
    }
    meet_message message = {.kind = MEET_MESSAGE, .to = plain.to};
    memcpy(plain.text, text, length);
    randombytes_buf(message.body, NONCE_SIZE);
    crypto_secretbox_easy(message.body + NONCE_SIZE, (const uint8_t *)&plain, PLAIN_HEAD + length, message.body,
                          r->key.bytes);
    (void)r->transport.send_unreliable(r->transport.user, r->connection, &message,
                                       MEET_MESSAGE_HEAD + OVERHEAD + PLAIN_HEAD + length);
    r->transport.flush(r->transport.user);
}

static bool decrypt(const room *r, const uint8_t *body, size_t size, room_message *message) {
    plain_body plain = {0};
    if (size < OVERHEAD + PLAIN_HEAD || size > OVERHEAD + sizeof plain ||
        crypto_secretbox_open_easy((uint8_t *)&plain, body + NONCE_SIZE, size - NONCE_SIZE, body, r->key.bytes) != 0) {
        return false;
    }
    *message = (room_message){.topic = (room_topic)plain.topic};
    sodium_bin2hex(message->from, sizeof message->from, plain.from.bytes, sizeof plain.from);
    memcpy(message->text, plain.text, sizeof plain.text);
    return message->topic == ROOM_WHO_PLAYS || memcmp(&plain.to, &r->entry.name, sizeof plain.to) == 0;
}

static void hang_up(room *r, uint64_t now_ns, const char *why) {
    r->transport.disconnect(r->transport.user, r->connection);
    r->connection = (tr_connection){0};
    r->entered = false;
    r->call_ns = now_ns + CLI_SECOND_NS;
    (void)snprintf(r->trouble, sizeof r->trouble, "%s", why);
}

static void take_answer(room *r, uint64_t now_ns, uint8_t verdict) {
    static const char *const reasons[MEET_VERDICT_COUNT] = {
        [MEET_OTHER_VERSION] = "it runs another version; compare versions with --version",
        [MEET_BAD_MESSAGE] = "it did not understand a message",
        [MEET_ROOM_FULL] = "this match has as many members there as it allows",
        [MEET_ADDRESS_FULL] = "this machine's address has as many members there as it allows",
        [MEET_TIME_UP] = "the time that it allows is up",
        [MEET_REPLACED] = "another member has taken this one's name"};
    if (verdict == MEET_WELCOME) {
        r->entered = true;
        r->trouble[0] = '\0';
    } else {
        hang_up(r, now_ns, verdict < MEET_VERDICT_COUNT ? reasons[verdict] : "it refused");
    }
}

static bool handle(room *r, uint64_t now_ns, const tr_transport_event *event, room_message *message) {
    const uint8_t *bytes = event->data;
    if (event->connection.number != r->connection.number) {
        r->transport.disconnect(r->transport.user, event->connection);
    } else if (event->kind == TR_TRANSPORT_CONNECTED) {
        (void)r->transport.send_reliable(r->transport.user, r->connection, &r->entry, sizeof r->entry);
    } else if (event->kind == TR_TRANSPORT_DISCONNECTED) {
        const tr_error *error = tr_udp_error(r->udp);
        /* Only a match's port has a key of its own. */
        hang_up(r, now_ns,
                r->entered                            ? "the connection has ended"
                : strstr(error->message, "wrong key") ? "that port is a match's, and not one of `treering meet`"
                                                      : error->message);
    } else if (event->size == sizeof(meet_answer) && bytes[0] == MEET_ANSWER) {
        take_answer(r, now_ns, bytes[1]);
    } else if (event->size >= MEET_MESSAGE_HEAD && bytes[0] == MEET_MESSAGE) {
        return decrypt(r, bytes + MEET_MESSAGE_HEAD, event->size - MEET_MESSAGE_HEAD, message);
    }
    return false;
}

bool room_poll(room *r, uint64_t now_ns, room_message *message) {
    if (!r->connection.number && now_ns >= r->call_ns && call(r)) {
        hang_up(r, now_ns, tr_udp_error(r->udp)->message);
    }
    for (tr_transport_event event = {0}; r->transport.poll(r->transport.user, now_ns, &event);) {
        if (handle(r, now_ns, &event, message)) {
            return true;
        }
    }
    return false;
}
