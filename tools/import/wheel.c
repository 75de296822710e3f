#include "wheel.h"

#include "file.h"
#include "wheel_api.h"

#include <stdlib.h>
#include <sys/stat.h>

#define INFO_SUFFIX ".dist-info"

enum {
    DEFLATE_LEVEL = 6,   /* zlib's default; libzip's 9 takes three times as long for 1% */
    FIRST_READ = 1 << 16 /* a file's claimed size is believed only as far as its bytes arrive */
};

bool wheel_starts(span bytes) {
    return span_starts(bytes, "PK\3\4");
}

static void release(void *object) {
    wheel *of = object;
    if (of->zip)
        wheel_api.zip_discard(of->zip);
    wheel_api.zip_source_free(of->source);
}

static bool damaged(const char *cause) {
    return FAIL("it is truncated or damaged as a zip file (%s); fetch or build it again", cause);
}

static bool open_zip(span bytes, int flags, wheel **out) {
    TRY(wheel_api_open());
    wheel *made = *out = NEW(wheel);
    /* libzip gets a copy: 1.7 frees a buffer that it does not own, if it keeps its first files. */
    void *copy = bytes.size ? malloc(bytes.size) : NULL;
    if (copy)
        memcpy(copy, bytes.data, bytes.size);
    made->source = wheel_api.zip_source_buffer_create(copy, bytes.size, 1, NULL);
    if (!made->source) {
        free(copy);
        return FAIL("out of memory");
    }
    mem_on_release(release, made);
    zip_error_t error;
    wheel_api.zip_error_init(&error);
    made->zip = wheel_api.zip_open_from_source(made->source, flags, &error);
    if (made->zip)
        wheel_api.zip_source_keep(made->source); /* it holds the result, after zip_close */
    else
        damaged(wheel_api.zip_error_strerror(&error));
    wheel_api.zip_error_fini(&error);
    return made->zip;
}

static bool is_record(const char *path) {
    const char *slash = strchr(path, '/');
    return slash && str_equal(slash, "/RECORD") && str_ends(str_slice(path, slash), INFO_SUFFIX);
}

bool wheel_open(span bytes, wheel **out) {
    TRY(open_zip(bytes, 0, out));
    wheel *made = *out;
    for (zip_int64_t i = 0; i < wheel_api.zip_get_num_entries(made->zip, 0); i++) {
        zip_stat_t info;
        if (wheel_api.zip_stat_index(made->zip, (zip_uint64_t)i, 0, &info) != 0)
            return damaged(wheel_api.zip_strerror(made->zip));
        const char *path = str_format("%s", info.name);
        if (str_ends(path, "/"))
            continue;
        PUSH(made->members, (wheel_member){.path = path, .index = (uint64_t)i});
        if (!is_record(path))
            continue;
        if (made->info_folder)
            return FAIL("it has two " INFO_SUFFIX " folders, which pip refuses; build it again");
        made->info_folder = path_folder(path);
        made->time = info.mtime;
    }
    if (!made->info_folder)
        return FAIL("it is a zip file but no wheel, since it has no *" INFO_SUFFIX
                    "/RECORD; unpack it, and give kiln the files");
    return true;
}

bool wheel_create(const char *info_folder, time_t time, wheel **out) {
    TRY(open_zip((span){"", 0}, ZIP_CREATE | ZIP_TRUNCATE, out));
    (*out)->info_folder = info_folder;
    (*out)->time = time;
    return true;
}

const wheel_member *wheel_find(const wheel *from, const char *path) {
    EACH(i, from->members)
        if (str_equal(from->members.at[i].path, path))
            return &from->members.at[i];
    return NULL;
}

static bool read_open_file(zip_file_t *file, uint64_t most, span *out) {
    char *data = NULL;
    size_t size = 0;
    for (size_t capacity = 0; size < most;) {
        if (size == capacity) {
            capacity = capacity ? 2 * capacity : FIRST_READ;
            capacity = capacity < most ? capacity : most;
            data = mem_resize(data, capacity + 1);
        }
        zip_int64_t got = wheel_api.zip_fread(file, data + size, capacity - size);
        if (got < 0)
            return damaged(wheel_api.zip_file_strerror(file));
        if (got == 0)
            break;
        size += (size_t)got;
    }
    if (size > FILE_MAX_BYTES)
        return FAIL("kiln reads files of up to 64 GiB");
    data = mem_resize(data, size + 1);
    data[size] = 0;
    *out = (span){data, size};
    return true;
}

