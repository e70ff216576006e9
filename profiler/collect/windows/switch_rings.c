/* Windows tells of context switches only through a kernel trace, which needs an administrator. There are no rings. */
#include "profiler/collect/switches.h"

struct lp_error *lp_switches_init(struct lp_switches *switches, uint32_t pid) {
    (void)pid;
    *switches = (struct lp_switches){0};
    return lp_errorf("context switches are not recorded on Windows");
}

void lp_switches_deinit(struct lp_switches *switches) {
    LP_VECTOR_DEINIT(&switches->cpus);
}

bool lp_switch_ring_peek(struct lp_switch_ring *ring, struct lp_switch *ret) {
    (void)ring;
    (void)ret;
    return false;
}

void lp_switch_ring_skip(struct lp_switch_ring *ring) {
    (void)ring;
}
