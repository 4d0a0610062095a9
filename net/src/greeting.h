/* How connections begin and end, in both kinds of match. */
#ifndef TR_GREETING_H
#define TR_GREETING_H

#include "channel.h"
#include "sim/src/base/hash.h"
#include "sim/src/store/world.h"

/* What two machines must agree on, each as a number or a hash. */
typedef enum tr_term_of_match {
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
    TR_AGREE_ASSETS,
    TR_AGREE_SEATS,
    TR_AGREE_TICKS,
    TR_AGREE_WINDOW,
    TR_AGREE_SETUP,
    TR_AGREE_STATE,
    TR_AGREE_COUNT
} tr_term_of_match;

typedef enum tr_mode { TR_PEER_MODE = 1, TR_SERVER_MODE = 2 } tr_mode;

/* What a match is, beyond what its world knows. */
typedef struct tr_charter {
    tr_mode mode;
    uint32_t late_seats, window;
    uint64_t ticks;
} tr_charter;

typedef struct tr_hello {
    tr_seat seat;
    uint8_t seat_count;
    bool guest;
    uint64_t terms[TR_AGREE_COUNT];
} tr_hello;

static inline uint64_t tr_term_chain(uint64_t hash, uint64_t a, uint64_t b) {
    uint64_t words[] = {hash, a, b};
    return tr_hash_words(words, TR_COUNT_OF(words));
}

/* Fills in the terms about types and systems, which start as zero. */
void tr_hello_describe_game(tr_hello *hello, const tr_world *world, tr_mode mode);
/* For a world at its first tick. A failure is the world's. */
tr_status tr_hello_make(tr_hello *hello, tr_world *world, const tr_charter *charter);
bool tr_hello_send(tr_port *port, tr_channel *channel, const tr_hello *hello);
bool tr_hello_read(tr_reader *reader, tr_hello *hello);
/* The name of the first term that differs, or NULL. */
const char *tr_hello_disagreement(const tr_hello *ours, const tr_hello *theirs);

/* Those that a bye carries. A mismatch needs none, since each side sees it in the other's hello. */
enum { TR_BYE_COUNT = TR_BYE_KICKED + 1 };

/* Says why, unless quietly, and disconnects. */
void tr_bye_send(tr_port *port, tr_channel *channel, tr_bye why);
const char *tr_bye_phrase(tr_bye why);

/* Trying again would not help. */
static inline bool tr_bye_is_refusal(tr_bye why) {
    return why == TR_BYE_FULL || why == TR_BYE_SEAT;
}

/* enquiry.c */
void tr_answer_send(tr_port *port, tr_channel *channel, const tr_world *world, const tr_charter *charter, bool running,
                    tr_seat own_seat, tr_seat offered);

#endif
