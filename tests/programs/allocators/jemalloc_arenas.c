// Blocks that go away with their arena, and resizing in place. Only the functions named kept_* leave any.
#include <jemalloc/jemalloc.h>
#include <stdio.h>

#include "frames.h"
#include "testing.h"

static void *volatile survivors[4];

static unsigned new_arena(void) {
    unsigned arena;
    size_t size = sizeof arena;
    CHECK(mallctl("arenas.create", &arena, &size, NULL, 0) == 0);
    return arena;
}

static int flags_for(unsigned arena) {
    return MALLOCX_ARENA(arena) | MALLOCX_TCACHE_NONE;
}

FRAME static void kept_in_other_arena(void) {
    survivors[0] = mallocx(300, flags_for(new_arena()));
}

FRAME static void reset_by_name(void) {
    unsigned arena = new_arena();
    char name[32];
    for (int i = 0; i < 100; i++)
        keep(mallocx(100, flags_for(arena)));
    snprintf(name, sizeof name, "arena.%u.reset", arena);
    CHECK(mallctl(name, NULL, NULL, NULL, 0) == 0);
}

FRAME static void destroyed_by_number(void) {
    unsigned arena = new_arena(), earlier;
    size_t numbers[3], count = 3, size = sizeof earlier;
    CHECK(mallctl("thread.arena", &earlier, &size, &arena, size) == 0);
    keep(mallocx(200, MALLOCX_TCACHE_NONE));
    CHECK(mallctl("thread.arena", NULL, NULL, &earlier, size) == 0);
    CHECK(mallctlnametomib("arena.0.destroy", numbers, &count) == 0);
    numbers[1] = arena;
    CHECK(mallctlbymib(numbers, count, NULL, NULL, NULL, 0) == 0);
}

// jemalloc refuses to reset an arena that it has made itself.
FRAME static void kept_after_refusal(void) {
    survivors[1] = mallocx(20, flags_for(0));
    CHECK(mallctl("arena.0.reset", NULL, NULL, NULL, 0) != 0);
}

FRAME static void kept_shrunk(void) {
    survivors[2] = mallocx(4 << 20, 0);
    CHECK(xallocx(survivors[2], 1 << 20, 0, 0) == 1 << 20);
}

FRAME static void kept_unmoved(void) {
    survivors[3] = mallocx(10, 0);
    CHECK(xallocx(survivors[3], 1 << 20, 0, 0) < 1 << 20);
}

int main(void) {
    kept_in_other_arena();
    reset_by_name();
    destroyed_by_number();
    kept_after_refusal();
    kept_shrunk();
    kept_unmoved();
}
