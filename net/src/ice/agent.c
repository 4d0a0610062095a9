#include "agent.h"

#include <string.h>

enum {
    COMPONENT = 1,
    MAX_WAITING = 4096, /* datagrams that have not been polled yet */
    CLOSE_WAIT_MS = 100 /* for a TURN server's answer */
};

/* NOLINTNEXTLINE(readability-non-const-parameter): libnice declares it */
static void on_datagram(NiceAgent *nice, guint stream, guint component, guint size, gchar *bytes, gpointer user) {
    const tr_ice_agent *agent = user;
    (void)nice, (void)stream, (void)component;
    if (size <= TR_MAX_DATAGRAM && agent->host->received.length < MAX_WAITING) {
        tr_ice_datagram *datagram = g_malloc(sizeof *datagram + size);
        datagram->from = agent->remote;
        datagram->size = size;
        memcpy(datagram->bytes, bytes, size);
        g_queue_push_tail(&agent->host->received, datagram);
    }
}

static void on_news(tr_ice_agent *agent) {
    agent->has_news = true;
}

static void read_credentials(tr_ice_agent *agent) {
    char *ufrag = NULL;
    char *password = NULL;
    nice_agent_get_local_credentials(agent->nice, agent->stream, &ufrag, &password);
    g_strlcpy(agent->credentials.ufrag, ufrag, sizeof agent->credentials.ufrag);
    g_strlcpy(agent->credentials.password, password, sizeof agent->credentials.password);
    g_free(ufrag);
    g_free(password);
}

static void name_servers(const tr_ice_agent *agent) {
    const tr_ice_host *host = agent->host;
    if (host->stun) {
        g_object_set(agent->nice, "stun-server", g_network_address_get_hostname(host->stun), "stun-server-port",
                     (guint)g_network_address_get_port(host->stun), NULL);
    }
    if (host->turn) {
        nice_agent_set_relay_info(agent->nice, agent->stream, COMPONENT, g_network_address_get_hostname(host->turn),
                                  g_network_address_get_port(host->turn), host->turn_user, host->turn_password,
                                  NICE_RELAY_TYPE_TURN_UDP);
    }
}

/* Without regular nomination, the first pair that works is used at once, and a better one replaces it later. */
tr_ice_agent *tr_ice_agent_open(tr_ice_host *host, const tr_address *remote, bool controlling) {
    tr_ice_agent *agent = g_new0(tr_ice_agent, 1);
    agent->host = host;
    agent->remote = *remote;
    agent->nice = nice_agent_new_full(host->context, NICE_COMPATIBILITY_RFC5245, NICE_AGENT_OPTION_ICE_TRICKLE);
    g_object_set(agent->nice, "upnp", FALSE, "ice-tcp", FALSE, "controlling-mode", (gboolean)controlling, NULL);
    if (nice_address_is_valid(&host->bind)) {
        nice_agent_add_local_address(agent->nice, &host->bind);
    }
    agent->stream = nice_agent_add_stream(agent->nice, 1);
    read_credentials(agent);
    name_servers(agent);
    g_signal_connect_swapped(agent->nice, "new-candidate-full", G_CALLBACK(on_news), agent);
    nice_agent_attach_recv(agent->nice, agent->stream, COMPONENT, host->context, on_datagram, agent);
    if (!nice_agent_gather_candidates(agent->nice, agent->stream)) {
        tr_ice_agent_close(agent);
        return NULL;
    }
    return agent;
}

static void on_closed(GObject *nice, GAsyncResult *result, gpointer user) {
    tr_ice_agent *agent = user;
    (void)result;
    nice_agent_attach_recv(agent->nice, agent->stream, COMPONENT, agent->host->context, NULL, NULL);
    g_signal_handlers_disconnect_by_data(nice, agent);
    g_object_unref(nice);
    agent->host->closing--;
    g_free(agent);
}

void tr_ice_agent_close(tr_ice_agent *agent) {
    if (agent) {
        agent->host->closing++;
        g_object_set(agent->nice, "stun-max-retransmissions", 1U, "stun-initial-timeout", (guint)CLOSE_WAIT_MS, NULL);
        nice_agent_close_async(agent->nice, on_closed, agent);
    }
}

static void free_candidate(gpointer candidate) {
    nice_candidate_free(candidate);
}

