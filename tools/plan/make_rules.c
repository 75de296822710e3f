#include "make_rules.h"

#include "file.h"
#include "library.h"
#include "process.h"
#include "staleness.h"

#define NEXT_LINE " \\\n    "

enum { LINE_WIDTH = 110 };

typedef struct {
    const make_variables *all;
    const char *project;
    bool dry_run;
    make_rules result;
    staleness known;
    map headers_seen;
    strings headers, shared_headers; /* of all steps */
    strings editor_recipes, problems;
} writer;

static const char *make_escape(const char *text) {
    return str_replace(str_replace(text, "$", "$$"), "\n", " ");
}

static bool make_can_name(const char *path) {
    return !strpbrk(path, MAKE_SPECIALS " \t\r\n");
}

static void put_words(buffer *out, strings words, size_t column) {
    EACH(i, words) {
        size_t length = strlen(words.at[i]);
        bool wrap = i && column + length > LINE_WIDTH;
        if (i)
            buf_text(out, wrap ? NEXT_LINE : " ");
        buf_text(out, words.at[i]);
        column = (wrap ? strlen("    ") : column + 1) + length;
    }
}

static void put_rule(writer *state, strings targets, strings prerequisites) {
    buffer *out = &state->result.text;
    put_words(out, targets, 0);
    buf_text(out, prerequisites.count ? ": " : ":");
    put_words(out, prerequisites, strlen(targets.at[targets.count - 1]));
    buf_char(out, '\n');
}

static void put_line(writer *state, const char *line) {
    buf_text(&state->result.text, line);
    buf_char(&state->result.text, '\n');
}

static bool needs_quotes(const char *word) {
    return strpbrk(word, MAKE_SPECIALS " \t\r\n&`!{}]^~") != NULL;
}

static const char *shell_word(const char *word) {
    if (!needs_quotes(word))
        return word;
    return make_escape(process_command_line(STRINGS(word)));
}

/* One of Make's automatic variables for `path`, in quotes if the shell needs them. */
static const char *automatic(const char *variable, const char *path) {
    return needs_quotes(path) ? str_format("'%s'", variable) : variable;
}

static void put_recipes(writer *state, const library_graph *graph, const source_group *group,
                        const char *depends) {
    strings all = {0}, stale = {0}, of_tools = {0};
    map seen = {0};
    EACH(i, graph->steps) {
        const planned_step *step = graph->steps.at[i];
        if (step->group != group || map_tally(&seen, step->recipe) > 1)
            continue;
        PUSH(all, step->recipe);
        if (graph_step_is_for_editors(step))
            PUSH(state->editor_recipes, step->recipe);
        if (step->kind != STEP_MODULE && step->kind != STEP_EMBED)
            PUSH(of_tools, step->recipe);
    }
    if (group == graph->sources.linking)
        PUSH(all, str_format("%s/link.recipe", group->parsed.folder));
    if (!all.count)
        return;
    EACH(i, all)
        if (recipe_is_stale(&state->known, group, all.at[i]))
            PUSH(stale, all.at[i]);
    put_line(state, str_format("\n# The tools and flags for %s", group->parsed.folder));
    put_rule(state, all, (strings){0});
    put_line(state, str_format("\t$(kiln.run) configure $(kiln.configure_options) -o '$@' -- %s",
                               make_escape(process_command_line(group->words))));
    if (depends && of_tools.count)
        put_rule(state, of_tools, STRINGS(depends));
    if (stale.count)
        put_rule(state, stale, STRINGS("kiln.force"));
}

/* Make needs the headers only in case it has a rule for one, which may spell the path either as the
 * compiler did or from the project's folder. */
static void add_header(writer *state, const char *path, strings *prerequisites) {
    strings *spellings = map_get(&state->headers_seen, path);
    if (!spellings) {
        spellings = NEW(strings);
        map_put(&state->headers_seen, path, spellings);
        const char *given = path_as_make_spells_it(path), *real = path_real(path);
        const char *inside =
            str_starts(real, state->project) ? real + strlen(state->project) : given;
        if (make_can_name(given))
            PUSH(*spellings, given);
        if (make_can_name(inside) && !str_equal(inside, given))
            PUSH(*spellings, inside);
        strings_add(&state->headers, *spellings);
    }
    strings_add(prerequisites, *spellings);
}

