/* A compiler only says that `tex2D` is undeclared. This names the construct, and the way round it.
 */
#include "portable.h"

#include "depfile.h"
#include "lexer.h"
#include "map.h"

#include <fnmatch.h>
#include <stdlib.h>

typedef struct {
    const char *name, *remedy;
    const char *words, *headers; /* globs, between spaces */
} construct;

static const construct constructs[] = {
    {.name = "inline assembly",
     .remedy = "it builds only for the processor that it was written for; write it in C++ or with "
               "an intrinsic",
     .words = "asm __asm __asm__"},
    {.name = "textures and surfaces",
     .remedy = "CUDA's need an NVIDIA GPU; read the data through a pointer",
     .words = "tex[123]D* texCubemap* surf[123]D*read surf[123]D*write surfCubemap*"},
    {.name = "tensor cores (WMMA)",
     .remedy = "only NVIDIA has them; multiply the tiles with plain loops",
     .words = "wmma"},
    {.name = "clusters",
     .remedy = "only NVIDIA has them; exchange the data through global memory",
     .words = "kiln_host_has_no_clusters __cluster_dims__ this_cluster __cluster*"},
    {.name = "asynchronous copies and barriers",
     .remedy = "only NVIDIA has them; copy with a loop and use __syncthreads()",
     .words = "__pipeline_* __mbarrier_* *memcpy_async cuda::*barrier cuda::*pipeline*"},
    {.name = "NVIDIA's template libraries (CUB, Thrust, CUTLASS, libcu++)",
     .remedy = "they need nvcc; use shuffles or cooperative groups, and move host code that uses "
               "them to another file",
     .words = "cub thrust cutlass cuda::*atomic*",
     .headers = "cub/* thrust/* cutlass/* cute/* cuda/*"},
    {.name = "AMD's template libraries (hipCUB, rocPRIM, rocWMMA)",
     .remedy = "they must be installed, and build only for AMD; on host use shuffles or "
               "cooperative groups",
     .headers = "hipcub/* rocprim/* rocwmma/*"},
    {.name = "AMD's built-in functions",
     .remedy = "each exists only on some AMD processors; write it in C++",
     .words = "__builtin_amdgcn_* __ockl_* __ocml_*"},
    {.name = "address space queries",
     .remedy = "only NVIDIA has them; pass the answer as a template argument",
     .words = "__isShared __isGlobal __isLocal __isConstant __cvta_*local* __cvta_*constant*"},
    {.name = "a header that is not installed",
     .remedy = "install it or add its folder with -I; for a header of the CUDA toolkit, set "
               "<name>.cuda_headers",
     .headers = "*"},
};

typedef struct {
    buffer text;
    bool named[COUNT_OF(constructs)];
} findings;

static bool matches(const char *globs, const char *text) {
    strings each = str_split(globs ? globs : "", " ");
    EACH(i, each)
        if (fnmatch(each.at[i], text, 0) == 0)
            return true;
    return false;
}

static void add_finding(findings *found, size_t which, const char *place, const char *spelling) {
    if (!found->named[which])
        buf_format(&found->text, "\n%s: error: %s (%s): %s.", place, constructs[which].name,
                   spelling, constructs[which].remedy);
    found->named[which] = true;
}

static void find_missing_headers(const job *step, strings headers, findings *found) {
    EACH(i, headers) {
        if (file_exists(headers.at[i]))
            continue;
        size_t which = 0;
        while (!matches(constructs[which].headers, headers.at[i]))
            which++;
        add_finding(found, which, step->source, headers.at[i]);
    }
}

static void find_in_line(const char *text, const char *place, map *seen, findings *found) {
    for (lexer in = lex_open(LANGUAGE_CXX, place, str_span(text)); lex_more(&in);) {
        token word = lex_take(&in);
        const char *spelling = span_str(word.text);
        while (str_starts(spelling, "cuda") && str_starts(in.current.text.data, "::")) {
            lex_take(&in);
            lex_take(&in);
            spelling = str_format("%s::%s", spelling, span_str(lex_take(&in).text));
        }
        if (word.kind != TOKEN_WORD || map_tally(seen, spelling) > 1)
            continue;
        for (size_t which = 0; which < COUNT_OF(constructs); which++)
            if (matches(constructs[which].words, spelling))
                add_finding(found, which, place, spelling);
    }
}

/* Reads the lines that come from the user's files, by the markers `# LINE "FILE" FLAGS`. */
static void find_words(const job *step, const char *text, findings *found) {
    const char *file = step->source, *own = record_value(step->recipe, "vendor-headers");
    bool users = false;
    size_t number = 0;
    map seen = {0};
    while (*text) {
        char *line = str_slice(text, text + strcspn(text, "\n"));
        text += strlen(line) + (text[strlen(line)] != 0);
        const char *open = strchr(line, '"'), *close = strrchr(line, '"');
        if (str_starts(line, "# ") && open != close) {
            number = strtoul(line + 2, NULL, 10);
            file = str_slice(open + 1, close);
            users = !strchr(close, '3') && !str_starts(file, own); /* 3 marks a system header */
            continue;
        }
        if (users)
            find_in_line(line, str_format("%s:%zu", file, number), &seen, found);
        number++;
    }
}

static bool preprocess(const job *step, const char *command, strings arguments, strings mode,
                       span *out) {
    const char *path = file_temporary(step->output, ".i");
    strings argv = {0};
    buffer messages = {0};
    strings_add(&argv, record_values(step->recipe, command));
    strings_add(&argv, arguments);
    strings_add(&argv, mode);
    strings_add(&argv, STRINGS("-o", path));
    return process_run(argv, &messages) && file_read(path, out);
}

bool portable_explain_failure(const job *step, const char *command, strings arguments) {
    const char *failure = str_format("%s", fail_message());
    findings found = {0};
    span text;
    if (preprocess(step, command, arguments, STRINGS("-E"), &text))
        find_words(step, text.data, &found);
    else if (preprocess(step, command, arguments, STRINGS("-M", "-MG"), &text))
        find_missing_headers(step, depfile_parse(text.data), &found);
    if (!found.text.size)
        return FAIL("%s", failure);
    return FAIL("%s%s\nTo keep such code for one vendor, put it under `#ifdef __NVCC__` or `#ifdef "
                "__HIPCC__`; `#ifdef KILN_HOST` marks code for host.",
                failure, buf_str(&found.text));
}

/* PTX joins an instruction's parts with dots, as in mov.u32, and AMD's assembly never does. */
bool portable_refuse_inline_ptx(span ir) {
    for (const char *at = ir.data; (at = strstr(at, " asm ")); at++) {
        const char *text = at + strlen(" asm ");
        text += strspn(text, "abcdefghijklmnopqrstuvwxyz "); /* sideeffect and the like */
        if (*text != '"')
            continue;
        text += 1 + strspn(text + 1, "{ ");
        size_t letters = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789");
        if (str_starts(text, ".reg") ||
            (letters && text[letters] == '.' && !str_starts(text, "kiln.")))
            return FAIL("it has inline PTX, which AMD's assembler does not know");
    }
    return true;
}
