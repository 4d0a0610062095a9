/* The ways in which Winsock differs from POSIX sockets. All datagrams stay on loopback.
 *
 *     sockets_windows DLL */
#include "net/src/transport/socket/calls.h"

#include "net/src/transport/socket.h"
#include "sim/src/base/memory.h"
#include "support/require.h"

#include <treering/udp.h>

#include <string.h>

enum { PATIENCE_MS = 30000 };

typedef struct end {
    tr_socket *socket;
    tr_datagrams calls;
} end;

static end open_end(const char *bind_to) {
    end opened;
    tr_allocator allocator;
    tr_error error;
    (void)tr_allocator_resolve(NULL, &allocator, NULL);
    opened.socket = tr_socket_open(&allocator, bind_to, 0, &opened.calls, &error);
    require(opened.socket, "%s", error.message);
    return opened;
}

static tr_route route_to(const end *from, const char *host, uint16_t port) {
    char text[64];
    tr_route route = {0};
    tr_error error;
    tr_status status;
    (void)snprintf(text, sizeof text, "%s:%d", host, port);
    for (int waited = 0;
         (status = from->calls.resolve(from->calls.user, text, 0, &route.remote, &error)) == TR_ERR_BUSY; waited++) {
        require(waited < PATIENCE_MS, "the lookup of %s does not end", text);
        Sleep(1);
    }
    require(status == TR_OK, "%s", error.message);
    return route;
}

static void send_bytes(const end *from, const tr_route *route, size_t size) {
    static const uint8_t bytes[2 * TR_MAX_DATAGRAM];
    require(from->calls.send(from->calls.user, route, bytes, size), "sending gave error %d", WSAGetLastError());
}

static size_t receive(const end *at, tr_route *route) {
    uint8_t bytes[TR_MAX_DATAGRAM];
    size_t size = SIZE_MAX;
    *route = (tr_route){0};
    for (int waited = 0; !at->calls.receive(at->calls.user, 0, route, bytes, &size); waited++) {
        /* Any other error would end a poll early, with datagrams still waiting. */
        require(WSAGetLastError() == WSAEWOULDBLOCK, "receiving gave error %d", WSAGetLastError());
        require(waited < PATIENCE_MS, "nothing arrives");
        Sleep(1);
    }
    return size;
}

static void skips_an_oversized_datagram(const char *bind_to, const char *host) {
    const end a = open_end(bind_to);
    tr_route route = route_to(&a, host, tr_socket_port(a.socket));
    send_bytes(&a, &route, TR_MAX_DATAGRAM + 1);
    send_bytes(&a, &route, TR_MAX_DATAGRAM);
    require(receive(&a, &route) == 0, "a part of an oversized datagram came through");
    require(receive(&a, &route) == TR_MAX_DATAGRAM, "the datagram behind it did not");
    tr_socket_close(a.socket);
}

/* Only Windows itself reports the closed port. */
static void outlives_a_closed_port(const char *bind_to, const char *host) {
    const end a = open_end(bind_to);
    const end gone = open_end(bind_to);
    tr_route route = route_to(&a, host, tr_socket_port(gone.socket));
    tr_socket_close(gone.socket);
    send_bytes(&a, &route, 1);
    route = route_to(&a, host, tr_socket_port(a.socket));
    send_bytes(&a, &route, 2);
    require(receive(&a, &route) == 2, "the closed port was reported as a datagram");
    tr_socket_close(a.socket);
}

/* Fails with the error that is the socket's handle. */
static INT WINAPI fail_to_receive(SOCKET handle, WSAMSG *message, DWORD *received, WSAOVERLAPPED *overlapped,
                                  LPWSAOVERLAPPED_COMPLETION_ROUTINE done) {
    (void)message, (void)overlapped, (void)done;
    *received = 0;
    WSASetLastError((int)handle);
    return SOCKET_ERROR;
}

static void reads_on_after(int reason) {
    const tr_system_socket failing = {.handle = (SOCKET)reason, .receive_message = fail_to_receive};
    uint8_t bytes[TR_MAX_DATAGRAM];
    size_t size = 1;
    require(tr_system_receive(&failing, &(tr_route){0}, bytes, &size) && size == 0, "error %d ends a poll", reason);
}

