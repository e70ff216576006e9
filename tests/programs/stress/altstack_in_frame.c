// Keeps its alternate signal stack in a function's frame, and returns from that function. Later frames lie there.
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "testing.h"

FRAME static void set_up(void) {
    char stack[1 << 15];
    CHECK(sigaltstack(&(stack_t){.ss_sp = keep(stack), .ss_size = sizeof stack}, NULL) == 0);
}

FRAME static int count_changes(void) {
    unsigned char data[1 << 16];
    memset(data, 7, sizeof data);
    keep(data);
    burn(100);
    int changed = 0;
    for (size_t i = 0; i < sizeof data; i++)
        changed += data[i] != 7;
    return changed;
}

int main(void) {
    set_up();
    printf("%d bytes changed\n", count_changes());
    return 0;
}
