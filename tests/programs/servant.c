// Does what each line of its input says, and then answers with a line. Built with -DLIBRARY, it is its own plugin.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "filters.h"
#include "machine.h"

static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};

FRAME static void churn(long count) {
    for (long i = 0; i < count; i++)
        free(keep(malloc(24)));
}

// Waits until another thread sleeps on the mutex.
static void await_waiter(const pthread_mutex_t *mutex) {
    while (__atomic_load_n(&mutex->__data.__lock, __ATOMIC_SEQ_CST) != 2)
        usleep(1000);
}

static void *pass_through(void *mutex) {
    pthread_mutex_lock(mutex);
    pthread_mutex_unlock(mutex);
    return NULL;
}

FRAME static void contend(long unused) {
    pthread_t other;
    pthread_mutex_lock(locks + unused);
    CHECK(pthread_create(&other, NULL, pass_through, locks) == 0);
    await_waiter(locks);
    pthread_mutex_unlock(locks);
    pthread_join(other, NULL);
}

#ifdef LIBRARY
void in_plugin(long count);

FRAME void in_plugin(long count) {
    churn(count);
    contend(0);
}
#else
static void *volatile kept[1000];
static volatile sig_atomic_t is_inside, may_go_on;
static pthread_t helper;

FRAME static void hold(long count) {
    for (long i = 0; i < count; i++)
        kept[i] = malloc(100);
}

FRAME static void drop(long count) {
    for (long i = 0; i < count; i++)
        free(kept[i]);
}

// libc passes each on to its own malloc.
FRAME static void resize_nothing(long count) {
    static void *volatile nothing;
    for (long i = 0; i < count; i++)
        free(keep(realloc(nothing, 24)));
}

FRAME static void hang_on_kept(long count) {
    for (long i = 0; i < count; i++)
        *(void **)kept[i] = malloc(50);
}

FRAME static void leak(long size) {
    keep(malloc((size_t)size));
    churn(10);
}

FRAME static void spin(long milliseconds) {
    burn(milliseconds);
}

static void use_plugin(long count) {
    void *plugin = dlopen("./plugin.so", RTLD_LAZY);
    CHECK(plugin);
    ((void (*)(long))dlsym(plugin, "in_plugin"))(count);
    dlclose(plugin);
}

static void fork_one(long count) {
    if (fork() == 0) {
        churn(count);
        _exit(0);
    }
    CHECK(wait(NULL) > 0);
}

// The child takes over the input, and the parent waits for it.
static void hand_over(long execs) {
    int status;
    if (fork() != 0)
        _exit(wait(&status) < 0 || status != 0);
    if (execs)
        execl("/proc/self/exe", "servant", "answers", NULL);
}

static void start_one(long count) {
    char command[64];
    snprintf(command, sizeof command, "echo churn %ld | /proc/%d/exe >&2", count, getpid());
    CHECK(system(command) == 0);
}

static void *await_order(void *argument) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (is_inside = 1; !may_go_on;)
        usleep(1000);
    spin(200);
    return argument;
}

static void start_helper(void *(*routine)(void *)) {
    CHECK(pthread_create(&helper, NULL, routine, NULL) == 0);
    while (!is_inside)
        usleep(1000);
}

static void end_helper(long unused) {
    may_go_on = 1;
    CHECK(pthread_join(helper, NULL) == unused);
}

static void start_blocked(long unused) {
    (void)unused;
    start_helper(await_order);
}

// All of its loop lies under the jump that a hook writes.
long tight(volatile sig_atomic_t *flag);
FUNCTION(tight, SPIN_ON_ARGUMENT);

static void *loop_tightly(void *argument) {
    is_inside = 1;
    CHECK(tight(&may_go_on) == 1);
    return argument;
}

static void stay_in_handler(int number) {
    for (is_inside = number; !may_go_on;)
        usleep(1000);
}

