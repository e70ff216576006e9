// Draws frames with sprites from a pool of its own.
#include "testing.h"

static char arena[100 * 64], *unused_part = arena;

// The size is on the stack, and the float takes up the place of an integer.
FRAME void *pool_get(void *pool, float weight, int a, int b, size_t size) {
    CHECK(pool == arena && weight == 0.5F && a + b == 3);
    return (unused_part += size) - size;
}

FRAME void pool_put(void *pool, void *block) {
    CHECK(pool == arena && block);
}

FRAME int draw(double zoom, const char *layer, int a, int b, int number) {
    void *sprite = pool_get(arena, (float)zoom, a, b, 64);
    if (number > 0)
        pool_put(arena, sprite);
    return number - layer[0];
}

FRAME void present(void) {
    keep(arena);
}

FRAME int main(void) {
    for (int number = 0; number < 20; number++) {
        draw(0.5, "sky", 1, 2, number);
        Sleep(3);
        present();
    }
    return 0;
}
