/* What saving and recording do to the files that are already there. */
#include "support/expect.h"
#include "support/peer_match.h"
#include "support/recorded_match.h"
#include "support/sandbox.h"
#include "support/scratch.h"
#include "support/tally.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

TestSuite(output, .init = scratch_enter, .fini = scratch_leave);

static void put(const char *path, const char *text) {
    memfile_save(&(memfile){.bytes = (uint8_t *)text, .size = strlen(text)}, path);
}

static void require_text(const char *path, const char *text) {
    memfile held = memfile_load(path);
    require(strcmp((char *)held.bytes, text) == 0, "%s no longer holds '%s'", path, text);
    memfile_free(&held);
}

static size_t count_files(void) {
    glob_t found = {0};
    const size_t count = glob("*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static mode_t mode_of(const char *path) {
    struct stat about;
    require(lstat(path, &about) == 0, "there is no %s", path);
    return about.st_mode;
}

static tr_status save(const char *path) {
    tr_world *world = must_start(&tally_game, 0, NULL);
    tr_snapshot *snapshot = must_snapshot(world);
    const tr_status status = tr_snapshot_save(snapshot, &(tr_file){.path = path}, NULL);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(world);
    return status;
}

static void record(const char *path, uint64_t ticks) {
    recorded_match t = recorded_match_create(&(recorded_match_desc){.ticks = ticks, .record.file.path = path});
    recorded_match_free(&t);
}

/* The file must be whole. */
static tr_tick last_tick_of(const char *path) {
    tr_replay *replay = must_open(&(tr_replay_desc){.file.path = path, .game = &tally_game});
    const tr_replay_info info = tr_replay_get_info(replay);
    require(!info.cut, "%s is cut short", path);
    verify_all(replay);
    tr_replay_close(replay);
    return info.last_tick;
}

static char synced[8];

/* Takes the place of the C library's. It notes each file as 'f' and each folder as 'd', in capitals once "a" exists. */
int fsync(int fd) {
    struct stat about;
    const size_t count = strlen(synced);
    if (fstat(fd, &about) == 0 && count + 1 < sizeof synced) {
        synced[count] = (file_exists("a") ? "FD" : "fd")[S_ISDIR(about.st_mode) != 0];
    }
    return 0;
}

Test(output, a_file_is_synced_before_it_takes_its_name_and_the_folder_after) {
    cr_assert(save("a") == TR_OK);
    cr_assert_str_eq(synced, "fD");
    record("a", 1);
    cr_assert_str_eq(synced, "fDFD");
}

Test(output, a_save_keeps_the_mode) {
    const mode_t modes[] = {0600, 0666, 0640};
    umask(022);
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        put("a", "old");
        cr_assert(chmod("a", modes[i]) == 0 && save("a") == TR_OK);
        require_equal(mode_of("a") & 0777, modes[i]);
    }
    cr_assert(save("new") == TR_OK);
    require_equal(mode_of("new") & 0777, 0644);
}

Test(output, a_save_goes_through_links_and_keeps_them) {
    put("real", "old");
    cr_assert(symlink("real", "near") == 0 && symlink("near", "far") == 0 && symlink("unborn", "dangling") == 0);
    cr_assert(save("./far") == TR_OK && save("dangling") == TR_OK);
    cr_assert(S_ISLNK(mode_of("far")) && S_ISLNK(mode_of("near")) && S_ISLNK(mode_of("dangling")));
    require_equal(last_tick_of("real") + last_tick_of("unborn"), 0);
    cr_assert(symlink("loop", "loop") == 0 && save("loop") == TR_ERR_IO && S_ISLNK(mode_of("loop")));
    require_equal(count_files(), 6);
}

Test(output, a_save_writes_to_no_neighbour) {
    put("precious", "mine");
    put("b.1.part", "also mine");
    cr_assert(symlink("precious", "a.part") == 0 && symlink("precious", "a.1.part") == 0);
    cr_assert(save("a") == TR_OK && save("b") == TR_OK);
    require_text("precious", "mine");
    require_text("b.1.part", "also mine");
    cr_assert(S_ISREG(mode_of("a")) && S_ISLNK(mode_of("a.part")));
    require_equal(count_files(), 6);
}

Test(output, a_recording_keeps_each_earlier_file_under_a_numbered_name) {
    put("k.2.replay", "mine");
    for (uint64_t ticks = 1; ticks <= 3; ticks++) {
        record("k.replay", ticks);
        record("./bare", ticks);
    }
    cr_assert(last_tick_of("k.1.replay") == 1 && last_tick_of("k.3.replay") == 2 && last_tick_of("k.replay") == 3);
    cr_assert(last_tick_of("bare.1") == 1 && last_tick_of("bare.2") == 2 && last_tick_of("bare") == 3);
    require_text("k.2.replay", "mine");
}

Test(output, a_recording_tells_where_the_earlier_file_is) {
    tr_world *world = must_start(&tally_game, 0, NULL);
    require_ok(world, tr_record_start(world, &(tr_record_desc){.file.path = "k.replay"}));
    cr_assert_null(tr_record_kept_path(world));
    require_ok(world, tr_record_stop(world));
    require_ok(world, tr_record_start(world, &(tr_record_desc){.file.path = "k.replay"}));
    cr_assert_str_eq(tr_record_kept_path(world), "k.1.replay");
    require_ok(world, tr_record_stop(world));
    cr_assert_null(tr_record_kept_path(world));
    tr_world_destroy(world);
}

