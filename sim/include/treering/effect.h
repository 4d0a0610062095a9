/* Effects: one-off things that a system asks the presentation to show or play, such as a sound or a hit marker. They
 * are not part of the state. Register the payload as a type of category TR_EFFECT, and listen for it with present.h. */
#ifndef TREERING_EFFECT_H
#define TREERING_EFFECT_H

#include <treering/world.h>

TR_BEGIN_C

/* Describes an effect for tr_emit. The effect's id derives from its system, its cause, and its tick or stamp, as a
 * node's id does. So when a re-run emits the effect again, the engine knows that it is the same effect. */
typedef struct tr_effect_desc {
    tr_type type;
    tr_id cause;         /* default: the node whose hook, handler or update is running */
    const void *payload; /* default all zero */
    uint64_t stamp;      /* as in tr_node_desc: keeps the id the same if the effect moves to another tick */
    uint64_t reserved[4];
} tr_effect_desc;

/* Emits an effect, which the next tr_present reports to the listeners of its type. Effects from a game's `start` and
 * from the first joins also reach listeners that are added before the first step or frame. */
TR_API tr_status tr_emit(tr_world *world, const tr_effect_desc *desc);

TR_END_C
#endif
