/* The straight run goes a batch of ticks ahead, and its history then gives the other runs their inputs and their
 * expected results. So memory does not grow with the length of the check. */
#include "checker.h"
#include "sim/src/logic/commands.h"
#include "sim/src/logic/step.h"
#include "snapshot/src/files/recorder.h"
#include "snapshot/src/files/replay_state.h"

#include <treering/checksum.h>
#include <treering/history.h>
#include <treering/record.h>
#include <treering/rollback.h>

enum { BATCH = 64, RELOAD_INTERVAL = 32, DEPTH = 4, DEFAULT_TICKS = 600, DEFAULT_SEATS = 2, SPARE_ROWS = 257 };

static tr_world *straight(const tr_checker *checker) {
    return checker->runs[TR_CHECK_STRAIGHT].world;
}

static tr_status out_of_memory(tr_checker *checker) {
    return tr_check_fail(checker, TR_CHECK_STRAIGHT, &(tr_error){TR_ERR_NO_MEMORY, "out of memory"});
}

static tr_status outcome(tr_checker *checker, tr_check_run run, tr_status status) {
    return status ? tr_check_fail(checker, run, tr_world_error(checker->runs[run].world)) : TR_OK;
}

static void report_position(const tr_checker *checker, tr_check_run run, tr_tick tick, const char *system) {
    tr_tracer_report_position(&checker->runs[run].tracer, tick, system);
}

typedef tr_status work_fn(tr_checker *checker, tr_check_run run, tr_tick tick);

/* The other runs call the game from another stack depth, so that the address of a local differs too. */
TR_NOINLINE static tr_status one_level_down(work_fn *work, tr_checker *checker, tr_check_run run, tr_tick tick) {
    volatile uint8_t padding[64];
    padding[0] = (uint8_t)work(checker, run, tick);
    return (tr_status)padding[0];
}

static uint32_t default_seats(const tr_game *game) {
    const uint32_t seats = game ? TR_MAX(game->min_seats, DEFAULT_SEATS) : DEFAULT_SEATS;
    return game && game->max_seats ? TR_MIN(seats, game->max_seats) : seats;
}

/* Replaces `*world` with one at the start of the match, on behalf of `run`. */
static tr_status start_game(tr_checker *checker, tr_check_run run, uint32_t history, tr_world **world) {
    const tr_check_desc *desc = checker->desc;
    tr_poisoner *poisoner = &checker->runs[run].poisoner;
    const tr_allocator allocator = tr_poisoned_allocator(poisoner);
    const tr_game game =
        tr_poisoned_game(poisoner, run == TR_CHECK_RELOAD && desc->relocated ? desc->relocated : desc->game);
    const tr_match_desc match = {.game = &game,
                                 .seats = desc->seats ? desc->seats : default_seats(desc->game),
                                 .setup = checker->setup.items,
                                 .setup_size = checker->setup.count};
    tr_error error;
    report_position(checker, run, desc->replay ? desc->replay->ticks.items[0] : 0, "(start)");
    tr_world_destroy(*world);
    *world = desc->replay ? tr_replay_start_world(desc->replay, &game, history, &allocator)
                          : tr_game_start(&match, history, &allocator, &error);
    return *world ? TR_OK : tr_check_fail(checker, run, desc->replay ? &desc->replay->error : &error);
}

/* A failure sets the replay's error. Only the straight run reads the replay afterwards. */
static tr_status load_first_keyframe(tr_checker *checker, tr_check_run run) {
    tr_replay *replay = checker->desc->replay;
    tr_player other = {0};
    tr_player *player = run == TR_CHECK_STRAIGHT ? &checker->player : &other;
    tr_status status = tr_player_attach(player, replay, checker->runs[run].world);
    status = status ? status : tr_player_load(player, replay, replay->ticks.items[0]);
    tr_player_release(&other);
    return status;
}