bool wheel_read(const wheel *from, const wheel_member *member, uint64_t most, span *out) {
    zip_file_t *file = wheel_api.zip_fopen_index(from->zip, member->index, ZIP_FL_UNCHANGED);
    if (!file) {
        damaged(wheel_api.zip_strerror(from->zip));
        return FAIL_IN(member->path);
    }
    bool ok = read_open_file(file, most > FILE_MAX_BYTES ? FILE_MAX_BYTES + 1 : most, out);
    wheel_api.zip_fclose(file);
    if (!ok)
        return FAIL_IN(member->path);
    return true;
}

const char *wheel_installed_path(const char *path) {
    const char *slash = strchr(path, '/');
    if (!slash || !str_ends(str_slice(path, slash), ".data"))
        return path;
    if (str_starts(slash, "/platlib/") || str_starts(slash, "/purelib/"))
        return strchr(slash + 1, '/') + 1;
    return NULL;
}

/* The RECORD is CSV. */
static const char *record_field(const char *text) {
    if (!strpbrk(text, ",\"\r\n"))
        return text;
    return str_format("\"%s\"", str_replace(text, "\"", "\"\""));
}

static const char *record_row(const char *path, span bytes) {
    unsigned char digest[SHA256_DIGEST_LENGTH], base64[2 * SHA256_DIGEST_LENGTH];
    wheel_api.SHA256((const unsigned char *)bytes.data, bytes.size, digest);
    wheel_api.EVP_EncodeBlock(base64, digest, sizeof digest);
    const char *url_safe = str_replace(str_replace((const char *)base64, "+", "-"), "/", "_");
    return str_format("%s,sha256=%s,%zu\n", record_field(path), str_replace(url_safe, "=", ""),
                      bytes.size);
}

static bool cannot_write(const wheel *to) {
    return FAIL("cannot write it as a zip file: %s", wheel_api.zip_strerror(to->zip));
}

static bool put_file(wheel *to, const char *path, span bytes, unsigned mode) {
    bool is_new = wheel_api.zip_name_locate(to->zip, path, 0) < 0;
    zip_source_t *source = wheel_api.zip_source_buffer(to->zip, bytes.data, bytes.size, 0);
    zip_int64_t added =
        source ? wheel_api.zip_file_add(to->zip, path, source, ZIP_FL_OVERWRITE | ZIP_FL_ENC_GUESS)
               : -1;
    if (added < 0) {
        wheel_api.zip_source_free(source);
        return cannot_write(to);
    }
    zip_uint64_t index = (zip_uint64_t)added;
    if (wheel_api.zip_set_file_compression(to->zip, index, ZIP_CM_DEFLATE, DEFLATE_LEVEL) != 0 ||
        wheel_api.zip_file_set_mtime(to->zip, index, to->time, 0) != 0)
        return cannot_write(to);
    if (is_new && wheel_api.zip_file_set_external_attributes(to->zip, index, 0, ZIP_OPSYS_UNIX,
                                                             (S_IFREG | mode) << 16) != 0)
        return cannot_write(to);
    return true;
}

bool wheel_put(wheel *to, const char *path, span bytes, unsigned mode) {
    PUSH(to->record, record_row(path, bytes));
    PUSH(to->replaced, path);
    return put_file(to, path, bytes, mode);
}

/* Every hash is made anew, which also checks each file against its CRC. */
static bool write_record(wheel *of) {
    const char *path = str_format("%s/RECORD", of->info_folder);
    strings obsolete = STRINGS(path, str_format("%s.jws", path), str_format("%s.p7s", path));
    buffer record = {0};
    EACH(i, of->members) {
        const wheel_member *member = &of->members.at[i];
        span bytes;
        if (strings_have(obsolete, member->path)) {
            if (wheel_api.zip_delete(of->zip, member->index) != 0)
                return cannot_write(of);
        } else if (!strings_have(of->replaced, member->path)) {
            TRY(wheel_read(of, member, UINT64_MAX, &bytes));
            buf_text(&record, record_row(member->path, bytes));
            mem_free((void *)bytes.data);
        }
    }
    buf_format(&record, "%s%s,,\n", str_join(of->record, ""), record_field(path));
    return put_file(of, path, buf_span(&record), 0644);
}

bool wheel_finish(wheel *of, span *out) {
    TRY(write_record(of));
    if (wheel_api.zip_close(of->zip) != 0)
        return cannot_write(of);
    of->zip = NULL;
    zip_stat_t info;
    if (wheel_api.zip_source_stat(of->source, &info) != 0 ||
        wheel_api.zip_source_open(of->source) != 0)
        return FAIL("out of memory");
    char *bytes = mem_resize(NULL, info.size);
    zip_int64_t got = wheel_api.zip_source_read(of->source, bytes, info.size);
    wheel_api.zip_source_close(of->source);
    if (got != (zip_int64_t)info.size)
        return FAIL("out of memory");
    *out = (span){bytes, info.size};
    return true;
}
