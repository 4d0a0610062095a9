/* One seat's end of a match, whether that is a peer or a client. */
#ifndef MACHINE_H
#define MACHINE_H

#include "cli.h"
#include "controls.h"

typedef struct machine {
    cli_player player;
    controls *controls; /* those of the person at the window */
    bool is_bot;
} machine;

/* Set `controls`, and what a bot needs, first. The descriptors need no input function. */
cli_exit machine_start_peer(machine *m, tr_peer_desc desc);
cli_exit machine_start_client(machine *m, tr_client_desc desc);
void machine_stop(machine *m);

cli_exit machine_update(machine *m, uint64_t now_ns);
bool machine_poll(machine *m, tr_match_event *event);
tr_world *machine_world(const machine *m);
bool machine_finished(const machine *m);
tr_match_stats machine_stats(const machine *m);
/* To the server, or to the peer that is furthest away. */
tr_link_stats machine_link(const machine *m);

#endif