static tr_status start_world(tr_checker *checker, tr_check_run run, tr_tick unused) {
    (void)unused;
    tr_replay *replay = checker->desc->replay;
    tr_compared_run *own = &checker->runs[run];
    const tr_status status = start_game(checker, run, run == TR_CHECK_STRAIGHT ? BATCH + 1 : DEPTH, &own->world);
    if (status) {
        return status;
    }
    if (replay && load_first_keyframe(checker, run)) {
        return tr_check_fail(checker, run, &replay->error);
    }
    if (!checker->touches) {
        checker->touches =
            tr_alloc_zero(&checker->allocator, own->world->logic->systems.count, sizeof *checker->touches);
    }
    own->tracer.touches = checker->touches;
    return checker->touches && tr_poison_systems(own->world) && tr_tracer_attach(&own->tracer, own->world)
               ? TR_OK
               : out_of_memory(checker);
}

static tr_status compare(tr_checker *checker, tr_check_run run, tr_tick tick, const char *phase) {
    tr_status status = TR_OK;
    uint64_t actual;
    report_position(checker, run, tick, "(engine)");
    if (!checker->expected.known || checker->expected.tick != tick) {
        status = outcome(checker, TR_CHECK_STRAIGHT, tr_checksum(straight(checker), tick, &checker->expected.checksum));
        checker->expected.known = !status;
        checker->expected.tick = tick;
    }
    status = status ? status : outcome(checker, run, tr_checksum(checker->runs[run].world, tick, &actual));
    return status || checker->expected.checksum == actual ? status
                                                          : tr_check_report_difference(checker, run, tick, phase);
}

static tr_status ask_bots(tr_checker *checker) {
    const tr_game *game = checker->desc->game;
    tr_world *world = straight(checker);
    tr_status status = TR_OK;
    report_position(checker, TR_CHECK_STRAIGHT, world->history.now + 1, "(bot)");
    memset(checker->inputs.bytes, 0, tr_inputs_size(world));
    for (uint32_t seat = 1; seat <= world->registry.seats && !status; seat++) {
        _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t payload[TR_MAX_PAYLOAD] = {0};
        tr_bot_turn turn = {.input = checker->inputs.bytes + (size_t)(seat - 1) * world->registry.input.size,
                            .payload = payload};
        tr_rng rng = tr_rng_seed(checker->desc->seed + seat, (world->history.now + seat) / 4);
        for (uint32_t i = 0; !game->bot && i < world->registry.input.size; i++) {
            ((uint8_t *)turn.input)[i] = (uint8_t)tr_rng_next(&rng);
        }
        if (game->bot) {
            tr_set_controller(world, TR_BY_DRIVER);
            game->bot(world, (tr_seat)seat, checker->desc->seed, &turn, game->context);
            tr_set_controller(world, TR_BY_CALLER);
        }
        if (turn.command.number) {
            status = tr_submit(world, &(tr_command){.type = turn.command, .seat = (tr_seat)seat, .payload = payload});
        }
    }
    return status;
}

/* Ends the recording with the bots' inputs for the next tick, so that the replay reproduces what goes wrong in it. */
static tr_status record_next_tick(tr_checker *checker) {
    tr_world *world = straight(checker);
    if (!tr_is_recording(world)) {
        return TR_OK;
    }
    tr_store_inputs(world, tr_tick_record_at(world, world->history.now + 1), checker->inputs.bytes);
    const tr_status status = tr_finalize(world, world->history.now);
    return status ? status : tr_recorder_finish_with_next_tick(world);
}

static tr_status step_straight(tr_checker *checker) {
    tr_replay *replay = checker->desc->replay;
    tr_world *world = straight(checker);
    tr_status status = replay ? TR_OK : outcome(checker, TR_CHECK_STRAIGHT, ask_bots(checker));
    if (status) {
        return status;
    }
    report_position(checker, TR_CHECK_STRAIGHT, world->history.now + 1, "(engine)");
    if (replay) {
        return tr_player_step(&checker->player, replay) ? tr_check_fail(checker, TR_CHECK_STRAIGHT, &replay->error)
                                                        : TR_OK;
    }
    status = outcome(checker, TR_CHECK_STRAIGHT, tr_step(world, checker->inputs.bytes));
    if (status) {
        /* The step's failure is the one to report. */
        (void)record_next_tick(checker);
    }
    return status;
}

/* A pointer that the game keeps in a static leads into the world that started or ran last. Once a load has freed
 * what the latest start built, an idle world is started, so that such a write lands in live memory that is checked. */
