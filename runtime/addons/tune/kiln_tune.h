/* What you write for `kiln tune`: a program whose main calls kiln_tune_main. Link it with the
 * library's archive and `pkg-config --libs kiln-tune`. */
#ifndef KILN_TUNE_H
#define KILN_TUNE_H

#include <kiln.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_tune_problem {
    const char *kernel; /* as for kiln_kernel_find */

    /* Once for each shape: makes the inputs and the reference result. A failure ends the tuning. */
    kiln_status (*setup)(kiln_device *device, const uint64_t *shape, size_t rank, void **out_state);

    /* Before each variant: restores the inputs that the kernel changes, and spoils its outputs, so
     * that no variant passes on the work of the one before. */
    kiln_status (*reset)(kiln_device *device, void *state);

    /* Queues the work on the default stream, with KILN_LAUNCH_VARIANT and this variant's geometry.
     * It is what gets timed, over many calls. A failure means that the variant does not fit. */
    kiln_status (*launch)(kiln_device *device, void *state, kiln_kernel *variant);

    /* After one launch has ended: whether the result is right. */
    bool (*check)(kiln_device *device, void *state);

    /* May be NULL. */
    void (*teardown)(kiln_device *device, void *state);
} kiln_tune_problem;

/* Returns main's exit status. `pack` is the generated <name>_kiln_pack. It may print. */
int kiln_tune_main(int argc, char **argv, kiln_status (*pack)(kiln_pack **),
                   const kiln_tune_problem *problems, size_t count);

#ifdef __cplusplus
}
#endif
#endif
