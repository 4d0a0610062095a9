#include "script.h"

uint64_t script_number(script *s, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size && s->left > 0; i++, s->left--) {
        value |= (uint64_t)*s->at++ << 8 * i;
    }
    return value;
}

bool script_next(script *s, line *next) {
    if (s->left < LINE_HEAD) {
        return false;
    }
    next->verb = (verb)(script_number(s, 1) % VERB_COUNT);
    const size_t size = script_number(s, 2);
    next->body = (script){s->at, size < s->left ? size : s->left};
    s->at += next->body.left;
    s->left -= next->body.left;
    return true;
}

void append_number(memfile *t, uint64_t value, size_t size) {
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(value >> 8 * i);
    }
    memfile_append(t, bytes, size);
}

void append_line(memfile *t, verb what, memfile *body) {
    require(body->size <= UINT16_MAX, "a line of %zu bytes is too long", body->size);
    append_number(t, what, 1);
    append_number(t, body->size, 2);
    if (body->size > 0) {
        memfile_append(t, body->bytes, body->size);
    }
    memfile_free(body);
}
