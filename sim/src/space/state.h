/* What a world keeps of its spatial indexes. */
#ifndef TR_SPACE_STATE_H
#define TR_SPACE_STATE_H

#include "cell_size.h"
#include "sim/src/store/extension.h"
#include "sim/src/store/tracker.h"
#include "version.h"
#include "view_2d.h"

typedef struct tr_space_index {
    tr_member_format format;
    tr_space_version *current; /* NULL before the first refresh, and after one that failed */
    tr_view_2d view;           /* of `current` */
    tr_bitset stale;           /* the stale rows of `current` */

    /* What may have changed since `current` was made. */
    bool outdated;     /* anything */
    bool all_suspect;  /* the value of any member */
    tr_bitset suspect; /* these rows */

    tr_cell_size cell_size;
    tr_pool pool;
    TR_LIST(uint32_t) scratch;
} tr_space_index;

typedef struct tr_spaces {
    tr_extension extension;
    tr_space_index *indexes[TR_MAX_SPACES + 1]; /* by number */
    uint32_t count;
    uint64_t hash; /* see tr_spaces_hash */
    tr_tracker tracker;
} tr_spaces;

#endif
