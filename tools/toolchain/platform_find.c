#include "platform_find.h"

/* What a compiler's -dumpmachine says, or NULL if that is no platform of kiln's. */
static const link_platform *platform_of_compiler(strings command) {
    strings argv = {0};
    buffer output = {0};
    strings_add(&argv, command);
    PUSH(argv, "-dumpmachine");
    /* A wrapper's chatter or a warning may come with the answer. */
    strings lines = process_run(argv, &output) ? str_split(buf_str(&output), "\r\n") : (strings){0};
    const link_platform *found = NULL;
    EACH(i, lines)
        platform_parse(lines.at[i], &found);
    return found;
}

bool platform_find(recipe_draft *draft, const link_platform **out) {
    const char *named = recipe_text(draft, "platform"), *tool;
    if (*named)
        return platform_parse(named, out) || FAIL_IN("KILN_PLATFORM");
    strings compiler;
    bool given = recipe_command(draft, "CC", (strings){0}, &compiler, &tool) ||
                 recipe_command(draft, "CXX", (strings){0}, &compiler, &tool);
    *out = given ? platform_of_compiler(compiler) : NULL;
    *out = *out ? *out : platform_native();
    return true;
}

bool platform_find_host(recipe_draft *draft, strings *out_compilers, const char **out_executor) {
    const link_platform *wanted;
    TRY(platform_find(draft, &wanted));
    if (wanted->system != SYSTEM_LINUX)
        return FAIL("the host target runs on Linux only, and this build is for %s; leave it out "
                    "with KILN_SKIP=host",
                    wanted->name);
    bool native = wanted == platform_native();
    strings given = recipe_setting(draft, "CXX");
    const link_platform *compiled = given.count ? platform_of_compiler(given) : NULL;
    if (compiled && compiled != wanted)
        return FAIL("this build is for %s, but CXX compiles for %s; set CXX to a compiler for %s",
                    wanted->name, compiled->name, wanted->name);
    *out_compilers = (strings){0};
    strings_add(out_compilers, native ? STRINGS("c++", "g++", "clang++")
                                      : STRINGS(str_format("%s-gnu-g++", wanted->name)));
    *out_executor = str_format("%s/lib/%s%slibkiln-host.a", process_prefix(),
                               native ? "" : wanted->name, native ? "" : "/");
    return recipe_file(draft, *out_executor) || native ||
           FAIL("host images for %s need %s; build and install kiln with CROSS=%s", wanted->name,
                *out_executor, wanted->name);
}
