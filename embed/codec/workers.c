#include "workers.h"

#include "fail.h"
#include "parallel.h"
#include "text.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- The jobserver: a pipe with a byte in it for each job that may start ---- */

enum { MOST_TOKENS = 1024 };

static struct {
    int from, to;
    pthread_mutex_t lock;
    char held[MOST_TOKENS]; /* Make wants the same bytes back */
    size_t count;
} jobserver = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool take_token(void) {
    pthread_mutex_lock(&jobserver.lock);
    bool taken = jobserver.count < MOST_TOKENS &&
                 read(jobserver.from, &jobserver.held[jobserver.count], 1) == 1;
    jobserver.count += taken;
    pthread_mutex_unlock(&jobserver.lock);
    return taken;
}

static void give_token_back(void) {
    pthread_mutex_lock(&jobserver.lock);
    /* If this fails, Make has gone and needs no token. */
    ssize_t written = write(jobserver.to, &jobserver.held[--jobserver.count], 1);
    (void)written;
    pthread_mutex_unlock(&jobserver.lock);
}

/* Opening the pipe anew gives a descriptor that can be non-blocking without making Make's so. */
static int open_pipe(const char *path, int access) {
    struct stat info;
    if (stat(path, &info) != 0 || !S_ISFIFO(info.st_mode))
        return -1;
    return open(path, access | O_NONBLOCK | O_CLOEXEC);
}

/* Make closes its descriptors for a recipe that is not marked with '+', yet still names them. */
static bool are_one_pipe(int from, int to) {
    struct stat a, b;
    return fstat(from, &a) == 0 && fstat(to, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* `address` is "fifo:PATH" from Make 4.4 on, and "READ,WRITE" before. */
static bool open_jobserver(const char *address) {
    if (str_starts(address, "fifo:")) {
        jobserver.from = jobserver.to = open_pipe(address + strlen("fifo:"), O_RDWR);
        return jobserver.from >= 0;
    }
    char *comma;
    int from = (int)strtol(address, &comma, 10);
    jobserver.to = *comma == ',' ? (int)strtol(comma + 1, NULL, 10) : -1;
    if (!are_one_pipe(from, jobserver.to))
        return false;
    jobserver.from = open_pipe(str_format("/proc/self/fd/%d", from), O_RDONLY);
    return jobserver.from >= 0;
}

/* ---- Without a jobserver, -jN is still a limit ---- */

static atomic_long spare_jobs;

static bool take_job(void) {
    if (spare_jobs-- > 0)
        return true;
    spare_jobs++;
    return false;
}

static void give_job_back(void) {
    spare_jobs++;
}

static void read_makeflags(void) {
    static const kiln_core_broker tokens = {.take = take_token, .give_back = give_token_back};
    static const kiln_core_broker jobs = {.take = take_job, .give_back = give_job_back};
    const char *flags = getenv("MAKEFLAGS"), *address = NULL;
    strings words = str_split(flags ? flags : "", " ");
    long limit = 0;
    for (size_t i = 0; i < words.count && !str_equal(words.at[i], "--"); i++) {
        const char *word = words.at[i];
        if (str_starts(word, "--jobserver-auth=") || str_starts(word, "--jobserver-fds="))
            address = strchr(word, '=') + 1;
        else if (str_starts(word, "-j"))
            limit = strtol(word + strlen("-j"), NULL, 10);
    }
    if (address && open_jobserver(address)) {
        kiln_parallel_set_broker(&tokens);
    } else if (limit > 0) {
        spare_jobs = limit - 1;
        kiln_parallel_set_broker(&jobs);
    }
}

void workers_join_make(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_makeflags);
}

/* ---- Tasks that may fail ---- */

typedef struct {
    bool (*task)(void *context, size_t index);
    void *context;
    pthread_mutex_t lock;
    atomic_size_t failed; /* the lowest index that did, or SIZE_MAX */
    char *message;
} task_list;

static void run_task(void *context, size_t index) {
    task_list *tasks = context;
    if (index > tasks->failed || tasks->task(tasks->context, index))
        return;
    pthread_mutex_lock(&tasks->lock);
    if (index < tasks->failed) {
        tasks->failed = index;
        free(tasks->message);
        tasks->message = strdup(fail_message());
    }
    pthread_mutex_unlock(&tasks->lock);
}

bool parallel_each(size_t count, bool (*task)(void *context, size_t index), void *context) {
    task_list tasks = {
        .task = task, .context = context, .lock = PTHREAD_MUTEX_INITIALIZER, .failed = SIZE_MAX};
    workers_join_make();
    kiln_parallel(count, run_task, &tasks);
    if (tasks.failed == SIZE_MAX)
        return true;
    fail_set("%s", tasks.message ? tasks.message : "out of memory");
    free(tasks.message);
    return false;
}
