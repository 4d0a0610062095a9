/* Addresses as text, as one machine passes them to another. */
#ifndef TR_ADDRESS_TEXT_H
#define TR_ADDRESS_TEXT_H

#include <treering/transport.h>

/* Makes an address that `sender` has passed on usable here. A loopback address means the sender's machine, so it gets
 * the sender's host, unless that is this machine. `own` is this side's address as the sender sees it, or empty. */
void tr_address_localize(char address[TR_MAX_ADDRESS + 1], const char *sender, const char *own);

#endif
