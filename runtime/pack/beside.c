/* A file beside a library is itself a pack. An image in it is trusted only if its bytes have the
 * hash that the library's own index records. */
#include "beside.h"

#include "os.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct side_file {
    struct side_file *next;
    uint32_t name;
    kiln_view *view; /* NULL until it is needed */
    void *mapping;   /* NULL if it is missing */
    size_t size;
    char why_missing[64];
    char path[];
} side_file;

/* The view's lock guards the list. */
typedef struct kiln_side_files {
    side_file *files;
    char folder[]; /* with its last '/' */
} side_files;

static void close_files(kiln_view *view) {
    for (side_file *file = view->side_files->files, *next; file; file = next) {
        next = file->next;
        kiln_view_close(file->view);
        if (file->mapping)
            kiln_os_unmap(file->mapping, file->size);
        free(file);
    }
    free(view->side_files);
}

static kiln_status open_files(kiln_view *view, const char *path) {
    char absolute[KILN_PATH_BYTES];
    if (view->side_files)
        return KILN_OK;
    /* The system's answer is absolute, but only Linux has one for a mapped pack file. */
    kiln_status status = kiln_os_module_path(view->bytes, absolute);
    if (status == KILN_OK)
        path = absolute;
    if (!path)
        return status;
    size_t length = strlen(path);
    while (length && !strchr("/\\", path[length - 1]))
        length--;
    view->side_files = calloc(1, sizeof(side_files) + length + 1);
    if (!view->side_files)
        return KILN_NO_MEMORY();
    memcpy(view->side_files->folder, path, length);
    view->close_side_files = close_files;
    return KILN_OK;
}

static bool look_for(side_file *file, size_t room, const char *folder, const char *name) {
    snprintf(file->path, room, "%s%s", folder, name);
    if (kiln_os_map(file->path, &file->mapping, &file->size) != KILN_OK)
        snprintf(file->why_missing, sizeof file->why_missing, "%s", kiln_last_error());
    return file->mapping;
}

/* The caller holds the lock. */
static kiln_status find_file(kiln_view *view, uint32_t image, side_file **out) {
    side_files *owner = view->side_files;
    uint32_t name = kiln_view_image(view, image)->file;
    for (*out = owner ? owner->files : NULL; *out; *out = (*out)->next)
        if ((*out)->name == name)
            return KILN_OK;
    if (!owner)
        return KILN_FAIL(KILN_ERROR_DAMAGED, "the index is malformed");
    const char *relative = kiln_view_string(view, name), *base = strrchr(relative, '/');
    size_t room = strlen(owner->folder) + strlen(relative) + 1;
    side_file *file = calloc(1, sizeof *file + room);
    if (!file)
        return KILN_NO_MEMORY();
    file->next = owner->files;
    file->name = name;
    /* Until it is installed, a library has its files right next to it. */
    if (!base || !look_for(file, room, owner->folder, base + 1))
        look_for(file, room, owner->folder, relative);
    owner->files = *out = file;
    return KILN_OK;
}

static const side_file *missing_file(kiln_view *view, uint32_t image) {
    side_file *file;
    if (!(kiln_view_image(view, image)->flags & KILN_IMAGE_BESIDE))
        return NULL;
    kiln_lock_acquire(&view->lock);
    kiln_status status = find_file(view, image, &file);
    kiln_lock_release(&view->lock);
    return status == KILN_OK && !file->mapping ? file : NULL;
}

static const char *missing(kiln_view *view, uint32_t image) {
    const side_file *file = missing_file(view, image);
    return file ? file->path : NULL;
}

static kiln_status check_once(side_file *file, const kiln_view *library) {
    if (!file->mapping)
        return KILN_FAIL(KILN_ERROR_NO_IMAGE, "%s", file->why_missing);
    if (!file->view) {
        KILN_TRY(kiln_view_open(file->mapping, file->size, &file->view));
        file->view->uncached = library->uncached;
    }
    return kiln_view_check_index(file->view);
}

static const char *module_name(kiln_view *view, const kiln_image_record *image) {
    return kiln_view_string(view, kiln_view_module(view, image->module)->name);
}