static tr_status guard_worlds(tr_checker *checker) {
    tr_world *ran_last = checker->runs[TR_CHECK_SELECTIVE].world;
    const tr_status status =
        ran_last || checker->desc->replay ? start_game(checker, TR_CHECK_STRAIGHT, 0, &checker->idle_world) : TR_OK;
    tr_world *const worlds[TR_GUARDED_WORLDS] = {straight(checker), ran_last, checker->idle_world};
    return status || tr_tracer_guard(&checker->runs[TR_CHECK_STRAIGHT].tracer, worlds) ? status
                                                                                       : out_of_memory(checker);
}

static tr_status run_straight(tr_checker *checker, tr_tick until) {
    const tr_check_desc *desc = checker->desc;
    tr_tracer *tracer = &checker->runs[TR_CHECK_STRAIGHT].tracer;
    tr_world *world = straight(checker);
    tr_status status = guard_worlds(checker);
    tracer->traces.count = 0;
    while (!status && world->history.now < until && !tracer->bypass.node.bits) {
        status = step_straight(checker);
    }
    checker->report->tick = status ? world->history.now + 1 : 0;
    for (uint32_t i = 0; desc->on_hash && i < tracer->traces.count; i++) {
        const tr_trace *t = &tracer->traces.items[i];
        if (t->type && t->tick <= world->history.now) {
            desc->on_hash(t->tick, world->logic->systems.items[t->rank]->name, world->registry.types[t->type]->name,
                          t->checksum, desc->user);
        }
    }
    tr_tracer_narrow_bypass(tracer, world);
    return tracer->bypass.node.bits ? tr_check_report_bypass(checker) : status;
}

static tr_status step_with_true_inputs(tr_checker *checker, tr_check_run run, tr_tick tick) {
    tr_world *world = checker->runs[run].world;
    const tr_tick_record *truth = tr_tick_record_at(straight(checker), tick);
    if (!tr_bytes_append(&world->logic->submitted, &world->allocator, truth->commands.items, truth->commands.count)) {
        return out_of_memory(checker);
    }
    return outcome(checker, run, tr_step(world, truth->inputs));
}

static tr_status reload(tr_checker *checker, tr_tick tick) {
    tr_buffer buffer = {.allocator = &checker->allocator};
    tr_file file = tr_buffer_file(&buffer);
    tr_error error = {TR_ERR_NO_MEMORY, "out of memory"};
    file.uncompressed = true;
    report_position(checker, TR_CHECK_RELOAD, tick, "(load)");
    tr_snapshot *snapshot = tr_snapshot_take(straight(checker), tick, NULL, 0);
    const bool saved = snapshot && !tr_snapshot_save(snapshot, &file, &error);
    tr_snapshot_destroy(snapshot);
    file = tr_buffer_file(&buffer);
    snapshot = saved ? tr_snapshot_open(&file, &checker->allocator, &error) : NULL;
    tr_status status =
        snapshot ? start_world(checker, TR_CHECK_RELOAD, 0) : tr_check_fail(checker, TR_CHECK_RELOAD, &error);
    report_position(checker, TR_CHECK_RELOAD, tick, "(load)");
    status = status ? status
                    : outcome(checker, TR_CHECK_RELOAD,
                              tr_snapshot_load(checker->runs[TR_CHECK_RELOAD].world, snapshot, NULL, 0));
    tr_snapshot_destroy(snapshot);
    tr_free(&checker->allocator, buffer.bytes.items);
    return status ? status : compare(checker, TR_CHECK_RELOAD, tick, "(load)");
}

/* Wrong inputs are real ones from other ticks and seats, so that the game meets nothing that no player could send. */
static void guess(tr_checker *checker, uint8_t *inputs, const uint8_t *truth) {
    const tr_world *world = straight(checker);
    const uint32_t size = world->registry.input.size;
    for (size_t at = 0; at < tr_inputs_size(world); at += size) {
        for (int tries = 0; tries < 8 && (tries == 0 || (truth && memcmp(inputs + at, truth + at, size) == 0));
             tries++) {
            const tr_tick_record *tick_record = tr_tick_record_at(
                world, world->history.now -
                           tr_rng_below(&checker->rng, (uint32_t)(world->history.now - world->history.oldest + 1)));
            memcpy(inputs + at, tick_record->inputs + (size_t)tr_rng_below(&checker->rng, world->registry.seats) * size,
                   size);
        }
    }
}