static void start_tight(long is_interrupted) {
    start_helper(loop_tightly);
    usleep(20000);
    signal(SIGUSR1, stay_in_handler);
    if (is_interrupted)
        pthread_kill(helper, SIGUSR1);
    while (is_interrupted && is_inside != SIGUSR1)
        usleep(1000);
}

FRAME static void *lock_backwards(void *argument) {
    pthread_mutex_lock(&locks[1]);
    is_inside = 1;
    pthread_mutex_lock(&locks[0]);
    return argument;
}

FRAME static void *lock_forwards(void *argument) {
    pthread_mutex_lock(&locks[0]);
    start_helper(lock_backwards);
    pthread_mutex_lock(&locks[1]);
    return argument;
}

static void deadlock(long unused) {
    pthread_t first;
    CHECK(pthread_create(&first, NULL, lock_forwards, NULL) == unused);
    await_waiter(&locks[0]);
    await_waiter(&locks[1]);
}

FRAME static int compare_slowly(const void *a, const void *b) {
    char line[16];
    CHECK(puts("done") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin));
    return a < b;
}

static void stay_in_libc(long unused) {
    qsort((long[]){unused, 1}, 2, sizeof(long), compare_slowly);
}

static void forbid_call(long call) {
    forbid((unsigned)call, SECCOMP_RET_KILL_PROCESS);
}

// As systemd's MemoryDenyWriteExecute does.
static void forbid_new_code(long unused) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_EXEC, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, unused, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, rules}) == 0);
}

static void hide(long unused) {
    prctl(PR_SET_DUMPABLE, unused);
}

FRAME static void crash(long address) {
    *(volatile int *)address = 1;
}

static void check_own_stack(long unused) {
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == unused && stack.ss_flags == SS_DISABLE);
}

// As Go's runtime does: it asks the kernel itself for an alternate stack, and relies on one that is there.
static void rely_on_stack(long has_asked) {
    static stack_t first;
    stack_t now = {0};
    long result = enter_kernel(SYS_sigaltstack, NULL, &now);
    CHECK(result == 0 && now.ss_sp && (!has_asked || now.ss_sp == first.ss_sp));
    first = now;
    CHECK(sigaction(SIGURG, &(struct sigaction){.sa_handler = stay_in_handler, .sa_flags = SA_ONSTACK}, NULL) == 0);
}

// clang-format off
static const struct {
    const char *word;
    void (*act)(long);
} ACTS[] = {
    {"churn", churn}, {"hold", hold}, {"drop", drop}, {"hang", hang_on_kept}, {"leak", leak}, {"spin", spin},
    {"contend", contend}, {"plugin", use_plugin}, {"fork", fork_one}, {"hand-over", hand_over}, {"start", start_one},
    {"blocked", start_blocked}, {"tight", start_tight}, {"join", end_helper}, {"deadlock", deadlock},
    {"in-libc", stay_in_libc}, {"forbid", forbid_call}, {"no-new-code", forbid_new_code}, {"hide", hide}, {"crash", crash},
    {"own-stack", check_own_stack}, {"resize", resize_nothing}, {"rely-on-stack", rely_on_stack},
};
// clang-format on

int main(int argc, char **argv) {
    static char in[BUFSIZ], out[BUFSIZ];
    setvbuf(stdin, in, _IOFBF, sizeof in);
    setvbuf(stdout, out, _IOLBF, sizeof out);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (argc > 1 && strcmp(argv[1], "answers") == 0)
        puts("done");
    for (char line[64]; fgets(line, sizeof line, stdin); puts("done")) {
        size_t length = strcspn(line, " \n");
        for (size_t i = 0; i < sizeof ACTS / sizeof *ACTS; i++)
            if (strlen(ACTS[i].word) == length && strncmp(ACTS[i].word, line, length) == 0)
                ACTS[i].act(strtol(line + length, NULL, 10));
    }
    CHECK(feof(stdin));
    return 0;
}
#endif
