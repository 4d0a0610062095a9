#include "entity_trial.h"

#include "support/expect.h"
#include "support/presenter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define check(t, condition, format, ...) \
    require(condition, "seed %" PRIu64 ", move %u: " format, (t)->desc.seed, (t)->moves, __VA_ARGS__)

enum { REUSING, FULL, STRAIGHT, WORLDS, MOST_HISTORY = 16, MOST_EDITS = 4 };

typedef enum edit_kind { EDIT_VALUES, EDIT_TREE, EDIT_RESTORE } edit_kind;

typedef struct edit {
    const entity_game *game;
    edit_kind kind;
    bool is_correction;
    uint32_t realm;
    uint64_t seed;
    tr_tick restored;
} edit;

/* All that comes from outside in one tick. What the script holds once the tick is final is the truth. */
typedef struct turn {
    eg_input inputs[EG_SEATS];
    bool has_command;
    tr_command command;
    eg_value payload;
    uint32_t edit_count;
    edit edits[MOST_EDITS];
} turn;

/* The confirmed effects or the routed messages of a world, in order. */
typedef struct digest {
    uint64_t count, hash;
} digest;

typedef struct trial {
    entity_trial_desc desc;
    entity_coverage *total;
    entity_game game;
    tr_rng rng;
    uint32_t moves, compared; /* for messages */
    uint32_t look_odds;       /* looking at a world changes what it caches, so some trials hardly ever do */
    tr_world *worlds[WORLDS];
    digest effects[WORLDS], messages[WORLDS];
    presenter presenter;
    turn *script;
} trial;

static uint32_t roll(trial *t, uint64_t bound) {
    return tr_rng_below(&t->rng, (uint32_t)bound);
}

static tr_tick now(const trial *t) {
    return tr_now(t->worlds[FULL]);
}

static void fold(digest *d, uint64_t first, uint64_t second, const void *payload) {
    d->count++;
    d->hash = tr_rng_seed(tr_rng_seed(d->hash + first, second).state, ((const eg_value *)payload)->n).state;
}

static void on_effect(tr_world *world, const tr_effect *effect, void *user) {
    (void)world;
    fold(user, effect->id.bits + effect->tick, effect->cause.bits, effect->payload);
}

static void on_message(tr_world *world, const tr_command *message, tr_status status, void *user) {
    (void)world;
    fold(user, message->to.bits + message->tick, status, message->payload);
}

static void open_world(trial *t, uint32_t which) {
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){&t->game.game, EG_SEATS}, t->desc.history, NULL, &error);
    check(t, world, "%s", error.message);
    require_ok(world, tr_set_router(world, on_message, &t->messages[which]));
    for (uint32_t realm = 0; realm < EG_REALMS; realm++) {
        require_ok(world, tr_listen(world, &(tr_listener_desc){eg_type(realm, EG_EFFECT), .on_effect = on_effect,
                                                               .user = &t->effects[which], .confirmed_only = true}));
    }
    t->worlds[which] = world;
}

/* Comparing */

static bool fail_on_difference(const tr_difference *d, void *user) {
    const trial *t = user;
    check(t, false, "in tick %" PRIu64 " of %" PRIu64 ", %s %s is %s, not %s as in the %s world", d->tick_a, now(t),
          d->path, d->field, d->a, d->b, t->compared == FULL ? "full" : "straight");
}

/* Snapshots are read from the nodes, whereas a checksum can come from a cache. */
static void compare_nodes(trial *t, uint32_t other, tr_tick tick) {
    tr_error error;
    t->compared = other;
    tr_snapshot *a = tr_snapshot_take(t->worlds[REUSING], tick, NULL, 0);
    tr_snapshot *b = tr_snapshot_take(t->worlds[other], tick, NULL, 0);
    check(t, a && b, "no snapshot of tick %" PRIu64, tick);
    check(t, !tr_diff(a, b, fail_on_difference, t, &error), "%s", error.message);
    tr_snapshot_destroy(a);
    tr_snapshot_destroy(b);
}

