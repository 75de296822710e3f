/* A shared library that holds a pack, for process.c to open and close. With $PLUGIN_TIDY it lets go
 * of its modules and its device as it is unloaded. */
#include "round_trip.h"

static kiln_device *device;

kiln_status plugin_run(int value) {
    kiln_status status = device ? KILN_OK : kiln_device_open(NULL, &device);
    return status ? status : round_trip(device, value);
}

kiln_status plugin_launch_on(void *stream) {
    kiln_launch_config config = shape(1, 2);
    config.stream = stream;
    kiln_status status = kiln_device_open(NULL, &device);
    return status ? status : demo_put(device, &config, 1, NULL);
}

__attribute__((destructor)) static void tidy(void) {
    if (getenv("PLUGIN_TIDY")) {
        demo_kiln_unload();
        kiln_device_close(device);
    }
}
