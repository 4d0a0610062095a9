/* Implements ice.h. libnice runs on a main context of our own, which each poll iterates without blocking. */
#include "link.h"

#include <string.h>

enum {
    MAX_ITERATIONS = 64, /* of the context at a time, so that a poll ends even in a flood */
    MAX_STEP_MS = 250,   /* the most that the clock moves at once, so that our own pause is not taken for silence */
    CLOSE_MS = 1000,
    MS_NS = 1000000
};

struct tr_ice {
    char *name;
    tr_signal_fn *send_signal;
    void *user;
    tr_ice_host host;
    GPtrArray *links;
    uint64_t caller_ns, now_ns;
};

/* The core's own function for this is private to its library. */
G_GNUC_PRINTF(3, 4) static tr_status fail(tr_error *error, tr_status status, const char *format, ...) {
    if (error) {
        va_list arguments;
        va_start(arguments, format);
        error->status = status;
        (void)g_vsnprintf(error->message, sizeof error->message, format, arguments);
        va_end(arguments);
    }
    return status;
}

static uint64_t now_ms(const tr_ice *ice) {
    return ice->now_ns / MS_NS;
}

static tr_status check_name(const char *name, tr_error *error) {
    return name && name[0] && strlen(name) <= TR_MAX_ADDRESS
               ? TR_OK
               : fail(error, TR_ERR_INVALID, "a machine's name has 1 to %d bytes", TR_MAX_ADDRESS);
}

static tr_address address_of(const char *name) {
    uint8_t digest[32];
    GChecksum *checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)name, -1);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    g_checksum_free(checksum);
    tr_address address;
    memcpy(&address, digest, sizeof address);
    return address;
}

static tr_ice_link *link_at(const tr_ice *ice, const tr_address *address) {
    for (guint i = 0; i < ice->links->len; i++) {
        tr_ice_link *link = ice->links->pdata[i];
        if (memcmp(&link->address, address, sizeof *address) == 0) {
            return link;
        }
    }
    return NULL;
}

static tr_ice_link *link_named(const tr_ice *ice, const char *name) {
    const tr_address address = address_of(name);
    return link_at(ice, &address);
}

static tr_status find_or_add_link(tr_ice *ice, const char *name, tr_ice_link **link, tr_error *error) {
    if (check_name(name, error)) {
        return TR_ERR_INVALID;
    }
    *link = link_named(ice, name);
    if (*link) {
        return TR_OK;
    }
    if (strcmp(name, ice->name) == 0) {
        fail(error, TR_ERR_INVALID, "'%.64s' is this machine's own name", name);
        return TR_ERR_INVALID;
    }
    if (ice->links->len == TR_MAX_SEATS) {
        fail(error, TR_ERR_LIMIT, "there are paths to %d machines already", TR_MAX_SEATS);
        return TR_ERR_LIMIT;
    }
    *link = g_new0(tr_ice_link, 1);
    g_strlcpy((*link)->name, name, sizeof(*link)->name);
    (*link)->address = address_of(name);
    (*link)->controlling = strcmp(ice->name, name) < 0;
    g_ptr_array_add(ice->links, *link);
    return TR_OK;
}

/* Work that libnice begins is finished on the thread's default context, which must then be ours. */
static void enter(const tr_ice *ice) {
    g_main_context_push_thread_default(ice->host.context);
}

static void leave(const tr_ice *ice) {
    g_main_context_pop_thread_default(ice->host.context);
}

static void iterate(const tr_ice *ice) {
    for (uint32_t i = 0; i < MAX_ITERATIONS && g_main_context_iteration(ice->host.context, FALSE); i++) {
    }
}

static void update_links(tr_ice *ice) {
    for (guint i = ice->links->len; i-- > 0;) {
        tr_ice_link *link = ice->links->pdata[i];
        tr_ice_signal signal;
        if (tr_ice_link_is_idle(link, now_ms(ice))) {
            tr_ice_link_free(g_ptr_array_remove_index_fast(ice->links, i));
        } else if (tr_ice_link_update(link, &ice->host, now_ms(ice), &signal)) {
            char *text = tr_ice_signal_format(&signal);
            leave(ice); /* the game may use GLib too */
            ice->send_signal(ice->user, link->name, text);
            enter(ice);
            g_free(text);
        }
    }
}

static bool ice_receive(void *user, uint64_t now_ns, tr_route *route, void *data, size_t *size) {
    tr_ice *ice = user;
    ice->now_ns += now_ns > ice->caller_ns ? MIN(now_ns - ice->caller_ns, (uint64_t)MAX_STEP_MS * MS_NS) : 0;
    ice->caller_ns = now_ns;
    if (g_queue_is_empty(&ice->host.received)) {
        enter(ice);
        iterate(ice);
        /* Only now that every datagram has been taken is it known which links are silent. */
        if (g_queue_is_empty(&ice->host.received)) {
            update_links(ice);
        }
        leave(ice);
    }
    tr_ice_datagram *datagram = g_queue_pop_head(&ice->host.received);
    if (!datagram) {
        return false;
    }
    tr_ice_link *link = link_at(ice, &datagram->from);
    if (link) {
        link->unanswered = false;
        link->used_ms = now_ms(ice);
    }
    route->remote = datagram->from;
    *size = datagram->size;
    memcpy(data, datagram->bytes, datagram->size);
    g_free(datagram);
    return true;
}

