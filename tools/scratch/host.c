/* Scratch on the CPU. Relocations give the call graph, but not the scopes within a function, so all
 * of a function's own requests count as live during each of its calls. */
#include "scratch.h"

#include <stdlib.h>

static const char marker[] = "_ZN4kiln6detail7requestILm";

/* The marker's symbol goes on "<bytes>ELm<alignment>E". */
static event request_of(const char *symbol) {
    char *at;
    uint64_t bytes = strtoull(symbol + strlen(marker), &at, 10);
    return (event){.kind = EVENT_REQUEST,
                   .bytes = bytes,
                   .align = str_starts(at, "ELm") ? strtoull(at + strlen("ELm"), NULL, 10) : 0};
}

static void add_events(const elf_file *object, span relocations, routine **by_section,
                       routine *to) {
    strings requests = {0}, calls = {0};
    for (cursor in = cursor_at(relocations, 0); cursor_more(&in);) {
        Elf64_Rela next;
        cursor_copy(&in, &next, sizeof next);
        size_t index = ELF64_R_SYM(next.r_info);
        const elf_section *section =
            index < object->symbols.count ? object->symbols.at[index].section : NULL;
        const routine *callee = section ? by_section[section - object->sections.at] : NULL;
        if (callee && str_starts(callee->name, marker))
            PUSH(requests, callee->name);
        else if (callee)
            PUSH(calls, callee->name);
    }
    EACH(i, requests)
        PUSH(to->events, request_of(requests.at[i]));
    EACH(i, calls)
        PUSH(to->events, (event){.kind = EVENT_CALL, .name = calls.at[i]});
    EACH(i, requests)
        PUSH(to->events, (event){.kind = EVENT_RELEASE});
}

bool scratch_plan_object(const elf_file *object, program *out) {
    bool any = false;
    *out = (program){0};
    EACH(i, object->symbols)
        any = any || str_starts(object->symbols.at[i].name, marker);
    if (!any)
        return true;
    routine **by_section = mem_alloc(object->sections.count * sizeof(routine *));
    EACH(i, object->symbols) {
        const elf_symbol *symbol = &object->symbols.at[i];
        if (elf_symbol_is(symbol, STT_FUNC) && !by_section[symbol->section - object->sections.at])
            by_section[symbol->section - object->sections.at] =
                program_add(out, symbol->name, false);
    }
    EACH(i, object->sections) {
        const elf_section *section = &object->sections.at[i];
        if (section->header.sh_type == SHT_RELA &&
            section->header.sh_info < object->sections.count && by_section[section->header.sh_info])
            add_events(object, section->bytes, by_section, by_section[section->header.sh_info]);
    }
    return program_plan(out, false);
}
