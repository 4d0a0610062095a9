/* The ICE library on loopback, under tr_udp, with a lobby in memory. `tools/run nat` has the NATs and the servers. */
#include "support/command.h"
#include "support/transport_user.h"

#include <treering/ice.h>

#include <arpa/inet.h>
#include <dirent.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MACHINES = 3, MAX_POSTED = 256 };

static const char *const names[MACHINES] = {"ann", "a name with spaces, and longer than an address's 24 bytes", "cy"};

typedef struct ice_machine {
    transport_user user;
    tr_ice *ice;
    tr_udp *udp;
    bool paused;
    uint32_t signals;
    char latest_signal[TR_MAX_SIGNAL + 1];
} ice_machine;

static ice_machine machines[MACHINES];
static ice_machine *const ann = &machines[0], *const bob = &machines[1], *const cy = &machines[2];

static struct {
    bool poor; /* loses, repeats and reorders */
    tr_rng rng;
    uint32_t count;
    struct posted {
        size_t from, to;
        char text[TR_MAX_SIGNAL + 1];
    } posted[MAX_POSTED];
} lobby;

static uint64_t skipped_ns;

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec + skipped_ns;
}

static void post(void *user, const char *to, const char *signal) {
    ice_machine *m = user;
    require(strlen(signal) <= TR_MAX_SIGNAL, "a signal of %zu characters", strlen(signal));
    m->signals++;
    memcpy(m->latest_signal, signal, strlen(signal) + 1);
    for (size_t i = 0; i < MACHINES; i++) {
        for (uint32_t copies = lobby.poor ? tr_rng_below(&lobby.rng, 3) : 1;
             copies > 0 && strcmp(to, names[i]) == 0 && lobby.count < MAX_POSTED; copies--) {
            lobby.posted[lobby.count] = (struct posted){.from = (size_t)(m - machines), .to = i};
            memcpy(lobby.posted[lobby.count++].text, signal, strlen(signal) + 1);
        }
    }
}

static void deliver(void) {
    while (lobby.count > 0 && (!lobby.poor || tr_rng_below(&lobby.rng, 16) == 0)) {
        struct posted *next = &lobby.posted[tr_rng_below(&lobby.rng, lobby.count)];
        tr_error error;
        if (machines[next->to].ice && !machines[next->to].paused) {
            require(!tr_ice_deliver(machines[next->to].ice, names[next->from], next->text, &error), "%s",
                    error.message);
        }
        *next = lobby.posted[--lobby.count];
    }
}

static void start_with(ice_machine *m, tr_ice_desc desc) {
    static const tr_key key = {{7}};
    tr_error error;
    desc.name = names[m - machines];
    desc.send_signal = post;
    desc.user = m;
    desc.bind = "127.0.0.1";
    *m = (ice_machine){.ice = tr_ice_create(&desc, &error)};
    require(m->ice, "%s", error.message);
    const tr_datagrams datagrams = tr_ice_datagrams(m->ice);
    m->udp = tr_udp_create(&(tr_udp_desc){.datagrams = &datagrams, .key = &key}, &error);
    require(m->udp, "%s", error.message);
    m->user.transport = tr_udp_transport(m->udp);
}

static void stop(ice_machine *m) {
    tr_udp_destroy(m->udp);
    tr_ice_destroy(m->ice);
    *m = (ice_machine){0};
}

static void set_up(void) {
    lobby.rng = tr_rng_seed(1, 0);
    for (size_t i = 0; i < MACHINES; i++) {
        start_with(&machines[i], (tr_ice_desc){0});
    }
}

static void tear_down(void) {
    for (size_t i = 0; i < MACHINES; i++) {
        stop(&machines[i]);
    }
}

TestSuite(ice, .init = set_up, .fini = tear_down);

static void frame(void) {
    for (size_t i = 0; i < MACHINES; i++) {
        if (machines[i].ice && !machines[i].paused) {
            transport_user_poll(&machines[i].user, now_ns());
        }
    }
    deliver();
    sleep_ms(2);
}

static void wait_until(const uint32_t *counter, uint32_t least) {
    for (const uint64_t deadline = now_ns() + 60000 * MS; *counter < least; frame()) {
        require(now_ns() < deadline, "a count has stayed at %u, and not reached %u", *counter, least);
    }
}

/* Moves the time that the library is given, though not libnice's own. */
static void skip_ms(uint32_t ms) {
    for (uint32_t done = 0; done < ms; done += 50) {
        skipped_ns += 50 * MS;
        frame();
    }
}

