/* The slice of Metal that kiln uses, through the Objective-C runtime's C functions. So the loader
 * needs no SDK to build, and a program no framework to link. */
#ifndef KILN_METAL_API_H
#define KILN_METAL_API_H

#include "error.h"

#include <stdbool.h>

enum { KILN_MTLResourceStorageModeShared = 0 };
enum { KILN_MTLCommandBufferStatusCompleted = 4, KILN_MTLCommandBufferStatusError = 5 };

typedef struct {
    uint64_t width, height, depth;
} kiln_metal_size;

/* dlsym finds them all through Metal, which depends on libobjc and libdispatch. */
typedef struct {
    void *(*MTLCopyAllDevices)(void);
    void (*objc_msgSend)(void);
    void *(*sel_registerName)(const char *name);
    void *(*objc_getClass)(const char *name);
    void *(*objc_autoreleasePoolPush)(void);
    void (*objc_autoreleasePoolPop)(void *pool);
    void *(*dispatch_data_create)(const void *bytes, size_t size, void *queue, void *destructor);
    void (*dispatch_release)(void *data);
} kiln_metal_functions;

extern kiln_metal_functions kiln_metal;

/* objc_msgSend takes its arguments as the method does, so it is called by the method's own type. */
#define KILN_METAL_UNWRAP(...) __VA_ARGS__
// NOLINTBEGIN(bugprone-macro-parentheses): they are types
#define KILN_METAL_SEND(result, object, name, types, ...)                          \
    ((result(*)(void *, void *, KILN_METAL_UNWRAP types))kiln_metal.objc_msgSend)( \
        object, kiln_metal.sel_registerName(name), __VA_ARGS__)
#define KILN_METAL_GET(result, object, name) \
    ((result(*)(void *, void *))kiln_metal.objc_msgSend)(object, kiln_metal.sel_registerName(name))
// NOLINTEND(bugprone-macro-parentheses)

static inline void kiln_metal_release(void *object) {
    KILN_METAL_GET(void, object, "release");
}

/* An NSString's text, until the pool is drained. */
static inline const char *kiln_metal_text(void *string) {
    const char *text = KILN_METAL_GET(const char *, string, "UTF8String");
    return text ? text : "no reason given";
}

static inline kiln_status kiln_metal_failure(const char *what, void *error) {
    return KILN_FAIL(KILN_ERROR_DRIVER, "%s failed: %s", what,
                     kiln_metal_text(KILN_METAL_GET(void *, error, "localizedDescription")));
}

/* Runs a call in an autorelease pool, since the calling thread need not have one. */
#define KILN_METAL_RETURN_POOLED(call)                      \
    do {                                                    \
        void *pool = kiln_metal.objc_autoreleasePoolPush(); \
        kiln_status pooled_status = (call);                 \
        kiln_metal.objc_autoreleasePoolPop(pool);           \
        return pooled_status;                               \
    } while (0)

#endif
