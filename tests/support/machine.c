#include "machine.h"

static const tr_match_desc match = {&feature_game, FEATURE_GAME_SEATS, .late_seats = 1};

/* NOLINTNEXTLINE(misc-no-recursion): the feature game is a few levels deep */
static uint32_t count_subtree(const machine *m, tr_id node) {
    enum { MOST = 256 };
    tr_id below[MOST];
    const size_t children = tr_children(m->world, node, below, MOST / 2);
    require(children <= MOST / 2, "%s: a node has %zu children", m->desc.name, children);
    const size_t all = children + tr_components(m->world, node, below + children, MOST / 2);
    uint32_t count = 1;
    for (size_t i = 0; i < all; i++) {
        require(tr_same(tr_parent_of(m->world, below[i]), node), "%s: a node has the wrong parent", m->desc.name);
        count += tr_type_of(below[i]).number <= BANNER.number ? count_subtree(m, below[i]) : 0;
    }
    return count;
}

static uint32_t count_nodes(tr_world *world) {
    uint32_t count = 0;
    for (tr_type type = LEDGER; type.number <= BANNER.number; type.number++) {
        count += tr_count(world, type);
    }
    return count;
}

static bool lacked_memory(machine *m, tr_status status, const tr_error *error) {
    if (!status) {
        return false;
    }
    const bool armed = m->memory.fail_from || (m->desc.below && m->desc.below->fail_from);
    require(status == TR_ERR_NO_MEMORY && error->status == status && armed, "%s: %s, with %s: %s", m->desc.name,
            tr_status_name(status), tr_status_name(error->status), error->message);
    require(!m->world || count_subtree(m, tr_scene(m->world)) == 1 + count_nodes(m->world),
            "%s: a node is not in the tree", m->desc.name);
    m->failures++;
    return true;
}

bool machine_starved(machine *m, tr_status status, const tr_error *error) {
    m->memory.recovers |= status != TR_OK;
    if (status && m->desc.below) {
        m->desc.below->recovers = true;
    }
    return lacked_memory(m, status, error);
}

static bool take_turn(const machine_desc *desc, tr_seat seat, tr_tick tick, FeatureGameInput *input) {
    return feature_game_turn(seat, tick, input) && (!desc->last_bet || tick <= desc->last_bet);
}

static void press(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world;
    machine *m = user;
    const tr_command bet = {.type = BET};
    if (take_turn(&m->desc, seat, tick, input) && (m->peer || tr_client_get_link_stats(m->client).connected)) {
        while (m->peer ? machine_starved(m, tr_peer_submit(m->peer, &bet), tr_peer_error(m->peer))
                       : machine_starved(m, tr_client_submit(m->client, &bet), tr_client_error(m->client))) {
        }
        m->bets++;
    }
}

static void on_change(tr_world *world, const tr_change *change, void *user) {
    machine *m = user;
    m->shown += (change->kind == TR_APPEARED) - (change->kind == TR_VANISHED);
    if (change->kind == TR_APPEARED && !tr_component(world, change->node, m->sprite).bits) {
        m->sprites += tr_add_component(world, change->node, m->sprite, NULL).bits != 0;
    }
}

static void on_effect(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    ((machine *)user)->effects[effect->state]++;
}

static tr_world *create(machine *m, tr_transport transport, tr_error *error) {
    const machine_desc *d = &m->desc;
    const tr_allocator allocator = heap_allocator(&m->memory);
    if (!d->served || (d->relayed && d->seat)) {
        m->peer = tr_peer_create(&(tr_peer_desc){match,
                                                 d->seat,
                                                 {d->seat == 1 || d->relayed ? NULL : d->host},
                                                 transport,
                                                 press,
                                                 m,
                                                 d->window,
                                                 .ticks = d->ticks,
                                                 .allocator = allocator,
                                                 .timeout_ms = d->timeout_ms,
                                                 .relay = d->relayed ? d->host : NULL},
                                 error);
        return m->peer ? tr_peer_world(m->peer) : NULL;
    }
    if (d->seat == 0) {
        m->server = tr_server_create(&(tr_server_desc){match, transport, d->ticks, FEATURE_GAME_SEATS - 1,
                                                       .timeout_ms = d->timeout_ms, .allocator = allocator,
                                                       .relay = d->relayed, .spectator_delay = d->relayed ? 30 : 0},
                                     error);
        return m->server ? tr_server_world(m->server) : NULL;
    }
    m->client =
        tr_client_create(&(tr_client_desc){match, d->ticks, d->host, d->seat, transport, press, .user = m,
                                           .window = d->window, .timeout_ms = d->timeout_ms, .allocator = allocator},
                         error);
    return m->client ? tr_client_world(m->client) : NULL;
}

static void listen_to(machine *m, const tr_listener_desc *desc) {
    tr_status status;
    do {
        status = tr_listen(m->world, desc);
    } while (machine_starved(m, status, tr_world_error(m->world)));
}

