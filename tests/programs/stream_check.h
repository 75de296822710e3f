/* Streams, events and asynchronous copies, as every device and every double must do them. */
#ifndef STREAM_CHECK_H
#define STREAM_CHECK_H

#include "expect.h"

static inline void check_streams(kiln_device *device) {
    enum { BYTES = 1000 };
    unsigned char *pinned, *first, *second;
    void *producer, *consumer, *start, *end;
    float milliseconds = -1;
    int done = 0;
    OK(kiln_alloc_pinned(device, BYTES, (void **)&pinned));
    OK(kiln_alloc(device, BYTES, (void **)&first));
    OK(kiln_alloc(device, BYTES, (void **)&second));
    OK(kiln_stream_create(device, &producer));
    OK(kiln_stream_create(device, &consumer));
    OK(kiln_event_create(device, &start));
    OK(kiln_event_create(device, &end));
    EXPECT(producer && consumer && producer != consumer);
    for (int i = 0; i < BYTES; i++)
        pinned[i] = (unsigned char)i;

    OK(kiln_event_record(device, start, producer));
    OK(kiln_copy_to_device_async(device, first, pinned, BYTES, producer));
    OK(kiln_memset(device, first + 10, 0x1ab, 20, producer));
    OK(kiln_copy_on_device(device, second, first, BYTES, producer));
    OK(kiln_event_record(device, end, producer));
    OK(kiln_stream_wait(device, consumer, end));
    OK(kiln_copy_to_host_async(device, pinned, second + 1, BYTES - 1, consumer));
    OK(kiln_sync(device, consumer));
    for (int i = 1; i < BYTES; i++)
        EXPECT(pinned[i - 1] == (i >= 10 && i < 30 ? 0xab : (unsigned char)i));
    OK(kiln_event_sync(device, end));
    OK(kiln_event_query(device, end, &done));
    OK(kiln_event_elapsed(device, start, end, &milliseconds));
    EXPECT(done == 1 && milliseconds >= 0 && milliseconds < 60000);

    OK(kiln_memset(device, NULL, 0, 0, NULL));
    FAILS(KILN_ERROR_ARGUMENT, "kiln_copy_on_device",
          kiln_copy_on_device(device, NULL, first, 1, NULL));
    OK(kiln_event_destroy(device, start));
    OK(kiln_event_destroy(device, end));
    OK(kiln_stream_destroy(device, producer));
    OK(kiln_stream_destroy(device, consumer));
    OK(kiln_free(device, first));
    OK(kiln_free(device, second));
    OK(kiln_free_pinned(device, pinned));
}

#endif
