#include "process.h"

#include "file.h"
#include "os.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void drain(int file, buffer *output) {
    char chunk[4096];
    buf_text(output, "");
    for (ssize_t got; (got = read(file, chunk, sizeof chunk)) != 0 && (got > 0 || errno == EINTR);)
        buf_add(output, chunk, got > 0 ? (size_t)got : 0);
}

static strings environment_without(strings unset) {
    strings kept = {0};
    for (char **entry = environ; *entry; entry++)
        if (!unset.count || !strings_have(unset, str_slice(*entry, *entry + strcspn(*entry, "="))))
            PUSH(kept, *entry);
    PUSH(kept, NULL);
    return kept;
}

/* Returns 0 and sets *out_status as waitpid does, or returns an errno. */
static int spawn_and_wait(const process_request *request, int *out_status) {
    strings argv = {0};
    strings_add(&argv, request->argv);
    PUSH(argv, NULL);
    int ends[2] = {-1, -1};
    if (request->output && pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (request->output) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    }
    pid_t child;
    int error = posix_spawnp(&child, argv.at[0], &actions, NULL, (char **)argv.at,
                             (char **)environment_without(request->unset).at);
    posix_spawn_file_actions_destroy(&actions);
    if (request->output) {
        close(ends[1]);
        drain(ends[0], request->output);
        close(ends[0]);
    }
    while (!error && waitpid(child, out_status, 0) < 0)
        error = errno == EINTR ? 0 : errno;
    return error;
}

process_result process_run_with(const process_request *request) {
    if (!request->argv.count) {
        fail_set("cannot run an empty command");
        return PROCESS_UNFINISHED;
    }
    const char *program = request->argv.at[0];
    int status = 0, error = spawn_and_wait(request, &status);
    if (error) {
        fail_set("cannot run %s: %s", program, strerror(error));
        return PROCESS_UNFINISHED;
    }
    if (WIFSIGNALED(status)) {
        fail_set("%s was killed by signal %d", path_base(program), WTERMSIG(status));
        return PROCESS_UNFINISHED;
    }
    if (WEXITSTATUS(status) == 0)
        return PROCESS_SUCCEEDED;
    fail_set("%s failed with exit status %d", path_base(program), WEXITSTATUS(status));
    return PROCESS_FAILED;
}

bool process_run(strings argv, buffer *output) {
    return process_run_with(&(process_request){.argv = argv, .output = output}) ==
           PROCESS_SUCCEEDED;
}

static bool is_program(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, X_OK) == 0;
}

const char *process_find(const char *name) {
    if (strchr(name, '/'))
        return is_program(name) ? name : NULL;
    const char *path = getenv("PATH");
    strings folders = str_split(path ? path : "/usr/bin:/bin", ":");
    EACH(i, folders) {
        const char *candidate = str_format("%s/%s", folders.at[i], name);
        if (is_program(candidate))
            return candidate;
    }
    return NULL;
}

char *process_command_line(strings argv) {
    strings words = {0};
    EACH(i, argv) {
        bool bare = *argv.at[i];
        for (const char *c = argv.at[i]; *c; c++)
            bare = bare && (is_word_char(*c) || strchr("-+=./,:@%", *c));
        PUSH(words, bare ? argv.at[i] : str_format("'%s'", str_replace(argv.at[i], "'", "'\\''")));
    }
    return str_join(words, " ");
}

strings process_split(const char *line) {
    strings words = {0};
    while (*(line += strspn(line, " \t"))) {
        buffer word = {0};
        for (char quote = 0; *line && (quote || (*line != ' ' && *line != '\t')); line++) {
            if (*line == quote || (!quote && (*line == '"' || *line == '\'')))
                quote = (char)(quote ? 0 : *line);
            else
                buf_char(&word, *line);
        }
        PUSH(words, buf_str(&word));
    }
    return words;
}

const char *process_self(void) {
#ifdef __APPLE__
    static char path[KILN_PATH_BYTES];
    if (*path || kiln_os_module_path("in this program", path) == KILN_OK)
        return path;
#endif
    return "/proc/self/exe";
}

const char *process_prefix(void) {
    return path_folder(path_folder(path_real(process_self())));
}
