/* What holds for the whole timeline: the files, their types, where they part, and the ticks that have commands. */
#include "common/real_time.h"
#include "common/replays.h"
#include "request.h"

static json_t *describe_file(const viewer *v, const view_file *file) {
    const tr_replay_info *info = &file->info;
    json_t *keyframes = json_array();
    for (uint32_t i = 0; i < info->keyframe_count; i++) {
        json_array_append_new(keyframes, viewer_json_tick(v, info->keyframes[i]));
    }
    return json_pack("{s:o, s:o, s:I, s:b, s:b, s:i, s:o, s:o, s:o}", "path", cli_json_text(file->path), "game",
                     cli_json_text(info->game), "version", (json_int_t)info->game_version, "snapshot",
                     info->is_snapshot, "playable", tr_replay_world(file->replay) != NULL, "seats", (int)info->seats,
                     "first", viewer_json_tick(v, info->first_tick), "last", viewer_json_tick(v, info->last_tick),
                     "keyframes", keyframes);
}

static const char *kind_name(tr_kind kind) {
    static const char *const names[] = {"?",   "bool", "i8",  "u8",  "i16", "u16", "i32", "u32", "i64",
                                        "u64", "enum", "fix", "f32", "f64", "id",  "rng", "text"};
    return names[(size_t)kind < CLI_COUNT_OF(names) ? kind : TR_KIND_UNKNOWN];
}

static json_t *describe_types(const cli_schema *schema) {
    static const char *const categories[TR_PAST + 1] = {
        [TR_TIMER] = "timer", [TR_MESSAGE] = "message", [TR_FOREIGN] = "foreign state", [TR_PAST] = "past"};
    json_t *types = json_array();
    for (uint32_t number = 1; number <= TR_MAX_TYPES; number++) {
        const cli_type *type = &schema->types[number];
        if (!type->name[0]) {
            continue;
        }
        json_t *fields = json_array();
        for (const cli_field *f = type->fields; f < type->fields + type->field_count; f++) {
            json_array_append_new(fields, json_pack("[o, s]", cli_json_text(f->name), kind_name(f->kind)));
        }
        json_array_append_new(types, json_pack("{s:i, s:o, s:s*, s:o}", "number", (int)number, "name",
                                               cli_json_text(type->name), "category",
                                               type->category <= TR_PAST ? categories[type->category] : NULL, "fields",
                                               fields));
    }
    return types;
}

static json_t *describe_parting(const viewer *v) {
    static const char *const causes[] = {
        [TR_PART_IN_INPUT] = "input", [TR_PART_IN_COMMANDS] = "commands", [TR_PART_IN_STATE] = "state"};
    const tr_parting *p = &v->parting;
    if (!p->kind) {
        return json_null();
    }
    return json_pack("{s:s, s:o, s:i, s:o, s:o, s:o}", "cause", causes[p->kind], "tick", viewer_json_tick(v, p->tick),
                     "seat", (int)p->seat, "field", cli_json_text(p->field), "a", cli_json_text(p->a), "b",
                     cli_json_text(p->b));
}

view_result view_answer_info(view_request *r) {
    const viewer *v = r->viewer;
    json_t *files = json_array();
    for (uint32_t i = 0; i < v->file_count; i++) {
        json_array_append_new(files, describe_file(v, &v->files[i]));
    }
    const uint32_t rate = v->files[0].info.tick_rate;
    r->json = json_pack("{s:o, s:o, s:o, s:o, s:o, s:i, s:O, s:o, s:o, s:o}", "files", files, "origin",
                        json_sprintf("%" PRIu64, viewer_origin(v)), "first", viewer_json_tick(v, v->first), "last",
                        viewer_json_tick(v, v->last), "start", viewer_json_tick(v, v->start), "rate",
                        (int)(rate ? rate : TR_DEFAULT_TICK_RATE), "messages", v->messages, "types",
                        describe_types(v->schema), "layers", view_layers(v->schema), "parting", describe_parting(v));
    const tr_tick stop = v->stop_before > v->first ? v->stop_before : v->first;
    json_object_set_new(r->json, "stopBefore",
                        viewer_stops_before(v, v->last) ? viewer_json_tick(v, stop) : json_null());
    return VIEW_DONE;
}

/* Sets bit 0 for a command, bit 1 for a join, and bit 2 for a leave. */
static bool note_event(const tr_walk_entry *entry, void *kinds) {
    *(uint32_t *)kinds |= entry->is_input || entry->kind == TR_SEAT_LAG ? 0 : 1U << entry->kind;
    return true;
}

view_result view_answer_events(view_request *r) {
    const viewer *v = r->viewer;
    tr_tick tick;
    if (!view_tick(r, "from", &tick)) {
        return VIEW_REFUSED;
    }
    json_t *events = json_array();
    r->json = json_pack("{s:o}", "events", events);
    for (; r->json; tick++) {
        uint32_t kinds = 0;
        for (const view_file *file = v->files; file < v->files + v->file_count; file++) {
            if (!file->info.is_snapshot && tick > file->info.first_tick &&
                tr_replay_walk_tick(file->replay, tick, note_event, NULL, &kinds)) {
                cli_complain_of_file(file->path, tr_replay_error(file->replay));
                return VIEW_REFUSED;
            }
        }
        if (kinds) {
            json_array_append_new(events, json_pack("[o, i]", viewer_json_tick(v, tick), (int)kinds));
        }
        if (tick == v->last || (tick % 256 == 0 && cli_now() > r->slice.deadline_ns)) {
            break;
        }
    }
    json_object_set_new(r->json, "until", viewer_json_tick(v, tick));
    return VIEW_DONE;
}
