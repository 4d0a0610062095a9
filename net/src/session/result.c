#include "result.h"

#include <treering/checksum.h>

#include <inttypes.h>
#include <stdio.h>

static void set_result(const tr_driver *driver, tr_result_reason reason, uint64_t checksum, const char *message) {
    tr_match_result *result = &driver->session->result;
    if (tr_has_result(driver->session)) {
        return;
    }
    *result = (tr_match_result){.state = reason ? TR_RESULT_UNCONFIRMED : TR_RESULT_CONFIRMED,
                                .reason = reason,
                                .tick = reason == TR_CUT_OFF ? tr_final_tick(driver->world)
                                                             : driver->first_tick + driver->last_tick,
                                .checksum = checksum};
    (void)snprintf(result->message, sizeof result->message, "%s", message);
}

void tr_result_confirm(const tr_driver *driver, uint64_t checksum) {
    set_result(driver, TR_NO_REASON, checksum, "");
}

tr_status tr_result_confirm_alone(const tr_driver *driver) {
    if (tr_has_result(driver->session) || tr_driver_final(driver) != driver->last_tick) {
        return TR_OK;
    }
    uint64_t checksum = 0;
    const tr_status status = tr_checksum(driver->world, tr_final_tick(driver->world), &checksum);
    if (!status) {
        tr_result_confirm(driver, checksum);
    }
    return tr_driver_check(driver, status);
}

void tr_result_compare(const tr_driver *driver, uint64_t ours, uint64_t agreed) {
    char message[sizeof driver->session->result.message];
    (void)snprintf(message, sizeof message, "the match has ended with another checksum, %016" PRIx64, agreed);
    set_result(driver, ours == agreed ? TR_NO_REASON : TR_OTHER_CHECKSUM, ours, ours == agreed ? "" : message);
}

void tr_result_deny(const tr_driver *driver, tr_result_reason reason, uint64_t ours, const char *message) {
    set_result(driver, reason, ours, message);
}

void tr_result_cut_off(const tr_driver *driver, const char *message) {
    set_result(driver, TR_CUT_OFF, 0, message);
}

bool tr_result_send(tr_session *session, tr_channel *channel, uint64_t checksum) {
    tr_packet packet;
    tr_put_number(tr_packet_begin(&packet, TR_PACKET_RESULT, true), checksum, 8);
    return tr_channel_send(session, channel, &packet);
}

bool tr_result_read(tr_reader *reader, uint64_t *checksum) {
    const uint64_t value = tr_get_number(reader, 8);
    const bool whole = !reader->failed && !tr_reader_has_more(reader);
    *checksum = whole ? value : *checksum;
    return whole;
}
