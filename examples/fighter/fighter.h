/* A fighting game for two seats. A jab is quick, a kick is long, and a throw beats a guard. Two rounds win a bout, and
 * then the next bout begins.
 *
 *     Scene
 *     ├─ component  Bout
 *     ├─ component  HitStop
 *     ├─ component  Bell (a timer, between rounds)
 *     └─ child      Fighter, one for each seat, which is its key and owner
 *        └─ component  Pad
 */
#ifndef FIGHTER_H
#define FIGHTER_H

#include <treering/treering.h>
#include <treering/typed.h>

#define SEATS 2
enum { FULL_HEALTH = 100, ROUNDS_TO_WIN = 2, ROUND_TICKS = 30 * 60 };
#define WALL TR_FIX(4) /* the stage runs from -WALL to WALL */

typedef enum Move { NO_MOVE, JAB, KICK, THROW, MOVE_COUNT } Move;

typedef struct MoveData {
    const char *name;
    uint8_t startup, active, recovery; /* in ticks, as are the next two */
    uint8_t hit_stop, stun;
    uint8_t damage;
    bool blockable;
    tr_fix reach, push;
} MoveData;

extern const MoveData MOVES[MOVE_COUNT];

typedef struct Input {
    int8_t walk; /* only its sign counts */
    bool guard;
    uint8_t move; /* the Move whose button is down */
} Input;

/* A seat's input, as state. A client gets no other seat's input, so it predicts the opponent from this. */
typedef Input Pad;

typedef enum Stance { STANDING, GUARDING, ATTACKING, BLOCK_STUN, HIT_STUN } Stance;

/* A press of a button. Its tick is the stamp of the sounds that it leads to. A rollback can delay an attack, but never
 * moves the press, and no later attack can inherit the stamp as it would a count. */
typedef struct Press {
    Move move;
    tr_tick tick;
} Press;

typedef struct Fighter {
    tr_fix x;
    Press attack;
    Press buffered; /* waits `buffer_left` ticks for the fighter to be free */
    int32_t health;
    Stance stance;
    Move held;
    uint8_t ticks_left; /* of the attack or the stun */
    uint8_t buffer_left;
    bool landed; /* the attack has already connected */
} Fighter;

/* The fighters and the round's clock stand still while `frozen` is set. */
typedef struct HitStop {
    uint8_t ticks_left;
    bool frozen;
} HitStop;

typedef enum Phase { RESTING, READY, FIGHTING } Phase;

typedef struct Bout {
    Phase phase;
    uint32_t round;
    uint32_t clock; /* ticks left in the round */
    uint8_t wins[SEATS];
} Bout;

/* An effect, to be played as soon as it is predicted. Its cause is the attacker. */
typedef enum Noise { WHOOSH, THUD, CLACK } Noise;
typedef struct Sound {
    Noise noise;
    Move move;
} Sound;

/* An effect, to be played only once it is confirmed: nobody can take back "K.O.". */
typedef enum Line { SAY_ROUND, SAY_FIGHT, SAY_KNOCKOUT, SAY_TIME, SAY_WINNER } Line;
typedef struct Call {
    Line line;
    uint32_t number; /* the round, or else the winner's seat, which is 0 for a draw */
} Call;

static const tr_type FIGHTER = {1}, PAD = {2}, HIT_STOP = {3}, BOUT = {4}, BELL = {5}, SOUND = {6}, CALL = {7};

/* With these, reading a node into the wrong struct does not compile. */
TR_TYPED(Fighter, FIGHTER);
TR_TYPED(Pad, PAD);
TR_TYPED(HitStop, HIT_STOP);
TR_TYPED(Bout, BOUT);

extern const tr_game fighter_game;

static inline tr_id fighter_of(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), FIGHTER, seat);
}

/* Fighters cannot pass each other, so seat 1 always faces right. */
static inline int8_t facing_of(tr_seat seat) {
    return seat == 1 ? 1 : -1;
}

#endif
