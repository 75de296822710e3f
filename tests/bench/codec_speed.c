/* codec_speed PACK TARGET: what decoding costs, in CPU time. Run it on one core.
 *
 * Prints the decoded bytes and the seconds for all the pack's images, each block once; then the
 * same for TARGET's images one by one, as a program loads them; then the most bytes that any
 * image's block has up to and with it. */
#include "view.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void check(kiln_status status) {
    if (status != KILN_OK) {
        fprintf(stderr, "codec_speed: %s\n", kiln_last_error());
        exit(1);
    }
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* NULL for every target, with each block decoded once. Returns the decoded bytes. */
static uint64_t decode(kiln_view *view, const char *target) {
    uint64_t bytes = 0;
    if (!target)
        check(kiln_view_verify(view));
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        const kiln_image_record *record = kiln_view_image(view, i);
        void *decoded = NULL;
        if (target && strcmp(kiln_view_string(view, record->target), target) != 0)
            continue;
        if (target)
            check(kiln_view_decode(view, i, &decoded));
        free(decoded);
        if (target || kiln_view_member(view, record->member)->image == i)
            bytes += record->size;
    }
    return bytes;
}

/* The quickest of as many rounds as fit in a second. */
static void measure(const void *pack, size_t size, const char *target) {
    uint64_t bytes = 0;
    double best = 0;
    for (double first = cpu_seconds(), start = first; start - first < 1; start = cpu_seconds()) {
        kiln_view *view;
        check(kiln_view_open(pack, size, &view));
        view->uncached = true;
        check(kiln_view_check_index(view));
        bytes = decode(view, target);
        kiln_view_close(view);
        double seconds = cpu_seconds() - start;
        best = best == 0 || seconds < best ? seconds : best;
    }
    printf("%" PRIu64 " %.6f\n", bytes, best);
}

static uint64_t largest_block(const void *pack, size_t size) {
    kiln_view *view;
    uint64_t largest = 0;
    check(kiln_view_open(pack, size, &view));
    check(kiln_view_check_index(view));
    for (uint32_t b = 0; b < kiln_view_count(view, KILN_TABLE_BLOCKS); b++) {
        const kiln_block_record *block = kiln_view_block(view, b);
        uint64_t bytes = 0;
        for (uint32_t i = 0; i < block->member_count; i++)
            bytes +=
                kiln_view_image(view, kiln_view_member(view, block->first_member + i)->image)->size;
        largest = bytes > largest ? bytes : largest;
    }
    kiln_view_close(view);
    return largest;
}

int main(int argc, char **argv) {
    void *pack;
    size_t size;
    if (argc != 3) {
        fputs("usage: codec_speed PACK TARGET\n", stderr);
        return 2;
    }
    check(kiln_enable_smallest());
    check(kiln_os_map(argv[1], &pack, &size));
    measure(pack, size, NULL);
    measure(pack, size, argv[2]);
    printf("%" PRIu64 "\n", largest_block(pack, size));
    return 0;
}
