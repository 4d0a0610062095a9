#include "datagram_network.h"

#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { UDP_AND_IPV6_HEADERS = 48, SMALLEST_MTU = 1280 };

void datagram_network_open(datagram_network *network, uint64_t seed) {
    network->rng = tr_rng_seed(seed, 0);
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        network->hosts[i] = (datagram_host){.network = network,
                                            .address = {{(uint8_t)(i + 1)}},
                                            .inbox = bench_allocate(DATAGRAMS_IN_FLIGHT * sizeof(datagram))};
    }
}

void datagram_network_close(datagram_network *network) {
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        free(network->hosts[i].inbox);
    }
}

static datagram *queued_at(const datagram_host *host, uint32_t index) {
    return &host->inbox[(host->first + index) % DATAGRAMS_IN_FLIGHT];
}

void datagram_network_inject(datagram_network *network, const datagram *sent) {
    datagram_host *host = &network->hosts[sent->to.bytes[0] - 1];
    if (host->count < DATAGRAMS_IN_FLIGHT) {
        uint32_t index = host->count++;
        for (; index > 0 && queued_at(host, index - 1)->arrival_ns > sent->arrival_ns; index--) {
            *queued_at(host, index) = *queued_at(host, index - 1);
        }
        *queued_at(host, index) = *sent;
    }
}

static bool chance(datagram_network *network, uint32_t percent) {
    return tr_rng_below(&network->rng, 100) < percent;
}

static bool send_datagram(void *user, const tr_route *route, const void *data, size_t size) {
    datagram_host *sender = user;
    datagram_network *network = sender->network;
    datagram_host *receiver = &network->hosts[route->remote.bytes[0] - 1];
    bench_require(size + UDP_AND_IPV6_HEADERS <= SMALLEST_MTU, "a datagram is too large for a path of 1,280 bytes");
    sender->latest = (datagram){network->now_ns, sender->address, route->remote, size, {0}};
    memcpy(sender->latest.bytes, data, size);
    receiver->bytes_to += memcmp(&route->remote, &receiver->address, sizeof(tr_address)) == 0 ? size : 0;
    uint64_t leaves_ns = network->now_ns;
    if (network->bits_per_second) {
        leaves_ns = receiver->link_free_ns > leaves_ns ? receiver->link_free_ns : leaves_ns;
        if (leaves_ns - network->now_ns > network->queue_ns) {
            return true;
        }
        leaves_ns += (size + UDP_AND_IPV6_HEADERS) * 8 * UINT64_C(1000000000) / network->bits_per_second;
        receiver->link_free_ns = leaves_ns;
    }
    const bool lost = receiver->unreachable || chance(network, network->loss);
    for (uint32_t copies = lost ? 0 : 1U + chance(network, network->duplication); copies > 0; copies--) {
        datagram copy = sender->latest;
        copy.arrival_ns = leaves_ns + network->latency_ns + tr_rng_next(&network->rng) % (network->jitter_ns + 1);
        if (chance(network, network->damage)) {
            copy.bytes[tr_rng_below(&network->rng, (uint32_t)size)] ^= (uint8_t)(1U << tr_rng_below(&network->rng, 8));
        }
        datagram_network_inject(network, &copy);
    }
    return !receiver->unreachable;
}

static bool receive_datagram(void *user, uint64_t now_ns, tr_route *route, void *data, size_t *size) {
    datagram_host *host = user;
    (void)now_ns;
    while (host->count > 0 && queued_at(host, 0)->arrival_ns <= host->network->now_ns) {
        const datagram *next = queued_at(host, 0);
        host->first++;
        host->count--;
        if (memcmp(&next->to, &host->address, sizeof(tr_address)) == 0) {
            route->remote = next->from;
            memcpy(data, next->bytes, next->size);
            *size = next->size;
            return true;
        }
    }
    return false;
}

static tr_status resolve(void *user, const char *text, uint32_t attempt, tr_address *address, tr_error *error) {
    const datagram_host *host = user;
    (void)attempt, (void)error;
    bench_require(text[0] >= '0' && text[0] < '0' + DATAGRAM_HOSTS, "there is no such host");
    *address = host->network->hosts[text[0] - '0'].address;
    return TR_OK;
}

static bool format(void *user, const tr_address *address, char *text, size_t size) {
    (void)user;
    return (size_t)snprintf(text, size, "%d:%d", address->bytes[0] - 1, address->bytes[1]) < size;
}

tr_datagrams datagram_network_host(datagram_network *network, uint32_t host) {
    return (tr_datagrams){.resolve = resolve,
                          .send = send_datagram,
                          .receive = receive_datagram,
                          .format = format,
                          .user = &network->hosts[host]};
}
