#include "http.h"
#include "common/output.h"
#include "common/real_time.h"
#include "page_files.h"
#include "request.h"

#include <errno.h>
#include <fcntl.h>
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DEFAULT_SLICE_MS = 50, LONGEST_SLICE_MS = 60000, CONNECTION_MEMORY = 128 << 10, IDLE_SECONDS = 60 };

typedef struct MHD_Connection connection;
typedef struct MHD_Response response;

static enum MHD_Result send_response(connection *c, unsigned status, const char *media_type, response *r) {
    static const char *const headers[][2] = {
        {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
                                    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
        {"Cache-Control", "no-store"}};
    bool ok = r && MHD_add_response_header(r, MHD_HTTP_HEADER_CONTENT_TYPE, media_type) == MHD_YES;
    for (size_t i = 0; i < CLI_COUNT_OF(headers); i++) {
        ok = ok && MHD_add_response_header(r, headers[i][0], headers[i][1]) == MHD_YES;
    }
    const enum MHD_Result result = ok ? MHD_queue_response(c, status, r) : MHD_NO;
    MHD_destroy_response(r);
    return result;
}

static response *constant_response(const void *bytes, size_t size) {
    return MHD_create_response_from_iovec(&(struct MHD_IoVec){bytes, size}, 1, NULL, NULL);
}

static enum MHD_Result send_text(connection *c, unsigned status, const char *text) {
    return send_response(c, status, "text/plain; charset=utf-8", constant_response(text, strlen(text)));
}

/* Frees the JSON. */
static enum MHD_Result send_json(connection *c, unsigned status, json_t *json) {
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text ? send_response(c, status, "application/json",
                                MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE))
                : MHD_NO;
}

static const char *parameter(void *c, const char *name) {
    return MHD_lookup_connection_value(c, MHD_GET_ARGUMENT_KIND, name);
}

static void keep_message(const char *message, void *user) {
    json_t **kept = user;
    json_decref(*kept);
    *kept = cli_json_text(message);
}

/* 202 asks the page to send the same request again. */
static enum MHD_Result send_answer(view_server *server, connection *c, view_answer_fn *answer) {
    view_request r = {.viewer = server->viewer, .frame = &server->frame, .parameter = parameter, .connection = c};
    json_t *message = json_string("out of memory for an answer");
    uint64_t slice_ms = DEFAULT_SLICE_MS;
    cli_copy_complaints(keep_message, &message);
    const bool valid = view_number(&r, "slice", LONGEST_SLICE_MS, &slice_ms);
    r.slice.deadline_ns = cli_now() + slice_ms * (CLI_SECOND_NS / 1000);
    const view_result result = valid ? answer(&r) : VIEW_REFUSED;
    cli_copy_complaints(NULL, NULL);
    if (result == VIEW_REFUSED || (result == VIEW_DONE && !r.json && !r.bytes)) {
        json_decref(r.json);
        return send_json(c, MHD_HTTP_BAD_REQUEST, json_pack("{s:o}", "error", message));
    }
    json_decref(message);
    if (result == VIEW_UNFINISHED) {
        json_decref(r.json);
        return send_json(c, MHD_HTTP_ACCEPTED, json_pack("{s:f}", "progress", r.slice.progress));
    }
    return r.json ? send_json(c, MHD_HTTP_OK, r.json)
                  : send_response(c, MHD_HTTP_OK, "application/octet-stream",
                                  MHD_create_response_from_buffer(r.size, r.bytes, MHD_RESPMEM_MUST_FREE));
}

/* Until the files are ready, the main thread owns them, and only their stage can be told. */
static enum MHD_Result send_stage(const viewer *v, view_stage stage, connection *c) {
    if (stage == VIEW_FAILED) {
        return send_json(c, MHD_HTTP_BAD_REQUEST,
                         json_pack("{s:O}", "error", json_array_get(v->messages, json_array_size(v->messages) - 1)));
    }
    const view_file *file = &v->files[0];
    const double progress = stage == VIEW_COMPARING ? (double)file->read_up_to / (double)file->info.size : 0;
    return send_json(
        c, MHD_HTTP_ACCEPTED,
        json_pack("{s:f, s:s}", "progress", progress, "stage", stage == VIEW_COMPARING ? "comparing" : "opening"));
}

/* A name is only ever compared with the two lists here, so no request can reach the file system. */
static enum MHD_Result route(view_server *server, connection *c, const char *name) {
    static const struct {
        const char *name;
        view_answer_fn *answer;
    } answers[] = {{"info", view_answer_info},     {"events", view_answer_events}, {"frame", view_answer_frame},
                   {"before", view_answer_before}, {"map", view_answer_map},       {"series", view_answer_series}};
    for (size_t i = 0; i < CLI_COUNT_OF(answers); i++) {
        if (strcmp(name, answers[i].name) == 0) {
            const view_stage stage = server->viewer->stage;
            return stage == VIEW_READY ? send_answer(server, c, answers[i].answer)
                                       : send_stage(server->viewer, stage, c);
        }
    }
    for (const page_file *file = page_files; file->name; file++) {
        if (strcmp(name[0] ? name : "index.html", file->name) == 0) {
            return send_response(c, MHD_HTTP_OK, file->media_type, constant_response(file->bytes, file->size));
        }
    }
    return send_text(c, MHD_HTTP_NOT_FOUND, "The viewer has no such file.\n");
}

