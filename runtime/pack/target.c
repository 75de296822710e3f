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
    {"gfx12-generic", " 1200 1201 "},
    {"gfx12-5-generic", " 1250 1251 "},
};

/* For the vendors that have one target. */
static const char *plain_name(kiln_vendor vendor) {
    return vendor == KILN_VENDOR_METAL ? "metal" : "host";
}

static bool parse_nvidia(const char *text, kiln_target *out) {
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
    if (length >= sizeof out->processor || text[3] < '1' || text[3] > '9')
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

bool kiln_target_parse(const char *text, kiln_target *out) {
    memset(out, 0, sizeof *out);
    out->ptx = strncmp(text, "compute_", 8) == 0;
    if (out->ptx || strncmp(text, "sm_", 3) == 0)
        return parse_nvidia(strchr(text, '_') + 1, out);
    if (strncmp(text, "gfx", 3) == 0) {
        out->vendor = KILN_VENDOR_HIP;
        return parse_amd(text, out);
    }
    out->vendor = *text == 'm' ? KILN_VENDOR_METAL : KILN_VENDOR_HOST;
    return strcmp(text, plain_name(out->vendor)) == 0;
}

kiln_target_text kiln_target_name(const kiln_target *target) {
    kiln_target_text name = {""};
    memcpy(name.text, plain_name(target->vendor), sizeof "host"); /* as long as "metal" */
    if (target->vendor == KILN_VENDOR_CUDA)
        snprintf(name.text, sizeof name.text, "%s_%u%.1s", target->ptx ? "compute" : "sm",
                 target->number, &target->suffix);
    if (target->vendor == KILN_VENDOR_HIP) {
        size_t used = (size_t)snprintf(name.text, sizeof name.text, "%s", target->processor);
        for (int i = 0; i < KILN_FEATURE_COUNT; i++)
            if (target->features[i])
                used += (size_t)snprintf(name.text + used, sizeof name.text - used, ":%s%c",
                                         feature_names[i], target->features[i]);
    }
    return name;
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

static unsigned rank_nvidia(const kiln_target *image, unsigned device, const char **out_why) {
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

unsigned kiln_target_rank(const kiln_target *image, const kiln_target *device,
                          const char **out_why) {
    *out_why = NULL;
    if (image->vendor != device->vendor) {
        *out_why = "for another kind of device";
        return 0;
    }
    if (image->vendor == KILN_VENDOR_CUDA)
        return rank_nvidia(image, device->number, out_why);
    return image->vendor == KILN_VENDOR_HIP ? rank_amd(image, device, out_why) : 1;
}