/* A replay does not say who was there at its start, so a seat counts from its first input that is not zero. */
static void note_seats(tr_checker *checker, tr_tick tick) {
    static const uint8_t zeros[TR_MAX_INPUT_SIZE];
    const tr_world *world = straight(checker);
    const uint8_t *inputs = tr_tick_record_at(world, tick - 1)->inputs;
    for (size_t i = 0; i < world->registry.seats; i++) {
        checker->seated[i] |= !checker->desc->replay ||
                              memcmp(inputs + i * world->registry.input.size, zeros, world->registry.input.size) != 0;
    }
    for (tr_command_cursor c = tr_commands_of(&tr_tick_record_at(world, tick)->commands);
         tr_commands_next_of(world, &c, 0);) {
        checker->seated[c.command.seat - 1] &= c.command.kind != TR_LEAVE;
    }
}

/* As in a match, an empty seat's input is zero. */
static void zero_empty_seats(const tr_checker *checker, uint8_t *inputs) {
    const tr_world *world = straight(checker);
    for (size_t i = 0; i < world->registry.seats; i++) {
        if (!checker->seated[i]) {
            memset(inputs + i * world->registry.input.size, 0, world->registry.input.size);
        }
    }
}

/* The world runs ahead on guesses, and then learns the truth of its oldest wrong tick. */
static tr_status mispredict(tr_checker *checker, tr_check_run run, tr_tick tick) {
    tr_compared_run *own = &checker->runs[run];
    const tr_world *reference = straight(checker);
    const size_t size = tr_inputs_size(reference);
    tr_status status = TR_OK;
    own->tracer.traced_until = 0;
    while (!status && own->world->history.now - (tick - 1) < DEPTH && own->world->history.now < UINT64_MAX) {
        guess(checker, checker->inputs.bytes,
              own->world->history.now < reference->history.now
                  ? tr_tick_record_at(reference, own->world->history.now + 1)->inputs
                  : NULL);
        zero_empty_seats(checker, checker->inputs.bytes);
        status = tr_step(own->world, checker->inputs.bytes);
    }
    memcpy(checker->inputs.bytes, tr_tick_record_at(reference, tick)->inputs, size);
    for (tr_tick later = 1; later < DEPTH; later++) {
        memcpy(checker->inputs.bytes + later * size, tr_tick_record_at(own->world, tick + later)->inputs, size);
        zero_empty_seats(checker, checker->inputs.bytes + later * size);
    }
    own->tracer.traced_until = tick;
    status = status ? status : tr_commands_replace(own->world, tick, &tr_tick_record_at(reference, tick)->commands);
    status = status ? status
                    : tr_roll_back(own->world, &(tr_rollback_desc){.tick = tick - 1,
                                                                   .inputs = checker->inputs.bytes,
                                                                   .full = run == TR_CHECK_FULL});
    return outcome(checker, run, status);
}

static tr_status check_tick(tr_checker *checker, tr_tick tick, uint64_t number) {
    tr_status status = TR_OK;
    note_seats(checker, tick);
    for (tr_check_run run = TR_CHECK_SECOND; run <= TR_CHECK_SELECTIVE && !status; run++) {
        checker->runs[run].tracer.traces.count = 0;
        report_position(checker, run, tick, "(engine)");
        status = run == TR_CHECK_RELOAD && number % RELOAD_INTERVAL == 0 ? reload(checker, tick - 1) : TR_OK;
        status = status ? status
                        : one_level_down(run >= TR_CHECK_FULL ? mispredict : step_with_true_inputs, checker, run, tick);
        status = status ? status : compare(checker, run, tick, NULL);
    }
    checker->report->tick = status && !checker->report->tick ? tick : checker->report->tick;
    return status;
}

