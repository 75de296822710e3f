/* The hash finds damage, but someone who can write to the folder could forge it. So the folder and
 * each file must belong to the user, and be closed to others' writing. Everything goes through the
 * folder's descriptor, so the folder that was checked is the one that is used. */
#include "cache.h"

#include "block.h"
#include "log.h"
#include "os.h"

/* Naming this function links this file, and with it the decoder. */
kiln_status kiln_enable_extreme(void) {
    kiln_block_decoder *volatile linked = kiln_decode_extreme;
    (void)linked;
    return KILN_OK;
}

#ifdef _WIN32

/* The checks above would need access control lists here, so Windows has no cache. */
bool kiln_cache_read(kiln_hash content, void *out, size_t size) {
    (void)content;
    (void)out;
    (void)size;
    return false;
}

void kiln_cache_write(kiln_hash content, const void *bytes, size_t size) {
    (void)content;
    (void)bytes;
    (void)size;
}

#else

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

#define IMAGE_SUFFIX ".image"
#define TEMPORARY_SUFFIX ".partial"

enum {
    DEFAULT_MEGABYTES = 1024,
    HASH_DIGITS = 32,
    NAME_BYTES = 80,
    DISK_BLOCK = 4096,
    HOUR = 3600,
};

static bool folder_path(char out[KILN_PATH_BYTES]) {
    const char *chosen = kiln_os_environment("KILN_CACHE");
    const char *caches = kiln_os_environment("XDG_CACHE_HOME");
    const char *home = kiln_os_environment("HOME");
    int length = -1;
    if (chosen && strcmp(chosen, "off") == 0)
        return false;
    if (chosen && *chosen)
        length = snprintf(out, KILN_PATH_BYTES, "%s", chosen);
    else if (caches && *caches == '/')
        length = snprintf(out, KILN_PATH_BYTES, "%s/kiln/images", caches);
    else if (home && *home == '/')
        length = snprintf(out, KILN_PATH_BYTES, "%s/.cache/kiln/images", home);
    return length > 0 && length < KILN_PATH_BYTES;
}

static uint64_t size_limit(void) {
    const char *text = kiln_os_environment("KILN_CACHE_MB");
    uint64_t megabytes = 0;
    size_t digits = text ? strspn(text, "0123456789") : 0;
    if (!digits || digits > 9 || text[digits])
        return (uint64_t)DEFAULT_MEGABYTES << 20;
    for (size_t i = 0; i < digits; i++)
        megabytes = 10 * megabytes + (uint64_t)(text[i] - '0');
    return megabytes << 20;
}

static bool is_private(const struct stat *info) {
    return info->st_uid == geteuid() && !(info->st_mode & (S_IWGRP | S_IWOTH));
}

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = 0;
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    mkdir(path, S_IRWXU);
}

/* -1 if there is no cache to use. */
static int open_folder(bool create) {
    char path[KILN_PATH_BYTES];
    struct stat info;
    if (!folder_path(path))
        return -1;
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 && errno == ENOENT && create) {
        make_folders(path);
        folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    }
    if (folder < 0 || (fstat(folder, &info) == 0 && is_private(&info)))
        return folder;
    kiln_log("the cache %s is not used, since other users can write to it", path);
    close(folder);
    return -1;
}

static bool read_all(int file, char *out, size_t size) {
    while (size) {
        ssize_t done = read(file, out, size);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        out += done;
        size -= (size_t)done;
    }
    return true;
}

static bool read_file(int file, kiln_hash content, void *out, size_t size) {
    struct stat info;
    if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode) || !is_private(&info))
        return false;
    if ((uint64_t)info.st_size != size || !read_all(file, out, size))
        return false;
    /* The time says which files to drop first. A warm start should seldom write. */
    if (time(NULL) - info.st_mtime > HOUR)
        futimens(file, NULL);
    return kiln_hash_equal(content, kiln_hash_bytes(out, size));
}

bool kiln_cache_read(kiln_hash content, void *out, size_t size) {
    char name[NAME_BYTES];
    int folder = open_folder(false);
    if (folder < 0)
        return false;
    snprintf(name, sizeof name, "%s" IMAGE_SUFFIX, kiln_hash_hex(content).text);
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    close(folder);
    if (file < 0)
        return false;
    bool found = read_file(file, content, out, size);
    close(file);
    kiln_log("the cache's %s is %s", name, found ? "used" : "damaged or not private");
    return found;
}

