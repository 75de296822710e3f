/* Runs the programs in turn, many times, and prints each one's median microseconds and peak KB. */
#include "clock.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 501, MOST_PROGRAMS = 4 };

int main(int argc, char **argv) {
    static double times[MOST_PROGRAMS][ROUNDS], memory[MOST_PROGRAMS][ROUNDS];
    int programs = argc - 1 < MOST_PROGRAMS ? argc - 1 : MOST_PROGRAMS;
    for (int round = 0; round < ROUNDS; round++) {
        for (int p = 0; p < programs; p++) {
            struct rusage usage;
            int status;
            double start = microseconds();
            if (fork() == 0)
                _exit(execl(argv[p + 1], argv[p + 1], (char *)NULL));
            if (wait3(&status, 0, &usage) < 0 || status != 0)
                return 1;
            times[p][round] = microseconds() - start;
            memory[p][round] = (double)usage.ru_maxrss;
        }
    }
    for (int p = 0; p < programs; p++)
        printf("%f %f\n", median(times[p], ROUNDS), median(memory[p], ROUNDS));
    return 0;
}
