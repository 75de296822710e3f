/* The transform in runtime/codec/streams/amd_streams.h. */
#include "layout/elf_split.h"
#include "layout/little_endian.h"
#include "streams/amd_streams.h"
#include "transforms.h"

/* Whether a word that is no instruction follows this one, by the encodings in AMD's instruction set
 * guides. A wrong guess costs size, not exactness. */
static bool has_literal(uint32_t word) {
    enum { LITERAL = 255, SDWA = 249, DPP = 250 };
    enum { SOPK = 0xb, SOP1 = 0x17d, SOPC = 0x17e, GFX12_MEMORY = 0x3b };
    uint32_t vector_source = word & 511, first = word & 255, second = word >> 8 & 255;
    if (word >> 31 == 0)
        return vector_source == LITERAL || vector_source == SDWA || vector_source == DPP;
    if (word >> 30 == 3)
        return word >> 26 == GFX12_MEMORY; /* these have three words */
    if (word >> 23 == SOP1)
        return first == LITERAL;
    if (word >> 28 == SOPK && word >> 23 != SOPC)
        return false;
    return first == LITERAL || second == LITERAL;
}

typedef struct {
    const uint8_t *at, *end;
    bool literal_is_next;
} code_reader;

/* Gives the top byte of the head for the bytes at `in->at`, which the caller then moves past. */
static uint32_t next_top(code_reader *in) {
    uint32_t word = kiln_load32(in->at), top = word >> 24;
    bool is_cut_short = top >= KILN_AMD_TWO_WORDS && in->end - in->at == KILN_AMD_WORD;
    if (in->literal_is_next || is_cut_short) {
        in->literal_is_next = false;
        return KILN_AMD_PLAIN_WORD;
    }
    in->literal_is_next = has_literal(word);
    return top;
}

static void put_heads(code_reader in, kiln_byte_array *heads, uint32_t sizes[KILN_AMD_KEYS]) {
    while (in.at < in.end) {
        uint32_t top = next_top(&in);
        kiln_amd_form form = kiln_amd_form_of(top, in.at[2]);
        heads->at[heads->count++] = (uint8_t)top;
        if (form.head_bytes == 2)
            heads->at[heads->count++] = in.at[2];
        sizes[form.key] += form.operand_bytes;
        in.at += form.bytes;
    }
}

static void put_operands(code_reader in, uint8_t *out, uint32_t places[KILN_AMD_KEYS]) {
    while (in.at < in.end) {
        kiln_amd_form form = kiln_amd_form_of(next_top(&in), in.at[2]);
        size_t in_second_word = form.bytes - KILN_AMD_WORD;
        size_t in_first_word = form.operand_bytes - in_second_word;
        memcpy(out + places[form.key], in.at, in_first_word);
        memcpy(out + places[form.key] + in_first_word, in.at + KILN_AMD_WORD, in_second_word);
        places[form.key] += form.operand_bytes;
        in.at += form.bytes;
    }
}

static bool put_slice(const uint8_t *code, size_t size, kiln_byte_array *streams) {
    kiln_byte_array *heads = &streams[KILN_AMD_HEADS], *operands = &streams[KILN_AMD_OPERANDS];
    code_reader in = {.at = code, .end = code + size};
    uint32_t places[KILN_AMD_KEYS] = {0}, operand_bytes = 0;
    size_t heads_before = heads->count;
    if (!KILN_RESERVE(*heads, size) || !KILN_RESERVE(*operands, size))
        return false;
    put_heads(in, heads, places);
    for (size_t key = 0; key < KILN_AMD_KEYS; key++) {
        uint32_t bytes = places[key];
        places[key] = operand_bytes;
        operand_bytes += bytes;
    }
    put_operands(in, operands->at + operands->count, places);
    operands->count += operand_bytes;
    return streams_add_varint(&streams[KILN_AMD_SLICES], (uint32_t)(heads->count - heads_before)) &&
           streams_add_varint(&streams[KILN_AMD_SLICES], operand_bytes);
}

static bool put_image(const uint8_t *image, const elf_pieces *pieces, stream_set *out) {
    if (!kiln_append_bytes(&out->streams[KILN_AMD_TABLES], pieces->tables, pieces->tables_size))
        return false;
    for (uint32_t i = 0; i < pieces->layout.count; i++) {
        const kiln_section *section = &pieces->layout.sections[i];
        if (section->kind != KILN_SECTION_CODE)
            continue;
        if (section->size % KILN_AMD_WORD)
            return false;
        for (size_t at = 0; at < section->size; at += KILN_AMD_SLICE_BYTES) {
            size_t left = section->size - at;
            if (!put_slice(image + section->offset + at,
                           left < KILN_AMD_SLICE_BYTES ? left : KILN_AMD_SLICE_BYTES, out->streams))
                return false;
        }
    }
    return streams_end_image(out);
}

bool transform_amd(const block_input *images, size_t count, stream_set *out) {
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        elf_pieces pieces;
        ok = elf_split(images[i].bytes, images[i].size, KILN_CUT_CODE, &pieces) &&
             put_image(images[i].bytes, &pieces, out);
        elf_pieces_free(&pieces);
    }
    return ok;
}
