/* One scenario with every kind of logic and presentation, in which each allocation fails in turn. The call that
 * fails is made again, and all must end as if none had. */
#include "support/button.h"

#include <string.h>

static const tr_type HIT = {4}, BUFF = {5}, PING = {6}, BUY = {7}, BANG = {8}, BLOB = {9}, SPRITE = {10}, PAST = {11};
enum { TICKS = 12, MISTAKE = 3, CORRECTION = 6 };

typedef struct blob {
    size_t size;
    uint8_t bytes[2048];
} blob;

static tr_world *world;
static heap memory;
static blob state;
static uint32_t failures;
static tr_id hero;

/* Whether the call ran out of memory, which is then there again. */
static bool starved(tr_status status) {
    require(!status || (status == TR_ERR_NO_MEMORY && memory.fail_from), "%s", tr_world_error(world)->message);
    memory.fail_from = status ? 0 : memory.fail_from;
    failures += status != TR_OK;
    return status != TR_OK;
}

static tr_status status_of(bool result) {
    return result ? TR_OK : tr_world_error(world)->status;
}

#define insist(status)        \
    while (starved(status)) { \
    }

static size_t save(const void *t, void *bytes, size_t capacity) {
    const size_t size = ((const blob *)t)->size;
    memcpy(bytes, ((const blob *)t)->bytes, size <= capacity ? size : 0);
    return size;
}

static bool load(void *t, const void *bytes, size_t size) {
    ((blob *)t)->size = size;
    memcpy(((blob *)t)->bytes, bytes, size);
    return true;
}

static void add(tr_world *w, tr_id node, tr_type type, int32_t n) {
    Number *number = tr_write(w, node, type);
    if (number) {
        number->n += n;
    }
}

static void on_hit(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)user;
    add(w, node, UNIT, number_in(payload));
    tr_emit(w, &(tr_effect_desc){BANG, .payload = payload});
}

static void on_start(tr_world *w, tr_id node, void *value, void *user) {
    (void)user;
    tr_add_component(w, node, HEAD, value);
    tr_timer_start(w, &(tr_timer_desc){BUFF, node, .every = 2});
}

static void on_update(tr_world *w, tr_id node, void *value, void *user) {
    (void)value, (void)user;
    if (button(w) && tr_owner_of(w, node) == 2) {
        tr_dispose(w, node);
    } else if (button(w)) {
        tr_publish(w, node, HIT, &(Number){button(w)});
    }
}

static void on_timer(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)payload, (void)user;
    tr_send(w, node, PING, &(Number){(int32_t)tr_now(w)});
    tr_send(w, (tr_id){node.bits | UINT64_C(1) << 60}, PING, NULL);
    tr_timer_pause(w, timer, tr_now(w) > 8);
}

static void add_up(tr_world *w, tr_id node, tr_id parent, const void *value, void *sum) {
    (void)w, (void)node, (void)parent;
    *(int32_t *)sum += number_in(value);
}

static void look_back(tr_world *w, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    int32_t sum = 0;
    tr_recall(w, PAST, TR_FIX(1.5), add_up, &sum);
    ((Number *)value)->n += sum % 7;
}

static void on_ping(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)user;
    tr_publish(w, node, HIT, payload);
}

static void on_buy(tr_world *w, tr_seat seat, const void *payload, void *user) {
    (void)user;
    blob *t = tr_foreign_write(w, BLOB);
    if (t) {
        memset(t->bytes + t->size, seat, (size_t)number_in(payload));
        t->size += (size_t)number_in(payload);
    }
}

static void on_join(tr_world *w, tr_seat seat, void *user) {
    (void)user;
    tr_create(w, &(tr_node_desc){UNIT, seat, .key = seat});
}

static void on_unit_changed(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    (void)user;
    add(w, node, HEAD, number_in(after) - number_in(before));
}

static void on_head_changed(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    (void)node, (void)before, (void)user;
    tr_emit(w, &(tr_effect_desc){BANG, .payload = after});
}

static void log_change(tr_world *w, const tr_change *change, void *user) {
    (void)w, (void)user;
    log_call("c%d/%d/%d", change->kind, change->after ? number_in(change->after) : -1, change->corrected != NULL);
}

static void log_effect(tr_world *w, const tr_effect *effect, void *user) {
    (void)w, (void)user;
    log_call("e%d/%d@%d", effect->state, number_in(effect->payload), (int)effect->tick);
}

static void log_routed(tr_world *w, const tr_command *message, tr_status status, void *user) {
    (void)w, (void)user;
    log_call("m%d@%d", status, (int)message->tick);
}

static void log_destroyed(tr_world *w, tr_id node, const void *value, void *user) {
    (void)w, (void)node, (void)user;
    log_call("d%d", number_in(value));
}

