#include "object.h"

#include "kiln.h"

uint64_t pieces_size(pieces list) {
    uint64_t size = 0;
    EACH(i, list)
        size += list.at[i].size;
    return size;
}

span object_data(const object_plan *plan) {
    buffer data = {0};
    buf_add(&data, &(kiln_library){.size = pieces_size(plan->pack)}, sizeof(kiln_library));
    buf_zeros(&data, plan->decoders.count * sizeof(uint64_t));
    return buf_span(&data);
}

object_imports object_list_imports(const object_plan *plan) {
    object_imports imports = {0};
    if (plan->opener)
        PUSH(imports, (object_import){offsetof(kiln_library, decoder), plan->opener});
    if (plan->link_check)
        PUSH(imports, (object_import){offsetof(kiln_library, link_check), plan->link_check});
    EACH(i, plan->decoders)
        PUSH(imports, (object_import){(uint32_t)(sizeof(kiln_library) + i * sizeof(uint64_t)),
                                      plan->decoders.at[i]});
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
