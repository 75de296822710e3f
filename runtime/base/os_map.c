/* Mapped files on POSIX systems. */
#include "os.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

kiln_status kiln_os_map(const char *path, void **out, size_t *out_size) {
    /* O_NONBLOCK: opening a FIFO must fail below, not hang here. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;
    const char *why = NULL;
    if (file < 0 || fstat(file, &info) != 0) {
        why = strerror(errno);
    } else if (!S_ISREG(info.st_mode) || info.st_size == 0) {
        why = KILN_NOT_A_FILE;
    } else {
        *out_size = (size_t)info.st_size;
        void *bytes = mmap(NULL, *out_size, PROT_READ, MAP_PRIVATE, file, 0);
        if (bytes == MAP_FAILED)
            why = strerror(errno);
        else
            *out = bytes;
    }
    if (file >= 0)
        close(file);
    return why ? KILN_FAIL(KILN_ERROR_IO, "%s", why) : KILN_OK;
}
