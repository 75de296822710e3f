#include "shrink_wheel.h"

#include "contract.h"
#include "edit.h"
#include "pieces.h"
#include "wheel.h"

enum { WINDOWS_HEADER_BYTES = 4096 };

typedef struct {
    const char *path;
    binary_edit edit;
} planned_member;

typedef struct {
    const char *group;
    const char *distribution; /* "ext_sm_90" */
    wheel *contents;
} side_wheel;

typedef struct {
    wheel *main;
    const char *distribution, *version; /* as in the name of its .dist-info folder */
    target_filter filter;
    VEC(planned_member *) ready;
    strings refusals;
    bool has_shrunk_member;
    map shims; /* path -> the host_machine whose shim is there */
    VEC(side_wheel) side_wheels;
    shrink_result *result;
} wheel_job;

/* The section table follows the first headers, and its names are cut to 8 letters. */
static bool is_windows_gpu_binary(span start) {
    return span_starts(start, "MZ") && (memmem(start.data, start.size, ".nv_fatb", 8) ||
                                        memmem(start.data, start.size, ".hip_fat", 8));
}

static bool plan_binary(wheel_job *job, const char *path, span bytes) {
    planned_member *planned = NEW(planned_member);
    planned->path = path;
    if (!edit_plan(bytes, &job->filter, &planned->edit))
        return FAIL_IN(path);
    EACH(i, planned->edit.notes)
        PUSH(job->result->notes, str_format("%s: %s", path, planned->edit.notes.at[i]));
    if (planned->edit.verdict == EDIT_READY)
        PUSH(job->ready, planned);
    if (planned->edit.verdict == EDIT_REFUSED)
        PUSH(job->refusals, str_format("%s: %s", path, planned->edit.refusal));
    if (planned->edit.verdict == EDIT_ALREADY_SHRUNK)
        job->has_shrunk_member = true;
    return true;
}

/* Contents decide, since a wheel's programs have no suffix. */
static bool plan_member(wheel_job *job, const wheel_member *member) {
    span bytes;
    TRY(wheel_read(job->main, member, WINDOWS_HEADER_BYTES, &bytes));
    if (is_windows_gpu_binary(bytes))
        return FAIL("%s is a Windows DLL or program, and kiln shrinks Linux (ELF) files only",
                    member->path);
    bool is_elf = span_starts(bytes, ELFMAG);
    mem_free((void *)bytes.data);
    if (!is_elf)
        return true;
    TRY(wheel_read(job->main, member, UINT64_MAX, &bytes));
    if (edit_has_device_code(bytes))
        return plan_binary(job, member->path, bytes);
    mem_free((void *)bytes.data);
    return true;
}

static const char *path_beside(const char *path, const char *name) {
    return str_format("%s%s", str_slice(path, path_base(path)), name);
}

/* The shim goes where auditwheel puts libraries. How far that is from a script or a data file
 * depends on the installation, so those get a shim beside them. */
static bool place_shim(wheel_job *job, const planned_member *member, const char **out_folder) {
    const char *installed = wheel_installed_path(member->path);
    const char *path = path_beside(member->path, KILN_SHIM_SONAME);
    *out_folder = "";
    if (installed) {
        const char *folder = str_format("%s.libs", job->distribution);
        path = str_format("%s/" KILN_SHIM_SONAME, folder);
        for (const char *c = installed; *c; c++)
            if (*c == '/')
                folder = str_format("../%s", folder);
        if (!str_equal(path_beside(installed, KILN_SHIM_SONAME), path))
            *out_folder = folder;
    }
    const host_machine *machine = member->edit.file.machine, *placed = map_get(&job->shims, path);
    if (placed && placed != machine)
        return FAIL("it is for %s, and another file of the wheel is for %s; build a wheel for each",
                    machine->name, placed->name);
    if (placed)
        return true;
    span shim;
    TRY(bind_read_shim(machine, &shim));
    map_put(&job->shims, path, machine);
    return wheel_put(job->main, path, shim, 0755);
}

static bool side_wheel_for(wheel_job *job, const char *group, wheel **out) {
    EACH(i, job->side_wheels) {
        *out = job->side_wheels.at[i].contents;
        if (str_equal(job->side_wheels.at[i].group, group))
            return true;
    }
    const char *suffix = str_lower(str_replace(str_replace(group, "+", "_on"), "-", "_off"));
    /* In a target, the signs are those of AMD's features. Elsewhere a '-' only joins words. */
    if (!strstr(group, "xnack") && !strstr(group, "sramecc"))
        suffix = str_join(str_split(str_lower(group), "_-+"), "_");
    side_wheel added = {.group = group,
                        .distribution = str_format("%s_%s", job->distribution, suffix)};
    TRY(wheel_create(str_format("%s-%s.dist-info", added.distribution, job->version),
                     job->main->time, &added.contents));
    PUSH(job->side_wheels, added);
    *out = added.contents;
    return true;
}

