#include "triton.h"

#ifdef KILN_HAVE_JSON
#include <jansson.h>

enum { MOST_THREADS = 1024, MOST_CLUSTER = 16, MOST_BYTES = 1 << 30, LARGEST_FILE = 16 << 20 };

/* A missing key or null leaves *out as it is. */
static bool read_number(const json_t *object, const char *key, uint32_t least, uint32_t most,
                        uint32_t *out) {
    const json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return *out >= least ||
               FAIL("it has no \"%s\"; it must be the JSON that Triton wrote beside the binary",
                    key);
    if (!json_is_integer(value) || json_integer_value(value) < least ||
        json_integer_value(value) > most)
        return FAIL("\"%s\" is no whole number from %u to %u; compile the kernel again", key, least,
                    most);
    *out = (uint32_t)json_integer_value(value);
    return true;
}

static const char *read_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return str_format("%s", text ? text : "");
}

/* Each kind of scratch is a hidden pointer. AMD's JSON lists no global one, though it is passed. */
static bool read_hidden(json_t *root, triton_metadata *out) {
    const char *key;
    json_t *value;
    uint32_t profile_bytes = 0;
    json_object_foreach(root, key, value) {
        if (str_ends(key, "_scratch_size") &&
            !span_in(str_span(key), " global_scratch_size profile_scratch_size "))
            return FAIL("\"%s\" stands for a hidden argument that kiln does not know; upgrade "
                        "kiln, or compile with Triton 3.6",
                        key);
    }
    TRY(read_number(root, "profile_scratch_size", 0, MOST_BYTES, &profile_bytes));
    if (profile_bytes)
        return FAIL("the kernel is instrumented for Triton's profiler; compile it without");
    out->hidden = json_object_get(root, "profile_scratch_size")  ? (const char *)"sn"
                  : json_object_get(root, "global_scratch_size") ? "s"
                                                                 : "";
    return true;
}

static bool read_geometry(const json_t *root, kiln_traits_record *out) {
    uint32_t warps = 0, warp_size = 0;
    const json_t *cluster = json_object_get(root, "cluster_dims");
    const json_t *sized =
        json_object_get(root, "warp_size") ? root : json_object_get(root, "target");
    *out = (kiln_traits_record){.cluster = 1, .scratch_align = 1};
    TRY(read_number(root, "num_warps", 1, MOST_THREADS, &warps) &&
        read_number(sized, "warp_size", 1, MOST_THREADS, &warp_size));
    TRY(read_number(root, "shared", 0, MOST_BYTES, &out->shared_bytes) &&
        read_number(root, "num_ctas", 1, MOST_CLUSTER, &out->cluster));
    TRY(read_number(root, "global_scratch_size", 0, MOST_BYTES, &out->scratch_bytes) &&
        read_number(root, "global_scratch_align", 1, KILN_MAX_SCRATCH_ALIGN, &out->scratch_align));
    /* Before 3.6, a cluster could have another shape. */
    if (json_integer_value(json_array_get(cluster, 1)) > 1 ||
        json_integer_value(json_array_get(cluster, 2)) > 1)
        return FAIL("its cluster has more than one dimension; compile it with Triton 3.6 or later");
    out->block_threads = warps * warp_size;
    out->flags |=
        json_is_true(json_object_get(root, "launch_cooperative_grid")) ? KILN_TRAIT_COOPERATIVE : 0;
    out->flags |= json_is_true(json_object_get(root, "launch_pdl")) ? KILN_TRAIT_PROGRAMMATIC : 0;
    return true;
}

bool triton_read_metadata(span json, triton_metadata *out) {
    json_error_t error;
    size_t mark = span_starts(json, "\xef\xbb\xbf") ? 3 : 0;
    if (json.size > LARGEST_FILE)
        return FAIL("it has more than 16 MiB, so it is no Triton kernel's JSON");
    json_t *root = json_loadb(json.data + mark, json.size - mark, 0, &error);
    if (!root)
        return FAIL("line %d: %s; it must be the JSON that Triton wrote beside the binary",
                    error.line, error.text);
    *out = (triton_metadata){.name = read_text(root, "name"),
                             .hash = read_text(root, "hash"),
                             .version = read_text(root, "triton_version")};
    bool ok = read_geometry(root, &out->traits) && read_hidden(root, out);
    json_decref(root);
    return ok;
}

#else

bool triton_read_metadata(span json, triton_metadata *out) {
    (void)json;
    (void)out;
    return FAIL(
        "this kiln was built without a JSON parser; install libjansson-dev and rebuild kiln");
}

#endif
