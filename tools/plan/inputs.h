/* What a step's output was made from, kept in <output>.inputs: the files that the step read, the
 * paths where it looked and found nothing, and the steps before it.
 *
 * `kiln plan` compares only what stat() tells, which no edit can leave as it was, and has Make run
 * the step if anything differs. The step then compares contents, and works only if they changed.
 *
 * A source reads a few of the project's headers and hundreds of the toolkit's, nearly the same for
 * every source. The latter go in a file of their own, named by its hash, which the steps share. */
#ifndef PLAN_INPUTS_H
#define PLAN_INPUTS_H

#include "fail.h"
#include "text.h"

typedef enum {
    INPUT_FILE,      /* read, and Make may have a rule for it */
    INPUT_TOOLKIT,   /* read from one of the compiler's own folders */
    INPUT_ABSENT,    /* no file is there; for a path that ends in '/', no folder */
    INPUT_PRESENT,   /* some file is there */
    INPUT_STEP,      /* another step's output; the hash is that step's digest */
    INPUT_SHARED,    /* a file of further inputs */
    INPUT_UNSETTLED, /* it changed while the step ran, or the step did not finish */
    INPUT_KIND_COUNT
} input_kind;

typedef struct {
    input_kind kind;
    const char *path;
    const char *hash;   /* of the contents, or "" */
    const char *status; /* as input_status gave it, or "" */
    bool shared;
} step_input;

typedef struct {
    const char *digest; /* of every input but not of their statuses; NULL if there is no record */
    VEC(step_input) all;
} step_inputs;

/* Size, times and inode, with links followed; "" if there is no such file. The time of the last
 * change of status is among them because, unlike the time of modification, it cannot be set back.
 */
const char *input_status(const char *path);

/* Of a file's bytes or a folder's names; "" if it cannot be read. */
const char *input_hash(const char *path);
const char *input_hash_of(span bytes);

/* Whether a file, a presence or an absence looks as recorded. Steps and shared files always do. */
bool input_looks_unchanged(const step_input *input);

/* One file as it is: a step's record, or what steps share. */
step_inputs inputs_read_file(const char *path);

const char *inputs_path(const char *output);

/* With the shared inputs among the rest. */
step_inputs inputs_load(const char *output);
bool inputs_save(const char *output, const step_inputs *inputs, const char *shared_folder);

/* Sets the digest. One with an unsettled input equals no other. */
void inputs_seal(step_inputs *inputs);

/* Marks the output as out of date, but keeps its headers known, which Make may have to generate. */
bool inputs_invalidate(const char *output);

#endif
