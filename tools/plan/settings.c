#include "settings.h"

#include "library.h"
#include "toolchain.h"

#include <stdlib.h>

bool settings_is_on(const char *value) {
    return *value && !span_in(str_span(str_lower(value)), " 0 no false off ");
}

/* The end of one KEY=value, or NULL if it could leak out of its #define. */
static const char *pair_end(const char *at) {
    int depth = 0;
    for (char quote = 0; quote || depth || !strchr(" \t\r\n", *at); at++) {
        if (!*at || *at == '\n' ||
            (!quote &&
             (*at == '\\' || *at == '#' || str_starts(at, "/*") || str_starts(at, "//"))) ||
            str_starts(at, "??"))
            return NULL;
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote)
            quote = (char)(*at == quote ? 0 : quote);
        else if (*at == '"' || *at == '\'')
            quote = *at;
        else
            depth += (*at == '(') - (*at == ')');
    }
    return at;
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool settings_parse_config(const char *text, strings *out) {
    map keys = {0};
    while (*(text += strspn(text, " \t\r\n"))) {
        const char *equals = text, *end = pair_end(text);
        while (is_word_char(*equals))
            equals++;
        const char *key = str_slice(text, equals);
        if (!*key || is_digit(*key) || *equals != '=' || !end)
            return FAIL("cannot read '%s'; write KEY=value with a C identifier as the key, and "
                        "balanced quotes and brackets and no comment in the value",
                        text);
        if (str_starts(key, "KILN_") || map_tally(&keys, key) > 1)
            return FAIL("the key %s is %s", key,
                        str_starts(key, "KILN_")
                            ? "reserved; choose one that does not start with KILN_"
                            : "given twice; keep one");
        PUSH(*out, str_slice(text, end));
        text = end;
    }
    SORT(*out, by_text);
    return true;
}

static bool can_lead(const kiln_target *leader, const kiln_target *follower, share_level share) {
    const toolchain *tools = toolchain_of(leader->vendor);
    return leader->vendor == follower->vendor && tools->can_lead &&
           tools->can_lead(leader, follower, share);
}

static bool choose_leaders(settings *out) {
    const char *word = record_value(out->lists, "share");
    share_level share = SHARE_EXACT;
    if (str_equal(word, "family"))
        share = SHARE_FAMILY;
    else if (str_equal(word, "all"))
        share = SHARE_ALL;
    else if (*word && !str_equal(word, "exact"))
        return FAIL("%s.share is '%s'; use exact, family or all", out->library, word);
    EACH(i, out->targets) {
        const build_target *best = &out->targets.at[i];
        for (size_t j = out->targets.count; j--;)
            if (can_lead(&out->targets.at[j].target, &out->targets.at[i].target, share) &&
                out->targets.at[j].target.number <= best->target.number)
                best = &out->targets.at[j];
        out->targets.at[i].leader = best->folder;
    }
    return true;
}

/* Replaces `all` and `all-major`, which need no nvcc where NVIDIA is skipped. */
static bool ask_toolkit(settings *out, strings skip, strings *words) {
    EACH(i, *words) {
        const char *word = words->at[i], *listing;
        if (!targets_need_toolkit(word))
            continue;
        recipe_draft unused = recipe_begin(out, "");
        if (strings_have(skip, "cuda")) {
            PUSH(out->skipped, word);
            words->at[i] = "";
        } else if (toolchain_named("cuda")->list_architectures(&unused, &listing)) {
            words->at[i] = targets_of_toolkit(word, listing);
        } else {
            return FAIL("'%s' asks nvcc which targets there are: %s.\nInstall the CUDA toolkit, "
                        "set NVCC to its path, or say make KILN_SKIP=cuda",
                        word, fail_message());
        }
    }
    return true;
}

/* Recipes record the targets themselves, since `native` can change its meaning. */
static void record_targets(settings *out, build_targets all) {
    strings names = {0};
    EACH(i, all)
        PUSH(names, all.at[i].name);
    EACH(i, out->lists)
        if (out->lists.at[i].count > 1 && str_equal(out->lists.at[i].at[0], "targets"))
            out->lists.at[i].at[1] = str_join(names, " ");
}

static bool choose_targets(settings *out) {
    build_targets all = {0};
    strings skip = str_split(record_value(out->lists, "skip"), " \t,");
    EACH(i, skip)
        if (!toolchain_named(skip.at[i]))
            return FAIL("KILN_SKIP: '%s' is no vendor; use cuda, hip, metal or host", skip.at[i]);
    strings words = targets_split(record_value(out->lists, "targets"));
    if (!ask_toolkit(out, skip, &words) || !settings_parse_targets(str_join(words, " "), &all))
        return FAIL_IN(str_format("%s.targets", out->library));
    record_targets(out, all);
    EACH(i, all) {
        if (strings_have(skip, kiln_vendor_name(all.at[i].target.vendor)))
            PUSH(out->skipped, all.at[i].name);
        else
            PUSH(out->targets, all.at[i]);
    }
    return out->targets.count || !out->skipped.count ||
           FAIL("KILN_SKIP leaves library '%s' with no target; add one for another vendor, or host",
                out->library);
}

/* Applies a source's own list of targets. No tool links PTX ahead of time. */
static bool narrow_targets(settings *out) {
    strings only = targets_split(record_value(out->lists, "only"));
    build_targets kept = {0};
    EACH(i, out->targets) {
        const build_target *target = &out->targets.at[i];
        bool wanted = !only.count, matches;
        EACH(p, only) {
            TRY(targets_match(only.at[p], target, &matches) ||
                FAIL_IN(str_format("%s.targets", record_value(out->lists, "owner"))));
            wanted = wanted || matches;
        }
        out->limited = out->limited || !wanted;
        if (wanted && target->target.ptx && settings_is_on(record_value(out->lists, "relocatable")))
            PUSH(out->unlinked, target->name);
        else if (wanted)
            PUSH(kept, *target);
    }
    out->targets = kept;
    return true;
}

bool settings_parse(strings words, settings *out) {
    *out = (settings){0};
    EACH(i, words) {
        const char *word = words.at[i];
        bool starts_list = *word == ':' && strlen(word) > 2 && str_ends(word, ":");
        if (starts_list)
            PUSH(out->lists, (strings){0});
        if (out->lists.count == 0)
            return FAIL("expected a list name such as :library:, not '%s'", word);
        strings *list = &out->lists.at[out->lists.count - 1];
        PUSH(*list, starts_list ? str_slice(word + 1, word + strlen(word) - 1) : word);
    }
    strings environment = record_values(out->lists, "env");
    EACH(i, environment) {
        const char *equals = strchr(environment.at[i], '=');
        if (equals)
            setenv(str_slice(environment.at[i], equals), equals + 1, 1);
    }
    out->library = record_value(out->lists, "library");
    out->folder = record_value(out->lists, "folder");
    return library_check_name(out->library) && choose_targets(out) && narrow_targets(out) &&
           choose_leaders(out);
}
