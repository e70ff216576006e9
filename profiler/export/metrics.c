#include "profiler/export/metrics.h"

const char *const lp_measure_names[LP_MEASURE_COUNT] = {"allocations",   "allocated-bytes", "peak-bytes",
                                                        "unfreed-bytes", "leaked-bytes",    "cpu",
                                                        "lock-wait",     "zone-time",       "wait-time"};

static const char *lack_of_leaks(const struct lp_profile *profile) {
    if (profile->pool)
        return "leaks of a pool, since only the heap is scanned; drop --pool";
    if (!profile->catalog->recording.scans_leaks)
        return "scan for leaks; record it again with --leaks";
    return lp_profile_tells_of_leaks(profile) ? NULL : "scan of some of its processes, and no leak of the others";
}

const char *lp_measure_lack(struct lp_subject subject, enum lp_measure measure) {
    const struct lp_recording *recording = &subject.whole->catalog->recording;
    switch (measure) {
    case LP_MEASURE_LEAKED_BYTES:
        return lack_of_leaks(subject.memory);
    case LP_MEASURE_CPU:
        return lp_profile_has_cpu(subject.whole) ? NULL : "CPU samples; record it again without --cpu off";
    case LP_MEASURE_LOCK_WAIT:
        return lp_recording_has_locks(recording) ? NULL : "locks; record it again without --locks off";
    case LP_MEASURE_ZONE_TIME:
        return recording->records_zones ? NULL : "zones; record it again with --zone";
    case LP_MEASURE_WAIT_TIME:
        return recording->records_waits ? NULL : "blocking calls; record it again with --waits";
    default:
        return lp_profile_has_heap(subject.memory) ? NULL : "heap; record it again without --heap off";
    }
}

enum lp_measure lp_usual_measure(struct lp_subject subject) {
    return lp_profile_has_cpu(subject.whole) && subject.memory == subject.whole ? LP_MEASURE_CPU
                                                                                : LP_MEASURE_ALLOCATIONS;
}
