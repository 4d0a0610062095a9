/* Spatial indexes against a brute-force search, under seeded random changes. */
#include "sim/src/space/space.h"
#include "sim/src/store/journal.h"
#include "support/heap.h"
#include "support/space_world.h"

#include <stdlib.h>
#include <string.h>

enum { INDEXES = 3, SAVED = 4 };

typedef struct trial {
    tr_world *world;
    heap memory;
    tr_rng rng;
    tr_fix unit, centre[3];
    uint32_t spread; /* most positions are within this many units of the centre */
    bool lattice;    /* they are whole units, so that distances tie and shapes just touch */
    bool extremes;
    tr_space_desc descs[INDEXES];
    body_list bodies;
    uint64_t hash, hits;
    bool fail_step;
} trial;

static uint32_t below(trial *t, uint32_t bound) {
    return tr_rng_below(&t->rng, bound);
}

static tr_fix any_fix(trial *t) {
    const tr_fix ends[] = {TR_FIX_MIN, TR_FIX_MIN + 1, TR_FIX_MAX, TR_FIX_MAX - 1, 0, -1};
    const tr_fix bits = (tr_fix)tr_rng_next(&t->rng);
    return below(t, 3) ? bits >> below(t, 2) * below(t, 64) : ends[below(t, COUNT_OF(ends))];
}

static tr_fix units(trial *t, uint32_t most) {
    const tr_fix whole = t->unit * below(t, most + 1);
    return t->lattice ? whole : whole + (any_fix(t) & TR_FIX_MAX) % t->unit;
}

static tr_fix coordinate(trial *t, int axis) {
    return t->extremes && below(t, 12) == 0
               ? any_fix(t)
               : tr_fix_add(t->centre[axis], units(t, 2 * t->spread) - t->unit * t->spread);
}

static tr_fix length(trial *t, uint32_t usual) {
    if (t->extremes && below(t, 24) == 0) {
        return any_fix(t) & TR_FIX_MAX;
    }
    return units(t, below(t, 24) ? usual : 1U << below(t, 9));
}

static tr_fix size(trial *t) {
    return below(t, 20) ? length(t, 1) : -length(t, 1);
}

static Body random_body(trial *t) {
    tr_fix at[3];
    tr_fix half[3];
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = coordinate(t, axis);
        half[axis] = size(t);
    }
    Body body = {{at[0], at[1]}, {half[0], half[1]}, {at[0], at[1], at[2]}, {half[0], half[1], half[2]}, size(t)};
    body.layers = (uint16_t)(below(t, 8) << 7);
    return body;
}

static search random_search(trial *t) {
    const uint32_t capacities[] = {0, 1, 1, 3, 24, 25, 40, 2000, 2000};
    search s = {.kind = (search_kind)below(t, 4)};
    const Body *aim = t->bodies.count ? &t->bodies.items[below(t, t->bodies.count)].body : &(Body){0};
    const tr_fix target[3] = {aim->at3.x, aim->at3.y, aim->at3.z};
    const uint32_t manner = below(t, 3);
    for (int axis = 0; axis < 3; axis++) {
        s.a[axis] = manner == 0 ? tr_fix_sub(target[axis], units(t, 1)) : coordinate(t, axis);
        if (s.kind == SEARCH_BOX) {
            s.b[axis] = tr_fix_add(s.a[axis], length(t, 4));
        } else {
            s.b[axis] = manner == 1 ? tr_fix_sub(target[axis], s.a[axis]) : (tr_fix)below(t, 5) - 2;
        }
    }
    s.b[0] += s.kind == SEARCH_RAY && s.b[0] == 0 && s.b[1] == 0;
    s.reach = length(t, s.kind == SEARCH_RADIUS ? 3 : 40);
    s.layers = below(t, 2) ? TR_ALL_LAYERS : below(t, 8) << 7;
    s.capacity = capacities[below(t, COUNT_OF(capacities))];
    return s;
}

static void check_index(trial *t, uint32_t index) {
    for (int i = 0; i < (t->world->run.system ? 8 : 3); i++) {
        const search s = random_search(t);
        t->hits +=
            check_search(t->world, (tr_space){(uint16_t)(index + 1)}, &t->descs[index], &t->bodies, &s, &t->hash);
    }
}

