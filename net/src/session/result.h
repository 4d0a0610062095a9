/* A match's result, in every mode. Each call here that sets it does nothing once it is no longer pending. */
#ifndef TR_RESULT_H
#define TR_RESULT_H

#include "driver.h"

static inline bool tr_has_result(const tr_session *session) {
    return session->result.state != TR_RESULT_PENDING;
}

/* Confirms the checksum of the last tick, which has taken effect and is this machine's too. */
void tr_result_confirm(const tr_driver *driver, uint64_t checksum);
/* Confirms the world's own checksum if the last tick is final, for a machine that is the only voter. A failure is in
 * the session's error. */
tr_status tr_result_confirm_alone(const tr_driver *driver);
/* Compares our checksum of the last tick with the one that has taken effect, and sets the result either way. */
void tr_result_compare(const tr_driver *driver, uint64_t ours, uint64_t agreed);
/* Leaves our checksum of the last tick unconfirmed. */
void tr_result_deny(const tr_driver *driver, tr_result_reason reason, uint64_t ours, const char *message);
/* Ends the match without a checksum, for a machine that will never have the result. */
void tr_result_cut_off(const tr_driver *driver, const char *message);

/* Tells another machine the checksum that has taken effect. False if the transport did not take it. */
bool tr_result_send(tr_session *session, tr_channel *channel, uint64_t checksum);
/* Reads the body of a TR_PACKET_RESULT. False, and no change, if it is damaged. */
bool tr_result_read(tr_reader *reader, uint64_t *checksum);

#endif
