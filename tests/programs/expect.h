/* Checks for the test programs: a failure prints its place and exits. Valid C and C++. */
#ifndef EXPECT_H
#define EXPECT_H

#include <kiln.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void expect_at(int holds, const char *file, int line, const char *text) {
    if (!holds) {
        fprintf(stderr, "%s:%d: failed: %s\nlast error: %s\n", file, line, text, kiln_last_error());
        exit(1);
    }
}

#define EXPECT(...) expect_at((__VA_ARGS__) ? 1 : 0, __FILE__, __LINE__, #__VA_ARGS__)
#define OK(...) EXPECT((__VA_ARGS__) == KILN_OK)
#define FAILS(status, words, ...) \
    EXPECT((__VA_ARGS__) == (status) && strstr(kiln_last_error(), words))

typedef struct {
    const char *name;
    void (*run)(void);
} scenario;

/* Runs the scenario that argv[1] names, or all of them. */
static inline int run_scenarios(const scenario *all, size_t count, int argc, char **argv) {
    int ran = 0;
    for (size_t i = 0; i < count; i++) {
        if (argc < 2 || strcmp(argv[1], all[i].name) == 0) {
            all[i].run();
            printf("ok %s\n", all[i].name);
            ran++;
        }
    }
    return ran == 0;
}

#define SCENARIO(name) \
    { #name, name }
#define RUN_SCENARIOS(all) run_scenarios(all, sizeof(all) / sizeof *(all), argc, argv)

static inline kiln_launch_config shape(uint32_t blocks, uint32_t threads) {
    kiln_launch_config config = {{blocks, 1, 1}, {threads, 1, 1}, 0, NULL, NULL, 0};
    return config;
}

#endif
