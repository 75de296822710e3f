/* The side of `kiln tune` that runs in the user's program. */
#include "kiln_tune.h"

#include "pack.h"
#include "protocol.h"
#include "timer.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>

enum { MOST_DIMENSIONS = 16 };

typedef struct {
    kiln_device *device;
    kiln_pack *pack;
    const kiln_tune_problem *problem;
    void *state;
    kiln_kernel *variant;
} trial;

/* Ends with the thread's error message, on one line. */
static void answer(const char *kind, const char *words) {
    char line[KILN_ERROR_BYTES];
    snprintf(line, sizeof line, "%s%s%s", words, *words && *kiln_last_error() ? ": " : "",
             kiln_last_error());
    for (char *c = line; *c; c++)
        *c = (char)((unsigned char)*c < ' ' ? ' ' : *c);
    dprintf(TUNE_DESCRIPTOR, "%s\t%s\n", kind, line);
}

static const char *name_of(const kiln_kernel *kernel) {
    kiln_view *view = kernel->pack->view;
    return kiln_view_string(view, ((const kiln_symbol_record *)kiln_view_record(
                                       view, KILN_TABLE_KERNELS, kiln_kernel_index(kernel)))
                                      ->name);
}

static kiln_status list_variants(const trial *run, kiln_kernel *kernel) {
    kiln_view *view = run->pack->view;
    kiln_kernel *variant;
    uint32_t image, site;
    KILN_TRY(kiln_variant_at(kernel, 0, &variant));
    KILN_TRY(kiln_select_symbol(
        view, kiln_view_record(view, KILN_TABLE_KERNELS, kiln_kernel_index(kernel)),
        &run->device->platform, &image, &site));
    dprintf(TUNE_DESCRIPTOR, "kernel\t%s\n", name_of(kernel));
    for (size_t i = 0; kiln_variant_at(kernel, i, &variant) == KILN_OK; i++)
        if (kiln_select_symbol(
                view, kiln_view_record(view, KILN_TABLE_KERNELS, kiln_kernel_index(variant)),
                &run->device->platform, &image, &site) == KILN_OK)
            dprintf(TUNE_DESCRIPTOR, "variant\t%s\t%s\n", kiln_variant_keys(variant),
                    kiln_hash_hex(kiln_view_image(view, image)->fingerprint).text);
    return KILN_OK;
}

static kiln_status list(const trial *run, const kiln_tune_problem *problems, size_t count) {
    const char *library = run->pack->view->name;
    if (run->pack->view->flags & KILN_PACK_PRUNED)
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "library '%s' is pruned, so most variants are gone; build the program "
                         "with `make %s.prune=`",
                         library, library);
    dprintf(TUNE_DESCRIPTOR, "library\t%s\ndevice\t%s\t%s\n", library,
            run->device->info.architecture, run->device->info.name);
    for (const kiln_tune_problem *problem = problems; problem < problems + count; problem++) {
        kiln_kernel *kernel;
        if (!problem->setup || !problem->reset || !problem->launch || !problem->check)
            return KILN_FAIL(KILN_ERROR_ARGUMENT,
                             "each kiln_tune_problem needs setup, reset, launch and check");
        KILN_TRY(kiln_kernel_find(run->pack, problem->kernel, &kernel));
        KILN_TRY(list_variants(run, kernel));
    }
    return KILN_OK;
}

static kiln_status launch(void *context) {
    const trial *run = context;
    return run->problem->launch(run->device, run->state, run->variant);
}

/* Returns whether the device is still of use. */
static bool try_variant(trial *run, kiln_timer *timer) {
    double microseconds, spread;
    kiln_error_set("%s", "");
    kiln_status launched = launch(run);
    if (kiln_sync(run->device, NULL) != KILN_OK) {
        answer("lost", "crashed");
        return false;
    }
    if (launched != KILN_OK) {
        /* On host a kernel runs within its launch, so that is where it fails. */
        answer("rejected",
               launched == KILN_ERROR_DRIVER && !timer->start ? "crashed" : "does not fit");
    } else if (!run->problem->check(run->device, run->state)) {
        answer("rejected", "wrong result");
    } else if (kiln_timer_measure(timer, launch, run, &microseconds, &spread) != KILN_OK) {
        answer("lost", "crashed while it was timed");
        return false;
    } else { /* as whole numbers, since the program may have set a locale */
        dprintf(TUNE_DESCRIPTOR, "time\t%.0fe-3\t%.0fe-1\n", microseconds * 1e3, spread * 1e1);
    }
    return true;
}

/* `words` starts at the kernel's name. */
static kiln_status measure(trial *run, char **words, const kiln_tune_problem *problems,
                           size_t count) {
    kiln_kernel *kernel, *other;
    kiln_timer timer;
    uint64_t shape[MOST_DIMENSIONS];
    size_t rank = 0;
    KILN_TRY(kiln_kernel_find(run->pack, *words++, &kernel));
    for (size_t i = 0; i < count && !run->problem; i++)
        if (kiln_kernel_find(run->pack, problems[i].kernel, &other) == KILN_OK && other == kernel)
            run->problem = &problems[i];
    KILN_REQUIRE(run->problem && *words);
    KILN_TRY(kiln_timer_open(run->device, strcmp(*words++, "cold") == 0, &timer));
    while (*words && strcmp(*words, "--") != 0 && rank < MOST_DIMENSIONS)
        shape[rank++] = strtoull(*words++, NULL, 10);
    kiln_error_set("%s", "setup failed");
    KILN_TRY(run->problem->setup(run->device, shape, rank, &run->state));
    dprintf(TUNE_DESCRIPTOR, "ready\n");
    for (words += *words != NULL; *words; words++) {
        KILN_TRY(kiln_variant_find(kernel, *words, &run->variant));
        kiln_error_set("%s", "reset failed");
        KILN_TRY(run->problem->reset(run->device, run->state));
        if (!try_variant(run, &timer))
            return KILN_OK;
    }
    if (run->problem->teardown)
        run->problem->teardown(run->device, run->state);
    return KILN_OK;
}

int kiln_tune_main(int argc, char **argv, kiln_status (*pack)(kiln_pack **),
                   const kiln_tune_problem *problems, size_t count) {
    if (argc < 4 || strcmp(argv[1], TUNE_FLAG) != 0 ||
        fcntl(TUNE_DESCRIPTOR, F_SETFD, FD_CLOEXEC) != 0) {
        fprintf(stderr,
                "usage: kiln tune %s -o FILE --shape SHAPE...\n(with the kiln that it was linked "
                "with)\n",
                argc ? argv[0] : "PROGRAM");
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a hung variant must not outlive the command */
    trial run = {0};
    kiln_status status = pack(&run.pack);
    if (status == KILN_OK)
        status = kiln_device_open(*argv[2] ? argv[2] : NULL, &run.device);
    if (status == KILN_OK)
        status = argc == 4 ? list(&run, problems, count) : measure(&run, argv + 4, problems, count);
    if (status != KILN_OK)
        answer("error", "");
    return status != KILN_OK;
}
