#include "view_2d.h"

void tr_view_2d_set(tr_view_2d *view, const tr_member_format *format, const tr_space_version *version) {
    const tr_space_version *base = version && version->base ? version->base : version;
    if (!base || base->grid_count == 0 || !tr_format_has_probes(format) || format->shared_size[0] >> TR_RADIUS_BITS) {
        view->base = NULL;
        return;
    }
    view->base = base->grids;
    view->overlay = version != base && version->grid_count ? version->grids : NULL;
    view->half_cell = view->base->mask ? (INT64_C(1) << view->base->shift) / 2 : -1;
    memset(view->near_overlay, 0, sizeof view->near_overlay);
    for (uint32_t i = 0; view->overlay && i < view->overlay->count; i++) {
        const tr_member *member = tr_grid_member(view->overlay, TR_PLAIN_STRIDE, i);
        const uint64_t cell = (uint64_t)(member->words[0] >> view->base->shift);
        const uint64_t line = (uint64_t)(member->words[1] >> view->base->shift);
        const uint64_t bits = UINT64_C(1) << cell % 64 | UINT64_C(1) << (cell - 1) % 64;
        view->near_overlay[line % 64] |= bits;
        view->near_overlay[(line - 1) % 64] |= bits;
    }
}
