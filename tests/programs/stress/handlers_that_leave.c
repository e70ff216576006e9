// Its timer's handler jumps out of whatever was running, or forks and lets both processes return. Interpreters time
// out the first way, and supervisors restart workers the second. It has an allocator that tolerates both.
// build: -Wl,--no-as-needed -l:handlers_that_leave.so -Wl,-rpath,$ORIGIN
// plugin: yes
// records: 100000
// may-warn: no-room
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "testing.h"

#ifdef PLUGIN
void *valloc(size_t size) {
    static char block[1];
    return size ? block : NULL;
}
#else
static sigjmp_buf timeout;
static volatile sig_atomic_t has_fired, is_child;

static void jump(int number) {
    siglongjmp(timeout, number);
}

static void split(int number) {
    is_child = fork() == 0;
    has_fired = number;
}

static void arm(void (*handler)(int)) {
    has_fired = 0;
    signal(SIGALRM, handler);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
}

FRAME static void allocate(int count) {
    while (count-- > 0)
        keep(valloc(1));
}

int main(void) {
    for (volatile int round = 0; round < 20; round++) {
        if (sigsetjmp(timeout, 1) == 0)
            for (arm(jump);;)
                keep(valloc(1));
    }
    int failures = 0;
    for (int round = 0, status; round < 20; round++) {
        for (arm(split); !has_fired;)
            keep(valloc(1));
        if (is_child) {
            allocate(10);
            _exit(0);
        }
        failures += wait(&status) < 0 || status != 0;
    }
    allocate(100000);
    burn(30);
    printf("failures: %d\n", failures);
    return failures;
}
#endif
