/* The processor and operating system that a library's archive is linked for. */
#ifndef EMBED_PLATFORM_H
#define EMBED_PLATFORM_H

#include "fail.h"

typedef enum { SYSTEM_LINUX, SYSTEM_WINDOWS, SYSTEM_MACOS } operating_system;

typedef struct {
    const char *name; /* "aarch64-linux" */
    operating_system system;
    bool aarch64; /* else x86-64 */
} link_platform;

/* The one that this command runs on. */
const link_platform *platform_native(void);

/* Takes a platform's name, or a compiler's triple such as x86_64-w64-mingw32. */
bool platform_parse(const char *text, const link_platform **out);

#endif