static void add_headers(writer *state, const planned_step *step, strings *prerequisites) {
    EACH(i, step->inputs.all) {
        const step_input *next = &step->inputs.all.at[i];
        if (next->kind == INPUT_SHARED && make_can_name(next->path)) {
            PUSH(*prerequisites, next->path);
            if (!map_get(&state->headers_seen, next->path)) {
                map_put(&state->headers_seen, next->path, NEW(strings));
                PUSH(state->shared_headers, next->path);
            }
        } else if (next->kind == INPUT_FILE && !str_equal(next->path, step->source) &&
                   !str_equal(next->path, step->recipe)) {
            add_header(state, next->path, prerequisites);
        }
    }
}

static void put_option(buffer *out, const char *option, const char *value) {
    buf_text(out, option);
    buf_text(out, value);
}

static void put_command(writer *state, const planned_step *step, const char *link_recipe) {
    buffer *out = &state->result.text;
    put_option(out, "\t$(kiln.run) ", step_name(step->kind));
    put_option(out, " $(kiln.options) -o ", automatic("$@", step->output));
    put_option(out, " --recipe ", shell_word(step->recipe));
    put_option(out, " --source ", shell_word(step->source));
    if (*step->variant)
        put_option(out, " --variant ", step->variant);
    if (step->types_follow)
        buf_text(out, " --types-follow");
    if (step->limited)
        buf_text(out, " --limited");
    if (link_recipe)
        put_option(out, " --libraries ", shell_word(link_recipe));
    EACH(i, step->after) {
        const char *input = step->after.at[i]->output;
        put_option(out, " ", i ? shell_word(input) : automatic("$<", input));
    }
    buf_char(out, '\n');
}

static strings outputs_before(const planned_step *step) {
    strings paths = {0};
    EACH(i, step->after)
        PUSH(paths, step->after.at[i]->output);
    return paths;
}

static void put_step(writer *state, const library_graph *graph, const planned_step *step) {
    strings prerequisites = outputs_before(step);
    const char *link_recipe = NULL;
    if (!step->after.count) {
        PUSH(prerequisites, step->source);
        add_headers(state, step, &prerequisites);
    }
    PUSH(prerequisites, step->recipe);
    if (step->kind == STEP_LINK) {
        link_recipe = str_format("%s/link.recipe", step->group->parsed.folder);
        PUSH(prerequisites, link_recipe);
        strings_add(&prerequisites, graph->sources.device_libraries);
    }
    if (step->stale)
        PUSH(prerequisites, "kiln.force");
    put_rule(state, STRINGS(step->output), prerequisites);
    put_command(state, step, link_recipe);
    mem_free(prerequisites.at);
}

/* Returns whether Make has to write it. */
static bool put_module_list(writer *state, const planned_step *embed, const char *path) {
    strings pairs = {0}, prerequisites = {0};
    EACH(i, embed->after)
        PUSH(pairs, str_format("%s %s", embed->after.at[i]->source, embed->after.at[i]->output));
    span old;
    bool stale = !file_read(path, &old) ||
                 !str_equal(str_join(str_split(old.data, " \t\n"), " "), str_join(pairs, " "));
    if (stale)
        PUSH(prerequisites, "kiln.force");
    strings_add(&prerequisites, STRINGS("|", embed->recipe));
    put_rule(state, STRINGS(path), prerequisites);
    /* Make writes the file itself, since a command line could not hold a long list. */
    if (state->dry_run)
        put_line(state, "\t@:");
    else
        put_line(state, str_format("\t$(file >$@,%s)", str_join(pairs, NEXT_LINE)));
    return stale;
}

static void put_notices(writer *state, const library_graph *graph) {
    const char *library_name = graph->sources.library;
    const source_group *linking = graph->sources.linking;
    EACH(i, graph->unbuilt)
        put_line(state,
                 str_format("\t$(info kiln: %s: %s is left out: none of the targets can build it)",
                            library_name, graph->unbuilt.at[i]));
    if (linking && linking->parsed.unlinked.count)
        put_line(state, str_format("\t$(info kiln: %s: the relocatable sources leave out %s: no "
                                   "tool links PTX)",
                                   library_name, str_join(linking->parsed.unlinked, " ")));
}

static bool is_linkable(const writer *state, const char *library_name) {
    return settings_is_on(variable_text(state->all, str_format("%s.linkable", library_name)));
}

