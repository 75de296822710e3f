/* Metal and the Objective-C runtime, as far as kiln uses them. It keeps Cocoa's rules of ownership,
 * and ends the process where Metal would, or on a selector that the object's class lacks. Work runs
 * only when it is waited for, or when a queue is full. The one kernel that it can run is saxpy. */
#include "double.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NOT_ENQUEUED = 0, COMMITTED = 2, COMPLETED = 4, FAILED = 5, QUEUE_LENGTH = 64 };

typedef struct object {
    const char *kind;
    int references;
    struct object *parent, *next, *pooled, *held[METAL_SLOTS];
    char *bytes;
    uint64_t size, status;
    bool encoding;
    metal_dispatch dispatch;
} object;

typedef struct {
    uint64_t of[3];
} size3;

static void *new_queue(void);
metal_counters metal_state = {.new_queue = new_queue};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static object string_class = {.kind = "NSString class", .references = 1};
static _Thread_local object *pool;
static _Thread_local int pool_depth;

static void require(bool holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "the Metal double: %s\n", what);
        abort();
    }
}

static object *make(const char *kind, object *parent, const void *bytes, uint64_t size) {
    object *made = calloc(1, sizeof *made);
    *made = (object){.kind = kind, 1, parent, .bytes = calloc(1, size + 1), size};
    if (bytes)
        memcpy(made->bytes, bytes, size);
    if (parent)
        parent->references++;
    metal_state.objects++;
    return made;
}

static void release(object *self) {
    if (!self || --self->references)
        return;
    require(!self->encoding, "an encoder was released without endEncoding");
    for (int i = 0; i < METAL_SLOTS; i++)
        release(self->held[i]);
    release(self->parent);
    metal_state.objects--;
    free(self->bytes);
    free(self);
}

static object *autorelease(object *self) {
    require(pool_depth, "an object was autoreleased with no pool in place");
    self->pooled = pool;
    return pool = self;
}

static object *text(const char *kind, const char *words) {
    return autorelease(make(kind, NULL, words, strlen(words)));
}

static bool fails(object **error) {
    bool now = metal_state.fail_in > 0 && --metal_state.fail_in == 0;
    if (now && error)
        *error = text("error", "as the test asked");
    return now;
}

static void *new_queue(void) {
    return make("queue", NULL, NULL, 0);
}

static void *argument(metal_dispatch *work, int slot) {
    return work->buffers[slot].length ? work->buffers[slot].value : work->buffers[slot].memory;
}

static void run_first(object *queue) {
    object *commands = queue->next;
    metal_dispatch *work = &commands->dispatch;
    queue->next = commands->next;
    queue->size--;
    commands->status = strcmp(commands->bytes, "fault") == 0 ? FAILED : COMPLETED;
    if (strcmp(commands->bytes, "saxpy") == 0) {
        float *x = argument(work, 0), *y = argument(work, 7), a = *(float *)argument(work, 2);
        for (int i = 0; i < *(int *)argument(work, 3) && (uint64_t)i < *work->grid * *work->block;
             i++)
            y[i] += a * x[i];
    }
    if (*commands->bytes) {
        metal_state.last = *work;
        metal_state.last.queue = queue;
        metal_state.runs++;
    }
    release(commands);
}

#define IS(class, name) (strcmp(self->kind, class) == 0 && strcmp(selector, name) == 0)
#define NEXT(type) va_arg(*args, type)
#define NUMBER(value) ((void *)(uintptr_t)(value))

static void *to_encoder(object *self, const char *selector, va_list *args) {
    object *commands = self->parent;
    metal_dispatch *work = &commands->dispatch;
    require(self->encoding, "the encoder has ended");
    if (IS("encoder", "endEncoding")) {
        self->encoding = commands->encoding = false;
    } else if (IS("encoder", "setComputePipelineState:")) {
        snprintf(commands->bytes, commands->size, "%s", NEXT(object *)->bytes);
    } else if (IS("encoder", "setBytes:length:atIndex:")) {
        const void *bytes = NEXT(void *);
        uint64_t length = NEXT(uint64_t), slot = NEXT(uint64_t);
        memcpy(work->buffers[slot].value, bytes, work->buffers[slot].length = length);
    } else if (IS("encoder", "setBuffer:offset:atIndex:")) {
        object *buffer = NEXT(object *);
        uint64_t offset = NEXT(uint64_t), slot = NEXT(uint64_t);
        require(buffer ? offset < buffer->size : offset == 0, "the offset is outside the buffer");
        work->buffers[slot].memory = buffer ? buffer->bytes + offset : NULL;
        if ((commands->held[slot] = buffer))
            buffer->references++;
    } else if (IS("encoder", "setTexture:atIndex:") || IS("encoder", "setSamplerState:atIndex:")) {
        void *bound = NEXT(void *);
        (selector[3] == 'T' ? work->textures : work->samplers)[NEXT(uint64_t)] = bound;
    } else if (IS("encoder", "setThreadgroupMemoryLength:atIndex:")) {
        uint64_t length = NEXT(uint64_t);
        require(length % 16 == 0 && length + METAL_STATIC <= METAL_SHARED, "a bad memory length");
        work->shared[NEXT(uint64_t)] = length;
    } else {
        require(IS("encoder", "dispatchThreadgroups:threadsPerThreadgroup:"), selector);
        size3 grid = NEXT(size3), block = NEXT(size3);
        require(block.of[0] * block.of[1] * block.of[2] <= METAL_MOST_THREADS, "too many threads");
        memcpy(work->grid, &grid, sizeof grid);
        memcpy(work->block, &block, sizeof block);
    }
    return NULL;
}

