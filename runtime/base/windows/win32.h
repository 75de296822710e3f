/* What the Windows files share: the system's header, and its text as UTF-8. */
#ifndef KILN_WIN32_H
#define KILN_WIN32_H

#include "os.h"

#include <stdbool.h>

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* These fail as Windows does, with the cause in GetLastError(). */
bool kiln_win32_widen(const char *text, wchar_t out[KILN_PATH_BYTES]);
bool kiln_win32_module_file(HMODULE module, char out[KILN_PATH_BYTES]);

typedef struct {
    char text[256];
} kiln_win32_message;

kiln_win32_message kiln_win32_describe(DWORD error);

#endif
