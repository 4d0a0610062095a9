/* One seat's inputs and commands, from their arrival to their tick. The inputs go straight into the timeline. The
 * commands wait here, since a late one is delayed and not lost. */
#ifndef TR_INBOX_H
#define TR_INBOX_H

#include "command_budget.h"
#include "net/src/replication/wire.h"

typedef struct tr_inbox {
    tr_driver *driver;
    tr_seat seat;
    bool has_played;   /* an input of its own has been used, so a missing one is late */
    uint64_t newest;   /* the latest tick that has an input */
    uint64_t late;     /* how many inputs were */
    tr_bytes commands; /* each is its tick as a varint, and a blob */
} tr_inbox;

/* How many ticks ahead an input is taken. */
static inline uint32_t tr_input_horizon(const tr_driver *driver) {
    return TR_MAX(driver->tick_rate, 32);
}

/* Forgets all that has come from the seat. */
void tr_inbox_reset(tr_inbox *inbox);

/* These two are TR_ERR_DAMAGED, and change nothing, for a packet that makes no sense. */

/* Takes the `count` inputs up to tick `last` that follow a report's header. */
tr_status tr_inbox_receive_inputs(tr_inbox *inbox, uint64_t last, uint32_t count, tr_reader inputs);
/* TR_ERR_LIMIT if too many are waiting. */
tr_status tr_inbox_receive_commands(tr_inbox *inbox, tr_reader *reader);

/* Puts the commands of the next tick into the timeline, and takes them from `budget`. False if memory runs out. */
bool tr_inbox_supply(const tr_inbox *inbox, tr_command_budget *budget, tr_seat_tick *next);
/* Makes the next input zero if it would be a guess, and says whether it would. Guesses then stay zero until an input is
 * in time. */
bool tr_inbox_stop_guessing(tr_inbox *inbox);
/* Call once that tick has run, with the budget as it was before tr_inbox_supply. */
void tr_inbox_consume(tr_inbox *inbox, tr_command_budget *budget);

#endif
