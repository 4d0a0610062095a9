/* What a server and a client say to each other, as docs/server-protocol.md says. Ticks count from the start of the
 * match, except in a node's record.
 *
 * A *state* is what a seat sees at one tick, in one or more packets. Each node has a *handle* while it is in view, and
 * is sent against the newest version of it that the client has acknowledged. So a lost packet delays only its own
 * nodes. The first packets of a state are its *core*: effects, and all that the client predicts or needs to hang that
 * on. Once those are all there, the state is *complete*. It is *whole* if the budget left nothing out, and every
 * packet is there. */
#ifndef TR_REPLICATION_WIRE_H
#define TR_REPLICATION_WIRE_H

#include "bit_cursor.h"
#include "sim/src/base/hash.h"
#include "sim/src/schema/replicate.h"
#include "sim/src/store/run_context.h"
#include "sim/src/store/store.h"

#include <treering/match.h>

enum {
    TR_ACK_BITS = 128,
    TR_MAX_STATE_PACKETS = TR_ACK_BITS,
    TR_MAX_VERSIONS = 64, /* of one node that a client keeps, and so the most that a baseline may lie behind */
    TR_MAX_STATE_EFFECTS = 256,
    TR_CLOCK_PARTS = 16 /* of a tick */
};

/* So that a double holds any tick of a match, and its fraction. It is 30 years at the highest tick rate. */
#define TR_MAX_SERVED_TICKS (UINT64_C(1) << 40)

typedef enum tr_state_flag {
    TR_ENDS_CORE = 1,
    TR_IS_SETTLED = 2, /* the match is over, and all that the client sees is delivered */
    TR_HAS_OFFSET = 4,
    TR_ENDS_WHOLE = 8,   /* the last packet of a state that left nothing out */
    TR_IS_LOADED = 16,   /* the client has acknowledged all of its first view */
    TR_IS_OVERSIZE = 32, /* sent reliably, for one value that no unreliable packet holds */
    TR_HAS_BACKLOG = 64
} tr_state_flag;

typedef struct tr_state_header {
    uint8_t flags;
    uint32_t index;    /* within the state */
    uint64_t sequence; /* of the packet, from 1 */
    uint64_t number;   /* of the state, from 1 */
    uint64_t tick;
    /* Only in the first packet. */
    uint64_t newest_input, late_inputs;
    uint64_t offset;  /* the server's clock less the report's stamp, at its most since the last state */
    uint32_t backlog; /* the most ticks that a change of a node with a past has been waiting for the budget */
} tr_state_header;

/* The flags come first, so that they can be changed afterwards. */
void tr_put_state_header(tr_writer *writer, const tr_state_header *header);
void tr_get_state_header(tr_reader *reader, tr_state_header *header);

/* The packets that a client has: bit i stands for sequence `newest` - i. */
typedef struct tr_acks {
    uint64_t newest;
    uint8_t bits[TR_ACK_BITS / 8];
} tr_acks;

void tr_acks_add(tr_acks *acks, uint64_t sequence);

static inline bool tr_acks_have(const tr_acks *acks, uint64_t sequence) {
    const uint64_t age = acks->newest - sequence;
    return age < TR_ACK_BITS && acks->bits[age / 8] >> age % 8 & 1;
}

/* What a client sends each tick. Its inputs follow, up to that of `last_input`. */
typedef struct tr_report {
    uint64_t stamp; /* the client's steady clock */
    tr_acks acks;
    uint64_t complete; /* the tick of its newest complete state */
    uint64_t drawn;    /* it needs no version from before this tick */
    uint64_t oversize; /* the sequence number of the latest oversize packet that it has */
    bool finished;
    uint64_t last_input;
    uint32_t input_count;
} tr_report;

void tr_put_report(tr_writer *writer, const tr_report *report);
void tr_get_report(tr_reader *reader, tr_report *report);

enum { TR_INPUT_OVERHEAD = 3 };

