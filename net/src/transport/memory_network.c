/* tr_network: an in-memory network on virtual time, with partitions, clock drift and killed endpoints. */
#include "memory_endpoint.h"

enum { MILLION = 1000000, MAX_DRIFT_PPM = 500000 };

static void decide_arrivals(tr_endpoint *receiver) {
    tr_memory_connections_decide(receiver);
    tr_memory_datagrams_decide(receiver);
}

tr_network *tr_network_create(const tr_network_desc *desc, tr_error *error) {
    static const tr_network_desc defaults;
    tr_allocator allocator;
    desc = desc ? desc : &defaults;
    if (TR_REQUIRE_RESERVED(desc, error) || tr_conditions_check(&desc->conditions, error) ||
        tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_network *network = tr_alloc(&allocator, 1, sizeof *network);
    if (!network) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a network");
        return NULL;
    }
    *network = (tr_network){.allocator = allocator, .seed = desc->seed, .conditions = desc->conditions};
    return network;
}

void tr_network_destroy(tr_network *network) {
    if (!network) {
        return;
    }
    const tr_allocator allocator = network->allocator;
    for (uint32_t i = 0; i < network->endpoints.count; i++) {
        tr_endpoint *each = network->endpoints.items[i];
        tr_memory_connections_drop(each);
        tr_memory_datagrams_drop(each);
        tr_free(&allocator, each->delivered);
        tr_free(&allocator, (void *)each->unheard.items);
        tr_free(&allocator, each);
    }
    tr_free(&allocator, network->endpoints.items);
    tr_free(&allocator, network->ends.items);
    tr_free(&allocator, network);
}

const tr_error *tr_network_error(const tr_network *network) {
    return &network->error;
}

tr_status tr_network_add(tr_network *network, const char *address, tr_transport *transport) {
    if (tr_require_name(address, "endpoint", &network->error)) {
        return network->error.status;
    }
    tr_endpoint *existing = tr_find_endpoint(network, address);
    if (existing && existing->killed) {
        existing->killed = false;
        *transport = tr_memory_transport_of(existing);
        return TR_OK;
    }
    if (existing) {
        return tr_error_set(&network->error, TR_ERR_DUPLICATE_NAME, "the network already has an endpoint '%s'",
                            address);
    }
    tr_endpoint *added = TR_RESERVE(&network->allocator, network->endpoints, network->endpoints.count + 1)
                             ? tr_alloc(&network->allocator, 1, sizeof *added)
                             : NULL;
    if (!added) {
        return tr_network_out_of_memory(network);
    }
    *added = (tr_endpoint){.network = network, .index = network->endpoints.count};
    added->datagram_path.rng = tr_rng_seed(~network->seed, added->index);
    memcpy(added->address, address, strlen(address));
    network->endpoints.items[network->endpoints.count++] = added;
    *transport = tr_memory_transport_of(added);
    return TR_OK;
}

tr_status tr_network_add_datagrams(tr_network *network, const char *address, tr_datagrams *datagrams) {
    tr_transport added = {0};
    const tr_status status = tr_network_add(network, address, &added);
    if (!status) {
        *datagrams = tr_memory_datagrams_of(added.user);
    }
    return status;
}

tr_status tr_network_kill(tr_network *network, const char *address) {
    tr_endpoint *at = tr_find_endpoint(network, address);
    if (!at) {
        return tr_no_endpoint(network, TR_ERR_INVALID, address);
    }
    tr_memory_connections_drop(at);
    tr_memory_datagrams_drop(at);
    at->killed = true;
    return TR_OK;
}

void tr_network_advance(tr_network *network, uint64_t nanoseconds) {
    network->now += nanoseconds;
}

uint64_t tr_network_clock(const tr_network *network, const char *address) {
    const tr_endpoint *at = tr_find_endpoint(network, address);
    if (!at) {
        return network->now;
    }
    const uint64_t elapsed = network->now - at->drift_since;
    const uint64_t rate = (uint32_t)(MILLION + at->drift_ppm);
    return at->clock_then + elapsed / MILLION * rate + elapsed % MILLION * rate / MILLION;
}

tr_status tr_network_set_conditions(tr_network *network, const tr_conditions *conditions) {
    const tr_status status = tr_conditions_check(conditions, &network->error);
    if (!status) {
        network->conditions = *conditions;
    }
    return status;
}

tr_status tr_network_set_drift(tr_network *network, const char *address, int32_t ppm) {
    tr_endpoint *at = tr_find_endpoint(network, address);
    if (!at) {
        return tr_no_endpoint(network, TR_ERR_INVALID, address);
    }
    if (ppm < -MAX_DRIFT_PPM || ppm > MAX_DRIFT_PPM) {
        return tr_error_set(&network->error, TR_ERR_LIMIT, "drift is limited to %d parts per million", MAX_DRIFT_PPM);
    }
    at->clock_then = tr_network_clock(network, address);
    at->drift_since = network->now;
    at->drift_ppm = ppm;
    return TR_OK;
}

tr_status tr_network_set_side(tr_network *network, const char *address, uint32_t side) {
    tr_endpoint *at = tr_find_endpoint(network, address);
    if (!at) {
        return tr_no_endpoint(network, TR_ERR_INVALID, address);
    }
    for (uint32_t i = 0; i < network->endpoints.count; i++) {
        decide_arrivals(network->endpoints.items[i]);
    }
    at->side = side;
    return TR_OK;
}

tr_status tr_network_set_cut(tr_network *network, const char *from, const char *to, bool cut) {
    const tr_endpoint *sender = tr_find_endpoint(network, from);
    tr_endpoint *receiver = tr_find_endpoint(network, to);
    if (!sender || !receiver) {
        return tr_no_endpoint(network, TR_ERR_INVALID, sender ? to : from);
    }
    if (cut && !TR_RESERVE(&network->allocator, receiver->unheard, receiver->unheard.count + 1)) {
        return tr_network_out_of_memory(network);
    }
    decide_arrivals(receiver);
    const uint32_t index = tr_find_unheard(receiver, sender);
    if (cut && index == receiver->unheard.count) {
        receiver->unheard.items[receiver->unheard.count++] = sender;
    } else if (!cut && index < receiver->unheard.count) {
        receiver->unheard.items[index] = receiver->unheard.items[--receiver->unheard.count];
    }
    return TR_OK;
}
