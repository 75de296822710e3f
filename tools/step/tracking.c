#include "tracking.h"

#include "file.h"
#include "graph.h"
#include "hash.h"
#include "lookups.h"
#include "map.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_CLOCK_WAITS = 20, CLOCK_WAIT_NS = 1000000 };

/* A process runs one step. */
static struct {
    step_kind kind;
    const arguments *given;
    const char *output;
    int lock;
    struct timespec start;
    step_inputs inputs;
    map listed;
    strings unread;
} current;

static bool is_before(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* A folder's steps share one lock file, in which each has a byte. On a file system without locks,
 * the next make still notices what two makes did to each other. */
static bool take_lock(void) {
    const char *path = str_format("%s/kiln.lock", path_folder(current.output));
    TRY(file_make_parents(path));
    current.lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (current.lock < 0)
        return FAIL("%s: cannot create it: %s", path, strerror(errno));
    const char *name = path_base(current.output);
    uint32_t byte;
    memcpy(&byte, kiln_hash_bytes(name, strlen(name)).bytes, sizeof byte);
    struct flock range = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte & INT32_MAX, .l_len = 1};
    while (fcntl(current.lock, F_SETLKW, &range) != 0 && errno == EINTR)
        continue;
    return true;
}

static struct timespec file_system_time(void) {
    struct stat info = {0};
    futimens(current.lock, NULL);
    fstat(current.lock, &info);
    return info.st_ctim;
}

/* The clock that stamps files moves in ticks. Once it has moved, every earlier change is before the
 * start, and every later one is not. */
static void note_start(void) {
    struct timespec first = file_system_time();
    current.start = file_system_time();
    for (int i = 0; i < MOST_CLOCK_WAITS && !is_before(first, current.start); i++) {
        nanosleep(&(struct timespec){.tv_nsec = CLOCK_WAIT_NS}, NULL);
        current.start = file_system_time();
    }
}

/* The file, or a link on the way to it. */
static bool changed_since_start(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0 || !is_before(info.st_ctim, current.start))
        return true;
    for (const char *end = path; *end;) {
        end += 1 + strcspn(end + 1, "/");
        if (lstat(str_slice(path, end), &info) == 0 && S_ISLNK(info.st_mode) &&
            !is_before(info.st_ctim, current.start))
            return true;
    }
    return false;
}

static bool is_file(const step_input *input) {
    return input->kind == INPUT_FILE || input->kind == INPUT_TOOLKIT;
}

/* What the step writes for itself, such as a variant's header, follows from its other inputs. */
static bool is_own_work(const char *path) {
    return str_starts(path_as_make_spells_it(path), str_format("%s.", current.output)) ||
           str_starts(path_base(path), "kiln-tmp-");
}

static void add_input(step_input input) {
    if (!is_own_work(input.path) && map_tally(&current.listed, input.path) == 1)
        PUSH(current.inputs.all, input);
}

void track_files(strings paths) {
    EACH(i, paths)
        add_input((step_input){
            .kind = INPUT_FILE, .path = paths.at[i], .shared = !path_is_in_project(paths.at[i])});
}

void track_headers(const char *source, strings files, records recipe) {
    compiler_reads reads = {.search = record_values(recipe, "search"),
                            .unplaced = record_values(recipe, "search-unplaced"),
                            .forced = record_values(recipe, "forced-headers"),
                            .command = record_values(recipe, "compile")};
    strings_add(&reads.command, record_values(recipe, "preprocess"));
    PUSH(reads.files, source);
    EACH(i, files)
        if (!str_equal(files.at[i], source) && !is_own_work(files.at[i]))
            PUSH(reads.files, files.at[i]);
    lookups found = lookups_find(&reads);
    EACH(i, found.inputs.all)
        add_input(found.inputs.all.at[i]);
    strings_add(&current.unread, found.unread);
}

bool tracking_always(void) {
    return current.given && option_value(current.given, "--always");
}

static const char *digest_of_step(const char *output) {
    const char *digest = inputs_read_file(inputs_path(output)).digest;
    return digest ? digest : "";
}

