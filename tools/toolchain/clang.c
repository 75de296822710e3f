#include "clang.h"

#include "file.h"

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

static bool find_linker(recipe_draft *draft, link_need need, found_clang *clang) {
    strings names = STRINGS(str_format("%s/ld.lld", path_folder(path_real(clang->path))),
                            str_format("ld.lld-%u", clang->major), "ld.lld");
    EACH(i, names) {
        clang->linker = recipe_program(draft, names.at[i]);
        if (!clang->linker)
            continue;
        TRY(recipe_version(draft, STRINGS(clang->linker), true, &clang->linker_version));
        unsigned major = recipe_parse_version(clang->linker_version, "LLD ") / 1000;
        if (need == LINK_OBJECTS || major >= clang->major)
            return true;
    }
    return FAIL("it needs %s; install lld-%u",
                need == LINK_OBJECTS ? "ld.lld to link code objects"
                                     : "an ld.lld as new as itself to link relocatable code",
                clang->major);
}

bool clang_open(recipe_draft *draft, const char *path, link_need need, found_clang *out) {
    const char *version;
    TRY(recipe_version(draft, STRINGS(path), true, &version));
    *out = (found_clang){.path = path,
                         .version = str_slice(version, version + strcspn(version, "\n")),
                         .major = recipe_parse_version(version, "clang version ") / 1000};
    return need == LINK_NOTHING || find_linker(draft, need, out);
}

static bool knows(const char *clang, const char *processor) {
    buffer known = {0};
    TRY(process_run(
        STRINGS(clang, "--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"),
        &known));
    return strings_have(str_split(known.data, " \t\r\n"), processor);
}

bool clang_find_back_end(recipe_draft *draft, const char *processor, link_need need,
                         found_clang *out) {
    strings names = clang_names(draft);
    EACH(i, names) {
        const char *path = recipe_program(draft, names.at[i]);
        if (path && knows(path, processor) && clang_open(draft, path, need, out))
            return true;
    }
    return FAIL("no clang here knows %s; install clang-19 and lld-19 or later, or set KILN_CLANG",
                processor);
}

/* Any clang that has the AMD back end knows gfx900. */
bool clang_configure_any(recipe_draft *draft) {
    found_clang clang;
    if (!clang_find_back_end(draft, "gfx900", LINK_NOTHING, &clang))
        return FAIL("LLVM IR needs clang 15 or later, and there is none; install clang-19 and "
                    "lld-19, or set KILN_CLANG");
    recipe_put(draft, "clang", STRINGS(clang.path, "-Wno-unused-command-line-argument", "-S"));
    return true;
}
