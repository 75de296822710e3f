/* What the loader asks of each operating system: files, paths, and the module that holds an
 * address. The library is that of tests/programs/loader.c, and lies in the current folder too. */
#include "demo.h"
#include "expect.h"
#include "os.h"

static void packs_open_from_files_and_programs(void) {
    char self[KILN_PATH_BYTES];
    kiln_pack *pack;
    kiln_kernel *kernel;
    OK(demo_check());
    OK(kiln_os_module_path("in the program", self));
    EXPECT(strstr(self, "/files") && !strchr(self, '\\'));
    const char *paths[] = {self, "build/embed/demo.kiln", "b\303\274cher \346\234\254.kiln"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        OK(kiln_pack_open(paths[i], &pack));
        OK(kiln_pack_verify(pack));
        OK(kiln_kernel_find(pack, "other", &kernel));
        OK(demo_kiln_attach(pack));
        demo_kiln_unload();
        kiln_pack_close(pack);
    }
}

static void what_is_no_pack_is_refused(void) {
    kiln_pack *pack;
    FAILS(KILN_ERROR_IO, "absent.kiln: ", kiln_pack_open("absent.kiln", &pack));
    FAILS(KILN_ERROR_IO, "no regular file", kiln_pack_open("build", &pack));
    FAILS(KILN_ERROR_IO, "it is empty", kiln_pack_open("empty", &pack));
    FAILS(KILN_ERROR_DAMAGED, "Makefile: ", kiln_pack_open("Makefile", &pack));
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(packs_open_from_files_and_programs),
                                   SCENARIO(what_is_no_pack_is_refused)};
    return RUN_SCENARIOS(all);
}
