#include "greeting.h"

#include <treering/enquiry.h>

#define PATIENCE_NS (6 * TR_SECOND_NS)

enum { IS_SERVER = 1, IS_RUNNING = 2, HAS_SETUP = 4, MOST_SETUP = TR_MESSAGE_ROOM - 256 };

struct tr_enquiry {
    tr_port port;
    tr_channel channel;
    bool wants_seat, owes_question;
    tr_status status; /* TR_ERR_BUSY while it waits */
    tr_answer answer;
    char game[TR_MAX_NAME + 1];
    uint8_t setup[MOST_SETUP];
};

void tr_answer_send(tr_port *port, tr_channel *channel, const tr_world *world, const tr_charter *charter, bool running,
                    tr_seat own_seat, tr_seat offered) {
    const tr_origin *origin = &world->registry.origin;
    const bool has_setup = origin->setup.count <= MOST_SETUP;
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_ANSWER, true);
    const uint64_t numbers[] = {(charter->mode == TR_SERVER_MODE ? IS_SERVER : 0U) | (running ? IS_RUNNING : 0U) |
                                    (has_setup ? HAS_SETUP : 0U),
                                world->registry.seats,
                                charter->late_seats,
                                world->store.location,
                                origin->first_tick,
                                charter->ticks,
                                charter->window,
                                own_seat,
                                offered};
    for (size_t i = 0; i < TR_COUNT_OF(numbers); i++) {
        tr_put_varint(writer, numbers[i]);
    }
    tr_put_blob(writer, origin->game, strlen(origin->game));
    tr_put_blob(writer, origin->setup.items, has_setup ? origin->setup.count : 0);
    tr_channel_send(port, channel, &packet);
}

static tr_status read_answer(tr_enquiry *enquiry, tr_reader *reader) {
    tr_answer *answer = &enquiry->answer;
    const uint64_t flags = tr_get_varint(reader);
    *answer = (tr_answer){.is_server = flags & IS_SERVER,
                          .running = flags & IS_RUNNING,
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
    const tr_reader setup = tr_get_blob(reader, MOST_SETUP);
    if (reader->failed) {
        return tr_error_set(&enquiry->port.error, TR_ERR_MISMATCH, "the answer makes no sense to this version");
    }
    answer->match.setup_size = tr_reader_left(&setup);
    tr_copy(enquiry->setup, setup.at, (uint32_t)answer->match.setup_size);
    return flags & HAS_SETUP
               ? TR_OK
               : tr_error_set(&enquiry->port.error, TR_ERR_LIMIT,
                              "the match's setup is more than the %d bytes that an answer carries", MOST_SETUP);
}

static tr_status handle(void *user, const tr_transport_event *event) {
    tr_enquiry *enquiry = user;
    tr_reader reader;
    if (event->connection.number != enquiry->channel.connection.number) {
        if (event->kind == TR_TRANSPORT_CONNECTED) {
            enquiry->port.transport.disconnect(enquiry->port.transport.user, event->connection);
        }
    } else if (event->kind == TR_TRANSPORT_CONNECTED) {
        enquiry->owes_question = true;
    } else if (event->kind == TR_TRANSPORT_DISCONNECTED) {
        enquiry->channel.connection.number = 0;
    } else if (tr_channel_open(&enquiry->port, &enquiry->channel, event, &reader) == TR_PACKET_ANSWER) {
        enquiry->status = read_answer(enquiry, &reader);
    }
    return TR_OK;
}

tr_enquiry *tr_enquiry_create(const tr_enquiry_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (TR_REQUIRE_RESERVED(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_enquiry *enquiry = tr_alloc_zero(&allocator, 1, sizeof *enquiry);
    if (!enquiry) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for an enquiry");
        return NULL;
    }
    enquiry->wants_seat = desc->wants_seat;
    enquiry->status = TR_ERR_BUSY;
    tr_status status = tr_port_init(&enquiry->port, &desc->transport, &allocator, 0, 0, error);
    status = status ? status : tr_channel_dial(&enquiry->port, &enquiry->channel, desc->address, error);
    if (status) {
        tr_enquiry_destroy(enquiry);
        return NULL;
    }
    return enquiry;
}

static void hang_up(tr_enquiry *enquiry) {
    if (enquiry->channel.connection.number) {
        tr_bye_send(&enquiry->port, &enquiry->channel, TR_BYE_QUIETLY);
        enquiry->channel.connection.number = 0;
    }
}

void tr_enquiry_destroy(tr_enquiry *enquiry) {
    if (enquiry) {
        const tr_allocator allocator = enquiry->port.allocator;
        hang_up(enquiry);
        tr_port_release(&enquiry->port);
        tr_free(&allocator, enquiry);
    }
}

static void pursue(tr_enquiry *enquiry, uint64_t now_ns) {
    tr_port *port = &enquiry->port;
    tr_port_set_time(port, now_ns);
    tr_port_receive(port, handle, enquiry);
    if (enquiry->status == TR_ERR_BUSY && (!enquiry->channel.connection.number || port->now_ns > PATIENCE_NS)) {
        enquiry->status = tr_error_set(&port->error, TR_ERR_TRANSPORT, "no answer came");
    }
    if (enquiry->status != TR_ERR_BUSY) {
        hang_up(enquiry);
    } else if (enquiry->owes_question) {
        tr_packet packet;
        tr_put_varint(tr_packet_begin(&packet, TR_PACKET_ENQUIRY, true), enquiry->wants_seat);
        enquiry->owes_question = !tr_channel_send(port, &enquiry->channel, &packet);
    }
    tr_port_flush(port);
}

tr_status tr_enquiry_update(tr_enquiry *enquiry, uint64_t now_ns) {
    if (enquiry->status == TR_ERR_BUSY) {
        pursue(enquiry, now_ns);
    }
    return enquiry->status == TR_ERR_BUSY ? TR_OK : enquiry->status;
}

const tr_answer *tr_enquiry_answer(const tr_enquiry *enquiry) {
    return enquiry->status ? NULL : &enquiry->answer;
}

const tr_error *tr_enquiry_error(const tr_enquiry *enquiry) {
    return &enquiry->port.error;
}
