/* The content of the parts of a file. An *outline* is a snapshot without state: the match and the field tables.
 * Each writer adds to a list. Each reader leaves the cause of TR_ERR_DAMAGED in `*problem`. */
#ifndef TR_CODEC_H
#define TR_CODEC_H

#include "sim/src/cursor.h"
#include "state.h"

/* outline_codec.c */
bool tr_outline_write(const tr_snapshot *outline, tr_bytes *bytes);
/* `outline` starts as zero but for its allocator. */
tr_status tr_outline_read(tr_snapshot *outline, tr_reader *reader, const char **problem);
/* The types that a replay of the world describes: those with state, and commands. */
tr_typeset tr_recorded_types(const tr_world *world);

/* state_codec.c */
tr_status tr_state_write(const tr_snapshot *snapshot, tr_bytes *bytes);
/* `snapshot` starts as zero but for its allocator and tick. */
tr_status tr_state_read(tr_snapshot *snapshot, const tr_snapshot *outline, tr_reader *reader, const char **problem);

/* validate.c: whether the records make a tree that a world could have had */
tr_status tr_state_validate(const tr_snapshot *snapshot, const char **problem);

#endif