/* Wine ignores the source that WSASendMsg is given, so the test looks at it on the way. */
static tr_address asked_source;
static LPFN_WSASENDMSG send_message;

static INT WINAPI note_source(SOCKET handle, WSAMSG *message, DWORD flags, DWORD *sent, WSAOVERLAPPED *overlapped,
                              LPWSAOVERLAPPED_COMPLETION_ROUTINE done) {
    const WSACMSGHDR *header = (const void *)message->Control.buf;
    const bool v4 = header->cmsg_level == IPPROTO_IP;
    const size_t size = v4 ? sizeof(IN_PKTINFO) : sizeof(IN6_PKTINFO);
    /* NOLINTNEXTLINE(bugprone-branch-clone): the two types have one number */
    require(header->cmsg_type == (v4 ? IP_PKTINFO : IPV6_PKTINFO) && header->cmsg_len == sizeof *header + size &&
                message->Control.len == sizeof *header + (size + 7) / 8 * 8,
            "the control message is malformed");
    const void *info = header + 1;
    asked_source = v4 ? tr_ip_from_v4(info) : tr_ip_from_v6(info, 0);
    require(tr_ip_is_v4(&asked_source) == v4, "Windows takes an IPv4 source only in the IPv4 form");
    return send_message(handle, message, flags, sent, overlapped, done);
}

static void answers_from_the_called_address(const char *bind_to, const char *called) {
    const end caller = open_end(bind_to);
    tr_system_socket listener;
    tr_socket_address bound = {.v6.sin6_family = AF_INET6};
    int length = sizeof bound;
    require(tr_system_open(&listener, AF_INET6) && tr_system_set_option(&listener, IPPROTO_IPV6, IPV6_V6ONLY, 0) &&
                !bind(listener.handle, &bound.any, length) && !getsockname(listener.handle, &bound.any, &length),
            "there is no socket for both families");
    tr_system_want_local_addresses(&listener);
    send_message = listener.send_message;
    listener.send_message = note_source;

    tr_route call = route_to(&caller, called, ntohs(bound.v6.sin6_port));
    tr_route back = {0};
    uint8_t bytes[TR_MAX_DATAGRAM];
    size_t size = 0;
    send_bytes(&caller, &call, 2);
    for (int waited = 0; !tr_system_receive(&listener, &back, bytes, &size); waited++) {
        require(waited < PATIENCE_MS, "the call did not arrive");
        Sleep(1);
    }
    require(tr_system_send(&listener, &back.remote, &back.local, bytes, size) && receive(&caller, &back) == 2,
            "the answer did not arrive");
    tr_ip_set_port(&call.remote, 0);
    require(memcmp(&asked_source, &call.remote, sizeof asked_source) == 0, "the answer was not from %s", called);
    tr_system_close(&listener);
    tr_socket_close(caller.socket);
}

/* A handle's number is a small multiple of 4. */
static SOCKET handle_of(const end *of) {
    for (SOCKET handle = 4; handle < 4096; handle += 4) {
        tr_socket_address bound;
        int size = sizeof bound;
        if (getsockname(handle, &bound.any, &size) == 0 && ntohs(bound.v4.sin_port) == tr_socket_port(of->socket)) {
            return handle;
        }
    }
    fail_test("the socket was not found");
}

static void keeps_its_port_to_itself(void) {
    const end a = open_end("127.0.0.1");
    const SOCKET handle = handle_of(&a);
    DWORD flags = 0;
    require(GetHandleInformation((HANDLE)handle, &flags) && !(flags & HANDLE_FLAG_INHERIT), /* NOLINT(*-int-to-ptr) */
            "a child process would inherit the socket");
    tr_error error;
    require(!tr_udp_create(&(tr_udp_desc){.port = tr_socket_port(a.socket), .unencrypted = true}, &error) &&
                strstr(error.message, "taken"),
            "a second socket got the port");
    tr_socket_close(a.socket);
}

