#include "wrappers.h"

#include "contract.h"

#include <stdlib.h>

static const gpu_runtime runtimes[] = {
    {.wrapper_section = ".nvFatBinSegment",
     .wrapper_magic = KILN_CUDA_WRAPPER_MAGIC,
     .register_function = "__cudaRegisterFatBinary",
     .marker_field = offsetof(kiln_shim_marker, cuda_register)},
    {.wrapper_section = ".hipFatBinSegment",
     .wrapper_magic = KILN_HIP_WRAPPER_MAGIC,
     .register_function = "__hipRegisterFatBinary",
     .marker_field = offsetof(kiln_shim_marker, hip_register)},
};

static const char read_directly[] = "the file's own code or data refers to it";

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int modules_by_address(const void *left, const void *right) {
    return compare_numbers(((const device_module *)left)->start,
                           ((const device_module *)right)->start);
}

static int wrappers_by_address(const void *left, const void *right) {
    return compare_numbers(((const module_wrapper *)left)->address,
                           ((const module_wrapper *)right)->address);
}

static int against_module(const void *address, const void *item) {
    const device_module *holder = item;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < holder->start ? -1 : wanted >= holder->end;
}

static device_module *module_around(const device_code *code, uint64_t address) {
    if (!code->modules.count)
        return NULL;
    return bsearch(&address, code->modules.at, code->modules.count, sizeof *code->modules.at,
                   against_module);
}

static module_wrapper *wrapper_at(const device_code *code, uint64_t address) {
    module_wrapper key = {.address = address};
    if (!code->wrappers.count)
        return NULL;
    return bsearch(&key, code->wrappers.at, code->wrappers.count, sizeof key, wrappers_by_address);
}

static bool read_modules(const elf_section *section, device_code *out) {
    offload_containers row = {0};
    TRY(offload_read_row(section->bytes, &row));
    uint64_t base = section->header.sh_addr;
    EACH(i, row) {
        const char *end = i + 1 < row.count ? row.at[i + 1].bytes.data
                                            : section->bytes.data + section->bytes.size;
        PUSH(out->modules,
             (device_module){.container = row.at[i],
                             .start = base + (uint64_t)(row.at[i].bytes.data - section->bytes.data),
                             .end = base + (uint64_t)(end - section->bytes.data)});
    }
    return true;
}

static void read_wrappers(const binary *file, const elf_section *section,
                          const gpu_runtime *runtime, device_code *out) {
    for (size_t at = 0; at + sizeof(kiln_fatbin_wrapper) <= section->bytes.size;) {
        cursor in = cursor_at(section->bytes, at);
        uint64_t magic = cursor_little(&in, 4), address = section->header.sh_addr + at;
        if (magic == KILN_SHRUNK_WRAPPER_MAGIC) {
            PUSH(out->shrunk, address);
            at += sizeof(kiln_fatbin_wrapper);
            continue;
        }
        if (magic != runtime->wrapper_magic || address % KILN_SHRUNK_ALIGN) {
            at += KILN_SHRUNK_ALIGN;
            continue;
        }
        at += sizeof(kiln_fatbin_wrapper);
        uint64_t fatbin = binary_pointer(file, address + offsetof(kiln_fatbin_wrapper, fatbin));
        device_module *holder = module_around(out, fatbin);
        if (!holder) /* nvcc -rdc also keeps each object's unlinked code, in another section */
            continue;
        if (fatbin != holder->start)
            holder->pinned = read_directly;
        holder->wrappers++;
        PUSH(out->wrappers, (module_wrapper){.address = address,
                                             .runtime = runtime,
                                             .module = holder,
                                             .starts_section = address == section->header.sh_addr});
    }
}

static bool holds_data(const elf_section *section) {
    return section_is_loaded(&section->header) && section->header.sh_type == SHT_PROGBITS;
}

