/* A game loop that shows its own zones, as an overlay would.
 *
 *   cc -O2 -Iinclude examples/overlay.c -o overlay && limpet run -q -- ./overlay
 */
#include <limpet.h>
#include <stdio.h>

enum {
    FRAMES = 3,
    ROWS = 8
};

static void spin(int rounds) {
    for (volatile int i = 0; i < rounds * 100000; i++)
        continue;
}

static void simulate(void) {
    LIMPET_FUNCTION();
    for (int body = 0; body < 4; body++) {
        LIMPET_ZONE_VALUE("collide", body);
        spin(2);
    }
}

static void draw(int frame) {
    LIMPET_FUNCTION();
    spin(10 * frame);
}

static void draw_overlay(int frame) {
    struct limpet_total totals[ROWS];
    size_t count = LIMPET_FRAME_TOTALS(totals, ROWS);
    printf("Frame %d%s\n", frame, count ? "" : ": no zones, since limpet is not recording");
    for (size_t i = 0; i < count; i++)
        printf("  %-10s %6.2f ms in %u\n", totals[i].name, (double)totals[i].nanoseconds / 1e6,
               (unsigned)totals[i].count);
}

int main(void) {
    for (int frame = 1; frame <= FRAMES; frame++) {
        simulate();
        draw(frame);
        LIMPET_FRAME();
        draw_overlay(frame);
    }
    return 0;
}