static void compare_checksums(trial *t, uint32_t other, tr_tick tick) {
    if (checksum_at(t->worlds[REUSING], tick) != checksum_at(t->worlds[other], tick)) {
        compare_nodes(t, other, tick);
        check(t, false, "only the checksum of tick %" PRIu64 " differs", tick);
    }
}

static void compare_reads(trial *t, tr_tick tick) {
    const tr_type type = eg_type(0, (eg_kind)roll(t, EG_TAG));
    tr_span s = tr_query(t->worlds[FULL], &(tr_query_desc){.terms = {{eg_type(0, EG_UNIT), TR_READ}}});
    while (tr_next(&s)) {
        for (const tr_id *id = s.ids; id < s.ids + s.count; id++) {
            const eg_value *a = tr_read_at(t->worlds[REUSING], *id, type, tick);
            const eg_value *b = tr_read_at(t->worlds[FULL], *id, type, tick);
            check(t, a && b ? a->n == b->n : a == b, "tr_read_at differs in tick %" PRIu64, tick);
        }
    }
}

/* Between steps an index answers as of now, whatever the rollbacks have done to it. */
static void compare_space(trial *t) {
    tr_hit hits[2][8];
    uint32_t counts[2];
    const tr_vec2 centre = {tr_fix_from_int((int32_t)roll(t, 64) - 32), 0};
    for (uint32_t i = REUSING; i <= FULL; i++) {
        counts[i] = tr_space_nearest2(t->worlds[i], eg_space(0, false), centre, TR_FIX(50), TR_ALL_LAYERS, hits[i], 8);
    }
    check(t, counts[0] == counts[1], "%u hits, not %u", counts[0], counts[1]);
    for (uint32_t i = 0; i < counts[0]; i++) {
        check(t, tr_same(hits[0][i].node, hits[1][i].node) && hits[0][i].distance == hits[1][i].distance,
              "hit %u differs", i);
    }
}

static void look(trial *t) {
    const tr_tick oldest = tr_oldest_tick(t->worlds[FULL]);
    const tr_tick tick = oldest + roll(t, now(t) - oldest + 1);
    check(t, tr_now(t->worlds[REUSING]) == now(t), "the clock is not at %" PRIu64, now(t));
    for (tr_tick at = roll(t, t->look_odds) ? now(t) + 1 : oldest; at <= now(t); at++) {
        compare_checksums(t, FULL, at);
    }
    switch (roll(t, 6 * (uint64_t)t->look_odds)) {
    case 0:
        compare_nodes(t, FULL, tick);
        break;
    case 1:
        compare_reads(t, tick);
        break;
    case 2:
        compare_space(t);
        break;
    case 3:
        compare_checksums(t, FULL, tick);
        break;
    case 4:
        if (t->presenter.world) {
            presenter_watch(&t->presenter);
        }
        break;
    default:
        break;
    }
}

/* Playing the script */

static void apply(tr_world *world, void *user) {
    const edit *e = user;
    const tr_type types[] = {eg_type(e->realm, (eg_kind)(e->seed % EG_TAG))};
    if (e->kind == EDIT_RESTORE) {
        require_ok(world, tr_restore(world, e->restored, types, 1));
    } else {
        entity_game_edit(e->game, world, e->realm, e->kind == EDIT_VALUES, e->seed);
    }
}

static void describe_correction(tr_rollback_desc *desc, edit *e) {
    for (uint32_t kind = EG_UNIT; kind <= (e->kind == EDIT_TREE ? EG_TIMER : EG_UNIT); kind++) {
        desc->corrected[kind] = eg_type(e->realm, (eg_kind)kind);
    }
    desc->correct = apply;
    desc->user = e;
}

