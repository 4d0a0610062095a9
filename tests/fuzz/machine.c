#include "machine.h"

#include "net/src/peer/packets.h"

enum { WINDOW = 4, CLIENT_WINDOW = 8, INTERRUPTION_MS = 200, TIMEOUT_MS = 400 };

/* Until it takes a state from another, nothing that arrives can excuse a failed step. */
static bool is_authority(const machine *m) {
    return m->server || (m->role != AS_FOLLOWER && m->peer && !m->peer->mesh.hello.guest);
}

static void judge_deed(void *user, tr_seat seat, bool playing) {
    const machine *m = user;
    if (m->server) {
        require(playing, "the server has acted for seat %d, which is not playing", seat);
    } else if (m->silent && is_authority(m)) {
        require(seat > 0 && (seat < m->seat || seat >= m->seat + m->seat_count), "another has acted for seat %d", seat);
    }
}

static void give_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world;
    const machine *m = user;
    Trade trade;
    const tr_command command = {TRADE, seat, .payload = &trade};
    if (game_turn(seat, tick, input, &trade) && !m->silent) {
        (void)(m->peer ? tr_peer_submit(m->peer, &command) : tr_client_submit(m->client, &command));
    }
}

static void open_peer(machine *m, uint8_t options, tr_transport transport, tr_error *error) {
    const bool other = options & OPTION_OTHER;
    const tr_seat choice = options & OPTION_SEAT;
    m->seat = m->role == AS_MEMBER ? choice % (MATCH_SEATS - 1 - other) + 1 : choice + (other && m->role == AS_GUEST);
    m->seat_count = m->role != AS_GUEST && other ? 2 : 1;
    tr_peer_desc desc = {.match = match_of(&m->game, MATCH_SEATS),
                         .seat = m->seat,
                         .addresses = {"1", m->seat == 1 ? "2" : NULL},
                         .transport = transport,
                         .input = give_input,
                         .user = m,
                         .window = WINDOW,
                         .ticks = options & OPTION_ENDS ? MATCH_TICKS : 0,
                         .allocator = heap_allocator(&m->memory),
                         .seat_count = m->seat ? m->seat_count : 0,
                         .rejoin = m->role == AS_GUEST && m->seat,
                         .max_spectators = 2,
                         .interruption_ms = INTERRUPTION_MS,
                         .timeout_ms = TIMEOUT_MS};
    desc.match.late_seats = 1;
    if (m->role == AS_FOLLOWER) {
        desc.addresses[0] = desc.addresses[1] = NULL;
        desc.max_spectators = 0;
        desc.relay = "1";
    }
    m->peer = tr_peer_create(&desc, error);
    m->world = m->peer ? tr_peer_world(m->peer) : NULL;
}

static void hear_misprediction(const tr_misprediction *wrong, void *user) {
    (void)user;
    require(wrong->field[0] && tr_type_of(wrong->node).number == wrong->type.number, "a misprediction makes no sense");
}

static void open_client(machine *m, uint8_t options, tr_transport transport, tr_error *error) {
    const tr_allocator allocator = heap_allocator(&m->memory);
    if (options & OPTION_OTHER) {
        m->enquiry = tr_enquiry_create(&(tr_enquiry_desc){transport, "1", true, allocator}, error);
        return;
    }
    m->client = tr_client_create(&(tr_client_desc){.match = match_of(&m->game, MATCH_SEATS),
                                                   .ticks = options & OPTION_ENDS ? MATCH_TICKS : 0,
                                                   .address = "1",
                                                   .seat = options & OPTION_SEAT,
                                                   .transport = transport,
                                                   .input = give_input,
                                                   .on_misprediction = hear_misprediction,
                                                   .user = m,
                                                   .window = CLIENT_WINDOW,
                                                   .interruption_ms = INTERRUPTION_MS,
                                                   .timeout_ms = TIMEOUT_MS,
                                                   .allocator = allocator},
                                 error);
    m->world = m->client ? tr_client_world(m->client) : NULL;
}

static void open_server(machine *m, uint8_t options, tr_transport transport, tr_error *error) {
    const bool relay = m->role == AS_RELAY;
    const bool other = options & OPTION_OTHER;
    m->server = tr_server_create(&(tr_server_desc){.match = match_of(&m->game, MATCH_SEATS),
                                                   .transport = transport,
                                                   .ticks = options & OPTION_ENDS ? MATCH_TICKS : 0,
                                                   .min_clients = options & OPTION_SEAT,
                                                   .state_rate = relay ? 0 : GAME_TICK_RATE / 2,
                                                   .bytes_per_second = other && !relay ? 1200 : 0,
                                                   .interruption_ms = INTERRUPTION_MS,
                                                   .timeout_ms = TIMEOUT_MS,
                                                   .allocator = heap_allocator(&m->memory),
                                                   .relay = relay,
                                                   .spectator_delay = relay && other ? WINDOW : 0,
                                                   .max_spectators = relay ? 2 : 0,
                                                   .seats_per_key = relay ? 2 : 0},
                                 error);
    m->world = m->server ? tr_server_world(m->server) : NULL;
}