static void define(void) {
    static tr_type_desc types[] = {
        {"Hit", .category = TR_EVENT},    {"Buff", .unpooled = true, .category = TR_TIMER},
        {"Ping", .category = TR_MESSAGE}, {"Buy", .category = TR_COMMAND},
        {"Bang", .category = TR_EFFECT},  {"Sprite", .handle = {10}, .destroy = log_destroyed, .category = TR_LOCAL}};
    const tr_system_desc systems[] = {
        {"start", .type = UNIT, .start = on_start, .writes = {HEAD, BUFF}},
        {"update", .reads_input = true, .type = UNIT, .update = on_update, .writes = {HEAD, BUFF}},
        {"timer", .type = BUFF, .on_timer = on_timer, .writes = {PING}},
        {"ping", .type = PING, .on_message = on_ping, .writes = {UNIT}},
        {"buy", .type = BUY, .on_command = on_buy, .writes = {BLOB}},
        {"join", .on_join = on_join, .writes = {UNIT}},
        {"unit", .type = UNIT, .watch = on_unit_changed, .writes = {HEAD}},
        {"head", .type = HEAD, .watch = on_head_changed, .writes = {UNIT}}};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        types[i].size = sizeof(Number);
        types[i].fields[0] = (tr_field)TR_FIELD(Number, n);
        insist(status_of(tr_register(world, &types[i]).number));
    }
    insist(status_of(tr_register_foreign(world, &(tr_foreign_desc){"Blob", BLOB, &state, save, .load = load}).number));
    insist(status_of(tr_register_past(world, &(tr_past_desc){"Past", UNIT, .ticks = 3, .handle = PAST}).number));
    insist(status_of((hero = tr_add_child(world, tr_scene(world), UNIT, NULL)).bits));
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        insist(status_of(tr_add_system(world, &systems[i]).number));
    }
    const tr_system_desc recaller = {"look_back", .type = HEAD, .update = look_back, .reads = {PAST}};
    insist(status_of(tr_add_system(world, &recaller).number));
    insist(tr_subscribe(world, HIT, on_hit, NULL));
    insist(tr_set_router(world, log_routed, NULL));
    insist(tr_listen(world, &(tr_listener_desc){UNIT, .on_change = log_change}));
    insist(tr_listen(world, &(tr_listener_desc){BANG, .on_effect = log_effect}));
}

static const Number price = {700};
static const tr_command purchase = {{7}, 1, .payload = &price, .tick = MISTAKE + 1};

/* Until the correction, the button is taken to go down in tick MISTAKE and the purchase is not known. */
static void step(bool corrected) {
    const tr_tick tick = tr_now(world) + 1;
    if (tick == 1) {
        insist(tr_submit(world, &(tr_command){.kind = TR_JOIN, .seat = 2}));
    }
    if (tick == 2 || (tick == purchase.tick && corrected)) {
        insist(tr_submit(world, &purchase));
    }
    insist(step_with_button(world, corrected ? tick == TICKS - 2 : tick == MISTAKE));
    require_equal(tr_now(world), tick);
}

/* A rollback that fails may leave the world at an earlier tick. */
static void correct(void) {
    static const Number inputs[BUTTON_WINDOW][2];
    tr_rollback_desc desc = {.tick = MISTAKE - 1, .inputs = inputs, .commands = &purchase};
    do {
        desc.command_count = tr_now(world) >= purchase.tick;
    } while (starved(tr_roll_back(world, &desc)));
    while (tr_now(world) < CORRECTION) {
        step(true);
    }
}

static void dress(tr_id node, int32_t n) {
    tr_id sprite;
    insist(status_of((sprite = tr_add_component(world, node, SPRITE, &(Number){n})).bits));
    insist(status_of(tr_add_child(world, sprite, SPRITE, &(Number){n + 1}).bits));
}

static void log_checksum(void) {
    uint64_t checksum = 0;
    insist(tr_checksum(world, tr_now(world), &checksum));
    log_call("%08x/%zu", (uint32_t)checksum, state.size);
}

static void play(void) {
    tr_snapshot *snapshot = NULL;
    define();
    while (tr_now(world) < TICKS) {
        step(tr_now(world) >= CORRECTION);
        if (tr_now(world) == 2) {
            dress(tr_component(world, tr_find_child(world, tr_scene(world), UNIT, 2), HEAD), 10);
            insist(status_of((snapshot = tr_snapshot_take(world, 1, NULL, 0))));
        } else if (tr_now(world) == CORRECTION) {
            correct();
            dress(hero, 20);
        }
        insist(tr_present(world));
        log_checksum();
    }
    insist(tr_publish(world, hero, HIT, &(Number){99}));
    insist(tr_restore(world, TICKS - 1, (tr_type[]){BUFF, HEAD}, 2));
    insist(tr_snapshot_load(world, snapshot, (tr_type[]){UNIT, BLOB}, 2));
    insist(tr_finalize(world, TICKS));
    insist(tr_present(world));
    log_checksum();
    insist(tr_snapshot_load(world, snapshot, NULL, 0));
    insist(tr_dispose(world, hero));
    insist(tr_present(world));
    log_checksum();
    tr_snapshot_destroy(snapshot);
}

/* Whether the play got as far as its nth allocation. */
static bool play_failing_from(uint64_t n) {
    memory = (heap){.fill = 0xA5};
    state = (blob){0};
    call_log_clear();
    world = button_world(0, &memory);
    const uint64_t before = memory.allocations;
    memory.fail_from = n ? before + n : 0;
    play();
    tr_world_destroy(world);
    require(memory.bytes == 0, "allocation %d: %zu bytes leaked", (int)n, memory.bytes);
    return memory.allocations - before >= n;
}

Test(no_memory, is_reported_leaks_nothing_and_changes_no_result_whichever_allocation_fails) {
    static char expected[4096];
    play_failing_from(0);
    memcpy(expected, call_log_text(), strlen(call_log_text()));
    /* Each kind of report must be in the scenario. */
    const char *const kinds[] = {" c1/", " c2/", " c3/", "/1 ",  " e1/", " e2/",
                                 " e3/", " m0@", " d10", " d20", "/1400"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        cr_assert(strstr(expected, kinds[i]), "no '%s' in %s", kinds[i], expected);
    }
    uint64_t n = 1;
    for (; play_failing_from(n); n++) {
        require(call_log_is(expected), "allocation %d:\n%s\nis not\n%s", (int)n, call_log_text(), expected);
    }
    /* The rest are attempts to give memory back, which may fail unnoticed. */
    cr_assert_gt(failures, n * 9 / 10);
}
