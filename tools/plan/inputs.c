#include "inputs.h"

#include "file.h"
#include "hash.h"
#include "record.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIELD_COUNT = 4, SHORT_RECORD_BYTES = 4096 };

static const char *const kind_names[INPUT_KIND_COUNT] = {
    [INPUT_FILE] = "file",          [INPUT_TOOLKIT] = "toolkit", [INPUT_ABSENT] = "absent",
    [INPUT_PRESENT] = "present",    [INPUT_STEP] = "step",       [INPUT_SHARED] = "shared",
    [INPUT_UNSETTLED] = "unsettled"};

const char *input_status(const char *path) {
    struct stat info;
    if (stat(path, &info) != 0)
        return "";
    return str_format("%lld %lld.%09ld %lld.%09ld %llu", (long long)info.st_size,
                      (long long)info.st_mtim.tv_sec, info.st_mtim.tv_nsec,
                      (long long)info.st_ctim.tv_sec, info.st_ctim.tv_nsec,
                      (unsigned long long)info.st_ino);
}

const char *input_hash_of(span bytes) {
    return str_format("%s", kiln_hash_hex(kiln_hash_bytes(bytes.data, bytes.size)).text);
}

static const char *hash_of_folder(const char *path) {
    struct dirent **entries;
    buffer names = {0};
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return "";
    for (int i = 0; i < count; i++) {
        buf_format(&names, "%s/", entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return input_hash_of(buf_span(&names));
}

const char *input_hash(const char *path) {
    span bytes;
    if (!file_read(path, &bytes))
        return hash_of_folder(path);
    const char *hash = input_hash_of(bytes);
    mem_free((void *)bytes.data);
    return hash;
}

/* A compiler passes over a folder that has a header's name. */
static bool is_there(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && (bool)S_ISDIR(info.st_mode) == str_ends(path, "/");
}

bool input_looks_unchanged(const step_input *input) {
    switch (input->kind) {
    case INPUT_FILE:
    case INPUT_TOOLKIT:
        return str_equal(input_status(input->path), input->status);
    case INPUT_ABSENT:
        return !is_there(input->path);
    case INPUT_PRESENT:
        return is_there(input->path);
    case INPUT_STEP:
    case INPUT_SHARED:
        return true;
    default:
        return false;
    }
}

static input_kind kind_named(const char *name) {
    for (int kind = 0; kind < INPUT_KIND_COUNT; kind++)
        if (str_equal(kind_names[kind], name))
            return (input_kind)kind;
    return INPUT_UNSETTLED;
}

/* A make with nothing to do spends most of its time here, and most records are short, so they are
 * read with one call. Returns NULL if there is none. */
static char *read_record(const char *path) {
    char start[SHORT_RECORD_BYTES];
    span whole;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return NULL;
    ssize_t size = read(file, start, sizeof start);
    close(file);
    if (size >= 0 && size < SHORT_RECORD_BYTES)
        return str_slice(start, start + size);
    return file_read(path, &whole) ? (char *)whole.data : NULL;
}

/* Cuts a line of record_write's in place, unless it has escapes. */
static strings split_line(char *line, char *end, const char *fields[FIELD_COUNT]) {
    if (memchr(line, '\\', (size_t)(end - line))) {
        records parsed = record_parse((span){.data = line, .size = (size_t)(end + 1 - line)});
        return parsed.count ? parsed.at[0] : (strings){0};
    }
    strings found = {.at = fields};
    *end = 0;
    while (line && found.count < FIELD_COUNT)
        fields[found.count++] = strsep(&line, "\t");
    return found;
}

/* The digest is the last line, so a file that was cut short has none. */
step_inputs inputs_read_file(const char *path) {
    step_inputs inputs = {0};
    char *line = read_record(path);
    for (char *end; line && (end = strchr(line, '\n')); line = end + 1) {
        const char *room[FIELD_COUNT];
        strings fields = split_line(line, end, room);
        if (fields.count == 2 && str_equal(fields.at[0], "digest"))
            inputs.digest = fields.at[1];
        else if (fields.count == FIELD_COUNT)
            PUSH(inputs.all, (step_input){.kind = kind_named(fields.at[0]),
                                          .path = fields.at[1],
                                          .hash = fields.at[2],
                                          .status = fields.at[3]});
    }
    return inputs;
}

const char *inputs_path(const char *output) {
    return str_join(STRINGS(output, "inputs"), ".");
}

step_inputs inputs_load(const char *output) {
    step_inputs own = inputs_read_file(inputs_path(output)), all = {.digest = own.digest};
    EACH(i, own.all) {
        if (own.all.at[i].kind != INPUT_SHARED) {
            PUSH(all.all, own.all.at[i]);
            continue;
        }
        step_inputs shared = inputs_read_file(own.all.at[i].path);
        if (!shared.digest)
            all.digest = NULL;
        EACH(s, shared.all) {
            shared.all.at[s].shared = true;
            PUSH(all.all, shared.all.at[s]);
        }
    }
    return all;
}

static void write_input(buffer *out, const step_input *input) {
    record_write(
        out, kind_names[input->kind],
        STRINGS(input->path, input->hash ? input->hash : "", input->status ? input->status : ""));
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* In Make's rules the file stands for its headers. It gets the time of the newest, so that creating
 * it puts no other step out of date. */
static bool save_shared(const char *path, span text, const step_inputs *inputs) {
    if (inputs_read_file(path).digest)
        return true;
    struct timespec newest = {.tv_sec = 1}, time;
    EACH(i, inputs->all) {
        const step_input *next = &inputs->all.at[i];
        if (next->shared && next->kind == INPUT_FILE && file_time(next->path, &time) &&
            is_later(time, newest))
            newest = time;
    }
    const char *temporary = file_temporary(path, "");
    TRY(file_write(temporary, text));
    TRY(file_set_time(temporary, &newest));
    return file_rename(temporary, path);
}

bool inputs_save(const char *output, const step_inputs *inputs, const char *shared_folder) {
    buffer own = {0}, shared = {0};
    EACH(i, inputs->all)
        write_input(inputs->all.at[i].shared ? &shared : &own, &inputs->all.at[i]);
    if (shared.size) {
        const char *hash = input_hash_of(buf_span(&shared));
        step_input reference = {.kind = INPUT_SHARED,
                                .path = str_format("%s/%.16s.headers", shared_folder, hash)};
        record_write(&shared, "digest", STRINGS(hash));
        TRY(save_shared(reference.path, buf_span(&shared), inputs));
        write_input(&own, &reference);
    }
    record_write(&own, "digest", STRINGS(inputs->digest));
    return file_write(inputs_path(output), buf_span(&own));
}

void inputs_seal(step_inputs *inputs) {
    buffer text = {0};
    EACH(i, inputs->all) {
        step_input next = inputs->all.at[i];
        next.status = NULL;
        write_input(&text, &next);
        if (next.kind == INPUT_UNSETTLED) {
            struct timespec now;
            clock_gettime(CLOCK_REALTIME, &now);
            buf_format(&text, "%ld %lld %ld", (long)getpid(), (long long)now.tv_sec, now.tv_nsec);
        }
    }
    inputs->digest = input_hash_of(buf_span(&text));
}

bool inputs_invalidate(const char *output) {
    step_inputs inputs = inputs_read_file(inputs_path(output));
    if (!inputs.digest)
        return true;
    EACH(i, inputs.all)
        if (inputs.all.at[i].kind == INPUT_UNSETTLED)
            return true;
    PUSH(inputs.all, (step_input){.kind = INPUT_UNSETTLED, .path = output});
    inputs_seal(&inputs);
    return inputs_save(output, &inputs, NULL);
}
