/* Uses two modules, and the rest of what an edit of the file could break. */
#include <stdio.h>

void launch_0(void);
void launch_1(void);

static _Thread_local int per_thread = 7;
static char zeros[1 << 20];

void show(const void *bytes) {
    printf("the program reads %08x\n", *(const unsigned *)bytes);
    fflush(stdout);
}

int use_modules(void) {
    launch_0();
    launch_1();
    printf("data %d %d\n", per_thread++, zeros[sizeof zeros - 1]++);
    return 0;
}

#ifndef LIBRARY
int main(void) {
    return use_modules();
}
#endif
