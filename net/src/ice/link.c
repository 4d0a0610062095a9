#include "link.h"

enum {
    SILENCE_MS = 600,    /* an open connection sends every 250 ms, so this allows for one loss even when it is idle */
    PAUSE_MS = 1000,     /* in sending, after which no answer is awaited any more */
    ROUND_GAP_MS = 500,  /* between the beginnings of rounds, whatever the other side asks for */
    ROUND_MS = 8000,     /* to find a path */
    REPEAT_MS = 250,     /* between signals that have no news */
    AFTERWARDS_MS = 750, /* for which they go on once there is a path, since a lost one may have had a better */
    IDLE_MS = 15000      /* longer than a connection's timeout, and than a round */
};

static void begin_round(tr_ice_link *link, tr_ice_host *host, uint64_t now_ms, uint32_t round) {
    if (now_ms < link->may_begin_ms) {
        return;
    }
    tr_ice_agent_close(link->next);
    link->next = link->newest = tr_ice_agent_open(host, &link->address, link->controlling);
    link->round = round;
    link->may_begin_ms = now_ms + ROUND_GAP_MS;
    link->give_up_ms = now_ms + ROUND_MS;
    link->signal_due = true;
    link->failure = link->next ? link->failure : "this machine has no network address on which to open a socket";
}

void tr_ice_link_take(tr_ice_link *link, tr_ice_host *host, uint64_t now_ms, const tr_ice_signal *signal) {
    const uint32_t round = tr_ice_signal_round(signal);
    link->used_ms = now_ms;
    if (round != link->round && round - link->round <= INT32_MAX) {
        begin_round(link, host, now_ms, round);
    }
    if (round == link->round && link->newest && tr_ice_agent_take(link->newest, signal)) {
        link->signal_due |= !signal->connected && !link->next;
    } else if (round == link->round ? link->newest || !signal->connected : !link->next && !signal->connected) {
        /* The other side has been started again, or still wants a round that this side has left. */
        begin_round(link, host, now_ms, link->round + 1);
    }
}

static const char *explain_failure(const tr_ice_agent *agent) {
    if (!agent->has_answer) {
        return "no signal came from it";
    }
    if (!agent->host->turn) {
        return "there is no direct path, and this side has no TURN server";
    }
    return tr_ice_agent_has_relay(agent)
               ? "there is no path, even through the TURN server"
               : "there is no direct path, and the TURN server does not answer, or refuses the user and password";
}

static void end_round(tr_ice_link *link, uint64_t now_ms) {
    if (tr_ice_agent_path(link->next)) {
        tr_ice_agent_close(link->current);
        link->current = link->next;
        link->next = NULL;
        link->failure = NULL;
        link->unanswered = false;
        link->repeat_until_ms = now_ms + AFTERWARDS_MS;
    } else if (now_ms >= link->give_up_ms) {
        link->failure = explain_failure(link->next);
        tr_ice_agent_close(link->next);
        /* The next caller then learns of the failure, and does not call into silence. */
        if (link->unanswered) {
            tr_ice_agent_close(link->current);
            link->current = NULL;
        }
        link->next = link->newest = NULL;
    }
}

static bool is_silent(const tr_ice_link *link, uint64_t now_ms) {
    return link->unanswered && link->sent_ms - link->unanswered_ms >= SILENCE_MS && now_ms - link->sent_ms < PAUSE_MS;
}

bool tr_ice_link_update(tr_ice_link *link, tr_ice_host *host, uint64_t now_ms, tr_ice_signal *signal) {
    if (link->next) {
        end_round(link, now_ms);
    } else if ((link->wanted && !link->current) || is_silent(link, now_ms)) {
        begin_round(link, host, now_ms, link->round + 1);
    }
    link->wanted = false;
    const bool repeats = (link->next || now_ms < link->repeat_until_ms) && now_ms >= link->repeat_ms;
    if (!link->newest || !(link->signal_due || link->newest->has_news || repeats)) {
        return false;
    }
    *signal = tr_ice_agent_describe(link->newest, link->round);
    link->signal_due = false;
    link->repeat_ms = now_ms + REPEAT_MS;
    return true;
}

bool tr_ice_link_send(tr_ice_link *link, uint64_t now_ms, const void *data, size_t size) {
    if (!link->unanswered || now_ms - link->sent_ms >= PAUSE_MS) {
        link->unanswered = true;
        link->unanswered_ms = now_ms;
    }
    link->sent_ms = link->used_ms = now_ms;
    return link->current && tr_ice_agent_send(link->current, data, size);
}

bool tr_ice_link_is_idle(const tr_ice_link *link, uint64_t now_ms) {
    return now_ms - link->used_ms >= IDLE_MS;
}

void tr_ice_link_free(tr_ice_link *link) {
    tr_ice_agent_close(link->current);
    tr_ice_agent_close(link->next);
    g_free(link);
}
