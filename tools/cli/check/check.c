/* `treering check`: the determinism check, over seeds or a replay. */
#include "check_output.h"
#include "check_process.h"
#include "cli/command.h"
#include "cli/games.h"
#include "cli/json_report.h"
#include "clock_skew.h"
#include "common/destinations.h"
#include "common/options.h"
#include "common/output.h"
#include "common/real_time.h"
#include "common/replays.h"
#include "hash_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct check {
    cli_common common;
    uint64_t ticks, first_seed, seeds, seats, shard, shards, threads, timeout_seconds;
    bool has_ticks, has_seats, has_timeout, touched;
    const char *junit, *replay_path, *folder;
    hash_file written, compared;
    const tr_game *relocated;
    tr_replay *replay;
    json_t *report;

    /* The run in progress. */
    uint64_t seed;
    hash_verdict verdict;
    tr_check_report mismatch;
    tr_tick reached;
} check;

static bool on_progress(tr_tick tick, tr_tick last_tick, void *user) {
    check *c = user;
    char what[64];
    (void)snprintf(what, sizeof what, "checking seed %" PRIu64, c->seed);
    cli_progress(c->replay ? "checking" : what, tick, last_tick);
    cli_advance_clock();
    c->reached = tick;
    return c->verdict == HASH_SAME;
}

static void on_hash(tr_tick tick, const char *system, const char *type, uint64_t checksum, void *user) {
    check *c = user;
    char line[HASH_LINE_SIZE];
    hash_entry ours = {.seed = c->seed, .tick = tick, .checksum = checksum};
    hash_entry theirs;
    (void)snprintf(ours.system, sizeof ours.system, "%s", system);
    (void)snprintf(ours.type, sizeof ours.type, "%s", type);
    hash_line_format(line, &ours);
    if (c->written.stream && fprintf(c->written.stream, "%s\n", line) < 0) {
        (void)hash_file_close(&c->written);
        c->verdict = HASH_UNUSABLE;
    }
    if (!c->compared.stream || c->verdict != HASH_SAME) {
        return;
    }
    c->verdict = hash_file_compare(&c->compared, &ours, &theirs);
    if (c->verdict == HASH_DIFFERENT) {
        char their_line[HASH_LINE_SIZE];
        hash_line_format(their_line, &theirs);
        const hash_entry *first = hash_file_is_ahead(&c->compared, &ours, &theirs) ? &theirs : &ours;
        c->mismatch.tick = first->tick;
        memcpy(c->mismatch.system, first->system, sizeof first->system);
        memcpy(c->mismatch.type, first->type, sizeof first->type);
        (void)snprintf(c->mismatch.message, sizeof c->mismatch.message,
                       "tick %" PRIu64
                       ", system '%s': %s differs; this machine has \"%s\", but the hash file has \"%s\"",
                       first->tick, first->system, first->type, line, their_line);
    }
}

static void on_touch(const char *system, const char *type, bool writes, void *user) {
    check_note_touch(((check *)user)->report, system, type, writes);
}

static json_t *repeat_command(const check *c) {
    char command[4096] = "";
    FILE *to = fmemopen(command, sizeof command - 1, "w");
    if (to) {
        cli_put_word(to, "", c->common.program);
        (void)fputs(" check", to);
        cli_put_game_options(to, &c->common);
        cli_put_option(to, "replay", c->replay_path);
        cli_put_option(to, "compare-hashes", c->compared.path);
        (void)fprintf(to, " --seed %" PRIu64, c->seed);
        if (!c->replay) {
            (void)fprintf(to, " --seats %" PRIu64, c->seats);
        }
        if (!c->replay || c->has_ticks) {
            (void)fprintf(to, " --ticks %" PRIu64, c->ticks);
        }
        if (c->threads > 1) {
            (void)fprintf(to, " --threads %" PRIu64, c->threads);
        }
        if (c->has_timeout) {
            (void)fprintf(to, " --timeout %" PRIu64, c->timeout_seconds);
        }
        (void)fclose(to);
    }
    return cli_json_text(command);
}

/* The check's process writes through this, and may die at any time, so nothing is left in a buffer. */
static bool write_to(void *stream, const void *bytes, size_t size) {
    return fwrite(bytes, size, 1, stream) == 1 && fflush(stream) == 0;
}

