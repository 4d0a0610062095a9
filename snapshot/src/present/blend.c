#include <treering/blend.h>

void tr_blend_correct(tr_blend *blend, tr_vec3 before, tr_vec3 corrected, uint64_t now_ns, uint64_t duration_ns) {
    *blend =
        (tr_blend){tr_vec3_add(tr_blend_offset(blend, now_ns), tr_vec3_sub(before, corrected)), now_ns, duration_ns};
}

tr_vec3 tr_blend_offset(const tr_blend *blend, uint64_t now_ns) {
    const uint64_t elapsed = now_ns > blend->start_ns ? now_ns - blend->start_ns : 0;
    if (elapsed >= blend->duration_ns) {
        return (tr_vec3){0};
    }
    const double left = (double)(blend->duration_ns - elapsed) / (double)blend->duration_ns;
    return tr_vec3_scale(blend->offset, (tr_fix)(left * (double)TR_FIX_ONE));
}
