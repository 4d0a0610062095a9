#include "isolate.h"

#include "sim/src/logic/commands.h"
#include "sim/src/logic/step.h"
#include "sim/src/store/guard.h"

/* The suspects are numbered: first the commands, and then each seat's input. */
typedef struct search {
    tr_world *world;
    uint8_t *inputs;          /* those that are kept so far, as the world's `submitted` has the commands */
    tr_bytes given;           /* the commands as they were submitted, and then the inputs */
    TR_LIST(uint32_t) starts; /* of each suspect in `given`, and of the end */
    uint32_t commands_size;
} search;

static bool add_start(search *s, size_t start) {
    const bool room = TR_RESERVE(&s->world->allocator, s->starts, s->starts.count + 1);
    if (room) {
        s->starts.items[s->starts.count++] = (uint32_t)start;
    }
    return room;
}

static bool list_suspects(search *s) {
    tr_world *world = s->world;
    bool ok =
        tr_bytes_append(&s->given, &world->allocator, world->logic->submitted.items, world->logic->submitted.count) &&
        tr_bytes_append(&s->given, &world->allocator, s->inputs, tr_inputs_size(world));
    for (tr_command_cursor c = tr_commands_of(&world->logic->submitted); ok && tr_commands_next(world, &c);) {
        ok = add_start(s, (size_t)(c.start - world->logic->submitted.items));
    }
    for (uint32_t i = 0; ok && world->registry.input.size > 0 && i < world->registry.seats; i++) {
        ok = add_start(s, s->commands_size + (size_t)i * world->registry.input.size);
    }
    return ok && add_start(s, s->given.count);
}

/* Tries a step with the bytes of `given` from `from` to `to` as well, and keeps them if it passes. */
static tr_status try_adding(search *s, uint32_t from, uint32_t to) {
    tr_world *world = s->world;
    const uint32_t kept = world->logic->submitted.count;
    const uint32_t split = TR_MIN(TR_MAX(from, s->commands_size), to);
    /* The list held all of them before, so it has the room. */
    if (split > from) {
        (void)tr_bytes_append(&world->logic->submitted, &world->allocator, s->given.items + from, split - from);
    }
    if (to > split) {
        memcpy(s->inputs + (split - s->commands_size), s->given.items + split, to - split);
    }
    const tr_status status = tr_try_step(world, s->inputs);
    if (status && to > split) {
        memset(s->inputs + (split - s->commands_size), 0, to - split);
    }
    world->logic->submitted.count = status ? kept : world->logic->submitted.count;
    return status;
}

static void blame(const search *s, uint32_t from, uint32_t to, tr_culprit_fn *report, void *user) {
    static const char *const kinds[] = {[TR_JOIN] = "join", [TR_LEAVE] = "leave", [TR_SEAT_LAG] = "lag"};
    tr_world *world = s->world;
    const tr_error error = *tr_world_error(world);
    tr_culprit culprit = {.offset = from, .size = to - from, .what = "input", .why = error.message};
    tr_command_cursor c = tr_commands_in(s->given.items + from, to - from);
    if (from < s->commands_size && tr_commands_next(world, &c)) {
        culprit.command = &c.command;
        culprit.seat = c.command.seat;
        culprit.what =
            c.command.kind == TR_DELIVER ? world->registry.types[c.command.type.number]->name : kinds[c.command.kind];
    } else {
        culprit.seat = (tr_seat)((from - s->commands_size) / world->registry.input.size + 1);
    }
    report(&culprit, user);
}

/* The batch halves after a failure and doubles after a pass, so a culprit costs a logarithmic number of trials. */
static tr_status sift(search *s, tr_culprit_fn *report, void *user) {
    const uint32_t count = s->starts.count - 1;
    for (uint32_t at = 0, batch = count; at < count; batch = TR_MIN(batch, count - at)) {
        const uint32_t from = s->starts.items[at];
        const uint32_t to = s->starts.items[at + batch];
        const tr_status status = try_adding(s, from, to);
        if (!status) {
            at += batch;
            batch *= 2;
        } else if (!tr_is_game_failure(status)) {
            return status;
        } else if (batch > 1) {
            batch /= 2;
        } else {
            blame(s, from, to, report, user);
            at++;
        }
    }
    return TR_OK;
}

tr_status tr_isolate(tr_world *world, uint8_t *inputs, tr_culprit_fn *report, void *user) {
    search s = {.world = world, .inputs = inputs, .commands_size = world->logic->submitted.count};
    tr_status status = TR_ERR_NO_MEMORY;
    if (list_suspects(&s)) {
        world->logic->submitted.count = 0;
        memset(inputs, 0, tr_inputs_size(world));
        status = try_adding(&s, 0, 0);
        status = status ? status : sift(&s, report, user);
    } else {
        tr_out_of_memory(world);
    }
    tr_free(&world->allocator, s.given.items);
    tr_free(&world->allocator, s.starts.items);
    return status;
}
