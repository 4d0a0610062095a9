/* This process's place in a match's room at a rendezvous. It encrypts what it sends with the match's key, so the
 * rendezvous can neither read nor forge it. A lost connection is made again. */
#ifndef ROOM_H
#define ROOM_H

#include "common/cli.h"
#include "protocol.h"

enum { ROOM_NAME_SIZE = 2 * sizeof(meet_name) + 1, ROOM_MAX_TEXT = 960 };

typedef enum room_topic {
    ROOM_WHO_PLAYS = 1, /* asks any member */
    ROOM_I_PLAY = 2,    /* the answer of one that takes joiners */
    ROOM_SIGNAL = 3
} room_topic;

typedef struct room_message {
    room_topic topic;
    char from[ROOM_NAME_SIZE];
    char text[ROOM_MAX_TEXT + 1];
} room_message;

typedef struct room {
    const char *address;
    char name[ROOM_NAME_SIZE]; /* ours, in hexadecimal */
    bool entered;
    char trouble[sizeof(tr_error)]; /* why the latest connection ended, or empty */

    meet_enter entry;
    tr_key key; /* for messages */
    tr_udp *udp;
    tr_transport transport;
    tr_connection connection;
    uint64_t call_ns; /* when to call again */
} room;

/* Begins to connect. Close it even if this fails. */
cli_exit room_open(room *r, const char *address, const char *bind, const tr_key *match_key);
void room_close(room *r);
/* Does the connection's work, and gives the next message. Call it until it returns false. */
bool room_poll(room *r, uint64_t now_ns, room_message *message);
/* `to` is NULL for any member. The message may be lost. */
void room_send(room *r, const char *to, room_topic topic, const char *text);

#endif
