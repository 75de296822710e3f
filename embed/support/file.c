#include "file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK = 1 << 16 };

/* Newest first. A signal's handler reads the list, so a name is complete before it is linked in. */
typedef struct temporary {
    struct temporary *older;
    char name[];
} temporary;

static temporary *_Atomic temporaries;
static _Atomic unsigned temporary_count;

static bool system_failure(const char *action, const char *path) {
    return FAIL("%s: cannot %s: %s", path, action, strerror(errno));
}

static void remove_temporaries(void) {
    for (const temporary *next = temporaries; next; next = next->older)
        unlink(next->name);
}

static void on_signal(int number) {
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

const char *file_temporary(const char *path, const char *extension) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    unsigned number = temporary_count++;
    if (number == 0) {
        atexit(remove_temporaries);
        signal(SIGXFSZ, SIG_IGN); /* a size limit then fails the write, like a full disk */
        for (size_t i = 0; i < COUNT_OF(signals); i++)
            if (signal(signals[i], on_signal) == SIG_IGN)
                signal(signals[i], SIG_IGN);
    }
    const char *name =
        str_format("%s/kiln-tmp-%ld-%u%s", path_folder(path), (long)getpid(), number, extension);
    temporary *added =
        malloc(sizeof *added + strlen(name) + 1); /* it outlives the command's pool */
    if (!added)
        return name;
    memcpy(added->name, name, strlen(name) + 1);
    added->older = temporaries;
    while (!atomic_compare_exchange_weak(&temporaries, &added->older, added)) {
    }
    return name;
}

static bool read_all(int file, const char *path, span *out) {
    struct stat info;
    if (fstat(file, &info) != 0)
        return system_failure("read it", path);
    char *data = NULL;
    size_t size = 0;
    for (size_t capacity = 0;;) {
        if (size + 1 >= capacity) { /* at the start, and whenever a pipe has filled the block */
            size_t known = size > (size_t)info.st_size ? size : (size_t)info.st_size;
            if (S_ISCHR(info.st_mode) || known > FILE_MAX_BYTES)
                return FAIL("%s: kiln reads files of up to 64 GiB, and no devices", path);
            capacity = data ? known + known / 2 + CHUNK : known + 2;
            data = mem_try_resize(data, capacity);
            if (!data)
                return FAIL("%s: out of memory: kiln reads a file whole, and this one has %zu "
                            "bytes or more",
                            path, known);
        }
        ssize_t got = read(file, data + size, capacity - size - 1);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return system_failure("read it", path);
        size += got < 0 ? 0 : (size_t)got;
    }
    data[size] = 0;
    *out = (span){data, size};
    return true;
}

bool file_refuse_lfs_pointer(const char *path, span bytes) {
    return !span_starts(bytes, "version https://git-lfs") ||
           FAIL("%s: this is a git-lfs pointer, not the file itself; run `git lfs pull`", path);
}

bool file_read(const char *path, span *out) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return system_failure("open it", path);
    bool ok = read_all(file, path, out);
    close(file);
    return ok;
}

bool file_make_parents(const char *path) {
    char *folder = path_folder(path);
    if (file_exists(folder))
        return true;
    for (char *end = folder + 1;; end++) {
        char kept = *end;
        if (kept && kept != '/')
            continue;
        *end = 0;
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            return system_failure("create the folder", folder);
        if (!kept)
            return true;
        *end = kept;
    }
}

static bool write_to(const char *path, pieces contents) {
    FILE *file = fopen(path, "wbe");
    if (!file)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < contents.count; i++)
        ok = !contents.at[i].size || fwrite(contents.at[i].data, contents.at[i].size, 1, file) == 1;
    return fclose(file) == 0 && ok;
}

bool file_write_pieces(const char *path, pieces contents) {
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (exists && !S_ISREG(info.st_mode)) /* /dev/stdout, say, which must not be replaced */
        return write_to(path, contents) || system_failure("write it", path);
    const char *destination = exists ? path_real(path) : path;
    TRY(file_make_parents(destination));
    const char *pending = file_temporary(destination, "");
    if (!write_to(pending, contents) || rename(pending, destination) != 0)
        return system_failure("write it", path);
    return true;
}

static bool has_contents(const char *path, pieces contents) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    static char chunk[CHUNK];
    bool same = true;
    EACH(i, contents) {
        for (size_t done = 0; same && done < contents.at[i].size; done += CHUNK) {
            size_t left = contents.at[i].size - done, size = left < CHUNK ? left : CHUNK;
            same = fread(chunk, size, 1, file) == 1 &&
                   memcmp(chunk, contents.at[i].data + done, size) == 0;
        }
    }
    same = same && fgetc(file) == EOF;
    fclose(file);
    return same;
}

bool file_update_pieces(const char *path, pieces contents) {
    return has_contents(path, contents) || file_write_pieces(path, contents);
}

bool file_write(const char *path, span bytes) {
    return file_write_pieces(path, (pieces){&bytes, 1});
}

bool file_update(const char *path, span bytes) {
    return file_update_pieces(path, (pieces){&bytes, 1});
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

bool file_set_time(const char *path, const struct timespec *time) {
    struct timespec both[2] = {{0, UTIME_NOW}, {0, UTIME_NOW}};
    if (time)
        both[1] = *time;
    return utimensat(AT_FDCWD, path, both, 0) == 0 || system_failure("set its time", path);
}

bool file_time(const char *path, struct timespec *out) {
    struct stat info;
    if (stat(path, &info) != 0)
        return system_failure("read its time", path);
    *out = info.st_mtim;
    return true;
}

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path) {
    const char *base = path_base(path);
    return base == path ? str_format(".") : str_slice(path, base - (base - 1 != path));
}

const char *path_real(const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? str_format("%s", resolved) : path;
}

char *path_extension(const char *path) {
    const char *dot = strrchr(path_base(path), '.');
    return str_lower(dot ? dot + 1 : "");
}

bool file_is_folder(const char *path) {
    return file_exists(str_format("%s/.", path));
}

bool file_rename(const char *from, const char *to) {
    return rename(from, to) == 0 || system_failure("write it", to);
}
