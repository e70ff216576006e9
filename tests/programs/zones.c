// usage: zones WAY
// Calls functions named zone_* a known number of times, and leaves them in every way that C has.
#define _GNU_SOURCE
#include <execinfo.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "testing.h"

#define ENDS_IN_JUMP __attribute__((noinline))

static volatile long sink;

FRAME static void zone_leaf(void) {
    free(keep(malloc(100)));
}

FRAME __attribute__((visibility("hidden"))) void zone_outer(void) {
    for (int i = 0; i < 3; i++)
        zone_leaf();
    burn(2);
}

FRAME static long zone_recursive(int depth) {
    return depth ? zone_recursive(depth - 1) + 1 : (zone_leaf(), usleep(20000));
}

static void plain(void) {
    for (int i = 0; i < 50; i++)
        zone_outer();
    CHECK(zone_recursive(99) == 99);
}

static long zone_pong(long left);

ENDS_IN_JUMP static long zone_ping(long left) {
    sink = left;
    return left ? zone_pong(left - 1) : 42;
}

ENDS_IN_JUMP static long zone_pong(long left) {
    sink = left;
    return zone_ping(left - 1);
}

// Far more of them than would fit on the stack, or have stubs.
static void tail_calls(void) {
    CHECK(zone_ping((long)keep((void *)2000000)) == 42);
}

static jmp_buf escape;

FRAME static void zone_jumper(int depth) {
    if (depth == 0)
        longjmp(escape, 1);
    if (depth > 0)
        zone_jumper(depth - 1);
}

FRAME static void zone_catcher(void) {
    if (!setjmp(escape))
        zone_jumper(4);
    usleep(10000);
}

static void jumps(void) {
    for (int i = 0; i < 10; i++)
        zone_catcher();
}

static ucontext_t scheduler, fibers[3];

FRAME static void zone_yield(int index) {
    swapcontext(&fibers[index], &scheduler);
}

FRAME static void zone_fiber(int index) {
    for (int i = 0; i < 10; i++) {
        zone_leaf();
        zone_yield(index);
    }
}

FRAME static void zone_scheduler(void) {
    char local[64 << 10], *slab = malloc(2 * sizeof local);
    for (int i = 0; i < 3; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = i == 2 ? local : slab + i * sizeof local, .ss_size = sizeof local};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], (void (*)(void))zone_fiber, 1, i);
    }
    for (int turn = 0; turn < 33; turn++) {
        swapcontext(&scheduler, &fibers[turn % 3]);
        usleep(1000);
    }
    free(slab);
}

static volatile sig_atomic_t ticks;

FRAME static void zone_tick(void) {
    ticks++;
}

FRAME static void zone_handler(int number) {
    (void)number;
    zone_tick();
}

FRAME static void zone_brief(void) {
    sink++;
}

// Most of the signals interrupt a hook.
static void signals(void) {
    long calls = 0;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = zone_handler, .sa_flags = SA_ONSTACK}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; ticks < 500; calls++)
        zone_brief();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    printf("%d %ld\n", ticks, calls);
}

FRAME static pid_t zone_forker(void) {
    return fork();
}

static void forks(void) {
    pid_t child = zone_forker();
    for (int i = 0; i < 100; i++) // long enough for the POSIX timer
        zone_outer();
    if (child)
        waitpid(child, NULL, 0);
}

FRAME static void zone_last(void *exits) {
    if (exits)
        pthread_exit(NULL);
    pause();
}

FRAME static void *zone_thread(void *exits) {
    zone_last(exits);
    return NULL;
}

static void threads(void) {
    pthread_t cancelled, exited;
    pthread_create(&cancelled, NULL, zone_thread, NULL);
    pthread_create(&exited, NULL, zone_thread, "yes");
    pthread_cancel(cancelled);
    pthread_join(cancelled, NULL);
    pthread_join(exited, NULL);
    usleep(1000000);
}

FRAME static void zone_tracer(void) {
    void *frames[32];
    int count = backtrace(frames, 32);
    for (int i = 0; i < 3 && i < count; i++)
        printf("%td ", (char *)frames[i] - (char *)zone_tracer);
    printf("of %d\n", count);
}

FRAME static void zone_traced(void) {
    zone_tracer();
}

FRAME int zone_lookup(const char *key, int weight, long big) {
    usleep((useconds_t)-weight);
    sink = big + (long)key;
    return weight * 2;
}

static void arguments(void) {
    zone_lookup("slow\033[31m", -200000, 1L << 40);
    zone_lookup("quick", -1, 5);
    zone_lookup(keep((void *)16), -100000, 6);
}

FRAME static void zone_sometimes_slow(int is_slow) {
    zone_brief();
    if (is_slow)
        usleep(200000);
}

static void mostly_brief(void) {
    for (int i = 0; i < 1000000; i++)
        zone_sometimes_slow(i % 500000 == 7);
    zone_outer();
}

static void frames(void) {
    for (int i = 0; i < 30; i++) {
        usleep(i == 20 ? 200000 : 2000);
        zone_tick();
    }
}

static int pickable(int value) {
    return value + (int)sink;
}

static int spare(int value) {
    return value - (int)sink;
}

__attribute__((used)) static int (*pick(void))(int) {
    return sink == 1234 ? spare : pickable;
}

int zone_picked(int value) __attribute__((ifunc("pick")));

static void picked(void) {
    for (int i = 0; i < 70; i++)
        zone_picked(i);
}

FRAME static int zone_crasher(const volatile int *nowhere) {
    return *nowhere; // NOLINT(clang-analyzer-core.NullDereference)
}

static void crash(void) {
    sink = zone_crasher(keep(NULL));
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"plain", plain},         {"tail", tail_calls},    {"jumps", jumps},     {"fibers", zone_scheduler},
                {"signals", signals},     {"fork", forks},         {"threads", threads}, {"backtrace", zone_traced},
                {"arguments", arguments}, {"brief", mostly_brief}, {"frames", frames},   {"picked", picked},
                {"crash", crash}};
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[argc - 1], ways[i].name) == 0)
            ways[i].run();
    return 0;
}
