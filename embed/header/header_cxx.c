/* Every function here forwards to a launcher of <name>.h. kiln.hpp has the templates that they
 * use, and says how the program's types are matched with the device's. */
#include "header_cxx.h"

#include "families.h"
#include "header_types.h"

#include <inttypes.h>

static const char leading_parameters[] =
    "kiln_device *kiln_dev, const kiln_launch_config *kiln_cfg";

/* As the contents of a string literal. */
static const char *escaped(const char *text) {
    buffer out = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ' || *at > '~' || strchr("\"\\?", *at))
            buf_format(&out, "\\%03o", *at);
        else
            buf_char(&out, (char)*at);
    }
    return buf_str(&out);
}

static bool can_be_the_programs_own(const type *of) {
    return type_is_named(of) && *of->name && of->kind != TYPE_INCOMPLETE;
}

/* Only fields with the source's own names can be asked of a program's type. */
static void write_layout_checks(header *state, const catalog_entry *entry) {
    const type *of = entry->type;
    const char *name = escaped(of->name);
    buf_format(&state->out,
               "        static_assert(sizeof(T) == %" PRIu64
               ", \"the size of %s differs from the device's\");\n",
               of->size, name);
    for (size_t i = 0; of->plain && of->kind != TYPE_ENUM && i < of->fields.count; i++) {
        const field *member = &of->fields.at[i];
        if (member->type->kind == TYPE_BITS || !is_word_char(*member->name))
            continue;
        buf_format(&state->out,
                   "        if constexpr (std::is_standard_layout_v<T>)\n"
                   "            static_assert(offsetof(T, %s) == %" PRIu64
                   ", \"the offset of %s::%s differs from the device's\");\n",
                   member->name, member->offset, name, escaped(member->name));
    }
}

static const char *layout_name(const catalog_entry *entry) {
    return str_format("%s_kiln_layout", entry->c_name);
}

static void write_layouts(header *state) {
    EACH(i, state->lib->catalog) {
        const catalog_entry *entry = state->lib->catalog.at[i];
        if (!can_be_the_programs_own(entry->type))
            continue;
        buf_format(&state->out,
                   "\nstruct %s {\n    static constexpr const char *name = \"%s\";\n"
                   "    template <class T> static constexpr void check() {\n",
                   layout_name(entry),
                   escaped(*entry->type->cxx_name ? entry->type->cxx_name : entry->type->name));
        write_layout_checks(state, entry);
        buf_text(&state->out, "    }\n};\n");
    }
}

/* The catalog's entry, if the parameter is such a type or a pointer to one. */
static const catalog_entry *own_type_in(const header *state, type *of) {
    if (of->kind == TYPE_POINTER)
        of = type_unqualified(of->target);
    const catalog_entry *entry = type_is_named(of) ? library_catalog_find(state->lib, of) : NULL;
    return entry && can_be_the_programs_own(entry->type) ? entry : NULL;
}

/* `tag` is a first parameter that tells a template's instances apart, or "". */
static void write_forwarder(header *state, const char *name, const char *tag, size_t index) {
    const entity *kernel = state->lib->kernels.at[index];
    buffer arguments = {0};
    map scope = {0};
    buf_format(&state->out, "\n/* %s */\nstatic inline kiln_status %s(%s%s",
               header_comment(kernel->name), name, tag, leading_parameters);
    EACH(i, kernel->declared->params) {
        const field *param = &kernel->declared->params.at[i];
        const char *local = header_local_name(param->name, "arg", i, &scope);
        const catalog_entry *own = own_type_in(state, param->type);
        buf_format(&state->out, ",\n    %s",
                   own ? str_format("::kiln::detail::argument<%s, %s> %s",
                                    header_declare(state, param->type, ""), layout_name(own), local)
                       : header_declare(state, param->type, local));
        buf_format(&arguments, ", %s%s", local, own ? ".value" : "");
    }
    buf_format(&state->out, ") {\n    return ::%s(kiln_dev, kiln_cfg%s);\n}\n",
               state->launchers.at[index], buf_str(&arguments));
}

