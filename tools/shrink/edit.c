#include "edit.h"

#include "contract.h"
#include "image.h"

bool edit_has_device_code(span bytes) {
    elf_file file;
    bool found = false;
    mem_scope *scope = mem_scope_begin();
    if (elf_parse(bytes, &file) && file.header.e_type != ET_REL &&
        !image_machine_is_gpu(file.header.e_machine)) {
        EACH(i, file.sections)
            found = found || offload_is_section(&file.sections.at[i]);
    }
    mem_scope_end(scope);
    return found;
}

static void note_pinned(binary_edit *edit) {
    map counts = {0};
    strings causes = {0};
    EACH(i, edit->code.modules) {
        const char *cause = edit->code.modules.at[i].pinned;
        if (cause && map_tally(&counts, cause) == 1)
            PUSH(causes, cause);
    }
    EACH(i, causes)
        PUSH(edit->notes,
             str_format("%zu of its %zu modules left in place: %s",
                        map_count(&counts, causes.at[i]), edit->code.modules.count, causes.at[i]));
}

static edit_verdict judge(binary_edit *edit, target_filter *filter) {
    if (edit->code.shrunk.count)
        return EDIT_ALREADY_SHRUNK;
    if (!edit->code.modules.count)
        return EDIT_NO_DEVICE_CODE;
    if (edit->code.wrappers.count && !bind_check(&edit->file, &edit->binding)) {
        edit->refusal = str_format("%s", fail_message());
        return EDIT_REFUSED;
    }
    wrappers_pin(&edit->file, &edit->code);
    note_pinned(edit);
    EACH(i, edit->code.modules) {
        device_module *next = &edit->code.modules.at[i];
        if (next->pinned)
            continue;
        next->number_in_pack = (uint32_t)edit->pack.modules.count;
        contents_add(&edit->pack, &next->container, i, filter);
    }
    if (!edit->pack.modules.count)
        return EDIT_NOTHING_MOVABLE;
    if (edit->binding.eager_cause)
        PUSH(edit->notes, str_format("%s. So all its device code will be decoded when it is loaded",
                                     edit->binding.eager_cause));
    return EDIT_READY;
}

bool edit_plan(span bytes, target_filter *filter, binary_edit *out) {
    *out = (binary_edit){0};
    TRY(binary_parse(bytes, &out->file));
    TRY(wrappers_find(&out->file, &out->code));
    out->verdict = judge(out, filter);
    return true;
}

/* Side files are named after the pack, so two binaries in one folder must not share its name. */
static const char *pack_name(const char *file_name) {
    enum { LONGEST_KEPT = 46 };
    size_t length = strlen(file_name) - (str_ends(file_name, ".so") ? strlen(".so") : 0);
    char *name = str_slice(file_name, file_name + length);
    for (char *c = name; *c; c++)
        if (!is_word_char(*c) && *c != '-')
            *c = '_';
    if (library_check_name(name))
        return name;
    return str_format("_%.*s-%.8s", LONGEST_KEPT, name,
                      kiln_hash_hex(kiln_hash_bytes(file_name, length)).text);
}

typedef struct {
    const shrink_options *options;
    const char *name;
} progress_relay;

static void relay_progress(void *context, uint64_t done, uint64_t total) {
    const progress_relay *relay = context;
    if (relay->options->progress)
        relay->options->progress(relay->options->progress_context, relay->name, done, total);
}

static bool write_pack(binary_edit *edit, const char *name, const shrink_options *options,
                       pieces *out, part_files *out_files) {
    progress_relay relay = {.options = options, .name = name};
    opaque_library pack = edit->pack;
    pack.name = pack_name(name);
    pack.level = options->level;
    pack.groups = options->beside;
    pack.progress = relay_progress;
    pack.progress_context = &relay;
    return contents_write(&pack, out, out_files);
}

static size_t count_moved_wrappers(const device_code *code) {
    size_t count = 0;
    EACH(i, code->wrappers)
        count += !code->wrappers.at[i].module->pinned;
    return count;
}

/* Fills a record for each wrapper whose module has moved, and points the wrapper at it. */
static bool link_wrappers(binary_edit *edit, kiln_shrunk_record *records, uint64_t address,
                          const added_section *pack, bool eager) {
    EACH(i, edit->code.wrappers) {
        const module_wrapper *next = &edit->code.wrappers.at[i];
        if (next->module->pinned)
            continue;
        kiln_fatbin_wrapper wrapper;
        cursor in = cursor_at(binary_bytes_at(&edit->file, next->address), 0);
        cursor_copy(&in, &wrapper, sizeof wrapper);
        *records++ = (kiln_shrunk_record){.version = KILN_SHRUNK_VERSION,
                                          .flags = eager ? KILN_SHRUNK_EAGER : 0,
                                          .wrapper_magic = wrapper.magic,
                                          .wrapper_version = wrapper.version_or_distance,
                                          .pack = (int64_t)(pack->address - address),
                                          .pack_size = pieces_size(pack->contents),
                                          .module = next->module->number_in_pack};
        uint64_t distance = (address - next->address) / KILN_SHRUNK_ALIGN;
        if (distance > INT32_MAX)
            return FAIL("it has more than 16 GiB of static data after its fatbins' wrappers, which "
                        "is more than kiln can reach across; allocate that data at run time");
        wrapper.magic = KILN_SHRUNK_WRAPPER_MAGIC;
        wrapper.version_or_distance = (int32_t)distance;
        binary_patch(&edit->file, in.bytes.data, &wrapper, sizeof wrapper);
        address += sizeof *records;
    }
    return true;
}

bool edit_finish(binary_edit *edit, const char *name, const char *shim_folder,
                 const shrink_options *options, edited_binary *out) {
    *out = (edited_binary){
        .summary = {.before = edit->file.bytes.size, .modules = edit->pack.modules.count}};
    added_section pack = {.name = KILN_SECTION}, table = {.name = OFFLOAD_RECORD_SECTION};
    TRY(write_pack(edit, name, options, &pack.contents, &out->side_files));
    size_t table_size = count_moved_wrappers(&edit->code) * sizeof(kiln_shrunk_record);
    kiln_shrunk_record *records = mem_alloc(table_size);
    PUSH(table.contents, (span){(const char *)records, table_size});

    layout_request request = {.dynamic = edit->file.dynamic};
    PUSH(request.added, &table);
    PUSH(request.added, &pack);
    EACH(i, edit->code.modules) {
        const device_module *next = &edit->code.modules.at[i];
        if (next->pinned)
            continue;
        PUSH(request.cuts, (byte_range){next->start, next->end});
        out->summary.code_before += next->end - next->start;
    }
    if (edit->binding.shared_shim)
        bind_to_shared_shim(&edit->file, shim_folder, &request);
    TRY(layout_apply(&edit->file, &request, &out->contents));
    TRY(link_wrappers(edit, records, table.address, &pack,
                      options->eager || edit->binding.eager_cause));

    out->summary.after = pieces_size(out->contents);
    out->summary.code_after = pieces_size(pack.contents);
    EACH(i, out->side_files)
        out->summary.code_after += pieces_size(out->side_files.at[i].contents);
    return true;
}
