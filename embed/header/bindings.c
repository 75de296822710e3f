#include "bindings.h"

#include "header_c.h"
#include "header_cxx.h"

static const struct {
    const char *suffix;
    span (*write)(library *lib);
    bool linkable_only;
} files[] = {{.suffix = ".h", .write = header_write_c},
             {.suffix = ".hpp", .write = header_write_cxx},
             {.suffix = "_ffi.h", .write = header_write_ffi_header, .linkable_only = true},
             {.suffix = "_ffi.c", .write = header_write_ffi_source, .linkable_only = true}};

span library_write_header(library *lib) {
    return header_write_c(lib);
}

bool library_write_bindings(library *lib, const char *folder, bool linkable) {
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (linkable || !files[i].linkable_only)
            TRY(file_update(str_format("%s/%s%s", folder, lib->name, files[i].suffix),
                            files[i].write(lib)));
    return true;
}
