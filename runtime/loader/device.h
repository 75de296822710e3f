/* The devices that the loader knows. */
#ifndef KILN_DEVICE_H
#define KILN_DEVICE_H

#include "driver.h"

extern const kiln_driver *const kiln_drivers[KILN_DRIVER_COUNT];

/* Picks a device with the two functions below, which only it may call. */
typedef kiln_status kiln_device_chooser(void *context, kiln_device **out);

/* Opens the device that `choose` picks. On success the thread's error message is as it was. */
kiln_status kiln_device_open_chosen(kiln_device_chooser *choose, void *context, kiln_device **out);

/* Starts the driver if need be. */
kiln_status kiln_device_count(unsigned driver, int *out);
kiln_status kiln_device_get(unsigned driver, long ordinal, kiln_device **out);

/* The device that $KILN_DEVICE names, or NULL if it is not set. For a chooser, likewise. */
kiln_status kiln_device_from_environment(kiln_device **out);

#endif
