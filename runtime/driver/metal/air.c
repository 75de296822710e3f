#include "air.h"

#include <stdlib.h>
#include <string.h>

enum { MODULE_BLOCK = 8, CONSTANTS_BLOCK = 11, METADATA_BLOCK = 15, TYPES_BLOCK = 17 };
enum { MODULE_VERSION = 1, FIRST_VERSION_WITH_STRING_TABLE = 2 };
enum {
    TYPE_COUNT = 1,
    TYPE_VOID = 2,
    TYPE_POINTER = 8,
    TYPE_METADATA = 16,
    TYPE_STRUCT_NAME = 19,
    TYPE_FUNCTION = 21,
    TYPE_OPAQUE_POINTER = 25
};
enum { MODULE_VARIABLE = 7, MODULE_FUNCTION, MODULE_OLD_ALIAS, MODULE_ALIAS = 14, MODULE_IFUNC };
enum { CONSTANT_SET_TYPE = 1, CONSTANT_NULL, CONSTANT_INTEGER = 4 };
enum {
    META_STRING = 1,
    META_VALUE,
    META_LIST,
    META_NAME,
    META_DISTINCT_LIST,
    META_KIND,
    META_OLD_LIST = 8,
    META_NAMED_LIST = 10,
    META_STRINGS = 35,
    META_ATTACHMENT,
    META_INDEX_OFFSET = 38,
    META_INDEX
};
enum { SPACE_CONSTANT = 2, SPACE_THREADGROUP = 3, MOST_SLOTS = 128 };

/* In place of a node's number: one of the module's values. Its own number is in the upper half, and
 * the integer that it is, or UINT32_MAX, in the lower. */
#define INLINE_VALUE (UINT64_C(1) << 63)

/* A node is its record's code, and the start and length of its operands in `contents`. */
enum { NODE_CODE, NODE_START, NODE_LENGTH, NODE_NUMBERS };

typedef struct {
    kiln_bitstream in;
    kiln_air_kernel *out;
    kiln_numbers values;               /* by number: an integer constant, or UINT32_MAX */
    kiln_numbers function_types;       /* by value number: a function's type, or UINT64_MAX */
    kiln_numbers types, type_operands; /* laid out as the nodes and their contents are */
    uint64_t version;
    bool at_kernels; /* the last record named the list of kernels */
    uint64_t kernel_count;
    kiln_air_node kernel;
} reader;

static void add_node(reader *state, uint64_t code, uint64_t length) {
    kiln_bits_push(&state->in, &state->out->nodes, code);
    kiln_bits_push(&state->in, &state->out->nodes, state->out->contents.count);
    kiln_bits_push(&state->in, &state->out->nodes, length);
}

static void add_content(reader *state, uint64_t value) {
    kiln_bits_push(&state->in, &state->out->contents, value);
}

/* The blob has the strings' lengths as a bitstream, and from `offset` their characters. */
static void add_strings(reader *state, uint64_t count, uint64_t offset) {
    kiln_bitstream *in = &state->in, lengths = {.bytes = in->blob, .end = offset * 8};
    in->failed = in->failed || offset > in->blob_size;
    for (; count && !in->failed; count--) {
        uint64_t length = kiln_bits_varying(&lengths, 6);
        in->failed = lengths.failed || length > in->blob_size - offset;
        add_node(state, META_STRING, length);
        for (; length && !in->failed; length--)
            add_content(state, in->blob[offset++]);
    }
}

static bool spells(const uint64_t *characters, uint64_t count, const char *word) {
    uint64_t i = 0;
    while (i < count && word[i] && characters[i] == (uint64_t)word[i])
        i++;
    return i == count && !word[i];
}

/* An operand of a type's record, or UINT64_MAX if the type is of another kind or has too few. */
static uint64_t type_operand(const reader *state, uint64_t type, uint64_t code, uint64_t index) {
    if (type >= state->types.count / NODE_NUMBERS)
        return UINT64_MAX;
    const uint64_t *entry = state->types.at + type * NODE_NUMBERS;
    if (entry[NODE_CODE] != code || index >= entry[NODE_LENGTH])
        return UINT64_MAX;
    return state->type_operands.at[entry[NODE_START] + index];
}

static kiln_air_node inline_value(const reader *state, uint64_t number) {
    if (number >= state->values.count || number > INT32_MAX)
        return INLINE_VALUE | (uint64_t)INT32_MAX << 32 | UINT32_MAX;
    return INLINE_VALUE | number << 32 | state->values.at[number];
}

