/* Registers one module as a compiler's constructor would, so that any C compiler can build a binary
 * to shrink. FATBIN names the file, which has a kernel `probe`. The test supplies call(). */
#include <stdlib.h>

#ifdef __HIP_PLATFORM_AMD__
#define RUNTIME(name) __hip##name
#define MAGIC 0x48495046
#define FATBIN_SECTION ".hip_fatbin"
#define WRAPPER_SECTION ".hipFatBinSegment"
#else
#define RUNTIME(name) __cuda##name
#define MAGIC 0x466243b1
#define FATBIN_SECTION ".nv_fatbin"
#define WRAPPER_SECTION ".nvFatBinSegment"
#endif

__asm__(".pushsection " FATBIN_SECTION ", \"a\"\n"
        ".balign 4096\n"
        "fatbin: .incbin \"" FATBIN "\"\n"
        ".popsection");
extern const char fatbin[] __attribute__((visibility("hidden")));

static struct {
    int magic, version;
    const void *fatbin, *prelinked;
} wrapper
    __attribute__((section(WRAPPER_SECTION))) = {.magic = MAGIC, .version = 1, .fatbin = fatbin};

void *RUNTIME(RegisterFatBinary)(void *wrapper);
void RUNTIME(RegisterFunction)(void *module, const void *address, const char *device_address,
                               const char *name, int limit, void *a, void *b, void *c, void *d,
                               void *e);
int RUNTIME(PopCallConfiguration)(void);
void call(int number, void *kernel);

static char kernel;

__attribute__((constructor)) static void register_module(void) {
    void *module = RUNTIME(RegisterFatBinary)(&wrapper);
    RUNTIME(RegisterFunction)(module, &kernel, "probe", "probe", -1, NULL, NULL, NULL, NULL, NULL);
}

int main(int argc, char **argv) {
    /* As the host side of every kernel does. */
    RUNTIME(PopCallConfiguration)();
    call(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0, &kernel);
    return 0;
}
