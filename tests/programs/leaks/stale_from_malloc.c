// Calls exit from a function with an array that it has not written, which lies where malloc's frames were.
// lost: 500 0
#include "leaks.h"

FRAME static int work(void) {
    return !keep(malloc(500));
}

FRAME static void finish(void) {
    void *unwritten[400];
    exit(!keep(unwritten));
}

int main(void) {
    work();
    finish();
}
