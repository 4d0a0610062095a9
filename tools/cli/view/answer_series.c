/* One field of one node over time, or only whether the node exists. An answer lists the ticks at which that changes, as
 * far as its slice of time reaches. The page makes its plot, its jumps and a node's birth and disposal out of these. */
#include "common/output.h"
#include "common/real_time.h"
#include "common/replays.h"
#include "request.h"

#include <math.h>

typedef enum presence {
    ABSENT = 0,
    PRESENT = 1,
    UNKNOWN = 2 /* the game does not reproduce the tick */
} presence;

typedef struct sample {
    presence presence;
    uint64_t bits; /* differ whenever the value does, which `number` may be too coarse to show */
    double number;
} sample;

typedef struct series {
    const viewer *viewer;
    tr_replay *replay;
    const char *path;
    tr_id id;
    const cli_type *type;
    const cli_field *field; /* may be NULL */
    bool keyframes_only, until_change;
} series;

static sample sample_of(const tr_value *value) {
    sample s = {PRESENT, value->kind == TR_KIND_TEXT ? 0 : value->unsigned_integer, cli_number_of(value)};
    for (uint32_t i = 0; value->kind == TR_KIND_TEXT && i < value->length; i++) {
        s.bits = (s.bits ^ (uint8_t)value->text[i]) * UINT64_C(0x100000001B3) + 1;
    }
    return s;
}

/* The quick way, which needs no copy of the state. False for the types and fields that reflection does not reach. */
static bool sample_world(const series *s, tr_world *world, sample *out) {
    tr_value value = {0};
    if (s->type->category != TR_SIMULATED) {
        return false;
    }
    if (!tr_alive(world, s->id)) {
        *out = (sample){ABSENT, 0, NAN};
        return true;
    }
    if (s->field && tr_read_field(world, s->id, tr_type_of(s->id), s->field->name, &value)) {
        return false;
    }
    *out = sample_of(&value);
    return true;
}

static sample sample_snapshot(const series *s, const tr_snapshot *snapshot) {
    const tr_walk_table table = tr_snapshot_table(snapshot, tr_type_of(s->id));
    for (uint32_t row = 0; row < table.count && table.size == s->type->size; row++) {
        if (tr_same(tr_snapshot_node(snapshot, tr_type_of(s->id), row).id, s->id)) {
            const uint8_t *packed = (const uint8_t *)table.packed + (size_t)row * table.size;
            const tr_value value = s->field ? cli_field_read(s->field, packed) : (tr_value){0};
            return sample_of(&value);
        }
    }
    return (sample){ABSENT, 0, NAN};
}

static view_result take_sample(const series *s, tr_tick tick, view_slice *slice, sample *out) {
    const view_source source = s->keyframes_only ? VIEW_KEYFRAME : view_seek(s->viewer, s->replay, tick, slice);
    const tr_type type = tr_type_of(s->id);
    if (source == VIEW_PENDING) {
        return VIEW_UNFINISHED;
    }
    if (source == VIEW_DIVERGED || source == VIEW_EARLIER_KEYFRAME) {
        *out = (sample){UNKNOWN, 0, NAN};
        return VIEW_DONE;
    }
    if (source == VIEW_PLAYED && sample_world(s, tr_replay_world(s->replay), out)) {
        return VIEW_DONE;
    }
    tr_snapshot *snapshot = source == VIEW_PLAYED ? tr_snapshot_take(tr_replay_world(s->replay), tick, &type, 1) : NULL;
    snapshot = snapshot ? snapshot : view_take(s->replay, s->path, tick, source);
    if (!snapshot) {
        return VIEW_REFUSED;
    }
    *out = sample_snapshot(s, snapshot);
    tr_snapshot_destroy(snapshot);
    return VIEW_DONE;
}

static bool read_series(view_request *r, series *s) {
    viewer *v = r->viewer;
    uint64_t side = 0;
    uint64_t field = UINT64_MAX;
    if (!view_number(r, "side", v->file_count - 1, &side) || !view_id(r, "node", &s->id) ||
        !view_number(r, "field", UINT32_MAX, &field)) {
        return false;
    }
    const uint16_t type = tr_type_of(s->id).number;
    s->type = &v->schema->types[type <= TR_MAX_TYPES ? type : 0];
    if (!s->type->name[0] || (field != UINT64_MAX && field >= s->type->field_count) ||
        v->files[side].info.is_snapshot) {
        cli_complain(CLI_BAD_USAGE, "the file has no such node or field to follow over time");
        return false;
    }
    s->field = field == UINT64_MAX ? NULL : &s->type->fields[field];
    s->path = v->files[side].path;
    s->keyframes_only = view_text(r, "keyframes")[0] || !tr_replay_world(v->files[side].replay);
    s->until_change = view_text(r, "once")[0];
    s->replay = s->keyframes_only ? v->files[side].replay : viewer_scanner(v, &v->files[side]);
    return s->replay != NULL;
}

/* Sets `*until` to the last tick that the points cover. */
static view_result list_changes(view_request *r, const series *s, tr_tick from, tr_tick *until, json_t *points) {
    const tr_tick to = *until;
    sample latest = {0};
    for (tr_tick tick = from;;) {
        sample now;
        /* Only the first tick can be far away. The others follow on, or are keyframes. */
        const view_result result = take_sample(s, tick, tick == from ? &r->slice : &(view_slice){UINT64_MAX, 0}, &now);
        if (result != VIEW_DONE) {
            return result;
        }
        const bool changed = tick > from && (now.presence != latest.presence || now.bits != latest.bits);
        if (changed || tick == from) {
            json_array_append_new(points, json_pack("[o, i, o?]", viewer_json_tick(r->viewer, tick), (int)now.presence,
                                                    json_real(now.number)));
        }
        latest = now;
        *until = tick;
        if (tick >= to || (changed && s->until_change) || (tick > from && cli_now() > r->slice.deadline_ns)) {
            return VIEW_DONE;
        }
        tick++;
        if ((s->keyframes_only || now.presence == UNKNOWN) &&
            (!cli_next_keyframe(s->replay, tick, &tick) || tick > to)) {
            *until = to;
            return VIEW_DONE;
        }
    }
}

view_result view_answer_series(view_request *r) {
    series s = {.viewer = r->viewer};
    tr_tick from;
    tr_tick until;
    if (!view_tick(r, "from", &from) || !view_tick(r, "to", &until) || !read_series(r, &s)) {
        return VIEW_REFUSED;
    }
    json_t *points = json_array();
    const view_result result = list_changes(r, &s, from, &until, points);
    r->json = json_pack("{s:o, s:o}", "points", points, "until", viewer_json_tick(r->viewer, until));
    return result;
}
