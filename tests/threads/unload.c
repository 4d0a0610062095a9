/* An editor unloads a game's libraries whenever it has rebuilt them, and then loads them again. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include "support/require.h"

#include <treering/ice.h>
#include <treering/udp.h>

#include <dlfcn.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#define FIND(library, name) ((__typeof__(name) *)dlsym(library, #name))

enum { PATIENCE_MS = 60000 };

static atomic_bool name_server_hangs;

/* The library's lookups come here, so no name server is asked. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    if (hints->ai_flags & AI_NUMERICHOST) {
        return FIND(RTLD_NEXT, getaddrinfo)(name, service, hints, found);
    }
    while (name_server_hangs) {
        usleep(1000);
    }
    return EAI_NONAME;
}

/* Dials a name, and unloads the library. Returns whether that has left it in memory. */
static bool stays_loaded(const char *path, bool hangs) {
    name_server_hangs = hangs;
    void *library = dlopen(path, RTLD_NOW);
    require(library, "cannot load %s", path);
    tr_udp *udp = FIND(library, tr_udp_create)(&(tr_udp_desc){.unencrypted = true}, NULL);
    const tr_transport transport = FIND(library, tr_udp_transport)(udp);
    require(!transport.connect(transport.user, "a.test:1", &(tr_connection){0}), "the call was refused");
    for (int waited = 0; !hangs && !transport.poll(transport.user, 0, &(tr_transport_event){0}); waited++) {
        require(waited < PATIENCE_MS, "the lookup does not end");
        usleep(1000);
    }
    FIND(library, tr_udp_destroy)(udp);
    dlclose(library);
    return dlopen(path, RTLD_NOW | RTLD_NOLOAD) != NULL;
}

static void count_signal(void *count, const char *to, const char *signal) {
    (void)to, (void)signal;
    ++*(int *)count;
}

/* Begins to look for a path, which makes libnice register its types, and unloads the library. */
static void use_ice(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    require(library, "cannot load %s", path);
    int signals = 0;
    tr_ice *ice = FIND(library, tr_ice_create)(
        &(tr_ice_desc){.name = "a", .send_signal = count_signal, .user = &signals, .bind = "127.0.0.1"}, NULL);
    const tr_datagrams datagrams = FIND(library, tr_ice_datagrams)(ice);
    uint8_t bytes[TR_MAX_DATAGRAM];
    tr_route route;
    (void)datagrams.resolve(ice, "b", 0, &route.remote, NULL);
    (void)datagrams.receive(ice, 0, &route, bytes, &(size_t){0});
    require(signals == 1, "no signal was sent");
    FIND(library, tr_ice_destroy)(ice);
    dlclose(library);
}

int main(int argc, char **argv) {
    require(argc == 2 || argc == 3, "usage: unload LIBRARY [ICE_LIBRARY]");
    require(!stays_loaded(argv[1], false), "the library stays loaded after its lookup has ended");
    require(stays_loaded(argv[1], true), "the library was unloaded under its thread");
    if (argc == 3) {
        setenv("G_DEBUG", "fatal-warnings", 1);
        use_ice(argv[2]);
        use_ice(argv[2]);
    }
    return 0;
}
