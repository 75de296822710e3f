/* Damages a metallib at random, many times over. The sanitizers judge what its readers do. */
#include "expect.h"
#include "metal/air.h"
#include "metal/function_list.h"
#include "os.h"

enum { ROUNDS = 4000 };

static kiln_status visit(void *context, const char *name, const void *bitcode, size_t size) {
    static kiln_air_kernel kernel;
    void *exact = memcpy(malloc(size + 1), bitcode, size);
    kiln_status status = kiln_air_read(exact, size, &kernel);
    for (uint32_t i = 0; status == KILN_OK && i < kernel.count; i++)
        *(size_t *)context +=
            strlen(name) + strlen(kiln_air_string(&kernel, kernel.params[i].name).text);
    kiln_air_free(&kernel);
    free(exact);
    return status == KILN_ERROR_UNSUPPORTED ? KILN_OK : status;
}

int main(int argc, char **argv) {
    void *whole;
    size_t size, letters = 0, refused = 0;
    unsigned seed = 6;
    OK(kiln_os_map(argv[argc - 1], &whole, &size));
    OK(kiln_metallib_walk(whole, size, visit, &letters));
    EXPECT(letters > 0);
    for (int round = 0; round < ROUNDS; round++) {
        unsigned char *copy = memcpy(malloc(size), whole, size);
        for (int i = 0; i <= round % 4; i++)
            copy[(size_t)rand_r(&seed) % size] ^= (unsigned char)(1 << rand_r(&seed) % 8);
        refused += kiln_metallib_walk(copy, size, visit, &letters) != KILN_OK;
        free(copy);
    }
    EXPECT(refused > ROUNDS / 10 && refused < ROUNDS);
    return 0;
}
