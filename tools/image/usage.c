/* The cubin attributes and instruction bits here are undocumented. They were measured on ptxas 12
 * and 13, and the tests hold the results against `ptxas -v` and cuobjdump. */
#include "usage.h"

#include "ir.h"

enum {
    INFO_MIN_STACK = 0x12,
    INFO_REGISTERS = 0x2f,
    INFO_API_VERSION = 0x37,
    INFO_ANNOTATIONS = 0x55
};
enum { FIRST_MARKING_TOOLKIT = 126 };
enum { ANNOTATION_SPILL = 1, OPCODE_STORE_LOCAL = 0x387, FIRST_WIDE_INSTRUCTIONS = 70 };
enum { FIRST_RESERVED_SHARED = 90, RESERVED_SHARED_BYTES = 1024 };

static uint32_t figure(uint64_t value) {
    return value < KILN_NONE ? (uint32_t)value : KILN_NONE;
}

static void note_code(usage *kernel, span code) {
    kernel->of[USAGE_CODE_BYTES] = figure(code.size);
    kernel->code = kiln_hash_bytes(code.data, code.size);
}

typedef struct {
    const elf_file *file;
    unsigned architecture;
    map sections;
    struct function {
        VEC(uint32_t) callees;
        size_t visitor;
    } * functions; /* by symbol index */
} cubin;

static const elf_section *section_for(const cubin *in, const char *kind, const char *function) {
    static const elf_section absent = {.bytes = {"", 0}};
    const elf_section *found = map_get(&in->sections, str_format("%s.%s", kind, function));
    return found ? found : &absent;
}

/* ptxas marks each spill and reload by its offset. The instruction there gives its width. */
static uint64_t own_spills(const cubin *in, const elf_symbol *function) {
    static const uint8_t widths[] = {1, 1, 2, 2, 4, 8, 16, 32};
    uint64_t total = 0;
    cursor info = cursor_at(section_for(in, ".nv.info", function->name)->bytes, 0);
    for (cubin_attribute next; function->section && cubin_next_attribute(&info, &next);) {
        cursor marks = cursor_at(next.value, 0);
        while (next.id == INFO_ANNOTATIONS && cursor_more(&marks)) {
            uint64_t kind = cursor_little(&marks, 4);
            cursor code = cursor_at(function->section->bytes, cursor_little(&marks, 4));
            uint64_t low = cursor_little(&code, 8), high = cursor_little(&code, 8);
            if (kind != ANNOTATION_SPILL || code.overrun ||
                in->architecture < FIRST_WIDE_INSTRUCTIONS)
                return KILN_NONE;
            total += (low & 0xfff) == OPCODE_STORE_LOCAL ? widths[high >> 9 & 7] : 0;
        }
    }
    return total;
}

static bool marks_spills(const cubin *in, const char *kernel) {
    cursor info = cursor_at(section_for(in, ".nv.info", kernel)->bytes, 0);
    for (cubin_attribute next; cubin_next_attribute(&info, &next);) {
        cursor value = cursor_at(next.value, 0);
        if (next.id == INFO_API_VERSION)
            return cursor_little(&value, 4) >= FIRST_MARKING_TOOLKIT;
    }
    return false;
}

/* A whole program has its callees inside each kernel. After nvlink they stand apart. */
static uint32_t all_spills(const cubin *in, size_t kernel) {
    VEC(size_t) reached = {0};
    uint64_t total = 0;
    PUSH(reached, kernel);
    in->functions[kernel].visitor = kernel + 1;
    EACH(i, reached) {
        const struct function *next = &in->functions[reached.at[i]];
        total += own_spills(in, &in->file->symbols.at[reached.at[i]]);
        EACH(c, next->callees) {
            if (in->functions[next->callees.at[c]].visitor != kernel + 1)
                PUSH(reached, next->callees.at[c]);
            in->functions[next->callees.at[c]].visitor = kernel + 1;
        }
    }
    return figure(total);
}