void machine_start(machine *m, const machine_desc *desc) {
    *m = (machine){*desc, .memory = m->memory};
    tr_error error;
    const tr_secure_desc lock = {desc->transport, desc->key, .allocator = heap_allocator(&m->memory)};
    while (desc->key && !(m->secure = tr_secure_create(&lock, &error))) {
        machine_starved(m, error.status, &error);
    }
    while (!(m->world = create(m, m->secure ? tr_secure_transport(m->secure) : desc->transport, &error))) {
        machine_starved(m, error.status, &error);
    }
    while (!(m->sprite = tr_register(m->world, &(tr_type_desc){"Sprite", 8, 8, .category = TR_LOCAL})).number) {
        machine_starved(m, tr_world_error(m->world)->status, tr_world_error(m->world));
    }
    for (tr_type type = LEDGER; type.number <= BANNER.number; type.number++) {
        listen_to(m, &(tr_listener_desc){type, .on_change = on_change, .user = m});
    }
    listen_to(m, &(tr_listener_desc){POP, .on_effect = on_effect, .user = m});
}

static bool poll_event(machine *m, tr_match_event *event) {
    if (m->peer) {
        return tr_peer_poll(m->peer, event);
    }
    return m->server ? tr_server_poll(m->server, event) : tr_client_poll(m->client, event);
}

void machine_frame(machine *m, uint64_t now_ns) {
    if (m->peer) {
        lacked_memory(m, tr_peer_update(m->peer, now_ns), tr_peer_error(m->peer));
    } else if (m->server) {
        lacked_memory(m, tr_server_update(m->server, now_ns), tr_server_error(m->server));
    } else if (m->client) {
        lacked_memory(m, tr_client_update(m->client, now_ns), tr_client_error(m->client));
    } else {
        return;
    }
    for (tr_match_event event; poll_event(m, &event);) {
        require(event.kind != TR_MATCH_DESYNC, "%s: %s", m->desc.name, event.message);
        m->events[event.kind]++;
    }
    const tr_status status = tr_present(m->world);
    require(lacked_memory(m, status, tr_world_error(m->world)) || m->shown == count_nodes(m->world),
            "%s: the reports add up to %d nodes, but there are %d", m->desc.name, (int)m->shown,
            (int)count_nodes(m->world));
}

bool machine_finished(const machine *m) {
    if (m->peer) {
        return tr_peer_finished(m->peer);
    }
    return m->server ? tr_server_finished(m->server) : !m->client || tr_client_finished(m->client);
}

uint64_t machine_checksum(machine *m) {
    uint64_t checksum = 0;
    tr_status status;
    do {
        status = tr_checksum(m->world, tr_now(m->world), &checksum);
    } while (machine_starved(m, status, tr_world_error(m->world)));
    return checksum;
}

void machine_stop(machine *m) {
    tr_peer_destroy(m->peer);
    tr_server_destroy(m->server);
    tr_client_destroy(m->client);
    tr_secure_destroy(m->secure);
    require(m->memory.bytes == 0, "%s: %zu bytes leaked", m->desc.name, m->memory.bytes);
    m->peer = NULL;
    m->server = NULL;
    m->client = NULL;
    m->secure = NULL;
    m->world = NULL;
}

static bool step_straight(tr_world *world, const machine_desc *desc, const Ledger *ledger) {
    const tr_tick tick = tr_now(world) + 1;
    FeatureGameInput inputs[FEATURE_GAME_SEATS] = {0};
    tr_status status = TR_OK;
    for (tr_seat seat = 1; seat <= (tr_seat)FEATURE_GAME_SEATS && !status; seat++) {
        const bool plays = (seat < FEATURE_GAME_SEATS || ledger->joined[seat]) && tick > ledger->joined[seat] &&
                           (!ledger->left[seat] || tick < ledger->left[seat]);
        if (tick == ledger->joined[seat] || tick == ledger->left[seat]) {
            status =
                tr_submit(world, &(tr_command){.seat = seat, .kind = tick == ledger->left[seat] ? TR_LEAVE : TR_JOIN});
        } else if (plays && take_turn(desc, seat, tick, &inputs[seat - 1])) {
            status = tr_submit(world, &(tr_command){BET, .seat = seat});
        }
    }
    return !status && !tr_step(world, inputs);
}

uint64_t machine_straight_checksum(const machine_desc *desc, const Ledger *ledger) {
    tr_error error;
    tr_world *world = tr_game_start(&match, 0, NULL, &error);
    require(world, "%s", error.message);
    while (tr_now(world) < desc->ticks && step_straight(world, desc, ledger)) {
    }
    uint64_t checksum = 0;
    require(!tr_checksum(world, desc->ticks, &checksum), "%s", tr_world_error(world)->message);
    tr_world_destroy(world);
    return checksum;
}
