#include "variants.h"

#include "map.h"

enum { MOST_VARIANTS = 4096, MOST_COMBINATIONS = 1 << 20, LONGEST_LABEL = 160 };

typedef struct {
    const char *key;
    strings values;     /* for any target */
    strings *by_target; /* what each target takes */
    bool *has_own;      /* a target that a KEY@pattern matched no longer takes the plain list */
} axis;

typedef VEC(axis) axes;

const char *variant_label(strings pairs) {
    return str_replace(str_format("@%s", str_join(pairs, "@")), "=", "-");
}

strings variant_of_label(const char *label) {
    strings pairs = str_split(label ? label : "", "@");
    EACH(i, pairs) {
        size_t key = strcspn(pairs.at[i], "-");
        pairs.at[i] = str_format("%.*s=%s", (int)key, pairs.at[i],
                                 pairs.at[i] + key + (pairs.at[i][key] != 0));
    }
    return pairs;
}

static axis *axis_named(axes all, const char *key) {
    EACH(i, all)
        if (str_equal(all.at[i].key, key))
            return &all.at[i];
    return NULL;
}

static bool is_made_of(const char *text, const char *others) {
    for (const char *c = text; *c; c++)
        if (!is_word_char(*c) && !strchr(others, *c))
            return false;
    return *text;
}

static bool check_axis(const settings *from, const char *word, const char *key, strings values) {
    strings config = {0};
    bool valid = is_made_of(key, "") && !is_digit(*key) && values.count;
    EACH(i, values)
        valid = valid && is_made_of(values.at[i], ".-");
    if (!valid)
        return FAIL("cannot read '%s'; write KEY=a,b,c or KEY@target=a,b with no blanks, and only "
                    "letters, digits, '_', '.' and '-' in a value",
                    word);
    settings_parse_config(record_value(from->lists, "config"), &config);
    EACH(i, config)
        if (str_starts(config.at[i], str_format("%s=", key)))
            return FAIL("%s is also in %s.config; keep it in one of them", key, from->library);
    return true;
}

static bool add_axis(const settings *from, const char *word, axes *all, strings *seen) {
    const char *head = str_slice(word, word + strcspn(word, "=")),
               *key = str_slice(head, head + strcspn(head, "@"));
    const char *pattern = head[strlen(key)] ? head + strlen(key) + 1 : NULL;
    strings values = str_split(word + strlen(head) + (word[strlen(head)] != 0), ",");
    TRY(check_axis(from, word, key, values));
    if (strings_have(*seen, head))
        return FAIL("%s is given twice; list its values once", head);
    PUSH(*seen, head);
    size_t targets = from->targets.count;
    if (!axis_named(*all, key))
        PUSH(*all, (axis){key,
                          {0},
                          mem_alloc(targets * sizeof(strings)),
                          mem_alloc(targets * sizeof(bool))});
    axis *into = axis_named(*all, key);
    EACH(i, values)
        if (!strings_have(into->values, values.at[i]))
            PUSH(into->values, values.at[i]);
    EACH(t, from->targets) {
        bool matches = !into->has_own[t];
        TRY(!pattern || targets_match(pattern, &from->targets.at[t], &matches));
        into->by_target[t] = matches ? values : into->by_target[t];
        into->has_own[t] = into->has_own[t] || (pattern && matches);
    }
    return true;
}

/* One word of variants_exclude. */
typedef struct {
    strings pairs;
    bool *applies_to;
} exclusion;

typedef VEC(exclusion) exclusions;

static const char *listing(axes all) {
    strings known = {0};
    EACH(i, all)
        PUSH(known, str_format("%s=%s", all.at[i].key, str_join(all.at[i].values, ",")));
    return known.count ? str_join(known, " ") : "none";
}

