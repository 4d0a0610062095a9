/* Ending a match. Each member backs its last checksum, and then tells everyone its *verdict*: the checksum that has
 * taken effect, or that none has although every member has voted. A machine's own result is confirmed as soon as
 * anyone's verdict is its checksum, and unconfirmed only once it has heard from all. */
#ifndef TR_PEER_VERDICT_H
#define TR_PEER_VERDICT_H

#include "mesh.h"

typedef struct tr_verdict {
    tr_mesh *mesh;
    tr_verdict_kind kind;
    uint64_t checksum;   /* with TR_AGREED */
    uint64_t pending_ns; /* the latest update that began without a result */
} tr_verdict;

/* Backs our checksum once the last tick is final, and sets the result when it is known. A failure is the session's. */
tr_status tr_verdict_update(tr_verdict *verdict);
/* Sends our verdict, if we are a member and the remote lacks it. */
void tr_verdict_send(const tr_verdict *verdict, tr_remote *remote);
tr_status tr_verdict_receive(tr_verdict *verdict, tr_remote *remote, tr_reader *reader);
/* Whether the remote needs nothing more from us to get its own result, or has been waited for long enough. */
bool tr_verdict_is_done_with(const tr_verdict *verdict, const tr_remote *remote);

#endif
