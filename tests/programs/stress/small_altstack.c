// Handles its own page faults on a small alternate stack, and does some work in the handler.
// Garbage collectors' write barriers, libsigsegv and WebAssembly runtimes do this.
// build: -Wl,-z,now
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static char *heap;
static long page;
static volatile sig_atomic_t faults;

static void on_fault(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    if (info->si_addr != heap + faults * page)
        _exit(3);
    for (volatile int n = 0; n < 1000000; n++) {
    }
    mprotect(info->si_addr, page, PROT_READ | PROT_WRITE);
    faults++;
}

int main(void) {
    page = sysconf(_SC_PAGESIZE);
    size_t size = sysconf(_SC_MINSIGSTKSZ) + 2048;
    char *guard = mmap(NULL, page + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(guard + page, size, PROT_READ | PROT_WRITE);
    stack_t stack = {.ss_sp = guard + page, .ss_size = size}, before, after;
    if (sigaltstack(&stack, &before) != 0)
        return 2;
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);

    heap = mmap(NULL, 50 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < 50; i++) {
        ((volatile char *)heap)[i * page] = 1;
        for (volatile int n = 0; n < 1000000; n++) {
        }
    }
    sigaltstack(NULL, &after);
    int fresh = before.ss_flags == SS_DISABLE, kept = after.ss_sp == stack.ss_sp && after.ss_size == size;
    printf("faults: %d, no stack before: %d, own stack after: %d\n", faults, fresh, kept);
    return faults != 50 || !fresh || !kept;
}
