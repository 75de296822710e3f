#include "header_c.h"

#include "header_types.h"

/* How a file has the functions. */
typedef struct {
    const char *linkage;
    bool bodies;
} function_style;

// clang-format off
static const char includes[] =
    "\n"
    "#include <kiln.h>\n"
    "#include <stdbool.h>\n"
    "#include <stddef.h>\n"
    "#include <stdint.h>\n"
    "\n";

static const char begin_c[] = "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
static const char end_c[] = "\n#ifdef __cplusplus\n}\n#endif\n";

static const char archive_symbols[] =
    "\n"
    "#ifdef _WIN32\n"
    "#define $_SHARED(type, name) __declspec(selectany) type name\n"
    "#else\n"
    "#define $_SHARED(type, name) extern type name; __attribute__((weak, used)) type name\n"
    "#pragma GCC visibility push(hidden)\n"
    "#endif\n"
    "#ifdef $_NO_ARCHIVE\n"
    "$_SHARED(kiln_library, @_kiln_detached_`) = $_ZERO;\n"
    "#define $_ARCHIVE (&@_kiln_detached_`)\n"
    "#define $_LIBRARY $_ARCHIVE\n"
    "#else\n"
    "/* If the linker misses these, this header and the archive are from different builds. */\n"
    "extern kiln_library @_kiln_archive, @_header_expects_interface_`;\n"
    "$_SHARED(char, @_archive_has_interface_`) = 0;\n"
    "#define $_ARCHIVE (&@_kiln_archive)\n"
    "#define $_LIBRARY (&@_header_expects_interface_`)\n"
    "#endif\n"
    "#ifndef _WIN32\n"
    "#pragma GCC visibility pop\n"
    "#endif\n";

#define ON_THE_PACK(call) \
    "kiln_pack *pack;\n" \
    "    kiln_status status = @_kiln_pack(&pack);\n" \
    "    return status != KILN_OK ? status : " call ";"

static const struct {
    const char *comment, *head, *body;
    bool linkable_only;
} library_functions[] = {
    {.comment = "The startup check: the pack has this header's interface. Starts no driver.",
     .head = "kiln_status @_check(void)",
     .body = "return kiln_library_check($_ARCHIVE, $_LIBRARY, \"@\", $_INTERFACE);"},
    {.comment = "The startup check for bindings that are kept apart from the build. Pass the\n"
                " * $_INTERFACE that they were made from.",
     .head = "kiln_status @_kiln_check_interface(const char *expected)",
     .body = "return kiln_library_check($_ARCHIVE, $_LIBRARY, \"@\", expected ? expected : \"\");",
     .linkable_only = true},
    {.comment = "Opens the best device that this library has images for. A driver that is installed but\n"
                " * broken is an error, not a reason to use the CPU. Pair it with kiln_device_close.",
     .head = "kiln_status @_kiln_device_open(kiln_device **out)",
     .body = "return kiln_library_device_open($_LIBRARY, out);"},
    {.comment = "The library's pack, for the kiln_pack_ functions. The library owns it.",
     .head = "kiln_status @_kiln_pack(kiln_pack **out)",
     .body = "return kiln_library_pack($_LIBRARY, out);"},
    {.comment = "Checks an open pack's interface, then launches from it. Keep it open until\n"
                " * @_kiln_unload. No other thread may be using the library.",
     .head = "kiln_status @_kiln_attach(kiln_pack *pack)",
     .body = "return kiln_library_attach($_LIBRARY, pack, \"@\", $_INTERFACE);"},
    {.comment = "Unloads the archive's modules, or lets go of an attached pack. As for kiln_pack_close,\n"
                " * the library must be idle. It loads again on its next use.",
     .head = "void @_kiln_unload(void)",
     .body = "kiln_library_unload($_LIBRARY);"},
    {.comment = "kiln_pack_preload on the library's pack.",
     .head = "kiln_status @_kiln_preload(kiln_device *device)",
     .body = ON_THE_PACK("kiln_pack_preload(device, pack)")},
    {.comment = "kiln_pack_check_device on the library's pack.",
     .head = "kiln_status @_kiln_check_device(kiln_device *device)",
     .body = ON_THE_PACK("kiln_pack_check_device(device, pack)")},
    {.comment = "kiln_kernel_find on the library's pack.",
     .head = "kiln_status @_kiln_kernel(const char *name, kiln_kernel **out)",
     .body = ON_THE_PACK("kiln_kernel_find(pack, name, out)")},
    {.comment = "kiln_global_find on the library's pack.",
     .head = "kiln_status @_kiln_global(kiln_device *device, const char *name, void **out, size_t *out_bytes)",
     .body = ON_THE_PACK("kiln_global_find(device, pack, name, out, out_bytes)")},
};
// clang-format on

