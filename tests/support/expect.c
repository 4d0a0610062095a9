#include "expect.h"

#include <stdlib.h>
#include <string.h>

bool error_is(const tr_error *error, tr_status status, const char *words) {
    return error->status == status && strstr(error->message, words);
}

tr_world *make_world(const tr_world_desc *desc) {
    tr_error error;
    tr_world *world = tr_world_create(desc, &error);
    require(world, "%s", error.message);
    return world;
}

uint64_t checksum_at(tr_world *world, tr_tick tick) {
    uint64_t checksum = 0;
    require_ok(world, tr_checksum(world, tick, &checksum));
    return checksum;
}

uint64_t checksum_now(tr_world *world) {
    return checksum_at(world, tr_now(world));
}

void run_ticks(tr_world *world, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        require_ok(world, tr_step(world, NULL));
    }
}

tr_type register_number(tr_world *world, const tr_type_desc *desc) {
    tr_type_desc full = *desc;
    full.size = sizeof(Number);
    full.align = _Alignof(Number);
    full.fields[0] = (tr_field)TR_FIELD(Number, n);
    const tr_type type = tr_register(world, &full);
    require(type.number, "%s", tr_world_error(world)->message);
    return type;
}

int32_t number_of(tr_world *world, tr_id node, tr_type type) {
    const Number *number = tr_read(world, node, type);
    require(number, "%s", tr_world_error(world)->message);
    return number->n;
}

void set_number(tr_world *world, tr_id node, tr_type type, int32_t n) {
    Number *number = tr_write(world, node, type);
    require(number, "%s", tr_world_error(world)->message);
    number->n = n;
}

uint64_t seed_count(uint64_t quick) {
    const char *text = getenv("TREERING_SEEDS");
    return text ? strtoull(text, NULL, 10) : quick;
}

bool long_run(void) {
    return seed_count(0) > 0;
}
