/* What the writer and the reader of packets share. */
#ifndef TR_CONNECTION_PACKET_H
#define TR_CONNECTION_PACKET_H

#include "state.h"

#include "sim/src/base/hash.h"

/* A frame begins with a varint. From TR_FRAME_MESSAGE on, it also gives the size of an unreliable message. */
typedef enum tr_frame_kind {
    TR_FRAME_STREAM = 0,
    TR_FRAME_ACK = 1,
    TR_FRAME_CLOSE = 2,
    TR_FRAME_CLOSED = 3,
    TR_FRAME_CHALLENGE = 4,
    TR_FRAME_RESPONSE = 5,
    TR_FRAME_HEAD = 6,
    TR_FRAME_TAIL = 7,
    TR_FRAME_MESSAGE = 8
} tr_frame_kind;

enum { TR_ID_SIZE = 4, TR_NUMBER_SIZE = TR_PACKET_HEADER - TR_ID_SIZE, TR_CHECKSUM_SIZE = 4, TR_TOKEN_SIZE = 8 };

/* Returns the size of the tag or checksum that ends a packet. */
static inline size_t tr_packet_trailer(const tr_udp *udp) {
    return udp->encryption ? TR_MAC_SIZE : TR_CHECKSUM_SIZE;
}

/* For an unencrypted packet. The seed ties it to one connection and direction. */
static inline uint32_t tr_packet_checksum(const tr_key *key, uint64_t number, const uint8_t *packet, size_t size) {
    return (uint32_t)XXH3_64bits_withSeed(packet, size, tr_load_le(key->bytes, 8) + number);
}

#endif
