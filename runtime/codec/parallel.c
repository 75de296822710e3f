#include "parallel.h"

#include "os.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <sched.h>
#include <signal.h>
#endif

enum { MOST_HELPERS = 127 };

typedef struct {
    kiln_task *task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool short_of_memory; /* a helper's errno was ENOMEM */
} task_list;

static const kiln_core_broker *core_broker;

/* The helper threads that are running, in the lower half. The upper half tells which process
 * counted them, since a forked child has none of its parent's. */
static _Atomic uint64_t running;

void kiln_parallel_set_broker(const kiln_core_broker *broker) {
    core_broker = broker;
}

static bool take_core(unsigned cores) {
    uint64_t process = (uint64_t)kiln_os_forks() << 32, seen = running, helpers;
    do {
        helpers = seen >> 32 == process >> 32 ? (uint32_t)seen : 0;
        if (helpers + 1 >= cores)
            return false;
    } while (!atomic_compare_exchange_weak(&running, &seen, process + helpers + 1));
    if (!core_broker || core_broker->take())
        return true;
    running--;
    return false;
}

static void give_core_back(void) {
    if (core_broker)
        core_broker->give_back();
    running--;
}

static void help(task_list *tasks) {
    errno = 0;
    for (size_t index; (index = tasks->next++) < tasks->count;)
        tasks->task(tasks->context, index);
    if (errno == ENOMEM)
        tasks->short_of_memory = true;
    give_core_back();
}

#ifdef _WIN32

typedef HANDLE helper;

unsigned kiln_parallel_cores(void) {
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

static DWORD WINAPI run_helper(void *tasks) {
    help(tasks);
    return 0;
}

static bool start_helper(helper *out, task_list *tasks) {
    *out = CreateThread(NULL, 0, run_helper, tasks, 0, NULL);
    return *out;
}

/* A caller inside DllMain holds a lock that a new thread needs in order to start, and would wait
 * here for ever. Microsoft forbids loading a driver there too. */
static void join_helper(helper thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

#else

typedef pthread_t helper;

unsigned kiln_parallel_cores(void) {
#ifdef __linux__
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        return (unsigned)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

static void *run_helper(void *tasks) {
    help(tasks);
    return NULL;
}

/* The program's signal handlers expect to run on the program's own threads. */
static bool start_helper(helper *out, task_list *tasks) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(out, NULL, run_helper, tasks) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* A caller that was cancelled here would leave the helper with a dead stack's task list. */
static void join_helper(helper thread) {
    int before;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
    pthread_join(thread, NULL);
    pthread_setcancelstate(before, &before);
}

#endif

void kiln_parallel(size_t count, kiln_task *task, void *context) {
    task_list tasks = {.task = task, .context = context, .count = count};
    helper helpers[MOST_HELPERS];
    size_t started = 0;
    unsigned cores = count > 1 ? kiln_parallel_cores() : 1;
    for (size_t index; (index = tasks.next++) < count;) {
        /* Cores come free as other work ends, so this is tried before every task. */
        size_t waiting = count - index - 1;
        while (started < waiting && started < MOST_HELPERS && take_core(cores)) {
            if (!start_helper(&helpers[started], &tasks)) {
                give_core_back();
                break;
            }
            started++;
        }
        task(context, index);
    }
    while (started)
        join_helper(helpers[--started]);
    if (tasks.short_of_memory)
        errno = ENOMEM;
}
