#include "live.h"

#include "expect.h"
#include "scratch.h"

#include <stdlib.h>
#include <string.h>

#define LISTENING "listening on 127.0.0.1:"

char live_key[65];
int live_port;

void make_key(char hex[65]) {
    tr_key made;
    require(tr_key_generate(&made, NULL) == TR_OK, "cannot make a key");
    tr_key_format(&made, hex);
}

void live_set_up(void) {
    scratch_enter();
    make_key(live_key);
    link_planted("none");
}

void live_tear_down(void) {
    kill_commands();
    scratch_leave();
}

process *start_listener(const char *command, const char *options) {
    process *p = start_command("%s --json --port 0 --key %s %s", command, live_key, options);
    const command_result so_far = await_words(p, LISTENING);
    live_port = (int)strtol(strstr(so_far.err, LISTENING) + strlen(LISTENING), NULL, 10);
    return p;
}

process *start_joiner(const char *options) {
    return start_command("join 127.0.0.1:%d --json --key %s %s", live_port, live_key, options);
}

void await_ticks_in(const char *path) {
    for (int tries = 0;; tries++, sleep_ms(50)) {
        tr_replay *replay = tr_replay_open(&(tr_replay_desc){.file.path = path}, NULL);
        const tr_replay_info info = replay ? tr_replay_get_info(replay) : (tr_replay_info){0};
        tr_replay_close(replay);
        if (info.last_tick > info.first_tick) {
            return;
        }
        require(tries < 2400, "no tick was recorded in %s", path);
    }
}

json_t *await_report(process *p, int status, const char *members) {
    const command_result result = await_exit(p);
    json_t *report = json_loads(result.out, 0, NULL);
    require(result.status == status && report && !strstr(result.out, live_key) && !strstr(result.err, live_key),
            "'%s' gave %d:\n%s%s", p->arguments, result.status, result.out, result.err);
    require_members(report, members);
    return report;
}

void require_failure(process *p, int status, const char *words) {
    const command_result result = await_exit(p);
    require(result.status == status && strstr(result.err, words) && !result.out[0] && !strstr(result.err, live_key),
            "'%s' should give %d and '%s', but gave %d:\n%s%s", p->arguments, status, words, result.status, result.out,
            result.err);
}

void require_hosted_match(const char *host_options, const char *join_options) {
    process *host = start_listener("host", host_options);
    json_t *guests = await_report(start_joiner(join_options), 0, "{\"finished\": true, \"desync\": false}");
    json_t *hosts = await_report(host, 0, "{\"finished\": true, \"desync\": false}");
    require(json_equal(json_object_get(hosts, "checksum"), json_object_get(guests, "checksum")), "checksums differ");
    json_decref(hosts);
    json_decref(guests);
}

void require_served_match(const char *serve_options, const char *join_options) {
    process *server = start_listener("serve", serve_options);
    json_decref(await_report(start_joiner(join_options), 0, "{\"finished\": true, \"converged\": true}"));
    json_decref(await_report(server, 0, "{\"finished\": true}"));
}
