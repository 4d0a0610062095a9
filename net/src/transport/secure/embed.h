/* Lets a transport put the secure layer on top of itself, as the UDP transport does. */
#ifndef TR_SECURE_EMBED_H
#define TR_SECURE_EMBED_H

#include <treering/secure.h>

/* Asks the transport below to admit a caller that has proved its key. `user` is that transport's user pointer. Returns
 * false if the transport is full. */
typedef bool tr_admit_fn(void *user, tr_connection connection);

/* Makes the layer report its failures to `error`, which it shares with the transport below. The layer does not
 * overwrite the messages of that transport's own failures. */
void tr_secure_embed(tr_secure *secure, tr_admit_fn *admit, tr_error *error);

#endif
