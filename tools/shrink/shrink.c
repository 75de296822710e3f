#include "shrink.h"

#include "contract.h"
#include "edit.h"
#include "shrink_wheel.h"
#include "wheel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static bool refuse_other_kind(span bytes) {
    static const struct {
        const char *magic, *refusal;
    } kinds[] = {
        {"MZ", "it is a Windows DLL or program, and kiln shrinks Linux (ELF) files only"},
        {"\xcf\xfa\xed\xfe",
         "it is a macOS library or program, and kiln shrinks Linux (ELF) files only"},
        {"!<arch>\n",
         "it is a static library; shrink the shared library or program that it goes into"},
        {"!<thin>\n",
         "it is a static library; shrink the shared library or program that it goes into"},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (span_starts(bytes, kinds[i].magic))
            return FAIL("%s", kinds[i].refusal);
    return FAIL(
        "it is not a shared library, a program or a wheel; for a bare cubin, fatbin or code "
        "object, use `kiln pack`");
}

static void add_companion(shrink_result *to, const char *name, span bytes, bool executable) {
    companion_file file = {.name = name, .executable = executable};
    PUSH(file.contents, bytes);
    PUSH(to->companions, file);
}

static bool carry_over(const char *input, const char *name, bool executable, shrink_result *out) {
    const char *path = str_format("%s/%s", path_folder(path_real(input)), name);
    span bytes;
    if (strchr(name, '/') || !file_exists(path))
        return true;
    TRY(file_read(path, &bytes));
    add_companion(out, name, bytes, executable);
    return true;
}

static bool carry_side_files(const char *input, const binary *file, shrink_result *out) {
    map seen = {0};
    EACH(s, file->elf.sections) {
        kiln_view *view;
        const elf_section *section = &file->elf.sections.at[s];
        if (!str_equal(section->name, KILN_SECTION) || section->header.sh_offset % KILN_PACK_ALIGN)
            continue;
        if (pack_open_view(section->bytes.data, section->bytes.size, &view) != KILN_OK)
            return FAIL("%s", kiln_last_error());
        for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
            const kiln_image_record *record = kiln_view_image(view, i);
            if ((record->flags & KILN_IMAGE_BESIDE) &&
                map_tally(&seen, kiln_view_string(view, record->file)) == 1)
                TRY(carry_over(input, kiln_view_string(view, record->file), false, out));
        }
    }
    return true;
}

/* A copy of a shrunk file needs the shim and the side files that the original has. */
static bool carry_companions(const char *input, const binary *file, shrink_result *out) {
    EACH(i, file->dynamic) {
        const char *needed = binary_string(file, file->dynamic.at[i].d_un.d_val);
        span shim;
        if (file->dynamic.at[i].d_tag != DT_NEEDED || !str_starts(needed, "libkiln-shim-"))
            continue;
        if (str_equal(needed, KILN_SHIM_SONAME) && bind_read_shim(file->machine, &shim))
            add_companion(out, needed, shim, true);
        else
            TRY(carry_over(input, needed, true, out));
    }
    return carry_side_files(input, file, out);
}

static bool apply(binary_edit *edit, const char *name, const shrink_options *options,
                  shrink_result *out) {
    if (edit->binding.shared_shim) {
        span shim;
        TRY(bind_read_shim(edit->file.machine, &shim));
        add_companion(out, KILN_SHIM_SONAME, shim, true);
    }
    edited_binary edited;
    TRY(edit_finish(edit, name, "", options, &edited));
    out->contents = edited.contents;
    PUSH(out->shrunk, edited.summary);
    EACH(i, edited.side_files)
        PUSH(out->companions, (companion_file){.name = edited.side_files.at[i].name,
                                               .contents = edited.side_files.at[i].contents});
    return true;
}

static bool shrink_binary(const char *input, span bytes, const char *name,
                          const shrink_options *options, shrink_result *out) {
    target_filter filter = {.patterns = options->targets};
    binary_edit edit;
    TRY(edit_plan(bytes, &filter, &edit));
    out->notes = edit.notes;
    switch (edit.verdict) {
    case EDIT_READY:
        TRY(contents_check_patterns(&filter, options->beside));
        return apply(&edit, name, options, out);
    case EDIT_NO_DEVICE_CODE:
        PUSH(out->notes, "it has no device code from CUDA or HIP, so it is unchanged");
        return true;
    case EDIT_ALREADY_SHRUNK:
        PUSH(
            out->notes,
            "it is already shrunk, so it is unchanged. For other options, start from the original");
        return carry_companions(input, &edit.file, out);
    case EDIT_NOTHING_MOVABLE:
        PUSH(out->notes, "none of its device code can be moved, so it is unchanged");
        return true;
    case EDIT_REFUSED:
        break;
    }
    return FAIL("%s", edit.refusal);
}

bool shrink_bytes(const char *input, span bytes, const char *name, const shrink_options *options,
                  shrink_result *out) {
    *out = (shrink_result){0};
    PUSH(out->contents, bytes);
    if (wheel_starts(bytes))
        return shrink_wheel(bytes, options, out);
    if (span_starts(bytes, ELFMAG))
        return shrink_binary(input, bytes, name, options, out);
    return refuse_other_kind(bytes);
}

typedef struct {
    const char *temporary, *path;
} staged_file;

typedef VEC(staged_file) staged_files;

/* The data reaches the disk before the rename, or a crash could leave neither file. */
static bool stage(const char *path, pieces contents, mode_t mode, staged_files *out) {
    if (file_is_folder(path))
        return FAIL("%s: cannot write it: it is a folder", path);
    const char *temporary = file_temporary(path, "");
    if (!file_write_pieces(temporary, contents))
        return FAIL("%s", str_replace(fail_message(), temporary, path));
    int file = open(temporary, O_RDONLY | O_CLOEXEC);
    bool ok = file >= 0 && fchmod(file, mode) == 0 && fsync(file) == 0;
    int cause = errno;
    if (file >= 0)
        close(file);
    if (!ok)
        return FAIL("%s: cannot write it: %s", path, strerror(cause));
    PUSH(*out, (staged_file){.temporary = temporary, .path = path});
    return true;
}

bool shrink_write(const shrink_result *result, const char *input, const char *output) {
    struct stat info;
    if (stat(output, &info) == 0 && !S_ISREG(info.st_mode))
        return FAIL("%s: it is not a regular file; give -o a file or a folder", output);
    mode_t mode = stat(input, &info) == 0 && S_ISREG(info.st_mode) ? info.st_mode & 0777 : 0755;
    const char *path = path_real(output);
    staged_files files = {0};
    EACH(i, result->companions) {
        const companion_file *next = &result->companions.at[i];
        TRY(stage(str_format("%s/%s", path_folder(path), next->name), next->contents,
                  next->executable ? 0755 : 0644, &files));
    }
    TRY(stage(path, result->contents, mode, &files));
    EACH(i, files)
        TRY(file_rename(files.at[i].temporary, files.at[i].path));
    return true;
}
