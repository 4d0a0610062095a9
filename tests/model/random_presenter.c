#include "random_presenter.h"

#include "support/expect.h"

#include <inttypes.h>
#include <string.h>

#define check(a, condition) \
    require(condition, "seed %" PRIu64 ", tick %" PRIu64 ": %s", (a)->seed, tr_now((a)->world), #condition)

static void extend(trail *t, uint64_t x, uint64_t y, uint64_t z) {
    t->count++;
    t->hash = tr_rng_seed(tr_rng_seed(t->hash, x).state + y, z).state;
}

static mirrored *node_for(random_presenter *a, tr_id id) {
    uint32_t *number = tr_map_put(&a->numbers, &a->allocator, id.bits);
    check(a, number && TR_RESERVE(&a->allocator, a->nodes, a->nodes.count + 1));
    *number = *number ? *number : ++a->nodes.count;
    a->nodes.items[*number - 1].id = id;
    return &a->nodes.items[*number - 1];
}

static bool same_value(const void *x, const void *y) {
    return memcmp(x, y, sizeof(rg_value)) == 0;
}

static void add_sprite(random_presenter *a, mirrored *node) {
    if (node->sprite.bits) {
        a->returned++;
    } else {
        check(a, !node->buried || a->ids_recur);
        node->sprite = tr_add_component(a->world, node->id, a->sprite, &node->id);
    }
    check(a, node->sprite.bits && tr_same(tr_component(a->world, node->id, a->sprite), node->sprite));
}

static void on_change(tr_world *world, const tr_change *change, void *user) {
    random_presenter *a = user;
    mirrored *node = node_for(a, change->node);
    check(a, node->shown == (change->kind != TR_APPEARED));
    check(a, !node->shown || same_value(change->before, &node->value));
    check(a, change->kind != TR_CHANGED || change->moved || change->corrected ||
                 !same_value(change->before, change->after));
    if (change->kind == TR_APPEARED) {
        add_sprite(a, node);
    }
    if (change->corrected) {
        check(a, same_value(change->corrected, tr_read_at(world, node->id, change->type, a->shown_tick)));
        a->corrections++;
    }
    node->shown = change->kind != TR_VANISHED;
    check(a, tr_is_parked(world, node->sprite) == !node->shown);
    if (change->kind == TR_APPEARED || change->moved) {
        node->parent = change->parent;
        node->owner = tr_owner_of(world, node->id);
        node->role = tr_role_of(world, node->id);
        node->key = tr_key_of(world, node->id);
    }
    check(a, tr_same(change->parent, node->parent) && change->owner == node->owner && change->role == node->role &&
                 change->key == node->key);
    if (node->shown) {
        const void *then = change->before ? tr_read_at(world, node->id, change->type, a->shown_tick) : NULL;
        check(a, !then || change->corrected || same_value(then, change->before));
        node->value = *(const rg_value *)change->after;
    }
}

static void on_sprite_destroyed(tr_world *world, tr_id sprite, const void *value, void *user) {
    random_presenter *a = user;
    mirrored *node = node_for(a, *(const tr_id *)value);
    check(a, (!node->shown || a->closing) && tr_same(node->sprite, sprite) &&
                 tr_same(tr_parent_of(world, sprite), node->id));
    node->sprite = (tr_id){0};
    node->buried = true;
}

static void on_effect(tr_world *world, const tr_effect *effect, void *user) {
    random_presenter *a = user;
    const uint64_t payload = ((const rg_value *)effect->payload)->n;
    uint32_t *number = tr_map_put(&a->numbers, &a->allocator, effect->id.bits);
    check(a, number && TR_RESERVE(&a->allocator, a->effects, a->effects.count + 1));
    check(a, (*number == 0) == (effect->state == TR_PREDICTED));
    if (*number == 0) {
        check(a, effect->age == tr_now(world) - effect->tick);
        a->effects.items[a->effects.count++] = (heard_effect){TR_PREDICTED, payload};
        *number = a->effects.count;
        return;
    }
    heard_effect *heard = &a->effects.items[*number - 1];
    check(a, heard->state == TR_PREDICTED && effect->tick <= tr_final_tick(world));
    check(a, effect->changed == (payload != heard->payload));
    heard->state = effect->state;
    a->reworded += effect->changed;
    a->cancelled += effect->state == TR_CANCELLED;
    if (effect->state == TR_CONFIRMED) {
        extend(&a->confirmed, effect->id.bits + effect->cause.bits, effect->tick, payload);
    }
}

static void on_routed(tr_world *world, const tr_command *message, tr_status status, void *user) {
    random_presenter *a = user;
    check(a, message->tick <= tr_final_tick(world));
    a->dead_letters += status == TR_ERR_GONE;
    extend(&a->routed, message->to.bits + status, message->tick, ((const rg_value *)message->payload)->n);
}

void random_presenter_open(random_presenter *a, tr_world *world, const random_game *game) {
    *a = (random_presenter){.world = world, .seed = game->seed, .ids_recur = game->hash_mask != 0};
    tr_allocator_resolve(NULL, &a->allocator, NULL);
    a->sprite = tr_register(
        world, &(tr_type_desc){TR_STRUCT(tr_id), .destroy = on_sprite_destroyed, .user = a, .category = TR_LOCAL});
    for (uint16_t type = 1; type <= (uint16_t)RG_TYPES; type++) {
        require_ok(world, tr_listen(world, &(tr_listener_desc){{type}, .on_change = on_change, .user = a}));
    }
    for (uint16_t type = RG_EFFECTS; type < (uint16_t)RG_END; type++) {
        require_ok(world, tr_listen(world, &(tr_listener_desc){{type}, .on_effect = on_effect, .user = a}));
    }
    require_ok(world, tr_set_router(world, on_routed, a));
}

static uint32_t require_mirrored(random_presenter *a, tr_type type) {
    for (tr_span s = tr_query(a->world, &(tr_query_desc){.terms = {{type, TR_READ}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            const mirrored *node = node_for(a, s.ids[i]);
            check(a, node->shown && same_value(&node->value, (const rg_value *)s.read[0] + i));
            check(a, tr_same(node->parent, s.parents[i]) && node->owner == tr_owner_of(a->world, node->id));
        }
    }
    return tr_count(a->world, type);
}

void random_presenter_watch(random_presenter *a) {
    require_ok(a->world, tr_present(a->world));
    a->shown_tick = tr_now(a->world);
    uint32_t alive = 0;
    uint32_t shown = 0;
    uint32_t drawn = 0;
    for (uint16_t type = 1; type <= (uint16_t)RG_TYPES; type++) {
        alive += require_mirrored(a, (tr_type){type});
    }
    for (uint32_t i = 0; i < a->nodes.count; i++) {
        shown += a->nodes.items[i].shown;
    }
    for (tr_span s = tr_query(a->world, &(tr_query_desc){.terms = {{a->sprite, TR_READ}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++, drawn++) {
            check(a, tr_same(s.parents[i], ((const tr_id *)s.read[0])[i]) && tr_alive(a->world, s.parents[i]));
        }
    }
    check(a, shown == alive && drawn == alive);
}

void random_presenter_require_nothing_pending(const random_presenter *a) {
    for (uint32_t i = 0; i < a->nodes.count; i++) {
        check(a, a->nodes.items[i].shown == (a->nodes.items[i].sprite.bits != 0));
    }
    for (uint32_t i = 0; i < a->effects.count; i++) {
        check(a, a->effects.items[i].state != TR_PREDICTED);
    }
}

void random_presenter_close(random_presenter *a) {
    a->closing = true;
    tr_world_destroy(a->world);
    for (uint32_t i = 0; i < a->nodes.count; i++) {
        require(!a->nodes.items[i].sprite.bits, "seed %" PRIu64 ": a sprite was never destroyed", a->seed);
    }
    tr_map_release(&a->numbers, &a->allocator);
    tr_free(&a->allocator, a->nodes.items);
    tr_free(&a->allocator, a->effects.items);
}