static void call(ice_machine *from, ice_machine *to) {
    const uint32_t ours = from->user.connected, theirs = to->user.connected;
    require(!transport_user_dial(&from->user, names[to - machines]), "%s", tr_udp_error(from->udp)->message);
    wait_until(&from->user.connected, ours + 1);
    wait_until(&to->user.connected, theirs + 1);
}

static void require_exchange(ice_machine *a, ice_machine *b) {
    for (int way = 0; way < 2; way++) {
        transport_user *from = way ? &a->user : &b->user, *to = way ? &b->user : &a->user;
        to->received = 0;
        require(!transport_user_send_number(from, true, 0, TR_MAX_RELIABLE), "cannot send");
        wait_until(&to->received, 1);
        require(!transport_user_send_number(from, false, 1, TR_MAX_PACKET), "cannot send");
        wait_until(&to->received, 2);
        require(transport_user_counted_to(to, 2) && to->size == TR_MAX_PACKET, "other messages came");
    }
}

static uint32_t count_entries(const char *folder) {
    DIR *entries = opendir(folder);
    uint32_t count = 0;
    while (entries && readdir(entries)) {
        count++;
    }
    if (entries) {
        closedir(entries);
    }
    return count;
}

Test(ice, machines_connect_by_name_without_a_thread) {
    const uint32_t threads = count_entries("/proc/self/task");
    frame();
    require(ann->signals == 0 && tr_ice_get_path(ann->ice, names[1]) == TR_ICE_NO_PATH, "it has begun by itself");
    call(ann, bob);
    require_exchange(ann, bob);
    require(transport_user_far_end_is(&ann->user, names[1]) && transport_user_far_end_is(&bob->user, names[0]),
            "a connection's address is not the name");
    require(tr_ice_get_path(ann->ice, names[1]) == TR_ICE_DIRECT &&
                tr_ice_get_path(bob->ice, names[0]) == TR_ICE_DIRECT && !tr_ice_get_path(ann->ice, names[2]),
            "wrong paths");
    require(cy->signals == 0, "a third machine was involved");
    require(count_entries("/proc/self/task") == threads, "a thread was started");
}

Test(ice, all_call_each_other_at_once_through_a_poor_lobby) {
    lobby.poor = true;
    for (size_t i = 0; i < MACHINES; i++) {
        require(!transport_user_dial(&machines[i].user, names[(i + 1) % MACHINES]) &&
                    !transport_user_dial(&machines[i].user, names[(i + 2) % MACHINES]),
                "cannot call");
    }
    for (size_t i = 0; i < MACHINES; i++) {
        wait_until(&machines[i].user.connected, 4);
    }
}

Test(ice, signals_stop_once_there_is_a_path_and_an_unused_one_is_closed) {
    call(ann, bob);
    skip_ms(2000);
    const uint32_t signals = ann->signals + bob->signals;
    skip_ms(20000);
    require(ann->signals + bob->signals == signals, "signals go on");
    require_exchange(ann, bob);
    transport_user_hang_up(&ann->user);
    skip_ms(20000);
    require(!tr_ice_get_path(ann->ice, names[1]) && !tr_ice_get_path(bob->ice, names[0]), "a path is left");
    /* GLib opens a few descriptors once and for all. */
    const uint32_t descriptors = count_entries("/proc/self/fd");
    call(bob, ann);
    transport_user_hang_up(&ann->user);
    skip_ms(20000);
    require(count_entries("/proc/self/fd") == descriptors, "a socket is left");
}

Test(ice, a_silent_path_is_replaced_under_its_connection) {
    call(ann, bob);
    skip_ms(1000);
    const uint32_t signals = ann->signals, answers = bob->signals;
    bob->paused = true;
    skip_ms(1200);
    require(ann->signals > signals, "no new path is sought");
    bob->paused = false;
    wait_until(&bob->signals, answers + 3);
    require_exchange(ann, bob);
    require(ann->user.connected == 1 && ann->user.disconnected == 0, "the connection has not lasted");
}

Test(ice, a_machine_that_is_started_again_keeps_its_name) {
    call(ann, bob);
    for (int i = 0; i < 3; i++) {
        stop(ann);
        start_with(ann, (tr_ice_desc){0});
        wait_until(&bob->user.disconnected, (uint32_t)i + 1);
        call(ann, bob);
        require_exchange(ann, bob);
    }
}

