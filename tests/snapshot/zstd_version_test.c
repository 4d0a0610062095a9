/* This program's zstd claims to be of any version. */
#include "support/heap.h"
#include "support/memfile.h"
#include "support/sandbox.h"

#include <zstd.h>

static unsigned version;

unsigned ZSTD_versionNumber(void) {
    return version;
}

/* Returns the most memory that saving and opening took from the allocator. */
static size_t save_and_open(void) {
    heap h = {0};
    const tr_allocator allocator = heap_allocator(&h);
    tr_world *world = sandbox_create(&(tr_world_desc){.allocator = allocator});
    for (int i = 0; i < 1000; i++) {
        must_add_unit(world, 0);
    }
    tr_snapshot *saved = must_snapshot(world);
    memfile t = {0};
    tr_file file = memfile_io(&t);
    require_equal(tr_snapshot_save(saved, &file, NULL), TR_OK);
    cr_assert_lt(t.size, 20000, "it was not compressed");
    file = memfile_io(&t);
    tr_snapshot *read = tr_snapshot_open(&file, &allocator, NULL);
    cr_assert(read && tr_snapshot_checksum(read) == checksum_now(world));
    tr_snapshot_destroy(read);
    tr_snapshot_destroy(saved);
    tr_world_destroy(world);
    memfile_free(&t);
    return h.peak;
}

Test(zstd_version, that_is_not_ours_is_used_only_through_its_stable_interface) {
    version = ZSTD_VERSION_NUMBER;
    const size_t with_contexts = save_and_open();
    version++;
    cr_assert_lt(save_and_open(), with_contexts);
}
