#include "clang.h"

enum { NEWEST_CLANG = 26, OLDEST_CLANG = 15 };

const char *clang_rocm_folder(recipe_draft *draft) {
    const char *chosen = recipe_environment(draft, "ROCM_PATH");
    return *chosen ? chosen : "/opt/rocm";
}

strings clang_names(recipe_draft *draft) {
    strings names = recipe_setting(draft, "KILN_CLANG");
    if (names.count)
        return names;
    for (int major = NEWEST_CLANG; major >= OLDEST_CLANG; major--)
        PUSH(names, str_format("clang-%d", major));
    strings_add(&names,
                STRINGS(str_format("%s/llvm/bin/clang", clang_rocm_folder(draft)), "clang"));
    return names;
}

const char *clang_find_back_end(recipe_draft *draft, const char *processor) {
    strings names = clang_names(draft);
    EACH(i, names) {
        const char *clang = recipe_program(draft, names.at[i]);
        buffer known = {0};
        if (clang &&
            process_run(
                STRINGS(clang, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"),
                &known) &&
            strings_have(str_split(known.data, " \t\r\n"), processor))
            return clang;
    }
    return NULL;
}

/* Any clang that has the AMD back end knows gfx900. */
bool clang_configure_any(recipe_draft *draft) {
    const char *clang = clang_find_back_end(draft, "gfx900");
    if (!clang)
        return FAIL("LLVM IR needs clang 15 or later, and there is none; install clang-19 and "
                    "lld-19, or set KILN_CLANG");
    recipe_put(draft, "clang", STRINGS(clang, "-Wno-unused-command-line-argument", "-S"));
    return true;
}
