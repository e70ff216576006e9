// usage: marked all | totals | switch | steps [off]
// Uses limpet.h, on any system. Each way prints the same with limpet and without, but for totals.
#include <errno.h>
#include <limpet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../frames.h"

static char blocks[10][64];
static int evaluations;

static int counted(int value) {
    evaluations++;
    return value;
}

FRAME static void spawn(int i) {
    LIMPET_ALLOC("sprites", blocks[i], 64);
    keep(blocks);
}

FRAME static int descend(int depth) {
    LIMPET_FUNCTION();
    return depth == 0 ? 0 : descend(depth - 1) + 1;
}

FRAME static void update(int frame) {
    LIMPET_ZONE_VALUE("update", counted(frame - 5));
    free(keep(malloc(100)));
    for (int i = 0; i < 3; i++) {
        LIMPET_ZONE("physics");
        if (i == 1)
            continue;
        descend(1);
    }
    LIMPET_PLOT("height", frame / 2.0);
}

static void all(void) {
    LIMPET_APP_INFO("version 1.2");
    LIMPET_FRAME_BEGIN("loading");
    {
        LIMPET_ZONE_TEXT("load", "level \xff<1>");
        LIMPET_MESSAGE(LIMPET_WARNING, "no \033[31msound");
    }
    LIMPET_FRAME_END("loading");
    for (int frame = 0; frame < 10; frame++) {
        errno = 77;
        spawn(frame);
        LIMPET_BEGIN(zone, "frame");
        if (errno != 77)
            abort();
        update(frame);
        LIMPET_END(zone);
        LIMPET_FRAME();
        if (frame % 2)
            LIMPET_FRAME_NAMED("ticks");
    }
    LIMPET_FREE("sprites", blocks[0]);
    LIMPET_DISCARD("sprites");
    spawn(1);
    LIMPET_MESSAGE(LIMPET_INFO, "done");
    printf("%d\n", evaluations);
}

static void totals(void) {
    struct limpet_total found[8];
    for (int frame = 1; frame <= 3; frame++) {
        for (int i = 0; i < frame; i++)
            update(i);
        LIMPET_FRAME();
        update(0); // belongs to the next
        size_t count = LIMPET_FRAME_TOTALS(found, frame == 3 ? 1 : 8);
        for (size_t i = 0; i < count; i++)
            printf("%d %s %d %.0f\n", frame, found[i].name, (int)found[i].count, (double)found[i].nanoseconds);
    }
}

static void turn_off_and_on(void) {
    spawn(0);
    LIMPET_FRAME();
    {
        LIMPET_ZONE("across");
        LIMPET_ENABLE(0);
    }
    printf("%d\n", LIMPET_IS_ON());
    update(0);
    spawn(1);
    LIMPET_FREE("sprites", blocks[0]);
    LIMPET_FRAME();
    LIMPET_ENABLE(1);
    LIMPET_FREE("sprites", blocks[1]);
    descend(0);
    LIMPET_FRAME();
}

// A zone is open whenever it waits for a line.
static void steps(void) {
    for (char line[16];;) {
        LIMPET_ZONE("waiting");
        if (!fgets(line, sizeof line, stdin))
            return;
        if (strcmp(line, "on\n") == 0)
            LIMPET_ENABLE(1);
        if (strcmp(line, "pid\n") == 0)
            printf("%d\n", (int)getpid());
        descend(0);
        puts("done");
        fflush(stdout);
    }
}

int main(int argc, char **argv) {
    const char *way = argc > 1 ? argv[1] : "all";
    if (argc > 2)
        LIMPET_ENABLE(0);
    (strcmp(way, "all") == 0      ? all
     : strcmp(way, "totals") == 0 ? totals
     : strcmp(way, "steps") == 0  ? steps
                                  : turn_off_and_on)();
    return 0;
}
