#include "inspector.h"
#include "common/output.h"
#include "theme.h"

enum { ROWS_Y = 98, ROW_HEIGHT = 15, INDENT = 2, DEEPEST_INDENT = 6 };
static const SDL_FRect HEADING = {PANEL_LEFT - 5, 72, PANEL_RIGHT - PANEL_LEFT + 10, 21};

typedef struct walk {
    inspector *in;
    bool within;
    uint32_t top, depth; /* of the chosen node, and of the latest below it */
} walk;

void inspector_select(inspector *in, tr_id node) {
    *in = (inspector){.node = node};
}

SDL_FRect inspector_row_box(uint32_t index) {
    return (SDL_FRect){HEADING.x, ROWS_Y + ROW_HEIGHT * (float)index, HEADING.w, ROW_HEIGHT};
}

static uint32_t rows_shown(const inspector *in) {
    return in->total > in->first ? SDL_min(in->total - in->first, INSPECTOR_ROWS) : 0;
}

void inspector_click(inspector *in, SDL_FPoint at) {
    if (inside(HEADING, at)) {
        inspector_select(in, in->parent);
    }
    for (uint32_t i = 0; i < rows_shown(in); i++) {
        if (inside(inspector_row_box(i), at) && in->rows[i].node.bits) {
            inspector_select(in, in->rows[i].node);
        }
    }
}

void inspector_scroll(inspector *in, int rows) {
    const int64_t last = in->total > INSPECTOR_ROWS ? in->total - INSPECTOR_ROWS : 0;
    in->first = (uint32_t)SDL_clamp((int64_t)in->first + rows, 0, last);
    in->fresh = false;
}

/* NULL for one that is scrolled out of sight. */
static inspector_row *add_row(inspector *in, tr_id node, uint32_t depth) {
    const uint32_t index = in->total++;
    if (index < in->first || index - in->first >= INSPECTOR_ROWS) {
        return NULL;
    }
    in->rows[index - in->first] = (inspector_row){.node = node, .depth = SDL_min(depth, DEEPEST_INDENT)};
    return &in->rows[index - in->first];
}

static bool on_node(const tr_walk_node *node, void *user) {
    walk *w = user;
    inspector *in = w->in;
    if (w->within && node->depth <= w->top) {
        return false;
    }
    if (tr_same(node->id, in->node)) {
        w->within = true;
        w->top = node->depth;
        in->parent = node->depth ? node->parent : (tr_id){0};
    }
    /* The pasts that lag compensation keeps would crowd out the rest of the scene. */
    if (!w->within && (in->node.bits || node->depth || node->category == TR_PAST)) {
        return true;
    }
    w->depth = node->depth - w->top;
    inspector_row *row = add_row(in, node->id, w->depth);
    if (row) {
        cli_node_name(node, row->name);
    }
    if (row && node->owner && !w->depth) {
        (void)snprintf(row->value, sizeof row->value, "seat %d", node->owner);
    }
    return true;
}

static bool on_value(const tr_walk_value *value, void *user) {
    const walk *w = user;
    inspector_row *row = w->within ? add_row(w->in, (tr_id){0}, w->depth + 1) : NULL;
    if (row) {
        (void)snprintf(row->name, sizeof row->name, "%s", value->field);
        (void)snprintf(row->value, sizeof row->value, "%s", value->text);
    }
    return true;
}

static cli_exit list(inspector *in, const tr_snapshot *state) {
    tr_error error;
    in->total = 0;
    return tr_snapshot_walk(state, on_node, in->node.bits ? on_value : NULL, &(walk){.in = in}, &error)
               ? cli_complain(CLI_CHECK_FAILED, "%s", error.message)
               : CLI_OK;
}

cli_exit inspector_update(inspector *in, tr_world *world) {
    if (in->fresh && in->tick == tr_now(world)) {
        return CLI_OK;
    }
    tr_snapshot *state = tr_snapshot_take(world, tr_now(world), NULL, 0);
    cli_exit code = state ? list(in, state) : cli_complain(CLI_CHECK_FAILED, "%s", tr_world_error(world)->message);
    /* The subtree may have shrunk since it was scrolled. */
    const uint32_t first = in->first;
    inspector_scroll(in, 0);
    code = code || in->first == first ? code : list(in, state);
    tr_snapshot_destroy(state);
    in->fresh = true;
    in->tick = tr_now(world);
    return code;
}

static void draw_row(canvas *c, const inspector_row *row, SDL_FRect box, SDL_FPoint pointer) {
    const int indent = INDENT * (int)row->depth, room = PANEL_LETTERS - 1 - indent - (int)SDL_strlen(row->value);
    if (row->node.bits && inside(box, pointer)) {
        canvas_box(c, box, EDGE);
    }
    canvas_text(c, (float)(PANEL_LEFT + FONT_WIDTH * indent), box.y,
                (text_style){row->node.bits ? CYAN : DIM, .limit = SDL_max(room, 3)}, "%s", row->name);
    canvas_text(c, PANEL_RIGHT, box.y, (text_style){row->node.bits ? DIM : BRIGHT, .align = ALIGN_RIGHT}, "%s",
                row->value);
}

void inspector_draw(canvas *c, const inspector *in, const tr_world *world, SDL_FPoint pointer) {
    const float y = HEADING.y + 3;
    if (in->node.bits) {
        canvas_box(c, HEADING, faded(EDGE, inside(HEADING, pointer) ? 1 : 0.5F));
        canvas_text(c, PANEL_LEFT, y, (text_style){BRIGHT, .limit = 22}, "< %s",
                    tr_type_name(world, tr_type_of(in->parent)));
        canvas_text(c, PANEL_RIGHT, y, (text_style){DIM, .align = ALIGN_RIGHT}, "#%016" PRIx64, in->node.bits);
    } else {
        canvas_text(c, PANEL_LEFT, y, (text_style){.color = BRIGHT}, "Scene");
    }
    if (in->node.bits && !in->total) {
        canvas_text(c, PANEL_LEFT, ROWS_Y, (text_style){AMBER, .limit = PANEL_LETTERS}, "This %s is not in this tick.",
                    tr_type_name(world, tr_type_of(in->node)));
    }
    for (uint32_t i = 0; i < rows_shown(in); i++) {
        draw_row(c, &in->rows[i], inspector_row_box(i), pointer);
    }
    if (in->total > INSPECTOR_ROWS) {
        const float track = ROW_HEIGHT * INSPECTOR_ROWS, thumb = SDL_max(track * INSPECTOR_ROWS / (float)in->total, 12);
        const float share = (float)in->first / (float)(in->total - INSPECTOR_ROWS);
        canvas_box(c, (SDL_FRect){PANEL_RIGHT + 6, ROWS_Y + share * (track - thumb), 3, thumb}, DIM);
    }
}
