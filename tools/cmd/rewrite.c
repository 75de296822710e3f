#include "command.h"

#include "file.h"
#include "ir.h"

#include <stdlib.h>

static bool parse_fingerprint(const char *text, kiln_hash *out) {
    if (strlen(text) != 2 * sizeof out->bytes || text[strspn(text, "0123456789abcdefABCDEF")]) {
        fail_set("--stamp takes 32 hexadecimal digits, not '%s'", text);
        return command_misused();
    }
    for (size_t i = 0; i < sizeof out->bytes; i++)
        out->bytes[i] = (uint8_t)strtoul(str_slice(text + 2 * i, text + 2 * i + 2), NULL, 16);
    return true;
}

static bool run(const arguments *given) {
    const char *path = given->operands.at[0], *stamp = option_value(given, "--stamp");
    ir_policy policy = {.export_kernels = option_value(given, "--export-kernels") != NULL};
    EACH(i, given->options) {
        strings option = given->options.at[i];
        if (str_equal(option.at[0], "--export") || str_equal(option.at[0], "--hide"))
            PUSH(policy.rules,
                 (ir_rule){.action = str_equal(option.at[0], "--hide") ? IR_HIDE : IR_EXPORT,
                           .glob = option.at[1]});
    }
    kiln_hash fingerprint = {{0}};
    ir_module module;
    span text;
    if (stamp)
        TRY(parse_fingerprint(stamp, &fingerprint));
    TRY(file_read(path, &text));
    TRY(ir_parse(path, text, &module));
    text = ir_rewrite(&module, &policy);
    TRY(ir_check_matched(&module, &policy));
    if (stamp) {
        TRY(ir_parse(path, text, &module));
        text = ir_stamp(&module, fingerprint);
    }
    return file_write(option_value(given, "--output"), text);
}

static const command_option rewrite_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "OUT",
     .required = true,
     .help = "the file to write"},
    {.name = "export",
     .value = "GLOB",
     .help = "make kernels, functions and variables visible; an .extern or external variable "
             "becomes a definition filled with zeros"},
    {.name = "hide", .value = "GLOB", .help = "make them local to the module"},
    {.name = "export-kernels", .help = "make every kernel visible"},
    {.name = "stamp",
     .value = "HEX",
     .help = "add a fingerprint, as the device variable __kiln_fingerprint"},
    {0},
};

const command rewrite_command = {
    .name = "rewrite",
    .usage = "IN -o OUT [--export GLOB]... [--hide GLOB]...",
    .summary = "Change the visibility of symbols in PTX or LLVM IR, and nothing else",
    .options = rewrite_options,
    .notes = "A glob matches a symbol (_ZN2ns1kIfEEvPT_) or its source name (ns::k, ns::k<float>,\n"
             "ns::k<float>(float*)). The last that matches decides. One that matches nothing is an "
             "error.\n",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
