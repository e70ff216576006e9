// Names a stack by a hash of its frames, innermost first, so that two unwinders can be compared.
#pragma once

#include <stdint.h>

// `address` is a return address minus one, as in the module's file.
static inline uint64_t hash_frame(uint64_t hash, uint64_t address) {
    return (hash ^ address ^ hash >> 31) * 0x9e3779b97f4a7c15U + 1;
}
