#include "group_settings.h"

#include "library.h"
#include "toolchain.h"

#include <stdlib.h>

static bool can_lead(const kiln_target *leader, const kiln_target *follower, share_level share) {
    const toolchain *tools = toolchain_of(leader->vendor);
    return leader->vendor == follower->vendor && tools->can_lead &&
           tools->can_lead(leader, follower, share);
}

static void choose_leaders(settings *out) {
    const char *word = record_value(out->lists, "share");
    share_level share = SHARE_EXACT;
    if (str_equal(word, "family"))
        share = SHARE_FAMILY;
    else if (str_equal(word, "all"))
        share = SHARE_ALL;
    EACH(i, out->targets) {
        const build_target *best = &out->targets.at[i];
        for (size_t j = out->targets.count; j--;)
            if (can_lead(&out->targets.at[j].target, &out->targets.at[i].target, share) &&
                out->targets.at[j].target.number <= best->target.number)
                best = &out->targets.at[j];
        out->targets.at[i].leader = best->folder;
    }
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
    if (out->skipped.count && !out->targets.count)
        return FAIL("KILN_SKIP leaves library '%s' with no target; add one for another vendor, or "
                    "host",
                    out->library);
    return true;
}

/* Applies a source's own list of targets. No tool links PTX ahead of time. */
static bool narrow_targets(settings *out) {
    strings only = targets_split(record_value(out->lists, "only"));
    build_targets kept = {0};
    EACH(i, out->targets) {
        const build_target *target = &out->targets.at[i];
        bool wanted = !only.count, matches;
        EACH(p, only) {
            if (!targets_match(only.at[p], target, &matches))
                return FAIL_IN(str_format("%s.targets", record_value(out->lists, "owner")));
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
    TRY(library_check_name(out->library));
    TRY(choose_targets(out));
    TRY(narrow_targets(out));
    choose_leaders(out);
    return true;
}