static void write_launcher(header *state, size_t index, function_style style) {
    const entity *kernel = state->lib->kernels.at[index];
    buffer *out = &state->out, checks = {0};
    strings arguments = {0};
    map scope = {0};
    buf_format(out,
               "\n/* %s */\n%skiln_status %s(kiln_device *kiln_dev, const kiln_launch_config "
               "*kiln_cfg",
               header_comment(kernel->name), style.linkage, state->launchers.at[index]);
    EACH(i, kernel->declared->params) {
        field param = kernel->declared->params.at[i];
        const char *local = header_local_name(param.name, "arg", i, &scope);
        bool untyped = param.type->kind == TYPE_UNTYPED;
        buf_format(out, ",\n    %s", header_declare(state, param.type, local));
        PUSH(arguments, untyped ? "NULL" : str_format("&%s", local));
        if (!untyped)
            continue;
        buf_format(out, " /* %zu bytes */", (size_t)param.type->size);
        buf_format(&checks,
                   "    if ((kiln_result = kiln_library_argument(%s_LIBRARY, %zu, %zu, %s, "
                   "&kiln_args[%zu])) != KILN_OK)\n        return kiln_result;\n",
                   state->macro, index, i, local, i);
    }
    if (!style.bodies) {
        buf_text(out, ");\n");
        return;
    }
    buf_format(out, ") {\n    void *kiln_args[] = {%s};\n",
               arguments.count ? str_join(arguments, ", ") : "NULL");
    if (checks.size)
        buf_format(out, "    kiln_status kiln_result;\n%s", checks.data);
    buf_format(
        out, "    return kiln_library_launch(kiln_dev, %s_LIBRARY, kiln_cfg, kiln_args, %zu);\n}\n",
        state->macro, index);
}

/* Programs exist that call the first of several static instances by the name without its module. */
static void write_short_names(header *state) {
    map seen = {0};
    EACH(i, state->lib->kernels) {
        const entity *kernel = state->lib->kernels.at[i];
        const char *source = kernel->spelled.source;
        if (!kernel->declared->internal || !strchr(source, '<') ||
            !str_starts(kernel->name, str_format("%s@", source)))
            continue;
        const char *name = str_format("%s_%s", state->prefix, name_identifier(source));
        if (map_tally(&seen, source) == 1 && map_tally(&state->taken, name) == 1)
            buf_format(&state->out, "\n#define %s %s\n", name, state->launchers.at[i]);
    }
}

static void write_functions(header *state, function_style style) {
    for (size_t i = 0; i < COUNT_OF(library_functions); i++) {
        if (library_functions[i].linkable_only && *style.linkage)
            continue;
        header_expand(state, str_format("\n/* %s */\n%s%s", library_functions[i].comment,
                                        style.linkage, library_functions[i].head));
        header_expand(state, style.bodies ? str_format(" {\n    %s\n}\n", library_functions[i].body)
                                          : ";\n");
    }
    EACH(i, state->launchers)
        write_launcher(state, i, style);
}

span header_write_c(library *lib) {
    header state = header_open(lib);
    header_expand(&state, "/* Generated by kiln. Do not edit. */\n#ifndef $_H\n#define $_H\n");
    header_expand(&state, includes);
    header_write_macros(&state);
    header_expand(&state, begin_c);
    header_expand(&state, archive_symbols);
    header_expand(&state, end_c);
    header_write_types(&state);
    write_functions(&state, (function_style){.linkage = "static inline ", .bodies = true});
    write_short_names(&state);
    buf_text(&state.out, "\n#endif\n");
    return buf_span(&state.out);
}

span header_write_ffi_header(library *lib) {
    header state = header_open(lib);
    state.for_bindgen = true;
    header_expand(&state, "/* Generated by kiln. Do not edit. The functions are in the library's "
                          "_ffi archive. */\n#ifndef $_FFI_H\n#define $_FFI_H\n");
    header_expand(&state, includes);
    header_write_macros(&state);
    header_write_types(&state);
    header_expand(&state, begin_c);
    write_functions(&state, (function_style){.linkage = ""});
    header_expand(&state, end_c);
    buf_text(&state.out, "\n#endif\n");
    return buf_span(&state.out);
}

span header_write_ffi_source(library *lib) {
    header state = header_open(lib);
    buf_format(&state.out, "/* Generated by kiln. Do not edit. */\n#include \"%s_ffi.h\"\n",
               lib->name);
    header_expand(&state, archive_symbols);
    write_functions(&state, (function_style){.linkage = "", .bodies = true});
    return buf_span(&state.out);
}
