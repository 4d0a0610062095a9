#include "oracle.h"

#include "expect.h"
#include "memfile.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A node, or one of its values. */
typedef struct line {
    char text[160];
    uint32_t depth;
    tr_id child; /* the node, if that is its role */
    bool is_node, hidden, picked, shown;
} line;

typedef struct listing {
    const oracle_rules *rules;
    bool is_client; /* which must hold nothing to leave out */
    tr_world *world;
    tr_seat seat;
    tr_walk_node node;
    memfile lines;
} listing;

static size_t count_of(const listing *l) {
    return l->lines.size / sizeof(line);
}

static line *line_at(const listing *l, size_t index) {
    return (line *)l->lines.bytes + index;
}

static bool is_withheld(const listing *l, const char *field) {
    const oracle_rules *rules = l->rules;
    const bool owns = l->node.owner == l->seat;
    const tr_predict_mode predicted = field && rules->predicted ? rules->predicted(l->node.type, rules->user) : 0;
    if (l->is_client && predicted != TR_PREDICT_ALL && !(predicted == TR_PREDICT_OWN && owns)) {
        return false;
    }
    const tr_audience audience = rules->audience(l->node.type, field, rules->user);
    return audience == TR_TO_NOBODY || (audience == TR_TO_OWNER && !owns);
}

/* A snapshot sorts the siblings afresh, so it would not show that the world has linked them in another order. */
static bool is_linked_in_order(const listing *l, const tr_walk_node *node) {
    for (size_t at = count_of(l); at-- > 0 && line_at(l, at)->depth >= node->depth;) {
        const line *before = line_at(l, at);
        if (before->depth == node->depth && tr_type_of(before->child).number == node->type.number) {
            return tr_same(tr_next_sibling(l->world, before->child), node->id);
        }
    }
    return tr_same(tr_first_child(l->world, node->parent, node->type), node->id);
}

static bool list_node(const tr_walk_node *node, void *user) {
    listing *l = user;
    l->node = *node;
    line added = {.depth = node->depth, .child = node->role == TR_CHILD ? node->id : (tr_id){0}, .is_node = true};
    /* Each world has foreign state of its own. */
    added.hidden = node->category == TR_FOREIGN ||
                   (!l->is_client && node->category != TR_SIMULATED && node->category != TR_TIMER) ||
                   is_withheld(l, NULL);
    added.picked = !added.hidden && (l->is_client || l->rules->picks(l->world, l->seat, node->id, l->rules->user));
    const bool astray = l->is_client && !added.hidden && added.child.bits && !is_linked_in_order(l, node);
    (void)snprintf(added.text, sizeof added.text, "%s%s %" PRIx64 " on %" PRIx64 ", role %d, key %" PRIu64 ", owner %d",
                   astray ? "out of order " : "", node->type_name, node->id.bits, node->parent.bits, node->role,
                   node->key, node->owner);
    memfile_append(&l->lines, &added, sizeof added);
    return true;
}

static bool list_value(const tr_walk_value *value, void *user) {
    listing *l = user;
    line added = {.depth = l->node.depth + 1};
    uint64_t number = 0;
    for (uint32_t i = is_withheld(l, value->field) ? 0 : value->size; i-- > 0;) {
        number = (number << 8 | number >> 56) ^ ((const uint8_t *)value->packed)[i];
    }
    (void)snprintf(added.text, sizeof added.text, "%s %" PRIx64 ".%s = %" PRIx64, l->node.type_name, l->node.id.bits,
                   value->field, number);
    /* The order in which timers were started is each machine's own count. */
    if (strcmp(value->field, "(pending).order") != 0) {
        memfile_append(&l->lines, &added, sizeof added);
    }
    return true;
}

static size_t end_of_subtree(const listing *l, size_t root) {
    size_t end = root + 1;
    while (end < count_of(l) && line_at(l, end)->depth > line_at(l, root)->depth) {
        end++;
    }
    return end;
}

/* Marks the lines of a subtree that are shown, and returns whether its root is. */
static bool show(listing *l, size_t root, bool within_pick) { /* NOLINT(misc-no-recursion): test trees are shallow */
    line *node = line_at(l, root);
    const size_t end = end_of_subtree(l, root);
    within_pick |= node->picked;
    node->shown = within_pick && !node->hidden;
    for (size_t at = root + 1; at < end && !node->hidden; at = end_of_subtree(l, at)) {
        node->shown |= line_at(l, at)->is_node && show(l, at, within_pick);
    }
    for (size_t at = root + 1; at < end && !line_at(l, at)->is_node; at++) {
        line_at(l, at)->shown = node->shown;
    }
    return node->shown;
}

static listing list(const oracle_rules *rules, bool is_client, tr_world *world, tr_seat seat) {
    listing l = {.rules = rules, .is_client = is_client, .world = world, .seat = seat};
    tr_error error;
    tr_snapshot *snapshot = tr_snapshot_take(world, tr_now(world), NULL, 0);
    require(snapshot, "%s", tr_world_error(world)->message);
    require(!tr_snapshot_walk(snapshot, list_node, list_value, &l, &error), "%s", error.message);
    tr_snapshot_destroy(snapshot);
    for (size_t at = 0; at < count_of(&l); at = end_of_subtree(&l, at)) {
        show(&l, at, false);
    }
    return l;
}

static const line *next_shown(const listing *l, size_t *at) {
    while (*at < count_of(l) && !line_at(l, *at)->shown) {
        ++*at;
    }
    return *at < count_of(l) ? line_at(l, (*at)++) : NULL;
}

oracle_verdict oracle_judge(const oracle_rules *rules, tr_world *server, tr_world *client, tr_seat seat) {
    listing truth = list(rules, false, server, seat);
    listing copy = list(rules, true, client, seat);
    oracle_verdict verdict = {0};
    for (size_t i = 0, j = 0; i < count_of(&truth) || j < count_of(&copy);) {
        const line *expected = next_shown(&truth, &i);
        const line *held = next_shown(&copy, &j);
        const char *texts[] = {expected ? expected->text : "nothing more", held ? held->text : "nothing more"};
        verdict.visible += expected && expected->is_node;
        if (!verdict.difference[0] && strcmp(texts[0], texts[1]) != 0) {
            (void)snprintf(verdict.difference, sizeof verdict.difference, "the server has %s; the client has %s",
                           texts[0], texts[1]);
        }
    }
    memfile_free(&truth.lines);
    memfile_free(&copy.lines);
    return verdict;
}

static bool picks_everything(tr_world *world, tr_seat seat, tr_id node, const void *user) {
    (void)seat, (void)user;
    return tr_alive(world, node);
}

static tr_audience to_everyone(tr_type type, const char *field, const void *user) {
    (void)type, (void)field, (void)user;
    return TR_TO_VIEWERS;
}

const oracle_rules oracle_hides_nothing = {picks_everything, to_everyone};