/* Pairs of symbol indexes. A negative callee starts a list, and -1 is that of direct calls. */
static void read_calls(cubin *in) {
    size_t count = in->file->symbols.count;
    bool direct = false;
    in->functions = mem_alloc(count * sizeof *in->functions);
    cursor pairs = cursor_at(elf_section_bytes(in->file, ".nv.callgraph"), 0);
    while (cursor_more(&pairs)) {
        uint64_t caller = cursor_little(&pairs, 4), callee = cursor_little(&pairs, 4);
        if (callee > INT32_MAX)
            direct = callee == UINT32_MAX;
        else if (direct && caller < count && callee < count)
            PUSH(in->functions[caller].callees, (uint32_t)callee);
    }
}

static void read_registers_and_stacks(const elf_file *file, const map *kernels) {
    cursor info = cursor_at(elf_section_bytes(file, ".nv.info"), 0);
    for (cubin_attribute next; cubin_next_attribute(&info, &next);) {
        cursor pair = cursor_at(next.value, 0);
        uint64_t index = cursor_little(&pair, 4), value = cursor_little(&pair, 4);
        usage *kernel = !pair.overrun && index < file->symbols.count
                            ? map_get(kernels, file->symbols.at[index].name)
                            : NULL;
        if (kernel && (next.id == INFO_REGISTERS || next.id == INFO_MIN_STACK))
            kernel->of[next.id == INFO_REGISTERS ? USAGE_REGISTERS : USAGE_STACK_BYTES] =
                figure(value);
    }
}

static bool read_cubin(const elf_file *file, const kiln_target *target, const map *kernels) {
    unsigned architecture = target->number;
    cubin in = {.file = file, .architecture = architecture};
    EACH(i, file->sections)
        map_put(&in.sections, file->sections.at[i].name, &file->sections.at[i]);
    read_calls(&in);
    read_registers_and_stacks(file, kernels);
    EACH(i, file->symbols) {
        const elf_symbol *symbol = &file->symbols.at[i];
        usage *kernel = elf_symbol_is(symbol, STT_FUNC) ? map_get(kernels, symbol->name) : NULL;
        if (!kernel)
            continue;
        /* From sm_90, the section starts with what the driver keeps for itself. */
        uint64_t shared = section_for(&in, ".nv.shared", symbol->name)->header.sh_size;
        if (architecture >= FIRST_RESERVED_SHARED && shared >= RESERVED_SHARED_BYTES)
            shared -= RESERVED_SHARED_BYTES;
        kernel->of[USAGE_SHARED_BYTES] = figure(shared);
        if (marks_spills(&in, symbol->name))
            kernel->of[USAGE_SPILL_BYTES] = all_spills(&in, i);
        else if (kernel->of[USAGE_STACK_BYTES] == 0) /* they would have nowhere to go */
            kernel->of[USAGE_SPILL_BYTES] = 0;
        note_code(kernel, symbol->section->bytes);
    }
    return true;
}

static uint32_t member(msgpack_value entry, const char *key, unsigned unit) {
    msgpack_value value = msgpack_get(entry, key);
    return value.kind == MSGPACK_NUMBER ? figure((uint64_t)figure(value.number) * unit) : KILN_NONE;
}