static bool make_setup(tr_checker *checker) {
    const tr_check_desc *desc = checker->desc;
    if (!TR_RESIZE(&checker->allocator, checker->setup, TR_MAX_SETUP_SIZE + 1)) {
        return false;
    }
    const size_t size = tr_game_make_setup(desc->game, desc->seed, checker->setup.items, checker->setup.capacity);
    checker->setup.count = (uint32_t)TR_MIN(size, checker->setup.capacity);
    return true;
}

static bool grow_arenas(tr_world *world) {
    TR_EACH_TYPE(type, &world->registry.stateful) {
        tr_arena *arena = world->store.arenas[type];
        if (!tr_arena_resize(arena, TR_MIN(arena->capacity * 2 + SPARE_ROWS, TR_MAX_NODES))) {
            return false;
        }
        tr_arena_merge(arena);
    }
    return true;
}

static tr_status report_first_hashes(tr_checker *checker) {
    tr_world *world = straight(checker);
    TR_EACH_TYPE(type, &world->registry.stateful) {
        uint64_t checksum;
        if (tr_type_checksum(world, (tr_type){(uint16_t)type}, world->history.now, &checksum)) {
            return out_of_memory(checker);
        }
        checker->desc->on_hash(world->history.now, "(start)", world->registry.types[type]->name, checksum,
                               checker->desc->user);
    }
    return TR_OK;
}

static tr_status begin(tr_checker *checker) {
    static const uint8_t fill_bytes[TR_CHECK_RUNS] = {0x00, 0xA5, 0x5A, 0xFF, 0x33};
    const tr_check_desc *desc = checker->desc;
    for (tr_check_run run = 0; run <= TR_CHECK_SELECTIVE; run++) {
        checker->runs[run].poisoner = (tr_poisoner){.allocator = checker->allocator, .fill_byte = fill_bytes[run]};
        checker->runs[run].tracer =
            (tr_tracer){.desc = desc, .run = run, .allocator = checker->allocator, .traced_until = UINT64_MAX};
    }
    report_position(checker, TR_CHECK_STRAIGHT, 0, "(start)");
    tr_status status =
        desc->replay || make_setup(checker) ? start_world(checker, TR_CHECK_STRAIGHT, 0) : out_of_memory(checker);
    if (!status && (desc->record.path || desc->record.write)) {
        status = outcome(checker, TR_CHECK_STRAIGHT,
                         tr_record_start(straight(checker), &(tr_record_desc){.file = desc->record}));
    }
    if (!status &&
        !tr_values_reserve(&checker->inputs, &checker->allocator, DEPTH, tr_inputs_size(straight(checker)), 0)) {
        return out_of_memory(checker);
    }
    return status || !desc->on_hash ? status : report_first_hashes(checker);
}

typedef struct reversed_batch {
    tr_task_fn *run_task;
    void *batch;
    uint32_t count;
} reversed_batch;

static void run_reversed(void *batch, uint32_t task) {
    const reversed_batch *reversed = batch;
    reversed->run_task(reversed->batch, reversed->count - 1 - task);
}

/* The calls of an entity system must depend neither on their order nor on their threads. */
static void run_backwards(void *checker, tr_task_fn *run_task, void *batch, uint32_t count) {
    const tr_jobs *jobs = ((const tr_checker *)checker)->desc->jobs;
    reversed_batch reversed = {run_task, batch, count};
    if (jobs) {
        jobs->run(jobs->user, run_reversed, &reversed, count);
        return;
    }
    for (uint32_t task = 0; task < count; task++) {
        run_reversed(&reversed, task);
    }
}

static tr_status reorder_calls(tr_checker *checker) {
    tr_world *world = checker->runs[TR_CHECK_SECOND].world;
    const tr_jobs *jobs = checker->desc->jobs;
    /* Setting the caller's own first has it validated. */
    const tr_status status = tr_set_jobs(world, jobs);
    const tr_jobs backwards = {run_backwards, checker, .threads = TR_MAX(jobs ? jobs->threads : 0, 2), .min_calls = 1};
    return outcome(checker, TR_CHECK_SECOND, status ? status : tr_set_jobs(world, &backwards));
}

