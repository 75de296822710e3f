#include "platform.h"

#include "text.h"

static const link_platform platforms[][2] = {
    {{"x86_64-linux", SYSTEM_LINUX, false}, {"aarch64-linux", SYSTEM_LINUX, true}},
    {{"x86_64-windows", SYSTEM_WINDOWS, false}, {"aarch64-windows", SYSTEM_WINDOWS, true}},
    {{"x86_64-macos", SYSTEM_MACOS, false}, {"aarch64-macos", SYSTEM_MACOS, true}},
};

const link_platform *platform_native(void) {
#ifdef __APPLE__
    const link_platform *pair = platforms[SYSTEM_MACOS];
#else
    const link_platform *pair = platforms[SYSTEM_LINUX];
#endif
#if defined(__x86_64__)
    return &pair[0];
#elif defined(__aarch64__)
    return &pair[1];
#else
#error "kiln runs on x86-64 and AArch64"
#endif
}

bool platform_parse(const char *text, const link_platform **out) {
    static const struct {
        const char *word;
        operating_system system;
    } systems[] = {{"-linux", SYSTEM_LINUX},
                   {"-windows", SYSTEM_WINDOWS},
                   {"-mingw", SYSTEM_WINDOWS},
                   {"-macos", SYSTEM_MACOS},
                   {"-darwin", SYSTEM_MACOS}};
    const char *triple = str_lower(text);
    span processor = {triple, strcspn(triple, "-")};
    bool aarch64 = span_in(processor, " aarch64 arm64 ");
    bool wide = !str_ends(triple, "x32") && !str_ends(triple, "ilp32") && !strchr(triple, ' ') &&
                (aarch64 || span_in(processor, " x86_64 amd64 "));
    for (size_t i = 0; wide && i < COUNT_OF(systems); i++) {
        if (strstr(triple, systems[i].word)) {
            *out = &platforms[systems[i].system][aarch64];
            return true;
        }
    }
    return FAIL("'%s' is no platform that kiln writes archives for; use x86_64 or aarch64, then "
                "-linux, -windows or -macos",
                text);
}
