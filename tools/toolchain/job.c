#include "job.h"

#include "process.h"

#include <stdio.h>

static bool last_tool_failed;

bool job_is_behind(const job *step, const char *program) {
    EACH(i, step->launcher)
        if (str_equal(path_base(step->launcher.at[i]), program))
            return true;
    return false;
}

bool job_is_cached(const job *step) {
    return job_is_behind(step, "ccache") || job_is_behind(step, "sccache");
}

static bool takes_launcher(const job *step, const char *command) {
    return !job_is_cached(step) || strings_have(record_values(step->recipe, "cacheable"), command);
}

bool job_run(const job *step, const char *command, strings arguments, bool quiet) {
    strings argv = {0};
    buffer output = {0};
    if (takes_launcher(step, command))
        strings_add(&argv, step->launcher);
    strings_add(&argv, record_values(step->recipe, command));
    strings_add(&argv, arguments);
    if (step->verbose) {
        puts(process_command_line(argv));
        fflush(stdout);
    }
    process_result result = process_run_with(&(process_request){
        .argv = argv,
        .output = quiet ? &output : NULL,
        .unset = record_values(step->recipe, "unset"),
    });
    last_tool_failed = result == PROCESS_FAILED;
    if (result == PROCESS_SUCCEEDED)
        return true;
    return FAIL("%s%s%s", fail_message(), output.size ? "\n" : "", buf_str(&output));
}

bool job_produce(const job *step, const char *command, strings arguments, const char *extension,
                 bool quiet, span *out) {
    const char *path = file_temporary(step->output, extension);
    strings all = {0};
    strings_add(&all, arguments);
    strings_add(&all, STRINGS("-o", path));
    return job_run(step, command, all, quiet) && file_read(path, out);
}

const char *job_messages(const job *step, strings argv) {
    buffer output = {0};
    process_run_with(&(process_request){
        .argv = argv, .output = &output, .unset = record_values(step->recipe, "unset")});
    return buf_str(&output);
}

bool job_tool_failed(void) {
    return last_tool_failed;
}
