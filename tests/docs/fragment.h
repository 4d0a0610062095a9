/* The names that the manual's fragments take for granted. They are compiled, and never linked. */
#ifndef FRAGMENT_H
#define FRAGMENT_H

#include <treering/ice.h>
#include <treering/treering.h>

#include <stdio.h>

/* README.md */
extern bool online;
extern tr_seat my_seat;
tr_input_fn read_pad;
uint64_t steady_clock_ns(void);

/* check.md */
extern const tr_game my_game;

/* clips.md */
extern tr_clip *kill_cam;
extern uint64_t died_ns;

/* collision.md */
extern const tr_type COLLIDER, MOVER, TOUCH, TOUCH_EVENT, COIN, SCORE, PAST_COLLIDER;
extern tr_space solids;
extern tr_vec2 muzzle, aim;
extern tr_id shooter, coin_id;
extern tr_collider *platform;
extern tr_vec2 next_place;
tr_touch_fn collect;

/* connecting.md */
extern const char *my_name, *turn_password;
extern tr_ice *my_ice;
tr_signal_fn send_through_lobby;

/* entities.md */
extern tr_system chase_system;
tr_entity_fn move;

/* et.md */
extern const tr_type HUMAN, HEAD;

/* logic.md */
extern const tr_type HERO, BUFF;
extern tr_id hero_id;
tr_timer_fn wear_off;

/* model.md */
extern const tr_type UNIT, POSITION, VELOCITY;

/* peers.md */
extern const tr_game game;
tr_input_fn read_pad;
extern tr_peer *peer;
extern tr_match_event event;

/* physics.md */
extern const tr_type PHYSICS;
void *make_physics(void);
size_t save_physics(const void *physics, void *bytes, size_t capacity);
bool load_physics(void *physics, const void *bytes, size_t size);
void free_physics(void *physics);
tr_system_fn step_physics;

/* presentation.md */
extern const tr_type FOOTSTEP;
extern uint64_t now_ns;
tr_change_fn add_or_move_sprite;
tr_effect_fn play_sound;
void draw(tr_world *shown);

/* rollback.md */
typedef struct Input {
    int8_t thrust;
} Input;

/* servers.md */
extern tr_server *server;
extern tr_client *client;
extern tr_world *world;
extern const tr_type HITBOX, PAST_HITBOX, PLAYER;
extern tr_seat shooter_seat;
extern tr_vec2 ray;
tr_recall_fn test_hit;

/* space.md */
extern const tr_type ENEMY;
tr_system_fn explode;

/* transports.md */
extern tr_key key;
extern tr_error error;
extern tr_transport transport;

#endif
