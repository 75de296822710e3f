#include "host_constructors.h"

#include "elf_file.h"

#include <stdlib.h>

/* Priorities up to this one are kept for the compiler's own use: the sanitizers and gcov. */
enum { LAST_RESERVED_PRIORITY = 100 };

/* Such a section is named .init_array or .fini_array, and then perhaps a dot and a priority. */
static bool lists_users_functions(const elf_section *section) {
    if (section->header.sh_type != SHT_INIT_ARRAY && section->header.sh_type != SHT_FINI_ARRAY)
        return false;
    const char *dot = strrchr(section->name, '.');
    if (!dot)
        return false;
    return dot == section->name || strtoul(dot + 1, NULL, 10) > LAST_RESERVED_PRIORITY;
}

bool host_drop_constructors(span object, span *out) {
    elf_file file;
    buffer copy = {0};
    TRY(elf_parse(object, &file));
    buf_add(&copy, object.data, object.size);
    EACH(i, file.sections) {
        Elf64_Shdr header = file.sections.at[i].header;
        if (!lists_users_functions(&file.sections.at[i]))
            continue;
        /* Linkers know the list by its type and by its name, which here loses its leading dot. */
        header.sh_type = SHT_PROGBITS;
        header.sh_name++;
        memcpy(copy.data + file.header.e_shoff + i * sizeof header, &header, sizeof header);
    }
    *out = buf_span(&copy);
    return true;
}
