/* Presentation: how drawing and sound learn what changed. Listeners get each frame's net result once, however many
 * steps, rewinds and re-runs the frame took:
 *
 *     tr_peer_update(peer, now_ns());
 *     tr_present(world);
 *     draw(world);
 */
#ifndef TREERING_PRESENT_H
#define TREERING_PRESENT_H

#include <treering/node.h>

TR_BEGIN_C

/* What has happened to a node since the previous tr_present. */
typedef enum tr_change_kind { TR_APPEARED = 1, TR_VANISHED = 2, TR_CHANGED = 3 } tr_change_kind;

/* Reports how a node differs from what the previous tr_present showed. The pointers are valid during the callback. */
typedef struct tr_change {
    tr_change_kind kind;
    tr_type type;
    bool moved;         /* the node's parent, role, key or owner has changed */
    bool out_of_view;   /* on a client: the node left the seat's view, or vanished with a lost connection */
    tr_id node;         /* a node that appears may be returning after a rollback, with its local nodes */
    tr_id parent;       /* for a node that vanished, the parent that was shown last */
    const void *before; /* the value that was shown; NULL if it appeared */
    const void *after;  /* the value now; NULL if it vanished */
    /* The true value at the tick that was shown, if a rollback has proved `before` wrong, and otherwise NULL. The
     * difference between `before` and `corrected` is the jump to smooth over (blend.h). A client also sets it when
     * a node passes from mirrored to predicted or back, since the node is then drawn at another time. */
    const void *corrected;
    /* The node's key, role and owner. For a node that vanished, these are the ones that were shown last. */
    uint64_t key;
    tr_role role;
    tr_seat owner;
    uint64_t reserved[4];
} tr_change;

/* Where an effect stands: start it when predicted, keep it when confirmed, and stop it when cancelled. */
typedef enum tr_effect_state { TR_PREDICTED = 1, TR_CONFIRMED = 2, TR_CANCELLED = 3 } tr_effect_state;

/* Reports an effect (effect.h). Each effect is reported once as predicted, and later once as confirmed or cancelled.
 *
 * An effect is cancelled only when no re-run can bring it back. A stamped effect may be emitted again on a later tick,
 * so it is cancelled only after `history` more ticks, or once every tick so far is final. If it is emitted after that,
 * it is reported as a new effect. */
typedef struct tr_effect {
    tr_effect_state state;
    tr_type type;
    bool changed; /* the confirmed payload differs from the predicted one */
    tr_id id;     /* the same in every report of this effect */
    tr_id cause;  /* as in tr_effect_desc */
    tr_tick tick; /* the tick that emitted the effect */
    uint64_t age; /* ticks from `tick` to the time at which it is drawn, which tells how far into a sound to start */
    const void *payload; /* valid during the callback */
    uint64_t reserved[4];
} tr_effect;

/* Receives the report of one node from tr_present. A listener can read the world, and change only local nodes. */
typedef void tr_change_fn(tr_world *world, const tr_change *change, void *user);

/* Receives the report of one effect from tr_present, under the same rules. */
typedef void tr_effect_fn(tr_world *world, const tr_effect *effect, void *user);

/* Describes a listener for one type. Give exactly one of `on_change` and `on_effect`. */
typedef struct tr_listener_desc {
    tr_type type;
    /* For a simulated or timer type. In the first frame, all of the type's nodes are reported as appearing. */
    tr_change_fn *on_change;
    /* For an effect type. It gets new effects, and those that are still pending for other listeners. */
    tr_effect_fn *on_effect;
    void *user;
    bool confirmed_only; /* report effects only when they are confirmed */
    uint64_t reserved[4];
} tr_listener_desc;

/* Adds a listener, which tr_present will call. Call this at any time between steps. Listening never changes the
 * simulation. Effects are queued until the next tr_present, so a world with an effect listener must keep calling it. */
TR_API tr_status tr_listen(tr_world *world, const tr_listener_desc *desc);

/* Removes a listener that was added with an equal descriptor, or gives TR_ERR_ABSENT. Call this between steps, or from
 * any listener. The removed listener is never called again, not even for the effects that it has heard predicted. With
 * a type's last listener go its queued effects, or the copy of its nodes unless local nodes hang on them. */
TR_API tr_status tr_unlisten(tr_world *world, const tr_listener_desc *desc);

/* Reports to the listeners what has changed since the previous call. Call it once a frame. In this order, it:
 *
 * 1. parks the local nodes under nodes that have vanished, and brings back those whose node has returned;
 * 2. reports the nodes that vanished, then those that appeared, then those that changed;
 * 3. reports effects, in the order that a run without rollbacks would emit them;
 * 4. disposes the parked nodes whose simulated node can no longer return, which runs their `destroy` hooks.
 *
 * The cost is in proportion to what was written. The call invalidates value pointers and queries. If it fails, the next
 * call reports whatever this one did not. */
TR_API tr_status tr_present(tr_world *world);

/* Returns how far a match's clock has moved from the current tick towards the next, from 0 to 1. The result is 1 while
 * the next tick is due but cannot run, and 0 if no match drives the world. */
TR_API double tr_tick_fraction(const tr_world *world);

/* Copies a value as it should be drawn into `value`, with its fixed-point and float fields interpolated. `node` and
 * `type` are as for tr_read.
 *
 * A mirrored node on a client is interpolated between two of the server's states, a little in the past. Any other node
 * is interpolated between the previous tick and this one, by the tick fraction. That needs a match to drive the world,
 * and a value of at most TR_MAX_SENT_VALUE bytes; otherwise the value is copied as it is. */
TR_API tr_status tr_read_drawn(tr_world *world, tr_id node, tr_type type, void *value);

/* Does what tr_read_drawn does for every node of a simulated type, in row order. Fills the first `capacity` elements of
 * each array that is not NULL, and returns how many nodes there are, which may be more. Returns 0 on failure. */
TR_API size_t tr_read_all_drawn(tr_world *world, tr_type type, void *values, tr_id *ids, tr_id *parents,
                                size_t capacity);

/* The time that a frame shows of a node. */
typedef struct tr_drawn_time {
    tr_tick tick;
    double fraction; /* of the way to the next tick, at least 0 and below 1 */
    /* A loss or the byte budget has kept from a client some of the two states around that time. What it draws is then
     * its best guess, from the nearest values that it has. */
    bool stale;
    uint64_t reserved[4];
} tr_drawn_time;

/* Returns the time at which tr_read_drawn draws a node. On a client, a mirrored node's existence, parent, owner and
 * effects are of that time too. For the scene, or an id that is not alive, it gives the time of all mirrored nodes,
 * which is `stale` if any of them may be wrong or missing. Elsewhere, every id gives the same time, and none is stale.
 */
TR_API tr_drawn_time tr_drawn_time_of(const tr_world *world, tr_id node);

TR_END_C
#endif
