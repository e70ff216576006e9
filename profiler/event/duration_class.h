/* Durations in classes that are about 3% wide: those of tallies and of histograms. Context: any thread. */
#pragma once

#include <stdint.h>

enum {
    LP_OCTAVE_BITS = 5,
    LP_CLASSES_PER_OCTAVE = 1 << LP_OCTAVE_BITS,
    LP_OCTAVES = 64 - LP_OCTAVE_BITS + 1
};

static inline unsigned lp_duration_class(uint64_t duration) {
    unsigned shift = 63 - LP_OCTAVE_BITS - (unsigned)__builtin_clzll(duration | LP_CLASSES_PER_OCTAVE);
    return (shift << LP_OCTAVE_BITS) + (unsigned)(duration >> shift);
}

static inline uint64_t lp_duration_class_middle(unsigned class) {
    unsigned shift = class < LP_CLASSES_PER_OCTAVE ? 0 : (class >> LP_OCTAVE_BITS) - 1;
    return ((uint64_t)(class - (shift << LP_OCTAVE_BITS)) << shift) + ((uint64_t)1 << shift) / 2;
}
