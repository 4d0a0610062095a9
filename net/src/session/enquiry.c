#include "enquiry.h"

#include <treering/enquiry.h>

#define TIMEOUT_NS (6 * TR_SECOND_NS)

enum { IS_SERVER = 1, IS_RUNNING = 2, HAS_SETUP = 4, IS_RELAY = 8, MAX_SETUP = TR_MAX_PACKET_BODY - 256 };

struct tr_enquiry {
    tr_session session;
    tr_channel channel;
    bool wants_seat, question_due;
    tr_status status; /* TR_ERR_BUSY while it waits */
    tr_answer answer;
    char game[TR_MAX_NAME + 1];
    uint8_t setup[MAX_SETUP];
};

void tr_answer_send(const tr_driver *driver, tr_channel *channel, bool running, tr_seat own_seat, tr_seat offered) {
    const tr_world *world = driver->world;
    const tr_origin *origin = tr_origin_of(world);
    const bool has_setup = origin->setup.count <= MAX_SETUP;
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_ANSWER, true);
    const uint64_t numbers[] = {(driver->config.mode == TR_PEER_MODE ? 0U : IS_SERVER) |
                                    (driver->config.mode == TR_RELAY_MODE ? IS_RELAY : 0U) |
                                    (running ? IS_RUNNING : 0U) | (has_setup ? HAS_SETUP : 0U),
                                tr_seat_count(world),
                                driver->config.late_seats,
                                tr_location_of(tr_scene(world)),
                                origin->first_tick,
                                driver->config.ticks,
                                driver->config.window,
                                own_seat,
                                offered};
    for (size_t i = 0; i < TR_COUNT_OF(numbers); i++) {
        tr_put_varint(writer, numbers[i]);
    }
    tr_put_blob(writer, origin->game, strlen(origin->game));
    tr_put_blob(writer, origin->setup.items, has_setup ? origin->setup.count : 0);
    tr_channel_send(driver->session, channel, &packet);
}

static tr_status read_answer(tr_enquiry *enquiry, tr_reader *reader) {
    tr_answer *answer = &enquiry->answer;
    const uint64_t flags = tr_get_varint(reader);
    *answer = (tr_answer){.is_server = flags & IS_SERVER,
                          .running = flags & IS_RUNNING,
                          .is_relay = flags & IS_RELAY,
                          .game = enquiry->game,
                          .match.setup = enquiry->setup};
    answer->match.seats = tr_get_up_to(reader, answer->is_server ? TR_MAX_SEATS : TR_MAX_PEERS);
    answer->match.late_seats = tr_get_up_to(reader, answer->match.seats);
    answer->match.location = tr_get_up_to(reader, TR_MAX_LOCATION);
    answer->match.first_tick = tr_get_varint(reader);
    answer->ticks = tr_get_varint(reader);
    answer->window = tr_get_up_to(reader, TR_MAX_WINDOW);
    answer->own_seat = (tr_seat)tr_get_up_to(reader, answer->match.seats);
    answer->seat = (tr_seat)tr_get_up_to(reader, answer->match.seats);
    tr_get_text(reader, enquiry->game, sizeof enquiry->game);
    const tr_reader setup = tr_get_blob(reader, MAX_SETUP);
    if (reader->failed) {
        return tr_error_set(&enquiry->session.error, TR_ERR_MISMATCH, "the answer makes no sense to this version");
    }
    answer->match.setup_size = tr_reader_left(&setup);
    tr_copy(enquiry->setup, setup.at, (uint32_t)answer->match.setup_size);
    return flags & HAS_SETUP
               ? TR_OK
               : tr_error_set(&enquiry->session.error, TR_ERR_LIMIT,
                              "the match's setup is more than the %d bytes that an answer carries", MAX_SETUP);
}

static tr_status handle(void *user, const tr_transport_event *event) {
    tr_enquiry *enquiry = user;
    tr_reader reader;
    if (event->connection.number != enquiry->channel.connection.number) {
        if (event->kind == TR_TRANSPORT_CONNECTED) {
            tr_session_disconnect(&enquiry->session, event->connection);
        }
    } else if (event->kind == TR_TRANSPORT_CONNECTED) {
        enquiry->question_due = true;
    } else if (event->kind == TR_TRANSPORT_DISCONNECTED) {
        enquiry->channel.connection.number = 0;
    } else if (tr_channel_unseal(&enquiry->session, &enquiry->channel, event, &reader) == TR_PACKET_ANSWER) {
        enquiry->status = read_answer(enquiry, &reader);
    }
    return TR_OK;
}

tr_enquiry *tr_enquiry_create(const tr_enquiry_desc *desc, tr_error *error) {
    tr_enquiry *enquiry = TR_REQUIRE_RESERVED(desc, error)
                              ? NULL
                              : tr_session_create(sizeof *enquiry, &desc->transport, &desc->allocator, 0, 0, error);
    if (!enquiry) {
        return NULL;
    }
    enquiry->wants_seat = desc->wants_seat;
    enquiry->status = TR_ERR_BUSY;
    if (tr_channel_dial(&enquiry->session, &enquiry->channel, desc->address, error)) {
        tr_enquiry_destroy(enquiry);
        return NULL;
    }
    return enquiry;
}

static void hang_up(tr_enquiry *enquiry) {
    if (enquiry->channel.connection.number) {
        tr_bye_send(&enquiry->session, &enquiry->channel, TR_BYE_QUIETLY);
        enquiry->channel.connection.number = 0;
    }
}

void tr_enquiry_destroy(tr_enquiry *enquiry) {
    if (enquiry) {
        hang_up(enquiry);
        tr_session_destroy(&enquiry->session);
    }
}

static void update(tr_enquiry *enquiry, uint64_t now_ns) {
    tr_session *session = &enquiry->session;
    tr_session_begin_update(session, now_ns);
    tr_session_receive(session, handle, enquiry);
    if (enquiry->status == TR_ERR_BUSY && (!enquiry->channel.connection.number || session->now_ns > TIMEOUT_NS)) {
        enquiry->status = tr_error_set(&session->error, TR_ERR_TRANSPORT, "no answer came");
    }
    if (enquiry->status != TR_ERR_BUSY) {
        hang_up(enquiry);
    } else if (enquiry->question_due) {
        tr_packet packet;
        tr_put_varint(tr_packet_begin(&packet, TR_PACKET_ENQUIRY, true), enquiry->wants_seat);
        enquiry->question_due = !tr_channel_send(session, &enquiry->channel, &packet);
    }
    tr_session_end_update(session, TR_OK);
}

tr_status tr_enquiry_update(tr_enquiry *enquiry, uint64_t now_ns) {
    if (enquiry->status == TR_ERR_BUSY) {
        update(enquiry, now_ns);
    }
    return enquiry->status == TR_ERR_BUSY ? TR_OK : enquiry->status;
}

const tr_answer *tr_enquiry_answer(const tr_enquiry *enquiry) {
    return enquiry->status ? NULL : &enquiry->answer;
}

const tr_error *tr_enquiry_error(const tr_enquiry *enquiry) {
    return &enquiry->session.error;
}
