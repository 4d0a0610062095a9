/* Effects: what a system tells the presentation, such as a sound or a hit marker. They are no part of the state.
 * Register the payload as a type of category TR_EFFECT, and hear of them through present.h. */
#ifndef TREERING_EFFECT_H
#define TREERING_EFFECT_H

#include <treering/world.h>

TR_BEGIN_C

/* An effect's id derives from why it is emitted, just as a node's does. So a re-run that emits it again is known
 * to mean the same one. */
typedef struct tr_effect_desc {
    tr_type type;
    tr_id cause;         /* default: the node whose hook, handler or update is running */
    const void *payload; /* default all zero */
    uint64_t stamp;      /* as in tr_node_desc: it stays the same effect even if it slips to another tick */
    uint64_t reserved[4];
} tr_effect_desc;

/* Reports an effect to its type's listeners, at the next tr_present. What a game's `start` and its first joins emit
 * also reaches listeners that are added before the first step or frame. */
TR_API tr_status tr_emit(tr_world *world, const tr_effect_desc *desc);

TR_END_C
#endif
