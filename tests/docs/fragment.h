/* The names that the manual's fragments take for granted. They are compiled, and never linked. */
#ifndef FRAGMENT_H
#define FRAGMENT_H

#include <treering/treering.h>

#include <stdio.h>

/* check.md */
extern const tr_game my_game;

/* peers.md */
extern tr_peer *peer;
extern tr_match_event event;

/* servers.md */
extern tr_world *world;
extern const tr_type HITBOX, PAST_HITBOX;
extern tr_seat shooter_seat;
extern tr_vec2 ray;
tr_recall_fn test_hit;

/* transports.md */
extern tr_key key;
extern tr_error error;

#endif