/* The same for two kernels that C++ could not overload, such as f(int &) and f(int *). */
static const char *overload_key(const header *state, const entity *kernel) {
    buffer key = {0};
    EACH(i, kernel->declared->params) {
        type *of = kernel->declared->params.at[i].type;
        for (; of->target; of = of->target)
            buf_format(&key, "%d %" PRIu64 " ", of->kind, of->kind == TYPE_ARRAY ? of->size : 0);
        if (type_is_named(of))
            buf_text(&key, library_catalog_find(state->lib, of)->c_name);
        else if (of->kind != TYPE_SCALAR)
            buf_format(&key, "%d", of->kind);
        else if (str_equal(of->name, "char") || strstr(of->name, "long long"))
            buf_text(&key, of->name);
        else /* size_t and its kin are other names of these */
            buf_format(&key, "%s %" PRIu64, type_scalar_class(of), of->size);
        buf_char(&key, ',');
    }
    return buf_str(&key);
}

/* Overloads that would collide are both left out, so that no call reaches the wrong one. */
static void write_forwarders(header *state, const family *group, const char *name,
                             const char *const *tags) {
    strings keys = {0};
    map counts = {0};
    EACH(i, group->members) {
        const entity *kernel = state->lib->kernels.at[group->members.at[i].kernel];
        PUSH(keys, tags[i] ? str_format("%s%s", tags[i], overload_key(state, kernel)) : NULL);
        if (tags[i])
            map_tally(&counts, keys.at[i]);
    }
    EACH(i, group->members) {
        size_t index = group->members.at[i].kernel;
        if (tags[i] && map_count(&counts, keys.at[i]) == 1)
            write_forwarder(state, name, tags[i], index);
        else if (tags[i])
            buf_format(&state->out, "\n/* Another kernel has the parameters of %s: call %s. */\n",
                       header_comment(state->lib->kernels.at[index]->name),
                       state->launchers.at[index]);
    }
}

/* T and N, or T1, T2 and so on where there are several of a kind. */
static strings template_names(const char *pattern) {
    strings names = {0};
    for (const char *kind = pattern; *kind; kind++) {
        bool only = strchr(pattern, *kind) == strrchr(pattern, *kind);
        PUSH(names, only ? str_format("%c", *kind)
                         : str_format("%c%zu", *kind, (size_t)(kind - pattern) + 1));
    }
    return names;
}

static const char *advice_for(const header *state, const family_member *sample, strings names) {
    const entity *kernel = state->lib->kernels.at[sample->kernel];
    const char *base = kernel->spelled.base, *source = path_base(kernel->module->source);
    const char *parameters = name_generic_parameters(kernel->sites.at[0].symbol->symbol, names);
    if (!parameters)
        return str_format("this instance of %s was not built; add to %s a line with its template "
                          "arguments, like: template __global__ void %s;",
                          base, source, kernel->spelled.signature);
    return str_format("this instance of %s was not built; add this line to %s, with the template "
                      "arguments that the compiler shows here: template __global__ void %s<%s>%s;",
                      base, source, base, str_join(names, ", "), parameters);
}

static const char *row_of(const family_member *member) {
    strings cells = {0};
    EACH(i, member->arguments) {
        const char *argument = member->arguments.at[i];
        PUSH(cells, *argument != '-' && !is_digit(*argument)
                        ? str_format("::kiln::detail::name_key(\"%s\")", escaped(argument))
                        : str_format("%s%sULL", *argument == '-' ? "0 " : "", argument));
    }
    return str_format("{%s}", str_join(cells, ", "));
}

/* The function template for the instances that have the sample's pattern. With `defaults`, a call
 * may leave out trailing arguments, as it may if the kernel's template has defaults. */
