/* What a clip holds, and its file. */
#ifndef TR_CLIENT_CLIP_FILE_H
#define TR_CLIENT_CLIP_FILE_H

#include "picture.h"
#include "sim/src/store/registry.h"

#include <treering/file.h>

typedef struct tr_footage {
    tr_origin origin; /* only its name, first tick and setup */
    uint64_t fields;  /* as in tr_game_hash */
    uint32_t location, seats;
    tr_seat seat;
    tr_clip_frames frames;
    uint64_t most_bytes; /* that the values of one frame may take */
} tr_footage;

void tr_footage_release(tr_footage *footage, const tr_allocator *allocator);
tr_status tr_footage_save(const tr_footage *footage, const tr_file *file, const tr_allocator *allocator,
                          tr_error *error);
/* Gives at least one frame, whose items are yet to be checked. Release the footage even if this fails. */
tr_status tr_footage_load(tr_footage *footage, const tr_file *file, const tr_allocator *allocator, tr_error *error);

#endif
