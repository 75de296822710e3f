#include "target.h"

#include <stdio.h>
#include <string.h>

static const char feature_names[KILN_FEATURE_COUNT][8] = {"sramecc", "xnack"};

/* Membership is by list, never by prefix: gfx908 and gfx90a are in no family. */
static const struct {
    char name[16], members[52];
} generics[] = {
    {"gfx9-generic", " 900 902 904 906 909 90c "},
    {"gfx9-4-generic", " 942 950 "},
    {"gfx10-1-generic", " 1010 1011 1012 1013 "},
    {"gfx10-3-generic", " 1030 1031 1032 1033 1034 1035 1036 "},
    {"gfx11-generic", " 1100 1101 1102 1103 1150 1151 1152 1153 1154 "},
    {"gfx11-7-generic", " 1170 1171 1172 "},
    {"gfx12-generic", " 1200 1201 "},
    {"gfx12-5-generic", " 1250 1251 "},
    {"gfx13-generic", " 1310 "},
};

static bool parse_nvidia(const char *text, kiln_target *out) {
    out->ptx = strncmp(text, "compute_", 8) == 0;
    if (!out->ptx && strncmp(text, "sm_", 3) != 0)
        return false;
    text = strchr(text, '_') + 1;
    size_t digits = strspn(text, "0123456789");
    if (digits < 2 || digits > 3 || text[0] == '0')
        return false;
    for (size_t i = 0; i < digits; i++)
        out->number = out->number * 10 + (unsigned)(text[i] - '0');
    text += digits;
    if (*text == 'a' || *text == 'f')
        out->suffix = *text++;
    return *text == 0;
}

static bool parse_feature(const char **text, kiln_target *out) {
    for (int i = 0; i < KILN_FEATURE_COUNT; i++) {
        size_t length = strlen(feature_names[i]);
        if (out->features[i] || strncmp(*text + 1, feature_names[i], length) != 0)
            continue;
        out->features[i] = (*text)[1 + length];
        if (out->features[i] != '+' && out->features[i] != '-')
            return false;
        *text += length + 2;
        return true;
    }
    return false;
}

static bool parse_amd(const char *text, kiln_target *out) {
    size_t length = strcspn(text, ":");
    if (strncmp(text, "gfx", 3) != 0 || length >= sizeof out->processor || text[3] < '1' ||
        text[3] > '9')
        return false;
    memcpy(out->processor, text, length);
    const char *model = out->processor + 3;
    size_t digits = strspn(model, "0123456789abcdef");
    bool concrete = (digits == 3 || digits == 4) && model[digits] == 0;
    if (!concrete && strcmp(model + strspn(model, "0123456789-") - 1, "-generic") != 0)
        return false;
    for (text += length; *text == ':';)
        if (!parse_feature(&text, out))
            return false;
    return *text == 0;
}

static void name_nvidia(const kiln_target *target, kiln_target_text *out) {
    snprintf(out->text, sizeof out->text, "%s_%u%.1s", target->ptx ? "compute" : "sm",
             target->number, &target->suffix);
}

static void name_amd(const kiln_target *target, kiln_target_text *out) {
    size_t used = (size_t)snprintf(out->text, sizeof out->text, "%s", target->processor);
    for (int i = 0; i < KILN_FEATURE_COUNT; i++)
        if (target->features[i])
            used += (size_t)snprintf(out->text + used, sizeof out->text - used, ":%s%c",
                                     feature_names[i], target->features[i]);
}

const char *kiln_target_generic(const kiln_target *device) {
    if (device->vendor != KILN_VENDOR_HIP)
        return NULL;
    char word[sizeof device->processor];
    snprintf(word, sizeof word, " %s ", device->processor + 3);
    for (size_t i = 0; i < sizeof generics / sizeof *generics; i++)
        if (strstr(generics[i].members, word))
            return generics[i].name;
    return NULL;
}

static bool is_tegra(unsigned number) {
    return number == 53 || number == 62 || number == 72 || number == 87 || number == 101 ||
           number == 110;
}

static const char *nvidia_obstacle(const kiln_target *image, unsigned device) {
    if (image->number == device)
        return NULL;
    bool same_major = image->number / 10 == device / 10;
    if (image->suffix == 'a')
        return "an 'a' target runs on its own architecture only";
    if (image->number > device)
        return "built for a newer GPU";
    if (image->suffix == 'f' && (!same_major || is_tegra(image->number) || is_tegra(device)))
        return "an 'f' target runs within its family only";
    return image->ptx || same_major ? NULL : "a cubin runs within its major version only";
}

static unsigned rank_nvidia(const kiln_target *image, const kiln_target *gpu,
                            const char **out_why) {
    unsigned device = gpu->number;
    *out_why = nvidia_obstacle(image, device);
    if (*out_why)
        return 0;
    /* NVIDIA does not promise compatibility across minor versions on Tegra, so PTX goes first. */
    bool unpromised = image->number != device && (is_tegra(device) || is_tegra(image->number));
    unsigned tier = image->ptx ? 2 : unpromised ? 1 : 3;
    unsigned specificity = image->suffix == 'a' ? 2 : image->suffix == 'f';
    return (tier << 16) + image->number * 4 + specificity;
}

