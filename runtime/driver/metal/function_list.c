#include "function_list.h"

#include "container.h"

enum { PLATFORM_MACOS = 0x8001, LIBRARY_EXECUTABLE = 0, FUNCTION_KERNEL = 2, TAG_NAME_BYTES = 4 };

typedef struct {
    uint64_t offset, size;
} extent;

typedef struct {
    char magic[4];
    uint16_t platform, version[2];
    uint8_t kind, system;
    uint16_t system_version[2];
    uint64_t size;
    extent functions, public_metadata, private_metadata, bitcode;
} file_header;

typedef struct {
    const char *name;
    uint8_t kind;
    extent bitcode;
} function;

static kiln_status damaged(void) {
    return KILN_FAIL(KILN_ERROR_DAMAGED, "the metallib is truncated or damaged; build it again");
}

static bool is_tag(const char *at, const char *name) {
    return memcmp(at, name, TAG_NAME_BYTES) == 0;
}

/* A tag is four letters, a 16-bit size and its contents. Moves *at past the closing ENDT. */
static bool read_tags(const char *bytes, size_t size, uint64_t *at, function *out) {
    for (uint16_t length; kiln_container_fits(*at, TAG_NAME_BYTES, size); *at += length) {
        const char *tag = bytes + *at;
        *at += TAG_NAME_BYTES;
        if (is_tag(tag, "ENDT"))
            return out->name != NULL;
        if (!kiln_container_fits(*at, sizeof length, size))
            break;
        memcpy(&length, bytes + *at, sizeof length);
        *at += sizeof length;
        if (!kiln_container_fits(*at, length, size))
            break;
        const char *contents = bytes + *at;
        if (is_tag(tag, "NAME") && length > 1 && *contents && !contents[length - 1])
            out->name = contents;
        else if (is_tag(tag, "TYPE") && length)
            out->kind = (uint8_t)*contents;
        else if (is_tag(tag, "MDSZ") && length == sizeof(uint64_t))
            memcpy(&out->bitcode.size, contents, length);
        else if (is_tag(tag, "OFFT") && length == 3 * sizeof(uint64_t))
            memcpy(&out->bitcode.offset, contents + 2 * sizeof(uint64_t), sizeof(uint64_t));
    }
    return false;
}

/* Libraries for macOS 10.11 have no MDSZ tag. There, a function's bitcode ends where that of the
 * next one, whose record is at `at`, starts. */
static uint64_t size_until_next(const char *bytes, size_t size, uint64_t at, bool is_last,
                                uint64_t offset, uint64_t end) {
    function following = {0};
    at += sizeof(uint32_t);
    if (!is_last && read_tags(bytes, size, &at, &following) && following.bitcode.offset > offset)
        end = following.bitcode.offset;
    return end - offset;
}

kiln_status kiln_metallib_walk(const void *bytes, size_t size, kiln_metallib_visitor visit,
                               void *context) {
    const char *file = bytes;
    file_header header;
    uint32_t count;
    if (size < sizeof header)
        return damaged();
    memcpy(&header, file, sizeof header);
    if (!is_tag(header.magic, KILN_METALLIB_MAGIC) || header.size != size ||
        !kiln_container_fits(header.functions.offset, sizeof count, size) ||
        !kiln_container_fits(header.bitcode.offset, header.bitcode.size, size))
        return damaged();
    if (header.platform != PLATFORM_MACOS || header.kind != LIBRARY_EXECUTABLE)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "the metallib is %s; build an ordinary one with `xcrun -sdk macosx`",
                         header.kind ? "a dynamic, Core Image or symbol library" : "not for macOS");
    memcpy(&count, file + header.functions.offset, sizeof count);
    uint64_t at = header.functions.offset + sizeof count, visited = 0;
    for (; count; count--) {
        function next = {0};
        at += sizeof(uint32_t); /* the size of its tags */
        if (!read_tags(file, size, &at, &next))
            return damaged();
        if (next.kind != FUNCTION_KERNEL)
            continue;
        if (!next.bitcode.size)
            next.bitcode.size = size_until_next(file, size, at, count == 1, next.bitcode.offset,
                                                header.bitcode.size);
        /* No two share bitcode, which keeps reading them all linear in the file's size. */
        if (!kiln_container_fits(next.bitcode.offset, next.bitcode.size, header.bitcode.size) ||
            (visited += next.bitcode.size) > header.bitcode.size)
            return damaged();
        KILN_TRY(visit(context, next.name, file + header.bitcode.offset + next.bitcode.offset,
                       next.bitcode.size));
    }
    return KILN_OK;
}
