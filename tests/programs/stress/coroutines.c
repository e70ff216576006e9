// Switches between coroutines with swapcontext, from inside a qsort callback, on guarded stacks that
// are unmapped when done. QEMU's coroutines and MariaDB's non-blocking client use ucontext.
// records: 1600
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

enum {
    TASKS = 8,
    GUARD = 65536,
    STACK = 32768
};
static ucontext_t scheduler, tasks[TASKS];
static int current, running = TASKS, sorted;

static int compare(const void *a, const void *b) {
    void *held = malloc(100 + current);
    for (volatile int n = 0; n < 50000; n++) {
    }
    swapcontext(&tasks[current], &scheduler);
    free(held);
    return *(const int *)a - *(const int *)b;
}

static void task(void) {
    int values[50];
    for (int i = 0; i < 50; i++)
        values[i] = (i * 7 + current) % 50;
    qsort(values, 50, sizeof *values, compare);
    sorted += values[0] == 0 && values[25] == 25 && values[49] == 49;
    tasks[current].uc_link = NULL; // Tells the scheduler that this one is over.
    setcontext(&scheduler);
}

static void start(ucontext_t *context) {
    char *area = mmap(NULL, STACK + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(area + GUARD, STACK, PROT_READ | PROT_WRITE);
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = area + GUARD, .ss_size = STACK};
    context->uc_link = &scheduler;
    makecontext(context, task, 0);
}

int main(void) {
    for (int i = 0; i < TASKS; i++)
        start(&tasks[i]);
    for (; running; current = (current + 1) % TASKS) {
        if (!tasks[current].uc_link)
            continue;
        swapcontext(&scheduler, &tasks[current]);
        if (!tasks[current].uc_link) {
            munmap(tasks[current].uc_stack.ss_sp, STACK);
            running--;
        }
    }
    printf("sorted arrays: %d\n", sorted);
    return sorted != TASKS;
}
