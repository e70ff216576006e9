// Takes memory in ways that pass the hooks. The arguments are its steps.
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "testing.h"

enum {
    MIB = 1 << 20,
    SIZE = 96 * MIB
};

static void *raw_memory;

FRAME static void raw(size_t size) {
    raw_memory = (void *)syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(raw_memory != MAP_FAILED);
    memset(raw_memory, 1, size);
}

static void *idle(void *unused) {
    for (;;)
        pause();
    return unused;
}

// What is known but not resident, or is gone, must not hide what is resident but not known.
static void untouched(void) {
    keep(malloc(4 * SIZE));
    CHECK(mmap(NULL, 4 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    for (int i = 0; i < 16; i++)
        CHECK(pthread_create(&(pthread_t){0}, NULL, idle, NULL) == 0);
    void *file = mmap(NULL, 2 * SIZE, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0);
    CHECK(munmap(file, 2 * SIZE) == 0);
}

static void move_break(void) {
    for (int i = 0; i < SIZE / MIB; i++)
        memset(sbrk(MIB), 1, MIB);
}

static void go_on_in_child(void) {
    pid_t child = fork();
    if (child != 0)
        _exit(waitpid(child, NULL, 0) != child);
}

// Says so, and waits for a line or the end of the input.
static void wait_for_input(void) {
    CHECK(write(1, "\n", 1) == 1 && read(0, &(char){0}, 1) >= 0);
}

int main(int argc, char **argv) {
    free(keep(malloc(100)));
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "raw") == 0)
            raw(SIZE);
        else if (strcmp(argv[i], "little") == 0)
            raw(SIZE / 12);
        else if (strcmp(argv[i], "unmap") == 0)
            CHECK(syscall(SYS_munmap, raw_memory, SIZE) == 0);
        else if (strcmp(argv[i], "sbrk") == 0)
            move_break();
        else if (strcmp(argv[i], "heap") == 0)
            memset(keep(malloc(SIZE)), 1, SIZE);
        else if (strcmp(argv[i], "untouched") == 0)
            untouched();
        else if (strcmp(argv[i], "fork") == 0)
            go_on_in_child();
        else if (strcmp(argv[i], "wait") == 0)
            wait_for_input();
        else if (strcmp(argv[i], "exec") == 0)
            execv(argv[i + 1], argv + i + 1);
        else
            return 2;
    }
    return 0;
}
