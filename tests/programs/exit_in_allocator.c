// Loses 128 bytes, and keeps 50. Then a signal handler that has interrupted realloc ends the process; with an argument,
// after it has freed the 50.
#include <signal.h>
#include <sys/mman.h>

#include "leaks/leaks.h"

static void *volatile kept;
static int frees;

static void leave(int signal) {
    (void)signal;
    if (frees) {
        free(kept);
        kept = NULL;
    }
    _exit(0);
}

FRAME static void work(void) {
    keep(malloc(128));
    kept = malloc(50);
}

int main(int argc, char **argv) {
    (void)argv;
    frees = argc > 1;
    work();
    size_t page = (size_t)getpagesize();
    char *volatile moving = aligned_alloc(page, page);
    void *volatile behind = malloc(2 * page);
    scrub();
    signal(SIGSEGV, leave);
    CHECK(mprotect(moving, page, PROT_NONE) == 0);
    moving = realloc(moving, 16 * page);
    return 1 + !behind;
}
