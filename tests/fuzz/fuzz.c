#include "fuzz.h"

#include "bindings.h"
#include "compress.h"
#include "instructions.h"

#include <fcntl.h>
#include <sanitizer/common_interface_defs.h>
#include <stdlib.h>
#include <unistd.h>

int kiln_main(int argc, char **argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kiln_enable_smallest();
    fuzz_one((span){span_str((span){(const char *)data, size}), size});
    mem_release_all();
    return 0;
}

/* The runner closes stderr, but not the sanitizers' own channel. */
void fuzz_holds(bool condition, const char *text) {
    if (!condition) {
        __sanitizer_report_error_summary(
            str_format("does not hold: %s\nlast failure: %s", text, fail_message()));
        abort();
    }
}

const char *fuzz_file(const char *name, span bytes) {
    int file = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    HOLDS(file >= 0 && write(file, bytes.data, bytes.size) == (ssize_t)bytes.size);
    HOLDS(ftruncate(file, (off_t)bytes.size) == 0 && close(file) == 0);
    return name;
}

int fuzz_command(strings words) {
    return kiln_main((int)words.count, (char **)words.at);
}

void fuzz_pack(library *lib) {
    pieces pack;
    buffer bytes = {0};
    if (!library_compress(lib, &(compress_options){.level = COMPRESS_NONE}) ||
        !library_write_pack(lib, &pack))
        return;
    HOLDS(library_write_header(lib).size > 0);
    EACH(i, pack)
        buf_add(&bytes, pack.at[i].data, pack.at[i].size);
    kiln_view *view;
    HOLDS(pack_open_view(bytes.data, bytes.size, &view) == KILN_OK);
    HOLDS(kiln_view_verify(view) == KILN_OK);
}

void fuzz_embed(module *of) {
    library lib = {.name = "fuzz", .abi = ""};
    PUSH(lib.modules, of);
    if (library_name_modules(&lib) && library_resolve(&lib))
        fuzz_pack(&lib);
}

static void find_instructions(const ir_module *parsed) {
    code_graph graph = instructions_read(parsed);
    EACH(k, graph.kernels) {
        code_units reached = instructions_reach(&graph, graph.kernels.at[k]);
        HOLDS(reached.at[0]->symbol->kind == IR_KERNEL);
        EACH(i, reached.at[0]->instructions)
            instruction_matches("ld.*", reached.at[0]->instructions.at[i]);
    }
}

void fuzz_rewrite(ir_module *parsed) {
    ir_policy nothing = {0};
    find_instructions(parsed);
    HOLDS(span_equal(ir_rewrite(parsed, &nothing), parsed->text));
    HOLDS(ir_stamp(parsed, (kiln_hash){{0}}).size > 0);
    for (ir_action action = IR_EXPORT; action <= IR_HIDE; action++) {
        ir_policy policy = {.export_kernels = true};
        ir_module again;
        PUSH(policy.rules, (ir_rule){.action = action, .glob = "*[a-m]"});
        span changed = ir_rewrite(parsed, &policy);
        if (ir_check_matched(parsed, &policy))
            ir_parse("changed", changed, &again);
    }
}
