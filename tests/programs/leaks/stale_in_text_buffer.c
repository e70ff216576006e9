// Calls exit from a function with a partly written string, whose array lies where the frames of earlier calls were.
// lost: 500 0
#include <stdio.h>

#include "leaks.h"

FRAME static int work(void) {
    char *volatile lost[8];
    lost[0] = malloc(500);
    return sprintf(lost[0], "%d", 1);
}

FRAME static void finish(void) {
    char message[8192];
    strcpy(message, "done");
    exit(!*(char *)keep(message));
}

int main(void) {
    work();
    finish();
}
