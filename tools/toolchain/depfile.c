/* Each IR file depends on a few of the project's headers and on hundreds of the toolkit's, nearly
 * the same ones for every source. Listed each time, they would make a make with nothing to do slow.
 * So headers outside the project form a set, whose file is both its rule and its time stamp. */
#include "toolchain.h"

#include "hash.h"

static strings parse(const char *at) {
    strings paths = {0};
    buffer word = {0};
    for (;; at++) {
        if (*at == '\\' && (at[1] == ' ' || at[1] == '#')) {
            buf_char(&word, *++at);
        } else if (*at && !strchr(" \t\r\n", *at) &&
                   !(*at == '\\' && (at[1] == '\n' || at[1] == '\r'))) {
            buf_char(&word, *at);
            at += at[0] == '$' && at[1] == '$';
        } else {
            if (word.size && word.data[word.size - 1] == ':')
                paths.count = 0; /* what came so far was the rule's target */
            else if (word.size)
                PUSH(paths, word.data);
            word = (buffer){0};
            if (!*at)
                return paths;
        }
    }
}

static void add_escaped(buffer *out, const char *path, bool as_target) {
    for (; *path; path++) {
        if (strchr(" #:*?[]", *path) || (as_target && *path == '%') || (!as_target && *path == '|'))
            buf_char(out, '\\');
        if (*path == '=')
            buf_text(out, "$(kiln.equals)");
        else if (*path == '$')
            buf_text(out, "$$");
        else
            buf_char(out, *path);
    }
}

/* The empty rules let a header be deleted: its dependents rebuild, rather than stop make. */
static span rules_for(const char *target, strings headers, const char *rest_of_line) {
    buffer out = {0};
    buf_format(&out, "%s:", target);
    for (int as_target = 0; as_target < 2; as_target++) {
        EACH(i, headers) {
            buf_text(&out, as_target && i == 0 ? "" : " ");
            add_escaped(&out, headers.at[i], as_target);
        }
        buf_format(&out, "%s\n", !as_target ? rest_of_line : headers.count ? ":" : "");
    }
    return buf_span(&out);
}

static bool is_later(struct timespec a, struct timespec b) {
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* The set is as old as its newest header, so that creating it makes nothing else out of date. */
static bool write_set(const char *path, strings headers) {
    struct timespec newest = {1, 0}, time;
    EACH(i, headers)
        if (file_time(headers.at[i], &time) && is_later(time, newest))
            newest = time;
    if (file_time(path, &time) && !is_later(newest, time))
        return true;
    TRY(file_make_parents(path));
    const char *temporary = file_temporary(path, "");
    return file_write(temporary, rules_for(path, headers, " ; @touch $@")) &&
           file_set_time(temporary, &newest) && file_rename(temporary, path);
}

bool depfile_write(const job *step, const char *compiler_depfile, const char *sets_folder) {
    span text;
    return file_read(compiler_depfile, &text) &&
           depfile_write_list(step, parse(text.data), sets_folder);
}

bool depfile_write_list(const job *step, strings all, const char *sets_folder) {
    strings own = {0}, outside = {0};
    const char *project = str_format("%s/", path_real("."));
    map seen = {0};
    map_tally(&seen, step->source);
    EACH(i, all) {
        const char *path = all.at[i];
        if (strpbrk(path, ";\\"))
            return FAIL(
                "%s: Make cannot depend on a header with ';' or '\\' in its path; rename it", path);
        if (map_tally(&seen, path) > 1)
            continue;
        if (*path == '/' && !str_starts(path, project))
            PUSH(outside, path);
        else
            PUSH(own, path);
    }
    const char *joined = str_join(outside, "\n");
    const char *set = str_format("%s/%.16s.d", sets_folder,
                                 kiln_hash_hex(kiln_hash_bytes(joined, strlen(joined))).text);
    TRY(write_set(set, outside));
    PUSH(own, set);
    return file_write(str_format("%s.d", step->output), rules_for(step->output, own, ""));
}
