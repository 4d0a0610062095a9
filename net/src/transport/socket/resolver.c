#include "resolver.h"

#include "sim/src/base/error.h"

#include <stdlib.h>
#include <string.h>

/* MSVC has no <stdatomic.h>. */
#ifdef _WIN32
typedef volatile LONG shared_count;
#define DECREMENT(count) InterlockedDecrement(count)
#define LOAD(count) InterlockedCompareExchange(count, 0, 0)
#else
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

typedef atomic_uint shared_count;
#define DECREMENT(count) (atomic_fetch_sub(count, 1) - 1)
#define LOAD(count) atomic_load(count)
#endif

enum { PER_FAMILY = 2 };
#define FOUND_LIFE_NS UINT64_C(10000000000)
#define FAILED_LIFE_NS UINT64_C(2000000000)

/* It comes from malloc, since the thread may outlive the user's allocator. Its last owner frees it. */
typedef struct tr_lookup {
    shared_count owners;
    int family;
    char name[TR_MAX_ADDRESS + 1];
    uint32_t count; /* the result belongs to the thread until `owners` is 1 */
    tr_address found[2 * PER_FAMILY];
#ifndef _WIN32
    pthread_t thread;
#endif
} tr_lookup;

static void drop_owner(tr_lookup *lookup) {
    if (DECREMENT(&lookup->owners) == 0) {
        free(lookup);
    }
}

static bool is_done(tr_lookup *lookup) {
    return LOAD(&lookup->owners) == 1;
}

/* Keeps the system's order, and some addresses of each family, so that a broken family costs only a retry or two. */
static void look_up(tr_lookup *lookup) {
    const struct addrinfo hints = {.ai_family = lookup->family, .ai_socktype = SOCK_DGRAM};
    struct addrinfo *list = NULL;
    uint32_t kept[2] = {0};
    if (getaddrinfo(lookup->name, NULL, &hints, &list) == 0) {
        for (const struct addrinfo *each = list; each; each = each->ai_next) {
            const tr_address address = tr_ip_from_system(each->ai_addr);
            if (tr_ip_is_one_machine(&address) && kept[tr_ip_is_v4(&address)]++ < PER_FAMILY) {
                lookup->found[lookup->count++] = address;
            }
        }
        freeaddrinfo(list);
    }
    drop_owner(lookup);
}

#ifdef _WIN32
/* Returns the DLL or program that holds this code. Without flags, it stays loaded until a matching FreeLibrary. */
static HMODULE own_module(DWORD flags) {
    static const WCHAR inside = 0;
    HMODULE module = NULL;
    (void)GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags, &inside, &module);
    return module;
}

/* The thread starts Winsock for itself, since the socket may be closed first. */
static DWORD WINAPI run(void *lookup) {
    WSADATA data;
    const bool started = WSAStartup(MAKEWORD(2, 2), &data) == 0;
    look_up(lookup);
    if (started) {
        WSACleanup();
    }
    FreeLibraryAndExitThread(own_module(GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT), 0);
}

/* The thread keeps the DLL loaded, since an editor may unload a game while a lookup runs. */
static bool start_thread(tr_lookup *lookup) {
    HMODULE module = own_module(0);
    HANDLE thread = CreateThread(NULL, 0, run, lookup, 0, NULL);
    if (thread) {
        CloseHandle(thread);
    } else {
        FreeLibrary(module);
    }
    return thread != NULL;
}

static void finish_thread(tr_lookup *lookup) {
    (void)lookup;
}
#else
static void *run(void *lookup) {
    look_up(lookup);
    return NULL;
}

/* The thread starts with all signals blocked, so that the program's handlers never run on it. */
static bool start_thread(tr_lookup *lookup) {
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(&lookup->thread, NULL, run, lookup) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* An editor may unload a game while a lookup runs. A thread cannot unload the code that it is running, so the library
 * that holds this file then stays loaded for good. */
static void finish_thread(tr_lookup *lookup) {
    static const char inside = 0;
    Dl_info library;
    if (is_done(lookup)) {
        pthread_join(lookup->thread, NULL);
        return;
    }
    if (dladdr(&inside, &library)) {
        (void)dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    }
    pthread_detach(lookup->thread);
}
#endif

static void release_entry(const struct tr_resolver_entry *entry) {
    if (entry->lookup) {
        finish_thread(entry->lookup);
        drop_owner(entry->lookup);
    }
}

static tr_lookup *start_lookup(const char *name, int family) {
    tr_lookup *lookup = calloc(1, sizeof *lookup);
    if (lookup) {
        lookup->owners = 2;
        lookup->family = family;
        memcpy(lookup->name, name, strlen(name) + 1);
    }
    if (lookup && !start_thread(lookup)) {
        free(lookup);
        return NULL;
    }
    return lookup;
}

/* Returns the name's entry, or else the one to use for it. NULL if all are busy with other names. */
static struct tr_resolver_entry *entry_for(tr_resolver *resolver, const char *name) {
    struct tr_resolver_entry *spare = NULL;
    for (struct tr_resolver_entry *each = resolver->entries; each < resolver->entries + TR_MAX_LOOKUPS; each++) {
        if (each->lookup && strcmp(each->lookup->name, name) == 0) {
            return each;
        }
        if (!each->lookup || (is_done(each->lookup) && (!spare || (spare->lookup && each->taken)))) {
            spare = each;
        }
    }
    return spare;
}

tr_status tr_resolver_find(tr_resolver *resolver, const char *name, uint32_t attempt, uint64_t now_ns,
                           tr_address *address, tr_error *error) {
    struct tr_resolver_entry *entry = entry_for(resolver, name);
    if (!entry) {
        return TR_ERR_BUSY;
    }
    tr_lookup *lookup = entry->lookup;
    if (!lookup || strcmp(lookup->name, name) != 0 ||
        (entry->taken && now_ns - entry->taken_ns >= (lookup->count ? FOUND_LIFE_NS : FAILED_LIFE_NS))) {
        release_entry(entry);
        *entry = (struct tr_resolver_entry){.lookup = start_lookup(name, resolver->family)};
        return entry->lookup ? TR_ERR_BUSY
                             : tr_error_set(error, TR_ERR_NO_MEMORY, "cannot start a thread to look up '%.64s'", name);
    }
    if (!is_done(lookup)) {
        return TR_ERR_BUSY;
    }
    entry->taken_ns = entry->taken ? entry->taken_ns : now_ns;
    entry->taken = true;
    if (lookup->count == 0) {
        return tr_error_set(error, TR_ERR_TRANSPORT, "'%.64s' has no %saddress", name,
                            resolver->family == AF_UNSPEC ? ""
                            : resolver->family == AF_INET ? "IPv4 "
                                                          : "IPv6 ");
    }
    *address = lookup->found[attempt % lookup->count];
    return TR_OK;
}

void tr_resolver_release(tr_resolver *resolver) {
    for (uint32_t i = 0; i < TR_MAX_LOOKUPS; i++) {
        release_entry(&resolver->entries[i]);
    }
}
