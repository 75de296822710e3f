/* The slice of Metal that kiln uses, through the Objective-C runtime's C functions. So the loader
 * needs no SDK to build, and a program no framework to link. */
#ifndef KILN_METAL_API_H
#define KILN_METAL_API_H

#include "error.h"

#include <stdbool.h>

#define KILN_METAL_FRAMEWORK "/System/Library/Frameworks/Metal.framework/Metal"

enum { KILN_MTLResourceStorageModeShared = 0 };
enum { KILN_MTLCommandBufferStatusCompleted = 4, KILN_MTLCommandBufferStatusError = 5 };

typedef struct {
    uint64_t width, height, depth;
} kiln_metal_size;

/* dlsym finds them all through Metal, which depends on libobjc and libdispatch. */
#define KILN_METAL_NAMES                                                           \
    "!MTLCopyAllDevices\0!objc_msgSend\0!sel_registerName\0!objc_getClass\0"       \
    "!objc_autoreleasePoolPush\0!objc_autoreleasePoolPop\0!dispatch_data_create\0" \
    "!dispatch_release\0"

typedef struct {
    void *(*copy_devices)(void);
    void (*send)(void);
    void *(*selector)(const char *name);
    void *(*class_named)(const char *name);
    void *(*pool_push)(void);
    void (*pool_pop)(void *pool);
    void *(*data_create)(const void *bytes, size_t size, void *queue, void *destructor);
    void (*data_release)(void *data);
} kiln_metal_functions;

extern kiln_metal_functions kiln_metal;

/* objc_msgSend takes its arguments as the method does, so it is called by the method's own type. */
#define KILN_METAL_UNWRAP(...) __VA_ARGS__
// NOLINTBEGIN(bugprone-macro-parentheses): they are types
#define KILN_METAL_SEND(result, object, name, types, ...)                  \
    ((result(*)(void *, void *, KILN_METAL_UNWRAP types))kiln_metal.send)( \
        object, kiln_metal.selector(name), __VA_ARGS__)
#define KILN_METAL_GET(result, object, name) \
    ((result(*)(void *, void *))kiln_metal.send)(object, kiln_metal.selector(name))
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
#define KILN_METAL_RETURN_POOLED(call)       \
    do {                                     \
        void *pool = kiln_metal.pool_push(); \
        kiln_status pooled_status = (call);  \
        kiln_metal.pool_pop(pool);           \
        return pooled_status;                \
    } while (0)

#endif
