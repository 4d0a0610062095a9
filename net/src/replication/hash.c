#include "hash.h"

#include "sim/src/base/hash.h"

uint64_t tr_wire_hash(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}

uint64_t tr_wire_hash_text(const char *text) {
    return tr_wire_hash(text, strlen(text));
}
