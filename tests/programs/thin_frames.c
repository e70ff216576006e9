// Spends most of its time in prologues and epilogues, and in binding strlen if LD_BIND_NOT is set.
#include <string.h>

#include "testing.h"

static volatile size_t sum;
static const char *volatile text = "12";

FRAME static void inner(size_t value) {
    char room[100];
    keep(room);
    sum += strlen(text) + value;
}

__attribute__((noinline)) void middle(size_t value) {
    inner(value);
    sum += value;
}

FRAME static void outer(size_t value) {
    middle(value);
    sum += value;
}

FRAME int main(void) {
    for (long end = cpu_milliseconds() + 800; cpu_milliseconds() < end;)
        for (size_t i = 0; i < 1000; i++)
            outer(i);
    return 0;
}
