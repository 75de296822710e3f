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

// clang-format off
const command tune_command = {
    "tune", "PROGRAM -o FILE [--shape SHAPE]...",
    "Check and time a library's variants on a device",
    "PROGRAM calls kiln_tune_main. Only what FILE lacks, or has for older code, is measured, so the\n"
    "same command goes on after an interrupt. Name FILE in <name>.tuning to embed the winners.\n"
    "\n"
    "  --shape SHAPE      a problem's size, such as 1024x512x64 (default: those in FILE)\n"
    "  --kernel NAME      tune this kernel only\n"
    "  --device DEVICE    cuda:N, hip:N or host (default: the best there is)\n"
    "  --cold             empty the caches before each timed launch\n"
    "  --fresh            forget this device's results first\n"
    "  --timeout SECONDS  the longest that a set-up or a variant may take (default: 60)\n",
    " --output=! --shape= --kernel= --device= --cold --fresh --timeout= ", 1, 1, run, false};
// clang-format on