Test(ice, a_call_to_nobody_fails_with_the_reason) {
    require(!transport_user_dial(&ann->user, "nobody"), "cannot call");
    skip_ms(9000);
    require(ann->user.disconnected == 1, "the call goes on");
    require_error(tr_udp_error(ann->udp), TR_ERR_TRANSPORT, "cannot reach 'nobody': no signal came from it");
    require(transport_user_dial(&ann->user, names[0]), "it calls itself");
    require_error(tr_udp_error(ann->udp), TR_ERR_INVALID, "own name");
}

Test(ice, servers_that_are_named_are_asked_and_their_silence_blocks_nothing) {
    const uint32_t threads = count_entries("/proc/self/task");
    int sockets[2];
    char servers[2][32];
    for (size_t i = 0; i < 2; i++) {
        struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
        socklen_t size = sizeof address;
        sockets[i] = socket(AF_INET, SOCK_DGRAM, 0);
        require(!bind(sockets[i], (struct sockaddr *)&address, size) &&
                    !getsockname(sockets[i], (struct sockaddr *)&address, &size),
                "no socket");
        (void)snprintf(servers[i], sizeof servers[i], "127.0.0.1:%d", ntohs(address.sin_port));
    }
    stop(ann);
    stop(bob);
    start_with(ann, (tr_ice_desc){.stun = servers[0]});
    start_with(bob, (tr_ice_desc){.turn = servers[1], .turn_user = "user", .turn_password = "password"});
    call(ann, bob);
    require_exchange(ann, bob);
    for (size_t i = 0; i < 2; i++) {
        uint8_t request[1500];
        for (int tries = 0; recv(sockets[i], request, sizeof request, MSG_DONTWAIT) < 20; tries++, frame()) {
            require(tries < 5000, "server %zu was not asked", i);
        }
        require(request[0] == 0 && request[1] == (i ? 3 : 1), "not an allocation or a binding request");
        close(sockets[i]);
    }
    require(count_entries("/proc/self/task") <= threads + 1, "more than GLib's one idle thread was started");
}

Test(ice, bad_signals_are_refused) {
    require(!transport_user_dial(&ann->user, "nobody"), "cannot call");
    wait_until(&ann->signals, 1);
    char text[4096] = "";
    tr_error error;
    for (size_t length = 0; length < strcspn(ann->latest_signal, "="); length++) {
        require(tr_ice_deliver(bob->ice, "ann", text, &error) == TR_ERR_INVALID, "took %zu characters", length);
        text[length] = ann->latest_signal[length];
    }
    memset(text, 'A', sizeof text - 1);
    require(tr_ice_deliver(bob->ice, "ann", text, &error) == TR_ERR_INVALID, "took a long text");
    require(tr_ice_deliver(bob->ice, text, ann->latest_signal, &error), "took a long name");
    require_error(&error, TR_ERR_INVALID, "1 to 255 bytes");
    memcpy(text, ann->latest_signal, sizeof ann->latest_signal);
    text[0] = 'B';
    require(tr_ice_deliver(bob->ice, "ann", text, &error), "took another version");
    require_error(&error, TR_ERR_MISMATCH, "compare versions");
    frame();
    require(bob->signals == 0, "a bad signal was answered");
}

Test(ice, the_number_of_paths_is_limited) {
    const tr_datagrams datagrams = tr_ice_datagrams(ann->ice);
    for (int i = 0; i <= TR_MAX_SEATS; i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "%d", i);
        const tr_status status = datagrams.resolve(datagrams.user, name, 0, &(tr_address){{0}}, &(tr_error){0});
        require(status == (i < TR_MAX_SEATS ? TR_ERR_BUSY : TR_ERR_LIMIT), "name %d: %s", i, tr_status_name(status));
    }
}

Test(ice, bad_descriptors_are_refused) {
    const struct {
        tr_ice_desc desc;
        const char *words;
    } rows[] = {{{.name = "a"}, "send_signal"},
                {{.send_signal = post}, "name"},
                {{"a", post, .stun = "127.0.0.1"}, "STUN server is not HOST:PORT"},
                {{"a", post, .stun = "127.0.0.1:70000"}, "STUN server is not HOST:PORT"},
                {{"a", post, .stun = ""}, "STUN server is not HOST:PORT"},
                {{"a", post, .turn = "127.0.0.1:1"}, "go together"},
                {{"a", post, .turn = "u:secret@127.0.0.1:1", .turn_user = "u", .turn_password = ""}, "TURN server"},
                {{"a", post, .bind = "here"}, "numeric"},
                {{"a", post, .reserved = {[7] = 1}}, "reserved"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        tr_error error;
        require(!tr_ice_create(&rows[i].desc, &error) && !strstr(error.message, "secret"), "row %zu", i);
        require_error(&error, TR_ERR_INVALID, rows[i].words);
    }
}
