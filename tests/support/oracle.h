/* What a seat may see, worked out from the server's world and the game's rules by public calls alone. */
#ifndef ORACLE_H
#define ORACLE_H

#include <treering/treering.h>

typedef struct oracle_rules {
    /* Whether the game's view adds this very node. */
    bool (*picks)(tr_world *world, tr_seat seat, tr_id node, const void *user);
    /* Who gets a type if `field` is NULL, and otherwise a field such as "at.x". */
    tr_audience (*audience)(tr_type type, const char *field, const void *user);
    const void *user;
    /* Optional. A client that predicts a node may have written the fields that it does not get. */
    tr_predict_mode (*predicted)(tr_type type, const void *user);
} oracle_rules;

/* The rules of a game without a view or audiences. */
extern const oracle_rules oracle_hides_nothing;

typedef struct oracle_verdict {
    uint32_t visible;
    char difference[400]; /* the first, or empty */
} oracle_verdict;

/* Compares every node's id, place among its siblings, key, owner and fields. */
oracle_verdict oracle_judge(const oracle_rules *rules, tr_world *server, tr_world *client, tr_seat seat);

#endif
