#include "exchange.h"

static tr_status take_seat(void *user, tr_seat seat) {
    tr_receiver *receiver = ((const tr_exchange *)user)->receiver;
    tr_driver *driver = receiver->driver;
    if (seat == 0) {
        return TR_ERR_DAMAGED;
    }
    if (!tr_timeline_open(&driver->timeline, seat, driver->window + 1)) {
        return TR_ERR_NO_MEMORY;
    }
    tr_receiver_reset(receiver);
    tr_timeline_restart(&driver->timeline, seat, 0, NULL);
    driver->reached = driver->limit = 0;
    driver->accumulator = 0;
    receiver->seat = seat;
    return TR_OK;
}

static tr_status receive(void *user, uint8_t kind, tr_reader *reader) {
    const tr_exchange *exchange = user;
    tr_uplink *uplink = exchange->uplink;
    if (kind == TR_PACKET_STATE) {
        return uplink->state == TR_UPLINK_SEATED ? tr_receiver_read(exchange->receiver, &uplink->channel, reader)
                                                 : TR_OK;
    }
    const uint8_t *reading = kind == TR_PACKET_WAIT ? tr_get_bytes(reader, TR_READING_SIZE) : NULL;
    if (!reading) {
        return TR_ERR_DAMAGED;
    }
    tr_meter_read(uplink->driver->session, &uplink->channel, reading);
    return TR_OK;
}

const tr_uplink_handlers tr_exchange_handlers = {.seated = take_seat, .receive = receive};

static void send_report(const tr_exchange *exchange, uint64_t last_input, uint32_t input_count) {
    tr_uplink *uplink = exchange->uplink;
    const tr_driver *driver = uplink->driver;
    const tr_receiver *receiver = exchange->receiver;
    const tr_report report = {.stamp = (uint64_t)(tr_steady_clock(driver) * TR_CLOCK_PARTS),
                              .acks = receiver->acks,
                              .complete = receiver->complete.tick,
                              .drawn = (uint64_t)tr_client_clock_drawn(receiver->clock),
                              .oversize = receiver->oversize,
                              .finished = exchange->finished,
                              .last_input = last_input,
                              .input_count = input_count};
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_REPORT, false);
    tr_meter_write(driver->session, &uplink->channel, writer);
    tr_put_report(writer, &report);
    tr_uplink_put_inputs(uplink, writer, receiver->seat, last_input, input_count);
    tr_channel_send(driver->session, &uplink->channel, &packet);
}

/* A long frame can give more new inputs than one report holds. The oldest are needed first. */
void tr_exchange_report(const tr_exchange *exchange, uint64_t reported) {
    tr_uplink *uplink = exchange->uplink;
    const tr_receiver *receiver = exchange->receiver;
    const uint64_t last = tr_driver_known(uplink->driver, receiver->seat);
    if (!tr_uplink_take_report_turn(uplink, last != reported)) {
        return;
    }
    const uint64_t delivered = TR_MAX(receiver->newest_input, receiver->complete.tick);
    const uint32_t count = tr_uplink_count_inputs(uplink, receiver->seat, delivered);
    for (uint64_t sent = TR_MAX(reported, delivered); count > 0 && sent + count < last; sent += count) {
        send_report(exchange, sent + count, count);
    }
    send_report(exchange, last, count);
}