/* The outputs change only when their bytes do, so a stamp stands for the step. */
static void put_embed(writer *state, const library_graph *graph, const planned_step *embed) {
    const char *library_name = graph->sources.library, *folder = graph_path(state->all, "embed");
    const char *list = str_format("%s/sources.list", graph->sources.folder);
    put_line(state, str_format("\n# The pack, the headers and the archive of %s", library_name));
    bool new_list = put_module_list(state, embed, list);
    bool stale = embed->stale || new_list;
    strings prerequisites = {0};
    strings_add(&prerequisites, STRINGS(list, embed->recipe));
    strings_add(&prerequisites, outputs_before(embed));
    strings_add(&prerequisites, graph->sources.tuning_files);
    if (stale)
        PUSH(prerequisites, "kiln.force");
    put_rule(state, STRINGS(embed->output), prerequisites);
    put_notices(state, graph);
    /* "+" lets the compressor's threads take Make's job slots. */
    put_line(state,
             str_format("\t%s$(kiln.run) embed $(kiln.options) -o %s --recipe %s --folder %s %s",
                        state->dry_run ? "" : "+", automatic("$@", embed->output),
                        shell_word(embed->recipe), shell_word(folder), automatic("$<", list)));
    /* An empty recipe with a "+" has make -n and -q look at the file, not assume that it changed.
     */
    strings outputs = graph_outputs(folder, library_name, is_linkable(state, library_name));
    put_rule(state, outputs, STRINGS(embed->output, "| kiln.late-settings", stale ? ";" : "; +"));
    put_rule(state, STRINGS("kiln.embedded"), outputs);
}

static void put_linkable_launchers(writer *state, const library_graph *graph) {
    const char *library_name = graph->sources.library, *folder = graph_path(state->all, "embed");
    const char *object = str_format("%s/ffi.o", graph->sources.folder),
               *partial = shell_word(str_format("%s/ffi.a", graph->sources.folder)),
               *archive = str_format("%s/lib%s_ffi.a", folder, library_name),
               *include = shell_word(str_format("-I%s/include", process_prefix()));
    put_rule(state, STRINGS(archive),
             STRINGS(str_format("%s/%s_ffi.c", folder, library_name),
                     str_format("%s/%s_ffi.h", folder, library_name),
                     str_format("%s/%s.h", folder, library_name)));
    put_line(state, str_format("\t$(CC) $(CPPFLAGS) $(CFLAGS) -fPIC %s -c '$<' -o %s", include,
                               shell_word(object)));
    put_line(state, str_format("\t@rm -f %s && $(AR) rcs %s %s && mv %s '$@'", partial, partial,
                               shell_word(object), partial));
    put_rule(state, STRINGS("kernels"), STRINGS(archive));
}

/* Whatever these goals generate, in whatever spelling, `kiln recheck` sees the result. */
static const char *put_depends(writer *state, const library_graph *graph) {
    const char *goals = variable_text(state->all, str_format("%s.depends", graph->sources.library));
    if (!*goals)
        return NULL;
    const char *stamp = str_format("%s/depends.stamp", graph->sources.folder);
    put_rule(state, STRINGS(stamp), STRINGS(make_escape(goals)));
    put_line(state,
             "\t$(kiln.run) recheck -o '$@' -- $(foreach goal,$?,$(call kiln.quote,$(goal)))");
    return stamp;
}

static void put_library(writer *state, const library_graph *graph) {
    const sorted_sources *sources = &graph->sources;
    strings skipped = sources->groups.at[0]->parsed.skipped;
    put_line(state, str_format("\n######## The library %s", sources->library));
    if (skipped.count)
        put_line(state, str_format("$(info kiln: %s: KILN_SKIP leaves out %s)", sources->library,
                                   str_join(skipped, " ")));
    strings words =
        targets_split(variable_text(state->all, str_format("%s.targets", sources->library)));
    EACH(i, words)
        if (target_word_left_out(words.at[i]))
            put_line(state, str_format("$(info kiln: %s: %s is left out: %s)", sources->library,
                                       words.at[i], target_word_left_out(words.at[i])));
    staleness_judge(&state->known, graph->steps);
    const char *depends = put_depends(state, graph), *source = "";
    EACH(i, sources->groups)
        put_recipes(state, graph, sources->groups.at[i], depends);
    EACH(i, graph->steps) {
        planned_step *step = graph->steps.at[i];
        if (step->kind == STEP_EMBED) {
            put_embed(state, graph, step);
            continue;
        }
        if (!str_equal(step->source, source))
            put_line(state, str_format("\n# %s", step->source));
        source = step->source;
        put_step(state, graph, step);
    }
    if (is_linkable(state, sources->library))
        put_linkable_launchers(state, graph);
}

