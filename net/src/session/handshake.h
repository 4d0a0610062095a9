/* How connections begin and end, in every kind of match. */
#ifndef TR_HANDSHAKE_H
#define TR_HANDSHAKE_H

#include "channel.h"

/* What two machines must agree on, each as a number or a hash. Together they are the identity of a match. */
typedef enum tr_hello_field {
    TR_AGREE_PROTOCOL,
    TR_AGREE_MODE,
    TR_AGREE_GAME,
    TR_AGREE_VERSION,
    TR_AGREE_TICK_RATE,
    TR_AGREE_FIELDS,
    TR_AGREE_SYSTEMS,
    TR_AGREE_DECLARATIONS,
    TR_AGREE_HOOKS,
    TR_AGREE_RULES,
    /* From here on they can change between two matches of one program. */
    TR_AGREE_ASSETS,
    TR_AGREE_SEATS,
    TR_AGREE_TICKS,
    TR_AGREE_WINDOW,
    TR_AGREE_SETUP,
    TR_AGREE_STATE,
    TR_AGREE_COUNT
} tr_hello_field;

typedef enum tr_mode { TR_PEER_MODE = 1, TR_SERVER_MODE = 2, TR_RELAY_MODE = 3 } tr_mode;

/* What a match is, beyond what its world knows. */
typedef struct tr_match_config {
    tr_mode mode;
    uint32_t late_seats;
    uint32_t window; /* 0 with a server or a relay, where each client has its own */
    uint64_t ticks;  /* 0 for an endless match */
} tr_match_config;

typedef struct tr_hello {
    tr_seat seat;
    uint8_t seat_count;
    bool guest;  /* the sender is a peer that does not expect to start the match */
    bool redial; /* the sender has been connected to this address before, in the same match */
    uint64_t identity[TR_AGREE_COUNT];
} tr_hello;

/* Makes a hello with the identity of a match, whose world must be at its first tick. A failure is the world's. */
tr_status tr_hello_make(tr_hello *hello, tr_world *world, const tr_match_config *config);
bool tr_hello_send(tr_session *session, tr_channel *channel, const tr_hello *hello);
bool tr_hello_read(tr_reader *reader, tr_hello *hello);
/* The name of the first field that differs, or NULL. */
const char *tr_hello_difference(const tr_hello *ours, const tr_hello *theirs);
/* Whether the two are of different matches of the same game, as before and after a change of map. */
bool tr_hello_is_other_match(const tr_hello *ours, const tr_hello *theirs);

/* Two reasons for a bye that the game never sees. A mismatch needs none, since each side finds it in the other's hello.
 */
#define TR_BYE_LEFT ((tr_bye)(TR_BYE_KICKED + 1))  /* the game has destroyed its peer or client */
#define TR_BYE_LATER ((tr_bye)(TR_BYE_KICKED + 2)) /* the two are at different matches for now, so call again */

/* Sends the messages that are still queued and the reason, unless that is TR_BYE_QUIETLY. Then it disconnects. */
void tr_bye_send(tr_session *session, tr_channel *channel, tr_bye why);
const char *tr_bye_phrase(tr_bye why);

static inline tr_bye tr_bye_read(tr_reader *reader) {
    return (tr_bye)tr_get_up_to(reader, TR_BYE_LATER);
}

/* The reason as the game is told it. */
static inline tr_bye tr_bye_for_game(tr_bye why) {
    if (why == TR_BYE_LATER) {
        return TR_BYE_ENDED;
    }
    return why == TR_BYE_LEFT ? TR_BYE_QUIETLY : why;
}

/* The latest machines to leave a match on purpose. When one of them calls again, it may be for the next match. A
 * machine is known by its address, or on a transport without addresses by the seat that it asked for. */
typedef struct tr_departures {
    uint64_t machines[TR_MAX_SEATS]; /* oldest first */
    uint32_t count;
} tr_departures;

static inline uint64_t tr_machine_key(const tr_channel *channel, tr_seat asked_seat) {
    return channel->address_hash ? channel->address_hash : asked_seat;
}

void tr_departures_add(tr_departures *departures, uint64_t machine);
/* For a machine that has come back to the same match. */
void tr_departures_remove(tr_departures *departures, uint64_t machine);
bool tr_departures_have(const tr_departures *departures, uint64_t machine);

#endif
