// Loses 100 bytes, and keeps 50. Then it does what its argument names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "filters.h"
#include "leaks/leaks.h"

static void *volatile *volatile inherited;

FRAME static void in_parent(void) {
    keep(malloc(100));
    inherited = calloc(1, 50);
}

// Loses 7 bytes, and 30 whose holder it frees. What only an inherited block points to is not lost.
FRAME static void in_child(void) {
    keep(malloc(7));
    void **holder = keep(malloc(200));
    holder[9] = malloc(30);
    free(keep(holder));
    inherited[1] = malloc(400);
}

static void await(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void fork_and_leave_by(void (*leave)(int)) {
    pid_t child = fork();
    if (child == 0) {
        in_child();
        scrub();
        leave(0);
    }
    await(child);
}

// These children borrow the parent's memory, and two of them end without a program of their own.
static void borrow_memory(void) {
    char *command[] = {"true", NULL};
    pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
    if (child == 0)
        _exit(0);
    await(child);
    CHECK(posix_spawn(&child, "/no/such/program", NULL, NULL, command, environ) == ENOENT);
    CHECK(posix_spawnp(&child, "true", NULL, NULL, command, environ) == 0);
    await(child);
}

// The child lives until its standard input is closed.
static void leave_child_behind(void) {
    int ends[2];
    char byte;
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        in_child();
        close(STDOUT_FILENO);
        close(STDERR_FILENO);
        close(ends[1]);
        _exit((int)read(STDIN_FILENO, &byte, 1));
    }
    close(ends[1]);
    CHECK(read(ends[0], &byte, 1) == 0);
}

static void *free_inherited(void *unused) {
    free((void *)inherited);
    inherited = NULL;
    return unused;
}

// The agent takes no memory for the thread under so low a limit, and so misses its free.
static void free_unseen(void) {
    pthread_t thread;
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){128 << 20, limit.rlim_max}) == 0);
    CHECK(pthread_create(&thread, NULL, free_inherited, NULL) == 0 && pthread_join(thread, NULL) == 0);
    CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
}

// Moves the pointer to the 50 bytes into a mapping of standard input, which is a vast file of holes.
static void share_memory(void) {
    size_t size = (size_t)lseek(STDIN_FILENO, 0, SEEK_END);
    void *volatile *shared = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0);
    CHECK(shared != MAP_FAILED);
    shared[size / 16] = (void *)inherited;
    inherited = NULL;
}

static void *hold_block(void *unused) {
    void *volatile held = malloc(11);
    stay();
    free(held);
    return unused;
}

static void confine(const char *way) {
    if (strstr(way, "no-open"))
        forbid(SYS_openat, SECCOMP_RET_KILL_PROCESS);
    if (strstr(way, "no-pread"))
        forbid(SYS_pread64, SECCOMP_RET_KILL_PROCESS);
    if (strstr(way, "no-futex"))
        forbid(SYS_futex, SECCOMP_RET_KILL_PROCESS);
    if (strstr(way, "no-mmap"))
        forbid(SYS_mmap, SECCOMP_RET_KILL_PROCESS);
    if (strstr(way, "no-descriptors"))
        CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    if (strstr(way, "chroot") && chroot(".") != 0)
        _exit(77);
}

int main(int argc, char **argv) {
    CHECK(argc >= 2);
    const char *way = argv[1];
    in_parent();
    if (strstr(way, "fork"))
        fork_and_leave_by(strstr(way, "_exit") ? _exit : exit);
    if (strstr(way, "borrow"))
        borrow_memory();
    if (strstr(way, "outlive"))
        leave_child_behind();
    if (strstr(way, "unseen"))
        free_unseen();
    if (strstr(way, "share"))
        share_memory();
    if (strstr(way, "thread"))
        start_and_await(hold_block, NULL);
    confine(way);
    scrub();
    if (strstr(way, "kill"))
        raise(SIGKILL);
    if (strstr(way, "crash"))
        abort();
    if (strstr(way, "syscall"))
        syscall(SYS_exit_group, 0);
    if (strstr(way, "raw-exit")) // past every hook
        ((long (*)(long, ...))dlsym(dlopen("libc.so.6", RTLD_LAZY), "syscall"))(SYS_exit_group, 0);
    if (strstr(way, "daemon"))
        CHECK(daemon(1, 1) == 0);
    if (strstr(way, "exec"))
        execvp(argv[2], argv + 2);
    return 0;
}
