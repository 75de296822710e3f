/* runtime/base/os.h on Windows. */
#include "win32.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(kiln_lock) == sizeof(SRWLOCK), "a kiln_lock is an SRWLOCK");

void kiln_lock_acquire(kiln_lock *lock) {
    AcquireSRWLockExclusive((SRWLOCK *)lock);
}

void kiln_lock_release(kiln_lock *lock) {
    ReleaseSRWLockExclusive((SRWLOCK *)lock);
}

bool kiln_win32_widen(const char *text, wchar_t out[KILN_PATH_BYTES]) {
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, text, -1, out, KILN_PATH_BYTES);
}

static bool narrow(const wchar_t *text, char *out, int capacity) {
    return WideCharToMultiByte(CP_UTF8, 0, text, -1, out, capacity, NULL, NULL);
}

kiln_win32_message kiln_win32_describe(DWORD error) {
    kiln_win32_message message;
    wchar_t wide[sizeof message.text];
    char words[sizeof message.text - 32];
    if (!FormatMessageW(FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                            FORMAT_MESSAGE_MAX_WIDTH_MASK,
                        NULL, error, 0, wide, ARRAYSIZE(wide), NULL) ||
        !narrow(wide, words, sizeof words))
        *words = 0;
    size_t length = strlen(words);
    while (length && strchr(" .", words[length - 1]))
        words[--length] = 0;
    snprintf(message.text, sizeof message.text, "%s%sWindows error %lu", words, length ? ": " : "",
             error);
    return message;
}

/* Windows hands out copies, so each distinct value is kept, as getenv's are. */
static const char *keep(const char *value) {
    static kiln_lock lock = KILN_LOCK_INITIALIZER;
    static struct kept {
        struct kept *next;
        char text[];
    } * all;
    kiln_lock_acquire(&lock);
    struct kept *found = all;
    while (found && strcmp(found->text, value) != 0)
        found = found->next;
    if (!found && (found = malloc(sizeof *found + strlen(value) + 1))) {
        memcpy(found->text, value, strlen(value) + 1);
        found->next = all;
        all = found;
    }
    kiln_lock_release(&lock);
    return found ? found->text : NULL;
}

/* A value too long to be a path counts as unset. */
const char *kiln_os_environment(const char *name) {
    char value[KILN_PATH_BYTES];
    wchar_t wide_name[KILN_PATH_BYTES], wide[KILN_PATH_BYTES];
    DWORD length = kiln_win32_widen(name, wide_name)
                       ? GetEnvironmentVariableW(wide_name, wide, ARRAYSIZE(wide))
                       : 0;
    return length && length < ARRAYSIZE(wide) && narrow(wide, value, sizeof value) ? keep(value)
                                                                                   : NULL;
}

static kiln_status last_failure(void) {
    return KILN_FAIL(KILN_ERROR_IO, "%s", kiln_win32_describe(GetLastError()).text);
}

static kiln_status map_open_file(HANDLE file, void **out, size_t *out_size) {
    BY_HANDLE_FILE_INFORMATION info;
    if (GetFileType(file) != FILE_TYPE_DISK || !GetFileInformationByHandle(file, &info) ||
        (info.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) ||
        !(info.nFileSizeHigh | info.nFileSizeLow))
        return KILN_FAIL(KILN_ERROR_IO, KILN_NOT_A_FILE);
    HANDLE mapping = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
    if (!mapping)
        return last_failure();
    *out_size = (size_t)info.nFileSizeHigh << 32 | info.nFileSizeLow;
    *out = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, *out_size);
    kiln_status status = *out ? KILN_OK : last_failure();
    CloseHandle(mapping);
    return status;
}

kiln_status kiln_os_map(const char *path, void **out, size_t *out_size) {
    wchar_t wide[KILN_PATH_BYTES];
    if (!kiln_win32_widen(path, wide))
        return KILN_FAIL(KILN_ERROR_IO, "a path must be UTF-8, of fewer than %d characters",
                         KILN_PATH_BYTES);
    /* Backup semantics let a folder open, to be told apart from a file that access is denied to. */
    HANDLE file = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL,
                              OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return last_failure();
    kiln_status status = map_open_file(file, out, out_size);
    CloseHandle(file);
    return status;
}

void kiln_os_unmap(void *bytes, size_t size) {
    (void)size;
    UnmapViewOfFile(bytes);
}

bool kiln_win32_module_file(HMODULE module, char out[KILN_PATH_BYTES]) {
    wchar_t wide[KILN_PATH_BYTES];
    DWORD length = GetModuleFileNameW(module, wide, ARRAYSIZE(wide));
    return length && length < ARRAYSIZE(wide) && narrow(wide, out, KILN_PATH_BYTES);
}

kiln_status kiln_os_module_path(const void *address, char out[KILN_PATH_BYTES]) {
    HMODULE module;
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                                GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            address, &module) ||
        !kiln_win32_module_file(module, out))
        return KILN_FAIL(KILN_ERROR_NOT_FOUND, KILN_NO_MODULE);
    for (; *out; out++)
        if (*out == '\\')
            *out = '/';
    return KILN_OK;
}

void kiln_os_stay_loaded(void) {
    static const wchar_t here[1];
    HMODULE self;
    GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, here,
                       &self);
}
