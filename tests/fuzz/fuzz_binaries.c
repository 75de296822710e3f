/* Wheels, and the binaries in them or alone, as the commands that explain and shrink them read
 * them. */
#include "fuzz.h"

void fuzz_one(span input) {
    const char *path = fuzz_file("in.whl", input);
    KILN("inspect", path);
    if (KILN("shrink", path, "-o", "out.whl", "--compress", "none", "--beside", "all") == 0)
        KILN("verify", "out.whl");
}
