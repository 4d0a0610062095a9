/* For a transport that puts the secure layer on top of itself. */
#ifndef TR_SECURE_EMBED_H
#define TR_SECURE_EMBED_H

#include <treering/secure.h>

/* Gets the user pointer of the transport below, once a caller has proved its key. False means that it is full. */
typedef bool tr_admit_fn(void *user, tr_connection connection);

/* The layer reports to `error` from now on, and leaves the failures of the transport below as that wrote them. */
void tr_secure_embed(tr_secure *secure, tr_admit_fn *admit, tr_error *error);

#endif