/* LLVM 3.5, which Apple's compiler was for macOS 10.11, lists a type before each member, and puts
 * values in the list itself. */
static void add_old_list(reader *state, const uint64_t *operands, uint64_t count) {
    add_node(state, META_LIST, count / 2);
    for (uint64_t i = 0; i + 1 < count; i += 2) {
        uint64_t kind = TYPE_VOID;
        if (operands[i] < state->types.count / NODE_NUMBERS)
            kind = state->types.at[operands[i] * NODE_NUMBERS + NODE_CODE];
        if (kind == TYPE_METADATA)
            add_content(state, operands[i + 1] + 1);
        else
            add_content(state, kind == TYPE_VOID ? 0 : inline_value(state, operands[i + 1]));
    }
}

static void read_metadata(reader *state) {
    const uint64_t *operands = state->in.operands.at;
    uint64_t code = state->in.code, count = state->in.operands.count;
    if (code == META_NAME) {
        state->at_kernels = spells(operands, count, "air.kernel");
    } else if (code == META_NAMED_LIST) {
        state->kernel_count += state->at_kernels ? count : 0;
        state->kernel = state->at_kernels && count ? *operands + 1 : state->kernel;
    } else if (code == META_STRINGS && count == 2) {
        add_strings(state, operands[0], operands[1]);
    } else if (code == META_VALUE && count == 2) {
        add_node(state, code, 1);
        add_content(state, inline_value(state, operands[1]));
    } else if (code == META_OLD_LIST) {
        add_old_list(state, operands, count);
    } else if (code == META_STRING || code == META_LIST || code == META_DISTINCT_LIST) {
        add_node(state, code == META_STRING ? code : META_LIST, count);
        for (uint64_t i = 0; i < count; i++)
            add_content(state, operands[i]);
    } else if (code != META_KIND && code != META_ATTACHMENT && code != META_INDEX_OFFSET &&
               code != META_INDEX) {
        add_node(state, 0, 0); /* debug information, which only takes up a number */
    }
}

static void read_constant(reader *state) {
    const kiln_bitstream *in = &state->in;
    /* An integer's lowest bit is its sign. */
    bool small = in->code == CONSTANT_INTEGER && in->operands.count && *in->operands.at % 2 == 0 &&
                 *in->operands.at / 2 < UINT32_MAX;
    if (in->code != CONSTANT_SET_TYPE)
        kiln_bits_push(&state->in, &state->values,
                       in->code == CONSTANT_NULL ? 0
                       : small                   ? *in->operands.at / 2
                                                 : UINT32_MAX);
}

static void read_type(reader *state) {
    kiln_bitstream *in = &state->in;
    if (in->code == TYPE_COUNT || in->code == TYPE_STRUCT_NAME)
        return; /* these define no type */
    kiln_bits_push(in, &state->types, in->code);
    kiln_bits_push(in, &state->types, state->type_operands.count);
    kiln_bits_push(in, &state->types, in->operands.count);
    for (size_t i = 0; i < in->operands.count; i++)
        kiln_bits_push(in, &state->type_operands, in->operands.at[i]);
}

static void read_global(reader *state) {
    kiln_bitstream *in = &state->in;
    size_t place = state->version >= FIRST_VERSION_WITH_STRING_TABLE ? 2 : 0;
    bool typed = in->code == MODULE_FUNCTION && place < in->operands.count;
    kiln_bits_push(in, &state->values, UINT32_MAX);
    kiln_bits_push(in, &state->function_types, typed ? in->operands.at[place] : UINT64_MAX);
}

static void read_record(reader *state, uint64_t block) {
    uint64_t code = state->in.code;
    if (block == METADATA_BLOCK)
        read_metadata(state);
    else if (block == CONSTANTS_BLOCK)
        read_constant(state);
    else if (block == TYPES_BLOCK)
        read_type(state);
    else if (code == MODULE_VERSION && state->in.operands.count)
        state->version = state->in.operands.at[0];
    else if (code == MODULE_VARIABLE || code == MODULE_FUNCTION || code == MODULE_OLD_ALIAS ||
             code == MODULE_ALIAS || code == MODULE_IFUNC)
        read_global(state);
}

