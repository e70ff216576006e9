// Has much resident memory in the way that the argument names, all of which limpet can explain. It then works for a
// moment, so that the collector looks at it too.
#define _GNU_SOURCE
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "testing.h"

enum {
    MIB = 1 << 20,
    SIZE = 64 * MIB,
    THREADS = 16,
    READ_WRITE = PROT_READ | PROT_WRITE,
    ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS
};

static void linger(void) {
    burn(10);
    usleep(60000);
}

static void *fill(void *memory, size_t size) {
    CHECK(memory && memory != MAP_FAILED);
    return keep(memset(memory, 1, size));
}

static void bss(void) {
    static char zeros[SIZE];
    fill(zeros, SIZE);
}

static void tls(void) {
#ifdef LARGE_TLS
    static __thread char own[SIZE];
    fill(own, SIZE);
#endif
}

static void use_stack(size_t size) {
    fill(__builtin_alloca(size), size);
}

static void main_stack(void) {
    use_stack(SIZE);
}

static pthread_barrier_t together;

static void in_threads(void *(*work)(void *)) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&together, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *deep_thread(void *unused) {
    use_stack(SIZE / THREADS);
    pthread_barrier_wait(&together);
    usleep(60000);
    return unused;
}

static void thread_stacks(void) {
    in_threads(deep_thread);
}

static volatile bool timer_is_done;

static void deep_callback(union sigval unused) {
    (void)unused;
    use_stack(SIZE);
    usleep(60000);
    timer_is_done = true;
}

// libc starts this thread without a call of pthread_create.
static void timer_stack(void) {
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes) == 0 && pthread_attr_setstacksize(&attributes, SIZE + 16 * MIB) == 0);
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD, .sigev_notify_function = deep_callback, .sigev_notify_attributes = &attributes};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
    while (!timer_is_done)
        usleep(1000);
}

// A few small blocks keep the pages of many that are freed.
static void fragment(size_t bytes) {
    void **last = NULL;
    for (size_t i = 0; i < bytes / 4000; i++) {
        void **block = fill(malloc(4000), 4000);
        *block = last;
        last = block;
        if (i % 4 == 0)
            keep(malloc(64));
    }
    while (last) {
        void **next = *last;
        free(last);
        last = next;
    }
}

static void fragmented(void) {
    fragment(SIZE);
}

static void *fragmenting_thread(void *unused) {
    keep(malloc(1));
    pthread_barrier_wait(&together);
    fragment(SIZE / THREADS);
    return unused;
}

static void arenas(void) {
    in_threads(fragmenting_thread);
}

static void tiny_blocks(void) {
    for (int i = 0; i < SIZE / 48; i++)
        fill(malloc(1), 1);
}

// glibc maps each, and all is gone by the end.
static void freed_blocks(void) {
    enum {
        EACH = 200 << 10
    };
    static void *blocks[SIZE / EACH];
    for (size_t i = 0; i < SIZE / EACH; i++)
        blocks[i] = fill(malloc(EACH), EACH);
    for (size_t i = 0; i < SIZE / EACH; i++)
        free(blocks[i]);
}

static void growing_block(void) {
    char *block = NULL;
    for (size_t size = MIB; size <= SIZE; size *= 2)
        block = fill(realloc(block, size), size);
    free(block);
}

// With huge pages, a byte in each makes all resident.
static void sparse_blocks(void) {
    for (int i = 0; i < SIZE / MIB; i++)
        fill(malloc(MIB - 4096), 1);
}

static void mapping(void) {
    void *memory = fill(mmap(NULL, SIZE / 2, READ_WRITE, ANONYMOUS | MAP_POPULATE, -1, 0), 1);
    fill(mremap(memory, SIZE / 2, SIZE, MREMAP_MAYMOVE), SIZE);
}

static char *reserve(void) {
    return mmap(NULL, (size_t)16 * SIZE, PROT_NONE, ANONYMOUS, -1, 0);
}

static void commit(char *memory) {
    for (size_t at = 0; at < SIZE; at += MIB) {
        CHECK(mprotect(memory, at + MIB, READ_WRITE) == 0);
        fill(memory + at, MIB);
    }
}

FRAME static void reservation(void) {
    char *memory = reserve();
    commit(memory);
    CHECK(mprotect(memory, SIZE, PROT_READ) == 0 && mprotect(memory + MIB, SIZE, PROT_NONE) == 0);
    CHECK(mprotect(memory + MIB, MIB, READ_WRITE) == 0);
}

static void *map_file(int flags) {
    int fd = memfd_create("file", 0);
    CHECK(ftruncate(fd, SIZE) == 0);
    return fill(mmap(NULL, SIZE, READ_WRITE, flags, fd, 0), SIZE);
}

static void private_file(void) {
    map_file(MAP_PRIVATE);
}

static void unmapped_file(void) {
    munmap(map_file(MAP_SHARED), SIZE);
}

static void system_v(void) {
    int id = shmget(IPC_PRIVATE, SIZE, 0600);
    void *memory = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    shmdt(fill(memory, SIZE));
}

static void forked(void) {
    char *block = fill(malloc(SIZE), SIZE), *reserved = reserve();
    pid_t child = fork();
    if (child != 0)
        _exit(waitpid(child, NULL, 0) != child);
    fill(block, SIZE);
    commit(reserved);
}

// The parent is gone before its child does anything.
static void daemonized(void) {
    fragment(SIZE);
    if (fork() != 0)
        _exit(0);
}

int main(int argc, char **argv) {
#define WAY(name)                                                                                                      \
    { #name, name }
    static const struct {
        const char *name;
        void (*take)(void);
    } ways[] = {WAY(bss),     WAY(tls),         WAY(main_stack),   WAY(thread_stacks), WAY(fragmented),
                WAY(arenas),  WAY(tiny_blocks), WAY(freed_blocks), WAY(growing_block), WAY(sparse_blocks),
                WAY(mapping), WAY(reservation), WAY(private_file), WAY(unmapped_file), WAY(system_v),
                WAY(forked),  WAY(daemonized),  WAY(timer_stack)};
    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0) {
            ways[i].take();
            linger();
            return 0;
        }
    }
    return 2;
}