/* The other runs start only now, so that a pointer which the game keeps in a static is the straight run's. */
static tr_status start_others(tr_checker *checker, tr_tick first) {
    tr_status status = TR_OK;
    for (tr_check_run run = TR_CHECK_SECOND; run <= TR_CHECK_SELECTIVE && !status; run++) {
        status = one_level_down(start_world, checker, run, 0);
        status = status ? status : compare(checker, run, first, "(start)");
    }
    status = status ? status : reorder_calls(checker);
    return status || grow_arenas(checker->runs[TR_CHECK_SECOND].world) ? status : out_of_memory(checker);
}

static tr_status run_all(tr_checker *checker) {
    const tr_check_desc *desc = checker->desc;
    const tr_tick first = straight(checker)->history.now;
    const uint64_t available = (desc->replay ? desc->replay->last_tick : UINT64_MAX) - first;
    const uint64_t wanted = desc->replay ? UINT64_MAX : DEFAULT_TICKS;
    const uint64_t ticks = TR_MIN(desc->ticks ? desc->ticks : wanted, available);
    if (ticks == 0) {
        return tr_check_fail(checker, TR_CHECK_STRAIGHT, &(tr_error){TR_ERR_INVALID, "the replay has no tick to run"});
    }
    tr_status status = TR_OK;
    for (uint64_t done = 0; done < ticks && !status;) {
        const uint64_t end = done + TR_MIN(ticks - done, BATCH);
        status = run_straight(checker, first + end);
        if (!status && desc->on_progress && !desc->on_progress(first + end, first + ticks, desc->user)) {
            break;
        }
        status = status || done > 0 ? status : start_others(checker, first);
        for (; done < end && !status; done++) {
            status = check_tick(checker, first + done + 1, done);
        }
    }
    return status;
}

static tr_status record_only(tr_checker *checker) {
    tr_status status = TR_OK;
    checker->runs[TR_CHECK_STRAIGHT].tracer.traced_until = 0;
    while (!status && straight(checker)->history.now + 1 < checker->desc->record_until) {
        status = step_straight(checker);
    }
    status = status ? status : outcome(checker, TR_CHECK_STRAIGHT, ask_bots(checker));
    return status ? status : outcome(checker, TR_CHECK_STRAIGHT, record_next_tick(checker));
}

static tr_status check_desc(const tr_check_desc *desc, tr_allocator *allocator, tr_error *error) {
    if (!desc->game) {
        return tr_error_set(error, TR_ERR_INVALID, "the check needs a game");
    }
    if (desc->record_until && (desc->replay || !(desc->record.path || desc->record.write))) {
        return tr_error_set(error, TR_ERR_INVALID, "record_until needs a file in record, and no replay");
    }
    return TR_REQUIRE_RESERVED(desc, error) ? error->status : tr_allocator_resolve(&desc->allocator, allocator, error);
}

tr_status tr_check(const tr_check_desc *desc, tr_check_report *report) {
    tr_checker checker = {.desc = desc, .report = report, .rng = tr_rng_seed(desc->seed, 0)};
    tr_error error;
    *report = (tr_check_report){0};
    if (check_desc(desc, &checker.allocator, &error)) {
        return tr_check_fail(&checker, TR_CHECK_STRAIGHT, &error);
    }
    tr_status status = begin(&checker);
    if (!status) {
        status = desc->record_until ? record_only(&checker) : run_all(&checker);
        report_position(&checker, TR_CHECK_STRAIGHT, straight(&checker)->history.now, "(engine)");
    }
    if (desc->on_touch && checker.touches) {
        tr_check_report_touches(&checker);
    }
    if (straight(&checker) && tr_is_recording(straight(&checker)) && tr_record_stop(straight(&checker)) && !status) {
        status = outcome(&checker, TR_CHECK_STRAIGHT, straight(&checker)->run.error.status);
    }
    tr_player_release(&checker.player);
    tr_world_destroy(checker.idle_world);
    for (size_t run = 0; run < TR_CHECK_RUNS; run++) {
        tr_world_destroy(checker.runs[run].world);
        tr_tracer_release(&checker.runs[run].tracer);
        tr_poisoner_release(&checker.runs[run].poisoner);
    }
    tr_free(&checker.allocator, checker.touches);
    tr_free(&checker.allocator, checker.setup.items);
    tr_free(&checker.allocator, checker.inputs.block);
    return status;
}