static bool find_same_bytes(kiln_view *side, const kiln_image_record *wanted, uint32_t *out) {
    for (uint32_t i = 0; i < kiln_view_count(side, KILN_TABLE_IMAGES); i++) {
        const kiln_image_record *found = kiln_view_image(side, i);
        if (found->size == wanted->size && !(found->flags & KILN_IMAGE_BESIDE) &&
            kiln_hash_equal(found->content_hash, wanted->content_hash) &&
            kiln_hash_equal(found->fingerprint, wanted->fingerprint)) {
            *out = i;
            return true;
        }
    }
    return false;
}

/* Says how a file that lacks the wanted bytes differs. */
static kiln_status explain_mismatch(kiln_view *side, kiln_view *view,
                                    const kiln_image_record *wanted) {
    const char *module = module_name(view, wanted),
               *target = kiln_view_string(view, wanted->target);
    for (uint32_t i = 0; i < kiln_view_count(side, KILN_TABLE_IMAGES); i++) {
        const kiln_image_record *found = kiln_view_image(side, i);
        if ((found->flags & KILN_IMAGE_BESIDE) || strcmp(module_name(side, found), module) != 0 ||
            strcmp(kiln_view_string(side, found->target), target) != 0)
            continue;
        KILN_TRY(kiln_view_blame(side, i,
                                 kiln_view_mismatch(KILN_ERROR_MISMATCH, wanted->fingerprint,
                                                    found->fingerprint,
                                                    "the file is from another build")));
        KILN_TRY(kiln_view_blame(side, i,
                                 kiln_view_mismatch(KILN_ERROR_MISMATCH, wanted->content_hash,
                                                    found->content_hash,
                                                    "the file has other bytes for the image")));
    }
    return KILN_FAIL(
        KILN_ERROR_MISMATCH,
        "it lacks module '%s' (%s), so it is from another build; rebuild or reinstall the library",
        module, target);
}

static kiln_status open_file(kiln_view *view, uint32_t image, side_file **out) {
    kiln_lock_acquire(&view->lock);
    kiln_status status = find_file(view, image, out);
    if (status == KILN_OK)
        status = check_once(*out, view);
    kiln_lock_release(&view->lock);
    return status;
}

static kiln_view *file_of(kiln_view *view, uint32_t image) {
    side_file *file;
    return open_file(view, image, &file) == KILN_OK ? file->view : NULL;
}

static kiln_status locate(kiln_view *view, uint32_t image, kiln_location *out) {
    const kiln_image_record *wanted = kiln_view_image(view, image);
    side_file *file = NULL;
    kiln_status status = open_file(view, image, &file);
    if (status == KILN_OK) {
        *out = (kiln_location){.view = file->view, .path = file->path};
        if (!find_same_bytes(file->view, wanted, &out->image))
            status = explain_mismatch(file->view, view, wanted);
    }
    if (status != KILN_OK && file)
        kiln_error_prepend("%s", file->path);
    return status;
}

static unsigned rank_if_installed(kiln_view *view, uint32_t index, const kiln_platform *platform) {
    const kiln_image_record *image = kiln_view_image(view, index);
    kiln_target target;
    const char *why;
    if (!kiln_target_parse(kiln_view_string(view, image->target), &target))
        return 0;
    if (platform->driver && platform->driver < image->min_driver)
        return 0;
    return kiln_target_rank(&target, &platform->target, &why);
}

static bool explain(kiln_view *view, const kiln_symbol_record *symbol,
                    const kiln_platform *platform) {
    unsigned best = 0;
    for (uint32_t s = 0; s < symbol->sites.count; s++) {
        const kiln_site_record *site =
            kiln_view_record(view, KILN_TABLE_SITES, symbol->sites.first + s);
        for (uint32_t i = site->images.first; i - site->images.first < site->images.count; i++) {
            unsigned rank = rank_if_installed(view, i, platform);
            const side_file *file = rank > best ? missing_file(view, i) : NULL;
            if (!file)
                continue;
            best = rank;
            kiln_error_set("library '%s' needs the file %s to run '%.200s' on %s, and it is "
                           "missing (%s); install the library's %s images",
                           view->name, file->path, kiln_view_string(view, symbol->name),
                           kiln_target_name(&platform->target).text, file->why_missing,
                           kiln_view_string(view, kiln_view_image(view, i)->target));
        }
    }
    return best != 0;
}

kiln_status kiln_enable_beside(void) {
    static const kiln_beside_table table = {.open = open_files,
                                            .missing = missing,
                                            .locate = locate,
                                            .explain = explain,
                                            .file = file_of};
    kiln_beside = &table;
    return KILN_OK;
}
