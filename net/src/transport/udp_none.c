/* For a build without ENet. */
#include "sim/src/base/error.h"

#include <treering/udp.h>

static const tr_error missing = {TR_ERR_FORMAT, "this build has no ENet: it was made with TREERING_ENET off"};

tr_udp *tr_udp_create(const tr_udp_desc *desc, tr_error *error) {
    (void)desc;
    tr_error_set(error, missing.status, "%s", missing.message);
    return NULL;
}

void tr_udp_destroy(tr_udp *udp) {
    (void)udp;
}

const tr_error *tr_udp_error(const tr_udp *udp) {
    (void)udp;
    return &missing;
}

tr_transport tr_udp_transport(tr_udp *udp) {
    (void)udp;
    return (tr_transport){0};
}

uint16_t tr_udp_port(const tr_udp *udp) {
    (void)udp;
    return 0;
}

tr_udp_stats tr_udp_get_stats(const tr_udp *udp) {
    (void)udp;
    return (tr_udp_stats){0};
}
