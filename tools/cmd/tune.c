#include "command.h"

#include "tuner.h"

#include <stdlib.h>

enum { USUAL_TIMEOUT = 60, LONGEST_TIMEOUT = 86400 };

static bool parse(const arguments *given, tune_request *out) {
    const char *program = given->operands.at[0], *device = option_value(given, "--device"),
               *timeout = option_value(given, "--timeout");
    strings shapes = record_values(given->options, "--shape");
    *out = (tune_request){.program = strchr(program, '/') ? program : str_format("./%s", program),
                          .path = option_value(given, "--output"),
                          .device = device ? device : "",
                          .kernels = record_values(given->options, "--kernel"),
                          .timeout = timeout ? (unsigned)strtoul(timeout, NULL, 10) : USUAL_TIMEOUT,
                          .cold = option_value(given, "--cold") != NULL,
                          .fresh = option_value(given, "--fresh") != NULL};
    if (timeout && (timeout[strspn(timeout, "0123456789")] || strlen(timeout) > 5 ||
                    !out->timeout || out->timeout > LONGEST_TIMEOUT))
        return FAIL("--timeout takes from 1 to %d seconds, not '%s'", LONGEST_TIMEOUT, timeout);
    EACH(i, shapes) {
        PUSH(out->shapes, (dimensions){0});
        TRY(tuning_parse_shape(shapes.at[i], &out->shapes.at[i]));
    }
    return true;
}

static bool run(const arguments *given) {
    tune_request request;
    return parse(given, &request) ? tune(&request) : command_misused();
}

static const command_option tune_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .required = true,
     .help = "the tuning file to write or continue"},
    {.name = "shape",
     .value = "SHAPE",
     .help = "a problem's size, such as 1024x512x64 (default: those in FILE)"},
    {.name = "kernel", .value = "NAME", .help = "tune this kernel only"},
    {.name = "device",
     .value = "DEVICE",
     .help = "cuda:N, hip:N or host (default: the best there is)"},
    {.name = "cold", .help = "empty the caches before each timed launch"},
    {.name = "fresh", .help = "forget this device's results first"},
    {.name = "timeout",
     .value = "SECONDS",
     .help = "the longest that a set-up or a variant may take (default: 60)"},
    {0},
};

const command tune_command = {
    .name = "tune",
    .usage = "PROGRAM -o FILE [--shape SHAPE]...",
    .summary = "Check and time a library's variants on a device",
    .description =
        "PROGRAM is a program of yours that calls kiln_tune_main. Only the results that FILE\n"
        "lacks, or has for older code, are measured, so the same command resumes after an\n"
        "interrupt. Name FILE in <name>.tuning to embed the winners.\n",
    .options = tune_options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
