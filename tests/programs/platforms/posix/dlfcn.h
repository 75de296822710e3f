/* As much of dlfcn.h as lets tests/programs/loader.c build for Windows. */
#ifndef POSIX_DLFCN_H
#define POSIX_DLFCN_H

#include <string.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

enum { RTLD_NOW = 2, RTLD_NOLOAD = 4 };

static inline void *dlopen(const char *path, int flags) {
    return flags & RTLD_NOLOAD ? GetModuleHandleA(path) : LoadLibraryA(path);
}

static inline void *dlsym(void *library, const char *name) {
    FARPROC function = GetProcAddress(library, name);
    void *address;
    memcpy(&address, &function, sizeof address);
    return address;
}

#endif