/* The recording goes to a temporary file, so that a check that passes leaves nothing, and needs no place for it. */
static const char *keep_replay(const check *c, FILE *recording, char path[CLI_COMMAND_SIZE]) {
    (void)snprintf(path, CLI_COMMAND_SIZE, "%s/check-seed-%" PRIu64 ".replay", c->folder ? c->folder : ".", c->seed);
    /* The replay that is being checked may have that very name. */
    if (c->replay) {
        return c->replay_path;
    }
    if (fseek(recording, 0, SEEK_END) != 0 || ftell(recording) <= 0 || !cli_keep_earlier(path)) {
        return NULL;
    }
    if (!cli_copy(recording, path)) {
        cli_complain(CLI_OK, "cannot write '%s': %s", path, strerror(errno));
        return NULL;
    }
    return path;
}

/* The viewer opens at the node that differed. It stops short of a tick in which the game crashed or hung. */
static json_t *view_command(const check *c, const char *replay, const tr_check_report *r, bool died) {
    char command[CLI_COMMAND_SIZE];
    const tr_tick shown = died && r->tick > 0 ? r->tick - 1 : r->tick;
    cli_view_command(command, &c->common, replay, NULL, &shown);
    FILE *to = fmemopen(command, sizeof command - 1, "a");
    if (to) {
        cli_put_option(to, "path", r->path[0] == '/' || r->path[0] == '.' ? r->path : NULL);
        if (died) {
            (void)fprintf(to, " --stop-before %" PRIu64, r->tick);
        }
        (void)fclose(to);
    }
    return cli_json_text(command);
}

static void add_failure(check *c, json_t *run, const tr_check_report *r, const char *against, FILE *recording,
                        bool died) {
    char path[CLI_COMMAND_SIZE];
    const char *replay = keep_replay(c, recording, path);
    json_object_update_new(run, json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "run", against,
                                          "tick", cli_json_count(r->tick), "system", cli_json_text(r->system), "type",
                                          cli_json_text(r->type), "path", cli_json_text(r->path), "field",
                                          cli_json_text(r->field), "expected", cli_json_text(r->expected), "actual",
                                          cli_json_text(r->actual), "message", cli_json_text(r->message), "replay",
                                          replay ? cli_json_text(replay) : json_null(), "command", repeat_command(c)));
    json_object_set_new(run, "view", replay ? view_command(c, replay, r, died) : json_null());
    json_t *failures = json_object_get(c->report, "failures");
    json_integer_set(failures, json_integer_value(failures) + 1);
    if (!c->common.json) {
        check_print_failure(run);
    }
}

/* The recording of a process that died lacks its last ticks, so another makes it anew, and stops short of the crash. */
static void record_again(const check *c, const tr_check_desc *desc, tr_tick until) {
    const tr_check_desc again = {
        .game = desc->game, .seed = desc->seed, .seats = desc->seats, .record = desc->record, .record_until = until};
    FILE *recording = desc->record.user;
    check_outcome outcome;
    rewind(recording);
    if (ftruncate(fileno(recording), 0) != 0) {
        cli_complain(CLI_OK, "cannot record the failure: %s", strerror(errno));
    } else if (!check_in_process(&again, 1, c->timeout_seconds, &outcome) && outcome.status) {
        cli_complain(CLI_OK, "the replay of seed %" PRIu64 " ends early: %s", c->seed, outcome.report.message);
    }
}

