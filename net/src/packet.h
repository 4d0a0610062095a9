/* The messages of a peer match, as bytes. docs/peers.md gives the format. Ticks count from the start of the match. */
#ifndef TR_PACKET_H
#define TR_PACKET_H

#include "input_log.h"

#include "sim/src/cursor.h"

typedef enum tr_packet_kind {
    TR_PACKET_HELLO = 1,
    TR_PACKET_INPUTS = 2,
    TR_PACKET_INPUTS_AND_CHECK = 3
} tr_packet_kind;

/* What two peers must agree on, each as a number or a hash. */
typedef enum tr_term_of_match {
    TR_AGREE_PROTOCOL,
    TR_AGREE_GAME,
    TR_AGREE_VERSION,
    TR_AGREE_TICK_RATE,
    TR_AGREE_FIELDS,
    TR_AGREE_SYSTEMS,
    TR_AGREE_ASSETS,
    TR_AGREE_SEATS,
    TR_AGREE_TICKS,
    TR_AGREE_SETUP,
    TR_AGREE_STATE,
    TR_AGREE_COUNT
} tr_term_of_match;

typedef struct tr_hello {
    tr_seat seat;
    uint64_t terms[TR_AGREE_COUNT];
} tr_hello;

/* A checksum of a final tick. Tick 0 stands for none. */
typedef struct tr_tick_sum {
    uint64_t tick, checksum;
} tr_tick_sum;

typedef struct tr_inputs_packet {
    uint64_t first;        /* the tick of the first input */
    uint64_t acknowledged; /* the sender has the receiver's inputs up to here */
    tr_tick_sum check;
    tr_reader runs; /* when read: known to be whole */
} tr_inputs_packet;

/* Bytes of one seat's commands in one tick. With the largest input, they still fit in a packet. */
enum { TR_MAX_RUN_COMMANDS = 512 };

/* Ticks with the same input. Only the first can have commands. */
typedef struct tr_run {
    uint64_t length;
    const uint8_t *input, *commands;
    uint32_t commands_size;
} tr_run;

/* Each writes at most TR_MAX_PACKET bytes, and returns how many. */
size_t tr_hello_write(const tr_hello *hello, uint8_t *bytes);
/* Takes as many of the seat's inputs from `packet->first` on as fit, and moves `first` past them. */
size_t tr_inputs_write(tr_inputs_packet *packet, const tr_input_log *log, tr_seat seat, uint8_t *bytes);

/* Checks the trailing hash, and leaves the reader on the rest. Returns the kind, or 0 for a damaged packet. */
uint8_t tr_packet_open(const uint8_t *bytes, size_t size, tr_reader *reader);
bool tr_hello_read(tr_reader *reader, tr_hello *hello);
/* False at the end, or if the reader fails. */
bool tr_run_read(tr_reader *reader, uint32_t input_size, tr_run *run);
bool tr_inputs_read(tr_reader *reader, uint8_t kind, uint32_t input_size, tr_inputs_packet *packet);

#endif
