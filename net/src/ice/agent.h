/* One round of ICE with one other machine, run by a libnice agent with sockets of its own. */
#ifndef TR_ICE_AGENT_H
#define TR_ICE_AGENT_H

#include "signals.h"

/* What all the agents of one tr_ice share. */
typedef struct tr_ice_host {
    GMainContext *context;
    GNetworkAddress *stun, *turn; /* either may be NULL */
    char *turn_user, *turn_password;
    NiceAddress bind; /* not valid if every address is used */
    GQueue received;  /* of tr_ice_datagram */
    uint32_t closing; /* agents that are still giving their relayed addresses back */
} tr_ice_host;

typedef struct tr_ice_datagram {
    tr_address from;
    size_t size;
    uint8_t bytes[];
} tr_ice_datagram;

typedef struct tr_ice_agent {
    tr_ice_host *host;
    NiceAgent *nice;
    guint stream;
    tr_address remote;
    tr_ice_credentials credentials;
    bool has_news;        /* a candidate has been found, or a path, since the latest tr_ice_agent_describe */
    bool has_answer;      /* `theirs` is valid */
    tr_ice_signal theirs; /* with every candidate that the other side has sent */
} tr_ice_agent;

/* Opens sockets, and begins to gather candidates. Returns NULL if no socket can be had. */
tr_ice_agent *tr_ice_agent_open(tr_ice_host *host, const tr_address *remote, bool controlling);
/* `agent` may be NULL. The host's context finishes the work. */
void tr_ice_agent_close(tr_ice_agent *agent);

tr_ice_signal tr_ice_agent_describe(tr_ice_agent *agent, uint32_t round);
/* Takes the other side's credentials and new candidates. Returns false if it has had other credentials before. */
bool tr_ice_agent_take(tr_ice_agent *agent, const tr_ice_signal *signal);

/* `agent` may be NULL. */
tr_ice_path tr_ice_agent_path(const tr_ice_agent *agent);
bool tr_ice_agent_has_relay(const tr_ice_agent *agent);
bool tr_ice_agent_send(const tr_ice_agent *agent, const void *data, size_t size);

#endif
