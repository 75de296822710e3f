/* Streams, events and graph capture for both doubles. A kernel counts as running until its stream
 * is waited for. A stream is a double_stream of the test's own, or NULL. */
#ifndef DOUBLE_STREAMS_H
#define DOUBLE_STREAMS_H

#include "double.h"

#define DOUBLE_PER_THREAD ((void *)2)

enum { DOUBLE_NOT_READY = 600, DOUBLE_CAPTURE_SPOILED = 900, DOUBLE_RELAXED = 2 };

typedef struct {
    atomic_int queued, finished, waits_for_other_work;
    int capture;                /* its number, while it captures. The stream is also its graph */
    void (*destructor)(void *); /* of the last object that the graph took */
    void *object;
    int objects;
    int device; /* whose primary context it belongs to */
} double_stream;

#ifdef DOUBLE_IMPLEMENTATION

typedef struct {
    _Atomic(double_stream *) stream;
    atomic_int ticket;
} double_event;

typedef struct {
    void (*destructor)(void *);
    void *object;
} double_object;

static double_stream default_stream;
static _Thread_local int capture_mode;

static inline double_stream *stream_of(void *handle) {
    static double_stream of_threads[64];
    static atomic_int threads;
    static _Thread_local int own = -1;
    if (handle == DOUBLE_PER_THREAD) {
        if (own < 0)
            own = threads++;
        return of_threads + own;
    }
    return handle ? handle : &default_stream;
}

static inline int double_finish(double_stream *stream) {
    if (stream)
        stream->finished = stream->queued;
    return 0;
}

/* Allocating and querying are such calls. */
static inline bool spoils_a_capture(void) {
    return double_state.capturing && capture_mode != DOUBLE_RELAXED;
}

static inline int double_query(const double_event *event) {
    return spoils_a_capture()                                         ? DOUBLE_CAPTURE_SPOILED
           : event->stream && event->stream->finished < event->ticket ? DOUBLE_NOT_READY
                                                                      : 0;
}

static inline void double_note_launch(void *stream, unsigned grid, unsigned block, unsigned shared,
                                      void **args) {
    stream_of(stream)->queued++;
    double_state.last_grid = grid;
    double_state.last_block = block;
    double_state.last_shared = shared;
    for (int i = 0; i < double_state.watch_count; i++)
        double_state.last_hidden[i] = *(void **)args[double_state.watched + i];
}

static inline void *double_new_stream(int device) {
    double_stream *stream = calloc(1, sizeof *stream);
    stream->device = device;
    double_state.streams++;
    return stream;
}

static inline int double_destroy_stream(void *stream) {
    free(stream);
    double_state.streams--;
    return 0;
}

static inline int double_pin(void **memory, size_t bytes) {
    *memory = malloc(bytes);
    double_state.pinned++;
    return 0;
}

static inline int double_unpin(void *memory) {
    free(memory);
    double_state.pinned--;
    return 0;
}

/* The tuner fills hundreds of megabytes before each launch, so only a fill's end is written. */
static inline int double_fill(void *to, unsigned char value, size_t bytes, void *stream) {
    size_t written = bytes < 4096 ? bytes : 4096;
    memset((char *)to + bytes - written, value, written);
    stream_of(stream)->queued++;
    double_state.fills++;
    return 0;
}

static inline int double_copy(void *to, const void *from, size_t bytes, void *stream) {
    memcpy(to, from, bytes);
    stream_of(stream)->queued++;
    return 0;
}

/* V is the vendor's prefix, and the types are its own. A kernel takes a microsecond for each
 * thread. */
// NOLINTBEGIN(bugprone-macro-parentheses): they are types
#define DOUBLE_STREAM_FUNCTIONS(V, Result, Event, Stream, Mode, create)                            \
    Result create(Event *event, unsigned flags) {                                                  \
        ENTER();                                                                                   \
        *event = flags > 2 ? NULL : calloc(1, sizeof(double_event));                               \
        return 0;                                                                                  \
    }                                                                                              \
    Result V##EventDestroy(Event event) {                                                          \
        free(event);                                                                               \
        return 0;                                                                                  \
    }                                                                                              \
    Result V##EventRecord(Event event, Stream stream) {                                            \
        ENTER();                                                                                   \
        ((double_event *)event)->stream = stream_of(stream);                                       \
        ((double_event *)event)->ticket = stream_of(stream)->queued;                               \
        return stream_of(stream)->capture ? DOUBLE_CAPTURE_SPOILED : 0;                            \
    }                                                                                              \
    Result V##EventQuery(Event event) {                                                            \
        ENTER();                                                                                   \
        return double_query((double_event *)event);                                                \
    }                                                                                              \
    Result V##EventSynchronize(Event event) {                                                      \
        ENTER();                                                                                   \
        return double_finish(((double_event *)event)->stream);                                     \
    }                                                                                              \
    Result V##EventElapsedTime(float *milliseconds, Event start, Event end) {                      \
        ENTER();                                                                                   \
        *milliseconds = (float)(((double_event *)end)->ticket - ((double_event *)start)->ticket) * \
                        (float)double_state.last_block / 1000;                                     \
        return 0;                                                                                  \
    }                                                                                              \
    Result V##StreamWaitEvent(Stream stream, Event event, unsigned flags) {                        \
        ENTER();                                                                                   \
        stream_of(stream)->waits_for_other_work +=                                                 \
            ((double_event *)event)->stream != stream_of(stream) &&                                \
            double_query((double_event *)event);                                                   \
        return flags || stream_of(stream)->capture ? DOUBLE_CAPTURE_SPOILED : 0;                   \
    }                                                                                              \
    Result V##ThreadExchangeStreamCaptureMode(Mode *mode) {                                        \
        int earlier = capture_mode;                                                                \
        capture_mode = *mode;                                                                      \
        *mode = earlier;                                                                           \
        return 0;                                                                                  \
    }

// NOLINTEND(bugprone-macro-parentheses)

#endif
#endif
