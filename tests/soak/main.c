/* The soak's command line. docs/testing.md describes it. */
#include "soak.h"

#include <getopt.h>

enum { QUICK_MATCHES = 1500, ENOUGH_TO_SEE_ALL = 1000 };

typedef struct options {
    uint64_t matches, first, shard, shards;
    bool verbose;
} options;

static bool parse(int argc, char **argv, options *o) {
    static const struct option table[] = {
        {"matches", required_argument, NULL, 0}, {"first", required_argument, NULL, 1},
        {"shard", required_argument, NULL, 2},   {"shards", required_argument, NULL, 3},
        {"verbose", no_argument, NULL, 4},       {0}};
    uint64_t *const numbers[] = {&o->matches, &o->first, &o->shard, &o->shards};
    for (int option; (option = getopt_long(argc, argv, "", table, NULL)) != -1;) {
        char *end = NULL;
        if (option == 4) {
            o->verbose = true;
        } else if (option > 4 || optarg[0] < '0' || optarg[0] > '9' ||
                   (*numbers[option] = strtoull(optarg, &end, 10), *end)) {
            return false;
        }
    }
    return optind == argc && o->matches > 0 && o->shard < o->shards;
}

static void print_totals(const soak_totals *t) {
    printf("%" PRIu64 " matches among peers, %" PRIu64 " with a server and %" PRIu64 " with a relay; %" PRIu64
           " split, and %" PRIu64 " never started\n",
           t->matches[SOAK_PEERS], t->matches[SOAK_SERVER], t->matches[SOAK_RELAY], t->splits, t->never_started);
    printf("%" PRIu64 " two-way cuts, %" PRIu64 " one-way cuts, %" PRIu64 " freezes, %" PRIu64 " floods, %" PRIu64
           " crashes, %" PRIu64 " leaves, %" PRIu64 " late joins, %" PRIu64 " spectators, %" PRIu64
           " returns to a majority\n",
           t->cuts, t->one_way_cuts, t->freezes, t->floods, t->crashes, t->leaves, t->joins, t->spectators, t->returns);
    printf("%" PRIu64 " results confirmed and %" PRIu64 " unconfirmed; %" PRIu64
           " players of a relay saw a fault and never waited\n",
           t->confirmed, t->unconfirmed, t->unhindered);
}

int main(int argc, char **argv) {
    options o = {.matches = QUICK_MATCHES, .shards = 1};
    if (!parse(argc, argv, &o)) {
        (void)fputs("usage: soak [--matches N] [--first SEED] [--shards N --shard 0..N-1] [--verbose]\n", stderr);
        return 2;
    }
    soak_totals t = {0};
    for (uint64_t i = o.shard; i < o.matches; i += o.shards) {
        soak_run(o.first + i, o.verbose, &t);
    }
    if (o.shard < o.matches) {
        print_totals(&t);
    }
    require(o.matches / o.shards < ENOUGH_TO_SEE_ALL ||
                (t.splits && t.joins && t.spectators && t.returns && t.floods && t.unhindered && t.unconfirmed &&
                 t.confirmed > t.unconfirmed && t.never_started < o.matches / o.shards / 10),
            "the soak was too tame");
    return 0;
}
