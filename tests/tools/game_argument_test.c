/* --game-arg. */
#include "support/command.h"
#include "support/expect.h"
#include "support/scratch.h"

#include <string.h>
#include <unistd.h>

static void set_up(void) {
    scratch_enter();
    require(symlink(TUNED_GAME, "tuned.so") == 0 && symlink(SOLO_GAME, "solo.so") == 0, "cannot link to the games");
}

TestSuite(game_argument, .init = set_up, .fini = scratch_leave);

static command_result require_shell(const char *line, int status, const char *words) {
    const command_result result = run_shell(line);
    require(result.status == status && (strstr(result.out, words) || strstr(result.err, words)), "'%s' gave %d: %s%s",
            line, result.status, result.out, result.err);
    return result;
}

Test(game_argument, reaches_the_game_and_is_null_by_default) {
    require_command("demo --game tuned.so --game-arg 7 --ticks 10 --record seven", 0, "agrees");
    require_command("dump seven --game tuned.so --game-arg 7 --tick 3", 0, "sum=21");
    require_command("verify seven --game tuned.so --game-arg=7", 0, "as recorded");
    require_command("verify seven --game tuned.so --game-arg 8", 1, "diverges");
    require_command("demo --game tuned.so --ticks 10 --record one", 0, "agrees");
    require_command("dump one", 0, "sum=10");
}

Test(game_argument, every_command_prints_the_games_refusal) {
    static const char *const commands[] = {"demo",   "host",   "serve",    "join 127.0.0.1:1", "check",
                                           "info a", "dump a", "verify a", "diff a b",         "migrate a b"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        char line[128];
        (void)snprintf(line, sizeof line, "%s --game tuned.so --game-arg x\033y", commands[i]);
        require_command(line, 2, "cannot load the game 'tuned.so': no number in 'x?y'");
    }
}

Test(game_argument, is_refused_where_it_would_be_ignored_or_lost) {
    require_command("check --game solo.so --game-arg 7", 2, "does not export tr_game_entry_with");
    require_command("demo --game-arg 7", 2, "--game-arg needs --game");
    require_shell("\"$TREERING\" demo --game tuned.so --game-arg $(printf %0513d 7)", 2, "at most 512 bytes");
    require_shell("echo assets > 7 && \"$TREERING\" check --game tuned.so --game-arg 7 --junit 7", 2, "the same file");
}

Test(game_argument, the_second_copy_of_a_check_gets_it_too) {
    require_command("check --game tuned.so --game-arg 7 --ticks 5", 0, "1 of 1 checks passed");
}

Test(game_argument, the_printed_command_repeats_a_failed_check) {
    require_shell("\"$TREERING\" check --game tuned.so --game-arg=\"--it's 0\" --ticks 5 > first; "
                  "eval \"$(sed -n 's/^  reproduce: //p' first)\"",
                  1, "FAILED seed 1");
}
