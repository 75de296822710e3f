#include "recipe.h"

#include "file.h"
#include "hash.h"
#include "map.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static const char *file_identity(const char *path) {
    struct stat info;
    if (!path || stat(path, &info) != 0)
        return "absent";
    return str_format("%s, %lld bytes, modified %lld.%09ld", path_real(path),
                      (long long)info.st_size, (long long)info.st_mtim.tv_sec,
                      info.st_mtim.tv_nsec);
}

static const char *environment_value(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

void recipe_put(recipe_draft *draft, const char *key, strings values) {
    record_write(&draft->text, key, values);
}

recipe_draft recipe_begin(const settings *from, const char *path) {
    recipe_draft draft = {from, path, {0}};
    recipe_put(&draft, "kiln", STRINGS("kiln", file_identity(process_self())));
    return draft;
}

strings recipe_setting(recipe_draft *draft, const char *name) {
    strings values = record_values(draft->from->lists, name);
    recipe_put(draft, "setting", STRINGS(name, process_command_line(values)));
    return values;
}

const char *recipe_text(recipe_draft *draft, const char *name) {
    strings values = recipe_setting(draft, name);
    return values.count ? values.at[0] : "";
}

const char *recipe_environment(recipe_draft *draft, const char *name) {
    recipe_put(draft, "environment", STRINGS(name, environment_value(name)));
    return environment_value(name);
}

bool recipe_file(recipe_draft *draft, const char *path) {
    recipe_put(draft, "file", STRINGS(path, file_identity(path)));
    return file_exists(path);
}

const char *recipe_program(recipe_draft *draft, const char *name) {
    const char *path = process_find(name);
    recipe_put(draft, "program", STRINGS(name, file_identity(path)));
    return path;
}

bool recipe_command(recipe_draft *draft, const char *variable, strings candidates, strings *out,
                    const char **out_tool) {
    *out = recipe_setting(draft, variable);
    *out_tool = NULL;
    for (size_t i = 0; !out->count && i < candidates.count; i++) {
        *out_tool = recipe_program(draft, candidates.at[i]);
        if (*out_tool) {
            PUSH(*out, *out_tool);
            return true;
        }
    }
    if (!out->count)
        return FAIL("found none of %s", str_join(candidates, ", "));
    EACH(i, *out) {
        const char *path = *out->at[i] == '-' ? NULL : recipe_program(draft, out->at[i]);
        if (!path && i == 0)
            return FAIL("%s is '%s', which is not a program", variable, out->at[0]);
        *out_tool = path ? path : *out_tool;
    }
    return true;
}

static bool is_script(const char *name) {
    const char *path = process_find(name);
    FILE *file = path ? fopen(path, "rbe") : NULL;
    bool script = file && fgetc(file) == '#';
    if (file)
        fclose(file);
    return script;
}

bool recipe_version(recipe_draft *draft, strings command, bool recheck, const char **out) {
    strings argv = {0};
    buffer output = {0};
    bool script = false;
    strings_add(&argv, command);
    PUSH(argv, "--version");
    if (!process_run(argv, &output))
        return FAIL("%s: %s\n%s", process_command_line(argv), fail_message(), buf_str(&output));
    *out = output.data;
    EACH(i, command)
        script = script || is_script(command.at[i]);
    strings probe = {0};
    strings_add(&probe, STRINGS(str_format("the version of %s", command.at[0]), *out));
    strings_add(&probe, argv);
    if (recheck && script)
        recipe_put(draft, "probe", probe);
    return true;
}

unsigned recipe_parse_version(const char *text, const char *marker) {
    const char *at = strstr(text, marker);
    char *dot;
    if (!at)
        return 0;
    unsigned long major = strtoul(at + strlen(marker), &dot, 10);
    return (unsigned)(major * 1000 + (*dot == '.' ? strtoul(dot + 1, NULL, 10) * 10 : 0));
}

static bool meets_minimum(const settings *current, const char *setting, const char *tool,
                          unsigned version) {
    const char *text = record_value(current->lists, setting);
    unsigned minimum = recipe_parse_version(text, "");
    if (*text && (!minimum || text[strspn(text, "0123456789.")]))
        return FAIL("%s.%s is '%s'; write a version such as 12.8", current->library, setting, text);
    return version >= minimum ||
           FAIL("%s is from release %u.%u, but %s.%s asks for %s or later; install a newer toolkit",
                tool, version / 1000, version % 1000 / 10, current->library, setting, text);
}

bool recipe_require(recipe_draft *draft, const char *setting, const char *tool, unsigned version) {
    recipe_put(draft, "minimum", STRINGS(setting, str_format("%u", version)));
    return meets_minimum(draft->from, setting, tool, version);
}

const char *recipe_tools_folder(recipe_draft *draft) {
    const char *chosen = recipe_environment(draft, "KILN_TOOLS"),
               *cache = environment_value("XDG_CACHE_HOME");
    if (*chosen)
        return chosen;
    return *cache ? str_format("%s/kiln", cache)
                  : str_format("%s/.cache/kiln", environment_value("HOME"));
}

/* What one of a recipe's inputs is now, or NULL for a line that is no input. */
static const char *observe(const settings *current, strings line) {
    const char *key = line.at[0], *name = line.at[1];
    if (str_equal(key, "setting"))
        return process_command_line(record_values(current->lists, name));
    for (size_t i = 0; str_equal(key, "leader") && i < current->targets.count; i++)
        if (str_ends(name, str_format(" %s", current->targets.at[i].name)))
            return current->targets.at[i].leader;
    if (str_equal(key, "environment"))
        return environment_value(name);
    if (str_equal(key, "kiln"))
        return file_identity(process_self());
    if (str_equal(key, "file") || str_equal(key, "program"))
        return file_identity(str_equal(key, "file") ? name : process_find(name));
    if (str_equal(key, "minimum"))
        return meets_minimum(current, name, "", (unsigned)strtoul(line.at[2], NULL, 10))
                   ? NULL
                   : "too low";
    if (!str_equal(key, "probe"))
        return NULL;
    buffer output = {0};
    process_run((strings){line.at + 3, line.count - 3}, &output);
    return buf_str(&output);
}

const char *recipe_staleness(const settings *current, const char *path) {
    static map observed; /* a library's recipes mostly watch the same things */
    span text;
    records lines = file_read(path, &text) ? record_parse(text) : (records){0};
    if (lines.count == 0)
        return "it does not exist yet";
    EACH(i, lines) {
        strings line = lines.at[i];
        if (line.count < 3)
            continue;
        const char *key = str_join(line, "\n"), *now = map_get(&observed, key);
        now = now ? now : observe(current, line);
        map_put(&observed, key, now);
        if (now && !str_equal(now, line.at[2]))
            return str_format("%s changed from [%s] to [%s]", line.at[1], line.at[2], now);
    }
    return NULL;
}

bool recipe_load(const char *path, records *out) {
    span text;
    TRY(file_read(path, &text));
    *out = record_parse(text);
    strings pairs = record_values(*out, "environment");
    strings_add(&pairs, record_values(*out, "export"));
    for (size_t i = 0; i + 1 < pairs.count; i += 2)
        if (*pairs.at[i + 1])
            setenv(pairs.at[i], pairs.at[i + 1], 1);
    return true;
}
