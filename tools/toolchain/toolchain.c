#include "toolchain.h"

#include <stdio.h>

const toolchain *toolchain_of(kiln_vendor vendor) {
    return vendor == KILN_VENDOR_CUDA    ? &cuda_toolchain
           : vendor == KILN_VENDOR_HIP   ? &hip_toolchain
           : vendor == KILN_VENDOR_METAL ? &metal_toolchain
                                         : &host_toolchain;
}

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
                      targets_suggestion(target->name), vendor_name(target->target.vendor));
}

bool job_is_behind(const job *step, const char *program) {
    EACH(i, step->launcher)
        if (str_equal(path_base(step->launcher.at[i]), program))
            return true;
    return false;
}

bool job_run(const job *step, const char *command, strings arguments, bool quiet) {
    strings argv = {0};
    buffer output = {0};
    strings line = record_values(step->recipe, command);
    /* A compiler cache has nothing to offer other programs, and sccache refuses to run them. */
    bool cache = job_is_behind(step, "ccache") || job_is_behind(step, "sccache");
    if (!cache ||
        !(str_ends(command, "-link") || strings_have(line, "rtc") ||
          str_equal(path_extension(step->source), "py") ||
          step->target.vendor == KILN_VENDOR_HOST || step->target.vendor == KILN_VENDOR_METAL))
        strings_add(&argv, step->launcher);
    strings_add(&argv, line);
    strings_add(&argv, arguments);
    if (step->verbose) {
        puts(process_command_line(argv));
        fflush(stdout);
    }
    if (process_run(argv, quiet ? &output : NULL))
        return true;
    return FAIL("%s%s%s", fail_message(), output.size ? "\n" : "", buf_str(&output));
}

bool job_produce(const job *step, const char *command, strings arguments, const char *extension,
                 bool quiet, span *out) {
    const char *path = file_temporary(step->output, extension);
    strings all = {0};
    strings_add(&all, arguments);
    strings_add(&all, STRINGS("-o", path));
    return job_run(step, command, all, quiet) && file_read(path, out);
}
