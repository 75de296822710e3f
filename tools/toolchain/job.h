/* One build step for one source and target, and how it runs its recipe's commands. */
#ifndef TOOLCHAIN_JOB_H
#define TOOLCHAIN_JOB_H

#include "file.h"
#include "record.h"
#include "target.h"

typedef struct {
    records recipe;
    kiln_target target;
    const char *target_name, *source, *output;
    strings launcher;
    bool verbose;
    bool types_follow; /* `declare` will be asked about this IR */
    bool relocatable;  /* `assemble` makes an object, for `link` */
    strings variant;   /* KEY=value */
} job;

/* Whether the launcher includes this program. */
bool job_is_behind(const job *step, const char *program);

/* Whether the launcher is a compiler cache. */
bool job_is_cached(const job *step);

/* Runs the recipe's `command` line with more arguments, behind the user's launcher. A compiler
 * cache gets only the commands that the recipe lists as "cacheable": it has nothing to offer
 * others, and sccache refuses to run them. A `quiet` command's messages show only if it fails. */
bool job_run(const job *step, const char *command, strings arguments, bool quiet);

/* The same, adding "-o <a temporary file>" and giving that file's bytes. */
bool job_produce(const job *step, const char *command, strings arguments, const char *extension,
                 bool quiet, span *out);

/* What a command prints when it is run again for its messages, with no launcher and whether or not
 * it fails. */
const char *job_messages(const job *step, strings argv);

/* Whether the last command that job_run started ended with an error of its own. */
bool job_tool_failed(void);

#endif
