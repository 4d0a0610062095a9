/* For a build without libsodium. */
#include "sim/src/base/error.h"

#include <treering/secure.h>

static const tr_error missing = {TR_ERR_FORMAT, "this build has no libsodium: it was made with TREERING_SODIUM off"};

static tr_status refuse(tr_error *error) {
    return tr_error_set(error, missing.status, "%s", missing.message);
}

tr_status tr_key_generate(tr_key *key, tr_error *error) {
    (void)key;
    return refuse(error);
}

tr_status tr_key_for_seat(const tr_key *secret, tr_seat seat, tr_key *key, tr_error *error) {
    (void)secret, (void)seat, (void)key;
    return refuse(error);
}

tr_secure *tr_secure_create(const tr_secure_desc *desc, tr_error *error) {
    (void)desc;
    refuse(error);
    return NULL;
}

void tr_secure_destroy(tr_secure *secure) {
    (void)secure;
}

const tr_error *tr_secure_error(const tr_secure *secure) {
    (void)secure;
    return &missing;
}

tr_transport tr_secure_transport(tr_secure *secure) {
    (void)secure;
    return (tr_transport){0};
}