/* A correction removes the rows of the dead only as it ends, as a system does, so plain edits would not equal it. */
static void apply_in_place(tr_world *world, edit *e) {
    tr_rollback_desc desc = {tr_now(world), .full = true};
    if (e->is_correction) {
        describe_correction(&desc, e);
        require_ok(world, tr_roll_back(world, &desc));
    } else {
        apply(world, e);
    }
}

static tr_command command_of(const trial *t, tr_tick tick) {
    tr_command command = t->script[tick].command;
    command.payload = command.kind == TR_DELIVER ? &t->script[tick].payload : NULL;
    command.tick = tick;
    return command;
}

static tr_status step_world(const trial *t, tr_world *world) {
    const tr_tick tick = tr_now(world) + 1;
    const tr_command command = command_of(t, tick);
    if (t->script[tick].has_command) {
        require_ok(world, tr_submit(world, &command));
    }
    return tr_step(world, t->script[tick].inputs);
}

/* Brings the straight world to `tick`. A final tick can still be edited, so it first takes any edits that it lacks. */
static void finalize(trial *t, tr_tick tick) {
    tr_world *straight = t->worlds[STRAIGHT];
    for (;;) {
        turn *last = &t->script[tr_now(straight)];
        for (uint32_t i = 0; i < last->edit_count; i++) {
            apply_in_place(straight, &last->edits[i]);
        }
        last->edit_count = 0;
        if (tr_now(straight) >= tr_oldest_tick(t->worlds[REUSING]) && roll(t, t->look_odds) == 0) {
            compare_checksums(t, STRAIGHT, tr_now(straight));
        }
        if (tr_now(straight) == tick) {
            break;
        }
        require_ok(straight, step_world(t, straight));
    }
    for (uint32_t i = 0; i < WORLDS; i++) {
        require_ok(t->worlds[i], tr_finalize(t->worlds[i], tick));
    }
}

static tr_tick final_tick(const trial *t) {
    return tr_now(t->worlds[STRAIGHT]);
}

/* A rollback cannot go back past an edit. */
static tr_tick earliest_rollback(const trial *t) {
    tr_tick tick = now(t);
    while (tick > final_tick(t) && t->script[tick].edit_count == 0) {
        tick--;
    }
    return tick;
}

static void change_command(trial *t, turn *changed) {
    changed->has_command = roll(t, 3);
    changed->command = (tr_command){.seat = (tr_seat)(1 + roll(t, EG_SEATS))};
    changed->payload.n = tr_rng_next(&t->rng);
    if (roll(t, 2)) {
        changed->command.kind = TR_SEAT_LAG;
        changed->command.lag = TR_FIX_ONE * roll(t, 3);
    } else {
        changed->command.type = eg_type(roll(t, EG_REALMS), EG_COMMAND);
    }
}

static void change_turn(trial *t, turn *changed) {
    if (roll(t, 4) == 0) {
        change_command(t, changed);
    } else {
        eg_input *input = &changed->inputs[roll(t, EG_SEATS)];
        input->buttons = roll(t, 16) ? (uint8_t)((input->buttons + 1 + roll(t, 2)) % 3) : EG_POISON;
    }
}

/* Both worlds must fail alike. Returns whether they did. */
static bool have_failed(trial *t, const tr_status statuses[2]) {
    const char *messages[] = {tr_world_error(t->worlds[REUSING])->message, tr_world_error(t->worlds[FULL])->message};
    check(
        t,
        statuses[0] == statuses[1] && (!statuses[0] || (statuses[0] == TR_ERR_GAME && !strcmp(*messages, messages[1]))),
        "%s '%s' against %s '%s'", tr_status_name(statuses[0]), messages[0], tr_status_name(statuses[1]), messages[1]);
    return statuses[0] != TR_OK;
}

