#ifndef TR_AUTHORITY_H
#define TR_AUTHORITY_H

#include "driver.h"

/* The server's policy for the driver: it decides what each tick gets, and never waits. Its user is the tr_clients. */
extern const tr_policy tr_server_policy;

#endif
