#include "sim/src/store/call.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/hook.h"

static tr_status subscribe(tr_world *world, tr_type event, tr_subscriber subscriber) {
    tr_type_info *info =
        tr_require_unstarted(world, "tr_subscribe") ? NULL : tr_require_category(world, event, TR_EVENT);
    if (!info) {
        return world->run.error.status;
    }
    if (!subscriber.call) {
        return tr_refuse(world, TR_ERR_INVALID, "a subscriber to %s needs a function", info->name);
    }
    if (!TR_RESERVE(&world->allocator, info->subscribers, info->subscribers.count + 1)) {
        return tr_out_of_memory(world);
    }
    info->subscribers.items[info->subscribers.count++] = subscriber;
    return TR_OK;
}

tr_status tr_subscribe(tr_world *world, tr_type event, tr_event_fn *subscriber, void *user) {
    return subscribe(world, event, (tr_subscriber){subscriber, user, .server_only = false});
}

tr_status tr_subscribe_server_only(tr_world *world, tr_type event, tr_event_fn *subscriber, void *user) {
    return subscribe(world, event, (tr_subscriber){subscriber, user, .server_only = true});
}

tr_status tr_publish(tr_world *world, tr_id node, tr_type event, const void *payload) {
    static const _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t zeros[TR_MAX_PAYLOAD];
    const tr_type_info *info = tr_require_category(world, event, TR_EVENT);
    if (info && world->run.call) {
        const tr_request request = {.kind = TR_REQUEST_PUBLISH, .node = node, .type = event.number};
        return tr_call_queue(world->run.call, request, payload, info->layout.size) ? TR_OK : tr_out_of_memory(world);
    }
    tr_edit edit = {0};
    if (!info || tr_require_simulation(world, "tr_publish") || tr_edit_begin_hooked(world, &edit, info)) {
        return world->run.error.status;
    }
    const tr_caller_frame outer = tr_hook_enter(world, info, node.bits ? node : world->run.cause);
    for (uint32_t i = 0; i < info->subscribers.count; i++) {
        const tr_subscriber *subscriber = &info->subscribers.items[i];
        if (!subscriber->disabled) {
            subscriber->call(world, node, payload ? payload : zeros, subscriber->user);
        }
    }
    tr_hook_leave(world, outer);
    return tr_edit_end(world, &edit);
}