static void step(trial *t) {
    if (now(t) > final_tick(t) && now(t) - final_tick(t) == t->desc.history) {
        finalize(t, final_tick(t) + 1);
    }
    turn *next = &t->script[now(t) + 1];
    /* After a rewind or a failure, some ticks are run again just as they were. */
    if (roll(t, 2)) {
        *next = (turn){0};
        change_turn(t, next);
    }
    next->edit_count = 0;
    const tr_status statuses[] = {step_world(t, t->worlds[REUSING]), step_world(t, t->worlds[FULL])};
    if (have_failed(t, statuses)) {
        t->total->failed_steps++;
        /* The command is still queued. */
        memset(next->inputs, 0, sizeof next->inputs);
        for (uint32_t i = REUSING; i <= FULL; i++) {
            require_ok(t->worlds[i], tr_step(t->worlds[i], next->inputs));
        }
    }
    if (t->desc.history == 0) {
        finalize(t, now(t));
    }
}

static edit *add_edit(trial *t, tr_tick tick, edit_kind kind) {
    turn *edited = &t->script[tick];
    if (edited->edit_count == MOST_EDITS) {
        return NULL;
    }
    edit *e = &edited->edits[edited->edit_count++];
    *e = (edit){&t->game, kind, .realm = roll(t, EG_REALMS)};
    e->seed = tr_rng_next(&t->rng);
    return e;
}

static void correct(trial *t, tr_rollback_desc *desc) {
    edit *e = add_edit(t, desc->tick, (edit_kind)roll(t, 2));
    if (e) {
        e->is_correction = true;
        describe_correction(desc, e);
        t->total->corrections++;
    }
}

static void count_rollback(trial *t, const tr_call_stats *before) {
    const tr_call_stats after = entity_game_calls(t->worlds[REUSING]);
    t->total->rollbacks++;
    t->total->partial_rollbacks += after.reused > before->reused && after.rerun > before->rerun;
    for (tr_system system = {1}; after.rerun > before->rerun && system.number <= t->game.system_count;
         system.number++) {
        t->total->skipped_systems += !tr_plan_of_system(t->worlds[REUSING], system).rerun;
    }
}

static void roll_back(trial *t) {
    const tr_tick last = now(t);
    const tr_tick earliest = earliest_rollback(t);
    eg_input inputs[MOST_HISTORY][EG_SEATS];
    tr_command commands[MOST_HISTORY];
    tr_rollback_desc desc = {earliest + roll(t, last - earliest), .inputs = inputs, .commands = commands};
    if (desc.tick == last || roll(t, 10) == 0) {
        if (desc.tick == last && roll(t, 4)) {
            return;
        }
        correct(t, &desc);
    }
    for (tr_tick tick = desc.tick + 1; tick <= last; tick++) {
        if (roll(t, tick == desc.tick + 1 ? 4 : 1) > 0 || roll(t, 6) == 0) {
            change_turn(t, &t->script[tick]);
        }
        memcpy(inputs[tick - desc.tick - 1], t->script[tick].inputs, sizeof *inputs);
        commands[desc.command_count] = command_of(t, tick);
        desc.command_count += t->script[tick].has_command;
    }
    const tr_call_stats before = entity_game_calls(t->worlds[REUSING]);
    tr_status statuses[2];
    desc.full = roll(t, 24) == 0;
    statuses[REUSING] = tr_roll_back(t->worlds[REUSING], &desc);
    desc.full = true;
    statuses[FULL] = tr_roll_back(t->worlds[FULL], &desc);
    t->total->failed_rollbacks += have_failed(t, statuses);
    count_rollback(t, &before);
}

static void make_edit(trial *t) {
    edit *e = add_edit(t, now(t), (edit_kind)roll(t, 3));
    if (e) {
        e->restored = now(t) - roll(t, now(t) - tr_oldest_tick(t->worlds[FULL]) + 1);
        apply(t->worlds[REUSING], e);
        apply(t->worlds[FULL], e);
        t->total->edits++;
    }
}