bool wrappers_find(const binary *file, device_code *out) {
    *out = (device_code){0};
    EACH(i, file->elf.sections)
        if (holds_data(&file->elf.sections.at[i]) && offload_is_section(&file->elf.sections.at[i]))
            TRY(read_modules(&file->elf.sections.at[i], out));
    SORT(out->modules, modules_by_address);
    for (size_t i = 1; i < out->modules.count; i++)
        if (out->modules.at[i].start < out->modules.at[i - 1].end)
            return FAIL("its ELF sections overlap; fetch or build it again");
    EACH(i, file->elf.sections) {
        const elf_section *section = &file->elf.sections.at[i];
        for (size_t r = 0; r < COUNT_OF(runtimes); r++)
            if (holds_data(section) && str_equal(section->name, runtimes[r].wrapper_section))
                read_wrappers(file, section, &runtimes[r], out);
    }
    SORT(out->wrappers, wrappers_by_address);
    return true;
}

static bool imports(const binary *file, const char *name) {
    EACH(i, file->symbols)
        if (file->symbols.at[i].entry.st_shndx == SHN_UNDEF &&
            str_equal(file->symbols.at[i].name, name))
            return true;
    return false;
}

bool wrappers_import_runtime(const binary *file) {
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        if (imports(file, runtimes[i].register_function))
            return true;
    return false;
}

/* ---- who uses the addresses ---- */

typedef struct {
    uint64_t function;   /* the static shim's, or 0 */
    VEC(uint64_t) slots; /* that the dynamic linker fills with the imported function's address */
    bool reachable;
} registration;

typedef struct {
    const binary *file;
    device_code *code;
    registration registrations[COUNT_OF(runtimes)];
} search;

static registration find_registration(const binary *file, const gpu_runtime *runtime) {
    registration found = {.reachable = true};
    const elf_section *marker = binary_section(file, KILN_SHIM_STATIC_SECTION);
    if (marker) {
        cursor in = cursor_at(marker->bytes, runtime->marker_field);
        int32_t distance;
        cursor_copy(&in, &distance, sizeof distance);
        found.function =
            marker->header.sh_addr + runtime->marker_field + (uint64_t)(int64_t)distance;
        return found;
    }
    found.reachable = imports(file, runtime->register_function);
    EACH(i, file->relocations) {
        const Elf64_Rela *next = &file->relocations.at[i];
        if (str_equal(file->symbols.at[ELF64_R_SYM(next->r_info)].name, runtime->register_function))
            PUSH(found.slots, next->r_offset);
    }
    return found;
}

static machine_code code_at(const binary *file, uint64_t address) {
    const Elf64_Dyn *table = binary_dynamic(file, DT_PLTGOT);
    return (machine_code){.bytes = binary_bytes_at(file, address),
                          .address = address,
                          .base = table ? table->d_un.d_ptr : 0};
}

static bool goes_to(const binary *file, machine_call call, const registration *wanted) {
    uint64_t slot = call.target;
    if (!call.through_slot) {
        if (wanted->function && call.target == wanted->function)
            return true;
        slot = file->machine->stub_slot(code_at(file, call.target));
    }
    EACH(i, wanted->slots)
        if (wanted->slots.at[i] == slot)
            return true;
    return wanted->function && binary_pointer(file, slot) == wanted->function;
}

/* Bytes that only look like a call seldom lead to code. */
static bool is_real_call(const binary *file, machine_call call) {
    EACH(i, file->segments) {
        const Elf64_Phdr *load = &file->segments.at[i];
        if (load->p_type == PT_LOAD && call.target - load->p_vaddr < load->p_filesz)
            return call.transfers && (load->p_flags & (call.through_slot ? PF_W : PF_X));
    }
    return false;
}

/* gcc's start-up code takes the address of an empty table, which may be where the wrappers start.
 * It does so in two short functions just before the one that it lists in .fini_array. */
static bool is_start_up_code(const binary *file, uint64_t address) {
    enum { BOTH_FUNCTIONS = 128 };
    const elf_section *list = binary_section(file, ".fini_array");
    for (size_t at = 0; list && at < list->bytes.size; at += sizeof(uint64_t))
        if (binary_pointer(file, list->header.sh_addr + at) - address < BOTH_FUNCTIONS)
            return true;
    return false;
}

