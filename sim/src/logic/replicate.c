/* Stores the declarations of tr_replicate, and packs values without the fields that they hide. */
#include "sim/src/schema/replicate.h"

#include "schedule.h"
#include "sim/src/base/hash.h"
#include "sim/src/store/guard.h"

static tr_status check_desc(tr_world *world, const tr_replication_desc *desc) {
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    const tr_category category = tr_category_of(world, desc->type);
    const tr_type_info *info =
        tr_require_category(world, desc->type, tr_is_replicable(category) ? category : TR_SIMULATED);
    if (!info) {
        return world->run.error.status;
    }
    if ((uint32_t)desc->predict > TR_PREDICT_ALL || (uint32_t)desc->audience > TR_TO_NOBODY) {
        return tr_refuse(world, TR_ERR_INVALID, "%s has no valid prediction or audience", info->name);
    }
    if (desc->predict && desc->audience == TR_TO_NOBODY) {
        return tr_refuse(world, TR_ERR_INVALID, "%s is sent to nobody, so it cannot be predicted", info->name);
    }
    if (category == TR_EFFECT && (desc->predict || desc->fields[0].field)) {
        return tr_refuse(world, TR_ERR_INVALID, "%s is an effect type, which has only an audience", info->name);
    }
    return TR_OK;
}

static tr_status take_rule(tr_world *world, const tr_type_info *info, const tr_field_rule *rule, tr_field_rule *rules) {
    const tr_leaves leaves = tr_layout_find(&info->layout, rule->field);
    if (leaves.end == 0) {
        return tr_refuse(world, TR_ERR_INVALID, "%s has no field %.100s to replicate", info->name, rule->field);
    }
    if ((uint32_t)rule->audience > TR_TO_NOBODY || rule->tolerance < 0 || rule->jump < 0 || rule->wrap < 0 ||
        rule->quantum < 0) {
        return tr_refuse(world, TR_ERR_INVALID,
                         "the rule for %s.%.100s has no valid audience, tolerance, jump, wrap or quantum", info->name,
                         rule->field);
    }
    for (uint32_t i = leaves.first; i < leaves.end; i++) {
        if (rule->quantum && !tr_is_real(info->layout.leaves.items[i].kind)) {
            return tr_refuse(world, TR_ERR_INVALID, "%s.%.100s has a quantum, but is neither fixed point nor a float",
                             info->name, tr_leaf_name(&info->layout, &info->layout.leaves.items[i]));
        }
        rules[i] = *rule;
        rules[i].field = NULL;
    }
    return TR_OK;
}

tr_status tr_replicate(tr_world *world, const tr_replication_desc *desc) {
    if (tr_require_unstarted(world, "tr_replicate") || check_desc(world, desc)) {
        return world->run.error.status;
    }
    tr_type_info *info = world->registry.types[desc->type.number];
    tr_field_rule *rules =
        desc->fields[0].field ? tr_alloc_zero(&world->allocator, info->layout.leaves.count, sizeof *rules) : NULL;
    if (desc->fields[0].field && !rules) {
        return tr_out_of_memory(world);
    }
    for (uint32_t i = 0; rules && i < TR_MAX_FIELD_RULES && desc->fields[i].field; i++) {
        if (take_rule(world, info, &desc->fields[i], rules)) {
            tr_free(&world->allocator, rules);
            return world->run.error.status;
        }
    }
    tr_free(&world->allocator, info->replication.rules);
    info->replication =
        (tr_replication){desc->predict, desc->audience, desc->server_only_awake, desc->server_only_destroy, rules};
    return TR_OK;
}

void tr_pack_for_seat(const tr_type_info *info, uint8_t *packed, const uint8_t *value, bool owns) {
    const tr_layout *layout = &info->layout;
    tr_layout_pack(layout, packed, value, 1);
    if (tr_is_scheduled(info->category)) {
        /* The order counts what else the system created in that tick, which differs in a partial world. */
        memset(packed + layout->packed_size - sizeof(tr_schedule) + offsetof(tr_schedule, order), 0, sizeof(uint64_t));
    }
    for (uint32_t i = 0; info->replication.rules && i < layout->leaves.count; i++) {
        const uint32_t size = tr_leaf_size(&layout->leaves.items[i]);
        if (!tr_is_audience(info->replication.rules[i].audience, owns)) {
            memset(packed, 0, size);
        }
        packed += size;
    }
}

uint64_t tr_replication_hash(const tr_type_info *info) {
    const tr_replication *replication = &info->replication;
    uint64_t hash = (uint64_t)replication->predict << 8 | replication->audience;
    for (uint32_t i = 0; replication->rules && i < info->layout.leaves.count; i++) {
        uint64_t words[] = {hash, replication->rules[i].audience, (uint64_t)replication->rules[i].jump,
                            (uint64_t)replication->rules[i].wrap, (uint64_t)replication->rules[i].quantum};
        hash = tr_hash_words(words, TR_COUNT_OF(words));
    }
    return hash;
}
