/* What a game's `define` has said, as terms of the handshake. docs/protocol.md gives the formulas. */
#include "greeting.h"

#include "sim/src/logic/logic.h"
#include "sim/src/schema/replicate.h"

static uint64_t hash_of_set(const tr_typeset *types) {
    uint64_t hash = 0;
    TR_EACH_TYPE(type, types) {
        hash = tr_term_chain(hash, type, 0);
    }
    return hash;
}

static uint64_t with_fields(uint64_t hash, uint32_t type, const tr_type_info *info) {
    if (info->category != TR_EVENT) {
        hash = tr_term_chain(hash + type, tr_hash_text(info->name) + info->category, tr_layout_hash(&info->layout));
    }
    return info->category == TR_PAST
               ? tr_term_chain(hash + info->past.ticks, info->past.of.number, info->past.on.number)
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
        hash = tr_term_chain(hash, tr_hash_text(info->name), subscribers);
    }
    return awake || destroy ? tr_term_chain(hash, type, (awake ? 1U : 0U) | (destroy ? 2U : 0U)) : hash;
}

/* Among peers only `jump` counts, which tr_recall heeds. */
static uint64_t with_rules(uint64_t hash, uint32_t type, const tr_type_info *info, bool served) {
    if (served) {
        return tr_is_replicable(info->category) ? tr_term_chain(hash, tr_replication_hash(info), 0) : hash;
    }
    for (uint32_t i = 0; info->replication.rules && i < info->layout.leaves.count; i++) {
        const tr_fix jump = info->replication.rules[i].jump;
        hash = jump ? tr_term_chain(hash + type, i, (uint64_t)jump) : hash;
    }
    return hash;
}

static uint64_t with_declaration(uint64_t hash, const tr_system_info *system) {
    hash = tr_term_chain(hash + system->stage, system->type,
                         (system->declared ? 1U : 0U) | (system->reads_input ? 2U : 0U));
    hash = tr_term_chain(hash, system->watched.first, system->watched.end);
    return tr_term_chain(hash, hash_of_set(&system->reads), hash_of_set(&system->writes));
}

void tr_hello_describe_game(tr_hello *hello, const tr_world *world, tr_mode mode) {
    uint64_t *terms = hello->terms;
    const bool served = mode == TR_SERVER_MODE;
    terms[TR_AGREE_FIELDS] = tr_layout_hash(&world->registry.input);
    TR_EACH_TYPE(type, &world->registry.registered) {
        const tr_type_info *info = world->registry.types[type];
        if (info->category != TR_LOCAL) {
            terms[TR_AGREE_FIELDS] = with_fields(terms[TR_AGREE_FIELDS], type, info);
            terms[TR_AGREE_HOOKS] = with_hooks(terms[TR_AGREE_HOOKS], type, info, served);
            terms[TR_AGREE_RULES] = with_rules(terms[TR_AGREE_RULES], type, info, served);
        }
    }
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        const tr_system_info *system = world->logic->systems.items[rank];
        terms[TR_AGREE_SYSTEMS] = tr_term_chain(terms[TR_AGREE_SYSTEMS], system->name_hash, 0);
        terms[TR_AGREE_DECLARATIONS] = with_declaration(terms[TR_AGREE_DECLARATIONS], system);
    }
}
