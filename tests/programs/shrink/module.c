/* Registers the fatbin in FATBIN as nvcc's constructor would, so that any C compiler and linker can
 * build a binary to shrink. launch_NUMBER() launches its kernel `put`. */
#include <stddef.h>

#define PASTE(a, b) a##b
#define NUMBERED(name, number) PASTE(name, number)
#define QUOTE(text) #text
#define TEXT(text) QUOTE(text)
#define SYMBOL NUMBERED(fatbin_, NUMBER)

#ifndef DIRECTIVES
#define DIRECTIVES ""
#endif

__asm__(".pushsection .nv_fatbin, \"a\"\n.balign 8\n" TEXT(SYMBOL) ": .incbin \"" FATBIN
                                                                   "\"\n" DIRECTIVES
                                                                   "\n.popsection");
extern const unsigned char SYMBOL[] __attribute__((visibility("hidden")));

typedef struct {
    unsigned x, y, z;
} dim3;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): cudart's names */
void *__cudaRegisterFatBinary(void *wrapper);
void __cudaRegisterFatBinaryEnd(void *module);
void __cudaRegisterFunction(void *module, const void *address, const char *device_address,
                            const char *name, int limit, void *a, void *b, void *c, void *d,
                            void *e);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                     void *stream);
void show(const void *bytes);

typedef struct {
    int magic, version;
    const void *fatbin, *prelinked;
} fatbin_wrapper;

static char kernel;

#ifndef NO_WRAPPER
static fatbin_wrapper wrapper __attribute__((section(".nvFatBinSegment"), aligned(8), used)) = {
    .magic = 0x466243b1, .version = 1, .fatbin = SYMBOL};
#endif

#if !defined(NO_WRAPPER) && !defined(UNREGISTERED)
__attribute__((constructor)) static void register_module(void) {
    void *module = __cudaRegisterFatBinary(&wrapper);
    __cudaRegisterFunction(module, &kernel, "put", "put", -1, NULL, NULL, NULL, NULL, NULL);
    __cudaRegisterFatBinaryEnd(module);
}
#endif

/* The ways in which a program hands a fatbin to the driver itself. show() stands for that call. */
#ifdef IN_A_TABLE
const void *volatile NUMBERED(table_, NUMBER) = SYMBOL;
#endif

void NUMBERED(launch_, NUMBER)(void) {
#if defined(READS_FATBIN)
    show(SYMBOL);
#elif defined(READS_WRAPPER)
    show(&wrapper);
#elif defined(IN_A_TABLE)
    show(NUMBERED(table_, NUMBER));
#endif
#ifdef CALLS
    void CALLS(void);
    CALLS();
#endif
    cudaLaunchKernel(&kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 0, NULL);
}
