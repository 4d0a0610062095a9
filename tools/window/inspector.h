/* One node's subtree and fields, as a list in the panel. It knows nothing of the game. */
#ifndef INSPECTOR_H
#define INSPECTOR_H

#include "common/node_name.h"
#include "theme.h"

enum { INSPECTOR_ROWS = 38 };

typedef struct inspector_row {
    tr_id node; /* null for a field */
    uint32_t depth;
    char name[CLI_NODE_NAME_SIZE], value[32];
} inspector_row;

typedef struct inspector {
    tr_id node;     /* null for the scene, of which only the first level is listed */
    tr_id parent;   /* of that node; null for the scene */
    uint32_t first; /* rows scrolled past */
    uint32_t total; /* 0 if the node is not there in this tick */
    inspector_row rows[INSPECTOR_ROWS];
    bool fresh; /* the rows are those of `tick` */
    tr_tick tick;
} inspector;

void inspector_select(inspector *in, tr_id node);
/* A click on a node's row selects that, one on the heading selects the parent, and the wheel scrolls. */
void inspector_click(inspector *in, SDL_FPoint at);
void inspector_scroll(inspector *in, int rows);
cli_exit inspector_update(inspector *in, tr_world *world);
void inspector_draw(canvas *c, const inspector *in, const tr_world *world, SDL_FPoint pointer);
SDL_FRect inspector_row_box(uint32_t index);

#endif