static records read_recipe(const char *option) {
    span text;
    return file_read(option_value(current.given, option), &text) ? record_parse(text)
                                                                 : (records){0};
}

static void add_named_inputs(void) {
    strings files = {0}, before = current.given->operands;
    PUSH(files, option_value(current.given, "--recipe"));
    if (current.kind == STEP_EMBED) {
        span list;
        strings pairs =
            file_read(before.at[0], &list) ? str_split(list.data, " \t\r\n") : (strings){0};
        PUSH(files, before.at[0]);
        strings_add(&files, record_values(read_recipe("--recipe"), "tuning"));
        before = (strings){0};
        for (size_t i = 1; i < pairs.count; i += 2)
            PUSH(before, pairs.at[i]);
    } else if (current.kind == STEP_LINK) {
        PUSH(files, option_value(current.given, "--libraries"));
        strings_add(&files, record_values(read_recipe("--libraries"), "libraries"));
    } else if (!before.count) {
        PUSH(files, option_value(current.given, "--source"));
    }
    EACH(i, files)
        add_input((step_input){.kind = INPUT_FILE, .path = files.at[i]});
    EACH(i, before)
        PUSH(current.inputs.all, (step_input){.kind = INPUT_STEP,
                                              .path = before.at[i],
                                              .hash = digest_of_step(before.at[i])});
}

/* Deleting one of the files that a step leaves besides its output must make it run again. */
static void add_by_products(void) {
    strings paths = {0}, endings = STRINGS("key", "types", "o");
    EACH(i, endings)
        PUSH(paths, str_format("%s.%s", current.output, endings.at[i]));
    if (current.kind == STEP_EMBED) {
        records recipe = read_recipe("--recipe");
        const char *list_path = str_format("%s/beside.list", path_folder(current.output));
        span list;
        strings_add(&paths, graph_outputs(option_value(current.given, "--folder"),
                                          record_value(recipe, "library"),
                                          *record_value(recipe, "linkable")));
        if (file_read(list_path, &list))
            strings_add(&paths, str_split(str_format("%s\n%s", list_path, list.data), "\n"));
    }
    EACH(i, paths)
        if (file_exists(paths.at[i]))
            PUSH(current.inputs.all, (step_input){.kind = INPUT_PRESENT, .path = paths.at[i]});
}

static strings steps_among(const step_inputs *inputs) {
    strings paths = {0};
    EACH(i, inputs->all)
        if (inputs->all.at[i].kind == INPUT_STEP)
            PUSH(paths, inputs->all.at[i].path);
    return paths;
}

/* Takes the file's new status, if only that changed. */
static bool is_unchanged(step_input *input) {
    if (input->kind == INPUT_STEP)
        return *input->hash && str_equal(input->hash, digest_of_step(input->path));
    if (input_looks_unchanged(input))
        return true;
    if (!is_file(input))
        return false;
    const char *status = input_status(input->path);
    if (!str_equal(input_hash(input->path), input->hash))
        return false;
    input->status = status;
    return true;
}

static const char *describe_change(const step_input *input) {
    if (input->kind == INPUT_ABSENT)
        return str_format("%s appeared", input->path);
    if (input->kind == INPUT_UNSETTLED)
        return str_equal(input->path, current.output)
                   ? "it is out of date"
                   : str_format("%s changed during the last run", input->path);
    return str_format(file_exists(input->path) ? "%s changed" : "%s is gone", input->path);
}

/* Why the work must be done, or NULL. */
static const char *find_reason(step_inputs *earlier) {
    if (!earlier->digest || !file_exists(current.output))
        return "it is new";
    if (tracking_always())
        return "make was given -B";
    EACH(i, earlier->all)
        if (!is_unchanged(&earlier->all.at[i]))
            return describe_change(&earlier->all.at[i]);
    if (!str_equal(str_join(steps_among(earlier), "\n"),
                   str_join(steps_among(&current.inputs), "\n")))
        return "its list of inputs changed";
    return NULL;
}

