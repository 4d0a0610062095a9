/* Presentation hears of each frame once, as a net result, however many steps, rewinds and re-runs it took:
 *
 *     tr_peer_update(peer, now_ns());
 *     tr_present(world);
 *     draw(world);
 */
#ifndef TREERING_PRESENT_H
#define TREERING_PRESENT_H

#include <treering/node.h>

TR_BEGIN_C

typedef enum tr_change_kind { TR_APPEARED = 1, TR_VANISHED = 2, TR_CHANGED = 3 } tr_change_kind;

/* How a node differs from what the previous tr_present showed. The pointers are valid during the callback. */
typedef struct tr_change {
    tr_change_kind kind;
    tr_type type;
    bool moved;         /* its parent, role, key or owner has changed */
    bool out_of_view;   /* on a client: it has left the seat's view, or went with a lost connection */
    tr_id node;         /* one that appears may be returning, with its local nodes */
    tr_id parent;       /* the last that was shown, if it vanished */
    const void *before; /* the value that was shown; NULL if it appeared */
    const void *after;  /* the value now; NULL if it vanished */
    /* If a rollback has shown `before` to be wrong: what the value really was at that tick. Otherwise NULL. The
     * difference between the two is the jump to hide (blend.h). */
    const void *corrected;
    /* Like `parent`, these are the last that were shown, if it vanished. */
    uint64_t key;
    tr_role role;
    tr_seat owner;
    uint64_t reserved[4];
} tr_change;

typedef enum tr_effect_state { TR_PREDICTED = 1, TR_CONFIRMED = 2, TR_CANCELLED = 3 } tr_effect_state;

/* Each effect is reported as predicted once, and then as confirmed or cancelled once. It is cancelled only when
 * no re-run can bring it back. One with a stamp is given a window's length to slip, unless every tick so far is
 * final: if it then occurs after all, it is reported afresh. */
typedef struct tr_effect {
    tr_effect_state state;
    tr_type type;
    bool changed; /* it is confirmed with another payload than it was predicted with */
    tr_id id;     /* the same in each report */
    tr_id cause;
    tr_tick tick;
    uint64_t age; /* ticks since then: how far into a sound to start */
    const void *payload;
    uint64_t reserved[4];
} tr_effect;

/* A listener can read the world and change local nodes. */
typedef void tr_change_fn(tr_world *world, const tr_change *change, void *user);
typedef void tr_effect_fn(tr_world *world, const tr_effect *effect, void *user);

typedef struct tr_listener_desc {
    tr_type type;
    tr_change_fn *on_change; /* for a simulated or timer type; at first, all its nodes appear */
    tr_effect_fn *on_effect; /* for an effect type; it hears of new ones, and of those pending for others */
    void *user;
    bool confirmed_only; /* of effects */
    uint64_t reserved[4];
} tr_listener_desc;

/* At any time between steps. Listening never changes the simulation. Effects wait for tr_present, so a world with
 * a listener for them must call it. */
TR_API tr_status tr_listen(tr_world *world, const tr_listener_desc *desc);

/* Call once a frame. In this order, it:
 *
 * 1. parks the local nodes under nodes that have vanished, and brings back those whose node has returned;
 * 2. reports the nodes that vanished, then those that appeared, then those that changed;
 * 3. reports effects, in the order of a straight run;
 * 4. disposes the parked nodes whose node can no longer return, which runs their Destroy hooks.
 *
 * It costs in proportion to what was written, and ends the life of pointers and queries. If it fails, the next
 * call reports whatever this one did not. */
TR_API tr_status tr_present(tr_world *world);

/* From 0 to 1: how far the clock of a match is on its way to the next tick. It is 1 while that tick is due and cannot
 * run, and 0 if no match drives the world. */
TR_API double tr_tick_fraction(const tr_world *world);

/* tr_read for drawing: copies the value into `value`, with its fixed-point and float fields interpolated. A mirrored
 * node is drawn between two of the server's states, a little in the past. Any other is drawn between the previous tick
 * and this one, by the tick fraction, if a match drives the world and the value has at most TR_MAX_SENT_VALUE bytes. */
TR_API tr_status tr_read_drawn(tr_world *world, tr_id node, tr_type type, void *value);

TR_END_C
#endif
