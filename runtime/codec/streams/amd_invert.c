/* The inverse of the transform in amd_streams.h. */
#include "amd_streams.h"

#include "layout/elf_join.h"
#include "layout/little_endian.h"
#include "varint.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    kiln_share heads, operands;
    uint8_t *out;
    size_t size;
} slice;

typedef struct {
    slice *slices;
    size_t count;
    atomic_bool damaged;
} code_object;

/* A head is read as two bytes, and operands as words. */
size_t kiln_amd_overread(size_t image_size) {
    (void)image_size;
    return KILN_AMD_WORD;
}

/* Also checks that the heads add up to the slice's sizes, on which write_slice relies. */
static bool find_keys(const slice *from, uint32_t places[KILN_AMD_KEYS]) {
    const uint8_t *head = from->heads.bytes, *end = head + from->heads.size;
    uint64_t bytes = 0, place = 0;
    while (head < end) {
        kiln_amd_form form = kiln_amd_form_of(head[0], head[1]);
        places[form.key] += form.operand_bytes;
        bytes += form.bytes;
        head += form.head_bytes;
    }
    for (size_t key = 0; key < KILN_AMD_KEYS; key++) {
        uint32_t size = places[key];
        places[key] = (uint32_t)place;
        place += size;
    }
    return head == end && bytes == from->size && place == from->operands.size;
}

static bool write_slice(const slice *from) {
    uint32_t places[KILN_AMD_KEYS] = {0};
    if (!find_keys(from, places))
        return false;
    const uint8_t *head = from->heads.bytes, *all_operands = from->operands.bytes;
    for (uint8_t *out = from->out, *end = out + from->size; out < end;) {
        uint32_t top = head[0], below = head[1];
        kiln_amd_form form = kiln_amd_form_of(top, below);
        const uint8_t *operands = all_operands + places[form.key];
        uint32_t word = kiln_load32(operands);
        if (form.head_bytes == 2)
            word = (word & 0xffff) | below << 16 | top << 24;
        else if (top != KILN_AMD_PLAIN_WORD)
            word = (word & 0xffffff) | top << 24;
        kiln_store32(out, word);
        if (form.bytes > KILN_AMD_WORD)
            kiln_store32(out + KILN_AMD_WORD, kiln_load32(operands + 2));
        places[form.key] += form.operand_bytes;
        head += form.head_bytes;
        out += form.bytes;
    }
    return true;
}

static void run_slice(void *context, size_t index) {
    code_object *self = context;
    if (!write_slice(&self->slices[index]))
        self->damaged = true;
}

static kiln_share take(kiln_reader *sizes, kiln_reader *stream) {
    size_t size = kiln_read_varint(sizes);
    return (kiln_share){.bytes = kiln_read_bytes(stream, size), .size = size};
}

static bool find_slices(code_object *self, const kiln_share *shares, const kiln_elf_layout *layout,
                        uint8_t *image) {
    kiln_reader streams[KILN_AMD_STREAMS];
    for (size_t s = 0; s < KILN_AMD_STREAMS; s++)
        streams[s] = kiln_reader_of(shares[s].bytes, shares[s].size);
    for (uint32_t i = 0; i < layout->count; i++) {
        const kiln_section *section = &layout->sections[i];
        if (section->kind != KILN_SECTION_CODE)
            continue;
        for (size_t at = 0; at < section->size; at += KILN_AMD_SLICE_BYTES) {
            size_t left = section->size - at;
            slice *next = &self->slices[self->count++];
            next->heads = take(&streams[KILN_AMD_SLICES], &streams[KILN_AMD_HEADS]);
            next->operands = take(&streams[KILN_AMD_SLICES], &streams[KILN_AMD_OPERANDS]);
            next->out = image + section->offset + at;
            next->size = left < KILN_AMD_SLICE_BYTES ? left : KILN_AMD_SLICE_BYTES;
        }
    }
    for (size_t s = KILN_AMD_SLICES; s < KILN_AMD_STREAMS; s++)
        if (streams[s].overrun || streams[s].at != streams[s].end)
            return false;
    return true;
}

static kiln_status write_code(const kiln_share *shares, const kiln_elf_layout *layout,
                              const kiln_block_output *image) {
    size_t most = layout->count + image->size / KILN_AMD_SLICE_BYTES + 1;
    code_object self = {.slices = malloc(most * sizeof *self.slices)};
    if (!self.slices)
        return KILN_ERROR_MEMORY;
    self.damaged = !find_slices(&self, shares, layout, image->bytes);
    if (!self.damaged)
        kiln_streams_run(image->size, self.count, run_slice, &self);
    free(self.slices);
    return self.damaged ? KILN_ERROR_DAMAGED : KILN_OK;
}

kiln_status kiln_amd_invert(const kiln_share *shares, const kiln_share *first,
                            const kiln_block_output *image) {
    (void)first;
    kiln_elf_layout layout;
    kiln_status status = kiln_elf_join(shares[KILN_AMD_TABLES].bytes, shares[KILN_AMD_TABLES].size,
                                       KILN_CUT_CODE, image->bytes, image->size, &layout);
    if (status == KILN_OK)
        status = write_code(shares, &layout, image);
    free(layout.sections);
    return status;
}
