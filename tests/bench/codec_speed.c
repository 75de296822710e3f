/* codec_speed FILE: prints the size of the pack in FILE, and then how many bytes were decoded in
 * how many seconds of CPU time. Each block is decoded whole and checked. For a slow pack, a sample
 * of the blocks stands for all. */
#include "container.h"
#include "members.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LEAST_SECONDS = 1, ENOUGH_SECONDS = 20, STRIDE = 1000003 /* a prime */ };

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static kiln_status decode_block(kiln_view *view, uint32_t index, uint64_t *bytes) {
    const kiln_block_record *block = kiln_view_block(view, index);
    kiln_block_output *outputs = kiln_members_list(view, block);
    if (!outputs)
        return KILN_NO_MEMORY();
    for (uint32_t i = 0; i < block->member_count; i++) {
        outputs[i].bytes = malloc(outputs[i].size + KILN_BLOCK_SLACK);
        *bytes += outputs[i].bytes ? outputs[i].size : 0;
    }
    kiln_status status = kiln_members_decode(view, block, outputs);
    kiln_members_free(block, outputs);
    return status;
}

static kiln_status measure(kiln_view *view) {
    KILN_TRY(kiln_view_check_index(view));
    uint64_t bytes = 0, count = kiln_view_count(view, KILN_TABLE_BLOCKS);
    double start = cpu_seconds(), seconds = 0;
    for (uint64_t done = 0; count && seconds < ENOUGH_SECONDS; done++) {
        if (done % count == 0 && seconds >= LEAST_SECONDS)
            break;
        KILN_TRY(decode_block(view, (uint32_t)(done * STRIDE % count), &bytes));
        seconds = cpu_seconds() - start;
    }
    printf("%" PRIu64 " %" PRIu64 " %f\n", view->size, bytes, seconds);
    return KILN_OK;
}

static kiln_status visit(void *context, const kiln_pack_header *pack) {
    (void)context;
    kiln_view *view;
    KILN_TRY(kiln_view_open(pack, pack->size, &view));
    kiln_status status = measure(view);
    kiln_view_close(view);
    return status;
}

static kiln_status run(const char *path) {
    void *file;
    size_t size;
    KILN_TRY(kiln_enable_model());
    KILN_TRY(kiln_enable_extreme());
    KILN_TRY(kiln_os_map(path, &file, &size));
    return kiln_container_walk(file, size, visit, NULL);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: codec_speed FILE\n", stderr);
        return 2;
    }
    if (run(argv[1]) == KILN_OK)
        return 0;
    fprintf(stderr, "codec_speed: %s: %s\n", argv[1], kiln_last_error());
    return 1;
}
