/* What the driver doubles tell the tests about imports, and what they share in doing them.
 *
 * Device N has the UUID and LUID whose bytes are all N + 1, and sits on PCI bus 0xa3 + N.
 * DOUBLE_UUID and DOUBLE_LUID, in hex, replace the last device's. */
#ifndef SHARING_H
#define SHARING_H

#include <stdint.h>

/* Exported as `sharing_state`. */
typedef struct {
    int live;   /* imports, mappings and surfaces that have not been destroyed */
    int device; /* on which the latest import was made */
    int type;
    unsigned flags;
    uint64_t size, image_offset;
    char image[64]; /* the latest one mapped, in words */
    uint64_t value, key;
    unsigned timeout_ms;
    int waits, signals;
} sharing_counters;

/* The contents of a descriptor that timeline_shim.c exports. */
typedef struct {
    char magic[8];
    void *device, *semaphore;
    void (*wait)(void *device, void *semaphore, uint64_t value);
    void (*signal)(void *device, void *semaphore, uint64_t value);
} exported_timeline;
#define TIMELINE_MAGIC "timeline"

#ifdef DOUBLE_H
#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

sharing_counters sharing_state;

/* An imported memory object or semaphore, or an image in one. */
typedef struct {
    char *mapping, *bytes;
    size_t mapped, size, width;
    exported_timeline timeline;
} imported;

static inline void double_id(int device, char *out, size_t size) {
    char names[DOUBLE_MOST_DEVICES][64];
    const char *chosen = getenv(size == 16 ? "DOUBLE_UUID" : "DOUBLE_LUID");
    memset(out, device + 1, size);
    for (size_t i = 0; chosen && device == double_device_count(names) - 1 && i < size; i++)
        out[i] = (char)strtol((char[]){chosen[2 * i], chosen[2 * i + 1], 0}, NULL, 16);
}

/* NULL for a handle that is not open. lavapipe's memory files start with their size, and the
 * offset of the memory. */
static inline imported *double_import(int device, int type, int fd, void *handle, uint64_t size,
                                      unsigned flags) {
    imported made = {.size = size};
#ifdef _WIN32
    (void)fd;
    DWORD information;
    bool kmt = type == 3 || type == (size ? 7 : 8);
    if (kmt != !GetHandleInformation(handle, &information))
        return NULL;
    made.bytes = size ? calloc(size, 1) : NULL;
#else
    (void)handle;
    struct stat file;
    if (fstat(fd, &file) != 0 || (uint64_t)file.st_size < size)
        return NULL;
    if (size) {
        made.mapped = (size_t)file.st_size;
        made.mapping = mmap(NULL, made.mapped, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        const size_t *header = (const size_t *)made.mapping;
        made.bytes = made.mapping + (header[0] == made.mapped ? header[1] : 0);
    } else if (pread(fd, &made.timeline, sizeof made.timeline, 0) < 0) {
        return NULL;
    }
#endif
    sharing_state.live++;
    sharing_state.device = device;
    sharing_state.type = type;
    sharing_state.size = size;
    sharing_state.flags = flags;
    return memcpy(malloc(sizeof made), &made, sizeof made);
}

static inline void double_destroy(imported *object) {
#ifdef _WIN32
    free(object->bytes);
#else
    if (object->mapping)
        munmap(object->mapping, object->mapped);
#endif
    free(object);
    sharing_state.live--;
}
#endif
#endif