/* ---- Keeping within the limit ---- */

typedef struct {
    char name[NAME_BYTES];
    time_t used;
    uint64_t size;
} entry;

typedef struct {
    entry *at;
    size_t count, capacity;
    uint64_t bytes;
} entry_list;

static uint64_t space_of(uint64_t size) {
    return (size + DISK_BLOCK - 1) / DISK_BLOCK * DISK_BLOCK;
}

/* KILN_CACHE may name a folder that has other files too, and those must never be removed. */
static bool is_ours(const char *name, const char *suffix) {
    size_t length = strlen(name);
    return length < NAME_BYTES && strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           strcmp(strrchr(name, '.') ? strrchr(name, '.') : "", suffix) == 0;
}

static bool add_entry(entry_list *list, const char *name, const struct stat *info) {
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 64;
        entry *grown = realloc(list->at, capacity * sizeof *grown);
        if (!grown)
            return false;
        list->at = grown;
        list->capacity = capacity;
    }
    entry *added = &list->at[list->count++];
    *added = (entry){.used = info->st_mtime, .size = space_of((uint64_t)info->st_size)};
    memcpy(added->name, name, strlen(name) + 1);
    list->bytes += added->size;
    return true;
}

/* Also removes what killed writers left behind. */
static bool list_images(int folder, entry_list *out) {
    int again = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = again < 0 ? NULL : fdopendir(again);
    if (!listing) {
        if (again >= 0)
            close(again);
        return false;
    }
    bool ok = true;
    for (const struct dirent *next; ok && (next = readdir(listing));) {
        struct stat info;
        bool image = is_ours(next->d_name, IMAGE_SUFFIX);
        if (!image && !is_ours(next->d_name, TEMPORARY_SUFFIX))
            continue;
        if (fstatat(folder, next->d_name, &info, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (image)
            ok = add_entry(out, next->d_name, &info);
        else if (time(NULL) - info.st_mtime > HOUR)
            unlinkat(folder, next->d_name, 0);
    }
    closedir(listing);
    return ok;
}

static int oldest_first(const void *left, const void *right) {
    time_t a = ((const entry *)left)->used, b = ((const entry *)right)->used;
    return (a > b) - (a < b);
}

static bool make_room(int folder, uint64_t size) {
    uint64_t limit = size_limit();
    entry_list list = {0};
    bool ok = size <= limit && list_images(folder, &list);
    if (ok && list.count && list.bytes > limit - size)
        qsort(list.at, list.count, sizeof *list.at, oldest_first);
    for (size_t i = 0; ok && i < list.count && list.bytes > limit - size; i++) {
        unlinkat(folder, list.at[i].name, 0);
        list.bytes -= list.at[i].size;
    }
    free(list.at);
    return ok;
}

/* ---- Writing ---- */

static bool write_all(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t done = write(file, bytes, size);
        if (done < 0 && errno == EINTR)
            continue;
        if (done <= 0)
            return false;
        bytes += done;
        size -= (size_t)done;
    }
    return true;
}

/* Racing writers each have a file of their own, and rename the same bytes into place. A file that a
 * crash leaves incomplete fails its hash, so there is no need to wait for the disk. */
static void write_file(int folder, kiln_hash content, const void *bytes, size_t size) {
    static atomic_uint serial;
    char name[NAME_BYTES], temporary[NAME_BYTES];
    kiln_hex hex = kiln_hash_hex(content);
    snprintf(name, sizeof name, "%s" IMAGE_SUFFIX, hex.text);
    snprintf(temporary, sizeof temporary, "%s-%ld-%u" TEMPORARY_SUFFIX, hex.text, (long)getpid(),
             serial++);
    int file =
        openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    bool written = write_all(file, bytes, size);
    if (close(file) != 0 || !written || renameat(folder, temporary, folder, name) != 0)
        unlinkat(folder, temporary, 0);
}

/* Writing past the process's limit on a file's size would end it with SIGXFSZ. */
static bool may_write(size_t size) {
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

void kiln_cache_write(kiln_hash content, const void *bytes, size_t size) {
    int folder = may_write(size) ? open_folder(true) : -1;
    if (folder < 0)
        return;
    if (make_room(folder, space_of(size)))
        write_file(folder, content, bytes, size);
    close(folder);
}

#endif
