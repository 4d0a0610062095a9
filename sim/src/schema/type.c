#include "type.h"

const char *tr_category_phrase(tr_category category) {
    static const char *const phrases[] = {"a simulated type", "a local type",   "an event type",
                                          "a timer type",     "a message type", "a command type",
                                          "an effect type",   "foreign state",  "a past"};
    return phrases[category];
}

void tr_type_info_free(tr_type_info *info, const tr_allocator *allocator) {
    if (!info) {
        return;
    }
    if (info->foreign.release) {
        info->foreign.release(info->foreign.state);
    }
    tr_layout_release(&info->layout, allocator);
    tr_layout_release(&info->payload, allocator);
    tr_free(allocator, info->subscribers.items);
    tr_free(allocator, info->first_foreign_image.items);
    tr_free(allocator, info->replication.rules);
    tr_free(allocator, info);
}
