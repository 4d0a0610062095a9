/* A large state over a slow link: 10 MB at 10 Mbit/s, with a round trip of 100 ms and a queue of 100 ms. It is sent as
 * a match sends one, at 60 frames a second and with an input in every frame. Both ends run on virtual time. */
#include "bench.h"
#include "datagram_network.h"

#include <treering/udp.h>

#include <string.h>

enum { STATE_BYTES = 10000000, FRAGMENT = 8000, BITS_PER_SECOND = 10000000, RATE = 60, MOST_SECONDS = 100 };
#define MILLISECOND_NS UINT64_C(1000000)

typedef struct transfer {
    datagram_network network;
    tr_transport sender, receiver;
    tr_connection connection;
    uint64_t sent, received, started_ns;
    uint64_t inputs, input_delay_ns, longest_wait_ns;
} transfer;

static void run_sender(transfer *t) {
    static const uint8_t fragment[FRAGMENT];
    const uint64_t now_ns = t->network.now_ns;
    for (tr_transport_event event; t->sender.poll(t->sender.user, now_ns, &event);) {
        bench_require(event.kind == TR_TRANSPORT_CONNECTED, "the connection has ended");
        t->connection = event.connection;
        t->started_ns = now_ns;
    }
    if (t->connection.number) {
        const uint64_t link_free_ns = t->network.hosts[1].link_free_ns;
        t->longest_wait_ns = link_free_ns > now_ns + t->longest_wait_ns ? link_free_ns - now_ns : t->longest_wait_ns;
        bench_require(!t->sender.send_unreliable(t->sender.user, t->connection, &now_ns, sizeof now_ns), "cannot send");
        while (t->sent < STATE_BYTES && !t->sender.send_reliable(t->sender.user, t->connection, fragment, FRAGMENT)) {
            t->sent += FRAGMENT;
        }
    }
    t->sender.flush(t->sender.user);
}

static void run_receiver(transfer *t) {
    for (tr_transport_event event; t->receiver.poll(t->receiver.user, t->network.now_ns, &event);) {
        uint64_t sent_ns = 0;
        if (event.size == sizeof sent_ns) {
            memcpy(&sent_ns, event.data, sizeof sent_ns);
            t->inputs++;
            t->input_delay_ns += t->network.now_ns - sent_ns - t->network.latency_ns;
        } else {
            t->received += event.size;
        }
    }
    t->receiver.flush(t->receiver.user);
}

typedef enum figure { TIME, MEAN_DELAY, LONGEST_WAIT } figure;

static bench_result measure(const void *parameters) {
    transfer t = {.network = {.latency_ns = 50 * MILLISECOND_NS,
                              .bits_per_second = BITS_PER_SECOND,
                              .queue_ns = 100 * MILLISECOND_NS}};
    tr_udp *ends[2];
    tr_key key;
    tr_error error;
    if (tr_key_generate(&key, &error)) {
        return (bench_result){.skipped = "this build has no libsodium"};
    }
    datagram_network_open(&t.network, 1);
    for (uint32_t i = 0; i < 2; i++) {
        const tr_datagrams datagrams = datagram_network_host(&t.network, i);
        ends[i] = tr_udp_create(&(tr_udp_desc){.key = &key, .datagrams = &datagrams}, &error);
        bench_require(ends[i] != NULL, error.message);
    }
    t.sender = tr_udp_transport(ends[0]);
    t.receiver = tr_udp_transport(ends[1]);
    bench_require(!t.receiver.connect(t.receiver.user, "0", &(tr_connection){0}), "cannot connect");
    /* The receiver's frames lie a millisecond after the sender's, so an input on an idle link waits for just that. */
    for (uint64_t frame = 0; t.received < STATE_BYTES; frame++) {
        bench_require(frame < (uint64_t)MOST_SECONDS * RATE, "the transfer does not end");
        t.network.now_ns = frame * 1000 * MILLISECOND_NS / RATE;
        run_sender(&t);
        t.network.now_ns += MILLISECOND_NS;
        run_receiver(&t);
    }
    tr_udp_destroy(ends[0]);
    tr_udp_destroy(ends[1]);
    datagram_network_close(&t.network);
    const double seconds = (double)(t.network.now_ns - t.started_ns) / 1e9;
    const double values[] = {[TIME] = seconds / (8.0 * STATE_BYTES / BITS_PER_SECOND),
                             [MEAN_DELAY] = (double)t.input_delay_ns / (double)t.inputs / 1e6 - 1,
                             [LONGEST_WAIT] = (double)t.longest_wait_ns / 1e6};
    return (bench_result){.value = values[*(const figure *)parameters]};
}

const bench_case transfer_cases[] = {
    {"transfer", 2, measure, &(const figure){TIME}, .at_most = true},
    {"transfer-input-delay", 1, measure, &(const figure){MEAN_DELAY}, .at_most = true, .unit = "ms"},
    {"transfer-longest-wait", 1000.0 / RATE, measure, &(const figure){LONGEST_WAIT}, .at_most = true, .unit = "ms"},
    {0},
};
