/* The layout step and the instruction model: whatever goes in comes back, and damage is survived.
 */
#include "unit.h"

#include "block.h"
#include "encoders.h"
#include "layout/elf_split.h"
#include "layout/little_endian.h"
#include "layout/ptx_tokenise.h"
#include "model/instruction.h"

#include <stdlib.h>

enum { MOST_IMAGES = 4, EM_CUDA = 190, EM_AMDGPU = 224, GFX90A = 0x3f, GFX1201 = 0x4e };
enum { PROGBITS = 1, SYMTAB = 2, STRTAB = 3, RELA = 4, EXECUTABLE = 6 };
enum { CUDA_INFO = 0x70000000, CAPSULE = 0x70000016 };

static const struct {
    block_encoder *encode;
    kiln_block_decoder *decode;
} strengths[] = {{encode_smallest, kiln_decode_smallest}, {encode_extreme, kiln_decode_extreme}};

static const uint8_t *bytes_of(span of) {
    return (const uint8_t *)of.data;
}

static span encoded(size_t strength, const span *images, size_t count) {
    block_input inputs[MOST_IMAGES];
    for (size_t i = 0; i < count; i++)
        inputs[i] = (block_input){.bytes = bytes_of(images[i]), .size = images[i].size};
    uint8_t *stored;
    size_t size;
    assert_true(strengths[strength].encode(inputs, count, &stored, &size));
    span copy = {span_str((span){(const char *)stored, size}), size};
    free(stored);
    return copy;
}

/* Decodes the first `count` images, and keeps the last of them. */
static void expect_image(size_t strength, span stored, const span *images, size_t count) {
    kiln_block_output outputs[MOST_IMAGES];
    for (size_t i = 0; i < count; i++)
        outputs[i] = (kiln_block_output){.size = images[i].size};
    span wanted = images[count - 1];
    uint8_t *bytes = outputs[count - 1].bytes = malloc(wanted.size + KILN_BLOCK_SLACK);
    memset(bytes, 0xa5, wanted.size);
    assert_int_equal(strengths[strength].decode(bytes_of(stored), stored.size, outputs, count),
                     KILN_OK);
    assert_memory_equal(bytes, wanted.data, wanted.size);
    free(bytes);
}

/* Returns the size that `smallest` stores. */
static size_t round_trip(const span *images, size_t count) {
    size_t sizes[COUNT_OF(strengths)];
    for (size_t strength = 0; strength < COUNT_OF(strengths); strength++) {
        span stored = encoded(strength, images, count);
        for (size_t wanted = 1; wanted <= count; wanted++)
            expect_image(strength, stored, images, wanted);
        sizes[strength] = stored.size;
    }
    return sizes[0];
}

static span noise(size_t size) {
    char *bytes = mem_alloc(size + 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)random_below(256);
    return (span){bytes, size};
}

typedef struct {
    span bytes;
    uint32_t type, flags, link;
    bool overlaps; /* the section before it */
} test_section;

static span elf_file(uint16_t machine, uint8_t architecture, const test_section *sections,
                     size_t count) {
    buffer file = {0}, headers = {0};
    buf_zeros(&file, KILN_ELF_HEADER_BYTES);
    buf_zeros(&headers, KILN_ELF_SECTION_HEADER_BYTES);
    for (size_t i = 0, offset = 0; i < count; i++) {
        uint8_t header[KILN_ELF_SECTION_HEADER_BYTES] = {0};
        if (!sections[i].overlaps) {
            offset = file.size;
            buf_add(&file, sections[i].bytes.data, sections[i].bytes.size);
        }
        kiln_store32(header + KILN_SH_TYPE, sections[i].type);
        kiln_store32(header + KILN_SH_FLAGS, sections[i].flags);
        kiln_store32(header + KILN_SH_LINK, sections[i].link);
        kiln_store64(header + KILN_SH_OFFSET, offset);
        kiln_store64(header + KILN_SH_SIZE, sections[i].bytes.size);
        buf_add(&headers, header, sizeof header);
    }
    uint8_t *start = (uint8_t *)file.data;
    memcpy(start, "\177ELF\2\1", sizeof "\177ELF\2\1");
    kiln_store16(start + KILN_E_MACHINE, machine);
    kiln_store64(start + KILN_E_SHOFF, file.size);
    start[KILN_E_FLAGS] = architecture;
    if (count + 1 < 0xff00)
        kiln_store16(start + KILN_E_SHNUM, (uint16_t)(count + 1));
    else
        kiln_store64((uint8_t *)headers.data + KILN_SH_SIZE, count + 1);
    buf_add(&file, headers.data, headers.size);
    return buf_span(&file);
}

