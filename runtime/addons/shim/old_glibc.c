/* The shared shim must load under glibc 2.17, whichever built it. It asks for no symbol versions,
 * and brings the few functions that were macros then, or that new headers rename. */
#include <stdint.h>
#include <sys/syscall.h>

enum { CURRENT_FOLDER = -100, NO_FOLLOW = 0x100 };

/* The C library's headers would rename these very definitions. */
long syscall(long number, ...);
uintmax_t strtoumax(const char *text, char **end, int base);
unsigned long strtoul(const char *text, char **end, int base);
long strtol(const char *text, char **end, int base);

/* On both processors, glibc's struct stat is the kernel's. */
int fstat(int file, void *out) {
    return (int)syscall(SYS_fstat, file, out);
}

int fstatat(int folder, const char *path, void *out, int flags) {
    return (int)syscall(SYS_newfstatat, folder, path, out, flags);
}

int stat(const char *path, void *out) {
    return fstatat(CURRENT_FOLDER, path, out, 0);
}

int lstat(const char *path, void *out) {
    return fstatat(CURRENT_FOLDER, path, out, NO_FOLLOW);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): glibc 2.38's names */
uintmax_t __isoc23_strtoumax(const char *text, char **end, int base) {
    return strtoumax(text, end, base);
}

unsigned long __isoc23_strtoul(const char *text, char **end, int base) {
    return strtoul(text, end, base);
}

long __isoc23_strtol(const char *text, char **end, int base) {
    return strtol(text, end, base);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
