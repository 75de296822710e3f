/* Which of AMD's tools gets which flag. clang goes from source to object in one run, and kiln stops
 * at the IR in between, so the back end must get each flag that clang's run for the device would
 * have had. Where the table of options does not tell, clang is asked, with -###. */
#ifndef TOOLCHAIN_HIP_FLAGS_H
#define TOOLCHAIN_HIP_FLAGS_H

#include "hip_find.h"

typedef struct {
    strings code;     /* for the back end, and the fingerprint */
    strings others;   /* for the back end alone: -W flags, and those that hold a path */
    strings identity; /* for the fingerprint alone: the hashes of the files at those paths */
    strings linker;
    strings warnings;
} hip_later_flags;

/* <name>.flags, <name>.hip_flags and hipcc's environment variable, which holds for a plain clang
 * too. The recipe then hides that variable from hipcc. */
bool hip_read_flags(recipe_draft *draft, library_flags *out);

hip_later_flags hip_flags_after_front_end(const found_clang *clang, const build_target *target,
                                          compiler_options options);

#endif
