/* Adding spatial indexes to a world, and what they were declared as. */
#include "sim/src/base/hash.h"
#include "sim/src/store/guard.h"
#include "state.h"

static void release(tr_world *world, tr_extension *extension) {
    const tr_spaces *spaces = (tr_spaces *)extension;
    for (uint32_t number = 1; number <= spaces->count; number++) {
        tr_space_index *index = spaces->indexes[number];
        tr_space_version_release(world, index->current);
        tr_pool_free_from(&index->pool, &world->allocator, 0);
        tr_free(&world->allocator, index->stale.words);
        tr_free(&world->allocator, index->suspect.words);
        tr_free(&world->allocator, index->scratch.items);
        tr_free(&world->allocator, index);
    }
}

static const tr_extension_kind kind = {sizeof(tr_spaces), {[TR_ON_RELEASE] = release}};

/* How many coordinates the vector at `path` has, or 0 if that is no vector. */
static uint32_t find_vector(const tr_layout *layout, const char *path, uint32_t *offset) {
    const tr_leaves leaves = tr_layout_find(layout, path);
    const uint32_t count = leaves.end - leaves.first;
    if (count != 2 && count != 3) {
        return 0;
    }
    *offset = layout->leaves.items[leaves.first].offset;
    for (uint32_t axis = 0; axis < count; axis++) {
        const tr_leaf *leaf = &layout->leaves.items[leaves.first + axis];
        const char suffix[] = {'.', "xyz"[axis], '\0'};
        if (leaf->kind != TR_KIND_FIX || leaf->count || leaf->offset != *offset + axis * sizeof(tr_fix) ||
            strcmp(tr_leaf_name(layout, leaf) + strlen(path), suffix) != 0) {
            return 0;
        }
    }
    return count;
}

static tr_status refuse_field(tr_world *world, const tr_space_desc *desc, const char *member, const char *path,
                              const char *wanted) {
    return tr_refuse(world, TR_ERR_INVALID, "the `%s` of spatial index '%s' is '%.64s', but %s has no such %s field",
                     member, desc->name, path, world->registry.types[desc->type.number]->name, wanted);
}

static tr_status describe_shape(tr_world *world, const tr_space_desc *desc, tr_member_format *format) {
    const tr_layout *layout = &world->registry.types[desc->type.number]->layout;
    const uint32_t dimensions = format->info.dimensions;
    const tr_vec3 half = desc->half_size;
    const bool shared_box = half.x || half.y || half.z;
    if (desc->radius < 0 || half.x < 0 || half.y < 0 || half.z < 0 || desc->cell_size < 0) {
        return tr_refuse(world, TR_ERR_INVALID,
                         "spatial index '%s' has a negative `radius`, `half_size` or `cell_size`", desc->name);
    }
    if ((desc->radius_field != NULL) + (desc->half_size_field != NULL) + (desc->radius != 0) + shared_box > 1) {
        return tr_refuse(world, TR_ERR_INVALID,
                         "spatial index '%s' takes only one of `radius_field`, `half_size_field`, `radius` and "
                         "`half_size`",
                         desc->name);
    }
    if (dimensions == 2 && half.z) {
        return tr_refuse(world, TR_ERR_INVALID, "spatial index '%s' is 2D, so its `half_size` has no z", desc->name);
    }
    if (desc->radius_field) {
        tr_leaf leaf;
        if (!tr_layout_find_element(layout, desc->radius_field, &leaf) || leaf.kind != TR_KIND_FIX) {
            return refuse_field(world, desc, "radius_field", desc->radius_field, "tr_fix");
        }
        format->size_offset = leaf.offset;
        format->size_words = 1;
    } else if (desc->half_size_field) {
        if (find_vector(layout, desc->half_size_field, &format->size_offset) != dimensions) {
            return refuse_field(world, desc, "half_size_field", desc->half_size_field,
                                dimensions == 2 ? "tr_vec2" : "tr_vec3");
        }
        format->size_words = dimensions;
    }
    if (desc->radius_field || desc->radius) {
        format->shape = TR_SHAPE_SPHERE;
    } else if (desc->half_size_field || shared_box) {
        format->shape = TR_SHAPE_BOX;
    }
    format->shared_size[0] = half.x + desc->radius;
    format->shared_size[1] = half.y + desc->radius;
    format->shared_size[2] = dimensions == 3 ? half.z + desc->radius : 0;
    format->stride = (uint32_t)(sizeof(tr_member) + (dimensions + format->size_words) * sizeof(tr_fix));
    return TR_OK;
}

static tr_status describe(tr_world *world, const tr_space_desc *desc, tr_member_format *format) {
    const tr_type_info *type = tr_require_category(world, desc->type, TR_SIMULATED);
    if (!type || (desc->on.number && !tr_require_category(world, desc->on, TR_SIMULATED))) {
        return world->run.error.status;
    }
    tr_space_info *info = &format->info;
    memcpy(info->name, desc->name, strlen(desc->name));
    info->type = desc->type.number;
    info->on = desc->on.number;
    const char *position = desc->position ? desc->position : "";
    info->dimensions = find_vector(&type->layout, position, &info->position_offset);
    if (!info->dimensions) {
        return refuse_field(world, desc, "position", position, "tr_vec2 or tr_vec3");
    }
    if (desc->layers_field) {
        tr_leaf leaf;
        if (!tr_layout_find_element(&type->layout, desc->layers_field, &leaf) ||
            (leaf.kind != TR_KIND_U8 && leaf.kind != TR_KIND_U16 && leaf.kind != TR_KIND_U32)) {
            return refuse_field(world, desc, "layers_field", desc->layers_field, "uint8_t, uint16_t or uint32_t");
        }
        format->layers_offset = leaf.offset;
        format->layers_width = leaf.width;
    }
    return describe_shape(world, desc, format);
}

