/* The protocol's hash H. It is not inline, so that net has one copy of XXH3. */
#ifndef TR_REPLICATION_HASH_H
#define TR_REPLICATION_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t tr_wire_hash(const void *bytes, size_t size);
uint64_t tr_wire_hash_text(const char *text);

#endif