static cli_exit run_seed(check *c) {
    FILE *recording = tmpfile();
    if (!recording) {
        return cli_complain(CLI_BAD_USAGE, "cannot make a temporary file: %s", strerror(errno));
    }
    const tr_check_desc desc = {.game = c->common.game,
                                .seed = c->seed,
                                .seats = (uint32_t)c->seats,
                                .ticks = c->replay && !c->has_ticks ? 0 : c->ticks,
                                .replay = c->replay,
                                .record = {.write = write_to, .user = recording},
                                .on_progress = on_progress,
                                .on_hash = c->written.stream || c->compared.stream ? on_hash : NULL,
                                .on_touch = c->touched ? on_touch : NULL,
                                .user = c,
                                .relocated = c->relocated};
    const uint64_t started_ns = cli_now();
    check_outcome outcome;
    c->verdict = HASH_SAME;
    c->mismatch = (tr_check_report){0};
    /* The child shares the file's offset, and at its exit would move that back by what had been read ahead. */
    if (c->compared.stream) {
        (void)fflush(c->compared.stream);
    }
    if (check_in_process(&desc, (uint32_t)c->threads, c->timeout_seconds, &outcome)) {
        (void)fclose(recording);
        return CLI_BAD_USAGE;
    }
    if (outcome.died && outcome.last_input_tick && !c->replay) {
        record_again(c, &desc, outcome.last_input_tick);
    }
    const tr_status status = outcome.status;
    if (!status) {
        on_hash(c->reached, HASH_END, "(none)", 0, c);
    }
    if (!status && outcome.divergence.status) {
        json_object_set_new(c->report, "divergence",
                            json_pack("{s:o, s:o}", "tick", cli_json_count(outcome.divergence_tick), "message",
                                      cli_json_text(outcome.divergence.message)));
    }
    cli_exit code = CLI_OK;
    json_t *run = json_pack("{s:o, s:o, s:b, s:f}", "name", json_sprintf("seed %" PRIu64, c->seed), "seed",
                            cli_json_count(c->seed), "passed", !status && c->verdict == HASH_SAME, "seconds",
                            (double)(cli_now() - started_ns) / CLI_SECOND_NS);
    if (status == TR_ERR_IO || status == TR_ERR_DAMAGED || status == TR_ERR_FORMAT) {
        code = cli_complain(CLI_BAD_USAGE, "%s", outcome.report.message);
    } else if (status) {
        add_failure(c, run, &outcome.report, check_run_name(outcome.report.run), recording, outcome.died);
    } else if (c->verdict == HASH_DIFFERENT) {
        add_failure(c, run, &c->mismatch, "hashes", recording, false);
    } else if (c->verdict == HASH_UNUSABLE) {
        code = CLI_BAD_USAGE;
    }
    json_array_append_new(json_object_get(c->report, "runs"), run);
    (void)fclose(recording);
    return code;
}

static cli_exit read_shard(check *c, const char *text) {
    char *end = NULL;
    c->shard = strtoull(text, &end, 10);
    c->shards = *end == '/' && end[1] != '-' ? strtoull(end + 1, &end, 10) : 0;
    if (*end || c->shard < 1 || c->shard > c->shards) {
        return cli_complain(CLI_BAD_USAGE, "--shard takes I/N, with I from 1 to N, not '%s'", text);
    }
    return c->seeds - 1 > UINT64_MAX - c->first_seed ? cli_complain(CLI_BAD_USAGE, "--seeds goes past the last seed")
                                                     : CLI_OK;
}

static cli_exit check_options(const check *c) {
    if (c->replay_path && c->has_seats) {
        return cli_complain(CLI_BAD_USAGE, "a replay has its own seats: give --replay or --seats, not both");
    }
    if (c->written.path && c->compared.path) {
        return cli_complain(CLI_BAD_USAGE, "give --write-hashes or --compare-hashes, not both");
    }
    if (c->shard > c->seeds) {
        cli_complain(CLI_OK,
                     "shard %" PRIu64 "/%" PRIu64 " gets no seed, since --seeds is %" PRIu64 "; nothing is checked",
                     c->shard, c->shards, c->seeds);
    }
    const cli_exit code = cli_require_folder(c->folder);
    return code ? code : cli_require_file(c->junit);
}

static cli_exit open_replay(check *c) {
    c->replay = cli_open_replay(c->replay_path, &c->common, CLI_WORLD);
    if (!c->replay) {
        return CLI_BAD_USAGE;
    }
    const tr_replay_info info = tr_replay_get_info(c->replay);
    const uint64_t length = info.last_tick - info.first_tick;
    if (length == 0) {
        return cli_complain(CLI_BAD_USAGE, "%s has one state, and no tick to run", c->replay_path);
    }
    if (c->has_ticks && c->ticks > length) {
        cli_complain(CLI_OK, "--ticks is %" PRIu64 ", but %s has only %" PRIu64 "; those are checked", c->ticks,
                     c->replay_path, length);
    }
    c->seats = info.seats;
    return CLI_OK;
}

static cli_exit relocate_game(check *c) {
    if (!c->common.game_path) {
        return CLI_OK;
    }
    c->relocated = cli_load_game_again(c->common.game_path, c->common.game_argument);
    return c->relocated ? CLI_OK : CLI_BAD_USAGE;
}

