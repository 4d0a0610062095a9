#include "isolate.h"

#include "sim/src/logic/commands.h"
#include "sim/src/logic/drive.h"
#include "sim/src/store/guard.h"

/* The suspects are numbered: first the commands, and then each seat's input. */
typedef struct search {
    tr_world *world;
    uint8_t *inputs;          /* those that are kept so far, as the world's `submitted` has the commands */
    tr_bytes given;           /* the commands as they were submitted, and then the inputs */
    TR_LIST(uint32_t) starts; /* of each suspect in `given`, and of the end */
    uint32_t commands_size;
    uint32_t unseated_from, unseated_to; /* where the commands of track 0 are in `given` */
} search;

static bool add_start(search *s, size_t start) {
    const bool room = TR_RESERVE(tr_world_allocator(s->world), s->starts, s->starts.count + 1);
    if (room) {
        s->starts.items[s->starts.count++] = (uint32_t)start;
    }
    return room;
}

static bool list_suspects(search *s) {
    tr_world *world = s->world;
    bool ok =
        tr_bytes_append(&s->given, tr_world_allocator(world), tr_submitted(world)->items, tr_submitted(world)->count) &&
        tr_bytes_append(&s->given, tr_world_allocator(world), s->inputs, tr_inputs_size(world));
    for (tr_command_cursor c = tr_commands_of(tr_submitted(world)); ok && tr_commands_next(world, &c);) {
        ok = add_start(s, (size_t)(c.start - tr_submitted(world)->items));
    }
    for (uint32_t i = 0; ok && tr_input_layout(world)->size > 0 && i < tr_seat_count(world); i++) {
        ok = add_start(s, s->commands_size + (size_t)i * tr_input_layout(world)->size);
    }
    return ok && add_start(s, s->given.count);
}

/* Tries a step with the bytes of `given` from `from` to `to` as well, and keeps them if it passes. */
static tr_status try_adding(search *s, uint32_t from, uint32_t to) {
    tr_world *world = s->world;
    const uint32_t kept = tr_submitted(world)->count;
    const uint32_t split = TR_MIN(TR_MAX(from, s->commands_size), to);
    /* The list held all of them before, so it has the room. */
    if (split > from) {
        (void)tr_bytes_append(tr_submitted(world), tr_world_allocator(world), s->given.items + from, split - from);
    }
    if (to > split) {
        memcpy(s->inputs + (split - s->commands_size), s->given.items + split, to - split);
    }
    const tr_status status = tr_try_step(world, s->inputs);
    if (status && to > split) {
        memset(s->inputs + (split - s->commands_size), 0, to - split);
    }
    tr_submitted(world)->count = status ? kept : tr_submitted(world)->count;
    return status;
}

static void blame(const search *s, uint32_t from, uint32_t to, tr_culprit_fn *report, void *user) {
    static const char *const kinds[] = {[TR_JOIN] = "join", [TR_LEAVE] = "leave", [TR_SEAT_LAG] = "lag"};
    tr_world *world = s->world;
    const tr_error error = *tr_world_error(world);
    tr_culprit culprit = {.what = "input", .why = error.message};
    tr_command_cursor c = tr_commands_in(s->given.items + from, to - from);
    if (from < s->commands_size && tr_commands_next(world, &c)) {
        culprit.command = &c.command;
        culprit.seat = c.command.seat;
        culprit.what =
            c.command.kind == TR_DELIVER ? tr_type_info_at(world, c.command.type.number)->name : kinds[c.command.kind];
    } else {
        culprit.seat = (tr_seat)((from - s->commands_size) / tr_input_layout(world)->size + 1);
    }
    if (from >= s->unseated_from && from < s->unseated_to) {
        culprit.unseated_size = to - from;
        culprit.unseated_after = s->unseated_to - to;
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

tr_status tr_isolate(tr_world *world, uint8_t *inputs, uint32_t unseated_size, tr_culprit_fn *report, void *user) {
    search s = {.world = world, .inputs = inputs, .commands_size = tr_submitted(world)->count};
    for (tr_command_cursor c = tr_commands_of(tr_submitted(world)); tr_commands_next_of(world, &c, 0);) {
        s.unseated_from = (uint32_t)(c.reader.at - tr_submitted(world)->items);
    }
    s.unseated_to = s.unseated_from + unseated_size;
    tr_status status = TR_ERR_NO_MEMORY;
    if (list_suspects(&s)) {
        tr_submitted(world)->count = 0;
        memset(inputs, 0, tr_inputs_size(world));
        status = try_adding(&s, 0, 0);
        status = status ? status : sift(&s, report, user);
    } else {
        tr_out_of_memory(world);
    }
    tr_free(tr_world_allocator(world), s.given.items);
    tr_free(tr_world_allocator(world), s.starts.items);
    return status;
}
