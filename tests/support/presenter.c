#include "presenter.h"

#include "expect.h"
#include "sim/src/base/hash.h"
#include "sim/src/store/world.h"

#include <inttypes.h>
#include <stdlib.h>

#define check(o, condition) \
    require(condition, "seed %" PRIu64 ", tick %" PRIu64 ": %s", (o)->seed, tr_now((o)->world), #condition)

static report_log *report_log_of(presenter *o, tr_id id) {
    uint32_t *number = tr_map_put(&o->numbers, &o->allocator, id.bits);
    check(o, number && TR_RESERVE(&o->allocator, o->report_logs, o->report_logs.count + 1));
    if (!*number) {
        o->report_logs.items[o->report_logs.count] = (report_log){.id = id, .type = tr_type_of(id)};
        *number = ++o->report_logs.count;
    }
    return &o->report_logs.items[*number - 1];
}

/* Without the padding. */
static uint64_t hash_of(const presenter *o, tr_type type, const void *value) {
    const tr_type_info *info = o->world->registry.types[type.number];
    const tr_layout *layout = info->category == TR_EFFECT ? &info->payload : &info->layout;
    uint8_t packed[TR_MAX_SENT_VALUE];
    tr_layout_pack(layout, packed, value, 1);
    return XXH3_64bits(packed, layout->packed_size);
}

static void on_change(tr_world *world, const tr_change *change, void *user) {
    presenter *o = user;
    report_log *node = report_log_of(o, change->node);
    check(o, node->shown == (change->kind != TR_APPEARED));
    check(o, !node->shown || hash_of(o, change->type, change->before) == node->value);
    check(o, !change->out_of_view || change->kind == TR_VANISHED);
    node->shown = change->kind != TR_VANISHED;
    node->appeared += change->kind == TR_APPEARED;
    node->vanished += !node->shown;
    node->left_view += change->out_of_view;
    node->corrected += change->corrected != NULL;
    node->parent = change->kind == TR_APPEARED || change->moved ? change->parent : node->parent;
    node->value = node->shown ? hash_of(o, change->type, change->after) : 0;
    if (node->shown && !node->sprite.bits) {
        node->sprite = tr_add_component(world, node->id, o->sprite, &node->id);
        node->sprites++;
    }
    check(o, node->sprite.bits && tr_is_parked(world, node->sprite) == !node->shown);
}

static void on_sprite_destroyed(tr_world *world, tr_id sprite, const void *value, void *user) {
    (void)world, (void)sprite;
    report_log_of(user, *(const tr_id *)value)->sprite = (tr_id){0};
}

static void on_effect(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    presenter *o = user;
    report_log *heard = report_log_of(o, effect->id);
    check(o, (heard->state == TR_PREDICTED) == (effect->state != TR_PREDICTED));
    heard->state = effect->state;
    heard->parent = effect->cause;
    heard->tick = effect->tick;
    heard->value = hash_of(o, effect->type, effect->payload);
    heard->predicted += effect->state == TR_PREDICTED;
    heard->confirmed += effect->state == TR_CONFIRMED;
    heard->cancelled += effect->state == TR_CANCELLED;
}

void presenter_open(presenter *o, tr_world *world, uint64_t seed) {
    *o = (presenter){.world = world, .seed = seed};
    tr_allocator_resolve(NULL, &o->allocator, NULL);
    o->sprite = tr_register(
        world, &(tr_type_desc){TR_STRUCT(tr_id), .destroy = on_sprite_destroyed, .user = o, .category = TR_LOCAL});
    for (tr_type type = {0}; (type = tr_next_type(world, type)).number;) {
        if (tr_category_of(world, type) == TR_SIMULATED) {
            require_ok(world, tr_listen(world, &(tr_listener_desc){type, .on_change = on_change, .user = o}));
        } else if (tr_category_of(world, type) == TR_EFFECT) {
            require_ok(world, tr_listen(world, &(tr_listener_desc){type, .on_effect = on_effect, .user = o}));
        }
    }
}

static void require_as_reported(presenter *o, tr_id id, tr_id parent) {
    tr_world *world = o->world;
    const report_log *node = report_log_of(o, id);
    const uint64_t key = tr_key_of(world, id);
    check(o, node->shown && node->value == hash_of(o, node->type, tr_read(world, id, node->type)));
    check(o, tr_same(node->parent, parent) && tr_same(tr_parent_of(world, id), parent));
    check(o, tr_same(tr_component(world, id, o->sprite), node->sprite));
    check(o, tr_role_of(world, id) == TR_CHILD || tr_same(tr_component(world, parent, node->type), id));
    check(o, key == 0 || tr_same(tr_find_child(world, parent, node->type, key), id));
}

/* Walks down from the scene, which must reach every node once. Returns how many are simulated. */
static uint32_t walk(presenter *o, uint32_t alive) {
    tr_id *ids = malloc((alive + 1) * sizeof *ids);
    uint32_t simulated = 0;
    size_t count = 1;
    check(o, ids);
    ids[0] = tr_scene(o->world);
    for (size_t at = 0; at < count; at++) {
        const size_t first = count;
        count += tr_components(o->world, ids[at], ids + count, alive + 1 - count);
        check(o, count <= alive + 1);
        count += tr_children(o->world, ids[at], ids + count, alive + 1 - count);
        check(o, count <= alive + 1);
        for (size_t i = first; i < count; i++) {
            if (tr_category_of(o->world, tr_type_of(ids[i])) == TR_SIMULATED) {
                require_as_reported(o, ids[i], ids[at]);
                simulated++;
            }
        }
    }
    free(ids);
    return simulated;
}

void presenter_watch(presenter *o) {
    uint32_t alive = 0;
    uint32_t simulated = 0;
    uint32_t shown = 0;
    require(!tr_present(o->world), "seed %" PRIu64 ": %s", o->seed, tr_world_error(o->world)->message);
    for (tr_type type = {0}; (type = tr_next_type(o->world, type)).number;) {
        const tr_category category = tr_category_of(o->world, type);
        const bool has_nodes = category != TR_EVENT && category != TR_COMMAND && category != TR_EFFECT;
        alive += has_nodes ? tr_count(o->world, type) : 0;
        simulated += category == TR_SIMULATED ? tr_count(o->world, type) : 0;
    }
    for (uint32_t i = 0; i < o->report_logs.count; i++) {
        shown += o->report_logs.items[i].shown;
    }
    check(o, walk(o, alive) == simulated && shown == simulated);
}

void presenter_close(presenter *o) {
    for (uint32_t i = 0; i < o->report_logs.count; i++) {
        require(!o->report_logs.items[i].sprite.bits, "seed %" PRIu64 ": a sprite was never destroyed", o->seed);
    }
    tr_map_release(&o->numbers, &o->allocator);
    tr_free(&o->allocator, o->report_logs.items);
    *o = (presenter){0};
}

report_log presenter_find(const presenter *o, tr_id id) {
    const uint32_t *number = tr_map_get(&o->numbers, id.bits);
    return number ? o->report_logs.items[*number - 1] : (report_log){0};
}

report_log presenter_total(const presenter *o, tr_type type) {
    report_log total = {.type = type};
    for (uint32_t i = 0; i < o->report_logs.count; i++) {
        const report_log *one = &o->report_logs.items[i];
        if (one->type.number == type.number) {
            total.id = one->id;
            total.appeared += one->appeared;
            total.vanished += one->vanished;
            total.left_view += one->left_view;
            total.corrected += one->corrected;
            total.sprites += one->sprites;
            total.predicted += one->predicted;
            total.confirmed += one->confirmed;
            total.cancelled += one->cancelled;
        }
    }
    return total;
}
