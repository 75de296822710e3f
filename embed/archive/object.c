#include "object.h"

#include "kiln.h"

pieces object_write(const object_plan *plan) {
    operating_system system = plan->platform->system;
    return system == SYSTEM_LINUX     ? object_write_elf(plan)
           : system == SYSTEM_WINDOWS ? object_write_coff(plan)
                                      : object_write_macho(plan);
}

uint64_t pieces_size(pieces list) {
    uint64_t size = 0;
    EACH(i, list)
        size += list.at[i].size;
    return size;
}

object_imports object_list_imports(const object_plan *plan) {
    object_imports imports = {0};
    if (plan->needs)
        PUSH(imports, (object_import){offsetof(kiln_library, decoder), plan->needs});
    if (plan->link_check)
        PUSH(imports, (object_import){offsetof(kiln_library, link_check), plan->link_check});
    return imports;
}

pieces object_join(span head, const object_plan *plan, span tail) {
    pieces file = {0};
    PUSH(file, head);
    EACH(i, plan->pack)
        PUSH(file, plan->pack.at[i]);
    PUSH(file, tail);
    return file;
}
