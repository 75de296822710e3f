#include "compare.h"

#include "table.h"

typedef struct {
    changes list;
    change where; /* the library, subject, name and target of what is noted next */
} comparison;

static void look_at(comparison *state, const char *subject, const char *name, const char *target) {
    state->where = (change){
        .library = state->where.library, .subject = subject, .name = name, .target = target};
}

static change *note(comparison *state, const char *what, unsigned kinds) {
    PUSH(state->list, state->where);
    change *added = &state->list.at[state->list.count - 1];
    added->what = what;
    added->kinds = kinds | CHANGE_ANY;
    return added;
}

static bool note_text(comparison *state, const char *what, const char *before, const char *after,
                      unsigned kinds) {
    if (str_equal(before, after))
        return false;
    change *added = note(state, what, kinds);
    added->before = span_str(str_span(before));
    added->after = span_str(str_span(after));
    return true;
}

static void note_number(comparison *state, const char *what, uint64_t before, uint64_t after) {
    if (before == after || !note_text(state, what, text_number(before), text_number(after), 0))
        return;
    change *added = &state->list.at[state->list.count - 1];
    added->numeric = true;
    added->old_number = before;
    added->new_number = after;
}

static bool same_hash(kiln_hash a, kiln_hash b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

static void compare_usage(comparison *state, const usage *before, const usage *after) {
    for (usage_kind kind = 0; kind < USAGE_COUNT; kind++) {
        uint32_t old = before->of[kind], now = after->of[kind];
        if (old != KILN_NONE && now != KILN_NONE)
            note_number(state, usage_key(kind), old, now);
        else if (old != now)
            note_text(state, usage_key(kind), old == KILN_NONE ? "unknown" : text_number(old),
                      now == KILN_NONE ? "unknown" : text_number(now), 0);
    }
    if (before->of[USAGE_CODE_BYTES] == after->of[USAGE_CODE_BYTES] &&
        !same_hash(before->code, after->code))
        note(state, "code", 0);
}

/* Spills are a fault in new code too, so there they count as growth from none. */
static void note_new_spills(comparison *state, const report_site *place) {
    if (place->usage.of[USAGE_SPILL_BYTES] != KILN_NONE)
        note_number(state, usage_key(USAGE_SPILL_BYTES), 0, place->usage.of[USAGE_SPILL_BYTES]);
}

/* The site with this target: in the same module, unless the kernel has left that. */
static const report_site *partner_of(const report_site *place, const report_symbol *among) {
    const report_site *moved = NULL;
    EACH(i, among->sites) {
        const report_site *next = among->sites.at[i];
        if (!str_equal(next->image->target, place->image->target))
            continue;
        if (str_equal(next->image->module, place->image->module))
            return next;
        moved = moved ? moved : next;
    }
    return moved;
}

static void compare_traits(comparison *state, const launch_traits *before,
                           const launch_traits *after) {
    unsigned stricter = 0; /* arguments that the old build took may be refused now */
    EACH(i, after->rules) {
        bool implied = false;
        EACH(j, before->rules)
            implied = implied || (before->rules.at[j].param == after->rules.at[i].param &&
                                  before->rules.at[j].divisor % after->rules.at[i].divisor == 0);
        stricter |= implied ? 0 : CHANGE_BREAK;
    }
    note_text(state, "launch", traits_launch(before), traits_launch(after), 0);
    note_text(state, "needs", traits_rules(before), traits_rules(after), stricter);
    note_number(state, "scratch_bytes", before->record.scratch_bytes, after->record.scratch_bytes);
    if (before->record.scratch_bytes && after->record.scratch_bytes)
        note_number(state, "scratch_align", before->record.scratch_align,
                    after->record.scratch_align);
    if (!str_equal(before->plan, after->plan))
        note(state, "scratch_plan", 0);
}

static void compare_sites(comparison *state, const report_symbol *before,
                          const report_symbol *after) {
    bool code_known = false, rebuilt = false;
    EACH(i, after->sites) {
        const report_site *now = after->sites.at[i], *old = partner_of(now, before);
        state->where.target = now->image->target;
        if (!old) {
            note(state, "added", 0);
            note_new_spills(state, now);
            continue;
        }
        if (!old->image->missing && !now->image->missing) {
            compare_usage(state, &old->usage, &now->usage);
            code_known = code_known || now->usage.of[USAGE_CODE_BYTES] != KILN_NONE;
        }
        compare_traits(state, old->traits, now->traits);
        rebuilt =
            rebuilt || !same_hash(old->image->record->fingerprint, now->image->record->fingerprint);
    }
    EACH(i, before->sites) {
        state->where.target = before->sites.at[i]->image->target;
        if (!partner_of(before->sites.at[i], after))
            note(state, "removed", 0);
    }
    state->where.target = NULL;
    if (rebuilt && !code_known)
        note(state, "image", 0);
}

static void note_added(comparison *state, const report_symbol *added) {
    note(state, "added", 0);
    EACH(i, added->sites) {
        state->where.target = added->sites.at[i]->image->target;
        note_new_spills(state, added->sites.at[i]);
    }
}

static void compare_variants(comparison *state, report_symbols before, report_symbols after) {
    map old_ones = {0}, new_ones = {0};
    EACH(i, after)
        map_put(&new_ones, after.at[i]->keys, after.at[i]);
    EACH(i, before) {
        map_put(&old_ones, before.at[i]->keys, before.at[i]);
        look_at(state, "variant", before.at[i]->name, NULL);
        if (!map_get(&new_ones, before.at[i]->keys))
            note(state, "removed", CHANGE_BREAK);
    }
    EACH(i, after) {
        const report_symbol *old = map_get(&old_ones, after.at[i]->keys);
        look_at(state, "variant", after.at[i]->name, NULL);
        if (old)
            compare_sites(state, old, after.at[i]);
        else
            note_added(state, after.at[i]);
    }
}

static void compare_tuning(comparison *state, const report_symbol *before,
                           const report_symbol *after) {
    map old_winners = {0}, new_winners = {0};
    EACH(i, after->tuned)
        map_put(&new_winners, tuned_case(&after->tuned.at[i]), after->tuned.at[i].keys);
    EACH(i, before->tuned) {
        look_at(state, "tuning", after->name, tuned_case(&before->tuned.at[i]));
        map_put(&old_winners, state->where.target, before->tuned.at[i].keys);
        const char *winner = map_get(&new_winners, state->where.target);
        note_text(state, "winner", before->tuned.at[i].keys, winner ? winner : "", 0);
    }
    EACH(i, after->tuned) {
        look_at(state, "tuning", after->name, tuned_case(&after->tuned.at[i]));
        if (!map_get(&old_winners, state->where.target))
            note_text(state, "winner", "", after->tuned.at[i].keys, 0);
    }
}

static const char *default_of(const report_symbol *kernel) {
    return kernel->variants.count ? kernel->variants.at[0]->keys : "";
}

static void compare_kernel(comparison *state, const report_symbol *before,
                           const report_symbol *after) {
    note_text(state, "name", before->name, after->name, CHANGE_BREAK);
    /* An extern "C" symbol spells no types. */
    if (!*before->spelled.parameters || !*after->spelled.parameters ||
        !note_text(state, "parameters", before->spelled.parameters, after->spelled.parameters,
                   CHANGE_BREAK))
        note_text(state, "parameter_sizes", str_format("(%s)", report_param_sizes(before)),
                  str_format("(%s)", report_param_sizes(after)), CHANGE_BREAK);
    if (!before->variants.count && !after->variants.count)
        note_text(state, "module", before->sites.at[0]->image->module,
                  after->sites.at[0]->image->module, 0);
    note_text(state, "default_variant", default_of(before), default_of(after), 0);
    if (before->variants.count && after->variants.count)
        compare_sites(state, report_with_variants(before).at[0], report_with_variants(after).at[0]);
    else /* a plain kernel is held against the other build's default */
        compare_sites(state, before->variants.count ? before->variants.at[0] : before,
                      after->variants.count ? after->variants.at[0] : after);
    compare_variants(state, before->variants, after->variants);
    compare_tuning(state, before, after);
}

/* By name, and then by signature, since a new overload renames the kernel that was there. */
static report_symbols pair_symbols(report_symbols before, report_symbols after, map *out_paired) {
    report_symbols partners = {0};
    EACH(i, after)
        PUSH(partners, NULL);
    for (int by_name = 1; by_name >= 0; by_name--) {
        map known = {0};
        EACH(i, before)
            map_put(&known, by_name ? before.at[i]->name : before.at[i]->spelled.signature,
                    before.at[i]);
        EACH(i, after) {
            report_symbol *old =
                map_get(&known, by_name ? after.at[i]->name : after.at[i]->spelled.signature);
            if (!partners.at[i] && old && map_tally(out_paired, old->name) == 1)
                partners.at[i] = old;
        }
    }
    return partners;
}

static void compare_symbols(comparison *state, const char *subject, report_symbols before,
                            report_symbols after) {
    map paired = {0};
    report_symbols partners = pair_symbols(before, after, &paired);
    EACH(i, before) {
        look_at(state, subject, before.at[i]->name, NULL);
        if (!map_count(&paired, before.at[i]->name))
            note(state, "removed", CHANGE_BREAK);
    }
    EACH(i, after) {
        look_at(state, subject, after.at[i]->name, NULL);
        if (!partners.at[i])
            note_added(state, after.at[i]);
        else if (str_equal(subject, "kernel"))
            compare_kernel(state, partners.at[i], after.at[i]);
        else
            note_text(state, "name", partners.at[i]->name, after.at[i]->name, CHANGE_BREAK);
    }
}

static const char *slot_of(const report_image *holder) {
    return str_format("%s %s", holder->target, holder->module);
}

static const char *file_of(const report_image *holder) {
    return holder->file ? str_format("%s%s", holder->file, holder->missing ? " (missing)" : "")
                        : "";
}

static void compare_images(comparison *state, const report *before, const report *after) {
    map old_images = {0}, new_images = {0};
    EACH(i, after->images)
        map_put(&new_images, slot_of(&after->images.at[i]), &after->images.at[i]);
    EACH(i, before->images) {
        const report_image *old = &before->images.at[i];
        map_put(&old_images, slot_of(old), old);
        look_at(state, "image", old->module, old->target);
        if (!map_get(&new_images, slot_of(old)))
            note(state, "removed", 0);
    }
    EACH(i, after->images) {
        const report_image *now = &after->images.at[i], *old = map_get(&old_images, slot_of(now));
        look_at(state, "image", now->module, now->target);
        if (!old) {
            note(state, "added", 0);
            continue;
        }
        if (!same_hash(old->record->content_hash, now->record->content_hash))
            note(state, "contents", 0);
        note_number(state, "bytes", old->record->size, now->record->size);
        /* Any change to a binary's code shifts the shares of the images that are stored with it. */
        if (!old->missing && !now->missing && !after->binary)
            note_number(state, "stored_bytes", old->stored->stored_size, now->stored->stored_size);
        note_text(state, "file", file_of(old), file_of(now), 0);
    }
}

static void compare_coverage(comparison *state, report *before, report *after) {
    report_devices devices = coverage_devices((reports){(report *[]){before, after}, 2});
    EACH(i, devices) {
        coverage old = coverage_of(before->view, &devices.at[i].platform),
                 now = coverage_of(after->view, &devices.at[i].platform);
        look_at(state, "device", devices.at[i].device, NULL);
        note_text(state, "coverage", coverage_name(old.level), coverage_name(now.level),
                  now.level < old.level ? CHANGE_COVERAGE : 0);
        if (old.level && now.level)
            note_text(state, "min_driver", text_version(old.min_driver),
                      text_version(now.min_driver),
                      now.min_driver > old.min_driver ? CHANGE_COVERAGE : 0);
    }
}

/* A pack holds its parameters' names, its structs' fields and its config only as a fingerprint.
 * Where nothing else accounts for a new one, one of those has changed. */
static bool interface_is_explained(const comparison *state, size_t first) {
    for (size_t i = first; i < state->list.count; i++) {
        const change *next = &state->list.at[i];
        if (str_equal(next->what, "abi") ||
            (str_equal(next->subject, "kernel") && !next->target &&
             ((next->kinds & CHANGE_BREAK) || str_equal(next->what, "added"))))
            return true;
    }
    return false;
}

static void compare_pack(comparison *state, report *before, report *after) {
    size_t first = state->list.count;
    const char *name = state->where.library = after->name;
    compare_symbols(state, "kernel", before->kernels, after->kernels);
    compare_symbols(state, "global", before->globals, after->globals);
    compare_images(state, before, after);
    compare_coverage(state, before, after);
    look_at(state, "library", name, NULL);
    note_text(state, "abi", report_abi(before), report_abi(after), CHANGE_BREAK);
    if (note_text(state, "interface", kiln_hash_hex(before->view->interface).text,
                  kiln_hash_hex(after->view->interface).text, CHANGE_INTERFACE) &&
        !after->binary && !interface_is_explained(state, first))
        note(state, "declarations", CHANGE_BREAK);
    note_number(state, "format", before->view->version, after->view->version);
    note_number(state, "size", before->size, after->size);
}

static report *named(reports among, const char *name) {
    EACH(i, among)
        if (str_equal(among.at[i]->name, name))
            return among.at[i];
    return NULL;
}

static void note_unpaired(comparison *state, const report *alone, bool added) {
    state->where.library = alone->name;
    look_at(state, "library", alone->name, NULL);
    note(state, added ? "added" : "removed",
         added ? 0 : CHANGE_BREAK | CHANGE_INTERFACE | CHANGE_COVERAGE);
    note_number(state, "size", added ? 0 : alone->size, added ? alone->size : 0);
}

changes compare_reports(reports before, reports after) {
    comparison state = {0};
    bool single = before.count == 1 && after.count == 1;
    EACH(i, before)
        if (!single && !named(after, before.at[i]->name))
            note_unpaired(&state, before.at[i], false);
    EACH(i, after) {
        report *old = single ? before.at[0] : named(before, after.at[i]->name);
        if (old)
            compare_pack(&state, old, after.at[i]);
        else
            note_unpaired(&state, after.at[i], true);
    }
    return state.list;
}