/* The message is a variable, since it may have several lines and unmatched brackets. */
static const char *define_problem(writer *state, const char *message) {
    const char *name = str_format("kiln.problem%zu", state->problems.count + 1);
    PUSH(state->problems, name);
    buf_format(&state->result.text, "\ndefine %s\nkiln: %s\nendef\n", name,
               str_replace(str_replace(message, "$", "$$"), "\n", "\n    "));
    return name;
}

static void put_problem(writer *state, const char *library_name, const char *message) {
    const char *name = define_problem(state, message);
    buf_format(&state->result.text, ".PHONY: %s\n%s: ; $(error $(%s))\n", name, name, name);
    put_rule(state, STRINGS("kiln.embedded", "kiln-compile-commands"), STRINGS(name));
    if (!library_name || !make_can_name(library_name))
        return;
    strings outputs = graph_outputs(graph_path(state->all, "embed"), library_name, true);
    PUSH(outputs, str_format("%s/lib%s_ffi.a", graph_path(state->all, "embed"), library_name));
    put_rule(state, outputs, STRINGS(name));
}

static void put_compile_commands(writer *state) {
    const char *chosen = variable_text(state->all, "KILN_COMPILE_COMMANDS");
    const char *file = *chosen ? chosen : graph_path(state->all, "compile_commands.json");
    put_line(state, "\n######## For editors");
    put_rule(state, STRINGS("kiln-compile-commands"), state->editor_recipes);
    put_line(state,
             str_format("\t$(kiln.run) commands -o %s -- $(kiln.variables)", shell_word(file)));
}

static void put_headers(writer *state) {
    if (state->shared_headers.count)
        put_line(state, "\n######## Headers outside the project, which many steps share");
    EACH(i, state->shared_headers) {
        step_inputs shared = inputs_read_file(state->shared_headers.at[i]);
        strings headers = {0};
        EACH(s, shared.all)
            if (shared.all.at[s].kind == INPUT_FILE)
                add_header(state, shared.all.at[s].path, &headers);
        put_rule(state, STRINGS(state->shared_headers.at[i]), headers);
        put_line(state, "\t@touch -c '$@'");
    }
    if (state->headers.count) {
        put_line(state, "\n######## A header that is gone must not stop Make");
        put_rule(state, state->headers, (strings){0});
    }
}

static void put_preamble(writer *state) {
    strings patterns = str_split(str_format("%s cuh hpp", source_extensions()), " ");
    put_line(state,
             "# A rule that has kiln.force as a prerequisite is out of date now.\n"
             ".PHONY: kernels kiln-compile-commands kiln.embedded kiln.force\n"
             "kernels: kiln.embedded\n\n"
             "# Without these, a built-in rule would remake x.cu by linking a stray x.cu.o.");
    EACH(i, patterns)
        put_line(state, str_format("%%.%s:", patterns.at[i]));
}

make_rules make_rules_write(const make_variables *all, bool dry_run) {
    const char *build = variable_text(all, "KILN_BUILD");
    writer state = {.all = all, .project = str_format("%s/", path_real(".")), .dry_run = dry_run};
    if (variable_is_set(all, "KILN_BUILD") && (!*build || !make_can_name(build))) {
        const char *message =
            str_format("KILN_BUILD is '%s', and Make cannot take that as a folder; "
                       "use a path without spaces or any of %s",
                       build, MAKE_SPECIALS);
        put_line(&state, str_format("$(error $(%s))", define_problem(&state, message)));
        return state.result;
    }
    put_preamble(&state);
    strings libraries = graph_libraries(all);
    if (!libraries.count)
        put_problem(&state, NULL,
                    "KILN_LIBS is empty; list your libraries in it before including kiln.mk");
    EACH(i, libraries) {
        const char *library_name = libraries.at[i];
        library_graph *graph = NEW(library_graph);
        if (library_check_name(library_name) && graph_build(all, library_name, graph))
            put_library(&state, graph);
        else
            put_problem(&state, library_name, fail_message());
        strings_add(&state.result.warnings, graph->sources.warnings);
    }
    put_compile_commands(&state);
    put_headers(&state);
    return state.result;
}