static tr_status ice_resolve(void *user, const char *text, uint32_t attempt, tr_address *address, tr_error *error) {
    tr_ice *ice = user;
    tr_ice_link *link = NULL;
    (void)attempt;
    const tr_status status = find_or_add_link(ice, text, &link, error);
    if (status) {
        return status;
    }
    link->used_ms = now_ms(ice);
    if (link->current) {
        *address = link->address;
        return TR_OK;
    }
    const char *failure = link->failure;
    link->failure = NULL;
    link->wanted = !failure;
    return failure ? fail(error, TR_ERR_TRANSPORT, "cannot reach '%.64s': %s", text, failure) : TR_ERR_BUSY;
}

static bool ice_send(void *user, const tr_route *route, const void *data, size_t size) {
    const tr_ice *ice = user;
    tr_ice_link *link = link_at(ice, &route->remote);
    return link && tr_ice_link_send(link, now_ms(ice), data, size);
}

static bool ice_format(void *user, const tr_address *address, char *text, size_t size) {
    const tr_ice_link *link = link_at(user, address);
    return link && g_strlcpy(text, link->name, size) < size;
}

static void ice_wait(void *user, uint32_t milliseconds) {
    (void)user;
    g_usleep((gulong)milliseconds * 1000);
}

tr_datagrams tr_ice_datagrams(tr_ice *ice) {
    return (tr_datagrams){.resolve = ice_resolve,
                          .send = ice_send,
                          .receive = ice_receive,
                          .format = ice_format,
                          .wait = ice_wait,
                          .user = ice};
}

tr_status tr_ice_deliver(tr_ice *ice, const char *from, const char *signal, tr_error *error) {
    tr_ice_signal parsed;
    tr_ice_link *link = NULL;
    tr_status status = tr_ice_signal_parse(signal, &parsed);
    if (status) {
        return fail(error, status, "%s",
                    status == TR_ERR_MISMATCH ? "the signal is of another version: compare versions of treering"
                                              : "the text is not a whole signal");
    }
    status = find_or_add_link(ice, from, &link, error);
    if (!status) {
        enter(ice);
        tr_ice_link_take(link, &ice->host, now_ms(ice), &parsed);
        leave(ice);
    }
    return status;
}

tr_ice_path tr_ice_get_path(const tr_ice *ice, const char *name) {
    const tr_ice_link *link = link_named(ice, name);
    return link ? tr_ice_agent_path(link->current) : TR_ICE_NO_PATH;
}

/* The text is not quoted, since a password may have been put in it by mistake. */
static tr_status parse_server(const char *text, const char *what, GNetworkAddress **server, tr_error *error) {
    const bool plain = text && text[0] != ':' && !strpbrk(text, "@/ ");
    *server = plain ? (GNetworkAddress *)g_network_address_parse(text, 0, NULL) : NULL;
    return !text || (*server && g_network_address_get_port(*server))
               ? TR_OK
               : fail(error, TR_ERR_INVALID, "the %s server is not HOST:PORT or [IPV6]:PORT", what);
}

static tr_status parse_bind(const char *text, NiceAddress *address, tr_error *error) {
    nice_address_init(address);
    if (!text || strcmp(text, "0.0.0.0") == 0 || strcmp(text, "::") == 0) {
        return TR_OK;
    }
    return nice_address_set_from_string(address, strcmp(text, "localhost") == 0 ? "127.0.0.1" : text)
               ? TR_OK
               : fail(error, TR_ERR_INVALID, "cannot bind to '%.64s': give a numeric address, or localhost", text);
}

static tr_status check_desc(const tr_ice_desc *desc, tr_error *error) {
    if (memcmp(desc->reserved, (tr_ice_desc){0}.reserved, sizeof desc->reserved) != 0) {
        return fail(error, TR_ERR_INVALID, "the descriptor's reserved members must be zero");
    }
    if (!desc->send_signal) {
        return fail(error, TR_ERR_INVALID, "ICE needs a `send_signal` function");
    }
    if (!desc->turn != !desc->turn_user || !desc->turn != !desc->turn_password) {
        return fail(error, TR_ERR_INVALID, "`turn`, `turn_user` and `turn_password` go together");
    }
    return check_name(desc->name, error);
}

tr_ice *tr_ice_create(const tr_ice_desc *desc, tr_error *error) {
    if (check_desc(desc, error)) {
        return NULL;
    }
    tr_ice *ice = g_new(tr_ice, 1);
    *ice = (tr_ice){.name = g_strdup(desc->name),
                    .send_signal = desc->send_signal,
                    .user = desc->user,
                    .host = {.context = g_main_context_new(),
                             .turn_user = g_strdup(desc->turn_user),
                             .turn_password = g_strdup(desc->turn_password)},
                    .links = g_ptr_array_new()};
    if (parse_server(desc->stun, "STUN", &ice->host.stun, error) ||
        parse_server(desc->turn, "TURN", &ice->host.turn, error) || parse_bind(desc->bind, &ice->host.bind, error)) {
        tr_ice_destroy(ice);
        return NULL;
    }
    return ice;
}

void tr_ice_destroy(tr_ice *ice) {
    if (!ice) {
        return;
    }
    tr_ice_host *host = &ice->host;
    enter(ice);
    for (guint i = 0; i < ice->links->len; i++) {
        tr_ice_link_free(ice->links->pdata[i]);
    }
    iterate(ice);
    for (uint32_t waited = 0; host->closing > 0 && waited < CLOSE_MS; waited++) {
        ice_wait(ice, 1);
        iterate(ice);
    }
    leave(ice);
    g_ptr_array_unref(ice->links);
    g_queue_clear_full(&host->received, g_free);
    g_clear_object(&host->stun);
    g_clear_object(&host->turn);
    g_free(host->turn_user);
    g_free(host->turn_password);
    g_main_context_unref(host->context);
    g_free(ice->name);
    g_free(ice);
}