/* Each packed input and its lag are written against those before them in the packet, and the first against zero. */
void tr_put_input(tr_writer *writer, const uint8_t *input, const uint8_t *before, uint32_t size, uint32_t lag_change);
/* Turns the input and the lag before into the next. */
void tr_get_input(tr_reader *reader, uint8_t *input, uint32_t *lag, uint32_t size);

/* The key under which each side indexes a node's handle. Ids of all types share that index, so their own hash will not
 * do. */
static inline uint64_t tr_handle_tag(tr_id node) {
    return tr_mix(node.bits) & TR_TAG_MASK;
}

typedef enum tr_update_kind {
    TR_UPDATE_VALUE,  /* against a baseline */
    TR_UPDATE_RECORD, /* the same, and the record too */
    TR_UPDATE_WHOLE,
    TR_UPDATE_EFFECT,
    TR_UPDATE_GONE,
    TR_UPDATE_UNSEEN,
    TR_UPDATE_AWAITED, /* a node of the core is left out, since an oversize value of it is on its way */
    TR_UPDATE_EARLIER  /* the next item is of the state that was `age` states and `moved_for` ticks ago */
} tr_update_kind;

/* One item of a state. A value follows each kind before TR_UPDATE_GONE. */
typedef struct tr_update {
    tr_update_kind kind;
    uint32_t handle;
    uint64_t age;        /* of the baseline, in states; for an awaited node, of its latest change */
    uint64_t moved_for;  /* an earlier version was still true so many ticks ago, or 0 */
    uint64_t rest_after; /* that version is so many states after the baseline */
    /* Without slots and row. An effect has its cause as the parent, its tick in the place, and TR_AWAITS_START if
     * stamped.
     */
    tr_record record;
} tr_update;

/* What the items of one packet are written against. */
typedef struct tr_update_context {
    tr_tick tick;
    uint32_t location;
    uint32_t handle;
    uint64_t age;
    tr_id id, parent;
} tr_update_context;

void tr_put_update(tr_bit_writer *writer, tr_update_context *context, const tr_update *update);
/* False at the end of the packet, or if the reader fails. */
bool tr_get_update(tr_bit_reader *reader, tr_update_context *context, tr_update *update);

/* The layout of an update's value. NULL if its type cannot have one of that kind. */
const tr_layout *tr_layout_of_update(const tr_world *world, const tr_update *update);

/* Packed values. A baseline of NULL is all zero. `rules` may be NULL; with them, a multiple of a quantum takes fewer
 * bits. */
void tr_put_value(tr_bit_writer *writer, const tr_layout *layout, const tr_field_rule *rules, const uint8_t *value,
                  const uint8_t *baseline);
/* Turns the baseline into the value. */
void tr_get_value(tr_bit_reader *reader, const tr_layout *layout, const tr_field_rule *rules, uint8_t *value);

/* A node's record as it is sent. */
static inline void tr_load_sent_record(tr_node node, tr_record *record) {
    tr_arena_load(node.arena, node.row, record);
    record->meta =
        (tr_meta){.owner = record->meta.owner, .flags = record->meta.flags & (TR_IS_COMPONENT | TR_AWAITS_START)};
    record->row = 0;
}

/* Compares what is sent of two records. With == or memcmp, the compiler would read the owner and the flags of a record
 * that was just loaded as one word, which stalls until both have been stored. */
static inline bool tr_same_sent_record(const tr_record *a, const tr_record *b) {
    return tr_same(a->id, b->id) && tr_same(a->parent, b->parent) && a->place.key == b->place.key &&
           a->place.tick == b->place.tick && a->place.rank == b->place.rank && a->place.ordinal == b->place.ordinal &&
           ((a->meta.owner ^ b->meta.owner) | (a->meta.flags ^ b->meta.flags)) == 0;
}

void tr_view_summary_add(tr_view_summary *summary, const tr_record *record, const uint8_t *packed, uint32_t size);

#endif
