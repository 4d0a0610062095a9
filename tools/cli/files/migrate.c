/* `treering migrate`: writes a snapshot or replay again, for the game as it is now. */
#include "cli/command.h"
#include "cli/json_report.h"
#include "common/destinations.h"
#include "common/options.h"
#include "common/output.h"
#include "common/replays.h"

#include <sys/stat.h>

typedef struct listing {
    json_t *changes; /* NULL unless the report is JSON */
    uint64_t count, refusals;
} listing;

static void list_note(const tr_migration_note *note, void *user) {
    listing *list = user;
    list->count++;
    list->refusals += note->refused;
    if (list->changes) {
        json_array_append_new(list->changes, json_pack("{s:o, s:o, s:o, s:b}", "type", cli_json_text(note->type),
                                                       "field", cli_json_text(note->field), "text",
                                                       cli_json_text(note->text), "refused", note->refused));
    } else if (note->refused || !note->type[0]) {
        cli_say("%s%s", note->refused ? "refused: " : "", note->text);
    } else {
        cli_say("%s%s%s %s", note->type, note->field[0] ? "." : "", note->field, note->text);
    }
}

static cli_exit migrate(tr_migrate_desc *desc, const cli_common *common) {
    listing list = {.changes = common->json ? json_array() : NULL};
    tr_error error;
    desc->game = common->game;
    desc->on_note = list_note;
    desc->user = &list;
    const tr_status status = tr_migrate_file(desc, &error);
    /* A refusal by the game is a result to report. Any other failure means that the migration could not be tried. */
    if (status && list.refusals == 0 && (cli_is_unreadable(status) || list.count == 0)) {
        json_decref(list.changes);
        return status == TR_ERR_MISMATCH && !common->game_path
                   ? cli_complain(CLI_BAD_USAGE, "%s: %s; name its game with --game", desc->from.path, error.message)
                   : cli_complain_of_file(desc->from.path, &error);
    }
    const cli_exit code = status ? CLI_CHECK_FAILED : CLI_OK;
    if (common->json) {
        return cli_print_json(json_pack("{s:b, s:b, s:o, s:o?}", "migrates", !status, "written",
                                        !status && !desc->dry_run, "changes", list.changes, "message",
                                        status ? cli_json_text(error.message) : NULL),
                              code);
    }
    if (status) {
        cli_say("%s cannot be migrated%s%s", desc->from.path, list.refusals ? "." : ": ",
                list.refusals ? "" : error.message);
    } else if (desc->dry_run) {
        cli_say("%s would migrate%s. Nothing was written.", desc->from.path, list.count ? "" : " without a change");
    } else {
        cli_say("Wrote %s%s.", desc->to.path, list.count ? "" : ", for which no type or field had to change");
    }
    return code;
}

cli_exit cli_migrate(int argc, char **argv) {
    tr_migrate_desc desc = {0};
    const cli_option options[] = {
        {NULL, "OLD", "a snapshot or replay of another version of the game", .text = &desc.from.path,
         .file = CLI_READS_STATES},
        {NULL, "NEW", "the file to write, which must not exist; --dry-run needs none", .text = &desc.to.path,
         .file = CLI_WRITES_FILE, .optional = true},
        {"dry-run", NULL, "list what would change, and write nothing", .flag = &desc.dry_run}};
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, options, CLI_COUNT_OF(options), &common, &code)) {
        return code;
    }
    desc.from.max_size = common.max_size;
    if (!desc.dry_run && !desc.to.path) {
        return cli_complain(CLI_BAD_USAGE, "migrate needs NEW; try --help");
    }
    struct stat about;
    if (!desc.dry_run && stat(desc.to.path, &about) == 0 && S_ISREG(about.st_mode)) {
        return cli_complain(CLI_BAD_USAGE, "'%s' exists; remove it first, or name another file", desc.to.path);
    }
    code = desc.dry_run ? CLI_OK : cli_require_file(desc.to.path);
    return code ? code : migrate(&desc, &common);
}