void machine_open(machine *m, role as, uint8_t options, tr_transport transport, bool under_test) {
    *m = (machine){.role = as,
                   .judge = {judge_deed, m, !under_test && options & OPTION_CHEATS},
                   .game = game_with(&m->judge),
                   .memory.fill = 0xA5,
                   .silent = under_test && as == AS_MEMBER};
    tr_error error = {0};
    (as == AS_SERVER || as == AS_RELAY ? open_server
     : as == AS_CLIENT                 ? open_client
                                       : open_peer)(m, options, transport, &error);
    require(m->world || m->enquiry, "%s", error.message);
    if (m->world && !m->server) {
        game_watch(m->world);
    }
    if (under_test && is_authority(m)) {
        tr_record_desc record = {memfile_io(&m->recording), .checksum_interval = 8};
        record.file.uncompressed = true;
        require_ok(m->world, tr_record_start(m->world, &record));
    }
}

static void update_enquiry(machine *m, uint64_t now_ns) {
    if (tr_enquiry_update(m->enquiry, now_ns)) {
        require_explained(tr_enquiry_error(m->enquiry));
    }
    const tr_answer *answer = tr_enquiry_answer(m->enquiry);
    require(!answer || (strlen(answer->game) <= TR_MAX_NAME && answer->match.seats <= TR_MAX_SEATS &&
                        answer->seat <= answer->match.seats && answer->match.setup_size < TR_MAX_RELIABLE),
            "an answer is out of range");
}

static bool poll_event(machine *m, tr_match_event *event) {
    if (m->peer) {
        return tr_peer_poll(m->peer, event);
    }
    return m->client ? tr_client_poll(m->client, event) : tr_server_poll(m->server, event);
}

/* NULL if it went well. */
static const tr_error *update_match(machine *m, uint64_t now_ns) {
    if (m->peer) {
        return tr_peer_update(m->peer, now_ns) ? tr_peer_error(m->peer) : NULL;
    }
    if (m->client) {
        return tr_client_update(m->client, now_ns) ? tr_client_error(m->client) : NULL;
    }
    return tr_server_update(m->server, now_ns) ? tr_server_error(m->server) : NULL;
}

void machine_update(machine *m, uint64_t now_ns) {
    if (m->enquiry) {
        update_enquiry(m, now_ns);
        return;
    }
    const tr_error *error = update_match(m, now_ns);
    if (error) {
        require(!is_authority(m), "a packet has failed an update: %s", error->message);
        require_explained(error);
    }
    require_ok(m->world, tr_present(m->world));
    const double fraction = tr_tick_fraction(m->world);
    require(fraction >= 0 && fraction <= 1, "the tick fraction is %g", fraction);
    for (tr_match_event event; poll_event(m, &event);) {
        const tr_snapshot *ours, *theirs;
        require(event.message[0] && strlen(event.message) < sizeof event.message, "an event has no message");
        if (event.kind == TR_MATCH_DESYNC_EXPLAINED && !tr_peer_get_desync(m->peer, event.seat, &ours, &theirs)) {
            require_valid_snapshot(theirs);
        }
    }
}

/* Whatever it was told, and however it rolled back, what became final is a straight run. */
static void verify_recording(machine *m) {
    const tr_game game = game_with(NULL);
    tr_error error;
    tr_replay *replay = tr_replay_open(&(tr_replay_desc){memfile_io(&m->recording), &game, .history = 1}, &error);
    require(replay, "cannot open the recording: %s", error.message);
    require(!tr_replay_verify(replay, tr_replay_get_info(replay).last_tick), "the recording does not verify: %s",
            tr_replay_error(replay)->message);
    tr_replay_close(replay);
}

bool machine_close(machine *m) {
    /* An enquiry does not count, since it is answered even when every hello is out of date. */
    const bool played = m->world && tr_final_tick(m->world) > GAME_FIRST_TICK + WINDOW;
    if (m->world) {
        require_valid_world(m->world);
    }
    if (m->client) {
        tr_client_get_view(m->client);
    }
    tr_peer_destroy(m->peer);
    tr_client_destroy(m->client);
    tr_server_destroy(m->server);
    tr_enquiry_destroy(m->enquiry);
    if (m->recording.size > 0) {
        verify_recording(m);
    }
    memfile_free(&m->recording);
    require_bounded(&m->memory);
    return played;
}