Test(output, keeping_a_file_moves_it_or_changes_nothing) {
    char kept[16] = "stale";
    cr_assert(tr_file_keep("absent", kept, sizeof kept, NULL) == TR_OK && !kept[0]);
    put(".hidden", "mine");
    cr_assert(tr_file_keep(".hidden", kept, 9, NULL) == TR_ERR_IO && !kept[0]);
    cr_assert(tr_file_keep(".hidden", kept, 10, NULL) == TR_OK && !file_exists(".hidden"));
    cr_assert_str_eq(kept, ".hidden.1");
    require_text(kept, "mine");
    require_equal(count_files(), 0);
}

Test(output, a_recording_keeps_the_link_and_the_mode) {
    put("real.replay", "old");
    cr_assert(chmod("real.replay", 0600) == 0 && symlink("real.replay", "link") == 0);
    record("link", 5);
    require_text("real.1.replay", "old");
    cr_assert(S_ISLNK(mode_of("link")) && last_tick_of("real.replay") == 5);
    require_equal(mode_of("real.replay") & 0777, 0600);
}

Test(output, a_file_that_is_being_recorded_is_refused_to_another_recording) {
    const tr_record_desc desc = {.file.path = "a"};
    tr_world *first = must_start(&tally_game, 0, NULL);
    tr_world *second = must_start(&tally_game, 0, NULL);
    require_ok(first, tr_record_start(first, &desc));
    require_refusal(second, tr_record_start(second, &desc), TR_ERR_IO, "another recording");
    play_bots(first, &tally_game, 1, 70);
    require_ok(first, tr_record_stop(first));
    cr_assert(last_tick_of("a") == 70 && count_files() == 1);
    tr_world_destroy(first);
    tr_world_destroy(second);
}

Test(output, processes_that_race_for_one_path_each_leave_a_whole_file_or_are_refused) {
    enum { PROCESSES = 6, ROUNDS = 30 };
    for (int i = 0; i < PROCESSES; i++) {
        if (fork() == 0) {
            int recorded = 0;
            for (int round = 0; round < ROUNDS; round++) {
                tr_world *world = tr_game_start(&(tr_match_desc){.game = &tally_game, .seats = 2}, 0, NULL, NULL);
                recorded += !tr_record_start(world, &(tr_record_desc){.file.path = "a"}) &&
                            !step_bots(world, &tally_game, 0) && !tr_record_stop(world);
                tr_world_destroy(world);
            }
            _exit(recorded);
        }
    }
    size_t recorded = 0;
    for (int status; wait(&status) > 0;) {
        cr_assert(WIFEXITED(status));
        recorded += (size_t)WEXITSTATUS(status);
    }
    require_equal(count_files(), recorded);
    require_equal(last_tick_of("a"), 1);
    for (size_t number = 1; number < recorded; number++) {
        char path[32];
        (void)snprintf(path, sizeof path, "a.%zu", number);
        require_equal(last_tick_of(path), 1);
    }
}

Test(output, a_recording_that_cannot_start_changes_nothing) {
    struct rlimit usual;
    tr_world *world = must_start(&tally_game, 0, NULL);
    put("a", "old");
    cr_assert(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){40, usual.rlim_max});
    const tr_status over = tr_record_start(world, &(tr_record_desc){.file.path = "a"});
    const tr_status fresh = tr_record_start(world, &(tr_record_desc){.file.path = "b"});
    setrlimit(RLIMIT_FSIZE, &usual);
    cr_assert(over == TR_ERR_IO && fresh == TR_ERR_IO);
    require_text("a", "old");
    require_equal(count_files(), 1);
    tr_world_destroy(world);
}

Test(output, a_match_that_never_starts_is_written_only_where_no_file_was) {
    peer_match *t = peer_match_open(&(peer_match_desc){.ticks = 10});
    put("a", "old");
    require_ok(t->peers[1].world, tr_record_start(t->peers[1].world, &(tr_record_desc){.file.path = "a"}));
    require_ok(t->peers[2].world, tr_record_start(t->peers[2].world, &(tr_record_desc){.file.path = "b"}));
    require_text("a", "old");
    peer_match_close(t);
    require_text("a", "old");
    require_equal(last_tick_of("b"), 0);
    require_equal(count_files(), 2);
}

Test(output, a_match_records_although_its_path_was_removed_while_it_waited) {
    peer_match *t = peer_match_open(&(peer_match_desc){.ticks = 10});
    require_ok(t->peers[1].world, tr_record_start(t->peers[1].world, &(tr_record_desc){.file.path = "a"}));
    cr_assert(remove("a") == 0);
    peer_match_require_agreement(t);
    peer_match_close(t);
    require_equal(last_tick_of("a"), 10);
}

Test(output, what_a_game_prints_to_a_closed_descriptor_stays_out_of_its_replay) {
    tr_world *world = must_start(&tally_game, 0, NULL);
    const int saved = dup(STDOUT_FILENO);
    close(STDOUT_FILENO);
    const tr_status status = tr_record_start(world, &(tr_record_desc){.file.path = "a"});
    const ssize_t printed = write(STDOUT_FILENO, "secret", 6);
    tr_world_destroy(world);
    cr_assert(dup2(saved, STDOUT_FILENO) == STDOUT_FILENO && status == TR_OK && printed < 0);
    require_equal(last_tick_of("a"), 0);
}