/* If not all fit, those that work from anywhere must. */
tr_ice_signal tr_ice_agent_describe(tr_ice_agent *agent, uint32_t round) {
    static const NiceCandidateType order[] = {NICE_CANDIDATE_TYPE_RELAYED, NICE_CANDIDATE_TYPE_SERVER_REFLEXIVE,
                                              NICE_CANDIDATE_TYPE_HOST};
    tr_ice_signal signal = tr_ice_signal_begin(round, tr_ice_agent_path(agent) != TR_ICE_NO_PATH);
    GSList *candidates = nice_agent_get_local_candidates(agent->nice, agent->stream, COMPONENT);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++) {
        for (const GSList *each = candidates; each; each = each->next) {
            const NiceCandidate *candidate = each->data;
            if (candidate->type == order[i]) {
                tr_ice_signal_add(&signal, candidate);
            }
        }
    }
    g_slist_free_full(candidates, free_candidate);
    signal.credentials = agent->credentials;
    agent->has_news = false;
    return signal;
}

static void add_remote(tr_ice_agent *agent, const tr_ice_candidate *packed) {
    tr_ice_signal *theirs = &agent->theirs;
    bool skip = theirs->count == TR_ICE_MAX_CANDIDATES;
    for (uint32_t i = 0; i < theirs->count; i++) {
        skip |= memcmp(&theirs->candidates[i], packed, sizeof *packed) == 0;
    }
    if (skip) {
        return;
    }
    theirs->candidates[theirs->count++] = *packed;
    NiceCandidate *candidate = tr_ice_candidate_unpack(packed);
    candidate->stream_id = agent->stream;
    candidate->component_id = COMPONENT;
    (void)g_snprintf(candidate->foundation, sizeof candidate->foundation, "%d", theirs->count);
    nice_agent_set_remote_candidates(agent->nice, agent->stream, COMPONENT, &(GSList){.data = candidate});
    nice_candidate_free(candidate);
}

bool tr_ice_agent_take(tr_ice_agent *agent, const tr_ice_signal *signal) {
    const tr_ice_credentials *credentials = &signal->credentials;
    if (!agent->has_answer) {
        agent->has_answer = true;
        agent->theirs.credentials = *credentials;
        nice_agent_set_remote_credentials(agent->nice, agent->stream, credentials->ufrag, credentials->password);
    } else if (memcmp(credentials, &agent->theirs.credentials, sizeof *credentials) != 0) {
        return false;
    }
    for (uint32_t i = 0; i < signal->count; i++) {
        add_remote(agent, &signal->candidates[i]);
    }
    return true;
}

/* A check can come from their relay before its signal does, and libnice then calls that address peer-reflexive. */
static bool is_their_relay(const tr_ice_agent *agent, const NiceAddress *address) {
    bool found = false;
    for (uint32_t i = 0; i < agent->theirs.count; i++) {
        const tr_ice_candidate *candidate = &agent->theirs.candidates[i];
        const NiceAddress theirs = tr_ice_candidate_address(candidate);
        found |= candidate->type == NICE_CANDIDATE_TYPE_RELAYED && nice_address_equal(&theirs, address);
    }
    return found;
}

tr_ice_path tr_ice_agent_path(const tr_ice_agent *agent) {
    NiceCandidate *local = NULL;
    NiceCandidate *remote = NULL;
    if (!agent || !nice_agent_get_selected_pair(agent->nice, agent->stream, COMPONENT, &local, &remote)) {
        return TR_ICE_NO_PATH;
    }
    return local->type == NICE_CANDIDATE_TYPE_RELAYED || is_their_relay(agent, &remote->addr) ? TR_ICE_RELAYED
                                                                                              : TR_ICE_DIRECT;
}

bool tr_ice_agent_has_relay(const tr_ice_agent *agent) {
    GSList *candidates = nice_agent_get_local_candidates(agent->nice, agent->stream, COMPONENT);
    bool found = false;
    for (const GSList *each = candidates; each; each = each->next) {
        found |= ((const NiceCandidate *)each->data)->type == NICE_CANDIDATE_TYPE_RELAYED;
    }
    g_slist_free_full(candidates, free_candidate);
    return found;
}

bool tr_ice_agent_send(const tr_ice_agent *agent, const void *data, size_t size) {
    return nice_agent_send(agent->nice, agent->stream, COMPONENT, (guint)size, data) > 0;
}