/* A site whose own name has been made to resolve to loopback still sends that name. */
static bool names_this_server(const view_server *server, const char *host) {
    static const char *const names[] = {"127.0.0.1", "localhost"};
    for (size_t i = 0; host && i < CLI_COUNT_OF(names); i++) {
        char own[32];
        (void)snprintf(own, sizeof own, "%s:%d", names[i], server->port);
        if (strcasecmp(host, own) == 0 || (server->port == 80 && strcasecmp(host, names[i]) == 0)) {
            return true;
        }
    }
    return false;
}

/* Takes the same time wherever the first wrong digit is. */
static bool starts_with_secret(const char *path, const char *secret) {
    if (path[0] != '/' || strcspn(path + 1, "/") != VIEW_TOKEN_LENGTH) {
        return false;
    }
    volatile unsigned wrong = 0;
    for (size_t i = 0; i < VIEW_TOKEN_LENGTH; i++) {
        wrong |= (unsigned char)(path[1 + i] ^ secret[i]);
    }
    return !wrong;
}

static enum MHD_Result send_to_page(const view_server *server, connection *c) {
    char location[VIEW_TOKEN_LENGTH + 3];
    (void)snprintf(location, sizeof location, "/%s/", server->token);
    response *r = constant_response("", 0);
    if (r) {
        (void)MHD_add_response_header(r, MHD_HTTP_HEADER_LOCATION, location);
    }
    return send_response(c, MHD_HTTP_SEE_OTHER, "text/plain", r);
}

static enum MHD_Result handle(void *user, connection *c, const char *path, const char *method, const char *version,
                              const char *upload, size_t *upload_size, void **seen) {
    view_server *server = user;
    (void)version, (void)upload;
    if (!names_this_server(server, MHD_lookup_connection_value(c, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST))) {
        return send_text(c, MHD_HTTP_FORBIDDEN,
                         "The viewer answers only to 127.0.0.1 and localhost, at its own port.\n");
    }
    if (!server->ticket_used && starts_with_secret(path, server->ticket)) {
        server->ticket_used = true;
        return send_to_page(server, c);
    }
    if (!starts_with_secret(path, server->token)) {
        return send_text(c, MHD_HTTP_FORBIDDEN, "Open the whole address that `treering view` has printed.\n");
    }
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0) {
        return send_text(c, MHD_HTTP_METHOD_NOT_ALLOWED, "The viewer takes only GET and HEAD.\n");
    }
    /* The first call brings only the headers. An answer to that one would close the connection. */
    if (!*seen || *upload_size) {
        *seen = server;
        *upload_size = 0;
        return MHD_YES;
    }
    const char *rest = path + 1 + VIEW_TOKEN_LENGTH;
    return rest[0] ? route(server, c, rest + 1) : send_to_page(server, c);
}

static bool make_secret(char secret[VIEW_TOKEN_LENGTH + 1]) {
    uint64_t bits[2];
    return getentropy(bits, sizeof bits) == 0 &&
           snprintf(secret, VIEW_TOKEN_LENGTH + 1, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]) > 0;
}

/* The socket is made here, so that a failure has its reason, and the port is known before any request comes. */
static int listen_on_loopback(uint16_t *port) {
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || fcntl(listener, F_SETFD, FD_CLOEXEC) != 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        cli_complain(CLI_BAD_USAGE, "cannot listen on port %d: %s", *port, strerror(errno));
        (void)close(listener);
        return -1;
    }
    *port = ntohs(address.sin_port);
    return listener;
}

cli_exit view_server_start(view_server *server, viewer *v, uint16_t port) {
    *server = (view_server){.viewer = v, .port = port};
    if (!make_secret(server->token) || !make_secret(server->ticket)) {
        return cli_complain(CLI_BAD_USAGE, "cannot make a token: %s", strerror(errno));
    }
    const int listener = listen_on_loopback(&server->port);
    if (listener < 0) {
        return CLI_BAD_USAGE;
    }
    server->daemon = MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, handle, server,
                                      MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_CONNECTION_MEMORY_LIMIT,
                                      (size_t)CONNECTION_MEMORY, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
                                      MHD_OPTION_END);
    return server->daemon ? CLI_OK : cli_complain(CLI_BAD_USAGE, "cannot start the web server");
}

const char *view_server_address(const view_server *server, const char *secret, char address[VIEW_ADDRESS_SIZE]) {
    (void)snprintf(address, VIEW_ADDRESS_SIZE, "http://127.0.0.1:%d/%s/", server->port, secret);
    return address;
}

void view_server_stop(view_server *server) {
    if (server->daemon) {
        MHD_stop_daemon(server->daemon);
    }
    view_frame_clear(&server->frame);
}
