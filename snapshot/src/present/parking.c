/* Parks the local nodes under a simulated node that has vanished, until the node returns or no longer can. A proxy is
 * parked exactly while it is in the presenter's list. */
#include "presenter.h"
#include "sim/src/store/local.h"
#include "snapshot/src/rollback/as_of.h"

bool tr_parking_needs_shadow(const tr_world *world, uint32_t type) {
    const tr_arena *proxies = world->store.arenas[TR_PROXY_TYPE];
    for (uint32_t row = 0; row < proxies->count; row++) {
        if (tr_id_type((tr_id){proxies->places.items[row].key}) == type) {
            return true;
        }
    }
    return false;
}

static tr_status park_if_vanished(tr_presenter *presenter, tr_world *world, tr_id node) {
    const tr_node proxy = tr_proxy_of(world, node);
    if (!proxy.arena || tr_node_meta(proxy)->flags & TR_IS_PARKED || tr_alive(world, node)) {
        return TR_OK;
    }
    if (!TR_RESERVE(&world->allocator, presenter->parked, presenter->parked.count + 1)) {
        return tr_out_of_memory(world);
    }
    const tr_status status = tr_park(world, proxy, true);
    if (!status) {
        presenter->parked.items[presenter->parked.count++] =
            (tr_parked){node, tr_slip_deadline(world, world->history.furthest), false};
    }
    return status;
}

/* A new proxy's node may have come and gone between two frames, which no shadow would show. */
tr_status tr_parking_scan(tr_presenter *presenter, tr_world *world) {
    tr_arena *proxies = world->store.arenas[TR_PROXY_TYPE];
    for (uint32_t row = tr_bitset_next(&proxies->pending, 0); row < proxies->count;
         row = tr_bitset_next(&proxies->pending, row + 1)) {
        const tr_id node = {proxies->places.items[row].key};
        if (tr_id_type(node) != TR_SCENE_TYPE && !tr_presenter_shadow(presenter, world, tr_id_type(node))) {
            return tr_out_of_memory(world);
        }
        if (park_if_vanished(presenter, world, node)) {
            return world->run.error.status;
        }
    }
    return TR_OK;
}

/* Handles one parked entry. Setting `*done` removes the entry from the list. */
typedef tr_status parked_fn(tr_presenter *presenter, tr_world *world, tr_parked *parked, bool *done);

static tr_status filter_parked(tr_presenter *presenter, tr_world *world, parked_fn *visit) {
    tr_status status = TR_OK;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < presenter->parked.count; i++) {
        tr_parked parked = presenter->parked.items[i];
        bool done = false;
        status = status ? status : visit(presenter, world, &parked, &done);
        if (status || !done) {
            presenter->parked.items[kept++] = parked;
        }
    }
    presenter->parked.count = kept;
    return status;
}

static tr_status unpark_if_alive(tr_presenter *presenter, tr_world *world, tr_parked *parked, bool *done) {
    (void)presenter;
    *done = tr_alive(world, parked->node);
    if (!*done) {
        return TR_OK;
    }
    const tr_node proxy = tr_proxy_of(world, parked->node);
    tr_arena_mark_pending(proxy.arena, proxy.row);
    return tr_park(world, proxy, false);
}

tr_status tr_parking_update(tr_presenter *presenter, tr_world *world) {
    tr_status status = filter_parked(presenter, world, unpark_if_alive);
    for (uint32_t i = 0; i < presenter->changes.count && !status; i++) {
        const tr_change *change = &presenter->changes.items[i];
        status = change->kind == TR_VANISHED ? park_if_vanished(presenter, world, change->node) : TR_OK;
    }
    /* After a failure the shadows are not updated, so the next frame must scan these proxies again. */
    if (!status) {
        tr_bitset_clear(&world->store.arenas[TR_PROXY_TYPE]->pending);
    }
    return status;
}

static tr_status expire(tr_presenter *presenter, tr_world *world, tr_parked *parked, bool *done) {
    tr_arena *arena = world->store.arenas[tr_id_type(parked->node)];
    const tr_as_of earlier =
        tr_arena_as_of(arena, TR_MIN(TR_MAX(presenter->shown_final, world->history.oldest), world->history.final));
    const tr_as_of final = tr_arena_as_of(arena, world->history.final);
    if (!tr_as_of_index_records(&earlier)) {
        return tr_out_of_memory(world);
    }
    const bool alive = tr_as_of_row(world, &final, parked->node) != TR_NONE;
    parked->was_final = parked->was_final || alive || tr_as_of_row(world, &earlier, parked->node) != TR_NONE;
    *done = !alive && (parked->was_final || tr_is_overdue(world, parked->deadline));
    const tr_node proxy = tr_proxy_of(world, parked->node);
    return *done ? tr_dispose(world, proxy.arena->ids[proxy.row]) : TR_OK;
}

tr_status tr_parking_expire(tr_presenter *presenter, tr_world *world) {
    return filter_parked(presenter, world, expire);
}
