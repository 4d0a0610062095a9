#include "check_process.h"
#include "clock_skew.h"
#include "common/output.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

/* Memory that both processes see. Only `calls` is read while the child lives. */
typedef struct shared_state {
    atomic_uint calls; /* into the game, so far */
    tr_check_run run;
    tr_tick tick;
    char system[TR_MAX_NAME + 1];
    bool returned; /* from tr_check */
    check_outcome outcome;
} shared_state;

typedef enum message_kind { MESSAGE_PROGRESS, MESSAGE_HASH, MESSAGE_TOUCH } message_kind;

/* The arguments of a callback, from the child to the parent. */
typedef struct message {
    message_kind kind;
    tr_tick tick, last_tick;
    uint64_t checksum;
    bool writes;
    char system[TR_MAX_NAME + 1], type[TR_MAX_NAME + 1];
} message;

typedef struct connection {
    int socket;
    shared_state *shared;
} connection;

const char *check_run_name(tr_check_run run) {
    static const char *const names[] = {"straight", "second", "reload", "full", "selective"};
    return names[run];
}

/* The child's side. */

static void send_message(const connection *to, message *m, const char *system, const char *type) {
    (void)snprintf(m->system, sizeof m->system, "%s", system);
    (void)snprintf(m->type, sizeof m->type, "%s", type ? type : "");
    if (send(to->socket, m, sizeof *m, MSG_NOSIGNAL) != (ssize_t)sizeof *m) {
        _exit(CLI_BAD_USAGE);
    }
}

static bool forward_progress(tr_tick tick, tr_tick last_tick, void *user) {
    const connection *to = user;
    uint8_t go_on = 0;
    send_message(to, &(message){MESSAGE_PROGRESS, .tick = tick, .last_tick = last_tick}, "", NULL);
    /* The game reads this process's clock. */
    cli_advance_clock();
    if (recv(to->socket, &go_on, sizeof go_on, MSG_WAITALL) != sizeof go_on) {
        _exit(CLI_BAD_USAGE);
    }
    return go_on;
}

static void forward_hash(tr_tick tick, const char *system, const char *type, uint64_t checksum, void *user) {
    send_message(user, &(message){MESSAGE_HASH, .tick = tick, .checksum = checksum}, system, type);
}

static void forward_touch(const char *system, const char *type, bool writes, void *user) {
    send_message(user, &(message){MESSAGE_TOUCH, .writes = writes}, system, type);
}

static void note_position(tr_check_run run, tr_tick tick, const char *system, void *user) {
    shared_state *shared = ((const connection *)user)->shared;
    shared->run = run;
    shared->tick = tick;
    strncpy(shared->system, system, TR_MAX_NAME);
    if (run == TR_CHECK_STRAIGHT && tick > shared->outcome.last_input_tick && strcmp(system, "(bot)") != 0) {
        shared->outcome.last_input_tick = tick;
    }
    atomic_fetch_add_explicit(&shared->calls, 1, memory_order_relaxed);
}

/* The check compares its runs only with each other, so this compares the same ticks with the recording. */
static void verify_replay(const tr_check_desc *desc, connection *to) {
    const tr_replay_info info = tr_replay_get_info(desc->replay);
    const uint64_t length = info.last_tick - info.first_tick;
    const tr_tick last = info.first_tick + (desc->ticks && desc->ticks < length ? desc->ticks : length);
    for (tr_tick tick = info.first_tick; tick < last;) {
        note_position(TR_CHECK_STRAIGHT, ++tick, "(engine)", to);
        if (tr_replay_verify(desc->replay, tick)) {
            to->shared->outcome.divergence = *tr_replay_error(desc->replay);
            to->shared->outcome.divergence_tick = tick;
            return;
        }
    }
}

static _Noreturn void run_child(tr_check_desc desc, uint32_t threads, connection to) {
#ifdef __linux__
    /* A game that hangs must not outlive a command that is killed. */
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    desc.on_progress = desc.on_progress ? forward_progress : NULL;
    desc.on_hash = desc.on_hash ? forward_hash : NULL;
    desc.on_touch = desc.on_touch ? forward_touch : NULL;
    desc.on_position = note_position;
    desc.user = &to;
    /* Threads do not survive a fork, so the pool starts here. */
    tr_error error;
    tr_jobs *pool = threads > 1 ? tr_thread_pool_create(threads, NULL, &error) : NULL;
    if (threads > 1 && !pool) {
        to.shared->outcome.status = TR_ERR_IO;
        (void)snprintf(to.shared->outcome.report.message, sizeof to.shared->outcome.report.message, "--threads: %s",
                       error.message);
    } else {
        desc.jobs = pool;
        to.shared->outcome.status = tr_check(&desc, &to.shared->outcome.report);
    }
    tr_thread_pool_destroy(pool);
    if (desc.replay && !to.shared->outcome.status) {
        verify_replay(&desc, &to);
    }
    to.shared->returned = true;
    /* Not _exit, so that the game's output, its coverage and a sanitizer's report of leaks are written. */
    exit(0);
}

/* The parent's side. */