static void looks_up_a_name_in_the_background(void) {
    const end a = open_end("127.0.0.1");
    tr_address address;
    require(a.calls.resolve(a.calls.user, "localhost:1", 0, &address, NULL) == TR_ERR_BUSY, "the lookup blocked");
    tr_route route = route_to(&a, "localhost", tr_socket_port(a.socket));
    send_bytes(&a, &route, 3);
    require(receive(&a, &route) == 3, "the name gave another address");
    tr_socket_close(a.socket);
}

#define FROM_DLL(dll, name) ((__typeof__(name) *)(void (*)(void))GetProcAddress(dll, #name))

static HANDLE lookup_may_end;

static int WINAPI look_up_slowly(const char *name, const char *service, const struct addrinfo *hints,
                                 struct addrinfo **found) {
    if (!(hints->ai_flags & AI_NUMERICHOST)) {
        require(WaitForSingleObject(lookup_may_end, PATIENCE_MS) == WAIT_OBJECT_0, "a call waited for the lookup");
    }
    return getaddrinfo(name, service, hints, found);
}

/* Puts look_up_slowly in the place of getaddrinfo, in the DLL's table of imports. */
static void slow_down_lookups(HMODULE dll) {
    uint8_t *base = (uint8_t *)dll;
    const IMAGE_NT_HEADERS *headers = (const void *)(base + ((const IMAGE_DOS_HEADER *)dll)->e_lfanew);
    const IMAGE_DATA_DIRECTORY table = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IAT];
    FARPROC *imports = (void *)(base + table.VirtualAddress);
    DWORD before = 0;
    require(VirtualProtect(imports, table.Size, PAGE_READWRITE, &before), "the imports cannot be changed");
    for (size_t i = 0; i < table.Size / sizeof *imports; i++) {
        if (imports[i] == GetProcAddress(GetModuleHandleA("ws2_32.dll"), "getaddrinfo")) {
            imports[i] = (FARPROC)(void (*)(void))look_up_slowly;
        }
    }
}

/* An editor unloads a game's DLLs whenever it has rebuilt them. */
static void unloads_during_a_lookup(const char *path) {
    HMODULE dll = LoadLibraryA(path);
    require(dll, "%s gave error %lu", path, GetLastError());
    lookup_may_end = CreateEventA(NULL, TRUE, FALSE, NULL);
    slow_down_lookups(dll);
    tr_udp *udp = FROM_DLL(dll, tr_udp_create)(&(tr_udp_desc){.unencrypted = true}, NULL);
    const tr_transport transport = FROM_DLL(dll, tr_udp_transport)(udp);
    char own[32];
    (void)snprintf(own, sizeof own, "localhost:%d", FROM_DLL(dll, tr_udp_port)(udp));
    require(!transport.connect(transport.user, own, &(tr_connection){0}), "the call was refused");
    (void)transport.poll(transport.user, 0, &(tr_transport_event){0});
    FROM_DLL(dll, tr_udp_destroy)(udp);
    FreeLibrary(dll);
    require(GetModuleHandleA("treering.dll"), "the DLL was unloaded under its thread");
    SetEvent(lookup_may_end);
    for (int waited = 0; GetModuleHandleA("treering.dll"); waited++) {
        require(waited < PATIENCE_MS, "the DLL stays loaded");
        Sleep(1);
    }
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: sockets_windows DLL");
    skips_an_oversized_datagram("127.0.0.1", "127.0.0.1");
    skips_an_oversized_datagram("::1", "[::1]");
    outlives_a_closed_port("127.0.0.1", "127.0.0.1");
    outlives_a_closed_port("::1", "[::1]");
    reads_on_after(WSAECONNRESET);
    reads_on_after(WSAENETRESET);
    answers_from_the_called_address("127.0.0.1", "127.0.0.2");
    answers_from_the_called_address("::1", "[::1]");
    keeps_its_port_to_itself();
    looks_up_a_name_in_the_background();
    unloads_during_a_lookup(argv[1]);
    return 0;
}
