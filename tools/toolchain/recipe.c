#include "recipe.h"

#include "file.h"
#include "hash.h"
#include "map.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { LARGEST_HASHED_FILE = 1 << 20 };

static const char *file_identity(const char *path) {
    struct stat info;
    span bytes;
    if (!path || stat(path, &info) != 0)
        return "absent";
    if (S_ISDIR(info.st_mode))
        return str_format("the folder %s", path_real(path));
    if (S_ISREG(info.st_mode) && info.st_size <= LARGEST_HASHED_FILE && file_read(path, &bytes))
        return str_format("%s, contents %s", path_real(path),
                          kiln_hash_hex(kiln_hash_bytes(bytes.data, bytes.size)).text);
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
    recipe_draft draft = {.from = from, .path = path};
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
    if (version < minimum)
        return FAIL("%s is from release %u.%u, but %s.%s asks for %s or later; install a newer "
                    "toolkit",
                    tool, version / 1000, version % 1000 / 10, current->library, setting, text);
    return true;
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

/* What a line about the settings would say now, or NULL for another line. */
static const char *observe_settings(const settings *current, strings line) {
    const char *key = line.at[0], *name = line.at[1];
    if (str_equal(key, "setting"))
        return process_command_line(record_values(current->lists, name));
    for (size_t i = 0; str_equal(key, "leader") && i < current->targets.count; i++)
        if (str_ends(name, str_format(" %s", current->targets.at[i].name)))
            return current->targets.at[i].leader;
    if (str_equal(key, "minimum") &&
        !meets_minimum(current, name, "", (unsigned)strtoul(line.at[2], NULL, 10)))
        return "too low";
    return NULL;
}

/* The same for a line about the machine. */
static const char *observe_machine(strings line) {
    const char *key = line.at[0], *name = line.at[1];
    if (str_equal(key, "environment"))
        return environment_value(name);
    if (str_equal(key, "kiln"))
        return file_identity(process_self());
    if (str_equal(key, "file"))
        return file_identity(name);
    if (str_equal(key, "program"))
        return file_identity(process_find(name));
    if (!str_equal(key, "probe"))
        return NULL;
    buffer output = {0};
    process_run((strings){.at = line.at + 3, .count = line.count - 3}, &output);
    return buf_str(&output);
}

/* Most recipes watch the same tools. */
static const char *observe_machine_once(strings line) {
    static map observed;
    const char *key = str_join(line, "\n"), *now = map_get(&observed, key);
    if (!now) {
        now = observe_machine(line);
        map_put(&observed, key, now);
    }
    return now;
}

static records read_lines(const char *path) {
    span text;
    return file_read(path, &text) ? record_parse(text) : (records){0};
}

const char *recipe_staleness(const settings *current, const char *path) {
    records lines = read_lines(path);
    if (lines.count == 0)
        return "it does not exist yet";
    EACH(i, lines) {
        strings line = lines.at[i];
        if (line.count < 3)
            continue;
        const char *now = observe_settings(current, line);
        if (!now)
            now = observe_machine_once(line);
        if (now && !str_equal(now, line.at[2]))
            return str_format("%s changed from [%s] to [%s]", line.at[1], line.at[2], now);
    }
    return NULL;
}

bool recipe_files_changed(const char *path) {
    records lines = read_lines(path);
    EACH(i, lines) {
        strings line = lines.at[i];
        if (line.count == 3 && str_equal(line.at[0], "file") &&
            !str_equal(observe_machine_once(line), line.at[2]))
            return true;
    }
    return false;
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
