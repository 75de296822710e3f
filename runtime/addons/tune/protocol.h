/* How `kiln tune` drives the user's program. A variant may crash or hang, so the two are separate
 * processes. The program gets the arguments
 *
 *   --kiln-tune-1 DEVICE list
 *   --kiln-tune-1 DEVICE measure KERNEL warm|cold DIMENSION... -- KEYS...
 *
 * and answers on a descriptor of its own, in lines of fields with tabs between them:
 *
 *   library NAME | device ARCHITECTURE NAME | kernel NAME | variant KEYS FINGERPRINT    for list
 *   ready, and then for each variant: time MICROSECONDS SPREAD | rejected WHY           for measure
 *   error MESSAGE                                                                       for either
 *
 * After a device fault it answers `lost WHY` and ends, as the context is of no further use. */
#ifndef TUNE_PROTOCOL_H
#define TUNE_PROTOCOL_H

#define TUNE_FLAG "--kiln-tune-1"
enum { TUNE_DESCRIPTOR = 3 };

#endif
