#include "profiler/analysis/durations.h"

#include <stdlib.h>

#include "base/memory.h"

uint64_t *lp_durations_new_octave(void) {
    return lp_allocate(LP_CLASSES_PER_OCTAVE, sizeof(uint64_t));
}

uint64_t lp_durations_percentile(const struct lp_durations *durations, unsigned percent) {
    uint64_t rank = (durations->count * percent + 99) / 100, seen = 0;
    for (unsigned class = 0; class < LP_OCTAVES * LP_CLASSES_PER_OCTAVE && rank < durations->count; class ++) {
        const uint64_t *octave = durations->octaves[class / LP_CLASSES_PER_OCTAVE];
        if (octave && (seen += octave[class % LP_CLASSES_PER_OCTAVE]) >= rank)
            return LP_MAX(durations->least, LP_MIN(lp_duration_class_middle(class), durations->most));
    }
    return durations->most;
}

void lp_durations_deinit(struct lp_durations *durations) {
    for (size_t i = 0; i < LP_OCTAVES; i++)
        free(durations->octaves[i]);
}