static tr_status check_name(tr_world *world, const tr_space_desc *desc) {
    if (tr_require_name(desc->name, "spatial index", &world->run.error) ||
        TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    for (uint32_t number = 1; number <= tr_space_count(world); number++) {
        if (strcmp(tr_space_info_of(world, number)->name, desc->name) == 0) {
            return tr_refuse(world, TR_ERR_DUPLICATE_NAME, "there is already a spatial index named '%s'", desc->name);
        }
    }
    if (tr_space_count(world) == TR_MAX_SPACES) {
        return tr_refuse(world, TR_ERR_LIMIT, "spatial index '%s' is past the limit of %d indexes", desc->name,
                         TR_MAX_SPACES);
    }
    return TR_OK;
}

/* Offsets differ between targets, so a field counts by its path. */
static uint64_t hash_of(const tr_space_desc *desc) {
    const char *const texts[] = {desc->name, desc->position, desc->radius_field, desc->half_size_field,
                                 desc->layers_field};
    uint64_t words[6 + TR_COUNT_OF(texts)] = {desc->type.number,           desc->on.number,
                                              (uint64_t)desc->radius,      (uint64_t)desc->half_size.x,
                                              (uint64_t)desc->half_size.y, (uint64_t)desc->half_size.z};
    for (size_t i = 0; i < TR_COUNT_OF(texts); i++) {
        words[6 + i] = texts[i] ? tr_hash_text(texts[i]) : 0;
    }
    return tr_hash_words(words, TR_COUNT_OF(words));
}

static bool add_index(tr_world *world, const tr_member_format *format, tr_cell_size cell_size) {
    tr_spaces *spaces = tr_extension_get(world, &kind);
    tr_space_index *index = spaces ? tr_alloc_zero(&world->allocator, 1, sizeof *index) : NULL;
    if (!index) {
        return false;
    }
    index->format = *format;
    index->cell_size = cell_size;
    world->spaces = spaces;
    tr_tracker_attach(world, &spaces->tracker);
    spaces->indexes[++spaces->count] = index;
    return true;
}

tr_space tr_add_space(tr_world *world, const tr_space_desc *desc) {
    tr_member_format format = {0};
    if (tr_require_unstarted(world, "tr_add_space") || check_name(world, desc) || describe(world, desc, &format)) {
        return (tr_space){0};
    }
    if (!add_index(world, &format,
                   (tr_cell_size){.shift = tr_cell_shift_for((uint64_t)desc->cell_size), .fixed = desc->cell_size})) {
        tr_out_of_memory(world);
        return (tr_space){0};
    }
    world->spaces->hash = tr_mix(world->spaces->hash + hash_of(desc));
    return (tr_space){(uint16_t)world->spaces->count};
}

bool tr_spaces_copy(tr_world *world, const tr_world *original) {
    bool ok = true;
    for (uint32_t number = 1; ok && number <= tr_space_count(original); number++) {
        const tr_space_index *index = original->spaces->indexes[number];
        ok = add_index(world, &index->format,
                       (tr_cell_size){.shift = index->cell_size.shift, .fixed = index->cell_size.fixed});
    }
    return ok;
}

void tr_space_set_loader(tr_world *world, uint32_t space, tr_member_loader loader) {
    tr_member_format *format = &world->spaces->indexes[space]->format;
    format->loader = loader;
    format->shape = TR_SHAPE_BOX;
    format->size_words = 2;
    format->stride = (uint32_t)(sizeof(tr_member) + (4 + loader.extra_words) * sizeof(tr_fix));
}

uint32_t tr_space_count(const tr_world *world) {
    return world->spaces ? world->spaces->count : 0;
}

const tr_space_info *tr_space_info_of(const tr_world *world, uint32_t space) {
    return space - 1 < tr_space_count(world) ? &world->spaces->indexes[space]->format.info : NULL;
}

uint64_t tr_spaces_hash(const tr_world *world) {
    return world->spaces ? world->spaces->hash : 0;
}

void tr_space_get_bounds(const tr_world *world, uint32_t space, const uint8_t *value, tr_bounds *bounds) {
    const tr_member_format *format = &world->spaces->indexes[space]->format;
    bounds->low[2] = bounds->high[2] = 0;
    tr_any_member loaded;
    if (format->loader.load) {
        format->loader.load(format->loader.user, value, &loaded.member);
    }
    for (uint32_t axis = 0; axis < format->info.dimensions; axis++) {
        const tr_fix at = tr_load_fix(value + format->info.position_offset, axis);
        const tr_fix extent =
            format->loader.load ? tr_member_extent(format, &loaded.member, axis) : tr_value_extent(format, value, axis);
        bounds->low[axis] = tr_fix_sub(at, extent);
        bounds->high[axis] = tr_fix_add(at, extent);
    }
}
