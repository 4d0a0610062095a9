/* Every target's input is a script: a byte of options, and then lines. A line is a verb, a `u16` size and a body.
 * Any bytes are a script. It holds no checksum, seal or compression: the target adds those. */
#ifndef FUZZ_SCRIPT_H
#define FUZZ_SCRIPT_H

#include "support/expect.h"
#include "support/memfile.h"

typedef enum verb {
    /* These add to a file. */
    DO_BYTES,      /* as they are */
    DO_HEADER,     /* the file's, without its check */
    DO_CHUNK,      /* u8 kind, u8 flags, u64 tick, content */
    DO_COMPRESSED, /* the same */
    DO_CLAIM,      /* a chunk's header up to its hash, which may lie, and then the body as stored */
    DO_ENDING,     /* u64 last tick: the true index and end */
    /* These are what a transport brings. All but the first start with the u8 number of a wire. */
    DO_FRAME,    /* u8 time since the last one, in steps of 5 ms; u8 1 if sending fails in this frame */
    DO_CONNECT,  /* u16 identity */
    DO_HANG_UP,  /* nothing */
    DO_PACKET,   /* without its seal */
    DO_UNSEALED, /* a packet as it is */
    DO_STATE,    /* u8 purpose, u64 tick: the file so far, as one fragment */
    VERB_COUNT
} verb;

enum { LINE_HEAD = 3, FRAME_STEP_NS = 5000000 };

typedef struct script {
    const uint8_t *at;
    size_t left;
} script;

typedef struct line {
    verb verb;
    script body;
} line;

/* Little-endian. What lies past the end is zero. */
uint64_t script_number(script *s, size_t size);
/* False at the end. */
bool script_next(script *s, line *next);

void append_number(memfile *t, uint64_t value, size_t size);
/* Copies `body` into a new line, and frees it. */
void append_line(memfile *t, verb what, memfile *body);

#endif
