#include "extension.h"

#include "guard.h"

void *tr_extension_find(const tr_world *world, const tr_extension_kind *kind) {
    tr_extension *extension = world->extensions;
    while (extension && extension->kind != kind) {
        extension = extension->next;
    }
    return extension;
}

void *tr_extension_get(tr_world *world, const tr_extension_kind *kind) {
    tr_extension *extension = tr_extension_find(world, kind);
    if (extension) {
        return extension;
    }
    extension = tr_alloc_zero(&world->allocator, 1, kind->size);
    if (!extension) {
        tr_out_of_memory(world);
        return NULL;
    }
    *extension = (tr_extension){.kind = kind, .next = world->extensions};
    world->extensions = extension;
    return extension;
}

bool tr_extensions_borrow_assets(tr_world *scratch, const tr_world *original) {
    for (const tr_extension *extension = original->extensions; extension; extension = extension->next) {
        if (!extension->is_asset) {
            continue;
        }
        tr_extension *copy = tr_extension_get(scratch, extension->kind);
        if (!copy) {
            return false;
        }
        memcpy(copy + 1, extension + 1, extension->kind->size - sizeof *extension);
        copy->borrowed = true;
    }
    return true;
}

void tr_extensions_notify(tr_world *world, tr_world_event event) {
    for (tr_extension *extension = world->extensions; extension; extension = extension->next) {
        if (extension->kind->on[event] && !extension->borrowed) {
            extension->kind->on[event](world, extension);
        }
    }
}

void tr_extensions_destroy(tr_world *world) {
    tr_extensions_notify(world, TR_ON_CLOSE);
    tr_extensions_notify(world, TR_ON_RELEASE);
    while (world->extensions) {
        tr_extension *extension = world->extensions;
        world->extensions = extension->next;
        tr_free(&world->allocator, extension);
    }
}
