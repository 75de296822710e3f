/* A module is named by its file name up to the first dot. Files of one name whose targets differ
 * are one module (saxpy.sm_80.cubin, saxpy.sm_90.cubin); sources that collide get longer names. */
#include "library.h"

typedef VEC(module *) module_list;

bool library_check_name(const char *name) {
    size_t longest = sizeof(((kiln_pack_header *)NULL)->name) - 1;
    bool valid = is_word_char(*name) && !is_digit(*name) && strlen(name) <= longest;
    for (const char *c = name; *c; c++)
        valid = valid && (is_word_char(*c) || *c == '-');
    return valid || FAIL("'%s' cannot name a library, whose name starts C identifiers; use up to "
                         "%zu letters, digits, '_' and '-', with no digit first",
                         name, longest);
}

const char *module_stem(const char *source) {
    const char *base = path_base(source);
    return *base == '.' ? "module" : str_slice(base, base + strcspn(base, "."));
}

static char *stem_of(const module *of) {
    return str_format("%s%s", module_stem(of->source), of->part ? of->part : "");
}

/* Images sort by vendor, cubins before PTX, then by age, so neighbours compress well together. */
static int by_target(const void *left, const void *right) {
    const kiln_target *a = &(*(image *const *)left)->target, *b = &(*(image *const *)right)->target;
    size_t a_keys[] = {a->vendor, a->ptx, a->number, strlen(a->processor)};
    size_t b_keys[] = {b->vendor, b->ptx, b->number, strlen(b->processor)};
    for (size_t i = 0; i < COUNT_OF(a_keys); i++)
        if (a_keys[i] != b_keys[i])
            return a_keys[i] < b_keys[i] ? -1 : 1;
    return strcmp(kiln_target_name(a).text, kiln_target_name(b).text);
}

static bool find_collision(module_list group, bool *out) {
    map slots = {0};
    *out = false;
    EACH(m, group) {
        EACH(i, group.at[m]->images) {
            const char *target =
                str_format("%s", kiln_target_name(&group.at[m]->images.at[i]->target).text);
            const module *other = map_get(&slots, target);
            if (other && (other->prebuilt || group.at[m]->prebuilt))
                return FAIL("%s and %s are both the %s image of module '%s'; remove or rename one",
                            other->source, group.at[m]->source, target, stem_of(other));
            *out = *out || other;
            map_put(&slots, target, group.at[m]);
        }
    }
    return true;
}

static void join(module *into, const module *from) {
    EACH(i, from->images)
        PUSH(into->images, from->images.at[i]);
    signatures both = {0}; /* the parts of a split module share one list */
    EACH(i, into->types)
        PUSH(both, into->types.at[i]);
    EACH(i, from->types)
        PUSH(both, from->types.at[i]);
    into->types = both;
    into->prebuilt = into->prebuilt && from->prebuilt;
}

/* a/k.cu and b/k.cu are k-a and k-b; k.x.cu and k.y.cu are k-x_cu and k-y_cu. */
static void name_apart(module_list group, const char *stem, map *taken) {
    map folders = {0};
    EACH(i, group)
        map_tally(&folders, path_folder(group.at[i]->source));
    EACH(i, group) {
        const char *source = group.at[i]->source, *folder = path_folder(source);
        const char *rest = map_count(&folders, folder) > 1
                               ? path_base(source) + strcspn(path_base(source), ".")
                               : "";
        const char *detail = str_format("%s %s", path_base(folder), rest);
        const char *name = detail[strspn(detail, ". ")]
                               ? str_format("%s-%s", stem, name_identifier(detail))
                               : stem;
        const char *unique = name;
        for (unsigned n = 2; unique != stem && map_get(taken, unique); n++)
            unique = str_format("%s-%u", name, n);
        if (unique == stem && i && str_equal(group.at[0]->name, stem))
            unique = str_format("%s-%zu", stem, i + 1);
        if (unique != stem)
            map_put(taken, unique, group.at[i]);
        group.at[i]->name = unique;
    }
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(module *const *)left)->name, (*(module *const *)right)->name);
}

static int by_source(const void *left, const void *right) {
    return strcmp((*(module *const *)left)->source, (*(module *const *)right)->source);
}

void library_sort_modules(library *lib) {
    SORT(lib->modules, by_name);
    EACH(i, lib->modules)
        SORT(lib->modules.at[i]->images, by_target);
}

bool library_name_modules(library *lib) {
    map groups = {0};
    strings stems = {0};
    SORT(lib->modules, by_source);
    EACH(i, lib->modules) {
        const char *stem = stem_of(lib->modules.at[i]);
        if (!map_get(&groups, stem)) {
            map_put(&groups, stem, NEW(module_list));
            PUSH(stems, stem);
        }
        module_list *group = map_get(&groups, stem);
        PUSH(*group, lib->modules.at[i]);
    }
    lib->modules.count = 0;
    EACH(s, stems) {
        module_list group = *(module_list *)map_get(&groups, stems.at[s]);
        bool collide;
        TRY(find_collision(group, &collide));
        group.at[0]->name = stems.at[s];
        if (collide)
            name_apart(group, stems.at[s], &groups);
        EACH(i, group) {
            if (i == 0 || collide)
                PUSH(lib->modules, group.at[i]);
            else
                join(group.at[0], group.at[i]);
        }
    }
    library_sort_modules(lib);
    return true;
}
