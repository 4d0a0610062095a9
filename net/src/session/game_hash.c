#include "game_hash.h"

#include "net/src/replication/hash.h"
#include "sim/src/logic/drive.h"
#include "sim/src/schema/replicate.h"
#include "sim/src/space/space.h"

static uint64_t hash_of_set(const tr_typeset *types) {
    uint64_t hash = 0;
    TR_EACH_TYPE(type, types) {
        hash = tr_hash_chain(hash, type, 0);
    }
    return hash;
}

static uint64_t with_fields(uint64_t hash, uint32_t type, const tr_type_info *info) {
    if (info->category != TR_EVENT) {
        hash =
            tr_hash_chain(hash + type, tr_wire_hash_text(info->name) + info->category, tr_layout_hash(&info->layout));
    }
    return info->category == TR_PAST
               ? tr_hash_chain(hash + info->past.ticks, info->past.of.number, info->past.on.number)
               : hash;
}

/* A client's build may lack what only the server runs. An event's size is left out, since it differs between targets.
 */
static uint64_t with_hooks(uint64_t hash, uint32_t type, const tr_type_info *info, bool served) {
    const bool awake = info->awake && !(served && info->replication.server_only_awake);
    const bool destroy = info->destroy && !(served && info->replication.server_only_destroy);
    uint64_t subscribers = 0;
    for (uint32_t i = 0; i < info->subscribers.count; i++) {
        subscribers += !(served && info->subscribers.items[i].server_only);
    }
    if (subscribers > 0) {
        hash = tr_hash_chain(hash, tr_wire_hash_text(info->name), subscribers);
    }
    return awake || destroy ? tr_hash_chain(hash, type, (awake ? 1U : 0U) | (destroy ? 2U : 0U)) : hash;
}

/* Among peers only `jump` and `wrap` count, which tr_recall heeds. */
static uint64_t with_rules(uint64_t hash, uint32_t type, const tr_type_info *info, bool served) {
    if (served) {
        return tr_is_replicable(info->category) ? tr_hash_chain(hash, tr_replication_hash(info), 0) : hash;
    }
    for (uint32_t i = 0; info->replication.rules && i < info->layout.leaves.count; i++) {
        const tr_fix jump = info->replication.rules[i].jump;
        hash = jump ? tr_hash_chain(hash + type, i, (uint64_t)jump) : hash;
        const tr_fix wrap = info->replication.rules[i].wrap;
        hash = wrap ? tr_hash_chain(hash + type, i, 0 - (uint64_t)wrap) : hash;
    }
    return hash;
}

static uint64_t with_declaration(uint64_t hash, const tr_system_info *system) {
    hash = tr_hash_chain(hash + system->stage, system->type,
                         (system->declared ? 1U : 0U) | (system->reads_input ? 2U : 0U));
    hash = tr_hash_chain(hash, system->watched.first, system->watched.end);
    for (uint32_t t = 0; t < system->term_count; t++) {
        hash = tr_hash_chain(hash, system->terms[t].type.number, system->terms[t].mode);
    }
    return tr_hash_chain(hash, hash_of_set(&system->reads), hash_of_set(&system->writes));
}

tr_game_hash tr_hash_game(const tr_world *world, bool served) {
    tr_game_hash hash = {.fields = tr_layout_hash(tr_input_layout(world)), .declarations = tr_spaces_hash(world)};
    TR_EACH_TYPE(type, tr_registered_types(world)) {
        const tr_type_info *info = tr_type_info_at(world, type);
        if (info->category != TR_LOCAL) {
            hash.fields = with_fields(hash.fields, type, info);
            hash.hooks = with_hooks(hash.hooks, type, info, served);
            hash.rules = with_rules(hash.rules, type, info, served);
        }
    }
    for (uint32_t rank = 0; rank < tr_system_count(world); rank++) {
        const tr_system_info *system = tr_system_at(world, rank);
        hash.systems = tr_hash_chain(hash.systems, system->name_hash, 0);
        hash.declarations = with_declaration(hash.declarations, system);
    }
    return hash;
}
