/* runtime/base/dynlib.h on Windows. The default search would take a driver from the program's
 * folder, the current folder or PATH, where anyone may have left one. So every load is by absolute
 * path, and finds its dependencies only beside it and in System32. */
#include "dynlib.h"

#include "win32.h"

#include <psapi.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static bool is_absolute(const wchar_t *path) {
    return (path[0] == L'\\' && path[1] == L'\\') ||
           (path[0] && path[1] == L':' && path[2] == L'\\');
}

/* `name` goes after the `used` characters that `path` already has. */
static void try_open(wchar_t path[2 * KILN_PATH_BYTES], size_t used, const char *name,
                     kiln_dynlib *out) {
    bool valid = kiln_win32_widen(name, path + used);
    for (wchar_t *c = path; valid && *c; c++)
        if (*c == L'/')
            *c = L'\\';
    if (!valid || !is_absolute(path)) {
        kiln_error_append(" %s (refused: it is no absolute path)", name);
        return;
    }
    DWORD mode = 0; /* a damaged file must not bring up a dialog */
    SetThreadErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX, &mode);
    out->handle =
        LoadLibraryExW(path, NULL, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_SYSTEM32);
    DWORD error = GetLastError();
    SetThreadErrorMode(mode, NULL);
    bool exists = GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES;
    out->installed |= exists;
    if (!out->handle)
        kiln_error_append(" %s%s (%s)", used ? "System32\\" : "", name,
                          !exists ? "not found"
                          : error == ERROR_MOD_NOT_FOUND
                              ? "a DLL that it needs is neither beside it nor in System32"
                              : kiln_win32_describe(error).text);
}

/* amdhip64.dll, amdhip64_6.dll, or amdhip64_6-1a2b3c4d.dll as a wheel renames it. */
static bool is_copy_of(const char *stem, const char *path) {
    const char *file = strrchr(path, '\\');
    if (!file || _strnicmp(file + 1, stem, strlen(stem)) != 0)
        return false;
    const char *rest = file + 1 + strlen(stem);
    rest += *rest == '_' ? 1 + strspn(rest + 1, "0123456789") : 0;
    return *rest == '.' || *rest == '-';
}

static HMODULE find_loaded(const char *stem) {
    HMODULE *modules = NULL, found = NULL;
    DWORD size = 0, needed = 0;
    /* Another thread may load more between the two calls. */
    while (K32EnumProcessModules(GetCurrentProcess(), modules, size, &needed) && needed > size) {
        free(modules);
        size = 2 * needed;
        modules = calloc(size, 1);
        if (!modules)
            return NULL;
    }
    char path[KILN_PATH_BYTES];
    for (size_t i = 0; !found && i < size / sizeof(HMODULE) && modules[i]; i++)
        if (kiln_win32_module_file(modules[i], path) && is_copy_of(stem, path))
            GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                   GET_MODULE_HANDLE_EX_FLAG_PIN,
                               (const wchar_t *)modules[i], &found);
    free(modules);
    return found;
}

kiln_status kiln_dynlib_open(const kiln_vendor_library *library, kiln_dynlib *out) {
    const char *chosen = kiln_os_environment(library->variable);
    wchar_t path[2 * KILN_PATH_BYTES];
    *out = (kiln_dynlib){0};
    kiln_error_set("no driver: tried");
    if (chosen) {
        try_open(path, 0, chosen, out);
        kiln_error_append(", as %s says", library->variable);
    } else {
        size_t used = GetSystemDirectoryW(path, KILN_PATH_BYTES) % KILN_PATH_BYTES;
        path[used++] = L'\\';
        out->handle = find_loaded(library->stem);
        KILN_EACH_FILE(name, library) {
            if (!out->handle)
                try_open(path, used, name, out);
        }
        kiln_error_append("; install the driver, or set %s to its path", library->variable);
    }
    out->installed |= out->handle != NULL;
    return out->handle ? KILN_OK : KILN_ERROR_NO_DRIVER;
}

void *kiln_dynlib_symbol(void *handle, const char *name) {
    FARPROC function = GetProcAddress(handle, name);
    void *address;
    memcpy(&address, &function, sizeof address);
    return address;
}

const char *kiln_dynlib_path(void *handle) {
    static _Thread_local char path[KILN_PATH_BYTES];
    return kiln_win32_module_file(handle, path) ? path : "the driver library";
}