static void write_template(header *state, const family *group, const family_member *sample,
                           bool defaults) {
    const char *pattern = sample->pattern, *stem = str_format("kiln_%s_%s", group->name, pattern);
    const char **tags = mem_alloc(group->members.count * sizeof *tags);
    strings rows = {0}, names = template_names(pattern), heads = {0}, keys = {0};
    map tag_of_row = {0};
    EACH(i, group->members) {
        const family_member *member = &group->members.at[i];
        if (!member->pattern || !str_equal(member->pattern, pattern))
            continue;
        const char *row = row_of(member);
        if (!map_get(&tag_of_row, row)) {
            map_put(&tag_of_row, row, str_format("::kiln::detail::instance<%zu>, ", rows.count));
            PUSH(rows, row);
        }
        tags[i] = map_get(&tag_of_row, row);
    }
    write_forwarders(state, group, stem, tags);
    EACH(i, names) {
        bool is_type = pattern[i] == 'T';
        const char *fallback = is_type ? " = ::kiln::detail::any" : " = ::kiln::detail::any::value";
        PUSH(heads, str_format("%s %s%s", is_type ? "class" : "auto", names.at[i],
                               defaults && i ? fallback : ""));
        PUSH(keys, str_format("::kiln::detail::key<%s>()", names.at[i]));
    }
    buf_format(&state->out,
               "\nconstexpr std::uint64_t %s_built[][%zu] = {\n    %s};\n\n"
               "template <%s, ::kiln::detail::no_more..., class... KilnArguments>\n"
               "static inline kiln_status %s(%s, KilnArguments &&...kiln_args) {\n"
               "    constexpr int kiln_found = ::kiln::detail::find(%s_built, {%s});\n"
               "    static_assert(kiln_found != ::kiln::detail::several, \"several instances fit; "
               "give all of the template arguments\");\n"
               "    static_assert(kiln_found != ::kiln::detail::none, \"%s\");\n"
               "    if constexpr (kiln_found >= 0)\n"
               "        return %s(::kiln::detail::instance<kiln_found>(), kiln_dev, kiln_cfg, "
               "static_cast<KilnArguments &&>(kiln_args)...);\n"
               "    else\n        return KILN_ERROR_NOT_FOUND;\n}\n",
               stem, names.count, str_join(rows, ",\n    "), str_join(heads, ", "), group->name,
               leading_parameters, stem, str_join(keys, ", "),
               escaped(advice_for(state, sample, names)), stem);
}

static void write_family(header *state, const family *group) {
    const char **tags = mem_alloc(group->members.count * sizeof *tags);
    VEC(const family_member *) samples = {0};
    map patterns = {0};
    buf_format(&state->out, "\nnamespace %s {\n", group->scope);
    EACH(i, group->members) {
        const family_member *member = &group->members.at[i];
        if (!member->is_instance || member->deducible)
            tags[i] = "";
        else if (!member->pattern)
            buf_format(&state->out,
                       "\n/* Host code cannot name the template arguments of %s: call %s. */\n",
                       header_comment(state->lib->kernels.at[member->kernel]->name),
                       state->launchers.at[member->kernel]);
        if (member->pattern && *member->pattern && map_tally(&patterns, member->pattern) == 1)
            PUSH(samples, member);
    }
    write_forwarders(state, group, group->name, tags);
    EACH(i, samples)
        write_template(state, group, samples.at[i], samples.count == 1);
    buf_text(&state->out, "\n}\n");
}

span header_write_cxx(library *lib) {
    header state = header_open(lib);
    header_expand(&state,
                  "/* Generated by kiln. Do not edit. */\n#ifndef $_HPP\n#define $_HPP\n\n");
    buf_format(&state.out, "#include \"%s.h\"\n#include <kiln.hpp>\n", lib->name);
    write_layouts(&state);
    families all = library_families(lib);
    EACH(i, all)
        write_family(&state, all.at[i]);
    buf_text(&state.out, "\n#endif\n");
    return buf_span(&state.out);
}
