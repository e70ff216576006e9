// Uses all that this release's limpet.h offers. It compiles as C and as C++.
#include <limpet.h>
#include <stdio.h>
#include <string.h>

static char arena[256];

static void draw(int frame) {
    LIMPET_FUNCTION();
    LIMPET_ZONE_VALUE("layer", frame);
    LIMPET_BEGIN(text, "text");
    LIMPET_END(text);
    LIMPET_PLOT("height", frame * 0.5);
}

static void load(void) {
    LIMPET_ZONE_TEXT("load", "level 1");
    LIMPET_FRAME_BEGIN("loading");
    LIMPET_ALLOC("arena", arena, 100);
    LIMPET_ALLOC("arena", arena + 100, 50);
    LIMPET_FREE("arena", arena);
    LIMPET_DISCARD("arena");
    LIMPET_ALLOC("arena", arena, 7);
    LIMPET_FRAME_END("loading");
}

static void unseen(void) {
    LIMPET_ZONE("unseen");
}

int main(void) {
    const enum limpet_severity severities[] = {LIMPET_TRACE,   LIMPET_DEBUG, LIMPET_INFO,
                                               LIMPET_WARNING, LIMPET_ERROR, LIMPET_FATAL};
    struct limpet_total totals[8];
    LIMPET_APP_INFO("version 1");
    load();
    LIMPET_FRAME_TOTALS(totals, 8);
    for (int frame = 0; frame < 6; frame++) {
        draw(frame);
        LIMPET_MESSAGE(severities[frame], "said");
        LIMPET_FRAME();
        LIMPET_FRAME_NAMED("ticks");
    }
    size_t count = LIMPET_FRAME_TOTALS(totals, 8);
    LIMPET_ENABLE(0);
    unseen();
    int was_on = LIMPET_IS_ON();
    LIMPET_ENABLE(1);
    int draws = 0;
    for (size_t i = 0; i < count; i++)
        draws += strcmp(totals[i].name, "draw") == 0 && totals[i].nanoseconds > 0 ? (int)totals[i].count : 0;
    printf("%d %d %d\n", was_on, LIMPET_IS_ON(), draws);
    return 0;
}
