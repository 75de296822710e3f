#include "portable.h"

#include "cuda/cuda_find.h"

const portable_target portable_amd = {
    .folder = "hip", .undefined = "__CUDA_ARCH__", .guards = "__NVCC__ __HIP __AMDGCN"};
const portable_target portable_host = {.folder = "host",
                                       .undefined = "__CUDA_ARCH__ __HIP_DEVICE_COMPILE__",
                                       .guards = "__NVCC__ KILN_HOST"};

static bool find_cuda_headers(recipe_draft *draft, const char **out) {
    const char *chosen = recipe_text(draft, "cuda_headers");
    *out = NULL;
    if (!*chosen)
        *out = cuda_find_headers(draft);
    if (!*chosen || str_equal(chosen, "none"))
        return true;
    if (!recipe_file(draft, str_format("%s/cuda_runtime.h", chosen)))
        return FAIL("%s.cuda_headers is '%s', which has no cuda_runtime.h; name a CUDA toolkit's "
                    "include folder, or 'none'",
                    draft->from->library, chosen);
    *out = chosen;
    return true;
}

static bool add_cuda_arch(recipe_draft *draft, strings *argv) {
    const char *value = recipe_text(draft, "cuda_arch");
    size_t digits = strspn(value, "0123456789");
    if (!*value)
        recipe_put(draft, "cuda-arch-unset", STRINGS(draft->from->library));
    if (!*value || str_equal(value, "0"))
        return true;
    if (value[digits] || digits < 3 || digits > 4 || *value == '0')
        return FAIL("%s.cuda_arch is '%s'; give the value of __CUDA_ARCH__, such as 800 for sm_80, "
                    "or 0 to leave it undefined",
                    draft->from->library, value);
    PUSH(*argv, str_format("-DKILN_CUDA_ARCH=%s", value));
    return true;
}

bool portable_add_flags(recipe_draft *draft, const portable_target *target, strings *argv) {
    const char *own = str_format("%s/share/kiln/include", process_prefix()), *toolkit;
    TRY(find_cuda_headers(draft, &toolkit));
    strings_add(argv, STRINGS("-I", str_format("%s/%s", own, target->folder), "-I",
                              str_format("%s/portable", own), "-include",
                              str_format("kiln_%s.h", target->folder)));
    recipe_put(draft, "vendor-headers", STRINGS(own, "/usr/include"));
    recipe_put(draft, "undefined-macros", str_split(target->undefined, " "));
    recipe_put(draft, "guard-macros", str_split(target->guards, " "));
    if (toolkit) {
        /* Last in the search, since a toolkit's folder may hold any other package's headers too. */
        strings_add(argv, STRINGS("-idirafter", toolkit, "-idirafter",
                                  str_format("%s/cccl", toolkit), "-DKILN_CUDA_HEADERS"));
        recipe_put(draft, "vendor-headers", STRINGS(toolkit, path_real(toolkit)));
    }
    return add_cuda_arch(draft, argv);
}
