/* Takes each argument as a step: open=PATH, global=PATH, close, NAME=VALUE for the environment, or
 * the name of a scenario in the library that was opened last. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    int binding = getenv("BIND_LAZILY") ? RTLD_LAZY : RTLD_NOW;
    void *library = dlopen(NULL, binding);
    for (int i = 1; i < argc && library; i++) {
        if (strncmp(argv[i], "open=", 5) == 0) {
            library = dlopen(argv[i] + 5, binding);
        } else if (strncmp(argv[i], "global=", 7) == 0) {
            library = dlopen(argv[i] + 7, binding | RTLD_GLOBAL);
        } else if (strcmp(argv[i], "close") == 0) {
            dlclose(library);
        } else if (strchr(argv[i], '=')) {
            putenv(argv[i]);
        } else {
            void (*scenario)(void);
            *(void **)&scenario = dlsym(library, argv[i]);
            if (!scenario)
                return 2;
            scenario();
        }
    }
    if (!library)
        fprintf(stderr, "%s\n", dlerror());
    return !library;
}
