/* What the build steps ask of a vendor's compilers. Each vendor is one file that fills this in. */
#ifndef BUILD_TOOLCHAIN_H
#define BUILD_TOOLCHAIN_H

#include "file.h"
#include "hash.h"
#include "recipe.h"
#include "type.h"

/* One step for one source and target. */
typedef struct {
    records recipe;
    kiln_target target;
    const char *target_name, *source, *output;
    strings launcher;
    bool verbose;
    bool types_follow; /* `declare` will be asked about this IR */
    bool relocatable;  /* `assemble` makes an object, for `link` */
    strings variant;   /* KEY=value */
} job;

typedef struct {
    const char *ir_extension;
    /* Write the "front" and "assemble" recipes. In the latter, "identity" and "flags" go into the
     * fingerprint, so they hold no paths. */
    bool (*configure_front)(recipe_draft *, const build_target *);
    bool (*configure_assemble)(recipe_draft *, const build_target *);
    /* Source to IR, with the headers that it read listed in `depfile`. */
    bool (*compile)(const job *, const char *depfile, span *out_ir);
    /* A source that already is IR, or NULL. */
    bool (*import)(const job *, span *out_ir);
    /* A file of stamped IR to an image. */
    bool (*assemble)(const job *, const char *ir_path, span *out_image);
    /* The signatures of the kernels that `compile` put in the file `ir_path`. */
    bool (*declare)(const job *, const char *ir_path, signatures *out);

    /* The files of objects, and the user's device libraries for this vendor, to an image. NULL
     * where there is no relocatable code. */
    bool (*link)(const job *, strings inputs, span *out_image);
} toolchain;

extern const toolchain cuda_toolchain, hip_toolchain, metal_toolchain, host_toolchain;

const toolchain *toolchain_of(kiln_vendor vendor);

/* A header with a macro for each KEY=value. */
span toolchain_defines(strings pairs);

/* For recipes: appends what every front end gets, namely the config header, <name>.flags and the
 * vendor's own flags. */
bool toolchain_add_flags(recipe_draft *draft, const char *vendor_flags, strings *argv);

/* <name>.flags and the vendor's own, less those that only the preprocessor reads. */
strings toolchain_code_flags(recipe_draft *draft, const char *vendor_flags);

bool toolchain_wants_werror(recipe_draft *draft);
/* The same, and writes "werror". That makes a step run again but, unlike "flags", is no part of a
 * fingerprint: the code is the same, so tuning results still hold. */
bool toolchain_note_werror(recipe_draft *draft);

/* Whether the recipe is for sources that are linked with others. */
bool toolchain_is_relocatable(recipe_draft *draft);

/* The remedy that goes with every missing or unfit toolchain. */
const char *toolchain_skip_hint(const build_target *target);

/* Whether the launcher includes this program. */
bool job_is_behind(const job *step, const char *program);

/* Runs the recipe's `command` line with more arguments, behind the user's launcher. A `quiet`
 * command's messages show only if it fails. */
bool job_run(const job *step, const char *command, strings arguments, bool quiet);

/* The same, adding "-o <a temporary file>" and giving that file's bytes. */
bool job_produce(const job *step, const char *command, strings arguments, const char *extension,
                 bool quiet, span *out);

/* host.c: the counterpart of ir_stamp. */
span host_stamp(span text, kiln_hash fingerprint);

/* depfile.c: turns a compiler's dependency file into rules for Make. */
bool depfile_write(const job *step, const char *compiler_depfile, const char *sets_folder);

/* The same for a list of the files that were read. */
bool depfile_write_list(const job *step, strings all, const char *sets_folder);

#endif