/* Goes two blocks deep at most, and skips the functions' bodies by their size. */
static void read_block(reader *state, kiln_bitblock *block, unsigned depth) {
    kiln_bitblock inner;
    for (kiln_bits_entry entry; (entry = kiln_bits_next(&state->in, block, &inner));) {
        if (entry == KILN_BITS_RECORD) {
            read_record(state, block->kind);
            continue;
        }
        bool module = depth == 0 && inner.kind == MODULE_BLOCK;
        if (module || (depth == 1 && (inner.kind == CONSTANTS_BLOCK ||
                                      inner.kind == METADATA_BLOCK || inner.kind == TYPES_BLOCK)))
            read_block(state, &inner, depth + 1);
        kiln_bits_leave(&state->in, &inner);
        if (module)
            return;
    }
}

static uint64_t length_of(const kiln_air_kernel *kernel, kiln_air_node node, uint64_t code) {
    if (node - 1 >= kernel->nodes.count / NODE_NUMBERS)
        return 0;
    const uint64_t *entry = kernel->nodes.at + (node - 1) * NODE_NUMBERS;
    return entry[NODE_CODE] == code ? entry[NODE_LENGTH] : 0;
}

static const uint64_t *contents_of(const kiln_air_kernel *kernel, kiln_air_node node) {
    return kernel->contents.at + kernel->nodes.at[(node - 1) * NODE_NUMBERS + NODE_START];
}

uint64_t kiln_air_length(const kiln_air_kernel *kernel, kiln_air_node list) {
    return length_of(kernel, list, META_LIST);
}

kiln_air_node kiln_air_member(const kiln_air_kernel *kernel, kiln_air_node list, uint64_t index) {
    return index < kiln_air_length(kernel, list) ? contents_of(kernel, list)[index] : 0;
}

/* 0 if the node is no value. */
static kiln_air_node as_inline_value(const kiln_air_kernel *kernel, kiln_air_node node) {
    if (length_of(kernel, node, META_VALUE))
        return *contents_of(kernel, node);
    return node & INLINE_VALUE ? node : 0;
}

uint32_t kiln_air_number(const kiln_air_kernel *kernel, kiln_air_node node) {
    kiln_air_node value = as_inline_value(kernel, node);
    return value ? (uint32_t)value : UINT32_MAX;
}

kiln_air_text kiln_air_string(const kiln_air_kernel *kernel, kiln_air_node node) {
    kiln_air_text out = {{0}};
    for (size_t i = 0; i < length_of(kernel, node, META_STRING) && i + 1 < sizeof out.text; i++)
        out.text[i] = (char)contents_of(kernel, node)[i];
    return out;
}

/* An argument is its position, then keys that are each followed by their values. Gives the place
 * of the key's first value, or 0. */
static uint64_t find(const kiln_air_kernel *kernel, kiln_air_node argument, const char *key) {
    enum { LONGEST_ARGUMENT = 64 };
    for (uint64_t i = 1; i < LONGEST_ARGUMENT; i++) {
        kiln_air_node node = kiln_air_member(kernel, argument, i);
        uint64_t length = length_of(kernel, node, META_STRING);
        if (length && spells(contents_of(kernel, node), length, key))
            return i + 1;
    }
    return 0;
}

static kiln_air_node value_of(const kiln_air_kernel *kernel, kiln_air_node argument,
                              const char *key) {
    uint64_t place = find(kernel, argument, key);
    return place ? kiln_air_member(kernel, argument, place) : 0;
}

static uint32_t number_of(const kiln_air_kernel *kernel, kiln_air_node argument, const char *key) {
    return kiln_air_number(kernel, value_of(kernel, argument, key));
}

/* Before macOS 13, only the function's type tells which memory a buffer is in. */
static uint64_t space_of(const reader *state, kiln_air_node argument) {
    enum { FIRST_PARAMETER = 2 }; /* after the flag for varargs, and the result */
    const kiln_air_kernel *kernel = state->out;
    if (find(kernel, argument, "air.address_space"))
        return number_of(kernel, argument, "air.address_space");
    kiln_air_node function = as_inline_value(kernel, kiln_air_member(kernel, state->kernel, 0));
    uint64_t value = (function & ~INLINE_VALUE) >> 32;
    if (!function || value >= state->function_types.count)
        return UINT64_MAX;
    uint64_t type = state->function_types.at[value];
    uint64_t pointee = type_operand(state, type, TYPE_POINTER, 0); /* as LLVM 3.5 writes it */
    uint64_t position = kiln_air_number(kernel, kiln_air_member(kernel, argument, 0));
    uint64_t parameter = type_operand(state, pointee == UINT64_MAX ? type : pointee, TYPE_FUNCTION,
                                      FIRST_PARAMETER + position);
    uint64_t space = type_operand(state, parameter, TYPE_OPAQUE_POINTER, 0);
    return space != UINT64_MAX ? space : type_operand(state, parameter, TYPE_POINTER, 1);
}

