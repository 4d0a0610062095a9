/* What the options of all commands have in common. */
#include "support/command.h"
#include "support/expect.h"
#include "support/scratch.h"

#include <string.h>
#include <unistd.h>

TestSuite(options, .init = scratch_enter, .fini = scratch_leave);

Test(options, the_version_is_the_projects) {
    cr_assert_str_eq(require_command("--version", 0, "treering").out, "treering " PROJECT_VERSION "\n");
}

Test(options, a_name_must_be_given_in_full) {
    require_command("demo --ti 5", 2, "demo has no option '--ti'");
    require_command("demo --tick=5", 2, "no option '--tick=5'");
    require_command("demo --ticksy 5", 2, "no option '--ticksy'");
    require_command("demo --he", 2, "no option '--he'");
    require_command("check --seat 3", 2, "check has no option '--seat'");
}

Test(options, a_value_may_follow_an_equals_sign_and_two_dashes_end_the_options) {
    require_command("demo --ticks=5 --record -a=b", 0, "5 ticks");
    require_command("info -- -a=b", 0, "ticks      0 to 5");
    require_command("info -h", 0, "usage: treering info FILE");
}

Test(options, seats_and_peers_are_one_option) {
    require_command("demo --ticks 5 --seats 3", 0, "3 peers");
    require_command("demo --ticks 5 --seats 3 --peers=2", 0, "2 peers");
    require_command("check --ticks 1 --peers 3 --write-hashes h", 0, "1 of 1");
    cr_assert_not_null(strstr(run_shell("head -1 h").out, "3 seats"));
    require_command("host --seats 17", 2, "--seats takes a whole number from 2 to 16, not '17'");
    require_command("serve --seats 2 --min-clients 3", 2, "only 2 seats");
    require_command("check --help", 0, "; also --peers");
    require_command("serve --help", 0, "; also --seats");
    require_command("join --seats 2", 2, "no option '--seats'");
}

Test(options, the_range_of_seats_is_that_of_the_mode) {
    require_command("demo --peers 0", 2, "from 2 to 16, not '0', unless --mode is relay or server");
    require_command("demo --peers 257", 2, "from 2 to 16, not '257'");
    require_command("demo --peers 0 --mode server", 2, "from 1 to 256, not '0'\n");
    require_command("demo --peers 17 --mode server --ticks 1", 0, "17 clients");
}

Test(options, a_game_for_one_is_refused_among_peers_by_its_own_limit) {
    require(symlink(SOLO_GAME, "solo.so") == 0, "cannot link to the game");
    const char *limit = "the game 'solo' takes at most 1 seat, but";
    require_command("demo --game solo.so", 2, limit);
    require_command("demo --game solo.so --peers 1", 2, limit);
    require_command("host --game solo.so --port 0", 2, limit);
    require_command("check --game solo.so --peers 2", 2, "--peers is 2, but the game 'solo' takes at most 1");
    require_command("check --game solo.so --ticks 1", 0, "1 of 1");
}
