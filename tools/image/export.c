/* Nothing is compressed, since which codecs a loader knows depends on its age. */
#include "export.h"

#include "bundle.h"
#include "elf_file.h"
#include "fatbin.h"

enum { FIRST_BLACKWELL = 100, BUNDLE_ALIGN = 4096 };

/* From Blackwell on, fatbinary sets a flag and repeats a cubin's .nv.compat in its entry. */
static bool describe_cubin(const image *cubin, fatbin_entry *entry, span *out_options) {
    elf_file file;
    if (!elf_parse(cubin->bytes, &file))
        return FAIL_IN(cubin->origin);
    entry->kind = FATBIN_CUBIN;
    entry->major = 1;
    entry->minor = file.header.e_ident[EI_ABIVERSION];
    if (cubin->target.number >= FIRST_BLACKWELL) {
        entry->flags |= FATBIN_BLACKWELL;
        *out_options = elf_section_bytes(&file, ".nv.compat");
    }
    return true;
}

static bool add_entry(buffer *out, const image *next) {
    const kiln_target *target = &next->target;
    fatbin_entry entry = {.kind = FATBIN_PTX,
                          .version = FATBIN_ENTRY_VERSION,
                          .header_size = sizeof entry,
                          .padded_size = round_up(next->bytes.size + target->ptx, FATBIN_ALIGN),
                          .minor = next->record.format % 10,
                          .major = next->record.format / 10,
                          .architecture = target->number,
                          .flags = FATBIN_64_BIT | FATBIN_LINUX};
    entry.flags |= target->suffix == 'a' ? FATBIN_ARCH_SPECIFIC : 0;
    entry.flags |= target->suffix == 'f' ? FATBIN_FAMILY_SPECIFIC : 0;
    span options = {"", 0};
    if (!target->ptx)
        TRY(describe_cubin(next, &entry, &options));
    uint32_t place[2] = {sizeof entry + sizeof place, (uint32_t)options.size};
    if (target->ptx || options.size) {
        entry.options = sizeof entry;
        entry.header_size = (uint32_t)round_up(place[0] + options.size + 1, FATBIN_ALIGN);
    }
    size_t start = out->size;
    buf_add(out, &entry, sizeof entry);
    if (entry.options) {
        buf_add(out, place, sizeof place);
        buf_char(out, 0); /* the assembler's options: none */
        buf_add(out, options.data, options.size);
    }
    buf_zeros(out, start + entry.header_size - out->size);
    buf_add(out, next->bytes.data, next->bytes.size);
    buf_zeros(out, entry.padded_size - next->bytes.size);
    return true;
}

bool export_fatbin(const module *from, span *out) {
    fatbin_header header = {.version = FATBIN_VERSION, .header_size = sizeof header};
    buffer file = {0};
    buf_zeros(&file, sizeof header);
    EACH(i, from->images)
        TRY(add_entry(&file, from->images.at[i]));
    header.size = file.size - sizeof header;
    memcpy(header.magic, FATBIN_MAGIC, sizeof header.magic);
    memcpy(file.data, &header, sizeof header);
    *out = buf_span(&file);
    return true;
}

static unsigned specificity(const kiln_target *target) {
    unsigned score = str_ends(target->processor, "-generic") ? 0 : KILN_FEATURE_COUNT + 1;
    for (int i = 0; i < KILN_FEATURE_COUNT; i++)
        score += target->features[i] != 0;
    return score;
}

/* AMD's loader takes the first entry that fits the device, so the best fit must come first. */
static int by_specificity(const void *left, const void *right) {
    const kiln_target *a = &(*(image *const *)left)->target, *b = &(*(image *const *)right)->target;
    int order = (int)specificity(b) - (int)specificity(a);
    return order ? order : strcmp(kiln_target_name(a).text, kiln_target_name(b).text);
}

bool export_bundle(const module *from, span *out) {
    VEC(const image *) images = {0};
    strings ids = {0};
    EACH(i, from->images)
        PUSH(images, from->images.at[i]);
    SORT(images, by_specificity);
    PUSH(ids, "host-x86_64-unknown-linux-gnu-"); /* clang's bundles start with an empty one */
    EACH(i, images)
        PUSH(ids, str_format("hipv4-amdgcn-amd-amdhsa--%s",
                             kiln_target_name(&images.at[i]->target).text));
    buffer file = {0};
    buf_text(&file, BUNDLE_MAGIC);
    buf_add(&file, &(uint64_t){ids.count}, sizeof(uint64_t));
    uint64_t end = file.size;
    EACH(i, ids)
        end += sizeof(uint64_t[3]) + strlen(ids.at[i]);
    EACH(i, ids) {
        uint64_t entry[] = {round_up(end, BUNDLE_ALIGN), i ? images.at[i - 1]->bytes.size : 0,
                            strlen(ids.at[i])};
        buf_add(&file, entry, sizeof entry);
        buf_text(&file, ids.at[i]);
        end = entry[0] + entry[1];
    }
    EACH(i, images) {
        buf_align(&file, BUNDLE_ALIGN);
        buf_add(&file, images.at[i]->bytes.data, images.at[i]->bytes.size);
    }
    *out = buf_span(&file);
    return true;
}
