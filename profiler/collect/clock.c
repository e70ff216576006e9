#include "profiler/collect/clock.h"

#include "base/macros.h"
#include "base/os.h"
#include "base/units.h"
#include "cycle_counter.h"

struct reading {
    uint64_t ticks, time;
};

/* Of a few tries, the one that was least disturbed. */
static struct reading read_both_clocks(void) {
    struct reading best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int try = 0; try < 3; try++) {
        uint64_t before = lp_cycles_ordered(), time = lp_os_now(), width = lp_cycles_ordered() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct reading){before + width / 2, time};
        }
    }
    return best;
}

void lp_clock_init(struct lp_clock *clock, bool uses_cycle_counter) {
    uint64_t now = lp_os_now();
    struct reading first = uses_cycle_counter ? read_both_clocks() : (struct reading){now, now};
    *clock = (struct lp_clock){uses_cycle_counter, first.ticks, first.time, .scale = (uint64_t)1 << 32};
}

uint64_t lp_clock_restart_at(struct lp_clock *clock, uint64_t agent_ticks) {
    lp_clock_adjust(clock);
    uint64_t ticks = LP_MIN(agent_ticks - clock->first_ticks, lp_clock_now(clock));
    uint64_t skipped = lp_clock_time(clock, ticks);
    clock->first_time += skipped;
    clock->first_ticks += ticks;
    clock->anchor_ticks = clock->anchor_time = 0;
    return skipped;
}

uint64_t lp_clock_now(const struct lp_clock *clock) {
    uint64_t now = clock->uses_cycle_counter ? lp_cycles_ordered() : lp_os_now();
    lp_cycles_settle(); /* a ring's head that is read after this has all that was committed by then */
    return now - clock->first_ticks;
}

void lp_clock_adjust(struct lp_clock *clock) {
    /* The longer the rate has been measured, the longer it stays good. */
    uint64_t interval = LP_MIN(clock->anchor_time, LP_SECOND);
    if (!clock->uses_cycle_counter || lp_os_now() - clock->first_time < clock->anchor_time + interval)
        return;

    struct reading now = read_both_clocks();
    uint64_t ticks = now.ticks - clock->first_ticks, time = now.time - clock->first_time;
    uint64_t shown = clock->anchor_ticks ? lp_clock_time(clock, ticks) : time;
    /* What the last rate got wrong is worked off over the next second. */
    double drift = ((double)time - (double)shown) / LP_SECOND;
    double rate = (double)time / (double)LP_MAX(ticks, 1) * (1 + LP_MAX(-0.001, LP_MIN(drift, 0.001)));
    clock->anchor_ticks = ticks;
    clock->anchor_time = shown;
    clock->scale = (uint64_t)(rate * 0x1p32);
}
