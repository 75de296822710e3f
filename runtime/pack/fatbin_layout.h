/* NVIDIA's fatbin: a header, then entries, each followed by its payload. Only the header is
 * documented; the rest was measured on what fatbinary 12 and 13 write. */
#ifndef KILN_FATBIN_LAYOUT_H
#define KILN_FATBIN_LAYOUT_H

#include <stdint.h>

#define FATBIN_MAGIC "\x50\xed\x55\xba"

enum { FATBIN_VERSION = 1, FATBIN_ENTRY_VERSION = 0x101, FATBIN_ALIGN = 8 };
enum { FATBIN_FIRST_PTX_ISA = 10 };
enum { FATBIN_PTX = 1, FATBIN_CUBIN = 2, FATBIN_LTO_IR = 8 };
enum {
    FATBIN_64_BIT = 0x1,
    FATBIN_LINUX = 0x10,
    FATBIN_ZLIB = 0x1000,
    FATBIN_LZ4 = 0x2000,
    FATBIN_ZSTD = 0x8000,
    FATBIN_ARCH_SPECIFIC = 0x100000,
    FATBIN_FAMILY_SPECIFIC = 0x200000,
    FATBIN_BLACKWELL = 0x1000000
};

typedef struct {
    char magic[4];
    uint16_t version, header_size;
    uint64_t size; /* of the entries */
} fatbin_header;

typedef struct {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t padded_size;
    uint32_t compressed_size;
    uint32_t options;      /* the offset of an (offset, size) pair, or 0 */
    uint16_t minor, major; /* of the PTX ISA or the ELF ABI */
    uint32_t architecture;
    uint32_t name, name_size;
    uint64_t flags;
    uint64_t key;  /* of an obfuscated payload, or 0 */
    uint64_t size; /* once expanded, or 0 */
} fatbin_entry;

_Static_assert(sizeof(fatbin_header) == 16 && sizeof(fatbin_entry) == 64, "the format is fixed");

#endif