static void announce(const char *reason) {
    static const char *const verbs[STEP_KIND_COUNT] = {
        [STEP_FRONT] = "COMPILE", [STEP_TYPES] = "TYPES",   [STEP_ASSEMBLE] = "IMAGE",
        [STEP_LINK] = "LINK",     [STEP_MODULE] = "MODULE", [STEP_EMBED] = "EMBED"};
    const arguments *given = current.given;
    if (option_value(given, "--quiet") || option_value(given, "--verbose"))
        return;
    strings words = {0};
    if (current.kind != STEP_EMBED)
        PUSH(words, option_value(given, "--source"));
    /* A recipe's folder is named after its target, or its library. */
    if (current.kind != STEP_MODULE)
        PUSH(words, path_base(path_folder(option_value(given, "--recipe"))));
    if (option_value(given, "--variant"))
        PUSH(words, option_value(given, "--variant"));
    if (option_value(given, "--why"))
        strings_add(&words, STRINGS("because", reason));
    printf("  %-9s %s\n", verbs[current.kind], str_join(words, " "));
    fflush(stdout);
}

/* The types and module steps may compile a source again, which must still be what the front step
 * read. Returns a file that may not have been, or NULL. */
static const char *find_touched_source(const char *output, map *seen) {
    step_inputs inputs = inputs_read_file(inputs_path(output));
    EACH(i, inputs.all) {
        const step_input *next = &inputs.all.at[i];
        const char *touched = NULL;
        if (map_tally(seen, next->path) > 1)
            continue;
        if (next->kind == INPUT_STEP)
            touched = find_touched_source(next->path, seen);
        else if (next->kind == INPUT_FILE && !input_looks_unchanged(next))
            touched = next->path;
        if (touched)
            return touched;
    }
    return NULL;
}

/* A file server whose clock is ahead makes its files look newly changed for a while, so a file that
 * is just as the last run left it is settled too. */
static bool file_is_settled(step_input *input, const map *earlier) {
    input->status = input_status(input->path);
    input->hash = input_hash(input->path);
    if (!changed_since_start(input->path))
        return true;
    const step_input *before = map_get(earlier, input->path);
    return before && str_equal(before->status, input->status) &&
           str_equal(before->hash, input->hash);
}

/* Hashes the files, and returns an input that changed while the step ran, or NULL. */
static const char *hash_inputs(const step_inputs *earlier) {
    const char *unsettled = NULL;
    map before = {0}, seen = {0};
    EACH(i, earlier->all)
        map_put(&before, earlier->all.at[i].path, &earlier->all.at[i]);
    EACH(i, current.inputs.all) {
        step_input *next = &current.inputs.all.at[i];
        if (is_file(next) ? !file_is_settled(next, &before)
                          : next->kind == INPUT_STEP && !is_unchanged(next))
            unsettled = next->path;
        bool compiles_again = current.kind == STEP_TYPES || current.kind == STEP_MODULE;
        if (!unsettled && compiles_again && next->kind == INPUT_STEP)
            unsettled = find_touched_source(next->path, &seen);
    }
    EACH(i, current.unread)
        if (changed_since_start(current.unread.at[i]))
            unsettled = current.unread.at[i];
    return unsettled;
}

static bool save(const step_inputs *inputs) {
    const char *recipe_folder = path_folder(option_value(current.given, "--recipe"));
    return inputs_save(current.output, inputs, recipe_folder);
}

static bool run_locked(bool (*work)(const arguments *)) {
    note_start();
    add_named_inputs();
    step_inputs earlier = inputs_load(current.output);
    const char *reason = find_reason(&earlier);
    if (!reason) {
        TRY(save(&earlier));
        return file_set_time(current.output, NULL);
    }
    announce(reason);
    TRY(inputs_invalidate(current.output));
    TRY(work(current.given));
    const char *unsettled = hash_inputs(&earlier);
    if (unsettled)
        PUSH(current.inputs.all, (step_input){.kind = INPUT_UNSETTLED, .path = unsettled});
    add_by_products();
    inputs_seal(&current.inputs);
    return save(&current.inputs);
}

bool track_step(step_kind kind, const arguments *given, bool (*work)(const arguments *)) {
    current.kind = kind;
    current.given = given;
    current.output = option_value(given, "--output");
    TRY(take_lock());
    bool done = run_locked(work);
    close(current.lock);
    return done;
}
