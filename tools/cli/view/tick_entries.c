#include "tick_entries.h"
#include "common/output.h"
#include "common/replays.h"

#include <stdlib.h>
#include <string.h>

json_t *view_value_text(const tr_walk_value *value) {
    char *text = value->kind == TR_KIND_TEXT ? strndup(value->packed, value->size) : NULL;
    const bool printable = text && strncmp(cli_clean(text), value->packed, value->size) == 0;
    json_t *shown = printable ? json_sprintf("\"%s\"", text) : NULL;
    free(text);
    return shown ? shown : json_string(value->text);
}

static bool add_entry(const tr_walk_entry *entry, void *entries) {
    static const char *const kinds[] = {
        [TR_DELIVER] = "command", [TR_JOIN] = "join", [TR_LEAVE] = "leave", [TR_SEAT_LAG] = "lag"};
    return json_array_append_new(entries,
                                 json_pack("{s:s, s:i, s:o*, s:o*, s:f, s:[]}", "kind",
                                           entry->is_input ? "input" : kinds[entry->kind], "seat", (int)entry->seat,
                                           "type", entry->type_name ? cli_json_text(entry->type_name) : NULL, "to",
                                           entry->to.bits ? cli_json_hex(entry->to.bits) : NULL, "lag",
                                           (double)entry->lag / (double)TR_FIX_ONE, "values")) == 0;
}

static bool add_value(const tr_walk_value *value, void *entries) {
    json_t *values = json_object_get(json_array_get(entries, json_array_size(entries) - 1), "values");
    return json_array_append_new(values, json_pack("[o, o]", cli_json_text(value->field), view_value_text(value))) == 0;
}

json_t *view_tick_entries(const view_file *file, tr_tick tick) {
    if (file->first_entries && tick == file->info.first_tick) {
        return json_incref(file->first_entries);
    }
    json_t *entries = json_array();
    if (tr_replay_walk_tick(file->replay, tick, add_entry, add_value, entries)) {
        json_decref(entries);
        cli_complain_of_file(file->path, tr_replay_error(file->replay));
        return NULL;
    }
    return entries;
}
