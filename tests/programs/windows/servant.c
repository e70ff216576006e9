// Prints its pid, and then does a step for each line of its input. With "churning", threads allocate all the
// while. With "private", it lets no other process in. With "parent", a child does all that in its place.
#include "testing.h"

#include <aclapi.h>
#include <process.h>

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

static void deny_all_access(void) {
    ACL nobody;
    CHECK(InitializeAcl(&nobody, sizeof nobody, ACL_REVISION));
    CHECK(
        !SetSecurityInfo(GetCurrentProcess(), SE_KERNEL_OBJECT, DACL_SECURITY_INFORMATION, NULL, NULL, &nobody, NULL));
}

FRAME int main(int argc, char **argv) {
    const char *way = argv[argc - 1];
    InitializeCriticalSection(&lock);
    if (strcmp(way, "private") == 0)
        deny_all_access();
    if (strcmp(way, "parent") == 0) {
        say_number(GetCurrentProcessId());
        return (int)_spawnl(_P_WAIT, argv[0], "servant", NULL);
    }
    for (int i = 0; strcmp(way, "churning") == 0 && i < 3; i++)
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