static bool read_code_object(const elf_file *file, const kiln_target *target, const map *kernels) {
    (void)target;
    msgpack_value root, entries;
    bool has_functions = false;
    EACH(i, file->symbols) {
        const elf_symbol *symbol = &file->symbols.at[i];
        usage *kernel = map_get(kernels, symbol->name);
        if (kernel)
            note_code(kernel, elf_symbol_bytes(file, symbol));
        else if (elf_symbol_is(symbol, STT_FUNC))
            has_functions = true;
    }
    TRY(hsaco_read_metadata(file, &root, &entries));
    for (uint64_t i = 0; i < entries.number; i++) {
        msgpack_value entry = msgpack_next(&entries.contents);
        usage *kernel = map_get(kernels, span_str(msgpack_get(entry, ".name").text));
        if (!kernel)
            continue;
        kernel->of[USAGE_REGISTERS] = member(entry, ".vgpr_count", 1);
        kernel->of[USAGE_SCALAR_REGISTERS] = member(entry, ".sgpr_count", 1);
        /* Scalar registers spill into vector registers, not memory. */
        kernel->of[USAGE_SPILL_BYTES] = member(entry, ".vgpr_spill_count", 4);
        kernel->of[USAGE_STACK_BYTES] = member(entry, ".private_segment_fixed_size", 1);
        kernel->of[USAGE_SHARED_BYTES] = member(entry, ".group_segment_fixed_size", 1);
        /* The count leaves out callees, whose spills may be what the stack is for. */
        if (has_functions && kernel->of[USAGE_STACK_BYTES] && !kernel->of[USAGE_SPILL_BYTES])
            kernel->of[USAGE_SPILL_BYTES] = KILN_NONE;
    }
    return true;
}

/* nvcc numbers a function's labels and stack by its place in the file, which is no part of it. */
static kiln_hash hash_ptx(span code) {
    buffer text = {0};
    for (lexer in = lex_open(LANGUAGE_PTX, "", code); lex_more(&in); buf_char(&text, ' ')) {
        span word = lex_take(&in).text;
        size_t kept = word.size, resumed = word.size;
        if (span_starts(word, "$L__") || span_starts(word, "__local_depot")) {
            for (kept = 0; kept < word.size && !is_digit(word.data[kept]);)
                kept++;
            resumed = kept + strspn(word.data + kept, "0123456789");
        }
        buf_add(&text, word.data, kept);
        buf_add(&text, word.data + resumed, word.size - resumed);
    }
    kiln_hash hash = kiln_hash_bytes(text.data, text.size);
    mem_free(text.data);
    return hash;
}

static bool read_ptx(const image *from, const map *kernels) {
    ir_module ptx;
    TRY(ir_parse(from->origin, from->bytes, &ptx));
    EACH(i, ptx.symbols) {
        const ir_symbol *symbol = &ptx.symbols.at[i];
        usage *kernel = symbol->defined ? map_get(kernels, symbol->name) : NULL;
        if (kernel) {
            kernel->of[USAGE_CODE_BYTES] = figure(symbol->statement.size);
            kernel->code = hash_ptx(symbol->statement);
        }
    }
    return true;
}

usage usage_unknown(void) {
    usage unknown = {0};
    for (usage_kind kind = 0; kind < USAGE_COUNT; kind++)
        unknown.of[kind] = KILN_NONE;
    return unknown;
}

const char *usage_key(usage_kind kind) {
    static const char *const keys[USAGE_COUNT] = {
        [USAGE_REGISTERS] = "registers",       [USAGE_SCALAR_REGISTERS] = "scalar_registers",
        [USAGE_SPILL_BYTES] = "spill_bytes",   [USAGE_STACK_BYTES] = "stack_bytes",
        [USAGE_SHARED_BYTES] = "shared_bytes", [USAGE_CODE_BYTES] = "code_bytes",
    };
    return keys[kind];
}

bool usage_read(const image *from, map *out) {
    static bool (*const readers[KILN_VENDOR_COUNT])(const elf_file *, const kiln_target *,
                                                    const map *) = {
        [KILN_VENDOR_CUDA] = read_cubin, [KILN_VENDOR_HIP] = read_code_object};
    EACH(i, from->kernels) {
        usage *unknown = NEW(usage);
        *unknown = usage_unknown();
        map_put(out, from->kernels.at[i].symbol, unknown);
    }
    if (from->target.ptx)
        return read_ptx(from, out);
    if (!readers[from->target.vendor])
        return true;
    elf_file file;
    if (!elf_parse(from->bytes, &file) || !readers[from->target.vendor](&file, &from->target, out))
        return FAIL_IN(from->origin);
    return true;
}
