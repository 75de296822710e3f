#include "command.h"

#include "driver.h"
#include "machine.h"
#include "operand.h"
#include "process.h"

#include <stdio.h>

/* Part by part, so that a driver that hangs or crashes does not take the rest with it. */
static void show(buffer *text) {
    fputs(buf_str(text), stdout);
    fflush(stdout);
    *text = (buffer){0};
}

static bool run(const arguments *given) {
    reports found = {0};
    strings problems = {0};
    buffer out = {0};
    if (given->operands.count)
        TRY(operand_report(given->operands.at[0], &found));
    buf_format(&out, "kiln " KILN_VERSION " in %s\n\n", process_prefix());
    machine_toolchains(&out);
    show(&out);
    machine_devices devices = machine_drivers(&out);
    EACH(i, found)
        if (found.at[i]->view->flags & KILN_PACK_HAS_HOST)
            kiln_device_note_host_images();
    EACH(i, found)
        if (!machine_match(&out, devices, found.at[i]))
            PUSH(problems, str_format("%s", fail_message()));
    show(&out);
    if (problems.count)
        return FAIL("%s: %s", given->operands.at[0], str_join(problems, "\n"));
    return true;
}

const command doctor_command = {
    .name = "doctor",
    .usage = "[FILE]",
    .summary = "Show this machine's toolchains, drivers and devices, and what each device gets "
               "from a file",
    .description =
        "With a FILE, it lists the image that each device would get, why the other images were\n"
        "not chosen, and what to do if no image fits. It fails if the device that a program gets\n"
        "by default cannot run a library. It starts the drivers, but loads and runs no kernel.\n",
    .most_operands = 1,
    .run = run,
};
