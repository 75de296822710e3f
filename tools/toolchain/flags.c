#include "flags.h"

#include "file.h"

span toolchain_defines(strings pairs) {
    buffer text = {0};
    EACH(i, pairs) {
        const char *equals = strchr(pairs.at[i], '=');
        buf_format(&text, "#define %s %s\n", str_slice(pairs.at[i], equals), equals + 1);
    }
    return buf_span(&text);
}

/* Config goes through a header, since nvcc and hipcc mangle commas and quotes in -D. */
bool toolchain_add_flags(recipe_draft *draft, const char *vendor_flags, strings *argv) {
    strings pairs = {0};
    if (!settings_parse_config(recipe_text(draft, "config"), &pairs))
        return FAIL_IN(str_format("%s.config", draft->from->library));

    if (pairs.count) {
        const char *path = str_format("%s/config.h", path_folder(draft->path));
        TRY(file_update(path, toolchain_defines(pairs)));
        recipe_file(draft, path);
        strings_add(argv, STRINGS("-include", path));
    }
    strings_add(argv, STRINGS("-I", str_format("%s/share/kiln/include/device", process_prefix())));
    recipe_environment(draft, "CPATH");
    recipe_environment(draft, "CPLUS_INCLUDE_PATH");
    strings_add(argv, recipe_setting(draft, "flags"));
    strings_add(argv, recipe_setting(draft, vendor_flags));
    return true;
}

strings toolchain_code_flags(recipe_draft *draft, const char *vendor_flags) {
    strings all = recipe_setting(draft, "flags"), kept = {0};
    strings_add(&all, recipe_setting(draft, vendor_flags));
    EACH(i, all) {
        const char *flag = all.at[i];
        if (span_in(str_span(flag), " -I -D -U -include -isystem -iquote "))
            i++;
        else if (!(*flag == '-' && flag[1] && strchr("IDU", flag[1])) &&
                 !str_starts(flag, "-isystem"))
            PUSH(kept, flag);
    }
    return kept;
}

bool toolchain_wants_werror(recipe_draft *draft) {
    return settings_is_on(recipe_text(draft, "werror"));
}

bool toolchain_note_werror(recipe_draft *draft) {
    bool wanted = toolchain_wants_werror(draft);
    recipe_put(draft, "werror", STRINGS(wanted ? "1" : ""));
    return wanted;
}

bool toolchain_is_relocatable(recipe_draft *draft) {
    return settings_is_on(recipe_text(draft, "relocatable"));
}

const char *toolchain_skip_hint(const build_target *target) {
    return str_format("%sTo build without this vendor, say so: make KILN_SKIP=%s",
                      targets_suggestion(target->name), kiln_vendor_name(target->target.vendor));
}
