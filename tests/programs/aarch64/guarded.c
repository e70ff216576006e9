// Calls functions of a library that BTI guards, and then jumps to a place that is no landing pad. With -DLIBRARY, it is
// that library.
#include <signal.h>
#include <stdio.h>

#include "testing.h"

int zone_leaf(int value), zone_signing(int value);

#ifdef LIBRARY
FRAME int zone_leaf(int value) {
    return value + 1;
}

FRAME int zone_signing(int value) {
    return zone_leaf(value) * 2;
}

void *past_landing_pad(void) {
    return (char *)zone_leaf + 4;
}
#else
void *past_landing_pad(void);

static void say_guarded(int number) {
    _exit(write(1, "guarded\n", 8) != 8 || number != SIGILL);
}

int main(void) {
    for (int i = 0; i < 10; i++)
        CHECK(zone_signing(i) == 2 * i + 2);
    signal(SIGILL, say_guarded);
    ((int (*)(int))past_landing_pad())(0);
    return 0;
}
#endif
