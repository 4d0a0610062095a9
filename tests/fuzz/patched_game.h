/* Later versions of the game in game.h, which must migrate its files. */
#ifndef FUZZ_PATCHED_GAME_H
#define FUZZ_PATCHED_GAME_H

#include <treering/treering.h>

typedef enum patch_kind {
    MILD_PATCH,    /* adds, renames, widens, narrows and removes fields and types */
    DRASTIC_PATCH, /* also renumbers a type, drops subtrees and foreign state, and has convert functions */
    PATCH_KINDS
} patch_kind;

tr_game game_patched_by(patch_kind patch);

#endif
