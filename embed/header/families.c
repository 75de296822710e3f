#include "families.h"

/* A library, a module, or a kernel from Triton or PTX may have a name that C++ does not allow. */
static const char *cxx_identifier(const char *text) {
    static const char taken[] =
        " alignas alignof and asm auto bitand bitor bool break case catch char class compl concept "
        "const constexpr continue decltype default delete do double else enum explicit export "
        "extern false float for friend goto if inline int long main mutable namespace new noexcept "
        "not nullptr operator or private protected public register requires return short signed "
        "sizeof static std struct switch template this throw true try typedef typeid typename "
        "union unsigned using virtual void volatile while xor linux unix errno ";
    const char *end = text;
    while (is_word_char(*end))
        end++;
    const char *name = *end || !*text ? name_identifier(text) : text;
    if (is_digit(*name))
        return str_format("_%s", name);
    return span_in(str_span(name), taken) ? str_format("%s_", name) : name;
}

/* "4" for 4u and (Mode)4, "1" for true. NULL for anything else. */
static const char *value_of(const char *argument) {
    if (span_in(str_span(argument), " true false "))
        return *argument == 't' ? "1" : "0";
    const char *number =
        *argument == '(' && strchr(argument, ')') ? strrchr(argument, ')') + 1 : argument;
    const char *digits = number + (*number == '-'), *end = digits + strspn(digits, "0123456789");
    return end > digits && !end[strspn(end, "ul")] ? str_slice(number, end) : NULL;
}

/* "ns::f" for &ns::f and &(f(float)). NULL for anything else. */
static const char *addressed_name(const char *argument) {
    const char *start = name_across_vendors(argument) + (*argument == '&'), *end = start;
    while (is_word_char(*end) || *end == ':')
        end++;
    return *argument == '&' && !*end ? start : NULL;
}

static bool is_pointee(const char *argument, strings parameters) {
    return strings_have(parameters, str_format("%s*", argument)) ||
           strings_have(parameters, str_format("%s const*", argument));
}

static family_member describe(const entity *kernel, size_t place) {
    const symbol_name *name = &kernel->spelled;
    family_member member = {.kernel = place, .is_instance = !str_equal(name->source, name->base)};
    if (!member.is_instance || str_equal(name->parameters, "(...)")) /* too long to demangle */
        return member;
    strings arguments = name_split_list(name->source + strlen(name->base)),
            parameters = name_split_list(name->parameters);
    buffer pattern = {0};
    member.deducible = true;
    EACH(i, arguments) {
        const char *value = value_of(arguments.at[i]);
        value = value ? value : addressed_name(arguments.at[i]);
        if (!value && (!is_word_char(*arguments.at[i]) || is_digit(*arguments.at[i])))
            return (family_member){.kernel = place, .is_instance = true};
        PUSH(member.arguments, value ? value : arguments.at[i]);
        buf_char(&pattern, value ? 'N' : 'T');
        member.deducible = member.deducible && is_pointee(arguments.at[i], parameters);
    }
    member.pattern = buf_str(&pattern);
    return member;
}

/* A kernel whose name another module has too is in a namespace named after its own module. */
static strings path_of(const library *lib, const entity *kernel) {
    strings path = {0}, own = str_split(kernel->spelled.base, ":");
    const char *prefix = library_prefix(lib);
    PUSH(path, str_equal(prefix, "kiln") ? "kiln_" : cxx_identifier(prefix));
    const char *mark = strrchr(kernel->name, '@');
    if (mark)
        PUSH(path, cxx_identifier(mark + 1));
    EACH(i, own)
        PUSH(path, cxx_identifier(own.at[i]));
    if (!own.count)
        PUSH(path, "unnamed");
    return path;
}

families library_families(const library *lib) {
    families all = {0};
    map by_name = {0}, scopes = {0};
    EACH(k, lib->kernels) {
        strings path = path_of(lib, lib->kernels.at[k]);
        const char *whole = str_join(path, "::"), *name = path.at[--path.count];
        family *found = map_get(&by_name, whole);
        if (!found) {
            found = NEW(family);
            *found = (family){.scope = str_join(path, "::"), .name = name};
            map_put(&by_name, whole, found);
            PUSH(all, found);
            for (; path.count; path.count--)
                map_tally(&scopes, str_join(path, "::"));
        }
        PUSH(found->members, describe(lib->kernels.at[k], k));
    }
    EACH(i, all) /* a kernel may be called what a module's namespace is */
        while (map_count(&scopes, str_format("%s::%s", all.at[i]->scope, all.at[i]->name)))
            all.at[i]->name = str_format("%s_", all.at[i]->name);
    return all;
}
