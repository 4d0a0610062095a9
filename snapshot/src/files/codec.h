/* The content of the parts of a file. A *schema* is a snapshot without state: the match and the field tables.
 * Each writer adds to a list. Each reader leaves the cause of TR_ERR_DAMAGED in `*problem`. */
#ifndef TR_CODEC_H
#define TR_CODEC_H

#include "sim/src/base/cursor.h"
#include "state.h"

/* schema_codec.c */
bool tr_schema_write(const tr_snapshot *schema, tr_bytes *bytes);
/* `schema` starts as zero but for its allocator. */
tr_status tr_schema_read(tr_snapshot *schema, tr_reader *reader, const char **problem);
/* The schema of a replay of the world, which also has its commands and systems. NULL if memory runs out. */
tr_snapshot *tr_recording_schema(const tr_world *world);

/* optional_codec.c */
bool tr_systems_write(const tr_snapshot *schema, tr_bytes *bytes);
tr_status tr_systems_read(tr_snapshot *schema, tr_reader *reader);
bool tr_transit_write(const tr_snapshot *snapshot, tr_bytes *bytes);
tr_status tr_transit_read(tr_snapshot *schema, tr_reader *reader);

/* state_codec.c */
tr_status tr_state_write(const tr_snapshot *snapshot, tr_bytes *bytes);
/* `snapshot` starts as zero but for its allocator and tick. */
tr_status tr_state_read(tr_snapshot *snapshot, const tr_snapshot *schema, tr_reader *reader, const char **problem);

/* validate.c: whether the records make a tree that a world could have had */
tr_status tr_state_validate(const tr_snapshot *snapshot, const char **problem);

#endif
