/* compile_commands.json, for editors and linters.
 *
 * The file may be CMake's or another library's too. kiln writes each entry on one line that starts
 * with its recipe, so it can replace its own and leave every other line as it is. */
#include "step.h"

#include "graph.h"
#include "json_out.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define ENTRY_START "{\"output\": "

typedef struct {
    strings of[KILN_VENDOR_COUNT]; /* by editor_order */
} entries_by_vendor;

static bool add_entry(const planned_step *front, entries_by_vendor *out) {
    const char *source = front->source, *label = front->variant;
    records recipe;
    kiln_target target;
    TRY(recipe_load(front->recipe, &recipe));
    if (!kiln_target_parse(record_value(recipe, "target"), &target))
        return FAIL("%s: this is no front end's recipe; delete it and run make again",
                    front->recipe);
    const toolchain *tools = toolchain_of(target.vendor);
    if (!tools->editor_command)
        return true;
    strings argv = tools->editor_command(recipe, source);
    strings variant = variant_of_label(label);
    EACH(i, variant)
        PUSH(argv, str_format("-D%s", variant.at[i]));
    PUSH(argv, *source == '-' ? str_format("./%s", source) : source);

    buffer entry = {0};
    const char *folder = path_real(".");
    buf_text(&entry, ENTRY_START);
    buf_json(&entry, str_format("%s/%s%s", path_folder(path_real(front->recipe)), path_base(source),
                                label));
    json_put_string(&entry, "directory", folder);
    json_put_string(&entry, "file", *source == '/' ? source : str_format("%s/%s", folder, source));
    json_put_strings(&entry, "arguments", argv);
    buf_char(&entry, '}');
    PUSH(out->of[tools->editor_order], entry.data);
    return true;
}

static const char *trim(const char *begin, const char *end) {
    begin += strspn(begin, " \t\r\n");
    while (end > begin && strchr(" \t\r\n,", end[-1]))
        end--;
    return str_slice(begin, end > begin ? end : begin);
}

/* Appends what `path` holds besides the entries for recipes below `folder`. */
static bool keep_others(const char *path, const char *folder, strings *out) {
    span old;
    if (!file_exists(path))
        return true;
    TRY(file_read(path, &old));
    const char *text = trim(old.data, old.data + old.size);
    if (*text != '[' || !str_ends(text, "]"))
        return FAIL("%s: this is no list of compile commands; delete it, or choose another file",
                    path);
    buffer own = {0}, rest = {0};
    buf_text(&own, ENTRY_START);
    buf_json(&own, str_format("%s/", path_real(folder)));
    own.data[own.size - 1] = 0; /* the closing quote */
    strings lines = str_split(str_slice(text + 1, text + strlen(text) - 1), "\n");
    EACH(i, lines)
        if (!str_starts(lines.at[i], own.data))
            buf_format(&rest, "%s\n", lines.at[i]);
    const char *others = trim(buf_str(&rest), buf_str(&rest) + rest.size);
    if (*others)
        PUSH(*out, others);
    return true;
}

static bool add_libraries(const make_variables *variables, entries_by_vendor *out) {
    strings libraries = graph_libraries(variables);
    EACH(l, libraries) {
        library_graph graph;
        TRY(graph_build(variables, libraries.at[l], &graph));
        EACH(i, graph.steps)
            if (graph_step_is_for_editors(graph.steps.at[i]))
                TRY(add_entry(graph.steps.at[i], out));
    }
    return true;
}

static bool run(const arguments *given) {
    const char *path = option_value(given, "--output");
    make_variables variables = variables_parse(given->operands);
    entries_by_vendor entries = {0};
    strings all = {0};
    TRY(add_libraries(&variables, &entries));
    TRY(file_make_parents(path));
    for (size_t i = 0; i < COUNT_OF(entries.of); i++)
        strings_add(&all, entries.of[i]);

    /* Other libraries may be adding theirs. The file is replaced by renaming, so its folder is
     * locked. */
    int lock = open(path_folder(path), O_RDONLY | O_CLOEXEC);
    if (lock >= 0)
        flock(lock, LOCK_EX);
    bool done = keep_others(path, graph_path(&variables, "kiln"), &all) &&
                file_update(path, str_span(str_format("[\n%s\n]\n", str_join(all, ",\n"))));
    if (lock >= 0)
        close(lock);
    return done;
}

static const command_option compile_commands_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .required = true,
     .help = "the file to update"},
    {0},
};

const command compile_commands_command = {
    .name = "commands",
    .usage = "-o FILE -- VARIABLE=VALUE...",
    .summary = "Write the kernels' entries of a compile_commands.json",
    .description = "The variables are those of `kiln plan`. The entries that FILE has for this "
                   "build folder\nare replaced, and all others are kept.\n",
    .options = compile_commands_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