static cli_exit open_hash_files(check *c) {
    char heading[HASH_LINE_SIZE];
    (void)snprintf(heading, sizeof heading, "treering hashes 1: %.63s, version %" PRIu32 ", %" PRIu64 " seats",
                   c->common.game->name, c->common.game->version, c->seats);
    cli_clean(heading);
    const cli_exit code = hash_file_open(&c->compared, false, heading);
    return code ? code : hash_file_open(&c->written, true, heading);
}

static cli_exit run_all(check *c) {
    cli_exit code = CLI_OK;
    for (uint64_t i = c->shard - 1; i < c->seeds && !code; i += c->shards < c->seeds ? c->shards : c->seeds) {
        c->seed = c->first_seed + i;
        code = run_seed(c);
    }
    code = code ? code : hash_file_close(&c->written);
    code = code || !c->junit ? code : check_write_junit(c->report, c->junit);
    if (code) {
        return code;
    }
    code = json_integer_value(json_object_get(c->report, "failures")) ? CLI_CHECK_FAILED : CLI_OK;
    json_object_set_new(c->report, "passed", json_boolean(!code));
    if (c->common.json) {
        return cli_print_json(json_incref(c->report), code);
    }
    check_print_summary(c->report);
    return code;
}

cli_exit cli_check(int argc, char **argv) {
    check c = {.ticks = 600, .first_seed = 1, .seeds = 1, .seats = 2, .threads = 1, .timeout_seconds = 60};
    const char *shard = "1/1";
    const cli_option options[] = {
        {"ticks", "N", "length of each run (default 600, or all of the replay)", .whole = &c.ticks, .min = 1,
         .max = UINT32_MAX, .given = &c.has_ticks},
        {"seed", "N", "for the setup and the bots", .whole = &c.first_seed, .max = UINT64_MAX},
        {"seeds", "COUNT", "how many seeds to check, from that one on", .whole = &c.seeds, .min = 1, .max = 1000000},
        {"shard", "I/N", "check only the I-th of every N seeds, from 1", .text = &shard},
        {"seats", "N", "players (default 2)", .whole = &c.seats, .min = 1, .max = TR_MAX_SEATS, .given = &c.has_seats,
         .counts_seats = true},
        {"replay", "FILE", "take the first state and the inputs from a replay", .text = &c.replay_path,
         .file = CLI_READS_STATES},
        {"junit", "FILE", "also write the results as JUnit XML", .text = &c.junit, .file = CLI_WRITES_FILE},
        {"failures", "FOLDER", "where a failure leaves its replay (default: here)", .text = &c.folder},
        {"write-hashes", "FILE", "write what each system left in each tick", .text = &c.written.path,
         .file = CLI_WRITES_FILE},
        {"compare-hashes", "FILE", "compare with such a file, as from another machine", .text = &c.compared.path,
         .file = CLI_READS_FILE},
        {"timeout", "SECONDS", "a call into the game that takes longer counts as a hang (default 60)",
         .whole = &c.timeout_seconds, .min = 1, .max = 1000000, .given = &c.has_timeout},
        {"threads", "N", "for the calls of entity systems in one run, to expose calls that share memory",
         .whole = &c.threads, .min = 1, .max = TR_MAX_THREADS},
        {"touched", NULL, "list the types that each system really touched", .flag = &c.touched},
    };
    /* Before the options are read, since that loads the game, which may crash. */
    cli_exit code = check_withdraw_junit(argc, argv);
    if (code || !cli_parse(argc, argv, options, CLI_COUNT_OF(options), &c.common, &code)) {
        return code;
    }
    c.report = json_pack("{s:o, s:b, s:i, s:n, s:[], s:o*}", "game", cli_json_text(c.common.game->name), "passed",
                         false, "failures", 0, "divergence", "runs", "touched", c.touched ? json_object() : NULL);
    code = read_shard(&c, shard);
    code = code ? code : check_options(&c);
    code = code || !c.replay_path ? code : open_replay(&c);
    code = code ? code : relocate_game(&c);
    code = code ? code : open_hash_files(&c);
    code = code ? code : run_all(&c);
    code = hash_file_close(&c.written) | hash_file_close(&c.compared) ? CLI_BAD_USAGE : code;
    tr_replay_close(c.replay);
    json_decref(c.report);
    return code;
}
