#include "peer_state.h"

#include "sim/src/hash.h"

#include <treering/checksum.h>

enum { PROTOCOL = 1 };

static const char *const term_names[TR_AGREE_COUNT] = {
    [TR_AGREE_PROTOCOL] = "protocol version",  [TR_AGREE_GAME] = "game",
    [TR_AGREE_VERSION] = "game version",       [TR_AGREE_TICK_RATE] = "tick rate",
    [TR_AGREE_FIELDS] = "set of field tables", [TR_AGREE_SYSTEMS] = "set of systems",
    [TR_AGREE_ASSETS] = "asset hash",          [TR_AGREE_SEATS] = "seat count",
    [TR_AGREE_TICKS] = "first or last tick",   [TR_AGREE_SETUP] = "setup",
    [TR_AGREE_STATE] = "first state"};

static uint64_t chain(uint64_t hash, uint64_t a, uint64_t b) {
    uint64_t words[] = {hash, a, b};
    return tr_hash_words(words, TR_COUNT_OF(words));
}

static tr_status make_hello(tr_peer *peer, const tr_match_desc *match) {
    const tr_world *world = peer->world;
    uint64_t *terms = peer->hello.terms;
    peer->hello.seat = peer->seat;
    terms[TR_AGREE_PROTOCOL] = PROTOCOL;
    terms[TR_AGREE_GAME] = tr_hash_text(match->game->name);
    terms[TR_AGREE_VERSION] = match->game->version;
    terms[TR_AGREE_TICK_RATE] = peer->tick_rate;
    terms[TR_AGREE_FIELDS] = tr_layout_hash(&world->input);
    TR_EACH_TYPE(type, &world->named) {
        const tr_type_info *info = world->types[type];
        if (info->category != TR_LOCAL && info->category != TR_EVENT) {
            terms[TR_AGREE_FIELDS] = chain(terms[TR_AGREE_FIELDS] + type, tr_hash_text(info->name) + info->category,
                                           tr_layout_hash(&info->layout));
        }
    }
    for (uint32_t rank = 0; rank < world->systems.count; rank++) {
        terms[TR_AGREE_SYSTEMS] = chain(terms[TR_AGREE_SYSTEMS], world->systems.items[rank]->name_hash, 0);
    }
    terms[TR_AGREE_ASSETS] = match->game->asset_hash;
    terms[TR_AGREE_SEATS] = peer->seats;
    terms[TR_AGREE_TICKS] = chain(0, peer->first_tick, peer->last_tick);
    terms[TR_AGREE_SETUP] = match->setup_size > 0 ? XXH3_64bits(match->setup, match->setup_size) : 0;
    return tr_checksum(peer->world, world->now, &terms[TR_AGREE_STATE]);
}

tr_status tr_handshake_begin(tr_peer *peer, const tr_peer_desc *desc, tr_error *error) {
    tr_status status = make_hello(peer, &desc->match);
    if (status) {
        return tr_error_set(error, status, "%s", tr_world_error(peer->world)->message);
    }
    for (tr_seat seat = 1; seat < peer->seat; seat++) {
        const char *address = desc->addresses[seat - 1];
        tr_connection connection = {0};
        if (!address) {
            return tr_error_set(error, TR_ERR_INVALID, "seat %d needs the address of seat %d", peer->seat, seat);
        }
        status = peer->transport.connect(peer->transport.user, address, &connection);
        if (status) {
            return tr_error_set(error, status, "cannot connect to seat %d at '%.100s'", seat, address);
        }
        peer->callers[seat - 1] = (tr_caller){.connection = connection, .dialled = seat};
    }
    return TR_OK;
}

tr_caller *tr_handshake_caller(tr_peer *peer, tr_connection connection) {
    for (size_t i = 0; i < TR_MAX_CALLERS; i++) {
        if (peer->callers[i].connection.number == connection.number) {
            return &peer->callers[i];
        }
    }
    return NULL;
}

void tr_handshake_connected(tr_peer *peer, tr_connection connection) {
    tr_caller *caller = tr_handshake_caller(peer, connection);
    caller = caller ? caller : tr_handshake_caller(peer, (tr_connection){0});
    if (caller) {
        caller->connection = connection;
        caller->owes_hello = true;
    } else {
        peer->transport.disconnect(peer->transport.user, connection);
    }
}

void tr_handshake_disconnected(tr_peer *peer, tr_caller *caller) {
    const tr_seat seat = caller->seat ? caller->seat : caller->dialled;
    if (seat) {
        peer->remotes[seat - 1].connection = (tr_connection){0};
        tr_peer_report(peer, TR_PEER_DISCONNECTED, seat, peer->log.known[seat - 1], "seat %d has disconnected", seat);
    }
    *caller = (tr_caller){0};
}

static const char *disagreement(const tr_peer *peer, const tr_caller *caller, const tr_hello *hello) {
    for (size_t i = 0; i < TR_AGREE_COUNT; i++) {
        if (hello->terms[i] != peer->hello.terms[i]) {
            return term_names[i];
        }
    }
    const bool expected =
        caller->dialled ? hello->seat == caller->dialled : hello->seat > peer->seat && hello->seat <= peer->seats;
    return expected && !peer->remotes[hello->seat - 1].joined ? NULL : "idea of who has which seat";
}

void tr_handshake_receive(tr_peer *peer, tr_caller *caller, const tr_hello *hello) {
    const char *differing = disagreement(peer, caller, hello);
    if (differing) {
        /* Our own hello goes first, so that the other side can name the cause too. */
        tr_exchange_greet(peer);
        peer->transport.disconnect(peer->transport.user, caller->connection);
        tr_peer_report(peer, TR_PEER_REFUSED, hello->seat, 0, "seat %d has a different %s", hello->seat, differing);
        *caller = (tr_caller){0};
        return;
    }
    caller->seat = hello->seat;
    peer->remotes[hello->seat - 1] = (tr_remote){.connection = caller->connection, .joined = true};
    uint32_t joined = 1;
    for (uint32_t i = 0; i < peer->seats; i++) {
        joined += peer->remotes[i].joined;
    }
    if (joined == peer->seats) {
        peer->started = true;
        tr_peer_report(peer, TR_PEER_STARTED, peer->seat, 0, "all %" PRIu32 " seats are connected", joined);
    }
}
