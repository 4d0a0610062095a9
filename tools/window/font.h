/* A font of straight strokes, for printable ASCII. */
#ifndef FONT_H
#define FONT_H

#include <SDL.h>

/* Of one letter, at size 1. */
enum { FONT_WIDTH = 8, FONT_HEIGHT = 16 };

/* White letters on nothing. NULL leaves the reason in SDL_GetError. */
SDL_Texture *font_create_texture(SDL_Renderer *renderer);
/* Where a letter is in that texture, from 0 to 1. Any other byte gives a question mark. */
SDL_FRect font_find(char letter);

#endif
