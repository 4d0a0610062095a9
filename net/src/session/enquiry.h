/* The answering side of an enquiry. */
#ifndef TR_SESSION_ENQUIRY_H
#define TR_SESSION_ENQUIRY_H

#include "driver.h"

void tr_answer_send(const tr_driver *driver, tr_channel *channel, bool running, tr_seat own_seat, tr_seat offered);

#endif
