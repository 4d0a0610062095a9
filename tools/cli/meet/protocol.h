/* The messages between a rendezvous and its members, as in docs/connecting.md. The structs are the bytes. */
#ifndef MEET_PROTOCOL_H
#define MEET_PROTOCOL_H

#include <treering/secure.h>

enum { MEET_VERSION = 1, MEET_DEFAULT_PORT = 7778, MEET_MAX_BODY = 1024 };

/* Everyone knows this key, so it proves nothing. Each connection still gets keys of its own, which keep its room's
 * token from whoever only listens. */
static const tr_key meet_public_key = {{0}};

typedef enum meet_kind { MEET_ENTER = 1, MEET_ANSWER = 2, MEET_MESSAGE = 3 } meet_kind;
typedef enum meet_verdict {
    MEET_WELCOME,
    MEET_OTHER_VERSION,
    MEET_BAD_MESSAGE,
    MEET_ROOM_FULL,
    MEET_ADDRESS_FULL,
    MEET_TIME_UP,
    MEET_REPLACED,
    MEET_VERDICT_COUNT
} meet_verdict;

/* A member's, chosen at random. As a message's destination, zero means any other member of the room. */
typedef struct meet_name {
    uint8_t bytes[8];
} meet_name;

/* A one-way hash of a match's key. */
typedef struct meet_token {
    uint8_t bytes[32];
} meet_token;

typedef struct meet_enter {
    uint8_t kind, version;
    meet_token room;
    meet_name name;
} meet_enter;

typedef struct meet_answer {
    uint8_t kind, verdict;
} meet_answer;

typedef struct meet_message {
    uint8_t kind;
    meet_name to;
    uint8_t body[MEET_MAX_BODY]; /* only the part that is used is sent */
} meet_message;

enum { MEET_MESSAGE_HEAD = offsetof(meet_message, body) };

#endif
