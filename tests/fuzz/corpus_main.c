/* The targets without libFuzzer:
 *
 *     fuzz_corpus seed TARGET FOLDER    writes the target's seeds there
 *     fuzz_corpus run TARGET FOLDER     runs the seeds, and every file in the folder */
#include "targets.h"

#include <dirent.h>
#include <string.h>

enum { PATH_SIZE = 4096 };

static void write_seeds(const target *t, const char *folder) {
    memfile seed = {0};
    for (uint32_t i = 0; t->seed(&seed, i); i++) {
        char path[PATH_SIZE];
        (void)snprintf(path, sizeof path, "%s/seed-%u", folder, (unsigned)i);
        memfile_save(&seed, path);
        memfile_free(&seed);
    }
}

static void run_seeds(const target *t) {
    memfile seed = {0};
    uint32_t count = 0, deep = 0;
    for (; t->seed(&seed, count); count++) {
        deep += target_run(t, seed.bytes, seed.size);
        memfile_free(&seed);
    }
    printf("%u of %u seeds got past the parser\n", (unsigned)deep, (unsigned)count);
    require(2 * deep > count, "the target no longer reaches the logic");
}

static void run_folder(const target *t, const char *folder) {
    DIR *files = opendir(folder);
    require(files, "cannot read %s", folder);
    uint32_t count = 0, deep = 0;
    for (const struct dirent *file; (file = readdir(files));) {
        if (file->d_name[0] != '.') {
            char path[PATH_SIZE];
            (void)snprintf(path, sizeof path, "%s/%s", folder, file->d_name);
            (void)fprintf(stderr, "%s\n", path);
            memfile input = memfile_load(path);
            deep += target_run(t, input.bytes, input.size);
            count++;
            memfile_free(&input);
        }
    }
    closedir(files);
    printf("%u of %u files got past the parser\n", (unsigned)deep, (unsigned)count);
    /* Most files are kept for how they are refused. After a change of format, all are. */
    require(deep > 0, "the corpus is out of date: remake it with `tools/run fuzz --remake %s`", t->name);
}

int main(int argc, char **argv) {
    if (argc == 4 && strcmp(argv[1], "seed") == 0) {
        write_seeds(target_named(argv[2]), argv[3]);
    } else if (argc == 4 && strcmp(argv[1], "run") == 0) {
        run_seeds(target_named(argv[2]));
        run_folder(target_named(argv[2]), argv[3]);
    } else {
        (void)fprintf(stderr, "usage: fuzz_corpus seed|run TARGET FOLDER\n");
        return 2;
    }
    return 0;
}
