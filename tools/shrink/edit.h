/* Shrinks one ELF file, in two steps, so that a mistake shows before the long work starts. */
#ifndef SHRINK_EDIT_H
#define SHRINK_EDIT_H

#include "bind.h"
#include "contents.h"
#include "result.h"

typedef enum {
    EDIT_READY,
    EDIT_NO_DEVICE_CODE,
    EDIT_ALREADY_SHRUNK,
    EDIT_NOTHING_MOVABLE, /* the notes say why */
    EDIT_REFUSED          /* `refusal` says why */
} edit_verdict;

typedef struct {
    edit_verdict verdict;
    const char *refusal;
    strings notes;
    binary file;
    device_code code;
    shim_binding binding;
    opaque_library pack;
} binary_edit;

/* Whether the bytes are a linked ELF file for a CPU with a section of device code. */
bool edit_has_device_code(span bytes);

/* Fails if the file is damaged, or of a kind that kiln does not edit. */
bool edit_plan(span bytes, target_filter *filter, binary_edit *out);

typedef struct {
    pieces contents;
    part_files side_files;
    shrink_summary summary;
} edited_binary;

/* For EDIT_READY. `name` is the new file's, and `shim_folder` is as in bind_to_shared_shim. */
bool edit_finish(binary_edit *edit, const char *name, const char *shim_folder,
                 const shrink_options *options, edited_binary *out);

#endif
