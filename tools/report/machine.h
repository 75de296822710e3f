/* The parts of `kiln doctor`'s report. */
#ifndef REPORT_MACHINE_H
#define REPORT_MACHINE_H

#include "report.h"

/* toolchains.c: the compilers that the Make rules would choose, found by the same code. */
void machine_toolchains(buffer *out);

typedef VEC(kiln_device_info) machine_devices;

/* devices.c: starts the drivers, and says what they are or why they cannot be used. */
machine_devices machine_drivers(buffer *out);

/* What each device gets from a file. Fails if the device that a program would open cannot run it.
 */
bool machine_match(buffer *out, machine_devices devices, const report *of);

#endif