/* False once the child has closed its end. */
static bool receive(const tr_check_desc *desc, int socket) {
    message m;
    if (recv(socket, &m, sizeof m, MSG_WAITALL) != (ssize_t)sizeof m) {
        return false;
    }
    if (m.kind == MESSAGE_PROGRESS) {
        const uint8_t go_on = desc->on_progress(m.tick, m.last_tick, desc->user);
        (void)send(socket, &go_on, sizeof go_on, MSG_NOSIGNAL);
    } else if (m.kind == MESSAGE_HASH) {
        desc->on_hash(m.tick, m.system, m.type, m.checksum, desc->user);
    } else {
        desc->on_touch(m.system, m.type[0] ? m.type : NULL, m.writes, desc->user);
    }
    return true;
}

/* Serves the child until it ends, and gives its wait status. False if it hung, and had to be killed. The waits are
 * added up, and no clock is read, so that a command which was suspended does not take that for a hang. */
static bool supervise(const tr_check_desc *desc, connection from, pid_t child, uint64_t timeout_ms, int *wait_status) {
    struct pollfd waiting = {.fd = from.socket, .events = POLLIN};
    unsigned calls = 0;
    bool ended = false;
    for (uint64_t idle_ms = 0; idle_ms <= timeout_ms;) {
        /* Once the socket has closed, the exit is imminent. */
        const int wait_ms = waiting.fd < 0 ? 1 : 100;
        ended = ended || waitpid(child, wait_status, WNOHANG) != 0;
        if (poll(&waiting, 1, ended ? 0 : wait_ms) > 0) {
            waiting.fd = receive(desc, from.socket) ? from.socket : -1;
            idle_ms = 0;
        } else if (ended) {
            return true;
        } else {
            const unsigned calls_now = atomic_load_explicit(&from.shared->calls, memory_order_relaxed);
            idle_ms = calls_now == calls ? idle_ms + (uint64_t)wait_ms : 0;
            calls = calls_now;
        }
    }
    (void)kill(child, SIGKILL);
    (void)waitpid(child, wait_status, 0);
    return false;
}

static void report_death(const shared_state *shared, const char *verb, const char *cause, check_outcome *outcome) {
    tr_check_report *report = &outcome->report;
    outcome->status = TR_ERR_GAME;
    outcome->died = true;
    /* A wild write of the game's may have reached the shared memory too. */
    *report = (tr_check_report){.run = shared->run % (TR_CHECK_SELECTIVE + 1), .tick = shared->tick};
    memcpy(report->system, shared->returned ? (char[TR_MAX_NAME]){"(exit)"} : shared->system, TR_MAX_NAME);
    (void)snprintf(report->message, sizeof report->message,
                   "tick %" PRIu64 ", system '%s': the game %s in the %s run: %s", report->tick, report->system, verb,
                   check_run_name(report->run), cause);
}

static void await_outcome(const tr_check_desc *desc, connection from, pid_t child, uint64_t timeout_seconds,
                          check_outcome *outcome) {
    char cause[64];
    int status = 0;
    const bool ended = supervise(desc, from, child, timeout_seconds * 1000, &status);
    *outcome = from.shared->outcome;
    if (from.shared->returned && (outcome->status || (ended && status == 0))) {
        return;
    }
    if (!ended) {
        (void)snprintf(cause, sizeof cause, "no progress for %" PRIu64 " s; see --timeout", timeout_seconds);
        report_death(from.shared, "hung", cause, outcome);
    } else if (WIFSIGNALED(status)) {
        report_death(from.shared, "crashed", strsignal(WTERMSIG(status)), outcome);
    } else {
        (void)snprintf(cause, sizeof cause, "status %d", WEXITSTATUS(status));
        report_death(from.shared, "exited", cause, outcome);
    }
}

/* Zeroed, or NULL. POSIX 2008 has no anonymous mapping. */
static shared_state *map_shared_state(void) {
    FILE *file = tmpfile();
    if (!file) {
        return NULL;
    }
    void *memory = fwrite(&(shared_state){0}, sizeof(shared_state), 1, file) == 1 && fflush(file) == 0
                       ? mmap(NULL, sizeof(shared_state), PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0)
                       : MAP_FAILED;
    (void)fclose(file);
    return memory == MAP_FAILED ? NULL : memory;
}

cli_exit check_in_process(const tr_check_desc *desc, uint32_t threads, uint64_t timeout_seconds,
                          check_outcome *outcome) {
    int sockets[2] = {-1, -1};
    shared_state *shared = map_shared_state();
    /* If SIGCHLD was inherited as ignored, the child's wait status would be lost. */
    (void)signal(SIGCHLD, SIG_DFL);
    /* The child would write out its copy of whatever is still buffered. */
    (void)fflush(NULL);
    const pid_t child = shared && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0 ? fork() : -1;
    if (child == 0) {
        (void)close(sockets[0]);
        run_child(*desc, threads, (connection){sockets[1], shared});
    }
    const cli_exit code =
        child < 0 ? cli_complain(CLI_BAD_USAGE, "cannot start a process for the check: %s", strerror(errno)) : CLI_OK;
    (void)close(sockets[1]);
    if (child > 0) {
        await_outcome(desc, (connection){sockets[0], shared}, child, timeout_seconds, outcome);
    }
    (void)close(sockets[0]);
    if (shared) {
        (void)munmap(shared, sizeof *shared);
    }
    return code;
}
