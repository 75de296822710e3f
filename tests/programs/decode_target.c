/* decode_target PACK TARGET [fork]: decodes that target's images one by one, as a program on such a
 * device does, and prints their hashes. With a third word, a forked child then does the same. */
#include "view.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

static kiln_status decode_target(const char *path, const char *target, bool print) {
    void *pack;
    size_t size;
    kiln_view *view;
    KILN_TRY(kiln_os_map(path, &pack, &size));
    KILN_TRY(kiln_view_open(pack, size, &view));
    KILN_TRY(kiln_view_check_index(view));
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        const kiln_image_record *record = kiln_view_image(view, i);
        void *bytes;
        if (strcmp(kiln_view_string(view, record->target), target) != 0)
            continue;
        KILN_TRY(kiln_view_decode(view, i, &bytes));
        if (print)
            puts(kiln_hash_hex(kiln_hash_bytes(bytes, record->size)).text);
        free(bytes);
    }
    kiln_view_close(view);
    return KILN_OK;
}

int main(int argc, char **argv) {
    int status;
    if (argc < 3 || kiln_enable_model() != KILN_OK || kiln_enable_extreme() != KILN_OK)
        return 2;
    if (decode_target(argv[1], argv[2], true) != KILN_OK) {
        puts(kiln_last_error());
        return 1;
    }
    if (argc == 3)
        return 0;
    pid_t child = fork();
    if (child == 0)
        _exit(decode_target(argv[1], argv[2], false) != KILN_OK);
    return waitpid(child, &status, 0) != child || status != 0;
}