static unsigned rank_amd(const kiln_target *image, const kiln_target *device,
                         const char **out_why) {
    const char *generic = kiln_target_generic(device);
    bool exact = strcmp(image->processor, device->processor) == 0;
    if (!exact && !(generic && strcmp(image->processor, generic) == 0)) {
        *out_why = "built for another processor";
        return 0;
    }
    unsigned rank = exact ? 8 : 4;
    for (int i = 0; i < KILN_FEATURE_COUNT; i++) {
        if (image->features[i] && image->features[i] != device->features[i]) {
            *out_why = i == KILN_FEATURE_XNACK ? "the device's xnack setting differs"
                                               : "the device's sramecc setting differs";
            return 0;
        }
        rank += image->features[i] != 0;
    }
    return rank;
}

/* A vendor with no functions has one target, which has the vendor's name. */
static const struct {
    char name[8];
    bool (*parse)(const char *text, kiln_target *out);
    void (*write_name)(const kiln_target *target, kiln_target_text *out);
    unsigned (*rank)(const kiln_target *image, const kiln_target *device, const char **out_why);
} vendors[KILN_VENDOR_COUNT] = {
    [KILN_VENDOR_CUDA] = {.name = "cuda",
                          .parse = parse_nvidia,
                          .write_name = name_nvidia,
                          .rank = rank_nvidia},
    [KILN_VENDOR_HIP] = {.name = "hip",
                         .parse = parse_amd,
                         .write_name = name_amd,
                         .rank = rank_amd},
    [KILN_VENDOR_HOST] = {.name = "host"},
    [KILN_VENDOR_METAL] = {.name = "metal"},
};

const char *kiln_vendor_name(kiln_vendor vendor) {
    return vendors[vendor].name;
}

bool kiln_target_parse(const char *text, kiln_target *out) {
    for (int i = 0; i < KILN_VENDOR_COUNT; i++) {
        memset(out, 0, sizeof *out);
        out->vendor = (kiln_vendor)i;
        if (vendors[i].parse ? vendors[i].parse(text, out) : strcmp(text, vendors[i].name) == 0)
            return true;
    }
    return false;
}

kiln_target_text kiln_target_name(const kiln_target *target) {
    kiln_target_text name = {""};
    if (vendors[target->vendor].write_name)
        vendors[target->vendor].write_name(target, &name);
    else
        snprintf(name.text, sizeof name.text, "%s", vendors[target->vendor].name);
    return name;
}

unsigned kiln_target_rank(const kiln_target *image, const kiln_target *device,
                          const char **out_why) {
    *out_why = NULL;
    if (image->vendor != device->vendor) {
        *out_why = "for another kind of device";
        return 0;
    }
    return vendors[image->vendor].rank ? vendors[image->vendor].rank(image, device, out_why) : 1;
}

/* An image's bytes, for reads that give 0 beyond its end. */
typedef struct {
    const unsigned char *data;
    uint64_t size;
} image_bytes;

static uint64_t read_little(image_bytes in, uint64_t offset, unsigned width) {
    uint64_t value = 0;
    if (offset <= in.size && width <= in.size - offset)
        memcpy(&value, in.data + offset, width);
    return value;
}

/* The architecture of the PTX that a cubin was assembled from, or 0. In an image that kiln links,
 * it is that of the oldest source. Up to ELF ABI version 7 it is the third byte of e_flags. Later
 * it follows a 16-bit version in NVIDIA's note of type 1000. Both were measured on ptxas 12 and 13.
 */
static unsigned cubin_ptx_architecture(image_bytes in) {
    enum { ABI_VERSION = 8, SECTIONS = 40, FLAGS = 48, SECTION_COUNT = 60 };
    enum { SECTION_BYTES = 64, SECTION_TYPE = 4, SECTION_OFFSET = 24, TYPE_NOTE = 7 };
    enum { NOTE_TYPE = 8, NOTE_ARCHITECTURE = 26, CUDA_INFO = 1000 };
    if (read_little(in, ABI_VERSION, 1) < 8)
        return (unsigned)read_little(in, FLAGS + 2, 1);
    uint64_t section = read_little(in, SECTIONS, 8);
    /* The count is 0 where it is too large for its field. The notes are among the first sections.
     */
    uint64_t count = read_little(in, SECTION_COUNT, 2);
    for (uint64_t i = 0; (i < count || !count) && section < in.size;
         i++, section += SECTION_BYTES) {
        uint64_t note = read_little(in, section + SECTION_OFFSET, 8);
        if (read_little(in, section + SECTION_TYPE, 4) == TYPE_NOTE && note < in.size &&
            read_little(in, note + NOTE_TYPE, 4) == CUDA_INFO)
            return (unsigned)read_little(in, note + NOTE_ARCHITECTURE, 2);
    }
    return 0;
}

bool kiln_target_can_overlap(const kiln_target *image, const void *bytes, size_t size) {
    enum { FIRST_WITH_WAIT = 90 };
    if (image->vendor != KILN_VENDOR_CUDA || image->number < FIRST_WITH_WAIT)
        return false;
    return image->ptx ||
           cubin_ptx_architecture((image_bytes){.data = bytes, .size = size}) >= FIRST_WITH_WAIT;
}
