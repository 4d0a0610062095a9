/* A game of 100,000 nodes that is cheap enough to record for an hour: 50,000 herd animals with a Position each, of
 * which 64 walk in any tick. */
#ifndef VIEW_GAME_H
#define VIEW_GAME_H

#include <treering/game.h>

extern const tr_game view_game;

#endif
