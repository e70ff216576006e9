// A library or a program with mock.c in it. Its only pointer to a block is in the thread-local storage that the
// allocator is the first to use.
#include "mock.c" // NOLINT(bugprone-suspicious-include)

static __thread void *volatile kept;
static void *(*volatile allocate)(size_t) = mi_malloc;

__attribute__((visibility("default"))) FRAME void work(void) {
#ifdef ALLOCATES_INLINE
    void *block = mi_malloc(100);
#else
    void *block = allocate(100);
#endif
    for (int i = 0; i < 10; i++)
        mi_free(keep(allocate(30)));
    kept = block;
    keep(allocate(7));
}

#ifdef HAS_MAIN
int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1)
        work();
}
#endif
