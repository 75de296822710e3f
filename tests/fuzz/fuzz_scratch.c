/* The scratch planner on PTX, LLVM IR or an object, and the notes that it leaves in PTX. */
#include "fuzz.h"
#include "scratch.h"

void fuzz_one(span input) {
    elf_file object;
    program plan;
    ir_module parsed;
    span planned;
    if (elf_parse(input, &object))
        scratch_plan_object(&object, &plan);
    if (!ir_parse("k", input, &parsed))
        return;
    bool ptx = parsed.language == LANGUAGE_PTX;
    (ptx ? scratch_plan_ptx : scratch_plan_llvm)("k", input, true, &planned);
    if (!(ptx ? scratch_plan_ptx : scratch_plan_llvm)("k", input, false, &planned) || !ptx)
        return;
    module whole = {.source = "k.ptx"};
    PUSH(whole.images, NEW(image));
    if (image_parse(whole.source, planned, whole.images.at[0]))
        fuzz_embed(&whole);
}
