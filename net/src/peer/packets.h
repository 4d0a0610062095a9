/* A peer is its parts, each of which uses only those before it here. packets.c hands them what arrives and sends what
 * they have to say, and peer.c has the public calls and the driver's policy. Only those two files see the whole. */
#ifndef TR_PEER_PACKETS_H
#define TR_PEER_PACKETS_H

#include "acceptor.h"
#include "clock_sync.h"
#include "desync.h"
#include "founding.h"
#include "guest.h"
#include "net/src/relay/player.h"
#include "timeouts.h"
#include "verdict.h"

#include <treering/peer.h>

struct tr_peer {
    tr_session session;
    tr_driver driver;
    tr_relay_player relayed; /* with a relay, this takes the place of all that follows */
    tr_seating seating;
    tr_checksums checksums;
    tr_mesh mesh;
    tr_acceptor acceptor;
    tr_timeouts timeouts;
    tr_guest guest;
    tr_founding founding;
    tr_desyncs desyncs;
    tr_verdict verdict;

    uint32_t input_delay;
    uint64_t inputs_sent_ns;
    uint64_t healthy_ns; /* the latest update in which no step failed */
};

/* Handles all that has arrived, and what follows from it or from silence. */
tr_status tr_peer_receive_packets(tr_peer *peer);
/* Sends all but the inputs: hellos, rosters, ballots, verdicts, pings, states and the game's messages. */
void tr_peer_send_packets(tr_peer *peer);

#endif