static kiln_status add_param(const reader *state, kiln_air_node argument) {
    kiln_air_kernel *kernel = state->out;
    uint64_t location = find(kernel, argument, "air.location_index");
    if (!location && !find(kernel, argument, "air.stage_in"))
        return KILN_OK; /* the thread's position or the like, which Metal fills in */
    kiln_air_param param = {.slot = number_of(kernel, argument, "air.location_index"),
                            .size = number_of(kernel, argument, "air.arg_type_size"),
                            .align = number_of(kernel, argument, "air.arg_type_align_size"),
                            .read_only = find(kernel, argument, "air.read") != 0,
                            .name = value_of(kernel, argument, "air.arg_name"),
                            .type_name = value_of(kernel, argument, "air.arg_type_name"),
                            .fields = value_of(kernel, argument, "air.struct_type_info")};
    uint64_t space = space_of(state, argument);
    bool plain = find(kernel, argument, "air.buffer"),
         texture = find(kernel, argument, "air.texture");
    bool buffer = plain || find(kernel, argument, "air.indirect_buffer");
    /* Only a reference has a size of its own. */
    bool value = plain && space == SPACE_CONSTANT && find(kernel, argument, "air.buffer_size") &&
                 param.size - 1 < KILN_AIR_MOST_VALUE_BYTES;
    if (!buffer)
        param.kind = texture ? KILN_AIR_TEXTURE : KILN_AIR_SAMPLER;
    else if (space == SPACE_THREADGROUP)
        param.kind = KILN_AIR_SHARED;
    else
        param.kind = value ? KILN_AIR_VALUE : KILN_AIR_POINTER;
    if (buffer && space == UINT64_MAX)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "its bitcode does not tell which memory its parameter '%s' is in",
                         kiln_air_string(kernel, param.name).text);
    if (!(buffer || texture || find(kernel, argument, "air.sampler")) || param.slot >= MOST_SLOTS ||
        kiln_air_number(kernel, kiln_air_member(kernel, argument, location + 1)) != 1 ||
        kernel->count == KILN_AIR_MOST_PARAMS)
        return KILN_FAIL(
            KILN_ERROR_UNSUPPORTED,
            "its parameter '%s' is not one buffer, texture or sampler at a fixed index",
            kiln_air_string(kernel, param.name).text);
    kernel->params[kernel->count++] = param;
    return KILN_OK;
}

static kiln_status add_params(const reader *state) {
    enum { KERNEL_ARGUMENTS = 2, MOST_ARGUMENTS = 4 * KILN_AIR_MOST_PARAMS };
    const kiln_air_kernel *kernel = state->out;
    kiln_air_node arguments =
        state->in.failed ? 0 : kiln_air_member(kernel, state->kernel, KERNEL_ARGUMENTS);
    if (!arguments || state->kernel_count != 1 ||
        kiln_air_length(kernel, arguments) > MOST_ARGUMENTS)
        return KILN_FAIL(KILN_ERROR_DAMAGED, "its bitcode is damaged, or is not one kernel's AIR");
    for (uint64_t i = 0; i < kiln_air_length(kernel, arguments); i++)
        KILN_TRY(add_param(state, kiln_air_member(kernel, arguments, i)));
    return KILN_OK;
}

kiln_status kiln_air_read(const void *bitcode, size_t size, kiln_air_kernel *out) {
    memset(out, 0, sizeof *out);
    reader state = {.out = out};
    kiln_bitblock outermost = kiln_bits_open(&state.in, bitcode, size);
    read_block(&state, &outermost, 0);
    kiln_bits_leave(&state.in, &outermost);
    kiln_bits_close(&state.in);
    kiln_status status = add_params(&state);
    free(state.values.at);
    free(state.function_types.at);
    free(state.types.at);
    free(state.type_operands.at);
    return status;
}

void kiln_air_free(kiln_air_kernel *kernel) {
    free(kernel->nodes.at);
    free(kernel->contents.at);
}
