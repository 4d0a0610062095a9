#include "cli/json_report.h"
#include "cli/statistics.h"
#include "common/options.h"
#include "common/output.h"
#include "live_match.h"

void live_note_progress(live_result *result, const tr_world *world, const tr_match_desc *match, uint64_t ticks,
                        uint64_t now_ns) {
    const tr_tick final = tr_final_tick(world);
    result->progress_ns = final == result->tick ? result->progress_ns : now_ns;
    result->tick = final;
    if (result->started && ticks) {
        cli_progress("playing", final - match->first_tick, ticks);
    }
}

static bool has_converged(const live_result *result) {
    return result->finished && result->nodes > 0;
}

static bool is_confirmed(const live_result *result) {
    return result->outcome.state == TR_RESULT_CONFIRMED;
}

/* Why the match has ended unconfirmed, or NULL. An endless match has no result to confirm, and a match that a signal
 * stops before the last tick has not ended. */
static const char *why_unconfirmed(const live_result *result) {
    if (result->outcome.state == TR_RESULT_UNCONFIRMED) {
        return result->endless && !result->was_dropped ? NULL : result->outcome.message;
    }
    return result->finished && !is_confirmed(result) ? "this process stopped before the result was agreed" : NULL;
}

static const char *path_name(via_path path) {
    return path == VIA_RELAYED ? "relayed" : "direct";
}

static void add_links(json_t *report, const live_result *result) {
    json_t *links = json_array();
    for (int seat = 1; seat <= TR_MAX_PEERS; seat++) {
        if (result->paths[seat]) {
            json_array_append_new(links, json_pack("{s:i, s:s}", "seat", seat, "path", path_name(result->paths[seat])));
        }
    }
    if (json_array_size(links) > 0) {
        json_object_set(report, "links", links);
    }
    json_decref(links);
}

static json_t *peer_members(const live_result *result) {
    json_t *absent = json_array();
    for (uint32_t seat = 1; seat <= TR_MAX_SEATS; seat++) {
        if (result->absent[seat]) {
            json_array_append_new(absent, json_integer(seat));
        }
    }
    return json_pack("{s:b, s:o}", "desync", result->desync, "absent", absent);
}

static json_t *client_members(const live_result *result) {
    return json_pack("{s:b, s:I}", "converged", has_converged(result), "nodes", (json_int_t)result->nodes);
}

static json_t *as_json(const tr_game *game, const live_result *result) {
    if (!result->started) {
        return json_pack("{s:n, s:o, s:b, s:b}", "checksum", "game", cli_json_text(game->name), "finished", false,
                         "confirmed", false);
    }
    json_t *report =
        json_pack("{s:o, s:o, s:b, s:b, s:o, s:o?}", "checksum", cli_json_hex(result->checksum), "game",
                  cli_json_text(game->name), "finished", result->finished, "confirmed", is_confirmed(result), "tick",
                  cli_json_count(result->tick), "seat", result->seat ? json_integer(result->seat) : NULL);
    cli_add_statistics(report, &result->stats, result->seconds, result->mode);
    json_object_set_new(report, "systems", call_report_json(&result->calls));
    add_links(report, result);
    if (result->seed) {
        json_object_set_new(report, "seed", cli_json_count(*result->seed));
    }
    json_object_update_new(report, result->mode == CLI_SERVER ? client_members(result) : peer_members(result));
    return report;
}

static void print_text(const tr_game *game, const live_result *result) {
    const tr_match_stats *stats = &result->stats;
    const char *verdict = is_confirmed(result) ? ", confirmed" : why_unconfirmed(result) ? ", UNCONFIRMED" : "";
    char role[16] = "watched";
    if (result->seat) {
        (void)snprintf(role, sizeof role, "seat %d", result->seat);
    }
    cli_say("%s, %s: %s at tick %" PRIu64 "%s; %" PRIu64 " rollbacks, the deepest of %" PRIu64 " ticks; sent %.0f B/s",
            game->name, role, result->finished ? "finished" : "stopped", result->tick, verdict, stats->rollbacks,
            stats->deepest_rollback, (double)stats->bytes_sent / result->seconds);
    if (result->mode == CLI_SERVER) {
        cli_say("view %016" PRIx64 ", %" PRIu32 " nodes, %s", result->checksum, result->nodes,
                has_converged(result) ? "converged" : "not converged");
    } else {
        cli_say("checksum %016" PRIx64, result->checksum);
    }
    for (int seat = 1; seat <= TR_MAX_PEERS; seat++) {
        if (result->paths[seat]) {
            cli_say("link to seat %d: %s", seat, path_name(result->paths[seat]));
        }
    }
    call_report_print(&result->calls);
}

cli_exit live_report(const cli_common *common, live_result *result) {
    cli_exit code = CLI_OK;
    if (common->json) {
        code = cli_print_json(as_json(common->game, result), code);
    } else if (result->started) {
        print_text(common->game, result);
    }
    call_report_release(&result->calls);
    if (!result->started) {
        cli_complain(CLI_OK, "stopped before the match started");
    }
    if (why_unconfirmed(result) && !code) {
        code = cli_complain(CLI_CHECK_FAILED, "the result is unconfirmed: %s", why_unconfirmed(result));
    }
    return result->desync && result->mode == CLI_PEERS && code != CLI_BAD_USAGE
               ? cli_complain(CLI_CHECK_FAILED, "the peers have desynced; `treering check` can find the cause")
               : code;
}