static void add_body(trial *t) {
    const Body body = random_body(t);
    must_add_body(t->world, below(t, 24) ? UNIT : HEAD, &body);
}

/* `bodies` may be out of date, so the chosen one may be gone. */
static void change_one(trial *t) {
    const tr_id node = t->bodies.count ? t->bodies.items[below(t, t->bodies.count)].node : (tr_id){0};
    const uint32_t choice = below(t, 8);
    const Body other = random_body(t);
    if (choice == 0 || !tr_alive(t->world, node)) {
        add_body(t);
    } else if (choice == 1) {
        require_ok(t->world, tr_dispose(t->world, tr_parent_of(t->world, node)));
    } else if (choice == 2) {
        const tr_id new_parent = must_add_child(t->world, tr_scene(t->world), below(t, 2) ? UNIT : HEAD, 0);
        require_ok(t->world, tr_move(t->world, node, new_parent));
    } else {
        Body *body = tr_write(t->world, node, BODY);
        body->layers = choice == 3 ? other.layers : body->layers;
        body->radius = choice == 4 ? other.radius : body->radius;
        *body = choice > 5 ? other : *body;
    }
}

/* Takes every Body for writing, and changes some share of them. */
static void change_all(trial *t) {
    const uint32_t one_in = 1U << 3 * below(t, 4);
    for (tr_span s = tr_query(t->world, &(tr_query_desc){.terms = {{BODY, TR_WRITE}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            if (below(t, one_in) == 0) {
                ((Body *)s.write[0])[i] = random_body(t);
            }
        }
    }
}

static void change(trial *t) {
    const uint32_t choice = below(t, 16);
    if (choice == 0) {
        change_all(t);
    }
    for (uint32_t count = choice == 1 ? below(t, 80) : below(t, 4); count > 0; count--) {
        change_one(t);
    }
}

/* Queries as a call of an entity system does. Every member that could be a hit must touch the one area that is noted.
 */
static void check_area(trial *t) {
    static tr_hit hits[2000];
    static const uint8_t no_access[TR_TYPE_END];
    tr_call call = {.recording = true, .allocator = &t->world->allocator};
    tr_world copy = *t->world;
    copy.run.call = &call;
    copy.run.access = no_access;
    search s = random_search(t);
    s.capacity = COUNT_OF(hits);
    const uint32_t count = run_search(&copy, (tr_space){1}, tr_space_info_of(&copy, 1)->dimensions == 2, &s, hits);
    require(call.log.areas.count == 1 && call.log.reads.count == 0 && !copy.run.fault.status, "wrong notes");
    const tr_bounds *area = &call.log.areas.items[0].box;
    for (uint32_t i = 0; i < 3 * count; i++) {
        tr_bounds bounds;
        tr_space_get_bounds(&copy, 1, hits[i / 3].value, &bounds);
        require(bounds.low[i % 3] <= area->high[i % 3] && bounds.high[i % 3] >= area->low[i % 3],
                "a hit of search kind %d is outside its area", s.kind);
    }
    tr_call_log_release(&call.log, call.allocator);
}

/* Its queries come after its changes, and must not see them. */
static void play(tr_world *world, void *user) {
    trial *t = user;
    copy_bodies(world, &t->bodies);
    check_area(t);
    change(t);
    for (uint32_t index = 0; index < INDEXES; index++) {
        if (world->run.spaces >> (index + 1) & 1) {
            check_index(t, index);
        }
    }
    if (t->fail_step && world->run.rank == 1) {
        tr_fail(world, "as planned");
    }
}

static tr_space_desc random_desc(trial *t, const char *name) {
    const bool flat = below(t, 2);
    const tr_type parent_types[] = {{0}, UNIT, HEAD};
    tr_space_desc desc = {name, BODY, parent_types[below(t, 3)], flat ? "at2" : "at3"};
    const uint32_t shape = below(t, 7);
    desc.radius_field = shape == 0 ? "radius" : NULL;
    desc.half_size_field = shape == 1 ? (flat ? "half2" : "half3") : NULL;
    desc.radius = shape == 2 ? length(t, 2) : 0;
    if (shape == 3) {
        desc.half_size.x = length(t, 2);
        desc.half_size.y = length(t, 2);
        desc.half_size.z = flat ? 0 : length(t, 2);
    }
    desc.layers_field = below(t, 3) ? NULL : "layers";
    return desc;
}

/* `cell_scale` is the cell size's power of two, counted from the trial's unit, or 0 for the default. */
static void begin(trial *t, uint64_t seed, int cell_scale) {
    const uint32_t spreads[] = {0, 2, 8, 8, 30, 500};
    const uint32_t counts[] = {5, 30, 150, 400, 700};
    const char *const names[INDEXES] = {"first", "second", "third"};
    *t = (trial){.rng = tr_rng_seed(seed, 0), .memory.fill = (uint8_t)cell_scale};
    t->unit = below(t, 2) ? TR_FIX_ONE : INT64_C(1) << below(t, 53);
    t->spread = spreads[below(t, COUNT_OF(spreads))];
    t->lattice = below(t, 2);
    t->extremes = below(t, 2);
    for (int axis = 0; axis < 3; axis++) {
        t->centre[axis] = below(t, 2) ? any_fix(t) : 0;
    }
    t->world = space_world_create(&(tr_world_desc){.history = 8, .allocator = heap_allocator(&t->memory)});
    for (uint32_t i = 0; i < INDEXES; i++) {
        t->descs[i] = random_desc(t, names[i]);
        t->descs[i].cell_size =
            cell_scale > 0 ? t->unit << cell_scale : (cell_scale < 0) * ((t->unit >> -cell_scale) + 1);
        must_add_space(t->world, &t->descs[i]);
    }
    must_add_system(t->world, &(tr_system_desc){"two", play, t, .spaces = {{1}, {2}}});
    must_add_system(t->world, &(tr_system_desc){"one", play, t, .spaces = {{1}}});
    for (uint32_t count = counts[below(t, COUNT_OF(counts))]; count > 0; count--) {
        add_body(t);
    }
    copy_bodies(t->world, &t->bodies);
}

static void end(trial *t) {
    free(t->bodies.items);
    tr_world_destroy(t->world);
    require_equal(t->memory.bytes, 0);
}

static void take_turn(trial *t, tr_snapshot **snapshot) {
    tr_world *world = t->world;
    const uint32_t choice = below(t, 20);
    if (choice < 8) {
        change(t);
    } else if (choice < 16) {
        t->fail_step = choice == 8;
        require_equal(tr_step(world, NULL), t->fail_step ? TR_ERR_GAME : TR_OK);
    } else if (choice < 18) {
        const tr_tick back = below(t, 4);
        require_ok(world, tr_rewind(world, tr_now(world) - tr_final_tick(world) < back ? tr_now(world)
                                                                                       : tr_now(world) - back));
    } else if (choice == 18 && *snapshot) {
        require_ok(world, tr_snapshot_load(world, *snapshot, NULL, 0));
    } else {
        tr_snapshot_destroy(*snapshot);
        *snapshot = must_snapshot(world);
    }
}

static trial run_trial(uint64_t seed, int cell_scale) {
    trial t;
    tr_snapshot *snapshot = NULL;
    begin(&t, seed, cell_scale);
    for (int turn = 0; turn < 30; turn++) {
        take_turn(&t, &snapshot);
        copy_bodies(t.world, &t.bodies);
        check_index(&t, below(&t, INDEXES));
    }
    tr_snapshot_destroy(snapshot);
    end(&t);
    return t;
}

Test(space_random, queries_match_brute_force_through_edits_steps_rewinds_and_loads) {
    uint64_t hits = 0;
    for (uint64_t seed = 1; seed <= seed_count(150); seed++) {
        hits += run_trial(seed, 0).hits;
    }
    require(hits > 1000 * seed_count(150), "only %llu hits", (unsigned long long)hits);
}

Test(space_random, the_cell_size_never_changes_a_result) {
    for (uint64_t seed = 1001; seed <= 1000 + seed_count(25); seed++) {
        const uint64_t hash = run_trial(seed, 0).hash;
        require(run_trial(seed, -2).hash == hash && run_trial(seed, 3).hash == hash &&
                    run_trial(seed, -40).hash == hash,
                "seed %llu", (unsigned long long)seed);
    }
}

typedef struct saved_index {
    tr_space_version *version;
    body_list bodies;
} saved_index;

static bool count_rows(const uint32_t *rows, uint32_t count, void *user) {
    for (uint32_t i = 0; i < count; i++) {
        ((uint8_t *)user)[rows[i]]++;
    }
    return true;
}

static void check_visit(trial *t) {
    const bool flat = tr_space_info_of(t->world, 1)->dimensions == 2;
    tr_bounds box = {{0}, {0}};
    for (int axis = 0; axis < (flat ? 2 : 3); axis++) {
        box.low[axis] = coordinate(t, axis);
        box.high[axis] = tr_fix_add(box.low[axis], length(t, 6));
    }
    uint8_t *visits = calloc(t->bodies.count + 1, 1);
    require(tr_space_visit(t->world, 1, &box, count_rows, visits), "the visit stopped");
    for (uint32_t row = 0; row < t->bodies.count; row++) {
        const tr_vec3 at = t->bodies.items[row].body.at3;
        const bool inside = at.x >= box.low[0] && at.x <= box.high[0] && at.y >= box.low[1] && at.y <= box.high[1] &&
                            (flat || (at.z >= box.low[2] && at.z <= box.high[2]));
        require_equal(visits[row], inside && tr_space_has(tr_space_info_of(t->world, 1), t->bodies.items[row].parent));
    }
    free(visits);
}

static void restore(trial *t, const saved_index *saved) {
    uint32_t *rows = malloc((t->bodies.count + 2) * sizeof *rows);
    uint32_t count = 0;
    for (uint32_t row = 0; row < t->bodies.count; row++) {
        const body_copy *now = &t->bodies.items[row];
        const body_copy *then = row < saved->bodies.count ? &saved->bodies.items[row] : NULL;
        rows[count] = row;
        count += !then || memcmp(now, then, offsetof(body_copy, body.layers) + sizeof now->body.layers) != 0;
    }
    rows[count++] = below(t, 1U << 24);
    rows[count++] = rows[0];
    require_ok(t->world, tr_space_restore(t->world, 1, saved->version, rows, count));
    free(rows);
}

Test(space_random, a_restored_version_with_the_rows_that_differ_matches_brute_force) {
    for (uint64_t seed = 2001; seed <= 2000 + seed_count(100); seed++) {
        trial t;
        saved_index saved[SAVED] = {0};
        begin(&t, seed, 0);
        for (int turn = 0; turn < 40; turn++) {
            change(&t);
            /* Otherwise each query would find the same rows again in the open delta, and put a bad restore right. */
            tr_journal_seal(t.world);
            copy_bodies(t.world, &t.bodies);
            saved_index *slot = &saved[below(&t, SAVED)];
            if (slot->version && below(&t, 4)) {
                restore(&t, slot);
            }
            check_index(&t, 0);
            check_visit(&t);
            check_index(&t, below(&t, INDEXES));
            if (below(&t, 2)) {
                tr_space_version_release(t.world, slot->version);
                slot->version = tr_space_save(t.world, 1);
                copy_bodies(t.world, &slot->bodies);
            }
        }
        for (int i = 0; i < SAVED; i++) {
            tr_space_version_release(t.world, saved[i].version);
            free(saved[i].bodies.items);
        }
        end(&t);
    }
}

Test(space_random, a_query_that_runs_out_of_memory_leaves_a_usable_index) {
    uint32_t failures = 0;
    for (uint64_t seed = 3001; seed <= 3000 + seed_count(60); seed++) {
        for (uint64_t failing = 1, reached = 1; reached; failing++) {
            trial t;
            begin(&t, seed, 0);
            uint64_t left = failing;
            for (int turn = 0; turn < 8; turn++) {
                change(&t);
                const uint32_t index = below(&t, INDEXES);
                const uint64_t before = t.memory.allocations;
                t.memory.fail_from = left ? before + left : 0;
                const tr_status status = tr_space_refresh(t.world, index + 1);
                t.memory.fail_from = 0;
                const bool failed = left && t.memory.allocations - before >= left;
                require_equal(status, failed ? TR_ERR_NO_MEMORY : TR_OK);
                left = failed || !left ? 0 : left - (t.memory.allocations - before);
                failures += failed;
                copy_bodies(t.world, &t.bodies);
                for (uint32_t i = 0; failed && i < INDEXES; i++) {
                    check_index(&t, i);
                }
            }
            reached = !left;
            end(&t);
        }
    }
    require(failures > 10 * seed_count(60), "only %u allocations failed", failures);
}