static void note_instruction(void *context, uint64_t next, uint64_t target) {
    const search *state = context;
    /* Bytes that only look like an instruction often point somewhere into so large a section. */
    device_module *holder = module_around(state->code, target);
    if (holder && holder->start == target)
        holder->pinned = read_directly;
    module_wrapper *wrapper = wrapper_at(state->code, target);
    if (!wrapper || (wrapper->starts_section && is_start_up_code(state->file, next)))
        return;
    machine_calls calls = state->file->machine->first_calls(code_at(state->file, next));
    EACH(i, calls) {
        if (goes_to(state->file, calls.at[i], &state->registrations[wrapper->runtime - runtimes])) {
            wrapper->registered = true;
            return;
        }
        if (is_real_call(state->file, calls.at[i]))
            break;
    }
    wrapper->used_otherwise = true;
}

/* `place` holds a pointer to `target`. */
static void note_pointer(device_code *code, uint64_t place, uint64_t target) {
    device_module *holder = module_around(code, target);
    module_wrapper *wrapper = wrapper_at(code, target);
    if (holder && !wrapper_at(code, place - offsetof(kiln_fatbin_wrapper, fatbin)))
        holder->pinned = read_directly;
    if (wrapper)
        wrapper->used_otherwise = true;
}

/* Without a relocation to mark it, any aligned word may be a pointer. */
static void scan_words(device_code *code, const elf_section *section) {
    uint64_t base = section->header.sh_addr;
    cursor in = cursor_at(section->bytes, round_up(base, sizeof(uint64_t)) - base);
    while (cursor_more(&in)) {
        uint64_t place = base + in.at, word = cursor_little(&in, sizeof word);
        const device_module *holder = module_around(code, word);
        if (!holder || holder->start == word)
            note_pointer(code, place, word);
    }
}

static void scan_sections(search *state) {
    const binary *file = state->file;
    bool absolute = file->elf.header.e_type == ET_EXEC;
    EACH(i, file->elf.sections) {
        const elf_section *section = &file->elf.sections.at[i];
        uint64_t flags = section->header.sh_flags;
        if (!holds_data(section) || offload_is_section(section))
            continue;
        machine_code code = code_at(file, section->header.sh_addr);
        code.bytes = section->bytes;
        if (flags & SHF_EXECINSTR)
            file->machine->scan(code, absolute, note_instruction, state);
        else if (absolute || (file->has_packed_relocations && (flags & SHF_WRITE)))
            scan_words(state->code, section);
    }
}

static void note_exports(const binary *file, device_code *code) {
    EACH(i, file->symbols) {
        const elf_symbol *symbol = &file->symbols.at[i];
        /* hipcc -fgpu-rdc shares one bundle among its objects under this name. */
        if (!symbol->section || !symbol->entry.st_shndx ||
            str_starts(symbol->name, "__hip_fatbin") ||
            ELF64_ST_BIND(symbol->entry.st_info) == STB_LOCAL)
            continue;
        device_module *holder = NULL;
        const module_wrapper *wrapper = wrapper_at(code, symbol->entry.st_value);
        if (offload_is_section(symbol->section))
            holder = module_around(code, symbol->entry.st_value);
        else if (wrapper && str_equal(symbol->section->name, wrapper->runtime->wrapper_section))
            holder = wrapper->module;
        if (holder)
            holder->pinned = "the file exports a symbol for it";
    }
}

void wrappers_pin(const binary *file, device_code *code) {
    search state = {.file = file, .code = code};
    for (size_t i = 0; i < COUNT_OF(runtimes); i++)
        state.registrations[i] = find_registration(file, &runtimes[i]);
    scan_sections(&state);
    EACH(i, file->relocations)
        note_pointer(code, file->relocations.at[i].r_offset,
                     binary_relocation_target(file, &file->relocations.at[i]));
    note_exports(file, code);
    EACH(i, code->wrappers) {
        const module_wrapper *wrapper = &code->wrappers.at[i];
        /* The first wrapper's address is also the end of the data before it. */
        bool explained = wrapper->starts_section && wrapper->registered;
        if (wrapper->used_otherwise && !explained)
            wrapper->module->pinned = "the file hands it to something other than the runtime";
        if (!state.registrations[wrapper->runtime - runtimes].reachable)
            wrapper->module->pinned = "its runtime is linked statically";
    }
    EACH(i, code->modules)
        if (!code->modules.at[i].wrappers)
            code->modules.at[i].pinned = "nothing registers it with the runtime";
}
