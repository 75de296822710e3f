/* Takes the place of runtime/driver/host/host.c where there is no loader for ELF images. */
#include "driver.h"

static kiln_status start(int *out_count) {
    *out_count = 0;
    return KILN_FAIL(KILN_ERROR_NO_DRIVER, "the host target runs on Linux only");
}

const kiln_driver kiln_host_driver = {.name = "host", .vendor = KILN_VENDOR_HOST, .start = start};
const kiln_stream_driver kiln_host_streams = {0};