static void go_back(trial *t) {
    const tr_tick tick = now(t) - roll(t, (now(t) - final_tick(t)) / 2 + 1);
    t->total->rewinds += tick < now(t);
    const bool loads = roll(t, 4) == 0;
    if (loads) {
        finalize(t, tick);
        t->total->loads++;
    }
    for (uint32_t i = REUSING; i <= FULL; i++) {
        tr_world *world = t->worlds[i];
        tr_snapshot *snapshot = loads ? tr_snapshot_take(world, tick, NULL, 0) : NULL;
        require_ok(world, loads ? tr_snapshot_load(world, snapshot, NULL, 0) : tr_rewind(world, tick));
        tr_snapshot_destroy(snapshot);
    }
}

static void make_move(trial *t) {
    const uint32_t choice = roll(t, 50);
    t->moves++;
    require_ok(t->worlds[REUSING], tr_set_full_rollbacks(t->worlds[REUSING], roll(t, 40) == 0));
    if (choice < 25) {
        step(t);
    } else if (choice < 46) {
        roll_back(t);
    } else if (choice < 47) {
        make_edit(t);
    } else if (choice < 48) {
        go_back(t);
    } else {
        finalize(t, final_tick(t) + roll(t, now(t) - final_tick(t) + 1));
    }
    look(t);
}

static void judge(trial *t) {
    finalize(t, now(t));
    compare_nodes(t, STRAIGHT, now(t));
    for (uint32_t i = WORLDS; i-- > 0;) {
        require_ok(t->worlds[i], tr_present(t->worlds[i]));
        check(t, checksum_now(t->worlds[i]) == checksum_now(t->worlds[STRAIGHT]), "world %u ends elsewhere", i);
        check(t, !memcmp(&t->effects[i], &t->effects[STRAIGHT], sizeof(digest)), "world %u had other effects", i);
        check(t, !memcmp(&t->messages[i], &t->messages[STRAIGHT], sizeof(digest)), "world %u sent other messages", i);
    }
    const tr_call_stats calls = entity_game_calls(t->worlds[REUSING]);
    uint64_t causes = 0;
    for (uint32_t cause = 0; cause < TR_RERUN_CAUSES; cause++) {
        t->total->by_cause[cause] += calls.by_cause[cause];
        causes += calls.by_cause[cause];
    }
    check(t, causes == calls.rerun, "the causes add up to %" PRIu64, causes);
    check(t, entity_game_calls(t->worlds[FULL]).reused == 0, "%s", "a full rollback reused calls");
    t->total->reused += calls.reused;
    t->total->rerun += calls.rerun;
    t->total->effects += t->effects[STRAIGHT].count;
    t->total->messages += t->messages[STRAIGHT].count;
}

uint64_t entity_trial_run(const entity_trial_desc *desc, entity_coverage *total) {
    trial *t = calloc(1, sizeof *t);
    require(t && desc->history <= MOST_HISTORY && (t->script = calloc(desc->ticks + 1, sizeof *t->script)),
            "there is no room for the trial");
    t->desc = *desc;
    t->total = total;
    t->rng = tr_rng_seed(desc->seed, 1);
    t->look_odds = roll(t, 3) ? 1 : 12;
    entity_game_make(&t->game, desc->seed, desc->units);
    for (uint32_t i = 0; i < WORLDS; i++) {
        open_world(t, i);
    }
    require_ok(t->worlds[REUSING], tr_set_jobs(t->worlds[REUSING], desc->jobs));
    if (roll(t, 2)) {
        presenter_open(&t->presenter, t->worlds[REUSING], desc->seed);
    }
    while (now(t) < desc->ticks) {
        make_move(t);
    }
    judge(t);
    const uint64_t checksum = checksum_now(t->worlds[REUSING]);
    for (uint32_t i = 0; i < WORLDS; i++) {
        tr_world_destroy(t->worlds[i]);
    }
    if (t->presenter.world) {
        presenter_close(&t->presenter);
    }
    free(t->script);
    free(t);
    return checksum;
}