static test_section code(span bytes) {
    return (test_section){.type = PROGBITS, .flags = EXECUTABLE, .bytes = bytes};
}

/* Instructions of 32 opcodes, on random registers. */
static span random_kernel(size_t count) {
    buffer out = {0};
    for (size_t i = 0; i < count; i++) {
        uint8_t instruction[16] = {0x40 + random_below(32), 0x72, random_below(64),
                                   random_below(64), random_below(64)};
        buf_add(&out, instruction, sizeof instruction);
    }
    return buf_span(&out);
}

/* False if the image was not taken for an ELF file. */
static bool survives_layout(span image) {
    elf_pieces split;
    bool taken = elf_split(bytes_of(image), image.size, KILN_CUT_CODE, &split);
    if (taken) {
        uint8_t *out = calloc(1, image.size);
        kiln_elf_layout layout;
        assert_int_equal(
            kiln_elf_join(split.tables, split.tables_size, KILN_CUT_CODE, out, image.size, &layout),
            KILN_OK);
        for (uint32_t i = 0; i < layout.count; i++) {
            kiln_section section = layout.sections[i];
            if (section.kind == KILN_SECTION_CODE)
                memcpy(out + section.offset, image.data + section.offset, section.size);
        }
        assert_memory_equal(out, image.data, image.size);
        free(layout.sections);
        free(out);
    }
    elf_pieces_free(&split);
    return taken;
}

TEST(layout_gives_back_a_cubin_with_any_bytes_changed) {
    span cubin = test_data("cuda11.sm_90.cubin");
    int taken = 0;
    for (int i = 0; i < 3000; i++)
        taken += survives_layout(mutated(cubin));
    assert_true(taken > 2000);
}

TEST(tables_of_noise_and_overlapping_tables_come_back) {
    span relocations = noise(24 * 20 + 5);
    test_section sections[] = {
        {.type = STRTAB, .bytes = {"\0one\0two\0unended", 16}},
        {.type = RELA, .bytes = relocations},
        {.type = RELA, .bytes = relocations, .overlaps = true},
        {.type = SYMTAB, .link = 1, .bytes = noise(24 * 30)},
        {.type = CUDA_INFO, .bytes = noise(300)},
    };
    span image = elf_file(EM_CUDA, 100, sections, COUNT_OF(sections));
    assert_true(survives_layout(image));
    round_trip(&image, 1);
}

TEST(layout_takes_more_sections_than_the_elf_header_can_count) {
    enum { COUNT = 66000 };
    test_section *sections = mem_alloc(COUNT * sizeof *sections);
    for (size_t i = 0; i < COUNT; i++)
        sections[i] = (test_section){.type = PROGBITS, .bytes = {"x", 1}};
    assert_true(survives_layout(elf_file(EM_CUDA, 90, sections, COUNT)));
}

static const char *const odd_texts[] = {
    "no newline at the end %r1",
    "\n\n\r\nmov.u32 %r007, 0099;\r\nadd.s32 %r99999999, %r100000000, 4294967295;\n",
    ".entry k(\n.param .u32 k_param_0\n)\n{ ld.param.u32 %r1, [k_param_0]; $L__BB0_1: k_ k }\n"
    ".func (.param .b32 r) f .entry g_1(f_2)\n.func\n%\n$\n%%1$$2 // \xc3\xa9\n",
    ".global .b8 table[3] = {1, 22, 333};\n",
};

static void expect_tokens_to_give(span text) {
    kiln_byte_array streams[KILN_PTX_STREAMS] = {0};
    kiln_ptx_tokens tokens[KILN_PTX_STREAMS];
    assert_true(ptx_tokenise(bytes_of(text), text.size, streams));
    for (int i = 0; i < KILN_PTX_STREAMS; i++)
        tokens[i] = (kiln_ptx_tokens){streams[i].at, streams[i].count};
    uint8_t *out = malloc(text.size + KILN_PTX_SLACK);
    assert_int_equal(kiln_ptx_from_tokens(tokens, out, text.size), KILN_OK);
    assert_memory_equal(out, text.data, text.size);
    tokens[KILN_PTX_LINES].size--;
    assert_int_equal(kiln_ptx_from_tokens(tokens, out, text.size), KILN_ERROR_DAMAGED);
    free(out);
    for (int i = 0; i < KILN_PTX_STREAMS; i++)
        free(streams[i].at);
}

