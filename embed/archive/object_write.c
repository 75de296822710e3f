/* Chooses the object format. */
#include "object.h"

pieces object_write(const object_plan *plan) {
    operating_system system = plan->platform->system;
    return system == SYSTEM_LINUX     ? object_write_elf(plan)
           : system == SYSTEM_WINDOWS ? object_write_coff(plan)
                                      : object_write_macho(plan);
}
