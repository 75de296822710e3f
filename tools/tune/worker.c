#include "worker.h"

#include "protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

bool worker_start(strings argv, unsigned timeout, worker *out) {
    int ends[2];
    strings terminated = {0};
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL("cannot start %s: %s", argv.at[0], strerror(errno));
    strings_add(&terminated, argv);
    PUSH(terminated, NULL);
    *out = (worker){.channel = ends[0], .timeout = timeout};
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], TUNE_DESCRIPTOR);
    int error =
        posix_spawn(&out->process, argv.at[0], &actions, NULL, (char **)terminated.at, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    if (error)
        close(ends[0]);
    return !error ||
           FAIL("cannot run %s: %s; build the tuning program first", argv.at[0], strerror(error));
}

strings worker_read(worker *from) {
    const char *end;
    while (!(end = strchr(buf_str(&from->pending), '\n'))) {
        char chunk[4096];
        int ready = poll(&(struct pollfd){from->channel, POLLIN, 0}, 1, (int)from->timeout * 1000);
        ssize_t got = ready > 0 ? read(from->channel, chunk, sizeof chunk) : ready;
        from->silent = from->silent || ready == 0;
        if (got == 0 || (got < 0 && errno != EINTR))
            return (strings){0};
        buf_add(&from->pending, chunk, got > 0 ? (size_t)got : 0);
    }
    strings fields = str_split(str_slice(from->pending.data, end), "\t");
    from->pending = (buffer){0};
    buf_text(&from->pending, end + 1);
    return fields;
}

const char *worker_finish(worker *from, bool *out_interrupted) {
    int status = 0;
    while (!from->silent && worker_read(from).count) {
    }
    if (from->silent)
        kill(from->process, SIGKILL);
    while (waitpid(from->process, &status, 0) < 0 && errno == EINTR) {
    }
    close(from->channel);
    *out_interrupted =
        WIFSIGNALED(status) &&
        (WTERMSIG(status) == SIGINT || WTERMSIG(status) == SIGTERM || WTERMSIG(status) == SIGHUP);
    if (from->silent)
        return str_format("no end after %u s", from->timeout);
    if (WIFSIGNALED(status))
        return strsignal(WTERMSIG(status));
    return WEXITSTATUS(status) ? str_format("exit status %d", WEXITSTATUS(status)) : NULL;
}