TEST(any_text_comes_back) {
    span texts[MOST_IMAGES];
    for (size_t i = 0; i < COUNT_OF(odd_texts); i++)
        expect_tokens_to_give(texts[i] = str_span(odd_texts[i]));
    round_trip(texts, COUNT_OF(odd_texts));

    buffer long_line = {0};
    for (int i = 0; i < 1000; i++)
        buf_format(&long_line, "%%f%d, ", i * i);
    span others[] = {test_data("sample.ptx"), buf_span(&long_line), {"ret;\n\0\0", 7}};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        expect_tokens_to_give(others[i]);
    round_trip(others, COUNT_OF(others));
}

TEST(tokens_outlast_the_codes_for_shapes) {
    buffer text = {0};
    for (int i = 0; i < KILN_PTX_MOST_CODED + 100; i++)
        buf_format(&text, "call f%d;\n", i);
    expect_tokens_to_give(buf_span(&text));
}

TEST(a_marker_byte_is_refused_by_the_tokens_and_taken_by_the_model) {
    span images[] = {str_span("mov \x10;\n"), noise(500), {"", 0}};
    kiln_byte_array streams[KILN_PTX_STREAMS] = {0};
    assert_false(ptx_tokenise(bytes_of(images[0]), images[0].size, streams));
    round_trip(images, COUNT_OF(images));
}

TEST(numbers_print_as_printf_does) {
    for (uint32_t power = 1; power <= KILN_PTX_LARGEST_NUMBER + 1; power *= 10) {
        for (int i = 0; i < 300; i++) {
            uint32_t number = i == 0 ? power - 1 : random_below(power);
            char text[16];
            *kiln_ptx_print_number((uint8_t *)text, number) = 0;
            assert_string_equal(text, str_format("%u", number));
        }
    }
}

TEST(real_cubins_come_back_and_a_sibling_costs_less) {
    span images[] = {test_data("cuda11.sm_80.cubin"), test_data("cuda11.sm_90.cubin"),
                     test_data("cuda11.sm_52.cubin")};
    round_trip(images, COUNT_OF(images));
    assert_true(round_trip(images, 2) < round_trip(images, 1) + round_trip(images + 1, 1) * 3 / 4);
}

TEST(noise_is_machine_code_in_every_dialect) {
    test_section sections[] = {code(noise(16 * 600 + 7)), code(noise(3)), code(noise(402))};
    span images[] = {elf_file(EM_CUDA, 80, sections, 3), elf_file(EM_CUDA, 90, sections, 3),
                     elf_file(EM_AMDGPU, GFX90A, sections, 3),
                     elf_file(EM_AMDGPU, GFX1201, sections, 3)};
    round_trip(images, COUNT_OF(images));
}

TEST(a_branch_distance_moves_and_moves_back) {
    /* BRA to 0x160 bytes on, as sm_90 has it. */
    assert_int_equal(kiln_join_branch_distance(0x0000000000587947) >> 32, 0x160);
    for (int i = 0; i < 1000; i++) {
        uint64_t word = kiln_load64(bytes_of(noise(8)));
        assert_int_equal(kiln_split_branch_distance(kiln_join_branch_distance(word)), word);
    }
}

TEST(a_repeated_kernel_and_a_renamed_one_are_nearly_free) {
    span kernel = random_kernel(2000);
    char *renamed = span_str(kernel);
    for (size_t at = 0; at < kernel.size; at++)
        renamed[at] = (char)(renamed[at] ^ (at % 16 >= 2 && at % 16 <= 4 ? 21 : 0));
    test_section sections[] = {code(kernel), code(kernel), code((span){renamed, kernel.size})};
    size_t sizes[3];
    for (size_t count = 1; count <= 3; count++) {
        span image = elf_file(EM_CUDA, 80, sections, count);
        sizes[count - 1] = round_trip(&image, 1);
    }
    assert_true(sizes[0] > 4000);
    assert_true(sizes[1] < sizes[0] + 30);
    assert_true(sizes[2] < sizes[1] + 400);
}

/* A record of 16 bytes for each instruction, which restates its result. */
static span capsule_of(span kernel, uint32_t section) {
    uint32_t header[] = {section, 0xc0000001, (uint32_t)kernel.size / 16};
    buffer out = {0};
    buf_add(&out, header, sizeof header);
    buf_zeros(&out, (header[2] + 31) / 32 * 4);
    for (size_t at = 0; at < kernel.size; at += 16) {
        uint16_t record[8] = {0x0b01, 0x0a04, [5] = (uint16_t)(bytes_of(kernel)[at + 2] << 6 | 1)};
        buf_add(&out, record, sizeof record);
    }
    return buf_span(&out);
}