static bool shrink_member(wheel_job *job, planned_member *member, const shrink_options *options) {
    const char *shim_folder = "";
    edited_binary edited;
    if (member->edit.binding.shared_shim)
        TRY(place_shim(job, member, &shim_folder));
    TRY(edit_finish(&member->edit, path_base(member->path), shim_folder, options, &edited));
    TRY(wheel_put(job->main, member->path, pieces_join(edited.contents), 0755));
    mem_free((void *)member->edit.file.bytes.data);
    edited.summary.name = member->path;
    PUSH(job->result->shrunk, edited.summary);
    EACH(i, edited.side_files) {
        const part_file *file = &edited.side_files.at[i];
        const char *group = str_slice(strchr(file->name, '.') + 1, strrchr(file->name, '.'));
        const char *path = wheel_installed_path(member->path);
        wheel *side;
        TRY(side_wheel_for(job, group, &side));
        if (!path) /* the folder of scripts and data is named after its wheel */
            path = str_format("%s%s", str_replace(side->info_folder, ".dist-info", ".data"),
                              strchr(member->path, '/'));
        TRY(wheel_put(side, path_beside(path, file->name), pieces_join(file->contents), 0644));
    }
    return true;
}

/* A wheel's file name ends with its tags: "-cp312-cp312-linux_x86_64.whl". */
static const char *tags_of(span description) {
    strings lines = str_split(description.data, "\r\n"), fields[3] = {0}, joined = {0};
    EACH(i, lines) {
        strings words = str_split(lines.at[i], " -/");
        if (words.count != 1 + COUNT_OF(fields) || !str_equal(words.at[0], "Tag:"))
            continue;
        for (size_t f = 0; f < COUNT_OF(fields); f++)
            if (!strings_have(fields[f], words.at[f + 1]))
                PUSH(fields[f], words.at[f + 1]);
    }
    if (!fields[0].count)
        return "py3-none-any";
    for (size_t f = 0; f < COUNT_OF(fields); f++)
        PUSH(joined, str_join(fields[f], "."));
    return str_join(joined, "-");
}

/* It has the main wheel's WHEEL file, so pip puts both in one folder, on the same platforms. */
static bool finish_side_wheel(const wheel_job *job, const side_wheel *side) {
    const wheel_member *member =
        wheel_find(job->main, str_format("%s/WHEEL", job->main->info_folder));
    span description, bytes;
    if (!member)
        return FAIL("it has no %s/WHEEL, which pip needs; build it again", job->main->info_folder);
    TRY(wheel_read(job->main, member, UINT64_MAX, &description));
    const char *folder = side->contents->info_folder;
    const char *metadata = str_format("Metadata-Version: 2.1\nName: %s\nVersion: %s\n"
                                      "Summary: The GPU code of %s for %s\nRequires-Dist: %s==%s\n",
                                      side->distribution, job->version, job->distribution,
                                      side->group, job->distribution, job->version);
    TRY(wheel_put(side->contents, str_format("%s/METADATA", folder), str_span(metadata), 0644));
    TRY(wheel_put(side->contents, str_format("%s/WHEEL", folder), description, 0644));
    TRY(wheel_finish(side->contents, &bytes));
    companion_file file = {
        .name = str_format("%s-%s-%s.whl", side->distribution, job->version, tags_of(description))};
    PUSH(file.contents, bytes);
    PUSH(job->result->companions, file);
    return true;
}

static bool explain_no_work(const wheel_job *job) {
    strings *notes = &job->result->notes;
    if (job->has_shrunk_member)
        PUSH(
            *notes,
            "it is already shrunk, so it is unchanged. For other options, start from the original");
    else if (job->refusals.count)
        return FAIL("%s", job->refusals.at[0]);
    else if (notes->count)
        PUSH(*notes, "none of its device code can be moved, so it is unchanged");
    else
        PUSH(*notes, "it has no device code from CUDA or HIP, so it is unchanged");
    return true;
}

bool shrink_wheel(span bytes, const shrink_options *options, shrink_result *out) {
    wheel_job job = {.filter = {.patterns = options->targets}, .result = out};
    TRY(wheel_open(bytes, &job.main));
    const char *folder = job.main->info_folder,
               *dash = strrchr(str_replace(folder, ".dist-info", ""), '-');
    if (!dash)
        return FAIL("its folder %s is not named NAME-VERSION.dist-info; build it again", folder);
    job.version = dash + 1;
    job.distribution =
        str_slice(folder, folder + strlen(folder) - strlen(".dist-info") - strlen(dash));
    EACH(i, job.main->members)
        TRY(plan_member(&job, &job.main->members.at[i]));
    if (!job.ready.count)
        return explain_no_work(&job);
    TRY(contents_check_patterns(&job.filter, options->beside));
    EACH(i, job.refusals)
        PUSH(out->notes, str_format("left as it is, %s", job.refusals.at[i]));
    EACH(i, job.ready)
        if (!shrink_member(&job, job.ready.at[i], options))
            return FAIL_IN(job.ready.at[i]->path);
    EACH(i, job.side_wheels)
        TRY(finish_side_wheel(&job, &job.side_wheels.at[i]));
    return wheel_finish(job.main, &out->contents.at[0]);
}