static bool add_exclusion(const settings *from, const char *word, axes all, exclusions *out) {
    const char *pattern = strchr(word, '@');
    exclusion next = {str_split(pattern ? str_slice(word, pattern) : word, ","),
                      mem_alloc(from->targets.count * sizeof(bool))};
    map keys = {0};
    EACH(i, next.pairs) {
        const char *pair = next.pairs.at[i], *equals = strchr(pair, '=');
        const axis *of = equals ? axis_named(all, str_slice(pair, equals)) : NULL;
        if (!of || !strings_have(of->values, equals + 1))
            return FAIL("'%s' has an unknown %s; the variants are %s", pair, of ? "value" : "key",
                        listing(all));
        if (map_tally(&keys, of->key) > 1)
            return FAIL(
                "'%s' gives %s twice, so it excludes nothing; put a blank between two exclusions",
                word, of->key);
    }
    EACH(t, from->targets) {
        next.applies_to[t] = true;
        TRY(!pattern || targets_match(pattern + 1, &from->targets.at[t], &next.applies_to[t]));
    }
    PUSH(*out, next);
    return true;
}

static bool is_excluded(exclusions all, strings pairs, size_t target) {
    EACH(i, all) {
        bool holds = all.at[i].applies_to[target];
        EACH(p, all.at[i].pairs)
            holds = holds && strings_have(pairs, all.at[i].pairs.at[p]);
        if (holds)
            return true;
    }
    return false;
}

/* `number` has a digit for each axis. */
static bool add_combination(const settings *from, axes all, exclusions excluded, size_t number,
                            size_t total, build_variants *out) {
    build_variant next = {{0}, mem_alloc(from->targets.count * sizeof(bool))};
    bool any = false;
    EACH(t, from->targets)
        next.built_for[t] = true;
    EACH(a, all) {
        total /= all.at[a].values.count;
        const char *value = all.at[a].values.at[number / total % all.at[a].values.count];
        PUSH(next.pairs, str_format("%s=%s", all.at[a].key, value));
        EACH(t, from->targets)
            next.built_for[t] = next.built_for[t] && strings_have(all.at[a].by_target[t], value);
    }
    EACH(t, from->targets) {
        next.built_for[t] = next.built_for[t] && !is_excluded(excluded, next.pairs, t);
        any = any || next.built_for[t];
    }
    if (strlen(variant_label(next.pairs)) > LONGEST_LABEL)
        return FAIL(
            "a variant's keys and values name its files, and may have %d characters; shorten them",
            LONGEST_LABEL);
    if (any)
        PUSH(*out, next);
    return out->count <= MOST_VARIANTS ||
           FAIL("a source has at most %d variants; exclude some", MOST_VARIANTS);
}

static bool build_product(const settings *from, axes all, exclusions excluded,
                          build_variants *out) {
    size_t total = 1;
    EACH(a, all) {
        total *= all.at[a].values.count;
        if (total > MOST_COMBINATIONS)
            return FAIL("the axes have more than %d combinations; list fewer values",
                        MOST_COMBINATIONS);
    }
    for (size_t number = 0; all.count && number < total; number++)
        TRY(add_combination(from, all, excluded, number, total, out));
    return out->count || !all.count || !from->targets.count ||
           FAIL("no variant is left for any target; check the exclusions, and that each key has "
                "values for each target");
}

bool variants_parse(const settings *from, build_variants *out) {
    const char *owner = record_value(from->lists, "owner");
    strings words = str_split(record_value(from->lists, "variants"), " \t"), seen = {0};
    strings unwanted = str_split(record_value(from->lists, "variants_exclude"), " \t");
    axes all = {0};
    exclusions excluded = {0};
    *out = (build_variants){0};
    EACH(i, words)
        TRY(add_axis(from, words.at[i], &all, &seen) || FAIL_IN(str_format("%s.variants", owner)));
    EACH(i, unwanted)
        TRY(add_exclusion(from, unwanted.at[i], all, &excluded) ||
            FAIL_IN(str_format("%s.variants_exclude", owner)));
    return build_product(from, all, excluded, out) || FAIL_IN(str_format("%s.variants", owner));
}
