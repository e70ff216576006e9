// usage: marked_hazards WAY [LIBRARY...]
// limpet.h where zones do not simply nest on one stack of one process.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limpet.h>
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "../testing.h"

static ucontext_t scheduler, coroutine;
static jmp_buf landing;
static volatile sig_atomic_t signals;

static void in_coroutine(void) {
    for (int i = 0; i < 5; i++) {
        LIMPET_ZONE("task");
        free(keep(malloc(8)));
        swapcontext(&coroutine, &scheduler);
    }
}

static void coroutines(void) {
    static char stack[1 << 16];
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){stack, 0, sizeof stack};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, in_coroutine, 0);
    for (int i = 0; i < 6; i++) {
        LIMPET_ZONE("turn");
        swapcontext(&scheduler, &coroutine);
        free(keep(malloc(8)));
        free(keep(malloc(8)));
    }
}

static void forks(void) {
    LIMPET_ZONE("before");
    pid_t child = fork();
    LIMPET_ZONE("after");
    CHECK(child == 0 || waitpid(child, NULL, 0) == child);
}

FRAME static void jump_out(void) {
    LIMPET_ZONE("skipped");
    longjmp(landing, 1);
}

static void *leave_open(void *unused) {
    LIMPET_BEGIN(zone, "never ended");
    (void)zone;
    return unused;
}

static void faults(void) {
    static char block[8];
    pthread_t thread;
    {
        LIMPET_ZONE("around");
        if (!setjmp(landing))
            jump_out();
    }
    LIMPET_BEGIN(twice, "twice");
    for (int i = 0; i < 3; i++)
        LIMPET_END(twice);
    CHECK(pthread_create(&thread, NULL, leave_open, NULL) == 0 && pthread_join(thread, NULL) == 0);
    LIMPET_ALLOC("pool", block, 8);
    LIMPET_ALLOC("pool", block, 4);
    LIMPET_ALLOC("pool", NULL, 4);
    for (int i = 0; i < 4; i++)
        LIMPET_FREE("pool", block);
    LIMPET_FREE("pool", NULL);
    LIMPET_PLOT("plot", NAN);
    LIMPET_PLOT("plot", -INFINITY);
    LIMPET_PLOT("plot", 3);
    LIMPET_FRAME_END("never begun");
    LIMPET_MESSAGE(99, NULL);
    LIMPET_ZONE("later");
}

static void on_alarm(int number) {
    LIMPET_ZONE_VALUE("handler", number);
    signals++;
}

static void interruptions(void) {
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (signals < 300) {
        LIMPET_ZONE("busy");
        free(keep(malloc(8)));
    }
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}

FRAME static void inner_hook(void) {
    LIMPET_ZONE("inner mark");
}

FRAME static void outer_hook(void) {
    LIMPET_ZONE("outer mark");
    inner_hook();
    inner_hook();
}

static void *repeat(void *unused) {
    for (int i = 0; i < 100000; i++) {
        LIMPET_ZONE("outer");
        LIMPET_ZONE("inner");
    }
    return unused;
}

static void threads(void) {
    pthread_t all[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&all[i], NULL, repeat, NULL) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(all[i], NULL);
}

static void outlive_thread(void) {
    pthread_t thread;
    LIMPET_BEGIN(zone, "to the end");
    (void)zone;
    CHECK(pthread_create(&thread, NULL, leave_open, NULL) == 0 && pthread_join(thread, NULL) == 0);
    usleep(20000);
}

static void many_pools(void) {
    static char block[8];
    for (char name[] = "0"; *name < '0' + 70; name[0]++)
        LIMPET_ALLOC(name, block, 8);
}

static void plugins(char **paths) {
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        CHECK(library);
        ((void (*)(void))dlsym(library, "work"))();
        dlclose(library);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"coroutines", coroutines}, {"forks", forks},     {"faults", faults},    {"signals", interruptions},
                {"hooks", outer_hook},      {"threads", threads}, {"pools", many_pools}, {"outlive", outlive_thread}};
    CHECK(argc > 1);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    plugins(argv + 2);
    return 0;
}