TEST(a_capsule_follows_from_its_kernel_and_any_other_comes_back) {
    /* The registers that the capsule restates are 3,000 bytes of information. */
    span kernel = random_kernel(4000), capsule = capsule_of(kernel, 1);
    test_section sections[] = {code(kernel), {.type = CAPSULE, .bytes = capsule}};
    span bare = elf_file(EM_CUDA, 120, sections, 1), images[MOST_IMAGES];
    images[0] = images[1] = elf_file(EM_CUDA, 120, sections, 2);
    assert_true(round_trip(images, 2) < round_trip(&bare, 1) + 1000);

    sections[0] = code(random_kernel(40));
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < MOST_IMAGES; i++) {
            sections[1].bytes = mutated(capsule_of(sections[0].bytes, 1));
            images[i] = elf_file(EM_CUDA, 120, sections, 2);
        }
        round_trip(images, MOST_IMAGES);
    }
}

TEST(a_large_image_gets_lanes) {
    enum { KERNELS = 20, INSTRUCTIONS = 16000 };
    span pattern = random_kernel(50);
    test_section sections[KERNELS];
    for (size_t i = 0; i < KERNELS; i++) {
        buffer kernel = {0};
        while (kernel.size < 16 * (INSTRUCTIONS + 50 * i))
            buf_add(&kernel, pattern.data, pattern.size);
        sections[i] = code(buf_span(&kernel));
    }
    span image = elf_file(EM_CUDA, 80, sections, KERNELS);
    span stored = encoded(0, &image, 1);
    assert_int_equal(stored.data[0], 2);
    expect_image(0, stored, &image, 1);
}

TEST(damage_is_survived) {
    test_section amd[] = {code(noise(400))};
    span kernel = random_kernel(40);
    test_section sections[] = {code(kernel), {.type = CAPSULE, .bytes = capsule_of(kernel, 1)}};
    span images[] = {elf_file(EM_CUDA, 120, sections, 2), str_span(odd_texts[2]),
                     elf_file(EM_AMDGPU, GFX90A, amd, 1), test_data("cuda11.sm_90.cubin")};
    kiln_block_output outputs[MOST_IMAGES];
    for (size_t i = 0; i < MOST_IMAGES; i++)
        outputs[i] = (kiln_block_output){malloc(images[i].size + KILN_BLOCK_SLACK), images[i].size};
    for (size_t strength = 0; strength < COUNT_OF(strengths); strength++) {
        span stored = encoded(strength, images, MOST_IMAGES);
        int refused = 0;
        for (int i = 0; i < 40; i++) {
            span damaged = mutated(stored);
            kiln_status status =
                strengths[strength].decode(bytes_of(damaged), damaged.size, outputs, MOST_IMAGES);
            assert_true(status == KILN_OK || status == KILN_ERROR_DAMAGED);
            refused += status == KILN_ERROR_DAMAGED;
        }
        assert_true(refused > 20);
        assert_int_equal(strengths[strength].decode(bytes_of(stored), 0, outputs, 1),
                         KILN_ERROR_DAMAGED);
    }
    for (size_t i = 0; i < MOST_IMAGES; i++)
        free(outputs[i].bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layout_gives_back_a_cubin_with_any_bytes_changed),
        cmocka_unit_test(tables_of_noise_and_overlapping_tables_come_back),
        cmocka_unit_test(layout_takes_more_sections_than_the_elf_header_can_count),
        cmocka_unit_test(any_text_comes_back),
        cmocka_unit_test(tokens_outlast_the_codes_for_shapes),
        cmocka_unit_test(a_marker_byte_is_refused_by_the_tokens_and_taken_by_the_model),
        cmocka_unit_test(numbers_print_as_printf_does),
        cmocka_unit_test(real_cubins_come_back_and_a_sibling_costs_less),
        cmocka_unit_test(noise_is_machine_code_in_every_dialect),
        cmocka_unit_test(a_branch_distance_moves_and_moves_back),
        cmocka_unit_test(a_repeated_kernel_and_a_renamed_one_are_nearly_free),
        cmocka_unit_test(a_capsule_follows_from_its_kernel_and_any_other_comes_back),
        cmocka_unit_test(a_large_image_gets_lanes),
        cmocka_unit_test(damage_is_survived),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    mem_release_all();
    return failed;
}
