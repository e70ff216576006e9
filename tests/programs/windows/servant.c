// Prints its pid, and then does a step for each line of its input. With an argument, threads allocate all the while.
#include "testing.h"

static CRITICAL_SECTION lock;

FRAME void step(void) {
    for (int i = 0; i < 100; i++)
        keep(malloc(10));
}

FRAME void churn(void) {
    EnterCriticalSection(&lock);
    char *block = keep(calloc(1, 40));
    LeaveCriticalSection(&lock);
    CHECK(block[39]++ == 0);
    free(realloc(block, 80));
}

static DWORD WINAPI keep_churning(void *unused) {
    for (;; Sleep(unused != NULL))
        for (int i = 0; i < 1000; i++)
            churn();
    return 0;
}

FRAME int main(int argc, char **argv) {
    InitializeCriticalSection(&lock);
    for (int i = 0; argc > 1 && i < 3; i++)
        start_thread(keep_churning, argv);
    say_number(GetCurrentProcessId());
    char letter;
    for (DWORD size; ReadFile(GetStdHandle(STD_INPUT_HANDLE), &letter, 1, &size, NULL) && size;) {
        if (letter == '\n') {
            step();
            say("done\n");
        }
    }
    return 0;
}
