/* What the doubles of cudart and of HIP's runtime share: they keep what is registered, and print
 * what a call would use. They run no kernel.
 *
 * DOUBLE_DEVICES lists the devices' architectures; without it there is no driver. The variable
 * named by VISIBLE_DEVICES may pick one of them. Lines that start with "double:" tell when things
 * happen, which shrinking changes. The other lines must be the same before and after. */
#ifndef DOUBLE_REGISTRY_H
#define DOUBLE_REGISTRY_H

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FORKED = 3, UNKNOWN_SYMBOL = 98, NO_DEVICE = 100, BAD_IMAGE = 200, NO_IMAGE = 209 };

typedef struct {
    uint32_t magic, version;
    const char *fatbin;
    const void *prelinked;
} wrapper;

typedef struct {
    char target[64];
    const char *bytes;
    size_t size;
    uint32_t details; /* a hash of what else the entry says */
} image;

typedef struct {
    const void *address;
    const char *name;
    const wrapper *module;
    int attribute;
} symbol;

/* The including file's. Both return false if there is no such image. */
static bool read_image(const wrapper *module, unsigned index, image *out);
static bool choose_image(const wrapper *module, const char *device, image *out);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static symbol symbols[256];
static size_t symbol_count;
static char devices[8][64];
static int device_count;
static pid_t started_in;
static atomic_int users; /* the threads that are in use() */
static _Thread_local int current_device, last_error;

static uint32_t hash(const char *bytes, size_t size) {
    uint32_t value = 0;
    while (size--)
        value = value * 31 + (unsigned char)*bytes++;
    return value;
}

static int number_in(const char *text) {
    return (int)strtol(text, NULL, 10);
}

static const char *own_name(void) {
    Dl_info self;
    if (!dladdr(&lock, &self) || !strstr(self.dli_fname, LIBRARY))
        return "static";
    return strstr(self.dli_fname, LIBRARY);
}

static int fail(int error) {
    if (error)
        last_error = error;
    return error;
}

static void read_devices(void) {
    const char *list = getenv("DOUBLE_DEVICES"), *visible = getenv(VISIBLE_DEVICES);
    int length;
    for (int i = 0; list && sscanf(list, " %63s%n", devices[device_count], &length) == 1; i++) {
        list += length;
        device_count += !visible || number_in(visible) == i;
    }
    started_in = getpid();
    dprintf(1, "double: started\n");
}

static int start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_devices);
    return fail(started_in != getpid() ? FORKED : device_count ? 0 : NO_DEVICE);
}

static void *add_module(const wrapper *module, uint32_t magic) {
    char targets[512] = "";
    image found;
    if (module->magic != magic)
        abort();
    for (unsigned i = 0; read_image(module, i, &found); i++)
        snprintf(targets + strlen(targets), sizeof targets - strlen(targets), " %s", found.target);
    dprintf(1, "double: registered%s\n", targets);
    return (void *)module;
}

static void remove_module(const void *module) {
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < symbol_count; i++)
        if (symbols[i].module == module)
            symbols[i] = (symbol){0};
    pthread_mutex_unlock(&lock);
    dprintf(1, "double: unregistered\n");
}

static void add_symbol(const void *module, const void *address, const char *name) {
    pthread_mutex_lock(&lock);
    symbols[symbol_count++] = (symbol){.address = address, .name = name, .module = module};
    pthread_mutex_unlock(&lock);
}

/* The first registration wins. A symbol's own record serves as its handle. */
static symbol *find_symbol(const void *address) {
    symbol *found = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < symbol_count && !found; i++)
        if (symbols[i].module && (symbols[i].address == address || &symbols[i] == address))
            found = &symbols[i];
    pthread_mutex_unlock(&lock);
    return found;
}

static int look_up(const char *function, const void *address) {
    image chosen;
    if (start())
        return last_error;
    const symbol *used = find_symbol(address);
    if (!used)
        return fail(UNKNOWN_SYMBOL);
    if (!choose_image(used->module, devices[current_device], &chosen))
        return fail(NO_IMAGE);
    if (!memmem(chosen.bytes, chosen.size, used->name, strlen(used->name)))
        return fail(BAD_IMAGE);
    dprintf(1, "%s: %s uses %s from %s (%08x %08x)\n", own_name(), function, used->name,
            chosen.target, hash(chosen.bytes, chosen.size), chosen.details);
    return 0;
}

/* It takes a while, as a launch does, so that other threads can come between. */
static int use(const char *function, const void *address) {
    users++;
    int error = look_up(function, address);
    usleep(200);
    users--;
    return error;
}

static int get_device_count(int *out) {
    int error = start();
    *out = error ? 0 : device_count;
    return error;
}

static int take_last_error(void) {
    int error = last_error;
    last_error = 0;
    return error;
}

static int allocate(void **out, size_t size) {
    *out = calloc(1, size);
    return start();
}

static int set_attribute(const void *kernel, int value) {
    int error = use("set attribute", kernel);
    if (!error)
        find_symbol(kernel)->attribute = value;
    return error;
}

static int get_attribute(const void *kernel, int *out) {
    int error = use("get attribute", kernel);
    if (!error)
        *out = find_symbol(kernel)->attribute;
    return error;
}

/* The headers' prototypes do not matter to a function that reads no argument. */
#define IDLE(name)                        \
    int idle_##name(void) __asm__(#name); \
    int idle_##name(void) {               \
        return start();                   \
    }

#endif