static void *to_commands(object *self, const char *selector) {
    object *queue = self->parent;
    if (IS("commands", "status"))
        return NUMBER(self->status);
    if (IS("commands", "error"))
        return self->status == FAILED ? text("error", "Caused GPU Address Fault Error") : NULL;
    if (IS("commands", "computeCommandEncoder")) {
        object *encoder = autorelease(make("encoder", self, NULL, 0));
        encoder->encoding = self->encoding = true;
        return encoder;
    }
    if (IS("commands", "commit")) {
        require(self->status == NOT_ENQUEUED && !self->encoding, "a bad commit");
        object *last = queue;
        while (last->next)
            last = last->next;
        last->next = self;
        self->references++;
        self->status = COMMITTED;
        if (++queue->size > QUEUE_LENGTH)
            run_first(queue);
        return NULL;
    }
    require(IS("commands", "waitUntilCompleted") && self->status != NOT_ENQUEUED, selector);
    while (self->status == COMMITTED)
        run_first(queue);
    return NULL;
}

static void *to_device(object *self, const char *selector, va_list *args) {
    if (IS("device", "name"))
        return text("string", self->bytes);
    if (IS("device", "maxBufferLength"))
        return NUMBER(1 << 30);
    if (IS("device", "maxThreadgroupMemoryLength"))
        return NUMBER(METAL_SHARED);
    if (IS("device", "newCommandQueue"))
        return fails(NULL) ? NULL : new_queue();
    if (IS("device", "newBufferWithLength:options:")) {
        uint64_t length = NEXT(uint64_t);
        require(length <= 1 << 30 && NEXT(uint64_t) == 0,
                "a buffer that is too long, or not shared");
        return fails(NULL) ? NULL : make("buffer", NULL, NULL, length);
    }
    object *from = NEXT(object *);
    bool library = IS("device", "newLibraryWithData:error:");
    require(library ? strcmp(from->kind, "data") == 0 && memcmp(from->bytes, "MTLB", 4) == 0
                    : IS("device", "newComputePipelineStateWithFunction:error:") &&
                          strcmp(from->bytes, "specialized") != 0,
            selector);
    if (fails(NEXT(object **)))
        return NULL;
    ++*(library ? &metal_state.libraries : &metal_state.pipelines);
    return make(library ? "library" : "pipeline", NULL, from->bytes, from->size);
}

static void *to_others(object *self, const char *selector, va_list *args) {
    if (IS("NSString class", "stringWithUTF8String:"))
        return text("string", NEXT(const char *));
    if (IS("string", "UTF8String") || IS("buffer", "contents"))
        return self->bytes;
    if (IS("error", "localizedDescription"))
        return text("string", self->bytes);
    if (IS("array", "count") || IS("dictionary", "count"))
        return NUMBER(self->size);
    if (IS("array", "objectAtIndex:"))
        return self->held[NEXT(uint64_t)];
    if (IS("library", "newFunctionWithName:")) {
        const object *name = NEXT(object *);
        bool found = memmem(self->bytes, self->size, name->bytes, name->size + 1) && !fails(NULL);
        return found ? make("function", self, name->bytes, name->size) : NULL;
    }
    if (IS("function", "functionConstantsDictionary"))
        return text("dictionary", strcmp(self->bytes, "specialized") == 0 ? "1" : "");
    if (IS("pipeline", "maxTotalThreadsPerThreadgroup"))
        return NUMBER(METAL_MOST_THREADS);
    if (IS("pipeline", "staticThreadgroupMemoryLength"))
        return NUMBER(METAL_STATIC);
    require(IS("queue", "commandBuffer"), selector);
    return fails(NULL) ? NULL : autorelease(make("commands", self, NULL, 64));
}

/* On Linux, variadic arguments are passed as named ones are. */
void *objc_msgSend(object *self, const char *selector, ...) {
    if (!self)
        return NULL;
    va_list args;
    va_start(args, selector);
    pthread_mutex_lock(&lock);
    void *result = self;
    if (strcmp(selector, "retain") == 0)
        self->references++;
    else if (strcmp(selector, "release") == 0)
        release(self);
    else
        result = strcmp(self->kind, "encoder") == 0    ? to_encoder(self, selector, &args)
                 : strcmp(self->kind, "commands") == 0 ? to_commands(self, selector)
                 : strcmp(self->kind, "device") == 0   ? to_device(self, selector, &args)
                                                       : to_others(self, selector, &args);
    pthread_mutex_unlock(&lock);
    va_end(args);
    return result;
}

const char *sel_registerName(const char *name) {
    return name;
}

void *objc_getClass(const char *name) {
    return strcmp(name, "NSString") == 0 ? &string_class : NULL;
}

void *objc_autoreleasePoolPush(void) {
    pool_depth++;
    return pool;
}

void objc_autoreleasePoolPop(void *mark) {
    pthread_mutex_lock(&lock);
    for (object *next; pool != mark; pool = next) {
        next = pool->pooled;
        release(pool);
    }
    pthread_mutex_unlock(&lock);
    pool_depth--;
}

void *dispatch_data_create(const void *bytes, size_t size, void *queue, void *destructor) {
    require(!queue && !destructor, "only the destructor that copies is known here");
    return make("data", NULL, bytes, size);
}

void dispatch_release(object *data) {
    release(data);
}

void *MTLCopyAllDevices(void) {
    object *all = make("array", NULL, NULL, 2);
    all->held[0] = make("device", NULL, "Double M0", 9);
    all->held[1] = make("device", NULL, "Double M1", 9);
    return all;
}
