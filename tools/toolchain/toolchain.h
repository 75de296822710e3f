/* What the build steps ask of a vendor's compilers. Each vendor's folder fills in one `toolchain`,
 * and no step tests for a vendor. */
#ifndef TOOLCHAIN_TOOLCHAIN_H
#define TOOLCHAIN_TOOLCHAIN_H

#include "flags.h"
#include "job.h"
#include "prepare.h"
#include "search_path.h"
#include "type.h"

/* <name>.share: how many targets one front-end run may serve. */
typedef enum { SHARE_EXACT, SHARE_FAMILY, SHARE_ALL } share_level;

/* A function that is marked "optional" may be NULL. */
typedef struct {
    kiln_vendor vendor;
    /* Lists of the form " one two ": the extensions that `compile` and `import` take, and the
     * environment variables that the recipes read. */
    const char *sources, *ir_sources, *environment;
    const char *example_target;   /* for messages */
    const char *ir_extension;     /* "ptx" */
    const char *object_extension; /* of the files that `link` takes: ".cubin" */

    /* Write the "front" and "assemble" recipes. In the latter, "identity" and "flags" go into the
     * fingerprint, so they hold no paths. */
    bool (*configure_front)(recipe_draft *, const build_target *);
    bool (*configure_assemble)(recipe_draft *, const build_target *);

    /* Optional: the names of all architectures that the installed compiler builds, for `all`. */
    bool (*list_architectures)(recipe_draft *, const char **out);
    /* Optional: whether the IR for `leader` may be assembled for `follower`. Both are this
     * vendor's.
     */
    bool (*can_lead)(const kiln_target *leader, const kiln_target *follower, share_level share);

    /* Source to IR, with the headers that it read listed in `depfile`. */
    bool (*compile)(const job *, const char *depfile, span *out_ir);
    /* Optional: reads a source that already is IR. */
    bool (*import)(const job *, span *out_ir);
    /* The signatures of the kernels that `compile` put in the file `ir_path`. */
    bool (*declare)(const job *, const char *ir_path, signatures *out);

    /* Optional, both or neither: without them, the front end's IR is assembled as it is. */
    bool (*prepare)(const job *, const char *ir_path, prepared_ir *out);
    bool (*stamp)(const job *, span ir, kiln_hash fingerprint, span *out_ir);
    /* Optional: cuts IR into modules of at least `kernels` kernels, where that is safe. */
    ir_parts (*split)(const ir_module *, size_t kernels);
    /* A file of stamped IR to an image, or to an object if the job is relocatable. */
    bool (*assemble)(const job *, const char *ir_path, span *out_image);
    /* Optional. An assembler reports errors in the IR that kiln gave it. This compiles again with
     * line information, and returns each error as "file:line: error: ...". `front` is NULL for a
     * source that is IR. Overwrites the failure's message. */
    strings (*locate_errors)(const job *assemble, const job *front);

    /* Optional, both or neither. `link` makes an image of the files of objects and device
     * libraries. `empty_ir` is the least IR that can be stamped, and linked with `beside`. */
    bool (*link)(const job *, strings inputs, span *out_image);
    const char *(*empty_ir)(const prepared_ir *beside);
    /* Optional: whether a device library is this vendor's, given it or an archive's first member.
     */
    bool (*takes_library)(span bytes);

    /* Optional: the command by which an editor checks a source, less the source itself. Editors
     * take a file's first entry, so the entries are listed by rising `editor_order`. */
    strings (*editor_command)(records front_recipe, const char *source);
    unsigned editor_order;

    /* Optional, both or neither: for `kiln pack`, which takes LLVM IR for
     * `llvm_triple`. `finish_llvm` writes the job's recipe through the draft. */
    const char *llvm_triple;
    bool (*finish_llvm)(recipe_draft *, job *, const build_target *, span ir, span *out_image);
} toolchain;

extern const toolchain cuda_toolchain, hip_toolchain, metal_toolchain, host_toolchain;
extern const toolchain *const toolchains[KILN_VENDOR_COUNT];

const toolchain *toolchain_of(kiln_vendor vendor);

/* By kiln_vendor_name, or NULL. */
const toolchain *toolchain_named(const char *name);

/* Whether kiln parses the vendor's IR, and so can export its symbols and check its instructions. */
bool toolchain_reads_ir(kiln_vendor vendor);

/* Whether the file is some vendor's IR, which no front end compiles. */
bool toolchain_is_ir_source(const char *path);

#endif
